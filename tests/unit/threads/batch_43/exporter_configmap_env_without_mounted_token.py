"""After an operator upgrade, exporters that read their metrics list from a ConfigMap exit at start."""

from tests.unit.saved_cluster import NS, conditions
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/gpu-operator/pull/2721"
SUBJECT = "DCGM exporter"
CAUSE = (
    "DCGM_EXPORTER_CONFIGMAP_DATA makes the exporter call the API server, but the operator's DaemonSet sets "
    "automountServiceAccountToken to false, so there is no token. The fixed operator mounts it for that variable."
)
FINDING = "rbac-denied"
NAMES = ["no service account token"]


def build():
    cluster = kubernetes()
    env = [{"name": "DCGM_EXPORTER_CONFIGMAP_DATA", "value": f"{NS}:custom-metrics"}]
    said = "ClusterPolicy is not ready, states not ready: [state-dcgm-exporter]"
    status = {"state": "notReady", **conditions("Error", "True", "OperandNotReady", said)}
    cluster.edit("ClusterPolicy", "policy", spec={"dcgmExporter": {"enabled": True, "env": env}}, status=status)
    cluster.add("v1", "ConfigMap", "custom-metrics", NS, data={"metrics": "DCGM_FI_DEV_GPU_TEMP, gauge, Temperature"})
    account = {"serviceAccountName": "nvidia-dcgm-exporter", "automountServiceAccountToken": False}
    cluster.edit("DaemonSet", "nvidia-dcgm-exporter", spec={"template": {"spec": account}})
    at = "time=2026-08-06T18:20:41.310Z level="
    for pod in ("nvidia-dcgm-exporter-gpu-0", "nvidia-dcgm-exporter-gpu-1"):
        cluster.edit("Pod", pod, spec=account)
        cluster.objects["Pod", pod]["spec"]["containers"][0]["env"] = env
        cluster.crash(
            pod,
            "nvidia-dcgm-exporter",
            f'{at}INFO msg="Attempting to initialize DCGM."\n'
            f'{at}INFO msg="DCGM successfully initialized!"\n'
            f'{at}INFO msg="NVML provider successfully initialized!"\n'
            f'{at}INFO msg="Collecting DCP Metrics"\n'
            f'{at}ERROR msg="open /var/run/secrets/kubernetes.io/serviceaccount/token: no such file or directory"',
        )
    return cluster
