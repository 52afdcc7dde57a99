"""Writing files whole, so that a killed run never leaves half of one."""

import os
import re
from pathlib import Path
from typing import Any

import yaml

from ..model.compat import override
from ..model.findings import Failure, error


class _Dumper(yaml.CSafeDumper):
    @override
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    # Kubernetes' parser also reads y, n and 1e3 as non-text, which PyYAML would leave bare.
    doubtful = text.lower() in ("y", "n") or text[:1] in tuple("0123456789+-.")
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else "'" if doubtful else None)


_Dumper.add_representer(str, _text)


class _VariablesDumper(_Dumper):
    pass


def _untemplated(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    if re.search(r"\{[{%#]|^#jinja2:", text):
        return dumper.represent_scalar("!unsafe", text, '"')
    return _text(dumper, text)


def _short_list(dumper: _Dumper, items: list[Any]) -> yaml.SequenceNode:
    is_flat = len(str(items)) < 80 and not any(isinstance(item, dict | list) for item in items)
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=is_flat)


_VariablesDumper.add_representer(str, _untemplated)
_VariablesDumper.add_representer(list, _short_list)


def to_yaml(data: Any, for_ansible: bool = False) -> str:
    """Return YAML. `for_ansible` tags the text that Ansible would otherwise take for a template."""
    dumper = _VariablesDumper if for_ansible else _Dumper
    return yaml.dump(data, Dumper=dumper, sort_keys=False, allow_unicode=True, width=120)


def write_file(path: Path, text: str, private: bool = False) -> None:
    """Write a file atomically. A `private` file is readable only by its owner."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{path.name}.{os.getpid()}")
        partial.touch(0o600 if private else 0o666)
        partial.write_text(text, encoding="utf-8")
        partial.replace(path)
    except OSError as problem:
        message, next_step = f"{path} cannot be written.", "Set gpuready_output_dir to a folder that you can write."
        raise Failure(error("output-unwritable", str(path), message, next_step, str(problem))) from problem
