"""Recovers pools from the entries of the Cluster resource."""

from ...core.marks import NodeMarks, taint_id
from ...core.recovery.draft import Draft
from ...core.recovery.pools import marks_on
from ...model.labels import POOL
from ...model.objects import dig
from ...spec.pools import Pool
from . import entries


def recover(draft: Draft) -> None:
    world = draft.given
    for name in sorted({dig(entry, "labels", POOL, default="") for entry in entries.entries(world)} - {""}):
        if not (own := entries.own_entries(world, Pool.of(name, {}))):
            continue
        entry = own[-1]  # during a replacement, the new one
        later = marks_on(entries.nodes_of(world, entry))  # an entry cannot be edited, so these are on its nodes alone
        taints = {taint_id(taint): taint for taint in (*(entry.get("taints") or ()), *later.taints)}
        scheme = dig(entry, "acceleratorOptions", "gpuPartitionScheme")
        settings = {"instance_type": entry.get("machineTypeName"), "mig": scheme}
        draft.add_pool(name, settings, NodeMarks(later.labels | entry["labels"], list(taints.values())))
        draft.add_size(name, max(map(entries.count_of, own)))
