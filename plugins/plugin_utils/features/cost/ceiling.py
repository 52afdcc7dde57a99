"""`gpuready_max_cost`: refuses a plan that adds machines, if the pools could then cost more than that.

A plan that adds none is never refused: that would save nothing, and a price that has moved would stop every repair.
"""

from collections.abc import Iterator, Sequence

from ...core.ceiling import OverCost
from ...core.holdings import each_in_place, recorded
from ...core.platform import NODES
from ...model.findings import Finding, error, skipped, warning
from ...model.prices import SPOT, Offer, Places, usd
from ...model.text import some
from .budget import Budget, Total, total

VARIABLE = "gpuready_max_cost"


def _is_dearer(budget: Budget, new: Offer, old: Offer) -> bool:
    """Spot at the on-demand price costs less than it seems to, so leaving it counts as dearer."""
    if budget.is_rough(old) and new.market != SPOT:
        return True
    return (budget.prices[new].usd or 0) > (budget.prices[old].usd or 0)


def _buys_dearer(budget: Budget, now: Places, then: Places) -> bool:
    """Return whether a pool comes to buy a type or market that is dearer than all that it may have now."""
    before, after = ({offer for place in +places for offer in place} for places in (now, then))
    kinds = {offer.kind for offer in before}
    return any(all(_is_dearer(budget, new, old) for old in before) for new in after if new.kind not in kinds)


def _reaches_further(budget: Budget, name: str) -> bool:
    """Return whether the plan lets a pool have more machines than it may now, or dearer ones, without buying any."""
    world = budget.world
    pool = next((pool for pool in world.spec.pools if pool.name == name), None)
    if pool and pool.node_selector:
        earlier = recorded(world, name)
        return "record" in world.run.components and (earlier is None or earlier.node_selector != pool.node_selector)
    now, then = budget.holdings[name].most, budget.most_of(name)
    before, after = budget.cost(now), budget.cost(then)
    unpriced = {each.instance_type for each in after.lacking} - {each.instance_type for each in before.lacking}
    grows = then.total() > now.total() or after.known > before.known
    return grows or bool(unpriced) or _buys_dearer(budget, now, then)


def _purchases(budget: Budget, name: str) -> Sequence[Places]:
    """Return what a pool can hold each time that the plan has added to it."""
    forecast = budget.forecasts.get(name)
    if forecast and forecast.purchases:
        return forecast.purchases
    if any(effect.action == "buy" and effect.object == f"pool {name}" for effect in budget.effects):
        return [budget.most_of(name)]  # in place of an unhealthy machine, which goes first
    if _reaches_further(budget, name):
        return [forecast.meanwhile if forecast else budget.most_of(name)]
    return []


def _dearest(totals: Sequence[Total]) -> Total:
    return Total(max(each.known for each in totals), frozenset().union(*(each.lacking for each in totals)))


def _peak(budget: Budget, purchases: dict[str, Sequence[Places]]) -> Total:
    """Return the highest cost just after any purchase. Pools roll one at a time, and are resized all at once."""
    waiting = {}
    for name, holding in budget.holdings.items():
        meanwhile = budget.forecasts[name].meanwhile if name in budget.forecasts else each_in_place(holding.billing)
        waiting[name] = _dearest([budget.cost(meanwhile), budget.cost(budget.most_of(name))])
    peaks = []
    for name, moments in purchases.items():
        others = sum((each for other, each in waiting.items() if other != name), Total())
        peaks.append(others + _dearest(list(map(budget.cost, moments))))
    return _dearest(peaks)


def _unpriced(budget: Budget, lacking: frozenset[Offer]) -> Iterator[Finding]:
    for name in sorted({offer.pool for offer in lacking}):
        offers = [offer for offer in lacking if offer.pool == name]
        types = sorted({offer.instance_type for offer in offers} - {""})
        what = f"{some(types)} in pool {name}" if types else f"the nodes of pool {name}"
        message = f"The price of {what} is not known, so {VARIABLE} cannot be checked."
        next_step = f"Give pool {name} a price, in USD for one node and hour."
        why = " ".join(sorted({budget.prices[offer].remark for offer in offers})).strip()
        yield error("price-unknown", f"gpuready_pools.{name}.price", message, next_step, why)


def _over(budget: Budget, cost: Total, when: str) -> str:
    estimate = ", by estimate" if any(price.estimate for price in budget.prices.values()) else ""
    estimate += ", with spot at the on-demand price" if any(map(budget.is_rough, budget.prices)) else ""
    return f"{when} {usd(cost.known)} USD an hour{estimate}. The ceiling is {usd(budget.world.spec.max_cost)}."


def _shares(budget: Budget) -> str:
    costs = {name: budget.cost(budget.most_of(name)).known for name in budget.holdings}
    return some(f"{name} {usd(costs[name])}" for name in sorted(costs, key=lambda name: -costs[name]) if costs[name])


def _standing(budget: Budget, limit: float) -> Iterator[Finding]:
    """Warn about pools that are over the ceiling already, even without the spot machines that have no spot price."""
    most = budget.cost(budget.most)
    sure = total(budget.most, lambda offer: 0 if budget.is_rough(offer) else budget.prices[offer].usd)
    if sure.known > limit:
        budget.world.run.memo.of(OverCost).found = True
        next_step = "Make a pool smaller, or raise the ceiling. Until then, a plan that adds a machine is refused."
        yield warning("over-cost", VARIABLE, _over(budget, most, "The pools can cost"), next_step, _shares(budget))


def faults(budget: Budget) -> Iterator[Finding]:
    limit = budget.world.spec.max_cost
    if limit is None or budget.world.run.mode.only_shrinks:
        return
    if NODES not in budget.world.platform.traits:
        yield skipped(VARIABLE, "this platform has no pools of machines to price.")
        return
    purchases = {name: found for name in budget.holdings if (found := _purchases(budget, name))}
    if not purchases:
        yield from _standing(budget, limit)
        return
    most, peak = budget.cost(budget.most), _peak(budget, purchases)
    if lacking := most.lacking | peak.lacking:
        yield from _unpriced(budget, lacking)
    elif most.known > limit:
        has_choice = any(len({each.kind for each in place}) > 1 for place in +budget.most)
        who = "With the dearest type and market that each may buy, the pools" if has_choice else "The pools"
        message = _over(budget, most, f"{who} could cost")
        next_step = "Make a pool smaller or cheaper, give it the price that you pay, or raise the ceiling."
        yield error("too-costly", VARIABLE, message, next_step, _shares(budget))
    elif peak.known > limit:
        message = _over(budget, peak, "New machines would run side by side with old ones, and cost with them")
        surge = "set gpuready_replace to delete_first, " if budget.world.spec.replace == "surge" else ""
        next_step = f"Shrink or remove pools in one run and grow them in the next, {surge}or raise the ceiling."
        yield error("too-costly", VARIABLE, message, next_step)
