"""Plain Kubernetes with Intel GPUs, and nothing installed. Helm charts come from `lab.charts`.

Nodes: `cpu-0`; `mixed-0` (pool=mixed: a7a0, integrated, as renderD128, and 56b2 as renderD129); `arc-0` and `arc-1`
(pool=arc: two and six 56a0; on `arc-1` the management controller is card0).

Options: `openshift` puts these nodes in the `openshift-aws` cluster; `nvidia` adds the nodes of the `kubernetes`
cluster; `battlemage` adds `bmg-0` (pool=bmg: two e20b, on the xe driver).
"""

from typing import TYPE_CHECKING

from lab.clusters import kubernetes, openshift_aws
from lab.drm import BMC, intel_gpu
from lab.hardware import Hardware
from lab.objects import new
from lab.standins.intel import IntelOperator
from lab.standins.olm_csv import OPERATOR_GROUP

if TYPE_CHECKING:
    from lab.core import Lab


def build(lab: "Lab", openshift: bool = False, nvidia: bool = False, battlemage: bool = False) -> None:
    gpus = {
        "mixed-0": (intel_gpu("a7a0"), intel_gpu("56b2")),
        "arc-0": (intel_gpu("56a0"),) * 2,
        "arc-1": (BMC, *(intel_gpu("56a0"),) * 6),
    }
    if battlemage:
        gpus["bmg-0"] = (intel_gpu("e20b"),) * 2
    nodes = [kubernetes.pool_node(name, Hardware(cards)) for name, cards in gpus.items()]
    nodes += kubernetes.nvidia_nodes() if nvidia else []
    if openshift:
        openshift_aws.build(lab, nodes=nodes)
        lab.kube.ensure(new(*OPERATOR_GROUP, "global-operators", "openshift-operators", spec={}))
    else:
        kubernetes.build_with(lab, nodes)
    lab.add(IntelOperator(lab))
