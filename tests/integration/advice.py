"""What a user does on reading a finding's next step. Each action first checks that the next step asks for it."""

import re
from unittest import mock

from ansible_collections.gpuready.cluster.plugins.plugin_utils.health import final

from lab.standins.kubelet_node import start_node, stop_node
from tests.integration.openshift import OLM, new

MARKETPLACE = "openshift-marketplace"


def impatient():
    """Only for a run that is meant to fail: the run after the fix has the real patience."""
    return mock.patch.dict(final.SECONDS, short=4, medium=4, long=4)


def named(cluster, finding, api_version):
    """The objects that a finding is about."""
    found = re.findall(r"(\w+) ([\w.-]+)/([\w.-]+)", finding["object"])
    assert found, finding
    return [obj for kind, where, name in found if (obj := cluster.lab.api.get(api_version, kind, name, where))]


def outside(cluster, finding):
    """The fix lies in AWS, a registry or a policy, and removing the fault stands for it."""


def delete_the_pod(cluster, finding):
    assert "delete the pod" in finding["next_step"]
    for pod in named(cluster, finding, "v1"):
        cluster.lab.api.delete(pod)


def reboot_the_node(cluster, finding):
    assert "reboot the node" in finding["next_step"]
    for node in finding["nodes"]:
        stop_node(cluster.lab.kube, node)
        start_node(cluster.lab.kube, node)


def delete_the_unpack_jobs(cluster, finding):
    listed = re.search(rf"delete the failed unpack Job \((.+)\) in {MARKETPLACE}", finding["next_step"])[1]
    for name in listed.split(", "):
        cluster.lab.api.delete(new("batch/v1", "Job", name, MARKETPLACE))


def delete_the_plan(cluster, finding):
    assert "delete this InstallPlan" in finding["next_step"]
    for plan in named(cluster, finding, OLM):
        cluster.lab.api.delete(plan)


def delete_the_csv_and_subscription(cluster, finding):
    assert "delete this CSV and its Subscription" in finding["next_step"]
    for csv in named(cluster, finding, OLM):
        for obj in (*cluster.lab.api.items(OLM, "Subscription", csv["metadata"]["namespace"]), csv):
            cluster.lab.api.delete(obj)
