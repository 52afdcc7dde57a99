"""What can be learnt of the Sandbox from inside its one namespace."""

from collections.abc import Iterable, Iterator

from ...core.proofs.mark import Mark
from ...core.world import World
from ...model.findings import Failure, error
from ...model.kinds import CONFIG_MAP, NODE, POD, RESOURCE_QUOTA
from ...model.labels import PROOF
from ...model.objects import Obj, dig, labels_of
from ...model.pods import allocatable, gpu_requests, is_finished, quantity
from ...spec.fields import fault
from ...spec.gdc import SANDBOX_GPUS
from ..gdc.gpus import WHOLE

SANDBOX = "gdc-sandbox"  # the platform capability
PROJECT = "sandbox-gpu-project"
ROLE = "sandbox-gpu-admin"
POOL_NAME = "sandbox"
PROOF_RECORD = "gpuready-proof"
_CAP = 4


def _quota(world: World) -> dict[str, int]:
    """Return the GPU limits that can be read."""
    limits: dict[str, int] = {}
    if not world.cluster.knows(RESOURCE_QUOTA, PROJECT):
        return limits
    for quota in world.cluster.find(RESOURCE_QUOTA, PROJECT):
        for key, value in dig(quota, "spec", "hard", default={}).items():
            if (name := key.removeprefix("requests.")).startswith(WHOLE):
                limits[name] = min(count := int(quantity(value)), limits.get(name, count))
    return limits


def proof_mark(world: World) -> Mark:
    found = world.cluster.get(CONFIG_MAP, PROOF_RECORD, PROJECT)
    return Mark.on(found) if found else Mark()


def _signs(world: World) -> Iterator[tuple[str, Iterable[str]]]:
    """Yield each source that may name the project's GPU resource. The last, nodes, needs more than the usual role."""
    yield "its quota", (name for name, count in _quota(world).items() if count)
    placed = (pod for pod in world.cluster.find(POD, PROJECT) if dig(pod, "spec", "nodeName"))
    yield "its pods", (name for pod in placed for name in gpu_requests(pod["spec"]))
    yield "its last proof", proof_mark(world).resources
    if not world.spec.section("sandbox").get("gpu") and world.cluster.knows(NODE):
        yield "its nodes", (name for node in world.cluster.find(NODE) for name in allocatable(node))


def discovered(world: World) -> tuple[str, str] | None:
    """Return the resource name, and where it was seen."""
    for where, names in _signs(world):
        if len(found := {name for name in names if name.startswith(WHOLE)}) == 1:
            return found.pop(), where
    return None


def resource(world: World) -> str:
    given, seen = world.spec.section("sandbox").get("gpu"), world.once(discovered)
    if not given and not seen:
        message = "Nothing that this user can read says which GPUs the Sandbox has."
        next_step = f"Set gpuready_sandbox.gpu to {' or '.join(SANDBOX_GPUS)}."
        raise Failure(error("sandbox-gpu-unknown", "gpuready_sandbox.gpu", message, next_step))
    if given and seen and seen[0] != WHOLE + SANDBOX_GPUS[given]:
        message = f"gpuready_sandbox.gpu is {given}, but the project has {seen[0]}, according to {seen[1]}."
        raise Failure(fault(("sandbox", "gpu"), message, "Correct it, or leave it out."))
    return seen[0] if seen else WHOLE + SANDBOX_GPUS[given or ""]


def cap(world: World) -> int:
    return _quota(world).get(resource(world), _CAP)


def gpus_of(spec: Obj) -> int:
    return sum(gpu_requests(spec).values())


def holders(world: World) -> list[Obj]:
    """Return the pods that count against the cap, including pending ones. Proof pods are left out, as they end soon."""
    pods = world.cluster.find(POD, PROJECT)
    return [pod for pod in pods if not is_finished(pod) and PROOF not in labels_of(pod) and gpus_of(pod["spec"])]
