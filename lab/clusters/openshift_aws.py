"""OpenShift on AWS as its installer leaves it: three control-plane nodes, and one worker in each of three zones."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from lab import crds
from lab.api import Obj
from lab.hardware import INSTANCES, Hardware, add_node, with_gpus
from lab.objects import digest, new
from lab.standins import autoscaler, machine_api, openshift, queueing
from lab.standins.ec2 import Ec2, offerings
from lab.standins.ec2_endpoint import AwsEndpoint
from lab.standins.kubelet import Kubelet
from lab.standins.machine_api_admission import MachineAdmission
from lab.standins.machine_api_machines import Machines
from lab.standins.nfd import NfdOperator
from lab.standins.nfd_master import NfdMaster
from lab.standins.nvidia import add_gpu_operator
from lab.standins.olm import add_olm
from lab.standins.openshift_admission import ClusterQuotas, ProjectNodeSelector, parse_selector
from lab.standins.openshift_rosa import DedicatedAdmins

if TYPE_CHECKING:
    from lab.core import Lab

INFRASTRUCTURE_NAME = "lab-x7k2p"
_WORKER = {"node-role.kubernetes.io/worker": ""}
_MASTER = {"node-role.kubernetes.io/master": "", "node-role.kubernetes.io/control-plane": ""}


class _Kind(NamedTuple):
    aws: bool
    topology: str
    masters: int
    machine_sets: bool
    managed: bool
    nodes: Sequence[Obj]


class _Group(NamedTuple):
    """What differs between the cluster's own MachineSets."""

    role: str
    zone: str
    replicas: int
    node: Obj  # the Machine's `metadata` and `taints`


_POOL = {"hypershift.openshift.io/nodePool": "workers"}
_KINDS = {
    "ipi": _Kind(True, "HighlyAvailable", 3, True, False, []),
    "rosa": _Kind(True, "HighlyAvailable", 3, True, True, []),
    "hosted": _Kind(True, "External", 0, False, True, [{"name": f"worker-{n}", "labels": _POOL} for n in range(2)]),
    "single-node": _Kind(False, "SingleReplica", 0, False, False, [{"name": "sno", "gpu": "L4", "labels": _MASTER}]),
    "bare-metal": _Kind(
        False,
        "HighlyAvailable",
        3,
        False,
        False,
        [{"name": f"metal-{n}", "gpu": "A100-80GB", "count": 4} for n in range(2)],
    ),
}


def build(
    lab: "Lab",
    kind: str = "ipi",
    version: str = "4.20",
    region: str = "us-east-2",
    mirrors: Mapping[str, str] | None = None,
    nodes: Sequence[Obj] = (),
    quotas: Mapping[str, int] | None = None,
    proxy: Mapping[str, str] | None = None,
    leaps: bool = True,
    name: str = INFRASTRUCTURE_NAME,
    workers: int = 3,
    worker_role: str = "worker",
    infra: bool = False,
    edge: bool = False,
    node_selector: str = "",
    sold_out: Sequence[str] = (),
) -> None:
    """docs/lab.md describes the options."""
    if kind not in _KINDS:
        raise ValueError(f"unknown kind {kind}; there are: {', '.join(_KINDS)}")
    shape, kube = _KINDS[kind], lab.kube
    minor = ".".join(version.split(".")[:2])
    rhcos = openshift.rhcos_version(minor)
    machines = [*machine_api.CRDS, *autoscaler.CRDS] if shape.topology != "External" else []
    crds.install(lab.api, [*openshift.CRDS, *machines])
    for namespace in (*openshift.NAMESPACES, machine_api.NAMESPACE):
        kube.ensure(openshift.platform_namespace(namespace))
    kube.create(_infrastructure(name, shape, region))
    kube.create(openshift.cluster_version(f"{minor}.4" if version == minor else version, shape.machine_sets))
    kube.create(new(openshift.CONFIG, "Proxy", "cluster", spec=dict(proxy or {}), status=dict(proxy or {})))
    scheduling = {"mastersSchedulable": False, **({"defaultNodeSelector": node_selector} if node_selector else {})}
    kube.create(new(*openshift.SCHEDULER, "cluster", spec=scheduling))
    taint = {"key": "node-role.kubernetes.io/master", "effect": "NoSchedule"}
    for index in range(shape.masters):
        add_node(kube, f"master-{index}", Hardware(os_release=rhcos), _MASTER, [taint])
    for node in (*shape.nodes, *nodes):
        hardware = with_gpus(node["gpu"], node.get("count", 1)) if "gpu" in node else Hardware()
        hardware = node.get("hardware") or INSTANCES.get(node.get("instance_type", "")) or hardware
        add_node(
            kube,
            node["name"],
            replace(hardware, os_release=rhcos),
            _WORKER | node.get("labels", {}),
            node.get("taints", ()),
        )
    if shape.aws:
        ec2 = lab.add(Ec2(lab, region, quotas, sold_out))
        lab.add(AwsEndpoint(lab, ec2))
        if shape.machine_sets:
            groups = _groups(region, workers, worker_role, parse_selector(node_selector), infra, edge)
            _add_machine_api(lab, ec2, name, minor, shape.managed, groups)
    lab.add(Kubelet(lab)).reconcile()
    lab.add(openshift.DriverToolkit(lab, minor)).reconcile()
    add_olm(lab, minor, mirrors, leaps)
    lab.add(NfdOperator(lab))
    lab.add(NfdMaster(lab))
    add_gpu_operator(lab)
    queueing.add(lab)
    lab.add(ProjectNodeSelector(lab))
    lab.add(ClusterQuotas(lab))
    if shape.managed:
        lab.add(DedicatedAdmins(lab))
    for standin in lab.standins:
        if isinstance(standin, ProjectNodeSelector | DedicatedAdmins):
            standin.reconcile()


def _groups(region: str, workers: int, role: str, labels: Obj, infra: bool, edge: bool) -> list[_Group]:
    def dedicated(role: str, zone: str, replicas: int, labels: Obj) -> _Group:
        key = f"node-role.kubernetes.io/{role}"
        taints = [{"key": key, "effect": "NoSchedule"}]
        return _Group(role, zone, replicas, {"metadata": {"labels": {key: "", **labels}}, "taints": taints})

    zones = sorted(zone for kind, zone in offerings(region) if kind == "m6i.xlarge")[:3]
    node = {"metadata": {"labels": labels} if labels else {}}
    groups = [_Group(role, zone, len(range(index, workers, len(zones))), node) for index, zone in enumerate(zones)]
    if infra:
        groups += [dedicated("infra", zone, 1, {}) for zone in zones[:2]]
    if edge:  # the installer gives a Local Zone's set no replicas unless asked
        groups.append(dedicated("edge", f"{region}-nyc-1a", 0, {f"{machine_api.GROUP}/zone-type": "local-zone"}))
    return groups


def _add_machine_api(lab: "Lab", ec2: Ec2, name: str, version: str, managed: bool, groups: list[_Group]) -> None:
    for group in groups:
        lab.kube.create(_machine_set(name, ec2.region, group, managed), "cluster-bootstrap")
    sets = lab.add(machine_api.MachineSets(lab))
    machines = lab.add(Machines(lab, ec2, openshift.rhcos_version(version)))
    for controller in (sets, machines, sets):
        controller.reconcile()
    machines.installing = False
    lab.add(autoscaler.Autoscaler(lab))
    if (admission := lab.add(MachineAdmission(lab, version, ec2.region, managed))) in lab.standins:
        admission.reconcile()


def _infrastructure(name: str, shape: _Kind, region: str) -> Obj:
    platform: Obj = {"type": "AWS", "aws": {"region": region}} if shape.aws else {"type": "None"}
    if shape.managed:
        tags = {"red-hat-managed": "true", "red-hat-clustertype": "rosa"}
        platform["aws"]["resourceTags"] = [{"key": key, "value": value} for key, value in tags.items()]
    status = {
        "infrastructureName": name,
        "apiServerURL": "https://api.lab.example.com:6443",
        "platform": platform["type"],
        "platformStatus": platform,
        "controlPlaneTopology": shape.topology,
        "infrastructureTopology": shape.topology.replace("External", "HighlyAvailable"),
    }
    return new(
        openshift.CONFIG, "Infrastructure", "cluster", spec={"platformSpec": {"type": platform["type"]}}, status=status
    )


def _machine_set(cluster: str, region: str, group: _Group, managed: bool) -> Obj:
    def named(suffix: str) -> Obj:
        return {"filters": [{"name": "tag:Name", "values": [f"{cluster}-{suffix}"]}]}

    role, zone = group.role, group.zone
    name, prefix = f"{cluster}-{role}-{zone}", f"{machine_api.GROUP}/cluster-api"
    key = f"arn:aws:kms:{region}:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab"
    disk = {"encrypted": True, "iops": 0, "kmsKey": {"arn": key}, "volumeSize": 120, "volumeType": "gp3"}
    provider = {
        "apiVersion": machine_api.MACHINE[0],
        "kind": "AWSMachineProviderConfig",
        "ami": {"id": f"ami-0{digest(region)[:16]}"},
        "blockDevices": [{"ebs": disk}],
        "credentialsSecret": {"name": "aws-cloud-credentials"},
        "deviceIndex": 0,
        "iamInstanceProfile": {"id": f"{cluster}-worker-profile"},
        "instanceType": "m6i.xlarge",
        "metadata": {"creationTimestamp": None},
        "metadataServiceOptions": {},
        "placement": {"availabilityZone": zone, "region": region},
        "securityGroups": [named("node"), named("lb")],
        "subnet": named(f"subnet-private-{zone}"),
        "tags": [{"name": f"kubernetes.io/cluster/{cluster}", "value": "owned"}],
        "userDataSecret": {"name": "worker-user-data"},
    }
    selector = {f"{prefix}-cluster": cluster, f"{prefix}-machineset": name}
    template = {
        "metadata": {"labels": {**selector, f"{prefix}-machine-role": role, f"{prefix}-machine-type": role}},
        "spec": {"lifecycleHooks": {}, **group.node, "providerSpec": {"value": provider}},
    }
    labels = {f"{prefix}-cluster": cluster, **({"hive.openshift.io/machine-pool": role} if managed else {})}
    spec = {"replicas": group.replicas, "selector": {"matchLabels": selector}, "template": template}
    return new(*machine_api.MACHINE_SET, name, machine_api.NAMESPACE, {"labels": labels}, spec=spec)
