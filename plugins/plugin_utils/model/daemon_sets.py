"""How a DaemonSet's pods stand to its template."""

from .objects import Obj, annotations_of, dig, is_observed, labels_of

REVISION = "controller-revision-hash"  # on a DaemonSet's pods
POD_GENERATION = "pod-template-generation"
SET_GENERATION = "deprecated.daemonset.template.generation"


def owner_uid(obj: Obj | None) -> str:
    return dig(obj, "metadata", "ownerReferences", 0, "uid", default="")


def will_replace(daemon_set: Obj, pod: Obj) -> bool:
    """Return whether a rolling update has yet to reach this pod. A reverted template keeps its earlier pods."""
    if dig(daemon_set, "spec", "updateStrategy", "type") == "OnDelete":
        return False
    if labels_of(pod).get(POD_GENERATION) == annotations_of(daemon_set).get(SET_GENERATION):
        return False
    wanted, updated = (dig(daemon_set, "status", f"{key}NumberScheduled", default=0) for key in ("desired", "updated"))
    return not is_observed(daemon_set) or updated < wanted
