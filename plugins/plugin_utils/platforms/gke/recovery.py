"""Recovers pools from GKE's node pools, and the settings of a cluster that we made."""

import math

from ...core.marks import NodeMarks
from ...core.recovery.draft import Draft, difference, without_unset
from ...hardware import gke as hardware
from ...model.google import ADDRESS, NODE_POOL, is_going, last_part, machines
from ...model.labels import GPU, POOL, is_ours
from ...model.objects import Obj, dig, labels_of
from ...spec.gke import with_defaults
from . import cloud
from .node_pool import GOOGLES_LABEL, STRATEGIES
from .site import SYSTEM_POOL, Site, site, uses_tcpx
from .tcpx import NODE_LABEL

_SHARING = {strategy: mode for mode, strategy in STRATEGIES.items()}
_GAP = (
    "under gpuready_gke: the network's mtu, cidr, pods_cidr and services_cidr, gpu_networks, "
    "the service accounts' roles, maintenance, namespace, queue and TCPX"
)


def recover(draft: Draft) -> None:
    here = site(draft.given)
    own = [each for each in here.google.find(NODE_POOL) if is_ours(each) and POOL in labels_of(each)]
    # During a replacement a pool has two. The larger one is taken, so that nothing shrinks.
    chosen = {labels_of(e)[POOL]: e for e in sorted(own, key=lambda e: (not is_going(e), machines(e, "target")))}
    if not chosen:
        return
    draft.settings["gke"] = {} if here.adopted else _cluster(site(draft.world()))
    draft.gaps.append(_GAP)
    for name, node_pool in chosen.items():
        spec = node_pool["spec"]
        draft.add_pool(name, _pool(spec, here.place.project), _marks(spec["config"]))
        draft.pools[name]["gpu_taint"] = True  # GKE's own, whose value is not the accelerator's name
        if uses_tcpx(draft.live(name).pool) and not dig(spec, "networkConfig", "additionalNodeNetworkConfigs"):
            draft.pools[name].setdefault("gke", {})["tcpx"] = False
        _size(draft, name, node_pool)


def _size(draft: Draft, name: str, node_pool: Obj) -> None:
    scaling, zones = dig(node_pool, "spec", "autoscaling", default={}), len(node_pool["spec"]["locations"])
    least, most = scaling.get("totalMinNodeCount", 0), scaling.get("totalMaxNodeCount")
    if scaling.get("enabled") and most:
        draft.pools[name]["autoscale"] = {"min": least, "max": most}
        return
    draft.add_size(name, math.ceil(machines(node_pool, "target") / zones) * zones)
    draft.pools[name].setdefault("replicas", zones)  # what unpark brings back: GKE gives each zone as many


def _pool(spec: Obj, project: str) -> Obj:
    config, gpus = spec["config"], dig(spec, "config", "accelerators", 0, default={})
    reservation = dig(config, "reservationAffinity", "values", 0, default="")
    policy = dig(spec, "placementPolicy", "policyName")
    found = {
        "instance_type": config.get("machineType"),
        "zones": spec["locations"],
        "disk_gb": config.get("diskSizeGb"),
        "spot": config.get("spot"),
        "reservation": reservation.removeprefix(f"projects/{project}/reservations/"),
        "mig": gpus.get("gpuPartitionSize"),
        "gke": {
            "driver": dig(gpus, "gpuDriverInstallationConfig", "gpuDriverVersion"),
            "auto_upgrade": dig(spec, "management", "autoUpgrade", default=False),
            "compact": dig(spec, "placementPolicy", "type") == "COMPACT" and not policy,
            "placement_policy": policy,
        },
    }
    if mode := _SHARING.get(dig(gpus, "gpuSharingConfig", "gpuSharingStrategy")):
        found[mode] = {"replicas": int(gpus["gpuSharingConfig"]["maxSharedClientsPerGpu"])}
    if config.get("machineType") not in hardware.SHAPES:
        models = (model for model, row in hardware.ACCELERATORS.items() if row[0] == gpus.get("acceleratorType"))
        found["gpu"] = {"model": next(models, None), "count": int(gpus.get("acceleratorCount", 1))}
    usual = {"disk_gb": 100, "spot": False, "gke": {"driver": "DEFAULT", "auto_upgrade": True, "compact": False}}
    return difference(found, usual)


def _marks(config: Obj) -> NodeMarks:
    labels = config.get("labels", {})
    given = (taint for taint in config.get("taints", ()) if taint["key"] != GPU)
    taints = [{**taint, "effect": taint["effect"].title().replace("_", "")} for taint in given]
    return NodeMarks({k: v for k, v in labels.items() if k not in NODE_LABEL and not GOOGLES_LABEL.match(k)}, taints)


def _cluster(usual: Site) -> Obj:
    """Return the settings of our cluster that are not the defaults. `usual` is the site with no settings."""
    spec, system = dig(usual.cluster, "spec"), dig(usual.google.get(NODE_POOL, SYSTEM_POOL), "spec")
    endpoints = dig(spec, "controlPlaneEndpointsConfig", "ipEndpointsConfig", default={})
    authorized = endpoints.get("authorizedNetworksConfig") or spec.get("masterAuthorizedNetworksConfig", {})
    found = {
        "authorized_cidrs": [block["cidrBlock"] for block in authorized.get("cidrBlocks", ())],
        "authorized_name": dig(authorized, "cidrBlocks", 0, "displayName"),
        "google_cloud_access": authorized.get("gcpPublicCidrsAccessEnabled"),
        "private_endpoint": not endpoints.get("enablePublicEndpoint") if endpoints else None,
        "control_plane_cidr": dig(spec, "privateClusterConfig", "masterIpv4CidrBlock"),
        "release_channel": dig(spec, "releaseChannel", "channel"),
        "network": {
            "name": last_part(spec.get("network", "")),
            "subnet": last_part(spec.get("subnetwork", "")),
            "nat_addresses": sum(map(is_ours, usual.google.find(ADDRESS))),
        },
        "system_pool": {
            "instance_type": dig(system, "config", "machineType"),
            "min": dig(system, "autoscaling", "totalMinNodeCount"),
            "max": dig(system, "autoscaling", "totalMaxNodeCount"),
            "disk_gb": dig(system, "config", "diskSizeGb"),
            "taint": bool(dig(system, "config", "taints")) if system else None,
        },
        "node_account": {"name": dig(system, "config", "serviceAccount", default="").partition("@")[0]},
    }
    network, subnet = cloud.main_names(usual)
    names = {"network": {"name": network, "subnet": subnet}, "node_account": {"name": usual.account("node_account")}}
    return difference(without_unset(found), with_defaults(names))
