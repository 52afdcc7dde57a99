"""Faults of a single GPU: what each does, and which machine has it."""

from collections.abc import Collection
from dataclasses import dataclass

from lab.api import Obj
from lab.hardware import hardware_of
from lab.objects import deleting, name_of


@dataclass(frozen=True)
class Fault:
    what: str
    cuda: str = ""  # the error of any CUDA program
    withdrawn: bool = False  # the device plugin marks the GPU unhealthy
    xid: int = 0
    recovery: str = ""  # nvidia-smi's recovery action
    repair_pending: bool = False  # a row remap, or before Ampere a page retirement
    width: int = 0  # PCIe lanes
    links_down: int = 0
    speed: float = 1.0  # of an all-reduce that includes the GPU
    dcgm: tuple[str, int] | None = None  # the test that fails, and its error ID
    every_node: bool = False


_OFF_BUS = "no CUDA-capable device is detected"
TABLE = {
    "one-bad-gpu": Fault(
        "CUDA and DCGM fail on one GPU", cuda="uncorrectable ECC error encountered", dcgm=("memory", 57)
    ),
    "row-remap-pending": Fault("one GPU waits for a reset to remap a row", repair_pending=True, dcgm=("software", 85)),
    "pcie-narrow": Fault("one GPU's PCIe link has only 4 lanes", width=4),
    "nvlink-down": Fault("two NVLinks of one GPU are inactive", links_down=2, speed=0.85),
    "nvlink-slow": Fault("one node looks healthy, but its all-reduce runs at 30% of the speed", speed=0.3),
    "gpu-memory-fault": Fault("one GPU fails only DCGM's memory test, from level 2", dcgm=("memory", 58)),
    "gpu-stress-fault": Fault("one GPU fails only DCGM's diagnostic test, from level 3", dcgm=("diagnostic", 52)),
    "xid-109": Fault(
        "one GPU needs a reset after Xid 109, and stays allocatable", xid=109, recovery="Reset", dcgm=("software", 125)
    ),
    "one-gpu-fell-off-bus": Fault(
        "one GPU fails with Xid 79, and is not allocatable", _OFF_BUS, withdrawn=True, xid=79
    ),
    "gpu-fell-off-bus": Fault(
        "one GPU on each node fails with Xid 79, so fewer are allocatable",
        _OFF_BUS,
        withdrawn=True,
        xid=79,
        every_node=True,
    ),
}
FAULTS = {name: fault.what for name, fault in TABLE.items()}


class Victims:
    """A fault takes the first GPU node by name, and stays with that machine until it is cleared."""

    def __init__(self) -> None:
        self._uids: dict[str, str] = {}

    def choose(self, faults: Collection[str], nodes: Collection[Obj]) -> None:
        self._uids = {name: uid for name, uid in self._uids.items() if name in faults}
        for name in TABLE.keys() & set(faults) - self._uids.keys():
            found = [node for node in nodes if hardware_of(node).layouts() and not deleting(node)]
            if found:
                self._uids[name] = min(found, key=name_of)["metadata"]["uid"]

    def of(self, node: Obj) -> tuple[Fault, ...]:
        """The faults of the node's last GPU."""
        own = {name for name, uid in self._uids.items() if TABLE[name].every_node or uid == node["metadata"]["uid"]}
        return tuple(fault for name, fault in TABLE.items() if name in own)
