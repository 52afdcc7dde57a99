"""What differs between makers of GPUs, and between an operator's stack and a platform's own."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..hardware.gpus import HardwareError, find_gpu, gpu_named
from ..hardware.machines import Hardware
from ..manifests.proof import CONTAINER, SAMPLE_IMAGE, Workload
from ..model.findings import Finding, error
from ..model.labels import GPU
from ..model.objects import Obj, dig, name_of, namespace_of, ref
from ..model.pods import total
from ..spec.mig import per_gpu

if TYPE_CHECKING:
    from .world import LivePool, World


class Vendor:
    """A maker whose GPUs we install nothing for and cannot prove. A module joins in by listing its own in VENDORS."""

    requires: frozenset[str] = frozenset()

    def __init__(self, name: str) -> None:
        self.name = name

    def shows_gpu(self, world: "World", node: Obj) -> bool | None:
        """Whether a node has such a GPU; None while that is not known."""
        return True

    def hardware(self, live: "LivePool", node: Obj | None) -> Hardware | None:
        """What a selector pool's node holds; with no node, what the inventory says that each does."""
        if not live.pool.gpu_model:
            return None
        return Hardware(gpu_named(live.pool.gpu_model, self.name), live.pool.gpu_count)

    def check(self, live: "LivePool") -> Iterator[Finding]:
        """Preflight: settings that these GPUs cannot have."""
        for key in ("mig", "time_slicing", "mps", "driver"):
            if live.pool.settings.get(key):
                yield live.pool.fault(key, "It is for NVIDIA GPUs, and this pool has none.", f"Set {key} to false.")

    def labels(self, live: "LivePool") -> dict[str, str]:
        """The node labels that configure the GPUs."""
        return {}

    def resource_name(self, live: "LivePool", profile: str = "") -> str:
        """What a pod asks for, to get a whole GPU or a slice of that profile."""
        return ""

    def resources(self, live: "LivePool", hardware: Hardware, node: Obj | None) -> dict[str, int]:
        return {}

    def lag(self, live: "LivePool", node: Obj) -> str | None:
        """The first thing that a Ready node's GPUs still wait for, short of being allocatable."""
        return None

    def driver(self, live: "LivePool", node: Obj) -> str:
        """What identifies the node's driver. A proof holds for that driver alone."""
        return (
            dig(node, "status", "nodeInfo", "osImage", default="")
            + " "
            + dig(node, "status", "nodeInfo", "kernelVersion", default="")
        )

    def earlier_driver(self, live: "LivePool", node: Obj) -> str:
        """What release 0.1.0 stored in place of `driver`, where that said less."""
        return ""

    def proves_cordoned(self, node: Obj) -> bool:
        """Whether the node is cordoned only until it has been proven."""
        return False

    def is_left_out(self, live: "LivePool", node: Obj) -> bool:
        """Whether another component has reported that this run goes on without the node."""
        return False

    def warnings(self, live: "LivePool", node: Obj) -> Iterator[Finding]:
        """What the user should know of a node that is ready."""
        yield from ()

    def workloads(self, live: "LivePool", node: Obj, resource: str, free: int) -> list[Workload]:
        """The proof for one resource: a pod for each of these, holding its `units`."""
        return []

    def devices_seen(self, world: "World", pod: Obj) -> list[str]:
        """The devices that a proof pod which has passed says that it got."""
        return []

    def judge(self, world: "World", pod: Obj) -> Finding | None:
        """What is wrong, given a proof pod that has finished."""
        if dig(pod, "status", "phase") == "Succeeded":
            return None
        ended = dig(pod, "status", "containerStatuses", 0, "state", "terminated", default={})
        log = world.cluster.log(namespace_of(pod), name_of(pod), CONTAINER) or ended.get("message", "")
        lines = [line for line in log.splitlines() if line.strip()]
        decisive = [line for line in lines if "fail" in line.lower() or "error" in line.lower()] or lines[-1:]
        said = decisive[0] if decisive else dig(pod, "status", "message") or f"exit code {ended.get('exitCode')}"
        next_step = "Look for Xid errors in the driver's log on that node; if the GPU is at fault, replace the node."
        message = "The GPU workload failed, although the node offers the GPU."
        return error(
            "proof-failed",
            ref(pod),
            message,
            next_step,
            said,
            nodes=tuple(filter(None, [dig(pod, "spec", "nodeName")])),
        )


class Nvidia(Vendor):
    """NVIDIA GPUs, whoever runs their driver."""

    def __init__(self) -> None:
        super().__init__("nvidia")

    def check(self, live: "LivePool") -> Iterator[Finding]:
        key = "gpu"
        try:
            if live.pool.gpu_model and not live.pool.instance_type:
                find_gpu(live.pool.gpu_model)
            key = "mig"
            if live.hardware and live.hardware.gpu:
                per_gpu(live.pool.mig, live.hardware.gpu, live.hardware.count)
        except HardwareError as problem:
            yield live.pool.fault(key, str(problem))

    def resource_name(self, live: "LivePool", profile: str = "") -> str:
        return GPU

    def resources(self, live: "LivePool", hardware: Hardware, node: Obj | None) -> dict[str, int]:
        shares = live.pool.sharing.replicas if live.pool.sharing else 1
        layouts = per_gpu(live.pool.mig, hardware.gpu, hardware.count) if hardware.gpu else []
        slices = (pair for layout in layouts for pair in (layout or {"": 1}).items())
        return total({self.resource_name(live, profile): count * shares} for profile, count in slices)

    def workloads(self, live: "LivePool", node: Obj, resource: str, free: int) -> list[Workload]:
        verify = live.world.spec.verify
        return [Workload(verify.image or SAMPLE_IMAGE, pull_secrets=verify.pull_secrets)]
