"""Folders as users bring them."""

import json
import random
import re

import pytest
import yaml
from ansible_collections.gpuready.cluster.plugins.plugin_utils.clients import documents, saved
from ansible_collections.gpuready.cluster.plugins.plugin_utils.clients.files import to_yaml

from tests.unit.cases import CASES
from tests.unit.gathered import write
from tests.unit.saved_cluster import DRIVER, NS, Saved, diagnosed

SAID = CASES["driver-secure-boot"][1]


@pytest.fixture
def cluster():
    cluster = Saved()
    cluster.crash(DRIVER, "nvidia-driver-ctr", SAID)
    cluster.downstream()
    return cluster


def finds_it(folder):
    run = diagnosed(folder)
    assert run.ids() == ["driver-secure-boot"], run.output
    assert run.finding("driver-secure-boot")["evidence"] == SAID
    return run


def skipped(run):
    """Return the names of the files that the one warning names."""
    if "file-skipped" not in run.ids("warning"):
        return []
    assert run.ids("warning").count("file-skipped") == 1
    found = run.finding("file-skipped")
    lists = re.findall(r"(?:^|; )(\S+(?:, \S+)*): ", found["evidence"])
    paths = [found["object"]] if found["message"].startswith("The file") else ", ".join(lists).split(", ")
    return sorted(path.rpartition("/")[2] for path in paths)


def test_foreign_files_are_named_and_the_rest_is_diagnosed(tmp_path, cluster):
    folder = cluster.save(tmp_path / "saved")
    node = cluster.objects["Node", "gpu-1"]
    junk = {
        "notes.txt": "call Bob: he knows: why",
        "table": "NAME   READY\ngpu-0  True\n",
        "photo.png": b"\x89PNG\r\n\x1a\n\x00\x00\xff",
        "values.yaml": "driver:\n  enabled: true\n",
        "shopping.json": '{"items": ["milk"]}',
        "number.json": "5",
        "empty.yaml": "",
        "deep.json": "[" * 100_000,
        "alias.yaml": "a: *nowhere",
        "labels.json": json.dumps({**node, "metadata": {"name": "x", "labels": ["a"]}}),
        "count.json": json.dumps({**node, "status": {"allocatable": {"nvidia.com/gpu": "many"}}}),
    }
    for name, content in {**junk, ".DS_Store": b"\x00\x01"}.items():
        write(folder / name, content)
    assert skipped(finds_it(folder)) == sorted(junk)


@pytest.mark.parametrize("form", ["yaml", "json"])
def test_a_list_cut_anywhere_is_named_and_skipped(tmp_path, cluster, form):
    folder = cluster.save(tmp_path / "saved", form=form)
    text = (folder / f"nodes.{form}").read_text()
    ends_of_lines = [index + 1 for index, letter in enumerate(text[:-5]) if letter == "\n"]
    chance = random.Random(1)
    for cut in chance.sample(ends_of_lines, 15) + chance.sample(range(len(text) - 5), 15):
        write(folder / f"nodes.{form}", text[:cut])
        assert skipped(finds_it(folder)) == [f"nodes.{form}"], text[:cut]


def test_files_as_windows_and_other_tools_save_them(tmp_path, cluster):
    folder = cluster.save(tmp_path / "saved")
    clean = finds_it(folder).report
    pods = [obj for (kind, _), obj in cluster.objects.items() if kind == "Pod"]
    text = (folder / "pods.yaml").read_text()
    bare = [{key: value for key, value in pod.items() if key not in ("kind", "apiVersion")} for pod in pods]
    for content in (
        text.replace("\n", "\r\n").encode("utf-16"),
        text.encode("utf-8-sig"),
        json.dumps({"apiVersion": "v1", "kind": "PodList", "items": bare}).encode("utf-16"),
        "---\n".join(map(to_yaml, pods)) + "---\n",
        yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": [*pods, *pods]}),  # with anchors
    ):
        write(folder / "pods.yaml", content)
        report = finds_it(folder).report
        assert (report["findings"], report["pools"]) == (clean["findings"], clean["pools"])


def test_yaml_means_what_it_does_to_pyyaml():
    text = """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: "1", labels: {a: "true"}}
        base: &base {n: -3, f: 1.5, on_: true, off_: false, none: null, blank: , v: 580.82.07, q: 100m, ip: 10.0.0.1}
        merged: {<<: *base, n: 4}
        data:
          block: |
            two
            lines
          list: [0, '0', "", []]
    """
    assert documents.read([text])[0] == [yaml.safe_load(text)]


def test_a_must_gather(tmp_path, cluster):
    top = tmp_path / "must-gather.local.42"
    image = top / "quay-io-openshift-release-dev-ocp-v4-0-art-dev-sha256-0a1b"
    for (api_version, kind), items in cluster.by_kind().items():
        group = api_version.rpartition("/")[0] or "core"
        for obj in items:
            name, namespace = obj["metadata"]["name"], obj["metadata"].get("namespace")
            scope = f"namespaces/{namespace}" if namespace else "cluster-scoped-resources"
            place = f"pods/{name}" if kind == "Pod" else f"{group}/{kind.lower()}s"
            write(image / scope / place / f"{name}.yaml", "---\n" + to_yaml(obj))
    empty = {"apiVersion": "v1", "items": None, "kind": "EventList", "metadata": {"resourceVersion": "1"}}
    write(image / f"namespaces/{NS}/core/events.yaml", to_yaml(empty))
    logs = image / f"namespaces/{NS}/pods/{DRIVER}/nvidia-driver-ctr/nvidia-driver-ctr/logs"
    write(logs / "previous.log", "noise\n" * 100_000 + f"2025-06-01T10:00:00.123456789Z {SAID}\n")
    write(logs / "current.log", "2025-06-01T10:05:00.123456789Z Starting\n")
    for other in ("event-filter.html", "must-gather.logs"):
        write(top / other, "<html>")
    for other in ("version", "host_service_logs/masters/crio_service.log", "etcd_info/member_list.json"):
        write(image / other, '{"header": {}}')
    write(image / "namespaces/other/core/pods.yaml", "apiVersion: v1\nitems:\n- apiVersion: v1\n  kind: Po")
    run = finds_it(top)
    assert (run.report["platform"], run.report["cluster"], skipped(run)) == ("openshift", "prod-x7k2p", ["pods.yaml"])


def test_what_cannot_be_diagnosed_is_refused(tmp_path, cluster, monkeypatch):
    write(tmp_path / "must-gather.tar.gz", b"\x1f\x8b")
    diagnosed(tmp_path / "must-gather.tar.gz").refused("holds no Kubernetes objects", "cannot be read to its end")
    diagnosed(tmp_path / "nowhere").refused("nowhere is not a folder or a file", "Nothing was examined")
    write(tmp_path / "junk/notes.txt", "nothing")
    diagnosed(tmp_path / "junk").refused("holds no Kubernetes objects", "notes.txt")
    folder = cluster.save(tmp_path / "saved")
    assert diagnosed(folder, gpuready_cluster_id="staging").ids() == ["wrong-cluster"]
    assert diagnosed(folder, gpuready_pools={"a": {"replica": 1}}).ids() == ["driver-secure-boot"]
    monkeypatch.setattr(saved, "LARGEST_FILE", (folder / "pods.yaml").stat().st_size - 1)
    assert "larger than the limit" in diagnosed(folder).finding("file-skipped")["evidence"]


def test_only_unread_bulk_is_passed_over(cluster):
    pod = cluster.objects["Pod", "train"]
    container = {**pod["spec"]["containers"][0], "workingDir": "/after"}
    mounted = {**container, "volumeMounts": [{"mountPath": "/a", "name": "a"}]}
    full = {**pod, "spec": {**pod["spec"], "containers": [mounted]}}
    (read,), *_ = documents.read([yaml.safe_dump({"apiVersion": "v1", "items": [full], "kind": "List"})])
    assert read == {**pod, "spec": {**pod["spec"], "containers": [container]}}
