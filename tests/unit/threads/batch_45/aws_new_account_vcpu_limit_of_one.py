"""In a new AWS account, no machine of the GPU MachineSet is launched."""

from tests.unit.saved_cluster import MACHINE_API, MACHINES, Saved, conditions

LINK = "https://github.com/openshift/installer/issues/2736"
SUBJECT = "Machine API"
CAUSE = (
    "The AWS account's default on-demand vCPU limit for the instance type's bucket is smaller than one instance. "
    "Ask AWS to raise the vCPU limit."
)
FINDING = "machine-quota"
NAMES = ["too small for even one", "vCPU limit is 1"]


def build():
    cluster = Saved(nodes=0)
    cluster.drop("Pod", "train")
    pool, name = "prod-x7k2p-gpu-eu-west-1a", "prod-x7k2p-gpu-eu-west-1a-b5tzr"
    placement = {"region": "eu-west-1", "availabilityZone": "eu-west-1a"}
    spec = {"providerSpec": {"value": {"instanceType": "g4dn.xlarge", "placement": placement}}}
    said = (
        "error launching instance: You have requested more vCPU capacity than your current vCPU limit of 1 allows for "
        "the instance bucket that the specified instance type belongs to. Please visit "
        "http://aws.amazon.com/contact-us/ec2-request to request an adjustment to this limit."
    )
    wanted = {"replicas": 1, "template": {"spec": spec}}
    cluster.add(MACHINES, "MachineSet", pool, MACHINE_API, spec=wanted, status={"replicas": 1})
    status = {"phase": "Failed", "errorReason": "InvalidConfiguration", "errorMessage": said}
    status["providerStatus"] = conditions("MachineCreation", "False", "MachineCreationFailed", said)
    labels = {"machine.openshift.io/cluster-api-machineset": pool}
    cluster.add(MACHINES, "Machine", name, MACHINE_API, labels, spec=spec, status=status)
    failed = f"{name}: reconciler failed to Create machine: failed to launch instance: {said}"
    cluster.event("Machine", name, MACHINE_API, "FailedCreate", failed)
    cluster.pending("1 Insufficient nvidia.com/gpu")
    return cluster
