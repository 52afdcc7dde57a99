"""Proves each team's admission policy with dry-run pods: refused outside the team's pools, and admitted in each."""

from collections.abc import Iterator

from ....clients.kube import is_passing
from ....core.component import Component
from ....core.platform import NODES
from ....core.shares import Grant
from ....core.world import World
from ....model.compat import override
from ....model.findings import Finding, error, warning
from ....model.kinds import NAMESPACE, NODE, POD
from ....model.labels import GPU
from ....model.objects import Obj, contains, digest
from ....model.steps import READ, Need, Step
from ....spec.teams import teams
from .confine import live_objects, unsupported, wanted_objects
from .confinement import BINDING, POLICY, is_refusal, policy_name
from .manifests import trial_pod
from .proof import Trials, not_yet, selected_grants
from .quotas import namespaces

_POD = "gpuready-confined"
_NO_SUCH_POOL = "not.a.pool"  # a pool's name has no dots


def _subject(grant: Grant) -> str:
    return f"{POLICY.name} {policy_name(grant.team.name)}"


def _trial(world: World, grant: Grant, pool: str) -> Finding | None:
    """Return what is wrong with admission's answer to a GPU pod that selects this pool, or none.

    Quota is the last step of admission, so a pod that is refused for its quota has passed the policy.
    """
    team, is_own = grant.team.name, pool in grant.usable
    resource = next((name for name, count in grant.most.items() if count), GPU)
    pod = trial_pod(_POD, world.once(namespaces)[team], {resource: 1}, world.spec.verify.image, pool)
    refusal = world.cluster.refusal(POD, pod) or ""
    refused, selects = is_refusal(refusal, team), f"selects pool {pool}" if pool else "selects no pool"
    if refusal and not refused and "exceeded quota" not in refusal:
        message = f"A test pod was refused for another reason, so team {team} is not proven to stay in its pools."
        next_step = f"Let the pod {_POD} past that rule. It is a dry run, and is never created."
        return warning("confine-unproven", _subject(grant), message, next_step, refusal, unproven=True)
    if refused != is_own:
        return None
    message = f"The policy of team {team} {'refused' if refused else 'did not refuse'} a GPU pod that {selects}."
    next_step = f"Run site.yml to put it back. If it is unchanged, check that the API server runs {POLICY.name}."
    return error("confine-not-enforced", _subject(grant), message, next_step, refusal)


def _tested(world: World, grant: Grant, live: list[Obj], as_wanted: bool) -> Iterator[Step]:
    trials = world.run.memo.of(Trials)
    state = digest([grant.usable, [(each["metadata"]["uid"], each["spec"]) for each in live]])
    if state in trials.passed:
        return
    other = next((pool.name for pool in world.spec.pools if pool.name not in grant.usable), _NO_SUCH_POOL)
    found = next(filter(None, (_trial(world, grant, pool) for pool in ("", other, *grant.usable))), None)
    if found is None:
        trials.passed.append(state)
    elif is_passing(found.evidence):
        yield not_yet(world, found.object, f"admission cannot answer yet ({found.evidence})")
    elif found.severity == "error" and as_wanted and trials.may_be_behind(world, state):
        yield not_yet(world, found.object, "admission does not enforce it yet")
    else:
        yield found


def _prove(world: World, grant: Grant) -> Iterator[Step]:
    team, wanted, subject = grant.team.name, wanted_objects(grant), _subject(grant)
    live = {kind: by_team[team] for kind, by_team in world.once(live_objects).items() if team in by_team}
    as_wanted = all(kind in live and contains(live[kind]["spec"], obj["spec"]) for kind, obj in wanted.items())
    has_namespace = team in world.once(namespaces)
    if not (as_wanted and has_namespace) and "confine" in world.run.components:
        yield not_yet(world, subject, "it is still to be written")
    elif len(live) < len(wanted) or not has_namespace:
        message = f"The policy, binding or namespace of team {team} is missing, so nothing keeps it in its pools."
        yield error("confine-missing", subject, message, "Run site.yml.")
    else:
        yield from (found := list(_tested(world, grant, list(live.values()), as_wanted)))
        if not found and not as_wanted:
            message = f"The policy of team {team} is not as the inventory says."
            yield warning("confine-differs", subject, message, "Run site.yml.", unproven=True)


class ConfineProof(Component):
    name = "confine-proof"
    roles = ("verify",)
    requires = frozenset({NODES})
    permissions = (*(Need(kind, READ) for kind in (POLICY, BINDING, NAMESPACE, NODE)), Need(POD, ("create",)))
    check = staticmethod(unsupported)

    @override
    def wanted(self, world: World) -> bool:
        return any(team.confine for team in teams(world.spec))

    @override
    def steps(self, world: World) -> Iterator[Step]:
        for grant in selected_grants(world):
            if grant.team.confine:
                yield from _prove(world, grant)
