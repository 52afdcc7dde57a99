"""park, unpark and teardown, on OpenShift."""

import pytest

from lab.objects import new
from lab.standins.olm import subscribe
from tests.harness import eventually
from tests.integration.day2_support import (
    MACHINE_API,
    OLM,
    everything,
    is_running,
    kept_namespaces,
    machines,
    names,
    openshift,
    pools,
    succeeded,
)

AUTOSCALER = "autoscaling.openshift.io/v1beta1", "MachineAutoscaler"
CONFIRMED = {"gpuready_confirm": "lab"}


@pytest.mark.slow
def test_park_spares_a_busy_pool_and_applies_no_edits(start_cluster):
    cluster = openshift(start_cluster)
    inventory = pools(fixed={}, elastic={"autoscale": {"min": 1, "max": 3}})
    cluster.run(inventory, "park").refused("nothing-to-park")
    cluster.run(inventory).verified()
    (node,) = names(cluster.nodes("fixed"))
    pod = cluster.start_gpu_pod("train", node)

    cluster.run(inventory, "park").refused("default/train", "gpuready_disruption")
    edited = pools(fixed={"replicas": 3}, elastic={"autoscale": {"min": 2, "max": 3}}, new={})
    one = {**edited, "gpuready_pool": "elastic"}
    planned = succeeded(cluster.run(one, "park", check=True))
    assert (planned.changed, planned.writes) == (True, [])
    succeeded(cluster.run(one, "park"))
    assert (cluster.nodes("elastic"), machines(cluster, "elastic"), cluster.items(*AUTOSCALER)) == ([], [], [])
    assert (len(machines(cluster, "fixed")), machines(cluster, "new")) == (1, [])  # edits are site.yml's to apply
    assert is_running(cluster, pod)


@pytest.mark.slow
def test_park_takes_several_pools_or_just_the_idle_ones(start_cluster):
    cluster = openshift(start_cluster)
    inventory = pools(infer={"price": 1.25}, train={"price": 7}, other={})
    cluster.run(inventory).verified()
    pod = cluster.start_gpu_pod("job", names(cluster.nodes("train"))[0])

    def sizes():
        return [len(machines(cluster, pool)) for pool in ("infer", "train", "other")]

    cluster.run({"gpuready_pool": "infer, train"}, "park").refused("default/job")
    cluster.run({"gpuready_pool": "infer,trian", "gpuready_park": "idle"}, "park").refused("Did you mean train?")
    nightly = {"gpuready_pool": ["infer", "train"], "gpuready_park": "idle", "gpuready_disruption": "drain"}
    planned = succeeded(cluster.run(nightly, "park", check=True))
    parked = succeeded(cluster.run({**nightly, "gpuready_approved_plan": planned.report["plan"]}, "park"))
    assert "Parking would save 1.25 USD an hour" in planned.output, planned.output
    assert "Parking saves 1.25 USD an hour" in parked.output, parked.output
    assert "Parked: infer." in parked.output and "default/job" in parked.finding("pool-busy")["message"]
    assert sizes() == [0, 1, 1] and is_running(cluster, pod)
    assert succeeded(cluster.run(nightly, "park")).writes == []
    none_idle = succeeded(cluster.run({**nightly, "gpuready_pool": "train"}, "park"))
    assert none_idle.writes == [] and "No pool is idle" in none_idle.output
    assert succeeded(cluster.run(inventory)).writes == []  # the busy pool is not on record as parked

    succeeded(cluster.run({"gpuready_park": "idle"}, "park"))
    assert sizes() == [0, 1, 0]
    back = cluster.run({"gpuready_pool": "other,infer"}, "unpark").verified()
    assert ([pool["name"] for pool in back.report["pools"]], sizes()) == (["infer", "other"], [1, 1, 1])


@pytest.mark.slow
def test_parked_pools_stay_empty_until_unpark_restores_them(start_cluster):
    cluster = openshift(start_cluster)
    before = everything(cluster)
    inventory = pools(fixed={}, elastic={"autoscale": {"min": 1, "max": 3}})
    cluster.run(inventory).verified()
    succeeded(cluster.run({**inventory, "gpuready_pool": "elastic"}, "park"))
    cluster.start_gpu_pod("train", names(cluster.nodes("fixed"))[0])

    parked = succeeded(cluster.run({**inventory, "gpuready_disruption": "drain"}, "park"))
    assert "Parked: elastic, fixed" in parked.output
    assert (cluster.nodes("fixed"), machines(cluster, "fixed")) == ([], [])
    for playbook in ("park", "site"):
        again = succeeded(cluster.run(inventory, playbook))
        assert (again.writes, again.verdict) == ([], "unverified"), again.output

    back = cluster.run({**inventory, "gpuready_pool": "fixed"}, "unpark").verified()
    assert ([pool["name"] for pool in back.report["pools"]], machines(cluster, "elastic")) == (["fixed"], [])
    cluster.run(inventory, "unpark").verified()
    assert [(each["spec"]["minReplicas"], each["spec"]["maxReplicas"]) for each in cluster.items(*AUTOSCALER)] == [
        (1, 3)
    ]
    assert cluster.run(inventory).verified().writes == []

    done = succeeded(cluster.run(CONFIRMED, "teardown"))
    assert everything(cluster, but=kept_namespaces(done)) == before, done.output


def test_teardown_needs_consent_and_leaves_the_cluster_as_it_was(start_cluster):
    cluster = openshift(start_cluster)
    before = everything(cluster)
    inventory = pools(fixed={}, elastic={"autoscale": {"min": 1, "max": 3}})
    cluster.run(inventory).verified()

    cluster.run(inventory, "teardown").refused("gpuready_confirm=lab")
    cluster.run({**inventory, "gpuready_confirm": "prod"}, "teardown").refused("gpuready_confirm is prod")
    cluster.run({**inventory, **CONFIRMED, "gpuready_pool": "fixed"}, "teardown").refused("state: absent")
    planned = succeeded(cluster.run(inventory, "teardown", check=True))
    assert planned.writes == []
    cluster.start_gpu_pod("late", names(cluster.nodes("fixed"))[0])
    cluster.run({**inventory, **CONFIRMED}, "teardown").refused("default/late")
    done = succeeded(cluster.run({**CONFIRMED, "gpuready_disruption": "drain"}, "teardown"))  # no pools: on record
    assert everything(cluster, but=kept_namespaces(done)) == before, done.output
    deleted = [write.split()[1].partition("/")[0] for write in done.writes if write.startswith("delete")]
    last_csv = max(index for index, kind in enumerate(deleted) if kind == "clusterserviceversions")
    assert deleted.index("machinesets") < deleted.index("clusterpolicies") < deleted.index("subscriptions")
    assert deleted.index("nodefeaturediscoveries") < last_csv
    shown, real = (
        {each["object"] for each in run.report["changes"] if each["action"] == "delete"} for run in (planned, done)
    )
    assert {name for name in shown if not name.startswith("Machine ")} == real, planned.output
    assert succeeded(cluster.run({**inventory, **CONFIRMED}, "teardown")).writes == []


def test_teardown_leaves_what_others_made_or_need(start_cluster):
    metal = {"name": "metal", "gpu": "L4", "labels": {"rack": "a", "node-role.kubernetes.io/app": ""}}
    cluster = openshift(start_cluster, nodes=[metal], dead_api=False)
    api = cluster.lab.api
    subscribe(cluster.lab.kube, "nfd", "openshift-nfd", "redhat-operators")
    eventually(lambda: api.items(OLM, "Subscription", "openshift-nfd")[0].get("status", {}).get("installedCSV"))
    operators = [names(api.items(OLM, "Subscription")), set(names(api.items(OLM, "ClusterServiceVersion")))]
    inventory = pools(
        elastic={"autoscale": {"min": 0, "max": 1}},
    )
    inventory["gpuready_pools"]["elastic"]["labels"] = {"node-role.kubernetes.io/app": ""}
    inventory["gpuready_pools"]["metal"] = {"node_selector": {"rack": "a"}, "labels": {"tier": "x"}, "gpu_taint": True}
    succeeded(cluster.run(inventory))
    cluster.run({**inventory, "gpuready_pool": "metal"}, "park").refused("nothing-to-park", "elastic")
    api.create(new("v1", "Secret", "licence", "nvidia-gpu-operator"))
    target = {"apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineSet", "name": "lab-x7k2p-worker-us-east-2a"}
    api.create(
        new(*AUTOSCALER, "workers", MACHINE_API, spec={"minReplicas": 1, "maxReplicas": 2, "scaleTargetRef": target})
    )
    pod = cluster.start_gpu_pod("train", "metal")
    cluster.run({**inventory, **CONFIRMED}, "teardown").refused("default/train")
    assert is_running(cluster, pod)

    done = succeeded(cluster.run({**inventory, **CONFIRMED, "gpuready_disruption": "drain"}, "teardown"))
    left = {each["object"]: each["message"] for each in done.report["findings"] if each["id"] == "left-in-place"}
    assert set(left) == {"Namespace nvidia-gpu-operator", "ClusterAutoscaler default"}, done.output
    assert "Secret nvidia-gpu-operator/licence" in left["Namespace nvidia-gpu-operator"]
    assert api.get("v1", "Secret", "licence", "nvidia-gpu-operator")
    assert [names(api.items(OLM, "Subscription")), set(names(api.items(OLM, "ClusterServiceVersion")))] == operators
    node = api.get("v1", "Node", "metal")
    marks = {*node["metadata"]["labels"], *node["metadata"].get("annotations", {})}
    assert "rack" in marks and not [key for key in marks if key == "tier" or key.startswith("gpuready/")]
    assert not node["spec"].get("taints") and not node["spec"].get("unschedulable")
