"""The machines that a write to GKE buys, deletes or recreates, for a plan."""

from collections.abc import Iterator

from ...clients.gcp import resources
from ...model.google import NODE_POOL, is_going, machines
from ...model.objects import Obj, dig, name_of, ref
from ...model.prices import Offer
from ...model.steps import Effect


def of_creating(pool: str, spec: Obj) -> Iterator[Effect]:
    """Yield the purchases of a new node pool, whose size counts for each zone."""
    if count := spec.get("initialNodeCount"):
        for zone in spec["locations"]:
            yield Effect(
                "buy", f"pool {pool}", f"{spec['config']['machineType']} in {zone}", count, Offer(pool, zone=zone)
            )


def of_editing(pool: str, want: Obj, current: Obj, nodes: list[Obj]) -> Iterator[Effect]:
    edits, size = resources.edits(NODE_POOL, want, current), resources.SIZE.of(want)
    if resources.SIZE in edits:
        for zone, group in dig(current, "status", "zones", default={}).items():
            where = f"{dig(current, 'spec', 'config', 'machineType')} in {zone}"
            offer = Offer(pool, zone=zone)
            if size > group["target"]:
                yield Effect("buy", f"pool {pool}", where, size - group["target"], offer)
            elif size < group["target"]:
                yield Effect("delete", f"pool {pool}", f"{where}, chosen by GKE", group["target"] - size, offer)
    if resources.GPUS in edits:
        for node in nodes:
            yield Effect("restart", ref(node), "GKE recreates it for a new MIG, sharing or driver setting")


def of_deleting(pool: str, current: Obj, nodes: list[Obj]) -> Iterator[Effect]:
    if is_going(current):
        return
    reason = f"the node pool {name_of(current)} is deleted"
    yield from (Effect("delete", ref(node), reason) for node in nodes)
    if (unregistered := machines(current, "running") - len(nodes)) > 0:
        yield Effect("delete", f"pool {pool}", reason, unregistered)
