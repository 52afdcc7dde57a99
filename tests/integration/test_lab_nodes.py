"""The lab's nodes go down, reboot and fail to pull as real ones do."""

import pytest

from lab.api import ApiError
from lab.objects import deleting, dig, is_true, labels_of, new, running_deployment
from lab.standins.kubelet import Kubelet
from lab.standins.kubelet_node import boot_kernel, start_node, stop_node
from lab.standins.nfd import INSTANCE
from lab.standins.nfd_master import OPENSHIFT_RULE, PREFIX, RULE
from lab.standins.olm import subscribe
from tests.integration.lab_by_hand import until

NODES = [{"name": "plain"}]

pytestmark = pytest.mark.slow


def start_pod(lab, name, image="registry.example.com/app:1", **spec):
    until(lambda: lab.kube.get("v1", "ServiceAccount", "default", "default"))
    spec = {"nodeName": "plain", "containers": [{"name": "main", "image": image}], **spec}
    lab.kube.create(new("v1", "Pod", name, "default", spec=spec))
    return lambda: lab.kube.get("v1", "Pod", name, "default")


def test_a_node_that_is_down_never_finishes_with_its_pods(start_lab):
    lab = start_lab("openshift-aws", kind="hosted", nodes=NODES, delays={"taint-eviction": 0})
    ordinary, tolerant = start_pod(lab, "ordinary"), start_pod(lab, "tolerant", tolerations=[{"operator": "Exists"}])
    until(lambda: is_true(ordinary(), "Ready") and is_true(tolerant(), "Ready"))

    stop_node(lab.kube, "plain")
    until(lambda: deleting(ordinary()) and not is_true(tolerant(), "Ready"))
    taints = {(t["key"], t["effect"]) for t in lab.kube.get("v1", "Node", "plain")["spec"]["taints"]}
    assert taints == {("node.kubernetes.io/unreachable", effect) for effect in ("NoSchedule", "NoExecute")}
    with pytest.raises(ApiError, match=r"500: .*dial tcp"):
        lab.api.open("GET", f"{lab.api.path_of(tolerant())}/log")
    assert deleting(ordinary())
    assert not deleting(tolerant())

    start_node(lab.kube, "plain")
    until(lambda: ordinary() is None and is_true(tolerant(), "Ready"))
    boot_kernel(lab.kube, "plain", "5.14.0-570.60.1.el9_6.x86_64")
    until(lambda: tolerant() is None)


@pytest.mark.parametrize(("version", "keeps_the_cause"), [("4.20", True), ("4.18", False)])
def test_a_failed_pull_names_each_source(start_lab, version, keeps_the_cause):
    lab = start_lab("openshift-aws", kind="hosted", version=version, nodes=NODES)
    lab.standin(Kubelet).unreachable.add("quay.io")
    lab.faults.add("mirror-misses-source-times-out")
    mirrored, cut_off = start_pod(lab, "mirrored", "nvcr.io/nvidia/cuda:13"), start_pod(lab, "cut", "quay.io/a/b:1")

    def waiting():
        return dig(mirrored()["status"].get("containerStatuses", [{}])[0], "state", "waiting", default={})

    def events():
        return [event["message"] for event in lab.kube.items("v1", "Event", "default")]

    until(lambda: waiting().get("reason") == "ImagePullBackOff")
    assert ("Mirrors also failed" in waiting()["message"]) == keeps_the_cause
    until(lambda: any("manifest unknown]): nvcr.io" in text and text.endswith("i/o timeout") for text in events()))
    until(lambda: any("quay.io" in text and text.endswith("no such host") for text in events()))
    lab.faults.clear()
    until(lambda: is_true(mirrored(), "Ready"))
    assert not is_true(cut_off(), "Ready")


@pytest.mark.parametrize(("version", "copies"), [("4.18", 0), ("4.20", 1)])
def test_nfd_labels_unscanned_nodes_and_reads_its_configuration_once(start_lab, version, copies):
    hidden = {"name": "hidden", "taints": [{"key": "keep-off", "effect": "NoExecute"}]}
    lab = start_lab(
        "openshift-aws", kind="hosted", version=version, nodes=[*NODES, hidden, {"name": "gpu", "gpu": "L4"}]
    )
    subscribe(lab.kube, "nfd", "openshift-nfd", "redhat-operators")
    until(lambda: running_deployment(lab.kube, "nfd-controller-manager"))
    instance = lab.kube.create(new(*INSTANCE, "nfd", "openshift-nfd", spec={"prunerOnDelete": True}))
    reported = [{"feature": "kernel.version", "matchExpressions": {"nothing": {"op": "DoesNotExist"}}}]
    rules = [
        {"name": "always", "labels": {"example.com/always": "true"}},
        {"name": "reported", "labels": {"example.com/reported": "true"}, "matchFeatures": reported},
    ]
    rule = lab.kube.create(new(*OPENSHIFT_RULE, "rules", "openshift-nfd", spec={"rules": rules}))

    def given(node, prefix="example.com/"):
        return {key for key in labels_of(lab.kube.get("v1", "Node", node)) if key.startswith(prefix)}

    until(lambda: len(given("plain")) == len(given("gpu")) == 2 and given("hidden"))
    assert given("hidden") == {"example.com/always"}
    assert len(lab.kube.items(*RULE)) == copies

    config = "sources: {pci: {deviceClassWhitelist: ['03'], deviceLabelFields: [vendor]}}"
    lab.kube.patch(instance, {"spec": {"workerConfig": {"configData": config}}})
    until(lambda: config in str(lab.kube.items("v1", "ConfigMap", "openshift-nfd")))
    lab.kube.patch(rule, {"spec": {"rules": [*rules, {"name": "later", "labels": {"example.com/later": "true"}}]}})
    until(lambda: "example.com/later" in given("plain"))
    assert not given("gpu", f"{PREFIX}pci-10de"), "a running worker does not read its configuration again"
    for pod in lab.kube.items("v1", "Pod", "openshift-nfd"):
        if labels_of(pod).get("app") == "nfd-worker":
            lab.kube.delete(pod)
    until(lambda: given("gpu", f"{PREFIX}pci-10de"))

    lab.kube.delete(instance)
    until(lambda: not lab.kube.items(*INSTANCE) and not given("plain"))
    lab.kube.delete(rule)
    until(lambda: not lab.kube.items(*RULE))
