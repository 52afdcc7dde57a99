"""One MachineSet for each pool and zone."""

from collections.abc import Iterable, Iterator

from ...components import consent
from ...components.base import Component
from ...components.nodes import LAYOUT_LABELS, marks_for, pool_marks, taint_clearance
from ...components.world import LivePool, World
from ...health import machines as health
from ...manifests import machineset
from ...manifests.machineset import replicas_of
from ...manifests.marks import claim_patch, taint_id
from ...model.findings import Finding, info, warning
from ...model.kinds import (
    CLUSTER_VERSION,
    EVENT,
    INFRASTRUCTURE,
    MACHINE,
    MACHINE_API,
    MACHINE_AUTOSCALER,
    MACHINE_SET,
    NODE,
)
from ...model.labels import POOL, is_ours
from ...model.objects import Obj, annotations_of, contains, dig, is_deleting, labels_of, name_of, ref
from ...model.steps import EDIT, OWN, READ, Apply, Delete, Need, Patch, Step, Waiting
from ...model.text import counted, some
from . import aws_checks, capacity, pool_checks, progress, roll, sizing
from .platform import is_other_type, why_no_machine_sets
from .pools import is_retired, machine_pools, outdated, set_name, zones_of
from .provider_spec import without_defaults
from .sets import MACHINE_SETS, node_of, sets

_PROVIDERS = "machine.openshift.io/"  # labels that the Machine API adds itself, such as the one for spot


class Machines(Component):
    name = "machines"
    roles = ("machineset",)
    order = 10
    requires = frozenset({MACHINE_SETS})
    records = ("pools",)

    def wanted(self, world: World) -> bool:
        return any(
            not pool.node_selector or "instance_type" in world.record.settings.get("pools", {}).get(pool.name, {})
            for pool in world.spec.all_pools
        )

    def needs(self, world: World) -> Iterable[Need]:
        own = Need(MACHINE_SET, OWN, MACHINE_API), Need(MACHINE, (*EDIT, "delete"), MACHINE_API)
        reads = Need(INFRASTRUCTURE, READ), Need(CLUSTER_VERSION, READ), Need(MACHINE_AUTOSCALER, READ, MACHINE_API)
        return *own, *reads, Need(EVENT, READ, MACHINE_API, optional=True), *consent.NEEDS

    def check(self, world: World) -> Iterator[Finding]:
        usable = []
        buying = [pool for pool in machine_pools(world) if not is_retired(pool) and not why_no_machine_sets(world)]
        for live in map(world.live, buying if world.run.operation != "park" else ()):
            faults = list(pool_checks.faults(live, zones_of(live)))
            yield from faults
            usable += [(live, zones_of(live))] if not any(fault.id == "invalid-input" for fault in faults) else []
        yield from aws_checks.faults(world, usable)
        known = {pool.name for pool in world.spec.all_pools}
        for each in sets(world).all:
            if is_ours(each) and labels_of(each).get(POOL) not in known:
                next_step = "Describe its pool in the inventory again, or give it state: absent."
                yield info(
                    "pool-kept", ref(each), "No inventory or record describes it, and it is kept as it is.", next_step
                )

    def steps(self, world: World) -> Iterator[Step]:
        machines = [machine for pool in machine_pools(world) for machine in sets(world).machines(pool)]
        failed = [machine["metadata"]["uid"] for machine in machines if health.failure(machine)]
        replaceable = world.run.memo.setdefault("failed-before", failed)  # one that fails later ends the run
        retries = list(progress.retries(world, machines))
        if refused := list(roll.refusals(world)):
            yield from refused
            return
        held: list[str] = []
        for live in map(world.live, machine_pools(world)):
            yield from self._sets(live, held)
            for machine in sets(world).machines(live.pool):
                if machine["metadata"]["uid"] in replaceable:
                    yield Delete(MACHINE, machine)
                yield from progress.of_machine(world, live.pool, machine)
            yield from () if is_retired(live.pool) or live.pool.parked else _existing_machines(live)
        yield from consent.release(world, self.name, keep=[*held, *map(node_of, filter(is_deleting, machines))])
        yield from retries

    def _sets(self, live: LivePool, held: list[str]) -> Iterator[Step]:
        world, pool, zones = live.world, live.pool, zones_of(live)
        own = sets(world).of(pool)
        rolling = under_way if (under_way := roll.current(world)) and under_way.live is live else None
        controlled = _controlled(world, own.values())
        if rolling:
            yield Waiting(f"pool {pool.name}", rolling.progress)
            if controlled:
                yield from controlled.values()
                return
        if is_retired(pool):
            counts = dict.fromkeys(own, 0)
        else:
            counts = rolling.counts if rolling else sizing.replicas_by_zone(world, pool, zones)
        for zone, replicas in counts.items():
            current = own.get(zone)
            going = sizing.leaving(world, current, replicas, rolling.victim if rolling else None)
            held += map(node_of, going)
            if current and replicas < replicas_of(current):
                change = f"Removing {counted(len(going), 'machine')} from {zone}"
                if blocked := consent.vacate(world, self.name, map(node_of, going), f"pool {pool.name}", change):
                    yield from blocked
                    continue
                if name_of(current) in controlled and not pool.autoscaled:
                    yield controlled[name_of(current)]
                    continue
                yield from _mark_leaving(sets(world).in_set(current), going)
            yield from _set(live, zone, current, replicas, rolling)


def _controlled(world: World, machine_sets: Iterable[Obj]) -> dict[str, Waiting]:
    """Return a wait for each set that a MachineAutoscaler still controls, by the set's name."""
    scalers = {
        dig(each, "spec", "scaleTargetRef", "name"): name_of(each)
        for each in world.cluster.find(MACHINE_AUTOSCALER, MACHINE_API)
    }
    return {
        name_of(each): Waiting(ref(each), f"MachineAutoscaler {scalers[name_of(each)]} still controls it")
        for each in machine_sets
        if name_of(each) in scalers and not world.run.preview
    }


def _set(live: LivePool, zone: str, current: Obj | None, replicas: int, rolling: roll.Roll | None) -> Iterator[Step]:
    """A preview takes the steps of a roll as routine, so that they are no drift. In a run each restarts the timeout."""
    found, preview = sets(live.world), live.world.run.preview
    base = found.base(live.pool, zone, live.machine.arch) if live.machine and zone in zones_of(live) else None
    if base and live.machine:
        obj = machineset.machine_set(live.pool, live.machine, set_name(live, zone), base, replicas, pool_marks(live))
        obj["metadata"]["annotations"] |= capacity.overrides(live) | (rolling.annotations if rolling else {})
        in_roll = rolling is not None or roll.is_noted_on(current)
        stored, wanted = (without_defaults(dig(each, "spec", "template")) for each in (current, obj))
        stepping = in_roll and contains(stored, wanted)
        yield Apply(MACHINE_SET, obj, guarded=True, routine=preview and stepping)
        yield from progress.of_set(live.world, obj, current)
    elif current and (replicas_of(current) or replicas or found.in_set(current)):
        yield Patch(MACHINE_SET, current, {"spec": {"replicas": replicas}}, routine=preview and rolling is not None)
        yield from () if replicas else [Waiting(ref(current), "it is scaling to zero")]
    elif current:
        yield Delete(MACHINE_SET, current)


def _mark_leaving(machines: list[Obj], going: list[Obj]) -> Iterator[Step]:
    """Say which Machines the set is to delete. A mark that a killed run left on another is taken off."""
    if len(going) in (0, len(machines)):
        return
    for machine in machines:
        if annotations_of(machine).get(sizing.DELETE_FIRST, "") in ("", sizing.OUR_MARK):
            mark = sizing.OUR_MARK if machine in going else None
            if mark or sizing.DELETE_FIRST in annotations_of(machine):
                yield Patch(MACHINE, machine, {"metadata": {"annotations": {sizing.DELETE_FIRST: mark}}}, routine=True)


def _existing_machines(live: LivePool) -> Iterator[Step]:
    machines = [machine for machine in sets(live.world).machines(live.pool) if not is_deleting(machine)]
    for machine in () if taint_clearance(live) else machines:
        yield from _marks(live, machine)
    differing = outdated(live)
    stale = [name_of(machine) for machine in machines if name_of(machine) in differing]
    if stale and (live.world.spec.replace == "never" or live.world.run.preview):
        aspects = ", ".join(sorted({aspect for name in stale for aspect in differing[name]}))
        message = f"Machines that no longer match it in {aspects}: {some(stale, 3)}."
        next_step = "Set gpuready_replace to surge or delete_first." if live.world.spec.replace == "never" else ""
        yield warning("machines-stale", f"pool {live.pool.name}", message, next_step)


def _marks(live: LivePool, machine: Obj) -> Iterator[Step]:
    """A template reaches only new Machines, and a Machine keeps putting its own labels and taints back on its node."""
    have = dig(machine, "spec", "metadata", "labels", default={})
    marks = marks_for(live, have if is_other_type(machine, live.pool) else None)
    dropped = [key for key in have if key not in (*marks.labels, *LAYOUT_LABELS) and not key.startswith(_PROVIDERS)]
    kept = set(map(taint_id, marks.taints))
    lifted = [taint for taint in dig(machine, "spec", "taints", default=()) if taint_id(taint) not in kept]
    node = live.world.nodes.get(node_of(machine))
    if node and (claim := claim_patch(node, dropped, lifted)):  # a node that no run has seen yet has no note of them
        yield Patch(NODE, node, claim, routine=True)
    labels = dict.fromkeys(dropped) | marks.labels
    yield Patch(MACHINE, machine, {"spec": {"metadata": {"labels": labels}, "taints": marks.taints or None}})


COMPONENTS = (Machines(),)
