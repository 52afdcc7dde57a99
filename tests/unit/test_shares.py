"""From teams' shares to quotas and queues, with no server."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils import catalog
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.world import Run, World
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.teams.kueue.asked import (
    Asked,
    AsksForQueues,
    OpenQueue,
)
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.teams.kueue.charts import KueueChart
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.teams.kueue.manifests import Topology
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.teams.kueue.openshift import (
    KUEUE,
    KueueInstance,
)
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.teams.kueue.queues import Queues
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.teams.quota.confine import Confine
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.teams.quota.quotas import NoQuotas, Quotas
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.findings import Finding
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.snapshot import Objects
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.steps import Apply, Delete
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.inventory import parse
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.model import Spec
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.record import Record
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.schema import schema

GPU = "nvidia.com/gpu"
PLATFORMS = {platform.name: platform for platform in catalog.PLATFORMS}
L4 = {"instance_type": "g6.2xlarge", "replicas": 2}
A100 = {"instance_type": "p4d.24xlarge"}


def world_of(pools, teams, objects=(), recorded=None, platform=PLATFORMS["openshift"], **variables):
    given = {"pools": pools, "teams": teams, **variables}
    inventory = parse({f"gpuready_{name}": value for name, value in given.items()})
    assert inventory.faults == ()
    record, cluster = Record({"teams": recorded} if recorded else {}), Objects(objects, complete=True)
    return World(Spec.of(inventory, record), record, platform, Run("run", preview=True), lambda api: cluster)


def node(name, allocatable=None, labels=None, taints=()):
    metadata = {"name": name, "labels": labels or {}}
    status = {"allocatable": allocatable or {}}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": {"taints": taints}, "status": status}


def applied(component, world, kind):
    return [step.obj for step in component.steps(world) if isinstance(step, Apply) and step.obj["kind"] == kind]


def hard(world):
    (quota,) = applied(Quotas(), world, "ResourceQuota")
    return {key.removeprefix("requests."): int(count) for key, count in quota["spec"]["hard"].items()}


def found(world):
    return {step.id: step for step in Quotas().steps(world) if isinstance(step, Finding)}


@pytest.mark.parametrize(
    ("pool", "share", "strategy", "limits"),
    [
        ({**L4, "time_slicing": {"replicas": 4, "rename": True}}, 3, None, {f"{GPU}.shared": 3}),
        ({**A100, "mig": "1g.5gb"}, 3, "mixed", {"nvidia.com/mig-1g.5gb": 3}),
        ({**A100, "mig": "1g.5gb"}, {"1G.5GB": "3"}, "single", {GPU: 3}),
        (
            {**A100, "mig": [{"devices": [0], "layout": "1g.5gb"}]},
            {"whole": 2},
            "mixed",
            {GPU: 2, "nvidia.com/mig-1g.5gb": 0},
        ),
    ],
)
def test_a_share_takes_the_name_that_its_pool_advertises(pool, share, strategy, limits):
    assert hard(world_of({"a": pool}, {"red": {"quota": {"a": share}}}, mig_strategy=strategy)) == limits


def test_a_profile_is_checked_even_where_all_have_one_name():
    world = world_of({"a": {**A100, "mig": "1g.5gb"}}, {"red": {"quota": {"a": {"2g.10gb": 1}}}}, mig_strategy="single")
    assert [finding.next_step for finding in Quotas().check(world)] == ["Did you mean 1g.5gb?"]


def test_what_other_nodes_advertise_is_capped_at_zero():
    foreign = node("other", {"gpu.intel.com/xe": "2", "nvidia.com/mig-1g.10gb": "0", "example.com/nic": "1"})
    world = world_of({"a": L4}, {"red": {"quota": {"a": 1}}}, [foreign])
    assert hard(world) == {GPU: 1, "gpu.intel.com/xe": 0, "nvidia.com/mig-1g.10gb": 0}


def test_pools_with_one_name_add_up_and_are_warned_of():
    pools, team = {"a": L4, "b": A100}, {"quota": {"a": 1, "b": 4}}
    assert hard(world_of(pools, {"red": team})) == {GPU: 5}
    for queue in (False, True):
        warned = found(world_of(pools, {"red": {"quota": {"a": 1}, "queue": queue}}))["quota-shared-name"]
        assert "`confine: true`" in warned.next_step
    assert found(world_of(pools, {"red": {"quota": {"a": 1, "b": 0}, "confine": True}})) == {}
    assert "for each pool" in found(world_of(pools, {"red": {**team, "confine": True}}))["quota-shared-name"].next_step


def test_a_node_of_no_pool_that_offers_the_same_name_is_warned_of():
    team, foreign = {"quota": {"a": 1}}, [node("h100", {GPU: "8"})]
    assert "outside the pools" in found(world_of({"a": L4}, {"red": team}, foreign))["quota-shared-name"].message
    assert found(world_of({"a": L4}, {"red": {**team, "confine": True}}, foreign)) == {}


def test_a_team_is_confined_to_the_pools_that_it_has_or_borrows_some_of():
    team = {"quota": {"a": 1, "b": 0, "waiting": 1}, "borrow": {"c": 1}, "queue": True, "confine": True}
    pools = {"a": L4, "b": L4, "c": L4, "d": L4, "waiting": {"node_selector": "a=b", "vendor": "intel"}}
    (policy,) = applied(Confine(), world_of(pools, {"red": team}), "ValidatingAdmissionPolicy")
    assert policy["spec"]["variables"][0] == {"name": "pools", "expression": '["a", "c", "waiting"]'}


def test_confine_is_refused_by_name_where_the_cluster_has_no_admission_policies():
    world = world_of({"a": L4}, {"red": {"quota": {"a": 1}, "confine": True}})
    assert list(Confine().check(world)) == []  # saved files, or a cluster that is still to be made
    world.cluster.address = "https://old"
    (refused,) = Confine().check(world)
    assert (refused.object, "Kubernetes 1.30" in refused.next_step) == ("gpuready_teams.red.confine", True)


def test_policies_are_not_even_read_until_a_team_is_confined():
    world = world_of({"a": L4}, {"red": {"quota": {"a": 1}}})
    assert (Confine().wanted(world), world.cluster.listings) == (False, {})
    for later in ({"confine": False}, {"state": "absent"}):
        assert Confine().wanted(world_of({"a": L4}, {"red": later}, recorded={"red": {"confine": True}}))


def test_overcommitment_is_a_warning_with_figures():
    pools = {"a": {"instance_type": "g6.2xlarge", "autoscale": {"max": 3}, "time_slicing": 2}}
    assert found(world_of(pools, {"red": {"quota": {"a": 4}}, "blue": {"quota": {"a": 2}}})) == {}
    over = found(world_of(pools, {"red": {"quota": {"a": 4}}, "blue": {"quota": {"a": 3}}}))["quota-overcommitted"]
    assert (over.severity, over.message) == (
        "warning",
        f"Teams are promised 7 {GPU} (blue 3, red 4), and pool a holds 6.",
    )


def test_a_share_of_a_pool_that_goes_does_not_stop_it_going():
    pools = {"a": {**L4, "state": "absent"}, "b": {**A100, "mig": "1g.5gb"}}
    declared = world_of(pools, {"red": {"quota": {"a": 1}}})
    recorded = world_of(pools, None, recorded={"red": {"quota": {"gone": 1, "b": {"3g.20gb": 1}}}})
    for world in (declared, recorded):
        assert list(Quotas().check(world)) == []
        assert found(world)["share-lapsed"].severity == "warning"
        assert hard(world) == {"nvidia.com/mig-1g.5gb": 0}


def test_nothing_is_lowered_while_a_pool_shows_no_gpus():
    (live,) = applied(
        Quotas(), world_of({"a": {**A100, "mig": "1g.5gb"}}, {"red": {"quota": {"a": 3}}}), "ResourceQuota"
    )
    world = world_of({"a": {"node_selector": {"pool": "a"}, "mig": "1g.5gb"}}, {"red": {"quota": {"a": 3}}}, [live])
    assert hard(world) == {"nvidia.com/mig-1g.5gb": 3}
    assert found(world)["share-pending"].unproven


def test_a_quota_below_what_runs_is_written_and_warned_of():
    (live,) = applied(Quotas(), world_of({"a": L4}, {"red": {"quota": {"a": 2}}}), "ResourceQuota")
    world = world_of({"a": L4}, {"red": {"quota": {"a": 1}}}, [{**live, "status": {"used": live["spec"]["hard"]}}])
    assert hard(world) == {GPU: 1}
    assert found(world)["quota-exceeded"].message == f"The team's pods hold 2 {GPU}, and the limit is 1."


def test_somebody_elses_red_hat_kueue_is_not_written_and_must_take_jobs():
    def steps(*frameworks):
        theirs = KUEUE.new("cluster", spec={"config": {"integrations": {"frameworks": list(frameworks)}}})
        theirs["status"] = {"conditions": [{"type": "Available", "status": "True"}]}
        world = world_of({"a": L4}, {"red": {"queue": True}}, [theirs])
        return [getattr(step, "id", step) for step in KueueInstance().steps(world)]

    assert steps("BatchJob") == ["adopted"]
    assert steps("RayJob") == ["kueue-ignores-jobs", "adopted"]


def test_only_absent_removes_a_quota():
    (live,) = applied(Quotas(), world_of({"a": L4}, {"red": {}}), "ResourceQuota")
    assert "team-kept" in found(world_of({"a": L4}, {"blue": {}}, [live]))
    for teams, deleted in (({"blue": {}}, []), ({"red": {"state": "absent"}}, [live])):
        steps = Quotas().steps(world_of({"a": L4}, teams, [live]))
        assert [step.obj for step in steps if isinstance(step, Delete)] == deleted
    assert schema().to_record({"teams": {"red": {"state": "absent"}, "blue": {}}}) == {"teams": {"blue": {}}}


def test_teams_are_refused_where_there_are_no_pools():
    world = world_of(None, {"red": {}}, platform=PLATFORMS["gdc_sandbox"])
    assert NoQuotas().wanted(world)
    assert [finding.object for finding in NoQuotas().check(world)] == ["gpuready_teams"]


def test_a_queue_covers_what_its_nodes_offer_in_kubernetes_own_spelling():
    labels = {"pool": "a", "feature.node.kubernetes.io/pci-10de.present": "true"}
    metal = node("metal", {GPU: "8", "rdma/ib": "4", "hugepages-1Gi": "8Gi", "hugepages-2Mi": "0"}, labels)
    pools = {"a": {"node_selector": {"pool": "a"}, "gpu": {"model": "L4", "count": 8}}}
    world = world_of(pools, {"red": {"quota": {"a": 2000}, "queue": True}}, [metal])
    (queue,) = applied(Queues(), world, "ClusterQueue")
    (group,) = queue["spec"]["resourceGroups"]
    assert group["coveredResources"] == ["cpu", "memory", "ephemeral-storage", "hugepages-1Gi", "rdma/ib", GPU]
    assert group["flavors"][1]["resources"][-1] == {"name": GPU, "nominalQuota": "2k", "borrowingLimit": "0"}
    assert applied(
        Queues(), world_of(pools, {"red": {"quota": {"a": 2000}, "queue": True}}, [queue]), "ClusterQueue"
    ) == [queue]


def test_what_kueue_could_not_hold_is_refused():
    pools = {f"p{number}": L4 for number in range(64)} | {"p0": {**L4, "taints": [f"t{n}" for n in range(8)]}}
    world = world_of(pools, {"red": {"quota": dict.fromkeys(pools, 1), "queue": True}})
    assert [finding.object for finding in Queues().check(world)] == [
        "gpuready_pools.p0.taints",
        "ClusterQueue gpuready-red",
    ]


def test_a_platform_can_ask_for_a_queue_with_a_topology():
    class Asking(type(PLATFORMS["openshift"]), AsksForQueues):
        def queueing(self, world):
            return Asked(queues=(OpenQueue("all", "a"),), topologies={"a": Topology("racks", ("rack",))})

    world = world_of(
        {"a": {**A100, "replicas": 2}},
        {"red": {"quota": {"a": 8}, "queue": True}},
        platform=Asking(catalog.VENDORS, catalog.CLOUDS),
    )
    (flavor,) = applied(Queues(), world, "ResourceFlavor")
    assert flavor["spec"]["topologyName"] == applied(Queues(), world, "Topology")[0]["metadata"]["name"] == "racks"
    _, everyone = applied(Queues(), world, "ClusterQueue")
    assert everyone["spec"]["namespaceSelector"] == {}
    assert everyone["spec"]["resourceGroups"][0]["flavors"][0]["resources"][-1] == {"name": GPU, "nominalQuota": "16"}


def test_kueue_tolerates_taints_only_where_it_could_not_run_otherwise():
    def tolerated(*nodes):
        values = KueueChart().values(world_of(None, None, nodes, platform=PLATFORMS["kubernetes"]))
        return [each["key"] for each in values["controllerManager"]["tolerations"]]

    role = "node-role.kubernetes.io/control-plane"
    control = node("control", labels={role: ""}, taints=[{"key": role, "effect": "NoSchedule"}])
    system = node("system", taints=[{"key": "system", "effect": "NoSchedule"}])
    assert tolerated(control, system, node("plain")) == []
    assert tolerated(control, system) == ["system"]
    assert tolerated(control) == [role]
