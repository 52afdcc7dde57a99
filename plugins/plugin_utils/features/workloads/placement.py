"""Which pool a workload runs on and what it asks for there. The `workloads` role and the filter share this."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ...core.world import LivePool, World
from ...model.objects import Obj
from ...model.pods import gpu_requests
from ...model.text import nearest, some
from ...model.workloads.template import Rules
from ...spec.mig import per_gpu
from ...spec.workloads import Workload
from . import selectors
from .manifests import rewritten

_SLICE = re.compile(r"nvidia\.com/mig-(\d+g\.\d+gb)")


def pool_of(world: World, workload: Workload) -> LivePool:
    """Return the pool that a workload runs on. Raises ValueError."""
    pools = {pool.name: world.live(pool) for pool in world.platform.workload_pools(world)}
    with_gpus = [name for name, live in pools.items() if live.machine is None or live.machine.gpu]
    if workload.pool and workload.pool not in pools:
        hint = f" Did you mean {nearest(workload.pool, pools)}?" if pools else ""
        raise ValueError(f"There is no pool {workload.pool}, or it is absent.{hint}")
    if not workload.pool and len(with_gpus) != 1:
        raise ValueError(f"Set pool to one of the GPU pools: {some(with_gpus)}.")
    return pools[workload.pool or with_gpus[0]]


class _Target:
    def __init__(self, live: LivePool, profile: str, additions: bool, rules: Rules = Rules.CURRENT) -> None:
        self._live = live
        self._profile = profile
        self._additions = additions
        self._rules = rules

    @cached_property
    def _offered(self) -> dict[str, int]:
        """Return the most of each resource that one node has, or nothing while that is not known."""
        live = self._live
        offers = [live.resources(), *(live.resources(node) for node in live.nodes if not live.is_stale(node))]
        return {name: max(each.get(name, 0) for each in offers) for offer in offers for name in offer}

    @cached_property
    def _profiles(self) -> list[str]:
        """Return the pool's MIG profiles, with "" for a whole GPU, or nothing while they are not known."""
        pool, hardware = self._live.pool, self._live.hardware
        if pool.mig and hardware and hardware.gpu and hardware.gpu.profiles:
            layouts = per_gpu(pool.mig, hardware.gpu, hardware.count)
            return list(dict.fromkeys(profile for layout in layouts for profile in layout or [""]))
        return list(dict.fromkeys(map(_profile_in, self._offered)))

    def resource(self, asked: str, count: int) -> str:
        live, profiles = self._live, self._profiles
        profile = self._profile or _profile_in(asked) or (profiles[0] if len(profiles) == 1 else "")
        if profile not in profiles and (profiles or (live.pool.mig and not profile)):
            if not any(profiles) and not live.pool.mig:
                raise ValueError(f"The pool {live.pool.name} has no MIG slices, so it has no {profile}.")
            problem = f"has no {profile}" if profile else "has no whole GPUs"
            choices = f" to one of {some(filter(None, profiles))}" if profiles else ""
            raise ValueError(f"The pool {live.pool.name} {problem}. Set profile{choices}.")
        name = live.vendor.resource_name(live, profile)
        if not name:
            raise ValueError(f"The pool {live.pool.name} has no GPUs that a pod can ask for.")
        if count > self._offered.get(name, count):
            most = self._offered[name]
            raise ValueError(f"A container asks for {count} {name}, and a node of {live.pool.name} has {most}.")
        return name

    def finished(self, template: Obj) -> Obj:
        platform = self._live.world.platform
        template = platform.workload_template(self._live, template)
        return platform.workload_additions(self._live, template) if self._additions else template

    def obstacle(self, spec: Obj) -> str | None:
        for name, count in gpu_requests(spec).items():
            if count > (most := self._offered.get(name, count)):
                return f"one pod asks for {count} {name} in all, and a node of {self._live.pool.name} has {most}."
        return selectors.obstacle(self._live, spec, self._rules)

    def choices(self) -> dict[str, tuple[str, int | None]]:
        profiles = self._profiles or ([] if self._live.pool.mig else [""])
        names = {profile: self._live.vendor.resource_name(self._live, profile) for profile in profiles}
        return {profile: (name, self._offered.get(name)) for profile, name in names.items() if name}


def _profile_in(resource: str) -> str:
    found = _SLICE.match(resource)
    return found[1] if found else ""


def choices(live: LivePool) -> dict[str, tuple[str, int | None]]:
    """Return what a pod can ask for on a pool: by MIG profile, the resource and the most on a node, if known."""
    return _Target(live, "", additions=False).choices()


def placed(
    live: LivePool,
    workload: Workload,
    manifests: Any,
    additions: bool = True,
    rules: Rules = Rules.CURRENT,
    beside: Sequence[Obj] = (),
) -> Any:
    """Return the manifests, rewritten for the pool. Raises ValueError, or a platform's Failure."""
    return rewritten(manifests, workload, _Target(live, workload.profile, additions, rules), rules, beside)
