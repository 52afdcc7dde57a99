"""The driver that a plan names is the one that the nodes will get."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.cost import versions
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.kinds import CLUSTER_POLICY, NODE, NVIDIA_DRIVER
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.labels import ours
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.versions import Version

from tests.unit.waits import world_with

HELM = {"app.kubernetes.io/managed-by": "Helm"}
NEW, KEPT, MOVED = (None, "26.7.0"), ("25.3.0", "25.3.0"), ("25.3.0", "25.3.4")


def policy(labels=None, **driver):
    return CLUSTER_POLICY.new("policy", labels=labels, spec={"driver": driver})


@pytest.mark.parametrize(
    ("operator", "objects", "variables", "words"),
    [
        (NEW, [], {}, "install 595.91.07"),
        ((None, "99.1.0"), [], {}, "not known until the operator is installed"),
        ((None, "99.1.0"), [], {"driver": {"version": "580.1.2"}}, "install 580.1.2"),
        (NEW, [], {"preinstalled": ["driver"]}, "the nodes' own"),
        (KEPT, [policy(ours())], {}, "keep 570.1"),
        (KEPT, [policy(version="570.1")], {}, "keep 570.1"),
        (
            KEPT,
            [policy(ours(), version="570.1")],
            {"driver": {"version": "default"}},
            "change from 570.1 to 570.124.06",
        ),
        (KEPT, [policy(ours())], {"cluster_policy": {"driver": {"version": "575.2"}}}, "change from 570.1 to 575.2"),
        (MOVED, [policy(ours())], {}, "change from 570.1 to 580.82.07"),
        (MOVED, [policy(version="570.1")], {}, "keep 570.1"),
        (MOVED, [policy(HELM, version="570.1")], {}, "change from 570.1 to 580.82.07"),
        (MOVED, [policy(useNvidiaDriverCRD=True), NVIDIA_DRIVER.new("a", spec={"version": "570.1"})], {}, "keep 570.1"),
    ],
)
def test_the_planned_driver(operator, objects, variables, words):
    labels = {"rack": "a"} | ({"nvidia.com/cuda.driver-version.full": "570.1"} if objects else {})
    pools = {"metal": {"node_selector": {"rack": "a"}}}
    world = world_with([NODE.new("n0", labels=labels), *objects], "kubernetes", pools=pools, **variables)
    assert versions.drivers(world, [Version("gpu-operator", *operator)])[1] == {words: ["metal"]}


def test_a_run_without_the_drivers_roles_keeps_the_driver():
    node = NODE.new("n0", labels={"rack": "a", "nvidia.com/cuda.driver-version.full": "570.1"})
    world = world_with(
        [node], "kubernetes", pools={"metal": {"node_selector": {"rack": "a"}}}, driver={"version": "580.1.2"}
    )
    assert versions.drivers(world, [Version("gpu-operator", *KEPT)], is_applied=False)[0] == ["570.1"]
