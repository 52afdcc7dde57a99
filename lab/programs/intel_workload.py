"""A container that holds Intel GPUs. It is given devices by the plugin's policy, whatever its image.

In a base image (busybox, ubi, alpine, ubuntu, debian) or an ffmpeg image, its command really runs, in this machine's
shell with a few ordinary tools, and with /dev/dri and /sys pointed at the tree of `lab.drm`. So a script that probes
properly works, and one that assumes card0 or renderD128 fails. This is no sandbox: run only scripts that you trust.
`ffmpeg` only opens the render node that it is told, or renderD128. `sleep` holds back the rest of the log.
"""

import re
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from weakref import WeakKeyDictionary

from lab.drm import INTEL, Card, cards, lay_out
from lab.objects import dig
from lab.programs import Process, State, exited, running, waiting
from lab.programs.intel_plugin import PLUGIN, PREFIX, Offer

FAULTS = {"intel-wrong-gpu": "a container is handed the node's first Intel GPU, whatever the allow and deny lists say"}
DELAYS = {"intel-workload": 0.1}

_IMAGES = r"busybox|alpine|ubuntu|debian|ubi\d*(-minimal|-micro)?|.*ffmpeg.*"
_TOOLS = (
    "awk basename cat cut dirname echo env expr false find grep head id ls od printf readlink realpath sed seq sh "
    "sort stat tail test tr true uniq wc xargs"
)
_SLEEP = """#!/bin/sh
printf '\\0%s\\0' "$1"
echo >> "$HOME/sleeps"
[ "$(wc -l < "$HOME/sleeps")" -lt 20 ] || { printf '\\0inf\\0'; kill -KILL 0; }
"""
_FFMPEG = """#!/bin/sh
node=$(echo "$*" | grep -o "$HOME/dev/dri/[A-Za-z0-9]*" | head -n 1)
node=${node:-$HOME/dev/dri/renderD128}
[ -c "$node" ] || { echo "No VA display found for device $node."; echo "Device creation failed: -22."; exit 234; }
echo "Initialised VAAPI connection on $node"
"""
# For each kubelet, by pod UID and container: the resource names and device ids that it was given.
_held: WeakKeyDictionary[object, dict[tuple[str, str], list[tuple[str, str]]]] = WeakKeyDictionary()


def give_gpus(process: Process) -> State | None:
    """Put the container's cards, if it holds any, in `memory["given"]`. Gives a state while it must wait for them."""
    if process.holds(PREFIX) and "given" not in process.memory:
        offer = process.host.get(PLUGIN)
        if not offer or not process.holds(PREFIX).keys() <= offer.devices.keys():
            return waiting("ContainerCreating")
        process.memory.update(given=_allocate(process, offer), by_path=offer.by_path)
    return None


def run(process: Process) -> State | None:
    if not process.holds(PREFIX):
        return None
    if held_back := give_gpus(process):
        return held_back
    if not process.command or not re.fullmatch(_IMAGES, process.image_name):
        return None
    if "result" not in process.memory:
        process.memory.update(result=_execute(process), since=time.monotonic())
    code, output = process.memory["result"]
    texts, pauses = output.split("\0")[::2], output.split("\0")[1::2]
    left = time.monotonic() - process.memory["since"]
    for done, pause in enumerate(pauses, 1):
        left -= float(pause.rstrip("smhd")) * {"m": 60, "h": 3600, "d": 86400}.get(pause[-1], 1)
        if left < 0:
            process.kubelet.wake_in(-left)
            return running(*"".join(texts[:done]).splitlines())
    log = "".join(texts).splitlines()
    return exited(code, *log) if process.elapsed("intel-workload") else running(*log)


def _allocate(process: Process, offer: Offer) -> list[Card]:
    held = _held.setdefault(process.kubelet, {})
    key = process.pod["metadata"]["uid"], process.name
    if key not in held:
        alive = {p["metadata"]["uid"] for p in process.neighbours if p["status"]["phase"] in ("Pending", "Running")}
        # A pod's later containers may reuse the devices of its init containers.
        inits = {(key[0], init["name"]) for init in process.pod["spec"].get("initContainers", [])}
        taken = {
            device for other, devices in held.items() if other[0] in alive and other not in inits for device in devices
        }
        held[key] = [
            (name, device)
            for name, count in process.holds(PREFIX).items()
            for device in offer.choose([one for one in offer.devices[name] if (name, one) not in taken], count)
        ]
    if process.fault("broken-gpu"):
        return []
    if process.fault("intel-wrong-gpu"):
        return [card for card in cards(process.hardware) if card.gpu.vendor == INTEL][:1]
    return [card for name, device in held[key] for card in offer.devices[name].get(device, [])]


def environment(process: Process) -> dict[str, str]:
    return {
        entry["name"]: str(dig(process.pod, *path.split("."))) if path else entry.get("value", "")
        for entry in process.container.get("env", [])
        for path in [dig(entry, "valueFrom", "fieldRef", "fieldPath")]
    }


def words_of(process: Process) -> list[str]:
    """The command and its arguments, with `$(NAME)` expanded as the kubelet does."""
    env = environment(process)
    return [
        re.sub(r"\$\$|\$\((\w+)\)", lambda found: env.get(found[1], found[0]) if found[1] else "$", word)
        for word in process.container.get("command", []) + process.container.get("args", [])
    ]


def _execute(process: Process) -> tuple[int, str]:
    env, words = environment(process), words_of(process)
    ffmpeg, bash = "ffmpeg" in process.image_name, process.image_name not in ("busybox", "alpine")
    if ffmpeg and "command" not in process.container:
        words.insert(0, "ffmpeg")
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        on_node = cards(process.hardware, process.kubelet.lab.faults)
        lay_out(root, on_node, process.memory["given"], process.memory["by_path"])
        _install(
            root / "bin", _TOOLS.split() + ["bash"] * bash, {"sleep": _SLEEP} | ({"ffmpeg": _FFMPEG} if ffmpeg else {})
        )
        (root / "dev").mkdir(exist_ok=True)

        def inside(text: str) -> str:
            return re.sub(r"(?<![\w/.])/(?=(dev/dri|dev/termination-log|sys)\b)", f"{root}/", text)

        try:
            done = subprocess.run(
                ["/bin/sh", "-c", shlex.join([Path(words[0]).name, *map(inside, words[1:])])],
                env={
                    **{name: inside(value) for name, value in env.items()},
                    "PATH": str(root / "bin"),
                    "HOME": str(root),
                },
                cwd=root,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                start_new_session=True,
                timeout=20,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return 0, "\0inf\0"
        return done.returncode, done.stdout.replace(str(root), "")


def _install(folder: Path, tools: list[str], scripts: dict[str, str]) -> None:
    folder.mkdir()
    for path in filter(None, map(shutil.which, tools)):
        (folder / Path(path).name).symlink_to(path)
    for name, text in scripts.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
