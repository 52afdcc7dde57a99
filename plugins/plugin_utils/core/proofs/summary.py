"""A node's proof, as the report gives it."""

from ...model.report import GpuEntry, ProofEntry, TestEntry
from .results import BASIC, LEVELS, Device
from .standing import Standing


def _gpu(node: Standing, device: Device) -> GpuEntry:
    ids = [fault.id for fault in node.faults if fault.concerns(device)]
    return {
        "uuid": device.uuid,
        "passed": not ids,
        "findings": ids,
        "resource": device.resource,
        "gpu": device.gpu or device.uuid,
        "serial": device.serial,
        "time": device.time or None,
    }


def _devices(node: Standing) -> list[Device]:
    """Return the devices with a result. Release 0.1.0 tested one, and a withdrawn GPU may never have been tested."""
    first = next(iter(node.expected), "")
    if not node.mark.time and node.mark.resources and not node.faults:
        return [Device("", resource=first)]
    named = (fault for fault in node.faults if fault.device and not any(map(fault.concerns, node.mark.devices)))
    return [*node.mark.devices, *(Device(uuid, resource=first) for uuid in dict.fromkeys(f.device for f in named))]


def entry(node: Standing) -> ProofEntry | None:
    """Return None for a node that has no proof for its present driver and layout."""
    mark, devices = node.mark, _devices(node)
    if not (mark.time or devices):
        return None
    ignored = dict.fromkeys(fault.id for fault in mark.faults if fault.id in node.world.spec.verify.ignore)
    failed = {fault.test for fault in node.faults}
    tests: list[TestEntry] = [
        {"name": t.name, "level": t.level, "time": t.time, "passed": t.name not in failed, "bandwidth": t.bandwidth}
        for t in mark.tests
        if t.has_tested
    ]
    levels = {BASIC, *(test.level for test in mark.tests if test.run == mark.run and test.has_tested)}
    return {
        "time": mark.time or None,
        "level": [level for level in LEVELS if level in levels][-1],
        "gpus": [_gpu(node, device) for device in devices],
        "untested": max(0, sum(node.devices.values()) - len(devices)),
        "tests": tests,
        "skipped": [
            *mark.skipped,
            *(reason for test in mark.tests for reason in test.skipped),
            *(f"{test.title}: {test.skipped}." for test in node.deep_tests if test.skipped),
            *(f"The fault {id} was found, and gpuready_verify.ignore lists it." for id in ignored),
        ],
    }
