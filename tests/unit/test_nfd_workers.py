"""NFD's workers are restarted for new settings only where that is needed, and keeps their nodes' labels."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.labels import ours
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.steps import Delete
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operators.nfd import manifests as nfd
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operators.nfd.olm import NfdInstance
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operators.olm import manifests as olm

from lab.objects import new
from tests.unit.machine_api import infer, world_of
from tests.unit.saved_cluster import OLM, conditions

NAMESPACE = olm.NFD.namespace


def worker(name, started):
    status = {"containerStatuses": [{"name": "nfd-worker", "state": {"running": {"startedAt": started}}}]}
    labels = {"labels": {"app": "nfd-worker"}}
    return new("v1", "Pod", name, NAMESPACE, labels, spec={}, status=status | conditions("Ready", "True"))


@pytest.mark.parametrize(
    ("version", "operand", "restarted"),
    [
        ("4.18.0-202510211040", {}, ["old"]),
        ("4.17.0-202510211040", {}, []),
        ("4.20.0-202510211040", {"image": "example.com/nfd:v4.17"}, []),
    ],
)
def test_workers_that_predate_their_settings(version, operand, restarted):
    spec = {"workerConfig": {"configData": "{}"}, "operand": operand}
    written = {"managedFields": [{"time": "2026-02-01T00:00:00Z"}]}
    objects = [
        olm.subscription(olm.NFD, NAMESPACE, {}),
        new(OLM, "ClusterServiceVersion", f"nfd.{version}", NAMESPACE),
        new("nfd.openshift.io/v1", "NodeFeatureDiscovery", nfd.NAME, NAMESPACE, {"labels": ours()}, spec=spec),
        new("v1", "ConfigMap", "nfd-worker", NAMESPACE, written, data={"nfd-worker-conf": "{}"}),
        worker("old", "2026-01-01T00:00:00Z"),
        worker("new", "2026-03-01T00:00:00Z"),
    ]
    steps = NfdInstance().steps(world_of(objects, infer()))
    assert [step.obj["metadata"]["name"] for step in steps if isinstance(step, Delete)] == restarted
