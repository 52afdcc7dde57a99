"""Of the GPU Operator's three NFD masters, two are killed for memory again and again, and one never is."""

from tests.unit.saved_cluster import NS
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/kubernetes-sigs/node-feature-discovery/issues/2063"
SUBJECT = "Node Feature Discovery"
CAUSE = (
    "With leader election, the nfd-master replicas that are not the leader leak memory (v0.16.6) until they are "
    "OOM-killed; the leader is stable. A merged NFD fix ends the leak."
)
FINDING = "out-of-memory"
NAMES = ["not the leader leaks"]
MASTER = "gpu-operator-node-feature-discovery-master"


def build():
    cluster = kubernetes()
    labels = {"app.kubernetes.io/name": "node-feature-discovery", "role": "master"}
    cluster.add("apps/v1", "Deployment", MASTER, NS, labels, spec={"replicas": 3}, status={"readyReplicas": 2})
    for end in ("4hq", "b7n", "zc2"):
        pod = cluster.pod(f"{MASTER}-{end}", NS, "cpu-0", ["master"], labels=dict(labels))
        pod["spec"]["containers"][0] |= {
            "image": "registry.k8s.io/nfd/node-feature-discovery:v0.16.6",
            "args": ["-enable-leader-election"],
            "resources": {"limits": {"memory": "4Gi"}},
        }
    lease = "nfd-master.nfd.kubernetes.io"
    cluster.add(
        "coordination.k8s.io/v1",
        "Lease",
        lease,
        NS,
        spec={"holderIdentity": "cpu-0_6f1c2a7e-93b4-4d0a-8e55-1b7c9d2f4a60"},
    )
    log = (
        'I0226 02:10:05.876388       1 nfd-master.go:283] "Node Feature Discovery Master" version="v0.16.6"\n'
        'I0226 02:10:05.876461       1 nfd-master.go:1381] "configuration file parsed"\n'
        f"I0226 02:10:06.102774       1 leaderelection.go:250] attempting to acquire leader lease {NS}/{lease}..."
    )
    won = f"I0226 02:10:06.131902       1 leaderelection.go:260] successfully acquired lease {NS}/{lease}"
    cluster.log(f"{MASTER}-4hq", "master", f"{log}\n{won}")
    cluster.crash(f"{MASTER}-b7n", "master", log, exitCode=137, reason="OOMKilled")
    other = cluster.objects["Pod", f"{MASTER}-zc2"]["status"]["containerStatuses"][0]
    other |= {"restartCount": 5, "lastState": {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}}
    cluster.log(f"{MASTER}-zc2", "master", log)
    return cluster
