"""Healthy but untidy clusters get no error and no warning."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.unit import thread_clusters
from tests.unit.healthy_logs import STACK, WORKLOADS
from tests.unit.saved_cluster import (
    DRIVER,
    GPU,
    KUEUE,
    MACHINE_API,
    MACHINES,
    NFD,
    NS,
    PLUGIN,
    VALIDATOR,
    conditions,
    diagnosed,
)

NOW = datetime.now(UTC)


def ago(**span):
    return (NOW - timedelta(**span)).strftime("%Y-%m-%dT%H:%M:%SZ")


def statuses(cluster, suffix=""):
    for (kind, name), pod in cluster.objects.items():
        if kind == "Pod" and name.endswith(suffix):
            yield from ((name, each) for each in pod["status"].get("containerStatuses", []))


def with_logs(cluster):
    for (kind, name), pod in cluster.objects.items():
        if kind == "Pod":
            for container in pod["spec"]["initContainers"] + pod["spec"]["containers"]:
                if (pod["metadata"]["namespace"], name, container["name"]) not in cluster.logs:
                    cluster.log(name, container["name"], STACK.get(container["name"], "ok"))
    return cluster


def alarms(cluster, tmp_path):
    run = diagnosed(with_logs(cluster).save(tmp_path / "saved", whole=True, form="json"))
    return [(each["severity"], each["id"]) for each in run.report["findings"] if each["severity"] != "info"]


def controllers(cluster):
    cluster.pod("kueue-controller-manager-5d-x", "kueue-system", "cpu-0", ["manager"])
    cluster.pod("catalog-operator-5d-x", "openshift-operator-lifecycle-manager", "cpu-0", ["catalog-operator"])


def old_restarts(cluster):
    for name, status in statuses(cluster):
        code, reason = (137, "OOMKilled") if "exporter" in name or name == "train" else (1, "Error")
        last = {"terminated": {"exitCode": code, "reason": reason, "finishedAt": ago(days=20)}}
        status.update(restartCount=14, lastState=last, state={"running": {"startedAt": ago(days=20)}})


def old_events(cluster):
    for kind, name, namespace, reason, message in (
        ("Pod", PLUGIN, NS, "FailedCreatePodSandBox", 'no runtime for "nvidia" is configured'),
        ("Pod", DRIVER, NS, "Unhealthy", "Startup probe failed: NVIDIA-SMI has failed because it couldn't communicate"),
        ("Pod", VALIDATOR, NS, "BackOff", "Back-off restarting failed container toolkit-validation"),
        ("Pod", "train", "team", "FailedScheduling", f"0/3 nodes are available: 3 Insufficient {GPU}."),
        ("Node", "gpu-0", "default", "Rebooted", "Node gpu-0 has been rebooted, boot id: 1f"),
        ("Machine", "gpu-1", MACHINE_API, "FailedCreate", "InsufficientInstanceCapacity: no p4d.24xlarge capacity"),
        ("DaemonSet", "nvidia-driver-daemonset", NS, "FailedCreate", 'serviceaccount "nvidia-driver" not found'),
    ):
        cluster.event(kind, name, namespace, reason, message)
        cluster.edit("Event", f"{name}.1", lastTimestamp=ago(minutes=50))
    cluster.edit("DaemonSet", "nvidia-driver-daemonset", status={"currentNumberScheduled": 2})


def ended(cluster, name, code, when, log):
    pod = cluster.gpu_pod(name, "gpu-0")
    state = {"exitCode": code, "reason": "Error" if code else "Completed", "finishedAt": when}
    cluster.state(name, "main", {"terminated": state}, log)
    pod["status"]["phase"] = "Failed" if code else "Succeeded"
    pod["metadata"]["ownerReferences"] = [{"apiVersion": "batch/v1", "kind": "Job", "name": name, "controller": True}]
    template = {"spec": {key: value for key, value in pod["spec"].items() if key != "nodeName"}}
    status = conditions("Failed", "True", "BackoffLimitExceeded") if code else conditions("Complete", "True")
    cluster.add("batch/v1", "Job", name, "team", spec={"template": template}, status=status)


def old_jobs(cluster):
    ended(cluster, "done", 0, ago(hours=1), WORKLOADS["batch-size-search"])
    ended(cluster, "failed", 1, ago(days=35), "torch.OutOfMemoryError: CUDA out of memory.")


def pod_rejected_at_an_old_reboot(cluster):
    said = f"Allocate failed due to no healthy devices present; cannot allocate unhealthy devices {GPU}"
    status = {"phase": "Failed", "reason": "UnexpectedAdmissionError", "message": said, "startTime": ago(days=35)}
    cluster.gpu_pod("rejected", "gpu-0")["status"] = status


def pod_evicted_last_month(cluster):
    ended(cluster, "evicted", 137, None, "")
    said = "The node was low on resource: ephemeral-storage."
    cluster.edit("Pod", "evicted", status={"reason": "Evicted", "message": said, "startTime": ago(days=35)})


def vgpu_licensed_at_the_second_try(cluster):
    log = "nvidia-gridd: Failed to acquire license from 10.0.0.7\nnvidia-gridd: License acquired successfully."
    cluster.log(DRIVER, "nvidia-driver-ctr", log)


def just_rebooted(cluster):
    last = {"terminated": {"exitCode": 255, "reason": "Unknown", "finishedAt": ago(minutes=2)}}
    for _, status in statuses(cluster, "gpu-0"):
        status.update(restartCount=4, lastState=last, state={"running": {"startedAt": ago(minutes=1)}})
    cluster.objects["Node", "gpu-0"]["status"]["conditions"][0]["lastTransitionTime"] = ago(minutes=2)


def starting_after_a_reboot(cluster):
    just_rebooted(cluster)
    cluster.offer({GPU: 0})
    cluster.event("Pod", DRIVER, NS, "Unhealthy", "Startup probe failed: NVIDIA-SMI has failed")
    for name, status in statuses(cluster, "gpu-0"):
        pod = cluster.objects["Pod", name]
        if name == DRIVER:
            cluster.state(name, status["name"], status["state"], "Compiling NVIDIA driver kernel modules...")
        elif pod["spec"]["initContainers"]:
            cluster.state(name, status["name"], {"waiting": {"reason": "PodInitializing"}})
            first = pod["spec"]["initContainers"][0]["name"]
            waits = "failed to validate the driver, retrying after 5 seconds"
            cluster.state(name, first, {"running": {"startedAt": ago(minutes=1)}}, waits, restartCount=4)
            pod["status"]["phase"] = "Pending"
        pod["status"]["conditions"][0]["lastTransitionTime"] = ago(minutes=2)


def driver_restarted_later(cluster):
    for name, status in statuses(cluster):
        status["state"] = {"running": {"startedAt": ago(days=1 if "driver" in name else 9)}}


def preinstalled_driver(cluster):
    cluster.edit("ClusterPolicy", "policy", spec={"driver": {"enabled": False}})
    cluster.drop("DaemonSet", "driver-daemonset")
    for node in ("gpu-0", "gpu-1"):
        cluster.drop("Pod", f"driver-daemonset-{node}")
        cluster.edit("Node", node, {f"{GPU}.deploy.driver": "pre-installed", f"{GPU}-driver-upgrade-state": None})


def k3s(cluster):
    for node in ("cpu-0", "gpu-0", "gpu-1"):
        info = {"kubeletVersion": "v1.31.4+k3s1", "containerRuntimeVersion": "containerd://1.7.23-k3s2"}
        cluster.edit("Node", node, status={"nodeInfo": info})


def shared(cluster):
    labels = {f"{GPU}.replicas": "4", f"{GPU}.sharing-strategy": "time-slicing"}
    cluster.edit("Node", "gpu-1", labels | {f"{GPU}.product": "NVIDIA-A100-SXM4-40GB-SHARED"})
    cluster.offer({GPU: 32}, "gpu-1")
    mig = {"config": "all-1g.5gb", "config.state": "success", "strategy": "mixed", "capable": "true"}
    cluster.edit("ClusterPolicy", "policy", spec={"mig": {"strategy": "mixed"}})
    cluster.edit("Node", "gpu-0", {f"nvidia.com/mig.{key}": value for key, value in mig.items()})
    cluster.offer({GPU: 0, "nvidia.com/mig-1g.5gb": 56})


def intel_graphics(cluster):
    cluster.edit("Node", "cpu-0", {f"{NFD}pci-0300_8086.present": "true", f"{NFD}pci-8086.present": "true"})


def pool_at_zero(cluster):
    template = {"spec": {"providerSpec": {"value": {"instanceType": "p5.48xlarge"}}}}
    cluster.add(MACHINES, "MachineSet", "h100", MACHINE_API, spec={"replicas": 0, "template": template}, status={})


def starting_workload(cluster):
    cluster.gpu_pod("loading", "gpu-0")["metadata"]["creationTimestamp"] = ago(minutes=3)
    log = WORKLOADS["nccl"] + "\n" + WORKLOADS["vllm"].partition("INFO:  ")[0]
    cluster.state("loading", "main", {"running": {"startedAt": ago(minutes=2)}}, log)
    cluster.event("Pod", "loading", "team", "Unhealthy", "Startup probe failed: connect: connection refused")


UNTIDY = [
    controllers,
    old_restarts,
    old_events,
    old_jobs,
    pod_rejected_at_an_old_reboot,
    just_rebooted,
    pod_evicted_last_month,
    vgpu_licensed_at_the_second_try,
    driver_restarted_later,
    preinstalled_driver,
    k3s,
    shared,
    intel_graphics,
    pool_at_zero,
    starting_workload,
]


@pytest.mark.parametrize("change", UNTIDY, ids=lambda change: change.__name__)
def test_an_untidy_cluster_raises_no_alarm(tmp_path, change):
    on_ubuntu = change in (k3s, preinstalled_driver)
    cluster = thread_clusters.kubernetes() if on_ubuntu else thread_clusters.openshift()
    change(cluster)
    assert alarms(cluster, tmp_path) == []


@pytest.mark.parametrize("change", [controllers, old_restarts, old_events, just_rebooted, shared, pool_at_zero])
def test_an_untidy_cluster_gets_a_clean_conclusion(tmp_path, change):
    change(cluster := thread_clusters.openshift())
    assert "No broken link" in diagnosed(with_logs(cluster).save(tmp_path / "saved", whole=True, form="json")).output


@pytest.mark.parametrize("program", WORKLOADS)
def test_a_workload_that_runs_well_raises_no_alarm(tmp_path, program):
    cluster = thread_clusters.kubernetes()
    cluster.log("train", "main", WORKLOADS[program])
    assert alarms(cluster, tmp_path) == []


@pytest.mark.parametrize("gke", [False, True])
def test_a_plugin_without_the_operator_raises_no_alarm(tmp_path, gke):
    cluster = thread_clusters.no_operator()
    cluster.offer({GPU: 1})
    cluster.gpu_pod("train", "gpu-0")
    if gke:
        cluster.edit("Node", "gpu-0", {"cloud.google.com/gke-accelerator": "nvidia-l4"})
        name, labels = "nvidia-gpu-device-plugin", {"k8s-app": "nvidia-gpu-device-plugin"}
        cluster.pod(f"{name}-x", "kube-system", "gpu-0", [name], ["nvidia-driver-installer"], labels)
        waited = "nvidiaGPUManager.CheckDevicePaths() failed: stat /dev/nvidiactl: no such file or directory"
        cluster.log(f"{name}-x", name, f"{waited}\ndevice-plugin registered with the kubelet")
    else:
        for node in ("cpu-0", "gpu-0"):
            cluster.pod(f"nvidia-device-plugin-daemonset-{node}", "kube-system", node, ["nvidia-device-plugin"])
        idle = (
            "E0101 factory.go:112] Incompatible strategy detected auto\n"
            "E0101 factory.go:113] If this is a GPU node, did you configure the NVIDIA Container Toolkit?\n"
            "I0101 main.go:381] No devices found. Waiting indefinitely."
        )
        cluster.log("nvidia-device-plugin-daemonset-cpu-0", "nvidia-device-plugin", idle)
    assert alarms(cluster, tmp_path) == []


def test_a_job_that_waits_its_turn_is_no_error(tmp_path):
    cluster = thread_clusters.openshift()
    cluster.add(KUEUE, "LocalQueue", "gpus", "team", spec={"clusterQueue": "gpus"})
    said = f"couldn't assign flavors to pod set main: insufficient unused quota for {GPU} in flavor a100, 1 more needed"
    sets = [{"name": "main", "count": 1, "template": {"spec": cluster.objects["Pod", "train"]["spec"]}}]
    status = conditions("QuotaReserved", "False", "Pending", said)
    cluster.add(KUEUE, "Workload", "job-next", "team", spec={"queueName": "gpus", "podSets": sets}, status=status)
    assert alarms(cluster, tmp_path) == [("warning", "queue-full")]


@pytest.mark.parametrize(("minutes", "severity"), [(2, "warning"), (30, "error")])
def test_a_rebooted_node_gets_time_to_build_its_driver(tmp_path, minutes, severity):
    cluster = thread_clusters.openshift()
    starting_after_a_reboot(cluster)
    cluster.objects["Node", "gpu-0"]["status"]["conditions"][0]["lastTransitionTime"] = ago(minutes=minutes)
    assert [found for found, _ in alarms(cluster, tmp_path)] == [severity]


@pytest.mark.parametrize("unit", ["step 12 loss 0.31\n", "12%|##   | it/s ", "QUJD", "/usr/lib/a.b-c", " ", "error "])
def test_a_full_log_of_ordinary_text_raises_no_alarm(tmp_path, unit):
    cluster = thread_clusters.kubernetes()
    for pod, container in (("train", "main"), (DRIVER, "nvidia-driver-ctr")):
        cluster.log(pod, container, f"nvidia cuda failed {unit * (65000 // len(unit))}.")
    assert alarms(cluster, tmp_path) == []
