"""Releases of NVIDIA's device plugin and GPU Operator that are too old to share GPUs."""

import re

from ...model.findings import Reason
from ...model.objects import dig
from ..context.releases import Release, dotted, operator_release, release_in
from ..parts import policy_of
from ..view import View
from .plugin_clashes import nvidia_plugins

_IMAGE = re.compile(r"nvidia/k8s-device-plugin:v(0\.\d+\.\d+)")
# The first releases of the plugin and of the operator that have each way of sharing.
_SINCE = {"time-slicing": ((0, 12), (1, 11)), "MPS": ((0, 15), (24, 3))}


def _releases(view: View) -> dict[str, Release]:
    """Return the release of each node's plugin, and under an empty name the newest, if all are known."""
    found = {}
    for node, (pod, *_) in view.once(nvidia_plugins).items():
        tag = _IMAGE.search(dig(pod, "spec", "containers", 0, "image", default=""))
        found[node] = release_in(tag[1]) if tag else ()
    return found | {"": max(found.values()) if found and all(found.values()) else ()}


def too_old(view: View, node: str = "", mps: bool = False) -> Reason | None:
    """Return why the plugin of a node, or of every node, cannot follow a sharing configuration."""
    way = "MPS" if mps else "time-slicing"
    plugin_since, operator_since = _SINCE[way]
    plugin, operator = view.once(_releases).get(node, ()), view.once(operator_release)
    if plugin and plugin < plugin_since:
        old, since = f"device plugin {dotted(plugin)}", plugin_since
    elif operator and operator < operator_since and not mps:  # for MPS, a newer plugin logs what it lacks
        old, since = f"GPU Operator {dotted(operator)}", operator_since
    else:
        return None
    message = f"No GPU is shared, because {old} predates {way}, which came with {dotted(since)}."
    if not view.once(policy_of):
        return message, f"Upgrade the plugin to {dotted(plugin_since)} or later, and give it the configuration."
    return message, (
        f"Use GPU Operator {dotted(operator_since)} or later, with its CRD and its own device plugin, and name the "
        "ConfigMap in devicePlugin.config."
    )
