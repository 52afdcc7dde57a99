"""Masks values by where they stand: env values, arguments, Secrets' contents and credentials in URLs."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

MASK = "********"
CHANGED = " (changed)"

Place = tuple[str | int, ...]  # the keys down to a value. A list's item goes by its name, or else by its index.

_IMAGE = r"[a-z0-9][\w.-]*(:\d+)?(/[\w.-]+)+(:[\w.-]+)?(@sha256:[0-9a-f]+)?"
# The env values and flags that health rules and plans read, each with the form in which it is known to be harmless.
HARMLESS_ENV = {
    "WITH_REBOOT": "true|false",
    "WITH_WORKLOAD": "true|false",
    "RHCOS_VERSION": r"[0-9.-]+",
    "DRIVER_IMAGE": _IMAGE,
    "DRIVER_MANAGER_IMAGE": _IMAGE,
    "VALIDATOR_IMAGE": _IMAGE,
}
_PCI_IDS = r"(0x[0-9a-fA-F]{4},?)+"
HARMLESS_FLAGS = {
    "allow-ids": _PCI_IDS,
    "deny-ids": _PCI_IDS,
    "shared-dev-num": r"\d{1,4}",
    "bypath": "none|single|all",
}

_ENV_KEY = re.compile(r"(extra_?)?env(s|_?vars|ironment)?|httpHeaders", re.I)
_ARGS_KEY = re.compile(r"(extra_?)?arg(s|uments)|command", re.I)
# Under these, a key is a name that the user chose, so `env` or `args` means nothing.
_NAMED = {"pools", "teams", "workloads", "properties", "labels", "matchLabels", "nodeSelector", "node_selector"}
# Free-form settings, such as Helm's values, have no fixed places. There the key's name is all there is to go by.
_SECRET_NAME = re.compile(
    r"passw(or)?d|token$|secret_?(access_?)?key|client_?secret$|api_?key|basic_auth|private_key|key-data", re.I
)
_FLAG = re.compile(r"(--?[A-Za-z][\w.-]*=)(.*)", re.S)
_BARE_FLAG = re.compile(r"--[a-z]+(-[a-z]+)*|-[A-Za-z]|--")
_PROGRAM = re.compile(r"[\w./-]+")

# Each pattern's group `secret` is masked. An image's digest follows an @ too, and so may a path after a port.
_NO_DIGEST = r"@(?!sha\d+:)"
_IN_TEXT = [
    re.compile(pattern)
    for pattern in (
        rf"://[^/\s:\[]*:(?!\d+/)(?P<secret>[^\s\"]{{1,999}}){_NO_DIGEST}",
        rf"://[^/\s:\[]*:(?P<secret>[^\s\"]{{1,999}}){_NO_DIGEST}(?=[\w.-]+:\d+\b)",
        rf"://(?P<secret>[^/\s:@\"]+){_NO_DIGEST}",
        rf"(?<![^\s\"'=(])[\w.%-]+:(?!//)(?P<secret>[^\s\"]{{1,999}}){_NO_DIGEST}(?=[\w.-]+:\d+\b)",
        r"(?i)[?&][\w-]{0,40}(token|key|sig|signature|secret|password|credential)=(?P<secret>[^\s&\"']+)",
    )
]
_PROXY_LOGIN = re.compile(r"^(\w+://)?+([^:@/]*:)?(?P<secret>.+)@", re.S)
# Objects as an API server's refusal, or one of our own messages, quotes them: in JSON, Go or Python.
_QUOTED = r"\"(?:[^\"\\]|\\.)*\"|'(?:[^'\\]|\\.)*'"
_QUOTED_ENV = re.compile(
    rf"\b[Nn]ame[\"']?: ?[\"'](?P<name>[\w.-]+)[\"'], ?[\"']?[Vv]alue[\"']?: ?(?P<value>{_QUOTED})"
)
_QUOTED_ARGS = re.compile(rf"(\b(?:[Aa]rgs|[Cc]ommand)[\"']?: ?(?:\[\]string\{{|\[))(?:(?:{_QUOTED}),? ?)+")


def _is_harmless(known: Mapping[str, str], name: str, value: Any) -> bool:
    return name in known and bool(re.fullmatch(known[name], str(value)))


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple)


def _embedded(text: str) -> Any:
    """Return the JSON that a string holds, as the record and kubectl's last-applied annotation do; else None."""
    try:
        return json.loads(text) if text.lstrip()[:1] in ("{", "[") else None
    except (ValueError, RecursionError):
        return None


class Masking:
    """One walk over plain data, which returns a masked copy and remembers what it masked.

    `rest` is given all other text, with its key. `earlier` is the walk over an earlier state of the same object.
    """

    def __init__(self, rest: Callable[[str, str], str], earlier: "Masking | None" = None) -> None:
        self._rest = rest
        self._earlier = earlier.masked if earlier else {}
        self.masked: dict[Place, Any] = {}
        self.credentials: set[str] = set()  # masked values whose names say that they are secrets
        self.settings: set[tuple[str, str]] = set()  # other masked values, with their variable's name or ""

    def walk(self, data: Any, place: Place = ()) -> Any:
        if isinstance(data, str):
            return self._text(data, place)
        if isinstance(data, Mapping):
            return {key: self._field(data, str(key), value, (*place, key)) for key, value in data.items()}
        if _is_list(data):
            return [self.walk(item, (*place, self._step(item, index))) for index, item in enumerate(data)]
        return data

    @staticmethod
    def _step(item: Any, index: int) -> str | int:
        name = item.get("name") if isinstance(item, Mapping) else None
        return name if isinstance(name, str) else index

    def _field(self, holder: Mapping[Any, Any], key: str, value: Any, place: Place) -> Any:
        if key in ("data", "stringData") and holder.get("kind") == "Secret" and isinstance(value, Mapping):
            return {name: self._setting("", item, (*place, name)) for name, item in value.items()}
        if not (len(place) > 1 and str(place[-2]).removeprefix("gpuready_") in _NAMED):
            if _ENV_KEY.fullmatch(key) and (_is_list(value) or isinstance(value, Mapping)):
                return self._env(value, place)
            if _ARGS_KEY.fullmatch(key):
                return self._arguments(value, place)
        name = str(holder.get("name", "") if key == "value" else key)
        if isinstance(value, str) and _SECRET_NAME.search(name):
            return self._setting(name, value, place)
        if isinstance(value, str) and name.lower().endswith("proxy"):
            return self._shown(value, self._rest(_PROXY_LOGIN.sub(self._in_url, value), key), place)
        return self.walk(value, place)

    def _env(self, env: Any, place: Place) -> Any:
        if isinstance(env, Mapping):
            return {name: self._variable(str(name), value, (*place, name)) for name, value in env.items()}
        return [self._entry(entry, (*place, self._step(entry, index))) for index, entry in enumerate(env)]

    def _entry(self, entry: Any, place: Place) -> Any:
        if isinstance(entry, str) and "=" in entry:
            name, _, value = entry.partition("=")
            return f"{name}={self._variable(name, value, place)}"
        return self._variable(str(place[-1]), entry, place)

    def _variable(self, name: str, value: Any, place: Place) -> Any:
        if isinstance(value, Mapping):
            return {
                key: self.walk(item, (*place, key))
                if key in ("name", "valueFrom")
                else self._variable(name, item, (*place, key))
                for key, item in value.items()
            }
        return value if _is_harmless(HARMLESS_ENV, name, value) else self._setting(name, value, place)

    def _arguments(self, words: Any, place: Place) -> Any:
        if isinstance(words, Mapping):
            return {flag: self._setting(str(flag), value, (*place, flag)) for flag, value in words.items()}
        if not _is_list(words):
            return self._setting("", words, place)
        return [self._argument(words, index, place) for index in range(len(words))]

    def _argument(self, words: Sequence[Any], index: int, place: Place) -> Any:
        """The program and the names of flags stay."""
        word, here = words[index], (*place, index)
        if not isinstance(word, str):
            return self._setting("", word, here)
        if flag := _FLAG.fullmatch(word):
            name = flag[1].strip("-=")
            harmless = _is_harmless(HARMLESS_FLAGS, name, flag[2])
            return word if harmless else flag[1] + self._setting(name, flag[2], (*place, name))
        previous = str(words[index - 1]) if index else ""
        stays = (
            _BARE_FLAG.fullmatch(word)
            or word.lstrip("-") in HARMLESS_FLAGS
            or _is_harmless(HARMLESS_FLAGS, previous.lstrip("-"), word)
            or (index == 0 and place[-1] == "command" and _PROGRAM.fullmatch(word))
        )
        return word if stays else self._setting("", word, here)

    def _setting(self, name: str, value: Any, place: Place) -> Any:
        if value is None or value == "":
            return value
        if isinstance(value, str):
            self._in_text(value)
            if name.lower().endswith("proxy"):
                _PROXY_LOGIN.sub(self._in_url, value)
        if isinstance(value, str) and _SECRET_NAME.search(name):
            self.credentials.add(value)
        else:
            self.settings.add((name, str(value)))
        return self._shown(value, MASK, place)

    def _text(self, text: str, place: Place) -> str:
        key = str(place[-1]) if place else ""
        if inner := _embedded(text):
            masked = self.walk(inner, place)
            if masked != inner:
                text = json.dumps(masked, indent=1 if "\n" in text.strip() else None)
            return self._rest(text, key)
        return self._shown(text, self._in_text(self._rest(text, key)), place)

    def _in_text(self, text: str) -> str:
        if "@" in text or "?" in text:
            for pattern in _IN_TEXT:
                text = pattern.sub(self._in_url, text)
        if '"' in text or "'" in text:
            text = _QUOTED_ARGS.sub(rf'\1"{MASK}"', _QUOTED_ENV.sub(self._quoted_variable, text))
        return text

    def _in_url(self, found: re.Match[str]) -> str:
        self.settings.add(("", found["secret"]))
        start, end = (offset - found.start() for offset in found.span("secret"))
        return found[0][:start] + MASK + found[0][end:]

    @staticmethod
    def _quoted_variable(found: re.Match[str]) -> str:
        quote, value = found["value"][0], found["value"][1:-1]
        if not value or _is_harmless(HARMLESS_ENV, found["name"], value):
            return found[0]
        return found[0].removesuffix(found["value"]) + quote + MASK + quote

    def _shown(self, value: Any, masked: str, place: Place) -> str:
        """Return `masked`, marked where the earlier state had another value. The mark tells nothing else of either."""
        if masked == value:
            return masked
        self.masked[place] = value
        return masked + CHANGED if self._earlier.get(place, value) != value else masked
