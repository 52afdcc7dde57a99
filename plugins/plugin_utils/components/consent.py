"""Nothing disruptive without consent: the one gate before any change that would hit running GPU pods."""

from collections.abc import Iterable, Iterator, Sequence

from ..model.findings import error
from ..model.kinds import NODE, POD
from ..model.labels import CORDONED
from ..model.objects import Obj, annotations_of, dig, name_of, namespace_of
from ..model.steps import READ, Evict, Need, Patch, Step, Waiting
from ..model.text import counted, some
from .platform import NODES
from .world import World

NEEDS = (Need(POD, READ), Need(POD, ("create",), subresource="eviction"), Need(NODE, (*READ, "patch")))
TEARDOWN = "teardown"  # the owner of its cordons


def pods_on(world: World, nodes: Iterable[str]) -> list[Obj]:
    return [pod for node in nodes for pod in world.gpu_pods.get(node, ())]


def named(pods: list[Obj]) -> str:
    return f"{counted(len(pods), 'running GPU pod')} ({some(f'{namespace_of(pod)}/{name_of(pod)}' for pod in pods)})"


def _relisted(world: World) -> World:
    world.cluster.relist(POD)
    return world.afresh()


def _confirmed(world: World, nodes: Sequence[str]) -> World:
    """Return a World with pods listed anew if the nodes look free: a dropped watch could hide a new pod."""
    return world.once(_relisted) if nodes and not pods_on(world, nodes) else world


def clearance(world: World, nodes: Iterable[str], subject: str, change: str) -> list[Step]:
    """For a change that evicts pods by itself, such as a driver's rollout. Empty when it may go ahead."""
    nodes = list(nodes)
    world = _confirmed(world, nodes)
    busy = tuple(node for node in nodes if world.gpu_pods.get(node))
    if not busy or world.spec.disruption == "drain" or world.run.operation == "render":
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
    nodes = list(nodes)
    world = _confirmed(world, nodes)
    busy = [node for node in nodes if world.gpu_pods.get(node)]
    if not busy or world.spec.disruption == "refuse" or world.run.operation == "render":
        return clearance(world, busy, subject, change)
    cordon = {"metadata": {"annotations": {CORDONED: owner}}, "spec": {"unschedulable": True}}
    pods = pods_on(world, busy)
    return [
        *(Patch(NODE, world.nodes[n], cordon) for n in busy if not dig(world.nodes[n], "spec", "unschedulable")),
        *(Evict(pod) for pod in pods if world.spec.disruption == "drain"),
        Waiting(subject, f"{change} waits for {named(pods)} to end"),
    ]


def release(world: World, owner: str, keep: Iterable[str] = ()) -> Iterator[Step]:
    """Uncordon what `owner` cordoned and no longer needs, in this run or in one that was killed."""
    kept = set(keep)
    for name, node in world.nodes.items():
        if annotations_of(node).get(CORDONED) == owner and name not in kept:
            yield Patch(
                NODE,
                node,
                {"metadata": {"annotations": {CORDONED: None}}, "spec": {"unschedulable": None}},
                routine=True,
            )


def release_all(world: World) -> Iterator[Step]:
    nodes = world.nodes.values() if NODES in world.platform.traits else ()
    for owner in sorted({annotations_of(node).get(CORDONED, "") for node in nodes} - {""}):
        yield from release(world, owner)
