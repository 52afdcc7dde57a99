"""The Price List API's GetProducts for EC2, and EC2's DescribeSpotPriceHistory."""

import functools
import json
import time
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import Any

from lab.hardware import INSTANCES, Hardware
from lab.objects import digest
from lab.standins.ec2 import Ec2, offerings
from lab.standins.ec2_prices import REGIONS
from lab.standins.ec2_reservations import timestamp

Spoil = Callable[[str], str]  # what becomes of a price on its way into an answer

# operatingSystem and preInstalledSw: the licence's USD an hour for each vCPU, and the billing operation
_SOFTWARE = {
    ("Windows", "NA"): (0.046, "RunInstances:0002"),
    ("Linux", "SQL Web"): (0.0169, "RunInstances:0200"),
    ("Linux", "NA"): (0.0, "RunInstances"),
    ("RHEL", "NA"): (0.0144, "RunInstances:0010"),
}
_SPOT_LICENCES = {"Windows": 0.046, "Linux/UNIX": 0.0, "Red Hat Enterprise Linux": 0.0144}
_TENANCIES = {"Host": 0.0, "Dedicated": 1.1, "Shared": 1.0}  # on a Dedicated Host it is the host that is billed
_STATUSES = {"AllocatedCapacityReservation": 0.0, "UnusedCapacityReservation": 1.0, "Used": 1.0}
_MATCHES: dict[str, Callable[[str, str], bool]] = {
    "TERM_MATCH": lambda held, asked: held.lower() == asked.lower(),
    "EQUALS": lambda held, asked: held == asked,
    "CONTAINS": lambda held, asked: asked in held,
    "ANY_OF": lambda held, asked: held in asked.split(","),
    "NONE_OF": lambda held, asked: held not in asked.split(","),
}


class PricingError(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def get_products(ec2: Ec2, request: Mapping[str, Any], spoil: Spoil = str) -> dict[str, Any]:
    filters, size = request.get("Filters", []), request.get("MaxResults", 100)
    token = request.get("NextToken", "0")
    if "ServiceCode" not in request or request.get("FormatVersion", "aws_v1") != "aws_v1" or not 1 <= size <= 100:
        raise PricingError("InvalidParameterException", "Input parameters are invalid.")
    if any(each.get("Type") not in _MATCHES or not {"Field", "Value"} <= set(each) for each in filters):
        raise PricingError("InvalidParameterException", "Input parameters are invalid.")
    if not token.isdigit():
        raise PricingError("InvalidNextTokenException", "The pagination token is invalid.")

    def passes(fields: Mapping[str, str]) -> bool:
        """Judges by the filters on these fields alone. A field's name may be in any case."""
        held = {name.lower(): value for name, value in fields.items()}
        asked = [each for each in filters if each["Field"].lower() in held]
        return all(_MATCHES[each["Type"]](held[each["Field"].lower()], each["Value"]) for each in asked)

    named = {each["Field"].lower() for each in filters}
    found = [
        (fields, usd)
        for fields, usd in (_products(ec2, passes) if request["ServiceCode"] == "AmazonEC2" else ())
        if named <= set(map(str.lower, fields)) and passes(fields)
    ]
    start = int(token)
    return {
        "FormatVersion": "aws_v1",
        "PriceList": [json.dumps(_document(fields, usd, spoil)) for fields, usd in found[start : start + size]],
        **({"NextToken": str(start + size)} if found[start + size :] else {}),
    }


@functools.cache
def _sold_in(region: str) -> list[str]:
    return sorted({name for name, _ in offerings(region)} & set(INSTANCES))


def _products(ec2: Ec2, passes: Callable[[Mapping[str, str]], bool]) -> Iterator[tuple[dict[str, str], float]]:
    for region in sorted({*REGIONS, ec2.region}):
        place = {"regionCode": region, "location": REGIONS[region][0] if region in REGIONS else region}
        for name in _sold_in(region) if passes(place) else ():
            if passes({"instanceType": name}):
                for fields, usd in _rows(INSTANCES[name], ec2.prices.on_demand(name, region)):
                    yield place | fields, usd


def _rows(hardware: Hardware, usd: float | None) -> Iterator[tuple[dict[str, str], float]]:
    """Every product of one type in one region. A Capacity Block is paid for in advance, so its hour costs 0."""
    name = hardware.instance_type
    metal = "metal" in name
    plain = {
        "servicecode": "AmazonEC2",
        "productFamily": "Compute Instance (bare metal)" if metal else "Compute Instance",
        "instanceType": name,
        "vcpu": str(hardware.cpus),
        "memory": f"{hardware.memory_gib} GiB",
        **({"gpu": str(len(hardware.gpus))} if hardware.gpus else {}),
        "locationType": "AWS Region",
        "licenseModel": "No License required",
        "operatingSystem": "Linux",
        "preInstalledSw": "NA",
        "tenancy": "Shared",
        "capacitystatus": "Used",
    }
    if name.startswith(("p4", "p5", "p6")):
        yield plain | {"marketoption": "CapacityBlock", "operation": "RunInstances:CB"}, 0.0
    if usd is None:
        return
    for (system, software), (licence, operation) in _SOFTWARE.items():
        for tenancy, ratio in ({"Host": 0.0, "Dedicated": 1.0} if metal else _TENANCIES).items():
            for status, billed in _STATUSES.items():
                fields = {
                    "operatingSystem": system,
                    "preInstalledSw": software,
                    "operation": operation,
                    "tenancy": tenancy,
                    "capacitystatus": status,
                    "marketoption": "OnDemand",
                }
                yield plain | fields, (usd * ratio + licence * hardware.cpus) * billed if ratio else 0.0


def _document(fields: Mapping[str, str], usd: float, spoil: Spoil) -> dict[str, Any]:
    sku = digest(json.dumps(fields))[:16].upper()

    def term(code: str, hourly: float, attributes: Mapping[str, str]) -> dict[str, Any]:
        rate = {
            "rateCode": f"{sku}.{code}.6YS6EN2CT7",
            "description": f"${hourly:g} per {fields['operatingSystem']} {fields['instanceType']} Instance Hour",
            "unit": "Hrs",
            "beginRange": "0",
            "endRange": "Inf",
            "appliesTo": [],
            "pricePerUnit": {"USD": spoil(f"{hourly:.10f}")},
        }
        offer = {"sku": sku, "offerTermCode": code, "effectiveDate": "2026-07-01T00:00:00Z"}
        return {f"{sku}.{code}": {"priceDimensions": {rate["rateCode"]: rate}, **offer, "termAttributes": attributes}}

    terms = {"OnDemand": term("JRTCKXETXF", usd, {})}
    if usd and fields["capacitystatus"] == "Used":
        lease = {"LeaseContractLength": "1yr", "OfferingClass": "standard", "PurchaseOption": "No Upfront"}
        terms["Reserved"] = term("4NA7Y494T4", usd * 0.63, lease)
    attributes = {name: value for name, value in fields.items() if name != "productFamily"}
    return {
        "product": {"productFamily": fields["productFamily"], "attributes": attributes, "sku": sku},
        "serviceCode": "AmazonEC2",
        "terms": terms,
        "version": "20260720000000",
        "publicationDate": "2026-07-20T00:00:00Z",
    }


def spot_history(ec2: Ec2, start: str | None, end: str | None, spoil: Spoil = str) -> list[dict[str, str]]:
    """Newest first: every change between the two times, and the last one before, which still held at the start."""
    first = datetime.fromisoformat(start).timestamp() if start else 0
    last = datetime.fromisoformat(end).timestamp() if end else time.time() + 1
    found = []
    for name, zone in sorted(each for each in offerings(ec2.region) if each[0] in INSTANCES):
        history = [each for each in ec2.prices.spot_history(name, zone) if each.since <= last]
        for record in history[: sum(each.since > first for each in history) + 1]:
            found += [
                {
                    "instanceType": name,
                    "productDescription": product,
                    "spotPrice": spoil(f"{record.usd + licence * INSTANCES[name].cpus:.6f}"),
                    "timestamp": timestamp(record.since),
                    "availabilityZone": zone,
                }
                for product, licence in _SPOT_LICENCES.items()
            ]
    return sorted(found, key=lambda item: item["timestamp"], reverse=True)
