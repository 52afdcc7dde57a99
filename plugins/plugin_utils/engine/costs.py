"""Prices a run: the plan's summary and ceiling, and the report's costs and versions."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from ..core.component import Component
from ..core.holdings import each_in_place
from ..core.world import Run, World
from ..features.cost import ceiling, own_price, summary, versions, wording
from ..features.cost.budget import Budget, priced, total
from ..model.findings import Failure, Finding, error
from ..model.objects import Obj
from ..model.prices import Offer
from ..model.steps import Effect
from ..spec.record import Record
from .session import Session


@dataclass
class _Costs:
    summary: list[str] = field(default_factory=list)  # its body; empty if there is nothing to approve
    pools: dict[str, float | None] = field(default_factory=dict)  # what each costs now
    before: list[Obj] | None = None  # the machines that billed when the run began
    closing: str = ""  # a line for the end of the run


def _budget(world: World, components: Sequence[Component], effects: Sequence[Effect], ask: bool) -> Budget:
    return Budget(world, [forecast for each in components for forecast in each.forecasts(world)], effects, ask)


def _keep(session: Session, budget: Budget) -> None:
    """Put a budget into the report. The cost before is that of the run's first look."""
    results, state = session.journal.results, session.journal.memo.of(_Costs)
    before = budget.cost(budget.before).value
    if state.before is None:
        state.before = [asdict(offer) for each in budget.holdings.values() for offer in each.billing]
    elif "cost" in results:
        before = results["cost"]["before"]
    if budget.holdings or "cost" in results:  # with no pool, as in a sandbox, nothing is known
        after, most = budget.cost(budget.after).value, budget.cost(budget.most).value
        results["cost"] = {"before": before, "after": after, "most": most}
    if budget.prices or "prices" not in results:  # once all is parked, the cost before still has its sources
        results["prices"] = wording.basis(budget.prices)
    state.pools = {name: budget.cost_now(name).value for name in budget.holdings}


def _ends_at_once(session: Session) -> bool:
    """Return whether the run ends before machines come and go, so that the plan's figures are its result."""
    return session.task.check or not (session.spec.wait or session.journal.failed)


def _saving(session: Session, budget: Budget) -> str:
    before = [Offer(**each) for each in session.journal.memo.of(_Costs).before or ()]
    left = budget.after if _ends_at_once(session) else budget.before
    gone = each_in_place(before) - left
    prices = priced(budget.world, budget.holdings, {offer for place in gone for offer in place}, ask=False)
    cost = total(gone, lambda offer: 0 if wording.is_committed(offer) else prices[offer].usd)
    return wording.saving(gone, cost, prices, done=not session.task.check) if gone else ""


def _summary(
    session: Session, world: World, budget: Budget | None, components: Sequence[Component], effects: Sequence[Effect]
) -> list[str]:
    if world.run.mode.only_shrinks:
        return summary.lines(budget, effects, [], {})
    operators = versions.operators(world, components)
    numbers, drivers = versions.drivers(world, operators, any("driver" in each.records for each in components))
    if session.task.check:
        own = {vendor.operator for vendor in world.platform.vendors}
        now, operator = versions.running(world), next((each.then for each in operators if each.name in own), "")
        planned = {"operator": operator or now["operator"], "driver": ", ".join(numbers) or None}
        session.journal.results["versions"] = now | planned  # type: ignore[typeddict-item]
    return summary.lines(budget, effects, operators, drivers)


def price_plan(
    session: Session, world: World, components: Sequence[Component], effects: Sequence[Effect], changes: bool
) -> list[Finding]:
    """Work out a plan's costs and summary, and return the ceiling's findings. A cloud is asked only if it `changes`."""
    state, budget = session.journal.memo.of(_Costs), None
    try:
        budget = _budget(world, components, effects, ask=changes)
        _keep(session, budget)
        found = [*own_price.warnings(budget), *ceiling.faults(budget)]
        state.closing = _saving(session, budget) if world.run.mode.parks and _ends_at_once(session) else ""
    except Failure as failure:
        budget, found = None, []
        if world.spec.max_cost is not None and any(effect.action == "buy" for effect in effects):
            message = f"The pools' machines cannot be read, so {ceiling.VARIABLE} cannot be checked."
            found = [error("price-unknown", ceiling.VARIABLE, message, "Fix the cause, and rerun.", str(failure))]
    state.summary = _summary(session, world, budget, components, effects) if changes else []
    return found


def check_unplanned(world: World, components: Sequence[Component]) -> list[Finding]:
    """Return the ceiling's findings for manifests that somebody else will apply."""
    if world.spec.max_cost is None:
        return []
    budget = _budget(world, components, (), ask=True)
    return [*own_price.warnings(budget), *ceiling.faults(budget)]


def summary_lines(session: Session) -> list[str]:
    body, plan = session.journal.memo.of(_Costs).summary, session.journal.plan
    approve = f". To apply only this, add -e gpuready_approved_plan={plan}" if session.task.check else ""
    return [f"Summary of plan {plan}{approve}", *body] if body else []


def _survey(session: Session) -> None:
    """Price the nodes that a diagnosis has found. It reads no record, so its pools are not the inventory's."""
    journal, state = session.journal, session.journal.memo.of(_Costs)
    run = Run(journal.run, session.task.host, journal.operation, preview=True)
    world = World(session.spec, Record(), session.platform, run, lambda api: session.backend(api).snapshot)
    journal.results["versions"] = versions.running(world)
    pools = {node["name"]: pool["name"] for pool in journal.results.get("pools", ()) for node in pool["node_states"]}
    if not pools:
        return
    selecting = {pool.name for pool in world.spec.pools if pool.node_selector}
    bought = world.platform.bought_as(world, {node: pool for node, pool in pools.items() if pool not in selecting})
    offers = [bought.get(node) or Offer(pool) for node, pool in pools.items()]
    prices = priced(world, {}, offers, ask=False)
    for name in set(pools.values()):
        own = each_in_place(offer for offer in offers if offer.pool == name)
        state.pools[name] = total(own, lambda offer: prices[offer].usd).value
    cost = total(each_in_place(offers), lambda offer: prices[offer].usd).value
    journal.results["cost"] = {"before": cost, "after": cost, "most": None}
    journal.results["prices"] = wording.basis(prices)


def settle(session: Session) -> None:
    """At the end of a run, put what runs now in the place of what was planned. No cloud is asked."""
    journal, state = session.journal, session.journal.memo.of(_Costs)
    if journal.mode.only_reads and not journal.mode.writes_files:
        _survey(session)
        return
    world = session.world(preview=True)
    if not (session.task.check and "versions" in journal.results):
        journal.results["versions"] = versions.running(world)
    if journal.mode.only_reads or _ends_at_once(session):
        return
    budget = Budget(world)
    _keep(session, budget)
    now = budget.cost(budget.before)
    if "cost" in journal.results:
        journal.results["cost"]["after"] = now.value
    if journal.mode.parks:
        state.closing = _saving(session, budget)
    elif now.known and not journal.failed:
        billed = {offer: budget.prices[offer] for place in budget.before for offer in place}
        state.closing = f"The pools cost {wording.amount(now)} USD an hour{wording.qualifier(billed)}."


def closing_lines(session: Session) -> list[str]:
    state = session.journal.memo.of(_Costs)
    if session.task.check:
        return [] if session.journal.failed else [*summary_lines(session), *filter(None, [state.closing])]
    return [state.closing] if state.closing and (session.journal.changes or not session.journal.failed) else []


def pool_costs(session: Session) -> dict[str, float | None]:
    return session.journal.memo.of(_Costs).pools
