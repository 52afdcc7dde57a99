"""`gpuready_disruption`: whether a change that would hit running GPU pods is refused, waits, or evicts them."""

from collections.abc import Iterable, Iterator

from ..model.findings import error, warning
from ..model.kinds import NODE, POD
from ..model.labels import CORDONED
from ..model.objects import Obj, annotations_of, dig, name_of, namespace_of, ref
from ..model.steps import READ, Effect, Evict, Need, Patch, Step, Waiting
from ..model.text import counted, some
from .platform import NODES
from .world import World

NEEDS = (Need(POD, READ), Need(POD, ("create",), subresource="eviction"), Need(NODE, (*READ, "patch")))
TEARDOWN = "teardown"  # the owner of its cordons
UNCORDON: Obj = {"metadata": {"annotations": {CORDONED: None}}, "spec": {"unschedulable": None}}


def cordon(owner: str) -> Obj:
    """Return the patch that cordons a node, and notes who will uncordon it."""
    return {"metadata": {"annotations": {CORDONED: owner}}, "spec": {"unschedulable": True}}


def pods_on(world: World, nodes: Iterable[str]) -> list[Obj]:
    return [pod for node in nodes for pod in world.gpu_pods.get(node, ())]


def named(pods: list[Obj], most: int = 8) -> str:
    names = (f"{namespace_of(pod)}/{name_of(pod)}" for pod in pods)
    return f"{counted(len(pods), 'running GPU pod')} ({some(names, most)})"


def _busy(world: World, nodes: Iterable[str]) -> tuple[str, ...]:
    """Return the nodes that run GPU pods. Before a real write, pods are listed again if the nodes look free."""
    nodes = list(nodes)
    if nodes and not world.run.preview and not pods_on(world, nodes):
        world.relist_pods()
    return tuple(node for node in nodes if world.gpu_pods.get(node))


def eviction(pod: Obj, reason: str) -> Effect:
    return Effect("evict", ref(pod), reason)


def evictions(world: World, nodes: Iterable[str], reason: str) -> Iterator[Effect]:
    """In a preview under `drain`, yield the eviction of each GPU pod on the nodes."""
    if world.run.preview and world.spec.disruption == "drain":
        yield from (eviction(pod, reason) for pod in pods_on(world, nodes))


def at_risk(world: World, nodes: Iterable[str], subject: str, change: str) -> list[Step]:
    """In a preview under `drain`, return a warning that names the GPU pods that a change may hit."""
    busy = _busy(world, nodes) if world.run.preview and world.spec.disruption == "drain" else ()
    if not busy:
        return []
    message = f"{change} is not known to be harmless, and may hit {named(pods_on(world, busy))}."
    next_step = "With gpuready_disruption set to wait, the change is made once they have ended."
    return [warning("disruption-possible", subject, message, next_step, nodes=busy)]


def clearance(world: World, nodes: Iterable[str], subject: str, change: str) -> list[Step]:
    """For a change that evicts pods by itself, such as a driver's rollout. Empty when it may go ahead."""
    busy = _busy(world, nodes)
    if not busy or world.spec.disruption == "drain" or world.run.mode.writes_files:
        return []
    pods = named(pods_on(world, busy))
    if world.spec.disruption == "wait":
        return [Waiting(subject, f"{change} waits for {pods} to end")]
    next_step = "Stop them first, or set gpuready_disruption to wait or drain."
    return [error("disruption-refused", subject, f"{change} would hit {pods}.", next_step, nodes=busy)]


def vacate(world: World, owner: str, nodes: Iterable[str], subject: str, change: str) -> list[Step]:
    """The steps that free nodes of GPU pods, as `gpuready_disruption` says. Empty once they are free.

    Busy nodes are cordoned in `owner`'s name, and that component must also yield `release`.
    """
    busy = _busy(world, nodes)
    if not busy or world.spec.disruption == "refuse" or world.run.mode.writes_files:
        return clearance(world, busy, subject, change)
    return emptying(world, owner, pods_on(world, busy), subject, change)


def emptying(world: World, owner: str, pods: list[Obj], subject: str, change: str) -> list[Step]:
    """Return the steps that cordon the pods' nodes, evict the pods under `drain`, and wait for them to end."""
    nodes = (world.nodes[name] for name in dict.fromkeys(pod["spec"]["nodeName"] for pod in pods))
    return [
        *(Patch(NODE, node, cordon(owner)) for node in nodes if not dig(node, "spec", "unschedulable")),
        *(Evict(pod) for pod in pods if world.spec.disruption == "drain"),
        Waiting(subject, f"{change} waits for {named(pods)} to end"),
    ]


def release(world: World, owner: str, keep: Iterable[str] = ()) -> Iterator[Step]:
    """Uncordon what `owner` cordoned and no longer needs, in this run or in one that was killed."""
    kept = set(keep)
    for name, node in world.nodes.items():
        if annotations_of(node).get(CORDONED) == owner and name not in kept:
            yield Patch(NODE, node, UNCORDON, routine=True)


def release_all(world: World) -> Iterator[Step]:
    nodes = world.nodes.values() if NODES in world.platform.traits else ()
    for owner in sorted({annotations_of(node).get(CORDONED, "") for node in nodes} - {""}):
        yield from release(world, owner)
