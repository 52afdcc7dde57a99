"""On a very busy GPU cluster Kueue's manager keeps restarting and new pods are refused."""

from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/marin-community/marin/pull/7877"
SUBJECT = "Kueue"
CAUSE = (
    "With over ten thousand Workloads, Kueue's own client rate limit (100 QPS, burst 200) delayed requests past the "
    "lease renewal deadline, so the manager lost leadership and exited, leaving its fail-closed pod webhook without "
    "endpoints. Raising clientConnection qps and burst fixed it."
)
FINDING = "api-server-unreachable"
NAMES = ["own client rate limit", "clientConnection.qps"]


def build():
    cluster, space, pod = kubernetes(), "kueue-system", "kueue-controller-manager-84f6d-zr5lm"
    made = cluster.pod(pod, space, "cpu-0", ["manager"], labels={"app.kubernetes.io/name": "kueue"})
    made["spec"]["containers"][0]["resources"] = {"limits": {"memory": "8Gi"}}
    config = "kind: Configuration\nleaderElection:\n  leaderElect: true\nclientConnection:\n  qps: 100\n  burst: 200\n"
    cluster.add("v1", "ConfigMap", "kueue-manager-config", space, data={"controller_manager_config.yaml": config})
    cluster.edit("ClusterQueue", "gpus", status={"pendingWorkloads": 10465, "admittedWorkloads": 1})
    cluster.crash(
        pod,
        "manager",
        '{"level":"info","msg":"Waited before sending request","delay":"18.8s",'
        '"reason":"client-side throttling, not priority and fairness","verb":"PATCH"}\n'
        '{"level":"info","msg":"Failed to renew lease","lock":"kueue-system/c1f6bfd2.kueue.x-k8s.io",'
        '"err":"context deadline exceeded"}\n'
        '{"level":"error","logger":"setup","msg":"Could not run manager","error":"leader election lost"}',
    )
    cluster.event(
        "Job",
        "pretrain",
        "team",
        "FailedCreate",
        'Error creating: Internal error occurred: failed calling webhook "mpod.kb.io": failed to call webhook: '
        'Post "https://kueue-webhook-service.kueue-system.svc:443/mutate--v1-pod?timeout=10s": '
        'no endpoints available for service "kueue-webhook-service"',
    )
    return cluster
