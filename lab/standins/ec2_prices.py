"""What instances cost, in USD an hour on Linux. The on-demand figures are us-east-1's of July 2026."""

import random
import time
from typing import NamedTuple

_M_LARGE = {"m5": 0.096, "m6a": 0.0864, "m6i": 0.096, "m7i": 0.1008, "m6g": 0.077, "m7g": 0.0816}
_M_SIZES = {"large": 1, "xlarge": 2, "2xlarge": 4, "4xlarge": 8, "8xlarge": 16}
_G, _G7 = "xlarge 2xlarge 4xlarge 8xlarge 12xlarge 16xlarge", "2xlarge 4xlarge 8xlarge 12xlarge 24xlarge 48xlarge"
_G5 = f"{_G} 24xlarge 48xlarge"
_FAMILIES = {  # p5e.48xlarge, for one, has no on-demand price
    "g4dn": (f"{_G} metal", (0.526, 0.752, 1.204, 2.176, 3.912, 4.352, 7.824)),
    "g5": (_G5, (1.006, 1.212, 1.624, 2.448, 5.672, 4.096, 8.144, 16.288)),
    "g6": (_G5, (0.8048, 0.9776, 1.3232, 2.0144, 4.6016, 3.3968, 6.6752, 13.3504)),
    "g6e": (_G5, (1.861, 2.24208, 3.00424, 4.52856, 10.49264, 7.57719, 15.06559, 30.13118)),
    "g5g": ("xlarge 2xlarge 4xlarge 8xlarge 16xlarge metal", (0.42, 0.556, 0.828, 1.372, 2.744, 2.744)),
    "gr6": ("4xlarge 8xlarge", (1.5392, 2.4464)),
    "g6f": ("large xlarge 2xlarge 4xlarge", (0.202, 0.2375, 0.475, 0.95)),
    "gr6f": ("4xlarge", (1.066,)),
    "g7": (_G7, (2.52, 3.04208, 4.08624, 7.12832, 14.25664, 28.51328)),
    "g7e": (_G7, (3.36312, 3.99816, 5.26824, 8.28608, 16.57216, 33.14432)),
    "p3": ("2xlarge 8xlarge 16xlarge", (3.06, 12.24, 24.48)),
    "p3dn": ("24xlarge", (31.212,)),
    "p4d": ("24xlarge", (21.957642,)),
    "p4de": ("24xlarge", (27.44705,)),
    "p5": ("4xlarge 48xlarge", (6.88, 55.04)),
    "p5en": ("48xlarge", (63.296,)),
    "p6-b200": ("48xlarge", (113.9328,)),
    "p6-b300": ("48xlarge", (142.416,)),
    "dl1": ("24xlarge", (13.10904,)),
}
_LISTED = {
    f"{family}.{size}": usd
    for family, (sizes, prices) in _FAMILIES.items()
    for size, usd in zip(sizes.split(), prices, strict=True)
} | {f"{family}.{size}": usd * times for family, usd in _M_LARGE.items() for size, times in _M_SIZES.items()}
# region: its name in the price list, and a made-up ratio of its prices to us-east-1's
REGIONS = {
    "ap-northeast-1": ("Asia Pacific (Tokyo)", 1.45),
    "eu-central-1": ("EU (Frankfurt)", 1.25),
    "eu-west-1": ("EU (Ireland)", 1.12),
    "us-east-1": ("US East (N. Virginia)", 1.0),
    "us-east-2": ("US East (Ohio)", 1.0),
    "us-west-2": ("US West (Oregon)", 1.0),
}
_OTHER_RATIO = 1.2
_HOUR = 3600


class SpotPrice(NamedTuple):
    since: float
    usd: float


class Prices:
    def __init__(self, region: str) -> None:
        self._region = region
        self._began = time.time()
        self._on_demand: dict[str, float | None] = {}
        self._spot: dict[tuple[str, str], list[SpotPrice]] = {}

    def on_demand(self, instance_type: str, region: str = "") -> float | None:
        region = region or self._region
        if region == self._region and instance_type in self._on_demand:
            return self._on_demand[instance_type]
        return _list_price(instance_type, region)

    def set_on_demand(self, instance_type: str, usd: float | None) -> None:
        """Move a price in the cluster's region. `None` takes it off the list."""
        self._on_demand[instance_type] = usd

    def spot(self, instance_type: str, zone: str) -> float | None:
        return next((each.usd for each in self.spot_history(instance_type, zone)), None)

    def set_spot(self, instance_type: str, zone: str, usd: float | None) -> None:
        """Add a record, dated now. `None` empties the history."""
        earlier = self.spot_history(instance_type, zone)
        since = max([int(time.time()), *(each.since + 0.001 for each in earlier)])
        self._spot[instance_type, zone] = [] if usd is None else [SpotPrice(since, usd), *earlier]

    def spot_history(self, instance_type: str, zone: str) -> list[SpotPrice]:
        """Newest first. The figures are made up, and the same in every lab: 30% to 65% of the on-demand price."""
        if (instance_type, zone) in self._spot:
            return self._spot[instance_type, zone]
        listed = _list_price(instance_type, zone[:-1])
        if listed is None:
            return []
        dice = random.Random(f"{instance_type} {zone}")
        share, newest = dice.uniform(0.35, 0.6), int(self._began - dice.uniform(1, 5) * _HOUR)
        return [
            SpotPrice(newest - age * 6 * _HOUR, round(listed * (share + dice.uniform(-0.05, 0.05)), 4))
            for age in range(4)
        ]


def _list_price(instance_type: str, region: str) -> float | None:
    ratio = REGIONS[region][1] if region in REGIONS else _OTHER_RATIO
    return round(_LISTED[instance_type] * ratio, 6) if instance_type in _LISTED else None
