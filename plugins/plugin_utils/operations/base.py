"""An operation: what one task of a playbook does."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from .. import operations
from ..engine import approval
from ..engine.session import Session
from ..model.registry import gathered


@dataclass(frozen=True)
class Operation:
    name: str
    run: Callable[[Session], None]


def _run(operation: Operation, session: Session) -> None:
    approval.refuse_unless_planned(session, operation.name)
    operation.run(session)


def all_operations() -> dict[str, Operation]:
    return {each.name: Operation(each.name, partial(_run, each)) for each in gathered(operations, "OPERATIONS")}
