"""A pool's cloud tags are added to the inherited ones, and never cost a machine."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core import capabilities
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.objects import merged, name_of
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.steps import Patch
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.kubernetes import Kubernetes
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.machines import Machines
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.machineset import provider_of
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.pools import outdated
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec import inventory

from tests.unit.machine_api import A, infer, machine_of, planned_sets, world_of
from tests.unit.test_fallback import Scarce
from tests.unit.test_machineset import worker_set

INHERITED = {"kubernetes.io/cluster/prod-x1": "owned", "owner": "platform", "env": "prod"}


def listed(tags):
    return [{"name": name, "value": value} for name, value in tags.items()]


def tags_of(obj):
    return {each["name"]: each["value"] for each in provider_of(obj).get("tags", ())}


def world(*objects, **pool):
    return world_of([worker_set(A, tags=listed(INHERITED)), *objects], infer(**pool))


def test_tags_are_added_to_the_inherited_ones_and_win_over_them():
    (made,) = planned_sets(world(tags={"owner": "ml", "cost-center": 42}))
    assert tags_of(made) == INHERITED | {"owner": "ml", "cost-center": "42"}


def test_an_existing_machine_gets_new_tags_keeps_removed_ones_and_is_not_stale():
    (before,) = planned_sets(world(tags={"old": "1", "team": "a"}))
    machine = machine_of(before)
    after = world(before, machine, tags={"team": "b"})
    (patch,) = (step for step in Machines().steps(after) if isinstance(step, Patch))
    assert tags_of(merged(machine, patch.patch)) == INHERITED | {"old": "1", "team": "b"}
    assert tags_of(planned_sets(after)[0]) == INHERITED | {"team": "b"}
    assert outdated(after.live(after.spec.pools[0])) == {}


def test_provider_spec_still_replaces_the_inherited_tags_but_says_so():
    override = {"provider_spec": {"tags": listed({"env": "test"})}}
    (warning,) = (each for each in Machines().check(world(aws=override)) if each.severity != "info")
    assert (warning.id, warning.message.endswith("loses owner.")) == ("tags-dropped", True)
    assert tags_of(planned_sets(world(aws=override, tags={"team": "ml"}))[0]) == {"env": "test", "team": "ml"}


def test_an_adopted_set_gets_its_own_tags_back():
    theirs = worker_set(A, "gpu", instanceType="g6e.2xlarge", tags=listed(INHERITED))
    theirs["spec"]["replicas"], theirs["metadata"]["labels"] = 0, {}
    cloud, pool = Scarce(), {"adopt": [name_of(theirs)], "replicas": 0}
    cloud.add(theirs)
    cloud.run(infer(**pool, tags={"owner": "ml", "team": "a"}))
    assert tags_of(cloud.all("MachineSet")[0]) == INHERITED | {"owner": "ml", "team": "a"}
    assert cloud.recovered().pools["infer"]["tags"] == {"owner": "ml", "team": "a"}
    cloud.run(infer(**pool, tags={}))
    assert provider_of(cloud.all("MachineSet")[0])["tags"] == listed(INHERITED)
    assert "tags" not in cloud.recovered().pools["infer"]


@pytest.mark.parametrize(
    "tags",
    [{"Name": "x"}, {"AWS:x": "y"}, {"k" * 129: ""}, {"k": "v" * 257}, {f"k{n}": "" for n in range(47)}],
    ids=["name", "prefix", "long-key", "long-value", "too-many"],
)
def test_a_tag_that_ec2_would_not_take_is_refused(tags):
    faults = [each.object for each in Machines().check(world(tags=tags)) if each.severity == "error"]
    assert faults == ["gpuready_pools.infer.tags"]


@pytest.mark.parametrize("tags", [{"a": "b\nc"}, {"": "b"}, {"a": 1.10}, {"a": {"b": "c"}}, {"a": True}])
def test_a_tag_must_be_one_line_of_text(tags):
    (fault,) = inventory.parse({"gpuready_pools": infer(tags=tags)}).faults
    assert fault.object == "gpuready_pools.infer.tags"


@pytest.mark.parametrize("setting", [{"tags": {"a": "b"}}, {"fallback": {"on_demand": True}}], ids=["tags", "fallback"])
def test_other_platforms_and_selector_pools_refuse_it_by_name(setting):
    subject = f"gpuready_pools.infer.{next(iter(setting))}"
    elsewhere = world(**setting)
    assert list(capabilities.faults(elsewhere)) == []
    elsewhere.platform = Kubernetes()
    assert [each.object for each in capabilities.faults(elsewhere)] == [subject]
    selecting = world_of([], {"infer": {"node_selector": {"a": "b"}, **setting}})
    assert [each.object for each in selecting.spec.contradictions()] == [subject]
