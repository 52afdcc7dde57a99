"""Operands that are older than their node's driver. A container gets the driver's files once, when it is created."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from ...model.findings import Finding, Severity
from ...model.objects import Obj, dig, labels_of, name_of, namespace_of, ref
from ...model.pods import allocatable, is_ready
from .. import causes
from ..context.operand_facts import installers
from ..devices.mig import PRODUCT, STATE
from ..devices.nodes import is_upgrading
from ..evidence import clues
from ..evidence.containers import image_of
from ..gpu_operator.nvidia import DRIVER_CONTAINER
from ..known_parts import GKE_INSTALLER, MPS_DAEMON, Part
from ..parts import driver_pods, gpu_nodes, node_of, operands
from ..rules import Rule
from ..view import View

_USERS = (
    "device plugin",
    MPS_DAEMON,
    "GPU feature discovery",
    "MIG manager",
    "metrics exporter",
    "DRA driver",
)
_EFFECTS = ("nvml-unavailable", "gpu-access-lost", "driver-version-mismatch", "driver-not-loaded", "plugin-no-devices")
# After a fault's last line, another try that did not fail. The exporter logs "successfully initialized" either way.
_TRIED_AGAIN = re.compile(r"attempting to initialize NVML|(found|detected) [1-9]\d* (GPU|device)", re.I)


def _started(pod: Obj, container: str = "") -> datetime | None:
    """Return when the named container began to run, or else the last of a pod's containers."""
    statuses = (each for each in dig(pod, "status", "containerStatuses", default=()) if container in ("", each["name"]))
    begun = dig(pod, "status", "startTime")
    with suppress(TypeError, ValueError):
        return max(datetime.fromisoformat(dig(each, "state", "running", "startedAt") or begun) for each in statuses)
    return None


def _finding(view: View, node: Obj, part: Part, pod: Obj, said: str) -> Finding | None:
    """Return a note, unless the pod's log or its node shows harm: a driver pod can restart and keep its modules."""
    seen = clues.logged(view, pod, causes.STACK)
    harmed = seen is not None and seen.cause.id in _EFFECTS
    if seen and not harmed and seen.cause.rank >= causes.SPECIFIC:
        return None  # another rule reports that cause
    idle = part.name == "device plugin" and dig(node, "status", "allocatable") and not allocatable(node)
    severity: Severity = "error" if idle else "warning" if harmed else "info"
    message = (
        f"The {part.name} was started before the node's present driver container, so it "
        f"{'may have' if severity == 'info' else 'has'} the files of an earlier driver, or none."
    )
    next_step = "Delete the pod, so that it starts again on this driver."
    if severity == "info":
        next_step = f"If it does not see the GPUs: {next_step}"
    said = seen.line if seen and harmed else said
    return Finding("operand-before-driver", severity, ref(pod), message, next_step, said, (name_of(node),))


def predates_driver(view: View, pod: Obj) -> bool:
    """Return whether a running pod's containers are older than its node's driver container."""
    drivers = driver_pods(view, node_of(pod))
    started, loaded = _started(pod), (_started(each, DRIVER_CONTAINER) for each in drivers if is_ready(each))
    return any(started and each and started < each for each in loaded)


def early_operands(view: View) -> Iterator[Finding]:
    for name, pods in view.once(operands).items():
        driver = next((pod for part, pod in pods if part.link == "driver" and is_ready(pod)), None)
        node, loaded = view.nodes.get(name), _started(driver, DRIVER_CONTAINER) if driver else None
        if not node or not loaded or is_upgrading(node) or view.is_new(driver):
            continue
        for part, pod in pods:
            if part.name in _USERS and is_ready(pod) and (started := _started(pod)) and started < loaded:
                said = f"started at {started.isoformat()}, and {DRIVER_CONTAINER} at {loaded.isoformat()}"
                yield from filter(None, [_finding(view, node, part, pod, said)])


def _installed(pod: Obj) -> datetime | None:
    """Return when an installer had done its work: when its last init container ended, or else when it began to run."""
    steps = dig(pod, "status", "initContainerStatuses", default=())
    with suppress(TypeError, ValueError):
        return max(datetime.fromisoformat(dig(each, "state", "terminated", "finishedAt")) for each in steps)
    return _started(pod)


def _may_have_recovered(view: View, node: Obj, part: Part, pod: Obj, seen: causes.Sighting) -> bool:
    """Return whether an operand's work shows on its node, or its log has gone on past the fault."""
    if part.name == "GPU feature discovery":
        return PRODUCT in labels_of(node)
    if part.name == "MIG manager" and labels_of(node).get(STATE) == "success":
        return True
    log = view.logs[namespace_of(pod), name_of(pod), seen.values["container"]]
    retried = any(map(_TRIED_AGAIN.search, causes.lines_of(log)[seen.at + 1 :]))
    lately = clues.logged(view, pod, causes.STACK, lately=True)
    return retried or not (lately and lately.cause.id in _EFFECTS)


def _too_early(view: View, node: Obj, part: Part, pod: Obj, seen: causes.Sighting) -> Finding:
    """Return an error for an idle plugin, and for another operand a warning, or a note if it may have recovered."""
    message = f"The {part.name} was started before the node's driver installer had finished."
    next_step = (
        "Delete the pod, so that it starts on this driver. For new nodes, give it an init container that waits for "
        f"the driver. If it says the same: {seen.message} {seen.next_step}"
    )
    severity: Severity = "error" if part.name == "device plugin" else "warning"
    if severity == "warning" and _may_have_recovered(view, node, part, pod, seen):
        severity, next_step = "info", f"If it does not see the GPUs: {next_step}"
        message += " It found no driver then, and may have found it since."
    else:
        message += " Most likely it found no driver then, and it does not look again."
    return Finding("operand-before-driver", severity, ref(pod), message, next_step, seen.line, (name_of(node),))


def before_installers(view: View) -> Iterator[Finding]:
    """Report operands that found no driver, and are older than one which something other than the operator set up."""
    known = view.once(gpu_nodes)
    for name, pods in view.once(operands).items():
        node = view.nodes.get(name)
        if not node or (known and name not in known):
            continue
        own = (pod for part, pod in pods if part.link == "driver" and not _started(pod, DRIVER_CONTAINER))
        plugins = (pod for part, pod in pods if part.name == "device plugin" and image_of(pod, GKE_INSTALLER))
        ready = (each for each in (*own, *view.once(installers).get(name, ()), *plugins) if is_ready(each))
        installer = next((each for each in ready if "ofed" not in name_of(each)), None)
        if not installer or view.is_new(installer) or not (loaded := _installed(installer)):
            continue
        for part, pod in pods:
            if part.name not in _USERS or not is_ready(pod) or (part.name == "device plugin" and allocatable(node)):
                continue
            early = pod is not installer and (started := _started(pod)) and started < loaded
            if early and (seen := clues.logged(view, pod, causes.STACK)) and seen.cause.id in _EFFECTS:
                yield _too_early(view, node, part, pod, seen)


RULES = (Rule("toolkit", before_installers), Rule("allocatable", early_operands))
