"""What nvidia-smi prints in a container: `-L`, `-q -x` and `nvlink -s`."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

from lab.gpus import Card, Device
from lab.programs import Process
from lab.programs._shell import answer

_CUDA = {535: "12.2", 550: "12.4", 570: "12.8", 575: "12.9", 580: "13.0", 590: "13.1", 595: "13.2"}
_PCIE_GENERATION = {"volta": 3, "turing": 3, "ampere": 4, "ada-lovelace": 4}
_REASONS = (
    "gpu_idle applications_clocks_setting sw_power_cap hw_slowdown hw_thermal_slowdown hw_power_brake_slowdown "
    "sync_boost sw_thermal_slowdown display_clocks_setting"
)
Tree = dict[str, Any]  # tag: its text, its children, or a list of either for a tag that repeats


def script(process: Process, driver: str) -> str:
    cards = _cards(process.given)
    if lost := [card for card in cards if any(fault.withdrawn for fault in process.faults_of(card))]:
        return answer(255, [f"Unable to determine the device handle for GPU{lost[0].address[4:]}: Unknown Error"])
    xml = report(process, driver)
    if process.fault("smi-output-cut"):
        xml = xml[: len(xml) // 2]
    links = [line for index, card in enumerate(cards) for line in (_title(index, card), *_links(process, card))]
    return f"""case "$*" in
""|-L|--list-gpus) {answer(0, listing(process.given))};;
"-q -x"|"-x -q") {answer(0, xml)};;
"nvlink -s"|"nvlink --status") {answer(0, links)};;
*) {answer(2, ["Invalid combination of input arguments. Please run 'nvidia-smi -h' for help."])};;
esac"""


def listing(given: Sequence[Device]) -> Iterator[str]:
    for index, card in enumerate(_cards(given)):
        yield _title(index, card)
        for number, device in enumerate(_slices(given, card)):
            yield f"  MIG {device.profile:<11} Device {number:2}: (UUID: {device.uuid})"


def report(process: Process, driver: str) -> list[str]:
    branch, cards = int(driver.partition(".")[0]), _cards(process.given)
    cuda = _CUDA[max((known for known in _CUDA if known <= branch), default=535)]
    tree: Tree = {"timestamp": time.asctime(), "driver_version": driver, "cuda_version": cuda}
    tree["attached_gpus"] = len(cards)
    tree |= {f'gpu id="{card.address}"': _gpu(process, card, branch) for card in cards}
    doctype = f'<!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v{13 if branch >= 580 else 12}.dtd">'
    return ['<?xml version="1.0" ?>', doctype, *_xml({"nvidia_smi_log": tree}, "")]


def width_of(process: Process, card: Card) -> int:
    return min([card.width, *(fault.width for fault in process.faults_of(card) if fault.width)])


def _cards(given: Sequence[Device]) -> list[Card]:
    return sorted({device.card for device in given}, key=lambda card: card.index)


def _slices(given: Sequence[Device], card: Card) -> list[Device]:
    return sorted({device for device in given if device.profile and device.card == card}, key=lambda d: d.place)


def _title(index: int, card: Card) -> str:
    return f"GPU {index}: {card.gpu.product} (UUID: {card.uuid})"


def _links(process: Process, card: Card) -> list[str]:
    count, speed = card.nvlinks
    if card.profiles is not None:
        return ["Nvlink queries are not supported for Devices in MIG mode"]
    if not count and card.gpu.family in ("ampere", "hopper") and card.gpu.mig:  # a PCIe card with no bridge fitted
        return ["NVML: Unable to retrieve NVLink information as all links are inActive"]
    up = count - sum(fault.links_down for fault in process.faults_of(card))
    lines = [f"\t Link {link}: {f'{speed} GB/s' if link < up else '<inactive>'}" for link in range(count)]
    return lines or ["Device does not have or support Nvlink"]


def _xml(tree: Tree, indent: str) -> Iterator[str]:
    for tag, held in tree.items():
        end = f"</{tag.partition(' ')[0]}>"
        for value in held if isinstance(held, list) else [held]:
            if isinstance(value, dict):
                yield from (f"{indent}<{tag}>", *_xml(value, indent + "\t"), indent + end)
            else:
                yield f"{indent}<{tag}>{value}{end}"


def _gpu(process: Process, card: Card, branch: int) -> Tree:
    gpu, sliced = card.gpu, card.profiles is not None
    mode = "Enabled" if sliced else "Disabled" if gpu.mig else "N/A"
    slices = [
        {"index": number, "gpu_instance_id": device.place + 1, "compute_instance_id": 0}
        for number, device in enumerate(_slices(process.given, card))
    ]
    action = next((fault.recovery for fault in process.faults_of(card) if fault.recovery), "None")
    reset = {"reset_required": "No" if action == "None" else "Yes", "drain_and_reset_recommended": "No"}
    generation = _PCIE_GENERATION.get(gpu.family, 5)
    switched = card.nvlinks[0] and gpu.family in ("hopper", "blackwell")
    return {
        "product_name": gpu.product,
        "product_brand": "NVIDIA",
        "product_architecture": gpu.family.replace("-", " ").title(),
        "persistence_mode": "Enabled",
        "mig_mode": {"current_mig": mode, "pending_mig": mode},
        "mig_devices": {"mig_device": slices} if slices else "None",
        "serial": card.serial,
        "uuid": card.uuid,
        "minor_number": card.index,
        **({"gpu_recovery_action": action} if branch >= 570 else {"gpu_reset_status": reset}),
        "pci": {
            "pci_bus": f"{card.bus:02X}",
            "pci_device": "00",
            "pci_domain": "0000",
            "pci_device_id": (gpu.device + gpu.vendor).upper(),
            "pci_bus_id": card.address,
            "pci_gpu_link_info": {
                # An idle card without NVLink drops to the first generation.
                "pcie_gen": {"max_link_gen": generation, "current_link_gen": generation if card.nvlinks[0] else 1},
                "link_widths": {"max_link_width": "16x", "current_link_width": f"{width_of(process, card)}x"},
            },
            "replay_counter": 0,
        },
        "clocks_event_reasons": {
            f"clocks_event_reason_{name}": "Active" if name == "gpu_idle" else "Not Active" for name in _REASONS.split()
        },
        "fb_memory_usage": {"total": "Insufficient Permissions" if sliced else f"{gpu.memory_mib} MiB"},
        "compute_mode": "Exclusive_Process" if "nvidia-mps" in process.host else "Default",
        **_memory(process, card, branch),
        "temperature": {"gpu_temp": "34 C"},
        "fabric": {"state": "Completed" if switched else "N/A", "status": "Success" if switched else "N/A"},
    }


def _memory(process: Process, card: Card, branch: int) -> Tree:
    """Before Ampere a GPU retires pages. From Ampere it remaps rows, which MIG hides."""
    old = card.gpu.family in ("volta", "turing")
    bad = int(any(fault.repair_pending for fault in process.faults_of(card)))
    pending, split = "Yes" if bad else "No", branch >= 550 and not old
    sram = ("sram_uncorrectable_parity", "sram_uncorrectable_secded") if split else ("sram_uncorrectable",)
    counts: Tree = dict.fromkeys(("sram_correctable", *sram, "dram_correctable", "dram_uncorrectable"), 0)
    rows: Tree = {"remapped_row_corr": 0, "remapped_row_unc": bad, "remapped_row_pending": pending}

    def pages(count: int) -> Tree:
        return {"retired_count": count if old else "N/A", "retired_pagelist": "" if old else "N/A"}

    return {
        "ecc_mode": {"current_ecc": "Enabled", "pending_ecc": "Enabled"},
        "ecc_errors": {
            "volatile": counts,
            "aggregate": counts | {"dram_uncorrectable": bad} | ({"sram_threshold_exceeded": "No"} if split else {}),
        },
        "retired_pages": {
            "multiple_single_bit_retirement": pages(0),
            "double_bit_retirement": pages(bad),
            **dict.fromkeys(("pending_blacklist", "pending_retirement"), pending if old else "N/A"),
        },
        "remapped_rows": "N/A" if old or card.profiles is not None else rows | {"remapped_row_failure": "No"},
    }
