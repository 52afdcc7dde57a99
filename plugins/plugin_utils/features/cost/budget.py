"""The pools' machines before and after a plan, with their prices."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ...core.holdings import Forecast, Holding, each_in_place, recorded
from ...core.world import World
from ...model.prices import Offer, Places, Price, is_upper_bound
from ...model.steps import Effect

OWN_PRICE = "the pool's price"


@dataclass(frozen=True)
class Total:
    """A sum over machines, some of whose figures may be unknown."""

    known: float = 0.0
    lacking: frozenset[Offer] = frozenset()

    def __add__(self, other: "Total") -> "Total":
        return Total(round(self.known + other.known, 6), self.lacking | other.lacking)

    @property
    def value(self) -> float | None:
        return None if self.lacking else self.known


def total(places: Places, figure: Callable[[Offer], float | None]) -> Total:
    """Return the sum over places, each with the largest figure of its offers."""
    result = Total()
    for offers, count in (+places).items():
        figures = {offer: figure(offer) for offer in offers}
        lacking = frozenset(offer for offer, each in figures.items() if each is None)
        result += Total(count * max(each or 0 for each in figures.values()), lacking)
    return result


def _described_price(world: World, holdings: Mapping[str, Holding], offer: Offer) -> float | None:
    """Return the `price` that was given for a machine of this very type and market."""
    own = holdings[offer.pool].own if offer.pool in holdings else offer
    return _pool_price(world, offer) if offer.kind == own.kind else None


def _stand_in(world: World, offer: Offer) -> float | None:
    """Return the price of a machine that has no list price: what the last run gave its type, or else the pool's."""
    earlier = recorded(world, offer.pool)
    pool = next((pool for pool in world.spec.all_pools if pool.name == offer.pool), None)
    if not (earlier and pool) or earlier.price is None or pool.settings.get("price") is False:
        return _pool_price(world, offer)
    return earlier.price if earlier.instance_type == offer.instance_type != pool.instance_type else pool.price


def _pool_price(world: World, offer: Offer) -> float | None:
    return next((pool.price for pool in world.spec.all_pools if pool.name == offer.pool), None)


def priced(world: World, holdings: Mapping[str, Holding], offers: Iterable[Offer], ask: bool) -> dict[Offer, Price]:
    """Return each offer's price. A pool's `price` also stands in for its other types where they have no list price."""
    given = {offer: _described_price(world, holdings, offer) for offer in offers}
    listed = world.platform.prices(world, [offer for offer, usd in given.items() if usd is None and offer.market], ask)
    prices = {}
    for offer, usd in given.items():
        price = listed.get(offer, Price(None))
        own = usd if usd is not None or price.usd is not None else _stand_in(world, offer)
        prices[offer] = price if own is None else Price(own, OWN_PRICE)
    return prices


class Budget:
    """With no forecasts and effects, it describes the pools as they stand. `ask` allows a lookup of prices."""

    def __init__(
        self, world: World, forecasts: Iterable[Forecast] = (), effects: Sequence[Effect] = (), ask: bool = False
    ) -> None:
        self.world, self.effects = world, effects
        self.holdings = world.platform.holdings(world)
        self.forecasts = {each.pool: each for each in forecasts if each.pool in self.holdings}
        self.before = each_in_place(offer for each in self.holdings.values() for offer in each.billing)
        self._staying = {name: offer for each in self.holdings.values() for name, offer in each.staying.items()}
        self._ask = ask

    def offer_of(self, effect: Effect) -> Offer | None:
        """Return what is bought or deleted; None if it is no pool's machine."""
        holding = self.holdings.get(effect.object.removeprefix("pool "))
        if effect.offer and not effect.offer.market:  # only its zone is known
            return replace(holding.own, zone=effect.offer.zone) if holding else None
        return effect.offer or self._staying.get(effect.object) or (holding.own if holding else None)

    def after_of(self, pool: str) -> Places:
        going = {effect.object for effect in self.effects if effect.action == "delete"}
        left = Counter(offer for name, offer in self.holdings[pool].staying.items() if name not in going)
        for effect in sorted(self.effects, key=lambda effect: effect.action != "buy"):
            if effect.object == f"pool {pool}" and (offer := self.offer_of(effect)):
                if effect.action == "buy":
                    left[offer] += effect.count
                elif effect.action == "delete":  # the platform chooses which
                    left -= Counter(sorted(left.elements(), key=lambda each: each != offer)[: effect.count])
        return each_in_place(left.elements())

    @cached_property
    def after(self) -> Places:
        return sum(map(self.after_of, self.holdings), Counter())

    def most_of(self, pool: str) -> Places:
        if self.world.run.mode.removes_all:
            return self.after_of(pool)
        return (self.forecasts.get(pool) or self.holdings[pool]).most

    @cached_property
    def most(self) -> Places:
        return sum(map(self.most_of, self.holdings), Counter())

    @cached_property
    def prices(self) -> dict[Offer, Price]:
        on_the_way = (places for each in self.forecasts.values() for places in (each.meanwhile, *each.purchases))
        every = (self.before, self.after, self.most, *on_the_way, *(each.most for each in self.holdings.values()))
        offers = {offer for places in every for place in +places for offer in place}
        offers.update(filter(None, map(self.offer_of, self.effects)))
        return priced(self.world, self.holdings, offers, self._ask)

    def cost(self, places: Places) -> Total:
        return total(places, lambda offer: self.prices[offer].usd)

    def is_rough(self, offer: Offer) -> bool:
        return is_upper_bound(offer, self.prices[offer])

    def why_unbilled(self, effect: Effect) -> str:
        """Return why a machine that is deleted costs nothing now; empty if it is billed."""
        return next(filter(None, (each.unbilled.get(effect.object) for each in self.holdings.values())), "")

    def cost_now(self, pool: str) -> Total:
        return self.cost(each_in_place(self.holdings[pool].billing))
