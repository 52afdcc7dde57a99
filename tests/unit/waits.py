"""What the tests of waits share: pods in the states that a kubelet gives, and a World that answers dry runs."""

from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.world import Run, World
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.findings import Finding
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.kinds import CLUSTER, POD
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.objects import merged
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.snapshot import Objects
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.steps import Apply, Waiting
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.inventory import parse
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.model import Spec
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.record import Record

from tests.unit.nvidia_support import PLATFORMS
from tests.unit.saved_cluster import conditions

LONG_AGO = "2025-01-01T00:00:00Z"
NO_WEBHOOK = 'Internal error occurred: failed calling webhook "{}": no endpoints available for service'


def waiting(reason, message=""):
    return {"state": {"waiting": {"reason": reason, "message": message}}}


_ENDED = {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}
BACKING_OFF = {**waiting("CrashLoopBackOff"), "lastState": _ENDED, "restartCount": 4}
JUST_CRASHED = {"state": _ENDED, "lastState": _ENDED, "restartCount": 4}
RECOVERING = {"state": {"running": {}}, "lastState": _ENDED, "restartCount": 4}
LOADING = {"state": {"running": {}}}
CREATING = waiting("ContainerCreating")
READY = {**LOADING, "ready": True}
# A failed pull, and the patience that it gets.
PULLS = [
    (waiting("ErrImagePull", "failed to resolve reference: example.com/a:1: not found"), "short"),
    (waiting("ErrImagePull", "failed to authorize: 403 Forbidden"), "medium"),
    (waiting("ErrImagePull", "dial tcp 192.0.2.1:443: i/o timeout"), "long"),
]


def pod_in(state, name, namespace, init=False, **metadata):
    status = {"name": "main", "ready": False, "restartCount": 0, **state}
    statuses = {"containerStatuses": [status]}
    if init:
        statuses = {"initContainerStatuses": [status], "containerStatuses": [{"name": "pause", **CREATING}]}
    status = {"phase": "Pending" if init else "Running", **statuses, **conditions("Ready", str(status["ready"]))}
    pod = POD.new(name, namespace, spec={"nodeName": "n0", "containers": [{"name": "main"}]}, status=status)
    return merged(pod, {"metadata": metadata})


def stored(obj, **patch):
    """Return an object as the API server holds it, long after it was made."""
    metadata = {"uid": f"uid-{obj['metadata']['name']}", "generation": 1, "creationTimestamp": LONG_AGO}
    return merged(merged(obj, {"metadata": metadata}), patch)


def world_with(objects, platform, refusal=lambda obj: None, cloud=(), run=None, **variables):
    """Return a World in a run that waits. `refusal` is admission's answer to the dry run of an object."""
    inventory = parse({f"gpuready_{name}": value for name, value in variables.items()})
    assert inventory.faults == ()
    cluster, others = Objects(objects, complete=True), Objects(cloud, complete=True)
    cluster.refusal = lambda kind, obj: refusal(obj)
    spec, run = Spec.of(inventory), run or Run("run")
    return World(spec, Record(), PLATFORMS[platform], run, lambda api: cluster if api == CLUSTER else others)


def written(steps, *kinds):
    return [step.obj for step in steps if isinstance(step, Apply) and (not kinds or step.obj["kind"] in kinds)]


def errors(steps):
    return [step for step in steps if isinstance(step, Finding) and step.severity == "error"]


def patiences(steps):
    """Return each error's patience by its id. None ends the run at once."""
    return {each.id: each.patience for each in errors(steps)}


def reasons(steps):
    return "\n".join(step.reason for step in steps if isinstance(step, Waiting))
