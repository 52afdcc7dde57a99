"""A Snapshot as the rules see it: each listing is read once, and missing data is never reported as a fault."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, TypeVar

from ..model.compat import override
from ..model.findings import Finding, Unknown
from ..model.kinds import EVENT, NODE, POD, Kind
from ..model.objects import Obj, condition, dig, grouped, is_deleting, name_of, namespace_of
from ..model.pods import gpu_requests, is_finished, total
from ..model.snapshot import Listing, Query, Selector, Snapshot

T = TypeVar("T")
_Events = dict[tuple[str, str, str], list[Obj]]  # by their object's kind, namespace and name; newest first
SETTLING = timedelta(minutes=15)  # a machine's boot and a driver's build together take less


@dataclass(frozen=True)
class Outlook:
    """The circumstances in which the rules run."""

    watching: bool = False  # on each pass of a wait, so little may be read
    overdue: bool = False  # a wait has timed out, so new objects get no grace period
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    whole: Callable[[Kind], bool] = lambda kind: True  # whether a listing leaves nothing out
    operands: bool = False  # saved files hold every pod in the GPU Operator's namespace, though not every pod
    namespaces: Sequence[str] = ()  # where to look, for a user who may not list across namespaces


class View(Snapshot):
    def __init__(self, source: Snapshot, outlook: Outlook | None = None) -> None:
        super().__init__()
        self.source = source
        self.outlook = outlook or Outlook()
        self.gaps: dict[Kind, Finding] = {}
        self.logs: dict[tuple[str, str, str], str] = {}
        self.unexamined: set[str] = set()  # what a rule left out at a limit, as "the logs of 12 more pods"
        self.found: dict[tuple[Kind, str, object], list[Obj]] = {}
        self._events: dict[str, _Events] = {}  # by the namespace that was listed
        self._remembered: dict[Any, Any] = {}

    @override
    def load(self, query: Query) -> Listing:
        return self.source.load(query)

    @override
    def find(self, kind: Kind, namespace: str = "", labels: Selector | None = None, name: str = "") -> list[Obj]:
        key = (kind, namespace, (name, *(labels or {}).items()))
        if key not in self.found:
            try:
                self.found[key] = self.source.find(kind, namespace, labels, name)
            except Unknown as gap:
                self.gaps.setdefault(kind, gap.findings[0])
                narrower = self.outlook.namespaces if kind.namespaced and not namespace else ()
                if not (readable := [each for each in narrower if self.source.knows(kind, each)]):
                    raise
                self.found[key] = [obj for each in readable for obj in self.source.find(kind, each, labels, name)]
        return self.found[key]

    @override
    def get(self, kind: Kind, name: str, namespace: str = "") -> Obj | None:
        return self.source.get(kind, name, namespace)

    @override
    def knows(self, kind: Kind, namespace: str = "", name: str = "") -> bool:
        return self.source.knows(kind, namespace, name)

    @override
    def serves(self, kind: Kind, namespace: str = "") -> bool:
        return self.source.serves(kind, namespace)

    @override
    def log(self, namespace: str, pod: str, container: str) -> str:
        if (namespace, pod, container) not in self.logs:
            earlier = "" if self.outlook.watching else self.source.previous_log(namespace, pod, container)
            self.logs[namespace, pod, container] = earlier + self.source.log(namespace, pod, container)
        return self.logs[namespace, pod, container]

    def seen(self, kind: Kind, namespace: str = "", labels: Selector | None = None) -> list[Obj]:
        """Return the objects that can be read, which may not be all."""
        try:
            return self.find(kind, namespace, labels)
        except Unknown:
            return []

    def one(self, kind: Kind, name: str, namespace: str = "") -> Obj | None:
        try:
            return self.get(kind, name, namespace)
        except Unknown:
            return None

    def whole(self, kind: Kind) -> bool:
        """Return whether the listing of a kind is complete, so that an object not in it does not exist."""
        return self.outlook.whole(kind) and self.knows(kind)

    def once(self, work: Callable[["View"], T]) -> T:
        return self.cached(work, lambda: work(self))

    def cached(self, key: Hashable, work: Callable[[], T]) -> T:
        """Return what `work` gave when this key first came. A key begins with the function that it belongs to."""
        if key not in self._remembered:
            self._remembered[key] = work()
        return self._remembered[key]

    def may_spend(self, budget: Hashable, subject: Hashable, most: int) -> bool:
        """Return whether a costly check may look at a subject, which it may for the first `most` that come."""
        subjects: set[Hashable] = self.cached((View.may_spend, budget), set)
        if len(subjects) < most:
            subjects.add(subject)
        return subject in subjects

    def lagging(self, finding: Finding, *objects: Obj | None) -> Finding:
        """Return the finding, lowered to a warning if any of the objects is so new that it may still be starting."""
        if not self.is_new(*objects):
            return finding
        why = "The object is new" if any(map(self._is_just_created, objects)) else "The node has just become Ready"
        next_step = f"{why}, and may only need time. Otherwise: {finding.next_step}"
        return replace(finding, severity="warning", next_step=next_step)

    def is_new(self, *objects: Obj | None) -> bool:
        """Return whether any of the objects may still be starting."""
        return not self.outlook.overdue and any(self._is_just_created(obj) or self.is_just_back(obj) for obj in objects)

    def is_just_back(self, obj: Obj | None) -> bool:
        """Return whether a node, or a pod's node, has just become Ready, as after a reboot. A wait ignores this."""
        if obj is None or self.outlook.watching or self.outlook.overdue:
            return False
        if obj.get("kind") == POD.name and self.source.has_listed(NODE):
            obj = self.nodes.get(dig(obj, "spec", "nodeName"), obj)
        ready = condition(obj, "Ready") if obj.get("kind") == NODE.name else None
        return self.is_within(SETTLING, dig(ready, "lastTransitionTime"))

    def is_within(self, span: timedelta, time: Any) -> bool:
        """Return whether a timestamp is known, and less than `span` ago."""
        with suppress(TypeError, ValueError):
            return self.outlook.now - datetime.fromisoformat(time) < span
        return False

    def is_long_deleted(self, obj: Obj) -> bool:
        """Return whether an object is still there longer after its deletion than a controller needs to remove it."""
        return is_deleting(obj) and not self.is_within(SETTLING, obj["metadata"]["deletionTimestamp"])

    def _is_just_created(self, obj: Obj | None) -> bool:
        return self.is_within(SETTLING, dig(obj, "metadata", "creationTimestamp"))

    @property
    def kinds(self) -> list[Kind]:
        """Return the kinds that have been listed."""
        return list(dict.fromkeys(kind for kind, _, _ in self.found))

    @cached_property
    def sees_pods(self) -> bool:
        """Return whether GPU usage can be counted. Saved files may hold only the operator's pods."""
        return self.whole(POD) or bool(self.gpu_pods)

    @property
    def sees_operands(self) -> bool:
        """Return whether a pod of the GPU Operator that is not listed does not exist."""
        return self.outlook.operands or self.whole(POD)

    @cached_property
    def nodes(self) -> dict[str, Obj]:
        return {name_of(node): node for node in self.seen(NODE)}

    @cached_property
    def gpu_pods(self) -> list[tuple[Obj, dict[str, int]]]:
        """Return every pod that asks for GPUs, and what it asks for."""
        return [(pod, asked) for pod in self.seen(POD) if (asked := gpu_requests(pod.get("spec") or {}))]

    @cached_property
    def unplaced(self) -> list[tuple[Obj, dict[str, int]]]:
        """Return the GPU pods that wait for a node, and what each asks for."""
        return [
            (pod, asked)
            for pod, asked in self.gpu_pods
            if not (dig(pod, "spec", "nodeName") or dig(pod, "spec", "schedulingGates"))
            and not (is_finished(pod) or is_deleting(pod))
        ]

    @cached_property
    def holders(self) -> dict[str, list[Obj]]:
        """Return the pods that hold GPUs, by node."""
        placed = (pod for pod, _ in self.gpu_pods if dig(pod, "spec", "nodeName") and not is_finished(pod))
        return grouped(placed, lambda pod: pod["spec"]["nodeName"])

    @cached_property
    def used(self) -> dict[str, dict[str, int]]:
        return {node: total(gpu_requests(pod["spec"]) for pod in pods) for node, pods in self.holders.items()}

    @cached_property
    def warnings(self) -> _Events:
        """Return all warning events. During a wait this is empty, to avoid a cluster-wide listing."""
        events = [] if self.outlook.watching else self.seen(EVENT)
        return _by_object(each for each in events if each.get("type") != "Normal")

    def events(self, obj: Obj, *reasons: str) -> list[Obj]:
        """Return an object's events with these reasons, newest first, without those of an earlier object of its name.

        A wait lists and watches the events of the object's namespace, so ask only about an object that looks wrong.
        """
        namespace = namespace_of(obj) if self.outlook.watching else ""
        if namespace not in self._events:
            self._events[namespace] = _by_object(self.seen(EVENT, namespace))
        uid = obj["metadata"].get("uid")
        return [
            event
            for event in self._events[namespace].get((obj["kind"], namespace_of(obj), name_of(obj)), ())
            if event.get("reason") in reasons and (not uid or dig(event, "involvedObject", "uid", default=uid) == uid)
        ]

    def warning(self, obj: Obj, *reasons: str) -> str:
        """Return the message of an object's newest warning event with one of these reasons."""
        found = (each.get("message") or "" for each in self.events(obj, *reasons) if each.get("type") != "Normal")
        return next(found, "")


def last_seen(event: Obj) -> str:
    """Return when an event last happened, if it says."""
    return str(dig(event, "series", "lastObservedTime") or event.get("lastTimestamp") or event.get("eventTime") or "")


def _by_object(events: Iterable[Obj]) -> _Events:
    by_object: _Events = {}
    for event in sorted(events, key=lambda e: e.get("lastTimestamp") or e.get("eventTime") or "", reverse=True):
        about = event.get("involvedObject") or {}
        key = (about.get("kind", ""), about.get("namespace") or namespace_of(event), about.get("name", ""))
        by_object.setdefault(key, []).append(event)
    return by_object
