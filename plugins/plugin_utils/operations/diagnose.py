"""`diagnose`: walk the chain from machines to pods, on any GPU cluster, live or from files. It only reads."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..core import selected
from ..core.nodes import due_marks
from ..core.world import Run, World
from ..engine import identity
from ..engine.session import Session
from ..health import origins, rules
from ..health.view import Outlook, View
from ..model.findings import Failure, Finding, Unknown, error, info, skipped, warning
from ..model.kinds import CLUSTER, EVENT, NODE, POD
from ..model.snapshot import API_UNAVAILABLE
from ..model.text import some
from ..report import survey
from ..report.coverage import Source, coverage
from ..spec.model import Spec
from ..spec.record import NAME, Record
from ..vendors.nvidia import openshift_upgrade
from .base import Operation

# Errors in these variables do not stop a diagnosis, because they do not affect which cluster is read.
_DESIRED = ("gpuready_pools", "gpuready_teams", "gpuready_workloads")


@dataclass(frozen=True)
class Diagnosis:
    views: dict[str, View]  # by API
    findings: list[Finding]


def _unrecorded(session: Session) -> World:
    run = Run(session.journal.run, session.task.host, session.journal.operation, preview=True)
    return World(session.spec, Record(), session.platform, run, lambda api: session.backend(api).snapshot)


def _introduce(session: Session) -> None:
    """Identify the cluster, and refuse the wrong one.

    Skip the record: it may not exist, or the user may not be allowed to read it.
    """
    try:
        identity.establish(session, _unrecorded(session))
    except Unknown:
        if session.spec.cluster_id:
            raise


def _unlabelled_nodes(session: Session) -> tuple[list[Finding], bool]:
    """Report nodes that lack the labels or taints of a selector pool of the inventory or the record.

    Also return whether the record was read, or is known not to exist.
    """
    found: list[Finding] = []
    known = False
    with rules.contained("selector pools' check", found):
        world = _unrecorded(session)
        try:
            recorded = Record.read(stored := world.platform.stored(world.cluster, NAME))
            known = bool(stored) or not session.spec.snapshot or session.saved.whole(NODE)
        except Unknown:
            recorded = Record()
        except Failure as failure:
            return [skipped("the selector pools' nodes", str(failure))], False
        world = replace(world.afresh(), spec=Spec.of(session.inventory, recorded), record=recorded)
        for live in (world.live(pool) for pool in world.spec.pools if pool.node_selector):
            found += (*selected.lacking(live, due_marks), *selected.other_models(live))
    return rules.merged(found), known


def _saved_view(session: Session) -> View:
    saved = session.saved
    if not saved.count and not saved.whole(NODE):
        next_step = "Name the output of `oc get -o yaml`, a must-gather, or what the snapshot playbook saved."
        message = f"{session.path(session.spec.snapshot)} holds no Kubernetes objects."
        raise Failure(error("invalid-input", "gpuready_snapshot", message, next_step), *saved.skipped)
    return View(saved, Outlook(now=saved.taken or Outlook().now, whole=saved.whole, operands=saved.has_operands))


def examine(session: Session) -> Diagnosis:
    if faults := [each for each in session.inventory.faults if not each.object.startswith(_DESIRED)]:
        raise Failure(*faults)
    notes = [warning(f.id, f.object, f.message, f.next_step, f.evidence) for f in session.inventory.faults]
    apis = {rule.api for rule in rules.all_rules()} - {CLUSTER}
    _introduce(session)
    if session.spec.snapshot:
        views = dict.fromkeys((CLUSTER, *apis), _saved_view(session))
        notes += session.saved.skipped
    else:
        views = {CLUSTER: View(session.backend(CLUSTER).snapshot, Outlook(namespaces=(session.platform.home,)))}
        for api in apis & session.platform.traits:
            try:
                views[api] = View(session.backend(api).snapshot)
            except Failure as failure:
                notes.append(skipped(api, str(failure)))
    return Diagnosis(views, [*origins.located(views[CLUSTER], rules.diagnosis(views)), *notes])


def unavailable_apis(view: View) -> list[Finding]:
    """Return a warning for each kind that could not be read because its aggregated API is down."""
    return [replace(gap, severity="warning") for gap in view.gaps.values() if gap.id == API_UNAVAILABLE]


def forbidden_kinds(view: View) -> list[str]:
    return sorted(kind.plural for kind, gap in view.gaps.items() if gap.id != API_UNAVAILABLE)


def _blind_spots(session: Session, view: View) -> Iterator[Finding]:
    """Report what could not be read, so that a skipped check is not mistaken for a passed one."""
    if session.spec.snapshot:
        yield from session.saved.log_disagreements()
        if missing := [kind.plural for kind in (NODE, POD, EVENT) if not view.knows(kind)]:
            among = " in the files that were read" if session.saved.unread else ""
            message = f"The snapshot holds no {' or '.join(missing)}{among}, so the checks that need them were skipped."
            next_step = "Use the snapshot playbook, which saves everything that diagnosis reads."
            yield info("snapshot-partial", "the snapshot", message, next_step)
        return
    yield from unavailable_apis(view)
    if forbidden := forbidden_kinds(view):
        kinds, user = some(forbidden, 20), f"user {session.journal.user}"
        if not (view.nodes or any(view.knows(POD, each) for each in ("", *view.outlook.namespaces))):
            message = "This user may read neither nodes nor pods, so nothing could be diagnosed."
            yield error("forbidden", user, message, "Grant the user list on nodes and pods.", kinds)
        else:
            message = f"This user may not list {kinds} across the cluster, so some checks were skipped."
            yield info("access-partial", user, message, "Connect as a cluster reader.")


def diagnose(session: Session) -> None:
    session.restart("diagnose")
    diagnosis = examine(session)
    view, results = diagnosis.views[CLUSTER], session.journal.results
    target = session.spec.settings.get("openshift_target")
    findings = [*diagnosis.findings, *(openshift_upgrade.findings(view, target) if target else ())]
    unlabelled, knows_record = _unlabelled_nodes(session)
    findings += (*unlabelled, *_blind_spots(session, view))
    with rules.contained("report", findings):
        results["pools"] = survey.pools(view, findings)
        results["teams"] = survey.teams(view)
    saved = session.saved if session.spec.snapshot else None
    unread, unexamined, listed = (saved.unread, saved.unexamined, saved.listed_kinds) if saved else ([], [], set())
    source = Source(bool(saved), "olm" in session.platform.traits, unread, not knows_record, unexamined, listed)
    source = replace(source, shortened_logs=saved.shortened_logs()) if saved else source
    with rules.contained("summary", findings):
        results["coverage"] = coverage(view, source, findings)
        results["next_steps"] = [results["coverage"]["conclusion"]]
    if any(finding.severity == "error" for finding in findings):
        raise Failure(*findings)
    session.journal.note("diagnose", findings)
    session.summarise = True


OPERATIONS = (Operation("diagnose", diagnose),)
