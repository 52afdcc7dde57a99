"""The GPU Operator's pod under the faults of OLM's installer."""

from lab.programs import Process, State, running, waiting


def run(process: Process) -> State | None:
    if process.name != "gpu-operator":
        return None
    if process.fault("operator-slow"):
        return waiting("ContainerCreating")
    if process.fault("csv-failed"):
        return running('{"level":"info","msg":"starting manager"}', ready=False)
    return None
