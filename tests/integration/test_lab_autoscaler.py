"""The lab's autoscaler and MachineHealthChecks decide as the real ones do."""

import pytest

from lab.objects import annotations_of, condition, dig, labels_of, name_of, new, stamped
from lab.standins.machine_api import CAPACITY, MACHINE_SET, NAMESPACE
from lab.standins.machine_api_health import HEALTH_CHECK
from tests.integration import lab_by_hand as hand
from tests.integration.lab_by_hand import until

GPU, SLICE = "nvidia.com/gpu", "nvidia.com/mig-3g.40gb"
LABELLED = {"cluster-api/accelerator": "L40S"}
QUICK = {"autoscaler-scan": 0.2, "autoscaler-node-stable": 0}


def autoscaled(lab, pool, replicas, labels, least=0):
    hand.machine_set(lab, pool, "g6e.2xlarge", replicas, labels)
    until(lambda: annotations_of(lab.api.get(*MACHINE_SET, pool, NAMESPACE)))
    target = {"apiVersion": MACHINE_SET[0], "kind": "MachineSet", "name": pool}
    spec = {"minReplicas": least, "maxReplicas": 6, "scaleTargetRef": target}
    lab.api.create(new("autoscaling.openshift.io/v1beta1", "MachineAutoscaler", pool, NAMESPACE, spec=spec))
    until(lambda: f"{CAPACITY}/cpu" in annotations_of(lab.api.get(*MACHINE_SET, pool, NAMESPACE)))


def start_autoscaler(lab, **limits):
    lab.api.create(new("autoscaling.openshift.io/v1", "ClusterAutoscaler", "default", spec={"resourceLimits": limits}))


def advertise(lab, pool, resources):
    (node,) = until(lambda: hand.nodes(lab, pool))
    lab.api.patch(node, {"status": {"capacity": resources, "allocatable": resources}}, "status")


def submit(lab, pool, count, limits):
    container = {"name": "main", "image": "ubi9", "resources": {"limits": limits}}
    spec = {"nodeSelector": {"pool": pool}, "tolerations": [{"operator": "Exists"}], "containers": [container]}
    for index in range(count):
        lab.api.create(new("v1", "Pod", f"{pool}-{index}", "default", spec=spec))


def told(lab, prefix, words):
    events = lab.kube.items("v1", "Event")
    return any(each["involvedObject"]["name"].startswith(prefix) and words in each["message"] for each in events)


def sizes(lab, *pools):
    return [lab.api.get(*MACHINE_SET, pool, NAMESPACE)["spec"]["replicas"] for pool in pools]


@pytest.mark.slow
def test_from_zero_it_knows_only_the_annotations(start_lab):
    lab = start_lab("openshift-aws", delays=QUICK)
    for pool in ("whole", "sliced", "scratch"):
        autoscaled(lab, pool, 0, LABELLED, least=1)
    held = annotations_of(lab.api.get(*MACHINE_SET, "whole", NAMESPACE))
    capacity = [held[f"{CAPACITY}/{key}"] for key in ("cpu", "memory", "gpu-count", "gpu-type")]
    assert capacity == ["8", str(64 * 2**30), "1", GPU]
    submit(lab, "sliced", 1, {SLICE: 1})
    submit(lab, "scratch", 1, {GPU: 1, "ephemeral-storage": "1Gi"})
    start_autoscaler(lab, gpus=[{"type": "L40S", "min": 0, "max": 2}])
    until(lambda: told(lab, "sliced-", f"Insufficient {SLICE}") and told(lab, "scratch-", "Insufficient ephemeral"))

    submit(lab, "whole", 3, {GPU: 1})
    until(lambda: told(lab, "whole-", "max cluster L40S limit reached"))
    assert told(lab, "whole-", "pod triggered scale-up")
    assert sizes(lab, "whole", "sliced", "scratch") == [2, 0, 0]  # nothing brings a set up to its minimum


@pytest.mark.slow
def test_a_node_is_the_template_unless_it_has_the_label_and_no_whole_gpu(start_lab):
    lab = start_lab("openshift-aws", delays=QUICK)
    pools = {"shared": (LABELLED, GPU), "labelled": (LABELLED, SLICE), "bare": ({}, SLICE)}
    for pool, (labels, resource) in pools.items():
        autoscaled(lab, pool, 1, labels)
        advertise(lab, pool, {resource: "2"})
        submit(lab, pool, 4, {resource: 1})
    start_autoscaler(lab)
    until(lambda: told(lab, "labelled-", f"Insufficient {SLICE}") and told(lab, "bare-", "pod triggered"))
    until(lambda: told(lab, "shared-", "pod triggered"))
    assert sizes(lab, *pools) == [2, 1, 2]


def health_check(lab, pool, **spec):
    selector = {"matchLabels": {"machine.openshift.io/cluster-api-machineset": pool}}
    unready = [{"type": "Ready", "status": "False", "timeout": "1s"}]
    spec = {"selector": selector, "unhealthyConditions": unready, **spec}
    return lab.api.create(new(*HEALTH_CHECK, pool, NAMESPACE, spec=spec))


def names(lab, pool):
    return {name_of(machine) for machine in hand.machines(lab, pool)}


@pytest.mark.slow
def test_only_a_spot_machine_is_replaced_on_a_termination_notice(start_lab):
    lab = start_lab("openshift-aws")
    hand.machine_set(lab, "plain", "g6e.2xlarge")
    hand.machine_set(lab, "spot", "g6e.2xlarge", spotMarketOptions={})
    before = {}
    for pool in ("plain", "spot"):
        (node,) = until(lambda pool=pool: hand.nodes(lab, pool))
        before[pool] = names(lab, pool)
        notice = stamped([], [condition("Terminating", True, "TerminationRequested")])
        lab.api.patch(node, {"status": {"conditions": node["status"]["conditions"] + notice}}, "status")
    until(lambda: names(lab, "spot") and not names(lab, "spot") & before["spot"])
    assert told(lab, "spot-", "has been remediated")
    assert names(lab, "plain") == before["plain"]


@pytest.mark.parametrize("fault", ["vcpu-limit", "node-never-joins", "node-not-ready"])
@pytest.mark.slow
def test_a_users_check_replaces_machines_only_within_max_unhealthy(start_lab, fault):
    lab = start_lab("openshift-aws", faults=[fault])
    check = health_check(lab, "gpu", maxUnhealthy=0, nodeStartupTimeout="2s" if fault == "node-never-joins" else "0")
    hand.machine_set(lab, "gpu", "g6e.2xlarge")
    phase = {"vcpu-limit": "Failed", "node-never-joins": "Provisioned", "node-not-ready": "Running"}[fault]
    (first,) = until(lambda: [each for each in hand.machines(lab, "gpu") if dig(each, "status", "phase") == phase])
    until(lambda: told(lab, "gpu", "Remediation restricted"))
    assert "deletionTimestamp" not in lab.api.request("GET", lab.api.path_of(first))["metadata"]

    lab.api.patch(check, {"spec": {"maxUnhealthy": "100%"}})
    until(lambda: told(lab, name_of(first), "has been remediated") and name_of(first) not in names(lab, "gpu"))
    workers = [each for each in hand.machines(lab, "lab-x7k2p") if "worker" in labels_of(each).values()]
    assert not [each for each in workers if told(lab, name_of(each), "")]
