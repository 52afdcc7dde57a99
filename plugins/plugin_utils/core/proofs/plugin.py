"""The device plugin that serves each node."""

from ...health.parts import node_of, part_of
from ...model.daemon_sets import REVISION
from ...model.findings import Unknown
from ...model.kinds import POD
from ...model.objects import Obj, dig, is_deleting, name_of
from ...model.pods import is_ready
from ..world import World


def _pods(world: World) -> dict[str, Obj]:
    try:
        present = [pod for pod in world.cluster.find(POD) if not is_deleting(pod)]
    except Unknown:
        return {}
    plugins = (pod for pod in present if (part := part_of(pod)) and part.name == "device plugin")
    return {node_of(pod): pod for pod in sorted(plugins, key=is_ready)}


def pod_on(world: World, node: Obj) -> Obj | None:
    """Return the node's plugin pod, if it is Ready."""
    pod = world.once(_pods).get(name_of(node))
    return pod if pod and is_ready(pod) else None


def revision_on(world: World, node: Obj) -> str:
    """Return what identifies the settings of the node's plugin pod, Ready or not; empty if none can be seen."""
    return dig(world.once(_pods).get(name_of(node)), "metadata", "labels", REVISION, default="")
