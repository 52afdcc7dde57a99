"""The OpenShift lab's other kinds of cluster, and its command line. The fault matrix covers its faults."""

import json
import subprocess
import sys

import pytest

from lab.api import Api, ApiError
from lab.objects import labels_of, new
from lab.standins.machine_api import MACHINE_SET, NAMESPACE
from lab.standins.nvidia import DRIVER
from tests.integration import lab_by_hand as hand
from tests.integration.lab_by_hand import OPERATOR, until

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("channel", ["v25.3", "v26.7"])
def test_a_pools_own_driver_stalls_in_an_upgrade_and_recovers(start_lab, channel):
    lab = start_lab("openshift-aws", faults=["upgrade-stalls"])
    hand.machine_set(lab, "own", "g6.2xlarge")
    hand.subscribe_both(lab, channel=channel)
    hand.configure(lab, driver={"useNvidiaDriverCRD": True, "upgradePolicy": {"autoUpgrade": True, "podDeletion": {}}})
    spec = {"repository": "nvcr.io/nvidia", "image": "driver", "version": "570.124.06", "nodeSelector": {"pool": "own"}}
    driver = lab.api.create(new(*DRIVER, "own", spec=spec))

    def shows(name, value):
        return until(lambda: [n for n in hand.nodes(lab, "own") if labels_of(n).get(f"nvidia.com/{name}") == value])

    shows("cuda.driver-version.full", "570.124.06")
    lab.api.patch(driver, {"spec": {"version": "580.82.07"}})
    assert shows("gpu-driver-upgrade-state", "upgrade-failed")[0]["spec"]["unschedulable"]
    lab.faults.clear()
    shows("cuda.driver-version.full", "580.82.07")
    assert "unschedulable" not in shows("gpu-driver-upgrade-state", "upgrade-done")[0]["spec"]


@pytest.mark.parametrize(
    ("kind", "topology", "sets"),
    [
        ("rosa", "HighlyAvailable", 3),
        ("hosted", "External", 0),
        ("single-node", "SingleReplica", 0),
        ("bare-metal", "HighlyAvailable", 0),
    ],
)
def test_other_kinds_run_gpus_on_the_nodes_that_they_have(start_lab, kind, topology, sets):
    lab = start_lab(
        "openshift-aws", kind=kind, version="4.18", nodes=[{"name": "own", "gpu": "A30", "labels": {"pool": "own"}}]
    )
    assert (
        lab.api.get("config.openshift.io/v1", "Infrastructure", "cluster")["status"]["controlPlaneTopology"] == topology
    )
    assert len(lab.kube.items(*MACHINE_SET)) == sets
    hand.subscribe_both(lab)
    hand.configure(lab)
    until(lambda: hand.gpus(lab, "own") == [{"nvidia.com/gpu": 1}])
    assert lab.api.get("apps/v1", "DaemonSet", "nvidia-driver-daemonset-418.94.202510210424-0", OPERATOR)


def test_rosa_refuses_a_customers_machine_set(start_lab):
    lab = start_lab("openshift-aws", kind="rosa")
    customer = Api(lab.plane.url, lab.plane.ca, lab.plane.tokens["admin"])
    workers = lab.kube.items(*MACHINE_SET)[0]

    def refusal():
        try:
            customer.patch(workers, {"spec": {"replicas": 1}})
        except ApiError as error:
            return str(error)
        return None

    assert "Red Hat managed resources" in until(refusal)


def test_an_autoscaled_mps_pool(start_lab):
    lab = start_lab("openshift-aws")
    hand.machine_set(lab, "mps", "g6.2xlarge")
    target = {"apiVersion": MACHINE_SET[0], "kind": "MachineSet", "name": "mps"}
    bounds = {"minReplicas": 1, "maxReplicas": 2, "scaleTargetRef": target}
    lab.api.create(new("autoscaling.openshift.io/v1beta1", "MachineAutoscaler", "mps", NAMESPACE, spec=bounds))
    lab.api.create(new("autoscaling.openshift.io/v1", "ClusterAutoscaler", "default", spec={}))
    hand.subscribe_both(lab)
    mps = {"renameByDefault": True, "resources": [{"name": "nvidia.com/gpu", "replicas": 4}]}
    lab.api.create(new("v1", "ConfigMap", "sharing", OPERATOR, data={"any": json.dumps({"sharing": {"mps": mps}})}))
    hand.configure(lab, devicePlugin={"config": {"name": "sharing", "default": "any"}})
    until(lambda: hand.gpus(lab, "mps") == [{"nvidia.com/gpu.shared": 4}])


def test_the_command_line(tmp_path):
    def lab(*words):
        return subprocess.run([sys.executable, "-m", "lab", *map(str, words)], capture_output=True, text=True)

    ran = lab("run", "openshift-aws", "--", "sh", "-c", 'test -f "$KUBECONFIG" && exit 7')
    assert (ran.returncode, "SIMULATED" in ran.stderr) == (7, True)
    refused = lab("up", "--fault", "no-such", "--dir", tmp_path)
    assert (refused.returncode, refused.stderr[:26]) == (1, "lab: unknown fault no-such")
    try:
        assert lab("up", "--dir", tmp_path).returncode == 0
        assert "export KUBECONFIG=" in (tmp_path / "env").read_text()
    finally:
        assert lab("down", "--dir", tmp_path).stdout == "lab: stopped\n"


def test_faults_change_in_a_running_lab(tmp_path):
    def lab(*words):
        ran = subprocess.run([sys.executable, "-m", "lab", *map(str, words)], capture_output=True, text=True)
        return ran.returncode, ran.stdout + ran.stderr

    assert lab("inject", "charts-down", "--dir", tmp_path) == (1, f"lab: none is up in {tmp_path}\n")
    try:
        assert lab("up", "kubernetes", "--dir", tmp_path)[0] == 0
        assert lab("inject", "charts-down", "--dir", tmp_path) == (0, "lab: injected charts-down\n")
        code, said = lab("clear", "no-such", "--dir", tmp_path)
        assert (code, said[:26]) == (1, "lab: unknown fault no-such")
    finally:
        lab("down", "--dir", tmp_path)
    assert lab("clear", "charts-down", "--dir", tmp_path) == (1, f"lab: none is up in {tmp_path}\n")

    show = 'helm show chart cert-manager --repo "$LAB_CHART_REPOSITORY"'
    script = f"python -m lab inject charts-down && ! {show} && python -m lab clear charts-down && {show}"
    code, said = lab("run", "kubernetes", "--", "sh", "-c", script)
    assert code == 0, said
