"""Recovers teams from their ResourceQuotas, queues and admission policies."""

import re

from ...core.recovery.draft import Draft, without_unset
from ...core.shares import ByPool, Supply, supplies
from ...core.world import World
from ...model.findings import Unknown
from ...model.labels import POOL, is_gpu_resource, is_ours
from ...model.objects import Obj, dig, labels_of
from ...model.pods import quantity
from ...model.text import some
from ...spec.teams import WHOLE, Shares
from .kueue.asked import api
from .kueue.manifests import NAME, quotas_of
from .quota.confine import live_objects
from .quota.confinement import POLICY
from .quota.quotas import granted, live_quotas


def recover(draft: Draft) -> None:
    """Add each team whose shares can be told. The quota of any other is kept as it is, like any unknown team's."""
    if not draft.pools:
        return
    world, unknown = draft.world(), []
    quotas = live_quotas(world) | live_quotas(draft.given)
    confined = _confined(draft) if quotas else {}
    for name, quota in quotas.items():
        found = _from_queue(world, name) or _from_quota(world, quota, confined.get(name))
        if name in confined:
            found["confine"] = True
        if "quota" not in found:
            found["quota"] = dig(draft.given.spec.declared, "teams", name, "quota")
        if found["quota"] is None:
            unknown.append(name)
        else:
            draft.settings.setdefault("teams", {})[name] = found
    if unknown:
        draft.gaps.append(f"which pools the quota of team {some(unknown)} is for (the quota stays as it is)")


def _confined(draft: Draft) -> dict[str, list[str]]:
    """Return the pools that each confined team's policy admits its pods to."""
    try:
        policies = live_objects(draft.given)[POLICY]
    except Unknown:
        draft.gaps.append("which teams are confined (admission policies cannot be read)")
        return {}
    return {team: _pools_in(policy) for team, policy in policies.items()}


def _pools_in(policy: Obj) -> list[str]:
    lists = (each["expression"] for each in dig(policy, "spec", "variables", default=()) if each["name"] == "pools")
    return re.findall(r'"([^"]+)"', next(lists, ""))


def _from_quota(world: World, quota: Obj, confined_to: list[str] | None) -> Obj:
    """Return a team's settings; without `quota` unless each of its resources can be of only one of its pools."""
    open_to = {pool: each for pool, each in world.once(supplies).items() if confined_to is None or pool in confined_to}
    amounts: ByPool = {}
    for resource, count in granted(quota).items():
        pools = [pool for pool, supply in open_to.items() if resource in supply.names]
        if len(pools) != 1:
            return {}
        amounts.setdefault(pools[0], {})[resource] = count
    shares = shares_of(world, amounts)
    return {} if shares is None else {"quota": shares}


def _from_queue(world: World, team: str) -> Obj:
    """Return the settings of a team that has a queue, whose flavors say which pool each share is of."""
    kueue = world.once(api)
    queue = world.cluster.get(kueue.cluster_queues, f"{NAME}-{team}")
    if queue is None or not is_ours(queue):
        return {}
    own: ByPool = {}
    borrowed: ByPool = {}
    for (flavor, resource), limits in quotas_of(queue).items():
        live = world.cluster.get(kueue.flavors, flavor)
        pool = labels_of(live).get(POOL) if live else None
        for amounts, key in ((own, "nominalQuota"), (borrowed, "borrowingLimit")):
            if pool and is_gpu_resource(resource) and (count := int(quantity(limits.get(key, 0)))):
                amounts.setdefault(pool, {})[resource] = count
    quota, borrow = shares_of(world, own), shares_of(world, borrowed)
    if quota is None or borrow is None:
        return {"queue": True}
    return {"quota": quota, "queue": True, **without_unset({"borrow": borrow})}


def shares_of(world: World, amounts: ByPool) -> Shares | None:
    """Return amounts of resources as an inventory writes them; None if a pool does not offer one of them."""
    offered = world.once(supplies)
    if any(pool not in offered or set(each) - set(offered[pool].names) for pool, each in amounts.items()):
        return None
    return {pool: _share(offered[pool], each) for pool, each in amounts.items()}


def _share(supply: Supply, amounts: dict[str, int]) -> int | dict[str, int]:
    if not supply.profiles:
        return max(amounts.values())
    profiles = {resource: profile for profile, resource in supply.profiles.items()}
    return {profiles.get(resource, WHOLE): count for resource, count in amounts.items()}
