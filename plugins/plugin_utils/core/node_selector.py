"""OpenShift's default node selector, which it adds to every pod of a namespace that has no selector of its own."""

from typing import TYPE_CHECKING

from ..model.findings import Unknown
from ..model.kinds import Kind
from ..model.objects import Obj, annotations_of, dig
from ..model.steps import READ, Need

if TYPE_CHECKING:
    from .world import World

TRAIT = "node-selectors"  # the platform adds a default node selector to pods
ANNOTATION = "openshift.io/node-selector"
SCHEDULER = Kind("config.openshift.io/v1", "Scheduler", "schedulers", False)
NEED = Need(SCHEDULER, READ, optional=True)


def _parsed(selector: str) -> dict[str, str]:
    pairs = (term.partition("=") for term in selector.split(",") if term.strip())
    return {key.strip(): value.strip() for key, _, value in pairs}


def default_selector(world: "World") -> dict[str, str]:
    """Return the cluster's default node selector. It is empty where there is none, or it may not be read."""
    try:
        scheduler = world.cluster.get(SCHEDULER, "cluster") if TRAIT in world.platform.traits else None
    except Unknown:
        return {}
    return _parsed(dig(scheduler, "spec", "defaultNodeSelector", default=""))


def selector_in(world: "World", namespace: Obj) -> dict[str, str]:
    """Return the node selector that OpenShift adds to the pods of a namespace."""
    own = annotations_of(namespace).get(ANNOTATION)
    return default_selector(world) if own is None else _parsed(own)


def exemption(world: "World", live: Obj | None) -> Obj:
    """Return the patch that lets the pods of a namespace that we make reach any node.

    A namespace that exists keeps its own value, and gets the annotation only once the cluster has a default selector.
    """
    value = annotations_of(live).get(ANNOTATION) if live else None
    if TRAIT not in world.platform.traits or (live and value is None and not default_selector(world)):
        return {}
    return {"metadata": {"annotations": {ANNOTATION: value or ""}}}
