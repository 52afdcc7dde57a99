"""Pods of the stack that are Ready only between two crashes, as any pod without a readiness probe is."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from ...model.findings import Finding
from ...model.objects import name_of
from ...model.pods import is_ready
from .. import causes
from ..devices.node_conditions import in_service
from ..evidence.restarts import between_crashes, is_looping
from ..evidence.unexplained import told
from ..operands.stock import plain_finding
from ..parts import node_of, stack_pods
from ..rules import Rule
from ..view import View

_MOST = 20  # pods whose logs are read
_EARLIER_LOG = "Read the log of the run that crashed, with `kubectl logs --previous`."


def crash_loops(view: View) -> Iterator[Finding]:
    ready = ((part, pod) for part, pod in view.once(stack_pods) if is_ready(pod) and is_looping(view, pod))
    needed = ((part, pod) for part, pod in ready if not part.per_node or node_of(pod) in view.once(in_service))
    for part, pod in islice(needed, _MOST):
        if found := between_crashes(view, pod, causes.DRIVER if part.link == "driver" else causes.STACK):
            finding = plain_finding(view, part, pod, found)
            if found.cause:
                finding = found.cause.explaining(finding)
            elif view.source.holds_log(name_of(pod)):
                finding = told(finding, found)
            else:
                finding = replace(finding, next_step=_EARLIER_LOG)
            message = f"The pod is Ready only between crashes. {finding.message}"
            yield replace(finding, message=message, nodes=(node_of(pod),) if part.per_node else ())


RULES = (Rule("pod", crash_loops, reach="edge"),)
