"""Habana's device plugin, which a user installs to schedule on the Gaudi accelerators of a dl1 node."""

from lab.hardware import GPUS
from lab.programs import Process, State, running

IMAGE = "vault.habana.ai/docker-k8s-device-plugin/docker-k8s-device-plugin:latest"


def run(process: Process) -> State | None:
    if process.image_name != "docker-k8s-device-plugin":
        return None
    count = process.hardware.gpus.count(GPUS["GAUDI"])
    return running(devices={"habana.ai/gaudi": count} if count else None)
