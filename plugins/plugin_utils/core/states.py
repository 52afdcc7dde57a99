"""The state of each pool and its nodes. Verification waits on this, and the report shows it."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from ..hardware.gpus import HardwareError
from ..model.findings import Unknown
from ..model.labels import MIG_CONFIG, PLUGIN_CONFIG
from ..model.objects import Obj, dig, labels_of, name_of
from ..model.pods import allocatable, gpu_requests, is_ready, total
from ..model.report import LayoutEntry, NodeStatus
from ..model.text import counted
from ..report import gpus
from ..report.pools import NodeState, PoolState
from ..report.text import resources
from ..spec.mig import per_gpu
from .proof import Mark
from .world import LivePool, World


def mark_now(live: LivePool, node: Obj) -> Mark:
    """Return the driver, layout and resources that a proof run now would cover."""
    layout = " ".join(labels_of(node)[label] for label in (MIG_CONFIG, PLUGIN_CONFIG) if label in labels_of(node))
    return Mark(live.vendor.driver(live, node), layout, live.resources(node), live.world.run.id)


def _used(world: World, node: Obj) -> dict[str, int]:
    return total(gpu_requests(pod["spec"]) for pod in world.gpu_pods.get(name_of(node), ()))


def free(live: LivePool, node: Obj) -> dict[str, int]:
    """Return the GPUs that are free for a proof."""
    used = _used(live.world, node)
    if used and live.vendor.serves_one_user(node):
        return dict.fromkeys(allocatable(node), 0)
    return {name: count - used.get(name, 0) for name, count in allocatable(node).items()}


def is_cordoned(live: LivePool, node: Obj) -> bool:
    """Return whether a cordon keeps the proof away."""
    return bool(dig(node, "spec", "unschedulable")) and not live.vendor.proves_cordoned(node)


def proven(live: LivePool, node: Obj) -> dict[str, int]:
    """Return the resources that the node's stored proof covers.

    A proof from release 0.1.0 names no kernel or pod revision. It counts for as long as no new one can be run.
    """
    was, now = Mark.on(node), mark_now(live, node)
    if not was.driver or was.driver == now.driver or was.driver != live.vendor.earlier_driver(live, node):
        return was.covers(now)
    covered = was.covers(replace(now, driver=was.driver))
    if is_cordoned(live, node) or live.world.spec.verify.nodes == "none" or "verify" not in live.world.run.components:
        return covered
    return {name: count for name, count in covered.items() if free(live, node).get(name, 0) <= 0}


def _lag(live: LivePool, node: Obj, expected: dict[str, int]) -> str | None:
    if not is_ready(node):
        return "it is not Ready"
    if lag := live.vendor.lag(live, node):
        return lag
    if allocatable(node) != expected and live.vendor.resource_name(live):
        offered = resources(allocatable(node)) if allocatable(node) else "no GPUs"
        return f"it has {offered} allocatable, and should have {resources(expected)}"
    return "it has no allocatable GPUs" if live.vendor.resource_name(live) and not expected else None


def node_state(live: LivePool, node: Obj) -> NodeState:
    name, expected, offered = name_of(node), live.resources(node), allocatable(node)
    if lag := _lag(live, node, expected):
        return NodeState(name, NodeStatus.NOT_READY, expected, offered, lag)
    unproven = set(expected) - set(proven(live, node))
    if expected and not unproven:
        return NodeState(name, NodeStatus.PROVEN, expected, offered, Mark.on(node).seen)
    if unproven and all(free(live, node)[resource] <= 0 for resource in unproven):
        detail = "running pods hold every GPU that is still to be proven"
        return NodeState(name, NodeStatus.IN_USE, expected, offered, detail)
    return NodeState(name, NodeStatus.UNPROVEN, expected, offered, "it is cordoned" if is_cordoned(live, node) else "")


def _gpus(live: LivePool, node: Obj, expected: dict[str, int]) -> list[LayoutEntry]:
    """Return a node's GPUs for the report: as the pool declares them if that matches `expected`, else inferred."""
    hardware = live.hardware if live.pool.instance_type else live.vendor.hardware(live, node)
    with suppress(HardwareError):
        if hardware and hardware.gpu and not live.is_stale(node):
            layouts = per_gpu(live.pool.mig, hardware.gpu, hardware.count)
            found = gpus.declared(layouts, partial(live.vendor.resource_name, live))
            if {device["resource"] for group in found for device in group["devices"]} == set(expected):
                return found
    return gpus.inferred(node, expected)


def _pictured(live: LivePool, node: Obj) -> NodeState:
    """Return a node's state with its GPUs and their usage. A preview omits usage, which needs a list of every pod."""
    state = node_state(live, node)
    used: dict[str, int] | None = None if state.allocatable else {}
    with suppress(Unknown):
        if state.allocatable and not live.world.run.preview:
            used = _used(live.world, node)
    return replace(state, gpus=_gpus(live, node, state.expected), used=used)


def _note(live: LivePool) -> str:
    if short := live.world.platform.waiting_for_spot(live.world, live.pool):
        return f"no spot capacity for {counted(short, 'machine')}"
    if live.size == 0:
        return "parked" if live.pool.parked else "no nodes"
    return "" if live.vendor.resource_name(live) else "no proof exists for this hardware"


def _is_cpu_only(live: LivePool) -> bool:
    return live.machine is not None and live.machine.gpu is None


def gpu_pools(world: World) -> list[LivePool]:
    """Return the GPU pools that this run selects."""
    return [live for live in map(world.live, world.spec.selected) if not _is_cpu_only(live)]


def pool_state(live: LivePool) -> PoolState:
    return PoolState(
        name=live.pool.name,
        size=live.size,
        each=live.resources(),
        nodes=[_pictured(live, node) for node in live.nodes],
        instance_type=live.pool.instance_type,
        gpu=live.hardware.gpu.name if live.hardware and live.hardware.gpu else "",
        note=_note(live),
    )


def pool_states(world: World) -> list[PoolState]:
    return list(map(pool_state, gpu_pools(world)))
