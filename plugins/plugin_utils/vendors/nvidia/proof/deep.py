"""The tests of the levels `full` and `burn_in`, and why a node may have to skip them."""

from dataclasses import replace

from ....core.proof import CONTAINER
from ....core.proofs.results import DeepTest
from ....core.proofs.standing import Standing
from ....model.objects import Obj, name_of, namespace_of
from ....model.snapshot import Snapshot
from . import all_reduce, dcgm

_NO_ENGINE = "the node has no DCGM host engine, which the GPU Operator runs where its ClusterPolicy has dcgm.enabled"


def _log(cluster: Snapshot, pod: Obj) -> str:
    return cluster.log(namespace_of(pod), name_of(pod), CONTAINER)


def _obstacle(node: Standing, gives_all_shares: bool) -> str:
    """Return why no pod can have all of the node's GPUs to itself, or nothing."""
    sliced = any(device.gpu for device in node.mark.devices) or any("/mig-" in name for name in node.expected)
    if sliced or node.live.pool.mig:
        return "it cannot run on GPUs in MIG mode"
    if node.expected != node.devices and not gives_all_shares:
        return "the GPUs are shared in a way that lets no pod have them all"
    return ""


def _diagnostic(node: Standing, engine: Obj | None, obstacle: str) -> DeepTest:
    verify = node.world.spec.verify
    test = DeepTest("dcgm", verify.level, f"DCGM's diagnostic at level {dcgm.RUN_LEVELS[verify.level]}")
    if obstacle or engine is None:
        return replace(test, skipped=obstacle or _NO_ENGINE)
    image, units = engine["spec"]["containers"][0]["image"], sum(node.expected.values())
    uuids = {device.serial: device.uuid for device in node.mark.devices if device.serial}
    return replace(
        test,
        workload=dcgm.workload(image, namespace_of(engine), verify.level, units, verify.pull_secrets),
        read=lambda cluster, pod: dcgm.judge(_log(cluster, pod), uuids),
        image_advice="Give gpuready_verify.pull_secrets for the GPU Operator's DCGM image.",
    )


def _all_reduce(node: Standing, image: str, obstacle: str) -> DeepTest:
    test, product, gpus = (
        DeepTest("all-reduce", "full", "The all-reduce"),
        node.mark.product,
        sum(node.devices.values()),
    )
    if obstacle or not image:
        return replace(test, skipped=obstacle or "gpuready_verify.full_image names no copy of NCCL's tests")
    units, secrets = sum(node.expected.values()), node.world.spec.verify.pull_secrets
    return replace(
        test,
        workload=all_reduce.workload(image, product, gpus, units, secrets),
        read=lambda cluster, pod: all_reduce.judge(_log(cluster, pod), product, gpus),
        image_advice="Set gpuready_verify.full_image to a copy that the cluster can pull.",
    )


def tests(node: Standing, engine: Obj | None, gives_all_shares: bool, all_reduce_image: str) -> list[DeepTest]:
    obstacle = _obstacle(node, gives_all_shares)
    among_gpus = [_all_reduce(node, all_reduce_image, obstacle)] if sum(node.devices.values()) > 1 else []
    return [_diagnostic(node, engine, obstacle), *among_gpus]
