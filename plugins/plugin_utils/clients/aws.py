"""EC2's instance types, offerings, running instances, quotas and prices, read as objects. Nothing is ever written."""

from collections.abc import Iterator
from typing import Any

from ..model.compat import override
from ..model.findings import skipped
from ..model.kinds import EC2_INSTANCE, EC2_OFFERING, EC2_PRICES, EC2_QUOTA, EC2_RESERVATION, EC2_TYPE
from ..model.objects import Obj, dig
from ..model.prices import ON_DEMAND, SPOT
from ..model.snapshot import Listing, Query, Snapshot
from . import aws_prices

TYPE = "instance-type"  # the label by which offerings are selected
_NO_SUCH_THING = ("InvalidInstanceType", "InvalidCapacityReservationId.NotFound")
_LONGEST_REASON = 400


def _reason(problem: Exception) -> str:
    """Return why a call failed, in one line that quotes neither a proxy's page nor a signed request."""
    from botocore.exceptions import BotoCoreError, ClientError, HTTPClientError

    # A plain HTTPClientError wraps any error of the HTTP library, and that may quote a header.
    if isinstance(problem, BotoCoreError | ClientError) and type(problem) is not HTTPClientError:
        return str(problem).partition("\n")[0].partition("<")[0].strip()[:_LONGEST_REASON]
    return f"the call to AWS failed with {type(problem).__name__}. Check the proxy, the endpoint and the AWS profile."


def _prices(query: Query) -> Listing:
    asked = {market: types or "" for market, types in query.labels}
    on_demand, spot = (asked[market].split(",") if market in asked else [] for market in (ON_DEMAND, SPOT))
    found = aws_prices.look_up(query.namespace, on_demand, spot)
    return Listing.of([EC2_PRICES.new(" ".join(asked.values()), query.namespace, asked, spec=found)])


class AwsSnapshot(Snapshot):
    """A Snapshot of AWS. boto3 is optional and slow to load, so it is imported on the first read."""

    def __init__(self) -> None:
        super().__init__()
        self._session: Any = None
        self._clients: dict[tuple[str, str], Any] = {}

    @override
    def load(self, query: Query) -> Listing:
        if query.kind == EC2_PRICES:
            return _prices(query)
        check = f"AWS {query.kind.plural}"
        try:
            import boto3
        except ImportError:
            return Listing(gap=skipped(check, "boto3 is not installed."))
        read = {
            EC2_TYPE: self._type,
            EC2_OFFERING: self._offerings,
            EC2_QUOTA: self._quota,
            EC2_INSTANCE: self._instances,
            EC2_RESERVATION: self._reservation,
        }
        try:
            self._session = self._session or boto3.Session()
            if self._session.get_credentials() is None:
                return Listing(gap=skipped(check, "there are no AWS credentials."))
            return Listing.of(read[query.kind](query))
        except Exception as problem:  # botocore passes on what its parsers and credential helpers raise
            if dig(getattr(problem, "response", None), "Error", "Code") in _NO_SUCH_THING:
                return Listing()
            return Listing(gap=skipped(check, _reason(problem)))

    def _client(self, service: str, region: str) -> Any:
        from botocore.config import Config

        if (service, region) not in self._clients:
            config = Config(connect_timeout=5, read_timeout=10, retries={"mode": "standard", "max_attempts": 2})
            self._clients[service, region] = self._session.client(service, region_name=region, config=config)
        return self._clients[service, region]

    def _pages(self, query: Query, call: str, items: str, **arguments: Any) -> Iterator[Obj]:
        """Yield a call's items. A page that is well-formed but not EC2's, such as a login form, raises KeyError."""
        for page in self._client("ec2", query.namespace).get_paginator(call).paginate(**arguments):
            yield from page[items]

    def _type(self, query: Query) -> Iterator[Obj]:
        for found in self._pages(query, "describe_instance_types", "InstanceTypes", InstanceTypes=[query.name]):
            yield EC2_TYPE.new(query.name, query.namespace, spec=found)

    def _offerings(self, query: Query) -> Iterator[Obj]:
        wanted = dict(query.labels)[TYPE] or ""
        arguments = {"LocationType": "availability-zone", "Filters": [{"Name": TYPE, "Values": [wanted]}]}
        for found in self._pages(query, "describe_instance_type_offerings", "InstanceTypeOfferings", **arguments):
            yield EC2_OFFERING.new(found["Location"], query.namespace, {TYPE: wanted})

    def _reservation(self, query: Query) -> Iterator[Obj]:
        wanted = {"CapacityReservationIds": [query.name]}
        for found in self._pages(query, "describe_capacity_reservations", "CapacityReservations", **wanted):
            spec = {
                "type": found["InstanceType"],
                "zone": found["AvailabilityZone"],
                "state": found["State"],
                "free": found.get("AvailableInstanceCount", 0),
                "capacity_block": found.get("ReservationType") == "capacity-block",
                "start": str(found.get("StartDate", "")),
                "end": str(found.get("EndDate", "")),
            }
            yield EC2_RESERVATION.new(query.name, query.namespace, spec=spec)

    def _quota(self, query: Query) -> Iterator[Obj]:
        quotas = self._client("service-quotas", query.namespace)
        found = quotas.get_service_quota(ServiceCode="ec2", QuotaCode=query.name)
        yield EC2_QUOTA.new(query.name, query.namespace, spec={"vcpus": int(found["Quota"]["Value"])})

    def _instances(self, query: Query) -> Iterator[Obj]:
        running = [{"Name": "instance-state-name", "Values": ["pending", "running"]}]
        launches = self._pages(
            query, "describe_instances", "Reservations", Filters=running, PaginationConfig={"PageSize": 500}
        )
        for found in (instance for launch in launches for instance in launch["Instances"]):
            cpus = found.get("CpuOptions", {})
            spec = {
                "type": found["InstanceType"],
                "spot": found.get("InstanceLifecycle") == "spot",
                "capacity_block": found.get("InstanceLifecycle") == "capacity-block",
                "vcpus": cpus.get("CoreCount", 0) * cpus.get("ThreadsPerCore", 1),
            }
            yield EC2_INSTANCE.new(found["InstanceId"], query.namespace, spec=spec)
