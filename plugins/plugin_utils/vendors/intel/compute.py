"""The test of the levels above basic: a matrix product on each GPU, in Intel's own PyTorch image."""

import re
from dataclasses import replace

from ...core.proof import CONTAINER, Workload
from ...core.proofs.results import DeepTest, Fault, Outcome
from ...core.proofs.standing import Standing
from ...health.causes import decisive_line
from ...model.objects import name_of, namespace_of

IMAGE = "docker.io/intel/intel-extension-for-pytorch:2.8.10-xpu"
ONLY_OPENED = "A computation at the level basic: it only opens each device."
_SIDE = 256
_SCRIPT = f"""\
import torch
print("devices", torch.xpu.device_count(), flush=True)
for index in range(torch.xpu.device_count()):
    ones = torch.ones({_SIDE}, {_SIDE}, device=f"xpu:{{index}}")
    print("sum", int((ones @ ones).sum().item()), flush=True)
"""
_NEXT_STEP = "Look at the node's dmesg for i915 or xe. If the GPU is at fault, replace it."


def judge(log: str, gpus: int) -> Outcome:
    counted, sums = re.search(r"(?m)^devices (\d+)$", log), re.findall(r"(?m)^sum (-?\d+)$", log)
    if counted is None:
        return Outcome(doubt=f"PyTorch did not start: {decisive_line(log) or 'its log is empty'}")
    wrong = [f"a sum was {each}, and should be {_SIDE**3}" for each in sums if int(each) != _SIDE**3]
    if said := wrong or re.findall(r"(?m)^RuntimeError: .{0,300}", log):
        problem, hardware = "failed a computation on one of its GPUs", bool(wrong) or "DEVICE_LOST" in said[0]
        return Outcome(faults=[Fault("proof-failed", problem, _NEXT_STEP, said[0], hardware=hardware)])
    if len(sums) < int(counted[1]):
        return Outcome(doubt="the computation's log is cut off")
    if len(sums) < gpus:
        reason = f"The computation on {gpus - len(sums)} of {gpus} GPUs: PyTorch does not see them."
        return Outcome(skipped=[reason], has_tested=bool(sums))
    return Outcome()


def test(node: Standing) -> DeepTest:
    verify, gpus = node.world.spec.verify, sum(node.devices.values())
    whole = DeepTest("computation", "full", "The computation")
    if len(node.expected) > 1:
        return replace(whole, skipped="the node's GPUs have more than one resource name")
    command, units = ("python3", "-c", _SCRIPT), sum(node.expected.values())
    return replace(
        whole,
        workload=Workload(verify.full_image or IMAGE, command, verify.pull_secrets, units, seconds=3600, is_large=True),
        read=lambda cluster, pod: judge(cluster.log(namespace_of(pod), name_of(pod), CONTAINER), gpus),
        image_advice="Set gpuready_verify.full_image to a copy that the cluster can pull.",
    )
