"""Teardown removes no operator that somebody else's objects need."""

from dataclasses import replace

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils import catalog
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.teams.kueue.openshift import KueueInstance
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.findings import error
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.kinds import CRD, Kind
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.labels import ours
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.releases import RELEASE
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.snapshot import Listing, Objects
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.steps import Delete
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operators.helm import HelmChart
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operators.nfd.olm import NfdInstance
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operators.olm import manifests as olm
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operators.olm.operator import OlmOperator
from ansible_collections.gpuready.cluster.plugins.plugin_utils.vendors.intel.rules import FeatureRules
from ansible_collections.gpuready.cluster.plugins.plugin_utils.vendors.nvidia.kept_policy import KeptPolicy

from lab.objects import new
from tests.unit.machine_api import infer, world_of

OPERATORS = [each for each in catalog.COMPONENTS if isinstance(each, OlmOperator)]
CHARTS = [each for each in catalog.COMPONENTS if isinstance(each, HelmChart)]
KUEUE, CERTS, INTEL = "kueue.x-k8s.io/v1beta2", "cert-manager.io/v1", "deviceplugin.intel.com/v1"
POLICY = new("nvidia.com/v1", "ClusterPolicy", "theirs")
DRIVER = new("nvidia.com/v1alpha1", "NVIDIADriver", "theirs")
KUEUE_MANAGED = {"labels": ours(), "managedFields": [{"manager": "gpuready"}]}


def kind_of(obj):
    plural = f"{obj['kind'].lower()}s".replace("ys", "ies")
    return Kind(obj["apiVersion"], obj["kind"], plural, "namespace" in obj["metadata"])


def crd_of(obj):
    kind = kind_of(obj)
    spec = {
        "group": kind.group,
        "names": {"kind": kind.name, "plural": kind.plural},
        "scope": "Namespaced" if kind.namespaced else "Cluster",
        "versions": [{"name": kind.api_version.rpartition("/")[2], "served": True, "storage": True}],
    }
    return CRD.new(f"{kind.plural}.{kind.group}", spec=spec)


class Cluster(Objects):
    def __init__(self, objects, forbidden):
        super().__init__([*objects, *map(crd_of, objects)], complete=True)
        self.forbidden = forbidden

    def load(self, query):
        if query.kind.plural == self.forbidden:
            return Listing(gap=error("forbidden", self.forbidden, "This user may not read them."))
        return super().load(query)

    def kind_for(self, api_version, kind):
        return Kind(api_version, kind, f"{kind.lower()}s")


def installed(platform, objects, forbidden="", **settings):
    """Return a World in which gpuready has installed every operator, and the components that did."""
    subscriptions = [olm.subscription(each.package, each.package.namespace, {}) for each in OPERATORS]
    releases = [RELEASE.new(each.chart.name, each.chart.namespace, ours()) for each in CHARTS]
    cluster = Cluster([*(subscriptions if platform == "openshift" else ()), *objects], forbidden)
    sources = {"cluster": cluster, "helm": Objects(releases, complete=True)}
    chosen = next(each for each in catalog.PLATFORMS if each.name == platform)
    world = replace(world_of([], infer(), preview=True, **settings), platform=chosen, source=sources.get)
    return world, [each for each in (*OPERATORS, *CHARTS) if each.requires <= chosen.traits]


def staying(platform, *objects, **more):
    world, operators = installed(platform, objects, **more)
    kept = [each for each in operators if not any(isinstance(step, Delete) for step in each.removal(world))]
    return {each.name.removesuffix("-operator").removesuffix("-chart") for each in kept}


def of_release(name, namespace):
    return {"annotations": {"meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": namespace}}


def owned_by(owner):
    name = owner["metadata"]["name"]
    return {"ownerReferences": [{"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name}]}


@pytest.mark.parametrize("platform", ["openshift", "kubernetes", "gke", "gdc"])
@pytest.mark.parametrize(
    ("theirs", "needed"),
    [
        (new(KUEUE, "ClusterQueue", "theirs"), {"kueue"}),
        (new(KUEUE, "LocalQueue", "theirs", "shop"), {"kueue"}),
        (new(KUEUE, "ResourceFlavor", "theirs"), {"kueue"}),
        (new(KUEUE, "WorkloadPriorityClass", "theirs"), {"kueue"}),
        (new(KUEUE, "KindOfALaterRelease", "theirs"), {"kueue"}),
        (new("kueue.openshift.io/v1", "Kueue", "cluster"), {"kueue"}),
        (new("jobset.x-k8s.io/v1alpha2", "JobSet", "theirs", "shop"), {"jobset"}),
        (new(CERTS, "Certificate", "theirs", "shop"), {"cert-manager"}),
        (new(CERTS, "ClusterIssuer", "theirs"), {"cert-manager"}),
        (new(CERTS, "Issuer", "theirs", "shop", of_release("shop", "shop")), {"cert-manager"}),
        (POLICY, {"gpu", "nfd"}),
        (DRIVER, {"gpu", "nfd"}),
        (new("nvidia.com/v1alpha1", "GPUCluster", "theirs"), {"gpu", "nfd"}),
        (new(INTEL, "GpuDevicePlugin", "theirs"), {"intel", "nfd"}),
        (new(INTEL, "QatDevicePlugin", "theirs"), {"intel", "nfd"}),
        (new("nfd.openshift.io/v1alpha1", "NodeFeatureRule", "theirs", "openshift-nfd"), {"nfd"}),
        (new("nfd.k8s-sigs.io/v1alpha1", "NodeFeatureRule", "theirs"), {"nfd"}),
        (new("nfd.k8s-sigs.io/v1alpha1", "NodeFeatureGroup", "theirs", "shop"), {"nfd"}),
    ],
    ids=lambda value: value["kind"] if isinstance(value, dict) else "",
)
def test_an_object_of_somebody_else_keeps_the_operators_that_it_needs(platform, theirs, needed):
    if platform == "openshift":  # JobSet is not installed there, and Red Hat's Kueue needs cert-manager
        needed = (needed | {"cert-manager"} if "kueue" in needed else needed) - {"jobset"}
    elif platform != "kubernetes":
        needed = needed & {"kueue", "jobset"}
    assert staying(platform, theirs) == needed


@pytest.mark.parametrize("platform", ["openshift", "kubernetes"])
def test_what_gpuready_or_an_operator_made_keeps_none(platform):
    job = new("batch/v1", "Job", "proof", "red", KUEUE_MANAGED)
    objects = [
        job,
        new("nvidia.com/v1", "ClusterPolicy", "ours", meta=KUEUE_MANAGED),
        new("nvidia.com/v1alpha1", "KindOfAnotherOperator", "theirs"),
        new("nfd.k8s-sigs.io/v1alpha1", "NodeFeature", "node-0", "nfd"),
        new("nfd.k8s-sigs.io/v1alpha1", "NodeFeatureRule", "gpuready-intel-gpu", "openshift-nfd"),
        new(KUEUE, "Workload", "ours", "red", owned_by(job)),
        new(KUEUE, "Workload", "job-is-gone", "blue", owned_by(job)),
        new(KUEUE, "Workload", "done", "shop", status={"conditions": [{"type": "Finished", "status": "True"}]}),
    ]
    assert staying(platform, *objects) == set()


def test_a_job_that_waits_for_kueue_keeps_it():
    job = new("batch/v1", "Job", "train", "red")
    assert staying("kubernetes", job, new(KUEUE, "Workload", "train", "red", owned_by(job))) == {"kueue"}


def test_a_charts_own_objects_count_only_while_that_chart_stays():
    where = "inteldeviceplugins-system"
    certificate = new(CERTS, "Certificate", "serving", where, of_release("intel-device-plugins-operator", where))
    own = [
        certificate,
        new(CERTS, "CertificateRequest", "serving-1", where, owned_by(certificate)),
        new("nvidia.com/v1", "ClusterPolicy", "cluster-policy", meta=of_release("gpu-operator", "gpu-operator")),
    ]
    assert staying("kubernetes", *own) == set()
    assert staying("kubernetes", *own, new(INTEL, "SgxDevicePlugin", "theirs")) == {"intel", "nfd", "cert-manager"}
    assert staying("kubernetes", *own, unmanaged=["intel"]) == {"intel", "cert-manager"}


def test_an_object_that_is_no_longer_managed_keeps_its_operators():
    policy = new("nvidia.com/v1", "ClusterPolicy", "ours", meta=KUEUE_MANAGED)
    assert staying("openshift", policy, unmanaged=["cluster_policy"]) == {"gpu", "nfd"}


@pytest.mark.parametrize("platform", ["openshift", "kubernetes"])
def test_an_operator_stays_if_its_objects_cannot_be_listed(platform):
    issuer = new(CERTS, "ClusterIssuer", "ours", meta=KUEUE_MANAGED)
    assert staying(platform, issuer, forbidden="clusterissuers") == {"cert-manager"}
    world, operators = installed(platform, [issuer], "clusterissuers")
    (left,) = next(each for each in operators if each.name.startswith("cert-manager")).removal(world)
    assert (left.id, "may not list clusterissuers" in left.message) == ("left-in-place", True)


@pytest.mark.parametrize(
    ("component", "own", "theirs"),
    [
        (
            NfdInstance(),
            new("nfd.openshift.io/v1", "NodeFeatureDiscovery", "nfd", "openshift-nfd", KUEUE_MANAGED),
            POLICY,
        ),
        (KeptPolicy(), new("nvidia.com/v1", "ClusterPolicy", "ours", meta=KUEUE_MANAGED), DRIVER),
        (
            KueueInstance(),
            new("kueue.openshift.io/v1", "Kueue", "cluster", meta=KUEUE_MANAGED),
            new(KUEUE, "Cohort", "theirs"),
        ),
        (
            FeatureRules(),
            new("nfd.openshift.io/v1alpha1", "NodeFeatureRule", "gpuready-intel-gpu", "openshift-nfd", KUEUE_MANAGED),
            new(
                INTEL,
                "GpuDevicePlugin",
                "theirs",
                spec={"nodeSelector": {"intel.feature.node.kubernetes.io/gpu": "true"}},
            ),
        ),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_an_operator_that_stays_keeps_the_object_that_makes_it_work(component, own, theirs):
    def left(*objects):
        steps = component.removal(installed("openshift", objects)[0])
        return [step.message for step in steps if getattr(step, "id", "") == "left-in-place"]

    assert left(own) == []
    (message,) = left(own, theirs)
    assert f"{theirs['kind']} theirs" in message
