"""Set-up takes the newest kubernetes.core that ansible-core can run."""

import json
import runpy
import zipfile
from types import SimpleNamespace

import pytest

from tests.harness import ROOT

script = SimpleNamespace(**runpy.run_path(str(ROOT / "scripts/install_kubernetes_core.py")))


@pytest.fixture
def bundles(tmp_path, monkeypatch):
    """An index for pip with two bundles, which ask for a Python that does not exist."""
    index = tmp_path / "index"
    index.mkdir()
    for bundle, core, requires in (("20.1.0", "8.0.0", ">=2.18.0"), ("21.0.0", "9.0.0", ">=2.25.0")):
        with zipfile.ZipFile(index / f"ansible-{bundle}-py3-none-any.whl", "w") as wheel:
            metadata = f"Metadata-Version: 2.1\nName: ansible\nVersion: {bundle}\nRequires-Python: >=3.99\n"
            wheel.writestr(f"ansible-{bundle}.dist-info/METADATA", metadata)
            wheel.writestr(f"ansible-{bundle}.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
            wheel.writestr(f"{script.COLLECTION}meta/runtime.yml", f"requires_ansible: '{requires}'")
            wheel.writestr(f"{script.COLLECTION}MANIFEST.json", json.dumps({"collection_info": {"version": core}}))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(index))


@pytest.mark.parametrize(("ansible_core", "expected"), [("2.19.15", "8.0.0"), ("2.25.0", "9.0.0")])
def test_the_newest_that_runs_replaces_an_older_copy(bundles, tmp_path, ansible_core, expected):
    stale = tmp_path / "site" / script.COLLECTION / "removed.py"
    stale.parent.mkdir(parents=True)
    stale.touch()
    bundle = script.newest_bundle("ansible", ansible_core, tmp_path / "downloads")
    assert script.unpack(bundle, tmp_path / "site") == expected
    assert not stale.exists()
