"""NVIDIA's device plugin, GPU feature discovery and MPS daemon, which read one configuration."""

from collections import Counter
from dataclasses import dataclass, replace

import yaml

from lab.api import Obj
from lab.gpus import STRATEGY, cards_of
from lab.hardware import Gpu
from lab.objects import dig, env_of, labels_of, set_labels
from lab.programs import ONE_EACH, Process, State, exited, running
from lab.programs._volumes import files
from lab.programs.cuda import driver_version

FAULTS = {"plugin-crash": "the device plugin cannot load NVML"}

_GPU = "nvidia.com/gpu"
_LABEL = "nvidia.com/device-plugin.config"
Layouts = list[tuple[Gpu, dict[str, int] | None]]


class Refused(Exception):
    pass


@dataclass(frozen=True)
class Config:
    strategy: str
    sharing: str  # none, time-slicing or mps
    replicas: dict[str, int]
    rename: bool
    one_each: bool = False


def _selected(process: Process) -> tuple[str, str | None]:
    """The key that the config manager picks for this node, and its text; None where there is no such key."""
    manager = next((c for c in process.pod["spec"]["containers"] if c["name"] == "config-manager"), None)
    key = manager and (labels_of(process.node).get(_LABEL) or env_of(manager).get("DEFAULT_CONFIG"))
    if not manager:
        return "", ""
    volume = next(m["name"] for m in manager["volumeMounts"] if m["mountPath"] == "/available-configs")
    available = files(process, volume)
    return (key, available.get(key)) if key else ("", "")


def _config(process: Process) -> Config:
    """Read at start and when the node's label changes. An edit to the ConfigMap is not noticed."""
    key, text = _selected(process)
    if "config" not in process.memory or (key != process.memory["key"] and text is not None):
        process.memory.update(key=key, config=_parse(text or "", process.env.get("MIG_STRATEGY", "")))
    return process.memory["config"]


def _parse(text: str, strategy: str) -> Config:
    try:
        document = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise Refused(f"unable to parse config file: unmarshal error: {' '.join(str(error).split())}") from error
    if dig(document, "version", default="v1") != "v1":
        raise Refused(f"unable to parse config file: unknown version: {document['version']}")
    strategy = strategy or dig(document, "flags", "migStrategy", default="none")
    for key, sharing in (("mps", "mps"), ("timeSlicing", "time-slicing")):
        if resources := dig(document, "sharing", key, "resources"):
            if not all(isinstance(dig(r, "replicas"), int) and r["replicas"] >= 2 and r.get("name") for r in resources):
                raise Refused("unable to parse config file: unmarshal error: number of replicas must be >= 2")
            replicas = {"nvidia.com/" + r["name"].removeprefix("nvidia.com/"): r["replicas"] for r in resources}
            one_each = dig(document, "sharing", key, "failRequestsGreaterThanOne", default=key == "mps")
            return Config(strategy, sharing, replicas, bool(dig(document, "sharing", key, "renameByDefault")), one_each)
    return Config(strategy, "none", {}, False)


def _devices(layouts: Layouts, strategy: str) -> Counter[str]:
    """The devices under each resource name, before sharing."""
    sliced = [layout for _, layout in layouts if layout is not None]
    if strategy == "none" or not sliced:
        return Counter({_GPU: len(layouts)})
    profiles = sum(map(Counter, sliced), Counter[str]())
    if strategy == "mixed":
        named = {f"nvidia.com/mig-{profile.replace('+', '.')}": count for profile, count in profiles.items()}
        return +Counter({_GPU: len(layouts) - len(sliced), **named})
    if len(sliced) < len(layouts):
        raise Refused("all devices on the node must be configured with the same migEnabled value")
    if not all(sliced):
        raise Refused(
            "invalid MIG configuration: at least one device with migEnabled=true was not configured "
            "correctly: device 0 has no MIG devices configured"
        )
    if len(profiles) > 1:
        raise Refused("invalid MIG configuration: more than one MIG device type present on node")
    return Counter({_GPU: profiles.total()})


def _plugin(process: Process) -> State:
    if process.fault("plugin-crash") or not driver_version(process):
        raise Refused("failed to construct NVML resource managers: failed to initialize NVML: ERROR_LIBRARY_NOT_FOUND")
    config, layouts = _config(process), process.hardware.layouts()
    if config.sharing == "mps":
        if config.strategy == "mixed":
            raise Refused("using --mig-strategy=mixed is not supported with MPS")
        if any(layout is not None for _, layout in layouts):
            raise Refused("sharing using MPS is not supported for MIG devices")
        if "nvidia-mps" not in process.host:
            return running("Failed to start plugin: error waiting for MPS daemon: error checking MPS daemon health")
    devices, limited = {}, []
    for name, count in _devices(layouts, config.strategy).items():
        shared = ".shared" if config.rename and name in config.replicas else ""
        devices[name + shared] = count * config.replicas.get(name, 1)
        if config.one_each and name in config.replicas:
            limited.append(name + shared)
    registered = [f"Registered device plugin for '{name}' with Kubelet" for name in devices]
    lines = registered or ["No devices found. Waiting indefinitely."]
    return running(*lines, *_xids(process), devices=devices, provides={ONE_EACH: limited, STRATEGY: config.strategy})


def _xids(process: Process) -> list[str]:
    """The health check's log. The kubelet takes an unhealthy GPU's units out of `allocatable`."""
    log = []
    for fault in process.gpu_faults if process.hardware.layouts() else ():
        if fault.withdrawn:
            uuid = cards_of(process.node)[-1].uuid
            log.append(f"XidCriticalError: Xid={fault.xid} on Device={uuid}; marking device as unhealthy.")
        elif fault.xid:
            event = f"EventType:8 EventData:{fault.xid} GpuInstanceId:4294967295 ComputeInstanceId:4294967295"
            log.append(f"Skipping event {{Device:{{Handle:0x7f3c5a41e158}} {event}}}")
    return log


def _resource_labels(name: str, product: str, count: int, memory: int, config: Config) -> Obj:
    replicas = config.replicas.get(name, 1)
    return {
        f"{name}.product": (product.replace(" ", "-") + ("-SHARED" if replicas > 1 and not config.rename else ""))[:63],
        f"{name}.count": str(count),
        f"{name}.memory": str(memory),
        f"{name}.replicas": str(replicas if count else 0),
        f"{name}.sharing-strategy": config.sharing if replicas > 1 else "none",
    }


def _discovery(process: Process) -> State:
    version, layouts = driver_version(process), process.hardware.layouts()
    if not version or not layouts:
        raise Refused("failed to initialize NVML: ERROR_LIBRARY_NOT_FOUND")
    config, gpu = _config(process), layouts[0][0]
    if config.sharing == "mps" and any(layout is not None for _, layout in layouts):
        raise Refused("failed to check MPS-capable: MPS sharing is not supported for mig devices")
    labels = _resource_labels(_GPU, gpu.product, len(layouts), gpu.memory_mib, config) | {
        f"{_GPU}.family": gpu.family,
        f"{_GPU}.machine": process.hardware.instance_type or "unknown",
        "nvidia.com/cuda.driver-version.full": version,
        "nvidia.com/cuda.driver-version.major": version.partition(".")[0],
        "nvidia.com/mig.capable": str(bool(gpu.mig)).lower(),
        "nvidia.com/mig.strategy": None if config.strategy == "none" else config.strategy,
        "nvidia.com/mps.capable": str(config.sharing == "mps").lower(),
    }
    unshared = replace(config, replicas={})
    if all(layout is not None for _, layout in layouts):  # no whole GPU is left to share
        labels |= _resource_labels(_GPU, gpu.product, len(layouts), gpu.memory_mib, unshared) | {
            f"{_GPU}.replicas": "0"
        }
    try:
        devices = _devices(layouts, config.strategy)
    except Refused:
        labels |= _resource_labels(_GPU, f"{gpu.product}-MIG-INVALID", 0, 0, unshared) | {
            f"{_GPU}.sharing-strategy": ""
        }
    else:
        for profile in {p for _, layout in layouts for p in layout or {}} if config.strategy != "none" else ():
            written = profile.replace("+", ".")
            name = _GPU if config.strategy == "single" else f"nvidia.com/mig-{written}"
            memory = int(profile.split(".")[1].partition("gb")[0]) * 1024 - 256
            labels |= _resource_labels(name, f"{gpu.product}-MIG-{written}", devices[name], memory, config)
    stale = dict.fromkeys(name for name in labels_of(process.node) if name.startswith("nvidia.com/mig-"))
    set_labels(process.kube, process.node, stale | labels, "nfd-master")
    return running("Creating Labels", "Sleeping for 60000000000")


def _mps(process: Process) -> State:
    if max(_config(process).replicas.values(), default=0) > 48:
        raise Refused("invalid MPS configuration: invalid device maximum allowed replicas exceeded")
    return running("Starting MPS daemon", provides={"nvidia-mps": True})


def _config_manager(process: Process) -> State:
    key, text = _selected(process)
    if text is None and process.memory.get("key") != key:
        return exited(1, f"specified config {key} does not exist")
    process.memory["key"] = key
    log = f"Successfully updated to config: {key}"
    return exited(0, log) if process.name.endswith("-init") else running(log)


_CONTAINERS = {
    "nvidia-device-plugin": _plugin,
    "gpu-feature-discovery": _discovery,
    "mps-control-daemon-ctr": _mps,
    "config-manager": _config_manager,
    "config-manager-init": _config_manager,
}


def run(process: Process) -> State | None:
    if process.name not in _CONTAINERS or process.image_name != "k8s-device-plugin":
        return None
    try:
        return _CONTAINERS[process.name](process)
    except Refused as refusal:
        return exited(1, "Loading configuration.", f"error starting plugins: {refusal}")
