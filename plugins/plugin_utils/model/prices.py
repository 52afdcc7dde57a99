"""How a machine is bought, and what it costs."""

from collections import Counter
from dataclasses import dataclass

ON_DEMAND, SPOT = "on-demand", "spot"
RESERVED = "reserved"  # billed at the on-demand price, whether or not a machine runs
PREPAID = "prepaid"  # paid for in advance, so it has no price by the hour
DEDICATED = "dedicated"  # on hardware of its own, which the lists that are read do not price


@dataclass(frozen=True)
class Offer:
    """One machine of a pool, by all that decides its price."""

    pool: str
    instance_type: str = ""
    zone: str = ""
    market: str = ""  # empty for a node that its pool only selects
    gpus: int | None = None

    @property
    def kind(self) -> tuple[str, str]:
        return self.instance_type, self.market


# Room for machines, counted. Each place holds one machine, which may be any of the offers.
Places = Counter[frozenset[Offer]]


@dataclass(frozen=True)
class Price:
    usd: float | None  # for one machine and hour. None is unknown
    source: str = ""  # in words
    estimate: bool = False
    remark: str = ""  # a sentence on why there is no better figure


def is_upper_bound(offer: Offer, price: Price) -> bool:
    """Return whether a spot machine has the on-demand price, which is the only estimate that there is."""
    return offer.market == SPOT and price.estimate


def usd(amount: float | None) -> str:
    return "unknown" if amount is None else f"{amount:,.2f}"
