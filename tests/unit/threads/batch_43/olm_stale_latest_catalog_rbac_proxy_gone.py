"""NFD, installed from a project's own catalog at the tag latest, stays at Installing."""

from tests.unit.saved_cluster import NFD, OLM, Saved

LINK = "https://github.com/rhpds/gitea-operator/issues/36"
SUBJECT = "OLM"
CAUSE = (
    "The catalog served an old bundle whose operator pod has a gcr.io/kubebuilder/kube-rbac-proxy sidecar, an image "
    "that was removed from that registry and cannot be pulled. Install a newer bundle that does not use it."
)
FINDING = "image-pull"
NAMES = ["gcr.io/kubebuilder has been shut down"]


def build():
    cluster = Saved(nodes=0)
    cluster.drop("Pod", "train")
    cluster.edit("Node", "cpu-0", {f"{NFD}cpu-model.vendor_id": None})
    cluster.node("gpu-0", {"node.kubernetes.io/instance-type": "g5.2xlarge"}, {})
    home, csv, pod = "openshift-nfd", "nfd.v0.5.0", "nfd-controller-manager-6b9d7c5f4-k2w8p"
    catalog = {"sourceType": "grpc", "image": "quay.io/example/nfd-catalog:latest"}
    state = {"connectionState": {"lastObservedState": "READY"}}
    cluster.add(OLM, "CatalogSource", "nfd-catalog", home, spec=catalog, status=state)
    cluster.add("operators.coreos.com/v1", "OperatorGroup", "nfd", home)
    spec = {"name": "nfd", "channel": "stable", "source": "nfd-catalog", "sourceNamespace": home}
    cluster.add(OLM, "Subscription", "nfd", home, spec=spec, status={"installedCSV": csv, "state": "AtLatestKnown"})
    said = (
        "installing: waiting for deployment nfd-controller-manager to become ready: deployment "
        '"nfd-controller-manager" not available: Deployment does not have minimum availability.'
    )
    status = {"phase": "Installing", "reason": "InstallWaiting", "message": said}
    cluster.add(OLM, "ClusterServiceVersion", csv, home, status=status)
    image = "gcr.io/kubebuilder/kube-rbac-proxy:v0.13.1"
    found = cluster.pod(pod, home, "cpu-0", ["kube-rbac-proxy", "manager"], (), {"control-plane": "controller-manager"})
    found["spec"]["containers"][0]["image"] = image
    cluster.wait(pod, "kube-rbac-proxy", "ImagePullBackOff", f'Back-off pulling image "{image}"')
    cluster.edit("Pod", pod, status={"phase": "Pending"})
    cluster.event("Pod", pod, home, "Failed", "Error: ImagePullBackOff")
    return cluster
