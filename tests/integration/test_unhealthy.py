"""Every GPU is proven, and a node that fails is reported, quarantined or replaced."""

import json
import re

import pytest

from lab.gpus import cards_of
from lab.witness import Witness
from tests.harness import ROOT, eventually
from tests.integration.day2_support import is_running, names
from tests.integration.openshift import NO_AWS, edit, gpu_machines, gpu_sets, pool

TWO = pool(instance_type="p5.48xlarge", replicas=2)
QUARANTINE, REPLACE = {"gpuready_unhealthy": "quarantine"}, {"gpuready_unhealthy": "replace"}


def states(run):
    return {node["name"]: node for node in run.report["pools"][0]["node_states"]}


def gpus(run):
    return [gpu for node in states(run).values() if node["proof"] for gpu in node["proof"]["gpus"]]


def out_of_service(cluster):
    nodes = cluster.nodes("infer")
    cordoned = names([node for node in nodes if node["spec"].get("unschedulable")])
    assert cordoned == names([node for node in nodes if node["metadata"]["labels"].get("gpuready/health") == "failed"])
    return cordoned


def proven(start_cluster, inventory=TWO, **options):
    """Return a verified cluster, and the node that the lab's faults of one GPU will hit."""
    cluster = start_cluster("openshift-aws", **options)
    cluster.run(inventory, env=NO_AWS).verified()
    return cluster, cluster.nodes("infer")[0]


def verify(cluster, level="basic", **variables):
    return cluster.run({"gpuready_verify_level": level, **variables}, "verify", env=NO_AWS)


def test_one_bad_gpu_is_named_then_quarantined_then_replaced(start_cluster):
    cluster = start_cluster("openshift-aws", faults=["one-bad-gpu"])
    run = cluster.run(TWO, env=NO_AWS)
    assert (run.failed, run.ids()) == (True, ["proof-failed"]), run.output
    finding = run.finding("proof-failed")
    (node,) = (each for each in cluster.nodes("infer") if names([each]) == finding["nodes"])
    bad, instance = cards_of(node)[-1], node["spec"]["providerID"].rpartition("/")[2]
    assert [gpu["uuid"] for gpu in gpus(run) if not gpu["passed"]] == [bad.uuid] and len(gpus(run)) == 16
    assert bad.uuid in finding["message"] and bad.serial in finding["evidence"] and instance in finding["evidence"]
    assert sorted(each["status"] for each in states(run).values()) == ["failed", "proven"]
    assert out_of_service(cluster) == [] and "gpuready_unhealthy" in finding["next_step"] and run.ids("warning") == []

    assert cluster.run({**TWO, **QUARANTINE}, env=NO_AWS).ids() == ["proof-failed"]
    assert out_of_service(cluster) == finding["nodes"]

    replacing, before = {**TWO, **REPLACE, "gpuready_max_gpus": 16}, set(names(gpu_machines(cluster)))
    plan = cluster.run(replacing, check=True, env=NO_AWS)
    assert (plan.failed, plan.writes) == (False, []), plan.output
    assert [effect["action"] for effect in plan.report["effects"]] == ["buy", "delete"]
    witness = Witness(cluster.lab)
    run = cluster.run({**replacing, "gpuready_approved_plan": plan.report["plan"]}, env=NO_AWS).verified()
    assert len({gpu["uuid"] for gpu in gpus(run) if gpu["passed"]}) == 16 and bad.uuid not in str(gpus(run))
    assert len(before - set(names(gpu_machines(cluster)))) == 1 and witness.most_gpus() == 16
    assert bad.serial in run.finding("node-replaced")["evidence"] and out_of_service(cluster) == []
    assert cluster.run(replacing, env=NO_AWS).verified().writes == []


def test_a_withdrawn_gpu_shows_in_check_and_ends_the_wait(start_cluster):
    cluster, node = proven(start_cluster)
    cluster.lab.faults.add("one-gpu-fell-off-bus")
    eventually(lambda: cluster.nodes("infer")[0]["status"]["allocatable"]["nvidia.com/gpu"] == "7")
    for run in (cluster.run(TWO, check=True, env=NO_AWS), cluster.run({**TWO, **QUARANTINE}, env=NO_AWS)):
        assert (run.failed, run.ids()) == (True, ["gpu-xid"]), run.output
        assert cards_of(node)[-1].uuid in run.finding("gpu-xid")["message"]
    assert out_of_service(cluster) == names([node])
    cluster.lab.faults.clear()
    eventually(lambda: cluster.nodes("infer")[0]["status"]["allocatable"]["nvidia.com/gpu"] == "8")
    assert cluster.run(TWO, env=NO_AWS).verified().finding("node-released")["nodes"] == names([node])
    assert out_of_service(cluster) == []


@pytest.mark.slow
def test_each_fault_of_one_gpu_is_found_at_its_level_and_cleared_only_there(start_cluster):
    cluster, node = proven(start_cluster)
    for fault, id, level, below in (
        ("row-remap-pending", "gpu-remap-pending", "basic", None),
        ("pcie-narrow", "gpu-pcie-narrow", "basic", None),
        ("nvlink-down", "gpu-nvlink-degraded", "basic", None),
        ("nvlink-slow", "all-reduce-slow", "full", "basic"),
        ("gpu-memory-fault", "dcgm-failed", "full", "basic"),
        ("gpu-stress-fault", "dcgm-failed", "burn_in", "full"),
    ):
        cluster.lab.faults.add(fault)
        if below:
            verify(cluster, below).verified()
        run = verify(cluster, level, **QUARANTINE)
        assert run.ids() == [id] and out_of_service(cluster) == names([node]), run.output
        assert fault == "nvlink-slow" or cards_of(node)[-1].uuid in run.finding(id)["message"]
        cluster.lab.faults.clear()
        if below:
            assert verify(cluster, below).ids() == [id] and out_of_service(cluster) == names([node])
        run = verify(cluster, level).verified()
        assert out_of_service(cluster) == [] and {each["proof"]["level"] for each in states(run).values()} == {level}
    assert cluster.run({**TWO, "gpuready_verify_level": "full"}, env=NO_AWS).verified().writes == []


@pytest.mark.slow
def test_a_fatal_xid_shows_in_check_although_the_gpu_is_still_offered(start_cluster):
    cluster, _ = proven(start_cluster, pool())
    cluster.lab.faults.add("xid-109")
    eventually(lambda: cluster.run(pool(), check=True, env=NO_AWS).ids() == ["gpu-xid"], 20)
    assert "Xid 109" in verify(cluster).finding("gpu-xid")["message"]


@pytest.mark.slow
def test_when_most_of_a_pool_fails_no_node_is_touched(start_cluster):
    cluster = start_cluster("openshift-aws", faults=["broken-gpu"])
    run = cluster.run({**pool(replicas=2), **REPLACE}, env=NO_AWS)
    assert set(run.ids()) == {"proof-failed"} and "probably not" in run.finding("pool-failing")["message"]
    assert out_of_service(cluster) == [] and "node-replaced" not in run.ids("warning")


@pytest.mark.slow
def test_a_replacement_that_fails_is_not_replaced_again(start_cluster):
    cluster, node = proven(start_cluster, pool())
    cluster.lab.faults.add("broken-gpu")
    run = verify(cluster, **REPLACE)
    assert run.ids() == ["proof-failed"] and "itself a replacement" in run.finding("node-not-replaced")["message"]
    assert out_of_service(cluster) == names(cluster.nodes("infer")) != names([node])
    assert gpu_sets(cluster)[0]["spec"]["replicas"] == 1


@pytest.mark.slow
def test_a_busy_node_has_its_free_gpus_tested_and_is_replaced_only_by_consent(start_cluster):
    cluster, node = proven(start_cluster)
    job, witness = cluster.start_gpu_pod("train", names([node])[0], count=3), Witness(cluster.lab)
    cluster.lab.faults.add("one-bad-gpu")
    run = verify(cluster, **REPLACE)
    assert run.ids() == ["proof-failed"] and "default/train" in run.finding("node-not-replaced")["message"]
    results = states(run)[names([node])[0]]["proof"]["gpus"]
    assert [gpu["passed"] for gpu in results].count(True) == 7 == len(results) - 1
    assert is_running(cluster, job) and witness.harms() == [] and out_of_service(cluster) == names([node])
    verify(cluster, **REPLACE, gpuready_disruption="drain").verified()
    assert names([node])[0] not in names(cluster.nodes("infer"))


@pytest.mark.slow
def test_a_users_pod_preempts_a_proof(start_cluster):
    cluster, node = proven(start_cluster, pool(), delays={"dcgm": 600})
    container = {"name": "main", "image": "example.com/train:1", "resources": {"limits": {"nvidia.com/gpu": 1}}}
    spec = {"containers": [container], "tolerations": [{"operator": "Exists"}]}
    job = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "train", "namespace": "default"}, "spec": spec}

    def arrive(line):
        if "created Pod gpuready/proof-" in line and not cluster.get("v1", "Pod", "train", "default"):
            eventually(lambda: cluster.items("v1", "Pod", "gpuready", field_selector="status.phase=Running"))
            cluster.lab.api.create(job)

    run = cluster.run({"gpuready_verify_level": "full"}, "verify", env=NO_AWS, say=arrive)
    assert (run.failed, run.verdict, states(run)[names([node])[0]]["status"]) == (False, "unverified", "in use")
    eventually(lambda: cluster.get("v1", "Pod", "train", "default")["status"]["phase"] == "Running")


@pytest.mark.slow
def test_a_quarantined_node_does_not_keep_the_rest_from_being_finished(start_cluster):
    cluster = start_cluster("openshift-aws", faults=["one-bad-gpu"])
    template = {"metadata": {"labels": {"app": "a"}}, "spec": {"containers": [{"name": "a", "image": "example.com/a"}]}}
    spec = {"selector": {"matchLabels": {"app": "a"}}, "template": template}
    serving = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "a"}, "spec": spec}
    workload = {"a": {"definition": serving, "pool": "infer", "namespace": "default"}}
    inventory = {**pool(replicas=2), "gpuready_workloads": workload}
    admin = {**NO_AWS, "KUBECONFIG": str(cluster.lab.plane.kubeconfig())}
    run = cluster.run(inventory, env=admin)
    assert run.ids() == ["proof-failed"] and not cluster.items("apps/v1", "Deployment", "default"), run.output
    assert cluster.run({**inventory, **QUARANTINE}, env=admin).ids() == ["proof-failed"]
    (pod,) = cluster.items("v1", "Pod", "default")
    assert pod["spec"]["nodeName"] not in out_of_service(cluster)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "devices", "skipped"),
    [
        ({"instance_type": "p5.4xlarge", "mig": "1g.10gb"}, 7, "MIG mode"),
        ({"instance_type": "g6.12xlarge", "time_slicing": 4}, 4, "none is published"),
        ({"instance_type": "g6.12xlarge", "mps": 4}, 4, "lets no pod have them all"),
    ],
)
def test_slices_and_shared_gpus_are_each_proven_and_what_cannot_run_is_skipped(
    start_cluster, settings, devices, skipped
):
    cluster = start_cluster("openshift-aws")
    inventory = {**pool(**settings), "gpuready_verify_level": "full"}
    run = cluster.run(inventory, env=NO_AWS).verified()
    assert len({gpu["uuid"] for gpu in gpus(run)}) == devices and skipped in run.output
    assert cluster.run(inventory, env=NO_AWS).verified().writes == []


@pytest.mark.slow
def test_output_that_is_cut_off_proves_nothing_and_the_nightly_job_says_so(start_cluster):
    cluster, node = proven(start_cluster, pool())
    cluster.lab.faults.add("smi-output-cut")
    run = verify(cluster, **REPLACE)
    assert (run.failed, run.verdict, out_of_service(cluster)) == (False, "unverified", []), run.output
    assert "cut off" in run.finding("node-unproven")["message"]
    nightly = (ROOT / "playbooks/verify.yml", "-e", "gpuready_fail_on=unproven")
    assert cluster.ansible(*nightly, env=NO_AWS).ids() == ["fail-on-unproven"]

    cluster.lab.faults.clear()
    cluster.lab.faults.add("no-nvidia-smi")
    assert "no nvidia-smi" in str(states(verify(cluster).verified()))
    cluster.lab.faults.clear()
    assert gpus(cluster.ansible(*nightly, env=NO_AWS).verified())[0]["uuid"] == cards_of(node)[0].uuid
    assert not cluster.run({}, "park", env=NO_AWS).failed
    assert not verify(cluster, gpuready_fail_on="unproven").failed


@pytest.mark.slow
def test_site_repeats_an_old_proof_and_one_of_the_last_release(start_cluster):
    cluster, node = proven(start_cluster, pool(instance_type="g6.12xlarge"))
    assert cluster.run({"gpuready_verify_max_age": 1}, env=NO_AWS).verified().writes == []
    assert cluster.run({"gpuready_verify_max_age": 0}, env=NO_AWS).verified().writes

    stored = json.loads(node["metadata"]["annotations"]["gpuready/proof"])
    earlier = {
        "driver": stored["driver"].split()[0],
        "layout": "",
        "resources": stored["resources"],
        "run": "",
        "seen": "",
    }
    edit(cluster, node, {"metadata": {"annotations": {"gpuready/proof": json.dumps(earlier)}}})
    jobs = [cluster.start_gpu_pod(name, names([node])[0], count=2) for name in ("a", "b")]
    for untested in (3, 2, 0):
        (state,) = states(cluster.run({}, env=NO_AWS).verified()).values()
        assert state["proof"]["untested"] == untested
        assert (cluster.folder / "out/lab/report.html").read_text().count("GPU not tested") == untested
        if jobs:
            cluster.lab.api.delete(jobs.pop(), gracePeriodSeconds=0)


@pytest.mark.slow
def test_a_pool_that_shrinks_gives_up_its_quarantined_node(start_cluster):
    cluster = start_cluster("openshift-aws", faults=["one-bad-gpu"])
    zones = ["us-east-2a", "us-east-2b"]
    assert cluster.run({**pool(replicas=3, zones=zones), **QUARANTINE}, env=NO_AWS).ids() == ["proof-failed"]
    cluster.run(pool(replicas=2, zones=zones), env=NO_AWS).verified()


@pytest.mark.slow
def test_the_guides_commands(start_cluster):
    cluster, node = proven(start_cluster, pool(replicas=2))
    (cluster.folder / "hosts.yml").write_text("gpu_clusters: {hosts: {prod: }}")
    guide = (ROOT / "docs/bad-gpu.md").read_text()
    commands = re.findall(r"(?m)^ansible-playbook (.*)", guide.replace("playbooks/", f"{ROOT}/playbooks/"))
    cluster.lab.faults.add("row-remap-pending")
    found, quarantined, replaced, nightly = (cluster.ansible(*each.split(), env=NO_AWS) for each in commands)
    finding = found.finding("gpu-remap-pending")
    assert finding["message"].partition(names([node])[0])[2] in guide and finding["evidence"].split(";")[0] in guide
    assert "node-quarantined" in quarantined.ids("warning") and "node-replaced" in replaced.verified().ids("warning")
    assert len(gpus(nightly.verified())) == 2


@pytest.mark.slow
def test_an_accepted_fault_and_a_cordoned_node_are_named(start_cluster):
    cluster, node = proven(start_cluster, pool())
    cluster.lab.faults.add("pcie-narrow")
    assert verify(cluster, **QUARANTINE).ids() == ["gpu-pcie-narrow"]
    accepting = {"gpuready_verify_ignore": "gpu-pcie-narrow"}
    assert "gpu-pcie-narrow" in verify(cluster, **accepting).verified().finding("proof-skipped")["message"]
    assert out_of_service(cluster) == []
    edit(cluster, node, {"spec": {"unschedulable": True}})
    assert verify(cluster, **accepting).verified().ids("warning") == ["proof-not-repeated"]


@pytest.mark.slow
def test_site_makes_up_for_a_replacement_that_was_killed(start_cluster):
    cluster, node = proven(start_cluster, pool(replicas=2))
    cluster.lab.faults.add("one-bad-gpu")
    killed = cluster.run(REPLACE, "verify", env=NO_AWS, abandoned=lambda: gpu_sets(cluster)[0]["spec"]["replicas"] == 1)
    assert killed.ids()[0] == "abandoned", killed.output
    cluster.run({}, env=NO_AWS).verified()
    assert len(cluster.nodes("infer")) == 2 and names([node])[0] not in names(cluster.nodes("infer"))


@pytest.mark.slow
def test_a_driver_change_and_a_teardown_pass_over_a_quarantined_node(start_cluster):
    nodes = [{"name": name, "gpu": "L4", "labels": {"in": "p"}} for name in "abc"]
    selected = pool(node_selector={"in": "p"})
    cluster, _ = proven(start_cluster, selected, nodes=nodes)
    cluster.lab.faults.add("one-bad-gpu")
    assert "only a pool that buys" in verify(cluster, **REPLACE).finding("node-not-replaced")["message"]
    run = cluster.run({**selected, "gpuready_driver": "580.105.08"}, env=NO_AWS)
    assert run.ids() == ["proof-failed"] and out_of_service(cluster) == ["a"], run.output
    assert [each["status"] for each in states(run).values()] == ["failed", "proven", "proven"]
    assert not cluster.run({"gpuready_confirm": "lab"}, "teardown", env=NO_AWS).failed
    left = cluster.get("v1", "Node", "a")
    assert "gpuready/" not in str({**left["metadata"], "managedFields": None}) and not left["spec"].get("unschedulable")
    assert cluster.get("scheduling.k8s.io/v1", "PriorityClass", "gpuready-proof") is None
