"""The manual's first run, with its own inventory and commands."""

import json
import re
import shlex
from pathlib import Path

import pytest

from tests.harness import ROOT
from tests.integration.day2_support import NO_AWS, machines


@pytest.mark.slow
def test_each_command_of_the_first_run_does_what_the_page_says(start_cluster, tmp_path):
    cluster = start_cluster("openshift-aws", name="prod-east-x7k2p")
    page = (ROOT / "docs/first-run.md").read_text()
    (cluster.folder / "hosts.yml").write_text(re.search(r"```yaml\n(.*?)```", page, re.S)[1])
    config = json.loads(Path(cluster.lab.env["KUBECONFIG"]).read_text())
    config["contexts"][0]["name"] = config["current-context"] = "prod-east-admin"
    (tmp_path / "kubeconfig").write_text(json.dumps(config))

    after_each = []
    for command in re.findall(r"^ansible-playbook (.*)", page, re.M):
        words = [ROOT / word if (ROOT / word).is_file() else word for word in shlex.split(command, comments=True)]
        run = cluster.ansible(*words, env={**NO_AWS, "KUBECONFIG": str(tmp_path / "kubeconfig")})
        assert not run.failed, run.output
        after_each.append((run.verdict == "verified", len(machines(cluster, "infer"))))
    assert after_each == [(False, 0), (True, 1), (False, 0), (True, 1), (False, 1), (False, 0)]
