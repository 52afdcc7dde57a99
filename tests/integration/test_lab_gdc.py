"""The traps of Google Distributed Cloud that the lab must set."""

import pytest
from kubernetes import client, config

from lab.api import Api, ApiError
from lab.clusters.gdc_airgapped import CPU_POOL
from lab.clusters.gdc_sandbox import PROJECT, ROLE
from lab.gdc import access
from lab.gdc.management import BINDING, CLUSTER, GdcManagement
from lab.gdc.pools import POOL_LABEL
from lab.objects import dig, labels_of, new
from tests.integration.lab_by_hand import until

MIXED = {
    "name": "mig",
    "machineTypeName": "a3-highgpu-2g-gdc",
    "nodeCount": 1,
    "acceleratorOptions": {"gpuPartitionScheme": "mixed-3"},
}

pytestmark = pytest.mark.slow


@pytest.fixture
def connect(monkeypatch):
    def connect(lab, variable):
        """An API client with the credentials that the Kubernetes client gets from the exec plugin."""
        monkeypatch.setenv("PATH", lab.env["PATH"])
        loaded = client.Configuration()
        config.load_kube_config(lab.env[variable], client_configuration=loaded)
        (token,) = set(loaded.api_key.values())
        return Api(loaded.host, loaded.ssl_ca_cert, token.removeprefix("Bearer "))

    return connect


def test_air_gapped_pools(start_lab, connect):
    lab = start_lab("gdc-airgapped", delays={"gdc-machine": 0, "gdc-gpu": 0})
    management, user = connect(lab, "GDC_MANAGEMENT_KUBECONFIG"), connect(lab, "KUBECONFIG")

    def cluster():
        return management.get(*CLUSTER, "ml-1", "platform")

    def write(*pools, **meta):
        return management.patch(cluster(), {"metadata": meta, "spec": {"nodePools": pools}})

    def status(name):
        return next((s for s in cluster()["status"]["workerNodePoolStatuses"] if s["name"] == name), {})

    def nodes(name):
        return [node for node in user.items("v1", "Node") if labels_of(node)[POOL_LABEL] == name]

    assert cluster()["spec"]["nodePools"] == [CPU_POOL]
    with pytest.raises(ApiError, match="403"):
        management.items("v1", "Namespace")
    lab.faults.add("stalled-pool")
    write(CPU_POOL, MIXED)
    until(lambda: status("mig").get("stalledNodes") == 1)
    lab.faults.clear()
    until(lambda: status("mig")["readyNodes"] == 1)
    assert {key: count for key, count in nodes("mig")[0]["status"]["allocatable"].items() if "/" in key} == {
        "nvidia.com/mig-4g.47gb-NVIDIA_H100_NVL": "2",
        "nvidia.com/mig-1g.12gb-NVIDIA_H100_NVL": "6",
    }
    with pytest.raises(ApiError, match="immutable"):
        write(CPU_POOL, MIXED | {"acceleratorOptions": {"gpuPartitionScheme": "mixed-4"}})
    with pytest.raises(ApiError, match="no GPU partition scheme"):
        write(
            {**MIXED, "name": "a100", "machineTypeName": "a2-ultragpu-1g-gdc"}
            | {"acceleratorOptions": {"gpuPartitionScheme": "mixed-9"}}
        )
    for added in ({"labels": {"a": "b"}}, {"taints": [{"key": "a", "effect": "NoSchedule"}]}):
        with pytest.raises(ApiError, match="immutable"):
            write(CPU_POOL, MIXED | added)
    write(CPU_POOL, MIXED | {"nodeCount": 5})
    until(lambda: (status("mig")["readyNodes"], status("mig")["reconcilingNodes"]) == (4, 1))
    lab.faults.add("concurrent-writer")
    with pytest.raises(ApiError, match="409"):
        write(CPU_POOL, MIXED, resourceVersion=cluster()["metadata"]["resourceVersion"])
    assert cluster()["spec"]["nodePools"][0]["name"] == lab.standin(GdcManagement).intruders[0]
    write(MIXED)
    until(lambda: not nodes("cpu-pool"))


def may(api, verb, resource, namespace="", subresource=""):
    asked = {"verb": verb, "resource": resource, "namespace": namespace, "subresource": subresource}
    review = new("authorization.k8s.io/v1", "SelfSubjectAccessReview", "", spec={"resourceAttributes": asked})
    return api.create(review)["status"]["allowed"]


def test_a_shared_cluster_gives_rights_and_pods_only_to_bound_projects(start_lab, connect):
    lab = start_lab("gdc-airgapped", bound=["gpu-ops"], admin_of=["serving"])
    management, user = connect(lab, "GDC_MANAGEMENT_KUBECONFIG"), connect(lab, "KUBECONFIG")
    spec = {"clusterRef": {"name": "ml-1"}, "selector": {"nameSelector": {"matchNames": ["serving"]}}}
    binding = management.create(new(*BINDING, "serving", "platform", spec=spec))
    with pytest.raises(ApiError, match="403"):
        management.apply(new(*BINDING, "serving", "platform", spec=spec))
    until(lambda: may(user, "create", "pods", "serving", "eviction"))
    assert not user.get("v1", "Namespace", "research")
    assert may(user, "patch", "nodes") and may(user, "delete", "pods", "gpu-ops")
    assert not may(user, "create", "pods", "gpu-ops", "eviction")
    assert not may(user, "create", "namespaces") and not may(user, "list", "configmaps")
    pod = {"containers": [{"name": "c", "image": f"{lab.env['GDC_REGISTRY']}/nginx"}]}
    until(lambda: all(lab.api.get("v1", "ServiceAccount", "default", name) for name in ("default", "serving")))
    with pytest.raises(ApiError, match="does not belong to a project"):
        user.create(new("v1", "Pod", "p", "default", spec=pod))
    user.create(new("v1", "Pod", "p", "serving", spec=pod))
    until(lambda: user.get("v1", "Pod", "p", "serving")["status"]["phase"] == "Running")
    public = {"containers": [{"name": "c", "image": "nvcr.io/nvidia/k8s/cuda-sample:vectoradd-cuda12.5.0"}]}
    user.create(new("v1", "Pod", "public", "serving", spec=public))
    until(lambda: "ErrImagePull" in str(user.get("v1", "Pod", "public", "serving")["status"]))
    management.delete(binding)
    until(lambda: dig(user.get("v1", "Namespace", "serving"), "status", "phase") != "Active")


def test_a_standard_cluster_is_its_users_own(start_lab, connect):
    lab = start_lab("gdc-airgapped", kind="standard")
    management, user = connect(lab, "GDC_MANAGEMENT_KUBECONFIG"), connect(lab, "KUBECONFIG")
    assert management.get(*CLUSTER, "ml-1", "research") and may(user, "create", "namespaces")
    with pytest.raises(ApiError, match="403"):
        management.items(*BINDING, "platform")


def gpu_pod(name, resource, count, selinux="unconfined_t"):
    container = {"name": "c", "image": "nvcr.io/nvidia/k8s/cuda-sample:vectoradd-cuda12.5.0"}
    container |= {"resources": {"limits": {resource: count}}, "securityContext": {"seLinuxOptions": {"type": selinux}}}
    return new("v1", "Pod", name, PROJECT, spec={"containers": [container], "restartPolicy": "Never"})


@pytest.mark.parametrize(
    ("gpu", "quota", "product"), [("H100", "readable", "H100_80GB_HBM3"), ("A100", "absent", "A100_SXM4_80GB")]
)
def test_sandbox_rights_cap_and_selinux(start_lab, connect, gpu, quota, product):
    lab = start_lab("gdc-sandbox", gpu=gpu, quota=quota, granted=False)
    user, admin = connect(lab, "KUBECONFIG"), connect(lab, "GDC_ADMIN_KUBECONFIG")
    resource = f"nvidia.com/gpu-pod-NVIDIA_{product}"
    with pytest.raises(ApiError, match="403"):
        user.items("v1", "Pod", PROJECT)
    admin.create(access.binding("granted", PROJECT, ROLE, "developer"))
    review = new("authorization.k8s.io/v1", "SelfSubjectAccessReview", "")
    review["spec"] = {"resourceAttributes": {"namespace": PROJECT, "resource": "pods", "verb": "create"}}
    until(lambda: user.create(review)["status"]["allowed"] and lab.api.get("v1", "ServiceAccount", "default", PROJECT))
    for refused in (lambda: user.items("v1", "Node"), lambda: user.create(access.binding("b", PROJECT, ROLE, "x"))):
        with pytest.raises(ApiError, match="403"):
            refused()
    assert len(user.items("v1", "ResourceQuota", PROJECT)) == (quota == "readable")
    with pytest.raises(ApiError, match=r"exceeded quota|may hold 4 GPUs"):
        user.create(gpu_pod("five", resource, 5))
    user.create(gpu_pod("good", resource, 1))
    user.create(gpu_pod("confined", resource, 1, "container_t"))
    until(lambda: [dig(p, "status", "phase") for p in user.items("v1", "Pod", PROJECT)] == ["Failed", "Succeeded"])
