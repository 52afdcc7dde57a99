"""When the wait for a user's workload, or for a chart's Deployment, ends early."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.workloads.deploy import Workloads
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.kinds import DEPLOYMENT
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.objects import merged
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operators.nfd.helm import NFD_CHART

from tests.unit.saved_cluster import conditions
from tests.unit.waits import (
    BACKING_OFF,
    CREATING,
    JUST_CRASHED,
    LOADING,
    NO_WEBHOOK,
    PULLS,
    READY,
    RECOVERING,
    errors,
    patiences,
    pod_in,
    reasons,
    stored,
    world_with,
    written,
)

CONTAINER = {"name": "main", "image": "example.com/a:1", "resources": {"limits": {"nvidia.com/gpu": 1}}}
TEMPLATE = {"metadata": {"labels": {"app": "serve"}}, "spec": {"containers": [CONTAINER]}}
SERVE = DEPLOYMENT.new("serve", "default", spec={"selector": {"matchLabels": {"app": "serve"}}, "template": TEMPLATE})


def workload_steps(objects, said=None):
    pools, workloads = {"a": {"instance_type": "g6.2xlarge"}}, {"serve": {"definition": SERVE}}
    return list(Workloads().steps(world_with(objects, "openshift", lambda pod: said, pools=pools, workloads=workloads)))


def serving(*states, **status):
    """Return the Deployment as it was applied, and one of its pods in each state."""
    (deployment,) = written(workload_steps([]), "Deployment")
    metadata = deployment["spec"]["template"]["metadata"]
    pods = [pod_in(state, f"serve-{index}", "default", **metadata) for index, state in enumerate(states)]
    status |= {"observedGeneration": 1, "replicas": len(pods), "updatedReplicas": len(pods)}
    status["availableReplicas"] = states.count(READY)
    return [stored(deployment, spec={"replicas": len(pods) or 1}, status=status), *pods]


@pytest.mark.parametrize("states", [[BACKING_OFF], [JUST_CRASHED], [LOADING, BACKING_OFF]])
def test_a_crash_loop_in_any_pod_ends_the_wait_once_it_has_lasted(states):
    (crash,) = errors(workload_steps(serving(*states)))
    assert (crash.id, crash.object, crash.patience) == ("workload-crashing", "Deployment default/serve", "long")
    assert f"default/serve-{len(states) - 1}" in crash.next_step
    assert crash.evidence == "OOMKilled, exit code 137"


@pytest.mark.parametrize(("state", "patience"), PULLS)
def test_a_failed_pull_in_any_pod_has_the_patience_of_its_cause(state, patience):
    assert patiences(workload_steps(serving(CREATING, state))) == {"workload-image-pull": patience}


@pytest.mark.parametrize("state", [CREATING, LOADING, RECOVERING])
def test_a_slow_pod_is_waited_for(state):
    steps = workload_steps(serving(READY, state))
    assert not errors(steps) and "1 of 2 pods are ready (container main" in reasons(steps)


def test_a_ready_workload_is_done():
    steps = workload_steps(serving(READY))
    assert not errors(steps) and not reasons(steps)


@pytest.mark.parametrize(
    "past",
    [
        {"metadata": {"annotations": {"gpuready/template": "earlier"}}},
        {"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}},
        {"status": {"phase": "Failed", "reason": "Evicted"}},
    ],
)
def test_a_pod_that_is_being_replaced_is_neither_blamed_nor_quoted(past):
    deployment, old, new = serving(JUST_CRASHED, CREATING)
    steps = workload_steps([deployment, merged(old, past), new])
    assert not errors(steps) and "ContainerCreating" in reasons(steps)


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("exceeded quota: gpus", {"workload-refused": "short"}),
        (NO_WEBHOOK.format("policy.example.com"), {"workload-refused": "long"}),
        (None, {}),
    ],
)
def test_a_refusal_that_may_pass_gets_more_time_and_one_that_has_passed_is_no_error(said, expected):
    objects = serving(**conditions("ReplicaFailure", "True", "FailedCreate", said or "exceeded quota: gpus"))
    assert patiences(workload_steps(objects, said)) == expected


LATE = 'ReplicaSet "nfd-master-1" has timed out progressing.'
STALLED = conditions("Progressing", "False", "ProgressDeadlineExceeded", LATE)


def chart_steps(status, *states, generation=1):
    labels = dict(NFD_CHART.chart.labels)
    deployment = DEPLOYMENT.new("nfd-master", "nfd", labels, spec={"selector": {"matchLabels": labels}})
    status = {"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, **status}
    pods = [pod_in(state, f"master-{index}", "nfd", labels=labels) for index, state in enumerate(states)]
    objects = [stored(deployment, status=status, metadata={"generation": generation}), *pods]
    return list(NFD_CHART.steps(world_with(objects, "kubernetes", pools={"a": {"node_selector": "a=b"}})))


@pytest.mark.parametrize(
    ("states", "evidence"),
    [([BACKING_OFF], "CrashLoopBackOff"), ([CREATING, BACKING_OFF], "CrashLoopBackOff"), ([LOADING], LATE)],
)
def test_a_chart_past_its_deadline_ends_the_wait_with_the_most_telling_reason(states, evidence):
    (stalled,) = errors(chart_steps(STALLED, *states))
    assert (stalled.id, stalled.patience, stalled.evidence) == ("chart-rollout-stalled", "long", evidence)


def test_a_chart_within_its_deadline_is_waited_for():
    steps = chart_steps(conditions("Progressing", "True", "ReplicaSetUpdated"), BACKING_OFF)
    assert not errors(steps) and "CrashLoopBackOff" in reasons(steps)


def test_the_missed_deadline_of_an_earlier_spec_does_not_count():
    steps = chart_steps(STALLED, BACKING_OFF, generation=2)
    assert not errors(steps) and "new spec" in reasons(steps)


def test_a_chart_that_has_rolled_out_is_done():
    steps = chart_steps(conditions("Available", "True"), READY)
    assert not errors(steps) and not reasons(steps)
