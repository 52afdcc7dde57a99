"""The example on a cluster that has been in use for a year, from the first run to teardown."""

from unittest import mock

import pytest

from lab.clusters import lived_in
from lab.standins.kubelet_node import start_node
from tests.harness import Cluster, eventually, example
from tests.integration.day2_support import OLM, everything, kept_namespaces, names, openshift, pools, succeeded

CONFIRMED = {"gpuready_confirm": "lab"}


def at(version):
    return {**example("lived-in"), "gpuready_operator": {"version": version, "channel": "stable"}}


def test_site_an_upgrade_in_place_and_teardown(start_cluster):
    cluster = openshift(start_cluster)
    before = everything(cluster)
    cluster.run(at("26.3.3")).verified()
    assert cluster.run(at("26.3.3")).verified().writes == []

    upgraded = cluster.run(at("26.7.0"), "upgrade").verified()
    assert not [write for write in upgraded.writes if write.startswith("delete subscriptions")]
    csvs = cluster.items(OLM, "ClusterServiceVersion", "nvidia-gpu-operator", label_selector="!olm.copiedFrom")
    assert names(csvs) == ["gpu-operator-certified.v26.7.0"]
    assert cluster.run(at("26.7.0")).verified().writes == []

    done = succeeded(cluster.run({**at("26.7.0"), **CONFIRMED}, "teardown"))
    kept = kept_namespaces(done)
    assert set(kept) == {"gpuready", "nvidia-gpu-operator", "openshift-nfd"}, done.output
    assert all("APIService v1beta1.external.metrics.k8s.io is down" in why for why in kept.values()), done.output
    assert everything(cluster, but={*kept, "research", "serving"}) == before, done.output


@pytest.mark.slow
def test_a_second_teardown_removes_the_namespaces_once_they_can_go(start_cluster):
    cluster = openshift(start_cluster)
    before = everything(cluster)
    cluster.run(pools(infer={})).verified()
    cluster.lab.api.delete(cluster.lab.api.get(*lived_in.DEAD_API))

    kept, down = kept_namespaces(succeeded(cluster.run(CONFIRMED, "teardown"))), lived_in.down_node(cluster.lab)
    assert list(kept) == ["openshift-nfd"] and down in kept["openshift-nfd"]
    start_node(cluster.lab.kube, down)
    eventually(lambda: not cluster.items("v1", "Pod", "openshift-nfd"))
    assert kept_namespaces(succeeded(cluster.run(CONFIRMED, "teardown"))) == {}
    assert everything(cluster).keys() == before.keys()


def test_what_a_teardown_may_not_remove_is_named_and_goes_with_the_teardown_role(start_lab, tmp_path):
    cluster = Cluster(start_lab("openshift-aws"), tmp_path)  # not start_cluster: here RBAC is meant to refuse
    cluster.drop_to_documented_rights()
    before = everything(cluster)
    succeeded(cluster.run({}, roles=["nfd"]))
    with mock.patch.object(cluster, "user", None):
        limited = succeeded(cluster.run(CONFIRMED, "teardown"))
    assert "RBAC objects of nfd" in limited.output and "gpuready-openshift-teardown" in limited.output
    succeeded(cluster.run(CONFIRMED, "teardown"))
    assert everything(cluster) == before


@pytest.mark.slow
def test_rosas_own_bindings_keep_no_namespace(start_cluster):
    metal = {"name": "gpu-0", "gpu": "L4", "labels": {"rack": "a"}}
    cluster = start_cluster("openshift-aws", kind="rosa", nodes=[metal])
    cluster.run({"gpuready_pools": {"infer": {"node_selector": {"rack": "a"}}}}).verified()
    assert "admin-dedicated-admins" in names(cluster.items("rbac.authorization.k8s.io/v1", "RoleBinding", "gpuready"))
    assert kept_namespaces(succeeded(cluster.run(CONFIRMED, "teardown"))) == {}
    assert cluster.get("v1", "Namespace", "gpuready") is None
