"""Installs an operator from a Helm chart, or adopts the one that is there."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from ..clients.helm import Helm
from ..clients.helm_command import absence
from ..core.component import Component, namespace
from ..core.platform import HELM, Platform
from ..core.sweep import deleting, left_in_place
from ..core.world import World
from ..model.backend import Backend
from ..model.compat import override
from ..model.findings import Finding, error, info, warning
from ..model.kinds import CLUSTER, CLUSTER_ROLE, CRD, DEPLOYMENT, NAMESPACE, POD
from ..model.labels import is_ours, ours
from ..model.objects import Obj, annotations_of, condition, dig, is_deleting, is_observed, namespace_of, ref
from ..model.pods import container_statuses
from ..model.releases import HELM_API, RELEASE, SECRET, is_current, is_packaged, same_version
from ..model.secrets import Secrets
from ..model.steps import OWN, READ, Apply, Delete, Need, Step, Waiting
from ..model.text import version_key
from ..model.versions import Version, deployed_version
from ..spec.fields import Through, fault
from ..spec.model import Spec
from ..spec.operators import Operator
from .dependants import Apis, find, reason_to_keep

PRIVILEGED = {"pod-security.kubernetes.io/enforce": "privileged"}  # for a namespace whose pods mount the host
_STARTING = ("ContainerCreating", "PodInitializing")  # any other reason says more


class HelmPlatform(Platform):
    """The base class for platforms with the HELM capability. Helm uses the cluster backend's current `http`."""

    @override
    def connect(self, api: str, spec: Spec, secrets: Secrets, other: Callable[[str], Backend]) -> Backend:
        return Helm(lambda: other(CLUSTER)) if api == HELM_API else super().connect(api, spec, secrets, other)


@dataclass(frozen=True)
class Chart:
    """A chart, and where it comes from unless the inventory says otherwise."""

    name: str  # also the name of our release
    variable: str  # its settings are `gpuready_<variable>`, and that word stands for it in `gpuready_unmanaged`
    repository: str  # an oci:// one holds the chart at <repository>/<name>
    version: str  # as the repository spells it, with any leading v
    namespace: str
    labels: Mapping[str, str]  # of its Deployments, however they were installed
    leftovers: tuple[str, ...] = ()  # Secrets that appear in its namespace, and that Helm does not remove


def _release_name(obj: Obj) -> str:
    return annotations_of(obj).get("meta.helm.sh/release-name", "")


def _is_rolled_out(deployment: Obj) -> bool:
    status = deployment.get("status", {})
    current = is_observed(deployment) and status.get("replicas") == status.get("updatedReplicas")
    return current and bool(condition(deployment, "Available"))


def _pod_reasons(world: World, deployment: Obj) -> Iterator[str]:
    """Yield why each of a Deployment's pods is not ready, where its status says."""
    labels = dig(deployment, "spec", "selector", "matchLabels", default={})
    if not world.cluster.knows(POD, namespace_of(deployment)):
        return
    for pod in world.cluster.find(POD, namespace_of(deployment), labels):
        states = [dig(status, "state", "waiting") for status in container_statuses(pod)]
        for state in filter(None, (condition(pod, "PodScheduled", "False"), *states)):
            yield f"{state.get('reason')}: {state.get('message', '')}".removesuffix(": ")


def rollout(world: World, deployment: Obj) -> Step:
    """Return what a Deployment that is not rolled out waits for. Its controllers retry every failure."""
    if not is_observed(deployment):
        return Waiting(ref(deployment), "the Deployment controller has not seen its new spec yet")
    if refused := condition(deployment, "ReplicaFailure"):
        message = "The API server refuses this operator's pods."
        next_step = "Lift the quota or admission rule that the evidence names, or meet it with the chart's values."
        return error("chart-pods-refused", ref(deployment), message, next_step, refused["message"], patience="long")
    reason = min(_pod_reasons(world, deployment), key=lambda each: each.startswith(_STARTING), default="")
    if stalled := condition(deployment, "Progressing", "False"):
        message = "This operator's pods were not ready by its Deployment's deadline."
        next_step = f"Read the events and logs of its pods in {namespace_of(deployment)}, and fix what they name."
        said = reason or stalled["message"]
        return error("chart-rollout-stalled", ref(deployment), message, next_step, said, patience="long")
    return Waiting(ref(deployment), f"a pod is held up by {reason}" if reason else "its new pods are not ready yet")


class HelmChart(Component):
    """An operator from a Helm chart. Only `upgrade` changes its version, and an adopted release is never written."""

    requires = frozenset({HELM})
    chart: Chart
    apis: Apis  # those that the operator serves
    namespace_labels: Mapping[str, str] = {}

    def __init__(self, *users: "HelmChart") -> None:
        self.users = users  # the charts whose objects need this one. Teardown removes their releases first

    def values(self, world: World) -> Obj:
        """Return this collection's chart values. The inventory's are merged over them."""
        return {}

    def dependants(self, world: World) -> list[Obj]:
        """Return other people's objects that need the operator. While there are any, teardown keeps the release."""
        return find(world, self.apis, going=(self, *self.users))

    def deployments(self, world: World) -> list[Obj]:
        """Return the operator's Deployments, with those of the managed release's name first."""
        found = (each for each in world.cluster.find(DEPLOYMENT, labels=self.chart.labels) if not is_deleting(each))
        return sorted(found, key=lambda each: _release_name(each) != self.chart.name)

    def settings(self, world: World) -> Operator:
        return world.spec.operator(self.chart.variable)

    def namespace(self, world: World) -> str:
        recorded = dig(world.record.settings, self.chart.variable, "namespace")
        found = (*map(namespace_of, self.deployments(world)), self.settings(world).namespace, recorded)
        return next(filter(None, found), self.chart.namespace)

    def release(self, world: World) -> Obj | None:
        """Return the managed release, if it exists."""
        if not world.manages(self.chart.variable) or not self._named_as_ours(world):
            return None
        found = world.source(HELM_API).get(RELEASE, self.chart.name, self.namespace(world))
        return found if found and is_ours(found) else None

    def owns(self, world: World) -> bool:
        """Return whether the release is ours, or will be."""
        if not world.manages(self.chart.variable):
            return False
        if world.spec.snapshot:  # saved files hold no Secrets
            return not self.deployments(world) or (self._named_as_ours(world) and bool(world.record.settings))
        return not self.deployments(world) or self.release(world) is not None

    def release_spec(self, world: World) -> Obj:
        given = self.settings(world)
        repository = given.repository or world.spec.settings.get("chart_repository") or self.chart.repository
        chart = given.chart or self.chart.name
        if chart.startswith((".", "~")) or (given.chart and "://" not in chart and world.path(chart).exists()):
            chart = str(world.path(chart).absolute())
        elif "/" not in chart and repository.startswith("oci://"):
            chart = f"{repository.rstrip('/')}/{chart}"
        values = Through().overlay(self.values(world), given.values) if given.values else self.values(world)
        version = self._version(world, is_packaged(chart))
        return {"chart": chart, "repository": "" if "/" in chart else repository, "version": version, "values": values}

    def is_current(self, world: World) -> bool:
        return is_current(self.release(world), self.release_spec(world))

    def is_ready(self, world: World) -> bool:
        return bool(self.deployments(world)) and all(map(_is_rolled_out, self.deployments(world)))

    @override
    def needs(self, world: World) -> Iterable[Need]:
        """Yield the RBAC rules for the release. Two kinds that every operator's chart has stand for the rest."""
        yield Need(DEPLOYMENT, READ)
        if world.manages(self.chart.variable):
            where = self.settings(world).namespace or self.chart.namespace
            yield from (Need(NAMESPACE, OWN), Need(SECRET, ("get", "list", "create", "update", "delete"), where))
            yield from (Need(CRD, ("get", "list", "create", "patch")), Need(CLUSTER_ROLE, ("get", "create")))
        yield from self.permissions

    @override
    def check(self, world: World) -> Iterator[Finding]:
        given, variable = self.settings(world), self.chart.variable
        for path, url in (
            ((variable, "chart"), given.chart),
            ((variable, "repository"), given.repository),
            (("chart_repository",), world.spec.settings.get("chart_repository", "")),
        ):
            if re.match(r"\w+://[^/]*@", url):
                next_step = "Use `helm registry login`; or `helm repo add NAME`, and set chart to NAME/<chart>."
                yield fault(path, "A password in a URL would show on Helm's command line.", next_step)
        if given.namespace not in ("", self.namespace(world)):
            message = f"{self.chart.name} stays in {self.namespace(world)}, and does not move to {given.namespace}."
            yield warning("operator-elsewhere", self.chart.name, message)
        if not world.run.mode.writes_files and self.owns(world) and (missing := absence()):
            yield missing

    @override
    def steps(self, world: World) -> Iterator[Step]:
        deployments, given = self.deployments(world), self.settings(world)
        name, variable = self.chart.name, self.chart.variable
        if self.owns(world):
            yield from self._own(world)
        elif not deployments:
            message = f"{variable} is in gpuready_unmanaged, but {name} does not run in the cluster."
            next_step = "Install it first, or take it off that list."
            yield error("unmanaged-missing", f"gpuready_{variable}", message, next_step)
        else:
            yield info("adopted", name, f"{name} was already installed, and is used unchanged.")
            if given.version or given.values:
                message = f"The version and values for {name} are not applied, because someone else installed it."
                next_step = "Change them where the release is managed."
                yield warning("setting-ignored", f"gpuready_{variable}", message, next_step)
        if not deployments:
            yield Waiting(name, "Helm has not made its Deployment yet")
        yield from (rollout(world, each) for each in deployments if not _is_rolled_out(each))

    @override
    def versions(self, world: World) -> Iterator[Version]:
        if self.owns(world):
            now = dig(self.release(world), "spec", "version")
            yield Version(
                self.name, now and now.removeprefix("v"), self.release_spec(world)["version"].removeprefix("v")
            )
        elif deployments := self.deployments(world):
            yield Version(self.name, deployed_version(deployments[0]), deployed_version(deployments[0]))

    @override
    def removal(self, world: World) -> Iterator[Step]:
        release, where = self.release(world), self.namespace(world)
        if release and (why := reason_to_keep(world, self.dependants)):
            yield left_in_place(release, why)
            return
        if release:
            yield Delete(RELEASE, release)
        home = world.cluster.get(NAMESPACE, where) if self.chart.leftovers and self.owns(world) else None
        if home and is_ours(home):
            for name in self.chart.leftovers:
                yield from deleting(SECRET, filter(None, [world.cluster.get(SECRET, name, where)]))

    def _own(self, world: World) -> Iterator[Step]:
        where, release, spec = self.namespace(world), self.release(world), self.release_spec(world)
        yield from namespace(world, where, dict(self.namespace_labels))
        if (pin := self.settings(world).version) and not same_version(pin, spec["version"]):
            message = f"{self.chart.name} runs {spec['version']}, and the inventory asks for {pin}."
            next_step = "Run the upgrade playbook: no other playbook changes an operator's version."
            yield warning("upgrade-wanted", self.chart.name, message, next_step)
        if release and self.is_damaged(world) and not world.run.mode.writes_files:
            spec["repair"] = True
        yield Apply(RELEASE, RELEASE.new(self.chart.name, where, ours(), spec=spec))

    def is_damaged(self, world: World) -> bool:
        """Return whether something that the chart made has been deleted. Helm does not notice."""
        return not self.deployments(world)

    def _version(self, world: World, packaged: bool) -> str:
        """Return the chart version to install, or an empty string for whatever a packaged chart holds."""
        pin, installed = self.settings(world).version, dig(self.release(world), "spec", "version", default="")
        if installed and not world.run.mode.moves_operators:
            return installed
        if pin or packaged:
            return f"v{pin}" if pin and self.chart.version.startswith("v") else pin
        return max(installed, self.chart.version, key=version_key)

    def _named_as_ours(self, world: World) -> bool:
        names = [_release_name(each) for each in self.deployments(world)]
        return not names or self.chart.name in names
