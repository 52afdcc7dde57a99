"""The GPU Operator's NFD master grows by gigabytes an hour, and a memory limit was put on it."""

from tests.unit.saved_cluster import NS
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/kubernetes-sigs/node-feature-discovery/issues/1614"
SUBJECT = "Node Feature Discovery"
CAUSE = (
    "nfd-master v0.14.4 leaks memory each time it reloads its configuration, which here is every minute, because the "
    "old informers keep running; it grows until it is OOM-killed. A merged NFD fix stops them."
)
FINDING = "out-of-memory"
NAMES = ["leaks", "reloads its configuration"]


def build():
    cluster = kubernetes()
    name = "gpu-operator-node-feature-discovery-master-7d4f-p9s"
    labels = {"app.kubernetes.io/name": "node-feature-discovery", "role": "master"}
    pod = cluster.pod(name, NS, "cpu-0", ["master"], labels=labels)
    pod["spec"]["containers"][0] |= {
        "image": "registry.k8s.io/nfd/node-feature-discovery:v0.14.4",
        "resources": {"limits": {"memory": "2Gi"}},
    }
    parsed = '"configuration file parsed" path="/etc/kubernetes/node-feature-discovery/nfd-master.conf"'
    cluster.crash(
        name,
        "master",
        'I0314 12:21:30.594297       1 nfd-master.go:280] "reloading configuration"\n'
        f"I0314 12:21:30.594616       1 nfd-master.go:1214] {parsed}\n"
        'I0314 12:21:30.594887       1 nfd-master.go:1274] "configuration successfully updated" configuration=<\n'
        "        DenyLabelNs: {}\n        EnableTaints: false\n >\n"
        'I0314 12:22:31.601150       1 nfd-master.go:280] "reloading configuration"\n'
        f"I0314 12:22:31.601482       1 nfd-master.go:1214] {parsed}",
        exitCode=137,
        reason="OOMKilled",
    )
    return cluster
