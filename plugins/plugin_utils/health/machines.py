"""Machines that do not become nodes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ..model.findings import Finding, error, warning
from ..model.kinds import EVENT, MACHINE, MACHINE_API, MACHINE_SET
from ..model.labels import is_ours
from ..model.machine_sets import FIRST_CHOICE, is_our_machine, pool_of
from ..model.objects import Obj, annotations_of, condition, dig, is_deleting, name_of, ref
from .aws import CAUSES, CREDENTIALS_STEP, LAUNCH_SETTINGS, LOOKING_AGAIN, NEVER_RETRIED, SOLD_OUT, USER_DATA_STEP
from .parts import is_nvidia_type
from .rules import Rule
from .view import View

_REPLACED = {True: "The next run replaces the Failed Machine.", False: "Then delete the Machine: its set never will."}
_REMEDIATED = re.compile(r"Machine [^/]+/([^/]+)/.* has been remediated")  # the group is the MachineHealthCheck
_NAME_PREFIX, _NAME_SUFFIX = 58, 5  # a generated name is so much of its prefix, and so many random characters

_QUOTA, _NOT_OFFERED = "machine-quota", "machine-type-not-offered"
_LONGEST_ANSWER = 500

NO_CAPACITY_STEP = (
    "Add other zones or a fallback to a pool with replicas; in an autoscaled pool, put another zone in place of this "
    "one. Or choose another instance_type, turn spot off, or use a reservation."
)


def _phase(machine: Obj) -> str:
    return dig(machine, "status", "phase", default="")


def was_launched(machine: Obj) -> bool:
    """Return whether the Machine names an instance, which may have gone since."""
    return bool(dig(machine, "spec", "providerID") or dig(machine, "status", "providerStatus", "instanceId"))


def has_instance(machine: Obj) -> bool:
    """Return whether the cloud has launched an instance for the Machine. The phase follows only later."""
    return _phase(machine) in ("Provisioned", "Running") or (was_launched(machine) and _phase(machine) != "Failed")


def _is_launching(machine: Obj) -> bool:
    return _phase(machine) in ("", "Provisioning") and not has_instance(machine) and not is_deleting(machine)


def _cause(said: str) -> tuple[str, str, str]:
    """Return the finding id, the message and the next step for a launch error."""
    id, _, message, next_step = next(row for row in CAUSES if re.search(row[1], said))
    return id, message, next_step


def failure(machine: Obj) -> Finding | None:
    """Return why a Machine is Failed, or is about to be: the cause is saved a moment before the phase."""
    failed, refusal = _phase(machine) == "Failed", launch_refusal(machine)
    if is_deleting(machine) or not (failed or NEVER_RETRIED.match(refusal)):
        return None
    said = dig(machine, "status", "errorMessage", default=refusal)
    id, message, next_step = _cause(said)
    ours = is_our_machine(machine)
    next_step = f"{next_step} {_REPLACED[ours]}"
    return error(id, ref(machine), f"The Machine is Failed. {message}", next_step, said, terminal=ours)


def launch_refusal(machine: Obj) -> str:
    """Return what the cloud said to the last launch. A 5xx answer never sets the phase to Failed."""
    refused = condition(machine, "MachineCreation", "False", at=("status", "providerStatus"))
    return refused.get("message", "") if refused and _is_launching(machine) else ""


def lacks_capacity(machine: Obj) -> bool:
    return not failure(machine) and bool(SOLD_OUT.search(launch_refusal(machine)))


class Unavailable(NamedTuple):
    answer: str
    quota: bool


def unavailable(machine: Obj) -> Unavailable | None:
    """Return the cloud's refusal of a Machine, if another zone, type or market might not be refused."""
    failed = failure(machine)
    if not (lacks_capacity(machine) or (failed and failed.id in (_QUOTA, _NOT_OFFERED) and not was_launched(machine))):
        return None
    said = failed.evidence if failed else launch_refusal(machine)
    first_sentence = re.split(r"\.\s|\.$|\n", said)[0]  # the rest may recommend zones that are sold out too
    return Unavailable(f"{first_sentence[:_LONGEST_ANSWER]}.", bool(failed and failed.id == _QUOTA))


def may_have_gpus(machine: Obj) -> bool:
    instance_type = dig(machine, "spec", "providerSpec", "value", "instanceType")
    return is_ours(machine) or not instance_type or is_nvidia_type(instance_type)


def _cloud_unreachable(machine: Obj) -> Finding | None:
    unknown = condition(machine, "InstanceExists", "Unknown")
    if not unknown or LOOKING_AGAIN.search(said := unknown.get("message", "")):
        return None
    if _phase(machine) == "Running":
        message = "The Machine API cannot query the cloud. The Machine runs, but could not be deleted or replaced."
        return warning("machine-cloud-unreachable", ref(machine), message, CREDENTIALS_STEP, said)
    message = "The Machine API cannot query the cloud, so the Machine cannot start. The controller keeps trying."
    return error("machine-cloud-unreachable", ref(machine), message, CREDENTIALS_STEP, said, patience="medium")


def _launch_retried(view: View, machine: Obj) -> Finding | None:
    """Return why a launch is retried. An error from before the call to the cloud shows only as an Event."""
    if not _is_launching(machine):
        return None
    if lacks_capacity(machine):
        message = "The zone has no capacity for this instance type at the moment. The Machine keeps trying."
        return error("machine-no-capacity", ref(machine), message, NO_CAPACITY_STEP, launch_refusal(machine))
    said = launch_refusal(machine) or view.warning(machine, "FailedCreate")
    if "failed to get user data" in said:
        message = "The Machine's user-data Secret cannot be read, so nothing is launched. The controller keeps trying."
        return error("machine-user-data-missing", ref(machine), message, USER_DATA_STEP, said, patience="short")
    if not said or LOOKING_AGAIN.search(said) or NEVER_RETRIED.search(said) or SOLD_OUT.search(said):
        return None  # an Event that is ahead of the Machine's own status
    message, next_step = "The cloud does not launch the Machine, which keeps trying.", "Correct what the cloud names."
    return error("machine-launch-retrying", ref(machine), message, next_step, said, patience="long")


def retried(view: View, machine: Obj) -> Finding | None:
    """Return the fault that the controller keeps retrying on a Machine that is not being deleted."""
    if is_deleting(machine) or failure(machine):
        return None
    return _cloud_unreachable(machine) or _launch_retried(view, machine)


def progress(view: View, machine: Obj) -> str:
    """Return what a Machine that is not Running yet waits for."""
    if finding := failure(machine) or retried(view, machine):
        return f"{finding.message.rstrip('.')} ({finding.id})"
    if dig(machine, "status", "nodeRef"):
        return "its node has joined, and its phase is not Running yet"
    if has_instance(machine):
        return "its instance is booting, and has not joined as a node yet"
    return "its instance is being launched" if _phase(machine) else "the Machine API has not picked it up yet"


def _set_has_changed(view: View, machine: Obj) -> bool:
    """Return whether the Machine's set would now launch with other settings than it was given."""
    have = dig(machine, "spec", "providerSpec", "value", default={})
    for machine_set in view.seen(MACHINE_SET, MACHINE_API):
        if _is_from(machine_set, name_of(machine)):
            wanted = dig(machine_set, "spec", "template", "spec", "providerSpec", "value", default={})
            return any(have.get(key) != wanted.get(key) for key in LAUNCH_SETTINGS)
    return False


def _may_move(view: View, machine: Obj) -> bool:
    """Return whether a run may be about to give up a Failed Machine for one of another zone, type or market."""
    if not (refusal := unavailable(machine)):
        return False
    own = [each for each in view.seen(MACHINE_SET, MACHINE_API) if pool_of(each) == pool_of(machine)]
    return any(FIRST_CHOICE in annotations_of(each) for each in own) or (len(own) > 1 and not refusal.quota)


def broken_machines(view: View) -> Iterator[Finding]:
    for machine in view.find(MACHINE, MACHINE_API):
        if finding := failure(machine) or retried(view, machine):
            # The run or a health check may be about to replace it.
            if finding.terminal and (_may_move(view, machine) or _set_has_changed(view, machine)):
                finding = replace(finding, terminal=False, patience="short")
            finding = finding if is_our_machine(machine) else replace(finding, patience=None)
            yield finding if may_have_gpus(machine) else replace(finding, severity="info")


def _is_from(machine_set: Obj, machine_name: str) -> bool:
    return machine_name[:-_NAME_SUFFIX] == f"{name_of(machine_set)}-"[:_NAME_PREFIX]


def _newest(view: View, machine_set: Obj, reason: str) -> Obj | None:
    """Return the newest Event with this reason about any Machine of a set, deleted ones too."""
    with_reason = (event for event in view.seen(EVENT, MACHINE_API) if event.get("reason") == reason)
    events = (event for event in with_reason if _is_from(machine_set, dig(event, "involvedObject", "name", default="")))
    return max(events, key=lambda event: event.get("lastTimestamp") or "", default=None)


def _remediation(view: View, machine_set: Obj, machines: list[Obj]) -> Finding | None:
    """Return why a MachineHealthCheck deletes the Machines of a set that is short of Running ones."""
    said = dig(_newest(view, machine_set, "MachineDeleted"), "message", default="")
    if not (check := _REMEDIATED.search(said)):
        return None
    refusal = dig(_newest(view, machine_set, "FailedCreate"), "message", default="")
    unlaunched = sum(map(has_instance, machines)) < dig(machine_set, "spec", "replicas", default=1)
    if unlaunched and NEVER_RETRIED.search(refusal):
        id, message, next_step = _cause(refusal)
        message = f"Each new Machine fails, and MachineHealthCheck {check[1]} replaces it. {message}"
        return error(id, ref(machine_set), message, next_step, refusal, patience="short")
    message = (
        f"MachineHealthCheck {check[1]} has deleted a Machine of this set, and its replacement is not Running yet."
    )
    next_step = "If that happens again, raise the check's nodeStartupTimeout or the timeouts of its conditions."
    return warning("machine-remediated", ref(machine_set), message, next_step, said)


def remediated_machines(view: View) -> Iterator[Finding]:
    """A health check deletes a Failed Machine at once, so the cause may be left only in the Events of deleted ones."""
    for machine_set in filter(is_ours, view.seen(MACHINE_SET, MACHINE_API)):
        staying = (machine for machine in view.find(MACHINE, MACHINE_API) if not is_deleting(machine))
        machines = [machine for machine in staying if _is_from(machine_set, name_of(machine))]
        running = sum(_phase(machine) == "Running" for machine in machines)
        if running >= dig(machine_set, "spec", "replicas", default=1):
            continue
        explained = any(failure(machine) or retried(view, machine) for machine in machines)
        if not explained and (finding := _remediation(view, machine_set, machines)):
            yield finding


def slow_machines(view: View) -> Iterator[Finding]:
    for machine in filter(may_have_gpus, view.find(MACHINE, MACHINE_API)):
        if _phase(machine) == "Provisioned" and not dig(machine, "status", "nodeRef") and not is_deleting(machine):
            message = "The Machine's instance runs and is billed, but has not joined as a Node."
            next_step = "Look for pending CertificateSigningRequests, then in the instance's console log for Ignition."
            finding = error("machine-no-node", ref(machine), message, next_step, "phase: Provisioned")
            yield view.lagging(finding, machine)


RULES = (
    Rule("machine", broken_machines, watched=True),
    Rule("machine", remediated_machines, watched=True),
    Rule("machine", slow_machines),
)
