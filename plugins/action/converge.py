"""Runs one role's part of the cluster. Documented in the module of the same name."""

from typing import Any

from ..plugin_utils.action import ClusterAction
from ..plugin_utils.catalog import ROLES
from ..plugin_utils.operations.converge import run_role, wait_for_role


class ActionModule(ClusterAction):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        spec = {
            "role": {"type": "str", "required": True, "choices": ROLES},
            "wait_only": {"type": "bool", "default": False},
        }
        _, arguments = self.validate_argument_spec(spec)
        role = str(arguments["role"])
        name, work = (f"{role}: wait", wait_for_role) if arguments["wait_only"] else (role, run_role)
        return self.execute(name, lambda session: work(session, role), task_vars or {})
