"""The kinds of object that more than one module reads or writes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .objects import Obj

CLUSTER = "cluster"


@dataclass(frozen=True)
class Kind:
    api_version: str
    name: str
    plural: str
    namespaced: bool = True
    api: str = CLUSTER  # the backend that holds it; a platform may have others, such as a cloud's

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    def new(self, name: str, namespace: str = "", labels: Mapping[str, str] | None = None, **body: Any) -> Obj:
        metadata: Obj = {"name": name}
        if namespace:
            metadata["namespace"] = namespace
        if labels:
            metadata["labels"] = dict(labels)
        return {"apiVersion": self.api_version, "kind": self.name, "metadata": metadata, **body}


NAMESPACE = Kind("v1", "Namespace", "namespaces", False)
PRIORITY_CLASS = Kind("scheduling.k8s.io/v1", "PriorityClass", "priorityclasses", False)
NODE = Kind("v1", "Node", "nodes", False)
POD = Kind("v1", "Pod", "pods")
EVENT = Kind("v1", "Event", "events")
CONFIG_MAP = Kind("v1", "ConfigMap", "configmaps")
SERVICE_ACCOUNT = Kind("v1", "ServiceAccount", "serviceaccounts")
RESOURCE_QUOTA = Kind("v1", "ResourceQuota", "resourcequotas")
DAEMON_SET = Kind("apps/v1", "DaemonSet", "daemonsets")
DEPLOYMENT = Kind("apps/v1", "Deployment", "deployments")
JOB = Kind("batch/v1", "Job", "jobs")
CLUSTER_ROLE = Kind("rbac.authorization.k8s.io/v1", "ClusterRole", "clusterroles", False)
CRD = Kind("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", False)

INFRASTRUCTURE = Kind("config.openshift.io/v1", "Infrastructure", "infrastructures", False)
CLUSTER_VERSION = Kind("config.openshift.io/v1", "ClusterVersion", "clusterversions", False)
IMAGE_STREAM = Kind("image.openshift.io/v1", "ImageStream", "imagestreams")
MACHINE_API = "openshift-machine-api"
MACHINE_SET = Kind("machine.openshift.io/v1beta1", "MachineSet", "machinesets")
MACHINE = Kind("machine.openshift.io/v1beta1", "Machine", "machines")
MACHINE_AUTOSCALER = Kind("autoscaling.openshift.io/v1beta1", "MachineAutoscaler", "machineautoscalers")
CLUSTER_AUTOSCALER = Kind("autoscaling.openshift.io/v1", "ClusterAutoscaler", "clusterautoscalers", False)

PACKAGE_MANIFEST = Kind("packages.operators.coreos.com/v1", "PackageManifest", "packagemanifests")
CATALOG_SOURCE = Kind("operators.coreos.com/v1alpha1", "CatalogSource", "catalogsources")
OPERATOR_GROUP = Kind("operators.coreos.com/v1", "OperatorGroup", "operatorgroups")
SUBSCRIPTION = Kind("operators.coreos.com/v1alpha1", "Subscription", "subscriptions")
INSTALL_PLAN = Kind("operators.coreos.com/v1alpha1", "InstallPlan", "installplans")
CSV = Kind("operators.coreos.com/v1alpha1", "ClusterServiceVersion", "clusterserviceversions")

NFD = Kind("nfd.openshift.io/v1", "NodeFeatureDiscovery", "nodefeaturediscoveries")
CLUSTER_POLICY = Kind("nvidia.com/v1", "ClusterPolicy", "clusterpolicies", False)
NVIDIA_DRIVER = Kind("nvidia.com/v1alpha1", "NVIDIADriver", "nvidiadrivers", False)
GPU_CLUSTER = Kind("nvidia.com/v1alpha1", "GPUCluster", "gpuclusters", False)

# EC2's answers, read as objects. The namespace is the region.
EC2_TYPE = Kind("ec2/v1", "InstanceType", "instancetypes", api="aws")
EC2_OFFERING = Kind("ec2/v1", "Offering", "offerings", api="aws")
EC2_QUOTA = Kind("ec2/v1", "Quota", "quotas", api="aws")
EC2_RESERVATION = Kind("ec2/v1", "Reservation", "reservations", api="aws")
EC2_PRICES = Kind("ec2/v1", "Prices", "prices", api="aws")  # selected by market, each with its instance types
EC2_INSTANCE = Kind("ec2/v1", "Instance", "instances", api="aws")

LEASE = Kind("coordination.k8s.io/v1", "Lease", "leases")
