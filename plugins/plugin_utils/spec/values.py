"""Converters from what people type to one normal form. Each raises ValueError, saying what it expected."""

import json
import re
from collections.abc import Callable
from typing import Any, TypeVar

from ..model import yaml_text
from ..model.objects import Obj
from ..model.size import Allowance
from ..model.text import nearest

T = TypeVar("T")
_TRUE, _FALSE = ("true", "yes", "on", "y", "1"), ("false", "no", "off", "n", "0")
_NAME = r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_DNS_LABEL = r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"
_NAME_RULE = "at most 63 letters, digits, '-', '_' and '.', starting and ending with a letter or digit"
_EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")
LONGEST_LIST = 1000


def shown(value: Any) -> str:
    """Describe a bad value for a message. Only short scalars are quoted, as anything else may hold a secret."""
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    return repr(value) if len(str(value)) <= 100 else f"{len(str(value))} characters of text"


def text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise ValueError(f"Expected text, got {shown(value)}. Put it in quotes.")
    return str(value).strip()


def lower(value: Any) -> str:
    return text(value).lower()


def matching(pattern: str, expected: str, convert: Callable[[Any], str] = text) -> Callable[[Any], str]:
    def check(value: Any) -> str:
        if not re.fullmatch(pattern, result := convert(value)):
            raise ValueError(f"Expected {expected}, got {shown(value)}.")
        return result

    return check


dns_label = matching(_DNS_LABEL, "at most 63 lower-case letters, digits and '-'")
dns_name = matching(rf"{_DNS_LABEL}(\.{_DNS_LABEL}){{0,9}}", "a name of lower-case letters, digits, '-' and '.'")
label_name = matching(_NAME, _NAME_RULE)
image = matching(r"[\w][\w.:/@-]{0,511}", "an image reference")


def version(value: Any) -> str:
    if isinstance(value, int | float):
        raise ValueError(f"YAML read this version as the number {value}, which can lose digits. Put it in quotes.")
    return text(value)


def boolean(value: Any) -> bool:
    word = str(value).strip().lower()
    if word not in (*_TRUE, *_FALSE):
        raise ValueError(f"Expected true or false, got {shown(value)}.")
    return word in _TRUE


def is_off(value: Any) -> bool:
    return str(value).strip().lower() in ("false", "no", "off", "none")


def or_off(convert: Callable[[Any], T]) -> Callable[[Any], T | bool]:
    """Also accept `false`, which clears a recorded setting."""
    return lambda value: False if is_off(value) else convert(value)


def integer(least: int, most: int) -> Callable[[Any], int]:
    def check(value: Any) -> int:
        found = re.fullmatch(r"(-?[0-9]{1,12})(\.0*)?", str(value).strip())
        if not found or not least <= int(found[1]) <= most:
            raise ValueError(f"Expected a whole number from {least} to {most}, got {shown(value)}.")
        return int(found[1])

    return check


def hours(value: Any) -> float:
    if not re.fullmatch(r"[0-9]{1,5}(\.[0-9]{1,9})?", typed := str(value).strip()):
        raise ValueError(f"Expected a number of hours below 100,000, such as 168 or 0.5, got {shown(value)}.")
    return float(typed)


def dollars(value: Any) -> float:
    if not re.fullmatch(r"[0-9]{1,7}(\.[0-9]{1,9})?", typed := str(value).strip()):
        raise ValueError(f"Expected USD an hour as a plain number, such as 1.90, got {shown(value)}.")
    return float(typed)


def one_of(*choices: str) -> Callable[[Any], str]:
    by_key = {choice.lower().replace("-", "_"): choice for choice in choices}

    def check(value: Any) -> str:
        key = str(value).strip().lower().replace("-", "_")
        if key not in by_key:
            closest = nearest(key, choices)
            raise ValueError(f"Expected {', '.join(choices)}; got {shown(value)}. Did you mean {closest}?")
        return by_key[key]

    return check


def decoded(value: Any) -> Any:
    """Return the list or mapping that JSON text stands for, as `-e name={}` and surveys give it; else the value."""
    if not (isinstance(value, str) and value.lstrip().startswith(("{", "["))):
        return value
    try:
        result = json.loads(value)
        Allowance().count(result)
    except (ValueError, RecursionError):
        return value
    return result


def loaded(value: Any) -> Any:
    """Return what JSON or YAML text holds, as `lookup('file')` gives it, else the value. Documents make a list."""
    value = decoded(value)
    if not (isinstance(value, str) and ":" in value):
        return value
    documents = [each for each in yaml_text.parse(value) if each is not None]
    return documents[0] if len(documents) == 1 else documents


def list_of(convert: Callable[[Any], T]) -> Callable[[Any], list[T]]:
    """Return a converter that accepts a list, one item, or text separated by commas or line breaks.

    Duplicates are dropped, and `none` means an empty list.
    """

    def check(value: Any) -> list[T]:
        value = decoded(value)
        if value == {} or is_off(value):
            return []
        if isinstance(value, str) and value.strip().lower() == "null":
            raise ValueError("Got the text 'null'. Write none to clear the setting, or nothing to leave it as it is.")
        if isinstance(value, str):
            value = [part.strip() for part in re.split(r"[,\n]", value) if part.strip()]
        items = value if isinstance(value, list) else [value]
        if len(items) > LONGEST_LIST:
            raise ValueError(f"The list has {len(items)} items, and the limit is {LONGEST_LIST}.")
        converted = [convert(item) for item in items]
        return [item for index, item in enumerate(converted) if item not in converted[:index]]

    return check


def mapping(value: Any) -> Obj:
    value = {} if isinstance(value, str) and value.strip().lower() == "none" else loaded(value)
    if not isinstance(value, dict):
        raise ValueError("Expected a mapping.")
    return value


def label_key(value: Any) -> str:
    prefix, slash, name = text(value).rpartition("/")
    if not re.fullmatch(_NAME, name) or (slash and not re.fullmatch(rf"{_DNS_LABEL}(\.{_DNS_LABEL})*", prefix[:254])):
        raise ValueError(f"{shown(value)} is not a valid key: use an optional DNS prefix and '/', then {_NAME_RULE}.")
    return text(value)


def label_value(key: str, value: Any) -> str:
    if isinstance(value, float):
        message = f"YAML read the value of {key} as the number {value}, which can lose digits. Put it in quotes."
        raise ValueError(message)
    result = "" if value is None else str(value).lower() if isinstance(value, bool) else text(value)
    if result and not re.fullmatch(_NAME, result):
        raise ValueError(f"{shown(value)} is not a valid value for {key}: use {_NAME_RULE}.")
    return result


def labels(value: Any) -> dict[str, str]:
    """Parse labels from a mapping, or from `key=value` items."""
    value = decoded(value)
    if not isinstance(value, dict):
        value = dict(item.partition("=")[::2] for item in list_of(text)(value))
    return {label_key(key): label_value(str(key), item) for key, item in value.items()}


def taint(value: Any) -> dict[str, str]:
    """Parse a taint from `{key, value, effect}` or `key=value:effect`."""
    if isinstance(value, str):
        pair, _, effect = value.partition(":")
        value = dict(zip(("key", "value", "effect"), (*pair.partition("=")[::2], effect), strict=True))
    if not isinstance(value, dict) or "key" not in value or set(value) - {"key", "value", "effect"}:
        raise ValueError("Expected each taint as key=value:effect, or with the keys key, value and effect.")
    key = label_key(value["key"])
    result = {"key": key, "value": label_value(key, value.get("value"))}
    result["effect"] = one_of(*_EFFECTS)(value.get("effect") or "NoSchedule")
    return {name: item for name, item in result.items() if item}
