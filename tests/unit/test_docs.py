"""The docs' examples are valid, their links lead somewhere, and what is generated is current."""

import re
import runpy

import pytest
import yaml
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.inventory import parse
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.model import Spec

from tests.harness import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
ROLE_PAGES = sorted(ROOT.glob("roles/*/README.md"))
INVENTORIES = [
    pytest.param(block, id=f"{page.name}-{index}")
    for page in PAGES
    for index, block in enumerate(re.findall(r"```yaml\n(.*?)```", page.read_text(), re.S))
    if re.search(r"^gpuready_", block, re.M)
]


def faults(variables):
    inventory = parse(variables)
    return [*inventory.faults, *Spec.of(inventory).contradictions()]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("block", INVENTORIES)
def test_an_example_inventory_is_valid(block):
    assert faults(yaml.safe_load(block)) == []


def test_the_first_runs_inventory_is_valid():
    block = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/first-run.md").read_text(), re.S)[1]
    (variables,) = yaml.safe_load(block)["gpu_clusters"]["hosts"].values()
    assert faults(variables) == []


@pytest.mark.parametrize("page", ROLE_PAGES, ids=lambda page: page.parent.name)
def test_a_roles_example_runs_that_role_with_valid_variables(page):
    (block,) = re.findall(r"```yaml\n(.*?)```", page.read_text(), re.S)
    (play,) = yaml.safe_load(block)
    assert play["roles"] == [f"gpuready.cluster.{page.parent.name}"]
    assert faults(play["vars"]) == []
    spec = yaml.safe_load((page.parent / "meta/argument_specs.yml").read_text())
    assert set(play["vars"]) <= set(spec["argument_specs"]["main"]["options"])


@pytest.mark.parametrize("page", [*PAGES, *ROLE_PAGES], ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_generated_files_are_current():
    generated = runpy.run_path(str(ROOT / "scripts" / "generate.py"))["generated"]
    stale = [
        str(path.relative_to(ROOT))
        for path, content in generated().items()
        if not path.exists() or path.read_text() != content
    ]
    assert stale == [], "run scripts/generate.py"
