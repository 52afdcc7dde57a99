"""Proves each team's cap: admission must refuse a dry-run pod that asks for one more than the limit."""

import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ....clients.kube import is_passing
from ....core.component import Component
from ....core.platform import NODES
from ....core.shares import Grant, grants
from ....core.world import World
from ....model.compat import override
from ....model.findings import Finding, error, warning
from ....model.kinds import NAMESPACE, NODE, POD, RESOURCE_QUOTA
from ....model.objects import Obj, dig, digest, ref
from ....model.quota import gpu_limits
from ....model.steps import READ, Need, Step, Waiting
from ....model.text import some
from ....spec.teams import teams
from .confinement import is_refusal
from .manifests import NAME, trial_pod
from .quotas import live_quotas, namespaces, report, wanted_limits

_CATCH_UP_SECONDS = 20  # admission reads quotas and policies from a cache of its own, which may be behind ours


@dataclass
class Trials:
    """The run's tests of admission, each known by a digest of what was tested."""

    passed: list[str] = field(default_factory=list)
    failing_since: dict[str, float] = field(default_factory=dict)

    def may_be_behind(self, world: World, state: str) -> bool:
        """Return whether a failure is so recent that admission may not have seen the object yet."""
        return world.run.preview or time.time() - self.failing_since.setdefault(state, time.time()) < _CATCH_UP_SECONDS


def selected_grants(world: World) -> list[Grant]:
    """Return the teams' grants; with `gpuready_pool`, only of the teams that have a share of its pools."""
    return [grant for grant in world.once(grants) if not world.spec.pool or any(map(world.spec.chooses, grant.pools))]


def not_yet(world: World, subject: str, reason: str) -> Step:
    """Return a wait for a proof, or in a preview, which cannot wait, a warning that the proof is missing."""
    if world.run.preview:
        return warning("not-proven-yet", subject, f"{subject} is unproven: {reason}.", unproven=True)
    return Waiting(subject, reason)


def _limited(refusal: str) -> dict[str, int]:
    """Return the limits that a refusal says were exceeded."""
    found = re.search(r"exceeded quota: .*, limited: (\S+)", refusal)
    return gpu_limits(dict(pair.partition("=")[::2] for pair in found[1].split(","))) if found else {}


def _unenforced(world: World, grant: Grant, limits: dict[str, int]) -> tuple[list[str], str | None]:
    """Return the resources whose limit was not seen to hold, and admission's last answer.

    One pod tests them all, unless another quota in the namespace answers first for some.
    """
    left, refusal = dict(limits), None
    namespace = world.once(namespaces)[grant.team.name]
    pool = next(iter(grant.usable), "") if grant.team.confine else ""
    while left:
        excess = {name: count + 1 for name, count in left.items()}
        pod = trial_pod("gpuready-over-quota", namespace, excess, world.spec.verify.image, pool)
        refusal = world.cluster.refusal(POD, pod)
        if grant.team.confine and not pool and is_refusal(refusal, grant.team.name):
            return [], refusal  # the team has no pool, so its policy refuses every GPU pod before the quota can
        held = [name for name, limit in _limited(refusal or "").items() if limit <= left.get(name, -1)]
        if not held:
            break
        left = {name: count for name, count in left.items() if name not in held}
    return sorted(left), refusal


def _tested(world: World, grant: Grant, live: Obj, limits: dict[str, int], as_wanted: bool) -> Iterator[Step]:
    team, trials = grant.team.name, world.run.memo.of(Trials)
    state = digest([team, limits, live["metadata"]["uid"], live["spec"]])
    if state in trials.passed:
        return
    left, refusal = _unenforced(world, grant, limits)
    if not left:
        trials.passed.append(state)
    elif refusal and (is_passing(refusal) or (is_refusal(refusal, team) and "confine" in world.run.components)):
        yield not_yet(world, ref(live), f"admission cannot answer yet ({refusal})")
    elif refusal and not _limited(refusal):
        message = "The test pod was refused for another reason, so the limits are unproven."
        next_step = "Let the pod gpuready-over-quota past that rule. It is a dry run, and is never created."
        yield warning("quota-unproven", ref(live), message, next_step, refusal, unproven=True)
    elif as_wanted and trials.may_be_behind(world, state):
        yield not_yet(world, ref(live), "admission does not enforce it yet")
    else:
        message = f"{ref(live)} does not hold team {team} to {some(f'{limits[name]} {name}' for name in left)}."
        next_step = "Run site.yml to put it back. Only a key of the form requests.<resource> limits a GPU."
        if as_wanted:
            next_step = "Check that the API server runs the ResourceQuota admission plugin."
        yield error("quota-not-enforced", ref(live), message, next_step, refusal or "a pod over the limit was accepted")


def _prove(world: World, grant: Grant) -> Iterator[Step]:
    team, limits = grant.team.name, wanted_limits(world, grant)
    live, subject = world.once(live_quotas).get(team), f"{RESOURCE_QUOTA.name} {team}/{NAME}"
    as_wanted = live is not None and gpu_limits(dig(live, "spec", "hard")) == limits
    if not as_wanted and "quota" in world.run.components:
        yield not_yet(world, subject, "it is still to be written")
    elif live is None:
        message = f"{subject} does not exist, so nothing limits team {team}."
        yield error("quota-missing", subject, message, "Run site.yml.")
    elif not _is_counted(live):
        yield not_yet(world, subject, "the quota controller has not counted it yet")
    else:
        yield from (found := list(_tested(world, grant, live, limits, as_wanted)))
        if not found and not as_wanted:
            message = f"The limits of {subject} differ from the inventory."
            yield warning("quota-differs", subject, message, "Run site.yml.", unproven=True)


def _is_counted(quota: Obj) -> bool:
    hard = gpu_limits(dig(quota, "spec", "hard"))
    counted = gpu_limits(dig(quota, "status", "used")).keys() >= hard.keys()
    return counted and gpu_limits(dig(quota, "status", "hard")) == hard


class QuotaProof(Component):
    name = "quota-proof"
    roles = ("verify",)
    requires = frozenset({NODES})

    @override
    def wanted(self, world: World) -> bool:
        return bool(teams(world.spec))

    @override
    def needs(self, world: World) -> Iterable[Need]:
        quotas = (Need(RESOURCE_QUOTA, READ, where) for where in world.platform.team_namespaces(world))
        return *quotas, Need(NAMESPACE, READ), Need(NODE, READ), Need(POD, ("create",))

    @override
    def check(self, world: World) -> Iterator[Finding]:
        return (finding for grant in world.once(grants) for finding in grant.findings if finding.severity == "error")

    @override
    def steps(self, world: World) -> Iterator[Step]:
        yield report(world)
        for grant in selected_grants(world):
            yield from grant.findings
            yield from _prove(world, grant)
