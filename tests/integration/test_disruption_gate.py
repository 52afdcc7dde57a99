"""Whatever the inventory says, a running GPU job is not lost without consent. Harmless changes go through beside it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from lab.objects import dig, labels_of, name_of, workload
from lab.programs import habana_plugin
from tests.harness import eventually
from tests.integration.day2_support import OLM, is_running, machines, openshift, pools, succeeded
from tests.integration.helm_support import mirrored
from tests.integration.jobs import Jobs
from tests.integration.lab_requests import allocatable

PINNED = "580.82.07"
ENV = [{"name": "SOME_SETTING", "value": "1"}]
LIMITS = {"limits": {"memory": "8Gi"}}
RECORD = "v1", "ConfigMap", "gpuready-record", "gpuready"
# Each restarts or removes the driver, the container toolkit or the device plugin, in NVIDIA's controller.
HARMFUL = [
    {"gds": {"enabled": True}},
    {"gdrcopy": {"enabled": True}},
    {"driver": {"resources": LIMITS}},
    {"driver": {"startupProbe": {"periodSeconds": 5}}},
    {"driver": {"imagePullPolicy": "Always"}},
    {"driver": {"imagePullSecrets": ["registry"]}},
    {"driver": {"secretEnv": "keys"}},
    {"driver": {"licensingConfig": {"secretName": "licence"}}},
    {"driver": {"virtualTopology": {"config": "topology"}}},
    {"driver": {"hostNetwork": True}},
    {"driver": {"enabled": False}},
    {"toolkit": {"enabled": False}},
    {"devicePlugin": {"enabled": False}},
    {"daemonsets": {"labels": {"team": "ml"}}},
    {"daemonsets": {"annotations": {"team": "ml"}}},
    {"daemonsets": {"priorityClassName": "system-cluster-critical"}},
    {"hostPaths": {"driverInstallDir": "/opt/nvidia"}},
    {"sandboxWorkloads": {"enabled": True, "defaultWorkload": "vm-passthrough"}},
    {"mig": None},
]


def racks(start_cluster, *names):
    """A cluster with an L4 node of each name, in a rack of the same name."""
    nodes = [{"name": name, "gpu": "L4", "labels": {"rack": name, "room": "1"}} for name in names]
    cluster = openshift(start_cluster, nodes=nodes)
    return cluster, Jobs(cluster.lab)


def rack(name, **settings):
    return {"node_selector": {"rack": name}, **settings}


def refused_for(pod, run):
    run.refused("disruption-refused", name_of(pod))


def passed(cluster, pod, inventories):
    """The names of the inventories that `--check` does not refuse on account of the pod."""
    runs = {name: cluster.run(inventory, check=True) for name, inventory in inventories.items()}
    return [
        name for name, run in runs.items() if "disruption-refused" not in run.ids() or name_of(pod) not in run.output
    ]


def drivers(cluster):
    pods = cluster.items("v1", "Pod", label_selector="app.kubernetes.io/component=nvidia-driver")
    return {pod["spec"].get("nodeName"): pod["metadata"]["uid"] for pod in pods}


def test_under_olm_only_harmless_changes_go_through_beside_a_job(start_cluster):
    cluster, jobs = racks(start_cluster, "a", "b")
    inventory = {
        "gpuready_pools": {"a": rack("a"), "b": rack("b")},
        "gpuready_cluster_policy": {"driver": {"env": ENV}},
        "gpuready_monitoring": True,
    }
    cluster.run(inventory).verified()

    def overriding(policy):
        return {**inventory, "gpuready_cluster_policy": policy}

    def labelled(key):
        return {**inventory, "gpuready_pools": {"a": rack("a", labels={f"nvidia.com/gpu.deploy.{key}": "false"})}}

    claimed = jobs.start_with_claim("a")
    refused_for(claimed, cluster.run(overriding({"driver": {"manager": {"env": ENV}}})))
    jobs.end(claimed)
    pod = jobs.start("a")
    refused_for(pod, cluster.run(overriding({"driver": {"manager": {"env": ENV}}})))
    refused_for(pod, cluster.run(overriding({"driver": {"env": None}})))
    refused_for(pod, cluster.run(overriding({})))
    for key in ("operands", "driver"):
        cluster.run(labelled(key)).refused(f"nvidia.com/gpu.deploy.{key}")
    assert passed(cluster, pod, {str(policy): overriding(policy) for policy in HARMFUL}) == []

    before = drivers(cluster)
    harmless = {
        "gpuready_pools": {"a": rack("a", labels={"tier": "gold"}), "b": rack("b", time_slicing=4)},
        "gpuready_cluster_policy": {"dcgmExporter": {"env": ENV, "resources": LIMITS}},
        "gpuready_monitoring": {"hot_celsius": 80},
    }
    harmless["gpuready_pools"] |= pools(new={})["gpuready_pools"]
    cluster.run(harmless).verified()
    assert (allocatable(cluster.lab, "nvidia.com/gpu")["b"], len(machines(cluster, "new"))) == (4, 1)
    assert cluster.items("nvidia.com/v1", "ClusterPolicy")[0]["spec"]["dcgmExporter"]["env"] == ENV
    assert before.items() <= drivers(cluster).items()
    assert (jobs.harms(), is_running(cluster, pod)) == ([], True)


def test_under_helm_only_harmless_changes_go_through_beside_a_job(start_cluster):
    cluster = start_cluster("kubernetes")
    jobs = Jobs(cluster.lab)
    inventory = mirrored(cluster, {"gpuready_pools": {"l4": {"node_selector": {"pool": "l4"}}}})
    cluster.run({**inventory, "gpuready_cluster_policy": {"driver": {"env": ENV}}}).verified()
    pod = jobs.start("l4-0")
    for policy in ({"driver": {"manager": {"env": ENV}}}, {"driver": {"env": None}}):
        refused_for(pod, cluster.run({**inventory, "gpuready_cluster_policy": policy}))
    as_values = {str(values): {**inventory, "gpuready_operator": {"values": values}} for values in HARMFUL[:3]}
    assert passed(cluster, pod, as_values) == []

    cluster.run({**inventory, "gpuready_cluster_policy": {"dcgmExporter": {"env": ENV}}}).verified()
    assert cluster.items("nvidia.com/v1", "ClusterPolicy")[0]["spec"]["dcgmExporter"]["env"] == ENV
    assert (jobs.harms(), is_running(cluster, pod)) == ([], True)


@pytest.mark.slow
def test_unpinning_the_driver_spares_a_job_under_wait_and_with_no_record(start_cluster):
    cluster, jobs = racks(start_cluster, "a")
    inventory = {"gpuready_pools": {"a": rack("a")}}
    cluster.run({**inventory, "gpuready_driver": PINNED}).verified()
    pod, before = jobs.start("a"), drivers(cluster)

    cluster.lab.api.delete(cluster.lab.api.get(*RECORD))
    forgotten = cluster.run(inventory)
    assert forgotten.ids() in ([], ["disruption-refused"]), forgotten.output
    assert (jobs.harms(), drivers(cluster)) == ([], before)

    cluster.run({**inventory, "gpuready_driver": PINNED}).verified()
    unpinned = {**inventory, "gpuready_driver": "default", "gpuready_disruption": "wait"}
    waited = cluster.run({**unpinned, "gpuready_timeout": 3})
    assert waited.failed and name_of(pod) in waited.output, waited.output
    assert (jobs.harms(), drivers(cluster), is_running(cluster, pod)) == ([], before, True)

    jobs.end(pod)
    cluster.run(unpinned).verified()
    assert labels_of(cluster.get("v1", "Node", "a"))["nvidia.com/cuda.driver-version.full"] != PINNED


@pytest.mark.slow
def test_a_job_keeps_its_pools_own_driver_when_its_node_leaves_the_pool(start_cluster):
    cluster, jobs = racks(start_cluster, "a", "b")
    room = {"node_selector": {"room": "1"}, "driver": PINNED}
    cluster.run({"gpuready_pools": {"room": room}}).verified()
    pod, before = jobs.start("a"), drivers(cluster)
    for edit in ({"state": "absent"}, {"node_selector": {"room": "1", "rack": "b"}}, {"driver": "default"}):
        refused_for(pod, cluster.run({"gpuready_pools": {"room": room | edit}}))
    for edit in ({"node_selector": {"room": "1", "rack": "b"}}, {"state": "absent"}):
        cluster.run({"gpuready_pools": {"room": room | edit}, "gpuready_disruption": "wait", "gpuready_timeout": 2})
        assert (jobs.harms(), drivers(cluster)["a"]) == ([], before["a"]), edit


@pytest.mark.slow
def test_a_job_keeps_its_mps_daemon(start_cluster):
    cluster, jobs = racks(start_cluster, "a", "b")
    inventory = {"gpuready_pools": {"a": rack("a", mps=2), "b": rack("b")}}
    cluster.run(inventory).verified()
    pod = jobs.start("a")
    policies = [{"devicePlugin": {"resources": LIMITS}}, {"validator": {"imagePullPolicy": "Always"}}]
    edits = [{"gpuready_cluster_policy": policy} for policy in policies]
    edits += [{"gpuready_pools": {"a": rack("a", mps=count)}} for count in (4, False)]
    assert passed(cluster, pod, {str(edit): inventory | edit for edit in edits}) == []

    cluster.run({"gpuready_pools": {"b": rack("b", time_slicing=4)}}).verified()
    restarting = {"gpuready_cluster_policy": policies[0], "gpuready_disruption": "wait", "gpuready_timeout": 2}
    assert cluster.run(restarting).failed
    assert (jobs.harms(), is_running(cluster, pod)) == ([], True)


def test_a_new_channel_of_an_automatic_subscription_upgrades_nothing_under_a_job(start_cluster):
    cluster, jobs = racks(start_cluster, "a")

    def on(channel):
        return {"gpuready_pools": {"a": rack("a")}, "gpuready_operator": {"channel": channel, "approval": "Automatic"}}

    cluster.run(on("v26.3")).verified()
    pod = jobs.start("a")
    refused_for(pod, cluster.run(on("v26.7")))
    cluster.run({**on("v26.7"), "gpuready_disruption": "wait", "gpuready_timeout": 3})
    assert (jobs.harms(), is_running(cluster, pod)) == ([], True)


def test_a_job_that_starts_after_the_last_plan_is_approved_is_not_evicted(start_cluster):
    cluster, jobs = racks(start_cluster, "a", "b")
    inventory = {"gpuready_pools": {"room": {"node_selector": {"room": "1"}}}}
    cluster.run({**inventory, "gpuready_operator_version": "26.3.3"}).verified()

    def approved():
        plans = cluster.lab.api.items(OLM, "InstallPlan", "nvidia-gpu-operator")
        return any(dig(plan, "spec", "approved") and "v26.7.0" in str(plan["spec"]) for plan in plans)

    cluster.lab.delays["policy-reconcile"] = 3600  # the new operator acts only once the job runs
    with ThreadPoolExecutor() as executor:
        run = executor.submit(cluster.run, {**inventory, "gpuready_operator_version": "26.7.0"}, "upgrade")
        try:
            eventually(lambda: run.done() or approved())
            pod = jobs.start("b")
        finally:
            del cluster.lab.delays["policy-reconcile"]
        stopped = run.result()
    assert stopped.ids() == ["disruption-refused"] and name_of(pod) in stopped.output, stopped.output
    assert (jobs.harms(), is_running(cluster, pod)) == ([], True)


@pytest.mark.slow
def test_a_driver_image_that_does_not_exist_costs_one_node_and_the_run_says_how_to_go_back(start_cluster):
    cluster, _ = racks(start_cluster, "a", "b")
    inventory = {"gpuready_pools": {"room": {"node_selector": {"room": "1"}}}, "gpuready_driver": PINNED}
    cluster.run(inventory).verified()
    before = drivers(cluster)
    failed = cluster.run({**inventory, "gpuready_driver": "999.99.99"})
    assert failed.failed and PINNED in failed.finding("driver-upgrade-unfinished")["next_step"], failed.output
    assert (allocatable(cluster.lab, "nvidia.com/gpu")["b"], drivers(cluster)["b"]) == (1, before["b"])
    cluster.run(inventory).verified()
    assert (allocatable(cluster.lab, "nvidia.com/gpu"), drivers(cluster)["b"]) == ({"a": 1, "b": 1}, before["b"])


@pytest.mark.slow
def test_a_job_on_gaudi_accelerators_keeps_its_machine(start_cluster):
    cluster = openshift(start_cluster)
    jobs, inventory = Jobs(cluster.lab), pools(gaudi={"instance_type": "dl1.24xlarge"})
    succeeded(cluster.run(inventory))
    plugin = {"containers": [{"name": "plugin", "image": habana_plugin.IMAGE}], "tolerations": [{"operator": "Exists"}]}
    cluster.lab.api.create(workload("DaemonSet", "habanalabs-device-plugin", "openshift-monitoring", plugin))
    (node,) = eventually(lambda: allocatable(cluster.lab, "habana.ai/gaudi"))
    pod = jobs.start(node, "habana.ai/gaudi")

    refused_for(pod, cluster.run(inventory, "park"))
    refused_for(pod, cluster.run({**inventory, "gpuready_confirm": "lab"}, "teardown"))
    refused_for(pod, cluster.run(pools(gaudi={"instance_type": "dl1.24xlarge", "replicas": 0})))
    assert (jobs.harms(), is_running(cluster, pod)) == ([], True)
    jobs.end(pod)
    succeeded(cluster.run(inventory, "park"))
    assert machines(cluster, "gaudi") == []
