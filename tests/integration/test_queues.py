"""Quotas and queues on plain Kubernetes, where Kueue comes from Helm and pools are existing nodes."""

import pytest

from lab.charts import helm_install
from lab.objects import new
from tests.harness import eventually
from tests.integration.teams_support import GPU, KUEUE, NO_AWS, hard, names, node_of, refusal, submit, why_held

POOLS = {"a100": {"node_selector": {"pool": "a100"}, "gpu_taint": True}, "l4": {"node_selector": {"pool": "l4"}}}


def inventory(cluster, teams, pools=POOLS, **more):
    given = {"pools": pools, "teams": teams, "chart_repository": cluster.lab.env["HELM_CHART_MIRROR"], **more}
    return {f"gpuready_{name}": value for name, value in given.items()}


TEAMS = {
    "red": {"quota": {"a100": 1, "l4": 1}, "borrow": {"a100": 1}, "queue": True},
    "blue": {"quota": {"a100": 3}, "queue": True},
}


def one_queue(cluster):
    return inventory(cluster, {"red": {"quota": {"l4": 1}, "queue": True}}, {"l4": POOLS["l4"]})


@pytest.mark.slow
def test_queues_separate_pools_and_lend_on_a_fully_tainted_cluster(start_cluster):
    cluster = start_cluster("kubernetes")
    api, taint = cluster.lab.api, {"key": "system", "value": "true", "effect": "NoSchedule"}
    api.patch(api.get("v1", "Node", "cpu-0"), {"spec": {"taints": [taint]}})
    api.create(new("v1", "Namespace", "red", "", {"labels": {"pod-security.kubernetes.io/enforce": "baseline"}}))
    api.create(new("v1", "Namespace", "blue", "", {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}))
    api.create(new("v1", "ResourceQuota", "cpu", "blue", spec={"hard": {"limits.cpu": "8"}}))
    anywhere = [{"operator": "Exists"}]
    variables = inventory(
        cluster,
        TEAMS,
        {name: {**pool, "gpu_taint": True} for name, pool in POOLS.items()},
        jobset={"version": "0.10.1"},
        nfd={"values": {"master": {"tolerations": anywhere}}},
        operator={"values": {"operator": {"tolerations": anywhere}}},
    )
    cluster.run(variables).verified()
    kueue = cluster.get("apps/v1", "Deployment", "kueue-controller-manager", "kueue-system")
    assert kueue["metadata"]["labels"]["app.kubernetes.io/version"] == "v0.17.1"
    assert cluster.get("apps/v1", "Deployment", "jobset-controller", "jobset-system")["status"]["readyReplicas"] == 1
    assert (hard(cluster, "red"), hard(cluster, "blue")) == ({GPU: 3}, {GPU: 3})
    assert cluster.run(variables).verified().writes == []

    submit(cluster, "red", "both-l4", {GPU: 2}, nodeSelector={"gpuready/pool": "l4"})
    assert "maximum capacity (1)" in why_held(cluster, "red", "both-l4")
    submit(cluster, "red", "borrower", {GPU: 2})
    assert node_of(cluster, "red", "borrower") == "a100-0"
    submit(cluster, "red", "overflow", {GPU: 1})
    assert node_of(cluster, "red", "overflow").startswith("l4-")


@pytest.mark.slow
def test_a_full_queue_cannot_be_proven_again_and_keeps_its_earlier_proof(start_cluster):
    cluster = start_cluster("kubernetes")
    variables = one_queue(cluster)
    cluster.run(variables).verified()
    submit(cluster, "red", "filler", {GPU: 1})
    node_of(cluster, "red", "filler")

    busy = cluster.run({**variables, "gpuready_verify": "all"}, "verify")
    assert (busy.failed, busy.verdict) == (False, "unverified"), busy.output
    assert busy.finding("queue-unproven")["object"] == "ClusterQueue gpuready-red"
    assert cluster.run({**variables, "gpuready_verify": "unproven"}, "verify").verified().writes == []


@pytest.mark.slow
def test_a_queue_that_somebody_stopped_is_reported_and_left_so(start_cluster):
    cluster = start_cluster("kubernetes")
    api, variables = cluster.lab.api, inventory(cluster, TEAMS)
    cluster.run(variables).verified()

    api.patch(api.get(KUEUE, "ClusterQueue", "gpuready-blue"), {"spec": {"stopPolicy": "Hold"}})
    held = cluster.run(variables)
    assert (held.verdict, held.writes, set(held.ids("warning"))) == (
        "unverified",
        [],
        {"quota-shared-name", "queue-stopped"},
    )


@pytest.mark.slow
def test_verify_fails_while_kueues_webhook_is_down(start_cluster):
    cluster = start_cluster("kubernetes")
    variables = one_queue(cluster)
    cluster.run(variables).verified()

    cluster.lab.faults.add("kueue-webhook-down")
    eventually(lambda: "failed calling webhook" in refusal(cluster, "red", {}))
    down = cluster.run({**variables, "gpuready_timeout": 2}, "verify")
    assert down.verdict == "failed"
    assert "failed calling webhook" in down.finding("timeout")["message"]


def verified_with_their_kueue(start_cluster):
    cluster = start_cluster("kubernetes")
    helm_install(cluster.lab, "kueue", "batch", "--wait", release="theirs-kueue")
    variables = one_queue(cluster)
    cluster.run(variables).verified()
    return cluster, variables


@pytest.mark.slow
def test_somebody_elses_kueue_is_adopted_and_its_queue_is_unproven_until_a_job_has_run(start_cluster):
    cluster = start_cluster("kubernetes")
    variables = one_queue(cluster)
    cluster.run({**variables, "gpuready_unmanaged": ["kueue"]}).refused("unmanaged-missing")
    helm_install(cluster.lab, "kueue", "batch", "--wait", release="theirs-kueue")

    assert not cluster.run({**variables, "gpuready_teams": None}).failed
    cluster.run(variables, "verify").refused("quota-missing", "queue-missing")
    skipped = cluster.run({**variables, "gpuready_verify": "none"})
    assert (skipped.verdict, skipped.finding("adopted")["object"]) == ("unverified", "kueue")
    assert "queue-unproven" in skipped.ids("warning")
    assert cluster.get("v1", "Namespace", "kueue-system") is None

    cluster.lab.faults.add("broken-gpu")
    assert "proof-failed" in cluster.run(variables, "verify").ids()
    cluster.lab.faults.clear()
    cluster.run(variables, "verify").verified()
    assert cluster.items("batch/v1", "Job", "red") == []


@pytest.mark.slow
def test_a_quota_that_is_masked_or_differs_is_unverified(start_cluster):
    cluster, variables = verified_with_their_kueue(start_cluster)
    api = cluster.lab.api
    api.create(new("v1", "LimitRange", "big", "red", spec={"limits": [{"type": "Pod", "min": {"cpu": "2"}}]}))
    eventually(lambda: "minimum cpu" in refusal(cluster, "red", {}))
    masked = cluster.run(variables, "verify")
    assert (masked.verdict, masked.ids("warning")) == ("unverified", ["quota-unproven"])
    api.delete(api.get("v1", "LimitRange", "big", "red"))
    eventually(lambda: not refusal(cluster, "red", {}))
    raised = cluster.run({**variables, "gpuready_teams": {"red": {"quota": {"l4": 2}}}}, "verify")
    assert (raised.verdict, raised.ids("warning")) == ("unverified", ["quota-differs", "queue-differs"])


@pytest.mark.slow
def test_somebody_elses_kueue_is_left_alone_when_unmanaged_and_outlives_teardown(start_cluster):
    cluster, variables = verified_with_their_kueue(start_cluster)
    watched = cluster.run(
        {**variables, "gpuready_unmanaged": ["kueue"], "gpuready_teams": {"red": {"quota": {"l4": 2}}}}
    )
    assert set(watched.verified().writes) == {"patch configmaps/gpuready-record", "patch resourcequotas/gpuready"}

    gone = cluster.run({**variables, "gpuready_unmanaged": [], "gpuready_confirm": "lab"}, "teardown")
    assert not gone.failed, gone.output
    assert names(cluster, "ClusterQueue") == names(cluster, "ResourceFlavor") == []
    assert len(cluster.items("apps/v1", "Deployment", "batch")) == 1


@pytest.mark.slow
def test_intel_pools_get_the_names_that_their_nodes_turn_out_to_have(start_cluster):
    cluster = start_cluster("intel", battlemage=True)
    pools = {name: {"node_selector": {"pool": name}, "vendor": "intel"} for name in ("arc", "bmg")}
    variables = inventory(cluster, {"red": {"quota": {"bmg": 1}, "queue": True}}, pools)
    cluster.run(variables).verified()
    assert hard(cluster, "red") == {"gpu.intel.com/i915": 0, "gpu.intel.com/xe": 1}
    assert cluster.run(variables).verified().writes == []

    cluster.lab.api.create(new(KUEUE, "ClusterQueue", "theirs", spec={"namespaceSelector": {}}))
    gone = cluster.run({**variables, "gpuready_confirm": "lab"}, "teardown")
    assert not gone.failed, gone.output
    assert names(cluster, "ClusterQueue") == ["theirs"]
    assert len(cluster.items("apps/v1", "Deployment", "kueue-system")) == 1


@pytest.mark.slow
def test_a_queue_comes_and_goes_beside_other_peoples_on_a_lived_in_cluster(start_cluster):
    cluster = start_cluster("lived-in")
    kinds = [(KUEUE, kind) for kind in ("ResourceFlavor", "ClusterQueue", "LocalQueue")]

    def queueing():
        found = (each for kind in (*kinds, ("kueue.openshift.io/v1", "Kueue")) for each in cluster.lab.api.items(*kind))
        return {each["metadata"]["uid"]: each.get("spec") for each in found}

    def run(team):
        variables = {"gpuready_pools": {"l4": {"instance_type": "g6.2xlarge"}}, "gpuready_teams": {"red": team}}
        return cluster.run(variables, env=NO_AWS).verified()

    theirs = queueing()
    first = run({"quota": {"l4": 1}, "queue": True})
    assert first.finding("queue-ready")["object"] == "team red"
    assert not [write for write in first.writes if "kueue-operator" in write or "cert-manager" in write]
    assert theirs.keys() < queueing().keys()
    assert run({"quota": {"l4": 1}, "queue": True}).writes == []
    run({"state": "absent"})
    eventually(lambda: queueing() == theirs)
