"""Verify each pool: exact GPU counts, and a GPU workload (the proof) that passes on each new or changed node."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...core import proof
from ...core.component import Component, namespace
from ...core.nodes import lasting_taints
from ...core.platform import NODES, OPERATORS
from ...core.proof import Mark
from ...core.states import free, gpu_pools, is_cordoned, mark_now, pool_state, proven
from ...core.world import LivePool, World
from ...health import causes
from ...health.containers import trouble
from ...health.nfd import is_scanned
from ...health.stack import scan_failures
from ...health.view import Outlook, View
from ...model.compat import override
from ...model.findings import Finding, error, info, warning
from ...model.kinds import EVENT, NAMESPACE, NODE, POD
from ...model.labels import PROOF
from ...model.objects import Obj, annotations_of, name_of, ref
from ...model.pods import allocatable, is_finished, is_ready, pod_progress, tolerating
from ...model.report import NodeStatus
from ...model.roles import Stage
from ...model.steps import EDIT, OWN, READ, Apply, Delete, Need, Patch, Result, Step, Waiting
from ...model.text import counted
from ...report.pools import PoolState

_CORDON = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}


def _pods_to_run(live: LivePool, node: Obj) -> dict[str, list[Obj]]:
    """Return the proof pods that a node needs now, by resource. Names are unique to the run, so no leftover counts."""
    world, was, now = live.world, Mark.on(node), mark_now(live, node)
    again = world.spec.verify.nodes == "all" and was.run != now.run
    pending = [resource for resource in now.resources if again or resource not in proven(live, node)]
    if not pending or world.spec.verify.nodes == "none" or is_cordoned(live, node):
        return {}
    pods: dict[str, list[Obj]] = {}
    spare = free(live, node)
    cordon = [_CORDON] if live.vendor.proves_cordoned(node) else []
    for resource in (resource for resource in pending if spare[resource] > 0):
        for index, workload in enumerate(live.vendor.workloads(live, node, resource, spare[resource])):
            name = proof.pod_name(name_of(node), now.annotation(), resource, index, workload.units)
            pod = proof.pod(name, world.platform.home, live.pool.name, now.run, name_of(node), resource, workload)
            pod["spec"]["tolerations"] = tolerating([*lasting_taints(node), *live.marks.taints, *cordon])
            pod["spec"] = world.platform.pod_extras(pod["spec"])
            pods.setdefault(resource, []).append(pod)
    return pods


def not_starting(world: World, pod: Obj) -> Finding | None:
    """Return why a proof pod's container cannot be pulled or created.

    The kubelet retries, so the finding has a patience.
    """
    found = trouble(View(world.cluster, Outlook(watching=True)), pod, causes.RUNTIME)
    if found is None or found.kind not in ("pull", "start"):
        return None
    if found.kind == "pull":
        id, message = "proof-image-pull", "The workload's image cannot be pulled."
        next_step = "Set gpuready_verify.image to a copy that the cluster can pull, with pull_secrets if it needs them."
    else:
        id, message = "proof-not-started", "The GPU workload's container cannot be started."
        next_step = found.cause.next_step if found.cause else "Correct what the kubelet names."
    return error(id, ref(pod), message, next_step, found.said, patience=found.patience)


def _prove(live: LivePool, node: Obj, wanted: dict[str, list[Obj]], existing: dict[str, Obj]) -> Iterator[Step]:
    done = True
    for pod in (pod for pods in wanted.values() for pod in pods):
        running = existing.get(name_of(pod))
        if running is None:
            yield Apply(POD, pod, routine=True)
        elif is_finished(running):
            if failed := live.vendor.judge(live.world, running):
                if PROOF in annotations_of(node):
                    yield Patch(NODE, node, {"metadata": {"annotations": {PROOF: None}}}, routine=True)
                yield failed
                return
            continue
        elif stuck := not_starting(live.world, running):
            yield stuck
        done = False
        yield Waiting(ref(node), f"its GPU workload has not passed yet ({pod_progress(running or {})})")
    if done:
        now = mark_now(live, node)
        passed = proven(live, node) | {resource: now.resources[resource] for resource in wanted}
        ended = (existing[name_of(pod)] for pods in wanted.values() for pod in pods)
        seen = ", ".join(device for pod in ended for device in live.vendor.devices_seen(live.world, pod))
        yield Patch(NODE, node, replace(now, resources=passed, seen=seen).annotation(), routine=True)


def _remarks(world: World, state: PoolState) -> Iterator[Finding]:
    subject, is_off = f"pool {state.name}", world.spec.verify.nodes == "none"
    if state.note:
        yield warning("pool-unverified", subject, f"Pool {state.name} is unverified: {state.note}.", unproven=True)
    for node in state.nodes:
        if node.status == NodeStatus.IN_USE:
            message = f"Nodes of {subject} are in use, so no workload could be run there."
            next_step = "Run the verify playbook once a GPU is free."
            yield info("node-in-use", subject, message, next_step, nodes=(node.name,))
        elif node.status == NodeStatus.UNPROVEN and not state.note and (node.detail or is_off):
            message = f"No workload ran on nodes of {subject}: {node.detail or 'gpuready_verify.nodes is none'}."
            yield warning("node-unproven", subject, message, nodes=(node.name,))


def _is_left_to_the_run(live: LivePool) -> bool:
    """Return whether preflight may pass over a pool, and so spare a listing of every operand.

    Preflight looks for a proof pod that would be refused. Nodes that all hold a proof have admitted one before.
    """
    spec = live.world.spec
    if not (live.world.run.is_preflight and spec.wait and live.nodes) or spec.verify.nodes == "all":
        return False
    return len(live.nodes) == live.size and all(Mark.on(node).resources for node in live.nodes)


class Verify(Component):
    name = "verify"
    roles = ("verify",)
    requires = frozenset({NODES})

    @override
    def needs(self, world: World) -> Iterable[Need]:
        home = world.platform.home
        return (
            Need(NODE, EDIT),
            Need(POD, READ),
            Need(POD, OWN, home),
            Need(POD, ("get",), subresource="log"),
            Need(NAMESPACE, READ),
            Need(EVENT, READ, optional=True),
        )

    @override
    def read_ahead(self, world: World) -> None:
        if any(allocatable(node) for live in map(world.live, world.spec.selected) for node in live.nodes):
            world.cluster.knows(POD)  # the report shows which GPUs are in use

    @override
    def steps(self, world: World) -> Iterator[Step]:
        existing = {name_of(pod): pod for pod in world.cluster.find(POD, world.platform.home, {PROOF: "true"})}
        pools = [live for live in gpu_pools(world) if not _is_left_to_the_run(live)]
        states = list(map(pool_state, pools))
        steps = [step for live, state in zip(pools, states, strict=True) for step in self._pool(live, state, existing)]
        if any(isinstance(step, Apply) for step in steps):
            yield from namespace(world, world.platform.home)
        # findings go last, because an error stops further writes
        yield from sorted(steps, key=lambda step: isinstance(step, Finding))
        yield from (Delete(POD, pod, routine=True) for pod in existing.values())
        yield Result({"pools": [state.to_report() for state in states]})

    def _pool(self, live: LivePool, state: PoolState, unwanted: dict[str, Obj]) -> Iterator[Step]:
        """Yield the steps that verify one pool, and remove the proof pods that it still needs from `unwanted`."""
        subject = f"pool {state.name}"
        alone = "record" not in live.world.run.components
        if alone and not state.nodes and not live.world.platform.exists(live.world, live.pool):
            message = f"Pool {state.name} does not exist in the cluster, so there is nothing to verify."
            yield error("pool-missing", subject, message, "Run site.yml first.")
        elif live.pool.node_selector and not state.nodes:
            message = f"None of the nodes that pool {state.name} selects has a GPU of vendor {live.vendor.name}."
            yield error("pool-empty", subject, message, "Correct node_selector, or check how NFD labels PCI devices.")
        elif len(state.nodes) != state.size:
            reason = f"it has {counted(len(state.nodes), 'node')}, and should have {state.size}"
            yield Waiting(subject, reason, Stage.MACHINES)
        yield from _remarks(live.world, state)
        if OPERATORS in live.world.platform.traits and live.vendor.resource_name(live):
            unscanned = {name_of(node) for node in live.nodes if is_ready(node) and not is_scanned(node)}
            yield from scan_failures(live.world.cluster, unscanned)
        for node, node_state in zip(live.nodes, state.nodes, strict=True):
            if node_state.status == NodeStatus.NOT_READY:
                if not live.vendor.is_left_out(live, node):
                    yield Waiting(ref(node), node_state.detail, Stage.DRIVERS if is_ready(node) else Stage.MACHINES)
                continue
            yield from live.vendor.warnings(live, node)
            if wanted := _pods_to_run(live, node):
                yield from _prove(live, node, wanted, unwanted)
                for pod in (pod for pods in wanted.values() for pod in pods):
                    unwanted.pop(name_of(pod), None)
