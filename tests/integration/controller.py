"""Launches aap/'s job templates through ansible-runner, with answers and credentials given as AAP gives them."""

import itertools
import json
import os
from dataclasses import dataclass

import ansible_runner

from tests.harness import BIN, ROOT, TIMEOUT

INPUTS = {"aap_project_url": "https://git.example.com/gpuready.git", "aap_image": "registry.example.com/gpuready:1"}


def configuration(folder, **inputs):
    """The `controller_*` lists, as Ansible hands them to infra.aap_configuration."""
    names = [line.partition(":")[0] for line in (ROOT / "aap/config.yml").read_text().splitlines()]
    wanted = {name: f"{{{{ {name} }}}}" for name in names if name.startswith("controller_")}
    play = {"hosts": "localhost", "gather_facts": False, "tasks": [{"set_stats": {"data": wanted}}]}
    play["vars_files"] = [str(ROOT / "aap" / name) for name in ("surveys.yml", "config.yml")]
    done = _run(
        folder, playbook=[play], extravars={**INPUTS, **inputs}, envvars={"PATH": f"{BIN}:{os.environ['PATH']}"}
    )
    assert done.status == "successful", done.output
    return {name: {entry["name"]: entry for entry in entries} for name, entries in done.artifacts.items()}


@dataclass
class Job:
    status: str
    output: str
    artifacts: dict
    events: list

    @property
    def result(self):
        return self.artifacts["gpuready_result"]["localhost"]

    def ended(self, status, verdict=None):
        assert self.status == status and verdict in (None, self.result["verdict"]), self.output
        return self

    def ids(self):
        return [finding["id"] for finding in self.result["findings"]]


def _run(folder, **arguments):
    events = []
    envvars = {"ANSIBLE_HOME": str(folder / "home"), "ANSIBLE_NOCOLOR": "1", **arguments.pop("envvars")}
    runner = ansible_runner.run(
        private_data_dir=str(folder), quiet=True, event_handler=events.append, envvars=envvars, timeout=600, **arguments
    )
    (stats,) = [event["event_data"] for event in events if event["event"] == "playbook_on_stats"] or [{}]
    return Job(runner.status, "\n".join(event["stdout"] for event in events), stats.get("artifact_data", {}), events)


def bearer_token(plane, token):
    """What AAP injects for its credential of that type."""
    return {
        "K8S_AUTH_HOST": plane.url,
        "K8S_AUTH_API_KEY": token,
        "K8S_AUTH_VERIFY_SSL": "True",
        "K8S_AUTH_SSL_CA_CERT": str(plane.ca),
    }


class Controller:
    def __init__(self, config, cluster, credentials):
        self.config, self.cluster, self.credentials = config, cluster, credentials
        self.inventory = {"gpuready_output_dir": str(cluster.folder / "out"), "gpuready_timeout": TIMEOUT}
        self._jobs = itertools.count()

    def launch(self, name, answers=None, artifacts=None):
        """AAP sends each answer, as text that is not to be templated, and else the question's default if it has one."""
        template = self.config["controller_templates"][name]
        questions = {question["variable"]: question for question in template["survey_spec"]["spec"]}
        given = {variable: question["default"] for variable, question in questions.items() if "default" in question}
        assert set(answers or {}) <= set(questions)
        folder = self.cluster.folder / f"job-{next(self._jobs)}"
        (folder / "env").mkdir(parents=True)
        lines = [f"{key}: {json.dumps(value)}" for key, value in template.get("extra_vars", {}).items()]
        lines += [f"{k}: !unsafe {json.dumps(v)}" for k, v in {**given, **(answers or {}), **(artifacts or {})}.items()]
        (folder / "env/extravars").write_text("\n".join(lines) or "{}")
        (folder / "hosts.json").write_text(json.dumps({"all": {"vars": self.inventory}}))
        flags = ["--check"] * (template["job_type"] == "check") + ["--diff"] * template.get("diff_mode", False)
        return _run(
            folder,
            project_dir=str(ROOT),
            playbook=template["playbook"],
            inventory=str(folder / "hosts.json"),
            forks=template["forks"],
            cmdline=" ".join(flags),
            envvars={
                **self.cluster.environment({"KUBECONFIG": "", "ANSIBLE_COLLECTIONS_PATH": str(folder / "none")}),
                **self.credentials,
            },
        )
