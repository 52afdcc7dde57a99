"""Google Cloud's resources, as objects. An object's `spec` is the resource in Google's own REST form."""

import re
from dataclasses import dataclass

from .kinds import Kind
from .labels import MANAGER, POOL
from .objects import Obj, dig, short_name

GOOGLE = "google"
_COMPUTE = "compute.googleapis.com/v1"
VPC = Kind(_COMPUTE, "ComputeNetwork", "networks", False, GOOGLE)
SUBNET = Kind(_COMPUTE, "ComputeSubnetwork", "subnetworks", False, GOOGLE)
FIREWALL = Kind(_COMPUTE, "ComputeFirewall", "firewalls", False, GOOGLE)
ADDRESS = Kind(_COMPUTE, "ComputeAddress", "addresses", False, GOOGLE)
ROUTER = Kind(_COMPUTE, "ComputeRouter", "routers", False, GOOGLE)
GKE_CLUSTER = Kind("container.googleapis.com/v1", "GkeCluster", "clusters", False, GOOGLE)
NODE_POOL = Kind("container.googleapis.com/v1", "GkeNodePool", "nodePools", False, GOOGLE)
ACCOUNT = Kind("iam.googleapis.com/v1", "IamServiceAccount", "serviceAccounts", False, GOOGLE)
# Our part of one IAM policy: on `resource`, each of `members` has each of `roles`.
GRANT = Kind("iam.googleapis.com/v1", "IamGrant", "grants", False, GOOGLE)
# A node pool's machine, which is never listed. Deleting it has its `group` make another of the same name.
INSTANCE = Kind(_COMPUTE, "ComputeInstance", "instances", False, GOOGLE)
COMPUTE_KINDS = (VPC, SUBNET, FIREWALL, ADDRESS, ROUTER)
MANAGED_KINDS = (*COMPUTE_KINDS, ACCOUNT, GRANT, GKE_CLUSTER, NODE_POOL)
# The project's quota that each kind counts against.
QUOTA_METRICS = {VPC: "NETWORKS", SUBNET: "SUBNETWORKS", FIREWALL: "FIREWALLS", ROUTER: "ROUTERS"}
QUOTA_METRICS[ADDRESS] = "STATIC_ADDRESSES"

# Only ever read. Where there is a namespace, it is the zone.
RESERVATION = Kind(_COMPUTE, "ComputeReservation", "reservations", True, GOOGLE)
MACHINE_TYPE = Kind(_COMPUTE, "ComputeMachineType", "machineTypes", True, GOOGLE)
QUOTA = Kind(_COMPUTE, "ComputeQuota", "quotas", False, GOOGLE)
CHANNEL = Kind("container.googleapis.com/v1", "GkeChannel", "channels", False, GOOGLE)

# In the cluster.
NETWORK = Kind("networking.gke.io/v1", "Network", "networks", False)
NETWORK_PARAMS = Kind("networking.gke.io/v1", "GKENetworkParamSet", "gkenetworkparamsets", False)

NODE_POOL_LABEL = "cloud.google.com/gke-nodepool"
LONGEST_POOL_NAME = 40

# What marks a resource as ours. These are stored in users' projects and never change.
RESOURCE_LABELS = {"managed-by": MANAGER}
MARK_START = f"Managed by {MANAGER} for the cluster "
IDENTITY_GRANT = ".workload-identity"  # ends the name of the grant on an account's own policy
IDENTITY_ROLE = "roles/iam.workloadIdentityUser"


@dataclass(frozen=True)
class Place:
    """Where a cluster is, or will be."""

    project: str
    location: str  # a region, or the zone of a zonal cluster
    name: str

    @property
    def region(self) -> str:
        return re.sub(r"-[a-z]$", "", self.location)

    @property
    def mark(self) -> str:
        """Return the description of a resource that has no labels."""
        return f"{MARK_START}{self.location}/{self.name}."

    @property
    def parent(self) -> str:
        return f"projects/{self.project}/locations/{self.location}"

    @property
    def cluster(self) -> str:
        return f"{self.parent}/clusters/{self.name}"

    def email(self, account: str) -> str:
        return f"{account}@{self.project}.iam.gserviceaccount.com"

    def path(self, kind: Kind, name: str = "") -> str:
        """Return the path of a Compute resource, or with no name, of its collection."""
        scope = "global" if kind in (VPC, FIREWALL) else f"regions/{self.region}"
        return f"projects/{self.project}/{scope}/{kind.plural}/{name}".rstrip("/")


def is_name_of_pool(name: str, pool: str) -> bool:
    """Return whether a node pool has a name that we give to this pool's: its own, or that of a replacement."""
    first = short_name(f"{pool}-0000", LONGEST_POOL_NAME)
    stem, _, suffix = first.rpartition("-")
    return name == pool or bool(re.fullmatch(rf"{re.escape(stem)}-[0-9a-f]{{{len(suffix)}}}", name))


def is_copied_node(labels: dict[str, str]) -> bool:
    """Return whether a node has a pool's label only because its node pool is a copy of ours."""
    return POOL in labels and not is_name_of_pool(labels.get(NODE_POOL_LABEL, labels[POOL]), labels[POOL])


def last_part(link: str) -> str:
    return link.rpartition("/")[2]


def state_of(obj: Obj | None) -> str:
    """Return GKE's status of a cluster or a node pool."""
    return dig(obj, "status", "state", default="")


def operation_on(obj: Obj | None) -> str:
    """Return the type of the operation that is changing a resource, unless GKE started it by itself."""
    return dig(obj, "status", "operation", default="")


def is_going(obj: Obj) -> bool:
    return state_of(obj) == "STOPPING" or "delete" in operation_on(obj).lower()


def machines(node_pool: Obj | None, which: str) -> int:
    """Return how many machines a node pool has as its `target`, or `running`."""
    return sum(zone[which] for zone in dig(node_pool, "status", "zones", default={}).values())
