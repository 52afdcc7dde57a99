"""The lab's GPUs have identities and faults, and NVIDIA's programs run on them in a real shell."""

import itertools
import json
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from lab.gpus import cards_of
from lab.hardware import INSTANCES, add_node, with_gpus
from lab.objects import new
from tests.integration import lab_by_hand as hand
from tests.integration.lab_by_hand import SAMPLE, until

CAPTURES = Path(__file__).parents[3] / "shared/upstream/health/nvidia-smi"
GPU, DRIVER = "nvidia.com/gpu", "580.105.08"
EACH = 'for i in "$@"; do CUDA_VISIBLE_DEVICES=$i /cuda-samples/vectorAdd >/dev/null; echo $?; done'
_numbers = itertools.count()


@pytest.fixture
def lab(start_lab):
    """Plain Kubernetes, whose first GPU node is `a`, with eight H100s that the platform advertises."""
    lab = start_lab("kubernetes", delays={"cuda": 0})
    add(lab, "a", with_gpus("H100-80GB", 8))
    return lab


def add(lab, name, hardware, resources=None, **more):
    return add_node(
        lab.kube, name, replace(hardware, driver=DRIVER), resources=resources or {GPU: len(hardware.gpus)}, **more
    )


def start(lab, script, *args, node="a", units=1, containers=1, image=SAMPLE, resource=GPU, **more):
    one = {"image": image, "command": ["sh", "-c", script, "sh", *args], "resources": {"limits": {resource: units}}}
    spec = {"nodeName": node, "restartPolicy": "Never", "tolerations": [{"operator": "Exists"}]}
    spec["containers"] = [{"name": f"c{index}", **one, **more} for index in range(containers)]
    return lab.kube.create(new("v1", "Pod", f"pod-{next(_numbers)}", "default", spec=spec))


def status(lab, pod):
    return lab.kube.get("v1", "Pod", pod["metadata"]["name"], "default")["status"]


def kubelet_port(lab, node):
    return lab.kube.get("v1", "Node", node)["status"]["daemonEndpoints"]["kubeletEndpoint"]["Port"]


def run(lab, script, *args, **options):
    """The first container's exit code, and every container's log."""
    pod = start(lab, script, *args, **options)
    until(lambda: status(lab, pod)["phase"] in ("Succeeded", "Failed"), 20)
    code = status(lab, pod)["containerStatuses"][0]["state"]["terminated"]["exitCode"]
    # The kubelet of a node that has just been added may run a pod before it has published its port.
    until(lambda: kubelet_port(lab, pod["spec"]["nodeName"]))
    return code, *(hand.log(lab, pod, container["name"]) for container in pod["spec"]["containers"])


def uuids(*logs):
    return re.findall(r"UUID: ([\w-]+)", "".join(logs))


def advertised(lab, name):
    held = lab.kube.get("v1", "Node", name)["status"]
    return held["capacity"].get(GPU), held["allocatable"].get(GPU)


def test_containers_get_the_devices_that_nobody_holds(lab):
    own = [card.uuid for card in cards_of(lab.kube.get("v1", "Node", "a"))]
    job = start(lab, "echo started; sleep 600", units=2)
    until(lambda: status(lab, job)["phase"] == "Running" and hand.log(lab, job) == "started\n")
    assert uuids(*run(lab, "nvidia-smi -L", containers=6)[1:]) == own[2:]
    assert run(lab, EACH, own[0], own[2], "0", "1") == (0, "1\n0\n0\n1\n")
    assert run(lab, "echo $A; command -v python3 || exit 3", env=[{"name": "A", "value": "b"}]) == (3, "b\n")


def test_shares_are_spread_and_mig_devices_are_told_apart(lab):
    add(lab, "shared", with_gpus("L4", 2), {GPU: 8})
    first, second, third = uuids(*run(lab, "nvidia-smi -L", node="shared", containers=3)[1:])
    assert first == third != second
    small = "nvidia.com/mig-1g.10gb"
    add(lab, "cut", replace(with_gpus("H100-80GB"), mig=({"1g.10gb": 2, "3g.40gb": 1},)), {small: 2})
    _, *logs = run(lab, "nvidia-smi -L", node="cut", resource=small, containers=2)
    assert len(set(uuids(*logs))) == 3 and all("  MIG 1g.10gb     Device  0: (UUID: MIG-" in log for log in logs)


def test_a_fault_stays_with_the_last_gpu_of_one_machine(lab):
    lab.faults |= {"one-bad-gpu", "nvlink-down", "pcie-narrow", "row-remap-pending", "xid-109"}
    assert run(lab, EACH, *"01234567", units=8)[1].split() == [*"00000001"]
    log = run(lab, "nvidia-smi -q -x; nvidia-smi nvlink -s", units=8)[1]
    assert [log.count(sign) for sign in ("<inactive>", ">4x<", "row_pending>Yes", ">Reset<")] == [2, 1, 1, 1]
    lab.kube.delete(lab.kube.get("v1", "Node", "a"))
    add(lab, "a", with_gpus("H100-80GB"))
    assert run(lab, "/cuda-samples/vectorAdd")[0] == 0


def test_an_unhealthy_gpu_leaves_only_allocatable(lab):
    lab.faults.add("one-gpu-fell-off-bus")
    until(lambda: advertised(lab, "a") == ("8", "7"), 20)
    lab.faults.clear()
    until(lambda: advertised(lab, "a") == ("8", "8"), 20)


def test_nvidia_smi_can_be_cut_short_or_missing(lab):
    lab.faults.add("smi-output-cut")
    assert "</nvidia_smi_log>" not in run(lab, "nvidia-smi -q -x")[1]
    lab.faults.add("no-nvidia-smi")
    assert run(lab, "nvidia-smi -L")[0] == 127


def diagnose(lab, level, **options):
    """dcgmi's exit code, what it says before its JSON, its errors and its refusal."""
    script = f"exec dcgmi diag -r {level} -j --host nvidia-dcgm.default.svc:5555"
    code, log = run(lab, script, image="nvcr.io/nvidia/cloud-native/dcgm:4.6.0", **options)
    report = json.loads(log[log.index("{") :])["DCGM Diagnostic"]
    results = [r for group in report.get("test_categories", []) for test in group["tests"] for r in test["results"]]
    errors = [
        (result["entity_id"], warning["error_id"]) for result in results for warning in result.get("warnings", [])
    ]
    return code, log[: log.index("{")], errors, report.get("runtime_error", "")


def test_dcgm_finds_more_at_each_level(lab):
    code, said, _, refusal = diagnose(lab, 1, units=0)
    assert code == 226 and "unable to establish a connection" in said and refusal
    spec = {"nodeName": "a", "containers": [{"name": "engine", "image": "example.com/engine"}]}
    engine = lab.kube.create(new("v1", "Pod", "engine", "default", {"labels": {"app": "nvidia-dcgm"}}, spec=spec))
    until(lambda: status(lab, engine)["phase"] == "Running")
    lab.faults |= {"gpu-memory-fault", "gpu-stress-fault"}
    assert [diagnose(lab, level)[:3] for level in (1, 2, 3)] == [
        (0, "", []),
        (205, "", [(7, 58)]),
        (205, "", [(7, 58), (7, 52)]),
    ]
    add(lab, "g6", INSTANCES["g6.xlarge"])
    assert diagnose(lab, 2, node="g6")[::2] == (226, [(0, 46)])
    add(lab, "cut", replace(with_gpus("A100-80GB"), mig=({"3g.40gb": 2},)), {GPU: 2})
    assert "MIG configuration is incompatible" in diagnose(lab, 1, node="cut")[3]


def test_all_reduce_follows_the_hardware(lab):
    def reduce(gpus, **options):
        script = f"PATH=$PATH:/opt/nccl-tests/build; exec all_reduce_perf -b 16G -e 16G -g {gpus}"
        code, log = run(lab, script, image="example.com/nccl-tests:1", **options)
        return code, float(found[1]) if (found := re.search(r"Avg bus bandwidth +: (\S+)", log)) else None, log

    assert 470 < reduce(8, units=8)[1] < 480
    assert reduce(8, units=2)[:2] == (5, None)
    lab.faults.add("nvlink-slow")
    assert reduce(8, units=8)[1] < 200
    add(lab, "g6", INSTANCES["g6.12xlarge"])
    code, speed, log = reduce(4, node="g6", units=4)
    assert code == 0 and 2 < speed < 8 and "Reducing maxBytes" in log


def paths(element, above=""):
    here = f"{above}/{element.tag}"
    return {here}.union(*(paths(child, here) for child in element))


@pytest.mark.skipif(not CAPTURES.exists(), reason="needs the captures of nvidia-smi")
def test_every_xml_element_occurs_in_a_capture(lab):
    real = set().union(*(paths(ElementTree.parse(file).getroot()) for file in CAPTURES.glob("*.xml")))
    add(lab, "t4", INSTANCES["g4dn.xlarge"])
    add(lab, "cut", replace(with_gpus("A100-80GB"), mig=({"3g.40gb": 2},)), {GPU: 2})
    add_node(lab.kube, "old", with_gpus("A10G", driver="535.54.03"), resources={GPU: 1})
    for node in ("a", "t4", "cut", "old"):
        assert paths(ElementTree.fromstring(run(lab, "nvidia-smi -q -x", node=node)[1])) <= real
