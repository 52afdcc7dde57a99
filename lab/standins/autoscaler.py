"""The cluster-autoscaler-operator: it writes each MachineAutoscaler's bounds on its set, and runs the autoscaler."""

from typing import TYPE_CHECKING

from lab.api import Obj
from lab.crds import Crd
from lab.objects import annotations_of, deleting, dig, name_of, set_finalizer, warn
from lab.standin import Controller
from lab.standins.autoscaler_groups import MAX_SIZE, MIN_SIZE
from lab.standins.autoscaler_scale_up import ACCELERATOR, API, ClusterAutoscaler
from lab.standins.machine_api import CAPACITY, GROUP, MACHINE_SET, NAMESPACE

if TYPE_CHECKING:
    from lab.core import Lab

CRDS = [
    Crd(API, "ClusterAutoscaler", "clusterautoscalers", "Cluster"),
    Crd(API, "MachineAutoscaler", "machineautoscalers", versions=("v1beta1",)),
]
_OWNER = f"{API}/machineautoscaler"
_FINALIZER = f"machinetarget.{API}"
_MANAGER = "cluster-autoscaler-operator"
_SOURCE = "machine_autoscaler_controller"


def _decimal(number: int) -> str:
    """A whole number as Kubernetes writes a decimal quantity."""
    for suffix in ("", "k", "M", "G"):
        if not number or number % 1000:
            return f"{number}{suffix}"
        number //= 1000
    return f"{number}T"


def _capacity(held: dict[str, str]) -> dict[str, str]:
    """The provider's capacity annotations under the autoscaler's names. One that is there is kept, even if stale."""
    found = {}
    if cpus := held.get(f"{GROUP}/vCPU"):
        found["cpu"] = cpus
    if memory := held.get(f"{GROUP}/memoryMb"):
        found["memory"] = _decimal(int(memory) * 2**20)
    if gpus := held.get(f"{GROUP}/GPU"):
        found |= {"gpu-count": gpus, "gpu-type": "" if gpus == "0" else "nvidia.com/gpu"}
    return {f"{CAPACITY}/{key}": value for key, value in found.items() if f"{CAPACITY}/{key}" not in held}


class Autoscaler(Controller):
    NAME = "autoscaler-operator"

    def __init__(self, lab: "Lab") -> None:
        super().__init__(lab)
        lab.add(ClusterAutoscaler(lab))

    def reconcile(self) -> None:
        self.each(self.kube.items(f"{API}/v1beta1", "MachineAutoscaler", NAMESPACE), self._target)

    def _target(self, autoscaler: Obj) -> None:
        spec, own = autoscaler["spec"], f"{NAMESPACE}/{name_of(autoscaler)}"
        name = spec["scaleTargetRef"]["name"]
        target = self.kube.get(*MACHINE_SET, name, NAMESPACE)
        if deleting(autoscaler):
            if target:
                removed = dict.fromkeys((_OWNER, MIN_SIZE, MAX_SIZE))
                self.kube.patch(target, {"metadata": {"annotations": removed}}, manager=_MANAGER)
            set_finalizer(self.kube, autoscaler, _FINALIZER, False)
        elif spec["maxReplicas"] < spec["minReplicas"]:
            message = "MachineAutoscaler validation error: max replicas must be greater than or equal to min"
            warn(self.kube, autoscaler, "FailedValidation", message, _SOURCE)
        elif target is None:
            message = f'Error getting target: machinesets.{GROUP} "{name}" not found'
            warn(self.kube, autoscaler, "FailedGetTarget", message, _SOURCE)
        elif annotations_of(target).get(_OWNER, own) != own:
            message = "Error setting target owner: already owned by another MachineAutoscaler"
            warn(self.kube, autoscaler, "FailedSetOwner", message, _SOURCE)
        else:
            autoscaler = self.kube.set_status(autoscaler, {"lastTargetRef": spec["scaleTargetRef"]}, _MANAGER)
            set_finalizer(self.kube, autoscaler, _FINALIZER, True)
            self._annotate(
                target, {_OWNER: own, MIN_SIZE: str(spec["minReplicas"]), MAX_SIZE: str(spec["maxReplicas"])}
            )

    def _annotate(self, target: Obj, bounds: dict[str, str]) -> None:
        """The capacity annotations are saved only together with a change of the bounds."""
        held = annotations_of(target)
        if bounds.items() <= held.items():
            return
        labels = dig(target, "spec", "template", "spec", "metadata", "labels", default={})
        if held.get(f"{GROUP}/GPU", "0") != "0" and ACCELERATOR not in labels:
            message = f"GPU accelerator label not found on MachineSet {name_of(target)}. This is not an error"
            warn(self.kube, target, "InvalidOrMissingGPUAcceleratorLabel", message, _SOURCE)
        self.kube.patch(target, {"metadata": {"annotations": bounds | _capacity(held)}}, manager=_MANAGER)
