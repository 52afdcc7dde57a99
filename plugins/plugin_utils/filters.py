"""Wrap a function on plain data as a Jinja filter."""

import inspect
from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleFilterError

from .plain import plain


def as_filter(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """Return `function` as a filter. Missing arguments and a ValueError become an error that names the filter."""

    def run(*arguments: Any, **keywords: Any) -> Any:
        try:
            bound = inspect.signature(function).bind(*plain(arguments), **plain(keywords))
        except TypeError as problem:
            raise AnsibleFilterError(f"{name}: {problem}.") from None
        try:
            return function(*bound.args, **bound.kwargs)
        except ValueError as problem:
            raise AnsibleFilterError(f"{name}: {problem}") from None

    return run
