"""With a slimmed-down plugin image, the MPS control daemon never gets past its init container."""

from tests.unit.thread_clusters import no_operator

LINK = "https://github.com/NVIDIA/k8s-device-plugin/pull/1013"
SUBJECT = "device plugin"
CAUSE = (
    "The reduced device plugin image has no mount program, which the MPS control daemon's init container needs for "
    "its shared-memory tmpfs, so MPS never starts and no shared GPUs are offered. The fix put mount back in the image."
)
FINDING = "image-incompatible"
NAMES = ["needs the program mount"]


def build():
    cluster = no_operator()
    space, plugin = "nvidia-device-plugin", "nvdp-nvidia-device-plugin-r5x9c"
    mps = "nvdp-nvidia-device-plugin-mps-control-daemon-4hq8z"
    cluster.edit("Node", "gpu-0", {"nvidia.com/gpu.present": "true", "nvidia.com/mps.capable": "true"})
    labels = {"app.kubernetes.io/name": "nvidia-device-plugin", "app.kubernetes.io/instance": "nvdp"}
    cluster.pod(mps, space, "gpu-0", ["mps-control-daemon-ctr"], ["mps-control-daemon-mounts"], labels)
    log = (
        'I1023 14:02:51.310442 1 main.go:81] "NVIDIA MPS Control Daemon" version="unknown"\n'
        "E1023 14:02:51.310871 1 main.go:84] error finding 'mount' executable: "
        'exec: "mount": executable file not found in $PATH'
    )
    cluster.crash(mps, "mps-control-daemon-mounts", log)
    cluster.wait(mps, "mps-control-daemon-ctr", "PodInitializing")
    cluster.edit("Pod", mps, status={"phase": "Pending"})
    cluster.pod(plugin, space, "gpu-0", ["nvidia-device-plugin-ctr"], labels=labels)
    log = (
        "I1023 14:03:05.479370 39 main.go:279] Retrieving plugins.\n"
        "E1023 14:03:05.558122 39 main.go:301] Failed to start plugin: error waiting for MPS daemon: "
        "error checking MPS daemon health: failed to send command to MPS daemon: exit status 1\n"
        "I1023 14:03:05.558152 39 main.go:208] Failed to start one or more plugins. Retrying in 30s..."
    )
    cluster.log(plugin, "nvidia-device-plugin-ctr", log)
    cluster.pending("2 Insufficient nvidia.com/gpu")
    return cluster
