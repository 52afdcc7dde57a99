"""The teams that have objects in the cluster, whether or not anything describes them."""

import contextlib

from ...core.world import World
from ...model.findings import Unknown
from ...model.labels import is_ours
from ...model.objects import labels_of
from .kueue.queues import cluster_queues, local_queues
from .quota.confine import live_objects
from .quota.manifests import TEAM
from .quota.quotas import live_quotas


def _with_quota(world: World) -> set[str]:
    return set(live_quotas(world))


def _confined(world: World) -> set[str]:
    return {team for by_team in live_objects(world).values() for team in by_team}


def _with_queue(world: World) -> set[str]:
    queues = (*cluster_queues(world).values(), *local_queues(world).values()) if world.manages("kueue") else ()
    return {labels_of(each)[TEAM] for each in queues if is_ours(each) and TEAM in labels_of(each)}


def live_teams(world: World) -> set[str]:
    """Return their names. An account that may not list a kind has made none of it."""
    names: set[str] = set()
    for find in (_with_quota, _confined, _with_queue):
        with contextlib.suppress(Unknown):
            names |= find(world)
    return names
