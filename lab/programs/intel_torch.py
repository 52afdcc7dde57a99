"""Intel's PyTorch image. The script of `python3 -c SCRIPT` really runs, against the small `torch` in `_torch`.

That `torch` counts only the container's Arc, Data Center and Core Ultra GPUs. Like the real one, it leaves out an
integrated GPU when it has a discrete one. This is no sandbox: run only scripts that you trust.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from lab.drm import Card
from lab.programs import Process, State, exited, intel_workload, running

FAULTS = {"intel-compute-fails": "PyTorch loses a container's last Intel GPU when it computes on it"}
DELAYS = {"intel-torch": 0.1}

IMAGE = "docker.io/intel/intel-extension-for-pytorch:2.8.10-xpu"
# How PCI device ids start.
_DISCRETE = ("569", "56a", "56b", "e2", "56c", "0bd", "0b6")  # Arc A (three), Arc B, Flex, Max (two)
_INTEGRATED = ("7d", "64", "b0")  # Core Ultra: Meteor and Arrow Lake, Lunar Lake, Panther Lake
_PACKAGES = str(Path(__file__).with_name("_torch"))
# `-I` ignores PYTHONPATH, so this puts the package on the path and then runs the script.
_START = (
    "import sys; sys.path.append(sys.argv.pop(1)); "
    "exec(compile(sys.argv.pop(1), '<string>', 'exec'), {'__name__': '__main__'})"
)


def run(process: Process) -> State | None:
    if process.image_name != "intel-extension-for-pytorch":
        return None
    words = intel_workload.words_of(process)
    if len(words) < 3 or not re.fullmatch(r"(\S*/)?python3?", words[0]) or words[1] != "-c":
        return None
    if held_back := intel_workload.give_gpus(process):
        return held_back
    if "result" not in process.memory:
        process.memory["result"] = _execute(process, words[2:])
    code, output = process.memory["result"]
    log = output.replace(_PACKAGES, "/usr/local/lib/python3/dist-packages").splitlines()
    return exited(code, *log) if code is not None and process.elapsed("intel-torch") else running(*log)


def _names(given: list[Card]) -> list[str]:
    gpus = [card.gpu for card in sorted(set(given), key=lambda card: card.address)]  # shares of a card count once
    discrete = [gpu for gpu in gpus if gpu.device.startswith(_DISCRETE)]
    return [
        f"Intel(R) {gpu.product.replace('Arc', 'Arc(TM)').removesuffix('Graphics')}".rstrip() + " Graphics"
        for gpu in discrete or [gpu for gpu in gpus if gpu.device.startswith(_INTEGRATED)]
    ]


def _execute(process: Process, arguments: list[str]) -> tuple[int | None, str]:
    """The exit code and the output. A script that outlasts 20 seconds has no code, and seems to run for ever."""
    names = _names(process.memory.get("given", []))
    lost = len(names) - 1 if process.fault("intel-compute-fails") else -1
    env = intel_workload.environment(process) | {"LAB_XPU_NAMES": json.dumps(names), "LAB_XPU_LOST": str(lost)}
    with tempfile.TemporaryDirectory() as folder:
        try:
            done = subprocess.run(
                [sys.executable, "-I", "-S", "-B", "-c", _START, _PACKAGES, *arguments],
                env=env,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=20,
                check=False,
            )
        except subprocess.TimeoutExpired as late:
            return None, (late.stdout or b"").decode(errors="replace")
    return 128 - done.returncode if done.returncode < 0 else done.returncode, done.stdout.decode(errors="replace")
