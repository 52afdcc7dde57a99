"""A GPU MachineSet on Google Cloud fails in the first zone of a region that does have its machine type."""

from tests.unit.saved_cluster import MACHINE_API, MACHINES, Saved

LINK = "https://github.com/openshift/installer/pull/7096"
SUBJECT = "Machine API"
CAUSE = (
    "The machine type is offered in only some zones of the region, and the MachineSet's zone is not among them. "
    "Use a zone that lists the type; the installer now checks each zone."
)
FINDING = "machine-type-not-offered"
NAMES = ["does not offer a2-highgpu-1g in asia-southeast1-a"]


def build():
    cluster = Saved(nodes=0)
    cluster.drop("Pod", "train")
    value = {"kind": "GCPMachineProviderSpec", "machineType": "a2-highgpu-1g", "onHostMaintenance": "Terminate"}
    spec = {"providerSpec": {"value": {**value, "region": "asia-southeast1", "zone": "asia-southeast1-a"}}}
    wanted = {"replicas": 1, "template": {"spec": spec}}
    cluster.add(MACHINES, "MachineSet", "prod-x7k2p-gpu-a", MACHINE_API, spec=wanted, status={"replicas": 1})
    said = "MachineType a2-highgpu-1g is not available in the zone asia-southeast1-a."
    name, labels = "prod-x7k2p-gpu-a-z8c4v", {"machine.openshift.io/cluster-api-machineset": "prod-x7k2p-gpu-a"}
    status = {"phase": "Failed", "errorReason": "InvalidConfiguration", "errorMessage": said}
    cluster.add(MACHINES, "Machine", name, MACHINE_API, labels, spec=spec, status=status)
    cluster.event("Machine", name, MACHINE_API, "FailedCreate", f"{name}: reconciler failed to Create machine: {said}")
    return cluster
