"""On an arm64 cluster, a GPU MachineSet copied from a worker's gives a Failed machine."""

from tests.unit.saved_cluster import MACHINE_API, MACHINES, Saved, conditions

LINK = "https://github.com/openshift/release/pull/36173"
SUBJECT = "Machine API"
CAUSE = (
    "The instance type is x86_64 while the AMI is the cluster's arm64 one, so EC2 refuses to launch it. "
    "Use an instance type and an AMI of the same architecture."
)
FINDING = "machine-failed"
NAMES = ["AMI is not for the architecture"]


def build():
    cluster = Saved(nodes=0)
    cluster.drop("Pod", "train")
    cluster.edit("Node", "cpu-0", {"kubernetes.io/arch": "arm64", "node.kubernetes.io/instance-type": "m6g.xlarge"})
    cluster.edit("Node", "cpu-0", {"feature.node.kubernetes.io/cpu-model.vendor_id": None})
    name = "prod-x7k2p-gpu-us-east-2b-hc6lm"
    value = {"instanceType": "g5.2xlarge", "ami": {"id": "ami-0a1b2c3d4e5f60718"}}
    spec = {"providerSpec": {"value": {**value, "placement": {"availabilityZone": "us-east-2b"}}}}
    said = (
        "error launching instance: The architecture 'x86_64' of the specified instance type does not match the "
        "architecture 'arm64' of the specified AMI. Specify an instance type and an AMI that have matching "
        "architectures, and try again. You can use 'describe-instance-types' or 'describe-images' to discover the "
        "architecture of the instance type or AMI."
    )
    wanted = {"replicas": 1, "template": {"spec": spec}}
    cluster.add(MACHINES, "MachineSet", name[:-6], MACHINE_API, spec=wanted, status={"replicas": 1})
    status = {"phase": "Failed", "errorReason": "InvalidConfiguration", "errorMessage": said}
    status |= conditions("InstanceExists", "False", "InstanceNotCreated", "Instance has not been created")
    labels = {"machine.openshift.io/cluster-api-machineset": name[:-6]}
    cluster.add(MACHINES, "Machine", name, MACHINE_API, labels, spec=spec, status=status)
    return cluster
