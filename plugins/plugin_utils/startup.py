"""Shortens the loading of the collection, which is most of a small run. `action.py` imports this first.

Ansible would compile the collection's code in every run, so Python's own loader takes over, which keeps bytecode. The
garbage collector would walk that code as it loads, so importing this module holds the collector back until `finish`.
"""

import gc
import sys
from collections.abc import Sequence
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader

_THRESHOLDS = gc.get_threshold()


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, _target: object = None) -> ModuleSpec | None:
        if not (path and name.startswith(f"{__package__}.")):
            return None
        return FileFinder(path[0], (SourceFileLoader, [".py"])).find_spec(name)


def finish() -> None:
    """Exempt all that has been loaded from collection, and let the collector run as before."""
    gc.freeze()
    gc.set_threshold(*_THRESHOLDS)


gc.set_threshold(1_000_000)
sys.meta_path.insert(0, _Finder())
