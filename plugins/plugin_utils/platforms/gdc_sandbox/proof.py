"""The Sandbox's proof: a CUDA pod that passes. Nodes cannot be annotated, so a ConfigMap stores the result."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from ...core import proof
from ...core.component import Component
from ...core.pod_errors import pull_error
from ...core.proofs.mark import Mark
from ...core.proofs.standing import is_older, stamp
from ...core.world import World
from ...hardware.gpus import gpu_named
from ...health import final
from ...model.compat import override
from ...model.findings import Finding, error, info, warning
from ...model.kinds import CONFIG_MAP, POD
from ...model.labels import PROOF, ours
from ...model.objects import Obj, condition, dig, merged, name_of, ref
from ...model.pods import is_finished, pod_progress
from ...model.report import GpuEntry, NodeStatus, ProofEntry
from ...model.steps import Apply, Delete, Need, Result, Step, Waiting
from ...report.pools import NodeState, PoolState
from ..gdc.gpus import WHOLE
from . import project
from .platform import THE_POOL, SandboxNvidia
from .project import POOL_NAME, PROJECT, PROOF_RECORD, SANDBOX

_ONE_GPU = "The other GPUs, their health and the levels above basic: the Sandbox does not show its nodes."
_WRITE = ("list", "create", "patch", "delete")


def _pod(world: World, resource: str) -> Obj:
    workload = SandboxNvidia().sample(world.live(THE_POOL), {}, resource)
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


def _is_old(world: World, mark: Mark) -> bool:
    return is_older(mark.time, world.spec.verify.max_age)


def _proof_entry(world: World, resource: str) -> ProofEntry | None:
    """Return the stored proof, which is of one GPU that cannot be named."""
    mark = project.proof_mark(world)
    if resource not in mark.resources:
        return None
    time = mark.time or None
    gpu = GpuEntry(uuid="", passed=True, findings=[], resource=resource, gpu="", serial="", time=time)
    untested = max(0, project.cap(world) - 1)
    return ProofEntry(time=time, level="basic", gpus=[gpu], untested=untested, tests=[], skipped=[_ONE_GPU])


def _report(world: World, status: NodeStatus) -> Result:
    """Return the report's pool entry. The project stands in for the nodes, which cannot be read."""
    resource = project.resource(world)
    offered = {resource: project.cap(world)}
    gpu = gpu_named(resource.removeprefix(WHOLE)).name
    stored = _proof_entry(world, resource) if status == NodeStatus.PROVEN else None
    state = PoolState(POOL_NAME, 1, offered, [NodeState(PROJECT, status, offered, offered, proof=stored)], gpu=gpu)
    return Result({"pools": [{**state.to_report(), "nodes": 0, "expected_nodes": 0}]})


class Proof(Component):
    name = "verify"
    roles = ("verify",)
    requires = frozenset({SANDBOX})
    permissions = (Need(POD, _WRITE, PROJECT), Need(CONFIG_MAP, _WRITE, PROJECT))

    @override
    def steps(self, world: World) -> Iterator[Step]:
        resource, was, mode = project.resource(world), project.proof_mark(world), world.spec.verify.nodes
        now = Mark(resources={resource: 1}, run=world.run.id, time=stamp(datetime.now(UTC)))
        proven, pod = bool(was.covers(now)), _pod(world, resource)
        due = mode != "none" and (not proven or (was.run != now.run and (world.repeats_proofs or _is_old(world, was))))
        free = project.cap(world) > sum(project.gpus_of(each["spec"]) for each in project.holders(world))
        existing = {name_of(each): each for each in world.cluster.find(POD, PROJECT, {PROOF: "true"})}
        running = existing.pop(name_of(pod), None) if due else None
        yield _report(world, NodeStatus.PROVEN if proven else NodeStatus.UNPROVEN if free else NodeStatus.IN_USE)
        yield from (Delete(POD, each, routine=True) for each in existing.values())
        if (world.spec.verify.level, world.spec.unhealthy) != ("basic", "report"):
            message = "The Sandbox does not show its nodes, so gpuready_verify.level and gpuready_unhealthy do nothing."
            yield info("proof-skipped", f"project {PROJECT}", message)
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
