"""Teardown's deletions: objects with our label, then namespaces of ours that hold nothing of anybody else's."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ..model.earlier import BEFORE
from ..model.findings import Finding, info
from ..model.kinds import CONFIG_MAP, NAMESPACE, Kind
from ..model.labels import KUEUE_MANAGED, MONITORED, OURS, is_original, is_ours
from ..model.objects import Obj, annotations_of, condition, dig, is_deleting, labels_of, name_of, namespace_of, ref
from ..model.releases import RELEASE
from ..model.steps import Delete, Need, Step, Waiting
from ..model.text import counted, some
from ..spec import record
from . import adoption
from .namespace_contents import reason_to_stay
from .platform import NODES
from .world import World

LEFT = "left-in-place"
NOT_MADE_BY_US = "it has gpuready's label, but gpuready did not make it"
_GIVEN_LABELS = {*MONITORED, "pod-security.kubernetes.io/enforce"}  # what an operator's namespace gets


def left_in_place(obj: Obj, why: str) -> Finding:
    """Return the finding by which a component's `removal` keeps a managed object, and its namespace."""
    return info(LEFT, ref(obj), f"{ref(obj)} stays: {why}.")


@dataclass
class Ledger:
    spared: set[str] = field(default_factory=set)
    going: set[str] = field(default_factory=set)  # what a preview must take as gone already
    out_of_reach: set[Kind] = field(default_factory=set)  # kinds that a run can do without, and this user cannot delete

    def noting(self, steps: Iterable[Step]) -> Iterator[Step]:
        for step in steps:
            if isinstance(step, Finding) and step.id == LEFT:
                self.spared.add(step.object)
            elif isinstance(step, Delete):
                self.going.add(ref(step.obj))
            yield step

    def takes(self, obj: Obj) -> bool:
        """Return whether teardown removes it, by itself or with a Helm release.

        Helm keeps a release in labelled Secrets.
        """
        notes, labels = annotations_of(obj), labels_of(obj)
        name = labels.get("name", "") if labels.get("owner") == "helm" else notes.get("meta.helm.sh/release-name", "")
        release = RELEASE.new(name, notes.get("meta.helm.sh/release-namespace") or namespace_of(obj))
        return is_original(obj) or is_deleting(obj) or not self.going.isdisjoint((ref(obj), ref(release)))

    def summary(self) -> str:
        but = f", but for {counted(len(self.spared), 'object')} named above" if self.spared else ""
        return f"Everything that gpuready made is gone{but}. Operators' CRDs stay."


def deleting(kind: Kind, objects: Iterable[Obj]) -> Iterator[Step]:
    for obj in objects:
        yield Delete(kind, obj)
        held = dig(obj, "metadata", "finalizers")
        why = f"waits for {some(held)}" if held else dig(condition(obj, "NamespaceContentRemaining"), "message")
        yield Waiting(ref(obj), f"being deleted: {why}" if why else "being deleted")


def _copies(ledger: Ledger, found: Iterable[Obj]) -> Iterator[Step]:
    """Report the objects that have our label and are not ours. What a controller made goes with its owner."""
    for obj in found:
        derived = dig(obj, "metadata", "ownerReferences") or "olm.copiedFrom" in labels_of(obj)
        if not (derived or ledger.takes(obj)):
            yield from ledger.noting([left_in_place(obj, NOT_MADE_BY_US)])


def labelled(ledger: Ledger, needs: Sequence[Need], world: World) -> Iterator[Step]:
    """Delete the managed objects of each kind, one kind after another."""
    the_record = ref(CONFIG_MAP.new(record.NAME, world.platform.home))
    for kind, where in dict.fromkeys((need.kind, need.namespace) for need in needs if need.kind != NAMESPACE):
        if kind in ledger.out_of_reach:
            staying = world.cluster.find(kind, where, OURS) if world.cluster.knows(kind, where) else []
            yield from ledger.noting(left_in_place(obj, "this user may not delete it") for obj in staying)
            continue
        found = world.source(kind.api).find(kind, where, OURS)
        yield from _copies(ledger, found)
        if doomed := [obj for obj in found if is_original(obj) and ref(obj) not in (*ledger.spared, the_record)]:
            yield from deleting(kind, doomed)
            if not world.run.preview:
                return


def namespaces(ledger: Ledger, world: World) -> Iterator[Step]:
    if NODES in world.platform.traits:
        found = world.cluster.find(NAMESPACE, labels=OURS)
        yield from _copies(ledger, found)
        yield from _adopted_namespaces(ledger, world)
        own = [each for each in found if is_ours(each) and name_of(each) != world.platform.home]
        yield from _namespaces(ledger, world, own)


def _adopted_namespaces(ledger: Ledger, world: World) -> Iterator[Step]:
    """Put back the labels of other people's namespaces, unless something of ours stays there and needs them."""
    for each in (each for each in world.cluster.find(NAMESPACE) if not is_ours(each)):
        name, noted = name_of(each), BEFORE in annotations_of(each)
        if adoption.is_changed(each, "metadata", "labels", KUEUE_MANAGED):
            if not world.run.preview:  # the queues' removal has taken it off wherever no other queue is left
                yield from adoption.restore(world, NAMESPACE, each, unless="the namespace may have other queues")
        elif noted or (labels_of(each).keys() & _GIVEN_LABELS and name not in world.spec.section("teams")):
            staying = sorted(subject for subject in ledger.spared if f" {name}/" in subject)
            yield from adoption.restore(world, NAMESPACE, each, f"they serve {some(staying)}" if staying else "")


def home(ledger: Ledger, world: World) -> Iterator[Step]:
    kept = world.cluster.get(CONFIG_MAP, record.NAME, world.platform.home)
    yield from deleting(CONFIG_MAP, filter(None, [kept]))
    namespace = world.cluster.get(NAMESPACE, world.platform.home) if NODES in world.platform.traits else None
    if namespace and is_ours(namespace):
        yield from _namespaces(ledger, world, [namespace])


@dataclass
class _Namespaces:
    reasons_to_stay: dict[str, str] = field(default_factory=dict)  # empty for one that goes


def _namespaces(ledger: Ledger, world: World, found: Iterable[Obj]) -> Iterator[Step]:
    judged = {} if world.run.preview else world.run.memo.of(_Namespaces).reasons_to_stay
    for namespace in found:
        name = name_of(namespace)
        if name not in judged:
            judged[name] = "" if is_deleting(namespace) else reason_to_stay(ledger, world, name)
        if failed := condition(namespace, "NamespaceDeletionDiscoveryFailure"):
            judged[name] = f"it is Terminating until every APIService answers ({failed.get('message', '')})"
        if judged[name]:
            yield from ledger.noting([left_in_place(namespace, judged[name])])
        else:
            yield from deleting(NAMESPACE, [namespace])
