"""Argo CD's health checks, from gitops-engine's `pkg/health` and Argo CD's `resource_customizations`."""

from collections.abc import Callable

from lab.api import Obj
from lab.objects import deleting, dig, is_true

HEALTHY, PROGRESSING, SUSPENDED, DEGRADED = "Healthy", "Progressing", "Suspended", "Degraded"
HOOK_FINALIZER = "argocd.argoproj.io/hook-finalizer"
# Argo CD has a check for these, and the lab has none.
_NOT_MODELLED = {
    ("", "PersistentVolumeClaim"),
    ("", "Pod"),
    ("apiregistration.k8s.io", "APIService"),
    ("apps", "ReplicaSet"),
    ("apps", "StatefulSet"),
    ("autoscaling", "HorizontalPodAutoscaler"),
    ("networking.k8s.io", "Ingress"),
    ("route.openshift.io", "Route"),
}


def group_kind(obj: Obj) -> tuple[str, str]:
    return obj["apiVersion"].rpartition("/")[0], obj["kind"]


def health(obj: Obj, version: tuple[int, ...]) -> str:
    """An object's health. One of a kind without a check, such as ClusterPolicy or MachineSet, is healthy at once."""
    kind = group_kind(obj)
    if deleting(obj) and HOOK_FINALIZER not in obj["metadata"].get("finalizers", []):
        return PROGRESSING
    if kind in _NOT_MODELLED:
        raise NotImplementedError(f"the lab lacks Argo CD's health check for {obj['kind']}")
    if kind == ("operators.coreos.com", "Subscription"):
        return _subscription(obj, version)
    return _CHECKS[kind](obj) if kind in _CHECKS else HEALTHY


def _conditions(obj: Obj) -> dict[str, Obj]:
    return {each["type"]: each for each in dig(obj, "status", "conditions", default=[])}


def _subscription(obj: Obj, version: tuple[int, ...]) -> str:
    conditions, state = _conditions(obj), dig(obj, "status", "state")
    if not conditions:
        return PROGRESSING
    missing = conditions.get("InstallPlanMissing")
    if (
        any(is_true(obj, kind) for kind in ("CatalogSourcesUnhealthy", "InstallPlanFailed", "ResolutionFailed"))
        or (missing and missing.get("reason") != "ReferencedInstallPlanNotFound")
        or (version >= (3, 0) and state == "UpgradeFailed")
    ):
        return DEGRADED
    pending = is_true(obj, "InstallPlanPending")
    held_upgrade = (
        version >= (3, 5)
        and pending
        and conditions["InstallPlanPending"].get("reason") == "RequiresApproval"
        and obj["spec"].get("installPlanApproval") == "Manual"
        and "installedCSV" in obj["status"]
    )
    if version >= (3, 0):
        if not state or state == "UpgradeAvailable":
            return PROGRESSING
        pending = pending or state == "UpgradePending"
    return PROGRESSING if pending and not held_upgrade else HEALTHY


def _job(obj: Obj) -> str:
    """A Job that was suspended and has resumed counts as healthy while it still runs."""
    conditions = _conditions(obj)
    if "Failed" in conditions:
        return DEGRADED
    if is_true(obj, "Suspended"):
        return SUSPENDED
    return HEALTHY if conditions.keys() & {"Complete", "Suspended"} else PROGRESSING


def _observed(obj: Obj) -> bool:
    return dig(obj, "status", "observedGeneration", default=0) >= obj["metadata"]["generation"]


def _counts(obj: Obj, *keys: str) -> list[int]:
    return [dig(obj, "status", key, default=0) for key in keys]


def _deployment(obj: Obj) -> str:
    if obj["spec"].get("paused"):
        return SUSPENDED
    if not _observed(obj):
        return PROGRESSING
    if dig(_conditions(obj), "Progressing", "reason") == "ProgressDeadlineExceeded":
        return DEGRADED
    total, updated, available = _counts(obj, "replicas", "updatedReplicas", "availableReplicas")
    return HEALTHY if max(obj["spec"]["replicas"], total) <= updated <= available else PROGRESSING


def _daemon_set(obj: Obj) -> str:
    wanted, updated, available = _counts(obj, "desiredNumberScheduled", "updatedNumberScheduled", "numberAvailable")
    rolled = dig(obj, "spec", "updateStrategy", "type") == "OnDelete" or min(updated, available) >= wanted
    return HEALTHY if _observed(obj) and rolled else PROGRESSING


def _service(obj: Obj) -> str:
    waits = obj["spec"].get("type") == "LoadBalancer" and not dig(obj, "status", "loadBalancer", "ingress")
    return PROGRESSING if waits else HEALTHY


def _crd(obj: Obj) -> str:
    conditions = _conditions(obj)
    if dig(conditions, "NamesAccepted", "status") == "False" or is_true(obj, "NonStructuralSchema"):
        return DEGRADED
    if not conditions or dig(conditions, "Established", "reason") == "Installing":
        return PROGRESSING
    return HEALTHY if is_true(obj, "Established") else DEGRADED


def _cert_manager(obj: Obj) -> str:
    ready = None if is_true(obj, "Issuing") else dig(_conditions(obj), "Ready", "status")
    return {"True": HEALTHY, "False": DEGRADED}.get(ready or "", PROGRESSING)


_CHECKS: dict[tuple[str, str], Callable[[Obj], str]] = {
    ("", "Service"): _service,
    ("apiextensions.k8s.io", "CustomResourceDefinition"): _crd,
    ("apps", "DaemonSet"): _daemon_set,
    ("apps", "Deployment"): _deployment,
    ("batch", "Job"): _job,
    ("cert-manager.io", "Certificate"): _cert_manager,
    ("cert-manager.io", "ClusterIssuer"): _cert_manager,
    ("cert-manager.io", "Issuer"): _cert_manager,
}
