"""Pools that pods cannot reach, because OpenShift adds a default node selector to them."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.node_selector import ANNOTATION, SCHEDULER
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.kinds import NAMESPACE, NODE
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.labels import ours
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.default_selector import (
    DefaultSelector,
)

from tests.unit.machine_api import A, B, infer, world_of

APP = "node-role.kubernetes.io/app"


def checked(selector, pools, *objects, **settings):
    scheduler = SCHEDULER.new("cluster", spec={"defaultNodeSelector": selector})
    return list(DefaultSelector().check(world_of([scheduler, *objects], pools, preview=True, **settings)))


def test_the_labels_that_a_pool_lacks_are_named_until_it_has_them():
    selector = f"{APP}=, node-role.kubernetes.io/worker=,tier=a"
    (finding,) = checked(selector, infer(labels={"tier": "a"}))
    assert (finding.id, finding.severity) == ("pool-unreachable", "warning")
    assert f'Add {{{APP}: ""}} to gpuready_pools.infer.labels' in finding.next_step
    assert checked(selector, infer(labels={"tier": "a", APP: ""})) == checked("", infer()) == []


def test_every_zone_and_every_selected_node_must_match():
    in_a = f"topology.kubernetes.io/zone={A}"
    assert [len(checked(in_a, infer(zones=zones))) for zones in ([A], [A, B])] == [0, 1]
    first, second = (NODE.new(name, labels={"gpu": "yes", **more}) for name, more in (("a", {APP: ""}), ("b", {})))
    pools = {"metal": {"node_selector": {"gpu": "yes"}}}
    assert [len(checked(f"{APP}=", pools, *nodes)) for nodes in ([first], [first, second])] == [0, 1]


@pytest.mark.parametrize(
    ("name", "severity"),
    [("openshift-nfd", "error"), ("nvidia-gpu-operator", "error"), ("gpuready", "error"), ("team-a", "warning")],
)
def test_a_namespace_that_somebody_else_made_must_reach_the_pool(name, severity):
    def about(namespace):
        found = checked(f"{APP}=", infer(), namespace, teams={"team-a": {"quota": {"infer": 1}}})
        return [each.severity for each in found if each.object == f"Namespace {name}"]

    theirs = NAMESPACE.new(name)
    assert about(theirs) == [severity]
    theirs["metadata"]["annotations"] = {ANNOTATION: ""}
    assert about(theirs) == about(NAMESPACE.new(name, labels=ours())) == []
