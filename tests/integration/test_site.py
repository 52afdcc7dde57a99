"""The main job, through the real `ansible-playbook`."""

import re

from tests.harness import ROOT
from tests.integration.openshift import gpu_machines
from tests.rights import USER

SITE = ("-i", ROOT / "inventories/openshift-aws", ROOT / "site.yml")


def task_statuses(output):
    """The role and status of each role's task. The waits for operators are called `wait`."""
    tasks = re.findall(r"^TASK \[gpuready\.cluster\.(\w+) : (.*?)\].*?^(ok|changed|skipping): ", output, re.M | re.S)
    return [("wait" if name.startswith("Wait") and role != "verify" else role, status) for role, name, status in tasks]


def test_from_no_gpus_to_a_proof_and_then_nothing_to_do(start_cluster):
    cluster = start_cluster("openshift-aws")

    planned = cluster.ansible(*SITE, "--check", "--diff")
    assert (planned.failed, planned.changed, planned.writes) == (False, True, []), planned.output
    assert planned.verdict == "unverified"
    for shown in ("+kind: MachineSet", "+kind: Subscription", "+kind: NodeFeatureDiscovery", "+kind: ClusterPolicy"):
        assert shown in planned.output

    first = cluster.ansible(*SITE).verified()
    assert f"cluster lab-x7k2p ({cluster.lab.plane.url}), as {USER}" in first.output
    statuses = task_statuses(first.output)
    assert [role for role, status in statuses if status == "changed" and role != "wait"] == [
        *("machineset", "nfd", "gpu_operator", "cluster_policy", "verify")
    ]
    assert [status for role, status in statuses if role in ("gke_cluster", "quota")] == ["skipping"] * 2
    assert "The role quota is skipped: gpuready_teams lists no team." in first.output
    assert "waiting for operators (usually" in first.output and "WARNING Subscription" not in first.output
    bought = "".join(line for line in first.output.splitlines() if "pool infer: bought" in line)
    assert [each["metadata"]["name"] in bought for each in gpu_machines(cluster)] == [True, True]
    assert "infer  L40S  2/2    2 nvidia.com/gpu  2 proven" in first.output
    (pool,) = first.report["pools"]
    assert (pool["nodes"], pool["expected"], pool["allocatable"]) == (2, {"nvidia.com/gpu": 2}, {"nvidia.com/gpu": 2})
    real = {(change["action"], change["object"]) for change in first.report["changes"]}
    assert {(change["action"], change["object"]) for change in planned.report["changes"]} <= real

    nodes = cluster.nodes("infer")
    taint = {"key": "nvidia.com/gpu", "value": "NVIDIA-L40S-PRIVATE", "effect": "NoSchedule"}
    assert [node["spec"]["taints"] for node in nodes] == [[taint]] * 2
    assert len(cluster.items("v1", "Node", label_selector="node-role.kubernetes.io/worker,!gpuready/pool")) == 6
    assert cluster.items("v1", "Pod", "gpuready") == []

    for arguments in (
        SITE,
        (*SITE, "--check", "--diff"),
        (*SITE[:2], ROOT / "playbooks/verify.yml", "-e", "gpuready_verify=unproven"),
    ):
        again = cluster.ansible(*arguments).verified()
        assert (again.changed, again.writes, again.report["changes"]) == (False, [], [])
