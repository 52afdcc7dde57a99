"""Small pieces of wording that messages share."""

import difflib
import re
import sys
from collections.abc import Iterable
from datetime import UTC, datetime

_STAGES = {"dev": 0, "a": 1, "alpha": 1, "b": 2, "beta": 2, "ec": 3, "pre": 3, "preview": 3, "rc": 4}
_PRE_RELEASE = re.compile(r"(\d+(?:\.\d+)+)[-.]?(dev|alpha|beta|ec|preview|pre|rc|[ab](?=\d))(?=\d*\b)", re.I)
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
# Control characters but the line feed, those that reorder or break a line, and halves of a surrogate pair.
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def nearest(word: str, choices: Iterable[str]) -> str:
    """Return the choice that is spelt most like `word`."""
    by_lower = {choice.lower(): choice for choice in choices}
    return by_lower[difflib.get_close_matches(word.lower()[:100], by_lower, n=1, cutoff=0)[0]]


def some(names: Iterable[str], most: int = 8) -> str:
    """Join names with commas, listing at most `most` and counting the rest."""
    listed = list(names)
    rest = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest if listed else "none"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def clock_time(time: datetime) -> str:
    return time.astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC")


def uncoloured(text: str) -> str:
    return _COLOUR.sub("", text)


def printable(text: str) -> str:
    """Return text that cannot steer a terminal: colours are dropped, and other control characters are spelt out."""
    spaced = uncoloured(text).replace("\r\n", "\n").replace("\t", " ")
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], spaced)


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", text))


def version_key(version: str) -> tuple[int, ...]:
    """Return a key that orders versions, and starts with the major and minor number.

    A pre-release ranks after all of the patch before it. Any other suffix, such as -gke.1000, counts as a later build.
    """
    found = _PRE_RELEASE.search(version)
    if not found:
        return _numbers(version)
    major, minor, patch = (*_numbers(found[1]), 0)[:3]
    return (major, minor, patch - 1, sys.maxsize, _STAGES[found[2].lower()], *_numbers(version[found.end() :]))
