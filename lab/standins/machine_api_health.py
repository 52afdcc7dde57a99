"""machine-api's MachineHealthCheck controller, and the check that every cluster has for spot machines."""

import re
import time
from datetime import datetime
from typing import TYPE_CHECKING

from lab.api import Obj
from lab.objects import annotations_of, condition, deleting, dig, labels_of, name_of, new, owner_of, stamped
from lab.standin import Controller
from lab.standins.kueue.pods import selects
from lab.standins.machine_api import GROUP, MACHINE, NAMESPACE
from lab.standins.machine_api_events import Recorder

if TYPE_CHECKING:
    from lab.core import Lab

HEALTH_CHECK = (MACHINE[0], "MachineHealthCheck")
_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_TERMINATION_HANDLER = {
    "selector": {"matchLabels": {f"{GROUP}/interruptible-instance": ""}},
    "maxUnhealthy": "100%",
    "nodeStartupTimeout": "0",
    "unhealthyConditions": [{"type": "Terminating", "status": "True", "timeout": "0s"}],
}


def _seconds(duration: str) -> float:
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(r"([\d.]+)([a-zµ]+)", duration))


def _remaining(since: str | None, timeout: str) -> float:
    return (datetime.fromisoformat(since).timestamp() if since else 0) + _seconds(timeout) - time.time()


def _max_unhealthy(setting: int | str, total: int) -> int:
    return int(str(setting)[:-1]) * total // 100 if str(setting).endswith("%") else int(setting)


class HealthChecks(Controller):
    NAME = "machine-health-checks"

    def __init__(self, lab: "Lab") -> None:
        super().__init__(lab)
        self._events = Recorder(self.kube, "machinehealthcheck-controller")
        self._said: set[tuple[str, str]] = set()
        meta = {"labels": {"api": "clusterapi", "k8s-app": "termination-handler"}}
        default = new(*HEALTH_CHECK, "machine-api-termination-handler", NAMESPACE, meta, spec=_TERMINATION_HANDLER)
        self.kube.create(default, "cluster-version-operator")

    def reconcile(self) -> None:
        checks = self.kube.items(*HEALTH_CHECK, NAMESPACE)
        self.each([check for check in checks if "cluster.x-k8s.io/paused" not in annotations_of(check)], self._check)

    def _check(self, check: Obj) -> None:
        spec = check["spec"]
        machines = [each for each in self.kube.items(*MACHINE, NAMESPACE) if selects(spec["selector"], labels_of(each))]
        healthy, overdue = 0, []
        for machine in machines:
            node = dig(machine, "status", "nodeRef", "name", default="")
            target = f"{NAMESPACE}/{name_of(check)}/{name_of(machine)}/{node}"
            left = self._time_left(spec, machine)
            if left is None:
                healthy += bool(node) and not deleting(machine)
            elif left > 0:
                self.wake_in(left)
                self._say(machine, "DetectedUnhealthy", f"Machine {target} has unhealthy node {node}")
            else:
                overdue.append((machine, target))
        if self._allows_remediation(check, len(machines), healthy):
            for machine, target in overdue:
                self._remediate(machine, target)

    def _time_left(self, spec: Obj, machine: Obj) -> float | None:
        """Seconds until a Machine is due for remediation; None if no clock runs for it."""
        status = machine.get("status", {})
        if status.get("phase") == "Failed":
            return 0
        if "nodeRef" not in status:
            timeout = spec.get("nodeStartupTimeout", "10m")
            if not _seconds(timeout):
                return None
            return _remaining(status["lastUpdated"], timeout) if "lastUpdated" in status else _seconds(timeout)
        node = self.kube.get("v1", "Node", status["nodeRef"]["name"])
        if node is None:
            return 0
        held = {(each["type"], each["status"]): each for each in node["status"]["conditions"]}
        clocks = [
            _remaining(found.get("lastTransitionTime"), rule.get("timeout", "0s"))
            for rule in spec.get("unhealthyConditions", [])
            if (found := held.get((rule["type"], rule["status"])))
        ]
        return min(clocks, default=None)

    def _allows_remediation(self, check: Obj, total: int, healthy: int) -> bool:
        """Write the check's status. A Machine that has no node yet counts against maxUnhealthy too."""
        setting = check["spec"].get("maxUnhealthy", "100%")
        spare = _max_unhealthy(setting, total) - (total - healthy)
        counts = f"(total: {total}, unhealthy: {total - healthy}, maxUnhealthy: {setting})"
        allowed = condition("RemediationAllowed", True)
        if spare < 0:
            why = "Remediation is not allowed, the number of not started or unhealthy machines exceeds maxUnhealthy"
            allowed = condition("RemediationAllowed", False, "TooManyUnhealthy", f"{why} {counts}", severity="Warning")
            message = f"Remediation restricted due to exceeded number of unhealthy machines {counts}"
            self._say(check, "RemediationRestricted", message, warning=True)
        status = {
            "conditions": stamped(dig(check, "status", "conditions"), [allowed]),
            "currentHealthy": healthy,
            "expectedMachines": total,
            "remediationsAllowed": max(spare, 0),
        }
        self.kube.set_status(check, status, "machine-healthcheck")
        return spare >= 0

    def _remediate(self, machine: Obj, target: str) -> None:
        if not owner_of(machine):
            message = f"Machine {target} has no controller owner, skipping remediation"
            self._say(machine, "SkippedNoController", message)
        elif not deleting(machine):
            self.kube.delete(machine)
            message = f"Machine {target} has been remediated by requesting to delete Machine object"
            self._say(machine, "MachineDeleted", message)

    def _say(self, obj: Obj, reason: str, message: str, warning: bool = False) -> None:
        """Record an Event once."""
        if (obj["metadata"]["uid"], message) not in self._said:
            (self._events.warning if warning else self._events.normal)(obj, reason, message)
            self._said.add((obj["metadata"]["uid"], message))
