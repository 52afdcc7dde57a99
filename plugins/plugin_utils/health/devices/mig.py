"""MIG layouts that did not take effect."""

import functools
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from ...hardware.gpus import known_gpu
from ...model.findings import Finding, Unknown, error, warning
from ...model.kinds import CLUSTER_POLICY, CONFIG_MAP, NODE, POD
from ...model.labels import MIG_CONFIG, POOL
from ...model.objects import Obj, annotations_of, dig, labels_of, name_of, namespace_of, ref
from ...model.snapshot import Objects, Snapshot
from ...model.text import some
from ...model.yaml_text import config_file
from .. import causes
from ..context.facts import node_facts
from ..context.releases import dotted
from ..gpu_operator.nvidia import Stack, active_policy
from ..parts import operands
from ..rules import Rule
from ..view import View
from .mig_standard import added_in

MANAGER = "nvidia-mig-manager"
STATE = "nvidia.com/mig.config.state"
PRODUCT = "nvidia.com/gpu.product"
CHANGING = "gpuready/changing-layout"  # node annotation: a run is changing its layout, or was when it was killed
RELAYOUT = "relayout"  # the component that changes layouts, and owns the cordons for that
DEFAULT_MIG_MAP = "default-mig-parted-config"
MIG_FILE = "config.yaml"
_CHECK = "not currently applied"  # mig-parted logs this as fatal before every change
_PAUSED = "paused-for-mig-change"
_IDLE = "Waiting for change to"
parsed = functools.lru_cache(maxsize=64)(config_file)


def with_reboot(env: Iterable[Obj]) -> bool:
    return any(each["name"] == "WITH_REBOOT" and each.get("value") == "true" for each in env)


def follows(spec: Obj, policy: Obj | None, key: str) -> bool:
    """Return whether an operand's pod spec has the ConfigMap and WITH_REBOOT value of the policy's `key`."""
    name = dig(policy, "spec", key, "config", "name")
    mounted = [dig(volume, "configMap", "name") for volume in spec.get("volumes", ())]
    env = dig(spec, "containers", 0, "env", default=())
    wanted_env = dig(policy, "spec", key, "env", default=())
    return (not name or name in mounted) and with_reboot(env) == with_reboot(wanted_env)


def is_current(snapshot: Snapshot, pod: Obj, policy: Obj | None, key: str) -> bool:
    """Return whether a pod is certain to see the current ConfigMap. An edit takes a minute or more to reach a pod."""
    name = dig(policy, "spec", key, "config", "name")
    known = name and snapshot.knows(CONFIG_MAP, namespace_of(pod), name)
    metadata = dig(snapshot.get(CONFIG_MAP, name, namespace_of(pod)), "metadata", default={}) if known else {}
    written = max((str(entry.get("time", "")) for entry in metadata.get("managedFields", ())), default="")
    return follows(pod["spec"], policy, key) and str(dig(pod, "metadata", "creationTimestamp")) > written


def _last_attempt(log: str, selected: str) -> list[str]:
    """Return the lines of the manager's latest attempt, if that was for this config."""
    _, attempt, rest = log.rpartition("Updating to MIG config: ")
    if attempt and re.split(r'["\s]', rest)[0] != selected:
        return []
    return [line.strip() for line in rest.splitlines() if _CHECK not in line]


def _last_error(lines: list[str]) -> str:
    """Return the last fatal line, or else the last error."""
    errors = [line for line in reversed(lines) if re.search(r"level=(fatal|error)", line)]
    return next((line for line in errors if "level=fatal" in line), errors[0] if errors else "")


def _lacks_entry(snapshot: Snapshot, stack: Stack, selected: str) -> bool:
    """Return whether the manager's ConfigMap is known not to have an entry. A wait does not look."""
    standard = selected.startswith("all-")  # a manager that is given no ConfigMap may generate these
    name = dig(stack.policy, "spec", "migManager", "config", "name") or ("" if standard else DEFAULT_MIG_MAP)
    if not name or not isinstance(snapshot, View) or snapshot.outlook.watching:
        return False
    text = dig(snapshot.one(CONFIG_MAP, name, stack.namespace), "data", MIG_FILE, default="")
    entries = dig(parsed(text), "mig-configs")
    return isinstance(entries, dict) and selected not in entries


def _profile_facts(node: Obj, text: str) -> dict[str, str]:
    """Return which of the profiles that a log names the node's model lacks, and which it has."""
    gpu, named = (
        known_gpu(labels_of(node).get(PRODUCT, "").partition("-MIG-")[0]),
        set(re.findall(r"\b\dg\.\d+gb", text)),
    )
    if not gpu or not gpu.profiles or not named:
        return {}
    foreign = some(sorted(name for name in named if not gpu.profile(name)))
    return {"foreign_profiles": foreign, "profiles": some((each.name for each in gpu.profiles), 12)}


def _holders(snapshot: Snapshot, node: Obj) -> str:
    """Return the pods that hold a node's GPUs. A wait does not look."""
    if not isinstance(snapshot, View) or snapshot.outlook.watching:
        return ""
    return some(f"{namespace_of(pod)}/{name_of(pod)}" for pod in snapshot.holders.get(name_of(node), ()))


def _release_facts(stack: Stack, node: Obj, pod: Obj | None) -> dict[str, str]:
    """Return the releases of the operator and the manager, and the later one that adds the node's layout."""
    layout = labels_of(node).get(MIG_CONFIG, "")
    in_container = stack.policy and dig(stack.policy, "spec", "driver", "enabled") is not False
    return {
        "release": dotted(stack.version),
        "image": dig(pod, "spec", "containers", 0, "image", default=""),
        "driver_container": "yes" if in_container else "",
        "layout_since": added_in(layout, stack.version),
        "layout_on": f"{layout} on {labels_of(node).get(PRODUCT, '')}",
    }


def failure(snapshot: Snapshot, stack: Stack, node: Obj) -> Finding:
    """Return the finding for a node whose MIG state is failed.

    The label outlives a restart of the manager, so the finding is terminal only if the current pod's log agrees.
    """
    pod, selected = stack.pod(node, MANAGER), labels_of(node).get(MIG_CONFIG, "")
    lines = _last_attempt(snapshot.log(namespace_of(pod), name_of(pod), MANAGER), selected) if pod else []
    said = _last_error(lines)
    subject, message = ref(pod or node), f"The MIG manager could not apply {selected}."
    finding = error(
        "mig-failed", subject, message, "", said or f"{STATE}=failed", nodes=(name_of(node),), terminal=bool(said)
    )
    named = dig(stack.policy, "spec", "migManager", "config", "name") or (DEFAULT_MIG_MAP if stack.policy else "")
    text = (
        "\n".join(lines) if said or not _lacks_entry(snapshot, stack, selected) else "selected mig-config not present"
    )
    facts = node_facts(node) | {"mig_state": "failed"} | _profile_facts(node, f"{selected} {text}")
    facts |= _release_facts(stack, node, pod)
    if cause := causes.recognised(text, causes.MIG, facts | {"mig_map": named, "holders": _holders(snapshot, node)}):
        shown = said and cause.cause.sample  # a row with no sample goes by the facts alone
        return replace(cause.explaining(finding), evidence=cause.line if shown else finding.evidence)
    return replace(
        finding, next_step=f"Read the log of the node's {MANAGER} pod. For a node of a pool, the next run tries again."
    )


def _known_stack(snapshot: Snapshot) -> Stack:
    """Return as much of the stack as can be read. Where its pods cannot, the nodes alone show a failure."""
    if whole := Stack.if_known(snapshot):
        return whole
    with suppress(Unknown):
        policy = active_policy(snapshot) if snapshot.knows(CLUSTER_POLICY) else None
        managers = snapshot.find(POD, dig(policy, "status", "namespace", default=""), {"app": MANAGER})
        return Stack(snapshot, policy, [], "", (), namespace_of(managers[0]) if managers else "")
    return Stack.read(Objects(complete=True))


def failed_layouts(snapshot: Snapshot) -> Iterator[Finding]:
    """Report failed layouts.

    One ends a run only on a pool's node, and not during a change, which must uncordon first.
    """
    nodes = snapshot.find(NODE)
    failed = [node for node in nodes if labels_of(node).get(STATE) == "failed"]
    changing = any(CHANGING in annotations_of(node) for node in nodes)
    if not failed:
        return
    stack = _known_stack(snapshot)
    watching = isinstance(snapshot, View) and snapshot.outlook.watching
    for node in failed:
        if watching and POOL not in labels_of(node):
            continue
        finding, pod = failure(snapshot, stack, node), stack.pod(node, MANAGER)
        final = finding.terminal and POOL in labels_of(node) and not changing
        yield replace(finding, terminal=bool(final and pod and is_current(snapshot, pod, stack.policy, "migManager")))


def unfinished(view: View, node: Obj) -> Finding:
    """Return the finding for a node whose MIG state is pending. The change was cut short if the manager is idle."""
    labels = labels_of(node)
    said, paused = f"{STATE}={labels[STATE]}", [key for key, value in labels.items() if value == _PAUSED]
    managers = [pod for part, pod in view.once(operands).get(name_of(node), ()) if part.link == "mig"]
    log = view.log(namespace_of(managers[0]), name_of(managers[0]), MANAGER) if managers else ""
    repair = (
        f"Writing the same {MIG_CONFIG} again does nothing. Set those labels back to true, and delete the node's "
        f"{MANAGER} pod, or set another layout and then this one."
    )
    if paused and _IDLE in log.rpartition("Updating to MIG config: ")[2]:
        message = f"A MIG change was cut short and the manager is idle, so the node's operands stay {_PAUSED}."
        return error("mig-change-aborted", ref(node), message, repair, f"{said}; paused: {some(paused)}")
    message = "The MIG manager is changing the layout of the node's GPUs."
    next_step = "If this lasts, read the MIG manager's log: GPU pods or a reboot may be holding it up."
    if labels[STATE] == "rebooting":
        message = "The MIG manager has asked for a reboot, to change the MIG mode, and has not finished since."
        next_step = "If the node has not restarted, reboot it yourself. If it has, get its MIG manager running."
    elif paused:
        next_step = f"If this lasts, the change was cut short, and has left gpu.deploy labels at {_PAUSED}. {repair}"
    finding = warning("mig-pending", ref(node), message, next_step, said)
    return causes.refined(
        finding, causes.MIG, node_facts(node), "\n".join(_last_attempt(log, labels.get(MIG_CONFIG, "")))
    )


def foreign_layout(node: Obj) -> tuple[str, str] | None:
    """Return a message and a next step, if a node's layout is named after a profile that its model lacks."""
    layout = labels_of(node).get(MIG_CONFIG, "")
    facts = _profile_facts(node, layout) if layout.startswith("all-") else {}
    if facts.get("foreign_profiles", "none") == "none":
        return None
    message = (
        f"The node has no allocatable GPUs with the layout {layout}: its GPU model has no profile "
        f"{facts['foreign_profiles']}, so MIG mode is on and no slices were made."
    )
    return message, f"Use one of this model's profiles: {facts['profiles']}."


def invalid_slices(node: Obj) -> Finding | None:
    product = labels_of(node).get(PRODUCT, "")
    if not product.endswith("-MIG-INVALID"):
        return None
    message = (
        f"The node has no allocatable GPUs with the layout {labels_of(node).get(MIG_CONFIG, 'that it has')}. The "
        "single strategy needs slices of one profile on every GPU, and a profile of another GPU model creates no "
        "slices."
    )
    next_step = (
        "Give the node one profile that this model has, or set the ClusterPolicy's mig.strategy or the device plugin "
        "chart's migStrategy to mixed (under site.yml, gpuready_mig_strategy)."
    )
    if foreign := foreign_layout(node):
        message, next_step = foreign
    return error("mig-invalid", ref(node), message, next_step, f"{PRODUCT}={product}", nodes=(name_of(node),))


def invalid_layouts(snapshot: Snapshot) -> Iterator[Finding]:
    yield from filter(None, map(invalid_slices, snapshot.find(NODE)))


RULES = (Rule("mig", failed_layouts, watched=True), Rule("mig", invalid_layouts))
