"""Intel pools, from Helm and from OLM."""

import copy
import re

import pytest
import yaml

from lab.charts import helm_install
from lab.objects import is_true, new
from tests.harness import ROOT, eventually
from tests.integration.helm_support import example_on, mirrored, offered, releases, start_as_documented, with_helm
from tests.integration.lab_requests import refusal

INTEL = "gpu.intel.com/"
PLUGIN = ("deviceplugin.intel.com/v1", "GpuDevicePlugin")
OPERATOR = "intel-device-plugins-operator"
DOC = (ROOT / "docs/intel.md").read_text()
(TRANSCODE,) = [yaml.safe_load(block) for block in re.findall(r"```yaml\n(.*?)```", DOC, re.S) if "kind: Pod" in block]


def pool(name, **intel):
    return {name: {"node_selector": {"pool": name}, "vendor": "intel", "intel": intel}}


def seen(run):
    return {node["name"]: node["detail"] for each in run.report["pools"] for node in each["node_states"]}


def transcode(cluster, name, node, script=None):
    """Run the manual's pod, and keep it holding its GPU. What it logged."""
    pod = copy.deepcopy(TRANSCODE)
    pod["metadata"] = {"name": name, "namespace": "default"}
    pod["spec"]["nodeSelector"]["kubernetes.io/hostname"] = node
    container = pod["spec"]["containers"][0]
    container["args"] = [f"{script or container['args'][0]} && sleep 600"]
    api = cluster.lab.api
    path = api.path_of(api.create(pod))
    eventually(lambda: api.request("GET", path)["status"]["phase"] in ("Running", "Failed"))
    return eventually(lambda: api.open("GET", f"{path}/log").data.decode())


def gpus_given(cluster, prefix, node, count):
    return [
        int(re.search(r"on /dev/dri/renderD(\d+)", transcode(cluster, f"{prefix}-{n}", node))[1]) for n in range(count)
    ]


def documented(policy):
    return [128 + "AB".index(gpu) for gpu in re.search(rf"^\| `{policy}` \| (.*) \|$", DOC, re.M)[1].split(" | ")]


def stop_pods(cluster):
    cluster.lab.api.request("DELETE", "/api/v1/namespaces/default/pods?gracePeriodSeconds=0")
    eventually(lambda: not cluster.items("v1", "Pod", "default"))


@pytest.mark.slow
def test_the_example_offers_the_gpus_that_it_selects(start_cluster):
    cluster = start_as_documented(start_cluster, "intel")
    variables = example_on(cluster, "intel")

    planned = cluster.run(variables, check=True)
    assert (planned.failed, planned.changed, planned.writes) == (False, True, []), planned.output
    assert "would create GpuDevicePlugin gpuready-mixed" in planned.output

    first = cluster.run(variables).verified()
    assert offered(cluster, INTEL) == {"mixed-0": {"i915": 1}, "arc-0": {"i915": 4}, "arc-1": {"i915": 12}}
    assert seen(first)["mixed-0"] == "8086:56b2 as renderD129"
    assert seen(first)["arc-1"] == ", ".join(f"8086:56a0 as renderD{n}" for n in range(128, 134))
    assert first.ids("warning") == []
    assert set(releases(cluster, "-l", "gpuready/release")) == {"node-feature-discovery", "cert-manager", OPERATOR}
    assert cluster.items("nvidia.com/v1", "ClusterPolicy") == []
    assert cluster.get("v1", "Node", "arc-0")["metadata"]["labels"]["intel.feature.node.kubernetes.io/gpu"] == "true"
    again = cluster.run(variables).verified()
    assert (again.changed, again.writes) == (False, [])
    cluster.run({**variables, "gpuready_max_gpus": 8}).refused("9 GPUs (arc 8, mixed 1)")


@pytest.mark.slow
def test_pods_get_shared_gpus_as_the_policy_says(start_cluster):
    cluster = start_as_documented(start_cluster, "intel")
    variables = mirrored(cluster, {"gpuready_pools": pool("arc", shared=2, policy="balanced")})
    cluster.run(variables).verified()

    assert sorted(gpus_given(cluster, "six", "arc-1", 6)) == list(range(128, 134))
    assert gpus_given(cluster, "two", "arc-0", 4) == documented("balanced")
    assert gpus_given(cluster, "seventh", "arc-1", 1) == [128]
    assert "No VA display" in transcode(cluster, "trapped", "arc-1", "ffmpeg -hwaccel vaapi -i in.mp4")
    eventually(lambda: cluster.get("v1", "Pod", "trapped", "default")["status"]["phase"] == "Failed")
    for playbook in ("verify", "diagnose"):
        looked = cluster.run(variables, playbook)
        assert looked.finding("intel-render-node")["object"] == "Pod default/trapped"
        assert "11 requested" in looked.finding("intel-capacity")["message"]
    fewer = mirrored(cluster, {"gpuready_pools": pool("arc", shared=1, policy="none")})
    cluster.run(fewer).refused("disruption-refused", "default/two-0")
    stop_pods(cluster)

    cluster.run(mirrored(cluster, {"gpuready_pools": pool("arc", policy="packed")})).verified()
    assert gpus_given(cluster, "packed", "arc-0", 4) == documented("packed")


@pytest.mark.slow
def test_each_new_choice_of_devices_is_proven_again(start_cluster):
    cluster = start_as_documented(start_cluster, "intel")
    cluster.run(mirrored(cluster, {"gpuready_pools": pool("mixed", devices="discrete")})).verified()

    # The count stays at 1 on the mixed node, and the proof must still be made again.
    other = mirrored(cluster, {"gpuready_pools": pool("mixed", deny="0x56B2")})
    assert seen(cluster.run(other).verified())["mixed-0"] == "8086:a7a0 as renderD128"

    cluster.lab.faults.add("intel-wrong-gpu")
    wrong = cluster.run(mirrored(cluster, {"gpuready_pools": pool("mixed", devices="discrete")}))
    assert wrong.verdict == "failed"
    assert wrong.finding("intel-excluded-gpu")["evidence"] == "8086:a7a0 as renderD128"
    cluster.lab.faults.clear()

    everything = cluster.run(mirrored(cluster, {"gpuready_pools": pool("mixed", devices="all")})).verified()
    assert "8086:a7a0 (integrated Raptor-Lake)" in everything.finding("intel-mixed-node")["message"]


@pytest.mark.slow
def test_a_snapshot_serves_diagnose_and_render_without_the_cluster_or_helm(start_cluster):
    cluster = start_as_documented(start_cluster, "intel")
    variables = example_on(cluster, "intel")
    cluster.run(variables | {"gpuready_pools": variables["gpuready_pools"] | pool("mixed", devices="all")}).verified()

    assert not cluster.run({}, "snapshot").failed
    saved = {"gpuready_snapshot": "out/lab/snapshot"}
    offline = cluster.run(saved, "diagnose", env={"KUBECONFIG": "/nonexistent"})
    assert (offline.failed, offline.ids("warning")) == (False, ["intel-mixed-node"]), offline.output
    rendered = cluster.run(variables | saved, "render", env={"KUBECONFIG": "/nonexistent", "PATH": str(cluster.folder)})
    assert not rendered.failed, rendered.output
    files = {path.name for path in cluster.folder.glob("out/lab/manifests/*/*.yaml")}
    assert {"gpudeviceplugin-gpuready-mixed.yaml", f"helmrelease-inteldeviceplugins-system-{OPERATOR}.yaml"} <= files


@pytest.mark.slow
def test_an_absent_pool_loses_its_plugin_and_teardown_removes_the_rest(start_cluster):
    cluster = start_as_documented(start_cluster, "intel")
    cluster.run(example_on(cluster, "intel")).verified()

    cluster.run(mirrored(cluster, {"gpuready_pools": {"mixed": {"state": "absent"}}})).verified()
    assert [each["metadata"]["name"] for each in cluster.items(*PLUGIN)] == ["gpuready-arc"]

    removed = cluster.run({"gpuready_confirm": "lab"}, "teardown")
    assert not removed.failed, removed.output
    assert (releases(cluster), cluster.items(*PLUGIN), cluster.nodes("arc")) == ({}, [], [])
    assert cluster.items("v1", "Namespace", label_selector="app.kubernetes.io/managed-by=gpuready") == []


@pytest.mark.slow
def test_refusals_before_any_write(start_cluster):
    cluster = start_as_documented(start_cluster, "intel")

    def run(pools, env=None, **more):
        return cluster.run(mirrored(cluster, {"gpuready_pools": pools}) | more, env=env)

    run(pool("arc", devices=["56b"])).refused("gpuready_pools.arc.intel.devices", "Expected a PCI id")
    run(pool("arc", devices=["card1"])).refused("change between boots")
    run(pool("arc", policy="balanced")).refused("gpuready_pools.arc.intel.policy", "Set shared to 2 or more")
    run(pool("arc", devices="discrete", deny="56a0")).refused("never both")
    run({"arc": pool("arc")["arc"] | {"mig": "1g.5gb"}}).refused("gpuready_pools.arc.mig", "needs NVIDIA GPUs")
    run({"arc": pool("arc", shared=2)["arc"] | {"vendor": "nvidia"}}).refused("are for Intel GPUs")
    run(pool("arc") | {"more": pool("arc")["arc"]}).refused("Pools arc and more select the same nodes")
    run({"arc": {"instance_type": "g6e.2xlarge"}}).refused("cannot buy machines")
    run(pool("mixed", deny="a7a0"), gpuready_intel_version="0.32.1").refused("denyIDs", "operator 0.34.0")
    missing = run(pool("arc"), env={"PATH": str(cluster.folder)}).refused("Put Helm 3")
    assert missing.ids() == ["helm-missing"]
    for version in ("3.12.3", "5.0.0"):
        other = with_helm(cluster, f"""echo 'version.BuildInfo{{Version:"v{version}", GitCommit:"0"}}'""")
        run(pool("arc"), env=other).refused(f"This is Helm {version}")


@pytest.mark.slow
def test_on_openshift_beside_nvidia_with_teams_and_workloads(start_cluster):
    cluster = start_cluster("intel", openshift=True, nvidia=True, battlemage=True)
    container = {"name": "main", "image": "example.com/serve:1"}
    bmg = pool("bmg", devices="discrete", monitoring=True, by_path="all")
    bmg["bmg"]["taints"] = ["media=yes:NoSchedule"]
    variables = {
        "gpuready_pools": bmg | pool("mixed", devices=["8086:56B2", "ffff"]) | {"l4": {"node_selector": "pool=l4"}},
        "gpuready_teams": {"media": {"quota": {"bmg": 1, "mixed": 1}}},
        "gpuready_workloads": {
            "serve": {
                "definition": new("v1", "Pod", "serve", spec={"containers": [container]}),
                "namespace": "media",
                "pool": "bmg",
                "gpus": 1,
            }
        },
    }
    env = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}

    first = cluster.run(variables, env=env).verified()
    assert offered(cluster, INTEL) == {"bmg-0": {"xe": 2, "monitoring": 1}, "mixed-0": {"i915": 1}}
    assert "8086:ffff" in first.finding("intel-unknown-id")["message"]
    assert len(cluster.items("nfd.openshift.io/v1", "NodeFeatureDiscovery")) == 1
    (quota,) = cluster.items("v1", "ResourceQuota", "media")
    assert quota["spec"]["hard"].items() >= {f"requests.{INTEL}xe": "1", f"requests.{INTEL}i915": "1"}.items()
    served = cluster.get("v1", "Pod", "serve", "media")["spec"]
    assert (served["nodeName"], served["containers"][0]["resources"]["limits"]) == ("bmg-0", {f"{INTEL}xe": "1"})
    assert "@sha256:" in cluster.get(*PLUGIN, "gpuready-bmg")["spec"]["image"]  # the operator's, which is no drift
    assert cluster.run(variables, env=env).verified().writes == []

    assert not cluster.run(variables, "render", env=env).failed
    rendered = next(cluster.folder.glob("out/lab/manifests/*/gpudeviceplugin-gpuready-mixed.yaml"))
    assert yaml.safe_load(rendered.read_text())["spec"]["allowIDs"] == "0x56b2,0xffff"

    removed = cluster.run({**variables, "gpuready_confirm": "lab", "gpuready_disruption": "drain"}, "teardown", env=env)
    assert not removed.failed, removed.output
    assert cluster.items(*PLUGIN) == cluster.items("operators.coreos.com/v1alpha1", "Subscription") == []
    assert cluster.get("operators.coreos.com/v1", "OperatorGroup", "global-operators", "openshift-operators")


@pytest.mark.slow
def test_an_old_operator_of_somebody_elses(start_cluster):
    cluster = start_as_documented(start_cluster, "intel")
    lab = cluster.lab
    helm_install(lab, "cert-manager", "certs", "--set", "crds.enabled=true")
    helm_install(lab, "node-feature-discovery", "nfd")
    eventually(lambda: is_true(lab.api.get("apps/v1", "Deployment", "cert-manager", "certs"), "Available"))
    helm_install(lab, OPERATOR, "intel", "--version", "0.32.1")
    theirs = new(*PLUGIN, "theirs", spec={"nodeSelector": {"pool": "arc"}, "sharedDevNum": 2})
    eventually(lambda: not refusal(lab, theirs))
    eventually(lambda: len(offered(cluster, INTEL)) == 2)
    before = releases(cluster)

    def run(pools, playbook="site", **more):
        return cluster.run(mirrored(cluster, {"gpuready_pools": pools}) | more, playbook)

    run(pool("arc"), gpuready_unmanaged="intel").refused("intel-gpu-platform-labeling")
    rules = yaml.safe_load(THEIR_RULES)
    lab.api.create(new("nfd.k8s-sigs.io/v1alpha1", "NodeFeatureRule", "theirs", spec={"rules": rules}))
    eventually(lambda: len(cluster.items("v1", "Node", label_selector="intel.feature.node.kubernetes.io/gpu")) == 3)
    run(pool("mixed", deny="a7a0")).refused("intel-operator-too-old", "the installed CRD lacks the field")
    run(pool("arc")).refused("GpuDevicePlugin theirs", "intel-plugins-overlap")
    run(pool("arc"), gpuready_unmanaged="intel").refused("unmanaged-differs")
    kept = run(pool("arc", shared=2), gpuready_unmanaged="intel").verified()
    assert kept.report["pools"][0]["expected"] == {f"{INTEL}i915": 16}
    assert not [write for write in kept.writes if "gpudeviceplugins" in write or "nodefeaturerules" in write]

    adopted = run(pool("mixed") | {"arc": {"state": "absent"}}, gpuready_unmanaged=[]).verified()
    assert "NodeFeatureRule theirs" in [
        each["object"] for each in adopted.report["findings"] if each["id"] == "adopted"
    ]
    assert not run({}, "teardown", gpuready_confirm="lab").failed
    assert releases(cluster) == before
    assert [each["metadata"]["name"] for each in cluster.items(*PLUGIN)] == ["theirs"]


@pytest.mark.slow
def test_both_vendors_share_one_nfd_and_an_upgrade_brings_new_fields(start_cluster):
    cluster = start_as_documented(
        start_cluster, "intel", nvidia=True, faults=["intel-driver-missing"], delays={"cert-manager-webhook": 3}
    )
    variables = mirrored(cluster, {"gpuready_pools": pool("mixed") | {"l4": {"node_selector": "pool=l4"}}})
    assert "intel-driver-missing" in cluster.run(variables | {"gpuready_intel_version": "0.32.1"}).ids()
    cluster.lab.faults.clear()
    cluster.lab.api.patch(cluster.lab.api.get("v1", "Node", "mixed-0"), {"metadata": {"labels": {"booted": "again"}}})
    eventually(
        lambda: "intel.feature.node.kubernetes.io/gpu" in cluster.get("v1", "Node", "mixed-0")["metadata"]["labels"]
    )

    cluster.run(variables).verified()
    assert (
        len(cluster.items("apps/v1", "DaemonSet", label_selector="app.kubernetes.io/name=node-feature-discovery")) == 1
    )
    variables["gpuready_pools"] |= pool("mixed", devices="discrete")
    variables["gpuready_intel_version"] = "0.36.0"
    cluster.run(variables).refused("intel-operator-too-old", "Run the upgrade playbook")
    cluster.run(variables, "upgrade").verified()
    assert offered(cluster, INTEL) == {"mixed-0": {"i915": 1}}


THEIR_RULES = """
- name: intel.gpu
  labels: {intel.feature.node.kubernetes.io/gpu: "true"}
  matchFeatures: &intel [{feature: pci.device, matchExpressions: {vendor: {op: In, value: ["8086"]}}}]
- name: intel.gpu.generic.deviceid
  labelsTemplate: "{{ range .pci.device }}gpu.intel.com/device-id.{{ .class }}-{{ .device }}.present=true\\n{{ end }}"
  matchFeatures: *intel
- name: intel.gpu.generic.count.300
  labelsTemplate: "gpu.intel.com/device-id.0300-{{ (index .pci.device 0).device }}.count={{ len .pci.device }}"
  matchFeatures: *intel
"""


@pytest.mark.slow
def test_the_level_full_computes_on_each_gpu(start_cluster):
    cluster = start_as_documented(start_cluster, "intel")
    variables = example_on(cluster, "intel")
    assert "only opens each device" in str(cluster.run(variables).verified().report["pools"])
    full = {**variables, "gpuready_verify_level": "full"}
    nodes = [node for each in cluster.run(full).verified().report["pools"] for node in each["node_states"]]
    assert {(test["name"], test["passed"]) for node in nodes for test in node["proof"]["tests"]} == {
        ("computation", True)
    }
    cluster.lab.faults.add("intel-compute-fails")
    assert "DEVICE_LOST" in cluster.run(full, "verify").finding("proof-failed")["evidence"]
