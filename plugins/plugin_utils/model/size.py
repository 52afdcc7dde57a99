"""Limits on what data may expand to. YAML aliases can make a few lines stand for millions of values."""

from collections.abc import Mapping
from typing import Any

MOST_VALUES = 400_000
MOST_BYTES = 4_000_000
DEEPEST = 100


class TooLarge(ValueError):
    """Says which limit was passed, as the end of a sentence whose subject is the data."""


class Allowance:
    """What one input may still hold. Counting stops at the limit, so it is quick whatever the input."""

    def __init__(self, values: int = MOST_VALUES, characters: int = MOST_BYTES) -> None:
        self._most_values, self._most_characters = values, characters
        self._values = self._characters = 0

    def spend(self, values: int = 0, characters: int = 0, depth: int = 0) -> None:
        self._values += values
        self._characters += characters
        if depth > DEEPEST:
            raise TooLarge(f"expands past the limit of {DEEPEST} levels of nesting")
        if self._values > self._most_values:
            raise TooLarge(f"expands past the limit of {self._most_values} values")
        if self._characters > self._most_characters:
            raise TooLarge(f"is larger than the limit of {self._most_characters // 1_000_000} MB")

    def count(self, data: Any, depth: int = 0) -> None:
        """Spend for all of `data`, with a shared value counted each time that it is used."""
        if isinstance(data, str):
            self.spend(characters=len(data))
        elif isinstance(data, Mapping):
            self.spend(len(data), sum(len(str(key)) for key in data), depth + 1)
            for item in data.values():
                self.count(item, depth + 1)
        elif isinstance(data, list | tuple):
            self.spend(len(data), depth=depth + 1)
            for item in data:
                self.count(item, depth + 1)
