"""Turn each listed workload into the objects to apply."""

import base64
from dataclasses import dataclass, field, replace
from functools import partial

from ...core.platform import NODES
from ...core.world import LivePool, World
from ...model import kinds
from ...model.charges import objects_in
from ...model.findings import Failure, Finding
from ...model.kinds import CRD, NAMESPACE, Kind
from ...model.labels import WORKLOAD, ours
from ...model.objects import Obj, dig, digest, name_of, namespace_of, ref
from ...model.pods import allocatable, gpu_requests
from ...model.releases import SECRET
from ...model.text import some
from ...model.workloads.kinds import KINDS, PROVIDERS, kind_of
from ...model.workloads.kserve_doubts import doubts
from ...model.workloads.requests import unjudged_claims
from ...model.workloads.template import Rules, Template, title
from ...spec.workloads import Workload, all_workloads
from . import index, surroundings, train_jobs
from .manifests import templates_in
from .placement import placed, pool_of

OWNER = "gpuready/object"  # pod annotation: the object whose template made it
TEMPLATE = "gpuready/template"  # pod annotation: a digest of that template
_COMMON = (
    *(kind for kind in vars(kinds).values() if isinstance(kind, Kind) and kind.api == kinds.CLUSTER),
    SECRET,
    Kind("v1", "Service", "services"),
    Kind("v1", "PersistentVolume", "persistentvolumes", False),
    Kind("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "clusterrolebindings", False),
)
# What `kubectl get -o yaml` adds, and an apply must not send.
_SERVERS_OWN = ("resourceVersion", "uid", "generation", "creationTimestamp", "managedFields", "selfLink")
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


@dataclass(frozen=True)
class Planned:
    workload: Workload
    live: LivePool
    objects: list[tuple[Kind, Obj]]
    outdated: tuple[str, ...] = ()  # objects that are left without the platform's additions, to spare their pods
    unjudged: tuple[str, ...] = ()  # a sentence for each doubt, such as a DRA claim that may be for GPUs


@dataclass
class Plan:
    present: list[Planned] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    faults: list[Finding] = field(default_factory=list)


def plan(world: World) -> Plan:
    """Return the objects and input errors of all listed workloads. Call it through `world.once`."""
    result = Plan()
    claimed: dict[str, str] = {}
    for workload in all_workloads(world.spec):
        try:
            if workload.absent:
                result.absent.append(workload.name)
            elif workload == Workload(workload.name) and workload.name in world.once(index.read):
                continue  # a name alone, as `export` writes it, keeps the workload as it is
            elif not (workload.pool in world.spec.broken or (world.spec.broken and not workload.pool)):
                planned = _planned(world, workload)
                for _, obj in planned.objects:
                    if ref(obj) in claimed and obj["kind"] != NAMESPACE.name:
                        raise ValueError(f"{ref(obj)} is there twice; the first is in {claimed[ref(obj)]}.")
                    claimed[ref(obj)] = workload.name
                result.present.append(planned)
        except ValueError as problem:
            result.faults.append(workload.fault(str(problem)))
        except Failure as failure:
            result.faults += failure.findings
    return result


def _planned(world: World, workload: Workload) -> Planned:
    given = objects_in(surroundings.documents(world, workload))
    for obj in given:
        _check_identity(obj)
    try:
        planned = _Rewriter(world, workload).planned(given)
    except ValueError:
        if deployed := _as_deployed(world, workload, None, given):
            return deployed
        raise
    return _as_deployed(world, workload, planned, given) or planned


def _as_deployed(world: World, workload: Workload, planned: Planned | None, given: list[Obj]) -> Planned | None:
    """Return the objects as an earlier release made them, if just those are deployed.

    Rewriting them again would restart their pods, so that waits for the next edit of the workload. So does a refusal,
    for which `planned` is None.
    """
    entry = world.once(index.read).get(workload.name)
    if not entry or (planned and entry.digest == index.Entry.of(planned, []).digest):
        return None
    for rules in (Rules.PREVIOUS, Rules.GENERIC):
        try:
            earlier = _Rewriter(world, workload, rules).planned(given)
        except ValueError:
            continue
        now = {ref(obj): obj for _, obj in planned.objects} if planned else {}
        differing = [(kind, obj) for kind, obj in earlier.objects if now.get(ref(obj)) != obj]
        are_live = all(world.cluster.get(kind, name_of(obj), namespace_of(obj)) for kind, obj in differing)
        if not are_live or entry.digest != index.Entry.of(earlier, []).digest:
            continue
        if not planned:
            return earlier
        outdated = dict.fromkeys([*earlier.outdated, *(ref(obj) for _, obj in differing)])
        return replace(earlier, outdated=tuple(outdated), unjudged=planned.unjudged)
    return None


@dataclass(frozen=True)
class _Rewriter:
    """Makes one workload's objects, by the rules of this release or of an earlier one."""

    world: World
    workload: Workload
    rules: Rules = Rules.CURRENT

    def planned(self, given: list[Obj]) -> Planned:
        world, workload = self.world, self.workload
        live = pool_of(world, workload)
        beside: list[Obj] = []
        if self.rules is not Rules.GENERIC:
            given = [surroundings.for_this_trainer(world, obj) for obj in given]
            beside += surroundings.runtimes(world, workload, given, self.rules)
            beside += surroundings.claims(world, workload, given)
        place = partial(placed, live, workload, given, rules=self.rules, beside=beside)
        objects = place()
        _check_offered(live, objects)
        unjudged = list(unjudged_claims(given, beside))
        if self.rules is Rules.CURRENT:
            templates = templates_in(objects, beside=beside)
            unjudged += (*doubts(templates), *surroundings.unread_configs(world, workload, given, templates))
        coming = {dig(obj, "spec", "names", "kind") for obj in objects if obj["kind"] == CRD.name}
        named = dict.fromkeys((obj["apiVersion"], obj["kind"]) for obj in objects)
        found = {key: _kind(world, *key, key[1] in coming) for key in named}
        pairs = [(found[obj["apiVersion"], obj["kind"]], obj) for obj in objects]
        outdated = []
        for (kind, obj), plain in zip(pairs, place(additions=False), strict=True):
            has_additions = obj != plain and self._marked(obj)
            self._finish(kind, obj)
            if has_additions:
                self._finish(kind, plain)
                if self._is_live(kind, plain):
                    obj.update(plain)
                    outdated.append(ref(obj))
        if self.rules is Rules.CURRENT:
            outdated += train_jobs.complete(world, objects, given, beside)
        # What pods need comes before the pods.
        pairs.sort(key=lambda pair: (pair[0] not in (NAMESPACE, CRD), self._turn(pair[1])))
        return Planned(workload, live, pairs, tuple(outdated), tuple(dict.fromkeys(unjudged)))

    def _turn(self, obj: Obj) -> tuple[bool, bool]:
        """Return a key that puts objects with no pods first, and a runtime before what is laid over it."""
        row = None if self.rules is Rules.GENERIC else kind_of(obj)
        return bool(templates_in([obj], self.rules)), bool(row and row.pod_labels)

    def _marked(self, obj: Obj) -> list[Template]:
        """Return the templates that carry our annotations. The pods of other kinds are found by their labels."""
        return [template for template in templates_in([obj], self.rules) if not template.is_assembled]

    def _finish(self, kind: Kind, obj: Obj) -> None:
        _prepare(self.world, self.workload, kind, obj)
        for template in self._marked(obj):
            marks = {OWNER: ref(obj), TEMPLATE: digest(template.pod)}
            marked = template.pod["metadata"] = template.pod.get("metadata") or {}
            marked["annotations"] = {**(marked.get("annotations") or {}), **marks}

    def _digests(self, obj: Obj) -> list[str | None]:
        return [dig(template.pod, "metadata", "annotations", TEMPLATE) for template in self._marked(obj)]

    def _is_live(self, kind: Kind, obj: Obj) -> bool:
        """Return whether the cluster holds the object with just these pod templates."""
        live = self.world.cluster.get(kind, name_of(obj), namespace_of(obj))
        return live is not None and self._digests(live) == self._digests(obj)


def _check_identity(obj: Obj) -> None:
    if not all(isinstance(dig(obj, *path), str) and dig(obj, *path) for path in (["apiVersion"], ["metadata", "name"])):
        raise ValueError(f"{title(obj)} needs an apiVersion and a metadata.name, both as text.")
    for holder in (obj, *(template.pod for template in templates_in([obj]))):
        paths = (["metadata"], ["metadata", "labels"], ["metadata", "annotations"])
        if not all(isinstance(dig(holder, *path, default={}), dict) for path in paths):
            raise ValueError(f"{title(obj)}: metadata, labels and annotations must each be a mapping.")


def _check_offered(live: LivePool, objects: list[Obj]) -> None:
    if live.world.spec.replace == "never" and live.nodes and all(map(live.is_stale, live.nodes)):
        asked = {name for template in templates_in(objects) for name in gpu_requests(template.spec)}
        if lacking := asked.difference(*map(allocatable, live.nodes)):
            names = some(sorted(lacking))
            raise ValueError(f"No node of {live.pool.name} offers {names} until gpuready_replace replaces them.")


def _kind(world: World, api_version: str, name: str, is_coming: bool) -> Kind:
    common = (kind for kind in _COMMON if (kind.api_version, kind.name) == (api_version, name))
    if kind := next(common, None) or world.cluster.kind_for(api_version, name):
        return kind
    with_kueue = ".x-k8s.io/" in api_version and any("kueue" in each for each in world.run.components)
    if world.cluster.address and not (is_coming or with_kueue):
        provider = PROVIDERS.get(api_version.partition("/")[0], "what provides it")
        raise ValueError(f"The cluster serves no {name} in {api_version}. Correct it, or install {provider}.")
    return Kind(api_version, name, f"{name.lower()}s", name not in KINDS or KINDS[name].namespaced)


def _check_namespace(world: World, workload: Workload, obj: Obj) -> None:
    own = str(obj["metadata"].get("namespace") or "")
    if own and workload.namespace not in ("", own):
        raise ValueError(f"{title(obj)} names the namespace {own}, and the workload {workload.namespace}. Drop one.")
    if NODES not in world.platform.traits and (own or workload.namespace) not in ("", world.platform.home):
        raise ValueError(f"GPUs can be used only in the namespace {world.platform.home}. Leave the namespace out.")


def _prepare(world: World, workload: Workload, kind: Kind, obj: Obj) -> None:
    obj.pop("status", None)
    metadata = obj["metadata"] = {k: v for k, v in obj["metadata"].items() if k not in _SERVERS_OWN and v is not None}
    metadata.get("annotations", {}).pop(_LAST_APPLIED, None)
    if kind.namespaced:
        _check_namespace(world, workload, obj)
        metadata["namespace"] = surroundings.namespace_for(world, workload, obj)
    else:
        metadata.pop("namespace", None)
    if kind != NAMESPACE:  # deleting a namespace would delete others' objects, so it is never labelled as managed
        metadata["labels"] = {**metadata.get("labels", {}), **ours(), WORKLOAD: workload.name}
    if kind == SECRET:
        obj["data"] = _secret_data(obj)
        obj.pop("stringData", None)


def _secret_data(secret: Obj) -> dict[str, str]:
    """Return a Secret's data with stringData folded in, because an apply cannot drop a key of stringData.

    The values are checked here, because the API server's error would quote them.
    """
    data, text = secret.get("data") or {}, secret.get("stringData") or {}
    for part, values in (("data", data), ("stringData", text)):
        if not isinstance(values, dict):
            raise ValueError(f"{title(secret)}: {part} must be a mapping.")
        if wrong := [key for key, value in values.items() if not isinstance(value, str)]:
            raise ValueError(f"{title(secret)}: put the value of {some(wrong)} in quotes.")
    return {**data, **{key: base64.b64encode(value.encode()).decode() for key, value in text.items()}}
