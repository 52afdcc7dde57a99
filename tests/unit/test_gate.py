"""What the gate lets through beside a running GPU pod, given what a write would change."""

import pytest
import yaml
from ansible_collections.gpuready.cluster.plugins.plugin_utils.catalog import GATE
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.world import Run
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.backend import Change
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.kinds import Kind
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.objects import merged
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.pods import uses_gpus
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.steps import (
    Apply,
    Delete,
    Effect,
    Evict,
    Patch,
    Waiting,
    holds_back,
)
from ansible_collections.gpuready.cluster.plugins.plugin_utils.vendors.nvidia.reach import HARMLESS

from lab.crds import UPSTREAM
from tests.unit.nvidia_support import found, pooled, world_of
from tests.unit.saved_cluster import GPU, NS, OLM

GATED = Run("run", components=frozenset({"driver-gate"}))
PREVIEW = Run("run", preview=True, components=GATED.components)
REBOOT = [{"name": "WITH_REBOOT", "value": "true"}]


def nested(path, value):
    head, _, rest = path.partition(".")
    return {head: nested(rest, value) if rest else value}


def judged(cluster, before, after, run=GATED, **variables):
    """The gate's steps for a change of one object. The cluster runs the GPU pod `train` on gpu-1."""
    obj = after or before
    kind = Kind(obj["apiVersion"], obj["kind"], "")
    write = Apply(kind, after) if after else Delete(kind, before)
    change = Change("delete" if after is None else "update" if before else "create", before, after)
    return GATE.review(world_of(cluster, run=run, **variables), "test", write, change)


def edited(cluster, kind, name, patch, **more):
    before = cluster.objects[kind, name]
    return judged(cluster, before, merged(before, patch), **more)


def refuses(steps):
    return "team/train" in getattr(found(steps).get("disruption-refused"), "message", "")


def schema_fields(schema, path=""):
    """Each field that holds a value, with two different values for it."""
    values = {"boolean": (True, False), "integer": (1, 2), "array": (["a"], ["b"]), "object": ({"a": "1"}, {"a": "2"})}
    if "properties" not in schema:
        yield path, values.get(schema.get("type"), ("a", "b"))
    for name, part in schema.get("properties", {}).items():
        yield from schema_fields(part, f"{path}.{name}".lstrip("."))


def upstream_fields(version, plural):
    crd = yaml.load((UPSTREAM / "nvidia" / version / f"nvidia.com_{plural}.yaml").read_text(), yaml.CSafeLoader)
    return list(schema_fields(crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]))


def mid_upgrade():
    """The upgrade policy matters only while the operator has a node to upgrade."""
    cluster = pooled()
    cluster.edit("Node", "gpu-1", {f"{GPU}-driver-upgrade-state": "upgrade-required"})
    return cluster


@pytest.mark.skipif(not UPSTREAM.exists(), reason="needs upstream's CRDs")
@pytest.mark.parametrize("version", ["v25.3.0", "v26.7.0"])
def test_a_change_to_any_field_of_the_cluster_policy_is_gated_or_listed_as_harmless(version):
    cluster, fields = mid_upgrade(), upstream_fields(version, "clusterpolicies")
    policy = cluster.objects["ClusterPolicy", "policy"]
    listed = {path for path, _ in fields if any(f"{path}.".startswith(f"{row}.") for row in HARMLESS)}
    passed = {
        (path, after is None)
        for path, (one, other) in fields
        for before, after in ((None, one), (one, other), (one, None))
        if not refuses(judged(cluster, *({**policy, "spec": nested(path, each)} for each in (before, after))))
    }
    assert len(fields) > 200 and len(listed) < len(fields) / 4
    assert {path for path, _ in passed} >= listed
    assert {each for each in passed if each[0] not in listed} == {("migManager.config.default", True)}
    assert all(any(f"{path}.".startswith(f"{row}.") for path in listed) for row in HARMLESS)


@pytest.mark.skipif(not UPSTREAM.exists(), reason="needs upstream's CRDs")
def test_a_change_to_any_field_of_an_nvidia_driver_is_gated():
    cluster = mid_upgrade()
    driver = cluster.add("nvidia.com/v1alpha1", "NVIDIADriver", "all", spec={})
    fields = upstream_fields("v26.7.0", "nvidiadrivers")
    changes = {path: merged(driver, {"spec": nested(path, value)}) for path, (value, _) in fields}
    assert len(changes) > 50
    assert [path for path, after in changes.items() if not refuses(judged(cluster, driver, after))] == []


@pytest.mark.parametrize(
    ("path", "value", "refused"),
    [
        ("driver.manager.env", [{"name": "A", "value": "1"}], True),
        ("toolkit.enabled", False, True),
        ("aFieldOfNextYear.enabled", True, True),
        ("migManager.config.default", "all-disabled", True),
        ("migManager.config.name", "somebody-elses", True),
        ("migManager.env", [{"name": "A", "value": "1"}], True),
        ("devicePlugin.config.default", "shared", True),
        ("migManager.config.name", "gpuready-mig-parted-config", False),
        ("migManager.env", REBOOT, False),
        ("devicePlugin.config.name", "gpuready-device-plugin-config", False),
        ("dcgmExporter.config.name", "metrics", False),
        ("driver.kernelModuleConfig.name", "", False),
    ],
)
def test_a_cluster_policy_change_beside_a_pod(path, value, refused):
    steps = edited(pooled(), "ClusterPolicy", "policy", {"spec": nested(path, value)})
    assert refuses(steps) if refused else steps == []


def test_the_upgrade_policy_may_change_while_no_node_awaits_an_upgrade():
    cluster = pooled()
    for node in ("gpu-0", "gpu-1"):
        cluster.edit("Pod", f"nvidia-driver-daemonset-{node}", metadata={"ownerReferences": [{"uid": "set"}]})
    patch = {"spec": nested("driver.upgradePolicy.maxParallelUpgrades", 2)}
    assert edited(cluster, "ClusterPolicy", "policy", patch) == []
    cluster.edit("Node", "gpu-1", {f"{GPU}-driver-upgrade-state": "pod-deletion-required"})
    assert refuses(edited(cluster, "ClusterPolicy", "policy", patch))


def test_a_failed_mig_manager_may_not_start_rebooting_under_a_pod():
    cluster = pooled()
    cluster.edit("Node", "gpu-1", {"nvidia.com/mig.config.state": "failed"})
    assert refuses(edited(cluster, "ClusterPolicy", "policy", {"spec": {"migManager": {"env": REBOOT}}}))


def test_under_wait_a_driver_change_holds_the_nodes_and_any_other_waits_for_them_all():
    def kinds(path, cluster=None):
        steps = edited(cluster or pooled(), "ClusterPolicy", "policy", {"spec": nested(path, "x")}, disruption="wait")
        return [type(step) for step in steps]

    assert kinds("driver.version") == kinds("daemonsets.priorityClassName") == [Patch, Patch, Waiting]
    assert kinds("toolkit.version") == kinds("hostPaths.rootFS") == [Waiting]
    mps = pooled()
    mps.edit("Node", "gpu-1", {f"{GPU}.sharing-strategy": "mps"})
    assert kinds("daemonsets.priorityClassName", mps) == [Waiting]


def test_drain_evicts_before_a_driver_is_removed_and_only_warns_of_what_might_do_harm():
    def steps(path, run):
        return edited(pooled(), "ClusterPolicy", "policy", {"spec": nested(path, False)}, disruption="drain", run=run)

    assert [type(step) for step in steps("driver.enabled", GATED)] == [Patch, Evict, Waiting]
    assert [(type(step), step.object) for step in steps("driver.enabled", PREVIEW)] == [(Effect, "Pod team/train")]
    assert steps("gfd.enabled", GATED) == []
    assert "team/train" in found(steps("gfd.enabled", PREVIEW))["disruption-possible"].message


def test_drain_evicts_what_a_no_execute_taint_would_delete_and_nothing_else():
    cluster = pooled()
    cluster.gpu_pod("tolerant", "gpu-1")["spec"]["tolerations"] = [{"operator": "Exists"}]
    tainted = {"spec": {"taints": [{"key": "repair", "effect": "NoExecute"}]}}
    cordon, eviction, waiting = edited(cluster, "Node", "gpu-1", tainted, disruption="drain")
    assert (cordon.patch["spec"], eviction.obj["metadata"]["name"]) == ({"unschedulable": True}, "train")
    assert isinstance(waiting, Waiting)
    cluster.drop("Pod", "train")
    assert edited(cluster, "Node", "gpu-1", tainted, disruption="drain") == []


def test_a_message_shows_no_value_that_could_be_a_secret():
    patch = {"spec": {"driver": {"version": "580", "repository": "user:hunter2@mirror"}}}
    message = found(edited(pooled(), "ClusterPolicy", "policy", patch))["disruption-refused"].message
    assert "driver.repository, driver.version from its default to 580" in message and "hunter2" not in message


def release(name, values, version="1.0.0"):
    spec = {"version": version, "values": values}
    return {"apiVersion": "helm.sh/v3", "kind": "HelmRelease", "metadata": {"name": name}, "spec": spec}


@pytest.mark.parametrize(
    ("name", "before", "after", "refused"),
    [
        ("gpu-operator", {}, nested("driver.manager.env", [{"name": "A"}]), True),
        ("gpu-operator", nested("driver.env", [{"name": "A"}]), {}, True),
        ("gpu-operator", nested("migManager.config.default", ""), {}, True),  # the chart's default wipes slices
        ("gpu-operator", {}, nested("operator.version", "v99"), True),
        ("gpu-operator", nested("driver.enabled", False), nested("driver.enabled", False), True),  # undoes a hand edit
        ("gpu-operator", {}, nested("driver.enabled", True), False),  # as the live ClusterPolicy has it
        ("gpu-operator", {}, nested("operator.resources.limits.cpu", 1), False),
        ("gpu-operator", nested("dcgmExporter.enabled", False), {}, False),
        ("node-feature-discovery", {}, nested("worker.enable", False), True),
        ("node-feature-discovery", {}, nested("worker.tolerations", [{"operator": "Exists"}]), False),
        ("kueue", {}, nested("managerConfig.controllerManagerConfigYaml", "manageJobsWithoutQueueName: true"), True),
        ("a-chart-of-next-year", {}, {"anything": 1}, True),
    ],
)
def test_a_change_of_helm_values_beside_a_pod(name, before, after, refused):
    steps = judged(pooled(), release(name, before), release(name, after))
    assert refuses(steps) if refused else steps == []


@pytest.mark.parametrize("package", ["gpu-operator-certified", "nfd"])
@pytest.mark.parametrize(
    ("approval", "change", "refused"),
    [
        ("Automatic", {"channel": "v26.7"}, True),
        (None, {"source": "mirror"}, True),
        ("Manual", {"installPlanApproval": "Automatic"}, True),
        ("Manual", {"config": {"env": [{"name": "DRIVER_IMAGE", "value": "x"}]}}, True),
        ("Manual", {"channel": "v26.7"}, False),
        ("Automatic", {"channel": "v26.7", "installPlanApproval": "Manual"}, False),
    ],
)
def test_a_subscription_change_beside_a_pod(package, approval, change, refused):
    cluster = pooled()
    cluster.add(OLM, "Subscription", "it", NS, spec={"name": package, "installPlanApproval": approval})
    steps = edited(cluster, "Subscription", "it", {"spec": change})
    assert refuses(steps) if refused else steps == []


@pytest.mark.parametrize(
    ("labels", "refused"),
    [
        ({f"{GPU}.deploy.operands": "false"}, True),
        ({"nvidia.com/a-label-of-next-year": "x"}, True),
        ({"feature.node.kubernetes.io/pci-10de.present": None}, True),
        ({"gpuready/pool": None}, True),  # its NVIDIADriver selects by this
        ({f"{GPU}-driver-upgrade.skip": "true"}, False),
        ({"team": "a"}, False),
    ],
)
def test_a_label_change_on_a_busy_node(labels, refused):
    cluster = pooled(members=("gpu-0", "gpu-1"))
    cluster.add("nvidia.com/v1alpha1", "NVIDIADriver", "p", spec={"nodeSelector": {"gpuready/pool": "p"}})
    steps = edited(cluster, "Node", "gpu-1", {"metadata": {"labels": labels}})
    assert refuses(steps) if refused else steps == []
    assert edited(cluster, "Node", "gpu-0", {"metadata": {"labels": labels}}) == []


def test_a_machine_may_not_pass_on_what_its_node_may_not_get():
    cluster = pooled()
    cluster.edit("Machine", "gpu-1", status={"nodeRef": {"name": "gpu-1"}})
    for spec in (
        {"metadata": {"labels": {f"{GPU}.deploy.driver": "false"}}},
        {"taints": [{"key": "a", "effect": "NoExecute"}]},
    ):
        assert refuses(edited(cluster, "Machine", "gpu-1", {"spec": spec}))
    assert edited(cluster, "Machine", "gpu-1", {"spec": {"metadata": {"labels": {"team": "a"}}}}) == []


def test_no_driver_comes_or_goes_under_a_pod_and_no_unknown_kind_is_written():
    cluster = pooled()
    driver = cluster.add("nvidia.com/v1alpha1", "NVIDIADriver", "all", spec={})
    unknown = cluster.add("example.com/v1", "MachineConfig", "kernel", spec={})
    for obj in (driver, cluster.objects["ClusterPolicy", "policy"], unknown):
        assert refuses(judged(cluster, None, obj)) and refuses(judged(cluster, obj, None))
    for pod in ("train", "nvidia-driver-daemonset-gpu-1"):
        assert refuses(judged(cluster, cluster.objects["Pod", pod], None))
    cluster.drop("Pod", "train")
    assert not any(map(holds_back, [*judged(cluster, driver, None), *judged(cluster, None, unknown)]))


@pytest.mark.parametrize(
    ("resource", "counts"),
    [
        *((name, True) for name in ("habana.ai/gaudi", "amd.com/gpu", "aws.amazon.com/neuron", "google.com/tpu")),
        *((name, True) for name in ("nvidia.com/mig-1g.5gb", "nvidia.com/A100-SHARED", "example.com/new-chip")),
        *((name, False) for name in ("cpu", "hugepages-2Mi", "vpc.amazonaws.com/efa", "gpu.intel.com/xe_monitoring")),
        *((name, False) for name in ("nvidia.com/hostdev", "management.workload.openshift.io/cores", "rdma/hca")),
    ],
)
def test_any_resource_that_may_be_an_accelerator_is_gpu_work(resource, counts):
    assert uses_gpus({"initContainers": [{"resources": {"limits": {resource: "1"}}}]}) == counts
    assert not uses_gpus({"containers": [{"resources": {"limits": {resource: "0"}}}]})


def test_a_pod_with_a_resource_claim_is_gpu_work():
    assert uses_gpus({"containers": [{}], "resourceClaims": [{"name": "gpu", "resourceClaimName": "one"}]})


def test_a_refused_toleration_names_its_taint_and_pool():
    taint = {"key": "dedicated", "effect": "NoSchedule"}
    patch = {"spec": {"daemonsets": {"tolerations": [{**taint, "operator": "Exists"}]}}}
    pools = {"p": {"node_selector": {"gpuready/pool": "p"}, "taints": [taint]}}
    message = found(edited(pooled(), "ClusterPolicy", "policy", patch, pools=pools))["disruption-refused"].message
    assert "to tolerate dedicated:NoSchedule of pool p," in message
