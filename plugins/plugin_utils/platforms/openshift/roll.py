"""`gpuready_replace`: one pool at a time, one machine at a time, by changing its sets' sizes by one.

The next step follows from the Machines alone, so a killed roll goes on where it stopped. Deleting a Machine outright
would not do: its set buys the replacement at once, while the old one still bills.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ...components import consent
from ...components.states import node_state
from ...components.world import LivePool, World
from ...hardware.aws import INSTANCE_TYPES
from ...manifests.machineset import provider_of, replicas_of, zone_of
from ...model.findings import error
from ...model.objects import Obj, annotations_of, is_deleting, name_of
from ...model.pods import allocatable, is_ready
from ...model.steps import Step
from ...model.text import counted
from .pools import machine_pools, outdated, zones_of
from .sets import node_of, sets

# MachineSet annotation: the size that an autoscaled pool had when its roll began. Its autoscalers are off meanwhile.
SIZE = "gpuready/roll-size"
# MachineSet annotation: the old machines that are left. A roll sets the same two sizes by turns, and this tells each
# step from the earlier ones, so that it restarts the timeout and is not taken for a fight over the set.
LEFT = "gpuready/roll-left"


@dataclass(frozen=True)
class Roll:
    live: LivePool
    size: int  # what the pool ends with
    stale: list[Obj]  # those that have yet to start leaving
    counts: dict[str, int]  # what each zone's set should have now
    victim: Obj | None

    @property
    def progress(self) -> str:
        return f"{counted(len(self.stale), 'machine')} still to replace"

    @property
    def annotations(self) -> dict[str, str]:
        """Return what the pool's sets are annotated with during the roll."""
        notes = {LEFT: str(len(self.stale))} if self.stale else {}
        if self.live.pool.autoscaled:
            notes[SIZE] = str(self.size)
        return notes


def is_noted_on(machine_set: Obj | None) -> bool:
    """Return whether a set has a roll's annotations, which a killed run leaves behind."""
    return machine_set is not None and not {SIZE, LEFT}.isdisjoint(annotations_of(machine_set))


def current(world: World) -> Roll | None:
    """The roll that is under way."""
    return next(iter(world.once(_rolls)), None)


def _rolls(world: World) -> list[Roll]:
    rolling = world.spec.replace != "never" and world.run.operation != "render"
    pools = (world.live(pool) for pool in machine_pools(world) if rolling and pool.most)
    return [roll for live in pools if zones_of(live) and (roll := _roll(live))]


def _roll(live: LivePool) -> Roll | None:
    world, pool, zones = live.world, live.pool, zones_of(live)
    own, machines, differing = sets(world).of(pool), sets(world).machines(pool), outdated(live)
    counts = dict.fromkeys(zones, 0) | {zone: replicas_of(each) for zone, each in own.items()}
    now = sum(counts.values())
    noted = next((note for each in own.values() if (note := annotations_of(each).get(SIZE, "")).isdigit()), None)
    size = min(max(int(noted or now), pool.least), pool.most)
    if not differing and (noted is None or now == size):
        return None
    stale = [machine for machine in machines if name_of(machine) in differing and not is_deleting(machine)]
    total = _next_total(live, size, now, stale)
    victim = None
    if total < now and stale:
        victim = min(stale, key=lambda m: (bool(world.gpu_pods.get(node_of(m))), zone_of(m) in zones, name_of(m)))
    if total < now:
        counts[zone_of(victim) if victim else max(counts, key=lambda zone: counts[zone])] -= 1
    going = Counter(map(zone_of, stale))
    for _ in range(total - now):
        counts[min(zones, key=lambda zone: counts[zone] - going[zone])] += 1
    return Roll(live, size, stale, counts, victim)


def _next_total(live: LivePool, size: int, now: int, stale: list[Obj]) -> int:
    machines, surge = sets(live.world).machines(live.pool), live.world.spec.replace == "surge"
    if len(machines) > now or any(map(is_deleting, machines)):
        return now
    if now < size:
        return size
    if not stale:
        return now - (now > size)
    if len(machines) < now or not all(_is_working(live, m, stale) for m in machines if m not in stale):
        return now
    return now + 1 if surge and now == size else now - 1


def _is_working(live: LivePool, machine: Obj, stale: list[Obj]) -> bool:
    """No old machine goes until the new ones are proven; with no proof in this run, until they do as well as it."""
    world = live.world
    node = world.nodes.get(node_of(machine))
    if node is None or not is_ready(node):
        return False
    if "verify" in world.run.components or not world.spec.wait:
        state = node_state(live, node)
        unprovable = state.detail or not state.expected or world.spec.verify.nodes == "none"
        return state.status != "not ready" and (state.status != "unproven" or bool(unprovable))
    return bool(allocatable(node)) or not any(allocatable(world.nodes.get(node_of(m), {})) for m in stale)


def refusals(world: World) -> Iterator[Step]:
    """What would stop a roll part of the way, so that it is not begun."""
    for roll in world.once(_rolls) if world.spec.disruption == "refuse" else ():
        change = f"Replacing {counted(len(roll.stale), 'machine')}"
        yield from consent.clearance(world, map(node_of, roll.stale), f"pool {roll.live.pool.name}", change)
    if world.spec.max_gpus is not None and world.run.operation != "park":
        yield from _ceiling(world, world.spec.max_gpus)


def _gpus(live: LivePool, machine: Obj) -> int:
    hardware = INSTANCE_TYPES.get(provider_of(machine).get("instanceType", "")) or live.hardware
    return hardware.count if hardware else 0


def _most_gpus(live: LivePool, surge: bool) -> int:
    """The most that a pool holds on its way. Old machines count as what they are."""
    world, pool, each = live.world, live.pool, live.hardware.count if live.hardware else 0
    if not pool.instance_type:
        return each * len(live.nodes)
    differing, machines = outdated(live), sets(world).machines(pool)
    old = sorted((_gpus(live, m) for m in machines if name_of(m) in differing), reverse=True)[: pool.most]
    if world.spec.replace == "never":
        unscaled = sum(aspects == ["zone"] for aspects in differing.values()) * pool.autoscaled
        return sum(old) + (pool.most - len(old) + unscaled) * each
    return max(sum(old[:left]) + (pool.most - left + (surge and left > 0)) * each for left in range(len(old) + 1))


def _ceiling(world: World, ceiling: int) -> Iterator[Step]:
    pools = list(map(world.live, world.spec.pools))
    plain = [_most_gpus(live, surge=False) for live in pools]
    surging = world.spec.replace == "surge"
    extra = max((_most_gpus(live, surging) - most for live, most in zip(pools, plain, strict=True)), default=0)
    held = sum(
        sum(_gpus(live, m) for m in sets(world).machines(live.pool)) if live.pool.instance_type else most
        for live, most in zip(pools, plain, strict=True)
    )
    if sum(plain) + extra > max(ceiling, held) and any(map(outdated, pools)):
        message = f"With their old machines the pools can reach {sum(plain) + extra} GPUs. The ceiling is {ceiling}."
        next_step = "Set gpuready_replace to delete_first, or raise the ceiling."
        yield error("too-many-gpus", "gpuready_max_gpus", message, next_step)
