"""How far a Machine's launch has come and why it failed, read from the Machine alone."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from ...hardware.clouds import is_nvidia_type
from ...model.clouds import dialect_of, type_in, zone_in, zone_words
from ...model.findings import Finding, error
from ...model.labels import is_ours
from ...model.machine_sets import is_our_machine, provider_of
from ...model.objects import Obj, condition, dig, is_deleting, name_of, ref
from ...model.text import some
from ..clouds import terms_of
from ..clouds.terms import UNEXPLAINED, Row

_CREATED = ("MachineCreation", "MachineCreated")  # the providers' names for one condition
_QUOTA, _NO_CAPACITY = "machine-quota", "machine-no-capacity"
_CURABLE = (_QUOTA, "machine-type-not-offered", _NO_CAPACITY)
_QUOTED = re.compile(r'(?:Message=|"message": )"((?:[^"\\]|\\.)+)')  # an answer inside the report of a whole request
# The clouds' own sentence, inside the controller's report. No row is needed for one that explains itself.
_REASON = re.compile(
    r"(?:(?P<quoted>Message=\"|\"message\": \")|error launching instance: (?!googleapi)|googleapi: Error \d+: )"
    r"(?:Invalid value for field '(?:resource\.)?(?P<field>[\w.\[\]]+)': '[^']*'\. )?"
    r"(?P<why>[^\n]{1,300}?)(?:(?(quoted)(?<!\\)\"|$)|\., \w+$|$)",
    re.M,
)
_LONGEST_ANSWER = 500
_STOPPED = ("stopped", "deallocated", "suspended", "terminated")
RESTART = "Start the instance at the cloud provider, or delete the Machine. The audit log says who stopped it."


def phase_of(machine: Obj) -> str:
    return dig(machine, "status", "phase", default="")


def was_launched(machine: Obj) -> bool:
    """Return whether the Machine names an instance, which may have gone since."""
    return bool(dig(machine, "spec", "providerID") or dig(machine, "status", "providerStatus", "instanceId"))


def _stillborn(machine: Obj) -> str:
    """Return what shows that the cloud accepted a Machine's instance and could not start it; else an empty string."""
    terms = terms_of(machine)
    if not terms.stillborn_cause or dig(machine, "status", "nodeRef"):
        return ""
    unexplained = UNEXPLAINED if phase_of(machine) == "Failed" and was_launched(machine) else ""
    looked = (condition(machine, "InstanceExists", status) or {} for status in ("Unknown", "False"))
    for said in (dig(machine, "status", "errorMessage") or unexplained, *(each.get("message", "") for each in looked)):
        if terms.stillborn.search(said):
            return said
    state = terms.stillborn_state
    return ": ".join(state) if state and dig(machine, "status", "providerStatus", state[0]) == state[1] else ""


def has_started(machine: Obj) -> bool:
    """Return whether the Machine got an instance that the cloud did start. It may have gone since."""
    return was_launched(machine) and not _stillborn(machine)


def has_instance(machine: Obj) -> bool:
    """Return whether the cloud has launched an instance for the Machine. The phase follows only later."""
    launched = phase_of(machine) in ("Provisioned", "Running") or (
        was_launched(machine) and phase_of(machine) != "Failed"
    )
    return launched and not _stillborn(machine)


def stopped(machine: Obj) -> str:
    """Return the state of a Machine's instance if that is switched off; else an empty string."""
    states = (dig(machine, "status", "providerStatus", key, default="") for key in ("instanceState", "vmState"))
    return next((state for state in map(str.lower, states) if state in _STOPPED), "")


def is_launching(machine: Obj) -> bool:
    return phase_of(machine) in ("", "Provisioning") and not has_instance(machine) and not is_deleting(machine)


def _sought(references: Iterable[Any]) -> str:
    """Return the ids or filters by which a providerSpec refers to something, in brackets after a space."""
    words = []
    for each in (each for each in references if isinstance(each, dict)):
        words += [each["id"]] if each.get("id") else []
        words += [f"{by.get('name')}={some(by.get('values') or ())}" for by in each.get("filters") or ()]
    return f" ({some(words)})" if words else ""


def worded(machine: Obj, row: Row, **named: str) -> tuple[str, str, str]:
    provider = provider_of(machine)
    dialect, zone = dialect_of(provider), zone_in(provider)
    reservation = provider.get(dialect.reservation_key) if dialect else None
    if reservation and row.id == _NO_CAPACITY:
        row = row._replace(
            message=f"{row.message} The reservation {{reservation}} did not cover the Machine, so it may be used up.",
            next_step="Enlarge the reservation, stop what else uses it, or make the pool smaller.",
        )
    facts = {
        "type": type_in(provider) or "machine of this type",
        "zone": zone_words(zone) or "its zone",
        "reservation": reservation or "of the Machine",
        "subnet": _sought([provider.get("subnet")]),
        "groups": _sought(provider.get("securityGroups") or ()),
    }
    return row.id, row.message.format_map(facts | named), row.next_step.format_map(facts | named)


def cause_of(machine: Obj, said: str) -> tuple[str, str, str]:
    """Return the finding id, the message and the next step for a launch error of a Machine, or of a set's."""
    text = f"{said}\n{type_in(provider_of(machine))}"  # a row may depend on the machine type
    name = name_of(machine)  # a generated one, which may hold any word that a row looks for
    nameless = text.replace(name, "machine") if "-" in name else text
    row, found = next((row, found) for row in terms_of(machine).causes if (found := re.search(row.pattern, nameless)))
    id, message, next_step = worded(machine, row, **found.groupdict(""))
    if (row.broad or row is terms_of(machine).causes[-1]) and (reason := _REASON.search(said)):
        field = f" The setting is {reason['field']}." if reason["field"] else ""
        message = f"{message} The reason is: {reason['why'].rstrip('.')}.{field}"
    named = (
        sentence.format(*seen.groups())
        for pattern, sentence in terms_of(machine).particulars
        if (seen := re.search(pattern, text))
    )
    return id, " ".join((message.rstrip(), *named)), next_step


def _why_gone(machine: Obj, message: str, next_step: str) -> tuple[str, str]:
    """Return the words for an instance that went before it joined, with what the cloud or its settings add."""
    if answer := _last_answer(machine):
        id, why, how = cause_of(machine, answer)
        if id != "machine-instance-gone":
            return f"{message} {why}", how
    for sign, why, how in terms_of(machine).short_lived:
        if re.search(sign, str(provider_of(machine))):
            return f"{message} {why}", f"{how} Otherwise: {next_step}"
    return message, next_step


def after_repair(machine: Obj) -> str:
    """Return how a Failed Machine is replaced, once the cause is gone."""
    if is_our_machine(machine):
        return "The next run replaces the Failed Machine."
    return "Then delete the Machine: its set never will."


def _failed_with(machine: Obj, said: str) -> Finding:
    stillborn = terms_of(machine).stillborn_cause if _stillborn(machine) else None
    id, message, next_step = worded(machine, stillborn) if stillborn else cause_of(machine, said)
    if id == "machine-instance-gone" and not dig(machine, "status", "nodeRef"):
        message, next_step = _why_gone(machine, message, next_step)
    ours = is_our_machine(machine)
    next_step = f"{next_step} {after_repair(machine)}"
    return error(id, ref(machine), f"The Machine is Failed. {message}", next_step, said, terminal=ours)


def failure(machine: Obj) -> Finding | None:
    """Return why a Machine is Failed, or is about to be: the cause is saved a moment before the phase."""
    if is_deleting(machine) or phase_of(machine) == "Running":
        return None
    refusal, stillborn = launch_refusal(machine), _stillborn(machine)
    if phase_of(machine) != "Failed" and not stillborn and not terms_of(machine).never_retried.match(refusal):
        return None
    return _failed_with(machine, stillborn or dig(machine, "status", "errorMessage", default=refusal))


def _last_answer(machine: Obj) -> str:
    refusals = (condition(machine, kind, "False", at=("status", "providerStatus")) for kind in _CREATED)
    return next((each.get("message", "") for each in refusals if each), "")


def launch_refusal(machine: Obj) -> str:
    """Return what the cloud said to the last launch. A 5xx answer never sets the phase to Failed."""
    return _last_answer(machine) if is_launching(machine) else ""


def lacks_capacity(machine: Obj) -> bool:
    """Return whether the zone is sold out, and the Machine keeps trying."""
    return not failure(machine) and bool(terms_of(machine).sold_out.search(launch_refusal(machine)))


class Unavailable(NamedTuple):
    answer: str
    quota: bool


def _first_sentence(said: str) -> str:
    """Return the gist of an answer. The rest may recommend zones that are sold out too."""
    quoted = _QUOTED.search(said)
    sentence = re.split(r"(?<!exceeded)\.\s|\.$|\n", quoted[1] if quoted else said)[0]
    return f"{sentence[:_LONGEST_ANSWER]}."


def unavailable(machine: Obj) -> Unavailable | None:
    """Return the cloud's refusal of a Machine, if another zone, type or market might not be refused.

    A Machine that is being deleted has lost its errorMessage, but its conditions still show why it had failed.
    """
    if lacks_capacity(machine):
        return Unavailable(_first_sentence(launch_refusal(machine)), False)
    last_words = (_stillborn(machine) or _last_answer(machine)) if is_deleting(machine) else ""
    failed = _failed_with(machine, last_words) if last_words else failure(machine)
    if not failed or failed.id not in _CURABLE or has_started(machine):
        return None
    return Unavailable(_first_sentence(failed.evidence), failed.id == _QUOTA)


def names_gpus(obj: Obj) -> bool:
    """Return whether the providerSpec of a Machine or a set has a type with NVIDIA's GPUs, or attaches some."""
    return is_nvidia_type(type_in(provider_of(obj))) or bool(provider_of(obj).get("gpus"))


def may_have_gpus(machine: Obj) -> bool:
    return is_ours(machine) or not type_in(provider_of(machine)) or names_gpus(machine)
