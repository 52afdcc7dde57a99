"""The ways to break the healthy cluster that several subjects share."""

from tests.unit.saved_cluster import (
    GPU,
    conditions,
)

CASES = {}  # id: what to do to a Saved, given the words; and the words
GOING = {"deletionTimestamp": "2025-01-02T00:00:00Z"}
UPGRADE = f"{GPU}-driver-upgrade-state"


def case(id, words, *steps):
    """A step is a function of the cluster and the words. Without steps, this is a decorator."""
    if not steps:
        return lambda step: case(id, words, step)
    CASES[id] = steps, words
    return steps[0]


def patch(kind, name, labels=None, **body):
    return lambda c, _: c.edit(kind, name, labels, **body)


def condition(kind, name, type, status, reason=""):
    return lambda c, said: c.edit(kind, name, status=conditions(type, status, reason, said))


def add(*what, **body):
    return lambda c, _: c.add(*what, **body)


def drop(kind, suffix=""):
    return lambda c, _: c.drop(kind, suffix)


def offer(offered):
    return lambda c, _: c.offer(offered)


def crash(pod, container):
    return lambda c, said: c.crash(pod, container, said)


def wait(pod, container, reason):
    return lambda c, said: c.wait(pod, container, reason, said)


def downstream(c, _):
    c.downstream()


def bare(c, _):
    c.bare()


def unscheduled(resource=GPU, count=1, **spec):
    return lambda c, said: c.pending(said, resource, count, **spec)
