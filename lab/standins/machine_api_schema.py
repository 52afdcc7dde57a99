"""The Go type of an AWS providerSpec, and what reading a value into it and writing it out again does to the value."""

import json
from typing import Any

from lab.api import Obj
from lab.packages import version_key

_REFERENCE = {"id": str, "arn": str, "filters": [{"name": str, "values": [str]}]}
_EBS = {"deleteOnTermination": bool, "encrypted": bool, "kmsKey": _REFERENCE, "iops": int, "volumeSize": int}
_FIELDS = {
    **dict.fromkeys(("apiVersion", "kind", "instanceType", "keyName", "networkInterfaceType"), str),
    **dict.fromkeys(("ami", "iamInstanceProfile", "subnet"), _REFERENCE),
    **dict.fromkeys(("userDataSecret", "credentialsSecret"), {"name": str}),  # noqa: RUF024
    "metadata": {"name": str},
    "tags": [{"name": str, "value": str}],
    "deviceIndex": int,
    "publicIp": bool,
    "securityGroups": [_REFERENCE],
    "placement": {"region": str, "availabilityZone": str, "tenancy": str},
    "loadBalancers": [{"name": str, "type": str}],
    "spotMarketOptions": {"maxPrice": str},
    "metadataServiceOptions": {"authentication": str},
    "placementGroupName": str,
}
_SINCE: dict[tuple[int, int], Obj] = {
    (4, 17): {"placementGroupPartition": int},
    (4, 18): {"capacityReservationId": str},
    (4, 19): {"marketType": str},
    (4, 21): {"cpuOptions": {"confidentialCompute": str}},
}
_OMITTED_WHEN_BLANK = ("networkInterfaceType", "placementGroupName", "marketType", "tenancy", "authentication")
_JSON_TYPES = {str: "string", bool: "bool", int: "number", float: "number", list: "array", dict: "object"}
_GO_TYPES = {str: "string", bool: "bool", int: "int64", list: "slice", dict: "struct"}


class DecodeError(Exception):
    """A value has the wrong type for its field."""


def schema(openshift: str) -> Obj:
    version = version_key(openshift)
    ebs = {**_EBS, "volumeType": str, **({"throughputMib": int} if version >= (4, 21) else {})}
    fields = {**_FIELDS, "blockDevices": [{"deviceName": str, "ebs": ebs, "noDevice": str, "virtualName": str}]}
    for since, added in _SINCE.items():
        if version >= since:
            fields |= added
    return fields


def decoded(value: Any, shape: Any, path: tuple[str, ...] = ()) -> Any:
    """A value without its unknown keys. Keys match in any case, and a number is taken for a string."""
    wanted = shape if isinstance(shape, type) else type(shape)
    if wanted is str and isinstance(value, int | float):
        return json.dumps(value)
    if type(value) is not wanted:
        raise DecodeError(
            f"error unmarshaling JSON: while decoding JSON: json: cannot unmarshal {_JSON_TYPES.get(type(value))} "
            f"into Go struct field {_struct_of(path)}.{'.'.join(path)} of type {_GO_TYPES[wanted]}"
        )
    if isinstance(value, list):
        return [decoded(item, shape[0], path) for item in value]
    if not isinstance(value, dict):
        return value
    given = {key.lower(): inner for key, inner in value.items() if inner not in (None, [])}
    known = {key: decoded(given[key.lower()], shape[key], (*path, key)) for key in shape if key.lower() in given}
    return {key: inner for key, inner in known.items() if inner or key not in _OMITTED_WHEN_BLANK}


def _struct_of(path: tuple[str, ...]) -> str:
    return "EBSBlockDeviceSpec" if path[-2:-1] == ("ebs",) else "AWSMachineProviderConfig"


def encoded(provider: Obj, shape: Obj) -> Obj:
    """A decoded value with the fields that Go writes even when they are empty."""
    empty: Obj = {"ami": {}, "deviceIndex": 0, "metadataServiceOptions": {}, "subnet": {}}
    if "capacityReservationId" in shape:
        empty["capacityReservationId"] = ""
    written = empty | provider | {"metadata": {"creationTimestamp": None, **provider.get("metadata", {})}}
    for disk in written.get("blockDevices", []):
        if "ebs" in disk:
            disk["ebs"].setdefault("kmsKey", {})
    for tag in written.get("tags", []):
        tag.setdefault("value", "")
    return written
