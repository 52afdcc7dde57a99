"""Runs the collection against a lab, and reads the results back through a second client."""

import itertools
import json
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import kubernetes
import yaml
from ansible_collections.gpuready.cluster.plugins.plugin_utils.catalog import ROLES
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine import lease_keeper
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine import task as engine
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine.background import Background
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine.session import Task
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operations.base import all_operations
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operations.converge import run_role, wait_for_role
from openshift.dynamic import DynamicClient
from openshift.dynamic.exceptions import NotFoundError, ResourceNotFoundError

from tests.rights import OpenShiftUser

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(sys.executable).parent
TIMEOUT = 150  # for a wait that should succeed, on a busy machine


def example(name):
    """The variables of an example inventory's one host."""
    (variables,) = yaml.safe_load((ROOT / "inventories" / name / "hosts.yml").read_text())["gpu_clusters"][
        "hosts"
    ].values()
    return variables


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.1)
    return result


def roles_of(playbook):
    """Each role of a shipped playbook, with its parameters."""
    play = yaml.safe_load((ROOT / "playbooks" / f"{playbook}.yml").read_text())[0]
    for entry in play.get("roles", ()):
        yield entry["role"].rpartition(".")[2], {k: v for k, v in entry.items() if k.startswith("gpuready_")}
    yield from _imported(play.get("tasks", ()), {})


def _imported(tasks, variables):
    for task in tasks:
        given = {**variables, **task.get("vars", {})}
        yield from _imported(task.get("block", ()), given)
        if "ansible.builtin.import_role" in task:
            imported = task["ansible.builtin.import_role"]
            yield imported["name"].rpartition(".")[2] + (": wait" if "tasks_from" in imported else ""), given
        elif "gpuready.cluster.operate" in task:
            yield task["gpuready.cluster.operate"]["operation"], given


def _work_of(role):
    if role in all_operations():
        return all_operations()[role].run
    name, _, waits = role.partition(":")
    return partial(wait_for_role if waits else run_role, role=name)


class _Environment:
    """Sets variables for runs that may overlap in threads. They are put back when the last run ends."""

    def __init__(self):
        self._lock, self._runs, self._before = threading.Lock(), 0, {}

    @contextmanager
    def holding(self, variables):
        with self._lock:
            self._runs += 1
            self._before = {name: os.environ.get(name) for name in variables} | self._before
            os.environ.update(variables)
        try:
            yield
        finally:
            with self._lock:
                self._runs -= 1
                while self._before and not self._runs:
                    name, value = self._before.popitem()
                    if value is None:
                        os.environ.pop(name, None)
                    else:
                        os.environ[name] = value


_ENVIRONMENT = _Environment()


@dataclass
class Run:
    failed: bool
    changed: bool
    output: str
    report: dict
    writes: list  # "verb resource/name" for each real write in the API server's audit log; see `_written`
    diffs: list

    @property
    def verdict(self):
        return self.report.get("verdict")

    def ids(self, severity="error"):
        return [finding["id"] for finding in self.report["findings"] if finding["severity"] == severity]

    def finding(self, id):
        found = [finding for finding in self.report["findings"] if finding["id"] == id]
        assert found, self.output
        return found[0]

    def verified(self):
        assert (self.failed, self.verdict) == (False, "verified"), self.output
        return self

    def refused(self, *words):
        """It failed before any write, and said these things."""
        assert self.failed, self.output
        assert self.writes == []
        assert "Traceback" not in self.output and "internal-error" not in self.output, self.output
        for word in words:
            assert word in self.output, self.output
        return self


class Cluster:
    """A lab, as a user with a terminal sees it."""

    def __init__(self, lab, folder):
        self.lab = lab
        self.folder = folder
        self._runs = itertools.count()
        self.user = None

    def drop_to_documented_rights(self):
        """On OpenShift, connect from now on as a user who has the shipped ClusterRole and no more."""
        if self.lab.env["KUBECONFIG"] == str(self.lab.plane.kubeconfig()) and OpenShiftUser.suits(self.lab):
            self.user = OpenShiftUser(self.lab, self.folder)
            self.lab.env["KUBECONFIG"] = str(self.user.kubeconfig)

    def _rights_for(self, *words):
        tearing_down = self.user and any("teardown" in Path(str(word)).name for word in words)
        return self.user.for_teardown() if tearing_down else nullcontext()

    def run(
        self,
        variables,
        playbook="site",
        *,
        roles=None,
        check=False,
        env=None,
        host="lab",
        abandoned=lambda: False,
        say=lambda line: None,
        after_task=lambda role: None,
    ):
        """A playbook's roles, in this process: the same engine as `ansible-playbook`, without its start-up.

        Runs may overlap in threads if each has its own `host`. `say` gets each line as it is printed.
        """
        state = self.folder / f"run-{next(self._runs)}"
        state.mkdir()
        lines, results = [], []
        site_roles = ROLES if playbook == "site" and not roles else None
        before = len(self.lab.plane.audit())

        def show(line):
            lines.append(line)
            say(line)

        with _ENVIRONMENT.holding({**self.lab.env, **(env or {})}), self._rights_for(playbook, *roles or ()):
            for role, parameters in [(role, {}) for role in roles] if roles else roles_of(playbook):
                given = json.loads(json.dumps({"gpuready_timeout": TIMEOUT, **variables, **parameters}))
                task = Task(
                    host, given, state, self.folder, check, show, abandoned, os.environ, (), Background(), site_roles
                )
                task = replace(task, tests_again=playbook == "verify" and not roles)
                results.append(engine.run(task, role, _work_of(role)))
                lines += filter(None, [results[-1].get("exception")])
                if results[-1].get("failed"):
                    break
                after_task(role)
            lease_keeper.release(state, host)  # as the end of ansible-playbook does
        report = json.loads(Path(results[-1]["report"]).read_text())
        changed = any(result["changed"] for result in results)
        diffs = [diff for result in results for diff in result["diff"]]
        return Run(bool(results[-1].get("failed")), changed, "\n".join(lines), report, self._written(before), diffs)

    def environment(self, env=None):
        merged = {**os.environ, **self.lab.env, "ANSIBLE_HOME": str(self.folder / "ansible"), "ANSIBLE_NOCOLOR": "1"}
        merged["PATH"] = f"{BIN}{os.pathsep}{merged['PATH']}"
        return {name: value for name, value in {**merged, **(env or {})}.items() if value is not None}

    def ansible(self, *arguments, env=None, host=None):
        """The real `ansible-playbook`, started in an empty folder."""
        before = len(self.lab.plane.audit())
        for old in self.folder.glob("out/*/report.json"):
            old.unlink()
        with self._rights_for(*arguments):
            done = subprocess.run(
                [BIN / "ansible-playbook", *map(str, arguments)],
                cwd=self.folder,
                env=self.environment(env),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=900,
            )
        report = next((json.loads(path.read_text()) for path in self.folder.glob(f"out/{host or '*'}/report.json")), {})
        changed = "\nchanged: [" in done.stdout
        return Run(done.returncode != 0, changed, done.stdout, report, self._written(before), [])

    def _written(self, since):
        """A run's writes. Those to the Lease are listed only if there is no other, so `== []` rules them out too."""
        return self.writes(since) or self.writes(since, lease=True)

    def writes(self, since=0, plane=None, lease=False):
        return [
            f"{entry['verb']} {entry['objectRef']['resource']}/{entry['objectRef'].get('name', '')}"
            for entry in (plane or self.lab.plane).audit()[since:]
            if entry["verb"] in ("create", "update", "patch", "delete", "deletecollection")
            and "dryRun=All" not in entry["requestURI"]
            and (lease or entry["objectRef"]["resource"] != "leases")
        ]

    @cached_property
    def client(self):
        api_client = kubernetes.config.new_client_from_config(str(self.lab.plane.kubeconfig("lab")))
        return DynamicClient(api_client, cache_file=str(self.folder / "discovery.json"))

    def items(self, api_version, kind, namespace=None, **selectors):
        try:
            resource = self.client.resources.get(api_version=api_version, kind=kind)
        except ResourceNotFoundError:
            return []
        return resource.get(namespace=namespace, **selectors).to_dict()["items"]

    def get(self, api_version, kind, name, namespace=None):
        try:
            return self.client.resources.get(api_version=api_version, kind=kind).get(name, namespace).to_dict()
        except (NotFoundError, ResourceNotFoundError):
            return None

    def nodes(self, pool):
        return self.items("v1", "Node", label_selector=f"gpuready/pool={pool}")

    def start_gpu_pod(self, name, node, resource="nvidia.com/gpu", count=1, namespace="default", labels=None):
        """A user's long-running pod that holds GPUs on a node."""
        container = {"name": "main", "image": "example.com/train:1", "resources": {"limits": {resource: count}}}
        spec = {"nodeName": node, "containers": [container], "tolerations": [{"operator": "Exists"}]}
        metadata = {"name": name, "namespace": namespace, "labels": labels or {}}
        pod = self.lab.api.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
        eventually(lambda: self.lab.api.get("v1", "Pod", name, namespace)["status"]["phase"] == "Running")
        return pod
