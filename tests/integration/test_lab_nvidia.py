"""The lab's GPU Operator upgrades drivers, and fails, as NVIDIA's does."""

import pytest

from lab.objects import condition, dig, is_true, labels_of, name_of, new, owner_of, selects, set_labels
from lab.standins.kubelet_node import boot_kernel, start_node, stop_node
from lab.standins.nfd import INSTANCE
from lab.standins.nvidia import DRIVER, POLICY
from lab.standins.nvidia_operands import DRIVER_POD
from lab.standins.nvidia_upgrade import free_slots
from lab.standins.nvidia_upgrade_node import DONE, REQUIRED, SKIP, STATE
from tests.integration import lab_by_hand as hand
from tests.integration.lab_by_hand import OPERATOR, until

OLD = {"repository": "nvcr.io/nvidia", "image": "driver", "version": "570.124.06"}
AUTOMATIC = {"autoUpgrade": True, "podDeletion": {}}


@pytest.mark.parametrize(
    ("others", "policy", "slots"),
    [
        ([(DONE, False, True)], {}, 1),
        ([(DONE, True, True)], {}, 0),
        ([(DONE, False, False)], {}, 0),
        ([(DONE, True, True)] + [(DONE, False, True)] * 2, {}, 1),
        ([("upgrade-failed", False, True)], {"maxUnavailable": "100%"}, 0),
        ([(DONE, True, True)], {"maxUnavailable": 2, "maxParallelUpgrades": 0}, 1),
        ([(DONE, True, True)], {"maxUnavailable": "100%", "maxParallelUpgrades": 0}, 2),
    ],
)
def test_cordoned_and_unready_nodes_use_up_the_slots(others, policy, slots):
    def node(state, cordoned, ready):
        status = {"conditions": [condition("Ready", ready)]}
        return new("v1", "Node", "n", "", {"labels": {STATE: state}}, spec={"unschedulable": cordoned}, status=status)

    assert free_slots([node(*row) for row in [*[(REQUIRED, False, True)] * 2, *others]], policy) == slots


class Stack:
    """OpenShift with GPU nodes `a`, `b` and so on, and the operators installed by hand."""

    def __init__(self, start_lab, gpus, channel="v26.7", version="4.20", faults=(), **policy):
        nodes = [{"name": name, "gpu": gpu} for name, gpu in zip("abc", gpus, strict=False)]
        self.lab = start_lab("openshift-aws", kind="hosted", nodes=nodes, version=version, faults=faults)
        self.kube, self.names = self.lab.kube, [node["name"] for node in nodes]
        hand.subscribe_both(self.lab, channel=channel)
        self.policy = hand.configure(self.lab, **{"driver": {**OLD, "upgradePolicy": AUTOMATIC}, **policy})

    def node(self, name):
        return self.kube.get("v1", "Node", name)

    def state(self, name):
        return labels_of(self.node(name)).get(STATE)

    def runs(self, name, version):
        return labels_of(self.node(name)).get("nvidia.com/cuda.driver-version.full") == version

    def cordon(self, name):
        self.kube.patch(self.node(name), {"spec": {"unschedulable": True}})

    def cordoned(self, name):
        return self.node(name)["spec"].get("unschedulable", False)

    def pod(self, name, labels=DRIVER_POD):
        pods = self.kube.items("v1", "Pod", OPERATOR)
        return next((p for p in pods if p["spec"].get("nodeName") == name and selects(labels, p)), None)

    def log(self, name, container, labels=DRIVER_POD):
        pod = self.pod(name, labels)
        statuses = dig(pod, "status", "containerStatuses", default=[])
        statuses = statuses + dig(pod, "status", "initContainerStatuses", default=[])
        ran = any(s["name"] == container and (s["started"] or s["restartCount"]) for s in statuses)
        return hand.log(self.lab, pod, container) if ran else ""

    def change(self, **spec):
        self.kube.patch(self.policy, {"spec": spec})

    def settled(self):
        until(lambda: all(self.state(n) == DONE and self.runs(n, OLD["version"]) for n in self.names))
        until(lambda: is_true(self.kube.items(*POLICY)[0], "Ready"))
        return self

    def workload(self, name, node, namespace=OPERATOR):
        container = {"name": "main", "image": "train:1", "resources": {"limits": {"nvidia.com/gpu": 1}}}
        until(lambda: self.node(node)["status"]["allocatable"].get("nvidia.com/gpu", "0") != "0")
        self.kube.create(new("v1", "Pod", name, namespace, spec={"nodeName": node, "containers": [container]}))
        until(lambda: is_true(self.kube.get("v1", "Pod", name, namespace), "Ready"))


@pytest.mark.slow
@pytest.mark.parametrize("channel", ["v25.3", "v26.7"])
def test_an_upgrade_can_be_gated_node_by_node(start_lab, channel):
    stack = Stack(start_lab, ["L4"] * 3, channel).settled()
    stack.cordon("a")
    for name in "ab":
        set_labels(stack.kube, stack.node(name), {SKIP: "true"})
    stack.change(driver={"version": "580.82.07"})
    until(lambda: all(stack.state(name) == REQUIRED for name in "abc"))

    stack.cordon("b")
    set_labels(stack.kube, stack.node("b"), {SKIP: None})
    until(lambda: stack.state("b") == DONE and stack.runs("b", "580.82.07"))
    assert not stack.cordoned("b"), "a cordon that came after upgrade-required is lifted"
    assert (stack.state("a"), stack.state("c")) == (REQUIRED, REQUIRED), "a is skipped, and takes the only slot"

    set_labels(stack.kube, stack.node("a"), {SKIP: None})
    until(lambda: stack.state("a") == DONE)
    assert stack.cordoned("a")
    stack.change(driver={"upgradePolicy": {"autoUpgrade": False}})
    until(lambda: not any(map(stack.state, "abc")))
    stack.cordon("c")
    stack.kube.delete(stack.pod("c"))
    until(lambda: stack.runs("c", "580.82.07") and not stack.cordoned("c"))


@pytest.mark.slow
def test_a_node_that_is_down_stops_every_upgrade_and_nfd(start_lab):
    stack = Stack(start_lab, ["L4"] * 2).settled()
    stop_node(stack.kube, "a")
    until(lambda: "ds is progressing" in str(stack.kube.items(*INSTANCE)))
    until(
        lambda: any(
            d["status"].get("numberMisscheduled")
            for d in stack.kube.items("apps/v1", "DaemonSet")
            if selects(DRIVER_POD, d)
        )
    )
    stack.change(driver={"version": "580.82.07"})
    until(lambda: "state-driver" in str(stack.kube.items(*POLICY)[0]["status"]))
    assert stack.state("b") == DONE
    start_node(stack.kube, "a")
    until(lambda: stack.runs("a", "580.82.07") and stack.runs("b", "580.82.07"))


@pytest.mark.slow
def test_a_restart_or_a_new_kernel_keeps_the_image(start_lab):
    stack = Stack(start_lab, ["L4"]).settled()
    stack.workload("train", "a")
    first = stack.pod("a")
    stack.change(daemonsets={"tolerations": [{"key": "other", "operator": "Exists"}]})
    until(lambda: (pod := stack.pod("a")) and name_of(pod) != name_of(first) and stack.state("a") == DONE)
    assert is_true(stack.kube.get("v1", "Pod", "train", OPERATOR), "Ready")

    boot_kernel(stack.kube, "a", "5.14.0-570.60.1.el9_6.x86_64", "9.6.20251125-0")
    until(lambda: "9.6.20251125-0" in str(stack.pod("a")) and is_true(stack.pod("a"), "Ready"))
    assert "570.60.1" in stack.log("a", "nvidia-driver-ctr")
    assert stack.pod("a")["spec"]["containers"][0]["image"] == first["spec"]["containers"][0]["image"]


@pytest.mark.slow
@pytest.mark.parametrize(("channel", "orphans"), [("v26.3", False), ("v26.7", True)])
def test_the_switch_to_nvidia_drivers(start_lab, channel, orphans):
    stack = Stack(start_lab, ["L4"], channel).settled()
    stack.change(driver={"useNvidiaDriverCRD": True})
    until(lambda: not (pod := stack.pod("a")) or not owner_of(pod))
    assert bool(stack.pod("a")) == orphans
    stack.kube.create(new(*DRIVER, "own", spec={**OLD, "version": "580.82.07"}))
    until(lambda: stack.runs("a", "580.82.07") and stack.state("a") == DONE)


@pytest.mark.slow
def test_operator_26_7_fails_on_a_v100_with_either_driver(start_lab):
    stack = Stack(start_lab, ["V100"], driver={})
    until(lambda: "could not insert 'nvidia': No such device" in stack.log("a", "nvidia-driver-ctr"))
    stack.change(driver=OLD)
    until(lambda: OLD["version"] in str(stack.kube.items("apps/v1", "DaemonSet", OPERATOR)))
    stack.kube.delete(stack.pod("a"))
    until(lambda: "busy or unavailable" in stack.log("a", "cuda-validation", {"app": "nvidia-cuda-validator"}))


@pytest.mark.slow
def test_the_runtime_hook_fails_on_openshift_4_18_22(start_lab):
    stack = Stack(start_lab, ["L4"], "v25.3", "4.18.22")
    until(lambda: "error executing hook" in str(stack.pod("a", {"app": "nvidia-operator-validator"})))
    assert "nvidia.com/gpu" not in stack.node("a")["status"]["allocatable"]


@pytest.mark.slow
def test_a_mig_change_logs_a_fatal_line_and_may_reboot(start_lab):
    manager = {"env": [{"name": "WITH_REBOOT", "value": "true"}]}
    stack = Stack(start_lab, ["A100-40GB"], faults=["mig-needs-reboot"], migManager=manager, mig={"strategy": "single"})
    set_labels(stack.kube, stack.settled().node("a"), {"nvidia.com/mig.config": "all-3g.20gb"})
    until(lambda: stack.node("a")["status"]["allocatable"].get("nvidia.com/gpu") == "2")
    assert stack.node("a")["status"]["nodeInfo"]["bootID"]
    log = stack.log("a", "nvidia-mig-manager", {"app": "nvidia-mig-manager"})
    assert log.index('level=fatal msg="Assertion failure') < log.index("Successfully updated")


@pytest.mark.slow
def test_mps_serves_one_user_and_one_share_at_a_time(start_lab):
    stack = Stack(start_lab, ["L4"], devicePlugin={"config": {"name": "sharing", "default": "mps"}})
    config = "{version: v1, sharing: {mps: {resources: [{name: nvidia.com/gpu, replicas: 4}]}}}"
    stack.kube.create(new("v1", "ConfigMap", "sharing", OPERATOR, data={"mps": config}))
    stack.settled().workload("theirs", "a", "default")
    stack.lab.delays["cuda"] = 0
    for name, count in (("ours", 1), ("two", 2)):
        container = {"name": "main", "image": hand.SAMPLE, "resources": {"limits": {"nvidia.com/gpu": count}}}
        spec = {"nodeName": "a", "restartPolicy": "Never", "containers": [container]}
        stack.kube.create(new("v1", "Pod", name, OPERATOR, spec=spec))

    def status(name):
        return stack.kube.get("v1", "Pod", name, OPERATOR)["status"]

    until(lambda: status("ours")["phase"] == "Running" and status("two")["phase"] == "Failed")
    assert "maximum request size for shared resources is 1" in status("two")["message"]
    stack.kube.delete(stack.kube.get("v1", "Pod", "theirs", "default"))
    until(lambda: status("ours")["phase"] == "Succeeded")


@pytest.mark.slow
@pytest.mark.parametrize(("channel", "state"), [("v25.3", "notReady"), ("v26.3", "disabled")])
def test_a_stray_nvidia_driver_competes_for_nodes_before_26_3(start_lab, channel, state):
    daemonsets = {"tolerations": [{"key": "other", "operator": "Exists"}], "rollingUpdate": {"maxUnavailable": ""}}
    stack = Stack(start_lab, ["L4"], channel, daemonsets=daemonsets).settled()
    assert "nvidia.com/gpu" not in {toleration["key"] for toleration in stack.pod("a")["spec"]["tolerations"]}
    stack.kube.create(new(*DRIVER, "stray", spec=OLD))
    until(lambda: dig(stack.kube.items(*DRIVER)[0], "status", "state") == state)
    assert bool(stack.pod(None)) == (state == "notReady"), "its pod waits for the node's own driver pod to go"
