"""What EC2 machines cost: what AWS says, or else an estimate from the table."""

from collections.abc import Collection
from dataclasses import dataclass, field

from .....clients.aws_prices import key
from .....core.world import World
from .....hardware.aws_prices import DATE, ON_DEMAND_USD, REGION
from .....model.findings import Unknown
from .....model.kinds import EC2_PRICES
from .....model.objects import Obj, dig
from .....model.prices import DEDICATED, ON_DEMAND, PREPAID, RESERVED, SPOT, Offer, Price
from ...sets import sets

_LISTED_AS = {ON_DEMAND: ON_DEMAND, RESERVED: ON_DEMAND, SPOT: SPOT}
# The starts of regions that a list does not price in USD.
_UNLISTED = {ON_DEMAND: ("cn-", "us-gov-", "us-iso", "eu-iso", "eusc-"), SPOT: ("cn-", "eusc-")}


@dataclass
class _Answers:
    asked: list[str] = field(default_factory=list)  # each as a market and an instance type
    usd: dict[str, float] = field(default_factory=dict)
    gaps: dict[str, str] = field(default_factory=dict)  # by market: why AWS gave no price


def market(provider: Obj) -> str:
    if provider.get("marketType") == "CapacityBlock":
        return PREPAID
    if provider.get("spotMarketOptions") is not None or provider.get("marketType") == "Spot":
        return SPOT
    if dig(provider, "placement", "tenancy") in ("dedicated", "host"):
        return DEDICATED
    return RESERVED if provider.get("capacityReservationId") else ON_DEMAND


def _ask(world: World, offers: Collection[Offer], answers: _Answers) -> None:
    """Ask for what this run has not asked for. A market that has failed once is not tried again."""
    region, wanted = sets(world).region, {}
    for listed in (ON_DEMAND, SPOT):
        types = {each.instance_type for each in offers if _LISTED_AS.get(each.market) == listed}
        if region.startswith(_UNLISTED[listed]):
            answers.gaps[listed] = f"AWS lists no {listed} prices in USD for {region}"
        new = sorted(each for each in types if f"{listed} {each}" not in answers.asked)
        if new and region and listed not in answers.gaps:
            wanted[listed] = ",".join(new)
            answers.asked += (f"{listed} {each}" for each in new)
    try:
        for found in world.source("aws").find(EC2_PRICES, region, wanted) if wanted else ():
            answers.usd |= found["spec"]["usd"]
            answers.gaps |= found["spec"]["gaps"]
    except Unknown:
        answers.gaps |= dict.fromkeys(wanted, "AWS is not asked when the cluster is read from files")


def _price(offer: Offer, region: str, answers: _Answers) -> Price:
    if not (listed := _LISTED_AS.get(offer.market)):
        return Price(None, remark=f"A {offer.market} machine has no list price.")
    if amount := answers.usd.get(key(listed, offer.instance_type, offer.zone)):
        return Price(amount, "AWS's spot price history" if listed == SPOT else "AWS's Pricing API")
    remark = ""
    if gap := answers.gaps.get(listed):
        remark = f"No current price: {gap}."
    elif f"{listed} {offer.instance_type}" in answers.asked:
        remark = f"AWS lists no {listed} price for {offer.instance_type}."
    if offer.instance_type not in ON_DEMAND_USD:
        return Price(None, remark=remark)
    elsewhere = "" if region == REGION else f" (not {region or 'this region'})"
    source = f"a table of on-demand prices in {REGION}{elsewhere} on {DATE}"
    return Price(ON_DEMAND_USD[offer.instance_type], source, estimate=True, remark=remark)


def prices(world: World, offers: Collection[Offer], ask: bool) -> dict[Offer, Price]:
    answers = world.run.memo.of(_Answers)
    if ask:
        _ask(world, offers, answers)
    return {offer: _price(offer, sets(world).region, answers) for offer in offers}
