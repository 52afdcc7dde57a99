"""The record is written first, so it notes which components have yet to bring the cluster in line with it."""

from ..model.objects import Obj, annotations_of, merged
from ..spec import record
from .world import World

UNFINISHED = "gpuready/unfinished"  # an annotation on the record; in the run's memo, the value that it should have


def on_record(world: World) -> set[str]:
    """Return the components that have not converged since the record last changed."""
    live = world.platform.stored(world.cluster, record.NAME)
    return set(filter(None, annotations_of(live).get(UNFINISHED, "").split(","))) if live else set()


def noted(world: World, config_map: Obj) -> Obj:
    """Return the record's ConfigMap with the annotation. A preview keeps the live value, so that it is in no plan."""
    if world.run.mode.writes_files:
        return config_map
    wanted = None if world.run.preview else world.run.memo.get(UNFINISHED)
    names = ",".join(sorted(on_record(world) if wanted is None else wanted))
    return merged(config_map, {"metadata": {"annotations": {UNFINISHED: names}}}) if names else config_map
