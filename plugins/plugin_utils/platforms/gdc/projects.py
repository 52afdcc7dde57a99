"""Binds projects to a shared cluster, which is how their namespaces get there, and unbinds those of removed teams."""

from collections.abc import Iterable, Iterator

from ...core.component import Component
from ...core.sweep import left_in_place
from ...core.world import World
from ...model.compat import override
from ...model.findings import Finding, error, skipped, warning
from ...model.kinds import NAMESPACE, POD, Kind
from ...model.labels import PROOF, is_ours, ours
from ...model.objects import Obj, dig, labels_of, name_of, ref, short_name
from ...model.pods import is_finished
from ...model.steps import READ, Apply, Delete, Need, Step, Waiting
from ...model.text import counted, some
from ...spec.fields import fault
from ...spec.gdc import SHARED_CLUSTERS
from ...spec.teams import all_teams, teams
from . import entries
from .entries import AIR_GAPPED, MANAGEMENT

PROJECT = Kind("resourcemanager.gdc.goog/v1", "Project", "projects", api=MANAGEMENT)
BINDING = Kind("resourcemanager.gdc.goog/v1", "ProjectBinding", "projectbindings", api=MANAGEMENT)
BINDING_NEED = Need(BINDING, (*READ, "create"), SHARED_CLUSTERS)
_CLAIM = Kind("v1", "PersistentVolumeClaim", "persistentvolumeclaims")
_FOR_USERS = {"resourcemanager.gdc.goog/projectbinding-for-user-project": "true"}


def has_projects(world: World) -> bool:
    return entries.is_configured(world) and entries.home_of(world) == SHARED_CLUSTERS


def _bindings(world: World) -> list[Obj]:
    """Return this cluster's bindings, whoever made them."""
    found = world.source(MANAGEMENT).find(BINDING, SHARED_CLUSTERS)
    return [each for each in found if dig(each, "spec", "clusterRef", "name") == world.spec.section("gdc")["cluster"]]


def _names(binding: Obj) -> list[str]:
    return dig(binding, "spec", "selector", "nameSelector", "matchNames", default=[])


def _is_bound_by_others(world: World, project: str) -> bool:
    """Return whether an unmanaged binding covers a project. An empty selector matches every project."""
    others = (each for each in _bindings(world) if not is_ours(each))
    return any(project in _names(each) or not dig(each, "spec", "selector") for each in others)


def _binding(world: World, project: str) -> Obj:
    """Return the binding for one project. Each project gets its own, so that the selector is never empty."""
    cluster = world.spec.section("gdc")["cluster"]
    spec = {"clusterRef": {"name": cluster}, "selector": {"nameSelector": {"matchNames": [project]}}}
    return BINDING.new(short_name(f"gpuready-{cluster}-{project}"), SHARED_CLUSTERS, ours() | _FOR_USERS, spec=spec)


def binding_steps(world: World, project: str) -> Iterator[Step]:
    """Bind a project unless somebody else has, and wait for its namespace."""
    if not _is_bound_by_others(world, project):
        yield Apply(BINDING, _binding(world, project))
    if not world.cluster.get(NAMESPACE, project):
        yield Waiting(f"project {project}", "GDC has not made its namespace on the cluster yet")


def _project_names(world: World) -> list[str] | None:
    """Return the zone's projects, or None if they cannot be listed."""
    source = world.source(MANAGEMENT)
    if source.knows(PROJECT, SHARED_CLUSTERS) and source.serves(PROJECT, SHARED_CLUSTERS):
        return list(map(name_of, source.find(PROJECT, SHARED_CLUSTERS)))
    return None


def home_faults(world: World) -> Iterator[Finding]:
    """Check that `gpuready_gdc.project` is on the cluster, or can be bound to it."""
    project = world.platform.home
    if not world.cluster.address or world.cluster.get(NAMESPACE, project):
        return
    if not has_projects(world):
        message = f"The project {project} has no namespace on this cluster."
        yield fault(("gdc", "project"), message, "Attach it to the cluster, or set cluster and management.")
    elif (projects := _project_names(world)) is not None and project not in projects:
        next_step = f"Create it, or use one of {some(projects)}."
        yield fault(("gdc", "project"), f"There is no project {project}.", next_step)


def _given_up(world: World, declared: bool = True) -> dict[str, Obj]:
    """Return, by project, our bindings of the teams that the inventory gives `state: absent`; or of the pruned ones."""
    absent = {team.name for team in all_teams(world.spec) if team.absent and bool(team.declared) == declared}
    absent.discard(world.platform.home)
    own = {name_of(each): each for each in _bindings(world) if is_ours(each)} if absent else {}
    found = {project: own.get(name_of(_binding(world, project))) for project in sorted(absent)}
    return {project: binding for project, binding in found.items() if binding and _names(binding) == [project]}


def _unbinding(world: World, project: str, binding: Obj) -> Iterator[Step]:
    """Yield the steps that unbind a project.

    GDC deletes the namespace with its last binding, so running pods fall under the disruption policy, and a
    PersistentVolumeClaim keeps the binding.
    """
    subject = f"team {project}"
    if _is_bound_by_others(world, project) or not world.cluster.get(NAMESPACE, project):
        yield Delete(BINDING, binding)
        return
    if claims := world.cluster.find(_CLAIM, project):
        message = f"Project {project} stays on the cluster, as unbinding it would delete {some(map(ref, claims))}."
        yield warning("project-kept", ref(binding), message, "Save the data and delete the claims. Then run again.")
        return
    pods = [pod for pod in world.cluster.find(POD, project) if not is_finished(pod) and PROOF not in labels_of(pod)]
    running = f"{counted(len(pods), 'running pod')} ({some(f'{project}/{name_of(pod)}' for pod in pods)})"
    if not pods or world.spec.disruption == "drain" or world.run.mode.writes_files:
        yield Delete(BINDING, binding)
    elif world.spec.disruption == "wait":
        yield Waiting(subject, f"unbinding its project waits for {running} to end")
    else:
        next_step = "Stop them first, or set gpuready_disruption to wait or drain."
        yield error("disruption-refused", subject, f"Unbinding project {project} would hit {running}.", next_step)


class Projects(Component):
    name = "projects"
    roles = ("quota", "kueue")
    requires = frozenset({AIR_GAPPED})

    @override
    def wanted(self, world: World) -> bool:
        return has_projects(world) and bool(all_teams(world.spec))

    @override
    def needs(self, world: World) -> Iterable[Need]:
        yield from (BINDING_NEED, Need(NAMESPACE, READ))
        if has_projects(world) and not world.run.mode.removes_all:
            for project in _given_up(world):
                yield Need(BINDING, ("delete",), SHARED_CLUSTERS)
                yield from (Need(kind, READ, project) for kind in (POD, _CLAIM))

    @override
    def check(self, world: World) -> Iterator[Finding]:
        if (projects := _project_names(world)) is None:
            yield skipped("the teams' projects", "Projects cannot be listed.")
            return
        for team in teams(world.spec):
            if team.name not in projects:
                message = f"On a shared cluster a team is a project, and there is none named {team.name}."
                yield team.fault("", message, f"Create it, or use one of {some(projects)}.")

    @override
    def steps(self, world: World) -> Iterator[Step]:
        for team in teams(world.spec):
            yield from binding_steps(world, team.name)
        for project, binding in _given_up(world).items():
            yield from _unbinding(world, project, binding)
        for project, binding in _given_up(world, declared=False).items():
            message = f"Project {project} stays on the cluster, as unbinding it would delete its namespace."
            yield warning("project-kept", ref(binding), message, "To unbind it, give the team state: absent.")

    @override
    def removal(self, world: World) -> Iterator[Step]:
        """Teardown deletes no team's namespace on any platform, so the bindings stay."""
        if not has_projects(world):
            return
        for binding in filter(is_ours, _bindings(world)):
            yield left_in_place(binding, f"GDC would delete the namespace {some(_names(binding))} with it")
