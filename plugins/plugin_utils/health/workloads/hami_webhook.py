"""Why HAMi's webhook has not handed a pod to HAMi's scheduler."""

import re
from dataclasses import replace

from ...model.findings import Finding, Reason
from ...model.objects import Obj, dig, labels_of
from ...model.pods import containers_of
from ..view import View
from . import hami

_UNKNOWN_TO_SCHEDULER = re.compile(r"Insufficient (nvidia\.com/gpu(?:mem-percentage|mem|cores))")
_OPT_OUT = "hami.io/webhook"


def _why_skipped(pod: Obj, scheduler: str) -> Reason:
    if scheduler != "default-scheduler":
        return "HAMi's webhook leaves a pod alone that names another scheduler.", "Remove its schedulerName."
    if labels_of(pod).get(_OPT_OUT) == "ignore":
        return f"HAMi's webhook skips it, because it has the label {_OPT_OUT}=ignore.", "Remove that label."
    for container in containers_of(pod["spec"]):
        if dig(container, "securityContext", "privileged"):
            why = f"HAMi's webhook skips it, most likely because its container {container['name']} is privileged."
            return why, "Remove privileged from that container, and create the pod again."
    return (
        f"HAMi's webhook has missed it: the webhook was down, the namespace has the label {_OPT_OUT}=ignore, or a "
        "container is privileged.",
        "Check those, and create the pod again.",
    )


def explained(view: View, pod: Obj, said: str, finding: Finding) -> Finding:
    """Return the finding with that reason, if another scheduler has looked for HAMi's resources on the nodes."""
    scheduler, short = dig(pod, "spec", "schedulerName") or "default-scheduler", _UNKNOWN_TO_SCHEDULER.search(said)
    if not short or hami.is_scheduler_of(pod) or not view.once(hami.is_installed):
        return finding
    why, next_step = _why_skipped(pod, scheduler)
    message = f"The pod is Pending because it went to {scheduler}, and only HAMi's scheduler knows {short[1]}. {why}"
    return replace(finding, message=message, next_step=next_step)
