"""The lab's Kueue, JobSet and cert-manager keep the traps of the real ones."""

import pytest

from lab.api import ApiError
from lab.charts import helm_install
from lab.hardware import add_node
from lab.objects import dig, is_true, new, workload
from lab.standins.olm import subscribe
from tests.integration.lab_by_hand import until
from tests.integration.lab_requests import live, refusal

KUEUE = "kueue.x-k8s.io/v1beta2"
GPU = "example.com/gpu"
QUEUE = "kueue.x-k8s.io/queue-name"
TAINT = {"key": "pool", "value": "a", "effect": "NoSchedule"}


def cluster_queue(name, quotas, version=KUEUE, flavor="a", **spec):
    resources = [{"name": resource, "nominalQuota": quota} for resource, quota in quotas.items()]
    groups = [{"coveredResources": list(quotas), "flavors": [{"name": flavor, "resources": resources}]}]
    return new(version, "ClusterQueue", name, spec={"resourceGroups": groups, **spec})


def add_queue(lab, name, quotas, version=KUEUE, **spec):
    lab.api.create(cluster_queue(name, quotas, version, **spec))
    lab.api.create(new(version, "LocalQueue", name, "default", spec={"clusterQueue": name}))


def template(script, limits):
    container = {"name": "main", "image": "busybox", "command": ["sh", "-c", script], "resources": {"limits": limits}}
    return {"spec": {"restartPolicy": "Never", "containers": [container]}}


def submit(lab, name, queue, limits, script="sleep 600"):
    meta = {"labels": {QUEUE: queue}}
    return lab.api.create(new("batch/v1", "Job", name, "default", meta, spec={"template": template(script, limits)}))


def verdict(lab, job, version=KUEUE):
    """What Kueue last said of a job."""
    workloads = [w for w in lab.api.items(version, "Workload") if w["metadata"]["ownerReferences"][0]["name"] == job]
    said = [c for w in workloads for c in dig(w, "status", "conditions", default=[]) if c["type"] == "QuotaReserved"]
    return said[0]["message"] if said else ""


@pytest.mark.slow
def test_kueue_and_jobset_from_helm(start_lab):
    lab = start_lab("kubernetes", faults=["kueue-webhook-down"], delays={"kueue-webhook": 0})
    add_node(lab.kube, "gpu", labels={"pool": "a"}, taints=[TAINT], resources={GPU: 8})
    helm_install(lab, "jobset", "jobset-system")
    until(lambda: is_true(lab.api.get("apps/v1", "Deployment", "jobset-controller", "jobset-system"), "Available"))
    helm_install(lab, "kueue", "kueue-system")
    until(
        lambda: is_true(lab.api.get("apps/v1", "Deployment", "kueue-controller-manager", "kueue-system"), "Available")
    )

    flavor = new(KUEUE, "ResourceFlavor", "a", spec={"nodeLabels": {"pool": "a"}, "tolerations": [TAINT]})
    until(lambda: not refusal(lab, flavor).startswith("404"))  # a CRD can be served later than the pod is ready
    refused = refusal(lab, flavor)
    assert "mresourceflavor.kb.io" in refused
    assert "connection refused" in refused
    lab.faults.clear()
    until(lambda: not refusal(lab, flavor))

    swapped = cluster_queue("swapped", {"cpu": 1, GPU: 1})
    swapped["spec"]["resourceGroups"][0]["coveredResources"].reverse()
    assert "must match the name in coveredResources" in refusal(lab, swapped)

    add_queue(lab, "closed", {GPU: 4})
    add_queue(lab, "red", {GPU: 1}, namespaceSelector={}, cohortName="all")
    add_queue(lab, "blue", {GPU: 2}, namespaceSelector={}, cohortName="all")
    assert submit(lab, "outsider", "closed", {GPU: 1})["spec"]["suspend"]
    submit(lab, "with-cpu", "red", {GPU: 1, "cpu": "100m"})
    submit(lab, "huge", "red", {GPU: 4})
    borrower = submit(lab, "borrower", "red", {GPU: 3})
    until(lambda: "namespace doesn't match ClusterQueue selector" in verdict(lab, "outsider"))
    until(lambda: "resource cpu unavailable in ClusterQueue" in verdict(lab, "with-cpu"))
    until(lambda: "current podset request (4) > maximum capacity (3)" in verdict(lab, "huge"))
    until(lambda: dig(live(lab, borrower), "status", "ready"))
    assert any("cpu unavailable" in event["message"] for event in lab.api.items("v1", "Event", "default"))

    job = {"parallelism": 1, "completions": 1, "template": template("exit 0", {GPU: 1})}
    spec = {"replicatedJobs": [{"name": "worker", "replicas": 2, "template": {"spec": job}}]}
    jobset = lab.api.create(
        new("jobset.x-k8s.io/v1alpha2", "JobSet", "pair", "default", {"labels": {QUEUE: "blue"}}, spec=spec)
    )
    until(lambda: f"insufficient unused quota for {GPU} in flavor a, 2 more needed" in verdict(lab, "pair"))
    lab.api.delete(borrower)
    until(lambda: is_true(live(lab, jobset), "Completed"))

    job.update(backoffLimit=0, template=template("exit 3", {}))
    failing = lab.api.create(new("jobset.x-k8s.io/v1alpha2", "JobSet", "failing", "default", spec=spec))
    until(lambda: is_true(live(lab, failing), "Failed"))

    lab.api.create(new(KUEUE, "ResourceFlavor", "racked", spec={**flavor["spec"], "topologyName": "racks"}))
    add_queue(lab, "racked", {GPU: 8}, flavor="racked", namespaceSelector={})
    until(lambda: "TopologyNotFound" in str(lab.api.get(KUEUE, "ClusterQueue", "racked")))
    lab.api.create(new(KUEUE, "Topology", "racks", spec={"levels": [{"nodeLabel": "rack"}]}))
    placed = submit(lab, "placed", "racked", {GPU: 1}, "exit 0")
    until(lambda: "no topology domains at level: rack" in verdict(lab, "placed"))
    lab.api.patch(new("v1", "Node", "gpu"), {"metadata": {"labels": {"rack": "1"}}})
    until(lambda: is_true(live(lab, placed), "Complete"))

    served = workload(
        "Deployment", "served", "default", {"containers": template("sleep 600", {GPU: 1})["spec"]["containers"]}
    )
    served["metadata"]["labels"] = {QUEUE: "blue"}
    lab.api.create(served)
    until(lambda: is_true(live(lab, served), "Available"))  # only the flavor's toleration lets it onto the node

    lab.api.delete(flavor)
    assert live(lab, flavor)["metadata"]["finalizers"] == ["kueue.x-k8s.io/resource-in-use"]


@pytest.mark.slow
def test_red_hat_kueue_needs_cert_manager_and_the_namespace_label(start_lab):
    version = "kueue.x-k8s.io/v1beta1"
    lab = start_lab("openshift-aws", delays={"kueue-webhook": 0})
    lab.api.create(new("v1", "Namespace", "openshift-kueue-operator"))
    lab.kube.create(
        new(
            "operators.coreos.com/v1",
            "OperatorGroup",
            "openshift-kueue-operator-x7k2p",
            "openshift-kueue-operator",
            spec={},
        )
    )
    subscribe(lab.kube, "kueue-operator", "openshift-kueue-operator", "redhat-operators", channel="stable-v1.0")
    kueue = new(
        "kueue.openshift.io/v1", "Kueue", "cluster", spec={"config": {"integrations": {"frameworks": ["BatchJob"]}}}
    )
    until(lambda: not refusal(lab, kueue))
    until(lambda: "cert-manager is required" in str(live(lab, kueue)))
    subscribe(lab.kube, "openshift-cert-manager-operator", "cert-manager-operator", "redhat-operators")
    until(lambda: is_true(live(lab, kueue), "Available"))

    assert [v["version"] for v in lab.api.request("GET", "/apis/kueue.x-k8s.io")["versions"]] == ["v1beta1"]
    until(lambda: not refusal(lab, new(version, "ResourceFlavor", "a")))
    add_queue(lab, "team", {"cpu": 1}, version, namespaceSelector={})
    assert not submit(lab, "unmanaged", "team", {"cpu": 2}, "exit 0")["spec"]["suspend"]
    lab.api.patch(new("v1", "Namespace", "default"), {"metadata": {"labels": {"kueue.openshift.io/managed": "true"}}})
    job = submit(lab, "managed", "team", {"cpu": 1}, "exit 0")
    until(lambda: verdict(lab, "managed", version) == "Quota reserved in ClusterQueue team")
    until(lambda: is_true(live(lab, job), "Complete"))


@pytest.mark.slow
def test_kueues_refusals_finalizers_and_stopped_queues(start_lab):
    lab = start_lab("kubernetes", delays={"kueue-webhook": 0})
    api, in_use = lab.api, ["kueue.x-k8s.io/resource-in-use"]
    helm_install(lab, "kueue", "kueue-system")
    until(lambda: is_true(api.get("apps/v1", "Deployment", "kueue-controller-manager", "kueue-system"), "Available"))
    until(lambda: not refusal(lab, new(KUEUE, "ResourceFlavor", "a", spec={})))
    until(lambda: "Invalid value" in refusal(lab, new(KUEUE, "ResourceFlavor", "b", spec={"nodeLabels": {"a b": ""}})))
    no_values = {"matchExpressions": [{"key": "team", "operator": "In"}]}
    assert "Required value" in refusal(lab, cluster_queue("bad", {"cpu": 1}, namespaceSelector=no_values))
    api.create(new(KUEUE, "Topology", "hosts", spec={"levels": [{"nodeLabel": "kubernetes.io/hostname"}]}))
    placed = new(KUEUE, "ResourceFlavor", "t", spec={"nodeLabels": {"pool": "none"}, "topologyName": "hosts"})
    assert api.create(placed)["metadata"]["finalizers"] == in_use

    mixed = cluster_queue("mixed", {"cpu": 0}, namespaceSelector={})
    flavors = mixed["spec"]["resourceGroups"][0]["flavors"]
    flavors.append({"name": "t", "resources": [{"name": "cpu", "nominalQuota": 1}]})
    api.create(mixed)
    local = api.create(new(KUEUE, "LocalQueue", "mixed", "default", spec={"clusterQueue": "mixed"}))
    submit(lab, "ordinary", "mixed", {"cpu": "100m"})
    until(lambda: 'Flavor "t" supports only TopologyAwareScheduling' in verdict(lab, "ordinary"))
    api.patch(local, {"spec": {"stopPolicy": "Hold"}})
    until(lambda: verdict(lab, "ordinary") == "LocalQueue mixed is inactive")
    add_queue(lab, "placed", {"cpu": 1}, flavor="t", namespaceSelector={})
    submit(lab, "implied", "placed", {"cpu": "100m"})
    until(lambda: "excluded: nodeSelector" in verdict(lab, "implied"))

    add_queue(lab, "team", {"cpu": 1}, namespaceSelector={})
    queue, job = new(KUEUE, "ClusterQueue", "team"), submit(lab, "running", "team", {"cpu": "100m"})
    until(lambda: dig(live(lab, job), "status", "ready"))
    with pytest.raises(ApiError, match="field is immutable"):
        api.patch(job, {"metadata": {"labels": {QUEUE: "mixed"}}})
    api.patch(queue, {"spec": {"stopPolicy": "HoldAndDrain"}})
    until(lambda: is_true(live(lab, job), "Suspended") and not dig(live(lab, job), "status", "ready"))
    api.patch(queue, {"spec": {"stopPolicy": "None"}})
    until(lambda: dig(live(lab, job), "status", "ready"))
    assert [each["metadata"]["finalizers"] for each in api.items(KUEUE, "Workload")] == [in_use] * 3
    api.delete(queue)
    submit(lab, "late", "team", {"cpu": "100m"})
    until(lambda: verdict(lab, "late") == "ClusterQueue team is inactive")
    assert is_true(live(lab, queue), "Active")
    api.delete(job)
    until(lambda: not api.get(KUEUE, "ClusterQueue", "team"))
