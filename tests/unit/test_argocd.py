"""The annotations of rendered objects, and when an autoscaled set may lose its `replicas`."""

import json

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.kinds import (
    JOB,
    MACHINE_API,
    MACHINE_AUTOSCALER,
    MACHINE_SET,
    NAMESPACE,
    RESOURCE_QUOTA,
)
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.labels import WORKLOAD, ours
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.objects import merged
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.snapshot import Objects
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operations import argocd

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
SET = MACHINE_SET.new("gpus", MACHINE_API, ours("infer"), spec={"replicas": 5})


def applied(spec):
    return {"annotations": {LAST_APPLIED: json.dumps({"spec": spec})}}


def managed(manager):
    return {"managedFields": [{"manager": manager, "operation": "Apply"}]}


@pytest.mark.parametrize(
    ("metadata", "kept"),
    [
        (applied({"replicas": 2}), True),  # release 0.1.0's files, by kubectl apply -k
        (applied({"replicas": 0}), True),
        ({"annotations": {LAST_APPLIED: "{"}}, True),
        (applied({}), False),
        (managed("gpuready"), False),
        (managed("kubectl"), True),
        ({**managed("kubectl"), "annotations": {argocd.WAVE: "-20"}}, False),
        ({}, True),  # a snapshot, which does not show who applied what
        ({"annotations": {argocd.WAVE: "-20"}}, False),
        ({"annotations": {argocd.WAVE: "-20", "gpuready/replicas-kept": "true"}}, True),
    ],
)
def test_replicas_are_left_out_only_where_that_cannot_shrink_the_set(metadata, kept):
    cluster = Objects([merged(SET, {"metadata": metadata}), MACHINE_AUTOSCALER.new("gpus", MACHINE_API)])
    rendered, findings = argocd.left_to_autoscaler(cluster, SET, 1)
    assert rendered["spec"] == ({"replicas": 5} if kept else {})
    assert [each.id for each in findings] == (["render-replicas-kept"] if kept else [])


@pytest.mark.parametrize(("least", "severities"), [(0, ["info"]), (1, []), (2, ["warning"])])
def test_a_new_set_reports_a_first_size_that_is_not_its_minimum(least, severities):
    rendered, findings = argocd.left_to_autoscaler(Objects(), SET, least)
    assert (rendered["spec"], [each.severity for each in findings]) == ({}, severities)


@pytest.mark.parametrize(
    ("obj", "options"),
    [
        (RESOURCE_QUOTA.new("gpuready", "team", ours()), "Delete=false"),
        (RESOURCE_QUOTA.new("theirs", "team"), "Prune=false,Delete=false"),
        (
            JOB.new("train", "team", {**ours(), WORKLOAD: "a"}),
            "SkipDryRunOnMissingResource=true,Prune=false,Delete=false",
        ),
    ],
)
def test_only_what_is_known_to_be_safe_can_be_pruned(obj, options):
    assert argocd.annotated(obj)["metadata"]["annotations"][argocd.OPTIONS] == options


def test_somebody_elses_namespace_is_not_taken_for_a_rendered_one():
    theirs = merged(NAMESPACE.new("theirs"), {"metadata": {"annotations": {argocd.WAVE: "-1"}}})
    cluster = Objects([theirs, argocd.annotated(NAMESPACE.new("team"))])
    assert [argocd.synced_namespace(cluster, name) for name in ("theirs", "team")] == [None, NAMESPACE.new("team")]
