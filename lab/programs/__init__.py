"""What containers do. The kubelet asks each module here in turn; a container that none claims gets `ordinary`.

A module has `run(process) -> State | None`, giving None for a container that is not its own, and may have `FAULTS`
and `DELAYS` as a stand-in does. `run` is asked again and again while the container lives, and must not sleep.
A ready DaemonSet pod is asked again only when its node, a pod on that node or a fault changes, or while it waits
for a delay.
"""

import functools
import importlib
import pkgutil
import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from lab.api import Obj
from lab.cache import Cache
from lab.gpu_faults import Fault
from lab.gpus import Card, Device
from lab.hardware import Hardware, hardware_of
from lab.objects import dig, env_of
from lab.standin import Controller

ONE_EACH = "one-each"  # a device plugin provides this: the resources of which a container may ask for only one


@dataclass(frozen=True)
class State:
    log: tuple[str, ...] = ()  # all of it so far
    exit_code: int | None = None
    ready: bool = True
    waiting: tuple[str, str] | None = None  # reason and message
    devices: Mapping[str, int] = field(default_factory=dict)  # what a device plugin registers with the kubelet
    provides: Mapping[str, Any] = field(default_factory=dict)  # what others on the node see in `Process.host`


def running(
    *log: str, ready: bool = True, devices: Mapping[str, int] | None = None, provides: Mapping[str, Any] | None = None
) -> State:
    return State(log, ready=ready, devices=devices or {}, provides=provides or {})


def exited(code: int, *log: str) -> State:
    return State(log, code, ready=False)


def waiting(reason: str, message: str = "") -> State:
    return State(ready=False, waiting=(reason, message))


def pull_failed(error: str) -> State:
    return waiting("ImagePullBackOff", error)


@dataclass
class Process:
    """One container of one pod, and all that it can see."""

    kubelet: Controller
    pod: Obj
    container: Obj
    node: Obj
    neighbours: list[Obj]  # every pod on the node
    host: Mapping[str, Any]  # what the node's running containers provide
    memory: dict[str, Any]  # the container's own; lost when it restarts
    boot: dict[str, Any]  # the node's, as its loaded modules; lost when it reboots, which the key `reboot` asks for
    given: tuple[Device, ...]  # its NVIDIA devices, one entry for each unit
    gpu_faults: tuple[Fault, ...]  # of the node's last GPU

    @property
    def kube(self) -> Cache:
        return self.kubelet.kube

    @property
    def hardware(self) -> Hardware:
        return hardware_of(self.node)

    @property
    def name(self) -> str:
        return self.container["name"]

    @property
    def namespace(self) -> str:
        return self.pod["metadata"]["namespace"]

    @property
    def image(self) -> str:
        return self.container["image"]

    @property
    def image_name(self) -> str:
        """`driver` for `nvcr.io/nvidia/driver:580`, so that a mirrored image is still the same program."""
        return self.image.partition("@")[0].rpartition("/")[2].partition(":")[0]

    @property
    def image_tag(self) -> str:
        return self.image.partition("@")[0].rpartition("/")[2].partition(":")[2]

    @property
    def command(self) -> str:
        return " ".join([*self.container.get("command", []), *self.container.get("args", [])])

    @property
    def env(self) -> dict[str, str]:
        return env_of(self.container)

    def holds(self, prefix: str) -> dict[str, int]:
        """The container's devices whose resource names start so."""
        return {name: count for name, count in devices_of(self.container).items() if name.startswith(prefix)}

    def config_map(self, volume: str) -> dict[str, str]:
        """The files in one of the pod's ConfigMap volumes, as they are now."""
        sources = [
            v["configMap"] for v in self.pod["spec"].get("volumes", []) if v["name"] == volume and "configMap" in v
        ]
        return dig(sources and self.kube.get("v1", "ConfigMap", sources[0]["name"], self.namespace), "data", default={})

    def fault(self, name: str) -> bool:
        return self.kubelet.fault(name)

    def faults_of(self, card: Card) -> tuple[Fault, ...]:
        return self.gpu_faults if card.last else ()

    def elapsed(self, delay: str, *key: Hashable) -> bool:
        return self.kubelet.elapsed(delay, self.pod["metadata"]["uid"], self.name, boot_of(self.node), *key)


def boot_of(node: Obj) -> str:
    return dig(node, "status", "nodeInfo", "bootID", default="")


def devices_of(container: Obj) -> dict[str, int]:
    limits = dig(container, "resources", "limits", default={})
    return {name: count for name, text in limits.items() if "/" in name and (count := int(text.replace("k", "000")))}


def gpu_pods(pods: list[Obj]) -> list[Obj]:
    """Those of the pods that hold an NVIDIA device now."""
    alive = [pod for pod in pods if pod["status"].get("phase") == "Running"]
    return [
        p
        for p in alive
        if any(name.startswith("nvidia.com/") for c in p["spec"]["containers"] for name in devices_of(c))
    ]


@functools.cache
def modules() -> list[ModuleType]:
    names = [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]
    return [importlib.import_module(f"{__name__}.{name}") for name in names]


def state_of(process: Process) -> State:
    if not re.fullmatch(
        r"[a-zA-Z0-9][\w.:-]*(/[a-z0-9][a-z0-9._-]*)*(:\w[\w.-]*)?(@sha256:[0-9a-f]{64})?", process.image
    ):
        problem = f'couldn\'t parse image name "{process.image}": invalid reference format'
        return waiting("InvalidImageName", f'Failed to apply default image tag "{process.image}": {problem}')
    registry = process.image.partition("/")[0]
    if registry.endswith(".invalid"):
        return pull_failed(f"pinging container registry {registry}: dial tcp: lookup {registry}: no such host")
    return next((state for module in modules() if (state := module.run(process))), None) or ordinary(process)


def ordinary(process: Process) -> State:
    """Runs for ever, unless its command plainly exits or it is an init container."""
    script = re.sub(r"^(\S*/)?(ba)?sh -\w*c ", "", process.command).strip()
    if found := re.fullmatch(r"exit (\d+)", script):
        return exited(int(found[1]))
    if script in ("true", "false", "/bin/true", "/bin/false"):
        return exited(int(script.endswith("false")))
    if re.fullmatch(r"echo [^;&|\n]*", script):
        return exited(0, script[5:].strip("'\""))
    if process.container in process.pod["spec"].get("initContainers", []) and "restartPolicy" not in process.container:
        return exited(0)
    return running()
