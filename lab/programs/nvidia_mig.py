"""NVIDIA's MIG manager. It acts when it starts and when the node's label changes, never on an edit to its ConfigMap."""

import functools
import json
from collections.abc import Iterable
from dataclasses import replace

import yaml

from lab.api import Obj
from lab.hardware import GPUS, Gpu, Hardware, mig_fits
from lab.objects import dig, labels_of, set_labels
from lab.programs import Process, State, gpu_pods, running
from lab.programs._volumes import files
from lab.programs.nvidia_driver_manager import CLIENTS, restart

FAULTS = {"mig-needs-reboot": "MIG mode changes only with a reboot; removing the fault is that reboot"}
DELAYS = {"mig-apply": 0.3, "reboot": 0.5, "config-map-sync": 0.0}

_STATE = "nvidia.com/mig.config.state"
_KEYS = {"devices", "mig-enabled", "mig-devices", "device-filter"}
_IDLE = "level=info msg=\"Waiting for change to 'nvidia.com/mig.config' label\""
Layout = dict[str, int] | None


class Failed(Exception):
    """A step failed. Its arguments are the log lines, which end with the fatal one."""


class Invalid(Exception):
    """The configuration failed its check, before any step."""


def _line(level: str, message: str) -> str:
    return f"level={level} msg={json.dumps(message)}"


def _failed(problem: str, *before: str) -> Failed:
    return Failed(*before, _line("fatal", f"Error applying MIG configuration with hooks: {problem}"))


def _pci_id(gpu: Gpu) -> int:
    return int(gpu.device + gpu.vendor, 16)


@functools.cache
def default_config() -> str:
    configs: dict[str, list[Obj]] = {
        "all-disabled": [{"devices": "all", "mig-enabled": False}],
        "all-enabled": [{"devices": "all", "mig-enabled": True, "mig-devices": {}}],
    }
    for gpu in GPUS.values():
        names = gpu.mig.split()
        layouts = {f"all-{name}": {name: max(n for n in range(1, 8) if mig_fits(gpu, {name: n}))} for name in names}
        if len(names) > 2:
            layouts["all-balanced"] = {names[0]: 2, **dict.fromkeys(names[2:4] if len(names) == 6 else names[1:2], 1)}
        for name, layout in layouts.items():
            entry = {"device-filter": [f"0x{_pci_id(gpu):08X}"], "devices": "all", "mig-enabled": True}
            configs.setdefault(name, []).append({**entry, "mig-devices": layout})
    return yaml.safe_dump({"version": "v1", "mig-configs": configs})


def _entries(text: str, selected: str) -> list[Obj]:
    """One named config. A fault in any other spoils the whole file."""
    try:
        document = yaml.load(text, yaml.CSafeLoader)
    except yaml.YAMLError as error:
        raise Invalid(f"Error parsing config file: {' '.join(str(error).split())}") from error
    configs = dig(document, "mig-configs", default={})
    if dig(document, "version") != "v1" or not all(isinstance(found, list) and found for found in configs.values()):
        raise Invalid("Error parsing config file: unknown version, or a config with no entries")
    for entry in (entry for found in configs.values() for entry in found):
        devices = entry.get("mig-devices")
        rules = {
            f"unexpected field: {min(entry.keys() - _KEYS, default='')}": entry.keys() - _KEYS,
            "missing required field": not {"devices", "mig-enabled"} <= entry.keys(),
            "missing required field 'mig-devices' when 'mig-enabled' is true": entry.get("mig-enabled")
            and devices is None,
            "MIG devices included when 'mig-enabled' is false": not entry.get("mig-enabled") and devices,
            "all counts for all MigProfiles are 0": devices and not any(devices.values()),
        }
        if problem := next((message for message, broken in rules.items() if broken), None):
            raise Invalid(f"Error parsing config file: {problem}")
    if selected not in configs:
        raise Invalid(f"Error selecting MIG config: selected mig-config not present: {selected}")
    return configs[selected]


def _wanted(hardware: Hardware, entries: list[Obj]) -> list[Layout]:
    layouts = []
    for index, (gpu, layout) in enumerate(hardware.layouts()):
        for entry in entries:
            only = entry.get("device-filter") or []
            ids = [int(str(one), 0) for one in (only if isinstance(only, list) else [only])]
            if (not ids or _pci_id(gpu) in ids) and (entry["devices"] == "all" or index in entry["devices"]):
                layout = {k: n for k, n in entry["mig-devices"].items() if n} if entry["mig-enabled"] else None
        layouts.append(layout)
    return layouts


def _checks(mode_changes: bool) -> list[str]:
    """What comes before every change. These fatal lines are answers to questions, and no failures."""
    differs = _line("fatal", "Assertion failure: selected configuration not currently applied")
    return [
        _line("info", "Checking if the selected MIG config is currently applied or not"),
        differs,
        _line("info", "Checking if the MIG mode setting in the selected config is currently applied or not"),
        _line("info", "If the state is 'rebooting', we expect this to always return true"),
        differs if mode_changes else "Selected MIG mode settings from configuration currently applied",
        _line(
            "info",
            "Applying the MIG mode change from the selected config to the node (and double checking it took effect)",
        ),
        _line("info", "If the -r option was passed, the node will be automatically rebooted if this is not successful"),
    ]


def _set_layouts(process: Process, layouts: Iterable[Layout]) -> None:
    hardware = replace(process.hardware, mig=tuple(layouts))
    process.kube.patch(process.node, {"metadata": {"annotations": hardware.annotation()}})


def _change_mode_by_reboot(process: Process, wanted: list[Layout]) -> str:
    refusal = _line("error", "\nResetting GPU 00000000:10:1C.0 is not supported.\n")
    failure = _failed("error resetting all GPUs: exit status 3", _line("debug", "Resetting all GPUs..."), refusal)
    if process.env.get("WITH_REBOOT") != "true":
        process.memory["until-reboot"] = True
        raise failure
    process.memory["log"] += [*failure.args, _line("info", "Rebooting the node...")]
    _set_layouts(process, (None if layout is None else {} for layout in wanted))
    process.boot["reboot"] = True
    return "rebooting"


def _apply(process: Process, selected: str) -> str:
    """Take the next step, and return the state to show."""
    hardware, memory = process.hardware, process.memory
    now = [layout for _, layout in hardware.layouts()]
    wanted = _wanted(hardware, _entries(files(process, "mig-parted-config").get("config.yaml", ""), selected))
    if wanted == now:
        return "success"
    mode_changes = [x is None for x in now] != [x is None for x in wanted]
    if memory.get("checked") != memory["turn"]:
        memory.update(checked=memory["turn"], log=memory["log"] + _checks(mode_changes))
    if not process.elapsed("mig-apply", memory["turn"]):
        return "pending"
    if gpu_pods(process.neighbours):
        raise _failed("error clearing MigConfig: In use by another client")
    if mode_changes and process.fault("mig-needs-reboot"):
        return _change_mode_by_reboot(process, wanted)
    fits = [not x or mig_fits(gpu, x) for (gpu, _), x in zip(hardware.layouts(), wanted, strict=True)]
    _set_layouts(process, (layout if ok else {} for layout, ok in zip(wanted, fits, strict=True)))  # mode comes first
    restart(process, CLIENTS)
    if not all(fits):
        raise _failed("error setting MIGConfig: error attempting multiple config orderings: all orderings failed")
    return "success"


def _step(process: Process) -> None:
    memory, causes = process.memory, []
    try:
        state = _apply(process, memory["selected"])
        outcome = _line("info", f"Successfully updated to MIG config: {memory['selected']}")
    except Invalid as problem:
        state, causes = "failed", [_line("fatal", str(problem))]
        outcome = _line("error", "Error: failed to validate MIG configuration: exit status 1")
    except Failed as failure:
        state, causes = "failed", list(failure.args)
        outcome = _line("error", "Error: failed to apply MIG configuration: exit status 1")
    set_labels(process.kube, process.node, {_STATE: state}, "nvidia-mig-manager")
    memory["busy"] = state == "pending"
    if state in ("success", "failed"):
        memory["log"] += [*causes, _line("info", f"Changing the '{_STATE}' node label to '{state}'\n"), outcome, _IDLE]


def run(process: Process) -> State | None:
    if process.name != "nvidia-mig-manager":
        return None
    memory, selected = process.memory, labels_of(process.node).get("nvidia.com/mig.config")
    files(process, "mig-parted-config")
    memory.setdefault("log", [_IDLE])
    rebooted = not process.fault("mig-needs-reboot") and memory.pop("until-reboot", False)
    if selected and (selected != memory.get("selected") or rebooted):
        memory.update(selected=selected, turn=memory.get("turn", 0) + 1, busy=True)
        memory["log"].append(_line("info", f"Updating to MIG config: {selected}"))
    if memory.get("busy"):
        _step(process)
    return running(*memory["log"])
