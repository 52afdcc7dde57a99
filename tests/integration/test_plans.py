"""A check shows what the run will do, and its id approves that and nothing else."""

import pytest

from tests.integration.day2_support import is_running, machines, names, openshift, pools, succeeded
from tests.integration.gke_site import Project

DRAIN = {"gpuready_disruption": "drain"}


def effects(run, action):
    return [each["object"] for each in run.report["effects"] if each["action"] == action]


def plan_of(run):
    assert succeeded(run).writes == []
    assert f"gpuready_approved_plan={run.report['plan']}" in run.output
    return {"gpuready_approved_plan": run.report["plan"]}


def test_an_approval_holds_for_one_playbook_and_its_settings(start_cluster):
    cluster = openshift(start_cluster)
    infer = pools(infer={})
    cluster.run({**infer, **plan_of(cluster.run(infer, check=True))}).verified()
    (machine,), (node,) = names(machines(cluster, "infer")), names(cluster.nodes("infer"))
    pod = cluster.start_gpu_pod("train", node)

    larger_disk = pools(infer={"disk_gb": 200})
    harmless = plan_of(cluster.run(larger_disk, check=True))
    roll = {**larger_disk, **DRAIN, "gpuready_replace": "delete_first"}
    cluster.run({**roll, **harmless}).refused("plan-not-approved")
    rolled = cluster.run(roll, check=True)
    assert (effects(rolled, "buy"), effects(rolled, "evict")) == (["pool infer"], ["Pod default/train"])
    assert rolled.output.count("would evict Pod default/train") == 1
    assert rolled.output.count(f"would delete Machine openshift-machine-api/{machine}") == 1

    parking = plan_of(cluster.run(DRAIN, "park", check=True))
    confirmed = {**DRAIN, "gpuready_confirm": "lab"}
    for playbook in ("upgrade", "unpark", "teardown"):
        cluster.run({**confirmed, **parking}, playbook).refused("plan-not-approved")
    cluster.run({"gpuready_disruption": "wait", **parking}, "park").refused("plan-not-approved")
    assert is_running(cluster, pod)

    cluster.lab.api.delete(pod)
    cluster.start_gpu_pod("another", node)
    succeeded(cluster.run({**DRAIN, **parking}, "park"))
    assert machines(cluster, "infer") == []

    succeeded(cluster.run({**confirmed, **plan_of(cluster.run(DRAIN, "teardown", check=True))}, "teardown"))
    assert cluster.items("nvidia.com/v1", "ClusterPolicy") == []


@pytest.mark.slow
def test_work_that_a_killed_install_never_did_is_not_drift(start_cluster):
    cluster = openshift(start_cluster)
    infer = {**pools(infer={}), "gpuready_fail_on": "drift"}
    blank = {**infer, "gpuready_approved_plan": ""}
    killed = cluster.run(blank, abandoned=lambda: bool(cluster.get("v1", "ConfigMap", "gpuready-record", "gpuready")))
    assert "approval-empty" in killed.ids("warning")
    assert killed.ids() == ["abandoned"] and machines(cluster, "infer") == []

    checked = succeeded(cluster.run(infer, check=True))
    assert "an earlier run did not finish" in checked.output and "would create MachineSet" in checked.output
    cluster.run(infer).verified()

    (machine_set,) = cluster.items("machine.openshift.io/v1beta1", "MachineSet", label_selector="gpuready/pool")
    cluster.lab.api.patch(machine_set, {"spec": {"template": {"spec": {"taints": None}}}})
    assert cluster.run(infer, check=True).refused("fail-on-drift").finding("drift")["object"].startswith("MachineSet")


@pytest.mark.slow
def test_taking_a_field_is_not_drift_and_losing_it_again_is(start_cluster):
    cluster = openshift(start_cluster)
    api = cluster.lab.api
    cluster.run(pools(infer={})).verified()
    (ours,) = api.items("nvidia.com/v1", "ClusterPolicy")
    theirs = {"metadata": {"labels": None}, "spec": {"dcgmExporter": {"serviceMonitor": {"interval": "10s"}}}}
    api.patch(ours, theirs, manager="argocd")
    api.patch(ours, {"metadata": {"managedFields": [{}]}})  # as if we had never written it

    def taking(interval="30s", **more):
        policy = {"dcgmExporter": {"serviceMonitor": {"interval": interval}}}
        given = {"take_ownership": ["cluster_policy"], "cluster_policy": policy, "fail_on": "drift", **more}
        return {**pools(infer={}), **{f"gpuready_{name}": value for name, value in given.items()}}

    assert "would update ClusterPolicy" in succeeded(cluster.run(taking(), check=True)).output
    cluster.run(taking()).verified()
    api.patch(ours, theirs, manager="argocd")
    for variables in (taking(), taking(min_workers=1)):
        assert cluster.run(variables, check=True).finding("drift")["object"].startswith("ClusterPolicy")


@pytest.mark.slow
def test_an_upgrade_lists_its_restarts_and_runs_under_its_id(start_cluster):
    cluster = openshift(start_cluster, version="4.18", leaps=False)
    cluster.run({**pools(infer={}), "gpuready_operator": {"channel": "stable", "version": "25.3.0"}}).verified()
    (node,) = names(cluster.nodes("infer"))
    cluster.start_gpu_pod("train", node)

    wanted = {**DRAIN, "gpuready_operator_version": "25.3.4"}
    checked = cluster.run(wanted, "upgrade", check=True)
    assert (effects(checked, "restart"), effects(checked, "evict")) == ([f"Node {node}"], ["Pod default/train"])
    further = {**wanted, **plan_of(checked), "gpuready_operator_version": "25.10.1"}
    cluster.run(further, "upgrade").refused("plan-not-approved")
    cluster.run({**wanted, **plan_of(checked)}, "upgrade").verified()


@pytest.mark.slow
def test_a_gke_cluster_that_is_still_to_be_made_has_a_plan(start_cluster):
    project = Project(start_cluster)
    checked = project.run(project.a3(), check=True)
    assert effects(checked, "buy") == ["pool a3-high", "pool system"]
    succeeded(project.run({**project.a3(), **plan_of(checked)}, roles=["preflight"]))
