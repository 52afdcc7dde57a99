"""GPUDirect-TCPX: what runs on each node, and what a pod needs in order to use it."""

import json
from dataclasses import dataclass

from ...hardware.gke import TCPX_NICS, TCPX_RELEASES
from ...model.kinds import DAEMON_SET
from ...model.labels import GPU, ours
from ...model.objects import Obj, dig
from ...model.pods import container_gpus

NODE_LABEL = {"gpuready/tcpx": "true"}
NAMESPACE = "kube-system"  # GKE admits system-node-critical pods nowhere else
INSTALLER, INJECTOR, SIDECAR = "nccl-tcpx-installer", "device-injector", "tcpx-daemon"
GPUS = 8
LIBRARIES = "/usr/local/nvidia/lib64"
_SOCKET = "/run/tcpx"
_NICS = [f"eth{number}" for number in range(1, TCPX_NICS + 1)]


def _bound(first_socket: str, second_socket: str) -> str:
    """Return the CPU binding of each NIC. Each CPU socket has two NICs."""
    return ";".join(f"{nic}:{(first_socket, second_socket)[index // 2]}" for index, nic in enumerate(_NICS))


@dataclass(frozen=True)
class Tcpx:
    version: str
    sidecar_version: str
    repository: str
    injector_image: str
    pause_image: str
    networks: tuple[str, ...]  # the names of the Network objects, in the order of the NICs

    @classmethod
    def of(cls, settings: Obj) -> "Tcpx":
        given, names = settings["tcpx"], settings["gpu_networks"]
        sidecar = given.get("sidecar_version") or dig(TCPX_RELEASES, given["version"], 0, default="")
        networks = tuple(f"{names['kubernetes_prefix']}{names['kubernetes_start'] + n}" for n in range(TCPX_NICS))
        return cls(**{**given, "sidecar_version": sidecar}, networks=networks)

    @property
    def plugin_image(self) -> str:
        return f"{self.repository}/nccl-plugin-gpudirecttcpx-dev:{self.version}"

    @property
    def environment(self) -> dict[str, str]:
        """Return Google's settings for A3 High."""
        nccl = {
            "SOCKET_IFNAME": "eth0",
            "ALGO": dig(TCPX_RELEASES, self.version, 1, default="Ring"),
            "PROTO": "Simple",
            "CROSS_NIC": "0",
            "NET_GDR_LEVEL": "PIX",
            "P2P_PXN_LEVEL": "0",
            "BUFFSIZE": "4194304",
            "NSOCKS_PERTHREAD": "4",
            "SOCKET_NTHREADS": "1",
            "P2P_NVL_CHUNKSIZE": "1048576",
            **dict.fromkeys(("DYNAMIC_CHUNK_SIZE", "P2P_NET_CHUNKSIZE", "P2P_PCI_CHUNKSIZE"), "524288"),
            "GPUDIRECTTCPX_SOCKET_IFNAME": ",".join(_NICS),
            "GPUDIRECTTCPX_CTRL_DEV": "eth0",
            "GPUDIRECTTCPX_PROGRAM_FLOW_STEERING_WAIT_MICROS": "500000",
            "GPUDIRECTTCPX_TX_BINDINGS": _bound("8-21,112-125", "60-73,164-177"),
            "GPUDIRECTTCPX_RX_BINDINGS": _bound("22-35,126-139", "74-87,178-191"),
        }
        return {"LD_LIBRARY_PATH": LIBRARIES, **{f"NCCL_{name}": value for name, value in nccl.items()}}


def _host(name: str, path: str) -> Obj:
    return {"name": name, "hostPath": {"path": path}}


def _mounts(paths: dict[str, str]) -> list[Obj]:
    return [{"name": name, "mountPath": path} for name, path in paths.items()]


def _privileged(name: str, image: str, mounts: dict[str, str], **more: object) -> Obj:
    return {
        "name": name,
        "image": image,
        **more,
        "resources": {"requests": {"cpu": "150m"}},
        "securityContext": {"privileged": True},
        "volumeMounts": _mounts(mounts),
    }


def _daemon_set(name: str, **pod: object) -> Obj:
    labels = {"k8s-app": name}
    spec = {
        "priorityClassName": "system-node-critical",
        "hostNetwork": True,
        "hostPID": True,
        "nodeSelector": NODE_LABEL,
        "tolerations": [{"operator": "Exists"}],
        **pod,
    }
    template = {"metadata": {"labels": labels}, "spec": spec}
    return DAEMON_SET.new(name, NAMESPACE, ours(), spec={"selector": {"matchLabels": labels}, "template": template})


def installer(tcpx: Tcpx) -> Obj:
    script = (
        "/scripts/container_entry.sh install --install-nccl"
        f" && mkdir -p {LIBRARIES} && cp -r /var/lib/tcpx/lib64/. {LIBRARIES}"
    )
    mounts = {"var-lib": "/var/lib", "gke-bin": "/usr/local"}
    return _daemon_set(
        INSTALLER,
        initContainers=[_privileged(INSTALLER, tcpx.plugin_image, mounts, command=["/bin/sh", "-c", script])],
        containers=[{"name": "pause", "image": tcpx.pause_image}],
        volumes=[_host("var-lib", "/var/lib"), _host("gke-bin", "/home/kubernetes/bin")],
    )


def injector(tcpx: Tcpx) -> Obj:
    mounts = {"dev": "/dev", "nri": "/var/run/nri"}
    volumes = [_host(name, path) for name, path in mounts.items()]
    return _daemon_set(INJECTOR, containers=[_privileged(INJECTOR, tcpx.injector_image, mounts)], volumes=volumes)


def _sidecar(tcpx: Tcpx) -> Obj:
    """Return the TCPX sidecar: a restartable init container, since an ordinary one would keep a Job from ending."""
    flags = {"gpu_nic_preset": "a3vm", "gpu_shmem_type": "fd", "uds_path": _SOCKET}
    flags["setup_param"] = r"\"--verbose 128 2 0 \""
    mounts = {"libraries": LIBRARIES, "socket": _SOCKET, "sys": "/hostsysfs", "proc-sys": "/hostprocsysfs"}
    return {
        "name": SIDECAR,
        "image": f"{tcpx.repository}/tcpgpudmarxd-dev:{tcpx.sidecar_version}",
        "restartPolicy": "Always",
        "command": ["/tcpgpudmarxd/build/app/tcpgpudmarxd", *(w for k, v in flags.items() for w in (f"--{k}", v))],
        "env": [{"name": "LD_LIBRARY_PATH", "value": LIBRARIES}],
        "securityContext": {"capabilities": {"add": ["NET_ADMIN"]}},
        "volumeMounts": _mounts({f"tcpx-{name}": path for name, path in mounts.items()}),
    }


def _with(have: list[Obj] | None, more: list[Obj], key: str = "name") -> list[Obj]:
    """Return `have` plus the items of `more` that it lacks, so the user's own entries take precedence."""
    taken = {item.get(key) for item in have or ()}
    return [*(have or ()), *(item for item in more if item[key] not in taken)]


def _as_rank(tcpx: Tcpx, container: Obj) -> Obj:
    own_mounts = container.get("volumeMounts") or []
    own_tmp = any(mount.get("mountPath") == "/tmp" and mount.get("name") != "tcpx-socket" for mount in own_mounts)
    settings = tcpx.environment | ({"NCCL_GPUDIRECTTCPX_UNIX_CLIENT_PREFIX": _SOCKET} if own_tmp else {})
    env = [
        {**each, "value": f"{each['value']}:{LIBRARIES}"}
        if each.get("name") == "LD_LIBRARY_PATH" and LIBRARIES not in str(each.get("value", LIBRARIES))
        else each
        for each in container.get("env") or ()
    ]
    context = container.get("securityContext") or {}
    added = list(dict.fromkeys([*dig(context, "capabilities", "add", default=()), "IPC_LOCK"]))
    mounts = _mounts({"tcpx-socket": _SOCKET if own_tmp else "/tmp", "tcpx-libraries": LIBRARIES})
    return {
        **container,
        "env": _with(env, [{"name": name, "value": value} for name, value in settings.items()]),
        "securityContext": {**context, "capabilities": {**(context.get("capabilities") or {}), "add": added}},
        "volumeMounts": _with(own_mounts, mounts, "mountPath"),
    }


def is_rank(container: Obj) -> bool:
    """Return whether a container requests all of a node's GPUs, as TCPX requires."""
    return container_gpus(container).get(GPU) == GPUS


def equipped(tcpx: Tcpx, template: Obj) -> Obj:
    """Return the pod template with TCPX's sidecar, annotations and environment. Applying it twice changes nothing."""
    spec, metadata = template["spec"], template.get("metadata") or {}
    interfaces = zip(["eth0", *_NICS], ["default", *tcpx.networks], strict=True)
    devices = (*(f"nvidia{index}" for index in range(GPUS)), "nvidiactl", "nvidia-uvm")
    annotations = {
        "networking.gke.io/default-interface": "eth0",
        "networking.gke.io/interfaces": json.dumps([{"interfaceName": i, "network": n} for i, n in interfaces]),
        f"devices.gke.io/container.{SIDECAR}": "".join(f"- path: /dev/{device}\n" for device in devices),
    }
    volumes = [
        {"name": "tcpx-socket", "emptyDir": {}},
        _host("tcpx-libraries", "/home/kubernetes/bin/nvidia/lib64"),
        _host("tcpx-sys", "/sys"),
        _host("tcpx-proc-sys", "/proc/sys"),
    ]
    others = {
        part: [container for container in spec.get(part) or () if container.get("name") != SIDECAR]
        for part in ("initContainers", "containers")
    }
    return {
        **template,
        "metadata": {**metadata, "annotations": {**(metadata.get("annotations") or {}), **annotations}},
        "spec": {
            **spec,
            "initContainers": [*others["initContainers"], _sidecar(tcpx)],
            "containers": [_as_rank(tcpx, each) if is_rank(each) else each for each in others["containers"]],
            "volumes": _with(spec.get("volumes"), volumes),
        },
    }
