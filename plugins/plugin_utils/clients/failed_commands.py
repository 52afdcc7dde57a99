"""What `oc`, `kubectl` and the gathering tools write in place of what they could not fetch."""

import re

_SERVER = r"Error from server(?! \(NotFound)|Unable to connect to the server|The connection to the server "
_REFUSED = re.compile(rf"{_SERVER}|error: You must be logged in")
_FAILED = re.compile(rf"\n(?:{_SERVER}|[Ee]rror: )")
_NO_LOG = re.compile(
    r"(?:Request log error|Create log request error|Error from server|unable to retrieve container logs)\b.*+\s*\Z"
    r"|(?:oc|kubectl)(?:\.exe)? : (?:[Ee]rror|Unable to connect|The connection to the server )"  # PowerShell's
)
# In a gathering tool's own log, where a line may start with its pod's name and the time.
_GATHER_STOPPED = re.compile(
    r"Unable to connect to the server|The connection to the server |You must be logged in| is forbidden: User "
    r"|gather never finished|gather did not start|gather output not downloaded|Disk usage exceeds"
)
_GATHER_ERROR = re.compile(r"Error from server|(?:^|(?<=\dZ )|(?<=POD )|(?<=OUT ))error: ")
# The tools ask for kinds, objects and previous logs that need not exist, and nothing that exec yields is read.
_ABSENT = r"\(NotFound\)|\(BadRequest\)|not found|doesn't have a resource type|could not find the requested resource"
_GATHER_HARMLESS = re.compile(
    rf"{_ABSENT}|pods/exec|error executing|cannot exec into|unable to upgrade connection"
    r"|errors occ?urred while gathering data"
)
_TRACED = re.compile(r"\++ (?:kubectl|oc) (\w+)")  # NVIDIA's script traces each command before its errors
_SKIPPED = "skipping gathering "  # starts each entry in `oc adm inspect`'s list of errors


def starts_refused(text: str) -> bool:
    """Return whether text starts with the server's refusal, or a failure to reach it."""
    return bool(_REFUSED.match(text.lstrip()))


def shows_failure(text: str) -> bool:
    """Return whether the saved output of commands has the error of one, other than for an object that is absent."""
    return bool(_FAILED.search(f"\n{text}"))


def is_no_log(text: str) -> bool:
    """Return whether a saved log is only the error of the command that was to fetch it."""
    return bool(_NO_LOG.match(text))


def is_only_refusals(text: str) -> bool:
    """Return whether each line of a saved log is a refusal, which either `oc logs` or the container may have met."""
    return bool(text.strip()) and all(map(starts_refused, text.strip().splitlines()))


def gathering_failed(log: str) -> bool:
    """Return whether a gathering tool's own log has an error that is not known to be harmless."""
    command = ""
    for line in log.splitlines():
        command = traced[1] if (traced := _TRACED.match(line)) else command
        start, *skipped = line.split(_SKIPPED)
        if _GATHER_STOPPED.search(line) and "pods/exec" not in line:
            return True
        if command not in ("exec", "cp") and _GATHER_ERROR.search(start) and not _GATHER_HARMLESS.search(start):
            return True
        if not all(re.search(_ABSENT, each) for each in skipped):
            return True
    return False
