"""Node pools on GDC air-gapped, through both of its API servers."""

import itertools
import json
import os

import pytest
import yaml
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health import final

from lab.clusters.gdc_airgapped import CPU_POOL
from lab.gdc import machines
from lab.gdc.pools import POOL_LABEL
from tests.gdc_support import H100, HOME, UNCONFINED, air_gapped, deployment, gdc_section, hold_gpus
from tests.harness import eventually, example
from tests.integration.gdc_zone import A100, WHOLE, Zone


@pytest.fixture
def start_zone(start_cluster):
    return lambda **options: Zone(start_cluster, **options)


def the_example():
    given = example("gdc-airgapped")
    assert given["gpuready_gdc"]["project"] == HOME
    return given["gpuready_pools"], {"teams": given["gpuready_teams"], "max_gpus": given["gpuready_max_gpus"]}


def test_check_mode_and_render_show_the_example_and_write_nothing(start_zone):
    zone = start_zone(faults=["concurrent-writer"])
    cluster, before = zone.cluster, zone.resource()["spec"]
    pools, more = the_example()

    planned = zone.run(pools, check=True, **more)
    assert (planned.failed, planned.changed, planned.writes) == (False, True, []), planned.output
    assert planned.finding("taint-permanent")["message"].startswith("The node pool gets nvidia.com/gpu:NoSchedule")
    assert any("gpuPartitionScheme: mixed-3" in diff["after"] for diff in planned.diffs)
    assert not zone.run(pools, "render", **more).failed
    rendered = cluster.folder / "out/lab/manifests"
    patch = yaml.safe_load((rendered / "patches/cluster-platform-ml-1.yaml").read_text())
    assert patch["metadata"]["resourceVersion"] and patch["spec"]["nodePools"][0] == CPU_POOL
    assert "cluster-platform" not in (rendered / "kustomization.yaml").read_text()
    assert zone.resource()["spec"] == before


def test_the_example_comes_and_goes_beside_a_concurrent_writer(start_zone):
    zone = start_zone(faults=["concurrent-writer"])
    cluster, before = zone.cluster, zone.resource()["spec"]
    pools, more = the_example()

    first = zone.run(pools, **more).verified()
    slices = {f"nvidia.com/mig-4g.47gb-{H100}": 2, f"nvidia.com/mig-1g.12gb-{H100}": 6}
    whole = {"nvidia.com/gpu-pod-NVIDIA_A100_80GB_PCIE": 2}
    assert [pool["allocatable"] for pool in first.report["pools"]] == [slices, whole]
    assert zone.standin.intruders and set(zone.entries()) == {*zone.standin.intruders, "cpu-pool", "infer", "train"}
    assert json.dumps(zone.entries()["cpu-pool"]) == json.dumps(before["nodePools"][0])
    assert {**zone.resource()["spec"], "nodePools": None} == {**before, "nodePools": None}
    assert "acceleratorOptions" not in zone.entries()["train"]
    hard = cluster.get("v1", "ResourceQuota", "gpuready", "serving")["spec"]["hard"]
    assert {name: count for name, count in hard.items() if count != "0"} == {
        f"requests.nvidia.com/mig-1g.12gb-{H100}": "6"
    }
    assert list(zone.bound().values()) == [[HOME], ["research"], ["serving"]]
    assert not [write for write in first.writes if "namespaces/" in write]
    assert cluster.get("v1", "ConfigMap", "gpuready-record", HOME)

    again = zone.run(pools, **more).verified()
    assert (again.changed, again.writes, again.ids("warning")) == (False, [], [])

    copied = {**zone.entries()["train"], "name": "their-copy", "nodeCount": 0}
    zone.write([*zone.entries().values(), copied])
    gone = zone.run({}, "teardown", confirm="lab")
    assert not gone.failed, gone.output
    assert set(zone.entries()) == {*zone.standin.intruders, "cpu-pool", "their-copy"}
    assert len(cluster.items("v1", "Node")) == 4 and not cluster.get("v1", "ConfigMap", "gpuready-record", HOME)
    assert "ProjectBinding platform/gpuready-ml-1-serving" in gone.output
    assert cluster.get("v1", "Namespace", "serving") and not cluster.get("v1", "ResourceQuota", "gpuready", "serving")


@pytest.mark.slow
def test_a_parked_pool_stays_empty_until_unpark(start_zone):
    zone = start_zone(faults=["concurrent-writer"])
    cluster = zone.cluster
    pools, more = the_example()
    zone.run(pools, **more).verified()

    assert not zone.run({}, "park", pool="infer").failed
    assert (len(cluster.nodes("infer")), len(cluster.nodes("train"))) == (0, 1)
    assert not zone.run(pools, **more).failed and zone.entries()["infer"]["nodeCount"] == 0
    zone.run({}, "unpark").verified()
    assert len(cluster.nodes("infer")) == 2


def test_refusals_change_nothing(start_zone):
    zone = start_zone()
    env = zone.cluster.lab.env
    zone.refuses(
        {
            "nine": A100 | {"mig": "mixed-9"},
            "cpu": {"instance_type": "n2-standard-4-gdc", "mig": "mixed-1"},
            "counts": A100 | {"mig": {"3g.20gb": 1}},
            "shared": A100 | {"time_slicing": 2, "autoscale": {"max": 2}},
            "cpu-pool": A100,
        },
        "no layout mixed-9",
        "n2-standard-4-gdc has no GPUs",
        "The nearest schemes are",
        "only through MIG",
        "does not scale",
        "we did not make it",
    )
    zone.refuses({"a": A100 | {"replicas": 5}}, "room for 8 nodes. This needs 9")
    zone.refuses({"a": A100}, "none named reserch", teams={"reserch": {"quota": {"a": 1}}})
    two = {"web": {"definition": deployment(replicas=2), "namespace": "serving"}}
    small = zone.refuses({"a": A100}, f"need 2 {WHOLE} (web 2)", workloads=two, teams={"serving": {"quota": {"a": 1}}})
    assert {each["object"] for each in small.report["findings"] if each["severity"] == "error"} == {
        "pool a",
        "team serving",
    }
    zone.refuses({"a": A100 | {"replicas": 2}}, "There is no namespace serving", workloads=two)
    unknown = zone.refuses({"a": {"instance_type": "a3-higgpu-1g-gdc"}}, "Did you mean a3-highgpu-1g-gdc")
    assert unknown.ids("warning") == ["machine-type-unlisted", "taint-permanent"]
    missing = zone.refuses({"a": A100}, "gdcloud-k8s-auth-plugin", "not installed", env={"PATH": os.defpath})
    assert missing.ids() == ["auth-plugin"]
    zone.refuses({"a": A100}, "proof-image-needed", "cuda-sample", verify={})
    zone.refuses({"a": A100}, "set gpuready_gdc.project", gdc=gdc_section(zone.cluster))
    zone.refuses({"a": A100}, "There is no project ops", gdc=gdc_section(zone.cluster, project="ops"))
    management, as_admin = {"kubeconfig": env["GDC_MANAGEMENT_KUBECONFIG"]}, str(zone.cluster.lab.plane.kubeconfig())
    for gdc, words in (
        ({"cluster": "ml-1", "management": {"kubeconfig": ""}}, "needs cluster and management"),
        ({"cluster": "ml-2", "management": management}, "no Cluster ml-2 in platform, which has: ml-1"),
        ({"cluster": "ml-1", "management": {"kubeconfig": env["KUBECONFIG"]}}, "reaches the zone's management API"),
        ({"cluster": "ml-1", "management": {"kubeconfig": as_admin}}, "holds no Cluster resources"),
        ({"cluster": "ml-1", "management": management, "namespace": "other"}, "may not read"),
    ):
        zone.refuses({"a": A100}, words, gdc={**gdc, "project": HOME})

    role = zone.api.get("rbac.authorization.k8s.io/v1", "ClusterRole", "user-cluster-admin")
    zone.api.patch(role, {"rules": [{**rule, "verbs": ["get", "list", "watch"]} for rule in role["rules"]]})
    zone.refuses({"a": A100}, "user developer", "patch clusters.cluster.gdc.goog in platform", "create projectbindings")

    lab = zone.cluster.lab
    for node in lab.api.items("v1", "Node"):  # as on another cluster, whose pools have other names
        lab.api.patch(node, {"metadata": {"labels": {POOL_LABEL: None}}})
    zone.refuses({"a": A100}, "has no nodes of cpu-pool")


@pytest.mark.slow
def test_a_stalled_pool_ends_the_wait_and_a_later_run_finishes_it(start_zone, monkeypatch):
    zone = start_zone(faults=["stalled-pool"])
    with monkeypatch.context() as patched:
        patched.setitem(final.SECONDS, "medium", 3)
        stalled = zone.run({"a": A100})
    assert stalled.failed and stalled.finding("pool-stalled")["object"] == "pool a"
    assert "no host has free GPUs" in stalled.finding("pool-stalled")["evidence"]
    zone.cluster.lab.faults.clear()
    zone.run({"a": A100}).verified()


@pytest.mark.slow
def test_edits_reach_a_pools_nodes_and_a_count_changed_by_hand_is_drift(start_zone):
    zone = start_zone()
    cluster = zone.cluster
    zone.run({"a": A100}).verified()

    marks = {"labels": {"team": "x"}, "taints": ["team=x:NoSchedule"]}
    cpu = {"instance_type": "n2-standard-2-gdc"}
    grown = zone.run({"a": A100 | {"replicas": 2, **marks}, "cpu": cpu}).verified()
    assert grown.ids("warning") == ["machine-type-unlisted"] and "taints" not in zone.entries()["cpu"]
    assert (
        "team" not in str(zone.entries()["a"]) and "the label team" in grown.finding("pool-marks-on-nodes")["message"]
    )
    assert len(cluster.nodes("a")) == 2
    for node in cluster.nodes("a"):
        assert node["metadata"]["labels"]["team"] == "x" and "team" in [t["key"] for t in node["spec"]["taints"]]
    assert "pool-stale" not in zone.run({"a": A100 | {"labels": {}, "taints": []}}).verified().ids("warning")
    assert not any("team" in str((n["metadata"]["labels"], n["spec"]["taints"])) for n in cluster.nodes("a"))

    zone.write({**entry, "nodeCount": 2} if name == "cpu" else entry for name, entry in zone.entries().items())
    assert "drift" in zone.run({"a": A100}, check=True).ids("warning")
    zone.run({"a": A100}).verified()
    assert zone.entries()["cpu"]["nodeCount"] == 1


def test_a_busy_pool_shrinks_or_goes_only_with_consent(start_zone):
    zone = start_zone()
    cluster = zone.cluster
    zone.run({"a": A100 | {"replicas": 2}, "cpu": {"instance_type": "n2-standard-2-gdc"}}).verified()

    theirs = hold_gpus(cluster, "busy", "default", WHOLE, 1, tolerations=[{"operator": "Exists"}])
    for change in ({"replicas": 1}, {"state": "absent"}):
        zone.refuses({"a": A100 | change}, "default/busy")
    zone.refuses({"a": A100 | {"replicas": 1}}, "user developer", "may not evict pods in default", disruption="drain")
    cluster.lab.api.delete(theirs, gracePeriodSeconds=0)
    hold_gpus(cluster, "busy", HOME, WHOLE, 1, tolerations=[{"operator": "Exists"}])
    zone.run({"a": A100 | {"replicas": 1}}, disruption="drain").verified()
    (left,) = cluster.nodes("a")
    assert not left["spec"].get("unschedulable") and not cluster.get("v1", "Pod", "busy", HOME)

    assert not zone.run({"a": {"state": "absent"}}, roles=["gdc_node_pool"]).failed
    assert {name: entry["nodeCount"] for name, entry in zone.entries().items()} == {"cpu-pool": 3, "cpu": 1}
    assert cluster.nodes("a") == []


SLICED = {"a": A100 | {"mig": {"3g.20gb": 2}}}
WEB = {"workloads": {"web": {"definition": deployment(), "namespace": HOME}}}


def serving(start_zone, pools):
    zone = start_zone()
    zone.run(pools, **WEB).verified()
    return zone


@pytest.mark.slow
def test_a_new_scheme_is_refused_without_consent_to_replace_the_pool(start_zone):
    zone = serving(start_zone, {"a": A100})
    cluster = zone.cluster
    (running,) = cluster.items("v1", "Pod", HOME)
    assert running["spec"]["nodeName"] == cluster.nodes("a")[0]["metadata"]["name"]
    assert running["spec"]["containers"][0]["securityContext"] == UNCONFINED

    zone.refuses(SLICED, "until gpuready_replace replaces them", **WEB)
    assert "whole GPUs in place of 3g.20gb" in zone.run(SLICED).verified().finding("pool-stale")["message"]
    zone.refuses(SLICED, "running GPU pod", replace="surge", **WEB)
    zone.refuses(SLICED, "hold 2 GPUs together", max_gpus=1, replace="surge", disruption="wait", **WEB)


@pytest.mark.slow
def test_workloads_follow_a_new_scheme_once_its_pool_is_proven(start_zone):
    zone = serving(start_zone, {"a": A100})
    cluster, old = zone.cluster, zone.entries()["a"]
    consent = {"replace": "surge", "disruption": "wait", **WEB}

    cluster.lab.faults.add("broken-gpu")
    assert "proof-failed" in zone.run(SLICED, **consent).ids()
    assert zone.entries()["a"] == old and len(zone.entries()) == 3
    cluster.lab.faults.clear()
    zone.run(SLICED, **consent).verified()
    (new,) = (entry for name, entry in zone.entries().items() if name != "cpu-pool")
    assert new["name"] != "a" and new["acceleratorOptions"] == {"gpuPartitionScheme": "3g.20gb"}
    (moved,) = cluster.items("v1", "Pod", HOME)
    assert moved["spec"]["containers"][0]["resources"]["limits"] == {
        "nvidia.com/mig-3g.20gb-NVIDIA_A100_PCIE_40GB": "1"
    }
    assert not zone.run(SLICED, **consent).verified().changed


@pytest.mark.slow
def test_delete_first_replaces_a_pool_that_has_no_room_to_surge(start_zone):
    zone = serving(start_zone, SLICED)
    bigger = {"a": {"instance_type": "a2-ultragpu-1g-gdc", "mig": False, "replicas": 4}}
    zone.refuses(bigger, "This needs 9", "delete_first", replace="surge", disruption="drain")
    zone.run(bigger, replace="delete_first", disruption="drain", **WEB).verified()
    assert [entry["machineTypeName"] for entry in zone.entries().values()] == [
        "n2-standard-8-gdc",
        "a2-ultragpu-1g-gdc",
    ]


@pytest.mark.slow
def test_a_parked_pools_workload_idles_until_teardown_removes_both(start_zone):
    zone = serving(start_zone, {"a": A100})
    cluster = zone.cluster
    zone.refuses({}, "running GPU pod", playbook="park")
    assert not zone.run({}, "park", disruption="drain").failed
    assert "workload-idle" in zone.run({"a": A100}, **WEB).ids("info")
    assert not zone.run({}, "teardown", confirm="lab").failed
    assert list(zone.entries()) == ["cpu-pool"] and cluster.items("apps/v1", "Deployment", HOME) == []


def test_resource_names_are_read_from_the_nodes(start_zone, monkeypatch):
    monkeypatch.setitem(machines._GPU_TYPES, "a9-new-2g-gdc", ("H200", 2, "NVIDIA_NEW", 8, 64))
    monkeypatch.setitem(machines._GPU_TYPES, "a2-highgpu-1g-gdc", ("A100-40GB", 1, "NVIDIA_A100_SXM4_40GB", 12, 85))
    zone = start_zone()
    theirs = {"name": "theirs", "machineTypeName": "a3-highgpu-2g-gdc", "nodeCount": 1}
    theirs["acceleratorOptions"] = {"gpuPartitionScheme": "3g.47gb"}
    zone.write([CPU_POOL, theirs])
    eventually(lambda: zone.resource()["status"]["workerNodePoolStatuses"][-1]["readyNodes"] == 1)
    pools = {"a": A100, "new": {"instance_type": "a9-new-2g-gdc"}, "used": {"node_selector": {POOL_LABEL: "theirs"}}}
    run = zone.run(pools, teams={"serving": {"quota": {"a": 1, "new": 2, "used": 4}}}, max_gpus=5).verified()
    names = {
        "nvidia.com/gpu-pod-NVIDIA_A100_SXM4_40GB": 1,
        "nvidia.com/gpu-pod-NVIDIA_NEW": 2,
        f"nvidia.com/mig-3g.47gb-{H100}": 4,
    }
    assert [pool["expected"] for pool in run.report["pools"]] == [{name: count} for name, count in names.items()]
    hard = zone.cluster.get("v1", "ResourceQuota", "gpuready", "serving")["spec"]["hard"]
    assert hard == {f"requests.{name}": str(count) for name, count in names.items()}
    assert not zone.run({}, "teardown", confirm="lab").failed
    assert zone.entries() == {"cpu-pool": CPU_POOL, "theirs": theirs}


def test_render_from_saved_files_and_diagnose(start_zone):
    zone = start_zone()
    saved = zone.cluster.folder / "saved"
    saved.mkdir()
    (saved / "cluster.json").write_text(json.dumps(zone.resource()))
    variables = {"gpuready_gdc_cluster": "ml-1", "gpuready_pools": {"a": A100}, "gpuready_snapshot": "saved"}
    variables["gpuready_workloads"] = {"web": {"definition": deployment()}}
    rendered = zone.cluster.run(variables, "render", env={"KUBECONFIG": "/nonexistent"})
    assert not rendered.failed, rendered.output
    folder = zone.cluster.folder / "out/lab/manifests"
    assert "a2-highgpu-1g-gdc" in (folder / "patches/cluster-platform-ml-1.yaml").read_text()
    assert WHOLE in (folder / "workloads/deployment-default-web.yaml").read_text()

    zone.run({"a": A100}).verified()
    healthy = zone.cluster.run({}, "diagnose")
    assert (healthy.failed, healthy.report["platform"]) == (False, "gdc"), healthy.output
    assert healthy.ids() == healthy.ids("warning") == healthy.writes == []


@pytest.mark.slow
def test_a_replacement_survives_being_killed_after_every_write(start_zone):
    zone = start_zone(faults=["concurrent-writer"])
    cluster = zone.cluster
    zone.run({"a": A100}).verified()
    hold_gpus(cluster, "busy", HOME, WHOLE, 1, tolerations=[{"operator": "Exists"}])
    variables = air_gapped(cluster, {"a": A100 | {"mig": "7g.40gb"}}, replace="surge", disruption="drain")

    def progress():
        """Writes that last. A proof pod's name is its run's, so each new run starts that one again."""
        return zone.resource()["metadata"]["generation"] + sum("pods/proof" not in w for w in cluster.writes())

    for attempt in itertools.count():
        assert attempt < 20
        before = progress()
        run = cluster.run(variables, abandoned=lambda before=before: progress() > before)
        ours = [name for name in zone.entries() if name.startswith("a")]
        proven = [node for node in cluster.nodes("a") if "gpuready/proof" in node["metadata"].get("annotations", {})]
        assert 1 <= len(ours) <= 2 and proven and zone.entries()["cpu-pool"] == CPU_POOL
        if not run.failed:
            break
    assert attempt > 3 and run.verdict == "verified"
    (node,) = cluster.nodes("a")
    assert ours == [node["metadata"]["labels"][POOL_LABEL]] != ["a"] and not node["spec"].get("unschedulable")
