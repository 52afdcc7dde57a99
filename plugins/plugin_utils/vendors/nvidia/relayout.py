"""Changes the MIG layout and sharing of live nodes, one node at a time.

A node's turn: mark and cordon it, free it of GPU pods, restart the pods that must see the new entry, set the label,
wait for the exact resources, and uncordon. Each stage is read off the node, so any run can carry on from any other.
"""

from collections.abc import Iterable, Iterator

from ...core import consent
from ...core.component import Component
from ...core.marks import LAYOUT_BEFORE, earlier_layout, layout_note
from ...core.nodes import in_scope
from ...core.platform import OPERATORS
from ...core.world import World
from ...health import mig as health
from ...health.mig import CHANGING
from ...health.nfd import shows_nvidia
from ...model.findings import Finding, warning
from ...model.kinds import CLUSTER_POLICY, CONFIG_MAP, DAEMON_SET, DEPLOYMENT, MACHINE, MACHINE_API, NODE, POD
from ...model.labels import CORDONED, HARDWARE, MIG_CONFIG, PLUGIN_CONFIG, POOL, is_our_entry
from ...model.objects import Obj, annotations_of, contains, dig, labels_of, name_of, namespace_of, ref
from ...model.pods import allocatable, is_ready
from ...model.steps import EDIT, READ, Effect, Need, Patch, Step, Waiting
from ...model.text import counted, some
from . import layout, layout_checks, layout_maps
from .entries import DISABLED
from .moves import READERS, Move, failed_before
from .operator import operand_namespace
from .vendor import stack

NAME = "relayout"


def _has_our_labels(node: Obj) -> bool:
    return any(is_our_entry(labels_of(node).get(key)) for key in READERS) or LAYOUT_BEFORE in annotations_of(node)


def _released(world: World, node: Obj) -> Move:
    """Return the move of a node that has left its pool: to the layout that it came with, or else to whole GPUs."""
    mig, plugin, earlier = labels_of(node).get(MIG_CONFIG), labels_of(node).get(PLUGIN_CONFIG), earlier_layout(node)
    wanted = {
        MIG_CONFIG: earlier.get(MIG_CONFIG, DISABLED) if is_our_entry(mig) or mig == DISABLED else mig,
        PLUGIN_CONFIG: earlier.get(PLUGIN_CONFIG) if is_our_entry(plugin) or plugin is None else plugin,
    }
    return Move(world, node, wanted, None)


def _survey(world: World) -> tuple[list[Move], list[Step]]:
    """Return each managed node's layout change, and findings for nodes whose target is unknown."""
    moves: list[Move] = []
    remarks: list[Step] = []
    members: set[str] = set()
    for live in world.pools_of("nvidia"):
        members.update(map(name_of, live.nodes))
        if not in_scope(world, live.pool):
            continue
        remarks += (fault for fault in layout_checks.faults(live) if fault.severity == "error")
        for node in live.nodes:
            if live.is_stale(node) or not (live.pool.most if live.pool.instance_type else shows_nvidia(node)):
                continue
            if wanted := layout.target(live, node):
                moves.append(Move(world, node, wanted, live))
            else:
                remarks.append(Waiting(ref(node), "GPU feature discovery has not labelled its GPUs yet"))
    selectors = {None, *(pool.name for pool in world.spec.all_pools if pool.node_selector)}
    for name, node in world.nodes.items():
        left = name not in members and labels_of(node).get(POOL) in selectors
        if left and (_has_our_labels(node) or CHANGING in annotations_of(node)):
            moves.append(_released(world, node))
    return moves, remarks


def _is_prepared(move: Move) -> bool:
    """Return whether the ClusterPolicy and its ConfigMaps are as the new labels need them."""
    world, spec = move.world, dig(move.world.once(stack).policy, "spec")
    if move.live is None:
        return True
    strategy = dig(spec, "mig", "strategy", default="single") == world.once(layout.mig_strategy)
    paths = (("migManager", "config", "name"), ("migManager", "env"), ("devicePlugin", "config", "name"))
    fields = world.once(layout.policy_fields)
    in_force = all(dig(fields, *path) in (None, dig(spec, *path)) for path in paths)
    return bool(spec) and strategy and in_force and layout_maps.holds(world, move.choice)


def _end(world: World, node: Obj, keeps_note: bool = True) -> Patch:
    """Return the patch that ends a node's change. It is one write, so a killed run leaves no unexplained cordon."""
    cordoned = annotations_of(node).get(CORDONED) == NAME
    annotations = dict.fromkeys([CHANGING, CORDONED] if cordoned else [CHANGING])
    if not keeps_note:
        annotations |= dict.fromkeys((HARDWARE, LAYOUT_BEFORE))
    patch = {"metadata": {"annotations": annotations}, **({"spec": {"unschedulable": None}} if cordoned else {})}
    return Patch(NODE, node, patch, routine=True)


def _begin(move: Move) -> Patch:
    """Return the patch that annotates and cordons a node. A cordon that someone else set is left to them."""
    offers = allocatable(move.node) or move.world.gpu_pods.get(move.name)
    cordon = move.due and not move.harmless and offers and not dig(move.node, "spec", "unschedulable")
    selected = move.live and move.live.pool.node_selector
    note = {**layout.hardware_note(move.node), **layout_note(move.node, move.edits)} if selected else {}
    annotations = {CHANGING: "true", **note, **({CORDONED: NAME} if cordon else {})}
    patch = {"metadata": {"annotations": annotations}, **({"spec": {"unschedulable": True}} if cordon else {})}
    return Patch(NODE, move.node, patch, routine=True)


def _change(move: Move) -> list[Step]:
    """Return the next steps for a node whose labels or manager are still to be changed."""
    world, subject = move.world, ref(move.node)
    if not _is_prepared(move):
        return [Waiting(subject, "its new layout is not in the ClusterPolicy and its ConfigMaps yet")]
    if not contains(move.node, (begin := _begin(move)).patch):
        return [*move.on_machine(dict.fromkeys(move.edits)), begin, Waiting(subject, "its layout is about to change")]
    held = [] if move.harmless else consent.vacate(world, NAME, [move.name], subject, "Changing its layout")
    if any(isinstance(step, Finding) for step in held):  # a pod arrived just before the cordon
        return [_end(world, move.node)]
    changed: list[Step] = [move.relabel(), Waiting(subject, "its layout is changing")]
    return held or list(move.restarts()) or [*move.on_machine(dict.fromkeys(move.edits)), *changed]


def _follow(move: Move) -> list[Step]:
    """Return the next steps for a node that has its labels. A failure is reported once it is uncordoned."""
    lost = move.failed and health.failure(move.world.cluster, move.world.once(stack), move.node).terminal
    if not lost and move.world.once(stack).policy and (lag := move.lag()):
        return [Waiting(ref(move.node), lag)]
    return [*move.on_machine(move.wanted), _end(move.world, move.node, keeps_note=move.live is not None)]


def _spent_notes(moves: list[Move]) -> Iterator[Step]:
    """Remove our notes from nodes that have left their pool and have their earlier layout already."""
    for move in moves:
        if move.live is None and not move.due and not move.begun:
            yield _end(move.world, move.node, keeps_note=False)


def _described(world: World, moves: list[Move]) -> str:
    pods = consent.pods_on(world, (move.name for move in moves))
    return f"{counted(len(pods), 'running GPU pod')} ({some((f'{namespace_of(p)}/{name_of(p)}' for p in pods), 50)})"


def _subject(moves: list[Move]) -> str:
    pools = dict.fromkeys(move.live.pool.name for move in moves if move.live)
    return f"pool {some(pools)}" if pools else "nodes that left their pool"


def _preview(world: World, due: list[Move], hit: list[Move]) -> Iterator[Step]:
    if hit and world.spec.disruption != "refuse":
        verb = "evicts" if world.spec.disruption == "drain" else "waits for"
        message = f"Changing the layout goes node by node, and {verb} {_described(world, hit)}."
        yield warning("layout-disrupts", _subject(hit), message, nodes=tuple(move.name for move in hit))
    for move in (move for move in due if not move.harmless):
        yield Effect("restart", ref(move.node), move.reason)
    yield from consent.evictions(world, [move.name for move in hit], "its node's GPU layout changes")
    yield from (move.relabel() if move.edits else Waiting(ref(move.node), "its MIG manager failed") for move in due)


class Relayout(Component):
    name = NAME
    roles = ("cluster_policy",)
    requires = frozenset({OPERATORS})

    def wanted(self, world: World) -> bool:
        pools = world.pools_of("nvidia")
        if any({"mig", "time_slicing", "mps"} & live.pool.settings.keys() for live in pools):
            return True
        if pools and layout.default_sharing(world):
            return True
        return any(_has_our_labels(node) or CHANGING in annotations_of(node) for node in world.nodes.values())

    def needs(self, world: World) -> Iterable[Need]:
        namespace = world.once(operand_namespace)
        buys = any(pool.instance_type for pool in world.spec.all_pools)
        return (
            *consent.NEEDS,
            *(Need(kind, READ) for kind in (CLUSTER_POLICY, DEPLOYMENT)),
            *(Need(kind, READ, namespace) for kind in (CONFIG_MAP, DAEMON_SET)),
            Need(POD, ("delete",), namespace),
            Need(POD, ("get",), namespace, "log"),
            *([Need(MACHINE, EDIT, MACHINE_API)] if buys else []),
        )

    def steps(self, world: World) -> Iterator[Step]:
        world.once(failed_before)
        moves, remarks = _survey(world)
        judged = {move.name for move in moves}
        for name, node in world.nodes.items():
            if CHANGING in annotations_of(node) and name not in judged and not world.spec.broken:
                yield _end(world, node)
        yield from _spent_notes(moves)
        due = [move for move in moves if move.due]
        hit = [move for move in due if not move.harmless and world.gpu_pods.get(move.name)]
        remarks += (finding for move in due for finding in move.contested())
        if world.spec.disruption == "refuse":
            remarks += consent.clearance(world, (move.name for move in hit), _subject(hit), "Changing the layout")
        if world.run.preview:
            yield from (*remarks, *_preview(world, due, hit))
            yield from (_end(world, move.node) for move in moves if move.begun and not move.due)
            return
        failed = (move for move in moves if move.failed and not move.due and not move.begun)
        verdicts = (health.failure(world.cluster, world.once(stack), move.node) for move in failed)
        stops = [*(each for each in remarks if isinstance(each, Finding)), *(v for v in verdicts if v.terminal)]
        begun = [move for move in moves if move.begun]
        for move in begun:
            yield from _follow(move) if not move.due else [_end(world, move.node)] if stops else _change(move)
        if stops:  # start no new change, but finish those that have begun
            yield from [Waiting(ref(move.node), "its change is ending") for move in begun] or stops
            return
        yield from remarks
        yield from self._next(world, [move for move in due if not move.begun], begun)

    def _next(self, world: World, waiting: list[Move], begun: list[Move]) -> Iterator[Step]:
        """Start the next nodes' changes.

        A node that is down blocks no other, unless it went down during its own change.
        """
        queue = sorted(
            (move for move in waiting if move.queues),
            key=lambda move: (not move.failed, not is_ready(move.node), len(world.gpu_pods.get(move.name, ()))),
        )
        now = [move for move in waiting if not move.queues]
        busy = any(is_ready(m.node) or dig(m.node, "spec", "unschedulable") for m in (*begun, *now))
        for move in now if busy else (*now, *queue[:1]):
            yield from _change(move)
        if rest := queue if busy else queue[1:]:
            yield Waiting(
                _subject(rest), f"{counted(len(rest), 'more node')} to change, with {_described(world, rest)}"
            )

    def removal(self, world: World) -> Iterator[Step]:
        return self.steps(world)
