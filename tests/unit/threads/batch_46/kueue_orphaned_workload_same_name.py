"""A resubmitted GPU Job stays suspended although a Workload of its name shows as admitted."""

from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/kubernetes-sigs/kueue/issues/1726"
SUBJECT = "Kueue"
CAUSE = (
    "An earlier Job of the same name was deleted with orphan propagation and left its Workload, with no owner, so "
    "Kueue cannot create the new Job's Workload (already exists). Delete the leftover, and delete Jobs with cascading."
)
FINDING = "workload-missing"
NAMES = ["left the Workload team/job-ml-job-ff6d8 behind"]


def build():
    cluster, api, queue = kubernetes(), "kueue.x-k8s.io/v1beta1", "lq-all-resources"

    def template(processes):
        main = {"name": "main", "args": ["--processes", processes], "resources": {"limits": {"nvidia.com/gpu": "1"}}}
        return {"spec": {"containers": [main], "tolerations": [{"key": "nvidia.com/gpu", "operator": "Exists"}]}}

    flavors = [{"name": "gpu-a100", "resources": [{"name": "nvidia.com/gpu", "nominalQuota": 4}]}]
    groups = [{"coveredResources": ["nvidia.com/gpu"], "flavors": flavors}]
    cluster.edit("ClusterQueue", "gpus", apiVersion=api, spec={"resourceGroups": groups})
    cluster.add(api, "ResourceFlavor", "gpu-a100", spec={})
    cluster.add(api, "LocalQueue", queue, "team", spec={"clusterQueue": "gpus"})
    spec = {"queueName": queue, "podSets": [{"name": "main", "count": 1, "template": template("20")}]}
    admitted = [{"type": kind, "status": "True", "reason": kind} for kind in ("QuotaReserved", "Admitted")]
    status = {"admission": {"clusterQueue": "gpus"}, "conditions": admitted}
    cluster.add(api, "Workload", "job-ml-job-ff6d8", "team", spec=spec, status=status)
    spec = {"suspend": True, "template": template("30")}
    status = {"conditions": [{"type": "Suspended", "status": "True", "reason": "JobSuspended"}]}
    cluster.add("batch/v1", "Job", "ml-job", "team", {"kueue.x-k8s.io/queue-name": queue}, spec=spec, status=status)
    cluster.edit("Job", "ml-job", metadata={"creationTimestamp": "2025-01-01T02:10:00Z"})
    cluster.pod("kueue-controller-manager-6b8c-q4n", "kueue-system", "cpu-0", ["manager"])
    log = (
        '{"level":"Level(-2)","msg":"Reconciling Job","controller":"job","job":"team/ml-job"}\n'
        '{"level":"error","caller":"jobframework/reconciler.go:335","msg":"Handling job with no workload",'
        '"controller":"job","job":"team/ml-job","gvk":"batch/v1, Kind=Job",'
        '"error":"workloads.kueue.x-k8s.io \\"job-ml-job-ff6d8\\" already exists"}\n'
    )
    cluster.log("kueue-controller-manager-6b8c-q4n", "manager", log * 2)
    return cluster
