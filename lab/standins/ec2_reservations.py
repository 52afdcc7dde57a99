"""EC2's Capacity Reservations and Capacity Blocks."""

import time
from dataclasses import dataclass
from typing import Any

_DAY = 86400
_DAYS_FROM_NOW = {"scheduled": (2, 9), "expired": (-9, -2)}  # when a reservation in that state starts and ends


@dataclass(frozen=True)
class Reservation:
    id: str
    instance_type: str
    zone: str
    count: int = 1
    state: str = "active"
    block: bool = False  # whether it is a Capacity Block
    used: int = 0  # how many instances run in it

    @property
    def free(self) -> int:
        return max(self.count - self.used, 0) if self.state == "active" else 0

    def described(self) -> dict[str, Any]:
        """The item in DescribeCapacityReservations' answer."""
        start, end = (
            time.strftime("%Y-%m-%dT11:30:00.000Z", time.gmtime(time.time() + days * _DAY))
            for days in _DAYS_FROM_NOW.get(self.state, (-2, 5))
        )
        limited = self.block or self.state == "expired"
        return {
            "capacityReservationId": self.id,
            "instanceType": self.instance_type,
            "instancePlatform": "Linux/UNIX",
            "availabilityZone": self.zone,
            "tenancy": "default",
            "totalInstanceCount": 0 if self.state == "scheduled" else self.count,
            "availableInstanceCount": self.free,
            "state": self.state,
            "startDate": start,
            "endDateType": "limited" if limited else "unlimited",
            "instanceMatchCriteria": "targeted",
            **({"endDate": end} if limited else {}),
            **({"reservationType": "capacity-block"} if self.block else {}),
        }
