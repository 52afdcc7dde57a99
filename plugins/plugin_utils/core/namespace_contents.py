"""Decide whether a managed namespace can be deleted: it must hold no one else's objects, and must not hang."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..model.budgets import DISRUPTION_BUDGET
from ..model.findings import Unknown
from ..model.kinds import (
    CONFIG_MAP,
    CRD,
    DAEMON_SET,
    DEPLOYMENT,
    JOB,
    POD,
    RESOURCE_QUOTA,
    SERVICE_ACCOUNT,
    Kind,
)
from ..model.objects import Obj, annotations_of, condition, dig, labels_of, name_of, ref
from ..model.snapshot import API_UNAVAILABLE, Snapshot
from ..model.text import some
from .world import World

if TYPE_CHECKING:
    from .sweep import Ledger

API_SERVICE = Kind("apiregistration.k8s.io/v1", "APIService", "apiservices", False)
_RBAC = "rbac.authorization.k8s.io/v1"
# The built-in kinds that people put in a namespace. Custom kinds are read from the cluster.
_BUILT_IN = (
    *(POD, CONFIG_MAP, SERVICE_ACCOUNT, RESOURCE_QUOTA, DEPLOYMENT, DAEMON_SET, JOB),
    *(Kind("v1", name, f"{name.lower()}s") for name in ("Secret", "Service", "PersistentVolumeClaim", "LimitRange")),
    Kind("v1", "ReplicationController", "replicationcontrollers"),
    *(Kind("apps/v1", name, f"{name.lower()}s") for name in ("StatefulSet", "ReplicaSet")),
    *(Kind(_RBAC, name, f"{name.lower()}s") for name in ("Role", "RoleBinding")),
    Kind("batch/v1", "CronJob", "cronjobs"),
    Kind("autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers"),
    DISRUPTION_BUDGET,
    Kind("networking.k8s.io/v1", "NetworkPolicy", "networkpolicies"),
    Kind("networking.k8s.io/v1", "Ingress", "ingresses"),
    Kind("route.openshift.io/v1", "Route", "routes"),
    Kind("image.openshift.io/v1", "ImageStream", "imagestreams"),
    Kind("build.openshift.io/v1", "BuildConfig", "buildconfigs"),
    Kind("apps.openshift.io/v1", "DeploymentConfig", "deploymentconfigs"),
)
# What Kubernetes and OpenShift put in every namespace.
_AUTOMATIC = {
    "ServiceAccount": ("default", "builder", "deployer"),
    "ConfigMap": ("kube-root-ca.crt", "openshift-service-ca.crt"),
    "RoleBinding": ("system:image-pullers", "system:image-builders", "system:deployers"),
}
# How the names of the RoleBindings end that ROSA and OpenShift Dedicated put in every namespace.
_DEDICATED_ADMINS = ("-dedicated-admins", "-system:serviceaccounts:dedicated-admin")
_ACCOUNT_SECRET = ("kubernetes.io/service-account.name", "openshift.io/internal-registry-auth-token.service-account")


def reason_to_stay(ledger: "Ledger", world: World, namespace: str) -> str:
    """Return why a namespace must not be deleted, or an empty string if it may be."""
    if namespace in world.spec.section("teams"):
        return "it is a team's"
    cluster, read_before = world.cluster, set(world.cluster.listings)
    try:
        held = [
            ref(obj)
            for kind in (*_BUILT_IN, *_custom_kinds(cluster))
            for obj in cluster.find(kind, namespace)
            if ref(obj) in ledger.spared or _is_anothers(ledger, cluster, obj)
        ]
        return f"it holds {some(held, 5)}" if held else _why_it_would_hang(world, namespace)
    except Unknown as gap:
        unread = gap.findings[0]
        if unread.id == API_UNAVAILABLE:
            return f"{unread.object} is down, so the namespace is not known to be empty"
        return f"this user may not read {unread.object}, so it is not known to be empty"
    finally:
        for query in set(cluster.listings) - read_before:  # otherwise each would be watched
            del cluster.listings[query]


def _why_it_would_hang(world: World, namespace: str) -> str:
    """Return why deleting a namespace would hang. One stuck in Terminating blocks later runs, so it is better kept."""
    hang = "so the namespace would hang in Terminating. Run teardown again once that is fixed"
    down = [ref(each) for each in world.cluster.find(API_SERVICE) if condition(each, "Available", "False")]
    if down:
        return f"{some(down)} is down, {hang}"
    for pod in world.cluster.find(POD, namespace):
        node = world.nodes.get(dig(pod, "spec", "nodeName", default=""))
        if node and condition(node, "Ready", "Unknown"):
            return f"the pod {name_of(pod)} cannot end while {ref(node)} is unreachable, {hang}"
    return ""


def _custom_kinds(cluster: Snapshot) -> Iterator[Kind]:
    for spec in (crd["spec"] for crd in cluster.find(CRD) if crd["spec"]["scope"] == "Namespaced"):
        served = [version for version in spec["versions"] if version.get("served")]
        if version := max(served, key=lambda each: bool(each.get("storage")), default=None):  # needs no conversion
            yield Kind(f"{spec['group']}/{version['name']}", spec["names"]["kind"], spec["names"]["plural"])


def _is_anothers(ledger: "Ledger", cluster: Snapshot, obj: Obj) -> bool:
    if ledger.takes(obj) or name_of(obj) in _AUTOMATIC.get(obj["kind"], ()):
        return False
    if obj["kind"] == "RoleBinding" and name_of(obj).endswith(_DEDICATED_ADMINS):
        return False
    if "olm.copiedFrom" in labels_of(obj) or any(key in annotations_of(obj) for key in _ACCOUNT_SECRET):
        return False
    owners = dig(obj, "metadata", "ownerReferences", default=())
    return not owners or any(_owns_from_outside(ledger, cluster, owner) for owner in owners)


def _owns_from_outside(ledger: "Ledger", cluster: Snapshot, owner: Obj) -> bool:
    """Return whether an owner is cluster-scoped and will stay. An owner inside the namespace is checked on its own."""
    kind = cluster.kind_for(owner["apiVersion"], owner["kind"])
    found = cluster.get(kind, owner["name"]) if kind and not kind.namespaced and kind.name != "Node" else None
    return found is not None and not ledger.takes(found)
