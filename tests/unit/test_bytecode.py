"""The collection's bytecode is kept between runs of the real `ansible-playbook`."""

import os
import shutil
import subprocess

import pytest

from tests.harness import BIN, ROOT

MESSAGE = "The kubeconfig file /nonexistent/kubeconfig does not exist"


@pytest.fixture
def installed(tmp_path):
    collection = tmp_path / "ansible_collections/gpuready/cluster"
    for folder in ("meta", "playbooks", "plugins", "roles"):
        ignored = shutil.ignore_patterns("__pycache__", "collections")
        shutil.copytree(ROOT / folder, collection / folder, ignore=ignored)
    return collection


def output_of_a_run(folder):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    env |= {"ANSIBLE_HOME": str(folder / "home"), "ANSIBLE_COLLECTIONS_PATH": str(folder)}
    command = [BIN / "ansible-playbook", "gpuready.cluster.verify"]
    return subprocess.run(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True).stdout


def test_it_is_kept_and_never_hides_a_newer_release(installed, tmp_path):
    assert MESSAGE in output_of_a_run(tmp_path)
    assert list(installed.glob("plugins/plugin_utils/clients/__pycache__/connection.*.pyc"))

    source = installed / "plugins/plugin_utils/clients/connection.py"
    source.write_text(source.read_text().replace("does not exist", "is missing"))
    assert MESSAGE.replace("does not exist", "is missing") in output_of_a_run(tmp_path)


def test_a_run_goes_on_where_it_cannot_be_kept(installed, tmp_path):
    (installed / "plugins/plugin_utils/clients/__pycache__").write_text("a file, so that no folder can be made")
    assert MESSAGE in output_of_a_run(tmp_path)
