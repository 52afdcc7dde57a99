"""MIG layouts that did not take effect."""

import functools
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..clients.manifests import config_file
from ..model.findings import Finding, error
from ..model.kinds import CONFIG_MAP, NODE
from ..model.labels import MIG_CONFIG, POOL
from ..model.objects import Obj, annotations_of, dig, labels_of, name_of, namespace_of, ref
from ..model.snapshot import Objects, Snapshot
from .nvidia import Stack
from .rules import Rule
from .view import View

MANAGER = "nvidia-mig-manager"
STATE = "nvidia.com/mig.config.state"
PRODUCT = "nvidia.com/gpu.product"
CHANGING = "gpuready/changing-layout"  # node annotation: a run is changing its layout, or was when it was killed
RELAYOUT = "relayout"  # the component that changes layouts, and owns the cordons for that
DEFAULT_MIG_MAP = "default-mig-parted-config"
MIG_FILE = "config.yaml"
_CHECK = "not currently applied"  # mig-parted logs this as fatal before every change
_CAUSES = (  # what the manager's log says, and what to do
    (r"pending (enable|disable)|reboot|reset", "The GPUs need a reset. Reboot the node, or set the pool's mig_reboot."),
    (r"in use", "Stop what holds the GPUs, or set gpuready_disruption to wait or drain. The next run tries again."),
    (
        r"not present",
        "The node's mig.config label names no entry of the manager's ConfigMap. Correct either, or set the pool's mig.",
    ),
    (r"orderings|profile", "These GPUs cannot have that layout. Check the model against the mig_profiles filter."),
)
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


def _last_error(log: str, selected: str) -> str:
    """Return the last fatal line of the latest attempt, if that was for this config; or else its last error."""
    _, attempt, rest = log.rpartition("Updating to MIG config: ")
    if attempt and re.split(r'["\s]', rest)[0] != selected:
        return ""
    errors = [line.strip() for line in rest.splitlines() if re.search(r"level=(fatal|error)", line)]
    errors = [line for line in reversed(errors) if _CHECK not in line]
    return next((line for line in errors if "level=fatal" in line), errors[0] if errors else "")


def failure(snapshot: Snapshot, stack: Stack, node: Obj) -> Finding:
    """Return the finding for a node whose MIG state is failed.

    The label outlives a restart of the manager, so the finding is terminal only if the current pod's log agrees.
    """
    pod, selected = stack.pod(node, MANAGER), labels_of(node).get(MIG_CONFIG, "")
    said = _last_error(snapshot.log(namespace_of(pod), name_of(pod), MANAGER), selected) if pod else ""
    otherwise = f"Read the log of the node's {MANAGER} pod. For a node of a pool, the next run tries again."
    next_step = next((step for pattern, step in _CAUSES if re.search(pattern, said, re.I)), otherwise)
    subject, message = ref(pod or node), f"The MIG manager could not apply {selected}."
    evidence = said or f"{STATE}=failed"
    return error("mig-failed", subject, message, next_step, evidence, nodes=(name_of(node),), terminal=bool(said))


def failed_layouts(snapshot: Snapshot) -> Iterator[Finding]:
    """Report failed layouts.

    One ends a run only on a pool's node, and not during a change, which must uncordon first.
    """
    nodes = snapshot.find(NODE)
    failed = [node for node in nodes if labels_of(node).get(STATE) == "failed"]
    changing = any(CHANGING in annotations_of(node) for node in nodes)
    # Where the operator's pods cannot be read, the nodes alone show the failure.
    stack = (Stack.if_known(snapshot) if failed else None) or Stack.read(Objects(complete=True))
    watching = isinstance(snapshot, View) and snapshot.outlook.watching
    for node in failed:
        if watching and POOL not in labels_of(node):
            continue
        finding, pod = failure(snapshot, stack, node), stack.pod(node, MANAGER)
        final = finding.terminal and POOL in labels_of(node) and not changing
        yield replace(finding, terminal=bool(final and pod and is_current(snapshot, pod, stack.policy, "migManager")))


def invalid_slices(node: Obj) -> Finding | None:
    product = labels_of(node).get(PRODUCT, "")
    if not product.endswith("-MIG-INVALID"):
        return None
    message = (
        f"The node has no allocatable GPUs with the layout {labels_of(node).get(MIG_CONFIG, 'that it has')}. The "
        "single strategy needs slices of one profile on every GPU, and a profile of another GPU model creates no "
        "slices."
    )
    next_step = "Give the node one profile that this model has, or set gpuready_mig_strategy: mixed."
    return error("mig-invalid", ref(node), message, next_step, f"{PRODUCT}={product}", nodes=(name_of(node),))


def invalid_layouts(snapshot: Snapshot) -> Iterator[Finding]:
    yield from filter(None, map(invalid_slices, snapshot.find(NODE)))


RULES = (Rule("mig", failed_layouts, watched=True), Rule("mig", invalid_layouts))
