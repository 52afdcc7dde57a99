"""DCGM's diagnostic. The operator's host engine on the node does the work, so the pod needs no privilege."""

import json
from collections.abc import Iterator, Mapping

from ....core.proof import Workload
from ....core.proofs.results import Fault, Outcome
from ....health.causes import decisive_line, quote
from ....model.objects import Obj, dig

RUN_LEVELS = {"full": 2, "burn_in": 3}
_ROOT = "DCGM Diagnostic"
_ADVISORY = (1, 5)  # the severities `monitor` and `configuration`, which the JSON prints as Fail too
# Persistence mode is off. PCIe generation and width, and unused NVLinks, on which DCGM fails sound machines.
_NOT_FAULTS = (29, 45, 46, 14)
_NEXT_STEP = "Drain and reboot the node, and run the same level again. If it fails again, replace the machine."


def workload(image: str, namespace: str, level: str, units: int, pull_secrets: tuple[str, ...]) -> Workload:
    """With `exec`, dcgmi gets the signal when its pod is preempted, and has time to stop the engine's test."""
    command = f'exec dcgmi diag -r {RUN_LEVELS[level]} -j --host "$1"'
    arguments = ("sh", "-c", command, "proof", f"nvidia-dcgm.{namespace}.svc:5555")
    return Workload(image, arguments, pull_secrets, units, seconds=7200, grace_seconds=60)


def _results(document: Obj) -> Iterator[tuple[str, Obj]]:
    for category in document[_ROOT]["test_categories"]:
        for test in category["tests"]:
            yield from ((test["name"], result) for result in test["results"])


def _is_advisory(document: Obj, test: str, warning: Obj) -> bool:
    known_bug = (test, dig(document, "metadata", "version")) == ("nvbandwidth", "4.5.0")
    return known_bug or warning["error_severity"] in _ADVISORY or warning["error_id"] in _NOT_FAULTS


def _judged(document: Obj, uuids: Mapping[str, str]) -> Outcome:
    groups = (group for group in document.get("entity_groups", ()) if group["entity_group"] == "GPU")
    serials = {each["entity_id"]: each.get("serial_num", "") for group in groups for each in group["entities"]}
    outcome, passed = Outcome(), 0
    for test, result in _results(document):
        status, warnings = result["status"], result.get("warnings") or []
        serious = [each for each in warnings if not _is_advisory(document, test, each)]
        if status == "Fail" and (serious or not warnings):
            uuid = uuids.get(serials.get(result["entity_id"], ""), "") if result["entity_group"] == "GPU" else ""
            said = f"{test}: {quote(dig(serious, 0, 'warning', default='Fail'))}"
            outcome.faults.append(Fault("dcgm-failed", "failed DCGM's diagnostic", _NEXT_STEP, said, uuid))
        elif status in ("Fail", "Skip", "Not Run"):
            why = quote(dig(warnings, 0, "warning", default="it was not run")).rstrip(".")
            outcome.skipped.append(f"DCGM's test {test}: {why}.")
        elif status == "Pass":
            passed += 1
        else:
            raise ValueError(status)
    outcome.skipped = list(dict.fromkeys(outcome.skipped))
    return outcome if passed or outcome.faults else Outcome(doubt="DCGM's diagnostic ran none of its tests")


def judge(log: str, uuids: Mapping[str, str]) -> Outcome:
    """Return what `dcgmi diag -j` showed. `uuids` has the node's GPUs by serial number."""
    try:
        document = json.JSONDecoder().raw_decode(log, log.index("{"))[0]
        if stopped := dig(document, _ROOT, "runtime_error"):
            outcome = _judged(document, uuids) if dig(document, _ROOT, "test_categories") else Outcome()
            return outcome if outcome.faults else Outcome(doubt=f"DCGM's diagnostic did not run: {quote(stopped)}")
        return _judged(document, uuids)
    except (ValueError, LookupError, TypeError, AttributeError):
        said = f": {decisive_line(log)}" if log.strip() and "{" not in log else ""
        return Outcome(doubt=f"the output of dcgmi is cut off or of an unknown form{said}")
