"""Compute's machines: zones, types, quotas, reservations and the instance groups behind node pools."""

import secrets
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from lab.api import Obj
from lab.google.calls import COMPUTE_URL, PROJECT, Call, GoogleError, Handlers
from lab.google.catalog import SHAPES, ZONES, offered, sold
from lab.google.filters import listing
from lab.google.vpc import COLLECTIONS, HOME, not_found

if TYPE_CHECKING:
    from lab.google.cloud import Google

_URL = COMPUTE_URL + HOME


@dataclass
class Reservation:
    zone: str
    machine_type: str
    blocks: dict[str, int]  # name: machines
    specific: bool = True


@dataclass
class Group:
    """One zone of a node pool. `instances` maps each machine's name to its reservation block, if any."""

    name: str
    zone: str
    pool: Obj
    target: int
    instances: dict[str, str] = field(default_factory=dict)
    error: GoogleError | None = None

    @property
    def link(self) -> str:
        return f"{_URL}zones/{self.zone}/instanceGroupManagers/{self.name}"


def reserved(config: Obj) -> tuple[str, str]:
    """The reservation and the block that a node config names; each may be empty."""
    affinity = config.get("reservationAffinity", {})
    if affinity.get("consumeReservationType") != "SPECIFIC_RESERVATION" or not affinity.get("values"):
        return "", ""
    name, _, block = affinity["values"][0].removeprefix(f"{HOME}reservations/").partition("/reservationBlocks/")
    return name, block


class Capacity:
    def __init__(self, cloud: "Google") -> None:
        self.cloud = cloud
        self.reservations: dict[str, Reservation] = {}
        self.groups: list[Group] = []
        self.handlers: Handlers = {
            "compute.projects.get": lambda _: {"name": PROJECT, "quotas": self._quotas(regional=False)},
            "compute.reservationBlocks.get": lambda call: {"resource": self._one(call, self._blocks(call))},
            "compute.reservationBlocks.list": lambda call: listing(call, self._blocks(call)),
            "compute.instanceGroupManagers.listManagedInstances": self._instances,
            "compute.instanceGroupManagers.listErrors": self._errors,
        }
        for name, items in {
            "regions": self._regions,
            "zones": self._zones,
            "machineTypes": self._machine_types,
            "reservations": self._reservations,
            "instanceGroupManagers": self._managers,
        }.items():
            self.handlers[f"compute.{name}.get"] = lambda call, items=items: self._one(call, items(call))  # type: ignore[misc]
            self.handlers[f"compute.{name}.list"] = lambda call, items=items: listing(call, items(call))  # type: ignore[misc]

    def advance(self) -> None:
        """A group that is short of machines keeps trying."""
        for group in self.groups:
            group.instances = dict(list(group.instances.items())[: group.target])
            group.error = None
            try:
                while len(group.instances) < group.target:
                    name = f"{group.name.removesuffix('-grp')}-{secrets.token_hex(2)}"
                    group.instances[name] = self._place(group, name)
            except GoogleError as error:
                group.error = error

    def _place(self, group: Group, instance: str) -> str:
        failed = f"Instance '{instance}' creation failed:"
        config = group.pool["config"]
        name, wanted = reserved(config)
        for_sale = sold(config["machineType"], bool(config.get("spot") or config.get("flexStart")), bool(name))
        if not for_sale or (self.cloud.fault("stock-out") and config.get("accelerators")):
            message = (
                f"[GCE_STOCKOUT]: {failed} The zone '{HOME}zones/{group.zone}' does not have enough resources "
                "available to fulfill the request.  Try a different zone, or try again later."
            )
            raise GoogleError("RESOURCE_EXHAUSTED", message, "GCE_STOCKOUT")
        if not name:
            return ""
        for block, count in self.reservations[name].blocks.items():
            if wanted in ("", block) and self._in_use(block, count) < count:
                return block
        message = f"{failed} Specified reservation '{name}' does not have available resources for the request."
        raise GoogleError("RESOURCE_EXHAUSTED", message)

    def _in_use(self, block: str, count: int) -> int:
        if self.cloud.fault("reservation-full"):
            return count
        return sum(held == block for group in self.groups for held in group.instances.values())

    def _one(self, call: Call, items: list[Obj]) -> Obj:
        for item in items:
            if item["name"] == call.args[-1]:
                return item
        raise not_found(call.path.removeprefix("/compute/v1/"))

    def _quotas(self, regional: bool) -> list[Obj]:
        return [
            {"metric": metric, "limit": self.cloud.quotas[metric], "usage": len(self.cloud.vpc.of(collection))}
            for collection, (_, metric, _) in COLLECTIONS.items()
            if (collection == "addresses") == regional
        ]

    def _regions(self, _: Call) -> list[Obj]:
        return [
            {"name": name, "status": "UP", "zones": [f"{_URL}zones/{z}" for z in zones], "quotas": self._quotas(True)}
            for name, zones in ZONES.items()
        ]

    def _zones(self, _: Call) -> list[Obj]:
        return [{"name": z, "status": "UP", "region": f"{_URL}regions/{r}"} for r in ZONES for z in ZONES[r]]

    def _machine_types(self, call: Call) -> list[Obj]:
        return [
            {
                "name": name,
                "zone": call.args[1],
                "selfLink": f"{_URL}zones/{call.args[1]}/machineTypes/{name}",
                "guestCpus": shape.cpus,
                "memoryMb": int(shape.memory_gb * 1024),
                "accelerators": [{"guestAcceleratorType": shape.accelerator, "guestAcceleratorCount": shape.gpus}]
                if shape.gpus
                else [],
            }
            for name, shape in SHAPES.items()
            if offered(name, call.args[1])
        ]

    def _reservations(self, call: Call) -> list[Obj]:
        return [self._reservation(name, held) for name, held in self.reservations.items() if held.zone == call.args[1]]

    def _reservation(self, name: str, held: Reservation) -> Obj:
        shape, count = SHAPES[held.machine_type], str(sum(held.blocks.values()))
        return {
            "kind": "compute#reservation",
            "name": name,
            "zone": f"{_URL}zones/{held.zone}",
            "selfLink": f"{_URL}zones/{held.zone}/reservations/{name}",
            "status": "READY",
            "specificReservationRequired": held.specific,
            "specificReservation": {
                "count": count,
                "assuredCount": count,
                "inUseCount": str(sum(self._in_use(*block) for block in held.blocks.items())),
                "instanceProperties": {
                    "machineType": held.machine_type,
                    "guestAccelerators": [{"acceleratorType": shape.accelerator, "acceleratorCount": shape.gpus}],
                    "localSsds": [{"diskSizeGb": "375", "interface": "NVME"}] * shape.local_ssds,
                },
            },
        }

    def _blocks(self, call: Call) -> list[Obj]:
        held = self.reservations.get(call.args[2])
        if held is None or held.zone != call.args[1]:
            raise not_found(f"{HOME}zones/{call.args[1]}/reservations/{call.args[2]}")
        return [
            {"name": name, "status": "READY", "count": count, "inUseCount": self._in_use(name, count)}
            for name, count in held.blocks.items()
        ]

    def _managers(self, call: Call) -> list[Obj]:
        return [
            {
                "kind": "compute#instanceGroupManager",
                "name": group.name,
                "zone": f"{_URL}zones/{group.zone}",
                "selfLink": group.link,
                "baseInstanceName": group.name.removesuffix("-grp"),
                "targetSize": group.target,
                "currentActions": {"none": len(group.instances), "creating": group.target - len(group.instances)},
                "status": {"isStable": group.target == len(group.instances)},
            }
            for group in self.groups
            if group.zone == call.args[1]
        ]

    def _group(self, call: Call) -> Group:
        name = self._one(call, self._managers(call))["name"]
        return next(group for group in self.groups if group.name == name)

    def _instances(self, call: Call) -> Obj:
        home = f"{_URL}zones/{call.args[1]}/instances"
        return {
            "managedInstances": [
                {"name": name, "instance": f"{home}/{name}", "instanceStatus": "RUNNING", "currentAction": "NONE"}
                for name in self._group(call).instances
            ]
        }

    def _errors(self, call: Call) -> Obj:
        error = self._group(call).error
        if error is None:
            return {}
        code = "ZONE_RESOURCE_POOL_EXHAUSTED" if error.reason else "CONDITION_NOT_MET"
        return {"items": [{"error": {"code": code, "message": error.message.removeprefix("[GCE_STOCKOUT]: ")}}]}
