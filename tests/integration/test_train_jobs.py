"""TrainJobs on a real API server. The test plays Kueue's part."""

import pytest

from lab import crds
from lab.crds import Crd
from tests.workload_objects import train_job, training_runtime

GROUP, FIELD = "trainer.kubeflow.org", "podTemplateOverrides"
JOB = (f"{GROUP}/v1alpha1", "TrainJob")
# As in Trainer 2.1, the overrides are one value, which an apply replaces whole.
OVERRIDES = {"type": "array", "items": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
ROWS = [
    Crd(GROUP, "TrainJob", "trainjobs", versions=("v1alpha1",), spec={"properties": {FIELD: OVERRIDES}}),
    Crd(GROUP, "ClusterTrainingRuntime", "clustertrainingruntimes", "Cluster", ("v1alpha1",)),
]


@pytest.mark.slow
def test_the_overrides_of_admitted_jobs_are_kept(start_cluster, monkeypatch):
    cluster = start_cluster("kubernetes")
    monkeypatch.setenv("LAB_UPSTREAM_CRDS", "0")
    crds.install(cluster.lab.api, ROWS)
    jobs = {"own-gpus": train_job(1, "torch-distributed"), "runtimes-gpus": train_job(0)}
    for name, job in jobs.items():
        job["metadata"] = {"name": name, "labels": {"kueue.x-k8s.io/queue-name": "team"}}
    variables = {
        "gpuready_pools": {"l4": {"node_selector": "pool=l4"}},
        "gpuready_workloads": {
            "first": {"definition": jobs["own-gpus"]},
            "second": {"definition": [jobs["runtimes-gpus"], training_runtime(1)]},
        },
    }
    first = cluster.run(variables, roles=["workloads"])
    assert not first.failed, first.output

    admitted = {"targetJobs": [{"name": "node"}], "metadata": {"labels": {"kueue.x-k8s.io/podset": "node"}}}
    live = cluster.items(*JOB, "default")
    assert [len(job["spec"][FIELD]) for job in live] == [1, 0]
    for job in live:
        cluster.lab.api.patch(job, {"spec": {FIELD: [*job["spec"][FIELD], admitted]}})
    again = cluster.run(variables, roles=["workloads"])
    assert (again.failed, again.writes) == (False, []), again.output
