"""Parsing users' YAML. It may hold Secrets, so no message quotes one. Each fault is a ValueError."""

import json
from collections.abc import Iterator
from typing import Any

import yaml

from .compat import override
from .size import DEEPEST, MOST_BYTES, Allowance, TooLarge

TOO_LARGE = f"The manifest is larger than the limit of {MOST_BYTES // 1000000} MB."


class _Loader(yaml.CSafeLoader):
    """Reads YAML as Kubernetes does: dates, times and `=` are text, and duplicate keys are refused."""

    def __init__(self, stream: str | bytes) -> None:
        super().__init__(stream)
        self._allowance = Allowance()  # for all of a file's documents together

    @override
    def construct_document(self, node: yaml.Node) -> Any:
        for mapping in _mappings(node, self._allowance):
            _check_keys(mapping)
        return super().construct_document(node)

    def integer(self, node: yaml.ScalarNode) -> int | str:
        return node.value if ":" in node.value else self.construct_yaml_int(node)

    def text(self, node: yaml.ScalarNode) -> str:
        return self.construct_yaml_str(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.integer)
for _tag in ("timestamp", "value", "binary"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _Loader.text)


def _mappings(root: yaml.Node, allowance: Allowance) -> Iterator[yaml.MappingNode]:
    """Yield a document's mappings, and raise TooLarge past the allowance. Aliases can make a small document endless."""
    pending = [(root, 1)]
    while pending:
        node, depth = pending.pop()
        if isinstance(node, yaml.ScalarNode):
            allowance.spend(characters=len(node.value))
            continue
        allowance.spend(len(node.value), depth=depth)
        if isinstance(node, yaml.MappingNode):
            yield node
            pending += ((part, depth + 1) for pair in node.value for part in pair)
        else:
            pending += ((item, depth + 1) for item in node.value)


def _check_keys(node: yaml.MappingNode) -> None:
    keys: set[str] = set()
    for key, _ in node.value:
        if not isinstance(key, yaml.ScalarNode):
            problem = "a key is not text; templates such as {{ name }} are not filled in"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        if key.value in keys:
            problem = f"the key {key.value} is there twice; a --- may be missing"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        keys.add(key.value)


def _check_nesting(text: str | bytes) -> None:
    """Refuse YAML that is nested too deeply. This runs before the loader, which recurses in C."""
    depth = 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > DEEPEST:
            raise yaml.MarkedYAMLError(problem=f"it is nested deeper than the limit of {DEEPEST} levels")


def parse(text: str | bytes) -> list[Any]:
    """Return the documents of YAML text, which JSON is too."""
    if len(text) > MOST_BYTES:
        raise ValueError(TOO_LARGE)
    try:
        _check_nesting(text)
        return json.loads(json.dumps(list(yaml.load_all(text, _Loader)), allow_nan=False))
    except TooLarge as problem:
        raise ValueError(f"The manifest {problem}.") from None
    except yaml.MarkedYAMLError as problem:
        line = f" at line {problem.problem_mark.line + 1}" if problem.problem_mark else ""
        said = "a value starts with !; put it in quotes" if "tag" in str(problem.problem) else problem.problem
        raise ValueError(f"The manifest is not usable YAML{line}: {said}.") from None
    except yaml.YAMLError:
        raise ValueError("The manifest is not text. Save it as UTF-8.") from None
    except (ValueError, TypeError, KeyError):
        raise ValueError("The manifest holds a value that JSON cannot, such as .inf or a set.") from None


def config_file(text: str) -> Any:
    """Return the YAML of a program's config file in the cluster, or None if it is not YAML or is too large."""
    try:
        _check_nesting(text)
        loader = yaml.CSafeLoader(text)
        if (root := loader.get_single_node()) is None:
            return None
        list(_mappings(root, Allowance()))
        return loader.construct_document(root)
    except (yaml.YAMLError, TooLarge):
        return None
