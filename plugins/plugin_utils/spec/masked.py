"""Inventories with no secrets in them. `export` writes a mask, and a run reads it as the value on record."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..model.findings import Failure, Finding
from ..model.masking import MASK, Masking
from ..model.objects import Obj, dig
from .fields import Field, Named, Path, Section, Through, fault
from .inventory import Inventory
from .record import Record
from .schema import schema

_A_MASK = re.compile(rf"(?<!\*){re.escape(MASK)}(?!\*)")


def masked(settings: Obj) -> Obj:
    """Return settings with a mask for each value that may be a secret. Only free-form settings and URLs hold any."""
    return _masked(schema(), "", settings)


def _masked(field: Field, key: str, value: Any) -> Any:
    if isinstance(field, Named):
        return {name: _masked(field.item, name, item) for name, item in value.items()}
    if isinstance(field, Section) and isinstance(value, dict):
        return {name: _masked(field.fields[name], name, item) for name, item in value.items()}
    if isinstance(field, Through) or (isinstance(value, str) and "://" in value):
        return Masking(lambda text, key: text).walk({key: value})[key]
    return value


def masks_in(value: Any, path: Path = ()) -> Iterator[Path]:
    """Yield the path of each masked value. A list's item goes by its name, or else by its index."""
    if isinstance(value, str) and _A_MASK.search(value):
        yield path
    elif isinstance(value, dict | list):
        for key, item in _keyed(value).items():
            yield from masks_in(item, (*path, key))


def _keyed(value: Any) -> Obj:
    if not isinstance(value, list):
        return value if isinstance(value, dict) else {}
    names = [dig(item, "name") for item in value]
    is_named = all(isinstance(name, str) for name in names) and len(set(names)) == len(names)
    return dict(zip(names if is_named else map(str, range(len(value))), value, strict=True))


def _filled(given: Any, shown: Any, real: Any) -> Any:
    """Return `given` with the `real` value wherever it has what `shown`, the masked record, has."""
    if given == shown:
        return real
    if not isinstance(given, dict | list):
        return given
    masks, values = _keyed(shown), _keyed(real)
    filled = {key: _filled(item, masks.get(key), values.get(key)) for key, item in _keyed(given).items()}
    return filled if isinstance(given, dict) else list(filled.values())


def unmasked(inventory: Inventory, record: Record) -> Inventory:
    """Return the inventory with the recorded value for each mask. Raises Failure where there is none."""
    lasting = schema().to_record(inventory.settings)
    names = {path[0] for path in masks_in(lasting)}
    if not names:
        return inventory
    shown = masked(record.settings)
    filled = {name: _filled(inventory.settings[name], shown.get(name), record.settings.get(name)) for name in names}
    if unknown := sorted(set(masks_in(filled)) - set(masks_in(record.settings))):  # a snapshot's record is masked too
        raise Failure(*map(_not_on_record, unknown))
    return replace(inventory, settings=inventory.settings | filled)


def _not_on_record(path: Path) -> Finding:
    message = f"{MASK} stands for the value on record, and this cluster's record has none that fits."
    return fault(tuple(map(str, path)), message, "Give the real value, for example from Ansible Vault.")
