"""Preflight: workloads whose pods could never all run, which would otherwise be waited for in vain."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from ...core.shares import grants, is_placed, limits, supplies
from ...core.world import World
from ...model.charges import pod_templates
from ...model.findings import Finding, error
from ...model.objects import namespace_of, ref
from ...model.pods import gpu_requests
from ...model.text import some
from ...model.workloads.kinds import KINDS, known_templates
from ...model.workloads.template import Rules, Template
from ...spec.teams import teams
from . import index
from .manifests import templates_in
from .plan import Planned

Demand = dict[tuple[str, str], Counter[str]]  # by pool or namespace, and resource: each workload's count


def _excess(demand: Demand, room: dict[str, dict[str, int]], noun: str, next_step: str) -> Iterator[Finding]:
    for (place, resource), counts in demand.items():
        if counts.total() > (most := room.get(place, {}).get(resource, counts.total())):
            shares = some(f"{name} {count}" for name, count in counts.items())
            needed = counts.total()
            message = f"The workloads of {noun} {place} need {needed} {resource} ({shares}), and the {noun} has {most}."
            yield error("workloads-too-large", f"{noun} {place}", message, next_step)


def _outside_their_pools(world: World, present: list[Planned]) -> Iterator[Finding]:
    """Yield an error for each workload whose pods its team's admission policy would refuse."""
    confined = {grant.team.name: grant.usable for grant in world.once(grants) if grant.team.confine}
    if confined:
        for planned in present:
            for template in templates_in([obj for _, obj in planned.objects]):
                team, spec = namespace_of(template.owner), template.whole_spec
                if team not in confined or not gpu_requests(spec) or is_placed(spec, confined[team]):
                    continue
                fault = "sets nodeName" if spec.get("nodeName") else f"runs on pool {planned.live.pool.name}"
                message = f"{ref(template.owner)} {fault}, and team {team} is confined to: {some(confined[team])}."
                next_step = "Use one of those pools and no nodeName, or give the team a share of the pool."
                yield error("workload-outside-pools", f"workload {planned.workload.name}", message, next_step)


def _as_counted_before(world: World, planned: Planned) -> list[Template]:
    """Return a workload's templates, by the previous release's rules if it is deployed and has not been edited."""
    if world.once(index.read).get(planned.workload.name, index.Entry()).digest == index.Entry.of(planned, []).digest:
        with suppress(ValueError):
            return known_templates([obj for _, obj in planned.objects], rules=Rules.PREVIOUS)
    return _as_counted(world, planned)


def _as_counted(world: World, planned: Planned) -> list[Template]:
    return pod_templates([obj for _, obj in planned.objects])


def misfits(world: World, present: list[Planned]) -> Iterator[Finding]:
    """Yield what does not fit. What the previous release found to fit is a warning until it is edited."""
    yield from _outside_their_pools(world, present)
    if excesses := list(_too_large(world, present, _as_counted)):
        before = {each.object for each in _too_large(world, present, _as_counted_before)}
        yield from (each if each.object in before else replace(each, severity="warning") for each in excesses)


def _too_large(
    world: World, present: list[Planned], templates: Callable[[World, Planned], list[Template]]
) -> Iterator[Finding]:
    by_pool: Demand = defaultdict(Counter)
    by_team: Demand = defaultdict(Counter)
    for planned in present:
        for template in templates(world, planned):
            if not KINDS[template.owner["kind"]].is_lasting:
                continue
            for resource, each in gpu_requests(template.whole_spec).items():
                for demand, place in ((by_pool, planned.live.pool.name), (by_team, namespace_of(template.owner))):
                    demand[place, resource][planned.workload.name] += each * (template.count or 0)
    if by_pool:
        sized = {pool.name for pool in world.spec.pools if pool.most}
        capacity = {name: supply.capacity for name, supply in world.once(supplies).items() if name in sized}
        yield from _excess(by_pool, capacity, "pool", "Ask for fewer, or enlarge the pool.")
    if by_team and teams(world.spec):
        known = {g.team.name: world.once(limits)[g.team.name] for g in world.once(grants) if not g.pending}
        yield from _excess(by_team, known, "team", "Ask for fewer, or raise the team's quota.")
