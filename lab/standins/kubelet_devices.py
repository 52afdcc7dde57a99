"""Which NVIDIA devices a container is given, as the kubelet and the device plugin choose them."""

import random
from collections import Counter
from collections.abc import Iterable

from lab.api import Obj
from lab.gpus import Device, devices_behind
from lab.objects import labels_of
from lab.programs import devices_of


def count_of(quantity: str) -> int:
    return int(quantity.replace("k", "000"))


def allocate(pod: Obj, node: Obj, host: Obj, held: Iterable[Device], withdrawn: bool) -> dict[str, tuple[Device, ...]]:
    """Each container's devices, one entry for each unit. `withdrawn` says that the last GPU is unhealthy."""
    used, given = Counter(device.uuid for device in held), {}
    inits = pod["spec"].get("initContainers", [])
    for container in inits + pod["spec"]["containers"]:
        lent = container in inits and "restartPolicy" not in container  # later containers may have its devices
        taken, own = used.copy() if lent else used, list[Device]()
        chance = random.Random(pod["metadata"]["uid"] + container["name"])
        for resource, count in devices_of(container).items():
            devices = devices_behind(node, resource, host)
            healthy = [device for device in devices if not (withdrawn and device.card.last)]
            for _ in range(count if healthy else 0):
                shares = count_of(node["status"]["capacity"].get(resource, "0")) // len(devices)
                if shares > 1 and "cloud.google.com/gke-gpu-sharing-strategy" in labels_of(node):
                    own.append(chance.choice([d for d in healthy for _ in range(shares - taken[d.uuid])] or healthy))
                else:
                    own.append(min(healthy, key=lambda device: taken[device.uuid]))
                taken[own[-1].uuid] += 1
        given[container["name"]] = tuple(own)
    return given


def held_by(pod: Obj, given: dict[str, tuple[Device, ...]]) -> list[Device]:
    """A pod keeps its containers' devices until all of them have ended."""
    sidecars = [container for container in pod["spec"].get("initContainers", []) if "restartPolicy" in container]
    return [device for container in sidecars + pod["spec"]["containers"] for device in given.get(container["name"], ())]


def healthy_units(node: Obj, host: Obj, resource: str, units: int) -> int:
    """How many of a resource's units are left without the node's last GPU."""
    devices = devices_behind(node, resource, host)
    return units * sum(not device.card.last for device in devices) // len(devices) if devices else units
