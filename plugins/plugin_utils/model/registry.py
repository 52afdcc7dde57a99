"""Gathers what the modules of a package offer, so that adding one is adding a file."""

import functools
import importlib
import pkgutil
from types import ModuleType
from typing import Any


@functools.cache
def gathered(package: ModuleType, attribute: str) -> tuple[Any, ...]:
    """Return the items of `attribute` in each module of a package and its subpackages, in name order."""
    found: list[Any] = []
    for entry in sorted(pkgutil.iter_modules(package.__path__), key=lambda entry: entry.name):
        module = importlib.import_module(f"{package.__name__}.{entry.name}")
        found += gathered(module, attribute) if entry.ispkg else getattr(module, attribute, ())
    return tuple(found)
