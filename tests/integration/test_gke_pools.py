"""Pools on a GKE cluster that somebody else made, what preflight refuses, and Google's failures."""

import datetime
import os
import re
import socket
from pathlib import Path
from unittest import mock

import pytest
import yaml
from ansible_collections.gpuready.cluster.plugins.plugin_utils.clients.gcp.backend import Google
from ansible_collections.gpuready.cluster.plugins.plugin_utils.clients.gcp.cluster import AwaitedCluster
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.google import Place
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.secrets import Secrets

from tests.harness import ROOT
from tests.integration.gke_site import Project, failed, succeeded, unchanged

L4 = {"instance_type": "g2-standard-8"}


def offered(run):
    return {pool["name"]: pool["allocatable"].get("nvidia.com/gpu", 0) for pool in run.report["pools"]}


def test_preflight_refuses_before_any_write(start_cluster):
    project = Project(start_cluster)

    def refused(variables, *words, **options):
        project.run(variables | {"gpuready_max_gpus": None}, roles=["preflight"], **options).refused(*words)

    for placeholder in ("<your-ip-address>/32", "x.x.x.x/32", "0.0.0.0/32"):
        refused(project.a3(authorized_cidrs=[placeholder]), "gpuready_gke.authorized_cidrs", "placeholder")
    refused(project.a3(authorized_cidrs=""), "gke-a3-high is not in us-central1 yet")
    refused(project.a3(project=""), "gpuready_gke.project", env={"GCP_PROJECT": ""})
    refused(project.a3(version_prefix="1.3"), "has no version 1.3.", "1.35.10-gke.1021000")
    refused(
        project.a3(
            {"reservation": "gone"},
            gpu_networks={"cidr": "192.168.0.0/16"},
            network={"services_cidr": "10.5.0.0/20"},
            release_channel="stable",
            tcpx={"sidecar_version": "v2.0.15"},
        ),
        "192.168.0.0/18 overlaps 192.168.0.0/20 of gpuready_gke.gpu_networks.cidr",
        "10.4.0.0/14 overlaps 10.5.0.0/20",
        "1.35.1-gke.1396000 is too old for TCPX, which needs 1.35.2-gke.1485000",
        "There is no gone in us-central1-c",
        "works only with the sidecar v2.0.12",
    )
    refused(project.a3(gpu_networks={"cidr": "10.64.0.0/19"}), "cannot hold 4 subnets of /20")
    refused(project.a3(network={"name": "billing"}), "overlaps 192.168.0.0/20 of ComputeSubnetwork billing")
    refused(project.a3(network={"subnet": "billing"}), "name-taken", "pods, services")
    for pool, words in (
        ({"mig": "1g.10gb"}, "cannot be used with MIG or sharing"),
        ({"time_slicing": 2}, "cannot be used with MIG or sharing"),
        ({"mig": {"3g.40gb": 1}, "gke": {"tcpx": False}}, "slices of one size"),
        ({"reservation": "l4-reservation"}, "holds g2-standard-8, and the pool is of a3-highgpu-8g"),
        ({"reservation": "a3-reservation/reservationBlocks/none"}, "reservation-missing"),
        ({"reservation": "a3-reservation/reservationBlocks/a3-reservation-block-0001", "replicas": 5}, "4 of 4"),
        ({"reservation": "../../x"}, "Expected NAME"),
        ({"zones": ["us-central1-f"]}, "does not offer a3-highgpu-8g"),
        ({"zones": ["us-east4-a"]}, "is not in us-central1"),
        ({"zones": ["us-central1-a", "us-central1-b"], "replicas": 3}, "3 cannot be split"),
        ({"instance_type": "a3-highgpu-2g", "reservation": False}, "does not sell a3-highgpu-2g on demand"),
        ({"instance_type": "a4-highgpu-8g", "reservation": False}, "Set the pool's reservation or spot"),
        ({"instance_type": "a3-highgpu-8"}, "Did you mean a3-highgpu-8g?"),
    ):
        refused(project.a3(pool), words)
    project.lab.faults.add("reservation-full")
    project.google.quotas["NETWORKS"] = 5
    refused(
        project.a3(), "has 0 of 8 machines free, and 2 more are needed", "uses 3 of 5, and the cluster needs 5 more"
    )

    project.lab.faults.clear()
    project.google.quotas["NETWORKS"] = 15
    public = project.a3(gpu_networks={"cidr": "192.169.0.0/16"}, authorized_cidrs="0.0.0.0/0")
    warned = succeeded(project.run(public, roles=["preflight"]))
    assert sorted(warned.ids("warning")) == ["gke-open-endpoint", "range-public"]


@pytest.mark.slow
def test_googles_refusals_name_the_resource_and_the_next_step(start_cluster):
    project = Project(start_cluster)
    faults, variables, before = project.lab.faults, project.a3(), project.google.inventory()

    faults.add("token-expired")
    failed(project.run(variables).refused(), "cloud-unauthorized", "lab-project", "gcloud auth")
    faults.clear()
    faults.add("permission-denied")
    denied = project.run(variables).refused("GkeCluster gke-a3-high", "container.clusters.create")
    failed(denied, "cloud-forbidden", "ComputeNetwork gke-a3-high-net", "compute.networks.create", "networkAdmin")
    faults.clear()
    failed(project.run(project.a3(project="other-project")).refused(), "cloud-forbidden", "other-project", "403")

    faults.add("operation-error")
    project.google.failing = {"insert"}
    failed(project.run(variables, roles=["gke_cluster"]), "cloud-failed", "ComputeNetwork", "Internal error")
    project.google.failing = {"CREATE_CLUSTER"}
    failed(project.run(variables, roles=["gke_cluster"]), "cloud-failed", "GkeCluster gke-a3-high", "Internal error")
    faults.clear()
    project.run(variables).refused("The cluster is in ERROR", "run teardown first")
    failed(project.run(variables, "diagnose"), "cloud-failed", "GkeCluster gke-a3-high")
    succeeded(project.teardown(variables))
    assert project.google.inventory() == before
    failed(project.run(variables, "diagnose"), "gke-cluster-missing")


def test_credentials_as_aap_and_google_cloud_give_them(start_cluster):
    project = Project(start_cluster, existing="shared")
    key, token = project.lab.env["GOOGLE_APPLICATION_CREDENTIALS"], project.google.token
    broken = project.cluster.folder / "key.json"
    broken.write_text(Path(key).read_text()[:900])

    def run(**env):
        return project.run(
            project.pools(l4=L4), roles=["preflight"], env={"GOOGLE_APPLICATION_CREDENTIALS": str(broken), **env}
        )

    aap = run(GCP_AUTH_KIND="serviceaccount", GCP_SERVICE_ACCOUNT_FILE=key, GCP_PROJECT="lab-project")
    assert "cluster lab-project/us-central1/shared" in succeeded(aap).output and "as deployer@" in aap.output
    succeeded(run(GCP_SERVICE_ACCOUNT_CONTENTS=Path(key).read_text()))
    succeeded(run(GCP_ACCESS_TOKEN=f"{token}\n"))
    failed(run(GCP_ACCESS_TOKEN="ya29.expired-token"), "cloud-unauthorized", "GCP_ACCESS_TOKEN")
    for env in ({}, {"GCP_SERVICE_ACCOUNT_CONTENTS": broken.read_text()}, {"GCP_SERVICE_ACCOUNT_FILE": "/no/key"}):
        refused = run(**env)
        failed(refused, "cloud-no-credentials")
        assert "PRIVATE KEY" not in refused.output


@pytest.mark.slow
def test_an_existing_cluster_is_given_just_pools(start_cluster):
    project = Project(start_cluster, existing="shared", multi_networking=False)
    cluster, before = project.cluster, project.google.inventory()
    project.run(project.a3()).refused("gke-no-multi-networking")
    project.run(project.pools(**{"default-pool": L4})).refused("name-taken")

    pools = {
        "shared": {**L4, "time_slicing": 4, "spot": True, "labels": {"team": "a"}, "taints": ["own=a:NoSchedule"]},
        "sliced": {"instance_type": "a2-highgpu-1g", "mig": "2g.10gb", "autoscale": {"min": 1, "max": 3}},
    }
    first = project.run(project.pools(**pools)).verified()
    assert offered(first) == {"shared": 4, "sliced": 3}
    assert {write.rpartition("clusters.")[2] for write in first.writes if " " not in write} == {"nodePools.create"}
    assert cluster.nodes("shared")[0]["metadata"]["labels"]["cloud.google.com/gke-spot"] == "true"
    project.google.pools.groups(project.node_pool("sliced"))[0].target = 2  # as the autoscaler would
    kept = project.run(project.pools(shared=pools["shared"])).verified()
    assert offered(kept)["sliced"] == 6 and not [write for write in kept.writes if " " not in write]

    pools["shared"] |= {"time_slicing": False, "labels": {"tier": "b"}, "taints": []}
    cluster.start_gpu_pod("serve", cluster.nodes("shared")[0]["metadata"]["name"])
    project.run(project.pools(**pools)).refused("disruption-refused", "default/serve")
    assert offered(project.run(project.pools(**pools) | {"gpuready_disruption": "drain"}).verified())["shared"] == 1
    (node,) = cluster.nodes("shared")
    assert ("team" in node["metadata"]["labels"], node["metadata"]["labels"]["tier"]) == (False, "b")
    assert [taint["key"] for taint in node["spec"]["taints"]] == ["nvidia.com/gpu"]
    unchanged(project.run(project.pools(**pools)).verified())

    succeeded(project.teardown(project.pools(**pools)))
    assert project.google.inventory() == before
    assert cluster.get("v1", "Namespace", "gpuready") is None


def test_a_pool_that_google_cannot_fill(start_cluster):
    project = Project(start_cluster, existing="shared")
    faults, variables = project.lab.faults, project.pools(l4=L4)

    faults.add("quota-exhausted")
    failed(project.run(variables), "cloud-quota", "GkeNodePool l4", "NVIDIA_L4_GPUS", "Quotas")
    faults.clear()
    faults.add("stock-out")
    failed(project.run(variables), "cloud-stock-out", "GkeNodePool l4", "us-central1-c", "other zones")
    saved = {"gpuready_snapshot": "out/lab/snapshot"}
    succeeded(project.run(variables, "snapshot"))
    for given in (variables, variables | saved, saved):
        failed(project.run(given, "diagnose").refused(), "cloud-stock-out", "GkeNodePool l4", "lacks 1 machine")
    faults.clear()
    assert "container.projects.locations.clusters.nodePools.delete" in project.run(variables).verified().writes

    faults.add("stock-out")
    spot = succeeded(project.run(project.pools(l4=L4, cheap={**L4, "spot": True})))
    assert spot.verdict == "unverified" and "no spot capacity for 1 machine" in spot.output


@pytest.mark.slow
def test_a_pool_is_replaced_only_when_asked(start_cluster):
    project = Project(start_cluster, existing="shared")
    project.run(project.pools(infer={**L4, "reservation": "l4-reservation", "replicas": 2})).verified()
    larger = project.pools(infer={"instance_type": "g2-standard-24", "reservation": False, "replicas": 1})

    stale = project.run(larger).verified()
    assert "instance type, reservation" in stale.finding("machines-stale")["message"] and offered(stale) == {"infer": 1}
    project.run(larger | {"gpuready_replace": "surge", "gpuready_max_gpus": 2}).refused("side by side")
    project.lab.faults.add("broken-gpu")
    failed(project.run(larger | {"gpuready_replace": "surge"}), "proof-failed")
    assert len(project.cluster.nodes("infer")) == 2  # the old one stays until the new one is proven
    project.lab.faults.clear()
    surged = project.run(larger | {"gpuready_replace": "surge"}).verified()
    assert offered(surged) == {"infer": 2}
    unchanged(project.run(larger).verified())

    t4 = {"instance_type": "n1-standard-8", "gpu": {"model": "T4", "count": 1}, "autoscale": {"min": 2, "max": 4}}
    moved = project.pools(infer={**t4, "zones": ["us-central1-a", "us-central1-b"]})
    assert offered(project.run(moved | {"gpuready_replace": "delete_first"}).verified()) == {"infer": 2}
    succeeded(project.run(moved, "park"))
    assert project.cluster.nodes("infer") == []
    assert offered(project.run(moved, "unpark").verified()) == {"infer": 2}
    succeeded(project.run(project.pools(infer={"state": "absent"})))
    assert list(project.google.pools.all) == ["default-pool"]


@pytest.mark.slow
def test_tcpx_on_an_existing_cluster_leaves_what_was_there(start_cluster):
    project = Project(start_cluster, existing="shared")
    google = project.google
    google.vpc.add("global/networks", {"name": "shared-gpunet-0", "autoCreateSubnetworks": False, "mtu": 1460})
    before, variables = google.inventory(), project.a3(node_account={"name": "backups"})

    project.run(project.a3(gpu_networks={"cidr": "10.20.0.0/16"})).refused("ComputeSubnetwork shared pods")
    run = project.run(variables).verified()
    assert run.report["nccl"] and run.finding("setting-ignored")["object"] == "ComputeNetwork shared-gpunet-0"
    assert project.node_pool("a3-high")["config"]["serviceAccount"].startswith("backups@")
    assert not project.roles("backups")
    succeeded(project.teardown(variables))
    assert google.inventory() == before
    assert [each["metadata"]["name"] for each in project.cluster.items("networking.gke.io/v1", "Network")] == [
        "default"
    ]
    assert project.cluster.items("apps/v1", "DaemonSet") == project.cluster.items("apps/v1", "Deployment") == []


def test_the_manuals_other_pools_are_ones_that_gke_accepts(start_cluster):
    project = Project(start_cluster, existing="shared")
    text = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/gke.md").read_text(), re.S)[1]
    pools = yaml.safe_load(text.replace("us-east4", "us-central1"))["gpuready_pools"]
    run = succeeded(project.run(project.pools(**pools) | {"gpuready_verify": "none"}))
    assert offered(run) == {"infer": 0, "sliced": 56, "small": 1}
    assert project.node_pool("sliced")["placementPolicy"] == {"type": "COMPACT"}
    unchanged(project.run(project.pools(**pools) | {"gpuready_verify": "none"}))


def test_the_clusters_token_is_renewed_and_a_lockout_is_explained(start_cluster):
    project = Project(start_cluster, existing="shared")
    with mock.patch.dict(os.environ, project.lab.env):
        google = Google(Place("lab-project", "us-central1", "shared"), Secrets())
        connection = AwaitedCluster(google, {}, Secrets()).http.connection
        issued = project.google.tokens_issued
        connection.reload()  # as after a 401
        google.api._credentials.expiry = datetime.datetime(2001, 1, 1)
        assert connection.headers()["Authorization"] == f"Bearer {project.google.token}"
        assert project.google.tokens_issued == issued + 2

    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        guard = {"enabled": True, "cidrBlocks": [{"cidrBlock": "10.1.0.0/16"}]}
        endpoint = f"127.0.0.1:{deaf.getsockname()[1]}"
        project.google.gke.cluster |= {"endpoint": endpoint, "masterAuthorizedNetworksConfig": guard}
        failed(project.run(project.pools(l4=L4)), "unreachable", "--master-authorized-networks 10.1.0.0/16,ADDRESS/32")


@pytest.mark.slow
def test_an_unhealthy_machine_is_recreated_once(start_cluster):
    project = Project(start_cluster, existing="shared")
    inventory = project.pools(infer={**L4, "replicas": 2}) | {"gpuready_max_gpus": 2}
    replacing = inventory | {"gpuready_unhealthy": "replace"}
    project.run(inventory).verified()
    project.lab.faults.add("one-bad-gpu")
    (bad,) = failed(project.run(inventory, "verify"), "proof-failed", "GPU serial")["nodes"]
    plan = succeeded(project.run(replacing, check=True))
    assert (plan.writes, [effect["action"] for effect in plan.report["effects"]]) == ([], ["buy", "delete"])
    run = project.run(replacing | {"gpuready_approved_plan": plan.report["plan"]}).verified()
    assert run.finding("node-replaced")["nodes"] == [bad] and str(run.writes).count("recreateInstances") == 1
    unchanged(project.run(replacing).verified())

    project.run(project.pools(infer={"replicas": 1})).verified()
    project.lab.faults.add("broken-gpu")
    run = project.run(project.pools() | {"gpuready_unhealthy": "replace"}, "verify")
    failed(run, "node-not-replaced", "itself a replacement")
    assert str(run.writes).count("recreateInstances") == 1


@pytest.mark.slow
def test_every_shared_gpu_is_reached_although_gke_hands_out_shares_at_random(start_cluster):
    project = Project(start_cluster, existing="shared")
    inventory = project.pools(infer={"instance_type": "g2-standard-48", "time_slicing": 4})
    (node,) = project.run(inventory).verified().report["pools"][0]["node_states"]
    assert len({gpu["uuid"] for gpu in node["proof"]["gpus"]}) == 4
    unchanged(project.run(inventory).verified())
