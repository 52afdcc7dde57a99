"""The last proof on GKE: an NCCL all-reduce across two nodes, through the queue. Then how to use the cluster."""

import json
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...components.base import Component
from ...components.kueue.asked import INSTALLERS, api
from ...components.kueue.charts import JOBSETS
from ...components.kueue.queues import cluster_queues
from ...components.states import free
from ...components.world import LivePool, World
from ...health.driver import pull_failure
from ...manifests import nccl, tcpx
from ...manifests.kueue import QUEUE_LABEL, quotas_of
from ...manifests.proof import SAMPLE_IMAGE
from ...model.findings import Finding, error, info, skipped, warning
from ...model.kinds import CONFIG_MAP, CRD, JOB, NODE, POD
from ...model.labels import GPU, OURS, ours
from ...model.objects import Obj, annotations_of, condition, dig, digest, labels_of, name_of, ref
from ...model.pods import pod_progress
from ...model.steps import EDIT, OWN, READ, Apply, Delete, Need, Patch, Result, Step, Waiting
from .site import GKE, site

MARK = "gpuready/nccl"  # node annotation: what an all-reduce on this node measured, and with what software
_JOB_SET_LABEL = "jobset.sigs.k8s.io/jobset-name"
_RANK_LABEL = "batch.kubernetes.io/job-completion-index"


def _software(live: LivePool, node: Obj) -> str:
    stack = site(live.world).tcpx
    return f"{stack.version} {stack.sidecar_version} {live.vendor.driver(live, node)}"


def _measured(live: LivePool) -> Obj | None:
    """A result that still holds: both of its nodes are there, with the same software, and it is good enough."""
    world, marks = live.world, []
    for node in live.nodes:
        try:
            mark = json.loads(annotations_of(node).get(MARK, "{}"))
            good = mark.pop("software") == _software(live, node)
            good = good and mark["bus_bandwidth"] >= site(world).settings["min_bus_bandwidth"]
            if good and (world.spec.verify.nodes != "all" or mark["run"] == world.run.id):
                marks.append(mark)
        except (ValueError, TypeError, KeyError):
            continue  # no mark, or a damaged one, proves nothing
    return next((mark for mark in marks if marks.count(mark) >= nccl.NODES), None)


def _obstacle(live: LivePool) -> str:
    world, here = live.world, site(live.world)
    usable = [node for node in live.nodes if not dig(node, "spec", "unschedulable") and not live.is_stale(node)]
    if world.spec.verify.nodes == "none":
        return "gpuready_verify.nodes is none"
    if not here.queued and not world.cluster.serves(JOBSETS, here.namespace):
        return "the cluster has no JobSet, and gpuready_gke.queue is false"
    if sum(free(world, node).get(GPU) == tcpx.GPUS for node in usable) < nccl.NODES:
        return "it has no two nodes that are ready, up to date and free of GPU pods"
    return ""


def _missing(live: LivePool) -> Iterator[Finding]:
    """Run alone, verification installs nothing."""
    world, here = live.world, site(live.world)
    parts = [(CONFIG_MAP, nccl.SCRIPTS), *[(world.once(api).local_queues, live.pool.name)] * here.queued]
    for kind, name in parts if "gke-tcpx" not in world.run.components else ():
        if not world.cluster.get(kind, name, here.namespace):
            subject = f"{kind.name} {here.namespace}/{name}"
            yield error("nccl-missing", subject, "The NCCL test needs it.", "Run site.yml first.")


def _failure(world: World, job_set: Obj, pods: list[Obj]) -> Iterator[Step]:
    """An earlier pass on its nodes no longer counts."""
    logs = [world.cluster.log(site(world).namespace, name_of(pod), nccl.CONTAINER) for pod in pods]
    lines = [line.strip() for log in logs for line in log.splitlines() if line.strip("# \t")]
    decisive = [line for line in lines if re.search(r"(?i)warn|fail|error|invalid|unable", line)] or lines[-1:]
    said = decisive[0] if decisive else dig(condition(job_set, "Failed"), "message", default="")
    next_step = f"Read the logs of its pods' {nccl.CONTAINER} and {tcpx.SIDECAR} containers; the next run removes them."
    nodes = tuple(filter(None, (dig(pod, "spec", "nodeName") for pod in pods)))
    for node in (node for name, node in world.nodes.items() if name in nodes and MARK in annotations_of(node)):
        yield Patch(NODE, node, {"metadata": {"annotations": {MARK: None}}}, routine=True)
    yield error("nccl-failed", ref(job_set), "The all-reduce did not pass.", next_step, said, nodes=nodes)


def _entry(live: LivePool, mark: Obj) -> Obj:
    figures = {key: mark.get(key) for key in ("nodes", "bus_bandwidth", "peak_bus_bandwidth")}
    return {"pool": live.pool.name, **figures, "minimum": site(live.world).settings["min_bus_bandwidth"] or None}


def _judged(live: LivePool, job_set: Obj, entries: list[Obj]) -> Iterator[Step]:
    world, here = live.world, site(live.world)
    pods = world.cluster.find(POD, here.namespace, {_JOB_SET_LABEL: name_of(job_set)})
    first = next((pod for pod in pods if labels_of(pod).get(_RANK_LABEL) == "0"), {})
    if dig(first, "status", "phase") == "Succeeded":
        speed = nccl.bandwidth(world.cluster.log(here.namespace, name_of(first), nccl.CONTAINER))
        nodes = [world.nodes[name] for pod in pods if (name := dig(pod, "spec", "nodeName")) in world.nodes]
        if speed is None or len(nodes) < nccl.NODES:
            yield from _failure(world, job_set, pods)
            return
        measured: Obj = {"run": world.run.id, "nodes": sorted(map(name_of, nodes))}
        measured |= {"bus_bandwidth": speed.average, "peak_bus_bandwidth": speed.peak}
        for node in nodes:
            annotation = json.dumps({**measured, "software": _software(live, node)}, sort_keys=True)
            yield Patch(NODE, node, {"metadata": {"annotations": {MARK: annotation}}}, routine=True)
        if speed.average < (least := here.settings["min_bus_bandwidth"]):
            entries.append(_entry(live, measured))
            message = f"The all-reduce averaged {speed.average:g} GB/s, and min_bus_bandwidth is {least:g}."
            next_step = f"Look in the {tcpx.SIDECAR} logs, and check the GPU networks' MTU and the nodes' placement."
            yield error("nccl-slow", f"pool {live.pool.name}", message, next_step, nodes=tuple(measured["nodes"]))
    elif condition(job_set, "Failed") or any(dig(pod, "status", "phase") == "Failed" for pod in pods):
        yield from _failure(world, job_set, pods)
    elif pull := next((found for found in map(pull_failure, pods) if found and found[1]), None):
        next_step = "Check gpuready_gke.tcpx: its versions, and any mirror."
        yield error("proof-image-pull", ref(job_set), "An image of the NCCL test cannot be pulled.", next_step, pull[0])
    elif dig(job_set, "spec", "suspend"):
        yield Waiting(ref(job_set), f"the queue {live.pool.name} has not admitted it yet")
    else:
        yield Waiting(ref(job_set), f"the all-reduce has not ended yet ({pod_progress(first)})")


def _may_request_cpu_and_memory(live: LivePool) -> bool:
    """A queue that covers GPUs alone, as Cluster Toolkit's does, admits no job that asks for anything else."""
    world, here = live.world, site(live.world)
    if not here.queued or world.manages("kueue"):
        return True
    local = world.cluster.get(world.once(api).local_queues, live.pool.name, here.namespace)
    queue = world.once(cluster_queues).get(dig(local, "spec", "clusterQueue"), {})
    return {"cpu", "memory"} <= {resource for _, resource in quotas_of(queue)}


def _job_set(live: LivePool, name: str) -> Obj:
    here = site(live.world)
    template = live.world.platform.workload_template(live, nccl.rank_template(here.tcpx, name, live.pool.name))
    if _may_request_cpu_and_memory(live):
        template = nccl.with_cpu_and_memory(template)
    labels = {**ours(live.pool.name), **({QUEUE_LABEL: live.pool.name} if here.queued else {})}
    return JOBSETS.new(name, here.namespace, {**labels, **nccl.LABELS}, spec=nccl.job_set_spec(template))


def _advice(world: World) -> list[str]:
    here, place = site(world), site(world).place
    where = f"--location {place.location} --project {place.project}"
    lines = ["To connect:", f"    gcloud container clusters get-credentials {place.name} {where}"]
    for live in map(world.live, world.spec.selected[:1]):
        container = {
            "name": "main",
            "image": world.spec.verify.image or SAMPLE_IMAGE,
            "resources": {"limits": {GPU: 1}},
        }
        template = {"spec": live.placed({"restartPolicy": "Never", "containers": [container]})}
        labels = {QUEUE_LABEL: live.pool.name} if here.queued else {}
        job = JOB.new("hello-gpu", here.namespace, labels, spec={"template": template})
        text = shlex.quote(json.dumps(job, separators=(",", ":")))
        lines += ["To submit a job:", f"    echo {text} | kubectl create -f -"]
    adds = "For jobs of your own, gpuready_workloads and the gpu_workload filter add what TCPX needs."
    return lines + [adds] * bool(here.tcpx_pools)


class NcclProof(Component):
    name = "gke-proof"
    roles = ("verify",)
    order = 90
    requires = frozenset({GKE})
    after = ("gke-cluster", "gke-pools", "gke-attachments", "gke-tcpx", *INSTALLERS, "queues", "verify", "queue-proof")

    def needs(self, world: World) -> Iterable[Need]:
        here = site(world)
        reads = (Need(kind, READ, here.namespace) for kind in (CONFIG_MAP, world.once(api).local_queues))
        pods = Need(POD, READ), Need(POD, ("get",), subresource="log"), Need(NODE, EDIT)
        queues = Need(world.once(api).cluster_queues, READ), Need(CRD, READ)
        return (Need(JOBSETS, OWN, here.namespace), *pods, *reads, *queues) if here.tcpx_pools else ()

    def steps(self, world: World) -> Iterator[Step]:
        here = site(world)
        found = world.cluster.find(JOBSETS, here.namespace, OURS | nccl.LABELS) if here.tcpx_pools else []
        leftovers = {name_of(each): each for each in found}
        entries: list[Obj] = []
        pools = (world.live(pool) for pool in here.tcpx_pools if pool in world.spec.selected)
        steps = [step for live in pools for step in self._pool(live, leftovers, entries)]
        yield from (Delete(JOBSETS, each, routine=True) for each in leftovers.values())
        yield from steps
        yield Result("nccl", entries)
        failed = any(isinstance(step, Finding) and step.severity == "error" for step in steps)
        yield Result("next_steps", [] if failed or world.run.preview else _advice(world))

    def _pool(self, live: LivePool, leftovers: dict[str, Obj], entries: list[Obj]) -> Iterator[Step]:
        """Takes the JobSet that it still wants out of `leftovers`."""
        world, subject = live.world, f"pool {live.pool.name}"
        name = f"nccl-{digest([world.run.id, live.pool.name], 10)}"
        if mark := _measured(live):
            entries.append(_entry(live, mark))
            speeds = f"{mark['bus_bandwidth']:g} GB/s on average, and {mark.get('peak_bus_bandwidth')} at its peak"
            yield info(
                "nccl-passed", subject, f"An all-reduce across two nodes passed, with a bus bandwidth of {speeds}."
            )
        elif name in leftovers:
            yield from _judged(live, leftovers.pop(name), entries)
        elif live.size < nccl.NODES:
            unproven = bool(site(world).settings["min_bus_bandwidth"])
            yield replace(skipped(f"the NCCL test of {subject}", "it needs two nodes."), unproven=unproven)
        elif obstacle := _obstacle(live):
            next_step = "Run the verify playbook once that has changed."
            yield warning("nccl-unproven", subject, f"No all-reduce was run: {obstacle}.", next_step, unproven=True)
        else:
            yield from _missing(live)
            yield Apply(JOBSETS, _job_set(live, name), routine=True)
            yield Waiting(subject, "its NCCL test is starting")


COMPONENTS = (NcclProof(),)
