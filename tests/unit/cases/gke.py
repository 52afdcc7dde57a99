"""GKE."""

from tests.unit.cases.steps import add, case, condition


def google(kind, state):
    return lambda c, said: c.add(GKE, kind, "a3", spec={}, status={"state": state, "message": said})


GKE = "container.googleapis.com/v1"
NICS = {"networkConfig": {"additionalNodeNetworkConfigs": [{"subnetwork": "gpu-sub-0"}]}}
for id, words in {
    "cloud-stock-out": "GCE_STOCKOUT: the zone does not have enough resources available",
    "cloud-quota": "Quota 'GPUS_PER_GPU_FAMILY' exceeded",
    "cloud-reservation": "Specified reservation 'a3' does not exist",
    "cloud-api-disabled": "Compute Engine API has not been used in project 1",
    "cloud-forbidden": "Required 'compute.instances.create' permission",
    "cloud-in-use": "The subnetwork is already being used by another resource",
    "cloud-failed": "Internal error",
}.items():
    case(id, words, google("GkeNodePool", "ERROR"))
case("gke-cluster-missing", "no such cluster", lambda c, _: c.empty.append((GKE, "GkeCluster")))
case("gke-cluster-degraded", "The service account was deleted", google("GkeCluster", "DEGRADED"))
case("gke-pool-degraded", "An upgrade did not finish", google("GkeNodePool", "RUNNING_WITH_ERROR"))
case(
    "gke-subnet-missing",
    "gpu-sub-0",
    add(GKE, "GkeNodePool", "a3", None, {"app.kubernetes.io/managed-by": "gpuready"}, spec=NICS),
    add("compute.googleapis.com/v1", "ComputeSubnetwork", "primary"),
)
case(
    "gke-network-not-ready",
    "VPC gpu-net-0 not found",
    add("networking.gke.io/v1", "Network", "vpc0"),
    add("networking.gke.io/v1", "GKENetworkParamSet", "vpc0"),
    condition("GKENetworkParamSet", "vpc0", "Ready", "False", "VPCNotFound"),
)
