"""What a Ready controller has logged about one object that waits for it, where nothing else says why."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from ...hardware.clouds import is_nvidia_type
from ...model.findings import Finding
from ...model.kinds import POD
from ...model.objects import Obj, dig, grouped, name_of, namespace_of
from ...model.pods import is_ready
from .. import causes
from ..context.facts import facts_of
from ..parts import any_part, node_of
from ..view import View
from .clues import running_log

_REPLICAS = 3  # whose logs are read, since only the leader works
_WORD = re.compile(r"[\w.-]*\w")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?=(\.\d+)?Z)")
_KLOG_TIME = re.compile(r"[IWEF](\d\d)(\d\d) (\d\d:\d\d:\d\d)")  # it has no year
_Key = tuple[str, str, str]  # a namespace, a pod and a container


@dataclass(frozen=True, eq=False)
class Controller:
    name: str
    pods: str  # a pattern for the start of its pods' names
    table: causes.Table
    containers: str = ""  # a pattern for those that are read
    by: tuple[str, ...] = ("namespace", "name")  # what its lines give of an object
    faults: str = r"(?i)error|fail|panic|^E\d{4} "  # a pattern for the lines that may count
    # Patterns for lines that name no waiting object, and count always, or if they speak of GPUs.
    general: str = ""
    of_gpus: str = ""
    per_node: bool = False  # only its pod on the waiting pod's node is read


KARPENTER = Controller(
    "Karpenter",
    r"(.*-)?karpenter",
    causes.AUTOSCALER_LOG,
    general=r"(?i)^(?!.*nodeclaim).*(VcpuLimitExceeded|MaxSpotInstanceCountExceeded)",  # as older releases log it
    of_gpus="failed launching nodeclaim|failed to create instance|ignoring nodepool, not ready"
    "|skipping, (nodepool requirements filtered|no resolved instance types|unable to resolve instance types)",
)
AUTOSCALER = Controller(
    "the cluster autoscaler",
    r"(.*-)?cluster-autoscaler(?!-operator)",
    causes.AUTOSCALER_LOG,
    faults="can't be scheduled on",
    of_gpus="Disabling scale-up for|Skipping node group|Failed to scale up",
)
MACHINE_API = Controller("the Machine API", "machine-api-controllers", causes.MACHINE_LOG, "^machine-con", ("name",))
CATALOG = Controller("OLM's catalog operator", "catalog-operator", causes.OLM_LOG, by=("namespace",))  # resolved as one
OLM = Controller("OLM's operator", "olm-operator", causes.OLM_LOG)
KUEUE = Controller("Kueue", r"(.*-)?kueue-controller-manager", causes.UNEXPLAINED)
NFD_MASTER = Controller("NFD's master", r"(.*-)?(nfd|node-feature-discovery)-master", causes.NFD_LOG)
GPU_OPERATOR = Controller("the GPU Operator", r"(nvidia-)?gpu-operator(?!-node-feature)", causes.UNEXPLAINED)
HAMI = Controller(
    "HAMi's device plugin",
    r"(.*-)?hami-(\w+-)?device-plugin",
    causes.HAMI_LOG,
    "device-plugin",
    general="failed to find device with id|MIG configuration applied",
    per_node=True,
)
HAMI_SCHEDULER = Controller(
    "HAMi's scheduler",
    r"(.*-)?hami-(\w+-)?scheduler",
    causes.HAMI_SCHEDULER,
    "extender",
    faults=r"Card[A-Z]|NodeUnfitPod|NodeInsuff|NotFit|card (Insuff|\w+ mismatch)|nums cannot exceed|exclusive|core=0",
)
_ALL = (KARPENTER, AUTOSCALER, MACHINE_API, CATALOG, OLM, KUEUE, NFD_MASTER, GPU_OPERATOR, HAMI, HAMI_SCHEDULER)
_NAMES = re.compile("|".join(f"(?P<c{index}>{each.pods})(?=-|$)" for index, each in enumerate(_ALL)))


class _Log:
    """The lines of one container's log that may count, indexed by their words."""

    def __init__(self, controller: Controller, text: str) -> None:
        self.text, self.lines = text, causes.lines_of(text)
        self.by_word: dict[str, set[int]] = {}
        self.general: set[int] = set()
        self.used: set[int] = set()
        for at, line in enumerate(self.lines):
            for word in _WORD.findall(line) if re.search(controller.faults, line) else ():
                self.by_word.setdefault(word, set()).add(at)
            of_gpus = controller.of_gpus and re.search(controller.of_gpus, line) and speaks_of_gpus(line)
            if of_gpus or (controller.general and re.search(controller.general, line)):
                self.general.add(at)

    def naming(self, names: list[str]) -> set[int]:
        return set.intersection(*(self.by_word.get(name, set()) for name in names))

    def since(self, time: str, now: datetime, places: set[int]) -> set[int]:
        """Return the lines that are not dated before a time."""
        return {at for at in places if not (dated := _date_of(self.lines[at], now)) or dated >= time[:19]}

    def excerpt(self, places: set[int]) -> str:
        return "\n".join(self.lines[at] for at in sorted(places))


def _date_of(line: str, now: datetime) -> str:
    """Return when a line was logged, or an empty string. With no year, that is the latest date that it can be."""
    if klog := _KLOG_TIME.match(line):
        latest = now + timedelta(days=1)  # in any time zone
        year = latest.year - ((int(klog[1]), int(klog[2])) > (latest.month, latest.day))
        return f"{year}-{klog[1]}-{klog[2]}T{klog[3]}"
    return dated[0] if (dated := _TIME.search(line)) else ""


def speaks_of_gpus(line: str) -> bool:
    """Return whether a line has GPUs or a GPU machine type in it, also as a pool's name spells one."""
    names = (name for word in _WORD.findall(line) for name in (word, ".".join(word.split("-")[:2])))
    return "gpu" in line.lower() or any(map(is_nvidia_type, names))


def controller_of(pod: Obj) -> Controller | None:
    found = _NAMES.match(name_of(pod))
    return _ALL[int(found.lastgroup[1:])] if found and found.lastgroup else None


def _pods(view: View) -> dict[tuple[Controller, str], list[Obj]]:
    ready = ((each, pod) for pod in view.seen(POD) if (each := controller_of(pod)) and is_ready(pod))
    by_post = grouped(ready, lambda pair: (pair[0], node_of(pair[1]) if pair[0].per_node else ""))
    return {post: [pod for _, pod in pairs[:_REPLICAS]] for post, pairs in by_post.items()}


def _indexed(_: View) -> dict[_Key, _Log]:
    return {}


def _logs(view: View, controller: Controller, node: str) -> Iterator[tuple[Obj, _Key, _Log]]:
    logs = view.once(_indexed)
    for pod in view.once(_pods).get((controller, node), ()):
        for container in dig(pod, "spec", "containers", default=()):
            key = (namespace_of(pod), name_of(pod), container["name"])
            if re.search(controller.containers, key[2]):
                if key not in logs:
                    logs[key] = _Log(controller, running_log(view, key))
                yield pod, key, logs[key]


def quoted_pods(view: View) -> set[tuple[str, str]]:
    """Return the namespace and name of each controller's pod whose log has explained a finding."""
    return {key[:2] for key, log in view.once(_indexed).items() if log.used}


def _sighting(view: View, controller: Controller, obj: Obj, named: bool, facts: causes.Facts) -> causes.Sighting | None:
    names = list(filter(None, (obj["metadata"].get(key) for key in controller.by)))
    born = str(dig(obj, "metadata", "creationTimestamp", default=""))
    for pod, key, log in _logs(view, controller, node_of(obj) if controller.per_node else "") if names else ():
        places = log.since(born, view.outlook.now, log.naming(names) if named else log.general)
        if not places:
            continue
        if seen := causes.recognised(log.excerpt(places), controller.table, {**facts_of(view, pod, key[2]), **facts}):
            log.used |= places
            # A snapshot saves this. The rest of an add-on's log is about users' other workloads.
            view.logs[key] = view.logs.get(key, log.text) if any_part(pod) else log.excerpt(log.used)
            return seen
    return None


def explained(
    view: View, finding: Finding, obj: Obj, *controllers: Controller, facts: causes.Facts | None = None
) -> Finding | None:
    """Return a finding with the cause that a controller logs for its object, if any. A wait reads no such log.

    Lines that name the object come before those that only may be about it.
    """
    for named in () if view.outlook.watching else (True, False):
        for controller in controllers:
            if seen := _sighting(view, controller, obj, named, facts or {}):
                how = "says why" if named else "has a fault that does not name it, and is most likely the reason"
                return seen.explaining(
                    replace(finding, message=f"{finding.message} The log of {controller.name} {how}.")
                )
    return None
