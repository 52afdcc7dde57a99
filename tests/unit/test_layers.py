"""The collection and the lab are independent. `make lint` checks the layers within the collection."""

import ast

from tests.harness import ROOT


def imports(path):
    """Each module that a file imports. A relative one is given from the root of the checkout."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = path.parents[node.level - 1].relative_to(ROOT).parts if node.level else ()
            yield from ([*base, *filter(None, (node.module or "").split(".")), alias.name] for alias in node.names)


def test_the_collection_and_the_lab_know_nothing_of_each_other():
    assert [
        path for path in (ROOT / "plugins").rglob("*.py") for target in imports(path) if target[0] in ("lab", "tests")
    ] == []
    product = ("plugins", "ansible_collections")
    assert [path for path in (ROOT / "lab").rglob("*.py") for target in imports(path) if target[0] in product] == []
