"""A message is quoted alone, so it must name its subject."""

import ast

from tests.harness import ROOT


def test_no_message_or_docstring_begins_with_a_pronoun():
    found = [
        f"{path.relative_to(ROOT)}:{node.lineno}"
        for path in (ROOT / "plugins").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Constant) and str(node.value).startswith(("It ", "Its "))
    ]
    assert found == []
