"""Hands on a host's result, also after a failure. Documented in the module of the same name."""

from typing import Any

from ansible.plugins.action import ActionBase

from ..plugin_utils.action import published, state_dir
from ..plugin_utils.engine import fleet, lease_keeper
from ..plugin_utils.model.findings import Failure
from ..plugin_utils.plain import plain


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        self.validate_argument_spec({})
        host, hosts = (plain((task_vars or {})[name]) for name in ("inventory_hostname", "ansible_play_hosts_all"))
        lease_keeper.release(state_dir(), host)
        if (kept := fleet.kept(state_dir(), host)) is None:
            return {"skipped": True, "msg": "No task of gpuready.cluster has run for this host."}
        summary, folder = kept
        result = {"changed": False, **published(host, summary)}
        if len(hosts) > 1:
            try:
                result["page"] = str(fleet.write_page(state_dir(), hosts, folder.parent))
            except Failure as failure:  # failing would lose the statistic
                result["warnings"] = [str(failure)]
            else:
                if host == hosts[-1]:
                    self._display.display(f"All clusters: {result['page']}")
        return result
