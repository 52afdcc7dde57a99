"""EC2's list prices, from the Pricing API and the spot price history, within one deadline."""

import json
import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any

from ..model.objects import Obj, dig
from ..model.prices import ON_DEMAND, SPOT

SECONDS = 5  # for all calls together, with the search for credentials
_PLAUSIBLE = (0.01, 10_000)  # USD an hour for a GPU machine
_PRICING_REGIONS = {"eu": "eu-central-1", "ap": "ap-south-1"}  # and us-east-1. Each has every region's prices
_MOST_PAGES = 10
_Quote = tuple[str, str, float]  # an instance type, a zone or nothing for the whole region, and the price


def _amount(text: str) -> float:
    if not _PLAUSIBLE[0] <= float(text) <= _PLAUSIBLE[1]:
        raise ValueError(text)
    return float(text)


def _items(call: Callable[..., Obj], key: str, **arguments: Any) -> Iterator[Any]:
    for _ in range(_MOST_PAGES):
        page = call(**arguments)
        yield from page[key]
        if not page.get("NextToken"):
            return
        arguments["NextToken"] = page["NextToken"]
    raise ValueError("The pages do not end.")


def _on_demand(pricing: Any, region: str, instance_type: str) -> list[_Quote]:
    is_metal = ".metal" in instance_type
    wanted = {
        "instanceType": instance_type,
        "regionCode": region,
        "operatingSystem": "Linux",
        "preInstalledSw": "NA",
        "capacitystatus": "Used",
        "marketoption": "OnDemand",
        "tenancy": "Dedicated" if is_metal else "Shared",
        "productFamily": "Compute Instance (bare metal)" if is_metal else "Compute Instance",
    }
    filters = [{"Type": "TERM_MATCH", "Field": key, "Value": value} for key, value in wanted.items()]
    amounts: list[float] = []
    for text in _items(pricing.get_products, "PriceList", ServiceCode="AmazonEC2", Filters=filters):
        product = json.loads(text)
        if product["product"]["attributes"]["instanceType"] != instance_type:
            raise ValueError("The answer is about another instance type.")
        for term in product["terms"]["OnDemand"].values():
            amounts += (_amount(each["pricePerUnit"]["USD"]) for each in term["priceDimensions"].values())
    return [(instance_type, "", max(amounts))] if amounts else []


def _spot(ec2: Any, instance_types: Sequence[str]) -> list[_Quote]:
    """Return each zone's prices with the latest last."""
    history = _items(
        ec2.describe_spot_price_history,
        "SpotPriceHistory",
        InstanceTypes=list(instance_types),
        ProductDescriptions=["Linux/UNIX", "Linux/UNIX (Amazon VPC)"],
        StartTime=datetime.now(UTC),
    )
    in_order = sorted(history, key=lambda each: each["Timestamp"])
    return [(each["InstanceType"], each["AvailabilityZone"], _amount(each["SpotPrice"])) for each in in_order]


def _reason(problem: Exception, action: str) -> str:
    """Return why a call failed, in a few words that quote nothing of the answer but its error code."""
    from botocore import exceptions

    code = str(dig(getattr(problem, "response", None), "Error", "Code", default=""))
    if code.replace(".", "").isalnum() and len(code) < 60:
        return f"AWS answered {action} with {code}"
    if isinstance(problem, exceptions.ReadTimeoutError | exceptions.ConnectTimeoutError):
        return f"AWS did not answer within {SECONDS} seconds"
    if isinstance(problem, exceptions.BotoCoreError):
        return f"{action} failed with {type(problem).__name__}"
    return f"the answer to {action} made no sense"


class _Lookup:
    """Makes the calls side by side in daemon threads, as no timeout of boto3's covers DNS, credentials or a trickle."""

    def __init__(self, region: str, on_demand: Sequence[str], spot: Sequence[str]) -> None:
        self._region, self._on_demand, self._spot = region, on_demand, spot
        self._answers: queue.SimpleQueue[tuple[str, list[_Quote] | str]] = queue.SimpleQueue()

    def _call(self, market: str, action: str, call: Callable[[], list[_Quote]]) -> None:
        try:
            self._answers.put((market, call()))
        except Exception as problem:  # botocore passes on what its parsers raise
            self._answers.put((market, _reason(problem, action)))

    def _calls(self, boto3: Any) -> list[tuple[str, str, Callable[[], list[_Quote]]]]:
        from botocore.config import Config

        session = boto3.Session()  # of its own, as this thread may outlive the lookup
        if session.get_credentials() is None:
            return []
        config = Config(connect_timeout=SECONDS, read_timeout=SECONDS, retries={"total_max_attempts": 1})
        calls: list[tuple[str, str, Callable[[], list[_Quote]]]] = []
        if self._on_demand:
            where = _PRICING_REGIONS.get(self._region.partition("-")[0], "us-east-1")
            ask = partial(_on_demand, session.client("pricing", region_name=where, config=config), self._region)
            calls += ((ON_DEMAND, "pricing:GetProducts", partial(ask, each)) for each in self._on_demand)
        if self._spot:
            ec2 = session.client("ec2", region_name=self._region, config=config)
            calls.append((SPOT, "ec2:DescribeSpotPriceHistory", partial(_spot, ec2, self._spot)))
        return calls

    def _start(self, boto3: Any) -> None:
        try:
            calls, reason = self._calls(boto3), "there are no AWS credentials"
        except Exception as problem:  # a credential helper may raise anything
            calls, reason = [], f"the AWS credentials or settings could not be read ({type(problem).__name__})"
        for call in calls:
            threading.Thread(target=self._call, args=call, daemon=True).start()
        if not calls:
            for market in self._markets():
                self._answers.put((market, reason))

    def _markets(self) -> list[str]:
        """Return the market of each call."""
        return [ON_DEMAND for _ in self._on_demand] + ([SPOT] if self._spot else [])

    def run(self, boto3: Any) -> Obj:
        deadline, awaited = time.monotonic() + SECONDS, self._markets()
        threading.Thread(target=self._start, args=(boto3,), daemon=True).start()
        found: Obj = {"usd": {}, "gaps": {}}
        while awaited:
            try:
                market, answer = self._answers.get(timeout=max(0, deadline - time.monotonic()))
            except queue.Empty:
                market, answer = awaited[0], f"AWS did not answer within {SECONDS} seconds"
            awaited.remove(market)
            if isinstance(answer, str):
                found["gaps"].setdefault(market, answer)
            else:
                found["usd"] |= {key(market, instance_type, zone): usd for instance_type, zone, usd in answer}
        return found


def key(market: str, instance_type: str, zone: str) -> str:
    return f"{market} {instance_type} {zone if market == SPOT else ''}"


def look_up(region: str, on_demand: Sequence[str], spot: Sequence[str]) -> Obj:
    """Return the prices that came in time as `usd`, by `key`, and as `gaps` why a market lacks some."""
    try:
        import boto3
    except ImportError:
        return {"usd": {}, "gaps": dict.fromkeys((ON_DEMAND, SPOT), "boto3 is not installed")}
    return _Lookup(region, on_demand, spot).run(boto3)
