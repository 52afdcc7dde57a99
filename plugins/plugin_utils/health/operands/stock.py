"""What can be said of a failing pod of the stack, whatever it has logged."""

from dataclasses import replace

from ...model.findings import Finding, error
from ...model.objects import Obj, namespace_of, ref
from .. import causes
from ..context.facts import facts_of
from ..evidence import obstacles
from ..evidence.clues import memory_advice
from ..evidence.containers import Trouble, image_of
from ..known_parts import Part
from ..labelling.nfd import is_scanned
from ..labelling.off_pci import off_pci
from ..parts import gpu_nodes, is_intels, node_of, pci_label
from ..view import View

_NO_GPU = "no sign of a GPU"
_AS_WITHOUT_A_GPU = ("gpu-not-initialised", "driver-not-loaded")
# These say nothing of a missing GPU.
_WHATEVER_THE_NODE = ("image-pull", "plugin-gpu-unsupported", "runtime-misconfigured")
_KEEP_OFF = "keep the pod to the GPU nodes with a nodeSelector or affinity."


def _image_named(part: Part, pod: Obj, container: str) -> str:
    """Return an image with whose it is. The driver comes first in its pod, but an operator may follow its sidecar."""
    names, image = [each.get("name") for each in pod["spec"].get("containers") or ()], image_of(pod, container)
    if len(names) > 1 and container in (names[1:] if part.link == "driver" else names):
        return f"The image {image} of the {part.name}'s container {container}"
    return f"The {part.name} image {image}"


def plain_finding(view: View, part: Part, pod: Obj, found: Trouble) -> Finding:
    subject, said = ref(pod), found.said
    if found.kind == "pull":
        message = f"{_image_named(part, pod, found.container)} cannot be pulled."
        if part.link == "driver":
            next_step = (
                "Check the repository, image and version in the ClusterPolicy's driver or in the NVIDIADriver (under "
                "site.yml, gpuready_driver). On OpenShift, an ImageDigestMirrorSet redirects only digests."
            )
            return error("driver-image-pull", subject, message, next_step, said)
        return error("image-pull", subject, message, "Check the image's name, its mirror and the pull secret.", said)
    if found.kind == "memory":
        limit = facts_of(view, pod, found.container)["memory_limit"]
        which = f"'s container {found.container}" if len(pod["spec"].get("containers") or ()) > 1 else ""
        message = f"The {part.name}{which} is killed for exceeding its memory limit{f' of {limit}' if limit else ''}."
        return error("out-of-memory", subject, message, memory_advice(view, part), said)
    if found.kind == "unscheduled":
        next_step = "Make room for the pod, or let it tolerate the taints that the scheduler names."
        finding = error("stack-pod-unschedulable", subject, f"The {part.name} pod fits on no node.", next_step, said)
        if not view.outlook.watching:
            return obstacles.unplaced(view, pod, finding)
        said = " ".join([said, *(gate.get("name", "") for gate in pod["spec"].get("schedulingGates") or ())])
        return causes.refined(finding, causes.SCHEDULER, text=said)
    if found.kind == "start":
        message = f"The {part.name} pod cannot start."
        return error("container-not-started", subject, message, "Correct what the kubelet names.", said)
    message = f"The {part.name} keeps crashing, in container {found.container}."
    next_step = f"Read that container's log with `kubectl logs --previous`, in the namespace {namespace_of(pod)}."
    if part.link == "operator":
        return error("operator-crash", subject, message, next_step, said)
    if part.link == "toolkit":
        next_step = "Check that toolkit.env names the configuration file and socket of the node's container runtime."
        return error("toolkit-crash", subject, message, next_step, said)
    return error("container-crash", subject, message, next_step, said)


def with_cause(finding: Finding, cause: causes.Sighting) -> Finding:
    """Return a plain finding with its known cause, and without stock advice that the cause's own step covers."""
    covered = cause.cause.rank > causes.VAGUE
    return cause.explaining(replace(finding, next_step="") if covered else finding)


def _nfd_finds_gpus(view: View) -> bool:
    return any(map(pci_label, view.once(gpu_nodes).values()))


def off_gpu_nodes(view: View, part: Part, pod: Obj, finding: Finding) -> Finding:
    """Return the finding of a part that needs a GPU, saying so if its node shows none.

    Where NFD finds the GPUs of other nodes and none on this one, no GPU is missing, so it is no error.
    """
    name = node_of(pod)
    if part.link in ("nfd", "policy") or name not in view.nodes or name in view.once(gpu_nodes):
        return finding
    if finding.severity == "error" and is_scanned(view.nodes[name]) and view.once(_nfd_finds_gpus):
        finding = finding if is_intels(pod) else replace(finding, severity="warning")
    if _NO_GPU in finding.message or off_pci(view.nodes[name]):
        return finding
    if is_scanned(view.nodes[name]) or view.once(gpu_nodes):
        joint = ", which would explain its failure. If it has one:" if finding.id in _AS_WITHOUT_A_GPU else "."
        return replace(
            finding,
            message=f"The {part.name} runs on a node that shows {_NO_GPU}{joint} {finding.message}",
            next_step=f"Unless the node has one, {_KEEP_OFF} Otherwise: {finding.next_step}",
        )
    if finding.id in _WHATEVER_THE_NODE:
        return finding
    doubt = f"Nothing has scanned the node for GPUs. Only if it has none, {_KEEP_OFF}"
    return replace(finding, next_step=f"{finding.next_step} {doubt}")
