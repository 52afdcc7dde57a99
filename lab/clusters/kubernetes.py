"""Plain Kubernetes with NVIDIA nodes that exist already, and nothing installed. Helm charts come from `lab.charts`.

Nodes: `cpu-0`; `a100-0` (pool=a100, four A100-80GB); `l4-0` and `l4-1` (pool=l4, one L4 each).
With `preinstalled_drivers`, the GPU nodes come with NVIDIA's driver and container toolkit.
"""

from typing import TYPE_CHECKING

from lab.api import Obj
from lab.charts import ChartRepository
from lab.hardware import Hardware, add_node, with_gpus
from lab.standins import queueing
from lab.standins.kubelet import Kubelet
from lab.standins.nfd_master import NfdMaster
from lab.standins.nvidia import add_gpu_operator

if TYPE_CHECKING:
    from lab.core import Lab


def build(lab: "Lab", preinstalled_drivers: bool = False) -> None:
    build_with(lab, nvidia_nodes("570.124.06" if preinstalled_drivers else ""))


def build_with(lab: "Lab", nodes: list[Obj]) -> None:
    """A CPU node and these, the chart repository, and stand-ins for what it can install."""
    add_node(lab.kube, "cpu-0")
    for node in nodes:
        add_node(lab.kube, **node)
    for standin in (Kubelet, ChartRepository, NfdMaster):
        lab.add(standin(lab))
    add_gpu_operator(lab)
    queueing.add(lab)


def pool_node(name: str, hardware: Hardware) -> Obj:
    return {"name": name, "hardware": hardware, "labels": {"pool": name.partition("-")[0]}}


def nvidia_nodes(driver: str = "") -> list[Obj]:
    shapes = (("a100-0", "A100-80GB", 4), ("l4-0", "L4", 1), ("l4-1", "L4", 1))
    return [pool_node(name, with_gpus(model, count, driver)) for name, model, count in shapes]
