"""OLM's other half: OperatorGroups, and the phases of a ClusterServiceVersion as it runs its Deployments."""

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

from lab.api import ApiError, Obj
from lab.crds import CRD
from lab.objects import deleting, dig, labels_of, name_of, new, now, set_finalizer
from lab.standin import Controller
from lab.standins.olm_catalog import GROUP, MANAGED, OLM, weakly_owned_by

if TYPE_CHECKING:
    from lab.core import Lab

CSV = (OLM, "ClusterServiceVersion")
OPERATOR_GROUP = (f"{GROUP}/v1", "OperatorGroup")
COPIED = "olm.copiedFrom"
_FINALIZER = f"{GROUP}/csv-cleanup"
_NO_RETRY = "InstallComponentFailedNoRetry"
_Phase = tuple[str, str, str]  # with its reason and message
_UNCHECKED = ("Pending", "RequirementsUnknown", "requirements not yet checked")
_REFUSALS = {
    "csv-component-failed": (
        500,
        'Internal error occurred: failed calling webhook "validate.kyverno.svc-fail": context deadline exceeded',
    ),
    "csv-no-retry": (
        403,
        'deployments.apps "{name}" is forbidden: exceeded quota: objects, requested: count/deployments.apps=1, '
        "used: count/deployments.apps=0, limited: count/deployments.apps=0",
    ),
}


def owner_labels(csv: Obj) -> dict[str, str]:
    owner = {"olm.owner": name_of(csv), "olm.owner.kind": CSV[1], "olm.owner.namespace": csv["metadata"]["namespace"]}
    return MANAGED | owner


def _targets(group: Obj) -> list[str]:
    return dig(group, "spec", "targetNamespaces") or [""]


def _strategy(csv: Obj, part: str) -> list[Obj]:
    return dig(csv, "spec", "install", "spec", part, default=[])


def _owners(obj: Obj | None) -> set[str]:
    return {ref["uid"] for ref in dig(obj, "metadata", "ownerReferences", default=[]) if ref["kind"] == CSV[1]}


def _unready(deployment: Obj) -> str:
    """Why OLM does not count a Deployment as installed; empty if it does."""
    name, status = name_of(deployment), deployment.get("status", {})
    conditions = {each["type"]: each for each in status.get("conditions", [])}
    waiting = f"waiting for deployment {name} to become ready:"
    if status.get("observedGeneration", 0) < deployment["metadata"]["generation"]:
        return f'{waiting} waiting for spec update of deployment "{name}" to be observed...'
    if dig(conditions, "Progressing", "reason") == "ProgressDeadlineExceeded":
        return f'deployment {name} not ready before timeout: deployment "{name}" exceeded its progress deadline'
    if (outdated := status.get("replicas", 0) - status.get("updatedReplicas", 0)) > 0:
        return f'{waiting} deployment "{name}" waiting for {outdated} outdated replica(s) to be terminated'
    if dig(conditions, "Available", "status") != "True":
        why = dig(conditions, "Available", "message", default='missing condition "Available"')
        return f'{waiting} deployment "{name}" not available: {why}'
    return ""


class Installer(Controller):
    """Each method named after a phase returns the next one, or None to stay."""

    NAME = "olm-installer"
    FAULTS: ClassVar = {
        "csv-failed": "the GPU Operator's pod is never ready, and its Deployment passes its progress deadline",
        "csv-component-failed": "OLM cannot create an operator's Deployment, and keeps trying",
        "csv-no-retry": "OLM is forbidden to create an operator's Deployment, and never tries that CSV again",
        "operator-slow": "the GPU Operator's pod stays in ContainerCreating",
    }
    DELAYS: ClassVar = {
        "csv-install": 0.1,
        "csv-timeout": 20.0,
        "csv-retry": 0.1,
        "csv-replace": 1.0,
        "csv-cleanup": 0.1,
    }

    def __init__(self, lab: "Lab") -> None:
        super().__init__(lab)
        self._transitions: Counter[str] = Counter()  # changes of phase, by the CSV's UID
        self._phases: dict[str, Callable[[Obj], _Phase | None]] = {
            "Pending": self._pending,
            "InstallReady": self._install_ready,
            "Installing": self._installing,
            "Succeeded": self._succeeded,
            "Failed": self._failed,
            "Replacing": self._replacing,
            "Deleting": self.kube.delete,
        }

    def reconcile(self) -> None:
        self.each(self.kube.items(*OPERATOR_GROUP), self._group)
        self.each([csv for csv in self.kube.items(*CSV) if COPIED not in labels_of(csv)], self._csv)
        # The real garbage collector learns of a new kind only every 30 s.
        owned = [*self.kube.items("apps/v1", "Deployment"), *self.kube.items("v1", "ServiceAccount")]
        live = {csv["metadata"]["uid"] for csv in self.kube.items(*CSV)}
        self.each([o for o in owned if _owners(o) and not _owners(o) & live and not deleting(o)], self.kube.delete)

    def _group(self, group: Obj) -> None:
        if dig(group, "status", "namespaces") != _targets(group):
            self.kube.set_status(group, {"namespaces": _targets(group), "lastUpdated": now()}, "olm")

    def _csv(self, csv: Obj) -> None:
        if deleting(csv):
            if self.elapsed("csv-cleanup", csv["metadata"]["uid"]):
                set_finalizer(self.kube, csv, _FINALIZER, False)
            return
        csv = set_finalizer(self.kube, csv, _FINALIZER, True)
        if dig(csv, "status", "reason") != _NO_RETRY:
            step = self._phases.get(dig(csv, "status", "phase"), lambda csv: _UNCHECKED)
            self._enter(csv, self._membership(csv) or step(csv))

    def _enter(self, csv: Obj, phase: _Phase | None) -> Obj:
        old = csv.get("status", {})
        status = dict(zip(("phase", "reason", "message"), phase or (), strict=False))
        if status.items() <= old.items():
            return csv
        moved = status["phase"] != old.get("phase")
        self._transitions[csv["metadata"]["uid"]] += moved
        status |= {
            "lastTransitionTime": now() if moved else old.get("lastTransitionTime", now()),
            "lastUpdateTime": now(),
        }
        return self.kube.set_status(csv, {**status, "conditions": [*old.get("conditions", []), status][-20:]}, "olm")

    def _lasted(self, delay: str, csv: Obj) -> bool:
        """Whether the delay has passed in the CSV's present phase."""
        return self.elapsed(delay, csv["metadata"]["uid"], self._transitions[csv["metadata"]["uid"]])

    def _membership(self, csv: Obj) -> _Phase | None:
        namespace = csv["metadata"]["namespace"]
        groups = self.kube.items(*OPERATOR_GROUP, namespace)
        if not groups:
            return "Failed", "NoOperatorGroup", "csv in namespace with no operatorgroups"
        if len(groups) > 1:
            return (
                "Failed",
                "TooManyOperatorGroups",
                "csv created in namespace with multiple operatorgroups, can't pick one automatically",
            )
        targets = _targets(groups[0])
        mode = {"": "AllNamespaces", namespace: "OwnNamespace"}.get(targets[0], "SingleNamespace")
        mode = "MultiNamespace" if len(targets) > 1 else mode
        if {"type": mode, "supported": True} not in csv["spec"].get("installModes", []):
            watch = {"AllNamespaces": "all namespaces", "OwnNamespace": "own namespace"}.get(mode, "those namespaces")
            return (
                "Failed",
                "UnsupportedOperatorGroup",
                f"{mode} InstallModeType not supported, cannot configure to watch {watch}",
            )
        member = {
            "olm.operatorGroup": name_of(groups[0]),
            "olm.operatorNamespace": namespace,
            "olm.targetNamespaces": ",".join(targets),
        }
        self.kube.patch(csv, {"metadata": {"annotations": member}}, manager="olm")
        return None

    def _pending(self, csv: Obj) -> _Phase | None:
        if not self.elapsed("csv-install", csv["metadata"]["uid"]):
            return None
        if not self._requirements_met(csv):
            return "Pending", "RequirementsNotMet", "one or more requirements couldn't be found"
        replaced = self.kube.get(*CSV, csv["spec"].get("replaces", ""), csv["metadata"]["namespace"])
        if replaced and dig(replaced, "status", "phase") != "Replacing":
            return None
        return "InstallReady", "AllRequirementsMet", "all requirements found, attempting install"

    def _install_ready(self, csv: Obj) -> _Phase | None:
        try:
            for entry in _strategy(csv, "deployments"):
                self._deploy(csv, entry)
        except ApiError as error:
            reason = _NO_RETRY if error.status == 403 else "InstallComponentFailed"
            return "Failed", reason, f"install strategy failed: {error.message}"
        first_check = self._check(csv, "Installing", "InstallWaiting")
        started = self._enter(
            csv, ("Installing", "InstallSucceeded", "waiting for install components to report healthy")
        )
        self._enter(started, first_check)
        return None

    def _installing(self, csv: Obj) -> _Phase:
        phase = self._check(csv, "Installing", "InstallWaiting")
        if phase[0] == "Installing" and self._lasted("csv-timeout", csv):
            return "Failed", "InstallCheckFailed", "install timeout"
        return phase

    def _succeeded(self, csv: Obj) -> _Phase:
        if successor := self._successor(csv):
            return "Replacing", "BeingReplaced", f"being replaced by csv: {name_of(successor)}"
        if not self._requirements_met(csv):
            return "Failed", "RequirementsNotMet", "requirements no longer met"
        return self._check(csv, "Failed", "ComponentUnhealthy")

    def _failed(self, csv: Obj) -> _Phase | None:
        if not self._lasted("csv-retry", csv):
            return None
        if "OperatorGroup" in csv["status"].get("reason", ""):
            return "Pending", "RequirementsUnknown", "InstallModes now support target namespaces"
        if not self._requirements_met(csv):
            return "Pending", "RequirementsNotMet", "requirements not met"
        return self._check(csv, "Pending", "NeedsReinstall")

    def _replacing(self, csv: Obj) -> _Phase | None:
        if dig(self._successor(csv), "status", "phase") == "Succeeded" and self._lasted("csv-replace", csv):
            message = "has been replaced by a newer ClusterServiceVersion that has successfully installed."
            return "Deleting", "Replaced", message
        return None

    def _successor(self, csv: Obj) -> Obj | None:
        others = self.kube.items(*CSV, csv["metadata"]["namespace"])
        return next((other for other in others if other["spec"].get("replaces") == name_of(csv)), None)

    def _requirements_met(self, csv: Obj) -> bool:
        owned = dig(csv, "spec", "customresourcedefinitions", "owned", default=[])
        accounts = [
            self.kube.get("v1", "ServiceAccount", permission["serviceAccountName"], csv["metadata"]["namespace"])
            for permission in _strategy(csv, "permissions")
        ]
        own_accounts = all(csv["metadata"]["uid"] in _owners(account) for account in accounts)
        return own_accounts and all(self.kube.get(*CRD, crd["name"]) for crd in owned)

    def _check(self, csv: Obj, phase: str, reason: str) -> _Phase:
        """Succeeded if the Deployments are ready, Failed if one has passed its deadline, and else the phase given."""
        for entry in _strategy(csv, "deployments"):
            live = self.kube.get("apps/v1", "Deployment", entry["name"], csv["metadata"]["namespace"])
            if not live or csv["metadata"]["uid"] not in _owners(live):
                return phase, reason, f"installing: missing deployment with name={entry['name']}"
            problem = _unready(live)
            if problem.endswith("progress deadline"):
                return "Failed", "InstallCheckFailed", f"install failed: {problem}"
            if problem:
                return phase, reason, f"installing: {problem}"
        return "Succeeded", "InstallSucceeded", "install strategy completed with no errors"

    def _deploy(self, csv: Obj, entry: Obj) -> None:
        name = entry["name"]
        for fault, (status, message) in _REFUSALS.items():
            if self.fault(fault):
                raise ApiError(status, message.format(name=name))
        deadline = {"progressDeadlineSeconds": 1} if self.fault("csv-failed") and name == "gpu-operator" else {}
        meta = {"labels": owner_labels(csv), "ownerReferences": weakly_owned_by(csv)}
        spec = entry["spec"] | deadline
        self.kube.apply(new("apps/v1", "Deployment", name, csv["metadata"]["namespace"], meta, spec=spec), "olm")
