"""Time-slicing and MPS settings that the device plugin does not follow."""

from collections.abc import Iterator
from typing import Any

from ...model.findings import Finding, Severity, error, info, warning
from ...model.kinds import CONFIG_MAP
from ...model.labels import GPU, PLUGIN_CONFIG, is_ours
from ...model.objects import Obj, dig, labels_of, name_of, namespace_of, ref
from ...model.pods import allocatable, containers_of, is_ready
from ...model.text import some
from ...model.yaml_text import config_file
from ..known_parts import MPS_DAEMON
from ..parts import gpu_nodes, mps_daemons, node_of, operands, policy_of, stack_pods
from ..rules import Rule
from ..view import View
from .nodes import labelled_devices
from .plugin_age import too_old

_WAYS = ("mps", "timeSlicing")  # with both in one file, the plugin follows mps
_PLACES = {
    **dict.fromkeys(_WAYS, ("sharing",)),
    **dict.fromkeys(("renameByDefault", "failRequestsGreaterThanOne"), ("sharing.timeSlicing", "sharing.mps")),
}
# A flag, its place in the file, and the value that it has when it is not read.
_FLAGS = {
    "migStrategy": ("flags", "none"),
    "failOnInitError": ("flags", True),
    "nvidiaDriverRoot": ("flags", "/"),
    "passDeviceSpecs": ("flags.plugin", False),
    "deviceListStrategy": ("flags.plugin", "envvar"),
    "deviceIDStrategy": ("flags.plugin", "uuid"),
}
_RESTART = "Restart the device plugin's and GPU feature discovery's DaemonSets: they do not notice an edit."


def _chart_pods(view: View) -> dict[tuple[str, str], list[Obj]]:
    """Return the device plugin's pods by the name and namespace of the ConfigMap that its Helm chart mounts."""
    found: dict[tuple[str, str], list[Obj]] = {}
    for part, pod in view.once(stack_pods):
        for volume in dig(pod, "spec", "volumes", default=()) if part.name == "device plugin" else ():
            if volume.get("name") == "available-configs" and (name := dig(volume, "configMap", "name")):
                found.setdefault((name, namespace_of(pod)), []).append(pod)
    return found


def _chart_settings(view: View, keys: list[str]) -> tuple[Obj, dict[str, Obj]]:
    """Return what a ClusterPolicy would say of a plugin that has its own chart, and the nodes that it runs on."""
    pods = [pod for each in view.once(_chart_pods).values() for pod in each]
    env = (each for container in containers_of(pods[0]["spec"]) for each in container.get("env") or ())
    named = next((each.get("value") for each in env if each["name"] == "DEFAULT_CONFIG"), "")
    fallback = keys[0] if len(keys) == 1 else "default" if "default" in keys else ""
    hosts = set(map(node_of, pods))
    return {"default": named or fallback}, {name: node for name, node in view.once(gpu_nodes).items() if name in hosts}


def plugin_config(view: View) -> Obj | None:
    if (policy := view.once(policy_of)) is None:
        mounted = list(view.once(_chart_pods))
        return view.one(CONFIG_MAP, *mounted[0]) if len(mounted) == 1 else None
    name, namespace = dig(policy, "spec", "devicePlugin", "config", "name"), dig(policy, "status", "namespace")
    if name and namespace:
        return view.one(CONFIG_MAP, name, namespace)
    return next((each for each in view.seen(CONFIG_MAP) if name_of(each) == name), None) if name else None


def _misplaced(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    if not isinstance(value, dict) or len(path) >= 4:
        return
    for key, child in value.items():
        if key in _PLACES and ".".join(path) not in _PLACES[key]:
            yield ".".join((*path, key)), " or ".join(_PLACES[key])
        else:
            yield from _misplaced(child, (*path, str(key)))


def _misspelt(document: Any) -> list[str]:
    """Return the keys that look like a way of sharing and that the plugin does not know. It ignores case."""
    sharing = dig(document, "sharing")
    known = [key.lower() for key in _PLACES]
    return [str(key) for key in sharing if str(key).lower() not in known] if isinstance(sharing, dict) else []


def _without_effect(document: Any) -> Iterator[tuple[str, str]]:
    """Yield the settings that would change something if the plugin read them, each with its repair."""
    for path in ((), ("flags",), ("plugin",), ("flags", "plugin")):
        for flag, (place, default) in _FLAGS.items():
            if ".".join(path) != place and dig(document, *path, flag) not in (None, default):
                yield ".".join((*path, flag)), f"Move it under {place}."
    if all(dig(document, "sharing", way, "resources") for way in _WAYS):
        yield "sharing.timeSlicing, because the file has sharing.mps too", "Keep one of the two for each node."


def _unapplied(node: Obj, document: Any) -> str:
    way: Obj = next(filter(None, (dig(document, "sharing", way) for way in _WAYS)), {})
    wanted = {
        f"nvidia.com/{each.get('name', '').removeprefix('nvidia.com/')}": each.get("replicas", 1)
        for each in dig(way, "resources", default=())
    }
    offered = allocatable(node)
    for name, (count, _) in labelled_devices(node).items():
        expected = f"{name}.shared" if name in wanted and dig(way, "renameByDefault") else name
        should = {expected: count * wanted.get(name, 1)}
        has = {each: offered[each] for each in (name, f"{name}.shared") if each in offered}
        if count and has and has != should and sum(has.values()) % count == 0:
            return f"allocatable {has}, configured {should}"
    return ""


def _absent(node: Obj, document: Any) -> str:
    """Return the resources that a configuration shares, if the node has GPUs and none of those."""
    listed = (each for way in _WAYS for each in dig(document, "sharing", way, "resources", default=()))
    wanted = {each.get("name", "").removeprefix("nvidia.com/") for each in listed}
    own = (name for name in allocatable(node) if name.startswith("nvidia.com/"))
    offered = {name.removeprefix("nvidia.com/").removesuffix(".shared") for name in own}
    return some(sorted(wanted)) if wanted and offered and not wanted & offered else ""


def _awaits_mps(view: View, node: str, document: Any) -> bool:
    """Return whether a configuration cannot apply because the node's MPS control daemon is not ready.

    A node with no such pod goes by the others: the cause is the same if none of theirs is ready.
    """
    ready = list(map(is_ready, mps_daemons(view, node)))
    return bool(dig(document, "sharing", "mps")) and (not all(ready) if ready else view.once(_no_mps_daemon_runs))


def _no_mps_daemon_runs(view: View) -> bool:
    return {is_ready(pod) for part, pod in view.once(stack_pods) if part.name == MPS_DAEMON} == {False}


def ignored_settings(view: View) -> Iterator[Finding]:
    policy, config = view.once(policy_of), view.once(plugin_config) or {}
    # A file that is not YAML gives None: the plugin crashes on it and logs why.
    documents = {key: config_file(text) for key, text in dig(config, "data", default={}).items()}
    for key, document in documents.items():
        for path, place in _misplaced(document):
            message = f"In {key}, the device plugin silently ignores {path}."
            yield error("sharing-key-ignored", ref(config), message, f"Move it under {place}. {_RESTART}", path)
        for what, repair in _without_effect(document):
            message = f"In {key}, the device plugin silently ignores {what}."
            yield warning("sharing-key-ignored", ref(config), message, f"{repair} {_RESTART}")
        for word in _misspelt(document):
            message = f"In {key}, the device plugin silently ignores sharing.{word}: it knows timeSlicing and mps."
            yield warning("sharing-key-ignored", ref(config), message, f"Rename or move it. {_RESTART}", word)
    settings, nodes = dig(policy, "spec", "devicePlugin", "config", default={}), view.once(gpu_nodes)
    if config and not policy:
        settings, nodes = _chart_settings(view, list(documents))
    chosen = settings.get("default") or any(PLUGIN_CONFIG in labels_of(node) for node in nodes.values())
    if nodes and not chosen and any(dig(each, "sharing") for each in documents.values()) and not is_ours(config):
        message = (
            f"No node uses the sharing configuration: there is no default, and no node has the label {PLUGIN_CONFIG}."
        )
        next_step = f"Set devicePlugin.config.default, or that label, to one of: {some(documents)}."
        yield warning("sharing-config-unselected", ref(config), message, next_step)
    # In a mixed fleet, the default may be meant for only some of the nodes that fall back on it.
    default = documents.get(settings.get("default", ""))
    fits = any(allocatable(n) and not _absent(n, default) for n in nodes.values() if PLUGIN_CONFIG not in labels_of(n))
    for name, node in nodes.items():
        label = labels_of(node).get(PLUGIN_CONFIG)
        key = label or settings.get("default")
        if policy and label and not settings.get("name"):
            message = (
                "Nodes ask for a sharing configuration, but the ClusterPolicy names no ConfigMap for the device plugin."
            )
            next_step = f"Set devicePlugin.config.name, or remove the label {PLUGIN_CONFIG} if it is left over."
            message, next_step = too_old(view, name) or (message, next_step)
            said = f"{PLUGIN_CONFIG}={label}"
            yield warning("sharing-config-unused", ref(policy), message, next_step, said, nodes=(name,))
        elif config and key and key not in documents:
            message = f"The device plugin's ConfigMap has no key {key}, which the node asks for."
            next_step = f"Add the key, or correct the node's {PLUGIN_CONFIG} label."
            yield error("sharing-config-missing", ref(config), message, next_step, key, nodes=(name,))
        elif config and key and not is_ours(config) and (absent := _absent(node, documents[key])):
            message = f"{key} shares {absent}, and the node has only {some(allocatable(node))}, so nothing is shared."
            next_step = "Name the node's own resources: under the mixed MIG strategy, each profile has its own."
            severity: Severity = "info" if fits and not label else "warning"
            yield Finding("sharing-key-ignored", severity, ref(config), message, next_step, nodes=(name,))
        elif config and key and documents[key] and (said := _unapplied(node, documents[key])):
            if old := too_old(view, name, mps=bool(dig(documents[key], "sharing", "mps"))):
                yield error("sharing-key-ignored", ref(config), *old, said, nodes=(name,))
            if old or _awaits_mps(view, name, documents[key]):
                continue
            message = (
                f"The node does not offer what {key} describes, most likely because "
                "that was edited after the device plugin started."
            )
            finding = error("sharing-not-reloaded", ref(config), message, _RESTART, said, nodes=(name,))
            yield view.lagging(finding, *(pod for _, pod in view.once(operands).get(name, ())))


def _default_config(view: View) -> str:
    return dig(view.once(policy_of), "spec", "devicePlugin", "config", "default", default="")


def _pods_wait(view: View) -> bool:
    waiting = (asks for pod, asks in view.unplaced if not view.is_new(pod))
    return any(name.startswith(GPU) for asks in waiting for name in asks)


def unnamed_sharing(view: View) -> Iterator[Obj]:
    """Yield the ConfigMaps that the ClusterPolicy does not name, with only their sharing files.

    That is while pods wait, or if the policy has a default configuration, which means nothing without a name.
    """
    policy = view.once(policy_of)
    namespace = dig(policy, "status", "namespace")
    if not namespace or dig(policy, "spec", "devicePlugin", "config", "name"):
        return
    wanted = _default_config(view) or view.once(_pods_wait)
    if not wanted or not view.knows(CONFIG_MAP, namespace):
        return
    for config in view.seen(CONFIG_MAP, namespace):
        files = dig(config, "data", default={}).items()
        sharing = {key: text for key, text in files if "sharing" in text and dig(config_file(text), "sharing")}
        if sharing and not is_ours(config):
            yield {key: config[key] for key in ("apiVersion", "kind", "metadata")} | {"data": sharing}


def unnamed_configs(view: View) -> Iterator[Finding]:
    for config in unnamed_sharing(view):
        message = "No GPU is shared: this ConfigMap has a sharing configuration, and the ClusterPolicy names none."
        next_step = f"Set devicePlugin.config.name to {name_of(config)}, and its default to one of the keys."
        message, next_step = too_old(view) or (message, next_step)
        # Emptying the name is how sharing is turned off. Putting it in the default's place is a slip.
        amiss = view.once(_pods_wait) or _default_config(view) == name_of(config)
        yield (warning if amiss else info)("sharing-config-unused", ref(config), message, next_step)


RULES = (Rule("plugin", ignored_settings), Rule("quota", unnamed_configs))
