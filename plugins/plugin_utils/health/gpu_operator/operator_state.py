"""States in which the GPU Operator reports no error, and still does not bring a node's operands up."""

from collections.abc import Iterator

from ...model.findings import Finding, error, info, warning
from ...model.kinds import DEPLOYMENT, NVIDIA_DRIVER
from ...model.labels import NFD_PREFIX
from ...model.objects import Obj, condition, dig, grouped, labels_of, matches, name_of, namespace_of, ref
from ...model.pods import allocatable, container_statuses, is_ready
from ...model.text import some
from ..causes import quote
from ..context.operand_facts import DEPLOY
from ..devices.nodes import is_upgrading
from ..operands.daemons import daemon_sets
from ..parts import driver_pods, gpu_nodes, part_of, policy_of, stack_pods
from ..rules import Rule
from ..view import View
from .nvidia import driver_image

_PAUSED = "paused-for-driver-upgrade"


def operator_count(view: View) -> Iterator[Finding]:
    """Report a ClusterPolicy that more than one operator acts on."""
    installed = [each for each in view.seen(DEPLOYMENT) if name_of(each) == "gpu-operator"]
    active = [each for each in installed if dig(each, "spec", "replicas", default=1)]
    if len(active) > 1 and view.once(policy_of):
        message = (
            f"GPU Operators run in several namespaces ({some(sorted(map(namespace_of, active)))}). Each follows the "
            "same ClusterPolicy, so their operands compete for the nodes and their cluster roles overwrite each other."
        )
        next_step = "Uninstall all but one, keeping the CRDs, and delete the DaemonSets that the others leave."
        yield warning("operators-overlap", ref(active[0]), message, next_step)


def rival_controllers(view: View) -> Iterator[Finding]:
    """Note other controllers that are installed twice. scanners.py does so for NFD, whose instances can be named."""
    running = (each for each in view.seen(DEPLOYMENT) if dig(each, "spec", "replicas", default=1))
    named = (each for each in running if not name_of(each).startswith("openshift-"))  # Kueue's operator there
    for part, found in grouped(named, part_of).items():
        namespaces = sorted(set(map(namespace_of, found)))
        if part and not part.per_node and part.link != "nfd" and part.name != "GPU Operator" and len(namespaces) > 1:
            message = (
                f"The {part.name} is installed more than once (in {some(namespaces)}). Each acts on the same objects, "
                "and their CRDs, webhooks and cluster roles overwrite each other."
            )
            yield warning("operators-overlap", ref(found[0]), message, "Uninstall all but one, keeping the CRDs.")


def locked_out(view: View) -> Iterator[Finding]:
    """Report an operator that has cordoned the nodes on which it could run."""
    pods = [pod for part, pod in view.once(stack_pods) if part.name == "GPU Operator"]
    refusals = (dig(condition(pod, "PodScheduled", "False"), "message", default="") for pod in pods)
    said = next((each for each in refusals if "were unschedulable" in each), "")
    nodes = view.nodes.items() if said and not any(map(is_ready, pods)) else ()
    if cordoned := [name for name, node in nodes if is_upgrading(node) and dig(node, "spec", "unschedulable")]:
        message = (
            f"The GPU Operator cordoned {some(cordoned)} for a driver upgrade, and its own pod now has no node to run "
            "on, so nothing finishes the upgrade."
        )
        next_step = "Uncordon the node. On a single node, turn driver.upgradePolicy.drain.enable off."
        yield error("driver-upgrade-stalled", ref(pods[0]), message, next_step, quote(said))


def paused_operands(view: View) -> Iterator[Finding]:
    """Report labels that the driver manager should have restored before the node's driver started."""
    for name, node in view.once(gpu_nodes).items():
        paused = sorted(key for key, value in labels_of(node).items() if key.startswith(DEPLOY) and _PAUSED in value)
        drivers = driver_pods(view, name) if paused and allocatable(node) else []
        if drivers and all(map(is_ready, drivers)) and not view.is_new(*drivers):
            message = (
                f"The driver manager was cut short and left {some(paused)} at {_PAUSED}, which keeps those operands "
                "off the node and the ClusterPolicy from becoming ready."
            )
            next_step = "Set the labels back to true. GPU Operator 26.3.2 and later retry this."
            yield warning("operand-paused", ref(node), message, next_step, f"{paused[0]}={_PAUSED}", nodes=(name,))


def unselected_nodes(view: View) -> Iterator[Finding]:
    """Report GPU nodes that get no driver, because that is left to NVIDIADrivers and none selects them."""
    policy = view.once(policy_of)
    settings = dig(policy, "spec", "driver", default={})
    if not settings.get("useNvidiaDriverCRD") or not settings.get("enabled", True):
        return
    drivers = view.seen(NVIDIA_DRIVER)
    if not (drivers or view.whole(NVIDIA_DRIVER)) or view.is_new(policy, *drivers):
        return
    selectors = {name_of(each): dig(each, "spec", "nodeSelector", default={}) for each in drivers}
    listed = (
        f"{name} selects {', '.join(f'{key}={value}' for key, value in selector.items())}"
        for name, selector in selectors.items()
    )
    message = "The ClusterPolicy leaves the driver to NVIDIADrivers, and " + (
        f"none selects the node: {some(listed, 4)}." if drivers else "there is none."
    )
    for name, node in view.once(gpu_nodes).items():
        labels = labels_of(node)
        wanting = labels.get(f"{DEPLOY}driver") == "true" and not allocatable(node) and not driver_pods(view, name)
        if wanting and not view.is_new(node) and not any(matches(labels, each) for each in selectors.values()):
            next_step = "Create an NVIDIADriver for the node, or give the node the labels that one selects."
            yield error("nvidia-driver-missing", ref(node), message, next_step, nodes=(name,))


def _os_tag(node: Obj) -> str:
    """Return the end of the driver image's tag for a node's OS."""
    name, version = (labels_of(node).get(f"{NFD_PREFIX}system-os_release.{key}", "") for key in ("ID", "VERSION_ID"))
    return name + (version.partition(".")[0] if name in ("ol", "rocky", "rhel") else version) if version else ""


def mixed_systems(view: View) -> Iterator[Finding]:
    """Report a crashing driver whose image is for another GPU node's OS."""
    tags = {name: tag for name, node in view.once(gpu_nodes).items() if (tag := _os_tag(node))}
    known = {tag for tag in tags.values() if not tag.startswith("rhcos")}  # OpenShift has a DaemonSet for each
    for name, own in tags.items() if len(known) > 1 else ():
        for pod in driver_pods(view, name):
            built = driver_image(pod).rpartition("-")[2]
            restarted = any(each.get("restartCount") for each in container_statuses(pod))
            if built != own and built in known and restarted and not is_ready(pod):
                message = (
                    f"The node runs {own}, and its driver image is for {built}: a ClusterPolicy has one driver image, "
                    "which the operator picks by the OS of one GPU node. A node with another OS thus restarts the "
                    "driver everywhere."
                )
                next_step = (
                    "Bring the GPU nodes to one OS, or set driver.useNvidiaDriverCRD (with Helm, "
                    "driver.nvidiaDriverCRD.enabled), which serves each OS."
                )
                if dig(pod, "metadata", "ownerReferences", 0, "name", default="").endswith(f"-{own}"):
                    message = (
                        f"The node runs {own} and has a driver DaemonSet for that OS, with the image for {built}. "
                        "Most likely a bug in the operator has given it the image of another node pool."
                    )
                    next_step = "Upgrade the GPU Operator. Until then, keep the GPU nodes on one OS and kernel."
                yield error("driver-os-mismatch", ref(pod), message, next_step, driver_image(pod), nodes=(name,))


def unreplaced(owner: Obj) -> str:
    """Return how many of a DaemonSet's pods are updated, if the others wait to be deleted."""
    have, updated = (dig(owner, "status", f"{key}NumberScheduled", default=0) for key in ("current", "updated"))
    waits = dig(owner, "spec", "updateStrategy", "type") == "OnDelete" and updated < have
    return f"{updated} of {have} pods updated" if waits else ""


def unreplaced_drivers(view: View) -> Iterator[Finding]:
    """Note driver pods that keep their earlier settings, because nothing deletes them."""
    policy = view.once(policy_of)
    settings = dig(policy, "spec", "driver", default={})
    if not policy or settings.get("useNvidiaDriverCRD") or dig(settings, "upgradePolicy", "autoUpgrade"):
        return
    for owner in daemon_sets(view, "driver"):
        if said := unreplaced(owner):
            message = (
                "The driver's settings have changed and driver.upgradePolicy.autoUpgrade is off, so its pods keep the "
                "earlier ones until they are deleted."
            )
            next_step = "Drain each node and delete its driver pod, or turn autoUpgrade on."
            yield info("driver-upgrade-stalled", ref(owner), message, next_step, said)


RULES = (
    *(Rule("operator", check) for check in (operator_count, rival_controllers, locked_out)),
    *(Rule("policy", check) for check in (paused_operands, unselected_nodes, mixed_systems)),
    Rule("driver", unreplaced_drivers),
)
