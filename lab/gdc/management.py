"""The management API server of an air-gapped zone: its CRDs, and what it refuses.

Google publishes no CRD for these kinds. The fields are those of its API reference, and the refusals are worded by
the lab. Of a pool that exists only the node count can change: later labels and taints go on its Nodes, one by one.
"""

from typing import ClassVar

from lab.api import Obj
from lab.cache import Cache
from lab.core import Lab
from lab.crds import Crd
from lab.gdc import machines
from lab.objects import dig
from lab.standin import StandIn
from lab.webhook import Denied, Hook, Webhook

CLUSTER = ("cluster.gdc.goog/v1", "Cluster")
PROJECT = ("resourcemanager.gdc.goog/v1", "Project")
BINDING = ("resourcemanager.gdc.goog/v1", "ProjectBinding")
_TEXT = {"type": "string"}


def _object(*required: str, **properties: Obj) -> Obj:
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True, "properties": properties}
    return schema | ({"required": list(required)} if required else {})


_POOL = _object(
    "name",
    "machineTypeName",
    name=_TEXT,
    machineTypeName=_TEXT,
    nodeCount={"type": "integer", "format": "int32", "minimum": 0},
    labels={"type": "object", "additionalProperties": _TEXT},
    taints={"type": "array", "items": _object("key", "effect", key=_TEXT, value=_TEXT, effect=_TEXT)},
    acceleratorOptions=_object("gpuPartitionScheme", gpuPartitionScheme=_TEXT),
)
CRDS = (
    Crd("cluster.gdc.goog", "Cluster", "clusters", spec=_object(nodePools={"type": "array", "items": _POOL})),
    Crd("resourcemanager.gdc.goog", "Project", "projects"),
    Crd(
        "resourcemanager.gdc.goog",
        "ProjectBinding",
        "projectbindings",
        status=False,
        spec=_object("clusterRef", clusterRef=_object("name", name=_TEXT), selector=_object() | {"maxProperties": 1}),
    ),
)


def scheme_of(pool: Obj) -> str:
    return dig(pool, "acceleratorOptions", "gpuPartitionScheme", default="")


def _check_pool(pool: Obj, old: Obj | None) -> None:
    where = f'spec.nodePools["{pool["name"]}"]'
    machine = machines.hardware(pool["machineTypeName"])
    if machine is None:
        raise Denied(f'{where}.machineTypeName: Not found: "{pool["machineTypeName"]}"')
    if "acceleratorOptions" in pool and scheme_of(pool) not in machines.schemes(machine):
        raise Denied(f'{where}: {pool["machineTypeName"]} has no GPU partition scheme "{scheme_of(pool)}"')
    if old is None:
        return
    for field in ("machineTypeName", "acceleratorOptions", "labels", "taints"):
        if (pool.get(field) or None) != (old.get(field) or None):
            raise Denied(f"{where}.{field}: Forbidden: field is immutable")


class GdcManagement(StandIn):
    """`self.kube` is the management API server. `intruders` names the pools that the other writer has added."""

    NAME = "gdc-management"
    FAULTS: ClassVar = {
        "concurrent-writer": "someone adds an empty pool to the Cluster in the middle of every other write to it"
    }

    def __init__(self, lab: Lab, cache: Cache) -> None:
        super().__init__(lab, cache)
        self.intruders: list[str] = []
        self._writes = 0
        hook = Hook("vcluster.cluster.gdc.goog", "cluster.gdc.goog", "clusters", self._admit, operations=["UPDATE"])
        self._webhook = Webhook(cache, "gdc", [hook])

    def reconcile(self) -> None:
        self._webhook.sync(registered=True, listening=True)

    def close(self) -> None:
        self._webhook.close()

    def _admit(self, request: Obj) -> None:
        spec, old = request["object"].get("spec", {}), request["oldObject"]
        pools, before = spec.get("nodePools", []), old["spec"].get("nodePools", [])
        for field in ("initialVersion", "clusterNetwork"):
            if spec.get(field) != old["spec"].get(field):
                raise Denied(f"spec.{field}: Forbidden: field is immutable")
        if len({pool["name"] for pool in pools}) < len(pools):
            raise Denied("spec.nodePools: Duplicate value: node pool names must be unique")
        for pool in pools:
            _check_pool(pool, next((other for other in before if other["name"] == pool["name"]), None))
        if self.fault("concurrent-writer") and request["userInfo"]["username"] != "lab" and not request.get("dryRun"):
            self._writes += 1
            if self._writes % 2:
                self.intruders.append(f"other-team-{len(self.intruders) + 1}")
                added = {"name": self.intruders[-1], "machineTypeName": "n2-standard-4-gdc", "nodeCount": 0}
                self.kube.api.patch(old, {"spec": {"nodePools": [added, *before]}}, manager="kubectl-edit")
