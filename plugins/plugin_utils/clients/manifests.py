"""Reading users' manifests. They may hold Secrets, so no message quotes one. Each fault is a ValueError."""

import json
from pathlib import Path
from typing import Any

from ..model.size import DEEPEST, MOST_BYTES, Allowance, TooLarge
from ..model.yaml_text import TOO_LARGE, parse


def read(path: Path) -> list[Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as problem:
        raise ValueError(f"{path} cannot be read: {problem.strerror}.") from None
    try:
        return [_json(content)] if path.suffix.lower() == ".json" else parse(content)
    except ValueError as problem:
        raise ValueError(f"{path}: {problem}") from None


def _json(content: bytes) -> Any:
    if len(content) > MOST_BYTES:
        raise ValueError(TOO_LARGE)
    try:
        document = json.loads(content)
        Allowance().count(document)
        return document
    except TooLarge as problem:
        raise ValueError(f"The manifest {problem}.") from None
    except RecursionError:
        raise ValueError(f"The manifest is nested deeper than the limit of {DEEPEST} levels.") from None
    except json.JSONDecodeError as problem:
        raise ValueError(f"The manifest is not usable JSON at line {problem.lineno}: {problem.msg}.") from None
