"""What the OLM catalogs hold. Each module here has `package(openshift: str) -> Package`, given a version like 4.20."""

import functools
import importlib
import pkgutil
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from lab.api import Obj
from lab.crds import Crd
from lab.objects import env_list, workload

INSTALL_MODES = ("OwnNamespace", "SingleNamespace", "MultiNamespace", "AllNamespaces")
PRE_RELEASES = ("dev", "alpha", "beta", "ec", "rc")


def version_key(version: str) -> tuple[int, ...]:
    """A pre-release comes between the patch before it and its own release. Another suffix is a later build."""
    numbers = tuple(int(number) for number in re.findall(r"\d+", version))
    if named := re.search(rf"\d+\.\d+\.\d+-({'|'.join(PRE_RELEASES)})\d*\b", version):
        return (*numbers[:2], numbers[2] - 1, sys.maxsize, PRE_RELEASES.index(named[1]), *numbers[3:])
    return numbers


@dataclass(frozen=True)
class Bundle:
    csv: str  # the ClusterServiceVersion's name
    version: str
    image: str  # the operator's own
    crds: Sequence[Crd] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    related_images: Mapping[str, str] = field(default_factory=dict)
    annotations: Mapping[str, str] = field(default_factory=dict)  # with `olm.skipRange`, any older version leaps here
    manifests: Sequence[Obj] = ()  # other objects that it brings


@dataclass(frozen=True)
class Package:
    name: str
    catalog: str  # redhat-operators, certified-operators or community-operators
    deployment: str  # see `lab.objects.running_deployment`
    channels: Mapping[str, Sequence[Bundle]]  # oldest first
    default_channel: str
    install_modes: Sequence[str] = ("OwnNamespace", "SingleNamespace")
    display_name: str = ""
    provider: str = "Red Hat"
    container: str = "manager"
    pod_labels: Mapping[str, str] = field(default_factory=dict)

    def bundle(self, csv: str) -> Bundle | None:
        return next((bundle for bundles in self.channels.values() for bundle in bundles if bundle.csv == csv), None)

    def description(self, bundle: Bundle) -> Obj:
        """What a ClusterServiceVersion and a PackageManifest both say of a bundle."""
        owned = [{"name": crd.name, "kind": crd.kind, "version": crd.versions[0]} for crd in bundle.crds]
        return {
            "displayName": self.display_name or self.name,
            "version": bundle.version,
            "provider": {"name": self.provider},
            "installModes": [{"type": mode, "supported": mode in self.install_modes} for mode in INSTALL_MODES],
            "customresourcedefinitions": {"owned": owned},
        }

    def csv_spec(self, bundle: Bundle) -> Obj:
        pod = {"containers": [{"name": self.container, "image": bundle.image, "env": env_list(bundle.env)}]}
        spec = {"replicas": 1, **workload("Deployment", self.deployment, "", pod, dict(self.pod_labels))["spec"]}
        install = {
            "deployments": [{"name": self.deployment, "spec": spec}],
            "permissions": [{"serviceAccountName": self.deployment, "rules": []}],
        }
        return {
            **self.description(bundle),
            "relatedImages": [{"name": name, "image": image} for name, image in bundle.related_images.items()],
            "install": {"strategy": "deployment", "spec": install},
        }


@functools.cache
def packages(openshift: str) -> dict[str, Package]:
    names = [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]
    found = [importlib.import_module(f"{__name__}.{name}").package(openshift) for name in names]
    return {package.name: package for package in found}
