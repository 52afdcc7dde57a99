"""A selected node gets back the sharing label that it came with."""

from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.marks import LAYOUT_BEFORE
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.labels import PLUGIN_CONFIG
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.steps import Patch
from ansible_collections.gpuready.cluster.plugins.plugin_utils.vendors.nvidia import relayout

from tests.unit.nvidia_support import world_of
from tests.unit.test_mps import entry, label, on_two_shares, passes


def test_a_node_that_leaves_its_pool_gets_its_own_label_back_and_loses_the_note():
    cluster = on_two_shares()
    cluster.edit("Node", "gpu-0", {PLUGIN_CONFIG: "theirs"})
    passes(cluster)
    cluster.edit("Node", "gpu-0", {PLUGIN_CONFIG: entry(cluster, 4), "gpuready/pool": None})

    def leave():
        for step in list(relayout.Relayout().steps(world_of(cluster))):
            if isinstance(step, Patch):
                cluster.edit("Node", "gpu-0", **step.patch)

    for _ in range(4):
        leave()
    assert label(cluster) == "theirs"
    assert LAYOUT_BEFORE not in cluster.objects["Node", "gpu-0"]["metadata"]["annotations"]
