"""GPUDirect-TCPX on GKE: the installer, the NRI device injector, the `tcpx-daemon` sidecar and the NCCL test image.

The interfaces are those of GoogleCloudPlatform/container-engine-accelerators. The wording of failures is the lab's.
"""

import json
import re

import yaml

from lab.api import Obj
from lab.google.networks import NIC_RESOURCE
from lab.objects import annotations_of, dig, warn
from lab.programs import Process, State, _nccl, exited, pull_failed, running, waiting

FAULTS = {
    "slow-nccl": "the NCCL test passes over TCPX, at a twentieth of the bandwidth",
    "nccl-sockets": "NCCL cannot load the TCPX plugin, and the test passes over plain sockets",
}
DELAYS = {"tcpx-install": 0.3, "nccl": 0.5}

_DAEMON = "tcpgpudmarxd-dev"
_PAIRS = {"v3.1.9": "v2.0.12", "v3.1.12": "v2.0.15"}
_TAGS = {_nccl.IMAGE: r"v3\.1\.([6-9]|1[0-2])", _DAEMON: r"v2\.0\.(9|1[0-5])"}
_DEVICES = {*(f"/dev/nvidia{index}" for index in range(8)), "/dev/nvidiactl", "/dev/nvidia-uvm"}
_INTERFACES = "networking.gke.io/interfaces"


def run(process: Process) -> State | None:
    if problem := _sandbox_problem(process):
        warn(process.kube, process.pod, "FailedCreatePodSandBox", f"Failed to create pod sandbox: {problem}", "kubelet")
        return waiting("ContainerCreating")
    if process.image_name == "nri-device-injector":
        if not (_privileged(process.container) and {"/dev", "/var/run/nri"} <= {*_host_paths(process).values()}):
            return exited(1, "failed to connect to NRI service: dial unix /var/run/nri/nri.sock: no such file")
        return running("Started plugin device_injector_nri", provides={"nri-device-injector": True})
    if process.image_name not in _TAGS or "/gpudirect-tcpxo/" in process.image:
        return None
    if not re.fullmatch(_TAGS[process.image_name], process.image_tag):
        return pull_failed(f"failed to resolve reference {process.image}: not found")
    if process.image_name == _DAEMON:
        return _daemon(process)
    if "container_entry.sh install" in process.command:
        return _installer(process)
    return _nccl.run(process, _rank_problem(process), _plugin_loads(process))


def _privileged(container: Obj, capability: str = "") -> bool:
    context = container.get("securityContext", {})
    return bool(context.get("privileged")) or capability in dig(context, "capabilities", "add", default=[])


def _host_paths(process: Process) -> dict[str, str]:
    """The container's mount points, and the host path behind each."""
    volumes = {v["name"]: v["hostPath"]["path"] for v in process.pod["spec"].get("volumes", []) if "hostPath" in v}
    mounts = process.container.get("volumeMounts", [])
    return {mount["mountPath"]: volumes[mount["name"]] for mount in mounts if mount["name"] in volumes}


def _interfaces(pod: Obj) -> dict[str, str]:
    return {i["interfaceName"]: i["network"] for i in json.loads(annotations_of(pod).get(_INTERFACES, "[]"))}


def _sandbox_problem(process: Process) -> str:
    try:
        networks = _interfaces(process.pod).values()
    except (ValueError, KeyError, TypeError) as error:
        return f"failed to parse the annotation {_INTERFACES}: {error}"
    if networks and "networking.gke.io/default-interface" not in annotations_of(process.pod):
        return "the annotation networking.gke.io/default-interface is missing"
    for network in networks:
        if network != "default" and NIC_RESOURCE + network not in process.node["status"]["allocatable"]:
            return f'network "{network}" is not ready on this node'
    return ""


def _installer(process: Process) -> State:
    mounts = _host_paths(process)
    if mounts.get("/var/lib") != "/var/lib":
        return exited(1, "cp: cannot create directory '/var/lib/tcpx/lib64': the host's /var/lib is not mounted")
    if not process.elapsed("tcpx-install"):
        return running("+ /scripts/container_entry.sh install")
    copied = re.search(r"cp .*/var/lib/tcpx/lib64\S* /usr/local/nvidia/lib64", process.command)
    on_host = copied and "--install-nccl" in process.command and mounts.get("/usr/local") == "/home/kubernetes/bin"
    provides = {"tcpx": process.image_tag} if on_host else {}
    return State(("+ /scripts/container_entry.sh install",), 0, ready=False, provides=provides)


def _injected(process: Process) -> bool:
    """Devices are injected as a container is created: an injector that starts later is too late."""
    listed = annotations_of(process.pod).get(f"devices.gke.io/container.{process.name}", "[]")
    try:
        complete = {device["path"] for device in yaml.safe_load(listed)} >= _DEVICES
    except (yaml.YAMLError, KeyError, TypeError):
        complete = False
    return process.memory.setdefault("injected", complete and "nri-device-injector" in process.host)


def _daemon(process: Process) -> State:
    mounts, privileged = _host_paths(process), _privileged(process.container)
    if process.pod["spec"].get("hostNetwork"):
        nics = sum(key.endswith(".IP") for key in process.node["status"]["allocatable"])
    else:
        nics = len({_interfaces(process.pod).get(f"eth{index}", "default") for index in range(1, 5)} - {"default"})
    flags = ("/tcpgpudmarxd/build/app/tcpgpudmarxd", "--gpu_nic_preset a3vm", "--gpu_shmem_type fd", "--uds_path /")
    libraries = mounts.get("/usr/local/nvidia/lib64") or mounts.get("/usr/local/nvidia", "")
    for holds, problem in (
        (all(flag in process.command.replace("=", " ") for flag in flags), f"usage: {' '.join(flags)}..."),
        (
            libraries.startswith("/home/kubernetes/bin/nvidia")
            and "/usr/local/nvidia/lib64" in process.env.get("LD_LIBRARY_PATH", "") + process.command,
            "tcpgpudmarxd: error while loading shared libraries: libcuda.so.1: cannot open shared object file",
        ),
        (
            len(process.hardware.gpus) == 8 and (privileged or _injected(process)),
            "cuInit failed: CUDA_ERROR_NO_DEVICE: no CUDA-capable device is detected",
        ),
        (nics >= 4, f"preset a3vm needs 4 GPU NICs, and found {nics}"),
        (_privileged(process.container, "NET_ADMIN"), "ethtool: Operation not permitted"),
        (
            privileged or (mounts.get("/hostsysfs"), mounts.get("/hostprocsysfs")) == ("/sys", "/proc/sys"),
            "cannot tune the NICs: /sys and /proc/sys are read-only",
        ),
    ):
        if not holds:
            return exited(1, problem)
    return running("Rx Rule Manager server(s) started", "Entering the event loop")


def _plugin_loads(process: Process) -> bool:
    return "tcpx" in process.host and not process.fault("nccl-sockets")


def _rank_problem(process: Process) -> str:
    """What would stop this pod's ranks, whichever pod launches them."""
    spec, installed = process.pod["spec"], process.host.get("tcpx", "")
    containers = [*spec.get("initContainers", []), *spec["containers"]]
    sidecar = next((container for container in containers if f"/{_DAEMON}:" in container["image"]), None)
    if (gpus := process.holds("nvidia.com/gpu").get("nvidia.com/gpu", 0)) != 8:
        return f"Invalid number of GPUs: 8 requested but only {gpus} were found."
    if process.fault("broken-gpu"):
        return "Test CUDA failure common.cu:892 'uncorrectable ECC error encountered'"
    if not _plugin_loads(process):
        return ""
    if sidecar is None or not _shares_socket(process, sidecar):
        return "NCCL WARN NET/GPUDirectTCPX: cannot connect to the receive datapath manager's socket"
    if (tag := sidecar["image"].partition("@")[0].rpartition(":")[2]) != _PAIRS.get(installed):
        return f"NCCL WARN NET/GPUDirectTCPX: plugin {installed} does not work with receive datapath manager {tag}"
    if not _privileged(process.container, "IPC_LOCK"):
        return "NCCL WARN NET/GPUDirectTCPX: cannot lock memory: Operation not permitted"
    return ""


def _shares_socket(process: Process, sidecar: Obj) -> bool:
    """The plugin looks in /tmp, unless NCCL_GPUDIRECTTCPX_UNIX_CLIENT_PREFIX says otherwise."""
    served = re.search(r"--uds_path[ =](\S+)", " ".join([*sidecar.get("command", []), *sidecar.get("args", [])]))
    theirs = {m["name"] for m in sidecar.get("volumeMounts", []) if served and m["mountPath"] == served[1]}
    sought = process.env.get("NCCL_GPUDIRECTTCPX_UNIX_CLIENT_PREFIX", "/tmp")
    return any(m["name"] in theirs and m["mountPath"] == sought for m in process.container.get("volumeMounts", []))
