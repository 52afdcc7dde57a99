"""When the waits for Kueue and for a queue's proof end early."""

from datetime import UTC, datetime

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.world import Run
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.teams.kueue.manifests import Api
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.teams.kueue.openshift import KueueInstance
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.teams.kueue.proof import QueueProof
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.teams.kueue.queues import Queues
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.teams.quota.quotas import Quotas
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.kinds import NODE
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.objects import merged
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.steps import Patch

from tests.unit.nvidia_support import found
from tests.unit.saved_cluster import conditions
from tests.unit.waits import NO_WEBHOOK, errors, patiences, pod_in, reasons, stored, world_with, written

POOLS = {"a": {"node_selector": "gpuready/pool=a", "gpu": {"model": "L4", "count": 1}}}
STATUS = {"allocatable": {"nvidia.com/gpu": "1"}, **conditions("Ready", "True")}
GPU_NODE = NODE.new("n0", "", {"gpuready/pool": "a"}, spec={}, status=STATUS)
KUEUE_DOWN = NO_WEBHOOK.format("mjob.kb.io")


def teamed(objects=(), **more):
    teams = {"red": {"quota": {"a": 1}, "queue": True}}
    return world_with([GPU_NODE, *objects], "openshift", pools=POOLS, teams=teams, **more)


def instance_steps(status, **run):
    (instance,) = written(KueueInstance().steps(teamed()))
    return list(KueueInstance().steps(teamed([stored(instance, status=status)], run=Run("run", **run))))


@pytest.mark.parametrize(
    ("reason", "advice"), [("MissingDependency", "cert-manager"), ("UnsupportedTLSProfile", "TLS")]
)
def test_an_operator_that_will_not_deploy_kueue_ends_the_wait(reason, advice):
    (fault,) = errors(instance_steps(conditions("Degraded", "True", reason, "its words")))
    assert (fault.id, fault.patience, fault.evidence) == ("kueue-not-deployed", "medium", "its words")
    assert advice in fault.next_step


@pytest.mark.parametrize(
    ("reason", "run"),
    [
        ("MissingDependency", {"components": frozenset({"cert-manager-operator"})}),
        ("MissingDependency", {"preview": True}),
        ("MissingDependencies", {}),  # of optional integrations: Kueue is deployed all the same
        ("NoReplicasReady", {}),
    ],
)
def test_a_kueue_that_is_on_its_way_is_waited_for(reason, run):
    steps = instance_steps(conditions("Degraded", "True", reason, "its words"), **run)
    assert not errors(steps) and reasons(steps) == "its words"


def test_an_available_kueue_is_done():
    steps = instance_steps(conditions("Available", "True"))
    assert not errors(steps) and not reasons(steps)


def set_up():
    """Return the team's namespace, quota and queues, all in force."""
    made = written([*Quotas().steps(teamed()), *Queues().steps(teamed())])
    return [stored(each, status=conditions("Active", "True")) for each in made]


def proof_steps(objects, **more):
    return list(QueueProof().steps(teamed(objects, **more)))


def sent(**patch):
    (job,) = written(proof_steps(set_up()), "Job")
    return stored(job, **patch)


def proven():
    """Return the team's objects after its job has passed."""
    job = sent(spec={"suspend": False}, status=conditions("Complete", "True"))
    pod = pod_in({"state": {"terminated": {"exitCode": 0}}}, "proof", "red", **job["spec"]["template"]["metadata"])
    (record,) = (step for step in proof_steps([*set_up(), job, pod]) if isinstance(step, Patch))
    return [merged(each, record.patch) if each == record.obj else each for each in set_up()]


def test_a_job_that_gets_no_workload_ends_the_wait_once_that_has_lasted():
    assert patiences(proof_steps([*set_up(), sent()])) == {"queue-job-ignored": "long"}


def test_a_job_that_is_new_or_has_its_workload_is_waited_for():
    new = sent(metadata={"creationTimestamp": datetime.max.replace(tzinfo=UTC).isoformat()})
    workload = Api().workloads.new("job-proof", "red", {"kueue.x-k8s.io/job-uid": new["metadata"]["uid"]})
    for objects in ([new], [sent(), workload]):
        steps = proof_steps([*set_up(), *objects])
        assert not errors(steps) and "has not admitted" in reasons(steps)


@pytest.mark.parametrize("team", [proven, set_up])
@pytest.mark.parametrize("refused", [("Job",), ("Job", "Pod")])
def test_a_webhook_that_stays_down_ends_the_wait_whether_or_not_the_queue_was_proven(team, refused):
    def refusal(obj):
        return KUEUE_DOWN if obj["kind"] in refused else None

    (fault,) = errors(proof_steps(team(), refusal=refusal))
    assert (fault.id, fault.patience, fault.evidence) == ("kueue-unreachable", "long", KUEUE_DOWN)
    assert "Kueue's controller" in fault.next_step

    preview = proof_steps(team(), refusal=refusal, run=Run("run", preview=True))
    assert not errors(preview) and found(preview)["not-proven-yet"].unproven


def test_kueue_is_not_blamed_for_another_webhook():
    (fault,) = errors(proof_steps(proven(), refusal=lambda obj: NO_WEBHOOK.format("policy.example.com")))
    assert "policy.example.com" in fault.message and "Kueue" not in fault.message + fault.next_step


@pytest.mark.parametrize("said", [None, 'admission webhook "policy.example.com" denied the request'])
def test_a_proven_queue_is_done_while_the_webhooks_answer(said):
    steps = proof_steps(proven(), refusal=lambda obj: said)
    assert list(found(steps)) == ["queue-ready"] and not reasons(steps)
