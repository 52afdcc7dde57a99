"""OLM's kinds, its CatalogSources and the package server."""

from collections.abc import Mapping
from typing import ClassVar

from lab import crds
from lab.api import Obj
from lab.cache import Cache
from lab.crds import Crd
from lab.objects import dig, name_of, new
from lab.packages import Package, packages
from lab.standin import Controller
from lab.standins.openshift import platform_namespace

GROUP = "operators.coreos.com"
OLM = f"{GROUP}/v1alpha1"
MARKETPLACE = "openshift-marketplace"
MANIFEST = (f"packages.{GROUP}/v1", "PackageManifest")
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
    Crd(f"packages.{GROUP}", "PackageManifest", "packagemanifests", status=False),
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


def is_up(source: Obj) -> bool:
    return dig(source, "status", "connectionState", "lastObservedState") == "READY"


class Catalogs(Controller):
    NAME = "catalogs"
    FAULTS: ClassVar = {"catalog-down": "no CatalogSource answers, so there are no PackageManifests either"}

    def reconcile(self) -> None:
        wanted: dict[tuple[str, str], tuple[Obj, Package]] = {}
        for source in self.kube.items(OLM, "CatalogSource"):
            namespace = source["metadata"]["namespace"]
            state = "TRANSIENT_FAILURE" if self.fault("catalog-down") else "READY"
            connection = {"address": f"{name_of(source)}.{namespace}.svc:50051", "lastObservedState": state}
            if is_up(self.kube.set_status(source, {"connectionState": connection}, "catalog")):
                wanted |= {(namespace, name): (source, package) for name, package in contents(source).items()}
        for manifest in self.kube.items(*MANIFEST):
            source, _ = wanted.get((manifest["metadata"]["namespace"], name_of(manifest)), ({}, None))
            if dig(source, "metadata", "name") != dig(manifest, "status", "catalogSource"):
                self.kube.delete(manifest)
        for source, package in wanted.values():
            self.kube.ensure(_manifest(source, package))


def _manifest(source: Obj, package: Package) -> Obj:
    namespace = source["metadata"]["namespace"]
    channels = [
        {
            "name": name,
            "currentCSV": bundles[-1].csv,
            "currentCSVDesc": {
                **package.description(bundles[-1]),
                "annotations": dict(bundles[-1].annotations),
                "relatedImages": list(bundles[-1].related_images.values()),
            },
            "entries": [{"name": bundle.csv, "version": bundle.version} for bundle in reversed(bundles)],
        }
        for name, bundles in package.channels.items()
    ]
    status = {
        "catalogSource": name_of(source),
        "catalogSourceNamespace": namespace,
        "packageName": package.name,
        "provider": {"name": package.provider},
        "defaultChannel": package.default_channel,
        "channels": channels,
    }
    meta = {"labels": {"catalog": name_of(source), "catalog-namespace": namespace}}
    return new(*MANIFEST, package.name, namespace, meta, spec={}, status=status)
