"""Reads and builds an AWS providerSpec. For a new Machine, a webhook drops unknown keys and adds empty defaults."""

from collections.abc import Callable, Iterator
from typing import Any

from .....model.objects import Obj, dig, merged
from .....spec.pools import Pool
from ...machineset import DEFAULT_DISK_GB, is_infra, provider_of

Version = tuple[int, ...]

# How the base set is bought is its own business, never the pool's.
_PURCHASE = (
    "spotMarketOptions",
    "marketType",
    "capacityReservationId",
    "placementGroupName",
    "placementGroupPartition",
    "networkInterfaceType",
)
_ASPECTS: dict[str, Callable[[Obj], object]] = {
    "instance type": lambda provider: provider.get("instanceType"),
    "disk": lambda provider: disk_gb(provider),
    "spot": lambda provider: _is_spot(provider),
    "reservation": lambda provider: provider.get("capacityReservationId") or "",
    "placement group": lambda provider: provider.get("placementGroupName") or "",
    "network interface": lambda provider: provider.get("networkInterfaceType") == "EFA",
}
# The keys that say each aspect. They are replaced together, or not at all.
_KEYS = {
    "instance type": ("instanceType",),
    "disk": ("blockDevices",),
    "spot": ("spotMarketOptions", "marketType"),
    "reservation": ("capacityReservationId", "marketType"),
    "placement group": ("placementGroupName", "placementGroupPartition"),
    "network interface": ("networkInterfaceType",),
}
_REFERENCES = ("ami", "iamInstanceProfile", "securityGroups", "subnet", "blockDevices.ebs.kmsKey")
_CHILDREN = {
    "": (
        "apiVersion kind metadata ami instanceType tags iamInstanceProfile userDataSecret credentialsSecret keyName "
        "deviceIndex publicIp networkInterfaceType securityGroups subnet placement loadBalancers blockDevices "
        "spotMarketOptions metadataServiceOptions placementGroupName"
    ),
    "metadata": "name namespace creationTimestamp",
    "tags": "name value",
    "userDataSecret": "name",
    "credentialsSecret": "name",
    "placement": "region availabilityZone tenancy",
    "loadBalancers": "name type",
    "blockDevices": "deviceName ebs noDevice virtualName",
    "blockDevices.ebs": "deleteOnTermination encrypted kmsKey iops volumeSize volumeType",
    "spotMarketOptions": "maxPrice",
    "metadataServiceOptions": "authentication",
    **dict.fromkeys(_REFERENCES, "id arn filters"),
    **{f"{reference}.filters": "name values" for reference in _REFERENCES},
}
# Each key's path, and the first OpenShift release that has it. From openshift/api's types_awsprovider.go.
_SINCE: dict[str, Version] = {
    **{f"{parent}.{key}".lstrip("."): (4, 14) for parent, keys in _CHILDREN.items() for key in keys.split()},
    "placementGroupPartition": (4, 17),
    "capacityReservationId": (4, 18),
    "marketType": (4, 19),
    "blockDevices.ebs.throughputMib": (4, 21),
    "cpuOptions": (4, 21),
    "cpuOptions.confidentialCompute": (4, 21),
}


def _is_spot(provider: Obj) -> bool:
    return provider.get("spotMarketOptions") is not None or provider.get("marketType") == "Spot"


def _root_disk(provider: Obj) -> Obj:
    return next((disk for disk in provider.get("blockDevices") or () if not disk.get("deviceName")), {})


def disk_gb(provider: Obj) -> int | None:
    return dig(_root_disk(provider), "ebs", "volumeSize")


def provider_spec(pool: Pool, base: Obj) -> Obj:
    provider = {key: value for key, value in provider_of(base).items() if key not in _PURCHASE}
    if is_infra(base):
        provider.pop("loadBalancers", None)  # they send ingress traffic to the routers
    root = _root_disk(provider)
    size = pool.disk_gb or max(DEFAULT_DISK_GB, dig(root, "ebs", "volumeSize", default=0))
    disk = merged(root or {"ebs": {"volumeType": "gp3", "encrypted": True}}, {"ebs": {"volumeSize": size}})
    provider["blockDevices"] = [disk, *(other for other in provider.get("blockDevices") or () if other is not root)]
    provider["instanceType"] = pool.instance_type
    if pool.spot:
        provider["spotMarketOptions"] = {}  # empty, and that is what means spot
    optional = {
        "capacityReservationId": pool.reservation,
        "marketType": "CapacityBlock" if pool.aws.capacity_block else "",
        "placementGroupName": pool.aws.placement_group,
        "networkInterfaceType": "EFA" if pool.aws.efa else "",
    }
    provider |= {key: value for key, value in optional.items() if value}
    # Merging over nothing drops the base's nulls, which an apply would read as removals.
    return merged(merged({}, provider), pool.aws.provider_spec)


def edited_provider_spec(pool: Pool, adopted: Obj) -> Obj:
    have, generated = provider_of(adopted), provider_spec(pool, adopted)
    keys = [key for aspect in differences(have, generated) for key in _KEYS[aspect]]
    if not pool.disk_gb and disk_gb(have) is None:  # the AMI decides
        keys.remove("blockDevices")
    if pool.aws.capacity_block != (have.get("marketType") == "CapacityBlock"):
        keys.append("marketType")
    edited = {key: value for key, value in have.items() if key not in keys}
    return merged(edited | {key: generated[key] for key in keys if key in generated}, pool.aws.provider_spec)


def pool_settings(provider: Obj) -> Obj:
    return {
        "instance_type": provider.get("instanceType"),
        "spot": _is_spot(provider) or None,
        "reservation": provider.get("capacityReservationId"),
        "aws": {
            "capacity_block": provider.get("marketType") == "CapacityBlock" or None,
            "placement_group": provider.get("placementGroupName"),
            "efa": provider.get("networkInterfaceType") == "EFA" or None,
        },
    }


def differences(have: Obj, wanted: Obj) -> list[str]:
    return [name for name, read in _ASPECTS.items() if read(have) != read(wanted)]


def _paths(value: Any, parent: str = "") -> Iterator[str]:
    """Yield the dotted path of each key that is set, parents first. A list's items share its path."""
    if isinstance(value, list):
        for item in value:
            yield from _paths(item, parent)
    elif isinstance(value, dict):
        for key, child in value.items():
            if child is not None:
                yield f"{parent}{key}"
                yield from _paths(child, f"{parent}{key}.")


def dropped_keys(given: Obj, version: Version, stored: list[Obj]) -> list[str]:
    """Return the keys that this release is not known to keep. It does keep those that `stored` Machines have."""
    kept = {path.lower() for path in _paths(stored)}  # Go's decoder ignores case
    kept.update(path.lower() for path, since in _SINCE.items() if not version or since <= version)
    unknown = dict.fromkeys(path for path in _paths(given) if path.lower() not in kept)
    return [path for path in unknown if path.rpartition(".")[0] not in unknown]


def without_defaults(value: Any) -> Any:
    """Return a providerSpec, or an object that holds one, without empty values such as those that the webhook adds."""
    if isinstance(value, list):
        return [without_defaults(item) for item in value]
    if not isinstance(value, dict):
        return value
    children = {key: without_defaults(child) for key, child in value.items() if child is not None}
    # Empty spot options mean spot. False is a choice, as for `encrypted`.
    return {key: child for key, child in children.items() if child or child is False or key == "spotMarketOptions"}
