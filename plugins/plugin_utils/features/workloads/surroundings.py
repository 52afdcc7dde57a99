"""What a workload depends on outside its own manifest: runtimes, DRA claims and the version of a CRD."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...clients import manifests
from ...core.platform import NODES
from ...core.world import World
from ...model import yaml_text
from ...model.charges import objects_in
from ...model.findings import Failure
from ...model.kinds import CRD, Kind
from ...model.objects import Obj, dig, merged, name_of
from ...model.text import some
from ...model.workloads.claims import REFERENCES
from ...model.workloads.kinds import KINDS, is_runtime, kind_of
from ...model.workloads.requests import refers_to_devices
from ...model.workloads.template import Rules, Template, title
from ...model.workloads.trainer import PATCH_FIELDS
from ...spec.workloads import Workload, all_workloads
from . import profiles
from .placement import placed, pool_of

_TRAIN_JOBS = "trainjobs.trainer.kubeflow.org"
_DRA_VERSIONS = ("resource.k8s.io/v1", "resource.k8s.io/v1beta2", "resource.k8s.io/v1beta1")


def documents(world: World, workload: Workload) -> Any:
    if bool(workload.src) == (workload.definition is not None):
        raise ValueError("Give either src or definition.")
    if workload.src:
        return manifests.read(world.path(workload.src))
    return yaml_text.parse(workload.definition) if isinstance(workload.definition, str) else workload.definition


def for_this_trainer(world: World, obj: Obj) -> Obj:
    """Return a TrainJob that has no patches with an empty list of them, under the name that the cluster's CRD has."""
    spec = obj.get("spec")
    if kind_of(obj) is not KINDS["TrainJob"] or not isinstance(spec, dict) or spec.keys() & set(PATCH_FIELDS):
        return obj
    crd = world.cluster.get(CRD, _TRAIN_JOBS) if world.cluster.knows(CRD, name=_TRAIN_JOBS) else None
    schema = dig(
        crd, "spec", "versions", 0, "schema", "openAPIV3Schema", "properties", "spec", "properties", default={}
    )
    served = next((each for each in PATCH_FIELDS if each in schema), PATCH_FIELDS[0])
    return obj if served == PATCH_FIELDS[0] else {**obj, "spec": {**spec, served: []}}


def namespace_for(world: World, workload: Workload, obj: Obj) -> str:
    """Return the namespace that an object of a workload goes to."""
    if NODES not in world.platform.traits:
        return world.platform.home
    return str(dig(obj, "metadata", "namespace") or workload.namespace or "default")


def _listed_runtimes(world: World) -> list[Obj]:
    """Return the runtimes of all listed workloads, as the run will write them. Their faults are reported elsewhere."""
    found: list[Obj] = []
    for workload in (each for each in all_workloads(world.spec) if not each.absent):
        with suppress(ValueError, Failure):
            given = objects_in(documents(world, workload))
            objects = placed(pool_of(world, workload), workload, given) if any(map(is_runtime, given)) else ()
            for obj in filter(is_runtime, objects):
                where = namespace_for(world, workload, obj) if KINDS[obj["kind"]].namespaced else None
                found.append(merged(obj, {"metadata": {"namespace": where}}))
    return found


def _places(world: World, workload: Workload, given: list[Obj], rules: Rules) -> Iterator[tuple[Kind, str]]:
    """Yield each kind of runtime that a manifest could use with a namespace to look in, nearest first."""
    users = dict.fromkeys((obj["kind"], namespace_for(world, workload, obj)) for obj in given if kind_of(obj))
    for user, namespace in users:
        for name, row in ((name, row) for name, row in KINDS.items() if row.used_by == user):
            own = namespace if row.namespaced else ""
            first, *later = (Kind(f"{row.group}/{v}", name, f"{name.lower()}s", row.namespaced) for v in row.versions)
            if rules < Rules.CURRENT:
                yield first, own
            else:
                kind = next((each for each in (first, *later) if world.cluster.serves(each, own)), first)
                yield from ((kind, where) for where in dict.fromkeys((own, *row.homes)))


def runtimes(world: World, workload: Workload, given: list[Obj], rules: Rules) -> Iterator[Obj]:
    """Yield the hardware profiles and runtimes that a manifest could use: the inventory's, and then the cluster's.

    Those that this user may not list are left out.
    """
    yield from profiles.named_by(world, given, workload.namespace or "default")
    for kind, where in _places(world, workload, given, rules):
        listed = (each for each in world.once(_listed_runtimes) if each["kind"] == kind.name)
        yield from (each for each in listed if dig(each, "metadata", "namespace", default="") == where)
        yield from world.cluster.find(kind, where) if world.cluster.knows(kind, where) else ()


def unread_configs(world: World, workload: Workload, given: list[Obj], templates: list[Template]) -> Iterator[str]:
    """Yield a sentence for the configs that KServe may apply to a manifest's services, and that were not read."""
    effect = "may add GPUs, pods or selectors that were not checked"
    places = (place for place in _places(world, workload, given, Rules.CURRENT) if KINDS[place[0].name].homes)
    if closed := sorted({where for kind, where in places if not world.cluster.knows(kind, where)}):
        yield f"The LLMInferenceServiceConfigs in {some(closed)} could not be listed, and {effect}."
    for each in templates:
        if each.unseen and each.owner["kind"] == "LLMInferenceService":
            yield f"{title(each.owner)} names a config that was not found, and {effect}: {each.unseen}."


def claims(world: World, workload: Workload, given: list[Obj]) -> Iterator[Obj]:
    """Yield the cluster's DRA claims, templates and classes that a manifest could name, and does not define itself.

    Those that this user may not list are left out.
    """
    own = {(obj["kind"], name_of(obj)) for obj in given}
    namespaces = dict.fromkeys(namespace_for(world, workload, obj) for obj in given)
    for name in filter(None, dict.fromkeys(REFERENCES.values())) if refers_to_devices(given) else ():
        if not (kind := next(filter(None, (world.cluster.kind_for(each, name) for each in _DRA_VERSIONS)), None)):
            continue
        for where in namespaces if kind.namespaced else [""]:
            listed = world.cluster.find(kind, where) if world.cluster.knows(kind, where) else ()
            yield from (each for each in listed if (name, name_of(each)) not in own)
