"""The text of an exported inventory."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..clients.files import to_yaml
from ..model.objects import Obj
from ..model.text import printable
from ..spec.fields import Field, Named, Section
from ..spec.inventory import PREFIX
from ..spec.schema import schema

HEADER = "---\n# Written by gpuready.cluster's export playbook, which replaces this file. Copy it before you edit it.\n"
_USE = (
    "Give it to site.yml with -e @inventory.yml, or as the host's host_vars file, first with --check --diff. It leaves "
    "out the connection and the settings of a run, such as gpuready_verify and gpuready_max_gpus."
)
_NOT_IN_YAML = re.compile("[\ufeff\ufffe\uffff]")


def _comment(text: str, indent: str = "", bullet: str = "") -> list[str]:
    """Return text as comment lines. No character of it can end a line, and so start a setting."""
    plain = " ".join(_NOT_IN_YAML.sub("?", printable(text)).split())
    first, later = f"{indent}# {bullet}", f"{indent}# {' ' * len(bullet)}"
    return textwrap.wrap(
        plain, 120, initial_indent=first, subsequent_indent=later, break_long_words=False, break_on_hyphens=False
    )


def _in_order(field: Field, value: Any) -> Any:
    if isinstance(field, Section) and isinstance(value, dict):
        return {key: _in_order(child, value[key]) for key, child in field.fields.items() if key in value}
    return value


def _lines(key: str, value: Any, prefix: str = "") -> list[str]:
    text = to_yaml({key: value}, for_ansible=True)
    return [prefix + line if line else "" for line in text.removesuffix("\n").split("\n")]


@dataclass(frozen=True)
class ExportedInventory:
    subject: str
    place: Obj  # variables that say which cluster is meant
    settings: Obj
    offers: Obj  # entries that are shown as comments
    notes: Mapping[tuple[str, ...], str]
    gaps: Sequence[str]

    def text(self) -> str:
        lines = _comment(f"This file describes {self.subject}. {_USE}")
        if self.gaps:
            lines += ["#", "# Not exported:"]
            lines += (line for gap in self.gaps for line in _comment(f"{gap}.", bullet="- "))
        lines.append("")
        for name, value in self.place.items():
            lines += [*_comment(self.notes.get((name,), "")), *_lines(PREFIX + name, value)]
        for name, field in schema().fields.items():
            if name in self.settings or name in self.offers:
                lines += ["", *self._variable(name, field)]
        if not (self.place or self.settings):
            lines.append("{}")  # Ansible refuses a file of variables that holds no mapping
        return HEADER + "\n".join(lines) + "\n"

    def _variable(self, name: str, field: Field) -> Iterator[str]:
        note = self.notes.get((name,), "")
        is_section = isinstance(field, Section | Named)
        yield from _comment(f"{field.doc} {note}" if is_section else note or field.doc)
        value, offered = self.settings.get(name), self.offers.get(name, {})
        if not isinstance(field, Named) or not (value or offered):
            yield from _lines(PREFIX + name, _in_order(field, value))
            return
        yield f"{PREFIX}{name}:"
        for entries, prefix in ((value or {}, "  "), (offered, "  # ")):
            for key, entry in sorted(entries.items()):
                yield from _comment(self.notes.get((name, key), ""), prefix)
                yield from _lines(key, _in_order(field.item, entry), prefix)
