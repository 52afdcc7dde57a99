"""EC2's Capacity Reservations and Capacity Blocks."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

_DAY = 86400
_DAYS_FROM_NOW = {"scheduled": (2, 9), "expired": (-9, -2)}  # when a reservation in that state starts and ends


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclass(frozen=True)
class Reservation:
    id: str
    instance_type: str
    zone: str
    count: int = 1
    state: str = "active"
    block: bool = False  # whether it is a Capacity Block
    used: int = 0  # how many instances run in it
    start: datetime | None = None
    end: datetime | None = None

    @property
    def free(self) -> int:
        return max(self.count - self.used, 0) if self.state == "active" else 0

    def state_now(self) -> str:
        """An active reservation follows its dates."""
        if self.state == "active" and self.end and self.end.timestamp() <= time.time():
            return "expired"
        if self.state == "active" and self.start and self.start.timestamp() > time.time():
            return "scheduled"
        return self.state

    def described(self) -> dict[str, Any]:
        """The item in DescribeCapacityReservations' answer. Blocks start and end at 11:30 UTC."""
        today = time.time() // _DAY * _DAY + 11.5 * 3600
        start, end = (today + days * _DAY for days in _DAYS_FROM_NOW.get(self.state, (-2, 5)))
        if self.end:
            end = self.end.timestamp()
            start = min(start, end - _DAY)
        if self.start:
            start = self.start.timestamp()
            end = end if self.end else max(end, start + _DAY)
        limited = self.block or self.end or self.state == "expired"
        return {
            "capacityReservationId": self.id,
            "ownerId": "123456789012",
            "capacityReservationArn": f"arn:aws:ec2:{self.zone[:-1]}:123456789012:capacity-reservation/{self.id}",
            "instanceType": self.instance_type,
            "instancePlatform": "Linux/UNIX",
            "availabilityZone": self.zone,
            "tenancy": "default",
            "totalInstanceCount": 0 if self.state == "scheduled" else self.count,
            "availableInstanceCount": self.free,
            "state": self.state,
            "createDate": timestamp(min(start, today - _DAY)),
            "startDate": timestamp(start),
            "endDateType": "limited" if limited else "unlimited",
            "instanceMatchCriteria": "targeted",
            **({"endDate": timestamp(end)} if limited else {}),
            **({"reservationType": "capacity-block"} if self.block else {}),
        }
