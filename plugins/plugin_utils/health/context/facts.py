"""What is known of a pod and its node. A known cause may depend on these facts, and name them.

An empty or absent fact is unknown. Those that say whether a thing exists are "none" where it does not.
"""

import re
from contextlib import suppress

from ...model.findings import Unknown
from ...model.kinds import CLUSTER_POLICY, CLUSTER_VERSION, NFD, NODE
from ...model.labels import GPU, MIG_CONFIG, NFD_PREFIX
from ...model.objects import Obj, dig, labels_of, name_of, namespace_of, ref
from ...model.pods import container_gpus, container_statuses, containers_of, gpu_requests, is_ready, quantity, unshown
from ...model.text import some
from ..gpu_operator.nvidia import operator_version
from ..labelling.nfd import is_scanned, stale_image
from ..parts import (
    INSTANCE_TYPE,
    driver_pods,
    gpu_nodes,
    node_of,
    operands,
    part_of,
    pci_label,
    policy_of,
    stack_pods,
    user_of,
)
from ..view import View
from .installation import node_installation, pod_installation, policy_installation
from .operand_facts import gate_facts, neighbour_facts
from .peer_facts import peer_facts
from .plugin_facts import plugin_facts
from .registries import registry_record
from .releases import dotted, operator_release
from .side_facts import side_facts
from .unshown import doubted
from .workload_facts import workload_facts

_K3S_SOCKET = "/run/k3s/containerd/containerd.sock"
# The name, what shows it in a node's labels or versions, and where it keeps containerd's configuration and socket.
_DISTRIBUTIONS = (
    ("k3s", r"\+k3s|instance-type=k3s", "/var/lib/rancher/k3s/agent/etc/containerd/config.toml", _K3S_SOCKET),
    ("RKE2", r"\+rke2|instance-type=rke2", "/var/lib/rancher/rke2/agent/etc/containerd/config.toml", _K3S_SOCKET),
    (
        "MicroK8s",
        r"microk8s",
        "/var/snap/microk8s/current/args/containerd-template.toml",
        "/var/snap/microk8s/common/run/containerd.sock",
    ),
    ("k0s", r"\+k0s|k0sproject", "/etc/k0s/containerd.d/nvidia.toml", "/run/k0s/containerd.sock"),
    ("GKE", r"-gke\.|cloud\.google\.com/gke-", "", ""),
    # Fedora CoreOS, whose builds are named like 43.20260413.3.2, runs other distributions too.
    ("OpenShift", r"node\.openshift\.io/|OSTREE_VERSION(?!=\d\d\.\d{8}\.)|Red Hat Enterprise Linux CoreOS", "", ""),
)
_SYSTEMS = {"amzn": "Amazon Linux", "arch": "Arch Linux", "cos": "Container-Optimized OS", "ol": "Oracle Linux"}
_NO_RUNTIME_CLASS = ("GKE", "OpenShift")  # a pod gets its GPUs there without one
_FIRST_BRANCH = {10: 410, 11: 450, 12: 525, 13: 580}  # of the driver, for each major version of CUDA
_CUDA_10_2 = 440
# OpenShift's own, and those that the operators make for their operands.
_USUAL_SCC = re.compile(r"(restricted|nonroot|anyuid|privileged|host[a-z]+(-anyuid)?)(-v\d)?|(nvidia|nfd)-.*")
_VISIBLE = ("CUDA_VISIBLE_DEVICES", "NVIDIA_VISIBLE_DEVICES")


def node_facts(node: Obj) -> dict[str, str]:
    labels, system = labels_of(node), dig(node, "status", "nodeInfo", default={})
    os_id, os_version = (labels.get(f"{NFD_PREFIX}system-os_release.{key}", "") for key in ("ID", "VERSION_ID"))
    signs = " ".join((*map(str, system.values()), *(f"{key}={value}" for key, value in labels.items())))
    name, _, config, socket = next((each for each in _DISTRIBUTIONS if re.search(each[1], signs)), ("",) * 4)
    sharing = labels.get("nvidia.com/gpu.sharing-strategy") or labels.get("cloud.google.com/gke-gpu-sharing-strategy")
    product = labels.get("nvidia.com/gpu.product") or labels.get("cloud.google.com/gke-accelerator", "")
    return {
        **node_installation(node),
        "os": system.get("osImage") or f"{_SYSTEMS.get(os_id, os_id)} {os_version}".strip(),
        "kernel": system.get("kernelVersion") or labels.get(f"{NFD_PREFIX}kernel-version.full", ""),
        "arch": system.get("architecture") or labels.get("kubernetes.io/arch", ""),
        "runtime": system.get("containerRuntimeVersion", ""),
        "kubelet": system.get("kubeletVersion", ""),
        "distribution": name,
        "containerd_config": config,
        "containerd_socket": socket,
        "instance": labels.get(INSTANCE_TYPE, ""),
        "virtual": "yes" if f"{NFD_PREFIX}cpu-cpuid.HYPERVISOR" in labels else "",
        "product": product.removesuffix("-SHARED"),
        "driver": labels.get("nvidia.com/cuda.driver-version.full") or _driver_in(labels),
        "stale_label": _stale_label(labels, system),
        "gke_driver": labels.get("cloud.google.com/gke-gpu-driver-version", "none"),
        "mig": labels.get(MIG_CONFIG, ""),
        "sharing": (sharing or ("time-slicing" if product.endswith("-SHARED") else "")).replace("none", ""),
    }


def _stale_label(labels: dict[str, str], system: Obj) -> str:
    """Return NFD's label for the kernel or RHCOS build, with the kubelet's own word, if the two disagree."""
    for label, key in (("kernel-version.full", "kernelVersion"), ("system-os_release.OSTREE_VERSION", "osImage")):
        value, actual = labels.get(NFD_PREFIX + label, ""), system.get(key, "")
        numbers = re.findall(r"\d+", value)  # NFD replaces the characters that a label may not have
        if re.search(r"\d+\.\d+\.\d+", actual) and not set(numbers) <= set(re.findall(r"\d+", actual)):
            return f"{label} is {value}, and the node runs {actual}"
    return ""


def _driver_in(labels: dict[str, str]) -> str:
    """Return the driver's version from the labels that older releases of GPU feature discovery set."""
    return ".".join(filter(None, (labels.get(f"nvidia.com/cuda.driver.{part}") for part in ("major", "minor", "rev"))))


def policy_facts(policy: Obj) -> dict[str, str]:
    on = {key: dig(policy, "spec", key, "enabled", default=True) for key in ("driver", "toolkit")}
    facts = {f"operator_{key}": "on" if enabled else "off" for key, enabled in on.items()}
    return facts | {
        **policy_installation(policy),
        "module_type": dig(policy, "spec", "driver", "kernelModuleType", default=""),
        "nri": "on" if dig(policy, "spec", "cdi", "nriPluginEnabled") else "",
        "cdi": {True: "on", False: "off"}.get(dig(policy, "spec", "cdi", "enabled"), ""),
        "mig_strategy": dig(policy, "spec", "mig", "strategy", default=""),
    }


def _memory_fit(limit: str) -> str:
    """Return "unit" for a memory limit that can only be a slip, and "small" for one that a runtime may outgrow."""
    with suppress(ValueError, ArithmeticError):
        size = quantity(limit) if limit else 0
        return "" if not 0 < size <= 32 * 2**20 else "unit" if size < 2**20 else "small"
    return ""


def _container_facts(pod: Obj, name: str) -> dict[str, str]:
    containers = containers_of(dig(pod, "spec", default={}))
    own = next((each for each in containers if each["name"] == name), containers[-1] if containers else {})
    status = next((each for each in container_statuses(pod) if each["name"] == name), {})
    ended = dig(status, "state", "terminated") or dig(status, "lastState", "terminated", default={})
    asked = container_gpus(own) if ended.get("exitCode") else gpu_requests(dig(pod, "spec", default={}))
    scc = str(dig(pod, "metadata", "annotations", "openshift.io/scc", default=""))
    return {
        "container": name,
        "init_gpus": "yes" if any(map(container_gpus, dig(pod, "spec", "initContainers", default=()))) else "",
        "run_as": str(user_of(pod, own) or ""),
        "privileged": "yes" if dig(own, "securityContext", "privileged") else "",
        "read_only_root": "yes" if dig(own, "securityContext", "readOnlyRootFilesystem") else "",
        "scc": "" if _USUAL_SCC.fullmatch(scc) else scc,
        "image": own.get("image", ""),
        "exit": str(ended.get("exitCode", "")),
        "memory_limit": str(dig(own, "resources", "limits", "memory", default="")),
        "memory_fit": _memory_fit(str(dig(own, "resources", "limits", "memory", default=""))),
        "gpus": "claimed" if dig(pod, "spec", "resourceClaims") else some(f"{n} {key}" for key, n in asked.items()),
        "visible_devices": next((each["name"] for each in own.get("env") or () if each["name"] in _VISIBLE), ""),
    }


def _cuda_facts(image: str, driver: str) -> dict[str, str]:
    """Return the CUDA version in an image's name, the driver that it needs, and whether it "fits" or is "too new"."""
    if not (cuda := re.search(r"(?:cuda[:-]?|cu)(1[0-3])", image)):
        return {}
    least, branch = _FIRST_BRANCH[int(cuda[1])], driver.partition(".")[0]
    fit = ("fits" if int(branch) >= least else "too new") if branch.isdigit() else ""
    if cuda[1] == "10" and fit == "fits" and int(branch) < _CUDA_10_2:
        fit = ""  # before CUDA 11, each minor version needs its own branch
    return {"image_cuda": cuda[1], "least_driver": str(least), "cuda_fit": fit}


def _stack_facts(view: View, pod: Obj, image: str) -> dict[str, str]:
    """Return how a pod compares with the rest of the GPU stack."""
    classes = (dig(each, "spec", "runtimeClassName") for _, each in view.once(operands).get(node_of(pod), ()))
    facts = {
        "stack_class": next(filter(None, classes), ""),
        "release": dotted(view.once(operator_release)),
        "openshift": dig(view.one(CLUSTER_VERSION, "version"), "status", "desired", "version", default=""),
    }
    drivers = driver_pods(view, node_of(pod))
    facts["installer"] = "" if drivers else "none"
    facts["driver_ready"] = "yes" if any(map(is_ready, drivers)) else ""
    facts["registry_works"] = registry_record(image, (each for _, each in view.once(operands).get(node_of(pod), ())))
    facts["registry_fails"] = "yes" if facts["registry_works"] == "never" else ""
    own_part = part_of(pod)
    twins = (
        each for part, each in view.once(operands).get(node_of(pod), ()) if own_part and part.name == own_part.name
    )
    facts["twin"] = next((ref(each) for each in twins if namespace_of(each) != namespace_of(pod)), "")
    with suppress(Unknown):
        pinning = [each for each in view.seen(NFD) if dig(each, "spec", "operand", "image") == image]
        facts["pinned_image"] = "yes" if pinning else ""
        facts["stale_image"] = "yes" if any(stale_image(view, each) for each in pinning) else ""
    if own := re.search(r"gpu-operator(?:-validator)?:v(\d+\.\d+)\.", image):
        with suppress(Unknown):
            facts["operator_version"] = running = ".".join(map(str, operator_version(view)[:2]))
            facts["skewed"] = "yes" if running and running != own[1] else ""
    return facts


def gap_facts(view: View, node: Obj) -> dict[str, str]:
    """Return the facts about a node that lacks GPUs, with which of the stack's pods and labels it has."""
    labels, policy = labels_of(node), view.once(policy_of)
    parts = {
        part.name: "ready" if is_ready(pod) else "waiting" for part, pod in view.once(operands).get(name_of(node), ())
    }
    listed = any(not unshown(pod) for _, pod in view.once(stack_pods))  # people describe one pod, and list them all
    absent = "none" if listed or view.sees_operands else ""
    return (
        node_facts(node)
        | (policy_facts(policy) if policy else {"operator_driver": "none"})
        | {
            "driver_pod": parts.get("driver", absent),
            "toolkit_pod": parts.get("container toolkit", absent),
            "plugin_pod": parts.get("device plugin", absent),
            "claimed": "yes" if "nvidia.com/gpu.present" in labels else "no",
            "pci_label": pci_label(node).removeprefix(NFD_PREFIX),
            "capacity": str(dig(node, "status", "capacity", GPU, default="")),
        }
    )


def facts_of(view: View, pod: Obj, container: str = "") -> dict[str, str]:
    """Return the facts about one of a pod's containers. A wait uses only the listings that it has already."""
    watching, part = view.outlook.watching, part_of(pod)
    node = view.nodes.get(node_of(pod)) if not watching or view.source.has_listed(NODE) else None
    policy = view.once(policy_of) if not watching or view.source.has_listed(CLUSTER_POLICY) else None
    facts = _container_facts(pod, container) | (node_facts(node) if node else {})
    facts |= policy_facts(policy) if policy else {}
    optional = (policy and part) or facts.get("distribution") in _NO_RUNTIME_CLASS
    facts |= {
        "part": part.name if part else "",
        "namespace": namespace_of(pod),
        "settled": "" if view.is_new(pod) else "yes",
        "runtime_class": dig(pod, "spec", "runtimeClassName") or ("" if optional else "none"),
        "pull_secrets": some(each.get("name", "") for each in dig(pod, "spec", "imagePullSecrets", default=())),
    }
    if not part:
        divided = bool(facts.get("sharing")) or "-MIG-" in facts.get("product", "")
        facts["mig_slice"] = "yes" if "/mig-" in facts["gpus"] or "-MIG-" in facts.get("product", "") else ""
        facts |= workload_facts(pod, container, divided, failed=facts["exit"] not in ("", "0"))
    facts |= plugin_facts(pod) if part and part.link == "plugin" else {}
    if part and part.link == "driver":
        tagged = re.search(r":(\d{3}(\.\d+){0,2})-", facts["image"])
        facts["driver"] = tagged[1] if tagged else dig(policy, "spec", "driver", "version") or facts.get("driver", "")
    facts |= side_facts(pod, container)
    facts |= _cuda_facts(facts["image"], facts.get("driver", ""))
    facts |= {} if watching else _stack_facts(view, pod, facts["image"])
    facts |= {} if watching or part else peer_facts(view, pod, facts["image"])
    facts |= pod_installation(pod, facts, () if watching else view.once(operands).get(node_of(pod), ()))
    facts |= gate_facts(view, node) | neighbour_facts(view, pod) if node and part and not watching else {}
    if node and name_of(node) not in view.once(gpu_nodes) and (is_scanned(node) or view.once(gpu_nodes)):
        facts["node_gpus"] = "none"
    return doubted(pod, facts)
