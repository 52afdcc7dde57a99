"""The mig_* filters through Ansible itself, and the examples of the MIG pages."""

import json
import os
import re
import subprocess

import pytest
import yaml
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine.offline import _world

from tests.harness import BIN, ROOT

FILTERS = [f"gpuready.cluster.{path.stem}" for path in sorted(ROOT.glob("plugins/filter/mig_*.py"))]
MISTAKES = {
    "'1g.5gb' | gpuready.cluster.mig_layout('A100-80GB')": "mig_layout: The A100-80GB has no profile 1g.5gb",
    "'1g.5gb' | gpuready.cluster.mig_fits": "mig_fits: missing a required argument: 'gpu'",
    "nothing | gpuready.cluster.mig_pack('A30')": "'nothing' is undefined",
}


def example_of(page):
    return yaml.safe_load(re.search(r"```yaml\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)[1])


@pytest.mark.slow
def test_every_example_of_the_filters_runs(tmp_path):
    def ansible(program, *arguments):
        env = {**os.environ, "ANSIBLE_HOME": str(tmp_path)}
        done = subprocess.run(
            [BIN / program, *arguments], cwd=ROOT, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    documented = json.loads(ansible("ansible-doc", "--json", "-t", "filter", *FILTERS))
    assert list(documented) == FILTERS and len(FILTERS) == 6
    tasks = [task for each in documented.values() for task in yaml.safe_load(each["examples"])]
    tasks += example_of("mig-filters.md")
    mistakes = [{"debug": {"msg": "{{ " + typed + " }}"}, "ignore_errors": True} for typed in MISTAKES]
    play = tmp_path / "play.yml"
    play.write_text(yaml.safe_dump([{"hosts": "localhost", "gather_facts": False, "tasks": tasks + mistakes}]))
    output = ansible("ansible-playbook", play)
    assert output.count("All assertions passed") == len(tasks)
    assert [said for said in MISTAKES.values() if said not in output] == []


def test_the_mig_page_says_what_its_pools_offer():
    world, page = _world(example_of("mig.md")), (ROOT / "docs/mig.md").read_text()
    for live in map(world.live, world.spec.pools):
        assert list(live.vendor.check(live)) == []
        offers = ", ".join(f"{count} `{name}`" for name, count in sorted(live.resources().items()))
        assert f"| `{live.pool.name}` | {offers} |" in page
