"""How nfd-master evaluates a NodeFeatureRule: `labels(rules, features)`.

A feature is a mapping (flags such as `kernel.loadedmodule`, or attributes) or a list of mappings (instances such as
`pci.device`). Templates may use `range` (with or without an index variable), `len`, `index` and fields.
"""

import re
from collections.abc import Callable, Mapping, Sequence

from lab.api import Obj

Element = Mapping[str, str]
Features = Mapping[str, Element | list[Element]]
Matched = dict[str, list[Element]]

_OPERATORS: dict[str, Callable[[str, Sequence[str]], bool]] = {
    "Exists": lambda found, values: True,
    "In": lambda found, values: found in values,
    "NotIn": lambda found, values: found not in values,
    "InRegexp": lambda found, values: any(re.search(value, found) for value in values),
    "IsTrue": lambda found, values: found == "true",
    "IsFalse": lambda found, values: found == "false",
    "Gt": lambda found, values: int(found) > int(values[0]),
    "Lt": lambda found, values: int(found) < int(values[0]),
}
_RANGE = re.compile(r"\{\{-? *range (?:(\$\w+), *\$\w+ *:= *)?\.([\w.]+) *-?\}\}(.*?)\{\{-? *end *-?\}\}", re.DOTALL)
_ACTION = re.compile(r"\{\{-? *(.*?) *-?\}\}")


def labels(rules: Sequence[Obj], features: Features) -> dict[str, str]:
    """What the rules that match give a node. As in NFD, a rule that cannot be evaluated gives nothing."""
    given: dict[str, str] = {}
    for rule in rules:
        try:
            given |= _evaluate(rule, {**features, "rule.matched": given})
        except (LookupError, ValueError, re.error):
            continue
    return {name if "/" in name else f"feature.node.kubernetes.io/{name}": value for name, value in given.items()}


def _evaluate(rule: Obj, features: Features) -> dict[str, str]:
    alternatives = [_match(one.get("matchFeatures", []), features) for one in rule.get("matchAny", [])]
    always = _match(rule.get("matchFeatures", []), features)
    if always is None or (alternatives and all(one is None for one in alternatives)):
        return {}
    given = {}
    for matched in filter(None, [*alternatives, always]):
        for line in _expand(rule.get("labelsTemplate", ""), matched).split():
            name, value = line.split("=", 1)
            given[name] = value
    return given | rule.get("labels", {})


def _match(terms: Sequence[Obj], features: Features) -> Matched | None:
    matched = {}
    for term in terms:
        feature = features.get(term["feature"], [])
        matched[term["feature"]] = [
            element
            for element in (feature if isinstance(feature, list) else [feature])
            if all(_meets(element.get(name), test) for name, test in term.get("matchExpressions", {}).items())
        ]
    return matched if all(matched.values()) else None


def _meets(found: str | None, test: Obj) -> bool:
    if found is None or test["op"] == "DoesNotExist":
        return found is None and test["op"] == "DoesNotExist"
    return _OPERATORS[test["op"]](found, test.get("value", []))


def _expand(template: str, matched: Matched) -> str:
    def value(action: str, element: Element) -> str:
        if found := re.fullmatch(r"len \.([\w.]+)", action):
            return str(len(matched[found[1]]))
        if found := re.fullmatch(r"\(index \.([\w.]+) (\d+)\)\.(\w+)", action):
            return matched[found[1]][int(found[2])][found[3]]
        return element[action.removeprefix(".")]

    def fill(text: str, element: Element) -> str:
        return _ACTION.sub(lambda action: value(action[1], element), text)

    def repeat(loop: re.Match[str]) -> str:
        return "".join(fill(loop[3], {**one, loop[1]: str(index)}) for index, one in enumerate(matched[loop[2]]))

    return fill(_RANGE.sub(repeat, template), {})
