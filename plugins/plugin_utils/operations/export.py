"""`export`: write the inventory that describes a cluster, live or from files. It only reads."""

from ..clients.files import write_file
from ..core.platform import NODES
from ..core.recovery.draft import Draft, connecting
from ..core.world import Run, World
from ..engine import identity
from ..engine.export import exported
from ..engine.session import Session
from ..model.findings import Failure, Finding, Unknown, error, warning
from ..model.kinds import NODE
from ..model.objects import Obj
from ..model.text import counted
from ..report.inventory import HEADER, ExportedInventory
from ..spec.model import Spec
from ..spec.record import Record
from .base import Operation

FILE = "inventory.yml"
# Errors in these variables do not stop an export, because they do not affect which cluster is read.
_DESIRED = ("gpuready_pool", "gpuready_teams", "gpuready_workloads")


def _given(session: Session) -> World:
    """Return a World that knows how to connect, and nothing of what the inventory wants."""
    run = Run(session.journal.run, session.task.host, session.journal.operation, preview=True)
    spec = Spec.of(connecting(session.inventory.settings))
    return World(spec, Record(), session.platform, run, lambda api: session.backend(api).snapshot, session.path)


def _place(session: Session, draft: Draft) -> Obj:
    """Return the variables that keep the file, which `-e` gives to every host, to this cluster."""
    place: Obj = {}
    if session.journal.cluster and (NODES in session.platform.traits or not session.spec.snapshot):
        place["cluster_id"] = session.journal.cluster
        draft.notes["cluster_id",] = "A run on any other cluster is refused."
    elif NODES in session.platform.traits:
        draft.gaps.append(
            "gpuready_cluster_id, since the cluster's identity cannot be read. Nothing keeps this file from being "
            "applied to another cluster, until you add the id that a run prints in its first line"
        )
    if session.spec.platform != "auto":
        place["platform"] = session.spec.platform
    return place | draft.place


def _findings(draft: Draft) -> list[Finding]:
    found = [warning("not-exported", FILE, f"Not exported: {gap}.") for gap in draft.gaps]
    if not draft.pools and NODES in draft.given.platform.traits:
        next_step = "Describe a pool under gpuready_pools before you run site.yml."
        found.append(warning("no-pools", FILE, "The exported inventory has no pool.", next_step))
    return found


def export(session: Session) -> None:
    session.restart("export")
    if faults := [each for each in session.inventory.faults if not each.object.startswith(_DESIRED)]:
        raise Failure(*faults)
    path = session.output_dir / FILE
    earlier = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else None
    if earlier is not None and not earlier.startswith(HEADER):
        message = f"{path} exists, and was not written by the export playbook."
        raise Failure(error("output-unwritable", str(path), message, "Move it, or set gpuready_output_dir."))
    given = _given(session)
    try:
        identity.establish(session, given)
    except Unknown:
        if session.spec.cluster_id:
            raise
    if NODES in session.platform.traits and not given.cluster.knows(NODE):
        source = "The saved files hold no nodes" if session.spec.snapshot else "This user may not list nodes"
        next_step = "Connect as a cluster reader, or use what the snapshot playbook saved."
        raise Failure(error("unknown", "nodes", f"{source}, so no pool can be described.", next_step))
    draft = exported(given)
    place, gaps = _place(session, draft), session.masked(list(dict.fromkeys(draft.gaps)))
    subject = f"the {session.journal.platform} cluster {session.journal.cluster}".strip()
    text = ExportedInventory(subject, place, draft.settings, draft.offers, draft.notes, gaps).text()
    session.changed = text != earlier
    if session.changed and not session.task.check:
        write_file(path, text)
    session.journal.note("export", [*_findings(draft), *(session.saved.skipped if session.spec.snapshot else ())])
    did = ("would write" if session.task.check else "wrote") if session.changed else "no change in"
    teams = draft.settings.get("teams", ())
    session.say(f"{did} {path}, with {counted(len(draft.pools), 'pool')} and {counted(len(teams), 'team')}")
    session.journal.results["next_steps"] = [f"Read {path}. Then run site.yml with -e @ that file, first with --check."]
    session.summarise = True


OPERATIONS = (Operation("export", export),)
