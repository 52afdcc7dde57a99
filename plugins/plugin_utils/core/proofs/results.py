"""What a vendor tests on a node, and what comes of a test."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ...model.findings import Finding
from ...model.objects import Obj
from ...model.snapshot import Snapshot
from ..proof import Workload

LEVELS = ("basic", "full", "burn_in")
BASIC = LEVELS[0]  # also the name of the test that every level begins with


def reaches(level: str, wanted: str) -> bool:
    return level in LEVELS and level not in LEVELS[: LEVELS.index(wanted) if wanted in LEVELS else None]


@dataclass(frozen=True)
class Device:
    """A GPU or MIG device that was tested."""

    uuid: str  # or another name, where the container cannot see a UUID
    gpu: str = ""  # the UUID of a MIG device's GPU
    serial: str = ""
    resource: str = ""
    time: str = ""
    run: str = ""


@dataclass(frozen=True)
class Fault:
    """Why a node failed its proof. It is stored on the node until a later proof clears it."""

    id: str  # of its finding
    problem: str  # what follows the subject, as in "has a row remap pending"
    next_step: str
    evidence: str = ""
    device: str = ""  # a UUID, or nothing for a fault of the whole node
    hardware: bool = True  # false where the cause is known to be another, so that the node stays in service
    test: str = BASIC
    level: str = BASIC  # of the proof that found it
    run: str = ""

    def concerns(self, device: Device) -> bool:
        return bool(self.device) and self.device in (device.uuid, device.gpu)


def pod_fault(failed: Finding) -> Fault:
    """Return the fault for a pod that failed as a whole, which says nothing about any one GPU."""
    return Fault(
        failed.id, f"failed its proof. {failed.message.rstrip('.')}", failed.next_step, failed.evidence, hardware=False
    )


@dataclass
class Outcome:
    """What one pod showed."""

    devices: list[Device] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # a sentence for each check that could not be made
    doubt: str = ""  # why the output proves nothing
    product: str = ""
    seen: str = ""  # a description of the devices, for the report
    bandwidth: float | None = None
    has_tested: bool = True  # false where the image turned out not to support the GPUs


@dataclass(frozen=True)
class DeepTest:
    """A test of a whole, idle node, for the levels above basic."""

    name: str
    level: str
    title: str  # as the subject of a message
    skipped: str = ""  # why it cannot run on this node
    workload: Workload = field(default_factory=lambda: Workload(""))
    read: Callable[[Snapshot, Obj], Outcome] = lambda cluster, pod: Outcome()
    image_advice: str = ""  # what to do if its image cannot be pulled
