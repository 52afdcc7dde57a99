"""MIG and sharing, against the lab's MIG manager and device plugin."""

import itertools

import pytest
import yaml

from tests.harness import eventually
from tests.integration.helm_support import example_on
from tests.integration.openshift import NO_AWS, edit, gpu_machines, gpu_sets, new, policy, pool

NAMESPACE = "nvidia-gpu-operator"
MIG, PLUGIN, STATE = "nvidia.com/mig.config", "nvidia.com/device-plugin.config", "nvidia.com/mig.config.state"
METAL = {"node-role.kubernetes.io/worker": ""}
LATE_VOLUMES = {"config-map-sync": 3600}
SMALL, HALF = "nvidia.com/mig-1g.5gb", "nvidia.com/mig-3g.20gb"


def a100(**settings):
    return pool("train", instance_type="p4d.24xlarge", **settings)


def run(cluster, variables, *arguments, **options):
    return cluster.run(variables, *arguments, env=NO_AWS, **options)


def offered(result, name=None):
    return next(each["allocatable"] for each in result.report["pools"] if name in (None, each["name"]))


def names(cluster, pool_name):
    return [node["metadata"]["name"] for node in cluster.nodes(pool_name)]


def node(cluster, name):
    return cluster.get("v1", "Node", name)


def labels(cluster, name):
    return node(cluster, name)["metadata"]["labels"]


def cordoned(cluster):
    return [each["metadata"]["name"] for each in cluster.items("v1", "Node") if each["spec"].get("unschedulable")]


def left_behind(cluster):
    marks = {"gpuready/cordoned", "gpuready/changing-layout"}
    return cordoned(cluster) + [
        each for each in cluster.items("v1", "Node") if marks & each["metadata"].get("annotations", {}).keys()
    ]


def mig_configs(cluster):
    data = cluster.get("v1", "ConfigMap", "gpuready-mig-parted-config", NAMESPACE)["data"]
    return yaml.safe_load(data["config.yaml"])["mig-configs"]


def node_history(cluster, since):
    """Each state of each node after a resourceVersion, in the API server's order."""
    nodes = cluster.client.resources.get(api_version="v1", kind="Node")
    return [event["raw_object"] for event in nodes.watch(resource_version=since, timeout=2)]


def node_version(cluster):
    return cluster.client.resources.get(api_version="v1", kind="Node").get().metadata.resourceVersion


@pytest.mark.slow
def test_pools_are_born_sliced_and_shared_and_an_edited_count_takes_effect(start_cluster):
    cluster = start_cluster("openshift-aws", delays=LATE_VOLUMES)
    by_gpu = [{"devices": [0, 1], "layout": "1g.5gb"}, {"devices": [2], "layout": "mixed-3"}]
    pools = {
        "train": {"instance_type": "p4d.24xlarge", "mig": by_gpu, "time_slicing": 2},
        "infer": {"instance_type": "g6.2xlarge", "time_slicing": {"replicas": 4, "rename": True}},
    }
    planned = run(cluster, {"gpuready_pools": pools}, check=True)
    assert (planned.failed, planned.writes) == (False, []), planned.output

    first = run(cluster, {"gpuready_pools": pools}).verified()
    sliced = {SMALL: 28, HALF: 2, "nvidia.com/mig-2g.10gb": 4, "nvidia.com/gpu": 10}
    assert (offered(first, "train"), offered(first, "infer")) == (sliced, {"nvidia.com/gpu.shared": 4})
    proofs = [diff for diff in first.report["changes"] if diff["action"] == "create" and "Pod " in diff["object"]]
    assert len(proofs) == len(sliced) + 1
    born = [each["spec"]["template"]["spec"]["metadata"]["labels"] for each in gpu_sets(cluster)]
    assert [(MIG in each, PLUGIN in each) for each in born] == [(False, True), (True, True)]
    assert policy(cluster)["spec"]["migManager"]["config"] == {"name": "gpuready-mig-parted-config", "default": ""}
    assert run(cluster, {"gpuready_pools": pools}).verified().writes == []

    (l4,) = names(cluster, "infer")
    assert (
        labels(cluster, l4)[PLUGIN] == "gpuready-time-slicing-4-cc9a85e5"
    )  # stored on users' nodes, so it never changes
    cluster.start_gpu_pod("chat", l4, "nvidia.com/gpu.shared")
    more = run(cluster, pool(instance_type="g6.2xlarge", time_slicing=6)).verified()
    assert (offered(more, "infer"), offered(more, "train")) == ({"nvidia.com/gpu.shared": 6}, sliced)
    assert cluster.get("v1", "Pod", "chat", "default")["status"]["phase"] == "Running"
    run(cluster, pool(instance_type="g6.2xlarge", time_slicing=2)).refused("default/chat", "gpuready_disruption")

    off = run(cluster, {**pool(instance_type="g6.2xlarge", time_slicing=False), "gpuready_disruption": "drain"})
    assert offered(off.verified(), "infer") == {"nvidia.com/gpu": 1}
    assert PLUGIN not in labels(cluster, l4) and left_behind(cluster) == []


def test_a_live_layout_changes_node_by_node_with_consent(start_cluster):
    cluster = start_cluster("openshift-aws", delays=LATE_VOLUMES)
    run(cluster, a100(replicas=2, mig="all-1g.5gb")).verified()
    one, two = names(cluster, "train")
    old = labels(cluster, one)[MIG]
    cluster.start_gpu_pod("job-a", one, SMALL, labels={"app": "job"})
    cluster.start_gpu_pod("job-b", two, SMALL)
    halves = a100(replicas=2, mig="3g.20gb")

    run(cluster, halves).refused("2 running GPU pods", "default/job-a", "default/job-b")
    draining = {**halves, "gpuready_disruption": "drain"}
    planned = run(cluster, draining, check=True)
    assert planned.writes == [] and "default/job-a" in planned.finding("layout-disrupts")["message"]

    waited = run(cluster, {**halves, "gpuready_disruption": "wait", "gpuready_timeout": 3})
    assert "timeout" in waited.ids() and cordoned(cluster) == [one], waited.output
    assert len(cluster.items("v1", "Pod", "default")) == 2
    run(cluster, halves).refused(f"{one} stays cordoned")

    spec = {"minAvailable": 1, "selector": {"matchLabels": {"app": "job"}}}
    budget = cluster.lab.api.create(new("policy/v1", "PodDisruptionBudget", "job", "default", spec=spec))
    blocked = run(cluster, {**draining, "gpuready_timeout": 3})
    assert "disruption budget" in blocked.output and len(cluster.items("v1", "Pod", "default")) == 2
    assert {labels(cluster, name)[MIG] for name in (one, two)} == {old}

    assert run(cluster, a100(replicas=2, mig="all-1g.5gb")).verified().changed and left_behind(cluster) == []

    cluster.lab.api.delete(budget)
    since = node_version(cluster)
    assert offered(run(cluster, draining).verified()) == {HALF: 32}
    out, turns = set(), set()
    for each in node_history(cluster, since):
        (out.add if each["spec"].get("unschedulable") else out.discard)(each["metadata"]["name"])
        turns |= out
        assert len(out) <= 1
        assert each["metadata"]["labels"].get(STATE) != "failed"
    assert turns == {one, two}
    assert left_behind(cluster) == [] and cluster.items("v1", "Pod", "default") == []
    assert {m["spec"]["metadata"]["labels"][MIG] for m in gpu_machines(cluster)} == {labels(cluster, one)[MIG]}
    assert old in mig_configs(cluster)

    edit(cluster, node(cluster, two), {"spec": {"unschedulable": True}})
    whole = run(cluster, a100(replicas=2, mig=False))
    assert offered(whole) == {"nvidia.com/gpu": 16}, whole.output
    assert cordoned(cluster) == [two] and labels(cluster, one)[MIG] == "all-disabled"


@pytest.mark.slow
def test_a_change_that_is_killed_after_every_write_is_finished_and_uncordoned(start_cluster):
    cluster = start_cluster("openshift-aws")
    run(cluster, a100(mig="1g.5gb")).verified()
    cluster.start_gpu_pod("job", names(cluster, "train")[0], SMALL)
    wanted, seen_cordoned = {**a100(mig="3g.20gb"), "gpuready_disruption": "drain"}, False
    for count in itertools.count():
        start = len(cluster.lab.plane.audit())
        result = run(
            cluster,
            wanted,
            abandoned=lambda start=start: any(
                "pods/gpuready" not in w and "proof" not in w for w in cluster.writes(start)
            ),
        )
        if not result.failed:
            break
        assert result.ids()[0] == "abandoned" and count < 30, result.output
        seen_cordoned = seen_cordoned or bool(cordoned(cluster))
    assert seen_cordoned and left_behind(cluster) == []
    assert offered(result.verified()) == {HALF: 16}


@pytest.mark.slow
def test_a_mode_change_that_needs_a_reboot_fails_with_the_log_and_mig_reboot_mends_it(start_cluster):
    cluster = start_cluster("openshift-aws", faults=["mig-needs-reboot"])
    run(cluster, a100(replicas=2)).verified()
    failed = run(cluster, a100(replicas=2, mig="3g.20gb"))
    finding = failed.finding("mig-failed")
    assert "error resetting all GPUs" in finding["evidence"] and "mig_reboot" in finding["next_step"]
    assert "timeout" not in failed.ids() and left_behind(cluster) == []
    assert sorted(MIG in labels(cluster, name) for name in names(cluster, "train")) == [False, True]

    assert offered(run(cluster, a100(replicas=2, mig="3g.20gb", mig_reboot=True)).verified()) == {HALF: 32}
    assert policy(cluster)["spec"]["migManager"]["env"] == [{"name": "WITH_REBOOT", "value": "true"}]


@pytest.mark.slow
def test_a_new_a100_machine_reboots_into_mig_mode_unasked(start_cluster):
    cluster = start_cluster("openshift-aws", faults=["mig-needs-reboot"])
    assert offered(run(cluster, a100(mig="3g.20gb")).verified()) == {HALF: 16}
    assert run(cluster, a100(mig="3g.20gb")).verified().writes == []


@pytest.mark.slow
def test_selected_nodes_under_the_single_strategy_and_leaving_the_pool(start_cluster):
    cluster = start_cluster("openshift-aws", kind="bare-metal")
    single = {"gpuready_mig_strategy": "single"}

    def metal(**settings):
        return {**single, **pool("metal", node_selector=METAL, **settings)}

    wrong = run(cluster, metal(mig="1g.5gb"))
    assert "no profile 1g.5gb. The nearest is 1g.10gb" in wrong.output and "internal-error" not in wrong.ids()
    assert not [name for name in names(cluster, "metal") if MIG in labels(cluster, name)]
    run(cluster, metal(mig="1g.5gb", gpu={"model": "A100-40GB", "count": 4})).refused("hold the A100-80GB")

    assert offered(run(cluster, metal(mig={"1g.10gb": 3})).verified()) == {"nvidia.com/gpu": 24}
    assert run(cluster, metal(mig={"1g.10gb": 3})).verified().writes == []
    run(cluster, pool("metal", node_selector=METAL, mig="all-balanced")).refused("strategy is single", "mig: 3g.40gb")
    renamed = run(cluster, {**metal(mig="2g.20gb", time_slicing=2), "gpuready_mig_strategy": "mixed"}).verified()
    assert offered(renamed) == {"nvidia.com/mig-2g.20gb": 48}

    members = names(cluster, "metal")
    gone = run(cluster, {"gpuready_pools": {"metal": {"state": "absent"}}})
    assert not gone.failed and left_behind(cluster) == [], gone.output
    for name in members:
        assert (labels(cluster, name)[MIG], labels(cluster, name).get(PLUGIN)) == ("all-disabled", None)
        eventually(lambda name=name: node(cluster, name)["status"]["allocatable"].get("nvidia.com/gpu") == "4")


@pytest.mark.slow
def test_mps_on_a_new_cluster_chooses_the_single_strategy(start_cluster):
    cluster = start_cluster("openshift-aws")
    assert offered(run(cluster, pool(mps=4)).verified()) == {"nvidia.com/gpu": 4}
    assert policy(cluster)["spec"]["mig"] == {"strategy": "single"}
    assert labels(cluster, names(cluster, "infer")[0])["nvidia.com/gpu.sharing-strategy"] == "mps"
    assert offered(run(cluster, pool(time_slicing=3)).verified()) == {"nvidia.com/gpu": 3}


@pytest.mark.slow
def test_an_adopted_policy_keeps_its_own_slices_and_sharing(start_cluster):
    theirs = [{"name": "theirs", "gpu": "A100-80GB", "count": 1, "labels": {MIG: "all-1g.10gb", "own": "yes"}}]
    cluster = start_cluster("openshift-aws", nodes=theirs)
    assert not run(cluster, {}, roles=["nfd", "gpu_operator"]).failed
    shared = {"version": "v1", "sharing": {"timeSlicing": {"resources": [{"name": "nvidia.com/gpu", "replicas": 8}]}}}
    cluster.lab.api.create(new("v1", "ConfigMap", "slicing", NAMESPACE, data={"any": yaml.safe_dump(shared)}))
    spec = {key: {} for key in ("daemonsets", "dcgm", "dcgmExporter", "driver", "gfd", "nodeStatusExporter", "toolkit")}
    spec |= {
        "operator": {},
        "mig": {"strategy": "mixed"},
        "devicePlugin": {"config": {"name": "slicing", "default": "any"}},
    }
    cluster.lab.api.create(new("nvidia.com/v1", "ClusterPolicy", "theirs", spec=spec))
    eventually(lambda: node(cluster, "theirs")["status"]["allocatable"].get("nvidia.com/mig-1g.10gb") == "7")

    pools = {
        "train": {"instance_type": "p4d.24xlarge", "mig": "3g.20gb"},
        "infer": {"instance_type": "g6.2xlarge"},
        "own": {"node_selector": {"own": "yes"}},
    }
    result = run(cluster, {"gpuready_pools": pools}).verified()
    assert [offered(result, name) for name in pools] == [
        {HALF: 16},
        {"nvidia.com/gpu": 1},
        {"nvidia.com/mig-1g.10gb": 7},
    ]
    assert "layout-kept" in result.ids("info")
    assert {"all-1g.10gb", "all-balanced", "all-disabled"} < mig_configs(cluster).keys()
    assert labels(cluster, "theirs")[STATE] == "success"
    slicing = cluster.get("v1", "ConfigMap", "slicing", NAMESPACE)
    assert yaml.safe_load(slicing["data"]["any"]) == shared and "labels" not in slicing["metadata"]
    assert run(cluster, {"gpuready_pools": pools}).verified().writes == []
    run(cluster, pool("own", node_selector={"own": "yes"}, time_slicing=2)).refused("all-1g.10gb", "mig: false")

    removed = run(cluster, {"gpuready_confirm": "lab"}, "teardown")
    assert not removed.failed, removed.output
    assert cluster.get("v1", "ConfigMap", "slicing", NAMESPACE)["data"].keys() == {"any"}
    assert "config" not in policy(cluster)["spec"].get("migManager", {})
    assert cluster.get("v1", "ConfigMap", "gpuready-mig-parted-config", NAMESPACE) is None
    assert labels(cluster, "theirs")[MIG] == "all-1g.10gb"


@pytest.mark.slow
def test_a_failed_node_is_tried_again_once_the_cause_is_mended(start_cluster):
    cluster = start_cluster("openshift-aws", faults=["mig-needs-reboot"])
    assert "mig-failed" in run(cluster, a100(mig="3g.20gb", mig_reboot=False)).ids()
    again = run(cluster, a100(mig="3g.20gb"))
    assert "mig-failed" in again.ids() and left_behind(cluster) == []
    assert len([write for write in again.writes if write.startswith("delete pods/nvidia-mig-manager")]) == 1
    assert offered(run(cluster, a100(mig=False)).verified()) == {"nvidia.com/gpu": 8}


@pytest.mark.slow
def test_on_plain_kubernetes_the_chart_carries_the_same_settings(start_cluster):
    cluster = start_cluster("kubernetes", delays=LATE_VOLUMES)
    variables = {**example_on(cluster, "kubernetes"), "gpuready_teams": {}}
    variables["gpuready_pools"] = {
        "a100": {"node_selector": {"pool": "a100"}, "mig": "all-balanced"},
        "l4": {"node_selector": {"pool": "l4"}, "time_slicing": 2},
    }
    first = run(cluster, variables).verified()
    assert offered(first, "a100")["nvidia.com/mig-1g.10gb"] == 8 and offered(first, "l4") == {"nvidia.com/gpu": 4}
    variables["gpuready_pools"]["a100"]["mig"] = "7g.80gb"
    assert offered(run(cluster, variables).verified(), "a100") == {"nvidia.com/mig-7g.80gb": 4}
    assert run(cluster, variables).verified().writes == []


REFUSED = [
    (a100(mig={"3g.20gb": 2, "1g.5gb": 1}), ["9 memory slices", "nearest that fits is {3g.20gb: 2}"]),
    (pool(instance_type="p4de.24xlarge", mig="all-1g.5gb"), ["A100-80GB has no profile 1g.5gb", "nearest is 1g.10gb"]),
    (pool(mig="1g.5gb"), ["L40S has no MIG", "time_slicing"]),
    (a100(mig="mixed-9"), ["no layout mixed-9", "The nearest is mixed-"]),
    (a100(mig=[{"devices": [8], "layout": "1g.5gb"}]), ["GPU 8 does not exist"]),
    (a100(mig="1g.5gb", mps=2), ["MPS on MIG", "time_slicing: 2"]),
    (pool(mps=49), ["at most 48", "mps: 48"]),
    ({**pool(mps=2), "gpuready_mig_strategy": "mixed"}, ["refuses MPS", "gpuready_mig_strategy: single"]),
    ({**a100(mig="mixed-1"), "gpuready_mig_strategy": "single"}, ["one profile", "mig: 4g.20gb"]),
    (
        {"gpuready_pools": {**a100(mig="mixed-1")["gpuready_pools"], **pool(mps=2)["gpuready_pools"]}},
        ["single, since a pool uses MPS"],
    ),
    ({**a100(mig="1g.5gb"), "gpuready_cluster_policy": {"migManager": {"enabled": False}}}, ["needs migManager"]),
    ({**a100(mig="1g.5gb"), "gpuready_cluster_policy": {"migManager": {"config": {"name": "x"}}}}, ["overrides"]),
    (pool(time_slicing={"replicas": 2, "renameByDefault": True}), ["Did you mean rename?"]),
]


@pytest.mark.slow
def test_what_cannot_work_is_refused_before_any_machine_is_bought(start_cluster):
    cluster = start_cluster("openshift-aws")
    for variables, words in REFUSED:
        run(cluster, variables).refused(*words)
