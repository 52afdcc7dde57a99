"""NVIDIA's nccl-tests over TCPX: the scripts, the two-node JobSet, and what its output says."""

import re
import shlex
from dataclasses import dataclass

from ...model.kinds import CONFIG_MAP
from ...model.labels import GPU, PROOF, ours
from ...model.objects import Obj, dig
from ...model.pods import with_containers
from .tcpx import GPUS, Tcpx

SCRIPTS = "nccl-configmap"
CONTAINER = "nccl-test"
LABELS = {PROOF: "nccl"}
NODES = 2
_DEADLINE_SECONDS = 1800  # a killed run's job never holds the GPUs for longer
# The ranks and the sidecar poll on cores all over the node, so any CPU limit below its 208 would slow the test.
_REQUESTS = {"cpu": "1", "memory": "4Gi"}
_LIMITS = {"cpu": "208", "memory": "256Gi"}

# The two helpers, the host files that they write and sshd's port are those of Google's image.
_BENCHMARK = """\
#!/bin/bash
# Usage: {name} HOST...  Each host is a pod that holds a whole node and runs sshd.
set -euo pipefail
cd /scripts
./init_ssh.sh "$@"
./gen_hostfiles.sh "$@"
exec mpirun --allow-run-as-root -np $(({gpus} * $#)) --hostfile "hostfiles$#/hostfile{gpus}" \\
  --mca btl tcp,self --mca btl_tcp_if_include eth0 --mca orte_keep_fqdn_hostnames 1 \\
{settings}  taskset -c 0-7,52-59,104-111,156-163 \\
  /third_party/nccl-tests-mpi/build/{program} -b 1M -e 8G -f 2 -g 1 -w 5 -n 20 -c 1
"""
# NCCL names its network only at this level, among thousands of lines that would push it out of the log's tail.
_DEBUG = {"NCCL_DEBUG": "INFO", "NCCL_DEBUG_SUBSYS": "INIT"}
_RANK = """\
set -euo pipefail
service ssh restart
answers() { ssh -p 222 -o StrictHostKeyChecking=no -o ConnectTimeout=10 "$1" true 2>/dev/null; }
for host in "$@"; do
  until answers "$host"; do sleep 2; done
done
if [ "$JOB_COMPLETION_INDEX" = 0 ]; then
  /configs/allreduce.sh "$@" | sed '/NCCL INFO/{/Using network/!d;}'
  exit
fi
while answers "$1" || { sleep 5; answers "$1"; }; do sleep 5; done
"""


def scripts(tcpx: Tcpx, namespace: str) -> Obj:
    settings = "".join(f"  -x {shlex.quote(f'{name}={value}')} \\\n" for name, value in tcpx.environment.items())
    programs = {"allreduce.sh": "all_reduce_perf", "allgather.sh": "all_gather_perf"}
    data = {
        name: _BENCHMARK.format(name=name, gpus=GPUS, settings=settings, program=program)
        for name, program in programs.items()
    }
    return CONFIG_MAP.new(SCRIPTS, namespace, ours(), data=data)


def rank_template(tcpx: Tcpx, name: str, pool: str) -> Obj:
    """Return a rank's plain pod template. The caller adds TCPX to it, as for any user's job."""
    hosts = [f"{name}-rank-0-{index}.{name}" for index in range(NODES)]
    container = {
        "name": CONTAINER,
        "image": tcpx.plugin_image,
        "command": ["bash", "-c", _RANK, "rank", *hosts],
        # for the launcher's own ranks
        "env": [{"name": variable, "value": value} for variable, value in _DEBUG.items()],
        "resources": {"limits": {GPU: str(GPUS)}},
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "volumeMounts": [{"name": "scripts", "mountPath": "/configs"}, {"name": "shm", "mountPath": "/dev/shm"}],
    }
    spec = {
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "terminationGracePeriodSeconds": 1,
        "containers": [container],
        "volumes": [
            {"name": "scripts", "configMap": {"name": SCRIPTS, "defaultMode": 0o755}},
            {"name": "shm", "emptyDir": {"medium": "Memory"}},
        ],
    }
    return {"metadata": {"labels": {**ours(pool), **LABELS}}, "spec": spec}


def with_cpu_and_memory(template: Obj) -> Obj:
    """Return the template with requests and limits on every container, as a namespace's quota may demand."""

    def sized(container: Obj) -> Obj:
        limits = {**_LIMITS, **dig(container, "resources", "limits", default={})}
        return {**container, "resources": {"requests": _REQUESTS, "limits": limits}}

    return {**template, "spec": with_containers(template["spec"], sized)}


def job_set_spec(template: Obj) -> Obj:
    job = {
        "parallelism": NODES,
        "completions": NODES,
        "completionMode": "Indexed",
        "backoffLimit": 0,
        "activeDeadlineSeconds": _DEADLINE_SECONDS,
        "template": template,
    }
    return {"network": {"enableDNSHostnames": True}, "replicatedJobs": [{"name": "rank", "template": {"spec": job}}]}


@dataclass(frozen=True)
class Bandwidth:
    """Bus bandwidth, in GB/s."""

    average: float  # over the message sizes
    peak: float


def networks(log: str) -> list[str]:
    """Return the networks that the ranks chose. Without its TCPX plugin NCCL takes `Socket`, and still passes."""
    return sorted(set(re.findall(r"NCCL INFO Using network (\w+)", log)))


def is_tcpx(network: str) -> bool:
    return network.partition("_")[0] == "GPUDirectTCPX"


def bandwidth(log: str) -> Bandwidth | None:
    """Return the test's bandwidth, or None unless it finished with no wrong value.

    Each half of a result row ends in busbw and #wrong.
    """
    average = re.search(r"(?m)^# Avg bus bandwidth\s*:\s*(\d+(?:\.\d+)?)", log)
    rows = re.findall(r"(?m)^\s*\d+\s+\d+\s+\w+\s+\w+\s+-?\d+" + r"\s+\S+\s+\S+\s+(\d+\.\d+)\s+\S+" * 2, log)
    if not (average and rows and re.search(r"(?m)^# Out of bounds values\s*:\s*0 OK", log)):
        return None
    return Bandwidth(float(average[1]), max(float(value) for row in rows for value in row))
