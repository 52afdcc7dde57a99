"""A state ends a wait only if its controller never retries it, or if it has lasted."""

from ansible_collections.gpuready.cluster.plugins.plugin_utils.health.final import Stopwatch
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.findings import error

CRASH = error("operator-crash", "Pod ns/operator", "The operator keeps crashing.", patience="short")


def first_end(sightings):
    """The first second at which the wait ends, given what is seen at each second."""
    stopwatch = Stopwatch()
    return next((now for now, found in enumerate(sightings) if stopwatch.failed_for_good(found, now)), None)


def test_what_is_never_retried_ends_a_wait_at_once():
    assert first_end([[], [error("machine-failed", "Machine a", "The Machine is Failed.", terminal=True)]]) == 1


def test_what_is_retried_must_last():
    assert first_end([[CRASH]] * 20 + [[]] * 100) is None
    assert first_end([[]] * 5 + [[CRASH]] * 100) == 25


def test_a_state_with_no_patience_never_ends_a_wait():
    assert first_end([[error("machine-no-capacity", "Machine a", "The zone is sold out.")]] * 1000) is None


def test_a_crash_loop_adds_up():
    assert first_end(([[CRASH]] * 11 + [[]] * 5) * 3) == 26


def test_rare_sightings_do_not_add_up():
    assert first_end(([[CRASH]] * 15 + [[]] * 30) * 20) is None


def test_each_object_has_its_own_clock():
    other = error(CRASH.id, "Pod ns/other", CRASH.message, patience="short")
    assert first_end([[CRASH]] * 15 + [[other]] * 15) is None
