"""Adds what a test showed to a node's stored proof, and clears the faults that it has disproved."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime

from .mark import Mark, Ran
from .results import BASIC, DeepTest, Device, Fault, Outcome, reaches
from .standing import Standing, stamp


def with_faults(node: Standing, mark: Mark, found: Iterable[Fault], test: str = BASIC) -> Mark:
    """Return the mark with new faults. One that recurs keeps the highest level at which it was found."""
    run, level = node.world.run.id, node.world.spec.verify.level
    faults = {(fault.id, fault.device): fault for fault in mark.faults}
    for fault in found:
        earlier = faults.get((fault.id, fault.device))
        highest = earlier.level if earlier and reaches(earlier.level, level) else level
        faults[fault.id, fault.device] = replace(fault, test=test, level=highest, run=run)
    return replace(mark, faults=list(faults.values()))


def _begun(node: Standing, outcomes: Iterable[Outcome]) -> Mark:
    doubt = next((outcome.doubt for outcome in outcomes if outcome.doubt), "")
    return replace(node.mark, run=node.world.run.id, time=stamp(datetime.now(UTC)), rounds=node.rounds + 1, doubt=doubt)


def after_basic(node: Standing, outcomes: Mapping[str, Outcome]) -> Mark:
    """Return the mark after a basic test of these resources. Devices that were in use keep their last result."""
    mark = _begun(node, outcomes.values())
    devices = [device for device in mark.devices if device.resource not in outcomes]
    covered = dict(mark.resources)
    for resource, outcome in outcomes.items():
        new = {each.uuid: replace(each, resource=resource, time=mark.time, run=mark.run) for each in outcome.devices}
        old = [each for each in mark.devices if each.resource == resource and each.uuid not in new]
        known: list[Device] = [] if outcome.doubt else [*new.values(), *sorted(old, key=lambda each: each.time)[::-1]]
        devices += known[: node.devices[resource]]
        if len(known) >= node.devices[resource]:
            covered[resource] = node.expected[resource]
        elif outcome.doubt:
            covered.pop(resource, None)
    results = outcomes.values()
    mark = replace(
        mark,
        plugin=node.plugin,
        devices=devices,
        resources=covered,
        product=next((each.product for each in results if each.product), mark.product),
        seen=", ".join(each.seen for each in results if each.seen),
        skipped=list(dict.fromkeys(reason for each in results for reason in each.skipped)),
    )
    return _cleared(node, with_faults(node, mark, (fault for each in results for fault in each.faults)))


def after_deep(node: Standing, test: DeepTest, outcome: Outcome) -> Mark:
    mark = _begun(node, [outcome])
    tests = [each for each in mark.tests if each.name != test.name]
    if not outcome.doubt and all(fault.hardware for fault in outcome.faults):
        tests += [
            Ran(test.name, test.level, mark.time, mark.run, outcome.skipped, outcome.bandwidth, outcome.has_tested)
        ]
    return _cleared(node, with_faults(node, replace(mark, tests=tests), outcome.faults, test.name))


def _cleared(node: Standing, mark: Mark) -> Mark:
    """Return the mark without the earlier faults that this run has tested for, at their level, and not found."""
    devices = [device for device in mark.devices if device.run == mark.run]
    whole = len(devices) >= sum(node.devices.values())
    ran = {BASIC, *(each.name for each in mark.tests if each.run == mark.run)}
    went_deep = all(test.skipped or test.name in ran for test in node.deep_tests)
    ran -= {each.name for each in mark.tests if not each.has_tested}

    def is_disproved(fault: Fault) -> bool:
        if fault.run == mark.run or mark.doubt or not devices:
            return False
        if not fault.hardware:  # the node stayed in service, and may now be too busy for more
            return fault.test in ran or not reaches(node.world.spec.verify.level, fault.level)
        as_deep = reaches(node.world.spec.verify.level, fault.level) and (fault.level == BASIC or went_deep)
        return as_deep and fault.test in ran and (whole or any(map(fault.concerns, devices)))

    return replace(mark, faults=[fault for fault in mark.faults if not is_disproved(fault)])
