"""States of pods, controllers and nodes that rule out `No broken link`, each beside its healthy twin."""

import pytest

from tests.unit.saved_cluster import DRIVER, EXPORTER, GPU, NFD, NS, PLUGIN, TOOLKIT, Saved, conditions, diagnosed
from tests.unit.test_clean_conclusion import CLEAN, POD, UNSURE, outcome
from tests.unit.test_healthy_clusters import ago

NO_ACCOUNT = 'pods "model-" is forbidden: error looking up service account team/nope: serviceaccount "nope" not found'
CONFIG_STATE = "machineconfiguration.openshift.io/state"


def restarted(cluster, pod, ended, ran=2, count=412):
    """Make a Ready pod's container one that crashed `ended` minutes ago, after running for `ran`."""
    last = {"exitCode": 2, "reason": "Error", "startedAt": ago(minutes=ended + ran), "finishedAt": ago(minutes=ended)}
    state = {"running": {"startedAt": ago(minutes=ended - 1)}}
    status = cluster.objects["Pod", pod]["status"]["containerStatuses"][0]
    status.update(restartCount=count, state=state, lastState={"terminated": last})


@pytest.mark.parametrize("pod", [DRIVER, TOOLKIT, PLUGIN, EXPORTER, "gpu-operator-7d9f-x2x"])
def test_a_stack_pod_that_is_ready_between_crashes(tmp_path, pod):
    restarted(cluster := Saved(), pod, ended=6)
    found, output = outcome(cluster, tmp_path)
    assert found.startswith("warning") and "Ready only between crashes" in output and "--previous" in output, output


def test_its_previous_log_gives_the_cause(tmp_path):
    restarted(cluster := Saved(), DRIVER, ended=6)
    cluster.log(DRIVER, "nvidia-driver-ctr.previous", "could not insert 'nvidia': Key was rejected by service")
    assert "Secure Boot" in outcome(cluster, tmp_path)[1]


@pytest.mark.parametrize(
    ("restarts", "booted", "wanted"),
    [
        ({"ended": 40}, 9000, UNSURE),
        ({"ended": 180}, 9000, CLEAN),
        ({"ended": 6, "ran": 5000}, 9000, CLEAN),
        ({"ended": 6, "count": 2}, 9000, CLEAN),
        ({"ended": 6}, 18, CLEAN),
    ],
)
def test_restarts_that_are_no_sure_loop(tmp_path, restarts, booted, wanted):
    restarted(cluster := Saved(), PLUGIN, **restarts)
    cluster.objects["Node", "gpu-0"]["status"]["conditions"][0]["lastTransitionTime"] = ago(minutes=booted)
    assert outcome(cluster, tmp_path)[0] == wanted


@pytest.mark.parametrize(
    ("version", "kind", "status", "wanted"),
    [
        ("apps/v1", "ReplicaSet", conditions("ReplicaFailure", "True", "FailedCreate", NO_ACCOUNT), "warning"),
        ("v1", "ReplicationController", conditions("ReplicaFailure", "True", "FailedCreate", NO_ACCOUNT), "warning"),
        ("apps/v1", "ReplicaSet", {"replicas": 0}, UNSURE),
        ("apps/v1", "ReplicaSet", {"readyReplicas": 1}, CLEAN),
        ("apps.openshift.io/v1", "DeploymentConfig", conditions("Available", "False"), UNSURE),
        ("apps.openshift.io/v1", "DeploymentConfig", {"readyReplicas": 1}, CLEAN),
    ],
)
def test_a_rarer_controller(tmp_path, version, kind, status, wanted):
    cluster = Saved()
    cluster.add(version, kind, "model", "team", spec=POD, status=status)
    cluster.add(version, kind, "retired", "team", spec={**POD, "replicas": 0}, status=status)
    cluster.add(version, kind, "web", "team", spec={"template": {"spec": {"containers": []}}}, status=status)
    found, output = outcome(cluster, tmp_path)
    assert found.startswith(wanted) and (f"{kind} team/model" in output) == (wanted != CLEAN), output
    assert "retired" not in output and "team/web" not in output


@pytest.mark.parametrize(("scheduled", "wanted"), [(60, "warning"), (1, CLEAN)])
def test_a_cron_job_whose_jobs_are_refused(tmp_path, scheduled, wanted):
    cluster, status = Saved(), {"lastScheduleTime": ago(minutes=scheduled)}
    cluster.add("batch/v1", "CronJob", "nightly", "team", spec={"jobTemplate": {"spec": POD}}, status=status)
    cluster.event("CronJob", "nightly", "team", "FailedCreate", "Error creating job: admission webhook denied")
    cluster.edit("Event", "nightly.1", lastTimestamp=ago(minutes=5))
    assert outcome(cluster, tmp_path)[0].startswith(wanted)


def device(cluster, health):
    held = [{"name": GPU, "resources": [{"resourceID": "GPU-1", "health": health}]}]
    cluster.objects["Pod", "train"]["status"]["containerStatuses"][0]["allocatedResourcesStatus"] = held


def tainted(cluster, name):
    cluster.edit("Node", "gpu-0", spec={"taints": [{"key": f"node.kubernetes.io/{name}", "effect": "NoSchedule"}]})
    cluster.edit("ClusterPolicy", "policy", spec={"daemonsets": {"tolerations": [{"operator": "Exists"}]}})


def configured(cluster, state):
    cluster.edit("Node", "gpu-0", metadata={"annotations": {CONFIG_STATE: state}})


def deleted(kind, name):
    def change(cluster, minutes):
        cluster.add("v1", "Namespace", NS)
        cluster.edit(kind, name, metadata={"deletionTimestamp": ago(minutes=minutes)})

    return change


def opted_out(cluster, nodes):
    cluster.drop("Pod", "train")
    for name in nodes:
        cluster.bare(name)
        cluster.edit("Node", name, {f"{GPU}.deploy.operands": "false", f"{GPU}.present": "true"})


@pytest.mark.parametrize(
    ("change", "well", "unwell", "words"),
    [
        (device, "Healthy", "Unhealthy", f"its {GPU} is Unhealthy"),
        (tainted, "unschedulable", "out-of-service", "out-of-service"),
        (configured, "Working", "Degraded", "machine config state Degraded"),
        (deleted("Node", "gpu-0"), 2, 900, "gpu-0: still being deleted"),
        (deleted("Namespace", NS), 2, 900, f"{NS}: still being deleted"),
        (deleted("Deployment", "gpu-operator"), 2, 900, "gpu-operator: still being deleted"),
        (lambda c, status: c.edit("Pod", "train", status=status), {}, None, "train: no sign that it runs"),
        (lambda c, node: c.edit("Pod", "train", spec={"nodeName": node}), "gpu-0", "gpu-9", "node does not exist"),
        (opted_out, ["gpu-0"], ["gpu-0", "gpu-1"], "gpu-0 offers no GPU"),
    ],
)
def test_a_state_that_is_not_known_to_be_healthy(tmp_path, change, well, unwell, words):
    for value, wanted in ((well, CLEAN), (unwell, UNSURE)):
        change(cluster := Saved(), value)
        run = diagnosed(cluster.save(tmp_path / wanted, whole=True, form="json"))
        assert run.report["coverage"]["conclusion"].startswith(wanted), run.output
    assert words in run.output.splitlines()[-1]


def test_a_stuck_pod_with_no_finding_gets_a_next_step(tmp_path):
    cluster = Saved()
    cluster.edit("Pod", "train", status={"phase": "Unknown"})
    assert "kubectl describe pod" in outcome(cluster, tmp_path)[0]


@pytest.mark.parametrize(("scanned", "plugin", "counted"), [(True, False, 2), (True, True, 3), (False, False, 3)])
def test_a_leftover_count_of_zero_makes_no_gpu_node(tmp_path, scanned, plugin, counted):
    cluster = Saved()
    cluster.node("cpu-1", {f"{NFD}cpu-model.vendor_id": "Intel"} if scanned else {}, {GPU: 0})
    if plugin:
        cluster.pod("nvidia-device-plugin-daemonset-cpu-1", NS, "cpu-1", ["nvidia-device-plugin"])
    assert f"in {counted} GPU nodes" in outcome(cluster, tmp_path)[1]
