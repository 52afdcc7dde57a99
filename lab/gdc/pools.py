"""GDC's controllers: a Cluster's node pools become Nodes on the user cluster.

A Node names its pool in the label `baremetal.cluster.gke.io/node-pool`, as Google's air-gapped guide "Isolate your
workloads in dedicated node pools" shows. Each node, those of the control plane too, takes a /24 of the pod range; a
pool that finds none left stays reconciling.
"""

from typing import ClassVar

from lab.api import Obj
from lab.cache import Cache
from lab.core import Lab
from lab.gdc import machines
from lab.gdc.management import CLUSTER, scheme_of
from lab.hardware import Hardware, add_node, hardware_of
from lab.objects import condition, dig, digest, is_true, labels_of, name_of, now, stamped
from lab.standin import Controller

POOL_LABEL = "baremetal.cluster.gke.io/node-pool"
CONTROL_PLANE = "node-role.kubernetes.io/control-plane"


class GdcPools(Controller):
    """`self.kube` is the user cluster, and `self.management` the management API server."""

    NAME = "gdc-pools"
    FAULTS: ClassVar = {"stalled-pool": "no further GPU machine starts, and its pool reports stalled nodes"}
    DELAYS: ClassVar = {"gdc-machine": 0.5, "gdc-gpu": 0.3}

    def __init__(self, lab: Lab, management: Cache, name: str, namespace: str) -> None:
        super().__init__(lab)
        self.management = management
        self._cluster = (name, namespace)

    def reconcile(self) -> None:
        self.wake_in(0.1)  # nothing else wakes it for a change on the management API server
        cluster = self.management.get(*CLUSTER, *self._cluster) or {}
        pools = dig(cluster, "spec", "nodePools", default=[])
        wanted = {name for pool in pools for name in self._names(pool)}
        for node in self.kube.items("v1", "Node"):
            if CONTROL_PLANE not in labels_of(node) and POOL_LABEL in labels_of(node) and name_of(node) not in wanted:
                self.kube.delete(node)
        if cluster:
            self._report(cluster, [self._pool(cluster, pool) for pool in pools])

    def boot(self, pool: Obj) -> None:
        """Register a CPU pool's nodes at once."""
        for name in self._names(pool):
            self._register(name, pool)

    def _names(self, pool: Obj) -> list[str]:
        identity = [pool["name"], pool["machineTypeName"], scheme_of(pool)]
        return [f"vm-{digest([*identity, index])[:8]}" for index in range(pool.get("nodeCount", 0))]

    def _register(self, name: str, pool: Obj) -> None:
        labels = {**pool.get("labels", {}), POOL_LABEL: pool["name"], "node-role.kubernetes.io/worker": ""}
        add_node(self.kube, name, machines.hardware(pool["machineTypeName"]), labels, pool.get("taints", []))

    def _node(self, cluster: Obj, pool: Obj, name: str) -> str:
        """Bring one node forward, and return the field of the pool's status that counts it."""
        node = self.kube.get("v1", "Node", name)
        if node is None:
            if not self.elapsed("gdc-machine", name, cluster["metadata"]["generation"]):
                return "reconcilingNodes"
            if self.fault("stalled-pool") and (machines.hardware(pool["machineTypeName"]) or Hardware()).gpus:
                return "stalledNodes"
            if len(self.kube.items("v1", "Node")) < 2 ** (24 - cluster["spec"]["clusterNetwork"]["podCIDRSize"]):
                self._register(name, pool)
            return "reconcilingNodes"
        if counts := {key: str(n) for key, n in machines.resources(hardware_of(node), scheme_of(pool)).items()}:
            if not self.elapsed("gdc-gpu", node["metadata"]["uid"]):
                return "reconcilingNodes"
            if not counts.items() <= node["status"]["capacity"].items():  # the kubelet may lower `allocatable`
                self.kube.set_status(node, {"capacity": counts, "allocatable": counts}, "kubelet")
        return "readyNodes" if is_true(node, "Ready") else "unknownNodes"

    def _pool(self, cluster: Obj, pool: Obj) -> Obj:
        states = [self._node(cluster, pool, name) for name in self._names(pool)]
        counts = {key: states.count(key) for key in ("readyNodes", "reconcilingNodes", "stalledNodes", "unknownNodes")}
        statuses = dig(cluster, "status", "workerNodePoolStatuses", default=[])
        old: Obj = next((status for status in statuses if status["name"] == pool["name"]), {})
        ready = counts["readyNodes"] == len(states)
        conditions = [
            condition("Ready", ready, "NodepoolReady" if ready else "NodepoolNotReady"),
            condition("Reconciling", not ready, "ReconciliationCompleted" if ready else "ReconciliationInProgress"),
        ]
        if counts["stalledNodes"]:
            message = f"no host has free GPUs for a virtual machine of type {pool['machineTypeName']}"
            conditions.append(condition("VirtualMachineReady", False, "ErrorUnschedulable", message))
        status = {"name": pool["name"], **counts, "conditions": self._observed(cluster, old, conditions)}
        status["kubernetesVersion"] = cluster["spec"]["initialVersion"]["kubernetesVersion"]
        first_ready = old.get("readyTimestamp") or (ready and now())
        return status | ({"readyTimestamp": first_ready} if first_ready else {})

    def _observed(self, cluster: Obj, old: Obj, conditions: list[Obj]) -> list[Obj]:
        generation = {"observedGeneration": cluster["metadata"]["generation"]}
        return stamped(old.get("conditions"), [{"message": "", **held, **generation} for held in conditions])

    def _report(self, cluster: Obj, pools: list[Obj]) -> None:
        ready = all(is_true({"status": pool}, "Ready") for pool in pools)
        reason = "ReconciliationCompleted" if ready else "ReconciliationInProgress"
        conditions = [condition("Ready", ready, reason), condition("Reconciling", not ready, reason)]
        status = {
            "clusterState": "Running" if ready else "Reconciling",
            "conditions": self._observed(cluster, cluster.get("status", {}), conditions),
            "workerNodePoolStatuses": pools,
        }
        self.management.set_status(cluster, status, "cluster-controller")
