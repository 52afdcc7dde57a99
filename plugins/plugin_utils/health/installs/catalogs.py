"""Why OLM cannot read a catalog or unpack a bundle, from the pods that do it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ...model.findings import Finding, error
from ...model.kinds import CATALOG_SOURCE, INSTALL_PLAN, POD
from ...model.objects import Obj, condition, dig, labels_of, name_of, namespace_of, ref
from ...model.pods import is_finished, is_ready
from ...model.text import some
from .. import causes
from ..evidence.containers import image_of, trouble
from ..view import View
from .network_policies import CATALOG, cut_off, shut_in

_BUNDLE = re.compile(r"Failed to pull image \S{1,300}bundle|Error creating: pods \W[0-9a-f]{16}")
_NO_CONNECTION = re.compile(r":50051: (connect: |i/o timeout)|^TRANSIENT_FAILURE$|DeadlineExceeded")
_GLOBAL = ("openshift-marketplace", "olm")  # where a catalog serves every namespace


def is_olms(pod: Obj) -> bool:
    """Return whether a pod serves a catalog or unpacks a bundle, and is not working."""
    unpacks = any(each.get("name") == "extract" for each in dig(pod, "spec", "containers", default=()))
    own = bool(labels_of(pod).get(CATALOG)) or (unpacks and bool(image_of(pod, "pull")))
    return own and not is_ready(pod) and not (unpacks and dig(pod, "status", "phase") == "Succeeded")


def blamed_catalogs(subscription: Obj) -> list[str]:
    """Return the catalogs that OLM failed to read for a Subscription. It writes name and namespace in either order."""
    said = dig(condition(subscription, "ResolutionFailed"), "message", default="")
    return re.findall(r"(?:catalogsource|from source) ([\w./-]*\w)", said, re.I)


def _is_among(catalogs: list[str], obj: Obj) -> bool:
    """Return whether an object is one of these CatalogSources, or the pod of one."""
    own = {labels_of(obj).get(CATALOG) or name_of(obj), namespace_of(obj)}
    return any(own.issuperset(each.split("/")) for each in catalogs)


def _served(view: View) -> set[str]:
    """Return the catalogs that have a Ready pod."""
    return {labels_of(pod)[CATALOG] for pod in view.seen(POD) if CATALOG in labels_of(pod) and is_ready(pod)}


def _stranded(view: View, finding: Finding, pod: Obj) -> Finding | None:
    """Return a finding about a catalog whose only pod has ended, or is on a node that is down."""
    if not labels_of(pod).get(CATALOG) or labels_of(pod)[CATALOG] in view.once(_served):
        return None
    node, said = view.nodes.get(dig(pod, "spec", "nodeName")), dig(pod, "status", "message", default="")
    if node and not is_ready(node):
        why = f"The {ref(pod)} is on the node {name_of(node)}, which is down, and OLM has not replaced it."
        step = "Delete that pod with --force --grace-period=0, so that OLM starts one on another node."
    elif is_finished(pod):
        how = "was evicted" if dig(pod, "status", "reason") == "Evicted" else "has ended, as in a node's shutdown"
        why = f"The {ref(pod)} {how}, and OLM has not replaced it. No controller restarts a catalog's pod."
        step = "Delete that pod, so that OLM starts another."
    else:
        return None
    evidence = causes.quote(said) or finding.evidence
    return replace(finding, message=f"{finding.message} {why}", next_step=step, evidence=evidence)


def _without_guess(finding: Finding) -> Finding:
    """Return the finding without what a vague cause added to it, for a pod that shows the real one."""
    guess = causes.recognised(finding.evidence, causes.OLM)
    if not guess or guess.cause.rank > causes.VAGUE:
        return finding
    message, step = finding.message.removesuffix(guess.message), finding.next_step.removeprefix(guess.next_step)
    return replace(finding, message=message.strip(), next_step=step.strip())


def _from_pod(view: View, finding: Finding, pod: Obj) -> Finding | None:
    finding = _without_guess(finding)
    if stranded := _stranded(view, finding, pod):
        return stranded
    if (is_finished(pod) and labels_of(pod).get(CATALOG)) or not (found := trouble(view, pod, causes.OLM)):
        return None
    how = {
        "pull": f"cannot pull {image_of(pod, found.container)}",
        "memory": "is killed at its memory limit",
        "unscheduled": "fits on no node",
    }.get(found.kind, "fails")
    finding = replace(finding, message=f"{finding.message} The {ref(pod)} {how}.", evidence=found.said)
    if found.kind == "pull" and not found.cause:
        finding = replace(finding, next_step=f"Make that image pullable. {finding.next_step}".strip())
    unanswered = "dial tcp" in found.said and CATALOG not in labels_of(pod) and found.kind != "pull"
    if unanswered and (policy := shut_in(view, pod)):
        why, step = policy
        return replace(finding, message=f"{finding.message} {why}", next_step=f"{step} {finding.next_step}")
    if found.kind == "memory" and not found.cause:
        step = "Raise the default memory limit in the namespace's LimitRange, or serve a smaller catalog."
        return replace(finding, next_step=f"{step} {finding.next_step}".strip())
    table = causes.RUNTIME if found.kind == "start" else causes.SCHEDULER
    return found.cause.explaining(finding) if found.cause else causes.refined(finding, table)


def _others(view: View, namespace: str) -> str:
    """Return a sentence that names the catalogs of a namespace, after a space; or nothing if none is seen."""
    names = [name_of(each) for each in view.seen(CATALOG_SOURCE) if namespace_of(each) == namespace]
    return f" The catalogs there: {some(names)}." if names else ""


def _misplaced(view: View, finding: Finding) -> Finding:
    """Return a finding about a catalog that OLM does not find with where that catalog is."""
    if not (sought := re.search(r"found from catalog (\S+) in namespace (\S+)", finding.evidence)):
        return finding
    homes = [namespace_of(each) for each in view.seen(CATALOG_SOURCE) if name_of(each) == sought[1]]
    if not homes:
        return replace(finding, message=finding.message + _others(view, sought[2]))
    if sought[2] not in homes:
        why, step = f"That catalog is in {homes[0]}.", f"Set spec.sourceNamespace to {homes[0]}."
    elif sought[2] not in _GLOBAL and f" {sought[2]}/" not in finding.object:
        why = "The catalog exists, but a Subscription sees only the catalogs of its own and the global namespace."
        step = "Move the CatalogSource to the Subscription's namespace, or to openshift-marketplace or olm."
    else:
        why, step = "The catalog exists, and serves nothing.", "Repair the pod or image of that CatalogSource."
        dead = replace(finding, id="catalog-unreachable", message=f"{finding.message} {why}", next_step=step)
        return finding if (found := with_cause(view, dead, [f"{sought[2]}/{sought[1]}"])) is dead else found
    return replace(finding, message=f"{finding.message} {why}", next_step=step)


def unserved(view: View, subscription: Obj) -> Iterator[Finding]:
    """Report a Subscription that OLM has not begun on, because its catalog is absent."""
    status, subject = subscription.get("status") or {}, ref(subscription)
    begun = status.get("installedCSV") or status.get("currentCSV") or condition(subscription, "ResolutionFailed")
    if begun or view.is_new(subscription):
        return
    said = dig(condition(subscription, "CatalogSourcesUnhealthy"), "message", default="")
    if re.search(r"targeted catalogsource \S+ missing|requires at least one catalogsource", said):
        where, name = (dig(subscription, "spec", key, default="") for key in ("sourceNamespace", "source"))
        message = f"The Subscription names the CatalogSource {where}/{name}, which does not exist."
        message += _others(view, where)
        next_step = (
            "Correct spec.source and spec.sourceNamespace. In a disconnected cluster, name the mirror's catalog."
        )
        yield error("subscription-unresolved", subject, message, next_step, said)


def plan_as_told(view: View, subscription: Obj) -> Finding | None:
    """Return what a Subscription says of an InstallPlan that is not at hand."""
    if failed := condition(subscription, "InstallPlanFailed"):
        next_step = "Once the cause is gone, delete the InstallPlan and any CSV that it made."
        said = failed.get("message") or failed.get("reason", "")
        return error("install-plan-failed", ref(subscription), "The InstallPlan failed.", next_step, said)
    if condition(subscription, "InstallPlanMissing") and not view.is_new(subscription):
        message = "The Subscription's InstallPlan was deleted, and OLM makes no other."
        return error("install-plan-failed", ref(subscription), message, "Delete the Subscription, and create it again.")
    return None


def unpack_events(view: View) -> list[Obj]:
    """Return the events about unpack pods that were refused, or could not pull a bundle. They outlive the pods."""
    events = (each for (_, namespace, _), told in view.warnings.items() if namespace in _GLOBAL for each in told)
    return [each for each in events if _BUNDLE.match(each.get("message") or "")]


def _from_events(view: View, finding: Finding) -> Finding:
    for said in (each["message"] for each in unpack_events(view)[:1]):
        if said.startswith("Error creating"):
            return causes.refined(finding, causes.CREATION, text=said)
        message = f"{finding.message} Its pod could not pull {said.split()[4].strip(':')}."
        return causes.refined(replace(finding, message=message), causes.PULL, text=said)
    return finding


def _from_status(subscription: Obj, finding: Finding) -> Finding:
    """Return the finding with the failed pull that early releases of OLM copy into the Subscription's status."""
    said = dig(condition(subscription, "InstallPlanPending"), "message", default="")
    if not re.search(r"ImagePullBackOff|ErrImagePull", said):
        return finding
    message = f"{finding.message} Its pod cannot pull an image, which a mirror or the pull secret must cover too."
    step = "Mirror the bundle's image as well as the catalog's, or give the cluster's pull secret access to it."
    return causes.refined(replace(finding, message=message, next_step=step, evidence=causes.quote(said)), causes.PULL)


def stalled_unpack(view: View, subscription: Obj) -> Iterator[Finding]:
    """Report a first install whose bundle is still being unpacked, if the unpack Job's pod or events say why."""
    waits = [condition(subscription, kind) or {} for kind in ("BundleUnpacking", "InstallPlanPending")]
    name = dig(subscription, "status", "installPlanRef", "name", default="-")
    plan = view.one(INSTALL_PLAN, name, namespace_of(subscription))
    if dig(plan, "status", "phase") == "Installing" and not view.is_new(plan):  # early releases say it only there
        lookups = dig(plan, "status", "bundleLookups", default=())
        waits += [each for lookup in lookups for each in lookup.get("conditions") or ()]
    unpacking = any(each.get("reason") in ("UnpackingInProgress", "JobIncomplete") for each in waits)
    over = dig(subscription, "status", "installedCSV") or condition(subscription, "BundleUnpackFailed")
    if unpacking and not over and not view.is_new(subscription):
        finding = error("bundle-unpack-failed", ref(subscription), "OLM's Job cannot unpack the operator's bundle.")
        found = with_cause(view, finding, [])
        if (found := _from_status(subscription, finding) if found is finding else found) is not finding:
            yield replace(found, next_step=found.next_step or "Correct what the evidence names.")


def _forgotten(view: View, finding: Finding) -> Finding | None:
    """Return a finding about a catalog that OLM cannot read, if no such CatalogSource is left."""
    sought = re.search(r"from source ([\w.-]+)/.*no such host", finding.evidence)
    if not sought or not view.whole(CATALOG_SOURCE) or sought[1] in map(name_of, view.seen(CATALOG_SOURCE)):
        return None
    message = (
        f"The CatalogSource {sought[1]} has been deleted, and OLM's catalog operator still asks it for bundles, which "
        "blocks every install and upgrade."
    )
    return replace(finding, message=message, next_step="Delete the catalog-operator pod, which clears its cache.")


def _though_ready(view: View, finding: Finding, catalogs: list[str]) -> Finding:
    """Return a finding about a catalog that OLM cannot connect to with why that is, if its pod is Ready."""
    serving = (pod for pod in view.seen(POD) if CATALOG in labels_of(pod) and is_ready(pod))
    pod = next((pod for pod in serving if _is_among(catalogs, pod)), None)
    if not pod or not _NO_CONNECTION.search(finding.evidence):
        return finding
    source = view.one(CATALOG_SOURCE, labels_of(pod)[CATALOG], namespace_of(pod))
    state = dig(source, "status", "connectionState", "lastObservedState")
    if state != "READY" and (policy := cut_off(view, pod)):
        why, step = f"The catalog's pod is Ready. {policy[0]}", policy[1]
    elif "connection refused" not in finding.evidence:
        return finding
    elif state == "TRANSIENT_FAILURE":
        why = "The catalog's pod is Ready, yet OLM's last connection to it was refused."
        step = (
            "If that pod has only just started, wait. Otherwise check its Service's endpoints, the NetworkPolicies of "
            "its namespace and OLM's, and the pod network."
        )
    else:
        why = "The catalog's pod is Ready now, so most likely the condition dates from its restart."
        step = "Annotate the Subscription, so that OLM resolves it again. Or delete OLM's catalog-operator pod."
    return replace(finding, message=f"{_without_guess(finding).message} {why}", next_step=step)


def with_cause(view: View, finding: Finding, catalogs: list[str]) -> Finding:
    """Return a finding about these catalogs or an unpack Job with what a pod or status shows. A wait does not look."""
    if finding.id == "subscription-unresolved" and not view.outlook.watching:
        return _misplaced(view, finding)
    unpacking = finding.id == "bundle-unpack-failed" or "Bundle unpacking failed" in finding.evidence
    if view.outlook.watching or not (unpacking or finding.id == "catalog-unreachable"):
        return finding
    if forgotten := _forgotten(view, finding):
        return forgotten
    for pod in filter(is_olms, view.seen(POD)):
        concerned = not labels_of(pod).get(CATALOG) if unpacking else _is_among(catalogs, pod)
        if concerned and (found := _from_pod(view, finding, pod)):
            return found
    for source in view.seen(CATALOG_SOURCE):
        if _is_among(catalogs, source) and (said := dig(source, "status", "message")):
            found = causes.refined(plain := _without_guess(finding), causes.OLM, text=said)
            return finding if found is plain else found
    return _from_events(view, finding) if unpacking else _though_ready(view, finding, catalogs)
