"""Why HAMi's scheduler, which divides GPUs by memory and cores, does not place a pod."""

import re

from ...model.findings import Finding, warning
from ...model.kinds import POD
from ...model.labels import GPU
from ...model.objects import Obj, annotations_of, dig, name_of
from ...model.pods import container_gpus, containers_of
from .. import causes
from ..causes.scheduling.hami import UNTOLD
from ..evidence import controller_logs
from ..view import View

MEMORY = ("nvidia.com/gpumem", "nvidia.com/gpumem-percentage")
RESOURCES = (*MEMORY, "nvidia.com/gpucores")  # no node offers these
_MIG_MODE = re.compile(r'"mode": ?"mig"|,mig:')  # a node lists its GPUs as JSON, or with commas and colons


def is_scheduler_of(pod: Obj) -> bool:
    return "hami" in dig(pod, "spec", "schedulerName", default="")


def _registrations(view: View) -> list[str]:
    """Return each node's list of the GPUs that it has registered with HAMi, or with a fork of it."""
    notes = (note for node in view.nodes.values() for note in annotations_of(node).items())
    return [str(value) for key, value in notes if key.endswith("/node-nvidia-register")]


def is_installed(view: View) -> bool:
    schedulers = (pod for pod in view.seen(POD) if re.match(controller_logs.HAMI_SCHEDULER.pods, name_of(pod)))
    return bool(_registrations(view)) or any(schedulers)


def _node_facts(view: View) -> dict[str, str]:
    """Return what the nodes have registered with HAMi: the most GPUs on one, and whether all are in MIG mode."""
    lists = _registrations(view)
    return {
        "registered": "no" if view.nodes and not lists else "",
        "cards": str(max((each.count("GPU-") for each in lists), default=0) or ""),
        "mode": "mig" if lists and all(map(_MIG_MODE.search, lists)) else "",
        "held": "yes" if view.holders else "",
    }


def _facts(view: View, pod: Obj, said: str) -> dict[str, str]:
    facts, asks = view.once(_node_facts), list(map(container_gpus, containers_of(pod["spec"])))
    count = max((each.get(GPU, 0) for each in asks), default=0)
    memory = ", ".join(f"{each[name]} {name}" for each in asks for name in MEMORY if name in each)
    return facts | {
        "count": str(count or ""),
        "too_many": "yes" if facts["cards"] and not facts["mode"] and count > int(facts["cards"]) else "",
        "memory": memory,
        "sized": "yes" if memory else "no",
        "unfit": "yes" if "NodeUnfitPod" in said else "",
    }


def refusal(view: View, pod: Obj, said: str) -> Finding | None:
    """Return HAMi's reason, from the scheduler's message, or else from its own events or its log."""
    if not is_scheduler_of(pod) and not view.events(pod, "FilteringFailed"):
        return None
    facts = _facts(view, pod, said)
    finding = warning("pod-unschedulable", "", "The pod is Pending because HAMi's scheduler refuses it.")
    seen = causes.recognised(said, causes.HAMI_SCHEDULER, facts)
    if (not seen or seen.cause.rank == causes.VAGUE) and re.search(UNTOLD, said):
        events = "\n".join(each.get("message") or "" for each in reversed(view.events(pod, "FilteringFailed")))
        seen = causes.strongest([seen, causes.recognised(events, causes.HAMI_SCHEDULER, facts)])
        if not seen or seen.cause.rank == causes.VAGUE:
            logged = controller_logs.explained(view, finding, pod, controller_logs.HAMI_SCHEDULER, facts=facts)
            if logged:
                return logged
    return seen.explaining(finding) if seen else None
