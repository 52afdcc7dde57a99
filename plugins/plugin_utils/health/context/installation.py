"""Facts about how a node's driver and container toolkit are installed. They tell causes with one symptom apart."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from ...model.labels import NFD_PREFIX
from ...model.objects import Obj, dig, labels_of
from ...model.pods import container_statuses, is_ready, quantity
from ..known_parts import Part
from ..parts import INSTANCE_TYPE

# The generations that not every driver runs, by the names of their GPUs, families and instance types.
_GENERATIONS = {
    "Kepler": r"\bK(20|40|80)|kepler|\b[pg]2\.\d*x|Standard_NC\d+r?\b",
    "Maxwell, Pascal or Volta": r"\b(V100|P100|P40?\b|M[46]0\b|GTX-(9|10)\d|Quadro-[MP]\d)|maxwell|pascal|volta"
    r"|\b(p3|p3dn|g3|g3s)\.\d*x|Standard_(NC\d+r?s_v[23]|ND\d+r?s(_v2)?|NV\d+(s_v[23])?)\b"
    r"|\b[VB]M\.GPU[23]\.\d|10de_1[357bcd][\da-f]{2}\b",
    "Blackwell or Grace Hopper": r"GH200|(\b|_)G?B[123]00|blackwell|RTX-(PRO|50[5-9]0)|\b(p6|p6e|g7e|a4|a4x|g4)[.-]",
    "Hopper or Ada": r"\b(H[128]00|H20|L4|L40S?)\b|_H[12]00_|hopper|lovelace|\b(p5|p5e|p5en|g6|g6e|gr6)\.|\b(a3|g2)-",
}
_ENVVAR = "ACCEPT_NVIDIA_VISIBLE_DEVICES_ENVVAR_WHEN_UNPRIVILEGED"
_USERNS = "io.kubernetes.cri-o.userns-mode"
_GPU_NAMES = (
    "nvidia.com/gpu.product",
    "nvidia.com/gpu.family",
    "cloud.google.com/gke-accelerator",
    INSTANCE_TYPE,
)


def _memory(node: Obj) -> str:
    with suppress(ValueError, ArithmeticError):
        return f"{quantity(dig(node, 'status', 'capacity', 'memory', default='')) / 2**30:.1f} GiB"
    return ""


def node_installation(node: Obj) -> dict[str, str]:
    labels = labels_of(node)
    cards = (key for key in labels if key.startswith(f"{NFD_PREFIX}pci-"))  # some have the device's id
    named = (value for key, value in labels.items() if key in _GPU_NAMES or key.endswith("/instance-gpu-name"))
    names = " ".join((*named, *cards))
    return {
        "generation": next((name for name, signs in _GENERATIONS.items() if re.search(signs, names, re.I)), ""),
        "nos": labels.get("nos.nebuly.com/gpu-partitioning", ""),
        "gke_plugin": "off" if labels.get("gke-no-default-nvidia-gpu-device-plugin") == "true" else "",
        "gke_confidential": labels.get("cloud.google.com/gke-confidential-nodes-instance-type", ""),
        "vgpu": "yes" if labels.get("nvidia.com/vgpu.present") == "true" else "",
        "vsphere": "yes" if dig(node, "spec", "providerID", default="").startswith("vsphere://") else "",
        "rhel": labels.get(f"{NFD_PREFIX}system-os_release.RHEL_VERSION", ""),
        "node_memory": _memory(node),
        "nested": "yes" if dig(node, "spec", "providerID", default="").startswith("kind://") else "",
    }


def _env(policy: Obj, *operand: str) -> dict[str, str]:
    entries = dig(policy, "spec", *operand, "env", default=())
    return {str(each.get("name", "")).upper(): str(each.get("value", "")) for each in entries}


def _proxy(policy: Obj, *operand: str) -> str:
    """Return only whether a proxy is set, since its address may hold a password."""
    return "on" if {"HTTP_PROXY", "HTTPS_PROXY"} & set(_env(policy, *operand)) else ""


def policy_installation(policy: Obj) -> dict[str, str]:
    driver, toolkit = dig(policy, "spec", "driver", default={}), _env(policy, "toolkit")
    folder = dig(policy, "spec", "hostPaths", "driverInstallDir", default="")
    return {
        "precompiled": "on" if driver.get("usePrecompiled") else "",
        "driver_crd": "on" if driver.get("useNvidiaDriverCRD") else "",
        "open_modules": "on" if driver.get("useOpenKernelModules") or driver.get("kernelModuleType") == "open" else "",
        "host_mofed": "on" if dig(driver, "rdma", "useHostMofed") else "off",
        "repo_config": dig(driver, "repoConfig", "configMapName", default=""),
        "driver_proxy": _proxy(policy, "driver"),
        "gds_proxy": _proxy(policy, "gds"),
        "manager_proxy": _proxy(policy, "driver", "manager"),
        "fabric_mode": _env(policy, "driver").get("NVFM_CONFIG_FABRIC_MODE", ""),
        "cert_config": dig(driver, "certConfig", "name", default=""),
        "driver_dir": "" if folder.rstrip("/") == "/run/nvidia/driver" else folder,
        "toolkit_socket": toolkit.get("CONTAINERD_SOCKET") or toolkit.get("RUNTIME_SOCKET", ""),
        "toolkit_config": toolkit.get("CONTAINERD_CONFIG") or toolkit.get("RUNTIME_CONFIG", ""),
        "config_source": toolkit.get("RUNTIME_CONFIG_SOURCE") or toolkit.get("RUNTIME_CONFIG_SOURCES", ""),
        "restart_mode": toolkit.get("CONTAINERD_RESTART_MODE") or toolkit.get("RUNTIME_RESTART_MODE", ""),
        "envvar": "ignored" if toolkit.get(_ENVVAR, "").lower() == "false" else "",
        "list_strategy": _env(policy, "devicePlugin").get("DEVICE_LIST_STRATEGY", ""),
        "toolkit_version": _version(str(dig(policy, "spec", "toolkit", "version", default=""))),
    }


def _version(tag: str) -> str:
    found = re.match(r"v?(1\.\d+\.\d+)", tag)
    return found[1] if found else ""


def _other_os(image: str, node_os: str) -> str:
    """Return the OS that a driver image is for, if the node runs another release of it."""
    built = re.search(r"-(ubuntu|rhel)(\d+)[\d.]*$", image)
    runs = re.match(r"(?:(ubuntu)|rhel|red hat enterprise linux) (\d+)", node_os, re.I)
    if built and runs and (built[1] == "ubuntu", built[2]) != (bool(runs[1]), runs[2]):
        return built[0].removeprefix("-")
    return ""


def pod_installation(pod: Obj, known: Mapping[str, str], beside: Iterable[tuple[Part, Obj]]) -> dict[str, str]:
    """Return how a pod and the toolkit's pod beside it compare with what is known of their node and ClusterPolicy."""
    loaded = any(each["name"] == "nvidia-driver-ctr" and each.get("ready") for each in container_statuses(pod))
    facts = {"module_loaded": "yes" if loaded else "", "other_os": _other_os(known["image"], known.get("os", ""))}
    if dig(pod, "spec", "hostUsers") is False or dig(pod, "metadata", "annotations", _USERNS):
        facts["user_namespace"] = "yes"
    socket, real = known.get("toolkit_socket", "").removeprefix("/var"), known.get("containerd_socket", "")
    if socket and real:
        facts["socket_fit"] = "right" if socket == real.removeprefix("/var") else "wrong"
    volumes = {each.get("name"): dig(each, "hostPath", "path") for each in dig(pod, "spec", "volumes", default=())}
    mounted = volumes.get("containerd-socket") or ""
    if socket and mounted and not socket.startswith(mounted.removeprefix("/var").rstrip("/") + "/"):
        facts["socket_mount"] = mounted
    env = dig(pod, "spec", "containers", 0, "env", default=())
    rights = dig(pod, "spec", "containers", 0, "securityContext", default={})
    by_mounts = any((each.get("name"), each.get("value")) == ("DEVICE_LIST_STRATEGY", "volume-mounts") for each in env)
    if by_mounts and not rights.get("privileged") and "SYS_ADMIN" not in dig(rights, "capabilities", "add", default=()):
        facts["unprivileged_mounts"] = "yes"
    settings = f"{dig(pod, 'spec', 'containers', 0, 'args')} {[(each.get('name'), each.get('value')) for each in env]}"
    if re.search(r"mig.strategy\W+(single|mixed)", settings, re.I) and not rights.get("privileged"):
        facts["unprivileged_mig"] = "yes"
    built = next((each.get("value") for each in env if each.get("name") == "RHEL_VERSION"), None)
    if built and known.get("rhel") and built != known["rhel"]:
        facts["stale_rhel"] = str(built)
    for part, each in beside:
        image = dig(each, "spec", "containers", 0, "image", default="")
        if part.link == "toolkit":
            facts["toolkit_pod"] = "ready" if is_ready(each) else "waiting"
            if version := _version(image.rpartition(":")[2]):
                facts["toolkit_version"] = version
        elif part.name == "device plugin" and (release := re.search(r"k8s-device-plugin:v([\d.]*\d)", image)):
            facts["plugin_version"] = release[1]
    return facts
