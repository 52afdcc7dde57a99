"""A wizard installed NFD and the GPU Operator into one namespace at once, and neither appears."""

from tests.unit.saved_cluster import NFD, NS, OLM, Saved, conditions

LINK = "https://github.com/kubevirt-ui/kubevirt-plugin/pull/4211"
SUBJECT = "OLM"
CAUSE = (
    "Each of the parallel installs created an OperatorGroup with a generated name, so the namespace has two, and "
    "OLM makes no InstallPlan there. Keep exactly one OperatorGroup."
)
FINDING = "too-many-operator-groups"
NAMES = ["2 OperatorGroups"]


def build():
    cluster = Saved(nodes=0)
    for kind in (
        "Pod",
        "Deployment",
        "ClusterServiceVersion",
        "ClusterPolicy",
        "NodeFeatureDiscovery",
        "OperatorGroup",
    ):
        cluster.drop(kind)
    cluster.edit("Node", "cpu-0", {f"{NFD}cpu-model.vendor_id": None})
    cluster.node("gpu-0", {}, {})
    spec, status = {"targetNamespaces": [NS]}, {"namespaces": [NS]}
    cluster.add("operators.coreos.com/v1", "OperatorGroup", f"{NS}-8fj2k", NS, spec=spec, status=status)
    cluster.add("operators.coreos.com/v1", "OperatorGroup", f"{NS}-tq5zd", NS, spec=spec, status=status)
    healthy = conditions(
        "CatalogSourcesUnhealthy", "False", "AllCatalogSourcesHealthy", "all available catalogsources are healthy"
    )
    cluster.edit("Subscription", "gpu", spec={"channel": "stable"}, status={"installedCSV": None, **healthy})
    nfd = {"name": "nfd", "channel": "stable", "source": "redhat-operators", "sourceNamespace": "openshift-marketplace"}
    cluster.add(OLM, "Subscription", "nfd", NS, spec=nfd, status=healthy)
    return cluster
