"""The end of a pool's Capacity Block, at which EC2 terminates its instances whatever runs on them."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from .....core.proofs.standing import stamp
from .....core.reservations import ReservedUntil
from .....core.world import LivePool
from .....model.findings import Finding, Unknown, info, skipped, warning
from .....model.kinds import EC2_RESERVATION
from .....model.objects import dig, is_deleting
from .....model.text import clock_time
from ...machineset import provider_of
from ...sets import sets
from .provider_spec import provider_spec

_LAST_DAY = timedelta(days=1)
_ULTRASERVERS = "p6e-"  # how their instance types begin
_MOVE_ON = "Extend the block in EC2, or give the pool another reservation."


def findings(live: LivePool) -> Iterator[Finding]:
    """Yield when each of the pool's blocks ends, and note the earliest for the report.

    AWS is asked on every run, because a block can be extended.
    """
    ends: list[datetime | None] = []
    for block in _blocks(live):
        try:
            end = _end(live, block)
        except Unknown as gap:
            ends.append(None)
            yield _unknown(live, block, gap.findings[0].message.removeprefix("Skipped: "))
        else:
            ends.append(end)
            yield _ending(live, block, end)
    if ends:
        known = list(filter(None, ends))
        earliest = stamp(min(known)) if len(known) == len(ends) else None
        live.world.run.memo.of(ReservedUntil).by_pool[live.pool.name] = earliest


def _blocks(live: LivePool) -> list[str]:
    """Return the block that the pool names, and any earlier one that its machines are still in."""
    machines = (machine for machine in sets(live.world).machines(live.pool) if not is_deleting(machine))
    providers = [provider_spec(live.pool, {}), *map(provider_of, machines)]
    ids = (each.get("capacityReservationId") for each in providers if each.get("marketType") == "CapacityBlock")
    return list(dict.fromkeys(filter(None, ids)))


def _end(live: LivePool, block: str) -> datetime:
    """Raises Unknown. A reservation's id is unique, so an answer can be trusted whichever account gives it."""
    region = sets(live.world).region
    found = live.world.source("aws").get(EC2_RESERVATION, block, region)
    try:
        return datetime.fromisoformat(dig(found, "spec", "end", default="")).astimezone(UTC)
    except ValueError:
        reason = "EC2 gives no end date." if found else f"the AWS credentials see no such reservation in {region}."
        raise Unknown(skipped(block, reason)) from None


def _notice(live: LivePool) -> int:
    """Return how many minutes before a block's end EC2 starts to terminate its instances."""
    return 60 if live.pool.instance_type.startswith(_ULTRASERVERS) else 30


def _unknown(live: LivePool, block: str, reason: str) -> Finding:
    message = f"The end of Capacity Block {block} could not be read: {reason}"
    next_step = (
        f"Look it up in EC2, which starts to terminate the instances {_notice(live)} minutes before it, "
        "or give the run AWS credentials that allow ec2:DescribeCapacityReservations."
    )
    return warning("capacity-block-end-unknown", f"pool {live.pool.name}", message, next_step)


def _ending(live: LivePool, block: str, end: datetime) -> Finding:
    subject, now = f"pool {live.pool.name}", datetime.now(UTC)
    if end <= now:
        message = f"Capacity Block {block} ended at {clock_time(end)}, and can run no instance."
        return warning("capacity-block-ended", subject, message, "Give the pool another reservation, or remove it.")
    terminating = end - timedelta(minutes=_notice(live))
    message = (
        f"Capacity Block {block} ends at {clock_time(end)}. "
        f"EC2 {'started' if terminating <= now else 'starts'} to terminate its instances at {clock_time(terminating)}."
    )
    if end - now <= _LAST_DAY:
        next_step = f"Save the jobs' work and the nodes' local data before then. {_MOVE_ON}"
        return warning("capacity-block-ending", subject, message, next_step)
    return info("capacity-block-end", subject, message)
