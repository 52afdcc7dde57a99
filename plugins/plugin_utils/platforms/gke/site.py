"""Shared state for GKE's components: the settings, the names derived from them, and the live cluster."""

import os
from functools import cached_property

from ...core.world import World
from ...hardware import gke as hardware
from ...hardware.gpus import known_gpu
from ...model.findings import Failure
from ...model.google import CHANNEL, GKE_CLUSTER, GOOGLE, NODE_POOL, Place
from ...model.labels import POOL, is_ours
from ...model.objects import Obj, dig, labels_of, short_name
from ...model.snapshot import Snapshot
from ...model.text import version_key
from ...spec.fields import fault
from ...spec.gke import with_defaults
from ...spec.model import Spec
from ...spec.pools import Pool
from .tcpx import Tcpx

GKE = "gke"  # the platform capability
SYSTEM_POOL = "system"
SYSTEM_TAINT = {"key": "components.gke.io/gke-managed-components", "value": "true", "effect": "NoSchedule"}
_DEFAULT_ZONES = {"us-central1": "us-central1-c"}


def place_of(spec: Spec) -> Place:
    settings = with_defaults(spec.section("gke"))
    project = settings.get("project") or os.environ.get("GCP_PROJECT", "").strip()
    if not project:
        raise Failure(fault(("gke", "project"), "No project is named.", "Set it, or GCP_PROJECT, to a project's id."))
    return Place(project, settings.get("region", "us-central1"), settings["name"])


def shape_of(pool: Pool) -> hardware.Shape | None:
    if pool.instance_type in hardware.SHAPES:
        return hardware.SHAPES[pool.instance_type]
    gpu = known_gpu(pool.gpu_model)
    return hardware.shape(gpu.name, pool.gpu_count) if gpu and gpu.name in hardware.ACCELERATORS else None


def uses_tcpx(pool: Pool) -> bool:
    shape = shape_of(pool)
    return shape is not None and shape.transport == hardware.TCPX and dig(pool.settings, "gke", "tcpx", default=True)


class Site:
    def __init__(self, world: World) -> None:
        self.world = world
        self.given = world.spec.section("gke")
        self.settings = with_defaults(self.given)
        self.namespace: str = self.settings["namespace"]
        self.tcpx = Tcpx.of(self.settings)
        self.tcpx_pools = [pool for pool in world.spec.pools if uses_tcpx(pool)]
        self.queued: bool = self.settings.get("queue", bool(self.tcpx_pools))

    @cached_property
    def place(self) -> Place:
        return place_of(self.world.spec)

    @property
    def google(self) -> Snapshot:
        return self.world.source(GOOGLE)

    @cached_property
    def cluster(self) -> Obj | None:
        return self.google.get(GKE_CLUSTER, self.settings["name"])

    @property
    def adopted(self) -> bool:
        """Return whether someone else created the cluster. If so it gets node pools, but is never changed itself."""
        return self.cluster is not None and not is_ours(self.cluster)

    @cached_property
    def version(self) -> str:
        """Return the control plane's version, or for a new cluster the channel's newest match.

        Empty if there is none.
        """
        if self.cluster:
            return self.cluster["spec"].get("currentMasterVersion", "")
        wanted = version_key(self.settings["version_prefix"])
        matching = (each for each in self.offered_versions if version_key(each)[: len(wanted)] == wanted)
        return max(matching, key=version_key, default="")

    @property
    def offered_versions(self) -> list[str]:
        return dig(self.google.get(CHANNEL, self.settings["release_channel"]), "spec", "validVersions", default=[])

    def named(self, section: str, key: str, suffix: str, limit: int = 63) -> str:
        return self.settings[section].get(key) or short_name(f"{self.settings['name']}-{suffix}", limit)

    @property
    def gpu_networks(self) -> list[str]:
        return [f"{self.named('gpu_networks', 'prefix', 'gpunet')}-{index}" for index in range(hardware.TCPX_NICS)]

    def account(self, which: str) -> str:
        """Return the id of `node_account` or `workload_account`.

        An adopted cluster has one only if the inventory asks.
        """
        suffix = {"node_account": "gke-np-sa", "workload_account": "gke-wl-sa"}[which]
        return self.named(which, "name", suffix, 30) if which in self.given or not self.adopted else ""

    def node_pools(self, pool: Pool) -> list[Obj]:
        """Return a pool's node pools: one, or two while it is being replaced."""
        return [each for each in self.google.find(NODE_POOL) if labels_of(each).get(POOL) == pool.name]

    def zones(self, pool: Pool) -> list[str]:
        zonal = self.place.location if self.place.location != self.place.region else ""
        default = self.settings.get("zone") or zonal or _DEFAULT_ZONES.get(self.place.region)
        return list(pool.zones) or list(filter(None, [default]))


def site(world: World) -> Site:
    return world.once(Site)
