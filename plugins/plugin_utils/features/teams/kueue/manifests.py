"""Kueue's flavors and queues, in whichever version of its API a cluster serves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ....model.kinds import Kind
from ....model.labels import POOL, ours
from ....model.objects import Obj, digest, name_of
from ....model.quota import count_text

GROUP = "kueue.x-k8s.io"
QUEUE_LABEL = f"{GROUP}/queue-name"
NAME = "gpuready"  # of each team's LocalQueue, and of the cohort
# Kueue never admits a job that asks for a resource that its queue does not cover, so these are covered, amply.
ALWAYS_COVERED = ("cpu", "memory", "ephemeral-storage")
_AMPLE_BYTES, _AMPLE_COUNT = "1Pi", "1M"


@dataclass(frozen=True)
class Topology:
    name: str
    levels: tuple[str, ...]  # node labels, widest first


@dataclass(frozen=True)
class Allowance:
    """What a queue may take from one flavor."""

    flavor: str
    own: Mapping[str, int] = field(default_factory=dict)
    borrowed: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Api:
    version: str = "v1beta2"

    def _kind(self, name: str, plural: str, namespaced: bool = False) -> Kind:
        return Kind(f"{GROUP}/{self.version}", name, plural, namespaced)

    @property
    def topologies(self) -> Kind:
        return self._kind("Topology", "topologies")

    @property
    def flavors(self) -> Kind:
        return self._kind("ResourceFlavor", "resourceflavors")

    @property
    def cluster_queues(self) -> Kind:
        return self._kind("ClusterQueue", "clusterqueues")

    @property
    def local_queues(self) -> Kind:
        return self._kind("LocalQueue", "localqueues", True)

    @property
    def workloads(self) -> Kind:
        return self._kind("Workload", "workloads", True)

    def topology(self, topology: Topology) -> Obj:
        levels = [{"nodeLabel": label} for label in topology.levels]
        return self.topologies.new(topology.name, labels=ours(), spec={"levels": levels})

    def plain_flavor(self) -> Obj:
        """Return the flavor for jobs that need no GPU, which would otherwise be sent to a pool's nodes."""
        return self.flavors.new(NAME, labels=ours(), spec={})

    def flavor(self, pool: str, tolerations: Sequence[Obj], topology: Topology | None) -> Obj:
        spec: Obj = {"nodeLabels": {POOL: pool}, **({"tolerations": list(tolerations)} if tolerations else {})}
        if topology is None:
            return self.flavors.new(f"{NAME}-{pool}", labels=ours(pool), spec=spec)
        spec["topologyName"] = topology.name  # that makes the spec immutable, so another one needs another name
        return self.flavors.new(f"{NAME}-{pool}-{digest(spec, 6)}", labels=ours(pool), spec=spec)

    def cluster_queue(
        self, name: str, labels: Mapping[str, str], team: str, allowances: Sequence[Allowance], ample: Sequence[str]
    ) -> Obj:
        """A team's queue is in the cohort. One with no team stands alone, and is open to every namespace.

        All resources are in one group, as topology-aware scheduling needs a pod's to come from one flavor.
        """
        gpus = sorted({name for each in allowances for name in (*each.own, *each.borrowed)})
        flavors = [
            {"name": each.flavor, "resources": [*map(_ample, ample), *(_quota(each, gpu, bool(team)) for gpu in gpus)]}
            for each in allowances
        ]
        spec: Obj = {
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": team}} if team else {},
            "resourceGroups": [{"coveredResources": [*ample, *gpus], "flavors": flavors}],
        }
        if team:
            spec["cohort" if self.version == "v1beta1" else "cohortName"] = NAME
        return self.cluster_queues.new(name, labels=labels, spec=spec)

    def local_queue(self, name: str, namespace: str, cluster_queue: Obj) -> Obj:
        labels = cluster_queue["metadata"]["labels"]
        return self.local_queues.new(name, namespace, labels, spec={"clusterQueue": name_of(cluster_queue)})


def _ample(resource: str) -> Obj:
    in_bytes = resource in ("memory", "ephemeral-storage") or resource.startswith("hugepages-")
    return {"name": resource, "nominalQuota": _AMPLE_BYTES if in_bytes else _AMPLE_COUNT}


def _quota(allowance: Allowance, resource: str, in_cohort: bool) -> Obj:
    quota = {"name": resource, "nominalQuota": count_text(allowance.own.get(resource, 0))}
    # With no limit Kueue would admit jobs whose pods the team's ResourceQuota then refuses.
    return {**quota, "borrowingLimit": count_text(allowance.borrowed.get(resource, 0))} if in_cohort else quota


def quotas_of(cluster_queue: Obj) -> dict[tuple[str, str], Obj]:
    """Return a ClusterQueue's quotas, keyed by flavor and resource."""
    return {
        (flavor["name"], quota["name"]): quota
        for group in cluster_queue.get("spec", {}).get("resourceGroups") or ()
        for flavor in group["flavors"]
        for quota in flavor["resources"]
    }
