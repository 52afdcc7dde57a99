"""A GPU machine fails in an Azure region that many clusters of one subscription share."""

from tests.unit.saved_cluster import MACHINE_API, MACHINES, Saved

LINK = "https://github.com/openshift/release/pull/33708"
SUBJECT = "Machine API"
CAUSE = (
    "The subscription's Total Regional Cores quota (350 vCPUs in WestUS3, over all VM families) is used up, so Azure "
    "refuses the VM. The fix was to move to a region with a larger quota; raising the quota does the same."
)
FINDING = "machine-quota"
NAMES = ["Total Regional Cores"]


def build():
    cluster = Saved(nodes=0)
    cluster.drop("Pod", "train")
    name = "prod-x7k2p-gpu-westus31-w9k2d"
    value = {"kind": "AzureMachineProviderSpec", "vmSize": "Standard_NC4as_T4_v3", "location": "westus3", "zone": "1"}
    spec = {"providerSpec": {"value": value}}
    said = (
        f'failed to reconcile machine "{name}": failed to create vm {name}: failure sending request for machine '
        f"{name}: cannot create vm: compute.VirtualMachinesClient#CreateOrUpdate: Failure sending request: "
        "StatusCode=0 -- Original Error: autorest/azure: Service returned an error. Status=<nil> "
        'Code="OperationNotAllowed" Message="Operation could not be completed as it results in exceeding approved '
        "Total Regional Cores quota. Additional details - Deployment Model: Resource Manager, Location: WestUS3, "
        "Current Limit: 350, Current Usage: 350, Additional Required: 4, (Minimum) New Limit Required: 354. Please "
        "read more about quota limits at "
        'https://docs.microsoft.com/en-us/azure/azure-supportability/regional-quota-requests"'
    )
    wanted = {"replicas": 1, "template": {"spec": spec}}
    cluster.add(MACHINES, "MachineSet", name[:-6], MACHINE_API, spec=wanted, status={"replicas": 1})
    status = {"phase": "Failed", "errorReason": "InvalidConfiguration", "errorMessage": said}
    labels = {"machine.openshift.io/cluster-api-machineset": name[:-6]}
    cluster.add(MACHINES, "Machine", name, MACHINE_API, labels, spec=spec, status=status)
    return cluster
