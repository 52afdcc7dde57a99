"""Recognize the pods and nodes of a GPU stack, whoever installed it."""

import functools
import re

from ..hardware.clouds import is_nvidia_type
from ..hardware.intel import family_of
from ..model.intel import FOUND, RESOURCE_PREFIX, SLOT
from ..model.kinds import CLUSTER_POLICY, POD
from ..model.labels import ACCELERATOR, GPU, POOL, is_gpu_resource
from ..model.objects import Obj, dig, grouped, is_deleting, labels_of, name_of, namespace_of
from ..model.pods import REQUIRED_AFFINITY, is_finished
from .devices.intel import devices_on
from .gpu_operator.nvidia import active_policy
from .known_parts import IMAGES, MPS_DAEMON, PARTS, SUPPORTERS, Part
from .labelling.nfd import is_scanned, shows_nvidia
from .view import View

INSTANCE_TYPE = "node.kubernetes.io/instance-type"
_NVIDIA_PCI = re.compile(r"feature\.node\.kubernetes\.io/pci-(03\w\w_)?10de[_.]")
_INTEL_PCI = re.compile(r"feature\.node\.kubernetes\.io/pci-03\w\w_8086")
_IMAGE_NAME = re.compile(r"([\w.-]+)(:[\w.-]+)?(@\S+)?$")
_PLUGIN_LIKE = re.compile(r"plugin|gpu|nvidia")
# How a DaemonSet's pod is named, for files that do not show its owner.
_GENERATED = re.compile(r"-[0-9b-df-hj-np-tv-z]{5}$|-plugin(-\w+)?$|-plugin-(daemonset|ds)-")
_NAMES = re.compile("|".join(f"(?P<p{index}>{part.pattern})(?=-|$)" for index, part in enumerate(PARTS)))
_SUPPORTERS = re.compile("|".join(f"(?P<p{index}>{part.pattern})(?=-|$)" for index, part in enumerate(SUPPORTERS)))


def part_named(name: str) -> Part | None:
    found = _NAMES.match(name)
    return PARTS[int(found.lastgroup[1:])] if found and found.lastgroup else None


@functools.lru_cache(maxsize=1024)
def _part_with(image: str) -> Part | None:
    found = _IMAGE_NAME.match(image.rpartition("/")[2])
    amds = "rocm/" in image  # AMD's plugin and node labeller are k8s-device-plugin too
    return part_named(IMAGES.get(found[1], "")) if found and not amds else None


def first_container(obj: Obj) -> Obj:
    return dig(dig(obj, "spec", "template") or obj, "spec", "containers", 0, default={})


def _part_running(container: Obj) -> Part | None:
    """Return the part that a container's image shows. Parts that share one image differ in their program."""
    image, program = container.get("image", ""), dig(container, "command", 0) or container.get("name", "")
    if "k8s-device-plugin" in image and str(program).endswith("gpu-feature-discovery"):
        return part_named("gpu-feature-discovery")
    if "node-feature-discovery" in image.rpartition("/")[2]:
        if {"-prune", "--prune"}.intersection(container.get("args") or ()):  # the master's program, run once
            return part_named("nfd-prune")
        return part_named(f"nfd-{program.rpartition('/')[2].removeprefix('nfd-')}")
    return _part_with(image)


def _is_namesake(obj: Obj) -> bool:
    """Return whether an object runs another image than a device plugin's, and is neither a DaemonSet nor of one."""
    image = str(first_container(obj).get("image") or "").rpartition("/")[2]
    owner = dig(obj, "metadata", "ownerReferences", 0, "kind")
    of_daemon_set = owner in ("DaemonSet", "Node") if owner else _GENERATED.search(name_of(obj))
    return bool(image) and obj.get("kind") != "DaemonSet" and not of_daemon_set and not _PLUGIN_LIKE.search(image)


def labelled_part(obj: Obj) -> Part | None:
    """Return the part that an object's name or labels show, which is surer than its image."""
    labels = labels_of(obj)
    if labels.get("app.kubernetes.io/component") == "nvidia-driver":
        return part_named("nvidia-driver-daemonset")
    part = part_named(name_of(obj)) or part_named(labels.get("app") or labels.get("k8s-app") or "")
    return None if part and part.name == "device plugin" and _is_namesake(obj) else part


def part_of(obj: Obj) -> Part | None:
    """Return the part of the GPU stack that a pod or its controller belongs to, if any."""
    return labelled_part(obj) or _part_running(first_container(obj))


def is_intels(obj: Obj) -> bool:
    """Return whether a pod or a DaemonSet of the stack is for Intel's GPUs."""
    return "intel" in name_of(obj) or "intel-gpu-" in first_container(obj).get("image", "")


def supporter_of(obj: Obj) -> Part | None:
    found = _SUPPORTERS.match(f"{namespace_of(obj)}/{name_of(obj)}")
    return SUPPORTERS[int(found.lastgroup[1:])] if found and found.lastgroup else None


def any_part(obj: Obj) -> Part | None:
    return supporter_of(obj) or part_of(obj)


def expects_gpus(spec: Obj) -> bool:
    """Return whether a pod spec reaches for GPUs other than by a resource: by a claim, a RuntimeClass or a variable."""
    names = (variable.get("name") for each in spec.get("containers") or () for variable in each.get("env") or ())
    return (
        bool(spec.get("resourceClaims"))
        or str(spec.get("runtimeClassName")).startswith("nvidia")
        or "NVIDIA_VISIBLE_DEVICES" in names
    )


def user_of(pod: Obj, container: Obj) -> int | None:
    """Return the user ID that a container is set to run as."""
    shared = dig(pod, "spec", "securityContext", "runAsUser")
    user: int | None = dig(container, "securityContext", "runAsUser", default=shared)
    return user


def node_of(pod: Obj) -> str:
    """Return a pod's node. An unscheduled DaemonSet pod names it in its node affinity."""
    terms = dig(pod, "spec", *REQUIRED_AFFINITY)
    return dig(pod, "spec", "nodeName") or dig(terms, "nodeSelectorTerms", 0, "matchFields", 0, "values", 0, default="")


def policy_of(view: View) -> Obj | None:
    return active_policy(view) if view.seen(CLUSTER_POLICY) else None


def stack_pods(view: View) -> list[tuple[Part, Obj]]:
    """Return the GPU stack's pods in the order of PARTS. A wait reads only the GPU Operator's namespace."""
    if view.outlook.watching:
        namespace = dig(view.once(policy_of), "status", "namespace")
        pods = view.seen(POD, namespace) if namespace else []
    else:
        pods = view.seen(POD)
    found = [(part, pod) for pod in pods if not is_deleting(pod) and not is_finished(pod) and (part := part_of(pod))]
    found = [(part, pod) for part, pod in found if part.awaited or not view.outlook.watching]
    order = {part.name: index for index, part in enumerate(PARTS)}
    return sorted(found, key=lambda pair: (order[pair[0].name], _sandbox_turn(name_of(pair[1]))))


def _sandbox_turn(name: str) -> int:
    """Order the operands for virtual machines: the validator waits for the managers, and the plugin for it."""
    if "-sandbox-device-plugin" in name:
        return 2
    return 1 if "-sandbox-" in name else 0


def operands(view: View) -> dict[str, list[tuple[Part, Obj]]]:
    """Return each node's GPU stack pods, starting with the driver."""
    found = ((part, pod) for part, pod in view.once(stack_pods) if part.per_node and part.link != "nfd")
    return grouped(found, lambda pair: node_of(pair[1]))


def driver_pods(view: View, node: str) -> list[Obj]:
    return [pod for part, pod in view.once(operands).get(node, ()) if part.link == "driver"]


def pci_label(node: Obj) -> str:
    """Return NFD's PCI label for an NVIDIA GPU, whichever fields it is built from."""
    return next(filter(_NVIDIA_PCI.match, labels_of(node)), "")


def has_nvidia(node: Obj) -> bool:
    labels = labels_of(node)
    return (
        shows_nvidia(node)
        or labels.get("nvidia.com/gpu.present") == "true"
        or labels.get("cloud.google.com/gke-accelerator", "").startswith("nvidia")
        or labels.get(ACCELERATOR, "").lower().startswith(("nvidia", "tesla"))
        or is_nvidia_type(labels.get(INSTANCE_TYPE, ""))
        or bool(pci_label(node))
    )


def has_intel(node: Obj) -> bool:
    """Return whether a label shows an Intel GPU, be it only an integrated one that nothing uses."""
    labels = labels_of(node)
    return labels.get(FOUND) == "true" or any(
        key.startswith((RESOURCE_PREFIX, SLOT)) or _INTEL_PCI.match(key) for key in labels
    )


def intel_plugins(view: View) -> dict[str, Obj]:
    """Return the pod of Intel's device plugin on each node."""
    plugins = (pod for part, pod in view.once(stack_pods) if part.name == "device plugin")
    return {node_of(pod): pod for pod in plugins if is_intels(pod)}


def mps_daemons(view: View, node: str) -> list[Obj]:
    """Return a node's pods of the device plugin's MPS control daemon."""
    return [pod for part, pod in view.once(operands).get(node, ()) if part.name == MPS_DAEMON]


def awaits_intel(view: View) -> bool:
    """Return whether a pod waits for an Intel GPU."""
    return any(name.startswith(RESOURCE_PREFIX) for _, asks in view.unplaced for name in asks)


def _is_intel_node(view: View, node: Obj) -> bool:
    """Return whether a node has an Intel GPU that is meant for use. Many a CPU node has an integrated one."""
    if not has_intel(node):
        return False
    discrete = any((family := family_of(each)) and family.form == "discrete" for each in devices_on(node))
    if discrete or labels_of(node).get(FOUND) == "true":
        return True
    return not view.outlook.watching and (name_of(node) in view.once(intel_plugins) or view.once(awaits_intel))


def _once_had_gpus(view: View, node: Obj) -> bool:
    """Return whether a node's zero count of GPUs is only what a kubelet keeps for good once a plugin has gone."""
    capacity = dig(node, "status", "capacity", default={})
    if view.outlook.watching or capacity.get(GPU) not in (0, "0") or POOL in labels_of(node) or not is_scanned(node):
        return False
    others = (*labels_of(node), *capacity.keys() - {GPU})
    if any(name.startswith("nvidia.com/") or is_gpu_resource(name) for name in others):
        return False
    return bool(view.once(operands)) and name_of(node) not in view.once(operands)


def gpu_nodes(view: View) -> dict[str, Obj]:
    def has_gpus(node: Obj) -> bool:
        names = (*dig(node, "status", "capacity", default=()), *dig(node, "status", "allocatable", default=()))
        counts_gpus = any(map(is_gpu_resource, names)) and not _once_had_gpus(view, node)
        return has_nvidia(node) or counts_gpus or _is_intel_node(view, node)

    return {name: node for name, node in view.nodes.items() if has_gpus(node)}
