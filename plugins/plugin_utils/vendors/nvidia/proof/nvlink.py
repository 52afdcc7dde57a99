"""Judges NVLinks from `nvidia-smi nvlink -s`."""

import re
from collections.abc import Mapping

from ....core.proofs.results import Fault
from ....hardware.links import baseboard
from .health import Reading

_NEXT_STEP = "Drain and reboot the node. If the links stay so, replace the machine."
_NO_LINKS = re.compile(r"(?i)not have or support nvlink|all links are inactive")


def _by_gpu(output: str) -> dict[str, str]:
    parts = re.split(r"(?m)^GPU \d+: .*\(UUID: (\S+)\)$", output)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def judge(output: str, gpus: Mapping[str, Reading]) -> tuple[list[Fault], list[str]]:
    """Return the faults, and what was skipped.

    A card's bridge, or a virtual machine that has part of a board, leaves links unused. So only a baseboard's GPUs are
    judged: against each other, and behind an NVSwitch against their full count.
    """
    texts = _by_gpu(output)
    speeds = {uuid: [float(each) for each in re.findall(r"Link \d+: (\d+\.?\d*) GB/s", t)] for uuid, t in texts.items()}
    most = max(map(len, speeds.values()), default=0)
    fastest = max((speed for each in speeds.values() for speed in each), default=0)
    faults, skipped = [], []
    for uuid, reading in gpus.items():
        text, up, board = texts.get(uuid, ""), speeds.get(uuid, []), baseboard(reading.get("product_name", ""))
        if "MIG mode" in text:
            skipped.append("NVLink: a GPU in MIG mode does not show its links.")
        elif board and most and (up or "inactive" in text.lower()):
            wanted = board.links if reading.get("fabric/state") == "Completed" else most
            if len(up) < wanted or min(up) < fastest * 0.9:
                said = f"{len(up)} of {wanted} links are up" + (f", the slowest at {min(up)} GB/s" if up else "")
                faults.append(Fault("gpu-nvlink-degraded", "has NVLinks that are down or slow", _NEXT_STEP, said, uuid))
        elif up:
            skipped.append("NVLink: it is not known how many links this model should have.")
        elif board or (text.strip() and not _NO_LINKS.search(text)):
            skipped.append("NVLink: nvidia-smi shows no link that is up.")
    return faults, skipped
