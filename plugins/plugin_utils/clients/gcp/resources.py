"""What each kind of Google resource depends on, how it differs from what is wanted, and the request that fixes it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ...model.google import (
    ACCOUNT,
    ADDRESS,
    FIREWALL,
    GKE_CLUSTER,
    GRANT,
    IDENTITY_GRANT,
    NODE_POOL,
    ROUTER,
    SUBNET,
    VPC,
    Place,
    last_part,
)
from ...model.kinds import Kind
from ...model.objects import Obj, dig, merged, name_of
from .api import COMPUTE, CONTAINER, IAM


def same(want: Any, have: Any) -> bool:
    """Return whether `have` holds what is wanted.

    Google adds fields, reorders lists, and omits what is false or empty.
    """
    if isinstance(want, dict):
        return all(same(value, dig(have, key)) for key, value in want.items())
    if isinstance(want, list):
        return len(want) == len(have or ()) and all(any(same(item, other) for other in have) for item in want)
    return bool(want == have or not (want or have))


def cleaned(value: Any) -> Any:
    """Return the value without nulls, which mark live fields to remove."""
    if isinstance(value, dict):
        return {key: cleaned(item) for key, item in value.items() if item is not None}
    return [cleaned(item) for item in value] if isinstance(value, list) else value


@dataclass(frozen=True)
class Edit:
    """One field that can be changed in place. GKE takes one at a time."""

    field: str
    method: str
    body: Callable[[Any, Any], Obj]  # from the wanted and the live value
    suffix: str = ""

    def of(self, obj: Obj) -> Any:
        return dig(obj, "spec", *self.field.split("."))


def _plain(field: str, method: str, suffix: str = "") -> Edit:
    return Edit(field, method, lambda want, _: {field: want}, suffix)


def _desired(field: str) -> Edit:
    return Edit(field, "PUT", lambda want, _: {"update": {f"desired{field[0].upper()}{field[1:]}": want}})


def _maintenance(want: Obj, have: Obj | None) -> Obj:
    """Other people's exclusions stay, and so does the policy's resourceVersion."""
    policy = merged(merged(have, {"window": {"recurringWindow": None}}), want)
    policy["window"].get("maintenanceExclusions", {}).update(want["window"].get("maintenanceExclusions", {}))
    policy["window"]["dailyMaintenanceWindow"] = want["window"]["dailyMaintenanceWindow"]
    return {"maintenancePolicy": policy}


SIZE = Edit("initialNodeCount", "POST", lambda want, _: {"nodeCount": want}, ":setSize")
GPUS = Edit("config.accelerators", "PUT", lambda want, _: {"accelerators": want})
_EDITS = {
    SUBNET: (_plain("privateIpGoogleAccess", "POST", "/setPrivateIpGoogleAccess"),),
    FIREWALL: (_plain("sourceRanges", "PATCH"), _plain("allowed", "PATCH"), _plain("disabled", "PATCH")),
    ROUTER: (_plain("nats", "PATCH"),),
    GKE_CLUSTER: (
        *map(_desired, ("controlPlaneEndpointsConfig", "releaseChannel", "monitoringConfig", "loggingConfig")),
        Edit("maintenancePolicy", "POST", _maintenance, ":setMaintenancePolicy"),
    ),
    NODE_POOL: (
        _plain("autoscaling", "POST", ":setAutoscaling"),
        SIZE,
        _plain("management", "POST", ":setManagement"),
        _plain("upgradeSettings", "PUT"),
        Edit("config.labels", "PUT", lambda want, have: {"labels": {"labels": merged(have, want)}}),
        Edit("config.taints", "PUT", lambda want, _: {"taints": {"taints": want}}),
        GPUS,
    ),
}


def edits(kind: Kind, want: Obj, live: Obj) -> list[Edit]:
    """Return the edits that a live resource needs. A field that `want` leaves unset is left alone."""
    return [e for e in _EDITS.get(kind, ()) if e.of(want) is not None and not same(e.of(want), e.of(live))]


def address(place: Place, kind: Kind, name: str) -> tuple[str, str, str]:
    """Return a resource's service, its collection and its own path."""
    if kind == ACCOUNT:
        service, collection, name = IAM, f"projects/{place.project}/serviceAccounts", place.email(name)
    elif kind in (GKE_CLUSTER, NODE_POOL):
        service, collection = CONTAINER, f"{place.cluster if kind == NODE_POOL else place.parent}/{kind.plural}"
    else:
        service, collection = COMPUTE, place.path(kind)
    return service, collection, f"{collection}/{name}"


def creation(kind: Kind, obj: Obj) -> Obj:
    if kind == ACCOUNT:
        return {"accountId": name_of(obj), "serviceAccount": obj["spec"]}
    wrapper = {GKE_CLUSTER: "cluster", NODE_POOL: "nodePool"}.get(kind)
    return {wrapper: obj["spec"]} if wrapper else obj["spec"]


def permission(kind: Kind, name: str, verb: str) -> str:
    if kind == GRANT:
        return f"{'iam.serviceAccounts' if name.endswith(IDENTITY_GRANT) else 'resourcemanager.projects'}.setIamPolicy"
    if kind == NODE_POOL:
        return "container.clusters.update"
    return f"{kind.group.partition('.')[0]}.{kind.plural}.{verb}"


def permissions(kinds: Iterable[Kind]) -> set[str]:
    """Return every permission that a write to these kinds can need."""
    return {
        permission(kind, name, verb)
        for kind in kinds
        for name in ("", IDENTITY_GRANT)
        for verb in ("create", "delete", "update")
        if verb != "update" or kind in _EDITS
    }


def dependencies(place: Place, kind: Kind, obj: Obj) -> Iterator[tuple[Kind, str]]:
    """Yield the resources that must be created before this one, and deleted after it."""
    spec = obj["spec"]
    if kind in (SUBNET, FIREWALL, ROUTER):
        yield VPC, last_part(spec["network"])
    yield from ((ADDRESS, last_part(ip)) for nat in spec.get("nats", ()) for ip in nat.get("natIps", ()))
    if kind == GRANT:
        yield ACCOUNT, name_of(obj).removesuffix(IDENTITY_GRANT)
    if kind == NODE_POOL or name_of(obj).endswith(IDENTITY_GRANT):  # the identity pool comes with the cluster
        yield GKE_CLUSTER, place.name
    if kind == GKE_CLUSTER:
        yield SUBNET, last_part(spec.get("subnetwork", ""))
    for pool in [spec] if kind == NODE_POOL else spec.get("nodePools", ()):
        for nic in dig(pool, "networkConfig", "additionalNodeNetworkConfigs", default=()):
            yield SUBNET, last_part(nic["subnetwork"])
        email = dig(pool, "config", "serviceAccount", default="")
        if email == place.email(account := email.partition("@")[0]):
            yield ACCOUNT, account
