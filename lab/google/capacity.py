"""Compute's machines: zones, types, quotas, reservations and the instance groups behind node pools."""

import re
import secrets
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from lab.api import Obj
from lab.google.calls import COMPUTE_URL, PROJECT, Call, GoogleError, Handlers, invalid
from lab.google.catalog import SHAPES, ZONES, offered, sold
from lab.google.filters import listing
from lab.google.operations import Operation
from lab.google.vpc import COLLECTIONS, HOME, not_found

if TYPE_CHECKING:
    from lab.google.cloud import Google

_URL = COMPUTE_URL + HOME
_INSTANCE = re.compile(
    r"(?:(?:https://(?:www|compute)\.googleapis\.com/compute/v1/)?projects/([^/]+)/)?"
    r"zones/([^/]+)/instances/([a-z][-a-z0-9]*)"
)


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
    recreating: dict[str, float] = field(default_factory=dict)  # name: since when
    recreated: Counter[str] = field(default_factory=Counter)  # how often each name has had a new machine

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
            "compute.instanceGroupManagers.recreateInstances": self._recreate,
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
            group.recreating = {name: since for name, since in group.recreating.items() if name in group.instances}
            group.error = None
            try:
                self._finish_recreating(group)
                while len(group.instances) < group.target:
                    name = f"{group.name.removesuffix('-grp')}-{secrets.token_hex(2)}"
                    group.instances[name] = self._place(group, name)
            except GoogleError as error:
                group.error = error

    def _finish_recreating(self, group: Group) -> None:
        for name, since in list(group.recreating.items()):
            if time.monotonic() - since >= self.cloud.delay("compute-recreate"):
                if not group.instances[name]:  # a reserved machine keeps its place in the block
                    self._place(group, name)
                del group.recreating[name]
                group.recreated[name] += 1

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
                "currentActions": {
                    "none": len(group.instances) - len(group.recreating),
                    "creating": group.target - len(group.instances),
                    "recreating": len(group.recreating),
                },
                "status": {"isStable": group.target == len(group.instances) and not group.recreating},
            }
            for group in self.groups
            if group.zone == call.args[1]
        ]

    def _group(self, call: Call) -> Group:
        name = self._one(call, self._managers(call))["name"]
        return next(group for group in self.groups if group.name == name)

    def _instances(self, call: Call) -> Obj:
        group, home = self._group(call), f"{_URL}zones/{call.args[1]}/instances"
        return {
            "managedInstances": [
                {"name": name, "instance": f"{home}/{name}", "instanceStatus": "RUNNING", "currentAction": "NONE"}
                | ({"instanceStatus": "STOPPING", "currentAction": "RECREATING"} if name in group.recreating else {})
                for name in group.instances
            ]
        }

    def _recreate(self, call: Call) -> Obj:
        """The operation is DONE once the machines are flagged, which is before they are replaced."""
        group, urls = self._group(call), call.body.get("instances", [])
        if not 1 <= len(urls) <= 1000:
            raise invalid("Invalid value for field 'resource.instances': it must name from 1 to 1000 instances.")
        names = []
        for index, url in enumerate(urls):
            refused = f"Invalid value for field 'resource.instances[{index}]': '{url}'."
            if not (found := _INSTANCE.fullmatch(url)):
                raise invalid(f"{refused} The URL is malformed.")
            project, zone, name = found.groups(PROJECT)
            if (project, zone) != (PROJECT, group.zone) or name not in group.instances:
                raise invalid(f"{refused} The instance is not a member of '{group.name}'.")
            names.append(name)

        def flag() -> None:
            group.recreating = dict.fromkeys(names, time.monotonic()) | group.recreating

        scope, kind = f"zones/{group.zone}", "compute.instanceGroupManagers.recreateInstances"
        operation = Operation("compute", scope, kind, group.link, "compute-operation", flag)
        operation.request_id = call.query.get("requestId", "")
        return self.cloud.operations.start(operation)

    def _errors(self, call: Call) -> Obj:
        error = self._group(call).error
        if error is None:
            return {}
        code = "ZONE_RESOURCE_POOL_EXHAUSTED" if error.reason else "CONDITION_NOT_MET"
        return {"items": [{"error": {"code": code, "message": error.message.removeprefix("[GCE_STOCKOUT]: ")}}]}
