"""report.html: what it draws, and that it stands alone."""

import html
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import jinja2
import pytest

from tests.unit.saved_cluster import DRIVER, GPU, Saved, diagnosed

SLICES = {"nvidia.com/mig-3g.20gb": 8, "nvidia.com/mig-2g.10gb": 8, "nvidia.com/mig-1g.5gb": 16}
HOSTILE = "<script>alert(1)</script><img src=x onerror=\"alert('2')\">&amp;"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += f"{data} "

    def count(self, name):
        return sum(name in attributes.get("class", "").split() for _, attributes in self.tags)


def report_of(cluster, folder):
    run = diagnosed(cluster.save(folder / "saved", whole=True, form="json"))
    return run.report, folder / "saved-out/prod/report.html"


def test_slices_use_and_quotas_are_drawn(tmp_path):
    cluster = Saved(nodes=0)
    cluster.gpu_node("sliced", SLICES, {"gpuready/pool": "train"})
    shared = {
        "gpuready/pool": "infer",
        f"{GPU}.count": "1",
        f"{GPU}.replicas": "4",
        f"{GPU}.product": "NVIDIA-L4-SHARED",
    }
    cluster.gpu_node("gpu-1", {GPU: 4}, shared)
    cluster.gpu_pod("big", "sliced", "nvidia.com/mig-3g.20gb", 3)
    cluster.edit("ResourceQuota", "gpus", status={"used": {f"requests.{GPU}": "1"}})
    report, path = report_of(cluster, tmp_path)

    infer, train = report["pools"]
    assert (infer["gpu"], infer["used"], infer["free"]) == ("L4", {GPU: 1}, {GPU: 3})
    (layout,) = train["node_states"][0]["gpus"]
    assert layout["count"] == 8
    assert [(d["profile"], d["count"]) for d in layout["devices"]] == [("3g.20gb", 1), ("2g.10gb", 1), ("1g.5gb", 2)]
    assert report["teams"] == [{"name": "team", "hard": {GPU: 8}, "used": {GPU: 1}, "queue": ""}]
    page = Page(path.read_text())
    assert (page.count("node"), page.count("gpu"), page.count("u") - 1, page.count("f")) == (2, 9, 3, 30)
    for shown in ("unverified", "GPU 1/4", "nvidia.com/mig-3g.20gb 8 8 3 5", f"team - {GPU} 8 1 7"):
        assert shown in page.text


@pytest.mark.parametrize(
    ("offered", "labels", "drawn"),
    [
        ({GPU: 56}, {f"{GPU}.count": "56", f"{GPU}.product": "A100-SXM4-40GB-MIG-1g.5gb"}, [(8, ["1g.5gb"] * 7)]),
        ({GPU: 6, "nvidia.com/mig-3g.20gb": 2}, {}, [(2, ["3g.20gb"]), (6, [""])]),
        (
            {"nvidia.com/mig-4g.20gb": 2, "nvidia.com/mig-3g.20gb": 1},
            {},
            [(1, ["4g.20gb", "3g.20gb"]), (1, ["4g.20gb"])],
        ),
        ({"nvidia.com/mig-1g.5gb.me": 8}, {}, [(8, ["1g.5gb+me"])]),
        ({"nvidia.com/gpu-pod-NVIDIA_A100_80GB_PCIE": 2}, {}, [(2, [""])]),
    ],
)
def test_gpus_are_told_from_what_a_node_offers(tmp_path, offered, labels, drawn):
    cluster = Saved(nodes=0)
    cluster.gpu_node("one", offered, labels)
    gpus = report_of(cluster, tmp_path)[0]["pools"][0]["node_states"][0]["gpus"]
    assert [(g["count"], [d["profile"] for d in g["devices"] for _ in range(d["count"])]) for g in gpus] == drawn


def test_the_clusters_text_stays_text_and_passwords_stay_out(tmp_path):
    cluster = Saved()
    cluster.crash(DRIVER, "nvidia-driver-ctr", f"error via http://bob:hunter22@proxy:3128 {HOSTILE}")
    cluster.gpu_node(f"n{HOSTILE}", {f"nvidia.com/{HOSTILE}": 1}, {"gpuready/pool": HOSTILE, f"{GPU}.product": HOSTILE})
    cluster.add("v1", "ResourceQuota", "q", HOSTILE, spec={"hard": {f"requests.nvidia.com/{HOSTILE}": "1"}})
    text = report_of(cluster, tmp_path)[1].read_text()
    page = Page(text)
    assert page.text.count(HOSTILE) >= 6
    assert not {tag for tag, _ in page.tags} & {"script", "img", "link", "a", "iframe"}
    assert not re.search(r"url\(|@import|hunter22", text)


def test_a_task_compiles_no_template(tmp_path, monkeypatch):
    monkeypatch.setattr(jinja2.Environment, "compile", lambda *_, **__: pytest.fail("compiled after the import"))
    assert Page(report_of(Saved(), tmp_path)[1].read_text()).count("gpu") > 0


def shown_in_a_browser(page, folder, width):
    """Return how many GPUs and slices Chromium draws, and by how many pixels the page is too wide."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    # The page forbids scripts, so the measuring is done in a copy without that policy.
    measure = """<script>document.querySelectorAll('details').forEach(d => d.open = true);
    const seen = [...document.querySelectorAll('.gpu i')].filter(i => i.offsetWidth > 1 && i.offsetHeight > 1).length;
    const root = document.documentElement;
    parent.document.title = `seen ${seen} overflow ${root.scrollWidth - root.clientWidth}`</script>"""
    measured = html.escape(re.sub(r"<meta http-equiv.*", "", page) + measure)
    # A frame can be narrower than Chromium's smallest window.
    (folder / "page.html").write_text(f'<meta charset="utf-8"><iframe width="{width}" srcdoc="{measured}"></iframe>')
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += f" disable-sync dump-dom user-data-dir={folder / 'profile'}" + " no-sandbox" * (os.geteuid() == 0)
    command = [chromium, *(f"--{flag}" for flag in flags.split()), (folder / "page.html").as_uri()]
    dumped = subprocess.run(command, capture_output=True, text=True, timeout=180).stdout
    return re.search("<title>(.*?)</title>", dumped)[1]


@pytest.mark.slow
@pytest.mark.parametrize("nodes", [2, 500])
def test_in_a_browser(tmp_path, nodes):
    cluster = Saved(nodes=0)
    for index in range(nodes):
        cluster.gpu_node(f"gpu-{index}", SLICES)
    cluster.crash(DRIVER, "nvidia-driver-ctr", "error " + "x" * 900)
    page = report_of(cluster, tmp_path)[1].read_text()
    assert shown_in_a_browser(page, tmp_path, width=800) == f"seen {nodes * 32} overflow 0"
