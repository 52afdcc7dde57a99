"""What the roles of `site.yml` do."""

from collections.abc import Collection, Sequence

from ..catalog import ROLES
from ..core.component import Component
from ..engine import identity, loop, passes
from ..engine.preflight import preflight
from ..engine.session import Session
from ..engine.task import enforce_fail_on
from ..model.findings import Failure
from ..model.roles import ABOUT
from .base import Operation


def check_everything(session: Session) -> None:
    session.restart("converge")
    site_roles = session.task.site_roles
    session.journal.whole = list(ROLES if site_roles is None else site_roles)
    _plan(session)


def _plan(session: Session) -> None:
    """Check whatever the run has come to that has not passed preflight. After a wait for another run, that is all."""
    journal = session.journal
    if journal.whole and not journal.checked:
        preflight(session, journal.whole)
    for role in journal.roles:
        if role not in journal.checked:
            preflight(session, [role])
    if rivals := list(identity.rivals(session)):
        raise Failure(*rivals)


def _start(session: Session) -> list[Component]:
    """Mark the wanted components of every role so far as started, and return those that were not yet."""
    _plan(session)
    journal = session.journal
    wanted = (each for each in session.components(journal.roles) if each.name in journal.wanted)
    new = [each for each in wanted if each.name not in journal.started]
    journal.started += (each.name for each in passes.with_record(session, new))
    return new


def _started(session: Session) -> list[Component]:
    return [each for each in session.components() if each.name in session.journal.started]


def _owned_by(role: str, components: Sequence[Component]) -> set[str]:
    return {each.name for each in components if each.roles[0] == role}


def _wait(session: Session, components: Sequence[Component], until: Collection[str] = ()) -> None:
    if components and loop.converge(session, passes.with_record(session, components), until=until):
        session.journal.converged += (each.name for each in components)
        if not _is_unfinished(session):
            session.journal.left_with = None


def _is_unfinished(session: Session) -> bool:
    return not session.task.check and any(each.name not in session.journal.converged for each in _started(session))


def _begin(session: Session) -> None:
    """Take up the run where the last task left it. Roles that were started with other variables are finished first."""
    if session.journal.operation != "converge":
        session.restart("converge")
    if session.task.site_roles and not session.journal.whole:  # the preflight role was skipped by its tag
        session.journal.whole = list(session.task.site_roles)
    if session.journal.description == session.description:
        return
    if session.journal.left_with and not session.inventory.faults:
        with session.given(session.journal.left_with):
            _start(session)
            _wait(session, _started(session))
    session.journal = session.journal.for_other_variables(session.description)


def run_role(session: Session, role: str) -> None:
    """Run one role. If preflight has not seen it, it checks its own part first, so each role is safe to use alone."""
    _begin(session)
    session.role = role
    journal, in_site = session.journal, session.task.site_roles is not None
    if role not in journal.roles:
        journal.roles.append(role)
    new = _start(session)
    own = _owned_by(role, _started(session))
    waits = session.spec.wait and not session.task.check
    if not (new or own or (waits and not in_site and _is_unfinished(session))):
        _skip(session, role)
    elif session.task.check:
        if new:
            outcome = passes.preview(session, passes.with_record(session, new), journal.started)
            loop.keep(session, outcome)
            if outcome.errors or outcome.at_end:
                raise Failure(*outcome.errors, *outcome.at_end)
    elif waits:
        # Workloads need only the proof, so they do not wait for the other parts.
        hands_on = in_site and role == "verify" and "workloads" in journal.wanted
        _wait(session, _started(session), until=own if hands_on else ())
    elif ready := [each for each in new if not each.after and {each.name, "record"} & set(journal.changing)]:
        loop.converge(session, passes.with_record(session, ready), wait=False)
    if not in_site and _is_unfinished(session):
        journal.left_with = session.variables
    if session.spec.wait and not in_site:
        session.summarise = role == "verify"
        enforce_fail_on(session)


def _skip(session: Session, role: str) -> None:
    has_parts = _owned_by(role, session.components())
    reason = ABOUT[role].unasked if has_parts else f"it has nothing to do on the platform {session.journal.platform}"
    session.skipped = f"The role {role} is skipped: {reason}."


def wait_for_role(session: Session, role: str) -> None:
    """Keep all that has been started moving, until this role's own part is ready."""
    _begin(session)
    session.role = role
    _start(session)
    journal = session.journal
    early = [each for each in _started(session) if not each.after]
    own = _owned_by(role, early)
    pending = own & set(journal.changing) - set(journal.converged)
    if not own or session.task.check or not session.spec.wait:
        session.skipped = ""  # the role has said why, or the run waits for nothing
    elif pending and not journal.known_faults:  # a later role's change may be what fixes such a fault
        _wait(session, early, until=own)


def finish(session: Session) -> None:
    """End `site.yml`, whichever of its roles have run: wait for what is left, and print the result."""
    _begin(session)
    _start(session)
    if session.spec.wait and _is_unfinished(session):
        _wait(session, _started(session))
    session.summarise = True
    if session.spec.wait:
        enforce_fail_on(session)


OPERATIONS = (Operation("preflight", check_everything), Operation("finish", finish))
