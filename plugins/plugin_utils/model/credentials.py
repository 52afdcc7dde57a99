"""Finds credentials in free text, such as a log, by the name beside them or by their shape."""

import re
from collections.abc import Iterator

from .masking import MASK

# Text of words, short numbers and punctuation, which a diagnosis needs and a generated secret never is.
WORDS = re.compile(
    r"(?:[ -/:-@\[-`{-~\n]++|(?:[A-Z]?[a-z]{1,15}|[A-Z]{1,15}|\d{1,7}|[a-zA-Z0-9]{1,4})(?![a-zA-Z0-9]))*+"
)
_NAME = (
    r"(?P<name>(?i:passw(?:or)?d|passphrase|[_-](?:pass|pwd)|token|client[_-]?secret"
    r"|(?:secret|api|access|private|licen[sc]e|account|activation)[_-]?key(?:[_-]base)?)|_SECRET|\bPwd|(?<=;)(?:PWD|pwd)"
    r"|\b(?:PWD|pwd)(?==[^\s;/]{1,200}+;)|(?<=\")auth)"
)
# Names that as often stand before something else: HF_TOKEN_2, `API key provided`, credentials.
_LOOSE_NAME = rf"{_NAME}[_-]?\d{{1,3}}|(?i:credentials?|(?:api|access|secret) key(?: provided)?)"
_VALUE = r"(?P<secret>[^\s\"'\\]+)"
_MAYBE_QUOTED = r"(?:b?\\*(?P<quote>[\"']))?(?P<secret>(?(quote)(?:(?!(?P=quote))[^\\\n])+|[^\s\"'\\]+))"
_SIGN = r"(?P<sign> ?=> ?| := |=| = |: ?)"
# A list, or up to three types around a string, as in Rust's Some("X") and Python's SecretStr('X').
_WRAPPED = r"\[?(?:(?:[A-Z]\w{0,30}\(\[?){1,3}(?=b?\\*[\"']))?"
# Between the halves of a pair, as in ('name', 'X') and {"name": "NAME", "value": "X"}.
_PAIR = r"\\*[\"'], ?(?:\\*[\"']value\\*[\"']: ?)?(?=b?\\*[\"'])"
# Each pattern, after the lower-case words of which a text must have one. Most texts have none, and cost no search.
_NAMES = ("pass", "pwd", "token", "secret", "key", '"auth')
_PATTERNS = [
    (words, re.compile(pattern))
    for words, pattern in (
        (("private key",), r"PRIVATE KEY-----(?:\\n|\s)*+(?P<secret>[A-Za-z0-9+/=](?:[A-Za-z0-9+/=\s]|\\n)*)"),
        (_NAMES, rf"{_NAME}(?:\\*[\"'])?{_SIGN}{_WRAPPED}{_MAYBE_QUOTED}"),
        (_NAMES, rf"(?P<weak>{_NAME}){_PAIR}{_MAYBE_QUOTED}"),
        (("_key",), rf"(?P<weak>_KEY)(?:\\*[\"'])?{_SIGN}{_WRAPPED}{_MAYBE_QUOTED}"),
        ((*_NAMES, "credential"), rf"(?P<weak>(?P<loose>{_LOOSE_NAME}))(?:\\*[\"'])?{_SIGN}{_WRAPPED}{_MAYBE_QUOTED}"),
        (("\t",), rf"(?P<weak>{_NAME})[:=]?\t++{_MAYBE_QUOTED}"),
        (("%3d",), rf"(?P<weak>{_NAME})%3[Dd](?P<secret>(?:(?!%26)[^\s\"'\\&])++)"),
        (("</",), rf"{_NAME}>(?P<secret>[^<\n]{{1,4096}}+)</"),
        (_NAMES, rf"(?<![\w-])--[\w-]{{0,40}}?{_NAME}(?P<sign> +|[\"'], ?){_MAYBE_QUOTED}"),
        (("bearer ", "basic "), rf"\b(?:[Bb]earer|Basic)(?P<sign> +){_VALUE}"),
        (("authorization",), rf"(?i:authorization)[\\\"']*(?P<sign> ?=> ?|[:=] ?)[\\\"'\[]*(?:[A-Za-z]+ )?{_VALUE}"),
        (("authorization",), rf"(?P<weak>(?i:authorization)){_PAIR}b?[\\\"']+(?:[A-Za-z]+ )?{_VALUE}"),
        (("wandb login",), rf"(?P<weak>wandb login)(?: --[\w=:/.-]{{1,100}}){{0,4}} [\"']?{_VALUE}"),
        (("cookie",), r"\b[Cc]ookie[\\\"']*: ?[\\\"']*[\w.-]+=(?P<secret>[^\n\"'\\]+)"),
        (("curl ",), rf"\bcurl [^\n]{{0,300}}?(?<= )(?:-u|--user) [\"']?[^\s:]+:{_VALUE}"),
        ((" login ", "sshpass"), rf"(?:(?:docker|podman|oc|registry) login|sshpass)[^\n]{{0,200}}? -p [\"']?{_VALUE}"),
        (("mysql", "mariadb"), rf"\b(?:mysql|mariadb)[^\n]{{0,200}}? (?P<weak>-p)[\"']?{_VALUE}"),
        (("mc ",), rf"\bmc (?:alias set|config host add) (?:\S{{1,200}}+ ){{3}}[\"']?{_VALUE}"),
        ((" attach ",), r"\b(?:pro|ua) attach (?P<secret>\w{12,})"),
        (("@tcp(",), r"(?<![\w.-])[\w.-]++:(?P<secret>\S{1,200})@tcp\("),
        (
            ("hf_", "nvapi-", "sk-", "sha256~", "eyj", "gh", "github_pat_", "glpat-", "xox", "ya29.", "aiza", "ia"),
            r"(?<![A-Za-z0-9_-])(?P<secret>(?:hf_|gh[pousr]_)[A-Za-z0-9]{30,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b"
            r"|(?:nvapi-|sk-|sha256~|github_pat_|glpat-|xox[abprs]-|ya29\.|AIza)(?=[\w-]{0,60}[A-Z])[\w.-]{19,}[\w-]"
            r"|eyJ[\w-]{10,}\.[\w.-]{10,})",
        ),
    )
]
# What stands in a secret's place: a switch, a small number, a variable, a placeholder, a file, a flag or a mask.
_NO_SECRET = re.compile(
    r"(?:(?i:true|false|none|null|nil)|\d{1,5}|\$\{?\w+\}?|\$\(.*|<.*|\[[A-Z]+\]|(?:/[a-z0-9_.-]+)+|--?[a-z-]+"
    r"|\*+|\w+://\S*|[=:{\[])[,.;:)\]}]*"
)
_ERROR_NAME = re.compile(r"(?:[A-Z][a-z]{2,}){2,}[:,.]?")
_ERROR_CODE = re.compile(r"[A-Z][A-Za-z0-9]+:|arn:\S+")  # or the role that an error is about
_AFTER_FLAG = re.compile(r"(?:is|was|must|and|or|to|via|flag|option|requires?|string|can|cannot)[,.]?")
_CHANGE = re.compile(r"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])")
_LONGEST_REREAD = 500
_RUN = re.compile(r"[A-Za-z0-9]{10,}")


def looks_generated(text: str) -> bool:
    """Return whether text has a run in which cases and digits alternate more often than they do in names."""
    return any(4 * len(_CHANGE.findall(run)) >= len(run) for run in _RUN.findall(text))


def _is_secret(found: re.Match[str]) -> bool:
    """After a colon or a space, a sentence may simply go on, as in `failed to fetch token: unexpected status`."""
    value, groups = found["secret"], found.groupdict()
    if _NO_SECRET.fullmatch(value):
        return False
    if groups.get("loose") and groups["sign"] == ": " and not groups["quote"]:
        is_error = _ERROR_NAME.fullmatch(value) or _ERROR_CODE.fullmatch(value)
        return not (WORDS.fullmatch(value) or is_error) or looks_generated(value)
    if groups.get("weak"):  # its name is often that of something else, such as a label's key
        return not WORDS.fullmatch(value)
    name, sign = groups.get("name") or "", groups.get("sign") or "="
    if "=" in sign or (groups.get("quote") and " " not in value):
        return True
    if name.lower().startswith("passw") and ":" not in sign:
        return not _AFTER_FLAG.fullmatch(value)
    if name.isupper() and found.string[found.end() : found.end() + 1] in ("", "\n"):
        return True
    return not (WORDS.fullmatch(value) or _ERROR_NAME.fullmatch(value))


def _spans(text: str) -> Iterator[tuple[int, int]]:
    lower = text.lower()
    for words, pattern in _PATTERNS:
        if any(word in lower for word in words):
            at = 0
            while found := pattern.search(text, at):
                start, at = found.span("secret")
                if _is_secret(found):
                    yield start, start + len(found["secret"].rstrip(",;)]}") or found["secret"])
                else:  # it may hold the next one's name
                    at = max(start, at - _LONGEST_REREAD)


def credentials_in(text: str) -> list[str]:
    return [text[start:end] for start, end in _spans(text)]


def without_credentials(text: str) -> str:
    parts, done = [], 0
    for start, end in sorted(_spans(text)):
        if start >= done:
            parts += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*parts, text[done:]])
