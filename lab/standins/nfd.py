"""Red Hat's Node Feature Discovery operator."""

from lab.api import Obj
from lab.objects import (
    condition,
    converge,
    deleting,
    dig,
    env_of,
    labels_of,
    name_of,
    new,
    owned_by,
    owner_of,
    running_deployment,
    set_finalizer,
    stamped,
    workload,
)
from lab.packages import version_key
from lab.standin import Controller
from lab.standins.nfd_master import OPENSHIFT_RULE, RULE, relabel, serves_upstream_rules

INSTANCE = ("nfd.openshift.io/v1", "NodeFeatureDiscovery")
_FINALIZER = "nfd-finalizer"
_CONTROL_PLANE = [
    {"key": f"node-role.kubernetes.io/{role}", "operator": "Equal", "effect": "NoSchedule"}
    for role in ("master", "control-plane")
]
_OPERAND_SINCE = {"workerTolerations": (4, 19), "workerNodeSelector": (4, 20)}
_OUTSIDE_CONTROL_PLANE = [
    {"matchExpressions": [{"key": "node-role.kubernetes.io/master", "operator": "DoesNotExist"}]},
    {"matchExpressions": [{"key": "node-role.kubernetes.io/worker", "operator": "Exists"}]},
]


class NfdOperator(Controller):
    NAME = "nfd-operator"

    def reconcile(self) -> None:
        sources = {rule["metadata"]["uid"] for rule in self.kube.items(*OPENSHIFT_RULE)}
        copies = [rule for rule in self.kube.items(*RULE) if owner_of(rule).get("apiVersion") == OPENSHIFT_RULE[0]]
        self.each([rule for rule in copies if owner_of(rule)["uid"] not in sources], self.kube.delete)  # the collector
        if operator := running_deployment(self.kube, "nfd-controller-manager"):
            image = env_of(operator["spec"]["template"]["spec"]["containers"][0])["NODE_FEATURE_DISCOVERY_IMAGE"]
            self.each(
                self.kube.items(*INSTANCE, operator["metadata"]["namespace"]), lambda cr: self._instance(cr, image)
            )
            if self._release() >= (4, 19) and serves_upstream_rules(self.kube):
                self.each(self.kube.items(*OPENSHIFT_RULE), self._copy)

    def _release(self) -> tuple[int, ...]:
        cluster = self.kube.get("config.openshift.io/v1", "ClusterVersion", "version")
        return version_key(dig(cluster, "status", "desired", "version"))

    def _copy(self, rule: Obj) -> None:
        """From 4.19 each rule of Red Hat's kind gets a copy of upstream's, without its labels."""
        meta = {"ownerReferences": owned_by(rule)}
        copy = new(*RULE, name_of(rule), rule["metadata"]["namespace"], meta, spec=rule.get("spec", {}))
        converge(self.kube, copy, "nfd-operator")

    def _instance(self, instance: Obj, image: str) -> None:
        if deleting(instance):
            for obj in _operands(instance, image, self._release()):
                if live := self.kube.get(obj["apiVersion"], obj["kind"], name_of(obj), obj["metadata"]["namespace"]):
                    self.kube.delete(live)
            if dig(instance, "spec", "prunerOnDelete"):
                pods = self.kube.items("v1", "Pod", instance["metadata"]["namespace"])
                if any(labels_of(pod).get("app") == "nfd-master" and not deleting(pod) for pod in pods):
                    return
                for node in self.kube.items("v1", "Node"):
                    relabel(self.kube, node, {})
            set_finalizer(self.kube, instance, _FINALIZER, False)
            return
        set_finalizer(self.kube, instance, _FINALIZER, True)
        operands = _operands(instance, image, self._release())
        worker, _, master, collector = [converge(self.kube, obj, "nfd-operator") for obj in operands]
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


def _operands(instance: Obj, image: str, release: tuple[int, ...]) -> list[Obj]:
    given, namespace = dig(instance, "spec", "operand", default={}), instance["metadata"]["namespace"]
    operand = {key: value for key, value in given.items() if release >= _OPERAND_SINCE.get(key, ())}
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
    master = pod("nfd-master") | {"tolerations": [*_CONTROL_PLANE, *operand.get("masterTolerations", [])]}
    shared = {**meta, "labels": {"app": "nfd"}}
    return [
        workload("DaemonSet", "nfd-worker", namespace, worker, meta=shared),
        new("v1", "ConfigMap", "nfd-worker", namespace, meta, data=config),
        workload("Deployment", "nfd-master", namespace, master, meta=meta),
        workload("Deployment", "nfd-gc", namespace, pod("nfd-gc"), meta=shared),
    ]
