"""`gpuready_max_gpus`: refuses a plan whose pools could hold more GPUs than that. `gpuready_max_cost` counts alike."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ..model.findings import Finding, error
from ..model.prices import Places
from ..model.text import some
from .holdings import Forecast, by_nodes
from .world import LivePool, World

Weight = Callable[[int], int]  # what a machine with so many GPUs counts for


def as_gpus(gpus: int) -> int:
    return gpus


def as_machines(_gpus: int) -> int:
    return 1


@dataclass
class OverCost:
    """Whether preflight has found the pools over `gpuready_max_cost` already, so that the run may buy nothing."""

    found: bool = False


def _most(live: LivePool) -> int:
    if not live.hardware:
        return 0
    if live.pool.instance_type:
        return live.hardware.count * live.pool.most
    return sum((live.vendor.hardware(live, node) or live.hardware).count for node in live.nodes)


def selected_gpus(world: World) -> int:
    """Return the GPUs of the pools that select nodes, and buy none."""
    return sum(_most(world.live(pool)) for pool in world.spec.pools if not pool.instance_type)


def refusal(world: World, message: str, next_step: str) -> Finding:
    return error("too-many-gpus", "gpuready_max_gpus", f"{message} The ceiling is {world.spec.max_gpus}.", next_step)


def faults(world: World) -> Iterator[Finding]:
    """Yield a refusal if the pools, as they are described, exceed the ceiling."""
    if world.spec.max_gpus is None:
        return
    most = {live.pool.name: _most(live) for live in map(world.live, world.spec.pools) if live.hardware}
    if sum(most.values()) > world.spec.max_gpus:
        shares = some(f"{name} {count}" for name, count in most.items())
        message = f"The pools can hold {sum(most.values())} GPUs ({shares}), and the ceiling is {world.spec.max_gpus}."
        yield error("too-many-gpus", "gpuready_max_gpus", message, "Make a pool smaller, or raise the ceiling.")


@dataclass(frozen=True)
class Group:
    """The GPUs, or the number, of machines that a cloud resizes as one, such as a node pool."""

    now: int  # with machines that are still going, and those that an autoscaler may add
    then: int  # once the run is over
    replaced: bool = False  # its machines all go before others are bought

    @property
    def buys(self) -> bool:
        return self.then > self.now or (self.replaced and self.then > 0)


def overlap(world: World, groups: Sequence[Group]) -> Iterator[Finding]:
    """Yield a refusal if purchases could exceed the ceiling, on a platform that resizes its groups in any order."""
    if world.spec.max_gpus is None or any(faults(world)):
        return
    buying = [group for group in groups if group.buys]
    if not buying:
        return
    peak = selected_gpus(world) + sum(max(group.now, group.then) for group in groups)
    peak -= min(max(0, group.now - group.then) for group in buying)  # a group's purchase follows its own deletion
    if peak > world.spec.max_gpus:
        message = f"New machines would run side by side with old ones, and hold {peak} GPUs together."
        next_step = (
            "Shrink or remove pools in one run and grow others in the next, set gpuready_replace to delete_first, "
            "or raise the ceiling."
        )
        yield refusal(world, message, next_step)


def forecast(live: LivePool, groups: Sequence[Group]) -> Forecast:
    """Return a pool's way through the plan, from its groups counted in machines."""
    holding = by_nodes(live)
    new = frozenset({holding.own})
    old = frozenset(holding.billing) or new
    most: Places = Counter({new: sum(group.then for group in groups)})
    meanwhile: Places = Counter()
    at_purchase: Places = Counter()
    for group in groups:
        meanwhile[old | new if group.then else old] += max(group.now, group.then)
        at_purchase[new if group.buys else old] += group.then if group.buys else max(group.now, group.then)
    return Forecast(live.pool.name, most, meanwhile, [at_purchase] if any(group.buys for group in groups) else [])
