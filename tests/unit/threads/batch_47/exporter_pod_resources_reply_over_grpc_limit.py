"""An exporter from its own chart goes into a crash loop on a node whose GPUs work."""

from tests.unit.saved_cluster import GPU
from tests.unit.thread_clusters import no_operator

LINK = "https://github.com/NVIDIA/dcgm-exporter/issues/408"
SUBJECT = "DCGM exporter"
CAUSE = (
    "The kubelet's pod-resources reply is larger than the 4 MiB that the exporter's gRPC client accepts, so mapping "
    "metrics to pods fails on every collection. Fixed in exporter 4.6.0-4.8.3."
)
FINDING = "exporter-incompatible"
NAMES = ["larger than this exporter accepts"]


def build():
    cluster = no_operator()
    cluster.offer({GPU: 8})
    name = "dcgm-exporter-m9prp"
    pod = cluster.pod(name, "monitoring", "gpu-0", ["exporter"], labels={"app.kubernetes.io/name": "dcgm-exporter"})
    pod["spec"]["containers"][0] |= {
        "image": "nvcr.io/nvidia/k8s/dcgm-exporter:3.3.8-3.6.0-ubuntu22.04",
        "env": [{"name": "DCGM_EXPORTER_KUBERNETES", "value": "true"}],
    }
    error = (
        "failed to transform metrics for transform 'podMapper'; err: failure getting pod resources; err: rpc error: "
        "code = ResourceExhausted desc = grpc: received message larger than max"
    )
    cluster.crash(
        name,
        "exporter",
        f'time="2024-10-29T09:58:01Z" level=error msg="Failed to write response." error="{error} '
        '(4724376 vs. 4194304)"\n'
        "2024/10/29 09:58:01 http: superfluous response.WriteHeader call from "
        "github.com/NVIDIA/dcgm-exporter/pkg/dcgmexporter.(*MetricsServer).Metrics (server.go:124)\n"
        f'time="2024-10-29T09:58:26Z" level=error msg="Failed to collect metrics; err: {error} (4724552 vs. 4194304)"',
    )
    cluster.event("Pod", name, "monitoring", "BackOff", "Back-off restarting failed container exporter")
    return cluster
