"""Operators that OLM does not get running."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ...model.findings import Finding, Unknown, error
from ...model.kinds import CSV, JOB, OPERATOR_GROUP, SUBSCRIPTION
from ...model.labels import is_ours
from ...model.objects import Obj, condition, dig, labels_of, name_of, namespace_of, ref
from ...model.snapshot import Snapshot
from ...model.text import some
from .. import causes
from ..rules import Rule
from ..view import View
from .catalogs import blamed_catalogs, plan_as_told, with_cause
from .csv_failures import csv_failure
from .olm import GPU_PACKAGES, csvs, has_lost_its_csv, install_plan, installed_csv

_UNPACK_JOB = "operatorframework.io/bundle-unpack-ref"
# The resolver counts the namespace's own CSVs and OperatorGroup among its sources.
_NO_CATALOG = re.compile(r"(?:catalogsource|from source) (?:[\w-]+/)?(?:@existing|operatorgroup-unavailable)")
_UNREAD = re.compile(r"catalogsource\b|from source |rpc error", re.I)  # its other errors are about what it has read
# OLM leaves a Subscription's conditions as they are until its next resolution, up to 15 minutes later.
_RERUN = "Then annotate the Subscription, so that OLM resolves it again (under site.yml, rerun)."
_AFRESH = (
    "Then delete this InstallPlan and any CSV that it made, and create the Subscription again (under site.yml, rerun)."
)


def too_many_groups(snapshot: Snapshot, namespace: str) -> Finding | None:
    groups = snapshot.find(OPERATOR_GROUP, namespace)
    if len(groups) < 2:
        return None
    message = f"The namespace has {len(groups)} OperatorGroups ({some(map(name_of, groups))}), so OLM installs nothing."
    return error("too-many-operator-groups", f"Namespace {namespace}", message, "Delete all but one.")


def orphan(subject: str, csv: str, evidence: str = "") -> Finding:
    message = f"The ClusterServiceVersion {csv} was left without a Subscription, and a new one cannot adopt it."
    return error("orphan-csv", subject, message, f"Delete {csv}: its operands keep running. {_RERUN}", evidence)


def dead_catalog(subject: str, catalog: str, evidence: str) -> Finding:
    message = f"OLM cannot read the catalog {catalog}. One dead catalog blocks every install and upgrade."
    next_step = f"Repair the pod or image of that CatalogSource, or remove it if it is not needed. {_RERUN}"
    return error("catalog-unreachable", subject, message, next_step, evidence)


def _unresolved(subscription: Obj) -> Finding | None:
    if not (failed := condition(subscription, "ResolutionFailed")):
        return None
    subject, said = ref(subscription), failed.get("message", "")
    if left := re.search(r"(\S+) exists and is not referenced by a subscription", said):
        return replace(orphan(subject, left[1], said), patience="short")
    if failed.get("reason") == "ErrorPreventedResolution":
        if _NO_CATALOG.search(said) or not _UNREAD.search(said):
            message, next_step = "OLM cannot resolve the Subscription.", f"Correct what the evidence names. {_RERUN}"
            return error("subscription-unresolved", subject, message, next_step, said, patience="medium")
        catalog = next(iter(blamed_catalogs(subscription)), "in the evidence")
        return replace(dead_catalog(subject, catalog, said), patience="medium")
    message = "OLM cannot resolve the Subscription."
    blamed = re.search(r"referenced by subscription ([\w.-]*\w)", said)
    if blamed and blamed[1] != name_of(subscription):
        message += f" It resolves a namespace as a whole, and the Subscription {blamed[1]} there is at fault."
    next_step = f"Correct the source, channel or version of the Subscription that the evidence names. {_RERUN}"
    return error("subscription-unresolved", subject, message, next_step, said, patience="short")


def _not_unpacked(view: View, subscription: Obj) -> Finding | None:
    """Return a finding if the bundle cannot be unpacked.

    The condition stays True during a retry, so the Jobs decide.
    """
    if not (failed := condition(subscription, "BundleUnpackFailed")):
        return None
    subject, said = ref(subscription), failed.get("message", "")
    if failed.get("reason") == "EnsureInstallPlanFailed":
        message, next_step = "OLM cannot create the InstallPlan, and keeps trying.", "Correct what the evidence names."
        return error("install-plan-failed", subject, message, next_step, said, patience="medium")
    where = dig(subscription, "spec", "sourceNamespace", default="the catalog's namespace")
    jobs = [job for job in view.seen(JOB, where) if _UNPACK_JOB in labels_of(job) and not condition(job, "Complete")]
    if not all(condition(job, "Failed") for job in jobs):
        return None
    which = f" ({some(map(name_of, jobs))})" if jobs else ""
    next_step = f"Once the cause is gone, delete the failed unpack Job{which} in {where}. {_RERUN}"
    message = "OLM could not unpack the operator's bundle."
    return error("bundle-unpack-failed", subject, message, next_step, said, patience="short")


def _plan_failure(plan: Obj) -> Finding | None:
    said = dig(condition(plan, "Installed", "False"), "message") or dig(plan, "status", "message", default="")
    if dig(plan, "status", "phase") == "Failed":
        next_step = f"Correct what the evidence names. {_AFRESH}"
        return error("install-plan-failed", ref(plan), "The InstallPlan failed.", next_step, said, terminal=True)
    if dig(plan, "status", "phase") == "Installing" and said.startswith("retrying execution due to error"):
        message, next_step = "The InstallPlan fails, and OLM keeps trying.", "Correct what the evidence names."
        return error("install-plan-failed", ref(plan), message, next_step, said, patience="medium")
    return None


def _after_repair(finding: Finding, plan: Obj | None) -> str | None:
    """Return what gets OLM going again once a known cause is gone, or None to keep the finding's own step."""
    if finding.id == "install-plan-failed" and plan and finding.object == ref(plan):
        return _AFRESH if finding.terminal else "OLM then goes on by itself, unless the InstallPlan has become Failed."
    return _RERUN if finding.id == "subscription-unresolved" else None


def install_failure(view: View, subscription: Obj) -> Finding | None:
    """Return what keeps OLM from creating the next CSV. Once there is a plan for it, older conditions are stale."""
    plan = None
    with suppress(Unknown):
        plan = install_plan(view, subscription)
    if plan and dig(plan, "status", "phase") != "Complete":
        finding = _plan_failure(plan)
    else:
        finding = _unresolved(subscription) or _not_unpacked(view, subscription)
    if not finding and not plan and not view.outlook.watching:
        finding = plan_as_told(view, subscription)
    if not finding or finding.id == "orphan-csv":
        return finding
    return causes.refined(finding, causes.OLM, then=_after_repair(finding, plan))


def lost_csv(subscription: Obj, repairable: bool) -> Finding:
    name = dig(subscription, "status", "installedCSV")
    message = f"The CSV {name} was deleted, and OLM does not reinstall it while the Subscription stays."
    next_step = f"Delete the Subscription, and create it again with startingCSV: {name}."
    if repairable:
        next_step = "Run site.yml, which subscribes again at the same version."
    return error("csv-missing", ref(subscription), message, next_step, f"installedCSV: {name}", patience="short")


def is_relevant(subscription: Obj) -> bool:
    return is_ours(subscription) or dig(subscription, "spec", "name") in GPU_PACKAGES


def own_csv(view: View, subscription: Obj) -> Obj | None:
    return installed_csv(view, subscription) if view.knows(CSV, namespace_of(subscription)) else None


def _half_installed(view: View, subscription: Obj, csv: Obj) -> Finding | None:
    """Return the failed InstallPlan of a Pending CSV, which is made before the CRDs and roles that it waits for."""
    if view.outlook.watching or dig(csv, "status", "phase") != "Pending":
        return None
    found = install_failure(view, subscription)
    return found if found and found.id == "install-plan-failed" else None


def operator_failure(view: View, subscription: Obj) -> Finding | None:
    """Return what is wrong with a Subscription's operator.

    While the installed CSV exists, only the CSV is checked: every in-place upgrade sets ResolutionFailed for a while.
    """
    csv, namespace = own_csv(view, subscription), namespace_of(subscription)
    if dig(csv, "status", "phase") == "Succeeded":
        return None
    if view.knows(OPERATOR_GROUP, namespace) and (crowded := too_many_groups(view, namespace)):
        return replace(crowded, evidence=dig(csv, "status", "message", default=""), patience="short")
    if csv:
        return csv_failure(view, csv) or _half_installed(view, subscription, csv)
    with suppress(Unknown):
        if view.outlook.whole(CSV) and has_lost_its_csv(view, subscription):
            return lost_csv(subscription, repairable=is_ours(subscription))
    return install_failure(view, subscription)


def broken_operators(view: View) -> Iterator[Finding]:
    for subscription in filter(is_relevant, view.find(SUBSCRIPTION)):
        if finding := operator_failure(view, subscription):
            yield with_cause(view, finding, blamed_catalogs(subscription))


def unsubscribed_failures(view: View) -> Iterator[Finding]:
    claimed = {dig(each, "status", "installedCSV") for each in view.seen(SUBSCRIPTION)}
    for csv in (csv for package in GPU_PACKAGES for csv in csvs(view, package)):
        if name_of(csv) not in claimed and (finding := csv_failure(view, csv)):
            yield finding


RULES = (Rule("operator", broken_operators, watched=True), Rule("operator", unsubscribed_failures))
