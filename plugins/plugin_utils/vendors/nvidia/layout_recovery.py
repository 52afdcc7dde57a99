"""Recovers a pool's MIG and sharing from the entries that its labels name."""

import re
from collections.abc import Iterator

from ...core.platform import OPERATORS
from ...core.recovery.draft import Draft
from ...health.mig import MIG_FILE, parsed
from ...model.labels import ENTRY_PREFIX, MIG_CONFIG, PLUGIN_CONFIG, is_our_entry
from ...model.objects import Obj, dig
from ...spec import mig
from . import layout
from .entries import MIG_MAP, plugin_entry
from .layout_maps import config_map

_SHARING = re.compile(rf"{ENTRY_PREFIX}(time-slicing|mps)-(\d+)-[0-9a-f]+")
_SLICES = re.compile(r"(\d+)x(\d+g\.\d+gb)")


def recover(draft: Draft) -> None:
    """An entry is named after its content, so settings are right if they give the name that is in use."""
    if OPERATORS not in draft.given.platform.traits:
        return
    for name, marks in draft.marks.items():
        for label, what, guess in ((MIG_CONFIG, "MIG layout", _layouts), (PLUGIN_CONFIG, "sharing", _sharings)):
            if not is_our_entry(entry := marks.labels.get(label, "")):
                continue
            guesses = list(guess(draft, entry))
            exact = (each for each in guesses if layout.labels(draft.live(name, **each)).get(label) == entry)
            found = next(exact, None)
            draft.pools[name] |= found or next(iter(guesses), {})
            if found is None and entry != plugin_entry(None).name:
                draft.gaps.append(f"the exact {what} of pool {name}")


def _layouts(draft: Draft, entry: str) -> Iterator[Obj]:
    """Yield the layout in the MIG manager's file, and then the one in the name, for when that file is gone."""
    text = dig(config_map(draft.world(), MIG_MAP), "data", MIG_FILE, default="")
    groups = dig(parsed(text), "mig-configs", entry, default=[])
    sliced = (each for each in groups if dig(each, "mig-devices"))
    listed = [{"devices": dig(each, "devices"), "layout": each["mig-devices"]} for each in sliced]
    stored = listed[0]["layout"] if listed and listed[0]["devices"] == "all" else listed
    for setting in (stored, {profile: count for count, profile in _SLICES.findall(entry)}):
        try:
            if normal := mig.parse(setting):
                yield {"mig": normal}
        except ValueError:  # edited by hand
            continue


def _sharings(draft: Draft, entry: str) -> Iterator[Obj]:
    if entry == plugin_entry(None).name:
        yield {"time_slicing": False}
    elif found := _SHARING.fullmatch(entry):
        mode, replicas = found[1].replace("-", "_"), int(found[2])
        yield {mode: {"replicas": replicas}}
        yield {mode: {"replicas": replicas, "rename": True}}
