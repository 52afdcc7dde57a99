"""`teardown`: removes what we made, one stage at a time, each finished before the next begins.

Machines go first, as they cost money. Then each component goes in reverse order, so that a custom resource is gone
before the operator that must clear its finalizer. The record goes last, so that a killed run can be finished.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ..core import consent, sweep
from ..core.component import Component
from ..core.platform import NODES
from ..core.record import Recorder
from ..core.world import World
from ..engine import approval, identity, passes
from ..engine import plan as planning
from ..engine.preflight import connect, permissions
from ..engine.session import Session
from ..model.compat import override
from ..model.findings import Failure, Finding, Unknown, error, skipped
from ..model.kinds import CLUSTER, Kind
from ..model.labels import POOL
from ..model.objects import labels_of, name_of, namespace_of
from ..model.steps import Apply, Need, Result, Step, Write
from ..model.text import some
from ..spec.inventory import Inventory
from ..spec.model import Spec
from .base import Operation
from .stages import POOL_ROLES, carry_out

# Removing anything of these can take the GPUs from nodes that stay.
_STACK_ROLES = {"gke_cluster", "nfd", "gpu_operator", "cluster_policy", "intel_gpu"}
_WITHOUT_RECORD = "The record was lost, so workloads may be left. Look for the label gpuready/workload."


@dataclass
class Stage(Component):
    name: str
    plan: Callable[[World], Iterable[Step]]
    owner: Component | None = None
    optional: bool = False  # the inventory does not ask for its component, so this user may lack the rights to look

    @override
    def steps(self, world: World) -> Iterator[Step]:
        try:
            yield from self.plan(world)
        except Unknown as gap:
            if not self.optional:
                raise
            yield skipped(self.name, f"{gap.findings[0].object}: {gap.findings[0].message}")


class Plan:
    def __init__(self, components: Sequence[Component], wanted: Sequence[Component], before: World) -> None:
        self.ledger = sweep.Ledger()
        self.everywhere = False  # whether GPU pods outside our machines are hit too
        self._components, self._wanted = components, wanted
        self._needs = {each.name: list(each.needs(before)) for each in components}

    def stages(self) -> list[list[Stage]]:
        """Return the teardown's stages in order. Those in one list run together."""
        pools = [
            self._gated(each.name, partial(_without_creating, each))
            for each in self._wanted
            if each.roles[0] in POOL_ROLES and ("pools" in each.records or each.roles[0] != "gke_cluster")
        ]
        inside = [each for each in reversed(self._components) if each.roles[0] != "gke_cluster"]
        around = [each for each in reversed(self._components) if each not in inside]
        order = [*inside, *around]
        removals = {
            each.name: self._removal(each, order[index + 1 :], each in inside) for index, each in enumerate(order)
        }
        rest = [
            *(stage for each in inside for stage in removals[each.name]),
            Stage("uncordon", consent.release_all),
            Stage("namespaces", partial(sweep.namespaces, self.ledger)),
            *(stage for each in around for stage in removals[each.name]),
            Stage("record", partial(sweep.home, self.ledger)),
        ]
        return [[Stage("consent", self._consent)], pools, *([stage] for stage in rest)]

    def _removal(self, component: Component, later: Sequence[Component], gated: bool) -> list[Stage]:
        """Return a component's removal and sweep stages. A kind that several components make is swept with the last."""
        left = {need.kind for each in later for need in self._needs[each.name] if "delete" in need.verbs}
        own = dict.fromkeys(need.kind for need in self._needs[component.name] if "delete" in need.verbs)
        deletable = [need for needs in self._needs.values() for need in needs if "delete" in need.verbs]
        needs: list[Need] = [need for kind in own if kind not in left for need in deletable if need.kind == kind]
        plans: dict[str, Callable[[World], Iterable[Step]]] = {
            f"{component.name} removal": lambda world: self.ledger.noting(component.removal(world)),
            f"{component.name} sweep": partial(sweep.labelled, self.ledger, needs),
        }
        stages = (self._gated(name, plan) if gated else Stage(name, plan) for name, plan in plans.items())
        return [replace(stage, owner=component, optional=component not in self._wanted) for stage in stages]

    def _gated(self, name: str, plan: Callable[[World], Iterable[Step]]) -> Stage:
        """Return a stage that checks the disruption policy before each write, since a GPU pod may start at any time."""

        def steps(world: World) -> list[Step]:
            planned = list(plan(world))
            writes = not world.run.preview and any(isinstance(step, Write) for step in planned)
            return (self._consent(world) if writes else []) or planned

        return Stage(name, steps)

    def _consent(self, world: World) -> list[Step]:
        if NODES not in world.platform.traits:
            return []
        staying = {None, *(pool.name for pool in world.spec.all_pools if pool.node_selector)}
        bought = {name for name, node in world.nodes.items() if labels_of(node).get(POOL) not in staying}
        hit = sorted(world.nodes if self.everywhere else bought - world.platform.foreign_nodes(world))
        return consent.vacate(world, consent.TEARDOWN, hit, f"host {world.run.host}", "Teardown")


def _without_creating(component: Component, world: World) -> Iterator[Step]:
    for step in component.steps(world):
        if not isinstance(step, Apply) or world.source(step.kind.api).get(
            step.kind, name_of(step.obj), namespace_of(step.obj)
        ):
            yield step


def _refusals(session: Session) -> Iterator[Finding]:
    spec, host = session.spec, session.task.host
    yield from session.inventory.faults
    if spec.snapshot:
        yield error("invalid-input", "gpuready_snapshot", "Teardown cannot work from saved files.", "Leave it unset.")
    if spec.confirm != host and not (session.task.check and not spec.confirm):
        said = f"gpuready_confirm is {spec.confirm}" if spec.confirm else "gpuready_confirm is not set"
        message = f"{said}, and teardown deletes machines and operators only where it is the host's name, {host}."
        next_step = f"See what would go with --check, then add -e gpuready_confirm={host}."
        yield error("confirm-needed", "gpuready_confirm", message, next_step)


def _all_absent(spec: Spec) -> Spec:
    pools = {pool.name: {**pool.settings, "state": "absent"} for pool in spec.all_pools}
    settings = {name: value for name, value in spec.settings.items() if name != "min_workers"}
    return replace(Spec.of(Inventory({**settings, "pools": pools})), declared=spec.declared, pool=(), replace="never")


def _is_wanted(component: Component, world: World) -> bool:
    try:
        return component.wanted(world)
    except Unknown:
        return False


def _out_of_reach(session: Session, world: World, components: Sequence[Component]) -> set[Kind]:
    """Return the cluster-wide kinds that this user may not remove, and that no run needs the rights to."""
    needs = [need for each in components for need in each.needs(world) if "delete" in need.verbs]
    optional = [Need(need.kind, ("list", "delete")) for need in needs if need.optional and not need.kind.namespaced]
    return {need.kind for need in session.backend(CLUSTER).denied(optional)} if optional else set()


def teardown(session: Session) -> None:
    session.restart("teardown")
    if refusals := list(_refusals(session)):
        raise Failure(*refusals)
    before = connect(session)
    faults = list(identity.rivals(session))
    if others := [pool.name for pool in before.spec.pools if not before.spec.chooses(pool.name)]:
        message = f"Teardown removes every pool, {some(others)} too."
        faults.append(error("invalid-input", "gpuready_pool", message, "To remove one pool, give it state: absent."))
    absent = _all_absent(before.spec)
    session.amend = lambda spec: absent  # it must outlast the record, which says what is unmanaged
    components, after = session.components(), session.world(preview=True)
    wanted = [each for each in components if _is_wanted(each, after if each.roles[0] in POOL_ROLES[1:] else before)]
    if faults := [*faults, *permissions(session, before, [Recorder(()), *wanted])]:
        raise Failure(*faults)
    plan = Plan(components, wanted, before)
    plan.ledger.out_of_reach = _out_of_reach(session, before, components)
    stages = plan.stages()
    flat = [stage for together in stages for stage in together]
    _rehearse(session, plan, flat)
    planning.show(session)
    approval.enforce(session)
    plan.ledger.spared.clear()
    session.summarise = True
    for together in [flat] if session.task.check else stages:
        carry_out(session, together, watch_health=False)
    if not session.task.check:
        closing = [plan.ledger.summary(), *([_WITHOUT_RECORD] if before.record.lost else [])]
        carry_out(session, [Stage("done", lambda world: [Result({"next_steps": closing})])])


def _rehearse(session: Session, plan: Plan, stages: Sequence[Stage]) -> None:
    """Refuse before the first write, learn whose GPUs will stop, and work out the plan's id and effects."""
    gate, *rest = stages
    outcome = passes.preview(session, rest, [])
    stack = {stage.name for stage in rest if stage.owner and stage.owner.roles[0] in _STACK_ROLES}
    plan.everywhere = any(made.component in stack and not made.write.routine for made in outcome.made)
    drained = passes.preview(session, [gate], [])
    refused = drained.errors
    if errors := [*refused, *(each for each in outcome.errors if not (refused and each.id == refused[0].id))]:
        raise Failure(*errors)
    whole = replace(outcome, made=[*drained.made, *outcome.made], effects=[*drained.effects, *outcome.effects])
    planning.add(session, ["teardown"], whole, session.world(preview=True).spec)


OPERATIONS = (Operation("teardown", teardown),)
