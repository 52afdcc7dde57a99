"""The collection, installed outside the checkout, with the README's inventory."""

import re
import shutil
import subprocess

import pytest

from tests.harness import BIN, ROOT
from tests.integration.openshift import NO_AWS


def call(*command, cwd, env=None):
    subprocess.run(command, cwd=cwd, env=env, check=True, stdin=subprocess.DEVNULL, capture_output=True)


def tarball(folder, env):
    call(BIN / "ansible-galaxy", "collection", "build", "--output-path", folder, cwd=ROOT, env=env)
    return next(folder.glob("*.tar.gz"))


def git_url(folder, env):
    clone = folder / "clone"
    shutil.copytree(ROOT, clone, symlinks=True, ignore=shutil.ignore_patterns(".*", "out", "dist", "__pycache__"))
    for words in (["init"], ["add", "."], ["-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-m", "t"]):
        call("git", *words, cwd=clone)
    return f"git+file://{clone}"


@pytest.mark.parametrize("source", [tarball, pytest.param(git_url, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_the_installed_collection_does_the_same_job(start_cluster, source):
    cluster = start_cluster("openshift-aws")
    installed = {**NO_AWS, "ANSIBLE_COLLECTIONS_PATH": str(cluster.folder / "collections")}
    env = cluster.environment(installed)
    call(
        BIN / "ansible-galaxy",
        "collection",
        "install",
        "--no-deps",
        source(cluster.folder, env),
        cwd=cluster.folder,
        env=env,
    )
    readme = (ROOT / "README.md").read_text()
    (cluster.folder / "gpus.yml").write_text(re.findall(r"```yaml\n(.*?)```", readme, re.S)[0])
    run = cluster.ansible("gpuready.cluster.site", "-e", "@gpus.yml", env=installed, host="localhost").verified()
    assert run.report["pools"][0]["allocatable"] == {"nvidia.com/gpu": 1}
    for line in re.findall(r"```text\n(.*?)```", readme, re.S)[0].splitlines():
        assert line in run.output
