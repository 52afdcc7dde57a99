"""What the operations that change a cluster share."""

from collections.abc import Sequence

from ..core.component import Component
from ..engine import loop, passes
from ..engine.session import Session
from ..model.findings import Failure

POOL_ROLES = ("gke_cluster", "machineset", "gdc_node_pool")


def carry_out(session: Session, components: Sequence[Component], watch_health: bool = True) -> None:
    """Converge the components together, or under `--check` show what that would change."""
    started = session.journal.started
    started += [each.name for each in components if each.name not in started]
    if not session.task.check:
        loop.converge(session, components, watch_health=watch_health)
        return
    outcome = passes.preview(session, components, started)
    loop.keep(session, outcome)
    if outcome.errors or outcome.at_end:
        raise Failure(*outcome.errors, *outcome.at_end)
