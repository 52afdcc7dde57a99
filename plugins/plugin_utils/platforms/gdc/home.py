"""Where the record is stored on a shared cluster: in the project that the inventory names, or else in `gpuready`."""

from collections.abc import Iterator

from ...core.platform import Platform
from ...core.world import World
from ...features.workloads import index
from ...model.findings import Failure, Unknown, error
from ...model.kinds import CONFIG_MAP, NAMESPACE
from ...model.labels import is_ours, ours
from ...model.objects import Obj, annotations_of, ref
from ...model.snapshot import Snapshot
from ...model.steps import Apply, Delete, Patch, Step
from ...spec import record
from ...spec.fields import fault

FORMER = Platform.home
MOVED_TO = "gpuready/record-moved-to"  # annotates that namespace, which more users may read than its ConfigMaps


def _former_namespace(cluster: Snapshot) -> Obj | None:
    return cluster.get(NAMESPACE, FORMER) if cluster.knows(NAMESPACE, name=FORMER) else None


def _refuse_if_moved_elsewhere(namespace: Obj | None, home: str) -> None:
    if namespace and (project := annotations_of(namespace).get(MOVED_TO, home)) != home:
        message = f"This cluster's record was moved to the project {project}."
        next_step = f"Set it to {project}. To start with no record, delete the namespace {FORMER}."
        raise Failure(fault(("gdc", "project"), message, next_step))


def without_project(cluster: Snapshot, name: str) -> Obj | None:
    """Return a ConfigMap of the record, for an inventory that names no project."""
    try:
        found = cluster.get(CONFIG_MAP, name, FORMER)
    except Unknown as gap:
        message = f"This user may not read the namespace {FORMER}, which holds the record unless a project is named."
        next_step = "On a shared cluster, set gpuready_gdc.project to a project in which you are namespace-admin."
        raise Unknown(error("forbidden", "gpuready_gdc.project", message, next_step, gap.findings[0].evidence)) from gap
    if found is None:
        _refuse_if_moved_elsewhere(_former_namespace(cluster), FORMER)
    return found


def with_project(cluster: Snapshot, name: str, project: str) -> Obj | None:
    """Return a ConfigMap of the record from the project, or from `gpuready` until it has been moved."""
    if found := cluster.get(CONFIG_MAP, name, project):
        return found
    namespace = _former_namespace(cluster)
    _refuse_if_moved_elsewhere(namespace, project)
    if namespace is None or MOVED_TO in annotations_of(namespace):
        return None
    if cluster.knows(CONFIG_MAP, FORMER, name):
        return cluster.get(CONFIG_MAP, name, FORMER)
    if is_ours(namespace) and name == record.NAME:
        message = f"An earlier run kept its record in {FORMER}, and this user may not read it there."
        next_step = f"Run site.yml once as a user who may. That moves the record to the project {project}."
        raise Failure(error("record-unreadable", ref(namespace), message, next_step))
    return None


def moving(world: World) -> Iterator[Step]:
    """Copy the record's ConfigMaps to the project. Once all are there, note where they went and delete the old ones."""
    cluster, project = world.cluster, world.platform.home
    namespace = _former_namespace(cluster)
    if project == FORMER or namespace is None or world.run.mode.writes_files:
        return
    readable = [name for name in (index.NAME, record.NAME) if cluster.knows(CONFIG_MAP, FORMER, name)]
    old = {name: found for name in readable if (found := cluster.get(CONFIG_MAP, name, FORMER))}
    uncopied = [name for name in old if not cluster.get(CONFIG_MAP, name, project)]
    if index.NAME in uncopied and MOVED_TO not in annotations_of(namespace):
        yield Apply(CONFIG_MAP, CONFIG_MAP.new(index.NAME, project, ours(), data=old[index.NAME].get("data") or {}))
    elif old and record.NAME not in uncopied:
        yield Patch(NAMESPACE, namespace, {"metadata": {"annotations": {MOVED_TO: project}}})
        yield from (Delete(CONFIG_MAP, each) for each in old.values())
