"""What is released: the tarball's contents, and `ansible-doc` on what it installs."""

import json
import os
import subprocess
import tarfile
from pathlib import Path

import pytest
import yaml

from tests.harness import BIN, ROOT

SHIPPED = {"CHANGELOG.md", "FILES.json", "LICENSE", "MANIFEST.json", "README.md", "requirements.txt"}
SHIPPED |= {"aap", "docs", "inventories", "meta", "playbooks", "plugins", "rbac", "roles"}


def ansible(folder, program, *arguments):
    env = {**os.environ, "ANSIBLE_HOME": str(folder / "home"), "ANSIBLE_COLLECTIONS_PATH": str(folder)}
    done = subprocess.run(
        [BIN / program, *arguments], cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0 and "[WARNING]" not in done.stderr, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    ansible(folder, "ansible-galaxy", "collection", "build", ROOT)
    (built,) = folder.glob("*.tar.gz")
    ansible(folder, "ansible-galaxy", "collection", "install", "--no-deps", built)
    return built


def test_the_tarball_holds_the_product_alone(tarball):
    with tarfile.open(tarball) as archive:
        members = archive.getmembers()
    assert {Path(member.name).parts[0] for member in members} == SHIPPED
    assert [each.name for each in members if not (each.isfile() or each.isdir()) or "__pycache__" in each.name] == []
    version = yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"]
    assert f"\n## {version}\n" in (ROOT / "CHANGELOG.md").read_text()


@pytest.mark.parametrize(("kind", "files"), [("module", "plugins/action/*.py"), ("filter", "plugins/filter/*.py")])
@pytest.mark.slow
def test_ansible_doc_shows_every_plugin(tarball, kind, files):
    listed = json.loads(ansible(tarball.parent, "ansible-doc", "-t", kind, "--json", "--list", "gpuready.cluster"))
    assert len(listed) >= len(list(ROOT.glob(files))) > 0
    shown = json.loads(ansible(tarball.parent, "ansible-doc", "-t", kind, "--json", *listed))
    assert set(shown) == set(listed)
    for name, each in shown.items():
        assert each["doc"]["description"] and each["return"] and name in each["examples"], name
        assert yaml.safe_load(each["examples"])


def test_ansible_doc_shows_every_role(tarball):
    names = [f"gpuready.cluster.{role.name}" for role in (ROOT / "roles").iterdir()]
    shown = json.loads(ansible(tarball.parent, "ansible-doc", "-t", "role", "--json", *names))
    for name in names:
        main = shown[name]["entry_points"]["main"]
        assert main["short_description"] and main["options"]["gpuready_connection"]["description"], name
