"""`export`, and then `site`, on clusters whose GPUs somebody else set up."""

import re
import shlex

import pytest
import yaml

from lab import by_hand
from lab.charts import helm_install
from lab.objects import is_true, labels_of, name_of, new
from tests.gdc_support import HOME, IMAGE, gdc_section
from tests.harness import ROOT, eventually
from tests.integration import gke_support
from tests.integration.day2_support import MACHINE_API, is_running
from tests.integration.export_support import export, gaps, load, no_change, same_from_files, text_of
from tests.integration.gdc_zone import Zone
from tests.integration.gke_site import Project
from tests.integration.helm_support import mirrored, offered, releases, start_as_documented
from tests.integration.jobs import Jobs, come_to_rest
from tests.integration.lab_requests import refusal
from tests.integration.openshift import NO_AWS
from tests.integration.test_intel import THEIR_RULES

GUIDE = (ROOT / "docs/take-over.md").read_text()
POLICY = ("nvidia.com/v1", "ClusterPolicy")
SUBSCRIPTION = ("operators.coreos.com/v1alpha1", "Subscription")
TRACKED = {"metadata": {"annotations": {"argocd.argoproj.io/tracking-id": "gpu:tracked"}}}
A100 = {"instance_type": "p4d.24xlarge"}


def hand_made(start_cluster, **options):
    cluster = start_cluster("hand-made", **options)
    cluster.lab.env.update(NO_AWS)
    return cluster


def start_job(cluster):
    node = next(each for each in cluster.items("v1", "Node") if by_hand.gpus_of(each))
    return Jobs(cluster.lab).start(name_of(node), min(by_hand.gpus_of(node)))


def standing(cluster):
    """What a takeover must leave as it is: the machines, the operators' running pods, and their settings."""
    api = cluster.lab.api
    come_to_rest(cluster.lab)
    pods = (pod for where in (by_hand.OPERATOR, by_hand.NFD) for pod in api.items("v1", "Pod", where))
    running = [pod for pod in pods if pod["status"]["phase"] == "Running"]
    assert any(labels_of(pod).get("app.kubernetes.io/component") == "nvidia-driver" for pod in running)
    machines = api.items("machine.openshift.io/v1beta1", "Machine", MACHINE_API)
    specs = [each["spec"] for kind in (POLICY, SUBSCRIPTION) for each in api.items(*kind)]
    return {name_of(each): each["metadata"]["uid"] for each in (*running, *machines)}, specs


def take_over(cluster, variables, verdict="verified"):
    before, job = standing(cluster), start_job(cluster)
    run = cluster.run(variables)
    assert run.verdict == verdict, run.output
    assert standing(cluster) == before and is_running(cluster, job)
    again = cluster.run(variables)
    assert (again.verdict, again.changed, again.writes) == (verdict, False, []), again.output
    return run


@pytest.mark.slow
def test_the_guide(start_cluster):
    cluster = hand_made(start_cluster)
    shown = yaml.safe_load(re.search(r"```yaml\n(.*?)```", GUIDE, re.S)[1])
    runs = []
    for command in re.findall(r"^ansible-playbook (.*)", GUIDE, re.M)[:3]:
        playbook, *arguments = shlex.split(command)
        runs.append(cluster.ansible(ROOT / playbook, *arguments))
        assert not runs[-1].failed, runs[-1].output
    exported = load((cluster.folder / "out/localhost/inventory.yml").read_text())
    assert exported == shown | {"gpuready_cluster_id": runs[0].report["cluster"]}
    assert (runs[0].writes, runs[1].writes, runs[2].verdict) == ([], [], "verified")
    for command in re.findall(r"^ansible-playbook (.*)", GUIDE, re.M)[3:]:
        playbook, *arguments = shlex.split(command)
        assert not (run := cluster.ansible(ROOT / playbook, *arguments)).failed, run.output
    assert load((cluster.folder / "out/localhost/inventory.yml").read_text()) == exported


def test_a_hand_made_cluster_is_taken_over_under_a_running_pod(start_cluster):
    cluster = hand_made(start_cluster, replicas=2, gpu_quotas={"vision": 1})
    secret = [{"name": "HF_TOKEN", "value": "hf_1a2b3c4d5e6f"}]
    departures = {"dcgmExporter": {"serviceMonitor": {"interval": "20s"}}, "gfd": {"imagePullPolicy": "Always"}}
    cluster.lab.api.patch(cluster.get(*POLICY, by_hand.POLICY_NAME), {"spec": departures})
    cluster.lab.api.patch(cluster.get(*POLICY, by_hand.POLICY_NAME), {"spec": {"dcgmExporter": {"env": secret}}})
    come_to_rest(cluster.lab)

    exported, run = export(cluster)
    assert exported["gpuready_cluster_policy"] == departures
    assert exported["gpuready_teams"] == {"vision": {"quota": {"l40s": 1}}}
    for left_out in ("NVIDIADriver gpu-driver", "dcgmExporter.env"):
        assert left_out in gaps(run) and left_out in text_of(cluster)
    assert secret[0]["value"] not in text_of(cluster) + run.output + str(run.report)
    assert not export(cluster)[1].changed
    same_from_files(cluster, exported)

    take_over(cluster, exported)
    assert export(cluster)[0] == exported
    no_change(cluster, exported)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ({**A100, "mig": {"3g.20gb": 1, "1g.5gb": 4}}, {"mig": {"3g.20gb": 1, "1g.5gb": 4}}),
        ({"time_slicing": 4}, {"time_slicing": {"replicas": 4}}),
        ({"autoscale": [1, 3]}, {"autoscale": {"min": 1, "max": 3}}),
    ],
    ids=["mig", "time-slicing", "autoscaled"],
)
def test_so_is_one_with(start_cluster, options, settings):
    cluster = hand_made(start_cluster, **options)
    exported, _ = export(cluster)
    (pool,) = exported["gpuready_pools"].values()
    assert {key: pool.get(key) for key in settings} == settings
    same_from_files(cluster, exported)
    take_over(cluster, exported)
    no_change(cluster, exported)


@pytest.mark.slow
def test_what_argo_cd_owns_is_selected_or_unmanaged(start_cluster):
    cluster = hand_made(start_cluster, instance_type="g6e.12xlarge", gpu_quotas={"vision": 1})
    api = cluster.lab.api
    sets = (each for each in api.items("machine.openshift.io/v1beta1", "MachineSet") if "gpu" in name_of(each))
    for each in (*sets, *api.items(*POLICY), *api.items(*SUBSCRIPTION), *api.items("v1", "ResourceQuota", "vision")):
        api.patch(each, TRACKED)
    exported, _ = export(cluster)
    assert list(filter(exported.get, exported)) == ["gpuready_cluster_id", "gpuready_pools", "gpuready_unmanaged"]
    assert sorted(exported["gpuready_unmanaged"]) == ["cluster_policy", "nfd", "operator"]
    assert exported["gpuready_pools"]["l40s"]["node_selector"] == {"cluster-api/accelerator": "NVIDIA-L40S-SHARED"}
    run = take_over(cluster, exported, "unverified")  # a selected node's busy GPU waits for its proof
    assert [node["status"] for node in run.report["pools"][0]["node_states"]] == ["in use"]
    written = {write.split()[1].partition("/")[0] for write in run.writes}
    assert not written & {"machinesets", "clusterpolicies", "subscriptions", "resourcequotas"}


@pytest.mark.slow
def test_kubernetes_with_somebody_elses_helm_releases(start_cluster):
    cluster = start_as_documented(start_cluster, "kubernetes", roles=())
    helm_install(cluster.lab, "node-feature-discovery", "nfd")
    helm_install(cluster.lab, "gpu-operator", "gpu-operator", "--set", "nfd.enabled=false")
    eventually(lambda: len(offered(cluster, "nvidia.com/")) == 3)
    come_to_rest(cluster.lab)
    exported, _ = export(cluster)
    assert exported["gpuready_pools"] == {name: {"node_selector": {"pool": name}} for name in ("a100", "l4")}
    same_from_files(cluster, exported)
    before, policy = releases(cluster), cluster.items(*POLICY)[0]["spec"]
    cluster.run(exported).verified()
    assert (releases(cluster), cluster.items(*POLICY)[0]["spec"]) == (before, policy)
    no_change(cluster, exported)


@pytest.mark.slow
def test_intel_gpus_under_somebody_elses_plugin(start_cluster):
    cluster = start_as_documented(start_cluster, "intel")
    lab = cluster.lab
    helm_install(lab, "cert-manager", "certs", "--set", "crds.enabled=true")
    helm_install(lab, "node-feature-discovery", "nfd")
    eventually(lambda: is_true(lab.api.get("apps/v1", "Deployment", "cert-manager", "certs"), "Available"))
    helm_install(lab, "intel-device-plugins-operator", "intel")
    rules = yaml.safe_load(THEIR_RULES)
    lab.api.create(new("nfd.k8s-sigs.io/v1alpha1", "NodeFeatureRule", "theirs", spec={"rules": rules}))
    spec = {"nodeSelector": {"pool": "arc"}, "sharedDevNum": 2}
    eventually(lambda: not refusal(lab, new("deviceplugin.intel.com/v1", "GpuDevicePlugin", "theirs", spec=spec)))
    eventually(lambda: len(offered(cluster, "gpu.intel.com/")) == 2)
    come_to_rest(lab)
    exported, _ = export(cluster)
    assert exported["gpuready_pools"] == {
        "arc": {"node_selector": {"pool": "arc"}, "vendor": "intel", "intel": {"shared": 2}}
    }
    same_from_files(cluster, exported)
    run = cluster.run(mirrored(cluster, exported)).verified()
    assert not [write for write in run.writes if "gpudeviceplugins" in write or "secrets" in write]


@pytest.mark.slow
def test_somebody_elses_node_pools_on_gke(start_cluster):
    project = Project(start_cluster, existing="prod")
    client, where = gke_support.Client(project.lab), {"gpuready_gke": {"name": "prod"}}
    gpus = {"acceleratorType": "nvidia-l4", "acceleratorCount": "1"}
    gpus["gpuDriverInstallationConfig"] = {"gpuDriverVersion": "DEFAULT"}
    gpus["gpuSharingConfig"] = {"gpuSharingStrategy": "TIME_SHARING", "maxSharedClientsPerGpu": "2"}
    for name, count in (("serve", 2), ("spare", 0)):
        pool = gke_support.pool(name, count, machineType="g2-standard-8", accelerators=[gpus])
        client.done("container", "POST", f"{gke_support.LOCATION}/clusters/prod/nodePools", {"nodePool": pool})
    cluster = project.cluster
    eventually(lambda: len(offered(cluster, "nvidia.com/")) == 2)
    asked = len(project.google.writes())

    exported, run = export(cluster, where)
    assert list(exported["gpuready_pools"]) == ["serve"] and "empty node pool spare" in gaps(run)
    same_from_files(cluster, exported, where)
    assert cluster.run(exported).verified().report["pools"][0]["allocatable"] == {"nvidia.com/gpu": 4}
    assert cluster.run(exported).writes == []
    no_change(cluster, exported)
    cluster.run(exported | {"gpuready_pool_time_slicing": 4}).refused("somebody else's node pool")
    assert not project.teardown(exported).failed
    assert (cluster.nodes("serve"), len(offered(cluster, "nvidia.com/"))) == ([], 2)
    assert len(project.google.writes()) == asked
    cluster.run({"gpuready_gke": {"name": "other"}}, "export").refused("has no cluster other")


@pytest.mark.slow
def test_somebody_elses_node_pool_on_gdc(start_cluster):
    zone = Zone(start_cluster)
    cluster = zone.cluster
    zone.write([*zone.entries().values(), {"name": "theirs", "machineTypeName": "a2-highgpu-1g-gdc", "nodeCount": 1}])
    eventually(lambda: offered(cluster, "nvidia.com/"))
    where = {"gpuready_gdc": gdc_section(cluster, project=HOME), "gpuready_verify": {"image": IMAGE}}
    exported, _ = export(cluster, where)
    assert exported["gpuready_pools"]["theirs"] == {"node_selector": {"baremetal.cluster.gke.io/node-pool": "theirs"}}
    assert cluster.lab.env["GDC_MANAGEMENT_KUBECONFIG"] not in text_of(cluster)
    entries = zone.entries()
    cluster.run(where | exported | {"gpuready_timeout": 60}).verified()
    assert zone.entries() == entries
