"""Keeps Python's garbage collector from walking the collection's code, which costs a short run a tenth of its time.

Importing this module holds the collector back, so `action.py` imports it first and calls `finish` last.
"""

import gc

_THRESHOLDS = gc.get_threshold()
gc.set_threshold(1_000_000)


def finish() -> None:
    """Exempt all that has been loaded from collection, and let the collector run as before."""
    gc.freeze()
    gc.set_threshold(*_THRESHOLDS)
