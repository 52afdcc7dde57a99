"""Refuses a pool that would relabel its nodes out of its own selector, or into another pool's."""

from collections.abc import Iterator

from ..model.findings import Finding, error
from ..model.labels import ACCELERATOR, POOL
from ..model.objects import labels_of, matches, name_of
from .world import LivePool


def faults(live: LivePool, labels: dict[str, str]) -> Iterator[Finding]:
    """Return the faults of a selector pool that gives its nodes these labels."""
    pool = live.pool
    given = {**pool.labels, POOL: pool.name, **({ACCELERATOR: pool.accelerator} if pool.accelerator else {})}
    selector = pool.node_selector
    causes = {key: f"sets it to {value}" for key, value in given.items() if selector.get(key, value) != value}
    causes |= {key: cause for node in live.nodes for key, cause in live.vendor.rewrites(live, node)}
    for key, cause in causes.items():
        message = f"Pool {pool.name} selects nodes by {key}={selector[key]} and {cause}, so they would leave it."
        yield pool.fault("node_selector", message, "Select the nodes by a label that the pool does not change.")
    for other in (each for each in live.world.spec.pools if each.node_selector and each.name != pool.name):
        outside = (node for node in live.nodes if not matches(labels_of(node), other.node_selector))
        if names := [name_of(node) for node in outside if matches(labels_of(node) | labels, other.node_selector)]:
            message = f"Pool {pool.name} gives its nodes labels by which pool {other.name} would select them too."
            yield error("pools-overlap", f"pool {other.name}", message, "Narrow a node_selector.", nodes=tuple(names))
