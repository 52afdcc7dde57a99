"""An NCCL all-reduce among the GPUs of one node."""

import re

from ....core.proof import Workload
from ....core.proofs.results import Fault, Outcome
from ....hardware.links import Baseboard, baseboard
from ....health.causes import decisive_line

IMAGE = "public.ecr.aws/hpc-cloud/nccl-tests:cuda12.8.1-efa1.43.2-ofiv1.16.3-ncclv2.27.7-1-testsv2.16.9"
_SCRIPT = """\
PATH=$PATH:/opt/nccl-tests/build
export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}/usr/local/nvidia/lib64"
exec all_reduce_perf -b "$1" -e "$1" -g "$2"
"""
_FLOOR_GPUS = 8  # the published floors are for a whole baseboard
# Size, count, type, operation and root; then time, algbw, busbw and #wrong, out of place and in place.
_ROW = re.compile(r"(?m)^\s*(?:\d+:\s+)?(\d+)\s+\d+\s+\w+\s+\w+\s+-?\d+" + r"\s+\S+\s+\S+\s+(\d+\.\d+)\s+\S+" * 2)
_WRONG = re.compile(r"# Out of bounds values\s*:\s*(\d+).*")
NEXT_STEP = "Drain and reboot the node, and run the same level again. If it fails again, replace the machine."


def _board(product: str, gpus: int) -> Baseboard | None:
    return baseboard(product) if gpus == _FLOOR_GPUS else None


def workload(image: str, product: str, gpus: int, units: int, pull_secrets: tuple[str, ...]) -> Workload:
    board = _board(product, gpus)
    command = ("sh", "-c", _SCRIPT, "proof", board.message_size if board else "256M", str(gpus))
    return Workload(image, command, pull_secrets, units, seconds=3600, is_large=True)


def judge(log: str, product: str, gpus: int) -> Outcome:
    rows, wrong, board = _ROW.findall(log), _WRONG.search(log), _board(product, gpus)
    if wrong and int(wrong[1]):
        return Outcome(faults=[Fault("all-reduce-wrong", "gave wrong sums in an all-reduce", NEXT_STEP, wrong[0])])
    if "no kernel image is available" in log:
        return Outcome(skipped=["The all-reduce: its image is not built for this GPU model."], has_tested=False)
    if not (rows and wrong):
        return Outcome(doubt=f"the all-reduce gave no result: {decisive_line(log) or 'its log is empty'}")
    size, *halves = max(rows, key=lambda row: int(row[0]))
    outcome = Outcome(bandwidth=max(map(float, halves)))
    if board is None:
        outcome.skipped.append("The all-reduce's floor: none is published for these GPUs.")
    elif int(size) < int(board.message_size[:-1]) << {"M": 20, "G": 30}[board.message_size[-1]]:
        outcome.skipped.append("The all-reduce's floor: the GPUs had too little free memory for its message size.")
    elif max(map(float, halves)) < board.least_bandwidth:
        said = f"{outcome.bandwidth} GB/s at {board.message_size}B, and the floor is {board.least_bandwidth}"
        outcome.faults.append(Fault("all-reduce-slow", "is slower in an all-reduce than it should be", NEXT_STEP, said))
    return outcome
