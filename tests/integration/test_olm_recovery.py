"""States of OLM that pass by themselves, and those that a run has to get it out of."""

import pytest

from lab.standins.olm import subscribe
from tests.harness import eventually
from tests.integration.advice import MARKETPLACE, impatient
from tests.integration.day2_support import everything, names, succeeded
from tests.integration.openshift import NO_AWS, OLM, new, pool

NAMESPACE = "nvidia-gpu-operator"
ROLE = {"roles": ["gpu_operator"]}


def csvs(cluster):
    return cluster.items(OLM, "ClusterServiceVersion", NAMESPACE, label_selector="!olm.copiedFrom")


def delete_the_csv(cluster):
    cluster.lab.api.delete(*csvs(cluster))
    eventually(lambda: not csvs(cluster))


def annotations(cluster):
    kinds = (OLM, "Subscription"), ("operators.coreos.com/v1", "OperatorGroup")
    found = (obj for kind in kinds for obj in cluster.items(*kind, NAMESPACE))
    return [key for obj in found for key in obj["metadata"].get("annotations", {}) if key.startswith("gpuready/")]


def test_a_deleted_csv_comes_back_at_its_version_even_after_a_killed_run(start_cluster):
    cluster = start_cluster("openshift-aws")
    succeeded(cluster.run({"gpuready_operator": {"version": "26.3.3", "channel": "stable"}}, **ROLE))
    unpinned = {"gpuready_operator": {"version": "default"}}
    succeeded(cluster.run(unpinned, **ROLE))
    delete_the_csv(cluster)
    assert "Run site.yml" in cluster.run({}, "diagnose").finding("csv-missing")["next_step"]
    assert succeeded(cluster.run(unpinned, check=True, **ROLE)).writes == []

    killed = cluster.run(unpinned, abandoned=lambda: not cluster.lab.api.items(OLM, "Subscription"), **ROLE)
    assert killed.ids() == ["abandoned"], killed.output
    succeeded(cluster.run(unpinned, **ROLE))
    assert (names(csvs(cluster)), annotations(cluster)) == (["gpu-operator-certified.v26.3.3"], [])


def test_subscribing_anew_beside_running_drivers_needs_consent(start_cluster):
    cluster = start_cluster("openshift-aws")
    cluster.run({**pool(), "gpuready_operator": {"version": "26.3.3", "channel": "stable"}}, env=NO_AWS).verified()
    pod = cluster.start_gpu_pod("train", names(cluster.nodes("infer"))[0])
    cluster.lab.api.delete(*cluster.items(OLM, "Subscription", NAMESPACE))
    delete_the_csv(cluster)

    unpinned = {"gpuready_operator": {"version": "default"}}
    cluster.run(unpinned, env=NO_AWS).refused("disruption-refused", "default/train")
    cluster.lab.api.delete(pod)
    cluster.run(unpinned, env=NO_AWS).verified()
    (node,) = cluster.nodes("infer")
    assert node["metadata"]["labels"]["nvidia.com/gpu-driver-upgrade-state"] == "upgrade-done"
    assert names(csvs(cluster)) == ["gpu-operator-certified.v26.7.0"]


@pytest.mark.slow
def test_a_deleted_csv_of_somebody_else_is_only_reported(start_cluster):
    cluster = start_cluster("openshift-aws")
    subscribe(cluster.lab.kube, "gpu-operator-certified", NAMESPACE, "certified-operators")
    succeeded(cluster.run({}, **ROLE))
    eventually(lambda: cluster.items(OLM, "InstallPlan", NAMESPACE)[0]["status"]["phase"] == "Complete")
    delete_the_csv(cluster)
    cluster.run(pool(), env=NO_AWS).refused("csv-missing", "startingCSV: gpu-operator-certified.v26.7.0")


def test_a_dead_catalog_of_somebody_else_stops_the_run_before_it_buys(start_cluster):
    cluster = start_cluster("openshift-aws", faults=["other-catalog-dead"])
    catalog = OLM, "CatalogSource", "community-operators", MARKETPLACE
    eventually(lambda: "TRANSIENT_FAILURE" in str(cluster.lab.api.get(*catalog)))
    subscribe(cluster.lab.kube, "gpu-operator-certified", NAMESPACE, "certified-operators")
    eventually(lambda: "ErrorPreventedResolution" in str(cluster.items(OLM, "Subscription", NAMESPACE)))
    cluster.run(pool(), env=NO_AWS).refused("CatalogSource openshift-marketplace/community-operators", "remove it")

    cluster.lab.api.delete(new(*catalog))
    succeeded(cluster.run({}, **ROLE))
    assert (len(csvs(cluster)), annotations(cluster)) == (1, [])


@pytest.mark.slow
def test_olms_install_timeout_does_not_end_the_run(start_cluster):
    cluster = start_cluster("openshift-aws", faults=["operator-slow"], delays={"csv-timeout": 1, "csv-retry": 6})
    with impatient():
        late = cluster.run({"gpuready_timeout": 15}, **ROLE)
    assert set(late.ids()) == {"timeout"} and "install timeout" in late.output, late.output


@pytest.mark.slow
def test_an_upgrade_goes_on_past_a_condition_that_outlives_its_cause(start_cluster):
    cluster = start_cluster("openshift-aws", faults=["upgrade-leaves-condition"], version="4.18", leaps=False)
    cluster.run({**pool(), "gpuready_operator": {"version": "25.3.0", "channel": "stable"}}, env=NO_AWS).verified()
    cluster.run({"gpuready_operator": {"version": "25.10.1"}}, "upgrade", env=NO_AWS).verified()
    assert (names(csvs(cluster)), annotations(cluster)) == (["gpu-operator-certified.v25.10.1"], [])


@pytest.mark.slow
def test_teardown_removes_an_operator_whose_csv_is_not_named_after_its_package(start_cluster):
    cluster = start_cluster("openshift-aws")
    before = everything(cluster)
    cluster.run({**pool(), "gpuready_teams": {"ml": {"quota": {"infer": 1}, "queue": True}}}, env=NO_AWS).verified()
    installed = names(cluster.items(OLM, "ClusterServiceVersion", "cert-manager-operator"))
    assert [name for name in installed if name.startswith("cert-manager-operator.v")]
    done = succeeded(cluster.run({"gpuready_confirm": "lab"}, "teardown", env=NO_AWS))
    # The operator leaves cert-manager itself running, as the manual says.
    assert everything(cluster, but={"ml", "cert-manager"}) == before, done.output
