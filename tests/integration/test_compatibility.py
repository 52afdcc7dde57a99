"""The Kubernetes and Helm paths at both ends of the allowed kubernetes.core, kubernetes and Helm."""

import json
import os
import re
from importlib.metadata import distributions

import pytest
import yaml

from lab.connect_proxy import ConnectProxy
from tests.harness import ROOT, TIMEOUT
from tests.integration.helm_support import mirrored, releases, start_as_documented

pytestmark = pytest.mark.slow
VERSIONS = ROOT / ".lab/versions"
# Reports what ansible-playbook itself has loaded.
CALLBACK = """
import json, pathlib, sys
from ansible.plugins.callback import CallbackBase

class CallbackModule(CallbackBase):
    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NAME = 2.0, "aggregate", "loaded"

    def v2_playbook_on_stats(self, stats):
        module = sys.modules["ansible_collections.kubernetes.core.plugins.module_utils.args_common"]
        manifest = json.loads((pathlib.Path(module.__file__).parents[2] / "MANIFEST.json").read_text())
        loaded = [manifest["collection_info"]["version"], sys.modules["kubernetes"].__version__]
        pathlib.Path("loaded.json").write_text(json.dumps(loaded))
"""


def meant(end):
    """The versions of kubernetes.core and kubernetes, and how Helm's begins."""
    if end == "oldest":
        core = yaml.safe_load((ROOT / "galaxy.yml").read_text())["dependencies"]["kubernetes.core"]
        client = re.search(r"^kubernetes>=(\S+)", (ROOT / "requirements.txt").read_text(), re.M)[1]
        return core.removeprefix(">="), client, "3.14"
    manifest = json.loads((VERSIONS / end / "ansible_collections/kubernetes/core/MANIFEST.json").read_text())
    (client,) = distributions(path=[str(VERSIONS / end)])
    found = manifest["collection_info"]["version"], client.version
    assert all(new != old for new, old in zip(found, meant("oldest"), strict=False))
    return *found, "4."


@pytest.mark.skipif(not (VERSIONS / ".ready").exists(), reason="`make test-all` installs these versions")
@pytest.mark.parametrize("end", ["oldest", "newest"])
def test_install_change_upgrade_and_teardown(start_cluster, end):
    cluster = start_as_documented(start_cluster, "kubernetes")
    folder, plane = VERSIONS / end, cluster.lab.plane
    (cluster.folder / "loaded.py").write_text(CALLBACK)
    env = {
        "PYTHONPATH": str(folder),
        "ANSIBLE_COLLECTIONS_PATH": str(folder),
        "ANSIBLE_CALLBACK_PLUGINS": str(cluster.folder),
        "PATH": f"{folder / 'helm/bin'}{os.pathsep}{cluster.environment()['PATH']}",
    }
    pools = {"infer": {"node_selector": "pool=l4"}}
    variables = mirrored(cluster, {"gpuready_pools": pools, "gpuready_timeout": TIMEOUT})

    def play(name, **more):
        run = cluster.ansible("-e", json.dumps(variables | more), ROOT / f"playbooks/{name}.yml", env=env)
        assert not run.failed, run.output
        return run

    with ConnectProxy(plane.url) as proxy:
        play("site", gpuready_operator_version="25.10.1", gpuready_connection={"proxy": proxy.url}).verified()
    core, client, helm = meant(end)
    assert json.loads((cluster.folder / "loaded.json").read_text()) == [core, client]
    assert proxy.tunnels

    # Helm then changes a field that somebody else has edited.
    policy = ("nvidia.com/v1", "ClusterPolicy", "cluster-policy")
    cluster.lab.api.patch(cluster.lab.api.get(*policy), {"spec": {"dcgmExporter": {"enabled": False}}})
    values = {"version": "26.7.0", "values": {"dcgmExporter": {"enabled": True}}}
    play("upgrade", gpuready_operator=values).verified()
    assert releases(cluster)["gpu-operator"] == ("gpu-operator-v26.7.0", 2, "deployed")

    play("teardown", gpuready_confirm="localhost")
    assert releases(cluster) == {}
    agents = {entry["userAgent"] for entry in plane.audit() if entry["userAgent"].startswith("Helm/")}
    assert agents and all(agent.startswith(f"Helm/{helm}") for agent in agents), agents
