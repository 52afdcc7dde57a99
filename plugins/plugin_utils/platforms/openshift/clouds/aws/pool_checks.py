"""Preflight for a pool's settings on AWS, from what the cluster alone knows."""

import re
from collections.abc import Iterator

from .....core.world import LivePool
from .....hardware.gpus import Hardware
from .....health.nfd import openshift_version
from .....model.findings import Finding, warning
from .....model.objects import dig
from .....model.text import some, version_key
from ...machineset import provider_of
from ...sets import sets
from . import fallback, tags
from .provider_spec import dropped_keys

# The first OpenShift release whose Machine API has the field. An older one drops it without a word.
_SINCE = {
    "reservation": (4, 18),
    "aws.provider_spec.capacityReservationId": (4, 18),
    "aws.capacity_block": (4, 19),
    "aws.efa": (4, 14),
    "aws.placement_group": (4, 14),
}


def faults(live: LivePool, machine: Hardware, zones: list[str]) -> Iterator[Finding]:
    world, pool = live.world, live.pool
    driver = pool.driver or world.spec.driver
    if machine.fractional and not (driver and re.search("grid|vgpu", f"{driver.image} {driver.version}", re.I)):
        message = f"{pool.instance_type} holds part of a GPU, which works only with NVIDIA's GRID driver."
        next_step = "Pin a GRID driver image (with grid or vgpu in its name or version), or use g6."
        yield pool.fault("driver", message, next_step)
    if pool.reservation and not re.fullmatch(r"cr-[0-9a-f]{17}", pool.reservation):
        yield pool.fault("reservation", f"Expected cr- and 17 hex digits, got {pool.reservation!r}.")
    if pool.reservation and len(zones) > 1:
        yield pool.fault("zones", "A reservation is in one zone.", "Name that zone alone.")
    if pool.aws.capacity_block and not pool.reservation:
        message = "A Capacity Block is used through its reservation."
        yield pool.fault("aws.capacity_block", message, "Set reservation to its id.")
    yield from fallback.faults(live)
    bases = (sets(world).base(pool, zone, machine.arch) for zone in (*zones, *pool.fallback.zones))
    yield from tags.faults(live, list(filter(None, bases)))
    yield from _dropped_settings(live)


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
