"""What OLM needs to install an operator."""

from dataclasses import dataclass

from ...model.kinds import JOB, OPERATOR_GROUP, SUBSCRIPTION
from ...model.labels import ours
from ...model.objects import Obj
from ...model.steps import READ, Need

MARKETPLACE = "openshift-marketplace"
UNPACK_NEED = Need(JOB, READ, MARKETPLACE, optional=True)  # to say why a bundle is not unpacked


@dataclass(frozen=True)
class Package:
    """An operator, and where it comes from unless the inventory says otherwise."""

    name: str
    variable: str  # its settings are `gpuready_<variable>`, and that word stands for it in `gpuready_unmanaged`
    source: str
    namespace: str
    all_namespaces: bool = False


NFD = Package("nfd", "nfd", "redhat-operators", "openshift-nfd")
GPU_OPERATOR = Package("gpu-operator-certified", "operator", "certified-operators", "nvidia-gpu-operator")


def operator_group(package: Package, namespace: str) -> Obj:
    spec = {} if package.all_namespaces else {"targetNamespaces": [namespace]}
    return OPERATOR_GROUP.new(package.name, namespace, ours(), spec=spec)


def subscription(package: Package, namespace: str, spec: Obj) -> Obj:
    return SUBSCRIPTION.new(package.name, namespace, ours(), spec={"name": package.name, **spec})
