"""The priority of proof pods: a user's pod preempts them, and they preempt nothing."""

from dataclasses import replace

from ...core.world import World
from ...model.findings import Unknown
from ...model.kinds import POD, PRIORITY_CLASS
from ...model.labels import ours
from ...model.objects import merged
from ...model.steps import OWN, Apply, Need, Step

NAME = "gpuready-proof"
NEED = Need(PRIORITY_CLASS, OWN, optional=True)
_CLASS = PRIORITY_CLASS.new(NAME, "", ours(), value=-1_000_000, preemptionPolicy="Never")


def starts_a_pod(step: Step) -> bool:
    return isinstance(step, Apply) and step.kind == POD


def lowered(world: World, steps: list[Step]) -> list[Step]:
    """Return the steps with their pods at the lowest priority, if this user may make a class for that.

    A preview leaves it out, because the dry run of a pod fails until its class exists.
    """
    if world.run.preview or not any(map(starts_a_pod, steps)):
        return steps
    try:
        exists = world.cluster.get(PRIORITY_CLASS, NAME) is not None
        if not exists and world.cluster.refusal(PRIORITY_CLASS, _CLASS):
            return steps
    except Unknown:
        return steps
    named = {"spec": {"priorityClassName": NAME}}
    return [
        *([] if exists else [Apply(PRIORITY_CLASS, _CLASS, routine=True)]),
        *(replace(s, obj=merged(s.obj, named)) if isinstance(s, Apply) and starts_a_pod(s) else s for s in steps),
    ]
