"""Kueue's part in a job that does not run, where its Workload's own condition does not say."""

from dataclasses import replace

from ...model.findings import Finding, warning
from ...model.kinds import CONFIG_MAP, Kind
from ...model.objects import (
    Obj,
    condition,
    dig,
    grouped,
    labels_of,
    matches,
    name_of,
    namespace_of,
    ref,
)
from ...model.pods import allocatable, gpu_requests, quantity, total
from .. import causes
from ..evidence import clues
from ..parts import gpu_nodes
from ..view import View
from .controller import from_controller
from .pinning import in_domain, owner_keys, pinned

CLUSTER_QUEUE = Kind("kueue.x-k8s.io/v1beta2", "ClusterQueue", "clusterqueues", False)
LOCAL_QUEUE = Kind("kueue.x-k8s.io/v1beta2", "LocalQueue", "localqueues")
WORKLOAD = Kind("kueue.x-k8s.io/v1beta2", "Workload", "workloads")
FLAVOR = Kind("kueue.x-k8s.io/v1beta2", "ResourceFlavor", "resourceflavors", False)
TOPOLOGY = Kind("kueue.x-k8s.io/v1beta2", "Topology", "topologies", False)
PROVISIONING = Kind("autoscaling.x-k8s.io/v1", "ProvisioningRequest", "provisioningrequests")
QUEUE_NAME = "kueue.x-k8s.io/queue-name"
READ_THE_REQUEST = "For queued provisioning, read the conditions of its ProvisioningRequest."


def kueue_objects(view: View, kind: Kind) -> list[Obj]:
    """Return Kueue's objects of a kind, falling back to v1beta1, which is all that Kueue serves before 0.15."""
    found = view.seen(kind)
    return found if view.serves(kind) else view.seen(replace(kind, api_version="kueue.x-k8s.io/v1beta1"))


def kueue_config(view: View) -> Obj | None:
    """Return the ConfigMap that holds Kueue's configuration."""
    homes = (namespace_of(pod) for pod in clues.running(view, "", "quota"))
    return next(filter(None, (view.one(CONFIG_MAP, "kueue-manager-config", home) for home in homes)), None)


def pod_specs(workload: Obj) -> list[Obj]:
    """Return the pod spec of each of a Workload's pod sets."""
    return [dig(each, "template", "spec", default={}) for each in dig(workload, "spec", "podSets", default=())]


def cluster_queues(view: View) -> dict[tuple[str, str], str]:
    """Return the name of each LocalQueue's ClusterQueue."""
    local = kueue_objects(view, LOCAL_QUEUE)
    return {(namespace_of(each), name_of(each)): dig(each, "spec", "clusterQueue", default="") for each in local}


def _requests(view: View) -> dict[tuple[str, str], list[Obj]]:
    """Return the ProvisioningRequests of each Workload. One is named WORKLOAD-CHECK-ATTEMPT."""
    return grouped(view.seen(PROVISIONING), lambda each: (namespace_of(each), name_of(each).rpartition("-")[0]))


def requests_of(view: View, workload: Obj, check: Obj) -> list[Obj]:
    """Return the ProvisioningRequests that Kueue has made for one of a workload's admission checks."""
    return view.once(_requests).get((namespace_of(workload), f"{name_of(workload)}-{check.get('name')}"), [])


def unchecked(view: View, workload: Obj, check: Obj) -> Finding:
    """Return why a workload's admission check has not passed."""
    said = causes.quote(f"{check.get('name')} is {check.get('state')}: {check.get('message', '')}")
    message = f"The workload has its quota, and waits for the admission check {check.get('name')}."
    if check.get("state") == "Rejected":
        message = f"The admission check {check.get('name')} has rejected the workload, which Kueue does not try again."
    finding = warning("admission-check-pending", ref(workload), message, "", said)
    requests = requests_of(view, workload, check)
    told = [
        each.get("message", "") for request in requests for each in dig(request, "status", "conditions", default=())
    ]
    found = causes.refined(finding, causes.PROVISIONING, text="\n".join([*told, said]))
    found = from_controller(view, workload, finding) if found is finding else found
    if found is finding and requests and not told and not view.is_new(*requests):
        why = "The ProvisioningRequest has no condition, so no autoscaler has taken it up."
        step = "Turn the cluster autoscaler's provisioning requests on, and use a provisioningClassName that it knows."
        return replace(finding, message=f"{message} {why}", next_step=step)
    if found is finding and check.get("state") == "Pending" and view.is_new(workload, *requests):
        found = replace(found, severity="info")  # machines are being provisioned
    return replace(found, next_step=found.next_step or READ_THE_REQUEST)


def ledger(view: View) -> tuple[dict[str, int], dict[str, int]]:
    """Return the GPU quota of all ClusterQueues, and the GPUs of all nodes."""
    groups = (
        each
        for queue in kueue_objects(view, CLUSTER_QUEUE)
        for each in dig(queue, "spec", "resourceGroups", default=())
    )
    quotas = (
        quota for group in groups for flavor in group.get("flavors") or () for quota in flavor.get("resources") or ()
    )
    promised = total({quota["name"]: int(quantity(quota.get("nominalQuota", 0)))} for quota in quotas)
    return promised, total(map(allocatable, view.once(gpu_nodes).values()))


def admitted_in_vain(view: View, pod: Obj, finding: Finding) -> Finding:
    """Return a Pending pod's finding with Kueue's part in it: its quota, or a label that its flavor added."""
    selector = dig(pod, "spec", "nodeSelector", default={})
    if (namespace_of(pod), labels_of(pod).get("kueue.x-k8s.io/pod-group-name")) in view.once(_called_ready):
        why = "Kueue calls its pod group PodsReady all the same, as under fast admission, so it never evicts the group."
        finding = replace(finding, message=f"{finding.message} {why}")
    if finding.id == "pod-selector-mismatch":
        for flavor in kueue_objects(view, FLAVOR):
            if any(
                selector.get(key) == value and f"selects {key}=" in finding.message
                for key, value in dig(flavor, "spec", "nodeLabels", default={}).items()
            ):
                message = f"{finding.message} Kueue adds that selector, from the nodeLabels of the {ref(flavor)}."
                return replace(
                    finding, message=message, next_step="Correct the flavor's nodeLabels, or label the nodes."
                )
    labelled = any(key.startswith("kueue.x-k8s.io/") for key in labels_of(pod))
    if not (labelled or namespace_of(pod) in view.once(_admitting)):
        return finding
    if (node := selector.get("kubernetes.io/hostname")) and any(
        dig(each, "spec", "topologyName") for each in kueue_objects(view, FLAVOR)
    ):
        return pinned(view, pod, node, finding, view.once(_workloads))
    if coarse := in_domain(view, pod, finding, _levels(view, selector)):
        return coarse
    if finding.id != "pod-gpus-busy":
        return finding
    promised, present = view.once(ledger)
    for name in gpu_requests(pod["spec"]):
        if promised.get(name, 0) > present.get(name, 0) > 0:
            why = (
                f"Kueue admitted it because the queues' nominalQuota of {name} adds up to {promised[name]}, and the "
                f"nodes have only {present[name]}."
            )
            return replace(
                finding,
                message=f"{finding.message} {why}",
                next_step="Keep the quotas within what the nodes have, unless an autoscaler adds more.",
            )
    why = "Kueue admitted it by quota alone, which knows nothing of single nodes, or of pods outside its queues."
    step = "Give the flavor a topology, so that Kueue checks that each pod fits a node, or turn waitForPodsReady on."
    return replace(finding, message=f"{finding.message} {why}", next_step=f"{step} {finding.next_step}")


def _workloads(view: View) -> dict[tuple[str, str], Obj]:
    """Return the Workloads by name and by owner. Of an owner's several, one that has not finished counts."""
    every = sorted(kueue_objects(view, WORKLOAD), key=lambda each: not condition(each, "Finished"))
    return {(namespace_of(each), key): each for each in every for key in (name_of(each), *owner_keys(each))}


def _levels(view: View, selector: Obj) -> list[str]:
    """Return the levels of the Topology of the flavor whose labels a pod selects, if only one comes into question."""
    flavors = (each.get("spec") or {} for each in kueue_objects(view, FLAVOR))
    names = {each.get("topologyName") for each in flavors if matches(selector, each.get("nodeLabels") or {})} - {None}
    own = (each for each in kueue_objects(view, TOPOLOGY) if name_of(each) in names) if len(names) == 1 else ()
    return [level.get("nodeLabel", "") for each in own for level in dig(each, "spec", "levels", default=())]


def _called_ready(view: View) -> set[tuple[str, str]]:
    ready = (each for each in kueue_objects(view, WORKLOAD) if condition(each, "PodsReady"))
    return {(namespace_of(each), name_of(each)) for each in ready}


def _admitting(view: View) -> set[str]:
    return {namespace_of(each) for each in kueue_objects(view, WORKLOAD) if condition(each, "Admitted")}
