"""Teardown removes no operator that somebody else's objects need."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.components.nfd import NfdInstance
from ansible_collections.gpuready.cluster.plugins.plugin_utils.components.olm import OlmOperator
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine.session import all_components
from ansible_collections.gpuready.cluster.plugins.plugin_utils.manifests import olm
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.labels import ours
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.steps import Delete

from lab.objects import new
from tests.unit.machine_api import infer, world_of

OPERATORS = [each for each in all_components() if isinstance(each, OlmOperator)]
POLICY = new("nvidia.com/v1", "ClusterPolicy", "theirs")


def staying(*objects):
    subscriptions = [olm.subscription(each.package, each.package.namespace, {}) for each in OPERATORS]
    world = world_of([*subscriptions, *objects], infer(), preview=True)
    return {each.name for each in OPERATORS if not any(isinstance(step, Delete) for step in each.removal(world))}


@pytest.mark.parametrize(
    ("theirs", "needed"),
    [
        (new("kueue.x-k8s.io/v1beta2", "ClusterQueue", "theirs"), {"kueue-operator", "cert-manager-operator"}),
        (new("kueue.openshift.io/v1", "Kueue", "cluster"), {"kueue-operator", "cert-manager-operator"}),
        (new("cert-manager.io/v1", "Certificate", "theirs", "shop"), {"cert-manager-operator"}),
        (POLICY, {"gpu-operator", "nfd-operator"}),
        (new("deviceplugin.intel.com/v1", "GpuDevicePlugin", "theirs"), {"intel-operator", "nfd-operator"}),
        (new("nfd.openshift.io/v1alpha1", "NodeFeatureRule", "theirs", "openshift-nfd"), {"nfd-operator"}),
    ],
    ids=lambda value: value["kind"] if isinstance(value, dict) else "",
)
def test_an_object_of_somebody_else_keeps_the_operators_that_it_needs(theirs, needed):
    assert staying(theirs) == needed


def test_managed_objects_keep_none():
    assert staying({**POLICY, "metadata": {"name": "ours", "labels": ours()}}) == set()


def test_nfds_instance_stays_for_a_cluster_policy_of_somebody_else():
    instance = new("nfd.openshift.io/v1", "NodeFeatureDiscovery", "nfd", "openshift-nfd", {"labels": ours()})
    assert list(NfdInstance().removal(world_of([instance], infer()))) == []
    (left,) = NfdInstance().removal(world_of([instance, POLICY], infer()))
    assert (left.id, "ClusterPolicy theirs" in left.message) == ("left-in-place", True)
