"""`gpuready_prune`, `gpuready_fail_on: [kept]`, and drift beside an edit of the inventory."""

import json
import re

import pytest
import yaml

from tests.harness import ROOT
from tests.integration.day2_support import MACHINE_API, NO_AWS, is_running, machines, names, pools, succeeded

PRUNE = {"gpuready_prune": True}
KEPT = {"gpuready_fail_on": ["kept"]}
BOTH = {"gpuready_fail_on": ["drift", "kept"]}
SETS = "machine.openshift.io/v1beta1", "MachineSet"
RULES = "monitoring.coreos.com/v1", "PrometheusRule"
CONFINEMENTS = "admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy"
SMALL = pools(infer={})
SMALL_RECORD = {"pools": SMALL["gpuready_pools"]}


def job(name):
    container = {"name": "main", "image": "example.com/train:1", "command": ["sleep", "infinity"]}
    template = {"spec": {"containers": [container], "restartPolicy": "Never"}}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": {"template": template}}


def config_map(name, **data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}


def record(cluster):
    return json.loads(cluster.get("v1", "ConfigMap", "gpuready-record", "gpuready")["data"]["settings"])


def subjects(run, *ids):
    return sorted({each["object"] for each in run.report["findings"] if each["id"] in ids})


def own(cluster, *kind):
    return names(cluster.items(*kind, label_selector="app.kubernetes.io/managed-by=gpuready"))


def policy(cluster):
    return cluster.items("nvidia.com/v1", "ClusterPolicy")[0]["spec"]


@pytest.fixture
def cluster(start_cluster):
    started = start_cluster("openshift-aws")
    started.lab.env.update(NO_AWS)
    return started


def test_a_pool_that_is_left_out_goes_only_by_an_approved_plan_and_spares_its_pods(cluster):
    cluster.run(pools(infer={"labels": {"tier": "a"}}, old={})).verified()
    (block,) = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/prune.md").read_text(), re.S)
    documented = yaml.safe_load(block)

    kept = cluster.run({**SMALL, **KEPT}, check=True).refused("fail-on-kept")
    assert subjects(kept, "pool-kept", "setting-kept") == ["gpuready_pools.infer", "pool old"]
    cluster.run(PRUNE).refused("prune-refused", "every pool")
    cluster.run({**PRUNE, "gpuready_pool": "infer", "gpuready_pool_replicas": 2}).refused("needs gpuready_pools")
    misspelt = cluster.run({**pools(infer={}, Old_={}), **PRUNE}).refused("The name is not usable")
    assert (subjects(misspelt, "pruned"), misspelt.report["effects"]) == ([], [])
    for playbook, roles in (("site", ["preflight", "cluster_policy"]), ("verify", None), ("unpark", None)):
        succeeded(cluster.run(documented, playbook, roles=roles))
        assert record(cluster)["pools"] == pools(infer={"labels": {"tier": "a"}}, old={})["gpuready_pools"]

    pod = cluster.start_gpu_pod("train", names(cluster.nodes("old"))[0])
    cluster.run(documented).refused("disruption-refused", "default/train")
    assert is_running(cluster, pod)
    draining = {**documented, "gpuready_disruption": "drain"}
    planned = cluster.run({**draining, **KEPT}, check=True).refused("fail-on-kept")
    assert subjects(planned, "pruned") == ["gpuready_pools.infer", "pool old"]
    assert {"delete", "evict"} <= {effect["action"] for effect in planned.report["effects"]}
    cluster.run({**draining, "gpuready_approved_plan": kept.report["plan"]}).refused("plan-not-approved")
    done = cluster.run({**draining, **KEPT, "gpuready_approved_plan": planned.report["plan"]}).verified()
    assert "drift" not in done.ids("warning")
    assert machines(cluster, "old") == [] and "tier" not in cluster.nodes("infer")[0]["metadata"]["labels"]
    assert record(cluster) == SMALL_RECORD
    for again in (documented, SMALL):
        assert cluster.run({**again, **KEPT}).verified().writes == []


LARGE = {
    **pools(infer={"time_slicing": 2, "labels": {"tier": "a"}}, old={"autoscale": {"min": 1, "max": 2}}),
    "gpuready_teams": {
        "serving": {"quota": {"infer": 1}, "confine": True},
        "research": {"quota": {"old": 1}, "queue": True, "confine": True},
    },
    "gpuready_monitoring": True,
    "gpuready_driver": "580.105.08",
    "gpuready_operator": {"approval": "Automatic"},
    "gpuready_cluster_policy": {"nodeStatusExporter": {"enabled": False}},
    "gpuready_take_ownership": ["nfd"],
    "gpuready_workloads": {"notes": {"definition": [config_map("notes", a="b"), job("notes")], "pool": "infer"}},
}


@pytest.mark.slow
def test_everything_is_reset_even_if_the_run_is_killed_after_every_write(cluster):
    cluster.run(LARGE).verified()
    rest = {**SMALL, "gpuready_teams": {"serving": {"quota": {"infer": 1}}}}
    kept = cluster.run({**rest, **KEPT}, check=True).refused("fail-on-kept")
    changed = ["cluster_policy", "driver", "monitoring", "operator", "pools.infer", "take_ownership", "teams.serving"]
    expected = [*(f"gpuready_{name}" for name in changed), "pool old", "workload notes"]
    assert subjects(kept, "pool-kept", "setting-kept", "workload-kept") == sorted([*expected, "gpuready_teams"])
    pruning = {**rest, **PRUNE, "gpuready_disruption": "drain"}
    assert subjects(succeeded(cluster.run(pruning, check=True)), "pruned") == sorted([*expected, "team research"])

    fatal = []  # the write after which each run was killed. The record's list of unfinished work changes in every run

    def killed_run():
        start = len(cluster.lab.plane.audit())

        def new_writes():
            return [each for each in cluster.writes(start) if "pods/" not in each and fatal[-2:] != [each, each]]

        run = cluster.run(pruning, abandoned=lambda: bool(new_writes()))
        fatal.extend(new_writes()[:1])
        return run

    while (run := killed_run()).failed:
        assert run.ids()[0] == "abandoned" and len(fatal) < 60, (fatal, run.output)
    assert len(fatal) > 10 and run.verified()

    assert record(cluster) == {
        **SMALL_RECORD,
        "teams": {"serving": {"quota": {"infer": 1}, "confine": False}},
        "monitoring": {"enabled": False},
    }
    assert (len(own(cluster, *SETS)), len(own(cluster, "v1", "ResourceQuota"))) == (1, 1)
    queueing = (("kueue.x-k8s.io/v1beta2", kind) for kind in ("ClusterQueue", "LocalQueue", "ResourceFlavor"))
    scalers = ("autoscaling.openshift.io/v1beta1", "MachineAutoscaler")
    assert [name for kind in (RULES, CONFINEMENTS, scalers, *queueing) for name in own(cluster, *kind)] == []
    assert cluster.get("v1", "ConfigMap", "notes", "default") is None
    assert "version" not in policy(cluster)["driver"] and policy(cluster)["nodeStatusExporter"]["enabled"]
    subscriptions = cluster.items("operators.coreos.com/v1alpha1", "Subscription")
    assert {each["spec"]["installPlanApproval"] for each in subscriptions} == {"Manual"}
    assert cluster.nodes("infer")[0]["status"]["allocatable"]["nvidia.com/gpu"] == "1"
    for again in (pruning, rest):
        assert cluster.run({**again, **KEPT}).verified().writes == []


@pytest.mark.slow
def test_a_parked_pool_stays_parked_and_a_lost_record_hides_nothing(cluster):
    teams = {"gpuready_teams": {"research": {"quota": {"old": 1}}}}
    cluster.run({**pools(infer={}, old={}), **teams, "gpuready_monitoring": True}).verified()
    succeeded(cluster.run({**SMALL, **PRUNE, "gpuready_pool": "infer"}, "park"))
    assert len(machines(cluster, "old")) == 1
    succeeded(cluster.run({**SMALL, **PRUNE}, "render"))
    assert len(list(cluster.folder.glob("out/lab/manifests/machines/*"))) == 1

    cluster.lab.api.delete(cluster.lab.api.get("v1", "ConfigMap", "gpuready-record", "gpuready"))
    done = succeeded(cluster.run({**SMALL, **PRUNE}))
    assert {"pool old", "team research"} <= set(subjects(done, "pruned"))
    assert (machines(cluster, "infer"), machines(cluster, "old"), len(own(cluster, *SETS))) == ([], [], 1)
    assert (own(cluster, "v1", "ResourceQuota"), own(cluster, *RULES)) == ([], [])
    assert succeeded(cluster.run({**SMALL, **PRUNE})).writes == []
    succeeded(cluster.run({**PRUNE, "gpuready_confirm": "lab"}, "teardown"))
    assert own(cluster, *SETS) == []


@pytest.mark.slow
def test_a_workload_that_is_left_out_keeps_its_running_pod_and_its_data(cluster):
    role = cluster.lab.api.get("rbac.authorization.k8s.io/v1", "ClusterRole", "gpuready-openshift")
    claims = {
        "apiGroups": [""],
        "resources": ["persistentvolumeclaims"],
        "verbs": ["list", "watch", "create", "patch", "get"],
    }
    cluster.lab.api.patch(role, {"rules": [*role["rules"], claims]})
    claim = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "weights"}}
    claim["spec"] = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}

    def listing(*objects):
        return {**SMALL, **PRUNE, "gpuready_workloads": {"train": {"definition": [job("train"), claim, *objects]}}}

    cluster.run(listing(config_map("old", a="b"))).verified()
    trimmed = cluster.run(listing()).verified()
    assert "ConfigMap default/old" in trimmed.finding("pruned")["message"]
    assert cluster.get("v1", "ConfigMap", "old", "default") is None
    cluster.run({**SMALL, **PRUNE}).refused("disruption-refused", "Pruning the workload train")

    done = cluster.run({**SMALL, **PRUNE, "gpuready_disruption": "drain"}).verified()
    assert cluster.items("batch/v1", "Job", "default") == []
    assert "PersistentVolumeClaim default/weights" in done.finding("workload-kept")["message"]
    cluster.run({**SMALL, **PRUNE, **KEPT}).refused("fail-on-kept", "workload train")
    assert cluster.get("v1", "PersistentVolumeClaim", "weights", "default")


def test_drift_is_told_apart_from_an_edit_of_the_inventory(cluster):
    def described(labels, **more):
        notes = {"definition": [config_map("notes", a="b"), config_map("edited", **labels), job("notes")]}
        return {**pools(infer={"labels": {"tier": "a", **labels}}), "gpuready_workloads": {"notes": notes}, **more}

    teams = {"serving": {"quota": {"infer": 1}}}
    cluster.run(described({"rack": "1"}, gpuready_teams=teams)).verified()
    more = {"gpuready_teams": {**teams, "new": {"quota": {}}}, "gpuready_monitoring": True}
    edited = described({"rack": "2"}, **more, gpuready_fail_on="drift")
    assert succeeded(cluster.run(edited, check=True)).changed

    api, (machine,) = cluster.lab.api, machines(cluster, "infer")
    api.delete(api.get("v1", "ResourceQuota", "gpuready", "serving"))
    api.delete(api.get("v1", "ConfigMap", "notes", "default"))
    api.patch(machine, {"spec": {"metadata": {"labels": {"tier": "by-hand"}}}}, manager="kubectl-edit")
    drifted = subjects(cluster.run(edited, check=True).refused("fail-on-drift"), "drift")
    assert [each for each in drifted if not each.startswith("Node ")] == [  # which follows its Machine, in time
        "ConfigMap default/notes",
        f"Machine {MACHINE_API}/{machine['metadata']['name']}",
        "ResourceQuota serving/gpuready",
    ]

    both = cluster.run({**edited, **PRUNE, **pools(infer={}), **BOTH}, check=True)
    assert sorted(both.ids()) == ["fail-on-drift", "fail-on-kept"]
    assert "without --check" in both.finding("fail-on-kept")["next_step"]
    stopped = cluster.run({**edited, "gpuready_approved_plan": "0" * 12})
    promises = {each["next_step"] for each in stopped.report["findings"] if each["id"] == "drift"}
    assert (stopped.failed, promises) == (True, {"This run has not put it back. The next one that passes does."})
    misspelt = cluster.run({**edited, **PRUNE, **pools(infer={"replica": 2})}, check=True).refused("invalid-input")
    assert subjects(misspelt, "drift") == []
