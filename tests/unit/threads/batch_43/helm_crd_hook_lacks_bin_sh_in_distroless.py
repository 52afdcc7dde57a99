"""A Helm upgrade of the operator hangs on its pre-upgrade hook, while the old release keeps running."""

from tests.unit.saved_cluster import NS
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/gpu-operator/pull/1583"
SUBJECT = "GPU Operator Helm chart"
CAUSE = (
    "The chart's CRD hook Job runs /bin/sh in the operator's image, which became distroless and has no shell at that "
    "path, so the hook cannot start and the upgrade does not finish. The fix calls plain sh, found through PATH."
)
FINDING = "image-incompatible"
NAMES = ["distroless", "plain `sh`"]


def build():
    cluster = kubernetes()
    job, name = "gpu-operator-upgrade-crd", "gpu-operator-upgrade-crd-h8s2n"
    pod = cluster.pod(name, NS, "cpu-0", ["upgrade-crd"], labels={"job-name": job})
    pod["metadata"]["ownerReferences"] = [{"apiVersion": "batch/v1", "kind": "Job", "name": job, "controller": True}]
    pod["spec"]["restartPolicy"] = "OnFailure"
    pod["spec"]["containers"][0].update(
        image="ghcr.io/nvidia/gpu-operator:main-latest",
        command=["/bin/sh", "-c", "kubectl apply -f /opt/gpu-operator/nvidia.com_clusterpolicies.yaml;"],
    )
    cluster.add("batch/v1", "Job", job, NS, spec={"template": {"spec": {"restartPolicy": "OnFailure"}}})
    cluster.edit("Job", job, metadata={"annotations": {"helm.sh/hook": "pre-upgrade"}}, status={"active": 1})
    said = (
        "failed to create containerd task: failed to create shim task: OCI runtime create failed: runc create failed: "
        'unable to start container process: exec: "/bin/sh": stat /bin/sh: no such file or directory: unknown'
    )
    cluster.crash(name, "upgrade-crd", exitCode=128, reason="StartError", message=said)
    del cluster.logs[NS, name, "upgrade-crd"]
    cluster.event("Pod", name, NS, "Failed", f"Error: {said}")
    return cluster
