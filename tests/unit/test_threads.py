"""Each public failure in threads/ gets the finding that names its cause. docs/known-causes.md gives the method."""

import re
import runpy
from pathlib import Path

import pytest

from tests.unit.saved_cluster import conditions, diagnosed

EFFECTS = ("operand-not-ready", "queue-full", "intel-capacity")  # these name no cause, so they may come first
THREADS = sorted(Path(__file__).with_name("threads").glob("batch_*/*.py"))
# No thread's cluster is managed by gpuready, so these are of no use there.
OUR_WAYS = re.compile(r"gpuready_|disk_gb|site\.yml(?! does)|(?<!snapshot )playbook|\b[Rr]erun\b")
CONTROL_PLANE = {"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}
DEPLOYED = {"nvidia.com/gpu.deploy.device-plugin": "true"}
DRIVER_NEEDED = {"sriovgpu.harvesterhci.io/driver-needed": "true"}
TOOLKIT_DEPLOYED = {"nvidia.com/gpu.deploy.container-toolkit": "true"}
RAY_JOB = "rayjob-name-exceeding-forty-seven-characters-0001"
QUOTA_FULL = conditions("QuotaReserved", "False", "Pending", "insufficient unused quota for cpu in flavor base")


@pytest.mark.parametrize("path", THREADS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_threads_cause_is_named(tmp_path, path):
    thread = runpy.run_path(str(path))
    run = diagnosed(thread["build"]().save(tmp_path / "saved", whole=thread.get("WHOLE", False), form="json"))
    assert [each["next_step"] for each in run.report["findings"] if OUR_WAYS.search(each["next_step"])] == []
    if "UNTOLD" in thread:
        assert "No broken link" not in run.output
        return
    first = next(
        each for each in run.report["findings"] if each["id"] == thread["FINDING"] or each["id"] not in EFFECTS
    )
    assert first["id"] == thread["FINDING"], run.output
    assert [words for words in thread["NAMES"] if words not in f"{first['message']} {first['next_step']}"] == []


@pytest.mark.parametrize(
    ("name", "kind", "obj", "change"),
    [
        ("nfd_worker_not_tolerating_arch_taint", "Node", "gpu-0", {"spec": {"taints": [CONTROL_PLANE]}}),
        ("harvester_no_node_labelled_driver_needed", "Node", "gpu-0", {"labels": DRIVER_NEEDED}),
        ("own_plugin_not_restarted_for_mig", "Pod", "nvidia-device-plugin-z4q6t", {"spec": {"nodeSelector": DEPLOYED}}),
        ("gpu_platform_not_in_cluster_queue", "Workload", "pipelinerun-rag-content-on-push", {"status": QUOTA_FULL}),
    ],
)
def test_a_threads_healthy_neighbour_is_quiet(tmp_path, name, kind, obj, change):
    thread = runpy.run_path(str(next(path for path in THREADS if path.stem == name)))
    cluster = thread["build"]()
    cluster.edit(kind, obj, **change)
    run = diagnosed(cluster.save(tmp_path / "saved", whole=thread.get("WHOLE", False), form="json"))
    assert thread["FINDING"] not in [each["id"] for each in run.report["findings"]]


def test_an_intel_plugin_that_only_skips_the_control_plane_is_no_fault(tmp_path):
    path = next(path for path in THREADS if path.stem == "intel_helm_left_old_crd_tolerations_pruned")
    cluster = runpy.run_path(str(path))["build"]()
    cluster.edit("Node", "gpu-0", spec={"taints": [CONTROL_PLANE]})
    output = diagnosed(cluster.save(tmp_path / "saved", whole=True, form="json")).output
    assert "Inconclusive: no error or warning" in output and "gpu-0 offers no GPU, nor does any other" in output


@pytest.mark.parametrize(
    ("name", "kind", "obj", "change", "words"),
    [
        ("nri_on_node_without_toolkit_pod", "Node", "gpu-0", {"labels": TOOLKIT_DEPLOYED}, "keeps off this node"),
        (
            "kueue_invalid_rayjob_holds_gpu_quota",
            "RayJob",
            RAY_JOB,
            {"status": {"jobDeploymentStatus": "Running"}},
            "still holds quota",
        ),
        ("validation_pod_takes_no_tolerations", "Node", "gpu-0", {}, "The operands do not tolerate"),
    ],
)
def test_a_cause_is_not_named_where_the_cluster_rules_it_out(tmp_path, name, kind, obj, change, words):
    cluster = runpy.run_path(str(next(path for path in THREADS if path.stem == name)))["build"]()
    cluster.edit(kind, obj, **change)
    found = diagnosed(cluster.save(tmp_path / "saved", whole=False, form="json")).report["findings"]
    assert found and [each["message"] for each in found if words in each["message"]] == []
