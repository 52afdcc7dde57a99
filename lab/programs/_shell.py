"""Runs a container's `sh -c SCRIPT` in a real shell, among stand-ins for the image's programs.

The stand-ins lie under a temporary root. Their paths in the image are rewritten to it wherever the command or PATH
names them, and back again in the log. This is no sandbox: any other absolute path is the host's.
"""

import contextlib
import functools
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
import weakref
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from lab.objects import dig, name_of
from lab.programs import Process, State, exited, running

Tools = Mapping[str, str]  # a program's path in the image: its text, in sh
PATH = "/usr/local/bin:/usr/bin:/bin"
_UTILITIES = (
    "awk basename cat cut date dirname echo env expr false grep head ls printf sed seq sleep sort tail tee test "
    "timeout tr true uniq wc xargs"
)
_FOLDERS = ("/cuda-samples", "/usr/local/nvidia/bin", "/opt/nccl-tests/build")


def argv(process: Process) -> list[str]:
    return [*process.container.get("command", []), *process.container.get("args", [])]


def is_script(process: Process) -> bool:
    words = argv(process)
    return len(words) > 2 and bool(re.fullmatch(r"(/usr)?(/bin/)?(ba)?sh -\w*c", " ".join(words[:2])))


def answer(code: int, lines: Iterable[str]) -> str:
    """The sh that prints these lines and exits."""
    return f"printf '%s\\n' {shlex.quote(chr(10).join(lines))}; exit {code}"


def run(process: Process, tools: Callable[[], Tools], image_env: Mapping[str, str] | None = None) -> State:
    """Start the script once, and say how it stands."""
    if "shell" not in process.memory:
        process.memory["shell"] = _Shell(process, tools(), image_env or {})
    state: State = process.memory["shell"].state()
    if state.exit_code is None:
        process.kubelet.wake_in((time.monotonic() - process.memory["shell"].started) / 4)
    return state


@functools.cache
def _programs() -> dict[str, str]:
    busybox = shutil.which("busybox")
    found = {name: shutil.which(name) or busybox for name in _UTILITIES.split()}
    return {"sh": busybox or "/bin/sh", **{name: path for name, path in found.items() if path}}


def _environment(process: Process) -> dict[str, str]:
    env: dict[str, str] = {}
    for entry in process.container.get("env") or []:
        field = dig(entry, "valueFrom", "fieldRef", "fieldPath")
        given = dig(process.pod, *field.split("."), default="") if field else _expand(entry.get("value", ""), env)
        env[entry["name"]] = str(given)
    return env


def _expand(text: str, env: Mapping[str, str]) -> str:
    """The kubelet replaces `$(NAME)` where the container has that variable, and `$$` with `$`."""
    return re.sub(r"\$\$|\$\(([^)]*)\)", lambda found: "$" if found[1] is None else env.get(found[1], found[0]), text)


def _stop(child: "subprocess.Popen[bytes]", root: str) -> None:
    if child.poll() is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
    shutil.rmtree(root, ignore_errors=True)


class _Shell:
    """It is killed when the container's memory is dropped."""

    def __init__(self, process: Process, tools: Tools, image_env: Mapping[str, str]) -> None:
        self.started = time.monotonic()
        self._root = root = tempfile.mkdtemp(prefix="lab-container-")
        self._ended: State | None = None
        Path(root, "usr/bin").mkdir(parents=True)
        Path(root, "bin").symlink_to("usr/bin")
        for name, program in _programs().items():
            Path(root, "usr/bin", name).symlink_to(program)
        for path, text in tools.items():
            Path(root + path).parent.mkdir(parents=True, exist_ok=True)
            Path(root + path).write_text(f"#!/bin/sh\n{text}\n")
            Path(root + path).chmod(0o755)
        own = _environment(process)
        env = {"PATH": PATH, "HOSTNAME": name_of(process.pod), **image_env, **own}
        env["PATH"] = ":".join(root + folder for folder in env["PATH"].split(":"))
        moved = re.compile(rf"(?<![\w/.])({'|'.join(map(re.escape, [*_FOLDERS, *tools]))})\b")
        words = [moved.sub(lambda found: root + found[0], _expand(word, own)) for word in argv(process)[1:]]
        with Path(root, "log").open("wb") as log:
            self._child = subprocess.Popen(
                ["sh", *words],
                executable=_programs()["sh"],
                env=env,
                cwd=root,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._close = weakref.finalize(self, _stop, self._child, root)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(0.2)  # most scripts end at once, which saves the kubelet a pass

    def state(self) -> State:
        if self._ended is None:
            code = self._child.poll()
            log = Path(self._root, "log").read_text(errors="replace").replace(self._root, "").splitlines()
            if code is None:
                return running(*log)
            self._ended = exited(code if code >= 0 else 128 - code, *log)
            self._close()
        return self._ended
