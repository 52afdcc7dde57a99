"""A Capacity Block's end, as preflight reads it and the report gives it."""

from datetime import UTC, datetime, timedelta, timezone

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.states import pool_states
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model import kinds
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.snapshot import Objects
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.machines import Machines

from tests.unit.machine_api import A, infer, machine_of, planned_sets, world_of
from tests.unit.test_machineset import RESERVATION

NEXT = "cr-0fedcba9876543210"
POOL = {"instance_type": "p5.48xlarge", "zones": [A], "reservation": RESERVATION, "aws": {"capacity_block": True}}


def block(end, id=RESERVATION):
    spec = {"type": "p5.48xlarge", "zone": A, "state": "active", "free": 0, "capacity_block": True, "end": str(end)}
    return kinds.EC2_RESERVATION.new(id, "us-east-2", spec=spec)


def converged(aws, before=POOL, **changed):
    """Return the findings about blocks, and the report's entry, for a pool that has its machine."""
    (ours,) = planned_sets(world_of([], infer(**before)))
    world = world_of([ours, machine_of(ours)], infer(**before | changed), preview=True, aws=aws)
    found = [each for each in Machines().check(world) if each.id.startswith("capacity-block")]
    return found, pool_states(world)[0].to_report()


def test_the_end_is_given_in_utc():
    end = datetime(2099, 5, 1, 13, 30, tzinfo=timezone(timedelta(hours=2)))
    (finding,), entry = converged(Objects([block(end)]))
    assert (finding.id, finding.severity, finding.object) == ("capacity-block-end", "info", "pool infer")
    assert "ends at 2099-05-01 11:30 UTC" in finding.message
    assert entry["reserved_until"] == "2099-05-01T11:30:00Z"


@pytest.mark.parametrize(
    ("hours", "id", "severity", "words"),
    [
        (25, "capacity-block-end", "info", "starts to terminate"),
        (23, "capacity-block-ending", "warning", "starts to terminate"),
        (0.25, "capacity-block-ending", "warning", "started to terminate"),
        (-1, "capacity-block-ended", "warning", "ended at"),
    ],
)
def test_the_last_day_is_a_warning(hours, id, severity, words):
    (finding,), _ = converged(Objects([block(datetime.now(UTC) + timedelta(hours=hours))]))
    assert (finding.id, finding.severity, words in finding.message) == (id, severity, True)


@pytest.mark.parametrize(
    ("machine", "time"),
    [({}, "11:00"), ({"instance_type": "p6e-gb200.36xlarge", "gpu": {"model": "B200", "count": 4}}, "10:30")],
)
def test_ultraservers_are_terminated_earlier(machine, time):
    (finding,), _ = converged(Objects([block("2099-05-01 11:30:00+00:00")]), POOL | machine)
    assert f"terminate its instances at 2099-05-01 {time} UTC" in finding.message


@pytest.mark.parametrize("aws", [Objects(), Objects([block("")]), Objects([block("2099-05-01", NEXT)], complete=True)])
def test_an_end_that_cannot_be_read_is_unknown(aws):
    (finding,), entry = converged(aws)
    assert (finding.id, finding.severity) == ("capacity-block-end-unknown", "warning")
    assert RESERVATION in finding.message and entry["reserved_until"] is None


def test_machines_that_are_still_in_the_last_block_keep_its_warning():
    soon = (datetime.now(UTC) + timedelta(hours=2)).replace(microsecond=0)
    found, entry = converged(Objects([block(soon), block("2099-05-01 11:30:00+00:00", NEXT)]), reservation=NEXT)
    assert [(each.severity, RESERVATION in each.message) for each in found] == [("info", False), ("warning", True)]
    assert datetime.fromisoformat(entry["reserved_until"]) == soon


def test_an_ordinary_reservation_has_no_end_to_report():
    found, entry = converged(Objects(), POOL | {"aws": {}})
    assert found == [] and "reserved_until" not in entry
