"""The example in each role's README, run as it stands. Where the lab has other names, extra variables give them."""

import json
import re
import shutil

import pytest
import yaml

from tests.gdc_support import deployment
from tests.harness import ROOT, TIMEOUT, Cluster
from tests.integration.gke_site import QUICK
from tests.integration.helm_support import start_as_documented
from tests.integration.openshift import NO_AWS

pytestmark = pytest.mark.slow
# In an order in which each finds what it needs, with what it must print.
ON_OPENSHIFT = {
    "preflight": "openshift cluster",
    "render": "wrote",
    "machineset": "pool infer: bought",
    "nfd": "created NodeFeatureDiscovery",
    "gpu_operator": "created Subscription",
    "cluster_policy": "created ClusterPolicy",
    "monitoring": "created PrometheusRule",
    "quota": "created ResourceQuota",
    "kueue": "created ClusterQueue",
    "verify": ": verified, ",
    "upgrade": ": upgrade finished, verified, ",
    "snapshot": "wrote",
    "export": "with 1 pool",
    "diagnose": ": diagnosed. ",
    "park": ": parked, ",
    "unpark": ": unparked, verified, ",
    "workloads": "created Deployment",
    "teardown": ": torn down, ",
}
ELSEWHERE = {"intel_gpu", "gdc_node_pool", "gdc_sandbox", "gke_cluster", "gke_nccl"}


def run_example(cluster, role, printed, **extra):
    (example,) = re.findall(r"```yaml\n(.*?)```", (ROOT / "roles" / role / "README.md").read_text(), re.S)
    (cluster.folder / f"{role}.yml").write_text(example)
    (cluster.folder / "hosts").write_text("[gpu_clusters]\nprod-east\n")
    given = {f"gpuready_{name}": value for name, value in {"timeout": TIMEOUT, **extra}.items()}
    env = {**NO_AWS, "ANSIBLE_COLLECTIONS_PATH": str(ROOT / "collections")}
    run = cluster.ansible("-i", "hosts", f"{role}.yml", "-e", json.dumps(given), env=env)
    assert not run.failed and printed in run.output, run.output


def test_every_role_is_covered():
    assert {*ON_OPENSHIFT, *ELSEWHERE} == {role.name for role in (ROOT / "roles").iterdir()}


def test_on_openshift(start_lab, tmp_path):
    cluster = Cluster(start_lab("openshift-aws"), tmp_path)  # as an admin: the shipped role covers no workloads
    (cluster.folder / "nginx.yaml").write_text(yaml.safe_dump(deployment()))
    for role, printed in ON_OPENSHIFT.items():
        run_example(cluster, role, printed)


def test_intel_gpu(start_cluster):
    cluster = start_as_documented(start_cluster, "intel")
    run_example(cluster, "intel_gpu", "created GpuDevicePlugin", chart_repository=cluster.lab.env["HELM_CHART_MIRROR"])


def test_gdc_node_pool(start_cluster):
    cluster = start_cluster("gdc-airgapped")
    shutil.copy(cluster.lab.env["GDC_MANAGEMENT_KUBECONFIG"], cluster.folder / "management.kubeconfig")
    run_example(cluster, "gdc_node_pool", "pool train: bought")


def test_gdc_sandbox(start_cluster):
    cluster = start_cluster("gdc-sandbox")
    cluster.lab.env["KUBECONFIG"] = cluster.lab.env["GDC_ADMIN_KUBECONFIG"]
    run_example(cluster, "gdc_sandbox", "created RoleBinding")


def test_gke(start_cluster):
    cluster = start_cluster("gke-a3-high", delays=QUICK)
    env = cluster.lab.env
    lab = {
        "gke_project": env["GCP_PROJECT"],
        "gke_authorized_cidrs": env["AUTHORIZED_CIDR"],
        "pool_reservation": env["GKE_RESERVATION"],
    }
    run_example(cluster, "gke_cluster", "pool a3-high: bought", **lab)
    run_example(cluster, "gke_nccl", "created DaemonSet", **lab)
