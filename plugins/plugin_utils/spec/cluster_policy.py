"""`gpuready_cluster_policy`: a ClusterPolicy's spec, or the whole object as it is saved from a cluster."""

from typing import Any

from ..model.kinds import CLUSTER_POLICY
from ..model.objects import Obj, combined, dig
from . import values

_ENVELOPE = ("apiVersion", "kind", "metadata", "spec", "status")


def parse(value: Any) -> Obj:
    """Return the spec. `oc get -o yaml` gives a List, and the operator's examples are a list of several kinds."""
    value = values.loaded(value)
    if isinstance(value, dict) and str(value.get("kind")).endswith("List"):
        value = value.get("items") or []
    if isinstance(value, list) and all(dig(each, "kind") for each in value):
        policies = [each for each in value if each["kind"] == CLUSTER_POLICY.name]
        if len(policies) != 1:
            raise ValueError(f"Expected a mapping, or a list with one ClusterPolicy. This list has {len(policies)}.")
        value = policies[0]
    given = values.mapping(value)
    if given.get("kind") not in (None, CLUSTER_POLICY.name):
        raise ValueError(f"Expected a ClusterPolicy or its spec, and its kind is {values.shown(given['kind'])}.")
    spec = given.get("spec") or {}
    if not isinstance(spec, dict):
        raise ValueError("Expected its spec to be a mapping.")
    spec = combined(spec, {key: item for key, item in given.items() if key not in _ENVELOPE})
    for key, item in spec.items():
        if "." in str(key):
            raise ValueError(f"The key {key} has a dot. Nest its parts, as in driver: {{enabled: true}}.")
        if item is not None and not isinstance(item, dict):
            raise ValueError(f"Expected {key} to be a mapping, as in driver: {{enabled: false}}.")
    return spec
