"""What Kueue's webhooks add and refuse, beyond what its CRDs do."""

import re
from collections.abc import Iterator

from lab.api import Obj
from lab.objects import dig, labels_of
from lab.standins.kueue.jobs import KINDS, QUEUE
from lab.standins.kueue.kinds import IN_USE
from lab.standins.kueue.pods import amount
from lab.webhook import Denied

_SUBDOMAIN = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*"
_LABEL_PART = r"[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?"


def cohort_of(queue: Obj) -> str:
    return queue["spec"].get("cohortName") or queue["spec"].get("cohort", "")


def add_finalizer(request: Obj) -> None:
    held = request["object"]["metadata"].setdefault("finalizers", [])
    if IN_USE not in held:
        held.append(IN_USE)


def validate_cluster_queue(request: Obj) -> None:
    queue = request["object"]
    _deny([*_faults(queue), *_selector_faults(queue["spec"]), *_policy_faults(queue["spec"])])


def validate_flavor(request: Obj) -> None:
    spec = request["object"].get("spec", {})
    faults = [
        f'spec.nodeLabels: Invalid value: "{text}": must consist of alphanumeric characters, "-", "_" or "."'
        for key, value in spec.get("nodeLabels", {}).items()
        for text, pattern in ((key, f"({_SUBDOMAIN}/)?{_LABEL_PART}"), (value, f"({_LABEL_PART})?"))
        if not re.fullmatch(pattern, text)
    ]
    taints = [(taint["key"], taint["effect"]) for taint in spec.get("nodeTaints", [])]
    if len(set(taints)) < len(taints):
        faults.append("spec.nodeTaints: Duplicate value: taints must be unique by key and effect pair")
    _deny(faults)


def validate_job(request: Obj) -> None:
    """A queue's name must be a valid one, and cannot change while the job runs."""
    job, old = request["object"], request.get("oldObject")
    queue = labels_of(job).get(QUEUE)
    invalid = f'metadata.labels[{QUEUE}]: Invalid value: "{queue or ""}"'
    if queue is not None and not re.fullmatch(_SUBDOMAIN, queue):
        raise Denied(f"{invalid}: a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters")
    if old and job["kind"] in KINDS and queue != labels_of(old).get(QUEUE) and not KINDS[job["kind"]].is_suspended(job):
        raise Denied(f"{invalid}: field is immutable")


def _deny(faults: list[str]) -> None:
    if faults:
        raise Denied(faults[0] if len(faults) == 1 else f"[{', '.join(faults)}]")


def _selector_faults(spec: Obj) -> Iterator[str]:
    for index, expression in enumerate(dig(spec, "namespaceSelector", "matchExpressions", default=[])):
        path, operator = f"spec.namespaceSelector.matchExpressions[{index}]", expression["operator"]
        if operator not in ("In", "NotIn", "Exists", "DoesNotExist"):
            yield f'{path}.operator: Invalid value: "{operator}": not a valid selector operator'
        elif operator.endswith("In") and not expression.get("values"):
            yield f"{path}.values: Required value: must be specified when `operator` is 'In' or 'NotIn'"
        elif not operator.endswith("In") and expression.get("values"):
            yield f"{path}.values: Forbidden: may not be specified when `operator` is 'Exists' or 'DoesNotExist'"


def _policy_faults(spec: Obj) -> Iterator[str]:
    flavors = {flavor["name"] for group in spec.get("resourceGroups", []) for flavor in group["flavors"]}
    for c, check in enumerate(dig(spec, "admissionChecksStrategy", "admissionChecks", default=[])):
        for f, flavor in enumerate(check.get("onFlavors", [])):
            if flavor not in flavors:
                yield f'spec.admissionChecksStrategy.admissionChecks[{c}].onFlavors[{f}]: Unsupported value: "{flavor}"'
    choice = spec.get("flavorFungibility", {})
    if "preference" in choice and {choice.get("whenCanBorrow"), choice.get("whenCanPreempt")} != {"TryNextFlavor"}:
        yield "spec.flavorFungibility.preference: requires both whenCanBorrow and whenCanPreempt to be TryNextFlavor"


def _faults(queue: Obj) -> Iterator[str]:
    groups = queue["spec"].get("resourceGroups", [])
    seen: set[tuple[str, str]] = set()
    for g, group in enumerate(groups):
        path, covered = f"spec.resourceGroups[{g}]", group["coveredResources"]
        named = [("resource", f"coveredResources[{i}]", name) for i, name in enumerate(covered)]
        named += [("flavor", f"flavors[{i}].name", flavor["name"]) for i, flavor in enumerate(group["flavors"])]
        for kind, field, name in named:
            if (kind, name) in seen:
                yield f'{path}.{field}: Duplicate value: "{name}"'
            seen.add((kind, name))
        if len(covered) * len(group["flavors"]) > 512:
            yield f"{path}: Invalid value: number of flavor-resource combinations must be at most 512"
        for f, flavor in enumerate(group["flavors"]):
            for r, (quota, name) in enumerate(zip(flavor["resources"], covered, strict=False)):
                for field, reason in _quota_faults(quota, name, cohort_of(queue)):
                    yield f'{path}.flavors[{f}].resources[{r}].{field}: Invalid value: "{quota[field]}": {reason}'
    for kind in ("flavor", "resource"):
        if sum(entry[0] == kind for entry in seen) > 256:
            yield f"spec.resourceGroups: Invalid value: total number of {kind}s must be at most 256"


def _quota_faults(quota: Obj, covered: str, cohort: str) -> Iterator[tuple[str, str]]:
    if quota["name"] != covered:
        yield "name", "must match the name in coveredResources"
    for field in ("nominalQuota", "borrowingLimit", "lendingLimit"):
        if amount(quota.get(field, 0)) < 0:
            yield field, "must be greater than or equal to 0"
        if field in quota and field != "nominalQuota" and not cohort:
            yield field, "must be nil when cohort is empty"
    if "lendingLimit" in quota and amount(quota["lendingLimit"]) > amount(quota["nominalQuota"]):
        yield "lendingLimit", "must be less than or equal to the nominalQuota"
