"""Red Hat's Node Feature Discovery operator."""

from lab.api import Obj
from lab.crds import Crd
from lab.objects import digest, new
from lab.packages import Bundle, Package, version_key

_CRDS = [
    Crd("nfd.openshift.io", "NodeFeatureDiscovery", "nodefeaturediscoveries"),
    Crd("nfd.openshift.io", "NodeFeatureRule", "nodefeaturerules", versions=("v1alpha1",), status=False),
    Crd("nfd.k8s-sigs.io", "NodeFeatureRule", "nodefeaturerules", versions=("v1alpha1",), status=False),
]
_RBAC = "rbac.authorization.k8s.io"
_CLUSTER_WIDE = ("nfd-gc", "nfd-master", "nfd-prune", "nfd-topology-updater")


def _binding(role: str, name: str, account: str, namespace: str = "openshift-nfd") -> Obj:
    subjects = [{"kind": "ServiceAccount", "name": account, "namespace": namespace}]
    reference = {"apiGroup": _RBAC, "kind": role, "name": name}
    return new(f"{_RBAC}/v1", f"{role}Binding", name, subjects=subjects, roleRef=reference)


def _manifests() -> list[Obj]:
    """The operands' accounts and rights."""
    rules = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]
    return [
        *(new("v1", "ServiceAccount", name) for name in (*_CLUSTER_WIDE, "nfd-worker")),
        *(new(f"{_RBAC}/v1", "Role", name, rules=rules) for name in ("nfd-prometheus-k8s", "nfd-worker")),
        _binding("Role", "nfd-prometheus-k8s", "prometheus-k8s", "openshift-monitoring"),
        _binding("Role", "nfd-worker", "nfd-worker"),
        *(_binding("ClusterRole", name, name) for name in _CLUSTER_WIDE),
    ]


def package(openshift: str) -> Package:
    version = f"{openshift}.0-202510211040"
    operand = f"registry.redhat.io/openshift4/ose-node-feature-discovery-rhel9@sha256:{digest(openshift)}"
    bundle = Bundle(
        f"nfd.{version}",
        version,
        f"registry.redhat.io/openshift4/ose-cluster-nfd-rhel9-operator@sha256:{digest(version)}",
        _CRDS if version_key(openshift) >= (4, 19) else _CRDS[:2],
        env={"NODE_FEATURE_DISCOVERY_IMAGE": operand},
        related_images={"node-feature-discovery": operand},
        manifests=_manifests(),
    )
    return Package(
        "nfd",
        "redhat-operators",
        "nfd-controller-manager",
        {"stable": [bundle]},
        "stable",
        display_name="Node Feature Discovery Operator",
        pod_labels={"control-plane": "controller-manager"},
    )
