"""A node with MIG devices is given an MPS sharing config; no MPS daemon appears and the plugin crashes."""

from tests.unit.thread_clusters import no_operator

LINK = "https://github.com/NVIDIA/k8s-device-plugin/pull/713"
SUBJECT = "device plugin"
CAUSE = (
    "MPS sharing is configured for MIG devices, which the plugin does not support: it exits with an error, while "
    "feature discovery only set mps.capable=false. Take MPS out of that node's config, or turn MIG off."
)
FINDING = "mps-with-mig"
NAMES = ["MPS cannot be used on MIG devices"]


def build():
    cluster = no_operator()
    space, name = "nvidia-device-plugin", "nvdp-nvidia-device-plugin-c9m4t"
    labels = {"gpu.present": "true", "mig.capable": "true", "mig.strategy": "single", "mps.capable": "false"}
    cluster.edit("Node", "gpu-0", {f"nvidia.com/{key}": value for key, value in labels.items()})
    config = (
        "version: v1\nflags:\n  migStrategy: single\n"
        "sharing:\n  mps:\n    resources:\n    - name: nvidia.com/gpu\n      replicas: 2"
    )
    cluster.add("v1", "ConfigMap", "nvdp-nvidia-device-plugin-configs", space, data={"default": config})
    spec = {"template": {"spec": {"nodeSelector": {"nvidia.com/mps.capable": "true"}}}}
    daemon = "nvdp-nvidia-device-plugin-mps-control-daemon"
    cluster.add("apps/v1", "DaemonSet", daemon, space, spec=spec, status={"desiredNumberScheduled": 0})
    containers = ["nvidia-device-plugin-sidecar", "nvidia-device-plugin-ctr"]
    cluster.pod(name, space, "gpu-0", containers, ["nvidia-device-plugin-init"], {"app.kubernetes.io/name": space})
    log = (
        "I0516 08:30:12.479370 39 main.go:279] Retrieving plugins.\n"
        "I0516 08:30:12.480927 39 factory.go:104] Detected NVML platform: found NVML library\n"
        "I0516 08:30:12.480999 39 factory.go:104] Detected non-Tegra platform: "
        "/sys/devices/soc0/family file not found\n"
        "E0516 08:30:12.702113 39 main.go:132] error starting plugins: error getting plugins: "
        "failed to create plugin: sharing using MPS is not supported for MIG devices"
    )
    cluster.crash(name, "nvidia-device-plugin-ctr", log)
    return cluster
