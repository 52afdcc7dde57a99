"""An object is ours by label and name. A copy is not, and an original from a backup is."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core import sweep
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.monitoring import manifests as monitoring
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.monitoring.monitor import Monitor
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.teams.kueue import manifests as kueue
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.teams.quota import manifests as quota
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.workloads import index
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model import kinds
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.labels import is_ours, ours
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.objects import merged
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.steps import OWN, Delete, Need
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operators.nfd import manifests as nfd
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operators.olm import manifests as olm
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift import machineset
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.monitoring import Monitoring
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.operators import Driver
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.pools import Pool
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.record import Record
from ansible_collections.gpuready.cluster.plugins.plugin_utils.vendors.nvidia import entries as layout
from ansible_collections.gpuready.cluster.plugins.plugin_utils.vendors.nvidia import manifests as cluster_policy

from tests.unit.nvidia_support import found, pooled, world_of
from tests.unit.saved_cluster import NS

POOL, API = Pool.of("infer", {}), kueue.Api()
QUEUE = API.cluster_queue("gpuready-ml", quota.team_labels("ml"), "ml", [], [])
MADE = [
    Record().config_map("gpuready"),
    monitoring.dashboard(),
    monitoring.rules(Monitoring(), NS),
    *(kinds.CONFIG_MAP.new(name, NS, ours()) for name in (index.NAME, layout.MIG_MAP, layout.PLUGIN_MAP)),
    *(olm.subscription(package, NS, {}) for package in (olm.NFD, olm.GPU_OPERATOR)),
    olm.operator_group(olm.GPU_OPERATOR, NS),
    kinds.NAMESPACE.new(olm.GPU_OPERATOR.namespace, labels=ours()),
    kinds.NFD.new(nfd.NAME, NS, ours()),
    kinds.CLUSTER_POLICY.new(cluster_policy.NAME, labels=ours()),
    cluster_policy.nvidia_driver(POOL, Driver("1", "r", "i"), []),
    *(
        machineset.machine_autoscaler(POOL, machineset.set_name(cluster, POOL, zone), 0, 1)
        for cluster, zone in (("prod", "us-east-2a"), ("prod", "us-west-2-lax-1a"), ("long" * 12, "us-east-2a"))
    ),
    quota.resource_quota("ml", {}),
    API.plain_flavor(),
    API.flavor("infer", [], None),
    QUEUE,
    API.local_queue(kueue.NAME, "ml", QUEUE),
]


def stored(obj, manager, written="2026-03-01T00:00:00Z", **metadata):
    managed = {"creationTimestamp": "2026-03-01T00:00:01Z", "managedFields": [{"manager": manager, "time": written}]}
    return merged(obj, {"metadata": managed | metadata})


@pytest.mark.parametrize("obj", MADE, ids=lambda obj: f"{obj['kind']}-{obj['metadata']['name']}")
def test_a_copy_is_not_ours_and_a_restored_original_is(obj):
    name = obj["metadata"]["name"] + "-copy"
    assert is_ours(obj) and is_ours(stored(obj, "gpuready")) and is_ours(stored(obj, "velero-server"))
    assert not is_ours(stored(obj, "kubectl-create", name=name))
    assert not is_ours(stored(obj, "gpuready", "2026-02-01T00:00:00Z", name=name))  # its managers were copied too


def test_a_quota_in_another_namespace_is_a_copy():
    assert not is_ours(stored(quota.resource_quota("ml", {}), "kubectl-create", namespace="other"))


def deleted(steps):
    return [(step.obj["metadata"]["namespace"], step.obj["metadata"]["name"]) for step in steps if type(step) is Delete]


def test_the_sweep_spares_and_names_a_copy_of_any_kind():
    cluster, ledger = pooled(), sweep.Ledger()
    for name, manager in (("installer", "gpuready"), ("mine", "kubectl-create")):
        cluster.objects["DaemonSet", name] = stored(kinds.DAEMON_SET.new(name, NS, ours()), manager)
    steps = list(sweep.labelled(ledger, [Need(kinds.DAEMON_SET, OWN)], world_of(cluster)))
    assert (deleted(steps), found(steps)["left-in-place"].object) == ([(NS, "installer")], f"DaemonSet {NS}/mine")
    assert not ledger.takes(cluster.objects["DaemonSet", "mine"])


def test_alerts_that_were_copied_to_another_namespace_stay():
    cluster = pooled()
    for where in (NS, "mine"):
        cluster.objects["PrometheusRule", where] = stored(monitoring.rules(Monitoring(), where), "kubectl-create")
    world = world_of(cluster, monitoring=False)
    assert deleted(Monitor().steps(world)) == [(NS, "gpuready-alerts")]
    assert [each.object for each in Monitor().removal(world)] == ["PrometheusRule mine/gpuready-alerts"]
