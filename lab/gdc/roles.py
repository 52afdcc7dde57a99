"""GDC's predefined roles, from Google's "Predefined role permissions" for 1.16, less the kinds that the lab lacks."""

from lab.api import Obj
from lab.cache import Cache
from lab.gdc.access import RBAC, binding, role, rule
from lab.objects import new

USER = "developer"
_LIST = ["get", "list"]
_READ = [*_LIST, "watch"]
_EDIT = [*_READ, "create", "update", "patch", "delete"]
_CLUSTERS = rule("cluster.gdc.goog", "clusters", _EDIT)
_PROJECTS = rule("resourcemanager.gdc.goog", "projects", _READ)

# Organization roles, which no namespace bounds: those of the management API server, and those of every shared cluster.
ZONAL = {
    "user-cluster-admin": [
        _CLUSTERS,
        _PROJECTS,
        rule("resourcemanager.gdc.goog", "projectbindings", [*_READ, "create", "delete"]),
    ],
}
SHARED = {
    "user-cluster-developer": [
        rule("", "nodes", [*_LIST, "patch", "update"]),
        rule("", "pods", _EDIT),
        rule("", "pods/exec", ["create"]),
        rule("", "pods/log", ["get"]),
        rule("", "events", _READ),
        rule("", "namespaces persistentvolumes", _LIST),
        rule("apiextensions.k8s.io", "customresourcedefinitions", _LIST),
        rule("apiregistration.k8s.io", "apiservices", _LIST),
        rule("cert-manager.io", "clusterissuers", _LIST),
        rule("certificates.k8s.io", "certificatesigningrequests", _LIST),
        rule("node.k8s.io", "runtimeclasses", _LIST),
        rule(RBAC, "clusterroles clusterrolebindings", _LIST),
        rule("scheduling.k8s.io", "priorityclasses", _LIST),
        rule("storage.k8s.io", "csidrivers csinodes storageclasses volumeattachments", _LIST),
    ],
    "user-cluster-node-viewer": [rule("", "nodes", _READ)],
}
# Project roles, which hold in the project's namespace alone.
PROJECT_ROLES = {"namespace-admin": [rule("*", "*", _EDIT)], "standard-cluster-admin": [_CLUSTERS]}


def grant_everywhere(kube: Cache, name: str, rules: list[Obj] | None = None) -> None:
    """Bind the user to a ClusterRole, which is made first if its `rules` are given."""
    if rules:
        kube.create(new(f"{RBAC}/v1", "ClusterRole", name, rules=rules))
    subjects = [{"apiGroup": RBAC, "kind": "User", "name": USER}]
    reference = {"apiGroup": RBAC, "kind": "ClusterRole", "name": name}
    kube.create(new(f"{RBAC}/v1", "ClusterRoleBinding", f"{USER}-{name}", roleRef=reference, subjects=subjects))


def grant_in_project(kube: Cache, name: str, project: str) -> None:
    kube.ensure(role(name, project, PROJECT_ROLES[name]), "project-controller")
    kube.ensure(binding(f"{USER}-{name}", project, name, USER), "project-controller")
