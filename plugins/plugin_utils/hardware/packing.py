"""The fewest GPUs that hold a demand for slices.

Whether n GPUs suffice is decided by placing the instances in an order that never wastes a place, and n is found by
bisection. GPUs that are filled alike are handled as one group, so the work hardly grows with the demand.

The order loses nothing, by these exchanges:

1. Half and whole GPUs go first. A 3g prefers the upper half, which has a compute slice less, and a GPU that is still
   empty: whatever fits beside it elsewhere fits there too, and the most GPUs stay open for a media instance.
2. A 1g with double memory takes the last place, where no 2g can go and where it displaces one 1g, not two.
3. Media instances need a GPU each, so they come before the rest, and take that last place too where it is free.
4. What is left has sizes that divide each other, so the largest goes first.
"""

import bisect
from collections import Counter
from collections.abc import Mapping

from .gpus import Gpu, Profile
from .layouts import Layout
from .mig import checked, profile_named

_Filling = tuple[int, tuple[str, ...]]  # a bit for each memory slice in use, and the instances on the GPU


def _order(gpu: Gpu) -> list[tuple[Profile, int]]:
    """Return each profile with each of its start positions, in placement order."""
    of_2g = {start for profile in gpu.profiles if profile.compute == 2 for start in profile.starts}

    def rank(profile: Profile, start: int) -> tuple[int, ...]:
        last_place = profile.memory == 2 and start not in of_2g
        stage = 1 if profile.memory >= 4 else 2 if last_place else 3 if "+me" in profile.name else 4
        return stage, -profile.memory, -profile.compute, start % 2, -start

    return sorted(((profile, start) for profile in gpu.profiles for start in profile.starts), key=lambda p: rank(*p))


def _fill(demand: Mapping[str, int], gpu: Gpu, count: int) -> Counter[_Filling] | None:
    left = dict(demand)
    groups: Counter[_Filling] = Counter({(0, ()): count})
    for profile, start in _order(gpu):
        span = ((1 << profile.memory) - 1) << start
        if left.get(profile.name):
            for (taken, held), size in sorted((+groups).items()):
                if taken & span or ("+me" in profile.name and any("+me" in name for name in held)):
                    continue
                placed = min(size, left[profile.name])
                left[profile.name] -= placed
                groups[taken, held] -= placed
                groups[taken | span, (*held, profile.name)] += placed
    return None if any(left.values()) else +groups


def pack(demand: Mapping[str, int], gpu: Gpu) -> list[Layout]:
    """Return one layout for each GPU, which together hold exactly the demand. Raises HardwareError."""
    for name in demand:
        profile_named(name, gpu)
    enough = range(sum(demand.values()) + 1)
    fewest = bisect.bisect_left(enough, True, key=lambda count: _fill(demand, gpu, count) is not None)
    groups = sorted((_fill(demand, gpu, fewest) or Counter()).items(), key=lambda group: -group[0][0].bit_count())
    layouts = ((checked(Counter(held), gpu), size) for (_, held), size in groups)
    return [dict(layout) for layout, size in layouts for _ in range(size)]
