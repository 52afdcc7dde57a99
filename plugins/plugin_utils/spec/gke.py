"""`gpuready_gke`. Its defaults are those of Cluster Toolkit's A3 High blueprint; docs/gke.md lists the exceptions."""

import ipaddress
import re
from collections.abc import Callable
from typing import Any

from ..model.objects import Obj, merged
from . import values
from .fields import Leaf, Section

_OBSERVING = ("logging.logWriter", "monitoring.metricWriter", "monitoring.viewer")
_BASIC_ROLES = [f"roles/{role}" for role in (*_OBSERVING, "stackdriver.resourceMetadata.writer")]
_DEFAULTS: Obj = {
    "name": "gke-a3-high",
    "authorized_cidrs": [],
    "authorized_name": "kubectl-access-network",
    "google_cloud_access": False,
    "private_endpoint": False,
    "control_plane_cidr": "172.16.0.32/28",
    "release_channel": "REGULAR",
    "version_prefix": "1.35",
    "namespace": "default",
    "maintenance": {
        "start_time": "09:00",
        "exclusion": "no-minor-or-node-upgrades-indefinite",
        "scope": "NO_MINOR_OR_NODE_UPGRADES",
        "until": False,
    },
    "network": {
        "mtu": 8244,
        "cidr": "192.168.0.0/18",
        "pods_cidr": "10.4.0.0/14",
        "services_cidr": "10.0.32.0/20",
        "nat_addresses": 6,
    },
    "gpu_networks": {
        "cidr": "192.168.64.0/18",
        "prefix_length": 20,
        "mtu": 8244,
        "kubernetes_prefix": "vpc",
        "kubernetes_start": 1,
    },
    "system_pool": {"instance_type": "e2-standard-4", "min": 2, "max": 10, "disk_gb": 100, "taint": True},
    "node_account": {"roles": [*_BASIC_ROLES, "roles/artifactregistry.reader", "roles/storage.objectViewer"]},
    "workload_account": {
        "roles": [*_BASIC_ROLES, "roles/artifactregistry.reader", "roles/storage.objectAdmin", "roles/container.admin"],
        "kubernetes_name": "workload-identity-k8s-sa",
    },
    "tcpx": {
        "version": "v3.1.9",
        "repository": "us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpx",
        "injector_image": "gcr.io/gke-release/nri-device-injector"
        "@sha256:6e79483d52abdc28454bf186320b10a56b0f117a10e8d65d5c74dbb821a76970",
        "pause_image": "gke.gcr.io/pause:3.8@sha256:880e63f94b145e46f1b1082bb71b85e21f16b99b180b9996407d61240ceb9830",
    },
    "min_bus_bandwidth": 0,
}


def with_defaults(section: Obj) -> Obj:
    return merged(_DEFAULTS, section)


def _cidr(value: Any) -> str:
    try:
        found = ipaddress.IPv4Interface(values.text(value))
    except ValueError:
        raise ValueError(f"Expected an IPv4 range such as 10.0.0.0/20, got {values.shown(value)}.") from None
    if found.ip != found.network.network_address:
        raise ValueError(f"{found} could mean {found.network} or {found.ip}/32. Write one of those.")
    return str(found.network)


def _authorized(value: Any) -> str:
    if re.fullmatch(r"[^:]*[<>A-Za-z][^:]*|0\.0\.0\.0(/32)?|/32", values.text(value)):
        advice = "Give the public address of this machine, followed by /32."
        raise ValueError(f"{values.shown(value)} is a placeholder. {advice}")
    return _cidr(value)


def _name(most: int, least: int = 2) -> Callable[[Any], str]:
    rule = f"{least} to {most} lower-case letters, digits and '-', starting with a letter"
    return values.matching(rf"[a-z][-a-z0-9]{{{least - 2},{most - 2}}}[a-z0-9]", rule)


def _role(value: Any) -> str:
    name = values.matching(r"((projects|organizations)/[-\w]+/)?(roles/)?[\w.]+", "an IAM role")(value)
    return name if "/" in name else f"roles/{name}"


def _version_prefix(value: Any) -> str:
    pattern = r"1\.\d+(\.\d+(-gke\.\d+)?)?"
    return values.matching(pattern, 'a version such as "1.35."', lambda v: values.version(v).strip("v.-"))(value)


def _bandwidth(value: Any) -> float:
    return float(values.matching(r"\d{1,5}(\.\d+)?", "a number of GB/s", lambda v: str(v).strip())(value))


_REGION = r"[a-z]+-[a-z]+\d+"
_mtu = values.integer(1300, 8896)
_tag = values.matching(r"v\d+\.\d+\.\d+[-\w]*", "a version such as v3.1.9", lambda v: f"v{values.lower(v).lstrip('v')}")
_PROJECT = values.matching(r"[a-z][-a-z0-9]{4,28}[a-z0-9]", "a project's id, which is not its number or its name")


def _account(doc: str, suffix: str, **more: Leaf) -> Section:
    fields = {
        "name": Leaf(
            _name(30, 6),
            f"The service account's name. Default: `<name>-{suffix}`. An existing account is used unchanged.",
        ),
        "roles": Leaf(
            values.list_of(_role),
            "The service account's IAM roles on the project. Default: those of the A3 High blueprint.",
        ),
    }
    return Section(fields | more, doc)


_MAINTENANCE = {
    "start_time": Leaf(
        values.matching(r"([01]\d|2[0-3]):[0-5]\d", 'a time in quotes, such as "09:00"'),
        "The start of the daily maintenance window, in UTC. Default: 09:00.",
    ),
    "exclusion": Leaf(
        values.or_off(values.dns_label), "The name of the maintenance exclusion. `false` removes the exclusion."
    ),
    "scope": Leaf(
        values.one_of("NO_UPGRADES", "NO_MINOR_UPGRADES", "NO_MINOR_OR_NODE_UPGRADES"),
        "The upgrades that the exclusion blocks. Default: NO_MINOR_OR_NODE_UPGRADES.",
    ),
    "until": Leaf(
        values.or_off(values.matching(r"20\d\d-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])", "a date as YYYY-MM-DD")),
        "The day on which the exclusion ends. Default: the end of the version's support.",
    ),
}
_NETWORK = {
    "name": Leaf(_name(36), "The VPC's name. Default: `<name>-net`. An existing VPC is used unchanged."),
    "subnet": Leaf(
        _name(63),
        "The subnet's name. Default: `<name>-subnet`. An existing one needs the secondary ranges `pods` and "
        "`services`.",
    ),
    "mtu": Leaf(_mtu, "The VPC's MTU. Default: 8244."),
    "cidr": Leaf(_cidr, "The nodes' IP range. Default: 192.168.0.0/18."),
    "pods_cidr": Leaf(_cidr, "The pods' IP range. Default: 10.4.0.0/14."),
    "services_cidr": Leaf(_cidr, "The Services' IP range. Default: 10.0.32.0/20."),
    "nat_addresses": Leaf(
        values.integer(0, 50), "The number of static Cloud NAT addresses; with 0, Google allocates them. Default: 6."
    ),
}
_GPU_NETWORKS = {
    "prefix": Leaf(_name(48), "The GPU VPCs are named `<prefix>-0` and up. Default: `<name>-gpunet`."),
    "cidr": Leaf(_cidr, "The range that the GPU subnets are allocated from. Default: 192.168.64.0/18."),
    "prefix_length": Leaf(values.integer(8, 29), "The prefix length of each subnet. Default: 20."),
    "mtu": Leaf(_mtu, "The GPU VPCs' MTU. Default: 8244."),
    "kubernetes_prefix": Leaf(_name(30), "The name prefix of the Kubernetes Network objects. Default: vpc."),
    "kubernetes_start": Leaf(values.integer(0, 100), "The number of the first Network object. Default: 1."),
}
_SYSTEM_POOL = {
    "instance_type": Leaf(values.dns_label, "The machine type. Default: e2-standard-4."),
    "min": Leaf(values.integer(1, 1000), "The minimum number of nodes, over all zones. Default: 2."),
    "max": Leaf(values.integer(1, 1000), "The maximum number of nodes, over all zones. Default: 10."),
    "disk_gb": Leaf(values.integer(20, 65536), "The boot disk size, in GB. Default: 100."),
    "taint": Leaf(values.boolean, "Taint the system nodes, to keep ordinary pods off them. Default: true."),
}
_TCPX = {
    "version": Leaf(_tag, "The version of the NCCL plugin's installer. Default: v3.1.9."),
    "sidecar_version": Leaf(
        values.or_off(_tag), "The version of the TCPX sidecar. Default: the one that Google pairs with the installer."
    ),
    "repository": Leaf(values.image, "A mirror that holds the installer and sidecar images."),
    "injector_image": Leaf(values.image, "A mirror of the NRI device injector."),
    "pause_image": Leaf(values.image, "A mirror of the image in which the installer idles."),
}
GKE = Section(
    {
        "project": Leaf(_PROJECT, "The Google Cloud project id. Default: `GCP_PROJECT`.", recorded=False),
        "name": Leaf(
            _name(40),
            "The cluster's name, and the prefix of other resources' names. Created if missing. Default: gke-a3-high.",
            recorded=False,
        ),
        "region": Leaf(
            values.matching(rf"{_REGION}(-[a-z])?", "a region such as us-central1", values.lower),
            "The cluster's region, or a zonal cluster's zone. Default: us-central1.",
            recorded=False,
        ),
        "zone": Leaf(
            values.matching(rf"{_REGION}-[a-z]", "a zone such as us-central1-c", values.lower),
            "The zone for pools that name no zones. Default in us-central1: us-central1-c.",
        ),
        "authorized_cidrs": Leaf(
            values.list_of(_authorized),
            "The IP ranges that may reach the API server, including this machine's. Required for a new cluster.",
        ),
        "authorized_name": Leaf(
            values.label_name, "The display name of `authorized_cidrs`. Default: kubectl-access-network."
        ),
        "google_cloud_access": Leaf(
            values.boolean, "Also let every public Google Cloud address reach the API server. Default: false."
        ),
        "private_endpoint": Leaf(values.boolean, "Give the API server no public address. Default: false."),
        "control_plane_cidr": Leaf(_cidr, "The control plane's IP range, a /28. Default: 172.16.0.32/28."),
        "release_channel": Leaf(
            values.one_of("RAPID", "REGULAR", "STABLE", "EXTENDED"),
            "The GKE release channel: RAPID, REGULAR, STABLE or EXTENDED. Default: REGULAR.",
        ),
        "version_prefix": Leaf(
            _version_prefix, "A new cluster gets the channel's newest version with this prefix. Default: `1.35.`"
        ),
        "maintenance": Section(_MAINTENANCE, "When GKE may upgrade the cluster."),
        "network": Section(_NETWORK, "The main VPC."),
        "gpu_networks": Section(_GPU_NETWORKS, "The VPCs of the GPUs' own NICs, created for pools that use TCPX."),
        "system_pool": Section(_SYSTEM_POOL, "The CPU nodes of a cluster that this collection creates."),
        "node_account": _account("The service account of nodes.", "gke-np-sa"),
        "workload_account": _account(
            "The service account of pods, through workload identity.",
            "gke-wl-sa",
            kubernetes_name=Leaf(
                values.dns_name, "The matching Kubernetes ServiceAccount. Default: workload-identity-k8s-sa."
            ),
        ),
        "namespace": Leaf(
            values.dns_label,
            "The namespace of the workload ServiceAccount, the queue and NCCL's tests. Default: default.",
        ),
        "tcpx": Section(_TCPX, "GPUDirect-TCPX."),
        "queue": Leaf(
            values.boolean, "Install Kueue and JobSet, with a queue for each pool. Default: true if a pool uses TCPX."
        ),
        "min_bus_bandwidth": Leaf(
            _bandwidth, "Fail if the NCCL all-reduce test averages less than this, in GB/s. Default: 0."
        ),
    },
    "The cluster on Google Kubernetes Engine, and what it needs in Google Cloud.",
)
POOL_SECTION = Section(
    {
        "tcpx": Leaf(values.boolean, "Use GPUDirect-TCPX. Default: true on a3-highgpu-8g."),
        "driver": Leaf(values.one_of("DEFAULT", "LATEST"), "The driver that GKE installs. Default: DEFAULT."),
        "auto_upgrade": Leaf(values.boolean, "Let GKE upgrade the nodes. Default: true."),
        "compact": Leaf(values.boolean, "Place the nodes close together. Default: false."),
        "placement_policy": Leaf(values.or_off(values.dns_label), "An existing compact placement policy."),
    },
    "Pool settings that apply only on GKE.",
)
VARIABLES = (("gke", GKE),)
