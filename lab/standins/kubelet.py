"""The kubelet of every node: it plays the pods that the real scheduler binds, and registers devices."""

import socket
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar

from lab import gpu_faults, programs
from lab.api import Obj
from lab.cache import Cache
from lab.gpus import Device
from lab.objects import condition, deleting, dig, is_over, is_true, name_of, now, owner_of, pods_by_node, stamped, warn
from lab.programs import Process, State, devices_of
from lab.standin import Controller
from lab.standins import kubelet_devices, kubelet_logs, kubelet_node, kubelet_pulls

if TYPE_CHECKING:
    from lab.core import Lab

_MOST_RESTARTS = 5  # a crash loop stops counting here, so that a broken cluster comes to rest


@dataclass
class _Container:
    state: State = field(default_factory=lambda: programs.waiting("ContainerCreating"))
    memory: dict[str, Any] = field(default_factory=dict)
    started: str = ""
    ended: Obj | None = None  # its last termination
    previous_log: tuple[str, ...] = ()
    restarts: int = 0
    finished: bool = False
    boot: str = ""  # the boot of the node in which it ran last


class Kubelet(Controller):
    NAME = "kubelet"
    FAULTS: ClassVar = (
        kubelet_pulls.FAULTS
        | gpu_faults.FAULTS
        | {k: v for module in programs.modules() for k, v in getattr(module, "FAULTS", {}).items()}
    )
    DELAYS: ClassVar = {
        "pod-start": 0.0,
        "pod-stop": 0.0,
        "back-off": 0.3,
        "taint-eviction": 1.0,
        "plugin-register": 0.0,
        "node-status": 0.0,
    } | {k: v for module in programs.modules() for k, v in getattr(module, "DELAYS", {}).items()}

    def __init__(self, lab: "Lab", cache: Cache | None = None, unreachable: Iterable[str] = ()) -> None:
        super().__init__(lab, cache)
        self.unreachable = set(unreachable)  # registries that no node can reach
        self._containers: dict[str, dict[str, _Container]] = {}  # by the pod's UID
        self._given: dict[str, dict[str, tuple[Device, ...]]] = {}  # by the pod's UID
        self.victims = gpu_faults.Victims()
        self._reduced: set[str] = set()  # the UIDs of nodes that advertise an unhealthy GPU
        self._registered: dict[str, set[str]] = defaultdict(set)  # resource names, by the node's UID
        self._unserved: dict[str, set[str]] = {}  # by the node's UID: resources that it still shows, with no plugin
        self._boots: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)  # by the node's UID and boot ID
        self._seen: dict[str, object] = {}
        self._server = kubelet_logs.serve(lab.plane.ca, self._log)
        self._dead = socket.socket()  # the port of a node that is down: nothing listens on it
        self._dead.bind(("127.0.0.1", 0))

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
        self._dead.close()
        self._containers.clear()  # which ends any script that still runs

    def reconcile(self) -> None:
        pods = self.kube.items("v1", "Pod")
        bound = pods_by_node(self.kube)
        for uid in self._containers.keys() - {pod["metadata"]["uid"] for pod in pods}:
            del self._containers[uid]
        self._given = {uid: given for uid, given in self._given.items() if uid in self._containers}
        self.victims.choose(set(self.lab.faults), self.kube.items("v1", "Node"))
        self.each(self.kube.items("v1", "Node"), lambda node: self._node(node, bound.pop(name_of(node), [])))
        bound.pop("", None)
        # Their node is gone. The real collector would do this too, a minute later.
        lost = [pod for left in bound.values() for pod in left if dig(pod, "status", "startTime")]
        self.each(lost, self._remove)

    def _node(self, node: Obj, pods: list[Obj]) -> None:
        uid = node["metadata"]["uid"]
        if self._boot(node).get("reboot"):
            node = kubelet_node.reboot(self, node)
        if kubelet_node.is_down(node):
            self.kube.set_status(kubelet_node.taint(self.kube, node), _endpoint(self._dead.getsockname()[1]), "kubelet")
            self.each(pods, lambda pod: kubelet_node.abandon(self, pod))
            return
        self._stop_old(node, pods)
        host = {key: value for state in self._states(pods) for key, value in state.provides.items()}
        seen = ([o["metadata"]["resourceVersion"] for o in (node, *pods)], host, set(self.lab.faults))
        quiet = self._seen.pop(uid, None) == seen
        if not quiet:
            node = kubelet_node.taint(self.kube, node)
        waits = self.waits
        if is_true(node, "Ready"):
            busy = [p for p in pods if not (quiet and owner_of(p).get("kind") == "DaemonSet" and is_true(p, "Ready"))]
            self.each(busy, lambda pod: self._pod(pod, node, pods, host))
            quiet = quiet and not busy
        if not quiet:
            self._register(node, pods, host)
            if host != {key: value for state in self._states(pods) for key, value in state.provides.items()}:
                self.wake_in(0)
        if waits == self.waits:
            self._seen[uid] = seen

    def _states(self, pods: list[Obj]) -> list[State]:
        return [c.state for pod in pods for c in self._containers.get(pod["metadata"]["uid"], {}).values()]

    def _boot(self, node: Obj) -> dict[str, Any]:
        return self._boots[node["metadata"]["uid"], programs.boot_of(node)]

    def _stop_old(self, node: Obj, pods: list[Obj]) -> None:
        """Stop the containers that ran before the node's last boot."""
        for pod in pods:
            held = self._containers.get(pod["metadata"]["uid"], {})
            for name, own in held.items():
                if own.started and own.boot != programs.boot_of(node) and not is_over(pod):
                    ended = {"exitCode": 255, "reason": "Unknown", "startedAt": own.started, "finishedAt": now()}
                    held[name] = _Container(ended=ended, previous_log=own.state.log, restarts=own.restarts + 1)

    def _register(self, node: Obj, pods: list[Obj], host: Obj) -> None:
        """Advertise the plugins' devices. A resource whose plugin has gone stays on the Node, at zero.

        That shows only at the next status update. An unhealthy device stays in `capacity`, and leaves `allocatable`.
        """
        uid, states, withdrawn = node["metadata"]["uid"], self._states(pods), self._withdrawn(node)
        devices = {name: count for state in states for name, count in state.devices.items()}
        self._registered[uid].update(devices)
        for name in devices:
            self._since.pop(("node-status", uid, name), None)
        gone = self._registered[uid] - devices.keys()
        self._unserved[uid] = {name for name in gone if not self.elapsed("node-status", uid, name)}
        counts = {name: devices.get(name, 0) for name in self._registered[uid] - self._unserved[uid]}
        if withdrawn or uid in self._reduced:  # a platform's own plugin may have advertised it
            known = node["status"]["capacity"].items()
            counts = {name: kubelet_devices.count_of(n) for name, n in known if name.startswith("nvidia.com/")} | counts
        host = host | {key: value for state in states for key, value in state.provides.items()}
        healthy = {name: kubelet_devices.healthy_units(node, host, name, n) for name, n in counts.items() if withdrawn}
        fields = {"capacity": counts, "allocatable": counts | healthy} if counts else {}
        status = {key: {name: _quantity(n) for name, n in held.items()} for key, held in fields.items()}
        self.kube.set_status(node, status | _endpoint(self._server.server_port), "kubelet")
        (self._reduced.add if withdrawn else self._reduced.discard)(uid)

    def _withdrawn(self, node: Obj) -> bool:
        return any(fault.withdrawn for fault in self.victims.of(node))

    def _remove(self, pod: Obj) -> None:
        if pod["metadata"].get("finalizers") and not is_over(pod):
            self.kube.set_status(pod, {"phase": "Failed"}, "kubelet")
        self._containers.pop(pod["metadata"]["uid"], None)
        if pod["metadata"].get("deletionGracePeriodSeconds") != 0:
            self.kube.delete(pod, gracePeriodSeconds=0)

    def _pod(self, pod: Obj, node: Obj, pods: list[Obj], host: Obj) -> None:
        uid, spec = pod["metadata"]["uid"], pod["spec"]
        if deleting(pod):
            if self.elapsed("pod-stop", uid):
                self._remove(pod)
            return
        if is_over(pod) or (uid not in self._containers and not self._admit(pod, node, host)):
            return
        if uid not in self._containers:
            live = [(p, self._given.get(p["metadata"]["uid"], {})) for p in pods if not is_over(p)]
            taken = [device for p, given in live for device in kubelet_devices.held_by(p, given)]
            self._given[uid] = kubelet_devices.allocate(pod, node, host, taken, self._withdrawn(node))
        inits = spec.get("initContainers", [])
        held = self._containers.setdefault(uid, {c["name"]: _Container() for c in inits + spec["containers"]})

        def process(container: Obj) -> Process:
            memory, given = held[container["name"]].memory, self._given[uid][container["name"]]
            return Process(
                self, pod, container, node, pods, host, memory, self._boot(node), given, self.victims.of(node)
            )

        go = self.elapsed("pod-start", uid) and (any(c.started for c in held.values()) or self._mounted(pod))
        for container in inits:
            own, sidecar = held[container["name"]], container.get("restartPolicy") == "Always"
            if go:
                policy = "Always" if sidecar else "Never" if spec["restartPolicy"] == "Never" else "OnFailure"
                self._run(process(container), own, policy)
            go = go and (bool(own.started) if sidecar else own.finished and own.state.exit_code == 0)
        for container in spec["containers"] if go else []:
            self._run(process(container), held[container["name"]], spec["restartPolicy"])
        self.kube.set_status(pod, _pod_status(pod, held, initialized=go or not inits), "kubelet")

    def _admit(self, pod: Obj, node: Obj, host: Obj) -> bool:
        for container in pod["spec"]["containers"]:
            for name, count in devices_of(container).items():
                unserved = name in self._unserved.get(node["metadata"]["uid"], ())
                if problem := _allocation_error(node, host, name, count, unserved):
                    message = f"Pod was rejected: Allocate failed due to {problem}, which is unexpected"
                    self.kube.set_status(
                        pod, {"phase": "Failed", "reason": "UnexpectedAdmissionError", "message": message}
                    )
                    return False
        return True

    def _mounted(self, pod: Obj) -> bool:
        for volume in pod["spec"].get("volumes", []):
            source = volume.get("configMap", {"optional": True})
            if not source.get("optional") and not self.kube.get(
                "v1", "ConfigMap", source["name"], pod["metadata"]["namespace"]
            ):
                message = (
                    f'MountVolume.SetUp failed for volume "{volume["name"]}" : configmap "{source["name"]}" not found'
                )
                warn(self.kube, pod, "FailedMount", message, "kubelet")
                return False
        return True

    def _run(self, process: Process, own: _Container, policy: str) -> None:
        if own.finished:
            return
        error = "" if own.started else kubelet_pulls.pull_error(process, self.unreachable)
        was, own.state = own.state, programs.pull_failed(error) if error else programs.state_of(process)
        if own.state.waiting:
            if own.state.waiting[0] == "ImagePullBackOff":
                own.state = self._failed_pull(process, own.state.waiting[1])
            return
        if own.state.devices and not process.elapsed("plugin-register"):  # no readiness probe waits for this
            own.state = replace(own.state, devices={})
        own.started, own.boot = own.started or now(), programs.boot_of(process.node)
        code = own.state.exit_code
        if code is None:
            own.restarts += was.exit_code is not None
            return
        own.finished = policy == "Never" or (policy == "OnFailure" and code == 0)
        if was.exit_code != code:
            reason = "Error" if code else "Completed"
            own.ended = {"exitCode": code, "reason": reason, "startedAt": own.started, "finishedAt": now()}
        if not own.finished:
            own.previous_log = own.state.log
            own.memory.clear()
            own.restarts += own.restarts < _MOST_RESTARTS and (
                not own.restarts or process.elapsed("back-off", own.restarts)
            )
            warn(
                self.kube,
                process.pod,
                "BackOff",
                f"Back-off restarting failed {_which(process.pod, process.name)}",
                "kubelet",
            )

    def _failed_pull(self, process: Process, error: str) -> State:
        warn(self.kube, process.pod, "Failed", f'Failed to pull image "{process.image}": {error}', "kubelet")
        if not process.elapsed("back-off", "pull"):
            warn(self.kube, process.pod, "Failed", "Error: ErrImagePull", "kubelet")
            return programs.waiting("ErrImagePull", error)
        warn(self.kube, process.pod, "Failed", "Error: ImagePullBackOff", "kubelet")
        # Before Kubernetes 1.32, so up to OpenShift 4.18, only the Event still has the cause.
        cause = "" if process.hardware.os_release.startswith("4") else f": ErrImagePull: {error}"
        return programs.waiting("ImagePullBackOff", f'Back-off pulling image "{process.image}"{cause}')

    def _log(self, namespace: str, name: str, container: str, previous: bool) -> tuple[int, list[str]]:
        pod = self.kube.api.get("v1", "Pod", name, namespace)
        own = self._containers.get(dig(pod, "metadata", "uid"), {}).get(container, _Container())
        if previous and not own.restarts:
            return 400, [f'previous terminated container "{container}" in pod "{name}" not found']
        if not previous and own.state.waiting:
            return 400, [f'container "{container}" in pod "{name}" is waiting to start: {own.state.waiting[0]}']
        return 200, list(own.previous_log if previous else own.state.log)


def _allocation_error(node: Obj, host: Obj, name: str, count: int, unserved: bool) -> str:
    if unserved or node["status"]["allocatable"].get(name, "0") == "0":
        return f"no healthy devices present; cannot allocate unhealthy devices {name}"
    if count > 1 and name in host.get(programs.ONE_EACH, ()):
        limit = f"invalid request: maximum request size for shared resources is 1; found {count}"
        return f'rpc error: code = Unknown desc = invalid allocation request for "{name}": {limit}'
    return ""


def _endpoint(port: int) -> Obj:
    return {"daemonEndpoints": {"kubeletEndpoint": {"Port": port}}}


def _quantity(count: int) -> str:
    return f"{count // 1000}k" if count and not count % 1000 else str(count)


def _which(pod: Obj, container: str) -> str:
    return f"container={container} pod={name_of(pod)}_{pod['metadata']['namespace']}({pod['metadata']['uid']})"


def _container_status(pod: Obj, container: Obj, own: _Container, initialized: bool) -> Obj:
    alive = not own.state.waiting and own.state.exit_code is None
    state: Obj
    if own.state.waiting:
        reason, message = own.state.waiting
        if reason == "ContainerCreating" and not initialized:
            reason = "PodInitializing"
        state = {"waiting": {"reason": reason, **({"message": message} if message else {})}}
    elif own.finished:
        state = {"terminated": own.ended}
    elif alive:
        state = {"running": {"startedAt": own.started}}
    else:
        message = f"back-off {10 * 2 ** (own.restarts - 1)}s restarting failed {_which(pod, container['name'])}"
        state = {"waiting": {"reason": "CrashLoopBackOff", "message": message}}
    plain_init = container not in pod["spec"]["containers"] and "restartPolicy" not in container
    return {
        "name": container["name"],
        "image": container["image"],
        "imageID": "",
        "ready": own.finished and own.state.exit_code == 0 if plain_init else alive and own.state.ready,
        "started": alive,
        "restartCount": own.restarts,
        "state": state,
        "lastState": {"terminated": own.ended} if own.ended and not own.finished else {},
    }


def _pod_status(pod: Obj, held: dict[str, _Container], initialized: bool) -> Obj:
    spec = pod["spec"]
    main = [held[container["name"]] for container in spec["containers"]]
    failed = any(own.finished and own.state.exit_code for own in held.values())
    if all(own.finished for own in main) or (failed and not initialized):
        phase = "Failed" if failed else "Succeeded"
        for own in held.values():
            if own.started and not own.finished:  # sidecars stop with the pod
                own.state, own.finished = programs.exited(0, *own.state.log), True
                own.ended = {"exitCode": 0, "reason": "Completed", "startedAt": own.started, "finishedAt": now()}
    else:
        phase = "Running" if all(own.started for own in main) else "Pending"
    inits = [_container_status(pod, c, held[c["name"]], initialized) for c in spec.get("initContainers", [])]
    statuses = [_container_status(pod, c, held[c["name"]], initialized) for c in spec["containers"]]
    unready = " ".join(status["name"] for status in statuses if not status["ready"])
    why = ("ContainersNotReady", f"containers with unready status: [{unready}]") if unready else ("", "")
    why = {"Succeeded": ("PodCompleted", ""), "Failed": ("PodFailed", "")}.get(phase, why)
    incomplete = f"containers with incomplete status: [{' '.join(s['name'] for s in inits if not s['ready'])}]"
    conditions = [
        condition("Initialized", initialized, *(() if initialized else ("ContainersNotInitialized", incomplete))),
        condition("Ready", not unready, *why),
        condition("ContainersReady", not unready, *why),
        condition("PodScheduled", True),
    ]
    return {
        "phase": phase,
        "conditions": stamped(pod["status"].get("conditions"), [{**c, "lastProbeTime": None} for c in conditions]),
        "hostIP": "127.0.0.1",
        "startTime": pod["status"].get("startTime") or now(),
        "containerStatuses": statuses,
        "initContainerStatuses": inits or None,
    }
