"""What the roles of `site.yml` do."""

from ..catalog import ROLES
from ..engine import identity, loop, passes
from ..engine.preflight import preflight
from ..engine.session import Session
from ..engine.task import enforce_fail_on
from ..model.findings import Failure
from .base import Operation


def check_everything(session: Session) -> None:
    session.restart("converge")
    session.journal.whole = True
    _plan(session)


def _plan(session: Session) -> None:
    """Check whatever the run has come to that has not passed preflight. After a wait for another run, that is all."""
    journal = session.journal
    if journal.whole and not journal.checked:
        preflight(session, ROLES)
    for role in journal.roles:
        if role not in journal.checked:
            preflight(session, [role])


def run_role(session: Session, role: str) -> None:
    """Run one role. If preflight has not seen it, it checks its own part first, so each role is safe to use alone."""
    if session.journal.operation != "converge":
        session.restart("converge")
    journal = session.journal
    if role not in journal.roles:
        journal.roles.append(role)
    _plan(session)
    if rivals := list(identity.rivals(session)):
        raise Failure(*rivals)
    wanted = [each for each in session.components() if each.name in journal.wanted]
    own = [each for each in wanted if set(journal.roles) & set(each.roles)]
    new = [each for each in own if each.name not in journal.started]
    journal.started += (each.name for each in passes.with_record(session, new))
    if session.task.check:
        if new:
            outcome = passes.preview(session, passes.with_record(session, new), journal.started)
            loop.keep(session, outcome)
            if outcome.errors:
                raise Failure(*outcome.errors)
    elif session.spec.wait:
        if started := [each for each in wanted if each.name in journal.started]:
            loop.converge(session, passes.with_record(session, started))
    elif ready := [each for each in new if not each.after and {each.name, "record"} & set(journal.changing)]:
        loop.converge(session, passes.with_record(session, ready), wait=False)
    if session.spec.wait:
        session.summarise = role == "verify"
        enforce_fail_on(session)


OPERATIONS = (Operation("preflight", check_everything),)
