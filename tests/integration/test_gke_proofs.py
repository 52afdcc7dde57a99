"""What the proofs and workloads on GKE must show, and must have."""

import json

import pytest

from tests.gdc_support import deployment
from tests.integration.gke_site import Project, failed, unchanged

MARK = "gpuready/nccl"


@pytest.mark.slow
def test_an_all_reduce_over_sockets_proves_nothing(start_cluster):
    project = Project(start_cluster, faults=["nccl-sockets"])
    cluster, api, variables = project.cluster, project.lab.api, project.a3()
    failed(project.run(variables), "nccl-not-tcpx", "Using network Socket")
    project.lab.faults.clear()
    project.run(variables).verified()

    for node in cluster.nodes("a3-high"):  # as release 0.1.0 left them
        mark = json.loads(node["metadata"]["annotations"][MARK])
        del mark["network"]
        api.patch({**node, "apiVersion": "v1", "kind": "Node"}, {"metadata": {"annotations": {MARK: json.dumps(mark)}}})
    pod = cluster.start_gpu_pod("train", node["metadata"]["name"])
    assert unchanged(project.run(variables).verified()).ids("warning") == ["nccl-network-unchecked"]
    api.delete(pod, gracePeriodSeconds=0)
    assert project.run(variables).verified().report["nccl"][0]["network"] == "GPUDirectTCPX_v7"


def test_an_mps_pool_is_proven_and_a_running_workload_is_not_restarted(start_cluster, monkeypatch):
    project = Project(start_cluster, existing="shared")
    variables = project.pools(l4={"instance_type": "g2-standard-8", "mps": 4})

    def with_web(image):
        return variables | {"gpuready_workloads": {"web": {"definition": deployment(image=image)}}}

    with monkeypatch.context() as patched:  # as release 0.1.0 placed it
        gke = "ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.gke.platform.Gke"
        patched.setattr(f"{gke}.workload_additions", lambda self, live, template: template, raising=False)
        project.run(with_web("nginx:1")).verified()
    kept = unchanged(project.run(with_web("nginx:1")).verified())
    assert kept.finding("workload-outdated")["object"] == "Deployment default/web"

    project.run(with_web("nginx:2")).verified()
    spec = project.cluster.get("apps/v1", "Deployment", "web", "default")["spec"]["template"]["spec"]
    assert spec["hostIPC"] and spec["containers"][0]["env"][0]["name"] == "LD_LIBRARY_PATH"
    assert "workload-outdated" not in unchanged(project.run(with_web("nginx:2"))).ids("info")
