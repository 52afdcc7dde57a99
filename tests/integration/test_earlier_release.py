"""A cluster that a released version set up goes on with today's code, and with that version's RBAC file."""

import json
import subprocess

import pytest
import yaml

from tests.harness import ROOT, example
from tests.integration.controller import bearer_token
from tests.integration.day2_support import is_running, names, succeeded
from tests.integration.openshift import NO_AWS, gpu_machines, pool

RELEASES = {"0.1.0": "5e72a70"}


def checkout(commit, folder):
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this copy has no git history back to {commit}")
    folder.mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder


def account_of(release, cluster):
    api = cluster.lab.api
    for obj in yaml.safe_load_all((release / "aap" / "rbac.yml").read_text()):
        api.create(obj)
    issued = api.request("POST", api.path("v1", "ServiceAccount", "gpuready", "gpuready") + "/token", {"spec": {}})
    return {**bearer_token(cluster.lab.plane, issued["status"]["token"]), **NO_AWS}


def running(cluster):
    pods = cluster.items("v1", "Pod", "nvidia-gpu-operator", field_selector="status.phase=Running")
    return {obj["metadata"]["uid"] for obj in (*gpu_machines(cluster), *pods)}


@pytest.mark.parametrize("version", RELEASES)
def test_the_first_run_replaces_no_machine_and_restarts_no_driver(start_cluster, tmp_path, version):
    release, cluster = checkout(RELEASES[version], tmp_path / "release"), start_cluster("mig-teams")
    env, inventory = account_of(release, cluster), example("mig-teams")
    (tmp_path / "gpus.json").write_text(json.dumps(inventory))
    old = {**env, "ANSIBLE_COLLECTIONS_PATH": str(release / "collections")}
    cluster.ansible(release / "site.yml", "-e", f"@{tmp_path / 'gpus.json'}", env=old).verified()
    pod = cluster.start_gpu_pod("train", names(cluster.nodes("infer"))[0], count=4)
    before = running(cluster)

    checked = succeeded(cluster.run({**inventory, "gpuready_fail_on": ["drift"]}, check=True, env=env))
    assert "machines-stale" not in checked.ids("warning")
    cluster.run(inventory, env=env).verified()
    assert (running(cluster), is_running(cluster, pod)) == (before, True)
    assert cluster.run(inventory, env=env).verified().writes == []


@pytest.mark.slow
@pytest.mark.parametrize("version", RELEASES)
def test_that_releases_account_can_still_prove_and_tear_down(start_cluster, tmp_path, version):
    release, cluster = checkout(RELEASES[version], tmp_path / "release"), start_cluster("openshift-aws")
    env = account_of(release, cluster)
    cluster.run(pool(), env=env).verified()
    succeeded(cluster.run({"gpuready_confirm": "lab"}, "teardown", env=env))
    assert gpu_machines(cluster) == []
