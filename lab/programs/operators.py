"""How the GPU Operator's and NFD's own pods fail."""

import yaml

from lab.programs import Process, State, exited, running
from lab.standins.nfd_master import is_worker, pci_settings

FAULTS = {
    "operator-crash": "the GPU Operator's pod crashes as it starts",
    "nfd-crash": "NFD's workers crash, so new nodes get no labels",
}


def run(process: Process) -> State | None:
    if process.name == "gpu-operator" and process.fault("operator-crash"):
        return exited(
            1,
            '{"level":"info","msg":"starting manager"}',
            '{"level":"error","logger":"setup","msg":"problem running manager","error":"failed to wait for '
            'clusterpolicy-controller caches to sync: timed out waiting for cache to be synced"}',
        )
    if not is_worker(process.container):
        return None
    if process.fault("nfd-crash"):
        return exited(2, "flag provided but not defined: -feature-gates", "Usage of nfd-worker:")
    try:
        pci_settings(process.memory.setdefault("config", "".join(process.config_map("nfd-worker-config").values())))
    except yaml.YAMLError as error:
        return exited(1, f'"error while running" err="failed to parse config file: {" ".join(str(error).split())}"')
    return running('"starting feature discovery..."', '"feature discovery completed"')
