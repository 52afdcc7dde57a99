"""Findings about what the record holds and the inventory leaves out: it is kept, or under `gpuready_prune` goes."""

from collections.abc import Collection, Iterable, Iterator

from ..model.findings import Finding, info, warning
from ..model.objects import grouped
from ..model.text import some
from ..spec.omissions import Omission, omissions
from ..spec.teams import all_teams
from .world import World

PRUNED = "pruned"
# What `gpuready_fail_on: [kept]` is about. `layout-kept` and `project-kept` are not on record, and are not among them.
_KEPT = ("pool-kept", "team-kept", "workload-kept", "setting-kept")
_ENTRIES = ("pools", "teams")
_LAYOUT = ("mig", "time_slicing", "mps")


def still_there(findings: Iterable[Finding], check: bool) -> list[str]:
    """Return what is on record and not in the inventory when the run ends. A check has pruned nothing."""
    return list(dict.fromkeys(each.object for each in findings if each.id in _KEPT or (check and each.id == PRUNED)))


def removed(subject: str) -> Finding:
    message = f"{subject.capitalize()} is not in the inventory, so gpuready_prune removes it."
    return warning(PRUNED, subject, message)


def findings(world: World, variables: Collection[str]) -> Iterator[Finding]:
    yield from _pools(world)
    if "teams" in variables:
        yield from _teams(world)
    left_out = (each for each in omissions(world.record.settings, world.spec.declared, variables) if each.matters)
    for subject, together in grouped(left_out, _subject).items():
        if not world.spec.prunes(together[0].path[0]):
            yield _kept(subject, _keys(together))
            continue
        for reason, alike in grouped(together, lambda each: each.stays).items():
            if reason:
                yield _staying(subject, alike, reason)
                continue
            for may_stay, same in grouped(alike, lambda each: _may_be_hand_made(world, each)).items():
                yield _forgotten(subject, same) if may_stay else _reset(subject, same)


def _may_be_hand_made(world: World, omission: Omission) -> bool:
    """Return whether this is the MIG layout or sharing of a pool whose nodes somebody else set up."""
    taken_over = (pool for pool in world.spec.pools if pool.adopt or pool.node_selector)
    return any(omission.path[:3] == ("pools", pool.name, key) for pool in taken_over for key in _LAYOUT)


def _pools(world: World) -> Iterator[Finding]:
    for pool in (pool for pool in world.spec.all_pools if not pool.declared):
        if not pool.absent:
            message = f"Pool {pool.name} is not in the inventory, and is left unchanged."
            yield info("pool-kept", f"pool {pool.name}", message, "To remove it, give it state: absent.")
        elif world.spec.prunes("pools") and world.platform.exists(world, pool):
            yield removed(f"pool {pool.name}")


def _teams(world: World) -> Iterator[Finding]:
    left_out = [team for team in all_teams(world.spec) if team.name not in world.spec.declared.get("teams", {})]
    if world.spec.prunes("teams"):
        yield from (removed(f"team {team.name}") for team in left_out)
    elif names := [team.name for team in left_out if not team.absent]:
        yield _kept("gpuready_teams", f": {', '.join(names)}")


def _depth(omission: Omission) -> int:
    return 2 if omission.path[0] in _ENTRIES else 1


def _subject(omission: Omission) -> str:
    return "gpuready_" + ".".join(omission.path[: _depth(omission)])


def _keys(together: Iterable[Omission]) -> str:
    """Return the keys after a colon, to end a sentence; empty for a variable that has none."""
    keys = [key for each in together if (key := ".".join(each.path[_depth(each) :]))]
    return f": {some(keys, 20)}" if keys else ""


def _kept(subject: str, keys: str) -> Finding:
    return info("setting-kept", subject, f"Not in the inventory, and kept from an earlier run{keys}.")


def _staying(subject: str, together: list[Omission], reason: str) -> Finding:
    message = f"Not in the inventory, and not pruned, because {reason}{_keys(together)}."
    return info("setting-kept", subject, message, "Put it in the inventory, with the value that you want.")


def _forgotten(subject: str, together: list[Omission]) -> Finding:
    message = (
        f"Not in the inventory, and taken off the record{_keys(together)}. The nodes keep a layout or sharing that "
        "somebody else made (layout-kept), and lose one that gpuready made."
    )
    return warning(PRUNED, subject, message)


def _reset(subject: str, together: list[Omission]) -> Finding:
    traces = dict.fromkeys(each.trace for each in together if each.trace)
    return warning(PRUNED, subject, " ".join([f"Not in the inventory, and reset{_keys(together)}.", *traces]))
