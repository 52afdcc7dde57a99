"""Recovers the settings of our own Node Feature Discovery. Without them it could drop labels that drivers need."""

from ...health.nfd import worker_config
from ...manifests import nfd
from ...model.kinds import NFD
from ...model.labels import is_ours
from ...model.objects import Obj, dig
from ..helm_nfd import NFD_CHART
from ..platform import HELM, OPERATORS
from .draft import Draft, difference, without_unset


def recover(draft: Draft) -> None:
    world = draft.world()
    if OPERATORS not in world.platform.traits or not draft.settings:
        return
    found: Obj = {}
    if HELM not in world.platform.traits:
        for instance in filter(is_ours, world.cluster.find(NFD)):
            usual = worker_config(NFD.new(nfd.NAME, spec=nfd.spec({}, [])))
            found = without_unset({"image": dig(instance, "spec", "operand", "image")})
            found["config"] = difference(worker_config(instance), usual)
    elif release := NFD_CHART.release(world):
        values = difference(release["spec"]["values"], NFD_CHART.values(world))
        worker = dict(values.pop("worker", {}))
        found = {"config": worker.pop("config", {}), "values": values | ({"worker": worker} if worker else {})}
    if found := {key: value for key, value in found.items() if value}:
        draft.settings["nfd"] = found
