"""NVIDIA's GPU Operator: the controller only. What its pods do on a node is in `lab/programs`."""

import re
from collections import defaultdict
from typing import TYPE_CHECKING, ClassVar

from lab.api import Obj
from lab.objects import (
    condition,
    converge,
    deleting,
    dig,
    env_of,
    is_true,
    labels_of,
    name_of,
    new,
    owned_by,
    owner_of,
    running_deployment,
    selects,
    set_labels,
    stamped,
)
from lab.packages import version_key
from lab.programs.nvidia_mig import default_config
from lab.standin import Controller
from lab.standins.collector import Collector
from lab.standins.nvidia_operands import (
    DEFAULT_MIG_CONFIG,
    DEPLOY,
    DRIVER_POD,
    OPERANDS,
    OSTREE,
    OWNER,
    BadSpec,
    Operator,
    enabled,
    selector_of,
)
from lab.standins.nvidia_upgrade import ENABLED, Upgrades, incomplete, policy_of
from lab.standins.nvidia_upgrade_node import outdated

if TYPE_CHECKING:
    from lab.core import Lab

POLICY = ("nvidia.com/v1", "ClusterPolicy")
DRIVER = ("nvidia.com/v1alpha1", "NVIDIADriver")
_NFD = "feature.node.kubernetes.io/"
_GPU_LABELS = [f"{_NFD}pci-{shape}.present" for shape in ("10de", "0302_10de", "0300_10de")]
_PRESENT = "nvidia.com/gpu.present"
_MANAGER = "gpu-operator"


def add_gpu_operator(lab: "Lab") -> None:
    """It acts while a Deployment named `gpu-operator` runs, whether OLM or Helm made that."""
    lab.add(GpuOperator(lab))
    lab.add(Collector(lab))


class GpuOperator(Controller):
    NAME = "gpu-operator"
    DELAYS: ClassVar = {**Upgrades.DELAYS, "policy-reconcile": 0.3}

    def __init__(self, lab: "Lab") -> None:
        super().__init__(lab)
        self._upgrades = Upgrades(self)
        self._observed: object = None

    def reconcile(self) -> None:
        deployment = running_deployment(self.kube, "gpu-operator")
        policies = [policy for policy in self.kube.items(*POLICY) if not deleting(policy)] if deployment else []
        if not deployment or not policies:
            return
        # Any other policy is skipped, and gets no status.
        policy = min(policies, key=lambda p: ("status" not in p, p["metadata"]["creationTimestamp"]))
        # After a write, or under a new operator, the old status stands for a while, and nothing says that it is old.
        seen = tuple((obj["metadata"]["uid"], obj["metadata"]["generation"]) for obj in (policy, deployment))
        if seen != self._observed and "status" in policy and not self.elapsed("policy-reconcile", seen):
            return
        self._observed = seen
        operator = self._operator(deployment, policy)
        if conflicting := self.kube.items("nvidia.com/v1alpha1", "GPUCluster"):
            message = (
                f'conflicting GPUCluster resource "{name_of(conflicting[0])}" detected; ClusterPolicy and '
                "GPUCluster cannot co-exist"
            )
            self._report(operator, policy, "notReady", "ReconcileFailed", message)
            return
        namespace = self.kube.get("v1", "Namespace", "nvidia-gpu-operator")
        monitored = "openshift.io/cluster-monitoring"
        if namespace and operator.toolkits is not None and monitored not in labels_of(namespace):
            set_labels(self.kube, namespace, {monitored: "true"}, _MANAGER)
        self.each(self.kube.items("v1", "Node"), lambda node: self._label(node, policy))
        nodes = [node for node in self.kube.items("v1", "Node") if labels_of(node).get(_PRESENT) == "true"]
        drivers = [driver for driver in self.kube.items(*DRIVER) if not deleting(driver)]
        self.each(nodes, lambda node: self._annotate(operator, drivers, node))
        self._policy(operator, nodes)
        self._pools(operator, drivers, nodes)
        if operator.pools_upgrade_apart:
            self._upgrades.adopt_orphans(operator)
        self._upgrades.advance(operator, drivers)

    def _annotate(self, operator: Operator, drivers: list[Obj], node: Obj) -> None:
        """Tell the node's driver manager whether to leave evictions to the upgrade controller."""
        managed = operator.uses_pools or enabled(operator.policy, "driver")
        automatic = managed and policy_of(operator, drivers, node).get("autoUpgrade")
        self.kube.patch(node, {"metadata": {"annotations": {ENABLED: "true" if automatic else None}}}, manager=_MANAGER)

    def _operator(self, deployment: Obj, policy: Obj) -> Operator:
        container = deployment["spec"]["template"]["spec"]["containers"][0]
        named = re.search(r"v(\d+\.\d+\.\d+)", labels_of(deployment).get("olm.owner", container["image"]))
        toolkits = None
        if self.kube.get("config.openshift.io/v1", "ClusterVersion", "version"):
            stream = self.kube.get("image.openshift.io/v1", "ImageStream", "driver-toolkit", "openshift")
            toolkits = {tag["name"]: tag["from"]["name"] for tag in dig(stream, "spec", "tags", default=[])}
        version = version_key(named[1]) if named else (26, 7, 0)
        return Operator(deployment["metadata"]["namespace"], version, env_of(container), policy, toolkits)

    def _label(self, node: Obj, policy: Obj) -> None:
        held = labels_of(node)
        has_gpu = any(held.get(label) == "true" for label in _GPU_LABELS)
        if not has_gpu and held.get(_PRESENT) != "true":
            return
        names = {"driver", *(operand.label for operand in OPERANDS)}
        labels: dict[str, str | None] = {_PRESENT: str(has_gpu).lower()}
        if not has_gpu or held.get(f"{DEPLOY}operands") == "false" or _runs_virtual_machines(node, policy):
            labels |= dict.fromkeys(DEPLOY + name for name in names)
        else:
            mig = held.get("nvidia.com/mig.capable") == "true"
            labels |= {
                DEPLOY + name: "true"
                for name in names
                if not held.get(DEPLOY + name) and (mig or name != "mig-manager")
            }
            if (
                mig
                and "nvidia.com/mig.config" not in held
                and dig(policy, "spec", "migManager", "config", "default") == "all-disabled"
            ):
                labels["nvidia.com/mig.config"] = "all-disabled"
        set_labels(self.kube, node, labels, _MANAGER)

    def _policy(self, operator: Operator, nodes: list[Obj]) -> None:
        policy, state = operator.policy, "state-driver"
        wanted: dict[str, list[Obj]] = defaultdict(list)
        try:
            if enabled(policy, "driver") and not operator.uses_pools:
                wanted[state] = _drivers(operator, policy, nodes)
            for operand in OPERANDS if nodes else []:
                state = operand.state
                if enabled(policy, operand.key):
                    wanted[state].append(operator.operand(operand))
        except BadSpec as error:
            self._report(operator, policy, "notReady", "ReconcileFailed", f"Failed to reconcile {state}: {error}")
            return
        if enabled(policy, "migManager") and dig(policy, "spec", "migManager", "config", "name") in (
            None,
            "",
            DEFAULT_MIG_CONFIG,
        ):
            meta = {"ownerReferences": owned_by(policy)}
            self.kube.ensure(
                new(
                    "v1",
                    "ConfigMap",
                    DEFAULT_MIG_CONFIG,
                    operator.namespace,
                    meta,
                    data={"config.yaml": default_config()},
                ),
                _MANAGER,
            )
        waiting = [name for name, daemon_sets in wanted.items() if not self._deploy(operator, daemon_sets)]
        self._prune(operator, policy, [d for found in wanted.values() for d in found], drivers_only=not nodes)
        self._summarize(operator, nodes, waiting)

    def _summarize(self, operator: Operator, nodes: list[Obj], waiting: list[str]) -> None:
        policy = operator.policy
        reasons = [f"states not ready: [{' '.join(waiting)}]"] if waiting else []
        if operator.pools_upgrade_apart and incomplete(nodes):
            reasons.append("NVIDIADriver upgrade has not completed")
            reasons.append("one or more NVIDIADriver-owned Nodes are marked pending, in-progress, or failed")
        if reasons:
            message = ("; " if operator.version >= (26, 7) else ", ").join(["ClusterPolicy is not ready", *reasons])
            self._report(operator, policy, "notReady", "OperandNotReady", message)
        elif nodes:
            self._report(
                operator,
                policy,
                "ready",
                "Reconciled",
                "ClusterPolicy is ready as all resources have been successfully reconciled",
            )
        elif any(label.startswith(_NFD) for node in self.kube.items("v1", "Node") for label in labels_of(node)):
            self._report(
                operator,
                policy,
                "ready",
                "NoGPUNodes",
                "No GPU node found, watching for new nodes to join the cluster.",
            )
        else:
            self._report(operator, policy, "ready", "NFDLabelsMissing", "No NFD labels found")

    def _pools(self, operator: Operator, drivers: list[Obj], nodes: list[Obj]) -> None:
        """NVIDIADrivers. Overlap is judged on the nodes that exist now."""
        owners = {}
        for node in nodes if drivers else []:
            matching = [d for d in drivers if selects(selector_of(d), node)]
            owners[name_of(node)] = [
                name_of(d) for d in [d for d in matching if not d["spec"].get("default")] or matching
            ]
        for driver in drivers:
            name = name_of(driver)
            own = [node for node in nodes if name in owners[name_of(node)]]
            if operator.version >= (26, 3) and not operator.uses_pools:
                self._report(
                    operator, driver, "disabled", "Reconciled", "useNvidiaDriverCRD is not enabled in ClusterPolicy"
                )
            elif shared := next((name_of(node) for node in own if len(owners[name_of(node)]) > 1), None):
                message = (
                    f"conflicting NVIDIADriver NodeSelectors found for resource: {name}, nodeSelector: "
                    f"{selector_of(driver)}"
                )
                if operator.version >= (26, 7):
                    message = f"multiple NVIDIADrivers match the same node {shared}: [{' '.join(owners[shared])}]"
                self._report(operator, driver, "notReady", "ConflictingNodeSelector", message)
            else:
                self._pool(operator, driver, own)

    def _pool(self, operator: Operator, driver: Obj, nodes: list[Obj]) -> None:
        if operator.version >= (26, 7):
            for node in nodes:
                self._annotate(operator, [driver], set_labels(self.kube, node, {OWNER: name_of(driver)}, _MANAGER))
            driver = {
                **driver,
                "spec": {**driver["spec"], "nodeSelector": {**selector_of(driver), OWNER: name_of(driver)}},
            }
        try:
            wanted = _drivers(operator, driver, nodes)
        except BadSpec as error:
            self._report(operator, driver, "notReady", "ReconcileFailed", f"Error syncing state state-driver: {error}")
            return
        self._prune(operator, driver, wanted, drivers_only=True)
        if self._deploy(operator, wanted):
            self._report(operator, driver, "ready", "Reconciled", "All resources have been successfully reconciled")
        else:
            self._report(operator, driver, "notReady", "DriverNotReady", "Waiting for driver pod to be ready")

    def _deploy(self, operator: Operator, daemon_sets: list[Obj]) -> bool:
        live = [converge(self.kube, daemon_set, _MANAGER) for daemon_set in daemon_sets]
        return all(self._ready(operator, daemon_set) for daemon_set in live)

    def _ready(self, operator: Operator, daemon_set: Obj) -> bool:
        """One that wants no pods counts as ready, even when it is new. Before 26.7, so does one yet to roll."""
        status = daemon_set.get("status", {})
        wanted = status.get("desiredNumberScheduled")
        if not wanted or status.get("numberUnavailable"):
            return not wanted
        if not selects(DRIVER_POD, daemon_set):
            if operator.version < (26, 7) and daemon_set["spec"]["updateStrategy"]["type"] != "OnDelete":
                return True
            observed = status.get("observedGeneration") == daemon_set["metadata"]["generation"]
            return observed and status.get("updatedNumberScheduled") == wanted
        pods = [p for p in self.kube.items("v1", "Pod") if owner_of(p).get("uid") == daemon_set["metadata"]["uid"]]
        return all(is_true(pod, "Ready") and not outdated(pod, daemon_set) for pod in pods)

    def _prune(self, operator: Operator, owner: Obj, wanted: list[Obj], drivers_only: bool) -> None:
        names = set(map(name_of, wanted))
        for live in self.kube.items("apps/v1", "DaemonSet", operator.namespace):
            unwanted = owner_of(live).get("uid") == owner["metadata"]["uid"] and name_of(live) not in names
            if unwanted and not deleting(live) and (selects(DRIVER_POD, live) or not drivers_only):
                # From 26.7 the policy's driver pods outlive the switch to NVIDIADrivers, until each node's turn.
                kept = operator.pools_upgrade_apart and owner is operator.policy and selects(DRIVER_POD, live)
                self.kube.delete(live, propagationPolicy="Orphan" if kept else "Background")

    def _report(self, operator: Operator, obj: Obj, state: str, reason: str, message: str) -> None:
        """There is no observedGeneration, and a failure's detail is on the Error condition."""
        if state == "ready":
            conditions = [condition("Ready", True, reason, message), condition("Error", False, "Ready")]
        else:
            conditions = [condition("Ready", False, "Error"), condition("Error", True, reason, message)]
        conditions = stamped(dig(obj, "status", "conditions"), [{"message": "", **c} for c in conditions])
        self.kube.set_status(obj, {"state": state, "namespace": operator.namespace, "conditions": conditions}, _MANAGER)


def _runs_virtual_machines(node: Obj, policy: Obj) -> bool:
    """Whether the node's GPUs go to virtual machines, so that it loses the driver and the other operands."""
    sandbox = dig(policy, "spec", "sandboxWorkloads", default={})
    workload = labels_of(node).get("nvidia.com/gpu.workload.config", sandbox.get("defaultWorkload"))
    return bool(sandbox.get("enabled")) and workload in ("vm-passthrough", "vm-vgpu")


def _drivers(operator: Operator, owner: Obj, nodes: list[Obj]) -> list[Obj]:
    release = f"{_NFD}system-os_release"
    systems = {
        labels.get(OSTREE, ""): labels.get(f"{release}.ID", "") + labels.get(f"{release}.VERSION_ID", "")
        for labels in map(labels_of, nodes)
    }
    return [operator.driver(owner, os_tag, rhcos) for rhcos, os_tag in systems.items()]
