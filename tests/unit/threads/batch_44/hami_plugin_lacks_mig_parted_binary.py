"""HAMi's device plugin dies at start on an A100 node, although its MIG strategy is none."""

from tests.unit.thread_clusters import no_operator

LINK = "https://github.com/Project-HAMi/HAMi/issues/1929"
SUBJECT = "MIG manager and MIG"
CAUSE = (
    "HAMi's device plugin runs nvidia-mig-parted whenever the GPU model can do MIG, even with --mig-strategy=none, "
    "and dies because the binary is not in its container. A merged fix skips the call when MIG is off."
)
FINDING = "image-incompatible"
NAMES = ["nvidia-mig-parted", "even with MIG off"]


def build():
    cluster = no_operator()
    cluster.edit("Node", "gpu-0", {"gpu": "on"})
    name = "hami-device-plugin-8kq2w"
    labels = {"app.kubernetes.io/component": "hami-device-plugin", "app.kubernetes.io/name": "hami"}
    pod = cluster.pod(name, "kube-system", "gpu-0", ["device-plugin", "vgpu-monitor"], labels=labels)
    for container in pod["spec"]["containers"]:
        container["image"] = "projecthami/hami:dev"
    pod["spec"]["containers"][0]["command"] = ["nvidia-device-plugin", "--mig-strategy=none"]
    cluster.crash(
        name,
        "device-plugin",
        "I0606 09:14:02.101233   41872 main.go:275] Start working on node gpu-0\n"
        "I0606 09:14:02.101301   41872 main.go:276] Starting OS watcher.\n"
        "I0606 09:14:02.101577   41872 main.go:291] Starting Plugins.\n"
        "I0606 09:14:02.101590   41872 main.go:348] Loading configuration.\n"
        "I0606 09:14:02.188014   41872 server.go:258] Starting to serve 'nvidia.com/gpu' on "
        "/var/lib/kubelet/device-plugins/nvidia-gpu.sock\n"
        "F0606 09:14:02.203561   41872 server.go:301] nvidia-mig-parted failed with "
        'exec: "nvidia-mig-parted": executable file not found in $PATH',
        exitCode=255,
    )
    cluster.event("Pod", name, "kube-system", "BackOff", "Back-off restarting failed container device-plugin")
    return cluster
