"""Preflight for one machine pool, from what the cluster alone knows."""

import re
from collections.abc import Iterator

from ...core.world import LivePool
from ...hardware.machines import Hardware
from ...health.nfd import openshift_version
from ...model.findings import Finding, warning
from ...model.labels import is_ours
from ...model.objects import dig, name_of
from ...model.text import some, version_key
from .machineset import arch_of, provider_of, zone_of
from .provider_spec import dropped_keys
from .sets import sets, why_not_workers

# The first OpenShift release whose Machine API has the field. An older one drops it without a word.
_SINCE = {
    "reservation": (4, 18),
    "aws.provider_spec.capacityReservationId": (4, 18),
    "aws.capacity_block": (4, 19),
    "aws.efa": (4, 14),
    "aws.placement_group": (4, 14),
}


def faults(live: LivePool, zones: list[str]) -> Iterator[Finding]:
    if live.machine:
        yield from _bases(live, live.machine.arch, zones)
        yield from _settings(live, live.machine, zones)
        yield from _dropped_settings(live)


def _passed_over(live: LivePool, zone: str = "") -> str:
    """Return a sentence that says why the sets of a zone, or of all zones, are not cloned."""
    reasons = [
        f"{name_of(each)} {reason}"
        for each in sets(live.world).all
        if not is_ours(each) and zone in ("", zone_of(each)) and (reason := why_not_workers(each))
    ]
    return f" Not cloned: {some(reasons, 3)}." if reasons else ""


def _bases(live: LivePool, arch: str, zones: list[str]) -> Iterator[Finding]:
    pool, found = live.pool, sets(live.world)
    usable = sorted({zone_of(each) for each in found.workers if arch_of(each) == arch})
    if not usable and not found.of(pool):
        message = f"{pool.instance_type} needs {arch} workers to be cloned from, and the cluster has none."
        next_step = f"Add a worker MachineSet with an {arch} AMI, or choose another type."
        yield pool.fault("instance_type", message + _passed_over(live), next_step)
    for zone in zones:
        if usable and found.base(pool, zone, arch) is None:
            message = f"{zone} has no worker MachineSet to take the subnet and security groups from."
            next_step = f"Choose from {some(usable)}, or add a worker set there; it may have 0 replicas."
            yield pool.fault("zones", message + _passed_over(live, zone), next_step)


def _settings(live: LivePool, machine: Hardware, zones: list[str]) -> Iterator[Finding]:
    world, pool = live.world, live.pool
    driver = pool.driver or world.spec.driver
    if machine.fractional and not (driver and re.search("grid|vgpu", f"{driver.image} {driver.version}", re.I)):
        message = f"{pool.instance_type} holds part of a GPU, which works only with NVIDIA's GRID driver."
        yield pool.fault(
            "driver", message, "Pin a GRID driver image (with grid or vgpu in its name or version), or use g6."
        )
    if pool.reservation and not re.fullmatch(r"cr-[0-9a-f]{17}", pool.reservation):
        yield pool.fault("reservation", f"Expected cr- and 17 hex digits, got {pool.reservation!r}.")
    if pool.reservation and len(zones) > 1:
        yield pool.fault("zones", "A reservation is in one zone.", "Name that zone alone.")
    if pool.aws.capacity_block and not pool.reservation:
        yield pool.fault(
            "aws.capacity_block", "A Capacity Block is used through its reservation.", "Set reservation to its id."
        )


def _dropped_settings(live: LivePool) -> Iterator[Finding]:
    """Yield the settings that this release's Machine API would accept and not store."""
    pool, version = live.pool, openshift_version(live.world.cluster)
    for key, since in _SINCE.items():
        if dig(pool.settings, *key.split(".")) and version and version_key(version) < since:
            yield pool.fault(key, f"{key} needs OpenShift {since[0]}.{since[1]} or later, and this is {version}.")
    stored = [provider_of(each) for each in sets(live.world).machines(pool)]
    if keys := dropped_keys(pool.aws.provider_spec, version_key(version), stored):
        message = (
            f"OpenShift {version or 'here'} is not known to have {some(keys)} in a providerSpec. "
            "The Machine API drops an unknown key without an error, and buys machines without it."
        )
        subject = f"gpuready_pools.{pool.name}.aws.provider_spec"
        next_step = "Set that key to null, which takes it off the record, and check its spelling."
        yield warning("provider-spec-ignored", subject, message, next_step)
