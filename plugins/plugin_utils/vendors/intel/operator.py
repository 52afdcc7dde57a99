"""Intel's device plugins operator: from OLM, or from Helm with the cert-manager that its webhooks need."""

from collections.abc import Iterable, Iterator

from ...core.platform import HELM, OLM, OPERATORS
from ...core.world import World
from ...model.compat import override
from ...model.findings import Finding, error
from ...model.intel import PLUGIN
from ...model.kinds import CRD, DEPLOYMENT
from ...model.objects import Obj, dig, is_deleting
from ...model.steps import READ, Need, Step, Waiting
from ...model.text import version_key
from ...model.versions import deployed_version
from ...operators import dependants
from ...operators.helm import PRIVILEGED, Chart, HelmChart
from ...operators.olm import manifests as olm
from ...operators.olm.operator import OlmOperator
from . import manifests
from .pools import is_wanted, plugin_spec

NAME = "intel-operator"
_PACKAGE = "intel-device-plugins-operator"
_LABELS = {"control-plane": "controller-manager"}  # many operators have this one, so its image tells it apart


def _has_image(deployment: Obj, name: str) -> bool:
    return any(name in container["image"] for container in deployment["spec"]["template"]["spec"]["containers"])


def _deployments(world: World) -> list[Obj]:
    found = world.cluster.find(DEPLOYMENT, labels=_LABELS)
    return [each for each in found if not is_deleting(each) and _has_image(each, "intel-deviceplugin-operator")]


def running_version(world: World) -> str:
    """Return the version of the operator that runs, as OLM's label or its image's tag has it."""
    for each in _deployments(world) if world.pools_of("intel") or not world.spec.pools else ():
        if version := deployed_version(each):
            return version
    return ""


def _too_old(world: World, lacking: set[str], said: str, next_step: str) -> Iterator[Finding]:
    for live in world.pools_of("intel"):
        for field in sorted(lacking & set(plugin_spec(live))):
            message = (
                f"Pool {live.pool.name} needs {field}, which came with operator {manifests.SINCE[field]}. An older "
                "one would drop it."
            )
            yield error("intel-operator-too-old", f"pool {live.pool.name}", message, next_step, said)


def _release_faults(world: World, version: str) -> Iterator[Finding]:
    """Yield an error for each pool that needs a field which the version to be installed lacks."""
    lacking = {field for field, since in manifests.SINCE.items() if () < version_key(version) < version_key(since)}
    return _too_old(world, lacking, f"version {version}", "Set gpuready_intel to a newer version or channel.")


def schema_faults(world: World) -> Iterator[Finding]:
    """Yield an error for each field that the installed CRD would prune, unless this run is about to replace the CRD."""
    installed = _deployments(world) or (OLM in world.platform.traits and OPERATOR.subscription(world))
    if world.run.preview and (world.run.mode.moves_operators or not installed):
        return
    crd = world.cluster.get(CRD, f"{PLUGIN.plural}.{PLUGIN.group}")
    for version in (each for each in dig(crd, "spec", "versions", default=()) if each["name"] == "v1"):
        fields = dig(version, "schema", "openAPIV3Schema", "properties", "spec", "properties", default=manifests.SINCE)
        next_step = "Run the upgrade playbook; or, where somebody else installed it, upgrade the operator and its CRDs."
        yield from _too_old(world, set(manifests.SINCE) - set(fields), "the installed CRD lacks the field", next_step)


class IntelOperator(OlmOperator):
    name = NAME
    roles = ("intel_gpu",)
    records = ("intel",)
    package = olm.Package(_PACKAGE, "intel", "certified-operators", "openshift-operators", all_namespaces=True)
    namespace_labels: dict[str, str] = {}  # noqa: RUF012
    apis = dependants.INTEL
    permissions = (Need(DEPLOYMENT, READ), *dependants.needs(apis))
    wanted = staticmethod(is_wanted)

    @override
    def runs_without_olm(self, world: World) -> bool:
        return any(not dig(each, "metadata", "ownerReferences") for each in _deployments(world))

    @override
    def check_version(self, world: World, version: str, installed: bool) -> Iterable[Finding]:
        return () if installed else _release_faults(world, version)


class IntelChart(HelmChart):
    name = NAME
    roles = ("intel_gpu",)
    requires = frozenset({HELM, OPERATORS})
    records = ("intel",)
    chart = Chart(
        _PACKAGE,
        "intel",
        "https://intel.github.io/helm-charts",
        "0.36.0",
        "inteldeviceplugins-system",
        _LABELS,
        ("webhook-server-cert",),
    )
    namespace_labels = PRIVILEGED
    apis = dependants.INTEL
    deployments = staticmethod(_deployments)
    wanted = staticmethod(is_wanted)

    @override
    def values(self, world: World) -> Obj:
        return {"manager": {"devices": {"gpu": True}}}

    @override
    def check(self, world: World) -> Iterator[Finding]:
        yield from super().check(world)
        if self.owns(world) and not self.release(world):
            yield from _release_faults(world, self.release_spec(world)["version"])

    @override
    def steps(self, world: World) -> Iterator[Step]:
        is_due = not world.run.preview and self.owns(world) and not self.is_current(world)
        if is_due and not CERT_MANAGER.is_ready(world):  # its webhooks must admit the chart's Certificate
            yield Waiting(_PACKAGE, "it needs cert-manager first")
        else:
            yield from super().steps(world)


class CertManagerChart(HelmChart):
    name = "cert-manager"
    roles = ("intel_gpu",)
    requires = frozenset({HELM, OPERATORS})
    chart = Chart(
        "cert-manager",
        "",
        "https://charts.jetstack.io",
        "v1.19.1",
        "cert-manager",
        {"app.kubernetes.io/component": "controller"},
        ("cert-manager-webhook-ca",),
    )
    apis = dependants.CERT_MANAGER
    permissions = (Need(dependants.CERTIFICATE, READ),)

    @override
    def wanted(self, world: World) -> bool:
        return is_wanted(world) and CHART.owns(world)

    @override
    def deployments(self, world: World) -> list[Obj]:
        """Return cert-manager's controller Deployment, found by image, as its name label depends on the installer."""
        return [each for each in super().deployments(world) if _has_image(each, "cert-manager")]

    @override
    def values(self, world: World) -> Obj:
        return {"crds": {"enabled": True}}

    @override
    def dependants(self, world: World) -> list[Obj]:
        staying = [each for each in self.users if each.release(world) and each.dependants(world)]
        going = [each for each in (self, *self.users) if each not in staying]
        return dependants.find(world, self.apis, going)


CHART = IntelChart()
OPERATOR = IntelOperator()
CERT_MANAGER = CertManagerChart()
