"""The pod that proves a GPU."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..model.kinds import POD
from ..model.labels import PROOF, RUN, ours
from ..model.objects import Obj, digest, merged, short_name

CONTAINER = "proof"
# From the GPU Operator's documentation. Its entry point runs vectorAdd.
SAMPLE_IMAGE = "nvcr.io/nvidia/k8s/cuda-sample:vectoradd-cuda12.5.0-ubi8"
# What the operator's own validator runs in its image, which every node holds already.
VALIDATOR_COMMAND = ("sh", "-c", "vectorAdd")
# A quota on CPU or memory refuses a pod that states none. A CUDA context takes a few hundred MiB of host memory.
_REQUESTS = {"cpu": "100m", "memory": "256Mi"}
_LIMITS = {"cpu": "500m", "memory": "1Gi"}
_LARGE = {"requests": {"cpu": "500m", "memory": "2Gi"}, "limits": {"cpu": "32", "memory": "64Gi"}}


@dataclass(frozen=True)
class Workload:
    image: str
    command: tuple[str, ...] = ()
    pull_secrets: tuple[str, ...] = ()
    units: int = 1  # of the resource, for each container
    env: tuple[tuple[str, str], ...] = ()
    host_ipc: bool = False
    containers: int = 1
    seconds: int = 900  # after which it is stopped, so that a killed run's pod never holds a GPU for long
    grace_seconds: int = 1
    is_large: bool = False  # it needs several cores, gigabytes of memory, and shared memory


def pod_name(node: str, *identity: object) -> str:
    return f"{short_name('proof-' + node.partition('.')[0], 54)}-{digest([node, *identity], 8)}"


def resources(gpus: Mapping[str, int]) -> Obj:
    """Return the `resources` of a proof's container that holds these GPUs."""
    return {"requests": dict(_REQUESTS), "limits": {**_LIMITS, **{name: str(count) for name, count in gpus.items()}}}


def pod(name: str, namespace: str, pool: str, run: str, node: str, resource: str, workload: Workload) -> Obj:
    """Return a proof pod. It goes through the scheduler and the device plugin, as users' pods do."""
    container: Obj = {
        "name": CONTAINER,
        "image": workload.image,
        "imagePullPolicy": "IfNotPresent",
        "resources": resources({resource: workload.units}),
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    if workload.command:
        container["command"] = list(workload.command)
    if workload.env:
        container["env"] = [{"name": variable, "value": value} for variable, value in workload.env]
    if workload.is_large:
        container["resources"] = merged(container["resources"], _LARGE)
        container["volumeMounts"] = [{"name": "shm", "mountPath": "/dev/shm"}]
    further = [{**container, "name": f"{CONTAINER}-{index + 1}"} for index in range(1, workload.containers)]
    spec: Obj = {
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "terminationGracePeriodSeconds": workload.grace_seconds,
        "activeDeadlineSeconds": workload.seconds,
        "securityContext": {"seccompProfile": {"type": "RuntimeDefault"}},
        "containers": [container, *further],
    }
    if workload.is_large:
        spec["volumes"] = [{"name": "shm", "emptyDir": {"medium": "Memory"}}]
    if workload.host_ipc:
        spec["hostIPC"] = True
    if node:
        term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
        spec["affinity"] = {
            "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
        }
    if workload.pull_secrets:
        spec["imagePullSecrets"] = [{"name": secret} for secret in workload.pull_secrets]
    return POD.new(name, namespace, {**ours(pool), PROOF: "true", RUN: run}, spec=spec)
