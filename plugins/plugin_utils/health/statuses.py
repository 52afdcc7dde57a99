"""The statuses in which a controller, a job or a custom resource is known to be healthy."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import timedelta

from ..model.kinds import POD
from ..model.objects import Obj, annotations_of, condition, dig, is_deleting, name_of, namespace_of, ref
from ..model.pods import is_finished
from ..model.snapshot import Objects
from .compute.launches import may_have_gpus
from .devices.node_conditions import in_service
from .edge.signs import WORKLOAD_KINDS, dependency_of, gpu_wish
from .edge.workloads import wants_gpus
from .parts import any_part, gpu_nodes, part_named
from .view import SETTLING, View

_WELL = ("Ready", "Available", "Healthy", "Running", "Succeeded", "Complete", "Completed", "Suspended", "Stopped")
_STARTING = ("New", "Submitted", "Pending", "Initializing", "Creating", "Starting", "Progressing")
_STATES = ("state", "phase", "jobDeploymentStatus", "serviceStatus", "applicationState", "printableStatus")
_ENDS = ("endTime", "finishedAt", "completionTime", "terminationTime")
# Kinds that hold a pod's spec for other objects, and run none themselves.
_DECLARING = re.compile(r"(Policy|Template|Profile|Runtime)$|^(Cron|Scheduled)|^Application(Set)?$")
_BY_REFERENCE = ("LLMInferenceService", "TrainJob", "NIMService")  # their GPUs may be stated in another object
_RUNTIMES = ("ServingRuntime", "ClusterServingRuntime")
# Kubernetes' own kinds, whose groups are these or have no dot, and those that have rules of their own.
_NOT_WORKLOADS = (".k8s.io", "kueue.x-k8s.io", ".openshift.io", "coreos.com", "karpenter.sh", "nvidia.com")
_REPLICATING = ("ReplicaSet", "ReplicationController")  # each is named after its owner, if it has one


def _group(obj: Obj) -> str:
    return str(obj["apiVersion"].rpartition("/")[0])


def _pod_counts(view: View) -> Counter[tuple[str, str]]:
    """Return how many unfinished pods each controller has, by its namespace and name. Names stand in for owners."""
    counts: Counter[tuple[str, str]] = Counter()
    for pod in (pod for pod in view.seen(POD) if not is_finished(pod)):
        owner = dig(pod, "metadata", "ownerReferences", 0)
        names = [name_of(pod).rsplit("-", cut)[0] for cut in (1, 2)]
        if owner:
            name = owner.get("name", "")
            names = [name, name.rpartition("-")[0]] if owner.get("kind") in _REPLICATING else [name]
        counts.update((namespace_of(pod), each) for each in set(names))
    return counts


def _of_controller(view: View, obj: Obj) -> str:
    """Judge a controller by its counts. If all its pods were seen, the rules have judged those."""
    status = obj["status"]
    if dig(obj, "spec", "replicas") == 0 and not (any_part(obj) or dependency_of(obj)):
        return ""  # it keeps the conditions that it had
    if stalled := condition(obj, "Progressing", "False") or condition(obj, "ReplicaFailure"):
        return str(stalled.get("reason") or stalled["type"])
    wanted, ready = dig(obj, "spec", "replicas", default=1), dig(status, "readyReplicas", default=0)
    seen, away = view.once(_pod_counts)[namespace_of(obj), name_of(obj)], 0
    if obj["kind"] == "DaemonSet":
        wanted = dig(status, "desiredNumberScheduled", default=0)
        ready = dig(status, "numberReady", default=wanted if seen else 0)  # only a trimmed status lacks it
        away = len(view.once(gpu_nodes)) - len(view.once(in_service))
    return "" if max(ready, seen) + away >= wanted or view.is_new(obj) else f"{ready} of {wanted} ready"


def _is_history(view: View, time: object) -> bool:
    return bool(time) and not view.is_within(timedelta(days=1), time)


def _rests(obj: Obj) -> bool:
    suspended = dig(obj, "spec", "suspend") or dig(obj, "spec", "runPolicy", "suspend")
    stopped = condition(obj, "Stopped") or obj["status"].get("printableStatus") == "Stopped"
    noted = "kubeflow-resource-stopped" in annotations_of(obj)
    return bool(suspended or stopped or noted) or dig(obj, "spec", "replicas") == 0


def _states(status: Obj) -> list[str]:
    found = (status[key] for key in _STATES if status.get(key))
    words = (dig(each, "phase") or dig(each, "state") or each for each in found)
    return [each if isinstance(each, str) else "unknown" for each in words]  # a whole structure may quote settings


def _ended(obj: Obj) -> object:
    """Return when a workload ended, if it says. Volcano's jobs say only when they came to their state."""
    status = obj["status"]
    over = dig(status, "state", "phase") in ("Aborted", "Terminated", "Failed")
    last = status["state"] if over else condition(obj, "Failed")
    return next(filter(None, map(status.get, _ENDS)), None) or dig(last, "lastTransitionTime")


def _of_workload(view: View, obj: Obj) -> str:
    """Judge a job or a custom resource. It must show that it runs, has ended well or long ago, or is meant to rest."""
    status, failed, new = obj["status"], condition(obj, "Failed"), view.is_new(obj)
    updating = view.is_within(SETTLING, dig(condition(obj, "UpdateInProgress"), "lastTransitionTime"))
    if _rests(obj) or _is_history(view, _ended(obj)) or (updating and status.get("readyReplicas")):
        return ""
    if bad := failed or condition(obj, "Ready", "False") or condition(obj, "Available", "False"):
        return f"{bad['type']}={bad['status']}"
    if states := _states(status):
        known = (*_WELL, *_STARTING) if new else _WELL
        return next((f"state {each}" for each in states if each.capitalize() not in known), "")
    jobs = (status, *dig(status, "jobsStatus", default=()), *dig(status, "replicatedJobsStatus", default=()))
    active = any(each.get(key) for each in jobs for key in ("active", "ready", "succeeded", "readyReplicas"))
    active = active or dig(condition(obj, "Succeeded", "Unknown"), "reason") == "Running"  # as Tekton says it
    untried = new and not (status.get("failed") or condition(obj, "Succeeded", "False"))
    return "" if active or untried or any(condition(obj, each) for each in _WELL) else "no sign that it runs"


def _of_operators(view: View, obj: Obj) -> str:
    state = obj["status"].get("state") or obj["status"].get("phase")
    arriving = state in ("Pending", "InstallReady", "Installing") and view.is_new(obj)
    leaving = state in ("Replacing", "Deleting") and view.is_within(SETTLING, obj["status"].get("lastTransitionTime"))
    return "" if state in ("ready", "Succeeded") or arriving or leaving else f"state {state or 'unknown'}"


def _of_machine_set(view: View, obj: Obj) -> str:
    wanted, made = dig(obj, "spec", "replicas", default=0), obj["status"].get("replicas", 0)
    idle = wanted and not made and not view.is_new(obj)
    return str(obj["status"].get("errorReason") or (f"0 of {wanted} machines" if idle else ""))


def _has_gpu_runtime(view: View) -> bool:
    return any(obj["kind"] in _RUNTIMES and wants_gpus(obj) for obj in view.once(_objects))


def _judge(view: View, obj: Obj) -> Callable[[View, Obj], str] | None:
    """Return what judges an object's status, or None if the object has nothing to do with GPUs."""
    kind, group = obj["kind"], _group(obj)
    if group in ("apps", "batch") and kind in ("Deployment", "StatefulSet", "DaemonSet", "Job"):
        concerned = gpu_wish(dig(obj, "spec", "template", default={})) or any_part(obj) or dependency_of(obj)
        return (_of_workload if kind == "Job" else _of_controller) if concerned else None
    if group in ("", "apps", "apps.openshift.io") and kind in (*_REPLICATING, "DeploymentConfig"):
        wanted = dig(obj, "spec", "replicas") != 0 and gpu_wish(dig(obj, "spec", "template", default={}))
        return _of_controller if wanted else None
    if group == "nvidia.com" and kind in ("ClusterPolicy", "NVIDIADriver", "GPUCluster"):
        return _of_operators
    if kind == "ClusterServiceVersion":
        return _of_operators if part_named(name_of(obj)) or name_of(obj).startswith("nfd.") else None
    if (group, kind) == ("machine.openshift.io", "MachineSet"):
        machine = {**dig(obj, "spec", "template", default={}), "metadata": obj["metadata"]}
        return _of_machine_set if may_have_gpus(machine) else None
    if kind in _BY_REFERENCE or (kind == "InferenceService" and view.once(_has_gpu_runtime)):
        return _of_workload
    custom = kind in WORKLOAD_KINDS or ("." in group and not group.endswith(_NOT_WORKLOADS))
    return _of_workload if custom and not _DECLARING.search(kind) and wants_gpus(obj.get("spec")) else None


def _objects(view: View) -> list[Obj]:
    """Return all that saved files hold, or all that has been read of a live cluster."""
    if isinstance(view.source, Objects):
        return view.source.everything()
    return list({id(obj): obj for found in view.found.values() for obj in found}.values())


def doubtful_objects(view: View) -> Iterator[str]:
    """Yield each object that has to do with GPUs and is not known to be healthy, with what its status says."""
    for obj in view.once(_objects):
        # One with no status is a source manifest or a template, unless it is a workload that the server has stored.
        stored = obj.get("status") or (obj["kind"] in WORKLOAD_KINDS and obj["metadata"].get("uid"))
        if not (judge := _judge(view, obj) if stored else None):
            continue
        if view.is_long_deleted(obj):
            yield f"{ref(obj)}: still being deleted"
        elif not is_deleting(obj) and (why := judge(view, {**obj, "status": obj.get("status") or {}})):
            yield f"{ref(obj)}: {why}"
