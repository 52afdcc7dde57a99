"""Apply only the plan that was approved."""

from ..model.findings import Failure, error, warning
from ..model.objects import dig
from ..model.text import some
from ..report.text import finding_lines
from ..spec.approval import FROM_RESULT
from ..spec.inventory import RESULT
from .session import Session

_PLANNED = ("preflight", "upgrade", "park", "unpark", "teardown", "finish")  # `enforce` covers these
_VARIABLE = "gpuready_approved_plan"
_AGAIN = "Run with --check --diff again, and approve the plan that it prints."


def _refusal(message: str) -> Failure:
    return Failure(error("plan-not-approved", _VARIABLE, message, _AGAIN))


def refuse_unless_planned(session: Session, operation: str) -> None:
    """Refuse an approval that the operation would ignore."""
    if operation not in _PLANNED and session.spec.settings.get("approved_plan") is not None:
        session.restart(operation)
        message = f"The {operation} playbook has no plan to approve, so it would not be held to one."
        raise Failure(error("invalid-input", _VARIABLE, message, "Leave it unset."))


def _warn_if_empty(session: Session) -> None:
    """An empty value is unset, as a blank survey answer must be. In a script it means that the check printed no id."""
    if _VARIABLE in session.task.variables and not session.task.check and _VARIABLE not in session.journal.findings:
        message = f"{_VARIABLE} is empty, so this run is not held to any plan."
        finding = warning("approval-empty", _VARIABLE, message, "Stop the run if you meant to give a plan's id.")
        session.journal.note(_VARIABLE, [finding])
        session.say(*finding_lines(finding))


def enforce(session: Session) -> None:
    """Refuse a plan that is not the approved one. Call it once the plan is worked out, and before the first write."""
    approved = session.spec.settings.get("approved_plan")
    if approved is None:
        _warn_if_empty(session)
        return
    if FROM_RESULT in approved:
        earlier = dig(dict(session.task.variables), RESULT, session.task.host)
        if not isinstance(earlier, dict) or not earlier.get("plan") or earlier.get("verdict") == "failed":
            raise _refusal(f"{RESULT} holds no passed check of {session.task.host}.")
        approved = [str(earlier["plan"])]
    if session.journal.plan not in approved:
        raise _refusal(
            f"The plan is now {session.journal.plan}, and the approval is for {some(approved)}: "
            "the playbook, the settings or the cluster has changed since."
        )
