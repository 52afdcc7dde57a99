"""The label by which the GPU Operator, from 26.7, gives each node to one NVIDIADriver."""

from ...model.findings import Reason
from ...model.kinds import NVIDIA_DRIVER
from ...model.objects import Obj, dig, is_deleting, labels_of, matches, name_of
from ...model.text import some
from ..context.releases import operator_release
from ..view import View

OWNER = "nvidia.com/gpu-operator.driver.owner"


def _assigns_owners(view: View) -> bool:
    if release := view.once(operator_release):
        return release >= (26, 7)
    labelled = any(OWNER in labels_of(node) for node in view.nodes.values())
    return labelled or any(dig(each, "spec", "default") for each in view.seen(NVIDIA_DRIVER))


def why_unowned(view: View, node: Obj) -> Reason | None:
    """Return why a node's owner label keeps it from the NVIDIADriver that should serve it."""
    if not view.once(_assigns_owners):
        return None
    labels, drivers = labels_of(node), [each for each in view.seen(NVIDIA_DRIVER) if not is_deleting(each)]
    defaults = [name_of(each) for each in drivers if dig(each, "spec", "default")]
    if len(defaults) > 1:
        return (
            f"Several NVIDIADrivers have spec.default ({some(defaults)}), so the operator gives no node its {OWNER}.",
            "Keep one default.",
        )
    selecting = (each for each in drivers if matches(labels, dig(each, "spec", "nodeSelector", default={})))
    due = [name_of(each) for each in selecting if name_of(each) not in defaults] or defaults
    if len(due) != 1 or labels.get(OWNER) == due[0]:
        return None
    has = f"has {labels[OWNER]} there" if OWNER in labels else "lacks that label"
    return (
        f"The NVIDIADriver {due[0]} serves only nodes that the operator has labelled {OWNER}={due[0]}, and this one "
        f"{has}.",
        "Restart the operator's pod, so that it labels the nodes again. If it does not, look in its log for a refused "
        "update of a node, or for NVIDIADrivers that conflict.",
    )
