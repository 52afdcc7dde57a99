"""Causes in the container runtime that are told from a pod's or node's settings, or from why a pod is not stopped."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health import causes

from tests.unit.saved_cluster import DRIVER, EXPORTER, NS, PLUGIN, Saved, conditions, diagnosed


def finding_of(cluster, tmp_path, id):
    return diagnosed(cluster.save(tmp_path / "saved")).finding(id)


# https://github.com/NVIDIA/nvidia-container-toolkit/issues/648
@pytest.mark.parametrize(("host_users", "id"), [(False, "runtime-misconfigured"), (True, "runtime-hook-failed")])
def test_a_silent_hook_is_put_down_to_a_user_namespace_only_in_a_pod_that_has_one(tmp_path, host_users, id):
    cluster = Saved()
    cluster.edit("Pod", PLUGIN, spec={"hostUsers": host_users})
    said = "container create failed: error executing hook `/usr/bin/nvidia-cdi-hook` (exit code: 1)"
    cluster.wait(PLUGIN, "nvidia-device-plugin", "CreateContainerError", said)
    assert ("user namespace" in finding_of(cluster, tmp_path, id)["message"]) != host_users


# https://github.com/NVIDIA/gpu-operator/issues/2646
@pytest.mark.parametrize(
    ("version", "source", "named"), [("2.3.2", "", True), ("2.3.2", "file", False), ("2.1.5", "", False)]
)
def test_a_new_node_that_goes_silent_may_have_refused_the_drop_in(tmp_path, version, source, named):
    cluster = Saved()
    system = {"containerRuntimeVersion": f"containerd://{version}"}
    status = {**conditions("Ready", "Unknown"), "nodeInfo": system, "capacity": {"nvidia.com/gpu": "0"}}
    cluster.edit("Node", "gpu-0", status=status)
    toolkit = {"env": [{"name": "RUNTIME_CONFIG_SOURCE", "value": source}]}
    cluster.edit("ClusterPolicy", "policy", spec={"toolkit": toolkit})
    assert ("drop-in" in finding_of(cluster, tmp_path, "node-unreachable")["message"]) == named


# https://github.com/NVIDIA/nvidia-container-toolkit/issues/796
def test_a_pod_that_apparmor_keeps_alive_is_not_put_down_to_its_gpu(tmp_path):
    cluster = Saved()
    cluster.edit("Pod", PLUGIN, metadata={"deletionTimestamp": "2025-01-01T00:00:00Z"})
    cluster.event("Pod", PLUGIN, NS, "FailedKillPod", "exit status 1: unable to signal init: permission denied")
    message = finding_of(cluster, tmp_path, "pod-terminating")["message"]
    assert "AppArmor" in message and "SIGKILL" not in message


@pytest.mark.parametrize(
    ("line", "facts", "words"),
    [
        ("cannot stat `/usr/lib64/libEGL_nvidia.so.575.57.08`: No such file or directory", {}, "an earlier driver"),
        ("requirement error: unsatisfied condition: cuda >= 9.0", {}, "needs CUDA 9.0"),
        ("cannot set NVIDIA_MIG_CONFIG_DEVICES or NVIDIA_MIG_MONITOR_DEVICES in a non-privileged container", {}, "MIG"),
        ("unresolvable CDI devices runtime.nvidia.com/gpu=all", {"os": "Talos (v1.12.0)"}, "without a reboot"),
        ("unresolvable CDI devices runtime.nvidia.com/gpu=all", {"node_gpus": "none"}, "no sign of a GPU"),
        ("unresolvable CDI devices management.nvidia.com/gpu=1: unknown", {"visible_devices": "NVIDIA"}, "=1 through"),
        ("Cannot init NVML library; err: Unknown Error", {"runtime_class": "none"}, "lost its GPUs"),
        ("Cannot init NVML library; err: Driver Not Loaded", {"runtime_class": "none"}, "module is not loaded"),
        ("Cannot init NVML library; err: Insufficient Permissions", {"runtime_class": "none"}, "may not open"),
        ("Cannot init NVML: GPU access blocked by the operating system", {"runtime_class": "none"}, "no-cgroups"),
    ],
)
def test_another_wording_or_node_gets_the_cause_of_its_kind(line, facts, words):
    assert words in causes.recognised(line, causes.RUNTIME, facts).message


@pytest.mark.parametrize(("version", "named"), [("1.11.0", True), ("1.17.8", False)])
def test_an_old_toolkits_restart_loop_is_named_without_its_event(version, named):
    facts = {"part": "container toolkit", "exit": "0", "runtime": "containerd://1.6.10", "toolkit_version": version}
    assert bool(causes.recognised("Successfully signaled containerd", causes.STACK, facts)) == named


@pytest.mark.parametrize(("status", "named"), [({}, True), ({"observedGeneration": 1}, False)])
def test_a_refused_daemon_set_wants_no_pods_only_once_its_controller_has_said_so(tmp_path, status, named):
    cluster = Saved()
    cluster.add("apps/v1", "DaemonSet", "dcgm-exporter", "metrics", status={"desiredNumberScheduled": 0, **status})
    cluster.event("DaemonSet", "dcgm-exporter", "metrics", "FailedCreate", "failed quota: q: must specify limits.cpu")
    assert ("pods-not-created" in diagnosed(cluster.save(tmp_path / "saved")).ids("warning")) == named


def test_an_exporter_that_is_only_unready_is_told_of_its_password(tmp_path):
    cluster = Saved()
    cluster.state(EXPORTER, "nvidia-dcgm-exporter", {"running": {}})
    cluster.event("Pod", EXPORTER, NS, "Unhealthy", "Readiness probe failed: HTTP probe failed with statuscode: 401")
    assert "password" in finding_of(cluster, tmp_path, "probe-failing")["message"]


@pytest.mark.parametrize(("down", "ids"), [(True, ["out-of-memory"]), (False, ["dcgm-unreachable"])])
def test_the_network_is_suspected_only_while_the_exporters_host_engine_runs(tmp_path, down, ids):
    cluster = Saved()
    cluster.pod("nvidia-dcgm-x7k2p", NS, "gpu-0", ["nvidia-dcgm-ctr"], labels={"app": "nvidia-dcgm"})
    if down:
        cluster.crash("nvidia-dcgm-x7k2p", "nvidia-dcgm-ctr", reason="OOMKilled", exitCode=137)
    cluster.crash(EXPORTER, "nvidia-dcgm-exporter", "error connecting to nv-hostengine")
    assert diagnosed(cluster.save(tmp_path / "saved")).ids("warning") == ids


@pytest.mark.parametrize(("mode", "named"), [("1", True), ("0", False)])
def test_a_fabric_that_is_not_up_is_put_down_to_partitioning_only_where_that_is_on(tmp_path, mode, named):
    cluster = Saved()
    cluster.edit(
        "ClusterPolicy", "policy", spec={"driver": {"env": [{"name": "NVFM_CONFIG_FABRIC_MODE", "value": mode}]}}
    )
    assert diagnosed(cluster.save(tmp_path / "healthy")).ids("warning") == []
    cluster.crash("train", "main", "RuntimeError: Error 802: system not yet initialized")
    assert ("FABRIC_MODE" in finding_of(cluster, tmp_path, "fabric-manager-down")["message"]) == named


@pytest.mark.parametrize(
    ("library", "last_bad", "first_good"),
    [("nvvm", "1.11.0", "1.12.0"), ("gpucomp", "1.13.4", "1.13.5"), ("tileiras", "1.18.2", "1.19.0")],
)
def test_a_toolkit_is_blamed_only_for_a_library_that_it_does_not_know(library, last_bad, first_good):
    line = f"libnvidia-{library}.so.1: cannot open shared object file"
    old, *fixed = (
        causes.recognised(line, causes.WORKLOAD, {"gpus": "1 nvidia.com/gpu", "toolkit_version": version})
        for version in (last_bad, first_good, "1.20.0")
    )
    assert first_good in old.next_step and fixed == [None, None]


def test_a_kernel_that_names_no_minor_release_is_no_fault():
    assert causes.recognised("Unable to resolve RHEL version from kernel version", causes.DRIVER) is None


KIND, HOST_DRIVER, HAMI = {"nested": "yes"}, {"operator_driver": "off"}, {"scheduler": "hami", "gpus": "1 nvidia"}
HOOK_ONLY = {"runtime": "cri-o://1.30.1", "toolkit_pod": "ready", "part": "validator"}
NO_LIBRARY = "NVIDIA-SMI couldn't find libnvidia-ml.so library in your system."


@pytest.mark.parametrize(
    ("line", "facts", "words", "otherwise"),
    [
        ("mount error: stat failed: /proc/driver/nvidia/gpus/0000:01:00.0: no such file", KIND, "is a kind", {}),
        ("mount error: open failed: /proc/driver/nvidia/params: no such file", {}, "itself a GPU container", KIND),
        (NO_LIBRARY, {"runtime_class": "nvidia"}, "library cache", {"distribution": "GKE"}),
        (NO_LIBRARY, {"part": "metrics exporter"}, "library cache", {"container": "driver-validation"}),
        ('adding custom device "/run/nvidia/driver/dev/nvidia0": no such file', HOST_DRIVER, "to the host", {}),
        ('stat CDI host device "/run/nvidia/driver/dev/nvidia-uvm": no such file', HOST_DRIVER, "to the host", {}),
        ("unresolvable CDI devices management.nvidia.com/gpu=MIG-1", HAMI, "HAMi", {"gpus": "1 nvidia"}),
        ("Found no NVIDIA driver", HAMI | {"cdi": "on"}, "HAMi", HAMI | {"cdi": "off"}),
        ("failed to find runtime handler nvidia", HOOK_ONLY, "only an OCI hook", HOOK_ONLY | {"cdi": "on"}),
        ('no runtime for "nvidia" is configured', {"runtime": "docker://27.0.1"}, "Docker has no runtime", {}),
    ],
)
def test_a_fact_tells_two_causes_of_one_line_apart(line, facts, words, otherwise):
    named, other = (causes.recognised(line, causes.WORKLOAD, each) for each in (facts, otherwise))
    assert words in named.message and not (other and words in other.message)


def test_an_nvml_that_never_loaded_has_lost_no_gpus():
    unknown, missing = "Failed to initialize NVML: ERROR_UNKNOWN", "libnvidia-ml.so.1: cannot open shared object file"
    found = [causes.recognised(text, causes.STACK).cause.id for text in (unknown, f"{missing}\n{unknown}")]
    assert found == ["gpu-access-lost", "nvml-unavailable"]


@pytest.mark.parametrize(
    ("said", "ids"),
    [
        ("/usr/local/nvidia/toolkit/nvidia-container-runtime: 5: exec: runc: not found", ["runtime-misconfigured"]),
        ("nvidia-container-runtime did not terminate successfully: exit status 127", ["runtime-misconfigured"]),
        ("failed to decode container status for 1: nvidia driver modules are not yet loaded", ["toolkit-incompatible"]),
        ('no runtime for "nvidia" is configured', []),
    ],
)
def test_a_broken_wrapper_is_reported_beside_a_driver_that_has_had_its_time(tmp_path, said, ids):
    cluster = Saved()
    cluster.offer({})
    cluster.state(DRIVER, "nvidia-driver-ctr", {"running": {}})
    cluster.edit("Pod", PLUGIN, status={"phase": "Pending"})
    cluster.wait(PLUGIN, "nvidia-device-plugin", "PodInitializing")
    cluster.event("Pod", PLUGIN, NS, "FailedCreatePodSandBox", said)
    folder = cluster.save(tmp_path / "saved")
    run = diagnosed(folder)
    assert (run.ids(), run.ids("warning")) == (["operand-not-ready"], ids)
    (folder / "timestamp").write_text("2025-01-01 00:05:00 +0000 UTC\n")
    assert not set(ids) & set(diagnosed(folder).ids("warning"))
