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
            yield _staying(subject, alike, reason) if reason else _reset(subject, alike)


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
        yield _kept("gpuready_teams", ", ".join(names))


def _depth(omission: Omission) -> int:
    return 2 if omission.path[0] in _ENTRIES else 1


def _subject(omission: Omission) -> str:
    return "gpuready_" + ".".join(omission.path[: _depth(omission)])


def _keys(together: Iterable[Omission]) -> str:
    return some((".".join(each.path[_depth(each) :]) or "its value" for each in together), 20)


def _kept(subject: str, keys: str) -> Finding:
    return info("setting-kept", subject, f"Not in the inventory, and kept from an earlier run: {keys}.")


def _staying(subject: str, together: list[Omission], reason: str) -> Finding:
    message = f"Not in the inventory, and not pruned, because {reason}: {_keys(together)}."
    return info("setting-kept", subject, message, "Put it in the inventory, with the value that you want.")


def _reset(subject: str, together: list[Omission]) -> Finding:
    traces = dict.fromkeys(each.trace for each in together if each.trace)
    return warning(PRUNED, subject, " ".join([f"Not in the inventory, and reset: {_keys(together)}.", *traces]))
