"""Finds the labels in a pool's selector that a change of MIG or sharing would rewrite."""

from collections.abc import Iterator

from ...core.world import LivePool
from ...health.mig import PRODUCT
from ...model.labels import GPU, MIG_CONFIG, PLUGIN_CONFIG
from ...model.objects import Obj
from . import layout

# GPU feature discovery's labels go while MIG changes, and the operator pauses its own. These stay.
_OUTLAST_MIG = (f"{GPU}.present", f"{GPU}.workload.config", PLUGIN_CONFIG)
_FOLLOW_SHARING = (PLUGIN_CONFIG, f"{GPU}.replicas", f"{GPU}.sharing-strategy", "nvidia.com/mps.capable")


def changed_by_layout(live: LivePool, node: Obj) -> Iterator[tuple[str, str]]:
    """Yield each key of the selector that a due change of MIG or sharing would rewrite, with the cause."""
    selector, sharing = live.pool.node_selector, live.pool.sharing
    exposed = [key for key in selector if key.startswith("nvidia.com/")]
    if not exposed:
        return
    target = layout.target(live, node)
    edits = {MIG_CONFIG} if target is None else layout.differing(node, target).keys()
    renamed = selector.get(PRODUCT, "").endswith("-SHARED") != bool(sharing and not sharing.rename)
    for key in exposed:
        if MIG_CONFIG in edits and key not in _OUTLAST_MIG:
            yield key, "changes their MIG layout, which rewrites that label"
        elif PLUGIN_CONFIG in edits and (key in _FOLLOW_SHARING or (key == PRODUCT and renamed)):
            yield key, "changes their sharing, which rewrites that label"
