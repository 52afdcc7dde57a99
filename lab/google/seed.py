"""What the project holds before anyone's run: other people's resources and bindings, and reservations."""

from collections.abc import Iterable

from lab.api import Obj
from lab.google.calls import PROJECT
from lab.google.capacity import Reservation
from lab.google.cloud import Google
from lab.google.iam import DOMAIN
from lab.google.server import CALLER

REGION, ZONE = "us-central1", "us-central1-c"


def _network(google: Google, name: str, primary: str, mtu: int = 1460, **secondary: str) -> Obj:
    network = google.vpc.add("global/networks", {"name": name, "autoCreateSubnetworks": False, "mtu": mtu})
    ranges = [{"rangeName": key, "ipCidrRange": text} for key, text in secondary.items()]
    inside = {"name": name, "network": network["selfLink"]}
    google.vpc.add(f"regions/{REGION}/subnetworks", inside | {"ipCidrRange": primary, "secondaryIpRanges": ranges})
    rule = {"name": f"{name}-allow-internal", "sourceRanges": [primary], "allowed": [{"IPProtocol": "all"}]}
    google.vpc.add("global/firewalls", inside | rule)
    return network


def seed_project(google: Google, roles: Iterable[str]) -> None:
    _network(google, "default", "10.128.0.0/20")
    _network(google, "analytics", "10.200.0.0/20")
    billing = _network(google, "billing", "192.168.0.0/20")
    address = google.vpc.add(f"regions/{REGION}/addresses", {"name": "billing-egress"})
    nat = {
        "name": "billing-nat",
        "natIpAllocateOption": "MANUAL_ONLY",
        "natIps": [address["selfLink"]],
        "sourceSubnetworkIpRangesToNat": "ALL_SUBNETWORKS_ALL_IP_RANGES",
    }
    google.vpc.add(f"regions/{REGION}/routers", {"name": "billing", "network": billing["selfLink"], "nats": [nat]})
    google.capacity.reservations |= {
        "a3-reservation": Reservation(ZONE, "a3-highgpu-8g", {f"a3-reservation-block-000{n}": 4 for n in (1, 2)}),
        "l4-reservation": Reservation(ZONE, "g2-standard-8", {"l4-reservation-block-0001": 2}),
    }
    for email in (CALLER, *(f"{name}@{DOMAIN}" for name in ("analytics", "backups", "billing"))):
        google.iam.add(email, displayName=email.partition("@")[0].title())
    temporary = {"title": "until-2030", "expression": 'request.time < timestamp("2030-01-01T00:00:00Z")'}
    bindings: list[Obj] = [
        {"role": "roles/owner", "members": ["user:owner@example.com"]},
        *({"role": f"roles/{role}", "members": [f"serviceAccount:{CALLER}"]} for role in roles),
        {"role": "roles/viewer", "members": ["group:auditors@example.com"]},
        {"role": "roles/logging.logWriter", "members": [f"serviceAccount:billing@{DOMAIN}"]},
        {"role": "roles/storage.objectViewer", "members": ["user:contractor@example.com"], "condition": temporary},
    ]
    audited = [{"service": "allServices", "auditLogConfigs": [{"logType": "ADMIN_READ"}]}]
    google.iam.store(PROJECT, bindings)
    google.iam.audit_configs = audited


def seed_cluster(google: Google, name: str, multi_networking: bool) -> None:
    """Someone else's regional cluster on the network `shared`, with one untainted CPU pool of two nodes."""
    _network(google, "shared", "10.10.0.0/20", 8244, pods="10.20.0.0/14", services="10.10.32.0/20")
    cluster = {
        "name": name,
        "network": "shared",
        "subnetwork": "shared",
        "resourceLabels": {"team": "platform"},
        "ipAllocationPolicy": {
            "useIpAliases": True,
            "clusterSecondaryRangeName": "pods",
            "servicesSecondaryRangeName": "services",
        },
        "networkConfig": {"datapathProvider": "ADVANCED_DATAPATH", "enableMultiNetworking": multi_networking},
        "workloadIdentityConfig": {"workloadPool": f"{PROJECT}.svc.id.goog"},
        "nodePools": [
            {
                "name": "default-pool",
                "initialNodeCount": 2,
                "locations": [ZONE],
                "config": {"machineType": "e2-standard-4"},
            }
        ],
    }
    with google.lock:
        google.gke.create(REGION, cluster)
        while google.operations.running():
            google.operations.advance(at_once=True)
