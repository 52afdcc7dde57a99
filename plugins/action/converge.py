"""Runs one role's part of the cluster. Documented in the module of the same name."""

from typing import Any

from ..plugin_utils.action import ClusterAction
from ..plugin_utils.catalog import ROLES
from ..plugin_utils.operations.converge import run_role


class ActionModule(ClusterAction):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        _, arguments = self.validate_argument_spec({"role": {"type": "str", "required": True, "choices": ROLES}})
        role = str(arguments["role"])
        return self.execute(role, lambda session: run_role(session, role), task_vars or {})
