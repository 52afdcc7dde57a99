"""What is said of prices and costs, in the terminal and in the report."""

from collections.abc import Mapping, Sequence

from ...model.prices import PREPAID, RESERVED, Offer, Places, Price, is_upper_bound, usd
from ...model.report import Prices
from ...model.text import some
from .budget import OWN_PRICE, Total


def amount(cost: Total) -> str:
    """Return a cost in USD. One with an unknown part never looks complete."""
    return f"{usd(cost.known)} + unknown" if cost.lacking and cost.known else usd(cost.value)


def _sources(prices: Mapping[Offer, Price]) -> str:
    exact = sorted({price.source for price in prices.values() if price.usd is not None and not price.estimate})
    rough = sorted({price.source for price in prices.values() if price.estimate})
    named = " and ".join(filter(None, [", ".join(exact[:-1]), *exact[-1:]]))
    if not rough:
        return f"Prices are from {named}." if exact else ""
    estimates = f"estimates, from {' and '.join(rough)}."
    return f"Prices are from {named}; the rest are {estimates}" if exact else f"Prices are {estimates}"


def _has_rough_spot(prices: Mapping[Offer, Price]) -> bool:
    return any(is_upper_bound(offer, price) for offer, price in prices.items())


def _unknown(prices: Mapping[Offer, Price]) -> list[str]:
    return sorted({offer.pool for offer, price in prices.items() if price.usd is None})


def _pools(names: Sequence[str]) -> str:
    return f"pool{'s' if len(names) > 1 else ''} {some(names, 4)}"


def notes(prices: Mapping[Offer, Price]) -> list[str]:
    """Return at most three lines: where the prices come from, what they leave out, and what is missing."""
    listed = any(price.usd is not None and price.source != OWN_PRICE for price in prices.values())
    scope = "List prices are for the machine alone: no disk, discount or subscription." if listed else ""
    scope += " Spot is counted at the on-demand price, which is an upper bound." if _has_rough_spot(prices) else ""
    gaps = sorted({price.remark for price in prices.values()} - {""})[:2]
    if unknown := _unknown(prices):
        gaps.append(f"No price is known for {_pools(unknown)}: set price in the inventory.")
    return list(filter(None, [_sources(prices), scope, " ".join(gaps)]))


def basis(prices: Mapping[Offer, Price]) -> Prices:
    estimate = any(price.estimate for price in prices.values())
    return {"estimate": estimate, "unknown": _unknown(prices), "note": " ".join(notes(prices))}


def qualifier(prices: Mapping[Offer, Price]) -> str:
    """Return the words that follow a cost which stands alone."""
    if _has_rough_spot(prices):
        return " (an estimate for the machines alone, with spot at the on-demand price, which is an upper bound)"
    if any(price.estimate for price in prices.values()):
        return " (an estimate, from list prices for the machines alone)"
    listed = any(price.usd is not None and price.source != OWN_PRICE for price in prices.values())
    return " (list prices, for the machines alone)" if listed else ""


def saving(gone: Places, cost: Total, prices: Mapping[Offer, Price], done: bool) -> str:
    """Return what parking saves. `cost` is that of the machines that go, without those that are paid for anyway."""
    if cost.lacking:
        pools = _pools(sorted({offer.pool for offer in cost.lacking}))
        known = f"{usd(cost.known)} USD an hour{qualifier(prices)}, and " if cost.known else ""
        figure = f"{known}an unknown amount for {pools}, with no known price"
    else:
        figure = f"{usd(cost.known)} USD an hour{qualifier(prices)}"
    committed = sorted({offer.pool for place in gone for offer in place if is_committed(offer)})
    anyway = f" The reservation of {_pools(committed)} is paid for all the same." if committed else ""
    return f"Parking {'saves' if done else 'would save'} {figure}.{anyway}"


def is_committed(offer: Offer) -> bool:
    return offer.market in (RESERVED, PREPAID)
