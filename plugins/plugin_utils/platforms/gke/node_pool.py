"""A pool, as GKE's NodePool."""

import math
import re
from collections.abc import Iterable

from ...core.world import LivePool
from ...model.google import NODE_POOL, RESOURCE_LABELS, machines
from ...model.labels import GPU, is_ours, ours
from ...model.objects import Obj, dig, merged, name_of
from ...spec.mig import per_gpu
from ...spec.pools import Pool
from .site import Site, shape_of, site, uses_tcpx
from .tcpx import NODE_LABEL

_GPU_TAINT = {"key": GPU, "value": "present", "effect": "NoSchedule"}  # GKE would add it, were it left out
_BUFFERS = {"net.ipv4.tcp_rmem": "4096 87380 16777216", "net.ipv4.tcp_wmem": "4096 16384 16777216"}
STRATEGIES = {"time_slicing": "TIME_SHARING", "mps": "MPS"}
GOOGLES_LABEL = re.compile(r"[^/]*(google\.com|gke\.io)/")


def taints(given: Iterable[Obj]) -> list[Obj]:
    return [{**taint, "effect": re.sub(r"(?<=.)(?=[A-Z])", "_", taint["effect"]).upper()} for taint in given]


def autoscaling(least: int, most: int) -> Obj:
    return {"enabled": True, "totalMinNodeCount": least, "totalMaxNodeCount": most, "locationPolicy": "ANY"}


def common(here: Site) -> Obj:
    """Return the settings that all node pools share. With no managed account, nodes use that of the other pools."""
    foreign = (each for each in here.google.find(NODE_POOL) if not is_ours(each))
    others = (dig(each, "spec", "config", "serviceAccount") for each in foreign)
    own = here.account("node_account")
    has_identity = not here.adopted or dig(here.cluster, "spec", "workloadIdentityConfig", "workloadPool")
    config = {
        "imageType": "COS_CONTAINERD",
        "serviceAccount": here.place.email(own) if own else next(filter(None, others), "default"),
        "oauthScopes": ["https://www.googleapis.com/auth/cloud-platform"],
        "shieldedInstanceConfig": {"enableSecureBoot": True, "enableIntegrityMonitoring": True},
        "metadata": {"disable-legacy-endpoints": "true"},
        "resourceLabels": RESOURCE_LABELS,
        **({"workloadMetadataConfig": {"mode": "GKE_METADATA"}} if has_identity else {}),
    }
    return {"config": config, "management": {"autoRepair": True, "autoUpgrade": True}}


def per_zone(pool: Pool, zones: int) -> int:
    return math.ceil(pool.least / max(zones, 1))


def partition(live: LivePool) -> str:
    """Return the one MIG profile of all its GPUs."""
    if live.machine is None or live.machine.gpu is None:
        return ""
    return next(iter(per_gpu(live.pool.mig, live.machine.gpu, live.machine.count)[0]), "")


def _clearing(want: Obj, have: Obj, keys: Iterable[str]) -> Obj:
    """Return `want` with a null for each of `keys` that only the live object has. A null removes the field."""
    return {**{key: None for key in keys if key in have}, **want}


def _gpus(live: LivePool, accelerator: str, count: int, have: Obj) -> Obj:
    sharing, driver = live.pool.sharing, dig(live.pool.settings, "gke", "driver", default="DEFAULT")
    gpus: Obj = {
        "acceleratorType": accelerator,
        "acceleratorCount": str(count),
        "gpuDriverInstallationConfig": {"gpuDriverVersion": driver},
    }
    if live.pool.mig:
        gpus["gpuPartitionSize"] = partition(live)
    if sharing:
        clients = str(sharing.replicas)
        gpus["gpuSharingConfig"] = {"gpuSharingStrategy": STRATEGIES[sharing.mode], "maxSharedClientsPerGpu": clients}
    return _clearing(gpus, have, ("gpuPartitionSize", "gpuSharingConfig"))


def _reservation(here: Site, pool: Pool) -> Obj | None:
    if not pool.reservation:
        return {"consumeReservationType": "NO_RESERVATION"} if pool.spot else None
    home = "" if pool.reservation.startswith("projects/") else f"projects/{here.place.project}/reservations/"
    key = "compute.googleapis.com/reservation-name"
    return {"consumeReservationType": "SPECIFIC_RESERVATION", "key": key, "values": [home + pool.reservation]}


def sized(pool: Pool, name: str, zones: int, current: Obj | None) -> Obj:
    """Return a NodePool with only its size. An autoscaled pool is resized only below its minimum, which GKE ignores."""
    spec: Obj = {"name": name, "autoscaling": {"enabled": False}, "initialNodeCount": per_zone(pool, zones)}
    if pool.autoscaled:
        spec["autoscaling"] = autoscaling(pool.least, pool.most)
        if current and machines(current, "target") >= pool.least:
            del spec["initialNodeCount"]
    return NODE_POOL.new(name, "", ours(pool.name), spec=spec)


def wanted(live: LivePool, name: str, current: Obj | None = None) -> Obj:
    here, pool, shape = site(live.world), live.pool, shape_of(live.pool)
    if shape is None:
        raise ValueError(f"Pool {pool.name} has no known machine type")
    own, have = pool.settings.get("gke", {}), dig(current, "spec", "config", default={})
    labels = {**live.marks.labels, **(NODE_LABEL if uses_tcpx(pool) else {})}
    nics = [{"network": vpc, "subnetwork": f"{vpc}-subnet"} for vpc in here.gpu_networks]
    compact = own.get("compact") or own.get("placement_policy")
    config = {
        "machineType": pool.instance_type,
        "diskSizeGb": pool.disk_gb or 100,
        "spot": pool.spot or None,
        "reservationAffinity": _reservation(here, pool),
        "taints": taints([_GPU_TAINT, *pool.taints]),
        "gvnic": {"enabled": True} if shape.transport else None,
        "linuxNodeConfig": {"sysctls": _BUFFERS} if shape.transport else None,
        "ephemeralStorageLocalSsdConfig": {"localSsdCount": shape.local_ssds} if shape.local_ssds else None,
    }
    spec = {
        "locations": here.zones(pool),
        "config": config,
        "management": {"autoUpgrade": own.get("auto_upgrade", True)},
        "upgradeSettings": {"strategy": "SURGE", "maxSurge": 0, "maxUnavailable": 1},
        "networkConfig": {"additionalNodeNetworkConfigs": nics} if uses_tcpx(pool) else None,
        "placementPolicy": {"type": "COMPACT", "policyName": own.get("placement_policy") or None} if compact else None,
    }
    obj = merged(sized(pool, name, len(here.zones(pool)), current), {"spec": merged(common(here), spec)})
    not_googles = (key for key in have.get("labels", {}) if not GOOGLES_LABEL.match(key))
    obj["spec"]["config"] |= {
        "labels": _clearing(labels, have.get("labels", {}), not_googles),
        "accelerators": [_gpus(live, shape.accelerator, shape.count, dig(have, "accelerators", 0, default={}))],
    }
    return obj


def lasting(node_pool: Obj, with_account: bool) -> Obj:
    """Return the settings that can be changed only by replacing the node pool."""
    spec = node_pool["spec"]
    config, nics = spec.get("config", {}), dig(spec, "networkConfig", "additionalNodeNetworkConfigs", default=())
    gpus = dig(config, "accelerators", 0, default={})
    return {
        "instance type": [config.get("machineType"), gpus.get("acceleratorType"), gpus.get("acceleratorCount")],
        "zone": sorted(spec.get("locations", ())),
        "disk": config.get("diskSizeGb"),
        "spot": bool(config.get("spot")),
        "reservation": dig(config, "reservationAffinity", "values"),
        "placement": [dig(spec, "placementPolicy", key) for key in ("type", "policyName")],
        "GPU networks": [nic["subnetwork"] for nic in nics],
        "service account": with_account and config.get("serviceAccount"),
    }


def differences(live: LivePool, current: Obj) -> list[str]:
    own = bool(site(live.world).account("node_account"))
    want, have = lasting(wanted(live, name_of(current)), own), lasting(current, own)
    return [aspect for aspect in want if want[aspect] != have[aspect]]
