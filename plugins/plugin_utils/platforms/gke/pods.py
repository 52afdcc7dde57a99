"""What a GPU pod needs on GKE, whose device plugin mounts the driver and leaves the rest to the pod."""

from ...core.world import LivePool
from ...model.labels import GPU
from ...model.objects import Obj
from ...model.pods import container_gpus, containers_of, with_containers
from ...spec.pools import Pool
from .tcpx import LIBRARIES

PATH_VARIABLE = "LD_LIBRARY_PATH"
# A pod's value replaces its image's, so this has all that NVIDIA's CUDA images put there.
LIBRARY_PATH = f"/usr/local/nvidia/lib:{LIBRARIES}:/usr/local/cuda/lib64"


def uses_mps(pool: Pool) -> bool:
    return pool.sharing is not None and pool.sharing.mode == "mps"


def _units(container: Obj) -> int:
    return container_gpus(container).get(GPU, 0)


def check_shares(live: LivePool, spec: Obj) -> None:
    """Raise ValueError where the plugin would fail the pod. Only MPS on a single GPU or slice allows several units."""
    sharing = live.pool.sharing
    if sharing is None or (uses_mps(live.pool) and live.resources().get(GPU) == sharing.replicas):
        return
    for container in containers_of(spec):
        if _units(container) > 1:
            raise ValueError(
                f"Container {container.get('name', '')} asks for {_units(container)} {GPU}, and GKE gives a container "
                f"only one share of the GPUs of {live.pool.name}. Ask for 1."
            )


def _finding_the_driver(container: Obj) -> Obj:
    """Return the container with the driver's libraries on LD_LIBRARY_PATH.

    A value from a ConfigMap or Secret is kept.
    """
    env = container.get("env") or []
    own = next((each for each in env if each.get("name") == PATH_VARIABLE), None)
    if own is None and not container.get("envFrom"):
        return {**container, "env": [*env, {"name": PATH_VARIABLE, "value": LIBRARY_PATH}]}
    if own is None or "valueFrom" in own or LIBRARIES in str(own.get("value")):
        return container
    extended = {**own, "value": ":".join(filter(None, (str(own.get("value") or ""), LIBRARIES)))}
    return {**container, "env": [extended if each is own else each for each in env]}


def with_driver_access(pool: Pool, spec: Obj) -> Obj:
    """Return a pod spec whose GPU containers find the driver's libraries, and MPS's daemon if the pool has one."""
    spec = with_containers(spec, lambda each: _finding_the_driver(each) if _units(each) else each)
    return {**spec, "hostIPC": True} if uses_mps(pool) else spec
