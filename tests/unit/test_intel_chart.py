"""Intel's chart is written only once cert-manager can serve it."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.world import Run
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.kinds import DEPLOYMENT
from ansible_collections.gpuready.cluster.plugins.plugin_utils.vendors.intel.operator import IntelChart

from tests.unit.saved_cluster import conditions
from tests.unit.waits import reasons, stored, world_with, written

WAIT = "it needs cert-manager first"


def deployment(image, labels, available="True"):
    spec = {"template": {"spec": {"containers": [{"name": "main", "image": image}]}}}
    status = {"observedGeneration": 1, **conditions("Available", available)}
    return stored(DEPLOYMENT.new(image, "system", labels, spec=spec, status=status))


def cert_manager(available):
    return deployment("cert-manager", {"app.kubernetes.io/component": "controller"}, available)


def steps_with(*objects, **more):
    pools = {"media": {"vendor": "intel", "node_selector": "a=b"}}
    return list(IntelChart().steps(world_with(objects, "kubernetes", pools=pools, **more)))


@pytest.mark.parametrize("objects", [[], [cert_manager("False")]])
def test_the_release_waits_for_cert_manager(objects):
    steps = steps_with(*objects)
    assert (written(steps), reasons(steps)) == ([], WAIT)


def test_the_release_is_written_once_cert_manager_is_ready():
    steps = steps_with(cert_manager("True"))
    assert written(steps, "HelmRelease") and WAIT not in reasons(steps)


def test_a_preview_shows_the_release_at_once():
    assert written(steps_with(run=Run("run", preview=True)), "HelmRelease")


def test_a_release_that_is_current_does_not_wait():
    (release,) = written(steps_with(cert_manager("True")), "HelmRelease")
    assert WAIT not in reasons(steps_with(cloud=[stored(release, status={"phase": "deployed"})]))


def test_somebody_elses_operator_does_not_wait():
    steps = steps_with(deployment("intel-deviceplugin-operator", {"control-plane": "controller-manager"}))
    assert not written(steps) and not reasons(steps)
