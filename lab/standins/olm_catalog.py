"""OLM's kinds and its CatalogSources."""

from collections.abc import Mapping
from typing import ClassVar

from lab import crds
from lab.api import Obj
from lab.cache import Cache
from lab.crds import Crd
from lab.objects import dig, name_of, new, owned_by
from lab.packages import Package, packages
from lab.standin import Controller
from lab.standins.openshift import platform_namespace

GROUP = "operators.coreos.com"
OLM = f"{GROUP}/v1alpha1"
MARKETPLACE = "openshift-marketplace"
MANIFEST = (f"packages.{GROUP}/v1", "PackageManifest")
MANAGED = {"olm.managed": "true"}
_ALPHA = ("v1alpha1",)
_CRDS = [
    Crd(GROUP, "CatalogSource", "catalogsources", versions=_ALPHA),
    Crd(GROUP, "ClusterServiceVersion", "clusterserviceversions", versions=_ALPHA),
    Crd(GROUP, "InstallPlan", "installplans", versions=_ALPHA),
    Crd(
        GROUP,
        "Subscription",
        "subscriptions",
        versions=_ALPHA,
        spec={"required": ["name", "source", "sourceNamespace"]},
    ),
    Crd(GROUP, "OperatorGroup", "operatorgroups"),
]
_INDEXES = {
    "redhat-operators": "redhat-operator-index",
    "certified-operators": "certified-operator-index",
    "community-operators": "community-operator-index",
}


def install(kube: Cache, openshift: str, mirrors: Mapping[str, str] | None = None) -> None:
    """OLM's CRDs and the default catalogs. `mirrors` gives a catalog another name, as oc-mirror does."""
    crds.install(kube.api, _CRDS)
    for namespace in (MARKETPLACE, "openshift-operators"):
        kube.ensure(platform_namespace(namespace))
    kube.ensure(new(f"{GROUP}/v1", "OperatorGroup", "global-operators", "openshift-operators", spec={}))
    for catalog, index in _INDEXES.items():
        name = (mirrors or {}).get(catalog, catalog)
        registry = "registry.redhat.io" if name == catalog else "mirror.example.com"
        spec = {"sourceType": "grpc", "image": f"{registry}/redhat/{index}:v{openshift}", "publisher": "Red Hat"}
        kube.create(new(OLM, "CatalogSource", name, MARKETPLACE, spec=spec))


def contents(source: Obj) -> dict[str, Package]:
    """The packages in a CatalogSource's index image."""
    index, _, tag = source["spec"].get("image", "").rpartition("/")[2].partition(":v")
    if index not in _INDEXES.values():
        return {}
    return {name: package for name, package in packages(tag).items() if _INDEXES[package.catalog] == index}


def is_up(source: Obj | None) -> bool:
    return dig(source, "status", "connectionState", "lastObservedState") == "READY"


def sources_for(kube: Cache, namespace: str) -> list[Obj]:
    """The global CatalogSources, and the namespace's own."""
    sources = kube.items(OLM, "CatalogSource")
    return [source for source in sources if source["metadata"]["namespace"] in (MARKETPLACE, namespace)]


def source_of(kube: Cache, subscription: Obj) -> Obj | None:
    spec = subscription["spec"]
    visible = spec["sourceNamespace"] in (MARKETPLACE, subscription["metadata"]["namespace"])
    return kube.get(OLM, "CatalogSource", spec["source"], spec["sourceNamespace"]) if visible else None


def weakly_owned_by(*owners: Obj) -> list[Obj]:
    """Owner references as OLM writes them: none is a controller, and none blocks its owner's deletion."""
    return [{**owned_by(owner)[0], "controller": False, "blockOwnerDeletion": False} for owner in owners]


class Catalogs(Controller):
    NAME = "catalogs"
    FAULTS: ClassVar = {
        "catalog-down": "no CatalogSource answers, so there are no PackageManifests either",
        "other-catalog-dead": "the community catalog does not answer, which stops every resolution",
    }

    def reconcile(self) -> None:
        self.each(self.kube.items(OLM, "CatalogSource"), self._connect)

    def _connect(self, source: Obj) -> None:
        community = _INDEXES["community-operators"] in source["spec"].get("image", "")
        down = self.fault("catalog-down") or (community and self.fault("other-catalog-dead"))
        connection = {
            "address": f"{name_of(source)}.{source['metadata']['namespace']}.svc:50051",
            "lastObservedState": "TRANSIENT_FAILURE" if down else "READY",
        }
        self.kube.set_status(source, {"connectionState": connection}, "catalog")
