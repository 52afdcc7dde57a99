"""A multi-node run of NVIDIA/nccl-tests in Google's TCPX image. The bandwidth is made up.

The container's script is read, never run: its command, and the mounted ConfigMap files that it names. So the lab
checks syntax and interfaces, and cannot see a mistake of logic, such as a misspelt host name.

- Every pod starts sshd, on port 222: `/scripts/container_entry.sh daemon`, `service ssh restart` or `sshd`.
- A launcher runs `/scripts/init_ssh.sh HOSTS` and `/scripts/gen_hostfiles.sh HOSTS`, and then
  `run-nccl.sh BENCHMARK LIBRARIES 8 INTERFACES MIN MAX HOSTS` or `/scripts/run-allgather.sh`. Or it runs `mpirun` on
  `/third_party/nccl-tests-mpi/build/BENCHMARK` itself.
- Of the pods in one JobSet or Job, the first launcher by index prints the results and exits, once all are running,
  on two nodes or more, with DNS names. The others exit after it if their script waits in a loop, and else run on.
- As in Google's `run-nccl.sh`, `| tee` without `pipefail` turns a failure into exit status 0.
- Without the plugin NCCL uses sockets, and the test passes. With NCCL_DEBUG=INFO each rank says which network it uses.
"""

import re
import subprocess

from lab.api import Obj
from lab.objects import deleting, dig, labels_of, name_of, owner_of, selects
from lab.programs import Process, State, exited, running

IMAGE = "nccl-plugin-gpudirecttcpx-dev"
_IN_IMAGE = {"container_entry.sh", "init_ssh.sh", "gen_hostfiles.sh", "run-allgather.sh", "run-nccl.sh"}
_IN_IMAGE |= {"unix_client_prefix_selection.sh"}
_BENCHMARK = r"(all_reduce|all_gather|reduce_scatter)_perf|run-allgather\.sh"
_SSHD = r"container_entry\.sh daemon|service ssh (re)?start|\bsshd\b"
_SIZE = r"(\d+[KMG])"
_TCPX, _SOCKET = "GPUDirectTCPX_v7", "Socket"
_PEAK, _SLOW_PEAK, _LATENCY = 75e9, 4e9, 950e-6


def run(process: Process, problem: str, plugin: bool) -> State:
    """`problem` is what would stop this pod's own ranks, and `plugin` whether they can load the TCPX plugin."""
    script, files = _script(process, process.pod)
    if "fault" not in process.memory:
        process.memory["fault"] = _script_fault(process, script, files)
    if process.memory["fault"]:
        return process.memory["fault"]
    pods = _pods(process)
    head = next((pod for pod in pods if re.search(_BENCHMARK, _script(process, pod)[0])), None)
    if head is None:
        return running()
    if name_of(head) != name_of(process.pod):
        if problem:
            return exited(1, f"{name_of(process.pod)}: {problem}")
        waits = re.search(r"\b(while|until)\b", script) and not re.search(r"sleep inf|tail -f /dev/null", script)
        return exited(0) if waits and _ended(head) is not None else running()
    if not problem and any(_ended(pod) or _crashed(pod) for pod in pods):
        problem = "NCCL WARN NET/GPUDirectTCPX: a rank or its receive datapath manager has failed"
    problem = problem or _launch_problem(process, script)
    networks = [_TCPX, _SOCKET] if plugin else [_SOCKET]
    network = _setting(process, script, "NCCL_NET") or networks[0]
    if network.lower() not in map(str.lower, networks):
        problem = problem or f"NCCL WARN Error: network {network} not found."
    if problem:
        hidden = re.search(r"\|\s*tee\b", script) and "pipefail" not in script
        return exited(0 if hidden else 1, f"{name_of(head)}: {problem}", f" .. {name_of(head)} pid 166: Test failure")
    if len({pod["spec"].get("nodeName") for pod in pods}) < 2 or not all(_reachable(process, pod) for pod in pods):
        return running("ssh: connect to host port 222: Connection refused")
    if not process.elapsed("nccl"):
        return running()
    fast = network.lower() == _TCPX.lower() and not process.fault("slow-nccl")
    debug = _debug_lines(process, script, pods, network)
    return exited(0, *_report(script, pods, _PEAK if fast else _SLOW_PEAK, debug))


def _setting(process: Process, script: str, name: str) -> str:
    """A variable's value for the ranks: the last that the script gives it, or else the container's."""
    given = re.findall(rf"\b{name}=[\"']?([\w,^/.%-]*)", script)
    return given[-1] if given else process.env.get(name, "")


def _debug_lines(process: Process, script: str, pods: list[Obj], network: str) -> list[str]:
    level = _setting(process, script, "NCCL_DEBUG").upper()
    subsystems = _setting(process, script, "NCCL_DEBUG_SUBSYS").upper() or "INIT"
    shown = bool({"INIT", "ALL"} & set(subsystems.lstrip("^").split(","))) != subsystems.startswith("^")
    if level not in ("INFO", "TRACE") or not shown or _setting(process, script, "NCCL_DEBUG_FILE"):
        return []
    return [
        f"{name_of(pod)}:{166 + gpu}:{230 + gpu} [{gpu}] NCCL INFO {text}"
        for text in (f"Using network {network}", "Connected all rings", "Connected all trees")
        for pod in pods
        for gpu in range(8)
    ]


def _container(pod: Obj) -> Obj:
    return next((container for container in pod["spec"]["containers"] if f"/{IMAGE}:" in container["image"]), {})


def _statuses(pod: Obj) -> list[Obj]:
    return [*pod["status"].get("initContainerStatuses", []), *pod["status"].get("containerStatuses", [])]


def _ended(pod: Obj) -> int | None:
    states = [status["state"] for status in _statuses(pod) if status["name"] == _container(pod)["name"]]
    return dig(next(iter(states), {}), "terminated", "exitCode")


def _crashed(pod: Obj) -> bool:
    return any(
        dig(status, "state", "terminated", "exitCode")
        or dig(status, "state", "waiting", "reason") == "CrashLoopBackOff"
        for status in _statuses(pod)
    )


def _pods(process: Process) -> list[Obj]:
    """The pods of this run, first rank first. Bare pods of one namespace count as one run."""

    def run_of(pod: Obj) -> object:
        labels = labels_of(pod)
        jobset = [labels.get(f"jobset.sigs.k8s.io/{key}") for key in ("jobset-uid", "restart-attempt")]
        return jobset if jobset[0] else owner_of(pod).get("uid")

    def rank(pod: Obj) -> list[int]:
        keys = ("jobset.sigs.k8s.io/job-index", "batch.kubernetes.io/job-completion-index")
        return [int(labels_of(pod).get(key, 0)) for key in keys]

    pods = process.kube.items("v1", "Pod", process.namespace)
    return sorted((p for p in pods if _container(p) and not deleting(p) and run_of(p) == run_of(process.pod)), key=rank)


def _script(process: Process, pod: Obj) -> tuple[str, dict[str, tuple[str, bool]]]:
    """All that a pod's test container would run, less comments; and each mounted file, with whether it can be run."""
    container = _container(pod) or process.container
    volumes = {
        volume["name"]: volume["configMap"] for volume in pod["spec"].get("volumes", []) if "configMap" in volume
    }
    files = {
        f"{mount['mountPath'].rstrip('/')}/{name}": (text, bool(source["defaultMode"] & 0o100))
        for mount in container.get("volumeMounts", [])
        if (source := volumes.get(mount["name"]))
        for name, text in dig(
            process.kube.get("v1", "ConfigMap", source["name"], process.namespace), "data", default={}
        ).items()
    }
    script = " ".join([*container.get("command", []), *container.get("args", [])])
    for _ in files:
        named = [text for path, (text, _) in files.items() if path.rpartition("/")[2] in script and text not in script]
        script = "\n".join([script, *named])
    return re.sub(r"(?m)^\s*#.*$", "", script), files


def _script_fault(process: Process, script: str, files: dict[str, tuple[str, bool]]) -> State | None:
    words = [*process.container.get("command", []), *process.container.get("args", [])]
    inline = [words[index + 1] for index, word in enumerate(words[:-1]) if re.fullmatch(r"-\w*c", word)]
    for text in [*inline, *(text for path, (text, _) in files.items() if path.endswith(".sh"))]:
        parsed = subprocess.run(["bash", "-n"], input=text, capture_output=True, text=True, check=False)
        if parsed.returncode:
            return exited(2, *parsed.stderr.splitlines())
    copied = {path.rpartition("/")[2] for path in files} if re.search(r"\bcp\b", script) else set()
    for path in re.findall(r"(?<![\w/}])/(?:scripts|configs)/[\w.-]+\.sh", script):
        if path not in files and path.removeprefix("/scripts/") not in _IN_IMAGE | copied:
            return exited(127, f"bash: {path}: No such file or directory")
    for path, (_, executable) in files.items():
        if not executable and re.search(rf"(?m)(^|[;&|]|-c|then|exec)\s*{re.escape(path)}", script):
            return exited(126, f"bash: {path}: Permission denied")
    return None


def _launch_problem(process: Process, script: str) -> str:
    settings = " ".join([script, *process.env])
    if re.search(r"run-(nccl|allgather)\.sh", script):
        missing = [name for name in ("init_ssh.sh", "gen_hostfiles.sh") if name not in script]
        return f"mpirun was unable to open the hostfile or reach its hosts: {missing[0]} was not run" if missing else ""
    for holds, problem in (
        ("mpirun" in script and "/third_party/nccl-tests-mpi/build" in script, "this build runs on one node only"),
        (re.search("(?i)allow.run.as.root", settings), "mpirun has detected an attempt to run as root."),
        (re.search(r"\b222\b|gen_hostfiles\.sh", script), "ssh: connect to host port 22: Connection refused"),
        ("NCCL_GPUDIRECTTCPX_SOCKET_IFNAME" in settings, "NCCL WARN NET/GPUDirectTCPX: no interface found"),
    ):
        if not holds:
            return problem
    return ""


def _reachable(process: Process, pod: Obj) -> bool:
    named = any(
        service["spec"].get("selector")
        and selects(service["spec"]["selector"], pod)
        and pod["spec"].get("subdomain") in (None, name_of(service))
        for service in process.kube.items("v1", "Service", process.namespace)
    )
    started = pod["status"].get("phase") == "Running" and _ended(pod) is None
    return named and started and bool(re.search(_SSHD, _script(process, pod)[0]))


def _bytes(text: str) -> int:
    return int(text[:-1]) << {"K": 10, "M": 20, "G": 30}[text[-1]]


def _report(script: str, pods: list[Obj], peak: float, debug: list[str]) -> list[str]:
    found = re.search(_BENCHMARK, script)
    reduces, ranks = bool(found and found[1] == "all_reduce"), 8 * len(pods)
    sizes = re.search(rf"-b {_SIZE} -e {_SIZE}", script) or re.search(rf"\s{_SIZE} {_SIZE}\b", script)
    size, last = map(_bytes, sizes.groups() if sizes else ("1M", "512M"))
    checked = "mpirun" in script and not re.search(r"\s-c 0\b", script)
    lines = [
        f"# nThread 1 nGpus 1 minBytes {size} maxBytes {last} step: 2(factor) warmup iters: 5 iters: 100 "
        f"agg iters: 1 validation: {int(checked)} graph: 0",
        "#",
        "# Using devices",
        *(
            f"#  Rank {rank:2} Group  0 Pid {166 + rank % 8:6} on {name_of(pods[rank // 8]):>10} device {rank % 8:2} "
            f"[0x{4 + rank % 8:02x}] NVIDIA H100 80GB HBM3"
            for rank in range(ranks)
        ),
        *debug,
        "#",
        f"#{'out-of-place':>74}{'in-place':>31}          ",
        "#       size         count      type   redop    root" + "     time   algbw   busbw #wrong" * 2,
        "#        (B)    (elements)                          " + "     (us)  (GB/s)  (GB/s)       " * 2,
    ]
    factor, speeds = (2 if reduces else 1) * (ranks - 1) / ranks, []
    while size <= last:
        seconds = _LATENCY + size * factor / peak
        speeds.append(size * factor / seconds / 1e9)
        time = f"{seconds * 1e6:7.{1 if seconds < 0.01 else 0}f}"
        result = f"  {time}  {speeds[-1] / factor:6.2f}  {speeds[-1]:6.2f}  {'0' if checked else 'N/A':>5}"
        count = size // 4 // (1 if reduces else ranks)
        lines.append(f"{size:12}  {count:12}  {'float':>8}  {'sum' if reduces else 'none':>6}  {-1:6}{result * 2}")
        size *= 2
    average = sum(speeds) / max(len(speeds), 1)
    return [*lines, "# Out of bounds values : 0 OK", f"# Avg bus bandwidth    : {average:g} ", "#"]
