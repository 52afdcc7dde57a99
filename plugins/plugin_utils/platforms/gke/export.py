"""Says where an exported GKE cluster is, and describes other people's GPU node pools as selector pools."""

from ...core.recovery import selectors
from ...core.recovery.draft import Draft
from ...model.findings import Failure
from ...model.google import NODE_POOL, NODE_POOL_LABEL
from ...model.labels import is_ours
from ...model.objects import Obj, dig, labels_of, name_of
from ...spec.fields import fault
from .selected import ACCELERATOR_TYPE
from .site import site


def export(draft: Draft) -> None:
    here = site(draft.given)
    draft.place |= {"gke_project": here.place.project, "gke_name": here.place.name, "gke_region": here.place.location}
    if here.cluster is None:
        message = f"The project {here.place.project} has no cluster {here.place.name} in {here.place.location}."
        raise Failure(fault(("gke", "name"), message, "Correct gpuready_gke's project, name or region."))
    nodes = selectors.unpooled(draft, lambda node: ACCELERATOR_TYPE in labels_of(node))
    selectors.add_pools(draft, nodes, _node_pool, lambda node: ("gpu", {}))
    running = set(map(_node_pool, draft.given.nodes.values()))
    for each in here.google.find(NODE_POOL):
        if dig(each, "spec", "config", "accelerators") and not is_ours(each):
            what = "machine type, size and sharing of the" if name_of(each) in running else "empty"
            draft.gaps.append(f"the {what} node pool {name_of(each)}: on GKE, a pool can only select others' nodes")


def _node_pool(node: Obj) -> str | None:
    return labels_of(node).get(NODE_POOL_LABEL)
