"""Pods of the GPU stack that crash, cannot be pulled or cannot start. Only the first on each node is reported."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

from ...model.findings import Finding
from ...model.kinds import POD
from ...model.labels import CORDONED, MIG_CONFIG, POOL, is_our_entry
from ...model.objects import Obj, annotations_of, dig, is_deleting, labels_of, ref
from ...model.pods import allocatable, is_ready
from ...model.snapshot import Snapshot
from .. import causes
from ..causes.row import Guess
from ..context.facts import facts_of
from ..devices import mig
from ..evidence import clues, obstacles, suspects
from ..evidence.containers import Trouble, image_of, log_of, trouble
from ..evidence.contrast import contrasted
from ..evidence.cross_checks import cross_checked
from ..evidence.unexplained import told
from ..gpu_operator.holds import Stage, stage_of
from ..gpu_operator.nvidia import DONE, REQUIRED, UPGRADE_STATE
from ..known_parts import GKE_INSTALLER, Part
from ..labelling.nfd import is_scanned
from ..parts import gpu_nodes, labelled_part, node_of, operands, stack_pods
from ..rules import Confined, Rule
from ..view import Outlook, View
from .exporters import after_engine
from .stock import off_gpu_nodes, plain_finding, with_cause

_WATCHED_LOGS = 5  # on one pass of a wait
_NFD_PODS = ({"app": "nfd-worker"}, {"app": "nfd-master"}, {"app.kubernetes.io/name": "node-feature-discovery"})
_LAYOUT_CAUSES = ("mig-strategy-mismatch", "mps-with-mig", "mps-too-many-replicas", "sharing-config-missing")
# The links whose running pods may say why a pod at a later link fails.
_UNDERNEATH = {"toolkit": ("driver",), "plugin": ("driver", "toolkit"), "allocatable": ("driver", "toolkit", "plugin")}
_TABLES = {"driver": causes.DRIVER, "mig": causes.MIG_MANAGER}
_SIDECARS = ("peermem-ctr", "fs-ctr", "gdrcopy-ctr")
_LOADER, _BUILDER = "nvidia-driver-ctr", "openshift-driver-toolkit-ctr"


def _explained(view: View, part: Part, pod: Obj, found: Trouble) -> tuple[Finding, causes.Sighting | None]:
    """Return the finding for a pod's trouble, and its known cause."""
    cause, plain = found.cause, plain_finding(view, part, pod, found)
    generic = told(plain, found)
    if plain.id == "toolkit-crash" and found.reading and not found.is_understood:
        generic = replace(generic, next_step=f"{plain.next_step} {generic.next_step}")
    if found.kind == "memory":
        generic = clues.outgrown(view, pod, found.container, generic)
    if found.kind == "crash":
        cause = causes.strongest([cause, _from_builder(view, part, pod), _with_siblings(view, part, pod, found)])
        weak, known = not cause or cause.cause.rank == causes.VAGUE, cause or found.is_understood
        if cause and found.container.endswith(_SIDECARS) and cause.values.get("probe", "").lower() == "liveness":
            weak = False  # that probe begins once the sidecar's module has loaded, so its prerequisites are met
        facts = facts_of(view, pod, found.container) | {"cause": "known" if known else ""} if weak else {}
        why = causes.recognised("", causes.CIRCUMSTANCES, facts) if weak else None
        if why and not (found.is_understood and "container" in why.cause.given):
            return replace(why, line=found.said).explaining(generic), why
    if cause:
        finding = with_cause(generic, cause) if found.kind == "pull" else cause.finding(ref(pod))
        starting = found.kind == "start" and not cause.cause.never_starts(view.outlook.watching)
        passing = starting or (found.running and cause.cause.patience == "long")
    else:
        finding, passing = generic, found.kind in ("start", "unscheduled")
    return view.lagging(finding, pod) if passing else finding, cause


def _from_underneath(view: View, part: Part, pod: Obj, finding: Finding, cause: causes.Sighting | None) -> Finding:
    """Return a stronger cause than a pod's own, from the running pods that it depends on."""
    least = cause.cause.rank + 1 if cause else causes.GENERIC
    pods = clues.running(view, node_of(pod), *_UNDERNEATH.get(part.link, ())) if least <= causes.DECISIVE else []
    if part.name == "CUDA validator":
        pods += (each for other, each in view.once(operands).get(node_of(pod), ()) if other.name == "validator")
    return clues.deepened(view, finding, pods if cause else [*pods, *clues.running(view, "", "operator")], least)


def failure(view: View, part: Part, pod: Obj) -> Finding | None:
    """Return what is wrong with one pod. The kubelet retries it, so in a wait it has a patience."""
    if is_ready(pod):
        return None
    nodes = tuple(filter(None, [node_of(pod)])) if part.per_node else ()
    table = causes.DRIVER if image_of(pod, GKE_INSTALLER) else _TABLES.get(part.link, causes.STACK)
    if found := trouble(view, pod, table):
        finding, cause = _explained(view, part, pod, found)
    elif cause := _from_builder(view, part, pod):
        finding = cause.finding(ref(pod))
    elif not view.outlook.watching and (unready := obstacles.unready(view, part, pod)):
        finding = _from_underneath(view, part, pod, unready, None) if nodes else unready
        finding = suspects.of_stall(view, finding, pod) if finding is unready else finding
    else:
        return None
    if view.outlook.watching:
        return replace(finding, nodes=nodes, patience=found.patience if found and finding.severity == "error" else None)
    if nodes and found and found.kind in ("crash", "start"):
        cause = cause or (found.reading if found.is_understood else None)
        deeper = _from_underneath(view, part, pod, finding, cause)
        finding = suspects.of_failure(view, finding, pod, found, cause) if deeper is finding else deeper
        finding = contrasted(view, finding, pod, found.container, named=bool(cause))
    elif found:
        finding = suspects.of_failure(view, finding, pod, found, cause)
    finding = cross_checked(view, finding, pod, found) if found else finding
    finding = off_gpu_nodes(view, part, pod, finding) if nodes else finding
    if part.link == "plugin" and finding.id == "container-crash" and not cause and "MPS" not in part.name:
        finding = Guess(**vars(finding))  # a fault further on, as in the MIG layout, may be why
    return replace(finding, nodes=nodes, severity=finding.severity if part.needed else "warning")


def _from_builder(view: View, part: Part, pod: Obj) -> causes.Sighting | None:
    """Return a known cause from the log of the container that builds the driver, which stays ready."""
    if view.outlook.watching or part.link != "driver" or not image_of(pod, _BUILDER):
        return None
    facts = facts_of(view, pod, _LOADER) | {"container": _BUILDER}
    return causes.recognised(log_of(view, pod, _BUILDER), causes.DRIVER, facts)


def _with_siblings(view: View, part: Part, pod: Obj, found: Trouble) -> causes.Sighting | None:
    """Return a cause that takes two lines, where a sidecar logs one and the driver's own container the other."""
    if view.outlook.watching or part.link != "driver" or not found.container.endswith(_SIDECARS):
        return None
    text = "\n".join(log_of(view, pod, name) for name in (_LOADER, found.container))
    seen = causes.recognised(text, causes.DRIVER, facts_of(view, pod, found.container))
    return seen if seen and seen.cause.also else None


def is_awaited(node: Obj | None) -> bool:
    """Return whether a run waits for a node's pods: it is in a pool and in service, or its driver is being upgraded."""
    if node is None or not is_ready(node) or is_deleting(node):
        return False
    if stage := stage_of(node):  # in the other stages its driver pod is about to be replaced
        return stage in (Stage.UPGRADING, Stage.PROVING)
    upgrading = labels_of(node).get(UPGRADE_STATE) not in (None, "", REQUIRED, DONE)
    retiring = dig(node, "spec", "unschedulable") and not upgrading and CORDONED not in annotations_of(node)
    return POOL in labels_of(node) and not retiring


def is_readable(view: View, pod: Obj) -> bool:
    """Return whether this pass of a wait may inspect a pod. Each may cost a log read, so the number is limited."""
    awaited = is_awaited(view.nodes.get(node_of(pod))) and labels_of(pod).get("app") != "nvidia-node-status-exporter"
    return awaited and len(view.logs) < _WATCHED_LOGS


def _first_on_node(view: View, name: str, pods: list[tuple[Part, Obj]]) -> Iterator[tuple[Part, Finding]]:
    """Yield a node's failing pods, up to the first error.

    Pods that depend on an unready driver, toolkit or MIG layout are skipped, because they are expected to fail.
    """
    labels, watching = labels_of(view.nodes[name]) if name in view.nodes else {}, view.outlook.watching
    unset = "" if watching and is_our_entry(labels.get(MIG_CONFIG)) else "success"
    slicing = labels.get(mig.STATE, unset) != "success"
    for part, pod in pods:
        if slicing and part.link in ("plugin", "allocatable"):
            continue
        looked_at = not watching or (part.link != "driver" and is_readable(view, pod))
        finding = failure(view, part, pod) if looked_at else None
        if finding and part.confined:
            yield part, Confined(**vars(finding))
            continue
        if finding:
            yield part, after_engine(view, finding, pod, pods)
        underneath = part.link in ("driver", "toolkit") and not is_ready(pod)
        if name and (underneath or (finding and finding.severity == "error")):
            return


def first_failures(view: View) -> list[tuple[Part, Finding]]:
    return [found for name, pods in view.once(operands).items() for found in _first_on_node(view, name, pods)]


def broken_operands(link: str, view: View) -> Iterator[Finding]:
    """Report failing operands. While layouts change node by node, a wait ignores failures due to the old layout."""
    for part, finding in view.once(first_failures):
        passing = view.outlook.watching and finding.id in _LAYOUT_CAUSES and view.once(_is_changing_layouts)
        if part.link == link and not passing:
            yield finding


def _is_changing_layouts(view: View) -> bool:
    return any(mig.CHANGING in annotations_of(node) for node in view.nodes.values())


def broken_controllers(link: str, view: View) -> Iterator[Finding]:
    pods = [(part, pod) for part, pod in view.once(stack_pods) if part.link == link and not part.per_node]
    serving = {part for part, pod in pods if is_ready(pod)}
    for part, pod in pods:
        if finding := failure(view, part, pod):
            yield replace(finding, severity="warning") if part in serving else finding


def broken_scanners(view: View) -> Iterator[Finding]:
    """Report failing NFD workers. A node keeps its labels, so this is an error only if it was never scanned."""
    for part, pod in view.once(stack_pods):
        if part.link != "nfd" or not part.per_node:
            continue
        node = view.nodes.get(node_of(pod))
        harmless = node is not None and (is_scanned(node) or bool(allocatable(node)))
        if (not harmless or node_of(pod) in view.once(gpu_nodes)) and (finding := failure(view, part, pod)):
            yield replace(finding, severity="warning") if harmless else finding


def scan_failures(snapshot: Snapshot, nodes: Collection[str]) -> Iterator[Finding]:
    """Report failing NFD workers on these nodes, and NFD's masters if none is ready.

    Used while awaiting a first scan.
    """
    view = View(snapshot, Outlook(watching=True))
    listed = (pod for labels in _NFD_PODS for pod in view.seen(POD, labels=labels)) if nodes else ()
    pods = [(part, pod) for pod in listed if not is_deleting(pod) and (part := labelled_part(pod)) and part.needed]
    serving = any(is_ready(pod) for part, pod in pods if not part.per_node)
    for part, pod in pods:
        concerned = node_of(pod) in nodes if part.per_node else not serving
        if concerned and len(view.logs) < _WATCHED_LOGS and (finding := failure(view, part, pod)):
            yield finding


RULES = (
    *(Rule(link, partial(broken_controllers, link)) for link in ("operator", "nfd", "quota")),
    Rule("nfd", broken_scanners),
    *(Rule(link, partial(broken_operands, link), watched=True) for link in ("toolkit", "plugin", "mig", "allocatable")),
)
