"""GKE A3 High, from an empty project to a queued NCCL job and back."""

import json
import shlex

import pytest
import yaml

from tests.harness import eventually
from tests.integration.gke_site import HOME, Project, failed, succeeded, unchanged

NAME = "gke-a3-high"
BASIC_ROLES = {"logging.logWriter", "monitoring.metricWriter", "monitoring.viewer", "artifactregistry.reader"}
BASIC_ROLES |= {"stackdriver.resourceMetadata.writer"}


def assert_networks(project):
    networks, subnets = project.compute("networks", NAME), project.compute("subnetworks", NAME)
    gpu_networks = [f"{NAME}-gpunet-{index}" for index in range(4)]
    assert {name: each["mtu"] for name, each in networks.items()} == dict.fromkeys([f"{NAME}-net", *gpu_networks], 8244)
    main = subnets[f"{NAME}-subnet"]
    ranges = [main["ipCidrRange"], *(each["ipCidrRange"] for each in main["secondaryIpRanges"])]
    assert ranges == ["192.168.0.0/18", "10.4.0.0/14", "10.0.32.0/20"]
    rules = project.compute("firewalls", NAME)
    assert rules[f"{NAME}-net-fw-allow-internal-traffic"]["sourceRanges"] == ranges
    for name, start in zip(gpu_networks, (64, 80, 96, 112), strict=True):
        assert subnets[f"{name}-subnet"]["ipCidrRange"] == f"192.168.{start}.0/20"
        assert rules[f"{name}-fw-allow-internal-traffic"]["sourceRanges"] == [f"192.168.{start}.0/20"]
    (router,) = project.compute("routers", NAME).values()
    assert len(router["nats"][0]["natIps"]) == len(project.compute("addresses", NAME)) == 6
    attached = {each["metadata"]["name"]: each["spec"]["vpc"] for each in project.cluster.items(*PARAMS)}
    assert attached == {"default": f"{NAME}-net", **{f"vpc{n}": name for n, name in enumerate(gpu_networks, 1)}}


PARAMS = ("networking.gke.io/v1", "GKENetworkParamSet")


def assert_cluster(project):
    cluster, system, pool = project.google.gke.cluster, project.node_pool("system"), project.node_pool("a3-high")
    assert (cluster["currentMasterVersion"], cluster["releaseChannel"]["channel"]) == ("1.35.10-gke.1021000", "REGULAR")
    assert cluster["masterAuthorizedNetworksConfig"] == {
        "enabled": True,
        "cidrBlocks": [{"cidrBlock": "127.0.0.1/32", "displayName": "kubectl-access-network"}],
        "gcpPublicCidrsAccessEnabled": False,
    }
    exclusion = cluster["maintenancePolicy"]["window"]["maintenanceExclusions"]["no-minor-or-node-upgrades-indefinite"]
    assert list(exclusion["maintenanceExclusionOptions"].values()) == [
        "NO_MINOR_OR_NODE_UPGRADES",
        "UNTIL_END_OF_SUPPORT",
    ]
    assert exclusion["startTime"]
    assert pool["config"]["reservationAffinity"]["values"] == [f"{HOME}/reservations/a3-reservation"]
    assert pool["config"]["gvnic"] == {"enabled": True}
    assert project.roles(f"{NAME}-gke-np-sa") == BASIC_ROLES | {"storage.objectViewer"}
    assert project.roles(f"{NAME}-gke-wl-sa") == BASIC_ROLES | {"storage.objectAdmin", "container.admin"}
    assert {each["config"]["serviceAccount"].partition("@")[0] for each in (system, pool)} == {f"{NAME}-gke-np-sa"}
    account = project.cluster.get("v1", "ServiceAccount", "workload-identity-k8s-sa", "default")
    assert project.google.iam.bindings[account["metadata"]["annotations"]["iam.gke.io/gcp-service-account"]] == [
        {
            "role": "roles/iam.workloadIdentityUser",
            "members": ["serviceAccount:lab-project.svc.id.goog[default/workload-identity-k8s-sa]"],
        }
    ]


def assert_queue(project, run):
    cluster = project.cluster
    assert all(node["spec"]["taints"] for node in cluster.items("v1", "Node"))
    (group,) = cluster.get("kueue.x-k8s.io/v1beta2", "ClusterQueue", "a3-high")["spec"]["resourceGroups"]
    quotas = {each["name"]: str(each["nominalQuota"]) for each in group["flavors"][0]["resources"]}
    assert quotas["nvidia.com/gpu"] == "16" and {"cpu", "memory"} <= set(quotas)
    (flavor,) = cluster.items("kueue.x-k8s.io/v1beta2", "ResourceFlavor")
    assert flavor["spec"]["topologyName"] == "gke-default"
    assert cluster.get("scheduling.k8s.io/v1", "PriorityClass", "very-high")["value"] == 1000
    controller = cluster.items("apps/v1", "Deployment", "kueue-system")[0]["spec"]["template"]["spec"]
    assert controller["containers"][0]["image"].endswith("0.17.1")
    assert (
        f"gcloud container clusters get-credentials {NAME} --location us-central1 --project lab-project" in run.output
    )
    job = json.loads(next(shlex.split(line)[1] for line in run.report["next_steps"] if "kubectl create" in line))
    assert project.lab.api.create(job)["spec"]["suspend"]
    eventually(lambda: cluster.get("batch/v1", "Job", "hello-gpu", "default")["status"].get("succeeded"))


@pytest.fixture
def built(start_cluster):
    """A project in which the example has been applied."""
    project = Project(start_cluster)
    project.run(project.a3()).verified()
    return project


def test_from_an_empty_project_to_a_queued_nccl_job_and_back(start_cluster):
    project = Project(start_cluster, faults=["busy-cluster", "iam-concurrent-writer"])
    google, variables, before = project.google, project.a3(), project.google.inventory()

    planned = succeeded(project.run(variables, check=True))
    assert (planned.verdict, planned.writes) == ("unverified", [])
    shown = {diff["after_header"] for diff in planned.diffs}
    assert {f"ComputeNetwork {NAME}-gpunet-3", f"GkeCluster {NAME}", "GkeNodePool a3-high", "Network vpc4"} <= shown

    first = project.run(variables).verified()
    assert first.report["pools"][0]["allocatable"] == {"nvidia.com/gpu": 16}
    assert shown <= {change["object"] for change in first.report["changes"]}
    (measured,) = first.report["nccl"]
    assert 10 < measured["bus_bandwidth"] < measured["peak_bus_bandwidth"] < 75 and len(measured["nodes"]) == 2
    assert measured["network"] == "GPUDirectTCPX_v7"
    assert [write for write in first.writes if "jobsets/nccl-" in write][-1].startswith("delete")
    assert google.token not in first.output + json.dumps(first.report)
    refusals = [call.status for call in google.writes() if call.method.endswith(("nodePools.create", "setIamPolicy"))]
    assert {400, 409} <= set(refusals) and google.iam.intruders
    assert_networks(project)
    assert_cluster(project)
    assert_queue(project, first)

    assert "gpuready_confirm" in project.run(variables, "teardown").refused().output
    assert succeeded(project.teardown(variables, check=True)).writes == []
    succeeded(project.teardown(variables))
    viewers = next(each for each in before["bindings"]["lab-project"] if each["role"] == "roles/viewer")
    viewers["members"] = sorted([*viewers["members"], *google.iam.intruders])
    assert google.inventory() == before
    assert google.iam.audit_configs
    unchanged(project.teardown(variables))


@pytest.mark.slow
def test_later_runs_change_nothing_and_keep_the_measurement(start_cluster):
    project = Project(start_cluster)
    google, variables = project.google, project.a3()
    (measured,) = project.run(variables).verified().report["nccl"]

    google.expire_token()
    for options in ({}, {"check": True}, {"roles": ["verify"]}):
        assert unchanged(project.run(variables, **options).verified()).report["nccl"] == [measured]

    assert succeeded(project.run(variables, "diagnose")).ids("warning") == []
    succeeded(project.run(variables, "snapshot"))
    assert f"{NAME}-gpunet-3" in next(project.cluster.folder.glob("out/lab/snapshot/networks.compute*")).read_text()
    succeeded(project.run(variables | {"gpuready_snapshot": "out/lab/snapshot"}, "render"))


@pytest.mark.slow
def test_an_edited_firewall_is_put_back_and_a_new_address_range_is_refused(built):
    project, google, variables = built, built.google, built.a3()
    rule = f"{HOME}/global/firewalls/{NAME}-net-fw-allow-internal-traffic"
    google.vpc.resources[rule]["sourceRanges"] = ["0.0.0.0/0"]
    drifted = succeeded(project.run(variables, check=True))
    assert drifted.finding("drift")["object"] == f"ComputeFirewall {rule.rpartition('/')[2]}"
    assert "0.0.0.0/0" in drifted.diffs[0]["before"] and drifted.writes == []
    project.run(project.a3(network={"cidr": "192.168.128.0/18"})).refused("cloud-immutable", "192.168.0.0/18")
    assert "compute.firewalls.patch" in project.run(variables).verified().writes


@pytest.mark.slow
def test_a_bandwidth_below_the_minimum_fails_the_run(built):
    built.lab.faults.add("slow-nccl")
    slow = built.run(built.a3(min_bus_bandwidth=60))
    failed(slow, "nccl-slow", "min_bus_bandwidth is 60")
    assert slow.report["nccl"][0]["bus_bandwidth"] < 5


def test_render_covers_the_cloud_with_or_without_credentials(start_cluster):
    project = Project(start_cluster)
    folder = project.cluster.folder
    (folder / "empty").mkdir()
    for more, version in (({}, "1.35.10-gke.1021000"), ({"gpuready_snapshot": "empty"}, "1.35")):
        asked = len(project.google.requests)
        assert succeeded(project.run(project.a3() | more, "render")).writes == []
        assert (len(project.google.requests) == asked) == bool(more)
        files = {path.name: yaml.safe_load(path.read_text()) for path in folder.glob("out/lab/manifests/**/*.yaml")}
        assert files[f"gkecluster-{NAME}.yaml"]["spec"]["initialClusterVersion"] == version
        assert files[f"computenetwork-{NAME}-gpunet-0.yaml"]["spec"]["mtu"] == 8244
        assert files["gkenodepool-a3-high.yaml"]["spec"]["initialNodeCount"] == 2
        listed = " ".join(files["kustomization.yaml"]["resources"])
        assert "nccl-tcpx-installer" in listed and "computenetwork" not in listed


@pytest.mark.slow
def test_a_killed_run_picks_up_its_operations(start_cluster):
    project = Project(start_cluster, delays={"compute-operation": 3, "gke-cluster": 3, "gke-operation": 3})
    google, variables = project.google, project.a3(queue=False)

    def running():
        with google.lock:
            return [each.kind for each in google.operations.running()]

    def killed(run, when):
        assert run(variables, abandoned=when).ids() == ["abandoned"]

    before = google.inventory()
    killed(project.run, lambda: running().count("insert") >= 5)  # side by side, or it would never be killed
    for kind in ("CREATE_CLUSTER", "CREATE_NODE_POOL"):
        killed(project.run, lambda kind=kind: kind in running())
    last = succeeded(project.run(variables))
    assert last.report["pools"][0]["verified"]
    assert "no JobSet" in last.finding("nccl-unproven")["message"] and last.verdict == "unverified"
    made = [(c.path, c.body.get("name")) for c in google.writes() if c.method.endswith(".insert")]
    assert len(made) == len(set(made)) == 23
    assert [c.method for c in google.writes() if c.api == "container" and c.status != 400] == [
        "container.projects.locations.clusters.create",
        "container.projects.locations.clusters.nodePools.create",
    ]

    project.lab.delays |= {"compute-operation": 0.1, "gke-operation": 1}
    killed(project.teardown, lambda: "DELETE_CLUSTER" in running())
    succeeded(project.teardown(variables))
    assert google.inventory() == before


@pytest.mark.slow
def test_edits_reach_a_cluster_of_ours_once_no_gpu_pod_is_in_the_way(start_cluster):
    project = Project(start_cluster)
    cluster, google = project.cluster, project.google
    block = "a3-reservation/reservationBlocks/a3-reservation-block-0002"
    named = {"namespace": "ml", "gpu_networks": {"kubernetes_prefix": "gpu", "kubernetes_start": 0}}
    variables = project.a3({"reservation": block}, **named)
    project.run(variables).verified()
    assert {held for group in google.capacity.groups for held in group.instances.values()} == {"", block.split("/")[-1]}

    window = google.gke.cluster["maintenancePolicy"]["window"]
    window["maintenanceExclusions"]["freeze"] = {"startTime": "2090-01-01T00:00:00Z", "endTime": "2090-01-09T00:00:00Z"}
    changes = {
        "authorized_cidrs": ["127.0.0.1/32", "10.9.0.0/16"],
        "maintenance": {"start_time": "03:00", "until": "2089-05-01"},
        "network": {"nat_addresses": 2},
        "system_pool": {"max": 4},
        "workload_account": {"roles": ["bigquery.user"]},
        "tcpx": {"version": "v3.1.12"},
    }
    changed = project.a3({"reservation": block}, **named, **changes)
    pod = cluster.start_gpu_pod("train", cluster.nodes("a3-high")[0]["metadata"]["name"])
    project.run(changed).refused("disruption-refused", "NCCL's libraries", "default/train")
    project.run(variables, "park").refused("disruption-refused")
    project.lab.api.delete(pod, gracePeriodSeconds=0)
    assert any("jobsets" in write for write in project.run(changed).verified().writes)
    live = google.gke.cluster
    assert len(live["masterAuthorizedNetworksConfig"]["cidrBlocks"]) == len(project.compute("addresses", NAME)) == 2
    assert [each["endTime"][:4] for each in live["maintenancePolicy"]["window"]["maintenanceExclusions"].values()] == [
        "2089",
        "2090",
    ]
    assert project.node_pool("system")["autoscaling"]["totalMaxNodeCount"] == 4
    assert {"bigquery.user", "container.admin"} <= project.roles(f"{NAME}-gke-wl-sa")
    unchanged(project.run(variables | {"gpuready_gke": {"name": NAME}}).verified())


@pytest.mark.slow
def test_a_parked_pool_stays_empty_until_unpark_measures_it_again(start_cluster):
    project = Project(start_cluster)
    cluster, google = project.cluster, project.google
    block = "a3-reservation/reservationBlocks/a3-reservation-block-0002"
    variables = project.a3({"reservation": block})
    project.run(variables).verified()

    succeeded(project.run(variables, "park"))
    assert (cluster.nodes("a3-high"), google.pools.groups(project.node_pool("a3-high"))[0].target) == ([], 0)
    assert unchanged(project.run(variables)).verdict == "unverified"
    assert len(project.run(variables, "unpark").verified().report["nccl"]) == 1


@pytest.mark.slow
def test_a_lost_daemon_set_or_subnet_is_named_and_put_back(start_cluster):
    project = Project(start_cluster)
    cluster, google = project.cluster, project.google
    variables = project.a3(gpu_networks={"kubernetes_prefix": "gpu", "kubernetes_start": 0})
    project.run(variables).verified()

    project.lab.api.delete(cluster.get("apps/v1", "DaemonSet", "device-injector", "kube-system"))
    eventually(lambda: not cluster.items("v1", "Pod", "kube-system", label_selector="k8s-app=device-injector"))
    failed(project.run(variables | {"gpuready_verify": "all"}, "verify"), "nccl-failed", "receive datapath manager")
    assert any("jobsets" in write for write in project.run(variables).verified().writes)

    lost = google.vpc.resources.pop(f"{HOME}/regions/us-central1/subnetworks/{NAME}-gpunet-1-subnet")
    eventually(lambda: "SubnetNotFound" in str(cluster.get(*PARAMS, "gpu1")))
    diagnosed = project.run(variables, "diagnose")
    failed(diagnosed, "gke-subnet-missing", lost["name"])
    failed(diagnosed, "gke-network-not-ready", "gpu1", "SubnetNotFound")
    assert "compute.subnetworks.insert" in project.run(variables).verified().writes


@pytest.mark.slow
def test_teardown_refuses_a_cluster_that_holds_somebody_elses_pool(built):
    google = built.google
    google.pools.add(google.pools.checked(google.gke.cluster, [{"name": "theirs", "initialNodeCount": 0}])[0])
    built.teardown(built.a3()).refused("theirs", "did not make")
