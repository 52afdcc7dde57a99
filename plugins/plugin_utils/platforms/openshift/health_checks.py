"""Preflight against other people's MachineHealthChecks, which delete the Machines that they find unhealthy."""

import re
from collections.abc import Iterator

from ...core.component import Component
from ...core.world import LivePool, World
from ...model.compat import override
from ...model.findings import Finding, Unknown, skipped, warning
from ...model.kinds import MACHINE_API, Kind
from ...model.objects import Obj, annotations_of, dig, ref, selects
from ...model.steps import READ, Need
from .machineset import machine_labels
from .platform import infrastructure, why_no_machine_sets
from .pools import set_name, zones_of
from .sets import MACHINE_SETS, sets

MACHINE_HEALTH_CHECK = Kind("machine.openshift.io/v1beta1", "MachineHealthCheck", "machinehealthchecks")
_PAUSED = "cluster.x-k8s.io/paused"
_DEFAULT_STARTUP = "10m"
_UNIT_MINUTES = {"h": 60, "m": 1, "s": 1 / 60}
# Estimates. A driver's build counts for neither, since the node is Ready meanwhile.
_BOOT_MINUTES, _METAL_BOOT_MINUTES = 10, 30


def _minutes(duration: object) -> float:
    """Return the length of a Go duration, such as 1h30m. Units under a second count for nothing."""
    parts = re.findall(r"(\d+(?:\.\d+)?)([hms])(?!s)", str(duration))
    return sum(float(number) * _UNIT_MINUTES[unit] for number, unit in parts)


def _labels_by_zone(live: LivePool) -> Iterator[dict[str, str]]:
    """Yield the labels of the pool's Machines, with those that the cloud provider adds at launch."""
    world, pool = live.world, live.pool
    for zone in zones_of(live):
        added = {"instance-type": pool.instance_type, "region": sets(world).region, "zone": zone}
        if pool.spot:
            added["interruptible-instance"] = ""
        labels = machine_labels(infrastructure(world)["infrastructureName"], set_name(live, zone), pool)
        yield labels | {f"machine.openshift.io/{key}": value for key, value in added.items()}


def _may_reboot(live: LivePool) -> bool:
    """Return whether a change of MIG mode may reboot the pool's nodes, as an A100 in a virtual machine can need."""
    gpu = live.machine.gpu if live.machine else None
    return bool(live.pool.mig and live.pool.settings.get("mig_reboot", gpu and gpu.name.startswith("A100")))


def _too_strict(live: LivePool, check: Obj) -> Iterator[Finding]:
    pool = live.pool
    boot = _METAL_BOOT_MINUTES if sets(live.world).cloud.is_bare_metal(pool.instance_type) else _BOOT_MINUTES
    exclude = f"or leave the pool out of its selector with gpuready/pool NotIn [{pool.name}]."
    startup = dig(check, "spec", "nodeStartupTimeout", default=_DEFAULT_STARTUP)
    if 0 < _minutes(startup) < boot:
        message = (
            f"The check deletes a machine of pool {pool.name} that has no node after {startup}. "
            f"A {pool.instance_type} can take longer, and would then be bought again and again."
        )
        next_step = f"Set nodeStartupTimeout to {boot}m or more, {exclude}"
        yield warning("health-check-too-strict", ref(check), message, next_step)
    conditions = dig(check, "spec", "unhealthyConditions", default=())
    timeouts = [each.get("timeout", "0s") for each in conditions if each.get("type") == "Ready"]
    if timeouts and _may_reboot(live) and _minutes(shortest := min(timeouts, key=_minutes)) < boot:
        message = (
            f"The check deletes a machine of pool {pool.name} whose node is not Ready for {shortest}. "
            "A reboot to change the MIG mode can take longer."
        )
        next_step = f"Set the timeouts of its Ready conditions to {boot}m or more, {exclude}"
        yield warning("health-check-too-strict", ref(check), message, next_step)


class HealthChecks(Component):
    name = "machine-health-checks"
    roles = ("machineset",)
    requires = frozenset({MACHINE_SETS})
    permissions = (Need(MACHINE_HEALTH_CHECK, READ, MACHINE_API, optional=True),)

    @override
    def wanted(self, world: World) -> bool:
        buys = any(pool.instance_type for pool in world.spec.pools)
        return buys and not (world.run.mode.only_shrinks or world.run.mode.writes_files)

    @override
    def check(self, world: World) -> Iterator[Finding]:
        if why_no_machine_sets(world):
            return
        try:
            checks = world.cluster.find(MACHINE_HEALTH_CHECK, MACHINE_API)
        except Unknown:
            yield skipped("MachineHealthChecks", "this user may not read them.")
            return
        for check in (check for check in checks if _PAUSED not in annotations_of(check)):
            selector = dig(check, "spec", "selector", default={})
            for live in map(world.live, world.spec.pools):
                if any(selects(selector, labels) for labels in _labels_by_zone(live)):
                    yield from _too_strict(live, check)
