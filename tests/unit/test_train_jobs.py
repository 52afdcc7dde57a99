"""What Kubeflow Trainer makes of a TrainJob and its runtime, in its releases 2.0 to 2.3."""

import json
from dataclasses import asdict

import pytest
from ansible.errors import AnsibleFilterError
from ansible_collections.gpuready.cluster.plugins.filter.gpu_requests import gpu_requests
from ansible_collections.gpuready.cluster.plugins.filter.gpu_workload import gpu_workload
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.workloads import index, plan
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.workloads.deploy import Workloads
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.steps import Apply
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.workloads.template import Rules
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.workloads import all_workloads

from tests.unit.nvidia_support import pooled, world_of
from tests.unit.test_workload_plans import L4, TYPE, ZONE, requiring
from tests.workload_objects import GPU, train_job, training_runtime

SLICE = "nvidia.com/mig-1g.5gb"
MIG = {"p": {"instance_type": "p4d.24xlarge", "mig": "1g.5gb"}}


def job_with(gpus, cpu, runtime="x", **trainer):
    limits = {name: amount for name, amount in ((GPU, gpus), ("cpu", cpu)) if amount}
    return train_job(0, runtime, resourcesPerNode={"limits": limits}, **trainer)


def jobs_of(runtime):
    return runtime["spec"]["template"]["spec"]["replicatedJobs"]


def planned(cluster, job, pools):
    (found,) = plan.plan(world_of(cluster, pools, mig_strategy="mixed", workloads={"w": {"definition": job}})).present
    return found


def add(cluster, obj, namespace="default"):
    cluster.add(obj["apiVersion"], obj["kind"], "x", namespace, spec=obj["spec"])


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([job_with(1, 8, "torch-distributed")], 1),
        ([job_with(1, "1500m", "torchtune-llama3.2-1b")], 1),
        ([job_with(2, 0, "torch-distributed")], 2),
        ([job_with(1, 8, "torch-distributed", numProcPerNode="auto")], 1),
        ([job_with(1, 8, "torch-distributed", numProcPerNode="cpu")], "cpu"),
        ([job_with(1, 8, "torch-distributed", numProcPerNode=3)], 3),
        ([job_with(1, 0, "torch-distributed")], None),
        ([job_with(1, 8, "jax-distributed")], None),
        ([job_with(2, 8, "deepspeed-distributed")], 2),
        ([job_with(1, 8, "deepspeed-distributed")], None),
        ([job_with(0, 8), training_runtime(1, torch={})], 1),
        ([job_with(1, 8), training_runtime(0, torch={"numProcPerNode": 2})], None),
        ([job_with(2, 8), training_runtime(0, mpi={"numProcPerNode": 4})], None),
        ([job_with(1, 8), training_runtime(0)], None),
    ],
)
def test_a_job_has_one_process_for_each_slice(given, expected):
    placed = gpu_workload(given, pools=MIG)
    assert placed[0]["spec"]["trainer"].get("numProcPerNode") == expected
    assert gpu_workload(placed, pools=MIG)[0]["spec"]["trainer"] == placed[0]["spec"]["trainer"]


def test_whole_gpus_are_left_for_trainer_to_count():
    assert gpu_workload(job_with(1, 8), pools={"p": L4})["spec"]["trainer"].keys() == {"resourcesPerNode"}


def test_a_running_job_is_left_without_the_setting_and_a_new_one_keeps_it():
    cluster, given = pooled(), job_with(1, 8, "torch-distributed")
    ((_, job),) = planned(cluster, given, MIG).objects
    add(cluster, job)
    again = planned(cluster, given, MIG)
    assert (again.objects[0][1]["spec"]["trainer"]["numProcPerNode"], again.outdated) == (1, ())

    cluster = pooled()
    del job["spec"]["trainer"]["numProcPerNode"]
    add(cluster, job)
    kept = planned(cluster, given, MIG)
    assert (kept.objects[0][1], kept.outdated) == (job, ("TrainJob default/x",))


@pytest.mark.parametrize(
    ("policy", "trainer", "pods"),
    [({"numNodes": 4}, {}, 5), ({"numNodes": 4}, {"numNodes": 3}, 6), ({}, {"numNodes": 3}, 3), ({}, {}, 2)],
)
def test_an_mpi_runtimes_own_nodes_are_launchers(policy, trainer, pods):
    runtime = training_runtime(0, mpi={"runLauncherAsNode": True}, **policy)
    launcher = jobs_of(runtime)[1]
    jobs_of(runtime).append({"name": "node", "template": {"spec": launcher["template"]["spec"]}})
    launcher["name"] = "launcher"
    assert gpu_requests([runtime, train_job(4, **trainer)]) == {GPU: 4 * pods}


def test_a_policy_wins_over_the_jobs_parallelism():
    runtime = training_runtime(1, torch={})
    jobs_of(runtime)[1]["template"]["spec"]["parallelism"] = 3
    assert gpu_requests([runtime, train_job(0)]) == {GPU: 1}
    del runtime["spec"]["mlPolicy"]
    assert gpu_requests([runtime, train_job(0)]) == {GPU: 3}


def test_a_jobs_own_resources_do_not_displace_its_runtimes_gpus():
    job, _ = gpu_workload([job_with(0, 8), training_runtime(1)], pools={"p": L4})
    assert job["spec"]["trainer"]["resourcesPerNode"] == {"limits": {GPU: 1, "cpu": 8}, "requests": {GPU: 1}}


def test_added_gpus_do_not_displace_the_other_resources_of_a_runtime_in_the_cluster():
    cluster, runtime = pooled(), training_runtime(1)
    limits = jobs_of(runtime)[1]["template"]["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"]
    limits["memory"] = "16Gi"
    add(cluster, runtime, "")
    ((_, job),) = planned(cluster, train_job(0), {"p": L4}).objects
    assert job["spec"]["trainer"]["resourcesPerNode"]["limits"] == {GPU: 1, "memory": "16Gi"}


def test_the_launcher_of_the_oldest_mpi_runtime_is_placed():
    given = train_job(1, "mpi-distributed")
    given["spec"]["podSpecOverrides"] = []
    placed = gpu_workload(given, pools={"p": L4})
    node, launcher = placed["spec"]["podSpecOverrides"]
    assert launcher == {**node, "targetJobs": [{"name": "launcher"}]}
    assert gpu_workload(placed, pools={"p": L4}) == placed


def test_affinity_in_an_override_is_judged():
    given = train_job(1)
    override = {"targetJobs": [{"name": "node"}], "spec": requiring([(TYPE, "NotIn", L4["instance_type"])])}
    given["spec"]["podTemplateOverrides"] = [override]
    with pytest.raises(AnsibleFilterError, match="can meet its nodeAffinity"):
        gpu_workload(given, pools={"p": L4})


@pytest.mark.parametrize("field", ["podTemplateOverrides", "podSpecOverrides"])
@pytest.mark.parametrize(("labels", "count"), [({"kueue.x-k8s.io/queue-name": "q"}, 2), ({}, 1)])
def test_kueues_overrides_are_not_taken_off_an_admitted_job(field, labels, count):
    cluster, given = pooled(), train_job(1)
    given["spec"][field] = []
    ((_, job),) = planned(cluster, given, {"p": L4}).objects
    job["spec"][field].append({"targetJobs": [{"name": "node"}]})
    add(cluster, job)
    cluster.objects["TrainJob", "x"]["metadata"]["labels"] = labels
    steps = Workloads().steps(world_of(cluster, {"p": L4}, workloads={"w": {"definition": given}}))
    (applied,) = (each.obj for each in steps if isinstance(each, Apply) and each.kind.name == "TrainJob")
    assert applied["spec"][field] == job["spec"][field][:count]


@pytest.mark.parametrize(("zones", "is_refused"), [(["us-east-2a"], True), (["us-east-2a", "us-east-2b"], False)])
def test_an_affinity_against_every_zone_of_the_pool_is_refused_unless_deployed(zones, is_refused):
    cluster, given, pools = pooled(), train_job(1), {"p": L4 | {"zones": zones}}
    override = {"targetJobs": [{"name": "node"}], "spec": requiring([(ZONE, "NotIn", "us-east-2a")])}
    given["spec"]["podTemplateOverrides"] = [override]
    world = world_of(cluster, pools, workloads={"w": {"definition": given}})
    assert ["NotIn us-east-2a" in each.message for each in plan.plan(world).faults] == [True] * is_refused

    earlier = plan._Rewriter(world, all_workloads(world.spec)[0], Rules.PREVIOUS).planned([given])
    cluster.add("v1", "ConfigMap", index.NAME, "gpuready", data={"w": json.dumps(asdict(index.Entry.of(earlier, [])))})
    add(cluster, earlier.objects[0][1])
    assert planned(cluster, given, pools).objects == earlier.objects


@pytest.mark.parametrize("metadata", [None, {"name": []}])
def test_the_filter_needs_no_name(metadata):
    given = {**job_with(2, 8, "torch-distributed"), "metadata": metadata}
    assert gpu_workload(given, pools=MIG)["spec"]["trainer"]["numProcPerNode"] == 2


def test_a_launchers_tolerations_must_be_a_list():
    given = train_job(1, "mpi-distributed")
    given["spec"]["podTemplateOverrides"] = [{"targetJobs": [{"name": "launcher"}], "spec": {"tolerations": 3}}]
    with pytest.raises(AnsibleFilterError, match="tolerations must be a list"):
        gpu_workload(given, pools={"p": L4})


def test_kueues_patch_for_a_launcher_is_not_taken_for_ours():
    cluster, given, pools = pooled(), train_job(1, "mpi-distributed"), {"p": L4}
    given["spec"]["podTemplateOverrides"] = []
    ((_, job),) = planned(cluster, given, pools).objects
    node, launcher = job["spec"]["podTemplateOverrides"]
    kueues = {**launcher, "metadata": {"labels": {"kueue.x-k8s.io/podset": "launcher"}}}
    add(cluster, {**job, "spec": {**job["spec"], "podTemplateOverrides": [node, kueues]}})
    assert planned(cluster, given, pools).objects[0][1]["spec"]["podTemplateOverrides"] == [node]
