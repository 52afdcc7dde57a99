"""One node's driver upgrade: a state machine whose state is a label on the node."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urlencode

from lab.api import Obj
from lab.cache import Cache
from lab.objects import (
    annotations_of,
    deleting,
    dig,
    env_of,
    evict,
    is_over,
    is_true,
    labels_of,
    name_of,
    owner_of,
    set_labels,
    warn,
)
from lab.programs import devices_of
from lab.standin import Controller
from lab.standins.nvidia_operands import CONFIG_DIGEST, TEMPLATE, Operator

STATE = "nvidia.com/gpu-driver-upgrade-state"
SKIP = "nvidia.com/gpu-driver-upgrade.skip"
REQUIRED, DONE, FAILED = "upgrade-required", "upgrade-done", "upgrade-failed"
MANAGER = "gpu-operator"
_RESTART = "pod-restart-required"
_WAS_CORDONED = "nvidia.com/gpu-driver-upgrade.node-initial-state.unschedulable"
_REQUESTED = "nvidia.com/gpu-driver-upgrade-requested"
_WAITING_SINCE = "nvidia.com/gpu-driver-upgrade-wait-for-pod-completion-start-time"
_DRAINED = "nvidia.com/gpu-driver-upgrade-drain.skip!=true,app!=gpu-operator"  # the real operator's pod has that label


def outdated(pod: Obj, daemon_set: Obj) -> bool:
    return annotations_of(pod).get(TEMPLATE) != annotations_of(daemon_set["spec"]["template"]).get(TEMPLATE)


def wants_gpu(pod: Obj) -> bool:
    """Whether a running or pending pod asks for a GPU or a MIG device."""
    names = [name for container in pod["spec"]["containers"] for name in devices_of(container)]
    return not is_over(pod) and any(name.startswith(("nvidia.com/gpu", "nvidia.com/mig-")) for name in names)


def claims_gpu(kube: Cache, pod: Obj) -> bool:
    """Whether a running or pending pod names a ResourceClaim that NVIDIA's DRA driver has filled."""
    for entry in [] if is_over(pod) else pod["spec"].get("resourceClaims", []):
        name, namespace = entry.get("resourceClaimName", ""), pod["metadata"]["namespace"]
        claim = kube.get("resource.k8s.io/v1", "ResourceClaim", name, namespace)
        results = dig(claim, "status", "allocation", "devices", "results", default=[])
        if any(result["driver"] == "gpu.nvidia.com" and not result.get("adminAccess") for result in results):
            return True
    return False


def removable(pod: Obj, rules: Obj) -> bool:
    """As for `kubectl drain`: a pod with no controller needs `force`, and one with an emptyDir `deleteEmptyDir`."""
    scratch = any("emptyDir" in volume for volume in pod["spec"].get("volumes", []))
    if owner_of(pod).get("kind") == "DaemonSet":
        return False
    return bool((owner_of(pod) or rules.get("force")) and (not scratch or rules.get("deleteEmptyDir")))


@dataclass
class NodeUpgrade:
    controller: Controller
    operator: Operator
    node: Obj
    driver: Obj  # the pod
    daemon_set: Obj | None  # None for an orphaned pod
    pods: list[Obj]  # every pod on the node

    @property
    def state(self) -> str | None:
        return labels_of(self.node).get(STATE)

    def step(self, policy: Obj) -> None:
        """Do what the state asks for, and write the next one. The caller decides who may leave `upgrade-required`."""
        steps: dict[str | None, Callable[[Obj], str | None]] = {
            REQUIRED: self._start,
            "cordon-required": self._cordon,
            "wait-for-jobs-required": self._wait_for_jobs,
            "pod-deletion-required": self._delete_pods,
            "drain-required": self._drain,
            _RESTART: self._restart,
            "validation-required": self._validate,
            FAILED: self._recover,
            "uncordon-required": self._uncordon,
        }
        following = None
        if self.state in (None, DONE):
            following = self._notice()
        elif self.state in steps and self._elapsed("upgrade-step"):
            following = steps[self.state](policy)
        if following:
            set_labels(self.controller.kube, self.node, {STATE: following}, MANAGER)

    def _notice(self) -> str:
        """Only here is a cordon noted as someone else's. One that comes later is lifted at the end."""
        stale = self.daemon_set and outdated(self.driver, self.daemon_set)
        if not stale and annotations_of(self.node).get(_REQUESTED) != "true":
            return DONE
        if self.node["spec"].get("unschedulable"):
            self._annotate(_WAS_CORDONED, "true")
        return REQUIRED

    def _start(self, policy: Obj) -> str:
        """From 26.7, a change that leaves the driver's installation alone only restarts its pod."""
        requested = annotations_of(self.node).get(_REQUESTED) == "true"
        self._annotate(_REQUESTED, None)
        if requested or self.operator.version < (26, 7) or not self.daemon_set:
            return "cordon-required"
        pods = (self.driver, self.daemon_set["spec"]["template"])
        running, wanted = (env_of(pod["spec"]["containers"][0]).get(CONFIG_DIGEST) for pod in pods)
        if running != wanted:
            return "cordon-required"
        self._cordon(policy)
        return _RESTART

    def _cordon(self, policy: Obj) -> str:
        self.controller.kube.patch(self.node, {"spec": {"unschedulable": True}}, manager=MANAGER)
        return "wait-for-jobs-required"

    def _wait_for_jobs(self, policy: Obj) -> str | None:
        rules = policy.get("waitForCompletion", {})
        if rules.get("podSelector") and self._selected(rules["podSelector"]):
            if not rules.get("timeoutSeconds"):
                return None
            since = annotations_of(self.node).get(_WAITING_SINCE, str(int(time.time())))
            self._annotate(_WAITING_SINCE, since)
            if (left := int(since) + rules["timeoutSeconds"] - time.time()) > 0:
                self.controller.wake_in(left)
                return None
        self._annotate(_WAITING_SINCE, None)
        return "pod-deletion-required"

    def _delete_pods(self, policy: Obj) -> str | None:
        if "podDeletion" not in policy:  # the real one fails here for ever
            return None
        fallback = "drain-required" if dig(policy, "drain", "enable") else FAILED
        what = "Failed to delete workload pods on the node for the driver upgrade"
        knows_claims = self.operator.version >= (26, 7)
        pods = [pod for pod in self.pods if wants_gpu(pod) or (knows_claims and claims_gpu(self.controller.kube, pod))]
        return self._clear(pods, policy["podDeletion"], fallback, what)

    def _drain(self, policy: Obj) -> str | None:
        if not dig(policy, "drain", "enable"):
            return _RESTART
        selector = ",".join(filter(None, [policy["drain"].get("podSelector"), _DRAINED]))
        pods = [pod for pod in self._selected(selector) if owner_of(pod).get("kind") != "DaemonSet"]
        return self._clear(pods, policy["drain"], FAILED, "Failed to drain the node")

    def _restart(self, policy: Obj) -> str | None:
        if not self.daemon_set or outdated(self.driver, self.daemon_set):
            if not deleting(self.driver):
                self.controller.kube.delete(self.driver)
            self.controller.wake_in(0.2)
            return None
        status = self.driver["status"]
        containers = status.get("initContainerStatuses", []) + status.get("containerStatuses", [])
        failing = any(c["restartCount"] >= 5 and not c["ready"] for c in containers)  # really, after ten
        return "validation-required" if self._works() else FAILED if failing else None

    def _validate(self, policy: Obj) -> str | None:
        validators = [pod for pod in self.pods if labels_of(pod).get("app") == "nvidia-operator-validator"]
        if validators and all(is_true(pod, "Ready") and not deleting(pod) for pod in validators):
            return self._finish()
        return FAILED if validators and self._elapsed("upgrade-validation-timeout") else None

    def _recover(self, policy: Obj) -> str | None:
        """A failed node goes on once its driver pod is new and ready, whatever the validator says."""
        return self._finish() if self._works() else None

    def _finish(self) -> str:
        if _WAS_CORDONED not in annotations_of(self.node):
            return "uncordon-required"
        meta = {"annotations": {_WAS_CORDONED: None}, "labels": {STATE: DONE}}
        self.controller.kube.patch(self.node, {"metadata": meta}, manager=MANAGER)
        return DONE

    def _uncordon(self, policy: Obj) -> str:
        self.controller.kube.patch(self.node, {"spec": {"unschedulable": None}}, manager=MANAGER)
        return DONE

    def _clear(self, pods: list[Obj], rules: Obj, fallback: str, what: str) -> str | None:
        if not pods:
            return _RESTART
        if not all(removable(pod, rules) for pod in pods):
            return fallback
        for pod in pods:
            if not deleting(pod):
                evict(self.controller.kube, pod)
        self.controller.wake_in(0.5)
        timeout = rules.get("timeoutSeconds", 300)
        if not timeout or not self._elapsed("upgrade-eviction-timeout", *(pod["metadata"]["uid"] for pod in pods)):
            return None
        first = f'pods/"{name_of(pods[0])}" -n "{pods[0]["metadata"]["namespace"]}"'
        message = f"{what}, error when evicting {first}: global timeout reached: {timeout // 60}m{timeout % 60}s"
        warn(self.controller.kube, self.node, "GPUDriverUpgrade", message, "nvidia-gpu-operator")
        return fallback

    def _works(self) -> bool:
        return bool(self.daemon_set and not outdated(self.driver, self.daemon_set) and is_true(self.driver, "Ready"))

    def _selected(self, selector: str) -> list[Obj]:
        """The node's running and pending pods that a label selector picks."""
        query = urlencode({"labelSelector": selector, "fieldSelector": f"spec.nodeName={name_of(self.node)}"})
        found = self.controller.kube.api.request("GET", f"/api/v1/pods?{query}")["items"]
        return [{"apiVersion": "v1", "kind": "Pod", **pod} for pod in found if not is_over(pod)]

    def _annotate(self, key: str, value: str | None) -> None:
        self.controller.kube.patch(self.node, {"metadata": {"annotations": {key: value}}}, manager=MANAGER)

    def _elapsed(self, delay: str, *key: str) -> bool:
        return self.controller.elapsed(delay, self.driver["metadata"]["uid"], self.state, *key)
