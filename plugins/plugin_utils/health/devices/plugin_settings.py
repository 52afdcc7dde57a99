"""Settings that NVIDIA's device plugin never sees, or that its pod overrides."""

import re
from collections.abc import Iterator

from ...model.findings import Finding, warning
from ...model.labels import MIG_CONFIG, MIG_DISABLED, PLUGIN_CONFIG, is_ours
from ...model.objects import Obj, dig, labels_of, namespace_of, ref
from ..parts import policy_of
from ..rules import Rule
from ..view import View
from .mig import STATE, parsed
from .plugin_age import too_old
from .plugin_clashes import container_env, nvidia_plugins
from .sharing import plugin_config

_STRATEGY_FLAG = re.compile(r"--mig-strategy\W{1,5}(\w*)")
_NO_CONFIG = re.compile(r"entrypoint|script|cert|trust|\bca\b")  # in the name of a ConfigMap that holds something else


def _is_operand(view: View, pod: Obj) -> bool:
    policy = view.once(policy_of)
    deployed = policy and dig(policy, "spec", "devicePlugin", "enabled", default=True)
    return bool(deployed) and dig(policy, "status", "namespace") in (None, namespace_of(pod))


def command_line(pod: Obj) -> str:
    return str([each.get(key) for each in pod["spec"].get("containers") or () for key in ("command", "args")])


def reads_a_file(pod: Obj) -> bool:
    return "CONFIG_FILE" in container_env(pod) or "config-file" in command_line(pod)


def unread_configs(view: View) -> Iterator[Finding]:
    """Report a plugin from a plain manifest that is meant to have a configuration file, and is given none."""
    for name, (pod, *_) in view.once(nvidia_plugins).items():
        volumes = pod["spec"].get("volumes") or ()
        managed = any(each.get("name") == "available-configs" for each in volumes)
        if _is_operand(view, pod) or managed or not volumes or reads_a_file(pod):
            continue
        sources = dig(pod, "spec", "containers", 0, "envFrom", default=())
        maps = filter(None, (dig(each, "configMap", "name") for each in volumes))
        mounted = next((each for each in maps if not _NO_CONFIG.search(each)), "")
        if mounted and not sources:
            why = f"it mounts the ConfigMap {mounted}, and nothing tells it to read that"
        elif PLUGIN_CONFIG in labels_of(view.nodes[name]):
            why = f"it has no config manager, so the node's {PLUGIN_CONFIG} label does nothing"
        else:
            continue
        message = f"The device plugin runs with no configuration file, and shares no GPU: {why}."
        next_step = (
            "Install its Helm chart with config.name, in place of this DaemonSet. Or mount the ConfigMap, and set "
            "CONFIG_FILE to the file's path."
        )
        message, next_step = too_old(view, name) or (message, next_step)
        yield warning("sharing-config-unused", ref(pod), message, next_step, nodes=(name,))


def _filed_strategy(view: View, node: Obj) -> str:
    """Return the MIG strategy in the configuration file that a node uses."""
    config = view.once(plugin_config)
    files = dig(config, "data", default={}) if config and not is_ours(config) else {}
    key = labels_of(node).get(PLUGIN_CONFIG) or dig(view.once(policy_of), "spec", "devicePlugin", "config", "default")
    text = files.get(key or (next(iter(files)) if len(files) == 1 else ""), "")
    return str(dig(parsed(text), "flags", "migStrategy", default=""))


def wrong_strategies(view: View) -> Iterator[Finding]:
    """Report a sliced node whose plugin follows no MIG strategy, or another than its file's."""
    for name, (pod, *_) in view.once(nvidia_plugins).items():
        labels, operand = labels_of(view.nodes[name]), _is_operand(view, pod)
        if labels.get(MIG_CONFIG, MIG_DISABLED) == MIG_DISABLED or labels.get(STATE) != "success":
            continue
        flag, filed = _STRATEGY_FLAG.search(command_line(pod)), _filed_strategy(view, view.nodes[name])
        given = flag[1] if flag else container_env(pod).get("MIG_STRATEGY", "")
        given = given or (dig(view.once(policy_of), "spec", "mig", "strategy", default="") if operand else "")
        unset = not operand and not flag and not reads_a_file(pod) and pod["spec"].get("volumes")
        if {given, filed} == {"single", "mixed"}:
            message = (
                f"The device plugin's configuration file has migStrategy {filed}, and its pod's MIG_STRATEGY or flag, "
                f"which is {given}, takes precedence."
            )
            next_step = f"Set {'mig.strategy in the ClusterPolicy' if operand else 'that'} to {filed} too."
            yield warning("sharing-key-ignored", ref(pod), message, next_step, nodes=(name,))
        elif (given == "none" and not operand) or (not given and (filed == "none" or unset)):
            message = (
                f"The node has the MIG layout {labels[MIG_CONFIG]}, and its device plugin's MIG strategy is none, so "
                "it offers the whole GPUs, on which CUDA finds no device of its own."
            )
            next_step = "Set the plugin's migStrategy to single or mixed."
            yield warning("mig-ignored", ref(pod), message, next_step, nodes=(name,))


RULES = (Rule("plugin", unread_configs), Rule("mig", wrong_strategies))
