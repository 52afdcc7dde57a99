"""A Windows GPU MachineSet on Azure, named after the documentation's sample, gives only Failed machines."""

from tests.unit.saved_cluster import MACHINE_API, MACHINES, Saved

LINK = "https://github.com/openshift/openshift-docs/issues/28774"
SUBJECT = "Machine API"
CAUSE = (
    "The machine's name becomes the Windows computer name, which Azure limits to 15 characters, and the MachineSet's "
    "name is too long for that. Give the MachineSet a name of at most 9 characters."
)
FINDING = "machine-failed"
NAMES = ["Windows computer name", "at most 9 characters"]


def build():
    cluster = Saved(nodes=0)
    cluster.drop("Pod", "train")
    pool, name = "x7k2p-windows-gpu-centralus1", "x7k2p-windows-gpu-centralus1-8vx4c"
    value = {"kind": "AzureMachineProviderSpec", "vmSize": "Standard_NV12s_v3", "location": "centralus", "zone": "1"}
    value |= {"osDisk": {"osType": "Windows"}, "userDataSecret": {"name": "windows-user-data"}}
    spec = {"providerSpec": {"value": value}}
    said = (
        f'failed to reconcile machine "{name}": failed to create vm {name}: failure sending request for machine '
        f"{name}: cannot create vm: compute.VirtualMachinesClient#CreateOrUpdate: Failure sending request: "
        'StatusCode=400 -- Original Error: Code="InvalidParameter" Message="Windows computer name cannot be more than '
        "15 characters long, be entirely numeric, or contain the following characters: "
        r"""` ~ ! @ # $ % ^ & * ( ) = + _ [ ] { } \\ | ; : . ' \" , < > / ?." Target="computerName"""
        '"'
    )
    wanted = {"replicas": 1, "template": {"spec": spec}}
    cluster.add(MACHINES, "MachineSet", pool, MACHINE_API, spec=wanted, status={"replicas": 1})
    labels = {"machine.openshift.io/cluster-api-machineset": pool, "machine.openshift.io/os-id": "Windows"}
    status = {"phase": "Failed", "errorReason": "InvalidConfiguration", "errorMessage": said}
    cluster.add(MACHINES, "Machine", name, MACHINE_API, labels, spec=spec, status=status)
    cluster.event("Machine", name, MACHINE_API, "FailedCreate", f"InvalidConfiguration: {said}")
    return cluster
