"""The machines that an edit of the Cluster's `nodePools` buys or deletes, for a plan."""

from collections.abc import Iterator

from ...core.world import World
from ...model.labels import POOL
from ...model.objects import Obj, dig, ref
from ...model.steps import Effect
from . import entries
from .entries import count_of


def _pool(entry: Obj) -> str:
    return f"pool {dig(entry, 'labels', POOL, default=entry['name'])}"


def of_removing(world: World, entry: Obj) -> Iterator[Effect]:
    nodes, reason = entries.nodes_of(world, entry), f"the node pool {entry['name']} loses all its nodes"
    yield from (Effect("delete", ref(node), reason) for node in nodes)
    if (unregistered := count_of(entry) - len(nodes)) > 0:
        yield Effect("delete", _pool(entry), reason, unregistered)


def of_editing(world: World, edited: dict[str, Obj]) -> Iterator[Effect]:
    """Yield the effects of replacing the live entries with `edited`, which holds each under its name."""
    live = {entry["name"]: entry for entry in entries.entries(world)}
    for name, entry in live.items():
        kept = count_of(edited.get(name, {}))
        if name not in edited or kept == 0 < count_of(entry):
            yield from of_removing(world, entry)
        elif kept < count_of(entry):
            yield Effect("delete", _pool(entry), f"GDC chooses them in the node pool {name}", count_of(entry) - kept)
    for name, entry in edited.items():
        if (more := count_of(entry) - count_of(live.get(name, {}))) > 0:
            yield Effect("buy", _pool(entry), entry["machineTypeName"], more)
