"""Gives each team with `confine: true` an admission policy that keeps its GPU pods in its pools."""

from collections.abc import Iterator

from ....core.component import Component
from ....core.platform import NODES
from ....core.shares import Grant, grants, is_placed
from ....core.world import World
from ....model.compat import override
from ....model.findings import Finding, Unknown, info, warning
from ....model.kinds import POD, Kind
from ....model.labels import OURS, POOL
from ....model.objects import Obj, dig, labels_of, name_of, namespace_of, ref
from ....model.steps import OWN, READ, Apply, Delete, Need, Step
from ....model.text import counted, some
from ....spec.teams import all_teams, teams
from .confinement import BINDING, POLICY, binding, policy, policy_name
from .manifests import TEAM


def wanted_objects(grant: Grant) -> dict[Kind, Obj]:
    team = grant.team
    return {POLICY: policy(team.name, grant.usable, team.queue), BINDING: binding(team.name)}


def live_objects(world: World) -> dict[Kind, dict[str, Obj]]:
    """Return the managed bindings and policies, each by team."""
    listed = {kind: world.cluster.find(kind, labels=OURS) for kind in (BINDING, POLICY)}
    return {
        kind: {team: each for each in found if name_of(each) == policy_name(team := labels_of(each).get(TEAM, ""))}
        for kind, found in listed.items()
    }


def unsupported(world: World) -> Iterator[Finding]:
    """Yield an error for each confined team where the API server is too old for admission policies."""
    if world.cluster.address and not world.cluster.serves(POLICY):
        message = f"This cluster does not serve {POLICY.name} in {POLICY.api_version}, which confine needs."
        next_step = "Upgrade to Kubernetes 1.30 or OpenShift 4.17, or set confine to false."
        yield from (team.fault("confine", message, next_step) for team in teams(world.spec) if team.confine)


def _running_unplaced(world: World, grant: Grant) -> Iterator[Finding]:
    team = grant.team.name
    pods = (pod for held in world.gpu_pods.values() for pod in held if namespace_of(pod) == team)
    if names := [name_of(pod) for pod in pods if not is_placed({**pod["spec"], "nodeName": ""}, grant.usable)]:
        message = f"Team {team} has {counted(len(names), 'GPU pod')} selecting none of its pools: {some(names)}."
        next_step = f"They keep running, and new pods like them are refused. Give them the nodeSelector {POOL}."
        yield warning("pods-outside-pools", f"team {team}", message, next_step)


class Confine(Component):
    name = "confine"
    roles = ("quota",)
    requires = frozenset({NODES})
    records = ("teams",)
    permissions = (Need(BINDING, OWN), Need(POLICY, OWN), Need(POD, READ))

    @override
    def wanted(self, world: World) -> bool:
        """Also while a policy may be left. An account that never confined a team needs no rights to policies."""
        given, recorded = world.spec.section("teams"), world.record.settings.get("teams", {})
        if any(team.confine for team in teams(world.spec)) or any(dig(recorded, name, "confine") for name in given):
            return True
        if not any(team.absent or "confine" in given[team.name] for team in all_teams(world.spec)):
            return False
        try:
            return any(world.once(live_objects).values())
        except Unknown:
            return False

    @override
    def check(self, world: World) -> Iterator[Finding]:
        yield from unsupported(world)
        for grant in world.once(grants):
            if grant.team.confine:
                yield from _running_unplaced(world, grant)

    @override
    def steps(self, world: World) -> Iterator[Step]:
        live, known = world.once(live_objects), {team.name: team for team in all_teams(world.spec)}
        for grant in world.once(grants):
            if grant.team.confine:
                yield from (Apply(kind, obj) for kind, obj in wanted_objects(grant).items())
        for kind, by_team in live.items():
            for name, obj in by_team.items():
                if name not in known:
                    message = f"Team {name} is not in the inventory, and its {kind.name} is kept as it is."
                    yield info("team-kept", ref(obj), message, "To remove it, give the team state: absent.")
                elif known[name].absent or not known[name].confine:
                    yield Delete(kind, obj)
