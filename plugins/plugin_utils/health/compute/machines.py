"""Machines that do not become nodes."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ...model.findings import Finding, error, warning
from ...model.kinds import EVENT, MACHINE, MACHINE_API, MACHINE_SET
from ...model.labels import ACCELERATOR, is_ours
from ...model.machine_sets import FIRST_CHOICE, is_our_machine, pool_of, provider_of
from ...model.objects import Obj, annotations_of, condition, dig, is_deleting, name_of, ref
from ..clouds import terms_of
from ..clouds.terms import NOTHING
from ..evidence import controller_logs
from ..rules import Rule
from ..view import View
from .autoscaling import blind_autoscaling
from .credential_requests import with_refusal
from .joining import why_not_joined
from .launches import (
    RESTART,
    cause_of,
    failure,
    has_instance,
    is_launching,
    lacks_capacity,
    launch_refusal,
    may_have_gpus,
    phase_of,
    stopped,
    unavailable,
    worded,
)

_REMEDIATED = re.compile(r"Machine [^/]+/([^/]+)/.* has been remediated")  # the group is the MachineHealthCheck
_NAME_PREFIX, _NAME_SUFFIX = 58, 5  # a generated name is so much of its prefix, and so many random characters
_SOLD_OUT = "The zone has no capacity for this instance type at the moment."
_USER_DATA = re.compile(r"failed to get (user|custom script) data|error getting custom user data")


def _cloud_unreachable(machine: Obj) -> Finding | None:
    terms, unknown = terms_of(machine), condition(machine, "InstanceExists", "Unknown")
    if not unknown or terms.looking_again.search(said := unknown.get("message", "")):
        return None
    _, why, next_step = cause_of(machine, said)
    if why.startswith(terms.causes[-1].message):
        why, next_step = "", terms.credentials_step
    if phase_of(machine) == "Running":
        message = "The Machine API cannot query the cloud. The Machine runs, but could not be deleted or replaced."
        return warning("machine-cloud-unreachable", ref(machine), f"{message} {why}".strip(), next_step, said)
    message = f"The Machine API cannot query the cloud, so the Machine cannot start. The controller keeps trying. {why}"
    return error("machine-cloud-unreachable", ref(machine), message.strip(), next_step, said, patience="medium")


def unlisted(view: View, machine: Obj) -> str:
    """Return the Event which shows that the cloud takes a Machine's orders and drops them; else an empty string."""
    terms = terms_of(machine)
    said = view.warning(machine, "FailedCreate") if terms.unlisted is not NOTHING and is_launching(machine) else ""
    return said if terms.unlisted.search(said) else ""


def logged(view: View, machine: Obj, finding: Finding) -> Finding | None:
    """Return a finding with what the controller's log says of a Machine, in its cloud's terms where those know it."""
    if not (found := controller_logs.explained(view, finding, machine, controller_logs.MACHINE_API)):
        return None
    terms = terms_of(machine)
    _, message, next_step = cause_of(machine, found.evidence)
    secret = dig(provider_of(machine), "userDataSecret", "name")
    if secret and f'"{secret}" not found' in found.evidence:
        message, next_step = f"The user-data Secret {secret} does not exist.", terms.user_data_step
    elif terms.sold_out.search(found.evidence):
        message, next_step = _SOLD_OUT, terms.no_capacity_step
    elif message.startswith(terms.causes[-1].message):
        return found
    return replace(found, message=f"{finding.message} The controller's log says why. {message}", next_step=next_step)


def _launch_retried(view: View, machine: Obj) -> Finding | None:
    """Return why a launch is retried. An error from before the call to the cloud shows only as an Event."""
    if not is_launching(machine):
        return None
    terms = terms_of(machine)
    said = launch_refusal(machine) or view.warning(machine, "FailedCreate")
    settled = not view.outlook.watching and not view.is_new(machine)  # its status has had time to follow its Events
    if lacks_capacity(machine) or (settled and terms.sold_out.search(said)):
        message = f"{_SOLD_OUT} The Machine keeps trying."
        return error("machine-no-capacity", ref(machine), message, terms.no_capacity_step, said)
    if _USER_DATA.search(said):
        message = "The Machine's user-data Secret cannot be read, so nothing is launched. The controller keeps trying."
        return error("machine-user-data-missing", ref(machine), message, terms.user_data_step, said, patience="short")
    if terms.stillborn_cause and unlisted(view, machine):
        id, message, next_step = worded(machine, terms.stillborn_cause)
        return error(id, ref(machine), f"{message} The Machine keeps trying.", next_step, said, patience="medium")
    if not said or terms.looking_again.search(said):
        return None
    if not settled and (terms.never_retried.search(said) or terms.sold_out.search(said)):
        return None  # an Event that is ahead of the Machine's own status
    id, message, next_step = cause_of(machine, said)
    if id != "machine-failed":
        return error(id, ref(machine), f"{message} The Machine keeps trying.", next_step, said, patience="long")
    known = message != terms.causes[-1].message
    message = f"The cloud does not launch the Machine, which keeps trying. {message if known else ''}".strip()
    finding = error("machine-launch-retrying", ref(machine), message, next_step, said, patience="long")
    return (logged(view, machine, finding) if settled and not known and not view.outlook.overdue else None) or finding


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
    return "its instance is being launched" if phase_of(machine) else "the Machine API has not picked it up yet"


def _set_has_changed(view: View, machine: Obj) -> bool:
    """Return whether the Machine's set would now launch with other settings than it was given."""
    have = provider_of(machine)
    for machine_set in view.seen(MACHINE_SET, MACHINE_API):
        if _is_from(machine_set, name_of(machine)):
            wanted = provider_of(machine_set)
            return any(have.get(key) != wanted.get(key) for key in terms_of(machine).launch_settings)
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
            finding = with_refusal(view, machine, finding)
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
    if unlaunched and terms_of(machine_set).never_retried.search(refusal):
        id, message, next_step = cause_of(machine_set, refusal)
        message = f"Each new Machine fails, and MachineHealthCheck {check[1]} replaces it. {message}"
        return error(id, ref(machine_set), message, next_step, refusal, patience="short")
    message = (
        f"MachineHealthCheck {check[1]} has deleted a Machine of this set, and its replacement is not Running yet."
    )
    next_step = "If that happens again, raise the check's nodeStartupTimeout or the timeouts of its conditions."
    if (stillborn := terms_of(machine_set).stillborn_cause) and "/ has been" in said:  # the Machine had no node
        _, cause, how = worded(machine_set, stillborn)
        message = f"{message} If the deleted one lasted only minutes: {cause}"
        next_step = f"{how} If it lasted until the check's nodeStartupTimeout, raise that."
    return warning("machine-remediated", ref(machine_set), message, next_step, said)


def remediated_machines(view: View) -> Iterator[Finding]:
    """A health check deletes a Failed Machine at once, so the cause may be left only in the Events of deleted ones."""
    for machine_set in filter(is_ours, view.seen(MACHINE_SET, MACHINE_API)):
        staying = (machine for machine in view.find(MACHINE, MACHINE_API) if not is_deleting(machine))
        machines = [machine for machine in staying if _is_from(machine_set, name_of(machine))]
        running = sum(phase_of(machine) == "Running" for machine in machines)
        if running >= dig(machine_set, "spec", "replicas", default=1):
            continue
        explained = any(failure(machine) or retried(view, machine) for machine in machines)
        if not explained and (finding := _remediation(view, machine_set, machines)):
            yield finding


def _unstarted(machine: Obj) -> str:
    """Return the state of an instance that is ordered and not yet allocated, on a cloud that fails orders late."""
    terms = terms_of(machine)
    key = terms.stillborn_state[0] if terms.stillborn_cause and terms.stillborn_state else ""
    state = str(dig(machine, "status", "providerStatus", key, default=""))
    return state if state.lower() in ("creating", "provisioning") else ""


def _blind_sets(view: View) -> list[Obj]:
    """Return the MachineSets on whose nodes the autoscaler does not wait for the driver."""
    blind = {finding.object for finding in blind_autoscaling(view)}
    return [each for each in view.seen(MACHINE_SET, MACHINE_API) if ref(each) in blind]


def slow_machines(view: View) -> Iterator[Finding]:
    for machine in filter(may_have_gpus, view.find(MACHINE, MACHINE_API)):
        is_booting = phase_of(machine) == "Provisioned" and has_instance(machine) and not is_deleting(machine)
        if is_booting and not dig(machine, "status", "nodeRef"):
            message = "The Machine's instance runs and is billed, but has not joined as a Node."
            next_step = "Look for pending CertificateSigningRequests, then in the instance's console log for Ignition."
            if state := _unstarted(machine):
                message = f"The Machine's instance is still {state}, and may yet fail for want of capacity."
                next_step = f"Wait. If the Machine fails or is replaced: {terms_of(machine).no_capacity_step}"
            elif state := stopped(machine):
                message = f"The Machine's instance is {state}, so it cannot join as a Node."
                next_step = RESTART
            elif why := why_not_joined(view, machine):
                message, next_step = f"{message} {why[0]}", why[1]
            elif not view.outlook.overdue and any(_is_from(each, name_of(machine)) for each in view.once(_blind_sets)):
                next_step += (
                    f" It may also be a spare: its set's nodes lack {ACCELERATOR}, so the autoscaler adds machines "
                    "while drivers are built. Set that label in the MachineSet's template."
                )
            finding = error("machine-no-node", ref(machine), message, next_step, "phase: Provisioned")
            yield view.lagging(finding, machine)


RULES = (
    Rule("machine", broken_machines, watched=True),
    Rule("machine", remediated_machines, watched=True),
    Rule("machine", slow_machines),
)
