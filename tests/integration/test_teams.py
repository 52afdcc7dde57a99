"""Quotas and queues on OpenShift, against real quota admission."""

import pytest

from lab.objects import new
from tests.harness import eventually, example
from tests.integration.teams_support import GPU, KUEUE, NO_AWS, hard, names, node_of, quota, refusal, submit, why_held

LARGE, MEDIUM, SMALL = (f"nvidia.com/mig-{profile}" for profile in ("3g.20gb", "2g.10gb", "1g.5gb"))
MIG_TEAMS = example("mig-teams")


@pytest.mark.slow
def test_check_mode_and_render_show_the_examples_quotas_and_queues(start_cluster):
    cluster = start_cluster("mig-teams")
    planned = cluster.run(MIG_TEAMS, check=True, env=NO_AWS)
    assert (planned.failed, planned.writes, planned.verdict) == (False, [], "unverified"), planned.output
    assert "would create ClusterQueue gpuready-research" in planned.output

    assert not cluster.run(MIG_TEAMS, "render", env=NO_AWS).failed
    rendered = {path.name for path in cluster.folder.glob("out/lab/manifests/*/*.yaml")}
    assert {"resourcequota-serving-gpuready.yaml", "localqueue-research-gpuready.yaml", "kueue-cluster.yaml"} < rendered


@pytest.mark.slow
def test_the_example_holds_each_team_to_its_slices(start_cluster):
    cluster = start_cluster("mig-teams", delays={"kueue-webhook": 3})
    api = cluster.lab.api

    first = cluster.run(MIG_TEAMS, env=NO_AWS).verified()
    assert first.ids("warning") == []
    assert hard(cluster, "serving") == {GPU: 6, LARGE: 0, MEDIUM: 0, SMALL: 0}
    assert hard(cluster, "notebooks") == {GPU: 2, LARGE: 0, MEDIUM: 0, SMALL: 8}
    assert hard(cluster, "research") == {GPU: 0, LARGE: 4, MEDIUM: 8, SMALL: 0}
    assert [(team["name"], team["hard"], team["queue"]) for team in first.report["teams"]] == [
        ("notebooks", hard(cluster, "notebooks"), ""),
        ("research", hard(cluster, "research"), "gpuready"),
        ("serving", hard(cluster, "serving"), ""),
    ]
    assert any(write.startswith("patch jobs/gpuready-proof") for write in first.writes)
    assert cluster.items("batch/v1", "Job", "research") == []
    assert names(cluster, "ResourceFlavor") == ["gpuready", "gpuready-infer", "gpuready-train"]

    (train,) = (node["metadata"]["name"] for node in cluster.nodes("train"))
    cluster.start_gpu_pod("seven", train, SMALL, 7, "notebooks")
    assert refusal(cluster, "notebooks", {SMALL: 1}) == ""
    assert f"limited: requests.{SMALL}=8" in refusal(cluster, "notebooks", {SMALL: 2})
    assert f"limited: requests.{LARGE}=0" in refusal(cluster, "notebooks", {LARGE: 1})

    for playbook, check in (("site", False), ("site", True), ("verify", False)):
        again = cluster.run({**MIG_TEAMS, "gpuready_verify": "unproven"}, playbook, check=check, env=NO_AWS).verified()
        assert (again.changed, again.writes) == (False, [])
    assert again.report["teams"][0]["used"] == {GPU: 0, LARGE: 0, MEDIUM: 0, SMALL: 7}

    submit(cluster, "research", "slices", {LARGE: 4})
    assert node_of(cluster, "research", "slices") == train
    submit(cluster, "research", "one-more", {LARGE: 1})
    assert "insufficient unused quota" in why_held(cluster, "research", "one-more")
    submit(cluster, "research", "no-gpu", {})
    assert "gpuready/pool" not in api.get("v1", "Node", node_of(cluster, "research", "no-gpu"))["metadata"]["labels"]


@pytest.mark.slow
def test_verify_fails_on_a_quota_or_queue_that_was_edited_into_uselessness(start_cluster):
    cluster = start_cluster("mig-teams")
    api = cluster.lab.api
    cluster.run(MIG_TEAMS, env=NO_AWS).verified()

    # Somebody rewrites a quota with the key that limits nothing, and a queue to cover GPUs alone.
    api.patch(quota(cluster, "serving"), {"spec": {"hard": {f"requests.{GPU}": None, f"limits.{GPU}": "6"}}})
    eventually(lambda: refusal(cluster, "serving", {GPU: 7}) == "")
    open_quota = cluster.run(MIG_TEAMS, "verify", env=NO_AWS).refused("requests.<resource>")
    assert f"6 {GPU}" in open_quota.finding("quota-not-enforced")["message"]
    assert not cluster.run(MIG_TEAMS, roles=["quota"], env=NO_AWS).failed
    queue = api.get(KUEUE, "ClusterQueue", "gpuready-research")
    resources = [{"name": name, "nominalQuota": 8} for name in (MEDIUM, LARGE)]
    group = {"coveredResources": [MEDIUM, LARGE], "flavors": [{"name": "gpuready-train", "resources": resources}]}
    api.patch(queue, {"spec": {"resourceGroups": [group]}})
    stranding = cluster.run(MIG_TEAMS, "verify", env=NO_AWS)
    assert stranding.verdict == "failed"
    assert "cpu unavailable in ClusterQueue" in stranding.finding("queue-admits-nothing")["evidence"]
    assert "drift" in cluster.run(MIG_TEAMS, env=NO_AWS).verified().ids("warning")


@pytest.mark.slow
def test_an_absent_team_loses_its_quota_and_queue_and_nothing_else(start_cluster):
    cluster = start_cluster("mig-teams")
    api = cluster.lab.api
    cluster.run(MIG_TEAMS, env=NO_AWS).verified()
    (train,) = (node["metadata"]["name"] for node in cluster.nodes("train"))
    submit(cluster, "research", "slices", {LARGE: 4})
    assert node_of(cluster, "research", "slices") == train
    submit(cluster, "research", "one-more", {LARGE: 1})
    assert "insufficient unused quota" in why_held(cluster, "research", "one-more")

    fewer = {**MIG_TEAMS, "gpuready_teams": {"research": {"state": "absent"}}}
    removed = cluster.run(fewer, env=NO_AWS).verified()
    assert "notebooks, serving" in removed.finding("setting-kept")["message"]
    assert hard(cluster, "serving")[GPU] == 6
    assert quota(cluster, "research") is None
    assert names(cluster, "LocalQueue") == []
    assert "kueue.openshift.io/managed" not in cluster.get("v1", "Namespace", "research")["metadata"]["labels"]
    assert node_of(cluster, "research", "slices") == train
    for job in cluster.items("batch/v1", "Job", "research"):
        api.delete({**job, "apiVersion": "batch/v1", "kind": "Job"}, propagationPolicy="Background")
    eventually(lambda: names(cluster, "ClusterQueue") == names(cluster, "ResourceFlavor") == [])
    assert cluster.run(fewer, env=NO_AWS).verified().writes == []


def test_shares_that_name_nothing_are_refused_before_a_machine_is_bought(start_cluster):
    cluster = start_cluster("mig-teams")
    teams = {
        "a": {"quota": {"trian": 1}},
        "b": {"quota": {"train": {"3g.40gb": 1}}},
        "c": {"quota": {"train": 2}},
        "d": {"quota": {"infer": {"1g.5gb": 1}}},
        "e": {"quota": {"infer": 1}, "borrow": {"infer": 1}},
        "f": {"quota": {"infer": -1}},
        "g": {"qouta": {"infer": 1}},
        "gpuready": {},
        "Team_H": {},
    }
    run = cluster.run({**MIG_TEAMS, "gpuready_teams": teams}, env=NO_AWS).refused()
    said = {each["object"].split(".")[1]: f"{each['message']} {each['next_step']}" for each in run.report["findings"]
            if each["severity"] == "error"}  # fmt: skip
    assert said.keys() == teams.keys()
    assert "no pool trian" in said["a"] and "Did you mean train?" in said["a"]
    assert "offers no 3g.40gb" in said["b"] and "Did you mean 3g.20gb?" in said["b"]
    assert "a number does not say which" in said["c"]
    assert "has no MIG" in said["d"] and "infer: 1" in said["d"]
    assert "Add queue: true" in said["e"]
    assert "whole number from 0" in said["f"]
    assert "Did you mean quota?" in said["g"]

    crowd = {f"team-{number}": {} for number in range(501)}
    cluster.run({**MIG_TEAMS, "gpuready_teams": crowd}, env=NO_AWS).refused("the limit is 500")


@pytest.mark.slow
def test_an_old_kueue_gets_v1beta1_and_teardown_spares_the_namespaces(start_cluster):
    cluster = start_cluster("openshift-aws", faults=["kueue-v1beta1"])
    variables = {
        "gpuready_pools": {"infer": {"instance_type": "g6.2xlarge"}},
        "gpuready_teams": {"red": {"quota": {"infer": 1}, "queue": True}},
        "gpuready_kueue": {"channel": "stable-v1.0", "config": {"integrations": {"frameworks": ["BatchJob"]}}},
    }
    cluster.run(variables, env=NO_AWS).verified()
    assert cluster.get("kueue.x-k8s.io/v1beta1", "ClusterQueue", "gpuready-red")["spec"]["cohort"] == "gpuready"
    instance = cluster.get("kueue.openshift.io/v1", "Kueue", "cluster")
    assert instance["spec"]["config"]["integrations"]["frameworks"] == ["BatchJob"]
    assert cluster.run(variables, env=NO_AWS).verified().writes == []

    cluster.lab.api.patch(
        cluster.get("v1", "Namespace", "red"), {"metadata": {"labels": {"kueue.openshift.io/managed": None}}}
    )
    cluster.run(variables, "verify", env=NO_AWS).refused("queue-namespace-ignored")

    cluster.lab.api.create(new("v1", "ConfigMap", "notes", "red"))
    gone = cluster.run({**variables, "gpuready_confirm": "lab"}, "teardown", env=NO_AWS)
    assert not gone.failed, gone.output
    assert cluster.get("v1", "ConfigMap", "notes", "red")
    assert quota(cluster, "red") is None
    assert names(cluster, "ClusterQueue", "kueue.x-k8s.io/v1beta1") == []
    assert names(cluster, "Kueue", "kueue.openshift.io/v1") == []
    assert names(cluster, "Subscription", "operators.coreos.com/v1alpha1") == []
