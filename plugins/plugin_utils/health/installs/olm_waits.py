"""Installs and upgrades that wait, and Subscriptions under the wrong package's name."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ...model.findings import Finding, Severity, error, info
from ...model.kinds import CATALOG_SOURCE, INSTALL_PLAN, OPERATOR_GROUP, SUBSCRIPTION
from ...model.objects import Obj, condition, dig, name_of, namespace_of, ref
from ...model.shortening import shortened
from ...model.text import some
from .. import causes
from ..demand import starved
from ..rules import Rule
from ..view import View
from .catalogs import blamed_catalogs, stalled_unpack, unserved, with_cause
from .olm import GPU_PACKAGES, awaits_approval
from .olm_failures import dead_catalog, install_failure, is_relevant, operator_failure, own_csv

_MEANT = re.compile(r"gpu-operator|\bnfd\b|node-feature-discovery|kueue|nvidia-network|intel-device-plugins")
_REAL_PACKAGES = ("amd-gpu-operator", "nvidia-network-operator")  # these fit _MEANT, and are no slip
_UNSERVED = ("RegistryServerError", "SpecInvalidError", "ConfigMapError")  # OLM has made no pod for the catalog
_OTHER_CATALOG = (
    "The name is right, so set spec.source to a catalog that has it, adding a CatalogSource if need be. A catalog may "
    "lack the package for this OpenShift release, or a mirror may have left it out."
)


def _why_unapproved(view: View, subscription: Obj, plan: Obj) -> str:
    """Return why a plan that its user may not expect waits for approval, after a space; or nothing."""
    namespace, approval = namespace_of(subscription), dig(subscription, "spec", "installPlanApproval")
    manual = [
        name_of(each)
        for each in view.seen(SUBSCRIPTION, namespace)
        if dig(each, "spec", "installPlanApproval") == "Manual"
    ]
    if manual and approval != "Manual":
        return (
            f" One plan covers the namespace, so the Manual approval of the Subscription {some(manual)} holds this "
            "one too."
        )
    if approval == "Automatic":
        return (
            " The Subscription's approval is Automatic, so most likely the plan was made while one was Manual. "
            "OLM does not revisit it."
        )
    versions = dig(plan, "spec", "clusterServiceVersionNames")
    for other in view.seen(INSTALL_PLAN, namespace):
        if dig(other, "spec", "approved") and versions and dig(other, "spec", "clusterServiceVersionNames") == versions:
            return f" The approved plan {name_of(other)} is for the same version, but OLM has made a second one since."
    return ""


def _waits(view: View, subscription: Obj) -> Iterator[Finding]:
    """Report installs and upgrades that are stalled although no condition says so."""
    subject, spec, status = ref(subscription), subscription.get("spec") or {}, subscription.get("status") or {}
    installed, namespace = status.get("installedCSV"), namespace_of(subscription)
    source = view.one(CATALOG_SOURCE, spec.get("source", "-"), spec.get("sourceNamespace", "-"))
    state = dig(source, "status", "connectionState", "lastObservedState")
    plan = view.one(INSTALL_PLAN, dig(status, "installPlanRef", "name", default="-"), namespace)
    if state != "READY" and dig(source, "status", "reason") in _UNSERVED:
        state = dig(source, "status", "reason")
    if (
        source
        and state in ("TRANSIENT_FAILURE", "CONNECTING", *_UNSERVED)
        and not condition(subscription, "ResolutionFailed")
    ):
        plain = dead_catalog(ref(source), name_of(source), state)
        dead = with_cause(view, plain, [f"{namespace_of(source)}/{name_of(source)}"])
        if dead is plain and view.is_new(source) and state != "CONNECTING":
            yield replace(dead, severity="info", message=f"The catalog {name_of(source)} is new, and not serving yet.")
        elif state != "CONNECTING" or (dead is not plain and not view.is_new(source)):  # as between two failures
            yield replace(dead, severity="warning") if installed else dead
    csv = own_csv(view, subscription)
    begun = dig(csv, "status", "phase") if csv else installed  # OLM gives a CSV no phase without an OperatorGroup
    if not begun and view.whole(OPERATOR_GROUP) and not view.seen(OPERATOR_GROUP, namespace):
        message = "The namespace has no OperatorGroup, so OLM silently installs nothing."
        yield error("operator-group-missing", subject, message, "Create one that targets that namespace.")
    if plan and awaits_approval(plan):
        said = some(dig(plan, "spec", "clusterServiceVersionNames", default=()))
        why = _why_unapproved(view, subscription, plan)
        if installed:
            message = f"An upgrade from {installed} waits for approval.{why}"
            next_step = f"To upgrade, set spec.approved on {ref(plan)} (under site.yml, run the upgrade playbook)."
            yield info("upgrade-available", subject, message, next_step, said)
        else:
            message = f"The first InstallPlan has not been approved, so the operator is not installed.{why}"
            next_step = f"Set spec.approved on {ref(plan)} (under site.yml, rerun)."
            yield view.lagging(error("install-plan-unapproved", subject, message, next_step, said), plan)
    start = spec.get("startingCSV")
    if start and installed and installed != start and spec.get("installPlanApproval") != "Manual":
        message = f"startingCSV pins nothing: under Automatic approval the operator has moved on to {installed}."
        next_step = "To hold a version, set installPlanApproval to Manual."
        yield info("operator-version-moved", subject, message, next_step, f"startingCSV: {start}")
    if csv and dig(csv, "status", "reason") == "RequirementsNotMet":
        unmet = (r for r in dig(csv, "status", "requirementStatus", default=()) if r.get("status") != "Present")
        said = shortened("; ".join(f"{r.get('kind')} {r.get('name')}: {r.get('message', '')}" for r in unmet), 400)
        message, next_step = "The operator waits for something that it requires.", "Provide what the evidence lists."
        finding = error("csv-requirements", ref(csv), message, next_step, said or "RequirementsNotMet")
        yield view.lagging(causes.refined(finding, causes.OLM, then=""), csv)


def _blocked_upgrade(view: View, subscription: Obj) -> Iterator[Finding]:
    """Report why a working operator is not upgraded. Every upgrade fails to resolve for a while, so that is a note."""
    working = dig(own_csv(view, subscription), "status", "phase") in ("Succeeded", "Replacing")
    if working and (found := install_failure(view, subscription)):
        found = with_cause(view, found, blamed_catalogs(subscription))
        message = f"The operator runs, and OLM cannot upgrade it at present. {found.message}"
        severity: Severity = "warning" if found.terminal else "info"
        yield replace(found, severity=severity, message=message, terminal=False, patience=None)


def waiting_operators(view: View) -> Iterator[Finding]:
    for subscription in filter(is_relevant, view.find(SUBSCRIPTION)):
        yield from _waits(view, subscription)
        yield from _blocked_upgrade(view, subscription)
        yield from unserved(view, subscription)
        yield from stalled_unpack(view, subscription)


def other_packages(view: View) -> Iterator[Finding]:
    """Report a Subscription that seems meant for the GPU stack, under another package's name, and installs nothing."""
    for each in view.seen(SUBSCRIPTION):
        meant = _MEANT.search(f"{ref(each)} {dig(each, 'spec', 'name')}")
        if not meant or dig(each, "status", "installedCSV") or view.is_new(each):
            continue
        if any(map(is_relevant, view.seen(SUBSCRIPTION, namespace_of(each)))):
            continue  # OLM resolves a namespace as a whole, so that one is reported
        said = dig(condition(each, "ResolutionFailed"), "message", default="")
        found = operator_failure(view, each)
        failed = [with_cause(view, found, blamed_catalogs(each))] if found else []
        for finding in (*failed, *_waits(view, each), *unserved(view, each), *stalled_unpack(view, each)):
            if "no operators found in package" in said:
                rename = f"Set spec.name to the package, one of {some(GPU_PACKAGES)}."
                is_real = dig(each, "spec", "name") in _REAL_PACKAGES
                yield replace(finding, next_step=_OTHER_CATALOG if is_real else rename)
            elif finding.severity != "error" or "no operators found" in said or view.once(starved):
                yield finding
            else:
                yield replace(finding, severity="warning")


RULES = (Rule("operator", other_packages), Rule("operator", waiting_operators))
