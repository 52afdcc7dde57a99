"""The Sandbox's proof: a CUDA pod that passes. Nodes cannot be annotated, so a ConfigMap stores the result."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ...core import proof
from ...core.component import Component
from ...core.pod_errors import pull_error
from ...core.proof import Mark
from ...core.world import World
from ...hardware.gpus import gpu_named
from ...health import final
from ...model.compat import override
from ...model.findings import Finding, error, info, warning
from ...model.kinds import CONFIG_MAP, POD
from ...model.labels import PROOF, ours
from ...model.objects import Obj, condition, dig, merged, name_of, ref
from ...model.pods import is_finished, pod_progress
from ...model.report import NodeStatus
from ...model.steps import Apply, Delete, Need, Result, Step, Waiting
from ...report.pools import NodeState, PoolState
from ..gdc.gpus import WHOLE
from . import project
from .platform import THE_POOL
from .project import POOL_NAME, PROJECT, PROOF_RECORD, SANDBOX

_WRITE = ("list", "create", "patch", "delete")


def _pod(world: World, resource: str) -> Obj:
    live = world.live(THE_POOL)
    (workload,) = live.vendor.workloads(live, {}, resource, 1)
    name = proof.pod_name(POOL_NAME, world.run.id, resource)
    pod = proof.pod(name, PROJECT, POOL_NAME, world.run.id, "", resource, workload)
    return {**pod, "spec": world.platform.pod_extras(pod["spec"])}


def _hopeless(world: World, pod: Obj, resource: str) -> Finding | None:
    if is_finished(pod):
        failed = world.live(THE_POOL).vendor.judge(world, pod)
        return failed and replace(failed, next_step="The Sandbox's nodes are Google's: report it with this log line.")
    next_step = "Set gpuready_verify.image to a copy that the Sandbox can pull; its GPU nodes cannot reach Harbor."
    if fault := pull_error("proof-image-pull", ref(pod), [pod], next_step):
        return fault
    said = dig(condition(pod, "PodScheduled", "False"), "message", default="")
    if f"Insufficient {resource}" in said and not world.once(project.discovered):
        message = f"No node offers {resource}, although the project has GPUs to spare."
        next_step = "Try the other variant."
        return error("sandbox-gpu-wrong", "gpuready_sandbox.gpu", message, next_step, said, patience="short")
    return None


@dataclass
class _Failures:
    since: dict[str, float] = field(default_factory=dict)  # by finding id


def _has_lasted(world: World, failure: Finding) -> bool:
    """Return whether a failure has outlasted its patience. Timed here, so the pod is deleted in the same pass."""
    if failure.patience is None:
        return True
    since = world.run.memo.of(_Failures).since.setdefault(failure.id, time.time())
    return time.time() - since >= final.SECONDS[failure.patience]


def _report(world: World, status: NodeStatus) -> Result:
    """Return the report's pool entry. The project stands in for the nodes, which cannot be read."""
    resource = project.resource(world)
    offered = {resource: project.cap(world)}
    gpu = gpu_named(resource.removeprefix(WHOLE)).name
    state = PoolState(POOL_NAME, 1, offered, [NodeState(PROJECT, status, offered, offered)], gpu=gpu)
    return Result({"pools": [{**state.to_report(), "nodes": 0, "expected_nodes": 0}]})


class Proof(Component):
    name = "verify"
    roles = ("verify",)
    requires = frozenset({SANDBOX})
    permissions = (Need(POD, _WRITE, PROJECT), Need(CONFIG_MAP, _WRITE, PROJECT))

    @override
    def steps(self, world: World) -> Iterator[Step]:
        resource, was, mode = project.resource(world), project.proof_mark(world), world.spec.verify.nodes
        now = Mark(resources={resource: 1}, run=world.run.id)
        proven, pod = bool(was.covers(now)), _pod(world, resource)
        due = mode != "none" and (not proven or (mode == "all" and was.run != now.run))
        free = project.cap(world) > sum(project.gpus_of(each["spec"]) for each in project.holders(world))
        existing = {name_of(each): each for each in world.cluster.find(POD, PROJECT, {PROOF: "true"})}
        running = existing.pop(name_of(pod), None) if due else None
        yield _report(world, NodeStatus.PROVEN if proven else NodeStatus.UNPROVEN if free else NodeStatus.IN_USE)
        yield from (Delete(POD, each, routine=True) for each in existing.values())
        if running:
            yield from self._follow(world, running, now)
        elif due and free:
            leftovers = [each for each in existing.values() if not is_finished(each)]  # they count against the cap
            yield from () if leftovers else [Apply(POD, pod, routine=True)]
            yield Waiting(f"project {PROJECT}", "its GPU workload has not started yet")
        elif due:
            message = "Running pods hold all of the project's GPUs, so no workload could be run."
            yield info("node-in-use", f"project {PROJECT}", message, "Run the verify playbook once a GPU is free.")
        elif not proven:
            yield warning("node-unproven", f"project {PROJECT}", "No workload ran: gpuready_verify.nodes is none.")

    def _follow(self, world: World, pod: Obj, now: Mark) -> Iterator[Step]:
        failure = _hopeless(world, pod, *now.resources)
        if failure and not _has_lasted(world, failure):
            yield Waiting(ref(pod), f"{failure.message} ({failure.evidence})")
        elif failure:
            if not is_finished(pod):  # it would hold one of the project's GPUs
                yield Delete(POD, pod, routine=True)
            elif record := world.cluster.get(CONFIG_MAP, PROOF_RECORD, PROJECT):
                yield Delete(CONFIG_MAP, record, routine=True)
            yield _report(world, NodeStatus.UNPROVEN)
            yield replace(failure, patience=None)
        elif is_finished(pod):
            record = merged(CONFIG_MAP.new(PROOF_RECORD, PROJECT, ours()), now.annotation())
            yield Apply(CONFIG_MAP, record, routine=True)
        else:
            yield Waiting(f"project {PROJECT}", f"its GPU workload has not passed yet ({pod_progress(pod)})")
