"""The traps of Google Cloud that the lab must set."""

import base64

import pytest
import requests
from googleapiclient.discovery import build

from lab.api import ApiError
from lab.objects import is_over, is_true, labels_of, new
from lab.standins.kubelet import Kubelet
from tests.integration.gke_support import CLUSTER, INSTANT, LOCATION, PROJECT, REGION, Client, pool
from tests.integration.lab_by_hand import until

NETWORKS = f"{PROJECT}/global/networks"
RESERVED = {
    "consumeReservationType": "SPECIFIC_RESERVATION",
    "key": "compute.googleapis.com/reservation-name",
    "values": [f"{PROJECT}/reservations/a3-reservation/reservationBlocks/a3-reservation-block-0001"],
}

pytestmark = pytest.mark.slow


@pytest.fixture
def cloud(start_lab):
    return Client(start_lab("gke-a3-high", delays=INSTANT))


@pytest.fixture
def gke(start_lab):
    return Client(start_lab("gke-a3-high", delays=INSTANT | {"gke-driver": 0, "gke-scale-up": 0}, existing="c"))


def test_requests_are_held_to_the_discovery_documents(cloud):
    def refusal(api, verb, path, body=None):
        error = cloud.ask(api, verb, path, body)["error"]
        return f"{error['code']} {error['message']}"

    def with_gpu(**gpu):
        return refusal("container", "POST", f"{CLUSTER}/nodePools", {"nodePool": pool(accelerators=[gpu])})

    assert 'Unknown name "count"' in with_gpu(count="8")
    assert "acceleratorCount' (int64 string), 8" in with_gpu(acceleratorCount=8)
    assert "LATEST" in with_gpu(gpuDriverInstallationConfig={"gpuDriverVersion": "latest"})
    assert "pageSize" in refusal("compute", "GET", f"{NETWORKS}?pageSize=5")
    assert refusal("container", "PATCH", CLUSTER).startswith("404 container has no method")
    assert refusal("compute", "GET", f"{PROJECT}/global/images").startswith("501")
    assert refusal("compute", "GET", "projects/other-project/global/networks").startswith("403")
    assert requests.get(cloud.url("compute", NETWORKS)).status_code == 401
    issued = cloud.google.tokens_issued
    cloud.google.expire_token()
    assert cloud.ask("compute", "GET", NETWORKS)["items"]
    assert cloud.google.tokens_issued == issued + 1
    cloud.lab.faults.add("permission-denied")
    assert "403 Required 'compute.networks.create' permission" in refusal("compute", "POST", NETWORKS, {"name": "n"})
    cloud.lab.faults.add("token-expired")
    assert refusal("compute", "GET", NETWORKS).startswith("401")


def test_compute_pages_normalises_and_guards_what_is_in_use(cloud):
    cloud.vpc("n", "10.0.0.0/24")
    endpoint = {"api_endpoint": cloud.url("compute", "")}
    networks = build("compute", "v1", credentials=cloud.credentials, client_options=endpoint).networks()
    request = networks.list(project="lab-project", maxResults=500)
    first = request.execute()
    rest = networks.list_next(request, first).execute()
    assert [n["name"] for n in first["items"] + rest["items"]] == ["analytics", "billing", "default", "n"]
    subnet = cloud.ask("compute", "GET", f"{REGION}/subnetworks/n")
    assert subnet["network"] == f"https://www.googleapis.com/compute/v1/{NETWORKS}/n"
    change = {"fingerprint": subnet["fingerprint"], "privateIpGoogleAccess": True}
    assert "error" not in cloud.done("compute", "PATCH", f"{REGION}/subnetworks/n", change)
    assert cloud.ask("compute", "PATCH", f"{REGION}/subnetworks/n", change)["error"]["code"] == 412
    deleted = cloud.done("compute", "DELETE", f"{NETWORKS}/n")
    assert deleted["error"]["errors"][0]["code"] == "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE"
    cloud.google.quotas["NETWORKS"] = 4
    over = cloud.done("compute", "POST", NETWORKS, {"name": "m", "autoCreateSubnetworks": False})
    assert (over["httpErrorStatusCode"], over["error"]["errors"][0]["code"]) == (403, "QUOTA_EXCEEDED")
    assert cloud.ask("compute", "GET", f"{NETWORKS}/m")["error"]["code"] == 404


def test_iam_has_stale_etags_hidden_conditions_and_late_accounts(cloud):
    def read(version):
        body = {"options": {"requestedPolicyVersion": version}}
        return cloud.ask("cloudresourcemanager", "POST", f"v3/{PROJECT}:getIamPolicy", body)

    def write(policy):
        return cloud.ask("cloudresourcemanager", "POST", f"v3/{PROJECT}:setIamPolicy", {"policy": policy})

    assert any("_withcond_" in binding["role"] for binding in read(1)["bindings"])
    assert write(read(1))["error"]["code"] == 400
    cloud.lab.delays["iam-propagation"] = 600
    email = cloud.ask("iam", "POST", f"v1/{PROJECT}/serviceAccounts", {"accountId": "gpu-nodes"})["email"]
    policy = read(3)
    policy["bindings"].append({"role": "roles/viewer", "members": [f"serviceAccount:{email}"]})
    assert "does not exist" in write(policy)["error"]["message"]
    cloud.lab.delays["iam-propagation"] = 0
    assert write(policy)["version"] == 3
    assert write(policy)["error"]["status"] == "ABORTED"
    cloud.ask("iam", "DELETE", f"v1/{PROJECT}/serviceAccounts/{email}")
    assert f"deleted:serviceAccount:{email}?uid=" in str(read(3))
    cloud.lab.faults.add("iam-concurrent-writer")
    assert ["error" in write(read(3)) for _ in range(3)].count(True) == 2
    assert all(member in str(read(3)) for member in cloud.google.iam.intruders)


def test_a_cluster_is_the_real_api_server_until_it_is_deleted(cloud):
    before = cloud.google.inventory()
    cloud.vpc("n", "10.0.0.0/24")
    allowed = {"enabled": True, "cidrBlocks": [{"cidrBlock": "203.0.113.7/32"}], "gcpPublicCidrsAccessEnabled": False}
    body = {"name": "c", "network": "n", "subnetwork": "n", "initialNodeCount": 1, "initialClusterVersion": "1.35"}
    body |= {"masterAuthorizedNetworksConfig": allowed, "privateClusterConfig": {"enablePrivateEndpoint": False}}
    assert "error" not in cloud.done("container", "POST", f"{LOCATION}/clusters", {"cluster": body})
    cluster = cloud.ask("container", "GET", CLUSTER)
    assert cluster["currentMasterVersion"] == "1.35.10-gke.1021000"
    assert cluster["controlPlaneEndpointsConfig"]["ipEndpointsConfig"]["authorizedNetworksConfig"] == allowed
    assert cluster["privateClusterConfig"] == {}
    assert base64.b64decode(cluster["masterAuth"]["clusterCaCertificate"]) == cloud.lab.plane.ca.read_bytes()
    nodes = f"https://{cluster['endpoint']}/api/v1/nodes"
    until(lambda: len(cloud.session.get(nodes, verify=str(cloud.lab.plane.ca)).json()["items"]) == 3)
    two = {"desiredReleaseChannel": {"channel": "RAPID"}, "desiredShieldedNodes": {"enabled": True}}
    assert "exactly one" in cloud.ask("container", "PUT", CLUSTER, {"update": two})["error"]["message"]
    assert "already being used" in cloud.ask("compute", "DELETE", f"{REGION}/subnetworks/n")["error"]["message"]
    cloud.lab.faults.add("busy-cluster")
    update = {"update": {"desiredReleaseChannel": {"channel": "RAPID"}}}
    busy = cloud.ask("container", "PUT", CLUSTER, update)["error"]
    assert (busy["code"], busy["details"][0]["reason"]) == (400, "CLUSTER_ALREADY_HAS_OPERATION")
    assert "error" not in cloud.done("container", "PUT", CLUSTER, update)
    cloud.lab.faults.clear()
    cloud.lab.api.create(new("v1", "ConfigMap", "left", "default"))
    for api, path in (("container", CLUSTER), ("compute", f"{REGION}/subnetworks/n"), ("compute", f"{NETWORKS}/n")):
        assert "error" not in cloud.done(api, "DELETE", path)
    assert cloud.google.inventory() == before
    until(lambda: not cloud.lab.api.get("v1", "ConfigMap", "left", "default"))


def test_pools_fail_as_on_gke(gke):
    gke.lab.faults.add("quota-exhausted")
    refused = gke.ask("container", "POST", f"{CLUSTER}/nodePools", {"nodePool": pool()})["error"]
    assert (refused["code"], "NVIDIA_H100_80GB_GPUS" in refused["message"]) == (403, True)
    gke.lab.faults.clear()
    for fault, says in (
        ("stock-out", "GCE_STOCKOUT"),
        ("reservation-full", "does not have available resources"),
        ("operation-error", "Internal error"),
    ):
        gke.lab.faults.add(fault)
        assert says in gke.add_pool(pool(reservationAffinity=RESERVED))["error"]["message"]
        assert gke.ask("container", "GET", f"{CLUSTER}/nodePools/a3")["status"] == "ERROR"
        gke.lab.faults.clear()
        gke.done("container", "DELETE", f"{CLUSTER}/nodePools/a3")
    assert "error" not in gke.add_pool(pool(count=4, reservationAffinity=RESERVED))
    assert "error" in gke.done("container", "POST", f"{CLUSTER}/nodePools/a3:setSize", {"nodeCount": 5})
    (link,) = gke.ask("container", "GET", f"{CLUSTER}/nodePools/a3")["instanceGroupUrls"]
    assert gke.ask("compute", "GET", link.partition("/v1/")[2])["targetSize"] == 5
    reservation = gke.ask("compute", "GET", f"{PROJECT}/zones/us-central1-c/reservations/a3-reservation")
    assert reservation["specificReservation"]["inUseCount"] == "4"


def test_a_shared_mig_pool_grows_for_a_pod_and_takes_new_labels(gke):
    api = gke.lab.api
    gpu = {"acceleratorType": "nvidia-tesla-a100", "acceleratorCount": "2", "gpuPartitionSize": "2g.10gb"}
    gpu["gpuSharingConfig"] = {"gpuSharingStrategy": "TIME_SHARING", "maxSharedClientsPerGpu": "4"}
    shared = pool("mig", 0, machineType="a2-highgpu-2g", accelerators=[gpu], labels={"old": "x"})
    gke.add_pool(shared | {"autoscaling": {"enabled": True, "totalMaxNodeCount": 3}})
    spec = {"containers": [{"name": "c", "image": "nginx", "resources": {"limits": {"nvidia.com/gpu": "1"}}}]}
    until(lambda: api.get("v1", "ServiceAccount", "default", "default"))
    with pytest.raises(ApiError, match="insufficient quota to match these scopes"):
        api.create(new("v1", "Pod", "critical", "default", spec=spec | {"priorityClassName": "system-node-critical"}))
    api.create(new("v1", "Pod", "p", "default", spec=spec))
    name = until(lambda: api.get("v1", "Pod", "p", "default")["spec"].get("nodeName"))
    node = api.get("v1", "Node", name)
    assert node["status"]["allocatable"]["nvidia.com/gpu"] == "24"
    assert node["spec"]["taints"] == [{"key": "nvidia.com/gpu", "value": "present", "effect": "NoSchedule"}]
    assert labels_of(node)["cloud.google.com/gke-gpu-sharing-strategy"] == "time-sharing"
    gke.done("container", "PUT", f"{CLUSTER}/nodePools/mig", {"labels": {"labels": {"new": "y"}}})
    until(lambda: labels_of(api.get("v1", "Node", name)).keys() & {"old", "new"} == {"new"})


def test_the_caller_may_do_what_its_roles_allow(start_lab):
    cloud = Client(start_lab("gke-a3-high", delays=INSTANT, existing="c", roles=["container.clusterAdmin"]))
    refused = cloud.ask("compute", "GET", NETWORKS)["error"]
    assert (refused["code"], "Required 'compute.networks.list' permission" in refused["message"]) == (403, True)
    asked = {"permissions": ["container.clusters.update", "iam.serviceAccounts.actAs"]}
    held = cloud.ask("cloudresourcemanager", "POST", f"v3/{PROJECT}:testIamPermissions", asked)
    assert held == {"permissions": ["container.clusters.update"]}
    refused = cloud.ask("container", "POST", f"{CLUSTER}/nodePools", {"nodePool": pool()})["error"]
    assert "iam.serviceAccountUser" in refused["message"]
    plane = cloud.lab.plane
    assert cloud.session.get(f"{plane.url}/api/v1/nodes", verify=str(plane.ca)).status_code == 403


def test_a_recreated_machine_keeps_its_name_and_nothing_else(start_lab):
    roles = ["container.admin", "iam.serviceAccountUser", "compute.instanceAdmin.v1"]
    lab = start_lab("gke-a3-high", delays=INSTANT | {"compute-recreate": 600}, existing="c", roles=roles)
    gke, api, victims = Client(lab), lab.api, lab.standin(Kubelet).victims
    gke.add_pool(pool(count=1, reservationAffinity=RESERVED))
    group = gke.ask("container", "GET", f"{CLUSTER}/nodePools/a3")["instanceGroupUrls"][0].partition("/v1/")[2]
    (machine,) = gke.ask("compute", "POST", f"{group}/listManagedInstances")["managedInstances"]
    name, recreate = machine["name"], f"{group}/recreateInstances"
    old = until(lambda: api.get("v1", "Node", name))
    lab.faults.add("one-bad-gpu")
    until(lambda: victims.of(old) and api.get("v1", "ServiceAccount", "default", "default"))
    api.create(new("v1", "Pod", "p", "default", spec={"nodeName": name, "containers": [{"name": "c", "image": "x"}]}))
    api.patch(old, {"metadata": {"labels": {"mine": "x"}}, "spec": {"unschedulable": True}})
    for url, says in ((name, "malformed"), (f"zones/us-central1-c/instances/{name}x", "not a member")):
        assert says in gke.ask("compute", "POST", recreate, {"instances": [url]})["error"]["message"]
    assert "error" not in gke.done("compute", "POST", recreate, {"instances": [machine["instance"]]})
    assert gke.ask("compute", "GET", group)["currentActions"]["recreating"] == 1
    until(lambda: not is_true(api.get("v1", "Node", name), "Ready"))
    lab.delays["compute-recreate"] = 0
    node = until(lambda: (n := api.get("v1", "Node", name)) and n["metadata"]["uid"] != old["metadata"]["uid"] and n)
    assert "mine" not in labels_of(node)
    assert not node["spec"].get("unschedulable")
    assert not victims.of(node)
    assert not api.get("v1", "Pod", "p", "default")
    assert gke.ask("compute", "GET", group)["status"]["isStable"]


def test_some_machines_are_not_sold_on_demand_and_an_exclusion_needs_a_start(gke):
    assert "GCE_STOCKOUT" in gke.add_pool(pool("plain", 1, machineType="a3-highgpu-1g"))["error"]["message"]
    assert "error" not in gke.add_pool(pool("spot", 1, machineType="a3-highgpu-1g", spot=True))
    exclusion = {"maintenanceExclusionOptions": {"endTimeBehavior": "UNTIL_END_OF_SUPPORT"}}
    policy = gke.ask("container", "GET", CLUSTER)["maintenancePolicy"]
    body = {"maintenancePolicy": policy | {"window": {"maintenanceExclusions": {"e": exclusion}}}}
    assert "start time" in gke.ask("container", "POST", f"{CLUSTER}:setMaintenancePolicy", body)["error"]["message"]


def test_cuda_under_mps_needs_host_ipc_the_drivers_libraries_and_one_unit(gke):
    api = gke.lab.api
    gpu = {"acceleratorType": "nvidia-l4", "acceleratorCount": "2"}
    gpu["gpuSharingConfig"] = {"gpuSharingStrategy": "MPS", "maxSharedClientsPerGpu": "4"}
    gke.add_pool(pool("mps", 1, machineType="g2-standard-24", accelerators=[gpu]))
    until(lambda: api.get("v1", "ServiceAccount", "default", "default"))

    def outcome(name, units=1, host_ipc=True, **more):
        container = {"name": "c", "image": "nvcr.io/nvidia/k8s/cuda-sample:vectoradd-cuda12.5.0", **more}
        container["resources"] = {"limits": {"nvidia.com/gpu": units}}
        spec = {"containers": [container], "restartPolicy": "Never", "hostIPC": host_ipc}
        path = api.path_of(api.create(new("v1", "Pod", name, "default", spec=spec)))
        until(lambda: is_over(api.request("GET", path)))
        return api.request("GET", path)["status"].get("message") or api.open("GET", f"{path}/log").data.decode()

    assert "Test PASSED" in outcome("good")
    assert "MPS control daemon" in outcome("own-ipc", host_ipc=False)
    assert "at most 1 nvidia.com/gpu" in outcome("two", units=2)
    assert "driver version is insufficient" in outcome("path", env=[{"name": "LD_LIBRARY_PATH", "value": "/opt/lib"}])
