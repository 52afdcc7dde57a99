"""The driver container's settings, image and ending tell the causes of one symptom apart."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.unit.saved_cluster import DRIVER, GPU, NFD, NS, Saved, diagnosed
from tests.unit.thread_clusters import no_operator

CONTAINER = "nvidia-driver-ctr"
PROXY = [{"name": "HTTPS_PROXY", "value": "http://bob:hunter22@proxy:3128"}]
NO_DEVICE = "modprobe: ERROR: could not insert 'nvidia': No such device"
BLOCKED = "Could not connect to archive.ubuntu.com:80, connection timed out"


@pytest.mark.parametrize(
    "driver, log, cause, words",
    [
        # https://github.com/NVIDIA/gpu-operator/issues/260
        ({"manager": {"env": PROXY}}, BLOCKED, "driver-no-network", "only the init container"),
        ({"manager": {"env": PROXY}, "env": PROXY}, BLOCKED, "driver-no-network", "has a proxy in driver.env"),
        # https://github.com/NVIDIA/gpu-operator/issues/1304
        ({"certConfig": {"name": "certs"}}, "Curl error (60): SSL", "driver-repository-refused", "names certs"),
        # https://github.com/NVIDIA/gpu-operator/issues/2668
        ({"repoConfig": {"configMapName": "m"}}, "NO_PUBKEY 0123ABCD", "driver-repository-refused", "a mirror"),
        ({"repoConfig": {"configMapName": "m"}}, "NO_PUBKEY A4B469963BF863CC", "driver-repository-refused", "rotated"),
    ],
)
def test_the_policy_says_why_a_repository_fails(tmp_path, driver, log, cause, words):
    cluster = Saved()
    cluster.edit("ClusterPolicy", "policy", spec={"driver": driver})
    cluster.crash(DRIVER, CONTAINER, log)
    run = diagnosed(cluster.save(tmp_path / "saved"))
    assert words in run.finding(cause)["message"] and "hunter22" not in run.output + str(run.report)


@pytest.mark.parametrize("killed", [True, False])
def test_a_log_that_ends_at_the_packages_is_a_hang_only_once_the_probe_has_killed_it(tmp_path, killed):
    cluster = Saved()
    if killed:
        cluster.crash(DRIVER, CONTAINER, exitCode=137)
    else:
        cluster.state(DRIVER, CONTAINER, {"running": {}})
    cluster.logs[NS, DRIVER, CONTAINER] = "Updating the package cache...\n+ yum -q makecache\n"
    cluster.event("Pod", DRIVER, NS, "Unhealthy", "Startup probe failed: NVIDIA kernel module not loaded")
    assert ("driver-no-network" in diagnosed(cluster.save(tmp_path / "saved")).ids()) == killed


def test_a_missing_subscription_file_is_named(tmp_path):
    # https://github.com/NVIDIA/gpu-operator/issues/1501
    cluster = Saved()
    cluster.wait(DRIVER, CONTAINER, "PodInitializing")
    said = "MountVolume.SetUp failed: hostPath type check failed: /etc/yum.repos.d/redhat.repo is not a file"
    cluster.event("Pod", DRIVER, NS, "FailedMount", said)
    assert diagnosed(cluster.save(tmp_path / "saved")).ids() == ["driver-entitlement"]


def test_a_tag_with_the_os_twice_is_named(tmp_path):
    # https://github.com/NVIDIA/gpu-operator/issues/1200
    cluster, image = Saved(), "nvcr.io/nvidia/driver:550.54.15-ubuntu22.04-ubuntu22.04"
    cluster.objects["Pod", DRIVER]["spec"]["containers"][0]["image"] = image
    cluster.wait(DRIVER, CONTAINER, "ErrImagePull", f"{image}: not found")
    assert "names the OS twice" in diagnosed(cluster.save(tmp_path / "saved")).output


@pytest.mark.parametrize("minutes, stalled", [(2, False), (18, True)])
@pytest.mark.parametrize(
    "log, cpu, words",
    [
        ("Updating the package cache...\n+ apt-get -qq update", "4", "fetches its packages"),
        ("Compiling NVIDIA driver kernel modules...", "200m", "CPU limit is only 200m"),
        ("Starting NVIDIA persistence daemon...", "4", "first opens the GPUs"),
    ],
)
def test_a_step_is_a_hang_only_once_the_container_has_had_its_time(tmp_path, minutes, stalled, log, cpu, words):
    cluster = Saved()
    started = (datetime.now(UTC) - timedelta(minutes=minutes)).isoformat()
    cluster.state(DRIVER, CONTAINER, {"running": {"startedAt": started}})
    cluster.objects["Pod", DRIVER]["spec"]["containers"][0]["resources"] = {"limits": {"cpu": cpu}}
    cluster.logs[NS, DRIVER, CONTAINER] = log
    assert (words in str(diagnosed(cluster.save(tmp_path / "saved")).report["findings"])) == stalled


@pytest.mark.parametrize("present", [True, False])
@pytest.mark.parametrize(
    "node, log, words",
    [
        ({"spec": {"providerID": "vsphere://42"}}, "No devices were found", "vSphere machine"),
        ({"labels": {"nvidia.com/vgpu.present": "true"}}, NO_DEVICE, "labelled as having a vGPU"),
        ({"labels": {"nvidia.com/gpu.product": "NVIDIA-L4"}}, NO_DEVICE, "too old to know it"),
        ({"labels": {"karpenter.k8s.aws/instance-gpu-name": "h100"}}, NO_DEVICE, "too old to know it"),
        ({"labels": {f"{NFD}pci-0302_10de_1db4.present": "true"}}, NO_DEVICE, "Pascal or Volta GPU"),
    ],
)
def test_the_node_says_why_the_driver_finds_no_gpu(tmp_path, present, node, log, words):
    cluster = Saved()
    cluster.edit("ClusterPolicy", "policy", spec={"driver": {"version": "470.161.03", "kernelModuleType": "open"}})
    cluster.edit("Node", "gpu-0", **(node if present else {}))
    cluster.crash(DRIVER, CONTAINER, log)
    assert (words in str(diagnosed(cluster.save(tmp_path / "saved")).report["findings"])) == present


@pytest.mark.parametrize(
    "registry, tag, words",
    [
        ("nvcr.io", "550.90.07-debian12", "is published for that OS"),
        ("nvcr.io", "550-6.8.0-1031-azure-ubuntu22.04", "The driver is precompiled"),
    ],
)
def test_a_tag_explains_a_failed_pull_whose_events_have_expired(tmp_path, registry, tag, words):
    cluster = Saved()
    cluster.bare()
    pod = cluster.pod(DRIVER, NS, "gpu-0", [CONTAINER], ["k8s-driver-manager"])
    pod["spec"]["containers"][0]["image"] = f"{registry}/nvidia/driver:{tag}"
    cluster.wait(DRIVER, CONTAINER, "ImagePullBackOff", "Back-off pulling image")
    message = diagnosed(cluster.save(tmp_path / "saved")).finding("driver-image-pull")["message"]
    assert words in message and "no longer recorded" in message


@pytest.mark.parametrize("offered", [0, 1])
@pytest.mark.parametrize("name, image", [("nvidia-driver-x7", "ours:1"), ("prepare-x7", "nvcr.io/nvidia/driver:1")])
def test_another_installer_is_an_error_only_if_its_node_offers_no_gpu(tmp_path, name, image, offered):
    cluster = no_operator()
    cluster.offer({GPU: offered})
    cluster.pod(name, "infra", "gpu-0", ["main"])["spec"]["containers"][0]["image"] = image
    cluster.crash(name, "main", "ERROR: The Nouveau kernel driver is currently in use by your system.")
    assert diagnosed(cluster.save(tmp_path / "saved")).ids() == ([] if offered else ["driver-nouveau"])


def test_a_toolkit_container_that_stays_ready_is_known_as_the_builder(tmp_path):
    cluster = Saved()
    cluster.edit("ClusterPolicy", "policy", spec={"driver": {"repoConfig": {"configMapName": "m"}}})
    cluster.state(DRIVER, CONTAINER, {"running": {}})
    cluster.log(DRIVER, "openshift-driver-toolkit-ctr", "Error: Unable to find a match: kernel-6.12.0")
    assert "never sees" in diagnosed(cluster.save(tmp_path / "saved")).finding("driver-kernel-headers")["message"]


def told(cluster, tmp_path, whole=True):
    found = diagnosed(cluster.save(tmp_path / "saved", whole=whole, form="json")).report["findings"]
    return " ".join(f"{each['message']} {each['next_step']}" for each in found)


@pytest.mark.parametrize(
    "container, log, words",
    [
        ("k8s-driver-manager", 'level=info msg="Unloading nouveau driver"', "has nouveau loaded"),
        ("k8s-driver-manager", 'level=info msg="Unbinding vfio-pci driver from all devices"', "such as vfio-pci"),
        ("k8s-driver-manager", 'level=info msg="Unloading NVIDIA driver kernel modules"', "the earlier NVIDIA driver"),
        (CONTAINER, "Loading NVIDIA driver kernel modules...\n+ modprobe nvidia", "first opens the GPUs"),
        (CONTAINER, "Starting NVIDIA persistence daemon...", "first opens the GPUs"),
    ],
)
@pytest.mark.parametrize("reason, after", [("Unknown", ""), ("Unknown", "\nDone, now waiting"), ("Error", "")])
def test_the_step_at_which_a_node_goes_down_is_named(tmp_path, container, log, words, reason, after):
    cluster = Saved()
    cluster.crash(DRIVER, container, log + after, exitCode=255, reason=reason)
    assert (words in told(cluster, tmp_path)) == (reason == "Unknown" and not after)


@pytest.mark.parametrize(
    "log, limit, words",
    [
        ("cc1: out of memory allocating 65536 bytes", None, "(8.0 GiB in all)"),
        ("gcc: internal compiler error: Killed (program cc1)", None, "Use a node with more memory"),
        ("collect2: fatal error: ld terminated with signal 9 [Killed]", None, "--max-threads"),
        ("make[2]: *** [scripts/Makefile.build:297: nv.o] Killed", "2Gi", "limit of 2Gi"),
        ("make[2]: *** [scripts/Makefile.build:297: nv.o] Error 137", "2Gi", "Raise the memory limit"),
    ],
)
def test_a_starved_build_is_put_down_to_the_limit_or_the_node(tmp_path, log, limit, words):
    cluster = Saved()
    cluster.edit("Node", "gpu-0", status={"capacity": {"memory": "8Gi"}})
    cluster.objects["Pod", DRIVER]["spec"]["containers"][0]["resources"] = {
        "limits": {"memory": limit} if limit else {}
    }
    cluster.crash(DRIVER, CONTAINER, log)
    assert words in told(cluster, tmp_path)


@pytest.mark.parametrize(
    "system, runtime, log, named",
    [
        ("9.4 (Plow)", "cri-o://1.30.1", "Error: There are no enabled repositories in /etc/yum.repos.d", True),
        ("9.4 (Plow)", "cri-o://1.30.1", "Error: No matching repo to modify: rhel-9-for-x86_64-baseos-rpms.", True),
        ("8.9 (Ootpa)", "cri-o://1.25.5-13.1", "Error: Unable to find a match: elfutils-libelf-devel", True),
        ("9.4 (Plow)", "containerd://1.7.2", "Error: Unable to find a match: elfutils-libelf-devel", False),
        ("CoreOS 412.86", "cri-o://1.25.5-10.rhaos4.12", "Error: Unable to find a match: elfutils-libelf", False),
    ],
)
def test_crio_is_suspected_only_where_it_must_pass_a_subscription_on(tmp_path, system, runtime, log, named):
    cluster = Saved()
    info = {"osImage": f"Red Hat Enterprise Linux {system}", "containerRuntimeVersion": runtime}
    cluster.edit("Node", "gpu-0", status={"nodeInfo": info})
    cluster.crash(DRIVER, CONTAINER, log)
    said = told(cluster, tmp_path)
    assert ("CRI-O" in said) == named and "entitlement" in said and "regression" not in said


@pytest.mark.parametrize(
    "users, waiting, words",
    [
        ("rdma_ucm nvidia_peermem", True, "deadlock"),
        ("nvidia_peermem", False, "Stop the node's GPU pods and run `rmmod nvidia_peermem`"),
        ("nv_peer_mem", True, "`rmmod nv_peer_mem`"),
        ("rdma_cm rpcrdma", True, "storage module rpcrdma"),
        ("nvme_rdma", False, "storage module nvme_rdma"),
    ],
)
def test_what_holds_the_ofed_drivers_modules_is_named(tmp_path, users, waiting, words):
    cluster, pod = Saved(), "mofed-ubuntu22.04-ds-k4w8n"
    cluster.pod(pod, "nvidia-network-operator", "gpu-0", ["mofed-container"])
    cluster.crash(pod, "mofed-container", f"rmmod: ERROR: Module ib_core is in use by: {users}")
    if waiting:
        cluster.state(DRIVER, "k8s-driver-manager", {"running": {}})
    assert words in told(cluster, tmp_path)


@pytest.mark.parametrize(
    "log, used, words",
    [
        ("Could not unload NVIDIA driver kernel modules, driver is in use", False, "node image has a driver"),
        ("rmmod: ERROR: Module nvidia is in use", False, "node image has a driver"),
        ("Unable to unload driver\nAuto drain of the node is disabled", False, "node image has a driver"),
        ("Could not unload NVIDIA driver kernel modules, driver is in use", True, "with its services"),
        ("Module nvidia_drm is in use\nCould not unload NVIDIA driver", False, "Stop the display manager"),
    ],
)
def test_a_module_on_a_node_that_never_offered_a_gpu_is_the_hosts(tmp_path, log, used, words):
    cluster = Saved()
    cluster.drop("Pod", "train")
    cluster.edit("Node", "gpu-0", dict.fromkeys((f"{GPU}.product", f"{GPU}-driver-upgrade-state")))
    cluster.offer({GPU: 0} if used else {})
    cluster.crash(DRIVER, "k8s-driver-manager", log)
    said = told(cluster, tmp_path)
    assert words in said and "GPU pods still use it" not in said


@pytest.mark.parametrize("answer, shared", [("not found", True), ("dial tcp 192.0.2.1:443: i/o timeout", False)])
def test_only_a_missing_image_explains_another_nodes_pull(tmp_path, answer, shared):
    cluster, image = Saved(), "nvcr.io/nvidia/driver:580.126.20-fedora43"
    cluster.gpu_node("gpu-7")
    cluster.pod("nvidia-driver-daemonset-gpu-7", NS, "gpu-7", [CONTAINER], ["k8s-driver-manager"])
    for pod in (DRIVER, "nvidia-driver-daemonset-gpu-7"):
        cluster.objects["Pod", pod]["spec"]["containers"][0]["image"] = image
        cluster.wait(pod, CONTAINER, "ImagePullBackOff", f'Back-off pulling image "{image}"')
    cluster.event("Pod", DRIVER, NS, "Failed", f'Failed to pull image "{image}": {answer}')
    assert ("no longer recorded" not in told(cluster, tmp_path)) == shared


@pytest.mark.parametrize(
    "label, wanted, actual, tag, words",
    [
        ("system-os_release.VERSION_ID", "10.0", "10.1", "rhel10", "single minor version"),
        ("system-os_release.VERSION_ID", "9.6", "9.8", "rhel9.6", "none selects this node's"),
        ("system-os_release.VERSION_ID", "22.04", "24.04", "ubuntu22.04", "none selects this node's"),
        ("kernel-version.full", "6.8.0-51", "6.8.0-60", "6.8.0-51-ubuntu22.04", "none selects this node's"),
    ],
)
def test_a_driver_for_another_system_is_not_put_down_to_nfd(tmp_path, label, wanted, actual, tag, words):
    cluster = Saved()
    pod = {"nodeSelector": {NFD + label: wanted}, "containers": [{"name": CONTAINER, "image": f"driver:595-{tag}"}]}
    cluster.add("apps/v1", "DaemonSet", "nvidia-driver-daemonset", NS, spec={"template": {"spec": pod}})
    cluster.edit("Node", "gpu-0", {NFD + label: actual})
    cluster.drop("Pod", DRIVER)
    cluster.offer({})
    said = told(cluster, tmp_path)
    assert words in said and "Get the label set" not in said
