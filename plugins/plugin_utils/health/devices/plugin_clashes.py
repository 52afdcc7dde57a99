"""Device plugins that hand out what something else on the node hands out too."""

import re
from collections.abc import Iterator

from ...model.findings import Finding, info, warning
from ...model.kinds import DAEMON_SET, POD
from ...model.objects import Obj, dig, grouped, is_deleting, name_of, namespace_of, ref
from ...model.pods import is_ready
from ...model.text import some
from ..context.facts import node_facts
from ..known_parts import Part
from ..parts import gpu_nodes, node_of, operands, policy_of, stack_pods
from ..rules import Rule
from ..selectors import suits
from ..view import View

_OTHER_PROGRAM = re.compile(r"intel|mps-control|feature-discovery|gfd")  # in the plugin's image, or under its name
_SHARING_PLUGIN = re.compile(r"(.*-)?(hami|vgpu)-device-plugin-")  # these register nvidia.com/gpu too
_BUILT_IN = re.compile(r"Bottlerocket.*nvidia")
_MOFED_BY_DEFAULT = re.compile(r"k8s-device-plugin:v0\.19\.[012]\b")
_RDMA = re.compile(r"rdma|/efa$|/hostdev")


def container_env(pod: Obj) -> dict[str, str]:
    """Return the environment of a pod's containers, without its init containers'."""
    entries = (each for container in pod["spec"].get("containers") or () for each in container.get("env") or ())
    return {each["name"]: str(each.get("value", "")) for each in entries}


def _is_nvidia_plugin(part: Part, pod: Obj) -> bool:
    return part.name == "device plugin" and not _OTHER_PROGRAM.search(f"{name_of(pod)} {_first(pod, 'name')}")


def nvidia_plugins(view: View) -> dict[str, list[Obj]]:
    """Return each GPU node's pods of NVIDIA's device plugin that are Ready and have had time to start."""
    own = (pod for part, pod in view.once(stack_pods) if _is_nvidia_plugin(part, pod) and is_ready(pod))
    return grouped((pod for pod in own if node_of(pod) in view.once(gpu_nodes) and not view.is_new(pod)), node_of)


def _first(pod: Obj, key: str) -> str:
    return str(dig(pod, "spec", "containers", 0, key, default=""))


def _owner(pod: Obj) -> str:
    if name := dig(pod, "metadata", "ownerReferences", 0, "name"):
        return f"{namespace_of(pod)}/{name}"
    sharing = _SHARING_PLUGIN.match(name_of(pod))
    return f"{namespace_of(pod)}/{sharing[0].rstrip('-')}" if sharing else f"one in {namespace_of(pod)}"


def _keeping_one(view: View, node: str, sharing: bool) -> str:
    """Return the next step for a node with two plugins. `sharing` says that one of them hands out vGPUs."""
    step = "Remove one, or turn it off at the platform's add-on, and restart the other."
    if not view.once(policy_of):
        return step
    step += " To keep the vGPUs, turn the operator's off" if sharing else " The operator's is turned off"
    step += " with devicePlugin.enabled false in the ClusterPolicy."
    if node in view.nodes and node_facts(view.nodes[node])["distribution"] == "GKE":
        step += " To turn GKE's off, label the pool gke-no-default-nvidia-gpu-device-plugin=true."
    return step


def _sharing_sets(view: View) -> list[Obj]:
    """Return the sharing plugins' DaemonSets whose pods are all ready. A snapshot keeps these, and not the pods."""
    named = (each for each in view.seen(DAEMON_SET) if _SHARING_PLUGIN.match(f"{name_of(each)}-"))
    counts = ((each, dig(each, "status", "numberReady")) for each in named if not is_deleting(each))
    return [each for each, ready in counts if ready and ready == dig(each, "status", "desiredNumberScheduled")]


def _due_on(view: View, name: str) -> list[str]:
    """Return the sharing plugins' DaemonSets that should have a pod on a node."""
    if not (node := view.nodes.get(name)):
        return []
    specs = ((each, dig(each, "spec", "template", "spec")) for each in view.once(_sharing_sets))
    return [f"{namespace_of(each)}/{name_of(each)}" for each, spec in specs if spec and suits(spec, node)]


def rival_plugins(view: View) -> Iterator[Finding]:
    sharing = (pod for pod in view.seen(POD) if _SHARING_PLUGIN.match(name_of(pod)))
    others = grouped((pod for pod in sharing if is_ready(pod) and not is_deleting(pod)), node_of)
    for name, pods in view.once(operands).items():
        own = [pod for part, pod in pods if _is_nvidia_plugin(part, pod)]
        rivals = list(map(_owner, others.get(name, ()))) or _due_on(view, name)
        owners = dict.fromkeys([*map(_owner, own), *rivals])
        if name and own and len(owners) > 1:
            message = (
                f"Two NVIDIA device plugins run on the node: {some(owners)}. The kubelet uses the one that registered "
                "last, so the GPU count, sharing and MIG can change at any restart."
            )
            next_step = _keeping_one(view, name, bool(rivals))
            yield warning("plugins-overlap", f"Node {name}", message, next_step, nodes=(name,))


def built_in_plugins(view: View) -> Iterator[Finding]:
    """Note a plugin's pod on a host that has a plugin of its own. The cluster does not show whether that is on."""
    for name, (pod, *_) in view.once(nvidia_plugins).items():
        if _BUILT_IN.search(system := dig(view.nodes[name], "status", "nodeInfo", "osImage", default="")):
            message = (
                "Bottlerocket's NVIDIA variant runs a device plugin of its own. Unless that is turned off, it "
                "contends with this pod, and GPU pods can be left without CUDA or without the configured sharing."
            )
            next_step = (
                "Keep the DaemonSet off these nodes, and set sharing under settings.kubelet-device-plugins.nvidia. "
                "From Bottlerocket 1.63.0, enabled = false there turns its own plugin off."
            )
            yield info("plugins-overlap", ref(pod), message, next_step, system, nodes=(name,))


def exposed_adapters(view: View) -> Iterator[Finding]:
    """Note the releases that give a GPU pod every RDMA device, on nodes where another plugin allocates those."""
    for name, (pod, *_) in view.once(nvidia_plugins).items():
        rdma = next(filter(_RDMA.search, dig(view.nodes[name], "status", "allocatable", default=())), "")
        if rdma and _MOFED_BY_DEFAULT.search(_first(pod, "image")) and "MOFED_ENABLED" not in container_env(pod):
            message = (
                "Device plugin 0.19.0 to 0.19.2 has mofedEnabled on by default, so each GPU pod gets all of "
                f"/dev/infiniband, whatever {rdma} it was allocated. NCCL can then fail, or use the wrong adapters."
            )
            next_step = "Upgrade the plugin to 0.19.3 or later, or set its MOFED_ENABLED to false."
            yield info("plugin-exposes-rdma", ref(pod), message, next_step, _first(pod, "image"), nodes=(name,))


RULES = (Rule("plugin", rival_plugins), Rule("plugin", built_in_plugins), Rule("plugin", exposed_adapters))
