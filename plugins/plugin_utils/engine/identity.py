"""Only the cluster that was meant, and each cluster for one host."""

from collections.abc import Iterator

from ..clients.files import write_file
from ..core.world import World
from ..model.findings import Failure, Finding, error
from ..model.kinds import CLUSTER
from ..model.objects import digest
from ..report.text import finding_lines
from .session import Session


def establish(session: Session, world: World) -> None:
    """Show where we are and as whom, and stop here if it is the wrong place."""
    journal, backend = session.journal, session.backend(CLUSTER)
    names = world.platform.identity(world)
    if not journal.cluster:
        journal.cluster, journal.user = names[0], backend.user()
        where = backend.address or session.spec.snapshot or "not there yet"
        user = f", as {journal.user}" if journal.user else ""
        session.say(f"{journal.platform} cluster {journal.cluster} ({where}){user}")
    if (meant := session.spec.cluster_id) and meant not in names:
        message = f"gpuready_cluster_id is {meant}, and the connection leads to {names[0]} ({backend.address})."
        raise Failure(error("wrong-cluster", "gpuready_cluster_id", message, "Correct the connection, or the id."))
    if (lost := world.record.lost) and lost.id not in journal.findings:
        journal.note(lost.id, [lost])
        session.say(*finding_lines(lost))  # at once, so that the user can stop the run before its first write
    if not session.spec.snapshot:
        journal.claim = digest(names)
        write_file(session.task.state_dir / journal.claim / session.folder_name, session.task.host)


def rivals(session: Session) -> Iterator[Finding]:
    """Yield an error if another host reaches the same cluster. Checked before every task, as preflights can overlap."""
    claim = session.journal.claim
    claims = (session.task.state_dir / claim).glob("[!.]*") if claim else ()
    if others := sorted(path.read_text(encoding="utf-8") for path in claims if path.name != session.folder_name):
        host = session.task.host
        message = f"Host {host} reaches the same cluster ({session.journal.cluster}) as {', '.join(others)}."
        yield error("cluster-shared", f"host {host}", message, "Give each host a gpuready_connection of its own.")
