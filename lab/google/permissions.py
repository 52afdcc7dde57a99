"""Google's predefined roles, cut down to the collections that the lab plays, and the permissions that a call needs."""

from collections.abc import Iterable

from lab.api import Obj
from lab.google.calls import Call

_READ = "get list"
_WRITE = "get list create update delete"
_VERBS = {"insert": "create", "patch": "update", "wait": "get", "aggregatedList": "list"}
_VERBS |= {"listManagedInstances": "get", "listErrors": "get", "recreateInstances": "update"}


def _of(api: str, collections: str, verbs: str) -> set[str]:
    return {f"{api}.{collection}.{verb}" for collection in collections.split() for verb in verbs.split()}


_PROJECT = _of("resourcemanager", "projects", _READ)
_COMPUTE = _PROJECT | {"compute.projects.get"}
_COMPUTE |= _of("compute", "globalOperations regionOperations zoneOperations regions zones", _READ)
_COMPUTE |= _of("compute", "networks subnetworks routers firewalls", _READ)
_MACHINES = _of("compute", "acceleratorTypes machineTypes instances instanceGroupManagers addresses", _READ)
_CLUSTERS = _PROJECT | _of("container", "clusters", _WRITE) | _of("container", "operations", _READ)
ROLES = {
    "compute.instanceAdmin.v1": {
        *_COMPUTE,
        *_MACHINES,
        *_of("compute", "reservations reservationBlocks", _READ),
        *_of("compute", "instances instanceGroupManagers", _WRITE),
        *_of("compute", "networks subnetworks addresses", "use"),
    },
    "compute.networkAdmin": {
        *_COMPUTE,
        *_MACHINES,
        *_of("compute", "networks subnetworks routers", f"{_WRITE} use"),
        *_of("compute", "addresses", "create delete use"),
        "compute.instanceGroupManagers.update",
        "compute.networks.updatePolicy",
        "compute.subnetworks.setPrivateIpGoogleAccess",
    },
    "compute.securityAdmin": _COMPUTE | _of("compute", "firewalls", _WRITE) | {"compute.networks.updatePolicy"},
    "compute.viewer": _COMPUTE | _MACHINES | _of("compute", "reservations reservationBlocks", _READ),
    "container.admin": _CLUSTERS | {"container.clusters.getCredentials"},
    "container.clusterAdmin": _CLUSTERS,
    "iam.serviceAccountAdmin": _PROJECT | _of("iam", "serviceAccounts", f"{_WRITE} getIamPolicy setIamPolicy"),
    "iam.serviceAccountUser": _PROJECT | _of("iam", "serviceAccounts", f"{_READ} actAs"),
    "resourcemanager.projectIamAdmin": _of("resourcemanager", "projects", "get getIamPolicy setIamPolicy"),
}


def roles_of(member: str, bindings: Iterable[Obj]) -> set[str]:
    return {b["role"].removeprefix("roles/") for b in bindings if member in b["members"] and "condition" not in b}


def needed(call: Call) -> list[str]:
    """The permissions that a call needs, the method's own first."""
    api, *_, collection, verb = call.method.split(".")
    if verb == "testIamPermissions":
        return []
    if verb == "getServerConfig":
        collection, verb = "clusters", "list"
    if collection == "nodePools" or (collection == "clusters" and verb.startswith("set")):
        collection, verb = "clusters", "update" if call.writes else "get"
    permissions = [f"{api.removeprefix('cloud')}.{collection}.{_VERBS.get(verb, verb)}"]
    if verb == "insert" and collection in ("subnetworks", "firewalls", "routers"):
        permissions.append("compute.networks.updatePolicy")
    return permissions
