"""Node Feature Discovery: Red Hat's operator, and the master that labels nodes."""

import functools
from typing import ClassVar

import yaml

from lab.api import Obj
from lab.hardware import Gpu, Hardware, hardware_of
from lab.objects import (
    annotations_of,
    condition,
    converge,
    deleting,
    dig,
    env_of,
    is_true,
    new,
    owned_by,
    running_deployment,
    set_finalizer,
    stamped,
    workload,
)
from lab.standin import Controller

INSTANCE = ("nfd.openshift.io/v1", "NodeFeatureDiscovery")
PREFIX = "feature.node.kubernetes.io/"
_OWN = "nfd.node.kubernetes.io/feature-labels"
_FINALIZER = "nfd-finalizer"
_AWS_VGA = Gpu("Amazon VGA", "1111", vendor="1d0f", pci_class="0300")
_OUTSIDE_CONTROL_PLANE = [
    {"matchExpressions": [{"key": "node-role.kubernetes.io/master", "operator": "DoesNotExist"}]},
    {"matchExpressions": [{"key": "node-role.kubernetes.io/worker", "operator": "Exists"}]},
]


def _relabel(controller: Controller, node: Obj, labels: dict[str, str]) -> None:
    """Set NFD's labels, and remove those that it set before."""
    stale = dict.fromkeys(PREFIX + name for name in annotations_of(node).get(_OWN, "").split(",") if name)
    meta = {
        "labels": stale | {PREFIX + k: v for k, v in labels.items()},
        "annotations": {_OWN: ",".join(sorted(labels)) or None},
    }
    controller.kube.patch(node, {"metadata": meta}, manager="nfd-master")


class NfdOperator(Controller):
    NAME = "nfd-operator"

    def reconcile(self) -> None:
        if operator := running_deployment(self.kube, "nfd-controller-manager"):
            image = env_of(operator["spec"]["template"]["spec"]["containers"][0])["NODE_FEATURE_DISCOVERY_IMAGE"]
            self.each(
                self.kube.items(*INSTANCE, operator["metadata"]["namespace"]), lambda cr: self._instance(cr, image)
            )

    def _instance(self, instance: Obj, image: str) -> None:
        if deleting(instance):
            for node in self.kube.items("v1", "Node") if dig(instance, "spec", "prunerOnDelete") else []:
                _relabel(self, node, {})
            set_finalizer(self.kube, instance, _FINALIZER, False)
            return
        set_finalizer(self.kube, instance, _FINALIZER, True)
        worker, _, master, collector = [converge(self.kube, obj, "nfd-operator") for obj in _operands(instance, image)]
        holding = _holding(worker, master, collector)
        conditions = [
            condition(kind, kind in holding, *holding.get(kind, ("ConditionNotBeingMetCurrently", "")))
            for kind in ("Available", "Upgradeable", "Progressing", "Degraded")
        ]
        conditions = stamped(dig(instance, "status", "conditions"), [{"message": "", **c} for c in conditions])
        self.kube.set_status(instance, {"conditions": conditions}, "nfd-operator")


def _holding(worker: Obj, master: Obj, collector: Obj) -> dict[str, tuple[str, str]]:
    """The conditions that are true, with reason and message. One unready worker anywhere keeps NFD unavailable."""
    status = worker.get("status", {})
    if not status.get("desiredNumberScheduled"):
        return {"Degraded": ("NFDWorkerDaemonSetDegraded", "number of desired nodes for scheduling is 0")}
    if not status.get("currentNumberScheduled"):
        return {"Degraded": ("NFDWorkerDaemonSetDegraded", "0 nodes have pods scheduled")}
    if status.get("numberReady") != status["desiredNumberScheduled"]:
        return {"Progressing": ("NFDWorkerDaemonSetProgressing", "ds is progressing")}
    for deployment, reason in ((master, "NFDMasterDeploymentDegraded"), (collector, "NFDGCDegraded")):
        if not dig(deployment, "status", "availableReplicas"):
            return {"Degraded": (reason, "number of available pods is 0")}
    return {"Available": ("AllInstanceComponentsAreDeployedSuccessfuly", ""), "Upgradeable": ("CanBeUpgraded", "")}


def _operands(instance: Obj, image: str) -> list[Obj]:
    operand, namespace = dig(instance, "spec", "operand", default={}), instance["metadata"]["namespace"]
    meta = {"ownerReferences": owned_by(instance)}

    def pod(name: str) -> Obj:
        return {"containers": [{"name": name, "image": operand.get("image") or image, "command": [name]}]}

    worker = pod("nfd-worker") | {
        "tolerations": [{"operator": "Exists", "effect": "NoSchedule"}, *operand.get("workerTolerations", [])],
        "nodeSelector": operand.get("workerNodeSelector", {}),
        "affinity": {
            "nodeAffinity": {
                "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": _OUTSIDE_CONTROL_PLANE}
            }
        },
        "volumes": [{"name": "nfd-worker-config", "configMap": {"name": "nfd-worker"}}],
    }
    config = {"nfd-worker-conf": dig(instance, "spec", "workerConfig", "configData", default="")}
    return [
        workload("DaemonSet", "nfd-worker", namespace, worker, meta=meta),
        new("v1", "ConfigMap", "nfd-worker", namespace, meta, data=config),
        *(workload("Deployment", name, namespace, pod(name), meta=meta) for name in ("nfd-master", "nfd-gc")),
    ]


@functools.cache
def pci_settings(config: str) -> tuple[list[str], list[str]]:
    """The device classes and label fields in a worker's configuration. Raises YAMLError."""
    pci = dig(yaml.safe_load(config), "sources", "pci", default={})
    asked = dig(pci, "deviceLabelFields", default=[])
    fields = [name for name in ("class", "vendor", "device") if name in asked] or ["class", "vendor"]
    return [str(c) for c in dig(pci, "deviceClassWhitelist", default=["03", "0b40", "12"])], fields


def features(hardware: Hardware, config: str, kernel: str) -> dict[str, str]:
    classes, fields = pci_settings(config)
    release = hardware.os_release
    if not release:
        system = {"ID": "ubuntu", "VERSION_ID": "24.04"}
    elif release.startswith("9."):
        system = {"ID": "rhel", "VERSION_ID": release[:3], "OSTREE_VERSION": release}
    else:
        system = {"ID": "rhcos", "VERSION_ID": f"4.{release[1:3]}", "OSTREE_VERSION": release}
    system["VERSION_ID.major"], system["VERSION_ID.minor"] = system["VERSION_ID"].split(".")
    labels = {"kernel-version.full": kernel, **{f"system-os_release.{key}": value for key, value in system.items()}}
    for device in {*hardware.gpus, *([_AWS_VGA] if hardware.instance_type else [])}:
        if device.pci_class.startswith(tuple(classes)):
            values = {"class": device.pci_class, "vendor": device.vendor, "device": device.device}
            labels[f"pci-{'_'.join(values[name] for name in fields)}.present"] = "true"
    return labels


def is_worker(container: Obj) -> bool:
    return container.get("command", [])[:1] == ["nfd-worker"]


class NfdMaster(Controller):
    """Labels each node that has a ready `nfd-worker`, however that was installed."""

    NAME = "nfd-master"
    DELAYS: ClassVar = {"nfd-scan": 0.1}

    def reconcile(self) -> None:
        pods = self.kube.items("v1", "Pod")
        self.each(
            [pod for pod in pods if is_worker(pod["spec"]["containers"][0]) and is_true(pod, "Ready")], self._label
        )

    def _label(self, pod: Obj) -> None:
        node = self.kube.get("v1", "Node", pod["spec"]["nodeName"])
        names = [volume["configMap"]["name"] for volume in pod["spec"].get("volumes", []) if "configMap" in volume]
        maps = [self.kube.get("v1", "ConfigMap", name, pod["metadata"]["namespace"]) for name in names]
        if node is None or deleting(pod) or None in maps or not self.elapsed("nfd-scan", pod["metadata"]["uid"]):
            return
        config = "".join(text for found in maps for text in dig(found, "data", default={}).values())
        try:
            _relabel(self, node, features(hardware_of(node), config, node["status"]["nodeInfo"]["kernelVersion"]))
        except yaml.YAMLError:
            return  # the worker reports it
