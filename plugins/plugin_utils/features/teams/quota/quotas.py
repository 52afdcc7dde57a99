"""Gives each team a namespace and a ResourceQuota."""

from collections.abc import Iterable, Iterator

from ....core import adoption, node_selector
from ....core.component import Component
from ....core.platform import NODES, OLM
from ....core.shares import Grant, grants, limits, outside_pools, supplies
from ....core.world import World
from ....model.compat import override
from ....model.findings import Finding, info, warning
from ....model.kinds import NAMESPACE, NODE, RESOURCE_QUOTA
from ....model.labels import KUEUE_MANAGED, OWNED, is_ours
from ....model.objects import Obj, annotations_of, dig, labels_of, merged, name_of, namespace_of, ref
from ....model.pods import total
from ....model.quota import gpu_limits
from ....model.report import TeamEntry
from ....model.steps import OWN, READ, Apply, Delete, Need, Patch, Result, Step
from ....model.text import some
from ....spec.fields import fault
from ....spec.teams import Team, all_teams, teams
from ..kueue import manifests as kueue
from .manifests import NAME, TEAM, resource_quota

NAMESPACE_NEED = Need(NAMESPACE, (*READ, "create", "patch"))


def live_quotas(world: World) -> dict[str, Obj]:
    """Return the managed ResourceQuotas by namespace. One listing also shows which are missing."""
    listed = (world.cluster.find(RESOURCE_QUOTA, where) for where in world.platform.team_namespaces(world))
    found = (each for quotas in listed for each in quotas if is_ours(each))
    return {namespace_of(each): each for each in found if name_of(each) == NAME and TEAM in labels_of(each)}


def namespaces(world: World) -> dict[str, Obj]:
    return {name_of(each): each for each in world.cluster.find(NAMESPACE)}


def wanted_limits(world: World, grant: Grant) -> dict[str, int]:
    """Return a team's limits.

    None is lowered while a pool's resource names are unknown, which would shut the team out.
    """
    wanted = world.once(limits)[grant.team.name]
    kept = gpu_limits(dig(world.once(live_quotas).get(grant.team.name), "spec", "hard")) if grant.pending else {}
    return wanted | {name: max(count, wanted.get(name, 0)) for name, count in kept.items()}


def team_namespace(world: World, team: Team) -> Iterator[Step]:
    """Create a team's namespace if it is missing. It is never labelled as managed, and never deleted."""
    live = world.once(namespaces).get(team.name)
    opt_in = team.queue and OLM in world.platform.traits and world.manages("kueue")
    marks = {"metadata": {"labels": {KUEUE_MANAGED: "true"}, "annotations": {OWNED: KUEUE_MANAGED}}} if opt_in else {}
    if live is None and "projects" not in world.run.components:  # where projects are bound, the platform makes it
        wanted = merged(NAMESPACE.new(team.name), node_selector.exemption(world, None))
        yield Apply(NAMESPACE, merged(wanted, marks), force=False)
    elif live and marks and labels_of(live).get(KUEUE_MANAGED) != "true":
        yield from adoption.patch(world, NAMESPACE, live, marks)


def opt_out(world: World, namespace: Obj | None) -> Iterator[Step]:
    """Take Kueue's label off a namespace, if it was we who put it there."""
    if namespace and adoption.is_changed(namespace, "metadata", "labels", KUEUE_MANAGED):
        yield from adoption.restore(world, NAMESPACE, namespace)
    elif namespace and annotations_of(namespace).get(OWNED) == KUEUE_MANAGED:
        yield Patch(NAMESPACE, namespace, {"metadata": {"labels": {KUEUE_MANAGED: None}, "annotations": {OWNED: None}}})


def report(world: World) -> Result:
    entries: list[TeamEntry] = []
    for grant in world.once(grants):
        hard = wanted_limits(world, grant)
        used = gpu_limits(dig(world.once(live_quotas).get(grant.team.name), "status", "used"))
        used, queue = {name: used.get(name, 0) for name in hard}, kueue.NAME if grant.team.queue else ""
        entries.append({"name": grant.team.name, "hard": hard, "used": used, "queue": queue})
    return Result({"teams": entries})


def _shared_names(world: World, grant: Grant) -> Iterator[Finding]:
    """Yield a warning for each resource that the team can use where it was not meant to. A pod can skip a queue."""
    team = grant.team
    for name, count in grant.most.items():
        pools = [pool for pool, supply in world.once(supplies).items() if name in supply.names]
        places = [f"pool {pool}" for pool in pools if pool in grant.usable or not team.confine]
        if not team.confine and name in world.once(outside_pools):
            places.append("nodes outside the pools")
        if count and len(places) > 1:
            message = (
                f"A ResourceQuota cannot tell apart the {name} of {some(places)}. Team {team.name} is limited to the "
                f"sum of its shares, {count}, on any of them."
            )
            next_step = "Set `confine: true` to keep the team in its own pools."
            if len(places) == len(set(pools) & set(grant.usable)):
                next_step = "To cap each pool's share, use a namespace with `confine: true` for each pool."
            yield warning("quota-shared-name", f"team {team.name}", message, next_step)


def _overcommitted(world: World) -> Iterator[Finding]:
    for pool, supply in world.once(supplies).items():
        shares = {grant.team.name: grant.own[pool] for grant in world.once(grants) if pool in grant.own}
        for name, promised in total(shares.values()).items():
            if promised > supply.capacity.get(name, promised):
                parts = some(f"{team} {share[name]}" for team, share in shares.items() if share.get(name))
                capacity = supply.capacity[name]
                message = f"Teams are promised {promised} {name} ({parts}), and pool {pool} holds {capacity}."
                next_step = "Not all can have their share at once. Lower a quota or enlarge the pool, if they must."
                yield warning("quota-overcommitted", f"pool {pool}", message, next_step)


def _in_excess(live: Obj, wanted: dict[str, int]) -> Iterator[Finding]:
    for name, used in gpu_limits(dig(live, "status", "used")).items():
        if used > wanted.get(name, used):
            message = f"The team's pods hold {used} {name}, and the limit is {wanted[name]}."
            next_step = "They keep running. New ones are refused until they end."
            yield warning("quota-exceeded", ref(live), message, next_step)


class Quotas(Component):
    name = "quota"
    roles = ("quota",)
    requires = frozenset({NODES})
    records = ("teams",)

    @override
    def wanted(self, world: World) -> bool:
        return bool(all_teams(world.spec))

    @override
    def needs(self, world: World) -> Iterable[Need]:
        quotas = (Need(RESOURCE_QUOTA, OWN, where) for where in world.platform.team_namespaces(world))
        return *quotas, NAMESPACE_NEED, Need(NODE, READ)

    @override
    def check(self, world: World) -> Iterator[Finding]:
        yield from unknown_quotas(world)
        for grant in world.once(grants):
            yield from (finding for finding in grant.findings if finding.severity == "error")

    @override
    def steps(self, world: World) -> Iterator[Step]:
        live = world.once(live_quotas)
        yield from (finding for grant in world.once(grants) for finding in grant.findings)
        for grant in world.once(grants):
            team, wanted = grant.team, wanted_limits(world, grant)
            yield from team_namespace(world, team)
            yield Apply(RESOURCE_QUOTA, resource_quota(team.name, wanted))
            yield from _shared_names(world, grant)
            yield from _in_excess(live[team.name], wanted) if team.name in live else ()
        known = {team.name: team for team in all_teams(world.spec)}
        for name, quota in live.items():
            if name not in known:
                message = f"Team {name} is not in the inventory, and its ResourceQuota is left unchanged."
                yield info("team-kept", ref(quota), message, "To remove it, give the team state: absent.")
            elif known[name].absent:
                yield Delete(RESOURCE_QUOTA, quota)
        yield from _overcommitted(world)
        yield report(world)


class NoQuotas(Component):
    """Refuses teams where they would otherwise be passed over in silence."""

    name = "no-quota"
    roles = ("quota", "kueue")

    @override
    def wanted(self, world: World) -> bool:
        return NODES not in world.platform.traits and bool(all_teams(world.spec))

    @override
    def check(self, world: World) -> Iterator[Finding]:
        yield fault(("teams",), "This platform has no pools to share out.", "Remove the variable.")


def unknown_quotas(world: World) -> Iterator[Finding]:
    """Yield an error for each team that would lose a live quota, because no record or inventory gives its shares."""
    for team in teams(world.spec):
        is_described = "quota" in team.declared or team.name in world.record.settings.get("teams", {})
        if not is_described and granted(world.once(live_quotas).get(team.name)):
            message = f"Team {team.name} has a GPU quota in the cluster, and neither inventory nor record describes it."
            yield team.fault("quota", message, "Give the team's quota. `{}` takes it away.")


def granted(quota: Obj | None) -> dict[str, int]:
    return {name: count for name, count in gpu_limits(dig(quota, "spec", "hard")).items() if count}
