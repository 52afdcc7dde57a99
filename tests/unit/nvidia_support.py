"""A World over the saved cluster, for testing the NVIDIA components with no server."""

from ansible_collections.gpuready.cluster.plugins.plugin_utils import catalog
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.world import Run, World
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.findings import Finding
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.snapshot import Objects
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.steps import Waiting
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.inventory import parse
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.model import Spec
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.record import Record

from tests.unit.saved_cluster import Saved

PLATFORMS = {platform.name: platform for platform in catalog.PLATFORMS}
SELECTED = {"p": {"node_selector": {"gpuready/pool": "p"}}}


def pooled(nodes=2, members=("gpu-0",)):
    """The healthy cluster, with some of its GPU nodes in the pool p."""
    cluster = Saved(nodes)
    for name in members:
        cluster.edit("Node", name, {"gpuready/pool": "p"})
    return cluster


def snapshot_of(cluster):
    snapshot = Objects(cluster.objects.values(), complete=True)
    snapshot.log = lambda *key: cluster.logs.get(key, "")
    return snapshot


def world_of(cluster, pools=SELECTED, run=None, platform="openshift", **variables):
    inventory = parse({f"gpuready_{name}": value for name, value in {"pools": pools, **variables}.items()})
    assert inventory.faults == ()
    snapshot = snapshot_of(cluster)
    return World(Spec.of(inventory), Record(), PLATFORMS[platform], run or Run("run"), lambda api: snapshot)


def waits(steps):
    return [(step.object, step.reason) for step in steps if isinstance(step, Waiting)]


def found(steps):
    return {step.id: step for step in steps if isinstance(step, Finding)}
