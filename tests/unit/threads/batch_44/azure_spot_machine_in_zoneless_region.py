"""Spot GPU machines fail in an Azure region that has no zones."""

from tests.unit.saved_cluster import MACHINE_API, MACHINES, Saved

LINK = "https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/4432"
SUBJECT = "Machine API"
CAUSE = (
    "In a region without zones the Azure provider puts every machine in an availability set, and Azure refuses spot "
    "VMs in one. The fixed provider skips the set when spotVMOptions is given; until then, no spot in that region."
)
FINDING = "machine-failed"
NAMES = ["has no zones", "spot VM cannot join"]


def build():
    cluster = Saved(nodes=0)
    cluster.drop("Pod", "train")
    pool, name = "prod-x7k2p-gpu-spot-westus", "prod-x7k2p-gpu-spot-westus-q4n7c"
    value = {"kind": "AzureMachineProviderSpec", "vmSize": "Standard_NC8as_T4_v3", "location": "westus", "zone": ""}
    spec = {"providerSpec": {"value": {**value, "spotVMOptions": {}}}}
    said = (
        f'failed to reconcile machine "{name}": failed to create vm {name}: failure sending request for machine '
        f"{name}: cannot create vm: compute.VirtualMachinesClient#CreateOrUpdate: Failure sending request: "
        'StatusCode=0 -- Original Error: autorest/azure: Service returned an error. Status=<nil> Code="'
        'OperationNotAllowed" Message="Azure Spot Virtual Machine is not supported in Availability Set."'
    )
    wanted = {"replicas": 1, "template": {"spec": spec}}
    cluster.add(MACHINES, "MachineSet", pool, MACHINE_API, spec=wanted, status={"replicas": 1})
    labels = {"machine.openshift.io/cluster-api-machineset": pool}
    status = {"phase": "Failed", "errorReason": "InvalidConfiguration", "errorMessage": said}
    cluster.add(MACHINES, "Machine", name, MACHINE_API, labels, spec=spec, status=status)
    cluster.event("Machine", name, MACHINE_API, "FailedCreate", f"InvalidConfiguration: {said}")
    cluster.pending("1 Insufficient nvidia.com/gpu")
    return cluster
