"""The pod that proves a GPU, and the node annotation that stores the result."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from ..model.kinds import POD
from ..model.labels import PROOF, RUN, ours
from ..model.objects import Obj, annotations_of, digest, short_name

CONTAINER = "proof"
# From the GPU Operator's documentation. Its entry point runs vectorAdd.
SAMPLE_IMAGE = "nvcr.io/nvidia/k8s/cuda-sample:vectoradd-cuda12.5.0-ubi8"
# What the operator's own validator runs in its image, which every node holds already.
VALIDATOR_COMMAND = ("sh", "-c", "vectorAdd")
# A quota on CPU or memory refuses a pod that states none. A CUDA context takes a few hundred MiB of host memory.
_REQUESTS = {"cpu": "100m", "memory": "256Mi"}
_LIMITS = {"cpu": "500m", "memory": "1Gi"}


@dataclass(frozen=True)
class Workload:
    image: str
    command: tuple[str, ...] = ()
    pull_secrets: tuple[str, ...] = ()
    units: int = 1  # of the resource
    env: tuple[tuple[str, str], ...] = ()
    host_ipc: bool = False


@dataclass(frozen=True)
class Mark:
    """A stored proof: the driver, layout and resources that passed. If any changes, the node is unproven again."""

    driver: str = ""
    layout: str = ""
    resources: dict[str, int] = field(default_factory=dict)
    run: str = ""
    seen: str = ""  # which devices the workload says that it got

    @classmethod
    def on(cls, obj: Obj) -> "Mark":
        try:
            return cls(**json.loads(annotations_of(obj).get(PROOF, "{}")))
        except (ValueError, TypeError):
            return cls()  # a damaged annotation proves nothing

    def covers(self, now: "Mark") -> dict[str, int]:
        """Return the resources of `now` that this mark proves."""
        same = (self.driver, self.layout) == (now.driver, now.layout)
        return {name: count for name, count in now.resources.items() if same and self.resources.get(name) == count}

    def annotation(self) -> Obj:
        return {"metadata": {"annotations": {PROOF: json.dumps(asdict(self), sort_keys=True)}}}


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
    spec: Obj = {
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "terminationGracePeriodSeconds": 1,
        "activeDeadlineSeconds": 900,  # a killed run's pod never holds a GPU for long
        "securityContext": {"seccompProfile": {"type": "RuntimeDefault"}},
        "containers": [container],
    }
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
