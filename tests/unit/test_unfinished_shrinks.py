"""After a shrink or a park has timed out, site and unpark go on, and keep the busy machines."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.objects import name_of

from tests.unit.machine_api import infer
from tests.unit.machine_runs import cloud_with

PARKED = {"parked": ["infer"]}


def timed_out():
    cloud = cloud_with(infer())
    cloud.start_pod(cloud.all("Machine")[0])
    cloud.run(infer(replicas=0), disruption="wait")
    cloud.run(infer(replicas=0), operation="park", disruption="wait", **PARKED)
    assert cordoned(cloud)
    return cloud


def cordoned(cloud):
    return [name_of(node) for node in cloud.all("Node") if node["spec"].get("unschedulable")]


def ids(said):
    return [each.id for each in said]


@pytest.mark.parametrize("disruption", ["refuse", "wait", "drain"])
@pytest.mark.parametrize("recorded", [{"replicas": 0}, {"state": "absent"}])
def test_unpark_first_uncordons_and_evicts_nothing(recorded, disruption):
    cloud = timed_out()
    assert ids(cloud.run(infer(**recorded), operation="unpark", disruption=disruption)) == ["shrink-unfinished"]
    assert not cloud.happened and not cordoned(cloud)
    assert ids(cloud.run(infer(replicas=0))) == ["disruption-refused"]
    assert cloud.run(infer()) == [] and not cloud.happened


@pytest.mark.parametrize("disruption", ["refuse", "wait"])
def test_site_first_leaves_the_parked_pool_cordoned_until_unpark(disruption):
    cloud = timed_out()
    assert cloud.preview(infer(), disruption=disruption, **PARKED) == []
    assert ids(cloud.run(infer(), disruption=disruption, **PARKED)) == ["shrink-unfinished"]
    assert not cloud.happened and cordoned(cloud)
    assert cloud.run(infer(), operation="unpark") == []
    assert not cloud.happened and not cordoned(cloud)


def test_site_finishes_the_park_under_drain_or_once_the_pod_has_ended():
    drained, idle = timed_out(), timed_out()
    assert drained.run(infer(), disruption="drain", **PARKED) == []
    idle.all("Pod")[0]["status"]["phase"] = "Succeeded"
    assert idle.run(infer(), **PARKED) == []
    assert drained.all("Machine") == idle.all("Machine") == []
