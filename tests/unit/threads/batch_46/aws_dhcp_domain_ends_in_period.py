"""A GPU machine in a VPC with its own DHCP option set runs, and never becomes a node."""

from tests.unit.saved_cluster import MACHINE_API, MACHINES, Saved, conditions

LINK = "https://github.com/openshift/machine-config-operator/pull/4729"
SUBJECT = "Machine API"
CAUSE = (
    "The domain name in the VPC's DHCP option set ends in a period, so the instance's host name does too, and that "
    "is no valid Node name: the kubelet cannot register. Drop the period, or take the release that trims it."
)
FINDING = "machine-no-node"
NAMES = ["ends in a dot", "DHCP options"]
WHOLE = True


def build():
    cluster = Saved(nodes=0)
    cluster.drop("Pod", "train")
    cluster.edit("ClusterVersion", "version", status={"desired": {"version": "4.16.20"}})
    pool, name = "prod-x7k2p-gpu-us-east-2a", "prod-x7k2p-gpu-us-east-2a-r7m2x"
    spec = {"providerSpec": {"value": {"instanceType": "g5.4xlarge", "placement": {"region": "us-east-2"}}}}
    wanted = {"replicas": 1, "template": {"spec": spec}}
    cluster.add(MACHINES, "MachineSet", pool, MACHINE_API, spec=wanted, status={"replicas": 1})
    addresses = [
        {"type": "InternalIP", "address": "10.0.12.34"},
        {"type": "InternalDNS", "address": "ip-10-0-12-34.us-east-2.compute.internal"},
        {"type": "Hostname", "address": "ip-10-0-12-34.us-east-2.compute.internal"},
        {"type": "InternalDNS", "address": "ip-10-0-12-34.corp.example.com."},
    ]
    provider = conditions("MachineCreation", "True", "MachineCreationSucceeded", "Machine successfully created")
    provider |= {"instanceId": "i-0123456789abcdef0", "instanceState": "running"}
    status = {"phase": "Provisioned", "addresses": addresses, "providerStatus": provider}
    labels = {"machine.openshift.io/cluster-api-machineset": pool}
    cluster.add(MACHINES, "Machine", name, MACHINE_API, labels, spec=spec, status=status)
    cluster.edit("Machine", name, spec={"providerID": "aws:///us-east-2a/i-0123456789abcdef0"})
    cluster.edit("Machine", name, status=conditions("InstanceExists", "True"))
    cluster.pending("1 Insufficient nvidia.com/gpu")
    return cluster
