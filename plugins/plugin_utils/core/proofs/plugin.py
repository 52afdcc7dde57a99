"""The device plugin that serves each node."""

from ...health.parts import node_of, part_of
from ...model.daemon_sets import REVISION
from ...model.findings import Unknown
from ...model.kinds import POD
from ...model.objects import Obj, dig, is_deleting, name_of
from ...model.pods import is_ready
from ..world import World


def _serving(world: World) -> dict[str, Obj]:
    try:
        serving = (pod for pod in world.cluster.find(POD) if is_ready(pod) and not is_deleting(pod))
    except Unknown:
        return {}
    return {node_of(pod): pod for pod in serving if (part := part_of(pod)) and part.name == "device plugin"}


def pod_on(world: World, node: Obj) -> Obj | None:
    return world.once(_serving).get(name_of(node))


def revision_on(world: World, node: Obj) -> str:
    """Return what identifies the settings of the node's plugin pod; empty if there is none to be seen."""
    return dig(pod_on(world, node), "metadata", "labels", REVISION, default="")
