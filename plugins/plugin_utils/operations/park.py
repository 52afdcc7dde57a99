"""`park` and `unpark`: pools go to zero and come back as they were last applied. The record says which are parked."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace

from ..catalog import COMPONENTS, ROLES
from ..core import consent
from ..core.component import Component
from ..core.states import pool_states
from ..core.world import World
from ..engine import passes
from ..engine.preflight import connect, preflight
from ..engine.session import Session
from ..engine.task import enforce_fail_on
from ..model.compat import override
from ..model.findings import Failure, Finding, error, info, warning
from ..model.labels import POOL
from ..model.objects import labels_of, name_of, ref
from ..model.steps import Result, Step, Waiting
from ..model.text import some
from ..spec.inventory import Inventory
from ..spec.model import Spec
from ..spec.record import Record
from ..spec.schema import schema
from .base import Operation
from .stages import POOL_ROLES, carry_out

_NOT_RECOVERED = {"operator", "nfd", "kueue", "jobset", "intel", "monitoring"}  # of a lost record, at least in part


class Parked(Component):
    name = "parked"

    @override
    def steps(self, world: World) -> Iterator[Step]:
        names = [pool.name for pool in world.spec.selected if pool.parked]
        foreign = world.platform.foreign_nodes(world)
        left = [
            node for name, node in world.nodes.items() if labels_of(node).get(POOL) in names and name not in foreign
        ]
        yield from (Waiting(ref(node), "it has not gone yet") for node in left)
        if not world.run.preview:
            yield Result({"next_steps": [f"Parked: {some(names)}. Only the unpark playbook brings a pool back."]})
        if not (world.run.preview or left):
            every_pool = replace(world.afresh(), spec=replace(world.spec, pool=()))
            with suppress(Failure):  # the report's figures stay unknown, which must not fail the parking
                yield Result({"pools": [state.to_report() for state in pool_states(every_pool)]})


def _as_recorded(spec: Spec, record: Record) -> Spec:
    """Return the Spec as last applied, so that inventory edits that site.yml has not applied stay unapplied."""
    lasting = {name for each in COMPONENTS for name in each.records}
    if record.lost:  # for what could not be recovered, the inventory is nearer to what was applied than a default is
        lasting -= _NOT_RECOVERED
    settings = schema().overlay(spec.declared, record.settings)
    settings = {name: value for name, value in settings.items() if name in record.settings or name not in lasting}
    known = {pool.name for pool in spec.all_pools} | spec.broken
    settings["pools"] = {name: given for name, given in record.settings.get("pools", {}).items() if name in known}
    recorded = Spec.of(Inventory(settings), Record(parked=record.parked))
    return replace(recorded.without(spec.broken), broken=spec.broken)


def _chosen(world: World) -> tuple[set[str], list[Finding]]:
    """Return the pools to park or unpark, and findings about the others."""
    applied = _as_recorded(world.spec, world.record)
    names = {pool.name for pool in applied.selected if pool.instance_type}
    if not names:
        buying = some(pool.name for pool in applied.pools if pool.instance_type)
        subject = f"pool {some(world.spec.pool)}" if world.spec.pool else "gpuready_pools"
        message = f"Parking is for pools whose machines site.yml has bought. Here those are: {buying}."
        raise Failure(error("nothing-to-park", subject, message, "Check the connection and gpuready_pool."))
    if unknown := [each for each in applied.contradictions() if each.object == "gpuready_pool"]:
        raise Failure(*unknown)
    message = "This pool selects existing nodes, so it is left unchanged."
    others = (pool for pool in applied.selected if pool.name not in names)
    return names, [info("pool-not-parked", f"pool {pool.name}", message) for pool in others]


def _busy(world: World, names: Collection[str]) -> dict[str, Finding]:
    """Return a warning for each of these pools that runs GPU pods."""
    applied = replace(world.afresh(), spec=_as_recorded(world.spec, world.record))
    found = {}
    for pool in (pool for pool in applied.spec.pools if pool.name in names):
        if pods := consent.pods_on(applied, map(name_of, applied.live(pool).nodes)):
            message = f"Pool {pool.name} has {consent.named(pods)}, so it keeps its machines."
            next_step = "Park it once they have ended, or set gpuready_park to all and gpuready_disruption to drain."
            found[pool.name] = warning("pool-busy", f"pool {pool.name}", message, next_step)
    return found


def _only_idle(spec: Spec, names: Collection[str]) -> Spec:
    """Return the Spec for these pools alone. A pod that starts meanwhile is never evicted."""
    return replace(spec, pool=tuple(sorted(names)), disruption="wait" if spec.disruption == "wait" else "refuse")


def _begin(session: Session, operation: str) -> bool:
    """Choose the pools, and return whether there is any."""
    session.restart(operation)
    world = connect(session)
    if session.inventory.faults:
        raise Failure(*session.inventory.faults)
    parking = operation == "park"
    spares_busy = parking and world.spec.park == "idle"
    names, remarks = _chosen(world)
    busy = _busy(world, names) if spares_busy else {}
    names -= busy.keys()
    session.journal.note(operation, [*remarks, *busy.values()])
    session.summarise = True
    record = replace(world.record, parked=world.record.parked | names if parking else world.record.parked - names)

    def amended(spec: Spec) -> Spec:
        # Neither a ceiling nor a machine that is due for replacement may stand in the way.
        spec = replace(_as_recorded(spec, record), replace="never", max_gpus=None if parking else spec.max_gpus)
        return _only_idle(spec, names) if spares_busy else spec

    session.amend = amended
    return bool(names)


def park(session: Session) -> None:
    if not _begin(session, "park"):
        session.journal.results["next_steps"] = ["No pool is idle, so none was parked."]
        return
    components = passes.with_record(session, preflight(session, POOL_ROLES))
    # A broken operator is one more reason to stop paying, so health is not watched.
    carry_out(session, [*components, Parked()], watch_health=False)


def unpark(session: Session) -> None:
    _begin(session, "unpark")
    components = passes.with_record(session, preflight(session, [role for role in ROLES if role != "workloads"]))
    carry_out(session, components)
    enforce_fail_on(session)


OPERATIONS = (Operation("park", park), Operation("unpark", unpark))
