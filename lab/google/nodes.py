"""The Nodes of GKE's node pools, their GPU drivers, and the cluster autoscaler.

A GPU node is Ready first, and advertises `nvidia.com/gpu` after the delay `gke-driver`: slices and time-shared units
under that one name. An autoscaled pool grows by one node at a time for a pod that cannot be scheduled. As on GKE, it
is not raised to its minimum. The lab never shrinks one.

A recreated machine's Node is down until the new machine asks to join. Then the Node and its pods are deleted, as by
cloud-provider-gcp's gcp-controller-manager when the instance ID behind a name has changed, and a new Node registers.
"""

import copy
from dataclasses import replace
from typing import ClassVar

from lab.api import Obj
from lab.core import Lab
from lab.google.calls import PROJECT
from lab.google.capacity import Group, reserved
from lab.google.catalog import ACCELERATORS, SHAPES
from lab.google.cloud import Google
from lab.hardware import GPUS, Hardware, add_node
from lab.objects import condition, digest, is_over, labels_of, name_of, stamped
from lab.programs import devices_of
from lab.standin import StandIn
from lab.standins.kubelet_node import is_down, stop_node

GKE = "cloud.google.com/"
GPU = "nvidia.com/gpu"
_EFFECTS = {"NO_SCHEDULE": "NoSchedule", "PREFER_NO_SCHEDULE": "PreferNoSchedule", "NO_EXECUTE": "NoExecute"}
_DRIVERS = {"DEFAULT": "580.105.08", "LATEST": "580.126.09"}
_MODELS = {
    "nvidia-tesla-t4": "T4",
    "nvidia-l4": "L4",
    "nvidia-tesla-a100": "A100-40GB",
    "nvidia-a100-80gb": "A100-80GB",
    "nvidia-h100-80gb": "H100-80GB",
    "nvidia-h100-mega-80gb": "H100-80GB",
    "nvidia-h200-141gb": "H200",
    "nvidia-b200": "B200",
}


def _gpu(pool: Obj) -> Obj:
    return next(iter(pool["config"].get("accelerators", [])), {})


def _driver(gpu: Obj) -> str:
    return gpu.get("gpuDriverInstallationConfig", {}).get("gpuDriverVersion", "")


def _units(pool: Obj) -> int:
    gpu = _gpu(pool)
    if _driver(gpu) not in _DRIVERS:
        return 0
    slices = ACCELERATORS[gpu["acceleratorType"]].get(gpu.get("gpuPartitionSize", ""), 1)
    return int(gpu["acceleratorCount"]) * slices * int(gpu.get("gpuSharingConfig", {}).get("maxSharedClientsPerGpu", 1))


def _labels(group: Group) -> dict[str, str]:
    config, gpu = group.pool["config"], _gpu(group.pool)
    sharing = gpu.get("gpuSharingConfig", {})
    own = {
        "gke-nodepool": group.pool["name"],
        "gke-os-distribution": "cos" if config["imageType"].startswith("COS") else "ubuntu",
        "gke-container-runtime": "containerd",
        "gke-boot-disk": config["diskType"],
        "gke-provisioning": "spot" if config.get("spot") else "standard",
        "gke-spot": config.get("spot") and "true",
        "gke-flex-start": config.get("flexStart") and "true",
        "machine-family": config["machineType"].partition("-")[0],
        "reservation-name": reserved(config)[0],
        "gke-gpu": gpu and "true",
        "gke-accelerator": gpu.get("acceleratorType"),
        "gke-gpu-driver-version": _driver(gpu) in _DRIVERS and _driver(gpu).lower(),
        "gke-gpu-partition-size": gpu.get("gpuPartitionSize"),
        "gke-gpu-sharing-strategy": sharing.get("gpuSharingStrategy", "").lower().replace("_", "-"),
        "gke-max-shared-clients-per-gpu": sharing.get("maxSharedClientsPerGpu"),
    }
    return {
        **config.get("labels", {}),
        **{GKE + key: value for key, value in own.items() if value},
        "kubernetes.io/os": "linux",
        "node.kubernetes.io/instance-type": config["machineType"],
        "topology.kubernetes.io/region": group.zone[:-2],
        "topology.kubernetes.io/zone": group.zone,
        "topology.gke.io/zone": group.zone,
    }


def _taints(pool: Obj) -> list[Obj]:
    taints = [taint | {"effect": _EFFECTS[taint["effect"]]} for taint in pool["config"]["taints"]]
    queued = {"key": f"{GKE}gke-queued", "value": "true", "effect": "NoSchedule"}
    return taints + ([queued] if pool.get("queuedProvisioning", {}).get("enabled") else [])


def _tolerates(toleration: Obj, taint: Obj) -> bool:
    return (
        toleration.get("key") in (None, taint["key"])
        and toleration.get("effect") in (None, taint["effect"])
        and (toleration.get("operator") == "Exists" or toleration.get("value", "") == taint.get("value", ""))
    )


def _would_fit(pod: Obj, group: Group) -> bool:
    spec = pod["spec"]
    barriers = [taint for taint in _taints(group.pool) if taint["effect"] != "PreferNoSchedule"]
    return (
        any(c.get("reason") == "Unschedulable" for c in pod["status"].get("conditions", []))
        and "affinity" not in spec
        and spec.get("nodeSelector", {}).items() <= _labels(group).items()
        and sum(devices_of(container).get(GPU, 0) for container in spec["containers"]) <= _units(group.pool)
        and all(any(_tolerates(held, taint) for held in spec.get("tolerations", [])) for taint in barriers)
    )


class GkeNodes(StandIn):
    NAME = "gke-nodes"
    DELAYS: ClassVar = {"gke-node-boot": 0.2, "gke-driver": 1.0, "gke-scale-up": 1.0}

    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self._given: dict[str, tuple[dict[str, str], list[Obj]]] = {}  # each node's labels and taints from its pool
        self._recreated: dict[str, int] = {}  # each machine's count in `Group.recreated` when it last registered

    def reconcile(self) -> None:
        google = self.lab.standin(Google)
        with google.lock:
            groups = [
                replace(
                    g,
                    pool=copy.deepcopy(g.pool),
                    instances=dict(g.instances),
                    recreating=dict(g.recreating),
                    recreated=g.recreated.copy(),
                )
                for g in google.capacity.groups
            ]
        wanted = {name: group for group in groups for name in group.instances}
        self._given = {name: given for name, given in self._given.items() if name in wanted}
        for node in self.kube.items("v1", "Node"):
            if node["spec"].get("providerID", "").startswith("gce://") and name_of(node) not in wanted:
                self.kube.delete(node)
        unsettled = {group.pool["name"] for group in groups if len(group.instances) < group.target}
        for name, group in wanted.items():
            if not self._settle(name, group):
                unsettled.add(group.pool["name"])
        self._autoscale(google, groups, unsettled)

    def _settle(self, name: str, group: Group) -> bool:
        """Bring one machine's Node forward, and say whether it is all there."""
        given = _labels(group), _taints(group.pool)
        node = self.kube.get("v1", "Node", name)
        count = group.recreated[name]
        if node is None or name in group.recreating or count != self._recreated.get(name, 0):
            if node and not is_down(node):
                stop_node(self.kube, name)
            if name not in group.recreating and self.elapsed("gke-node-boot", name, count):
                if count != self._recreated.get(name, 0):
                    self._clear(name, node)
                if self.kube.get("v1", "Node", name) is None:  # a finalizer may hold the old one
                    self._register(name, group)
                    self._given[name], self._recreated[name] = given, count
            return False
        labels, taints = self._given.get(name, given)
        if (labels, taints) != given:
            kept = [taint for taint in node["spec"].get("taints", []) if taint not in taints]
            patch = {"metadata": {"labels": dict.fromkeys(labels) | given[0]}, "spec": {"taints": kept + given[1]}}
            self.kube.patch(node, patch, manager="gke")
            self._given[name] = given
        if not (units := _units(group.pool)):
            return True
        ready = self.elapsed("gke-driver", node["metadata"]["uid"])
        if ready and node["status"]["capacity"].get(GPU) != str(units):  # the kubelet may lower `allocatable`
            self.kube.set_status(node, {field: {GPU: str(units)} for field in ("capacity", "allocatable")}, "kubelet")
        return ready

    def _clear(self, name: str, node: Obj | None) -> None:
        """Delete what the previous machine of this name left, whatever any disruption budget says."""
        if node:
            self.kube.delete(node)
        why = condition("DisruptionTarget", True, "DeletionByGCPControllerManager", "The pod's node is gone.")
        for pod in self.kube.items("v1", "Pod"):
            if pod["spec"].get("nodeName") != name:
                continue
            if not is_over(pod):
                others = [c for c in pod["status"].get("conditions", []) if c["type"] != why["type"]]
                status = {"phase": "Failed", "conditions": [*others, *stamped([], [why])]}
                self.kube.set_status(pod, status, "GCPControllerManager")
            self.kube.delete(pod, gracePeriodSeconds=0)

    def _register(self, name: str, group: Group) -> None:
        machine, gpu = group.pool["config"]["machineType"], _gpu(group.pool)
        shape, labels = SHAPES[machine], _labels(group)
        gpus = (GPUS[_MODELS[gpu["acceleratorType"]]],) * int(gpu["acceleratorCount"]) if gpu else ()
        hardware = Hardware(gpus, shape.cpus, int(shape.memory_gb), "amd64", machine, _DRIVERS.get(_driver(gpu), ""))
        if machine.startswith(("a3", "a4")):
            block = group.instances[name] or group.zone
            host = f"{name}/{group.recreated[name]}" if group.recreated[name] else name
            places = {"block": block, "subblock": f"{block}/1", "host": host}
            labels |= {f"{GKE}gce-topology-{level}": digest(place)[:32] for level, place in places.items()}
        provider = f"gce://{PROJECT}/{group.zone}/{name}"
        node = add_node(self.kube, name, hardware, labels, _taints(group.pool), provider_id=provider)
        info = {"kubeletVersion": f"v{group.pool['version']}", "osImage": "Container-Optimized OS from Google"}
        self.kube.set_status(node, {"nodeInfo": info}, "kubelet")

    def _autoscale(self, google: Google, groups: list[Group], unsettled: set[str]) -> None:
        for group in sorted(groups, key=lambda group: group.target):
            pool, scaling = group.pool["name"], group.pool.get("autoscaling", {})
            total = sum(other.target for other in groups if other.pool["name"] == pool)
            room = total < scaling.get("totalMaxNodeCount", 0) or group.target < scaling.get("maxNodeCount", 0)
            if not (scaling.get("enabled") and room) or pool in unsettled:
                continue
            held = sorted(name_of(n) for n in self.kube.items("v1", "Node") if f"{GKE}gke-nodepool" in labels_of(n))
            pods = [pod for pod in self.kube.items("v1", "Pod") if _would_fit(pod, group)]
            if any(self.elapsed("gke-scale-up", pod["metadata"]["uid"], *held) for pod in pods):
                with google.lock:
                    for live in google.capacity.groups:
                        live.target += live.name == group.name
                return
