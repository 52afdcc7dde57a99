"""What makes a cluster OpenShift: its configuration objects, and the Driver Toolkit's ImageStream."""

import uuid
from typing import TYPE_CHECKING, ClassVar

from lab.api import Obj
from lab.crds import Crd
from lab.objects import condition, converge, digest, new, now, stamped
from lab.packages import version_key
from lab.standin import Controller

if TYPE_CHECKING:
    from lab.core import Lab

_GROUP = "config.openshift.io"
CONFIG = f"{_GROUP}/v1"
SCHEDULER = (CONFIG, "Scheduler")
CLUSTER_QUOTA = ("quota.openshift.io/v1", "ClusterResourceQuota")
NODE_SELECTOR = "openshift.io/node-selector"
CRDS = [
    Crd(_GROUP, "Scheduler", "schedulers", "Cluster"),
    Crd("quota.openshift.io", "ClusterResourceQuota", "clusterresourcequotas", "Cluster"),
    Crd(_GROUP, "Infrastructure", "infrastructures", "Cluster"),
    Crd(_GROUP, "ClusterVersion", "clusterversions", "Cluster"),
    Crd(_GROUP, "Proxy", "proxies", "Cluster"),
    Crd(_GROUP, "ImageDigestMirrorSet", "imagedigestmirrorsets", "Cluster"),
    Crd("image.openshift.io", "ImageStream", "imagestreams", status=False),
    Crd("monitoring.coreos.com", "PrometheusRule", "prometheusrules", status=False),
    Crd("monitoring.coreos.com", "ServiceMonitor", "servicemonitors", status=False),
    Crd("security.openshift.io", "SecurityContextConstraints", "securitycontextconstraints", "Cluster", status=False),
]
NAMESPACES = ("openshift", "openshift-config-managed", "openshift-monitoring")


def platform_namespace(name: str) -> Obj:
    """One of OpenShift's own namespaces, which the default node selector does not reach."""
    return new("v1", "Namespace", name, meta={"annotations": {NODE_SELECTOR: ""}})


def rhcos_version(openshift: str, build: str = "20251021") -> str:
    minor = version_key(openshift)[1]
    return f"9.6.{build}-0" if minor >= 19 else f"4{minor}.94.{build}0424-0"


def cluster_version(version: str, machine_api: bool) -> Obj:
    release = {"version": version, "image": f"quay.io/openshift-release-dev/ocp-release@sha256:{digest(version)}"}
    capabilities = ["Console", "OperatorLifecycleManager", "marketplace", *(["MachineAPI"] if machine_api else [])]
    status = {
        "desired": release,
        "history": [
            {**release, "state": "Completed", "startedTime": now(), "completionTime": now(), "verified": False}
        ],
        "capabilities": {"enabledCapabilities": capabilities},
        "conditions": stamped([], [condition("Available", True, message=f"Done applying {version}")]),
        "availableUpdates": [],
        "observedGeneration": 1,
        "versionHash": digest(version)[:12],
    }
    spec = {"clusterID": str(uuid.uuid4()), "channel": f"stable-{version.rpartition('.')[0]}"}
    return new(CONFIG, "ClusterVersion", "version", spec=spec, status=status)


class DriverToolkit(Controller):
    NAME = "driver-toolkit"
    FAULTS: ClassVar = {"driver-toolkit-missing": "the Driver Toolkit has no tag for the nodes' RHCOS build"}

    def __init__(self, lab: "Lab", openshift: str) -> None:
        super().__init__(lab)
        self._openshift = openshift
        self._missing: bool | None = None

    def reconcile(self) -> None:
        missing = self.fault("driver-toolkit-missing")
        if missing == self._missing:
            return
        build = rhcos_version(self._openshift, "20250902") if missing else rhcos_version(self._openshift)
        image = f"quay.io/openshift-release-dev/ocp-v4.0-art-dev@sha256:{digest(build)}"
        spec = {"tags": [{"name": tag, "from": {"kind": "DockerImage", "name": image}} for tag in (build, "latest")]}
        status = {"tags": [{"tag": tag, "items": [{"dockerImageReference": image}]} for tag in (build, "latest")]}
        stream = new("image.openshift.io/v1", "ImageStream", "driver-toolkit", "openshift", spec=spec, status=status)
        converge(self.kube, stream, "cluster-version-operator")
        self._missing = missing
