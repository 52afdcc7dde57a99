"""The bridge between Ansible and the core, which the action plugins share."""

import contextlib
import gc
import multiprocessing
import os
import re
import tempfile
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from . import startup
from .catalog import COMPONENTS, PLATFORMS
from .engine import task as engine
from .engine.session import Session, Task
from .health.rules import all_rules
from .model import roles
from .model.findings import Finding, error
from .model.objects import Obj, digest
from .model.report import Summary
from .plain import plain
from .spec import inventory, targets
from .spec.fields import is_unset
from .spec.inventory import PREFIX, RESULT

# Ansible's parent process imports an action once, before it forks. Whatever is loaded now, no task loads again.
_LOADED = PLATFORMS, COMPONENTS, all_rules(), inventory.parse({f"{PREFIX}pools": {"a": {"instance_type": "a.b"}}})
startup.finish()
_START_DIR = Path.cwd()  # a worker moves to the playbook's folder
_PLAY_GROUPS = "_gpuready_groups"  # a variable of the shipped plays: the groups that they look for their hosts in
_PLAY_TESTS_AGAIN = "_gpuready_tests_again"  # a variable of verify.yml
_PLAY_TAGGED = "_gpuready_tagged_roles"  # a variable of site.yml, where `--tags` can choose among the roles
_FACT = f"{PREFIX}summary"
# Ansible's messages can quote a whole value, secrets and all, so only these parts of one are passed on.
_QUOTABLE = re.compile(
    r"'\w+' is undefined|has no attribute '[\w-]+'|(could not locate|unable to access the) file[^\n]{0,200}"
    r"|no vault secrets[\w ]*|undecryptable variable|No filter named '[\w.]+'|recursive loop detected",
    re.IGNORECASE,
)


def state_dir() -> Path:
    """Return a folder that this run's tasks and hosts share, and that Ansible removes at the end."""
    folder = Path(constants.DEFAULT_LOCAL_TMP) / "gpuready"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def published(host: str, summary: Summary) -> Obj:
    """Return a summary as a fact and as a statistic. Ansible merges the hosts' statistics, and later lists win."""
    return {
        "ansible_facts": {_FACT: summary},
        "ansible_stats": {"data": {RESULT: {host: summary}}, "per_host": False, "aggregate": True},
    }


def _is_setting(name: str) -> bool:
    return name.startswith(PREFIX) and name not in (RESULT, _FACT)


@contextlib.contextmanager
def _environment(added: Mapping[str, Any]) -> Iterator[None]:
    """Set the task's environment for clients and exec plugins, then restore it, as a loop's items share a process."""
    before = dict(os.environ)
    os.environ.update({str(name): str(value) for name, value in added.items()})
    try:
        yield
    finally:
        for name in map(str, added):
            del os.environ[name]
        os.environ.update({name: before[name] for name in added if name in before})


def _source(value: Any, task_vars: Mapping[str, Any]) -> Any:
    """Return the variable that a value such as "{{ shared }}" stands for, or else the value itself."""
    found = re.fullmatch(r"{{\s*(\w+)\s*}}", value) if isinstance(value, str) else None
    return task_vars.get(found[1]) if found else value


def _unreadable(name: str, problem: Exception) -> Finding:
    quoted = _QUOTABLE.search(str(problem))
    next_step = "Define what its template names, give the vault password, or mark literal braces !unsafe."
    message = f"Ansible cannot work out the value of {name}."
    return error("invalid-input", name, message, next_step, quoted[0] if quoted else "")


class ClusterAction(ActionBase):
    """Reads the host's `gpuready_*` variables itself, so that flat forms work and a misspelt name is noticed."""

    _requires_connection = False

    def execute(self, name: str, work: Callable[[Session], None], task_vars: Mapping[str, Any]) -> Obj:
        # This process is the task's alone. Collecting would walk, and so copy, all that it shares with its parent,
        # and would walk a large cluster's listings again and again as they load.
        gc.freeze()
        gc.set_threshold(1_000_000)
        tempfile.tempdir = str(state_dir())  # the client writes a kubeconfig's keys to files, and never removes them
        parent = multiprocessing.parent_process()
        host = plain(task_vars["inventory_hostname"])
        overlooked, idle = self._aim(host, task_vars)
        if idle and not overlooked:
            return {"skipped": True, "msg": idle}
        site_roles = self._site_roles(task_vars)
        if site_roles == () and not overlooked:
            message = f"The tags select no role of gpuready.cluster. Its tags are: {', '.join(roles.ABOUT)}."
            if name == "preflight":
                Display().display(f"{host}: {message}")
            return {"skipped": True, "msg": message}
        variables, unreadable = self._variables(host, task_vars)
        task = Task(
            host=host,
            variables=variables,
            state_dir=state_dir(),
            start_dir=_START_DIR,
            check=bool(self._task.check_mode),
            say=Display().display,
            abandoned=lambda: parent is not None and os.getppid() != parent.pid,
            environment=os.environ,
            unreadable=(*overlooked, *unreadable),
            site_roles=site_roles,
            tests_again=_PLAY_TESTS_AGAIN in self._task.get_play().get_vars(),
        )
        # Ansible has templated these, and ordered them from the play's to the task's.
        with _environment(ChainMap(*reversed(self._task.environment or ()))):
            result = engine.run(task, name, work)
        summary = result.pop("summary")
        if not self._task.diff:
            del result["diff"]
        return {**result, **published(host, summary)} if summary else result

    def _site_roles(self, task_vars: Mapping[str, Any]) -> tuple[str, ...] | None:
        """Return the roles that this run of site.yml is about, or None in any other play."""
        play = self._task.get_play()
        if _PLAY_TAGGED not in play.get_vars():
            return None
        run, skip = plain(task_vars["ansible_run_tags"]), plain(task_vars["ansible_skip_tags"])
        inherited = plain(self._templar.template(play.tags))  # from import_playbook
        chosen = roles.tagged(inherited, run, skip)
        return chosen if chosen or "preflight" not in run else tuple(roles.ABOUT)

    def _variables(self, host: str, task_vars: Mapping[str, Any]) -> tuple[Obj, tuple[Finding, ...]]:
        variables: Obj = {}
        faults = []
        given = {plain(name): task_vars[name] for name in task_vars if _is_setting(name)}
        for name, value in (given | self._hidden_by_blanks(host, task_vars)).items():
            if too_large := inventory.oversize(name, _source(value, task_vars)):  # before Ansible expands its aliases
                faults.append(too_large)
                continue
            try:
                variables |= plain(self._templar.template({name: value}))  # in a mapping, `omit` drops the key
            except (AnsibleError, ValueError, RecursionError) as problem:
                faults.append(_unreadable(name, problem))
        earlier = task_vars.get(RESULT)  # never templated: it quotes the cluster's own text
        if isinstance(earlier, Mapping) and host in earlier:
            variables[RESULT] = {host: plain(earlier[host])}
        return variables, tuple(faults)

    def _aim(self, host: str, task_vars: Mapping[str, Any]) -> tuple[list[Finding], str]:
        """Return the faults of a shipped play that found no host in its groups, and why it has nothing to do here."""
        play = self._task.get_play()
        known, groups = plain(play.get_vars().get(_PLAY_GROUPS, [])), task_vars["groups"]
        if not known or any(groups.get(group) for group in known):
            return [], ""
        is_localhost = host in constants.LOCALHOST
        idle = targets.why_idle(is_localhost, known, groups)
        checked = state_dir() / f"{digest([host, play._uuid])}.aimed"  # reading every host's variables is slow
        if checked.exists():
            return [], idle
        names = [name for name in groups["all"] if name != host] if is_localhost else [host]
        with self._without_blanks():
            localhost = self._described(host if is_localhost else "localhost", task_vars)
            others = [self._described(plain(name), task_vars) for name in names]
        if not (faults := list(targets.overlooked(others, localhost.variables))):
            checked.touch()
        return faults, idle

    def _described(self, host: str, task_vars: Mapping[str, Any]) -> targets.Host:
        """Return a host with its variables as they are written, but templated where they name a cluster."""
        hostvars, of_play = task_vars["hostvars"], self._task.get_play().get_vars()
        written, variables = hostvars.raw_get(host), {}
        for name in written:
            if not _is_setting(name) or name in of_play:
                continue
            variables[plain(name)] = written[name]
            if name.startswith(targets.NAMING_A_CLUSTER) and not inventory.oversize(name, written[name]):
                with contextlib.suppress(AnsibleError, ValueError, RecursionError):  # then its text is compared
                    variables[plain(name)] = plain(self._templated(written[name], written))
        return targets.Host(host, plain(written["group_names"]), variables)

    def _templated(self, value: Any, variables: Mapping[str, Any]) -> Any:
        return self._templar.copy_with_new_env(available_variables=variables).template({"value": value}).get("value")

    def _hidden_by_blanks(self, host: str, task_vars: Mapping[str, Any]) -> Obj:
        """Return the host's own values of the variables that a blank extra variable hides."""
        with self._without_blanks() as blanks:
            if not blanks:
                return {}
            own = {**task_vars["hostvars"].raw_get(host), **self._task.get_play().get_vars(), **self._task.get_vars()}
        return {plain(name): own[name] for name in blanks if name in own}

    @contextlib.contextmanager
    def _without_blanks(self) -> Iterator[Obj]:
        """Take the blank extra variables away for a while, and yield them.

        AAP can send an unanswered survey question as an empty extra variable, which outranks the inventory.
        """
        extra = self._task.get_variable_manager().extra_vars
        blanks = {name: value for name, value in extra.items() if name.startswith(PREFIX) and is_unset(value)}
        for name in blanks:
            del extra[name]
        try:
            yield blanks
        finally:
            extra.update(blanks)
