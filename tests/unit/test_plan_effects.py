"""What a preview says of machines, nodes and pods, and what the plan's id covers."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core import consent
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.world import Run
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine import plan
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine.passes import Made, Outcome
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.backend import Change
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.findings import info
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.kinds import NODE, POD
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.objects import merged
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.steps import Delete, Effect, Evict, Write
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.gdc import entries, node_pools
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.gke import tcpx
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.gke.foundation import Foundation
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.gke.pools import NODE_POOL_LABEL, NodePools
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.gke.tcpx_nodes import TcpxNodes
from ansible_collections.gpuready.cluster.plugins.plugin_utils.report import document
from ansible_collections.gpuready.cluster.plugins.plugin_utils.report.effects import described
from ansible_collections.gpuready.cluster.plugins.plugin_utils.report.html import page
from ansible_collections.gpuready.cluster.plugins.plugin_utils.vendors.nvidia.relayout import Relayout

from tests.unit.nvidia_support import SELECTED, pooled, world_of
from tests.unit.saved_cluster import GPU, conditions
from tests.unit.waits import stored, world_with, written

GKE = {"project": "my-project", "name": "prod"}
ZONE = "us-central1-c"
EVICTION = "evict Pod default/train"


def preview():
    return Run("run", preview=True)


def outcome_of(steps):
    steps = list(steps)
    made = [Made("any", step, Change("update", None, None)) for step in steps if isinstance(step, Write)]
    return Outcome(made, effects=[step for step in steps if isinstance(step, Effect)])


def shown(steps):
    """Return the plan's lines, with the detail only of a purchase."""
    lines = map(described, plan.effects_of(outcome_of(steps)))
    return [line if line.startswith("buy") else line.partition(":")[0] for line in lines]


def busy_nodes(labels):
    """Return two nodes, and a GPU pod on the second."""
    status = {"allocatable": {GPU: "1"}, **conditions("Ready", "True")}
    spec = {"nodeName": "n1", "containers": [{"name": "main", "resources": {"limits": {GPU: "1"}}}]}
    nodes = [NODE.new(f"n{n}", "", {"gpuready/pool": "p", **labels}, spec={}, status=status) for n in range(2)]
    return [*nodes, POD.new("train", "default", spec=spec, status={"phase": "Running"})]


def fingerprint(steps=(), findings=(), **variables):
    outcome = outcome_of(steps)
    outcome.findings["any"] = list(findings)
    return plan.fingerprint(outcome, world_of(pooled(), **variables).spec)


@pytest.mark.parametrize(
    "given", [{"disruption": "drain"}, {"disruption": "wait"}, {"replace": "surge"}, {"max_gpus": 9}, {"pool": "p"}]
)
def test_the_id_covers_a_setting_that_widens_the_run(given):
    assert fingerprint(**given) != fingerprint()


def test_the_id_ignores_a_default_that_is_spelt_out_and_settings_that_change_nothing():
    assert fingerprint(disruption="refuse", confirm="prod", timeout=5, approved_plan="0" * 12) == fingerprint()


def test_the_id_covers_machines_restarts_and_an_operators_target():
    plans = [
        [],
        [Effect("buy", "pool p", "g5.2xlarge in a")],
        [Effect("buy", "pool p", "g5.2xlarge in a", 2)],
        [Effect("buy", "pool p", "p5.48xlarge in a")],
        [Effect("delete", "Node n0", "")],
        [Effect("delete", "Node n1", "")],
        [Effect("restart", "Node n0", "")],
    ]
    upgrades = [[info("upgrade-planned", "Subscription s", f"From 25.3.0 to {to}.")] for to in ("25.10.0", "25.10.1")]
    ids = [*map(fingerprint, plans), *(fingerprint(findings=each) for each in upgrades)]
    assert len(set(ids)) == len(ids)


def test_a_pod_is_listed_once_and_is_no_part_of_the_id():
    world = world_with(busy_nodes({}), "kubernetes", run=preview(), disruption="drain")
    steps = [*consent.vacate(world, "any", ["n1"], "pool p", "It"), Effect("evict", "Pod default/train", "a roll")]
    assert any(isinstance(step, Evict) for step in steps) and shown(steps) == [EVICTION]
    assert fingerprint(steps) == fingerprint()


@pytest.mark.parametrize(("disruption", "evictions"), [("drain", 1), ("wait", 0)])
def test_a_change_of_sharing_lists_every_node_and_pod(disruption, evictions):
    cluster = pooled(members=("gpu-0", "gpu-1"))
    cluster.gpu_pod("train", "gpu-1")
    world = world_of(cluster, {"p": {**SELECTED["p"], "time_slicing": 4}}, preview(), disruption=disruption)
    first, second, *pods = shown(Relayout().steps(world))
    assert (first, second) == ("restart Node gpu-0", "restart Node gpu-1")
    assert [line.rpartition("/")[2] for line in pods] == ["train"] * evictions


@pytest.mark.parametrize("reboot", [True, False])
def test_a_change_of_mig_says_whether_the_node_may_reboot(reboot):
    world = world_of(pooled(), {"p": {**SELECTED["p"], "mig": "1g.5gb", "mig_reboot": reboot}}, preview())
    (effect,) = outcome_of(Relayout().steps(world)).effects
    assert "MIG layout" in effect.detail and ("may reboot" in effect.detail) == reboot


def gke_steps(change, **variables):
    """Return a preview's steps for a change to a pool of two L4 machines."""
    l4 = {"instance_type": "g2-standard-8", "replicas": 2}
    (made,) = written(NodePools().steps(world_with([], "gke", pools={"p": l4}, gke=GKE)))
    live = stored(made, status={"state": "RUNNING", "zones": {ZONE: {"target": 2, "running": 2, "error": ""}}})
    given = {"pools": {"p": l4 | change}, "gke": GKE, "disruption": "drain", **variables}
    return list(
        NodePools().steps(world_with(busy_nodes({NODE_POOL_LABEL: "p"}), "gke", cloud=[live], run=preview(), **given))
    )


GONE = ["delete Node n0", "delete Node n1", EVICTION]
LARGER = f"buy 2 machines for pool p: g2-standard-12 in {ZONE}"


@pytest.mark.parametrize(
    ("change", "replace", "lines"),
    [
        ({}, "surge", []),
        ({"replicas": 5}, "never", [f"buy 3 machines for pool p: g2-standard-8 in {ZONE}"]),
        ({"replicas": 1}, "never", ["delete 1 machine of pool p", EVICTION]),
        ({"time_slicing": 2}, "never", ["restart Node n0", "restart Node n1", EVICTION]),
        ({"state": "absent"}, "never", GONE),
        ({"instance_type": "g2-standard-12"}, "never", []),
        ({"instance_type": "g2-standard-12"}, "surge", [LARGER, *GONE]),
        ({"instance_type": "g2-standard-12"}, "delete_first", [LARGER, *GONE]),
    ],
)
def test_gke_node_pools(change, replace, lines):
    assert shown(gke_steps(change, replace=replace)) == lines


def test_a_write_that_waits_for_pods_is_in_the_plan():
    assert any(isinstance(step, Delete) for step in gke_steps({"state": "absent"}, disruption="wait"))


def test_a_new_gke_cluster_buys_its_system_pool():
    world = world_with([], "gke", run=preview(), gke={**GKE, "system_pool": {"min": 4}})
    (line,) = shown(Foundation().steps(world))
    assert line.startswith("buy 6 machines for pool system")


def test_new_nccl_libraries_list_every_tcpx_node():
    given = {"pools": {"p": {"instance_type": "a3-highgpu-8g"}}, "gke": GKE, "disruption": "drain", "run": preview()}
    _, installer = written(TcpxNodes().steps(world_with([], "gke", **given)), "DaemonSet")
    old = merged(installer, {"spec": {"template": {"spec": {"initContainers": [{"image": "example.com/nccl:old"}]}}}})
    steps = list(TcpxNodes().steps(world_with([*busy_nodes(tcpx.NODE_LABEL), stored(old)], "gke", **given)))
    assert shown(steps) == ["restart Node n0", "restart Node n1", EVICTION] and installer in written(steps)


A100, H100 = "a2-highgpu-1g-gdc", "a3-highgpu-1g-gdc"


@pytest.mark.parametrize(
    ("change", "replace", "lines"),
    [
        ({}, "surge", []),
        ({"replicas": 3}, "never", [f"buy 1 machine for pool p: {A100}"]),
        ({"replicas": 1}, "never", ["delete 1 machine of pool p", EVICTION]),
        ({"replicas": 0}, "never", GONE),
        ({"state": "absent"}, "never", GONE),
        ({"instance_type": H100}, "surge", [f"buy 2 machines for pool p: {H100}", *GONE]),
        ({"instance_type": H100}, "delete_first", [f"buy 2 machines for pool p: {H100}", *GONE]),
    ],
)
def test_gdc_node_pools(change, replace, lines):
    pool, gdc = {"instance_type": A100, "replicas": 2}, {"cluster": "ml", "management": {"kubeconfig": "unused"}}
    before = world_with([], "gdc", pools={"p": pool}, gdc=gdc)
    spec = {"nodePools": [entries.new_entry(before, before.spec.pools[0], "p")]}
    given = {"pools": {"p": pool | change}, "gdc": gdc, "disruption": "drain", "replace": replace}
    cloud = [entries.GDC_CLUSTER.new("ml", "platform", spec=spec)]
    world = world_with(busy_nodes({entries.NODE_POOL: "p"}), "gdc", cloud=cloud, run=preview(), **given)
    assert shown(node_pools.NodePools().steps(world)) == lines


def test_the_page_and_the_summary_carry_the_effects():
    effects = [vars(Effect("buy", "pool p", "g5.2xlarge in a", 2)), vars(Effect("evict", "Pod a/<b>", "a roll"))]
    report = {"verdict": "unverified", "platform": "", "cluster": "", "plan": "abc", "check_mode": True}
    report |= {"effects": effects, "changes": [], "pools": [], "findings": [], "time": "2026-07-20T09:30:00Z"}
    report |= {"cost": dict.fromkeys(("before", "after", "most")), "versions": {}}
    report |= {"prices": {"estimate": False, "unknown": [], "note": ""}}
    assert document.summary(report)["effects"] == {"buy": 2, "evict": 1}
    for words in ("2 machines to buy, 1 pod to evict", "buy 2 machines for pool p", "evict Pod a/&lt;b&gt;"):
        assert words in page(report)


@pytest.mark.parametrize(("replicas", "harmless"), [(8, True), (2, False)])
def test_only_more_time_slices_pass_the_gate_and_restart_nothing(replicas, harmless):
    cluster = pooled()

    def steps(count):
        return list(Relayout().steps(world_of(cluster, {"p": {**SELECTED["p"], "time_slicing": count}}, preview())))

    (first,) = (step for step in steps(4) if isinstance(step, Write))
    cluster.edit("Node", "gpu-0", **first.patch)
    (patch,) = (step for step in steps(replicas) if isinstance(step, Write))
    assert (first.vetted, patch.vetted, shown(steps(replicas)) == []) == (False, harmless, harmless)
