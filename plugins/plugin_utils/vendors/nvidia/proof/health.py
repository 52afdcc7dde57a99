"""Judges one GPU's health from its element of `nvidia-smi -q -x`."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element, ParseError, fromstring

from ....core.proofs.results import Fault
from ....hardware.links import least_lanes

_NO_VALUE = re.compile(r"\[?(N/A|Not Supported|Insufficient Permissions|.*deprecated)\]?|")
_BROKEN = re.compile(r"\[?(GPU is lost|GPU requires reset)\]?")
_RESET = "Drain the node, and reset the GPU or reboot. If the fault returns, replace the GPU or the machine."
_REPLACE = "Replace the GPU, or in a cloud the machine."
_MOST_REMAPPED_ROWS = 512


class Unreadable(ValueError):
    """The output is cut off, or of a form that is not known. The text says which."""


def _is(sound: str, *bad: str) -> Callable[[str], bool]:
    def is_bad(value: str) -> bool:
        if value != sound and bad and value not in bad:
            raise ValueError(value)
        return value != sound

    return is_bad


def _above(most: int) -> Callable[[str], bool]:
    return lambda value: int(value) > most


@dataclass(frozen=True)
class Check:
    subject: str
    fault: Fault
    fields: dict[str, Callable[[str], bool]]  # a pattern for elements' paths, and whether a value is bad
    passing: bool = False  # a sound GPU can show it for a moment, so it counts only if every reading has it
    optional: bool = False  # a GPU with no value has no such part, so nothing was skipped


_YES, _ACTIVE = _is("No", "Yes"), _is("Not Active", "Active")
CHECKS = (
    Check(
        "ECC errors",
        Fault("gpu-ecc-errors", "has uncorrectable memory errors", _RESET),
        {
            r"ecc_errors/volatile/(\w+_uncorrectable\w*|double_bit/total)": _above(0),
            r"ecc_errors/(aggregate/sram_threshold_exceeded|unrepairable_memory)": _YES,
        },
    ),
    Check(
        "Pending row remaps",
        Fault("gpu-remap-pending", "has faulty memory that only a reset takes out of use", _RESET),
        {r"remapped_rows/remapped_row_pending|retired_pages/pending_(retirement|blacklist)": _YES},
    ),
    Check(
        "Pending repairs",
        Fault("gpu-remap-pending", "has faulty memory that only a reset takes out of use", _RESET),
        {r"ecc_errors/\w+_repair_pending": _YES},
        optional=True,
    ),
    Check(
        "Failed row remaps",
        Fault("gpu-remap-failed", "cannot take any more faulty memory out of use", _REPLACE),
        {"remapped_rows/remapped_row_failure": _YES, "remapped_rows/remapped_row_unc": _above(_MOST_REMAPPED_ROWS)},
        optional=True,
    ),
    Check(
        "The recovery action",
        Fault("gpu-needs-reset", "needs a reset or a reboot, its driver says", _RESET),
        {"gpu_recovery_action": _is("None"), r"gpu_reset_status/\w+": _YES},
    ),
    Check(
        "Throttling",
        Fault("gpu-throttled", "is slowed down by heat or its power supply", "Have its cooling and power checked."),
        {r"clocks_\w+_reasons/\w+_reason_(hw_\w*slowdown|sw_thermal_slowdown)": _ACTIVE},
        passing=True,
    ),
    Check(
        "The NVLink fabric",
        Fault("gpu-fabric-failed", "has not joined the NVLink fabric", "Read the fabric manager's log, and reboot."),
        {
            "fabric/state": _is("Completed"),
            "fabric/status": _is("Success"),
            "fabric/health/summary": lambda value: value == "Unhealthy",
        },
        optional=True,
    ),
)
_WIDTH = "pci/pci_gpu_link_info/link_widths/current_link_width"
_NARROW = Fault(
    "gpu-pcie-narrow",
    "has fewer PCIe lanes than its model should",
    "Have the GPU reseated, or replace the machine. If its slot is narrow by design, list this id in "
    "gpuready_verify.ignore.",
)
Reading = dict[str, str]  # one GPU's values, by their elements' paths


def _leaves(element: Element, above: str = "") -> Iterator[tuple[str, str]]:
    for child in element:
        if len(child):
            yield from _leaves(child, f"{above}{child.tag}/")
        else:
            yield f"{above}{child.tag}", (child.text or "").strip()


def readings(output: str) -> dict[str, Reading]:
    """Return each GPU's values, by its UUID. A warning may stand before or after the document."""
    document = re.search(r"<nvidia_smi_log>.*</nvidia_smi_log>", output, re.S)
    if document is None:
        raise Unreadable("is cut off" if "<nvidia_smi_log>" in output else "is not the XML that was asked for")
    try:
        gpus = [dict(_leaves(gpu)) for gpu in fromstring(document[0]).findall("gpu")]
    except (ParseError, RecursionError) as problem:
        raise Unreadable(f"is not well-formed XML ({problem})") from problem
    return {gpu.get("uuid", ""): gpu for gpu in gpus}


def _bad_values(check: Check, reading: Reading) -> list[str] | None:
    """Return the values that fail a check, or None if the GPU gives none."""
    known, bad = False, []
    for pattern, is_bad in check.fields.items():
        for path in filter(re.compile(pattern).fullmatch, reading):
            if _NO_VALUE.fullmatch(value := reading[path]):
                continue
            known = True
            try:
                bad += [f"{path}: {value}"] if is_bad(value) else []
            except ValueError as problem:
                raise Unreadable(f"has the unknown value {value[:40]!r} for {path}") from problem
    return bad if known else None


def _checks_for(reading: Reading) -> Iterator[Check]:
    yield from CHECKS
    least = least_lanes(reading.get("product_name", ""), reading.get("pci/pci_device_id", ""))
    fields = {_WIDTH: lambda value: int(value.removesuffix("x")) < least} if least else {}
    yield Check("The PCIe width", replace(_NARROW, evidence=f"the floor is {least}x"), fields, passing=True)


def judge(uuid: str, over_time: list[Reading]) -> tuple[list[Fault], list[str]]:
    """Return a GPU's faults, and the checks for which it gives no value. The last reading counts."""
    last = over_time[-1]
    for path, value in last.items():
        if _BROKEN.fullmatch(value):
            return [Fault("gpu-needs-reset", "no longer answers its driver", _RESET, f"{path}: {value}", uuid)], []
    faults, unknown, made = [], [], 0
    for check in _checks_for(last):
        bad = _bad_values(check, last)
        made += bad is not None
        if bad is None and not check.optional:
            reason = "nvidia-smi gives no value" if check.fields else "no floor is known for this model"
            unknown.append(f"{check.subject}: {reason}.")
        elif bad and not (check.passing and not all(_bad_values(check, each) for each in over_time)):
            evidence = ", ".join(filter(None, (*bad, check.fault.evidence)))
            faults.append(replace(check.fault, evidence=evidence, device=uuid))
    if not made and not any(path.startswith(("ecc_errors", "clocks_")) for path in last):
        raise Unreadable("has none of the fields that show a GPU's health")
    return faults, unknown
