"""The last proof on GKE: an NCCL all-reduce across two nodes, through the queue. Also prints next steps."""

import json
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...clients.kube import is_passing
from ...core.component import Component
from ...core.pod_errors import pull_error
from ...core.proof import SAMPLE_IMAGE
from ...core.proofs.standing import free
from ...core.world import LivePool, World
from ...features.teams.kueue import admission
from ...features.teams.kueue.asked import api
from ...features.teams.kueue.charts import JOBSETS
from ...features.teams.kueue.manifests import QUEUE_LABEL, quotas_of
from ...features.teams.kueue.queues import cluster_queues
from ...model.compat import override
from ...model.findings import Finding, error, info, skipped, warning
from ...model.kinds import CONFIG_MAP, CRD, JOB, NODE, POD
from ...model.labels import GPU, OURS, ours
from ...model.objects import Obj, annotations_of, condition, dig, digest, is_deleting, labels_of, name_of, ref
from ...model.pods import is_ready, pod_progress
from ...model.steps import EDIT, OWN, READ, Apply, Delete, Need, Patch, Result, Step, Waiting
from . import nccl, tcpx
from .site import GKE, site

MARK = "gpuready/nccl"  # node annotation: what an all-reduce on this node measured, and with what software
_JOB_SET_LABEL = "jobset.sigs.k8s.io/jobset-name"
_RANK_LABEL = "batch.kubernetes.io/job-completion-index"


def _software(live: LivePool, node: Obj) -> str:
    stack = site(live.world).tcpx
    return f"{stack.version} {stack.sidecar_version} {live.vendor.driver(live, node)}"


def _measured(live: LivePool) -> Obj | None:
    """Return a stored result that is still valid: both nodes exist, with the same software, and it was fast enough."""
    world, marks = live.world, []
    for node in live.nodes:
        try:
            mark = json.loads(annotations_of(node).get(MARK, "{}"))
            good = mark.pop("software") == _software(live, node)
            good = good and mark["bus_bandwidth"] >= site(world).settings["min_bus_bandwidth"]
            if good and (world.spec.verify.nodes != "all" or mark["run"] == world.run.id):
                marks.append(mark)
        except (ValueError, TypeError, KeyError):
            continue  # a missing or damaged annotation proves nothing
    marks.sort(key=lambda mark: "network" not in mark)
    return next((mark for mark in marks if marks.count(mark) >= nccl.NODES), None)


def _obstacle(live: LivePool) -> str:
    world, here = live.world, site(live.world)
    usable = [node for node in live.nodes if not dig(node, "spec", "unschedulable") and not live.is_stale(node)]
    if world.spec.verify.nodes == "none":
        return "gpuready_verify.nodes is none"
    if not here.queued and not world.cluster.serves(JOBSETS, here.namespace):
        return "the cluster has no JobSet, and gpuready_gke.queue is false"
    if sum(free(live, node).get(GPU) == tcpx.GPUS for node in usable) < nccl.NODES:
        return "it has no two nodes that are ready, up to date and free of GPU pods"
    return ""


def _missing(live: LivePool) -> Iterator[Finding]:
    """Report objects that the test needs and that are missing. The verify playbook does not install them."""
    world, here = live.world, site(live.world)
    if "gke-tcpx" in world.run.components:
        return
    parts = [(CONFIG_MAP, nccl.SCRIPTS)]
    if here.queued:
        parts.append((world.once(api).local_queues, live.pool.name))
    for kind, name in parts:
        if not world.cluster.get(kind, name, here.namespace):
            subject = f"{kind.name} {here.namespace}/{name}"
            message = f"{subject} is missing, and the NCCL test needs it."
            yield error("nccl-missing", subject, message, "Run site.yml first.")


def _unmarking(world: World, nodes: Iterable[str]) -> Iterator[Step]:
    """Remove the stored result from the nodes of a failed test."""
    for node in (node for name, node in world.nodes.items() if name in nodes and MARK in annotations_of(node)):
        yield Patch(NODE, node, {"metadata": {"annotations": {MARK: None}}}, routine=True)


def _failure(world: World, job_set: Obj, pods: list[Obj]) -> Iterator[Step]:
    logs = [world.cluster.log(site(world).namespace, name_of(pod), nccl.CONTAINER) for pod in pods]
    lines = [line.strip() for log in logs for line in log.splitlines() if line.strip("# \t")]
    decisive = [line for line in lines if re.search(r"(?i)warn|fail|error|invalid|unable", line)] or lines[-1:]
    said = decisive[0] if decisive else dig(condition(job_set, "Failed"), "message", default="")
    next_step = f"Read the logs of its pods' {nccl.CONTAINER} and {tcpx.SIDECAR} containers; the next run removes them."
    nodes = tuple(filter(None, (dig(pod, "spec", "nodeName") for pod in pods)))
    if "gpu_tx_reg_mr failed" in "".join(logs):
        next_step = f"The plugin may be too old for the driver: try gpuready_gke.tcpx.version v3.1.12. {next_step}"
    yield from _unmarking(world, nodes)
    yield error("nccl-failed", ref(job_set), "The all-reduce did not pass.", next_step, said, nodes=nodes)


def _entry(live: LivePool, mark: Obj) -> Obj:
    figures = {key: mark.get(key) for key in ("nodes", "network", "bus_bandwidth", "peak_bus_bandwidth")}
    return {"pool": live.pool.name, **figures, "minimum": site(live.world).settings["min_bus_bandwidth"] or None}


def _ended(live: LivePool, job_set: Obj, pods: list[Obj], log: str, entries: list[Obj]) -> Iterator[Step]:
    """Judge a test whose first rank exited with 0."""
    world, subject = live.world, f"pool {live.pool.name}"
    speed, networks = nccl.bandwidth(log), nccl.networks(log)
    nodes = [world.nodes[name] for pod in pods if (name := dig(pod, "spec", "nodeName")) in world.nodes]
    names = tuple(sorted(map(name_of, nodes)))
    if speed is None or len(nodes) < nccl.NODES:
        yield from _failure(world, job_set, pods)
        return
    if not networks or not all(map(nccl.is_tcpx, networks)):
        message = f"The all-reduce passed at {speed.average:g} GB/s, but NCCL did not report using GPUDirect-TCPX."
        next_step = (
            f"Delete the {tcpx.INSTALLER} pods of these nodes in {tcpx.NAMESPACE}, so that they install NCCL's plugin "
            "again. Then run site.yml."
        )
        said = f"Using network {', '.join(networks)}" if networks else "the log names no network"
        yield from _unmarking(world, names)
        yield error("nccl-not-tcpx", subject, message, next_step, said, nodes=names)
        return
    measured: Obj = {"run": world.run.id, "nodes": list(names), "network": networks[0]}
    measured |= {"bus_bandwidth": speed.average, "peak_bus_bandwidth": speed.peak}
    for node in nodes:
        annotation = json.dumps({**measured, "software": _software(live, node)}, sort_keys=True)
        yield Patch(NODE, node, {"metadata": {"annotations": {MARK: annotation}}}, routine=True)
    if speed.average < (least := site(world).settings["min_bus_bandwidth"]):
        entries.append(_entry(live, measured))
        message = f"The all-reduce averaged {speed.average:g} GB/s, and min_bus_bandwidth is {least:g}."
        next_step = f"Look in the {tcpx.SIDECAR} logs, and check the GPU networks' MTU and the nodes' placement."
        yield error("nccl-slow", subject, message, next_step, nodes=names)


def _refusal(world: World, job_set: Obj) -> str:
    """Return why admission will go on refusing a rank's pod, if it will. Pods that are leaving still hold quota."""
    namespace = site(world).namespace
    if any(map(is_deleting, world.cluster.find(POD, namespace))):
        return ""
    template = dig(job_set, "spec", "replicatedJobs", 0, "template", "spec", "template")
    probe = POD.new("gpuready-probe", namespace, labels_of(template), spec=template["spec"])
    probe["metadata"]["annotations"] = dict(annotations_of(template))
    said = world.cluster.refusal(POD, probe) or ""
    return "" if is_passing(said) or "cannot create resource" in said else said


def _unfinished(live: LivePool, job_set: Obj, pods: list[Obj]) -> Step:
    world, subject = live.world, ref(job_set)
    if fault := pull_error("proof-image-pull", subject, pods, "Check gpuready_gke.tcpx: its versions, and any mirror."):
        return fault
    if dig(job_set, "spec", "suspend"):
        queue, said = f"LocalQueue {site(world).namespace}/{live.pool.name}", admission.reason(world, job_set)
        waiting = Waiting(subject, f"{queue} has not admitted it yet" + (f" ({said})" if said else ""))
        return admission.refusal(world, queue, job_set) or waiting
    if len(pods) < nccl.NODES and (said := _refusal(world, job_set)):
        next_step = "Let the pods past that rule, or name another namespace in gpuready_gke.namespace."
        return error("nccl-refused", subject, "The NCCL test's pods are refused.", next_step, said, patience="short")
    if pods:
        slowest = next((pod for pod in pods if not is_ready(pod)), pods[0])
        return Waiting(subject, f"the all-reduce has not ended yet ({pod_progress(slowest)})")
    return Waiting(subject, "JobSet's controller has not made its pods yet")


def _judged(live: LivePool, job_set: Obj, entries: list[Obj]) -> Iterator[Step]:
    world, here = live.world, site(live.world)
    pods = world.cluster.find(POD, here.namespace, {_JOB_SET_LABEL: name_of(job_set)})
    first = next((pod for pod in pods if labels_of(pod).get(_RANK_LABEL) == "0"), {})
    if dig(first, "status", "phase") == "Succeeded":
        log = world.cluster.log(here.namespace, name_of(first), nccl.CONTAINER)
        yield from _ended(live, job_set, pods, log, entries)
    elif condition(job_set, "Failed") or any(dig(pod, "status", "phase") == "Failed" for pod in pods):
        yield from _failure(world, job_set, pods)
    else:
        yield _unfinished(live, job_set, pods)


def _may_request_cpu_and_memory(live: LivePool) -> bool:
    """Return whether the test may request CPU and memory. A GPU-only queue, like Cluster Toolkit's, would refuse it."""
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
        image = world.spec.verify.image or SAMPLE_IMAGE
        container = {"name": "main", "image": image, "resources": {"limits": {GPU: 1}}}
        spec = live.placed({"restartPolicy": "Never", "containers": [container]})
        template = world.platform.workload_additions(live, {"spec": spec})
        labels = {QUEUE_LABEL: live.pool.name} if here.queued else {}
        job = JOB.new("hello-gpu", here.namespace, labels, spec={"template": template})
        text = shlex.quote(json.dumps(job, separators=(",", ":")))
        lines += ["To submit a job:", f"    echo {text} | kubectl create -f -"]
    if here.tcpx_pools:
        lines.append("For jobs of your own, gpuready_workloads and the gpu_workload filter add what TCPX needs.")
    return lines


class NcclProof(Component):
    name = "gke-proof"
    roles = ("verify",)
    requires = frozenset({GKE})

    @override
    def needs(self, world: World) -> Iterable[Need]:
        here, kueue = site(world), world.once(api)
        pods = Need(POD, READ), Need(POD, ("create",), optional=True), Need(POD, ("get",), subresource="log")
        reads = (Need(kind, READ, here.namespace) for kind in (CONFIG_MAP, kueue.local_queues))
        queues = (Need(kind, READ) for kind in (kueue.cluster_queues, kueue.workloads, CRD))
        return (Need(JOBSETS, OWN, here.namespace), *pods, Need(NODE, EDIT), *reads, *queues) if here.tcpx_pools else ()

    @override
    def steps(self, world: World) -> Iterator[Step]:
        here = site(world)
        found = world.cluster.find(JOBSETS, here.namespace, OURS | nccl.LABELS) if here.tcpx_pools else []
        leftovers = {name_of(each): each for each in found}
        entries: list[Obj] = []
        pools = (world.live(pool) for pool in here.tcpx_pools if pool in world.spec.selected)
        steps = [step for live in pools for step in self._pool(live, leftovers, entries)]
        yield from (Delete(JOBSETS, each, routine=True) for each in leftovers.values())
        yield from steps
        yield Result({"nccl": entries})
        failed = any(isinstance(step, Finding) and step.severity == "error" for step in steps)
        yield Result({"next_steps": [] if failed or world.run.preview else _advice(world)})

    def _pool(self, live: LivePool, leftovers: dict[str, Obj], entries: list[Obj]) -> Iterator[Step]:
        """Yield one pool's NCCL test steps, and remove the JobSet that it still needs from `leftovers`."""
        world, subject = live.world, f"pool {live.pool.name}"
        name = f"nccl-{digest([world.run.id, live.pool.name], 10)}"
        mark = _measured(live)
        # Release 0.1.0 did not note the network. Its result stands for as long as the test cannot be repeated.
        if mark and ("network" in mark or (name not in leftovers and _obstacle(live))):
            entries.append(_entry(live, mark))
            if "network" not in mark:
                message = f"The last all-reduce on {subject} did not check that NCCL used TCPX."
                yield warning("nccl-network-unchecked", subject, message, "Run verify once two nodes are idle.")
            speeds = f"{mark['bus_bandwidth']:g} GB/s on average, and {mark.get('peak_bus_bandwidth')} at its peak"
            message = f"An all-reduce across two nodes passed, with a bus bandwidth of {speeds}."
            yield info("nccl-passed", subject, message)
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
