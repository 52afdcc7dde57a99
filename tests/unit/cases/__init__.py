"""For each finding, a way to break the healthy cluster, and the words that the finding must quote or say."""

import importlib
import pkgutil

from tests.unit.cases.steps import CASES

__all__ = ["CASES"]

for module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{module.name}")
