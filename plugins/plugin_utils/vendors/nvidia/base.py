"""NVIDIA GPUs, whoever runs their driver: the operator, GKE or GDC."""

from collections.abc import Iterator
from dataclasses import replace

from ...core.proof import SAMPLE_IMAGE, Workload
from ...core.proofs.results import DeepTest, Outcome
from ...core.proofs.standing import Standing
from ...core.vendor import Vendor
from ...core.world import LivePool
from ...hardware.gpus import Hardware, HardwareError, find_gpu
from ...model.compat import override
from ...model.findings import Finding
from ...model.labels import GPU
from ...model.objects import Obj, labels_of, name_of, namespace_of
from ...model.pods import container_gpus, total
from ...spec.mig import per_gpu
from . import versions
from .proof import all_reduce, basic, deep, script


def labelled_shares(node: Obj, resource: str) -> int:
    """Return the shares of one device as GPU feature discovery or GKE has labelled them."""
    keys = f"{resource.removesuffix('.shared')}.replicas", "cloud.google.com/gke-max-shared-clients-per-gpu"
    return next((max(1, int(count)) for count in map(labels_of(node).get, keys) if count and count.isdecimal()), 1)


class Nvidia(Vendor):
    gpu_taint = GPU
    operator = "gpu-operator"
    running_operator = staticmethod(versions.running_operator)
    running_drivers = staticmethod(versions.running_drivers)
    planned_driver = staticmethod(versions.planned_driver)

    def __init__(self) -> None:
        super().__init__("nvidia")

    @override
    def check(self, live: LivePool) -> Iterator[Finding]:
        key = "gpu"
        try:
            if live.pool.gpu_model and not live.pool.instance_type:
                find_gpu(live.pool.gpu_model)
            key = "mig"
            if live.hardware and live.hardware.gpu:
                per_gpu(live.pool.mig, live.hardware.gpu, live.hardware.count)
        except HardwareError as problem:
            yield live.pool.fault(key, str(problem))

    @override
    def resource_name(self, live: LivePool, profile: str = "") -> str:
        return GPU

    @override
    def default_resource(self, live: LivePool) -> str:
        return "" if live.pool.mig else self.resource_name(live)

    @override
    def serves_one_user(self, node: Obj) -> bool:
        return labels_of(node).get("nvidia.com/gpu.sharing-strategy") == "mps"  # MPS serves one UID at a time

    @override
    def resources(self, live: LivePool, hardware: Hardware, node: Obj | None) -> dict[str, int]:
        shares = live.pool.sharing.replicas if live.pool.sharing else 1
        layouts = per_gpu(live.pool.mig, hardware.gpu, hardware.count) if hardware.gpu else []
        slices = (pair for layout in layouts for pair in (layout or {"": 1}).items())
        return total({self.resource_name(live, profile): count * shares} for profile, count in slices)

    @override
    def shares(self, live: LivePool, node: Obj, resource: str) -> int:
        sharing = live.pool.sharing
        return sharing.replicas if sharing and not live.is_stale(node) else labelled_shares(node, resource)

    @override
    def sample(self, live: LivePool, node: Obj, resource: str) -> Workload:
        verify = live.world.spec.verify
        return Workload(verify.image or SAMPLE_IMAGE, pull_secrets=verify.pull_secrets)

    @override
    def basic_test(self, node: Standing, resource: str, devices: int) -> Workload:
        """A plugin may refuse a container more than one share. A pod's containers get theirs at one time."""
        shared = node.expected[resource] > node.devices[resource]
        units, containers = (1, devices) if shared else (devices, 1)
        sample = self.sample(node.live, node.node, resource)
        env = (*sample.env, ("NVIDIA_DRIVER_CAPABILITIES", "compute,utility"))
        return replace(sample, command=script.command(units), units=units, containers=containers, env=env)

    @override
    def read_basic_test(self, node: Standing, resource: str, pod: Obj) -> Outcome:
        whole = Outcome()
        for container in pod["spec"]["containers"]:
            log = node.world.cluster.log(namespace_of(pod), name_of(pod), container["name"])
            part = basic.judge(log, resource, container_gpus(container)[resource])
            whole.devices += part.devices
            whole.faults += part.faults
            whole.skipped += part.skipped
            whole.doubt, whole.product = whole.doubt or part.doubt, whole.product or part.product
        return whole

    def host_engine(self, node: Standing) -> Obj | None:
        """Return the node's pod of DCGM's host engine."""
        return None

    def gives_all_shares(self, node: Standing) -> bool:
        """Return whether one container may have every share of the node's GPUs."""
        return False

    @override
    def deep_tests(self, node: Standing) -> list[DeepTest]:
        return deep.tests(node, self.host_engine(node), self.gives_all_shares(node), self.all_reduce_image(node))

    def all_reduce_image(self, node: Standing) -> str:
        """Return the image of NCCL's tests, or nothing where nodes cannot pull the default."""
        return node.world.spec.verify.full_image or all_reduce.IMAGE
