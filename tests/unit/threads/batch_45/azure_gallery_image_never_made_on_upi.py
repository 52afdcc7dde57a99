"""The first GPU MachineSet of an Azure cluster built from ARM templates gives a Failed machine."""

from tests.unit.saved_cluster import MACHINE_API, MACHINES, Saved

LINK = "https://github.com/openshift/installer/pull/6684"
SUBJECT = "Machine API"
CAUSE = (
    "The MachineSet names a boot image in an Azure compute gallery that is not there: the user-provisioned templates "
    "made a managed image instead. Create the gallery image version, or point the MachineSet at an image that exists."
)
FINDING = "machine-image"
NAMES = ["does not have the Machine's image"]


def build():
    cluster = Saved(nodes=0)
    cluster.drop("Pod", "train")
    name = "prod-x7k2p-gpu-eastus3-68gdx"
    image = (
        "/resourceGroups/prod-x7k2p-rg/providers/Microsoft.Compute/galleries/gallery_prod_x7k2p"
        "/images/prod-x7k2p-gen2/versions/412.86.20220930"
    )
    value = {"vmSize": "Standard_NC4as_T4_v3", "location": "eastus", "zone": "3", "image": {"resourceID": image}}
    spec = {"providerSpec": {"value": {"kind": "AzureMachineProviderSpec", **value}}}
    said = (
        f'failed to reconcile machine "{name}": failed to create vm {name}: failure sending request for machine '
        f"{name}: cannot create vm: compute.VirtualMachinesClient#CreateOrUpdate: Failure sending request: "
        'StatusCode=404 -- Original Error: Code="GalleryImageNotFound" Message=""The gallery image '
        f"/subscriptions/0000{image} is not available in eastus region. Please contact image owner to replicate to "
        'this region, or change your requested region."" Target="imageReference"'
    )
    cluster.add(MACHINES, "MachineSet", name[:-6], MACHINE_API, spec={"replicas": 1, "template": {"spec": spec}})
    cluster.edit("MachineSet", name[:-6], status={"replicas": 1})
    status = {"phase": "Failed", "errorReason": "InvalidConfiguration", "errorMessage": said}
    labels = {"machine.openshift.io/cluster-api-machineset": name[:-6]}
    cluster.add(MACHINES, "Machine", name, MACHINE_API, labels, spec=spec, status=status)
    cluster.event("Machine", name, MACHINE_API, "FailedCreate", f"InvalidConfiguration: {said}")
    return cluster
