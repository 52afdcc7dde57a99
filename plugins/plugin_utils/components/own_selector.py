"""Refuses a pool that would relabel its nodes out of its own selector, or into another pool's."""

from collections.abc import Iterator

from ..health.mig import PRODUCT
from ..model.findings import Finding, error
from ..model.labels import ACCELERATOR, GPU, MIG_CONFIG, PLUGIN_CONFIG, POOL
from ..model.objects import Obj, labels_of, matches, name_of
from .nvidia import layout
from .platform import OPERATORS
from .world import LivePool

# GPU feature discovery's labels go while MIG changes, and the operator pauses its own. These stay.
_OUTLAST_MIG = (f"{GPU}.present", f"{GPU}.workload.config", PLUGIN_CONFIG)
_FOLLOW_SHARING = (PLUGIN_CONFIG, f"{GPU}.replicas", f"{GPU}.sharing-strategy", "nvidia.com/mps.capable")


def faults(live: LivePool, labels: dict[str, str]) -> Iterator[Finding]:
    """Return the faults of a selector pool that gives its nodes these labels."""
    pool = live.pool
    given = {**pool.labels, POOL: pool.name, **({ACCELERATOR: pool.accelerator} if pool.accelerator else {})}
    selector = pool.node_selector
    causes = {key: f"sets it to {value}" for key, value in given.items() if selector.get(key, value) != value}
    if live.vendor.name == "nvidia" and OPERATORS in live.world.platform.traits:
        causes |= {key: cause for node in live.nodes for key, cause in _changed_by_layout(live, node)}
    for key, cause in causes.items():
        message = f"Pool {pool.name} selects nodes by {key}={selector[key]} and {cause}, so they would leave it."
        yield pool.fault("node_selector", message, "Select the nodes by a label that the pool does not change.")
    yield from _joining_others(live, labels)


def _changed_by_layout(live: LivePool, node: Obj) -> Iterator[tuple[str, str]]:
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


def _joining_others(live: LivePool, labels: dict[str, str]) -> Iterator[Finding]:
    for other in (pool for pool in live.world.spec.pools if pool.node_selector and pool.name != live.pool.name):
        outside = (node for node in live.nodes if not matches(labels_of(node), other.node_selector))
        if names := [name_of(node) for node in outside if matches(labels_of(node) | labels, other.node_selector)]:
            message = f"Pool {live.pool.name} gives its nodes labels by which pool {other.name} would select them too."
            yield error("pools-overlap", f"pool {other.name}", message, "Narrow a node_selector.", nodes=tuple(names))
