"""NFD is installed with namespaceOverride; its worker crashes and the GPU node is never labelled."""

from tests.unit.thread_clusters import no_operator

LINK = "https://github.com/kubernetes-sigs/node-feature-discovery/pull/1364"
SUBJECT = "Node Feature Discovery"
CAUSE = (
    "The NFD worker is forbidden to use NodeFeature objects, because with namespaceOverride the chart left its Role "
    "and RoleBinding in the release's namespace and not in the worker's. The fixed chart puts them beside the worker."
)
FINDING = "rbac-denied"
NAMES = ["namespaceOverride"]
RBAC, NAME, HOME = "rbac.authorization.k8s.io/v1", "node-feature-discovery-worker", "node-feature-discovery"


def build():
    cluster = no_operator()
    rules = [{"apiGroups": ["nfd.k8s-sigs.io"], "resources": ["nodefeatures"], "verbs": ["create", "get", "update"]}]
    cluster.add(RBAC, "Role", NAME, "default", rules=rules)
    subjects = [{"kind": "ServiceAccount", "name": NAME, "namespace": HOME}]
    cluster.add(RBAC, "RoleBinding", NAME, "default", roleRef={"kind": "Role", "name": NAME}, subjects=subjects)
    master = cluster.pod(f"{HOME}-master-5b8d-k2v", HOME, "cpu-0", ["master"], labels={"role": "master"})
    worker = cluster.pod(f"{NAME}-t7x", HOME, "gpu-0", ["worker"], labels={"role": "worker"})
    for pod in (master, worker):
        pod["metadata"]["labels"]["app.kubernetes.io/name"] = HOME
        pod["spec"]["containers"][0]["image"] = "registry.k8s.io/nfd/node-feature-discovery:v0.14.0"
    worker["spec"]["serviceAccountName"] = NAME
    cluster.crash(
        f"{NAME}-t7x",
        "worker",
        'I0919 09:41:12.204117       1 nfd-worker.go:551] "starting feature discovery..."\n'
        'I0919 09:41:12.204731       1 nfd-worker.go:566] "feature discovery completed"\n'
        'E0919 09:41:12.219042       1 main.go:83] "error while running" err="failed to advertise features '
        r"(via CRD API): failed to get NodeFeature object: nodefeatures.nfd.k8s-sigs.io \"gpu-0\" is forbidden: "
        rf"User \"system:serviceaccount:{HOME}:{NAME}\" cannot get resource \"nodefeatures\" "
        rf'in API group \"nfd.k8s-sigs.io\" in the namespace \"{HOME}\""',
    )
    return cluster
