"""A copy of a pool's MachineSet or node pool, labels and all, stays somebody else's."""

import copy

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health import rules
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.findings import Finding
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.google import is_name_of_pool
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.machine_sets import SET_LABEL
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.objects import name_of, ref, short_name
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.snapshot import Objects
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.machines import Machines
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.machineset import provider_of
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.sets import sets

from tests.unit.machine_api import A, B, infer
from tests.unit.machine_runs import cloud_with

OURS = f"prod-x1-gpu-infer-{A}"


def with_copy(name, own_selector=False):
    """Return a cloud with a pool of one machine and a copy of its set, and the copy with its Machine."""
    cloud = cloud_with(infer())
    (ours,) = cloud.all("MachineSet")
    copied = copy.deepcopy(ours)
    copied["metadata"] |= {"name": name, "managedFields": [{"manager": "kubectl-create"}]}
    if own_selector:
        copied["spec"]["template"]["metadata"]["labels"][SET_LABEL] = name
    cloud.add(copied)
    cloud.reconcile()
    (machine,) = (each for each in cloud.all("Machine") if each["metadata"]["ownerReferences"][0]["name"] == name)
    return cloud, copied, machine


@pytest.mark.parametrize("own_selector", [False, True])
@pytest.mark.parametrize("name", ["a-copy", f"{OURS}-copy", f"prod-x1-gpu-infer-{B}"])
def test_a_copy_is_reported_and_neither_scaled_nor_drained_nor_in_the_way(name, own_selector):
    cloud, copied, machine = with_copy(name, own_selector)
    theirs = copy.deepcopy([copied, machine, cloud.start_pod(machine)])
    world = cloud.world(infer())
    assert [each.object for each in Machines().check(world) if each.id == "machineset-copied"] == [ref(copied)]
    assert len(world.live(world.spec.pools[0]).nodes) == 1
    assert sets(world).foreign_nodes == {name_of(machine)}

    assert cloud.run(infer(), max_gpus=1) == [] and not cloud.happened
    assert cloud.run(infer(), operation="park", parked=["infer"], disruption="drain") == []
    assert cloud.all("Machine") == [machine]
    assert cloud.run(infer(state="absent")) == []
    assert [cloud.objects[ref(each)] for each in theirs] == theirs

    removal = list(Machines().removal(cloud.world({}, "teardown", preview=True)))
    assert all(isinstance(step, Finding) for step in removal)
    assert [(step.id, step.object) for step in removal] == [("left-in-place", ref(each)) for each in theirs[:2]]


def test_a_copys_failed_machine_is_not_replaced_and_ends_no_wait():
    cloud, _, machine = with_copy("a-copy")
    cloud.fail(machine)
    assert cloud.run(infer()) == [] and not cloud.happened
    found = rules.findings(Objects(cloud.objects.values(), complete=True), watched_only=True)
    assert [(each.object, each.can_end_wait) for each in found] == [(ref(machine), False)]


@pytest.mark.parametrize("pool", ["infer", "p" * 40])
def test_a_set_stays_ours_whatever_its_pool_has_become(pool):
    cloud = cloud_with({pool: {"instance_type": "g6e.2xlarge", "zones": [B]}})
    (ours,) = cloud.all("MachineSet")
    assert name_of(ours) == short_name(f"prod-x1-gpu-{pool}-{B}")  # as release 0.1.0 named it
    for pools in ({pool: {"instance_type": "p4d.24xlarge", "zones": [A]}}, {pool: {"node_selector": {"a": "b"}}}, {}):
        assert sets(cloud.world(pools)).own == [ours]


def test_a_set_that_we_applied_stays_ours_in_another_zone_and_without_its_labels():
    cloud = cloud_with(infer())
    (ours,) = cloud.all("MachineSet")
    ours["metadata"] |= {"managedFields": [{"manager": "gpuready"}], "labels": {}}
    provider_of(ours)["placement"]["availabilityZone"] = B
    world = cloud.world(infer())
    assert sets(world).of(world.spec.pools[0]) == {B: ours}


@pytest.mark.parametrize("pool", ["l4", "p" * 35, "p" * 36, "p" * 40])
def test_a_gke_node_pool_is_ours_under_its_pools_name_or_a_replacements(pool):
    assert is_name_of_pool(pool, pool) and is_name_of_pool(short_name(f"{pool}-1a2b", 40), pool)
    assert not is_name_of_pool(f"{pool[:35]}-copy", pool) and not is_name_of_pool("other", pool)
