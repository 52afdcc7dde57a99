"""The Google resources around the pools, in the REST form that creates them."""

import datetime
import ipaddress
import itertools
import math
from collections.abc import Iterator

from ...model.google import (
    ACCOUNT,
    ADDRESS,
    FIREWALL,
    GKE_CLUSTER,
    GRANT,
    IDENTITY_GRANT,
    IDENTITY_ROLE,
    NODE_POOL,
    RESOURCE_LABELS,
    ROUTER,
    SUBNET,
    VPC,
    last_part,
)
from ...model.kinds import Kind
from ...model.labels import is_ours, ours
from ...model.objects import Obj, dig, merged, short_name
from ...model.steps import Apply, Effect
from ...spec.gke import with_defaults
from . import node_pool
from .site import SYSTEM_POOL, SYSTEM_TAINT, Site

_IAP_RANGE = "35.235.240.0/20"  # Identity-Aware Proxy's TCP forwarding
_EVERY_PORT: list[Obj] = [{"IPProtocol": name, "ports": ["0-65535"]} for name in ("tcp", "udp")]
_EVERYTHING = [*_EVERY_PORT, {"IPProtocol": "icmp"}]
_METRICS = "SYSTEM_COMPONENTS POD DAEMONSET DEPLOYMENT STATEFULSET STORAGE HPA CADVISOR KUBELET DCGM JOBSET"
_REGIONAL_ZONES = 3


def _compute(site: Site, kind: Kind, name: str, **fields: object) -> Apply:
    return Apply(kind, kind.new(name, "", ours(), spec={"name": name, "description": site.place.mark, **fields}))


def _is_adopted(site: Site, kind: Kind, name: str) -> bool:
    live = site.google.get(kind, name)
    return live is not None and not is_ours(live)


def _vpc(site: Site, name: str, mtu: int, routing: str, subnet: str, cidr: str, **secondary: str) -> Iterator[Apply]:
    link = site.place.path(VPC, name)
    yield _compute(site, VPC, name, autoCreateSubnetworks=False, mtu=mtu, routingConfig={"routingMode": routing})
    ranges = [{"rangeName": use, "ipCidrRange": each} for use, each in secondary.items()]
    more = {"secondaryIpRanges": ranges} if ranges else {}
    yield _compute(site, SUBNET, subnet, network=link, ipCidrRange=cidr, privateIpGoogleAccess=True, **more)
    yield from _firewall(site, name, "internal-traffic", [cidr, *secondary.values()], _EVERYTHING)


def _firewall(site: Site, network: str, purpose: str, sources: list[str], allowed: list[Obj]) -> Iterator[Apply]:
    """Yield a firewall rule, except on an adopted network, where it would open other people's machines too."""
    if not _is_adopted(site, VPC, network):
        rule = {"direction": "INGRESS", "sourceRanges": sources, "allowed": allowed, "disabled": False}
        name = short_name(f"{network}-fw-allow-{purpose}")
        yield _compute(site, FIREWALL, name, network=site.place.path(VPC, network), **rule)


def _main_network(site: Site) -> Iterator[Apply]:
    given, name, subnet = site.settings["network"], *main_names(site)
    ranges = {"pods": given["pods_cidr"], "services": given["services_cidr"]}
    yield from _vpc(site, name, given["mtu"], "GLOBAL", subnet, given["cidr"], **ranges)
    yield from _firewall(site, name, "iap-ingress", [_IAP_RANGE], [{"IPProtocol": "tcp", "ports": ["22"]}])
    routers = (each for each in site.google.find(ROUTER) if last_part(each["spec"]["network"]) == name)
    if any(each["spec"].get("nats") and not is_ours(each) for each in routers):
        return
    region = site.place.region
    addresses = [short_name(f"{name}-nat-ips-{region}-{index}") for index in range(given["nat_addresses"])]
    yield from (_compute(site, ADDRESS, address, addressType="EXTERNAL") for address in addresses)
    nat: Obj = {
        "name": f"cloud-nat-{region}",
        "natIpAllocateOption": "MANUAL_ONLY" if addresses else "AUTO_ONLY",
        "natIps": [site.place.path(ADDRESS, address) for address in addresses],
        "sourceSubnetworkIpRangesToNat": "ALL_SUBNETWORKS_ALL_IP_RANGES",
    }
    if _is_adopted(site, VPC, name):  # its other subnets get no way out from us
        own = {"name": site.place.path(SUBNET, subnet), "sourceIpRangesToNat": ["ALL_IP_RANGES"]}
        nat |= {"sourceSubnetworkIpRangesToNat": "LIST_OF_SUBNETWORKS", "subnetworks": [own]}
    yield _compute(site, ROUTER, f"{name}-router", network=site.place.path(VPC, name), nats=[nat])


def main_names(site: Site) -> tuple[str, str]:
    """Return the cluster's network and subnet."""
    return site.named("network", "name", "net"), site.named("network", "subnet", "subnet")


def gpu_ranges(site: Site) -> list[str]:
    """Return the GPU subnets' ranges. There are too few if the configured range cannot hold them all."""
    given = site.settings["gpu_networks"]
    whole = ipaddress.IPv4Network(given["cidr"])
    blocks = whole.subnets(new_prefix=given["prefix_length"]) if given["prefix_length"] >= whole.prefixlen else ()
    return [str(block) for block in itertools.islice(blocks, len(site.gpu_networks))]


def _account(site: Site, which: str) -> Iterator[Apply]:
    name, place, given = site.account(which), site.place, site.settings[which]
    if not name:
        return
    described = {"displayName": f"{place.name} {which.replace('_', ' ')}", "description": place.mark}
    yield Apply(ACCOUNT, ACCOUNT.new(name, "", ours(), spec=described))
    if _is_adopted(site, ACCOUNT, name):  # teardown could not tell our grants from its owner's
        return
    project = f"projects/{place.project}"
    if given["roles"]:
        grant = {"resource": project, "members": [f"serviceAccount:{place.email(name)}"], "roles": given["roles"]}
        yield Apply(GRANT, GRANT.new(name, "", ours(), spec=grant))
    if "kubernetes_name" in given:
        pod = f"serviceAccount:{place.project}.svc.id.goog[{site.namespace}/{given['kubernetes_name']}]"
        grant = {"resource": f"{project}/serviceAccounts/{place.email(name)}", "members": [pod]}
        yield Apply(GRANT, GRANT.new(name + IDENTITY_GRANT, "", ours(), spec={**grant, "roles": [IDENTITY_ROLE]}))


def _system_pool(site: Site) -> Obj:
    given = site.settings["system_pool"]
    spec = {
        "name": SYSTEM_POOL,
        "autoscaling": node_pool.autoscaling(given["min"], given["max"]),
        "config": {
            "machineType": given["instance_type"],
            "diskSizeGb": given["disk_gb"],
            "taints": node_pool.taints([SYSTEM_TAINT] if given["taint"] else []),
        },
    }
    return merged(node_pool.common(site), spec)


def _system_zones(site: Site) -> int:
    return _REGIONAL_ZONES if site.place.location == site.place.region else 1


def _system_nodes_per_zone(site: Site) -> int:
    return math.ceil(site.settings["system_pool"]["min"] / _system_zones(site))


def system_purchases(site: Site) -> Iterator[Effect]:
    """Yield the machines that come with a new cluster."""
    if count := _system_nodes_per_zone(site) * _system_zones(site):
        detail = f"{site.settings['system_pool']['instance_type']} in {site.place.location}"
        yield Effect("buy", f"pool {SYSTEM_POOL}", detail, count)


def _maintenance(site: Site) -> Obj:
    given = site.settings["maintenance"]
    name = given["exclusion"] or with_defaults({})["maintenance"]["exclusion"]
    live = dig(site.cluster, "spec", "maintenancePolicy", "window", "maintenanceExclusions", name)
    today = datetime.datetime.now(datetime.UTC).date().isoformat()
    # A plan that is checked today and applied tomorrow is the same plan.
    undated = site.world.run.preview and not site.world.run.mode.writes_files
    start = dig(live, "startTime", default="(the day of the run)" if undated else f"{today}T00:00:00Z")
    exclusion: Obj | None = {"startTime": start, "maintenanceExclusionOptions": {"scope": given["scope"]}}
    if not given["exclusion"] or (given["until"] and given["until"] <= today):
        exclusion = None
    elif given["until"]:
        exclusion = merged(exclusion, {"endTime": f"{given['until']}T00:00:00Z"})
    else:
        exclusion = merged(exclusion, {"maintenanceExclusionOptions": {"endTimeBehavior": "UNTIL_END_OF_SUPPORT"}})
    window: Obj = {"dailyMaintenanceWindow": {"startTime": given["start_time"]}}
    return {"window": window | ({"maintenanceExclusions": {name: exclusion}} if exclusion or live else {})}


def _cluster(site: Site) -> Obj:
    settings, place = site.settings, site.place
    network, subnet = main_names(site)
    blocks = [{"cidrBlock": cidr, "displayName": settings["authorized_name"]} for cidr in settings["authorized_cidrs"]]
    authorized = {"enabled": True, "cidrBlocks": blocks, "gcpPublicCidrsAccessEnabled": settings["google_cloud_access"]}
    endpoints = {"enablePublicEndpoint": not settings["private_endpoint"], "authorizedNetworksConfig": authorized}
    spec = {
        "name": place.name,
        "resourceLabels": RESOURCE_LABELS,
        "initialClusterVersion": site.version or settings["version_prefix"],
        "releaseChannel": {"channel": settings["release_channel"]},
        "network": network,
        "subnetwork": subnet,
        "ipAllocationPolicy": {
            "useIpAliases": True,
            "clusterSecondaryRangeName": "pods",
            "servicesSecondaryRangeName": "services",
        },
        "networkConfig": {
            "datapathProvider": "ADVANCED_DATAPATH",
            "enableMultiNetworking": True,
            "privateIpv6GoogleAccess": "PRIVATE_IPV6_GOOGLE_ACCESS_TO_GOOGLE",
        },
        "privateClusterConfig": {"enablePrivateNodes": True, "masterIpv4CidrBlock": settings["control_plane_cidr"]},
        "controlPlaneEndpointsConfig": {"ipEndpointsConfig": {"enabled": True, **endpoints}},
        "workloadIdentityConfig": {"workloadPool": f"{place.project}.svc.id.goog"},
        "shieldedNodes": {"enabled": True},
        "addonsConfig": {"gcePersistentDiskCsiDriverConfig": {"enabled": True}},
        "loggingConfig": {"componentConfig": {"enableComponents": ["SYSTEM_COMPONENTS", "WORKLOADS"]}},
        "monitoringConfig": {
            "componentConfig": {"enableComponents": _METRICS.split()},
            "managedPrometheusConfig": {"enabled": True},
        },
        "maintenancePolicy": _maintenance(site),
        "nodePools": [{**_system_pool(site), "initialNodeCount": _system_nodes_per_zone(site)}],
    }
    return GKE_CLUSTER.new(place.name, "", ours(), spec=spec)


def wanted(site: Site) -> Iterator[Apply]:
    """Yield every resource to apply, all at once: the backend holds each back until its dependencies exist."""
    if not site.adopted:
        yield from _main_network(site)
    if site.tcpx_pools:
        for name, cidr in zip(site.gpu_networks, gpu_ranges(site), strict=False):
            yield from _vpc(site, name, site.settings["gpu_networks"]["mtu"], "REGIONAL", f"{name}-subnet", cidr)
    yield from _account(site, "node_account")
    yield from _account(site, "workload_account")
    if not site.adopted:
        yield Apply(GKE_CLUSTER, _cluster(site))
        if site.google.get(NODE_POOL, SYSTEM_POOL):
            yield Apply(NODE_POOL, NODE_POOL.new(SYSTEM_POOL, "", ours(), spec=_system_pool(site)))
