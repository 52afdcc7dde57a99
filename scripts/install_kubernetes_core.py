"""Install kubernetes.core from one of PyPI's `ansible` bundles, so that set-up needs no Galaxy.

With no arguments it puts the newest that this environment's ansible-core can run into its site-packages.
"""

import argparse
import json
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from importlib.metadata import version
from pathlib import Path

import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import parse_wheel_filename

COLLECTION = "ansible_collections/kubernetes/core/"


def download(requirement: str, folder: Path) -> Path:
    """Return the newest matching bundle. The Python that it asks for does not matter, as it is never installed."""
    flags = ("-q", "--no-deps", "--only-binary=:all:", "--ignore-requires-python", f"--dest={folder}")
    subprocess.run([sys.executable, "-m", "pip", "download", *flags, requirement], check=True)
    return next(folder.glob("*.whl"))


def can_run(bundle: Path, ansible_core: str) -> bool:
    with zipfile.ZipFile(bundle) as wheel:
        required = yaml.safe_load(wheel.read(f"{COLLECTION}meta/runtime.yml"))["requires_ansible"]
    return SpecifierSet(required).contains(ansible_core, prereleases=True)


def newest_bundle(requirement: str, ansible_core: str, folder: Path) -> Path:
    """Go back one major release at a time, until a bundle's kubernetes.core runs on this ansible-core."""
    wanted = Requirement(requirement)
    while not can_run(bundle := download(str(wanted), folder), ansible_core):
        wanted.specifier &= f"<{parse_wheel_filename(bundle.name)[1].major}"
        bundle.unlink()
    return bundle


def unpack(bundle: Path, target: Path) -> str:
    """Replace any copy under `target`, and return the version."""
    shutil.rmtree(target / COLLECTION, ignore_errors=True)
    with zipfile.ZipFile(bundle) as wheel:
        wheel.extractall(target, [name for name in wheel.namelist() if name.startswith(COLLECTION)])
    return json.loads((target / COLLECTION / "MANIFEST.json").read_text())["collection_info"]["version"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bundle", default="ansible>=12.3", help="a pip requirement for the bundle")
    parser.add_argument("--target", type=Path, default=sysconfig.get_path("purelib"), help="a collections path")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bundle = newest_bundle(arguments.bundle, version("ansible-core"), Path(folder))
        print(f"kubernetes.core {unpack(bundle, arguments.target)} is in {arguments.target}")


if __name__ == "__main__":
    main()
