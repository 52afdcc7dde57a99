"""What healthy clusters and whole gatherings ordinarily hold, each beside the fault that it resembles.

Log lines are model-written. The commands in the traces are those of NVIDIA's must-gather.sh.
"""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.clients.failed_commands import gathering_failed
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health.parts import part_of
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.credentials import credentials_in

from tests.unit.gathered import write
from tests.unit.saved_cluster import DRIVER, NS, PLUGIN, Saved, diagnosed
from tests.unit.test_clean_conclusion import CLEAN, POD, UNSURE, outcome
from tests.unit.test_clean_states import restarted
from tests.unit.test_healthy_clusters import ago
from tests.unit.test_unread_files import conclusion

COPY = "+ kubectl cp gpu-operator/driver-x:/tmp/nvidia-bug-report.log.gz /tmp/nvidia-bug-report.log.gz\n"
GONE = "the server could not find the requested resource"


@pytest.mark.parametrize(
    ("log", "failed"),
    [
        (f"{COPY}Dropping out copy after 0 retries\nerror: unexpected EOF", False),
        ("+ oc exec -n gpu-operator pod/driver-x -- nvidia-smi\nerror: Timeout occurred", False),
        (f"{COPY}++ kubectl get pods -oname\nerror: unexpected EOF", True),
        ("+ kubectl get pods -oyaml -n gpu-operator\nerror: unexpected EOF", True),
        (f"[must-gather-x] POD 2027-01-01T08:10:00.1Z error: {GONE}", False),
        (f"    [skipping gathering podnetworkconnectivitychecks due to error: {GONE}]", False),
        ("[must-gather-x] POD error: cannot exec into a container in a completed pod; current phase is Failed", False),
    ],
)
def test_errors_that_cost_a_gathering_nothing_that_is_read(log, failed):
    assert gathering_failed(log) is failed


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Unable to connect to Redis, retrying\n", CLEAN),
        ("Unable to connect to the server: EOF\nConnected\nstep 1\n", CLEAN),
        ("Unable to connect to the server: EOF\n" * 2, UNSURE),
    ],
)
def test_a_log_that_only_starts_like_kubectls_error(tmp_path, text, wanted):
    folder = Saved().save(tmp_path / "saved", form="json")
    write(folder / "logs/team/train/main.log", text)
    assert conclusion(diagnosed(folder)).startswith(wanted)


@pytest.mark.parametrize(("ended", "wanted"), [(1, "warning"), (10, UNSURE)])
def test_a_pod_that_has_far_outlasted_its_last_run_is_no_longer_said_to_loop(tmp_path, ended, wanted):
    restarted(cluster := Saved(), PLUGIN, ended=ended, ran=0.1)
    assert outcome(cluster, tmp_path)[0].startswith(wanted)


@pytest.mark.parametrize(("scheduled", "wanted"), [(5.1, CLEAN), (65, "warning")])
def test_a_cron_job_whose_second_try_made_the_job(tmp_path, scheduled, wanted):
    cluster, status = Saved(), {"lastScheduleTime": ago(minutes=scheduled)}
    cluster.add("batch/v1", "CronJob", "nightly", "team", spec={"jobTemplate": {"spec": POD}}, status=status)
    cluster.event("CronJob", "nightly", "team", "FailedCreate", "Error creating job: etcdserver: leader changed")
    cluster.edit("Event", "nightly.1", lastTimestamp=ago(minutes=5))
    assert outcome(cluster, tmp_path)[0].startswith(wanted)


@pytest.mark.parametrize(
    "text",
    [
        "failed to get credentials: NoCredentialProviders: no valid providers in chain",
        "failed to retrieve credentials: WebIdentityErr",
        "failed to refresh cached credentials: EC2RoleRequestError: no EC2 instance role found",
        "ClientSecretCredential: AADSTS7000222: The provided client secret keys are expired",
        "cannot use the access key: InvalidAccessKeyId: it does not exist",
        "assuming credentials: arn:aws:iam::123456789012:role/KarpenterNode",
    ],
)
def test_an_error_after_the_word_credentials_is_no_secret(text):
    assert credentials_in(text) == []


@pytest.mark.parametrize("text", ["credentials: Zk3pQ9xW2mT7vB4n: refused", "credentials=CorrectHorseBattery"])
def test_a_secret_in_that_place_still_is(text):
    assert credentials_in(text)


@pytest.mark.parametrize(
    ("name", "image", "owner", "is_plugin"),
    [
        ("nvidia-device-plugin-docs-1", "nginx:1.27", None, False),
        ("nvidia-device-plugin-docs-1", "nvcr.io/nvidia/pytorch:25.01-py3", "StatefulSet", False),
        ("nvidia-device-plugin-docs-1", "mirror/k8s-device-plugin:v0.17.0", None, True),
        ("nvidia-device-plugin-docs-1", "mirror/all@sha256:0a", "DaemonSet", True),
        ("nvidia-device-plugin-x7k2p", "mirror/all@sha256:0a", None, True),
    ],
)
def test_a_users_pod_that_is_named_like_the_plugin(name, image, owner, is_plugin):
    pod = Saved().pod(name, "team", "gpu-0", ["main"])
    pod["spec"]["containers"][0]["image"] = image
    pod["metadata"]["ownerReferences"] = [{"kind": owner, "name": "any"}] if owner else []
    assert bool(part_of(pod)) is is_plugin


def test_a_sidecars_image_is_not_called_the_operators(tmp_path):
    cluster, name = Saved(), "nfd-controller-manager-7d9f-x2x"
    cluster.pod(name, NS, "cpu-0", ["kube-rbac-proxy", "manager"])
    cluster.wait(name, "kube-rbac-proxy", "ErrImagePull", "manifest unknown")
    output = " ".join(outcome(cluster, tmp_path)[1].split())
    assert "of the NFD operator's container kube-rbac-proxy" in output and "NFD operator image" not in output, output


def test_a_driver_that_loads_again_after_a_reboot_has_not_crashed_the_kernel(tmp_path):
    cluster, last = Saved(), {"exitCode": 255, "reason": "Unknown", "finishedAt": ago(minutes=3)}
    state = {"running": {"startedAt": ago(minutes=2)}}
    cluster.state(DRIVER, "nvidia-driver-ctr", state, lastState={"terminated": last}, restartCount=4)
    cluster.logs[NS, DRIVER, "nvidia-driver-ctr"] = "Loading NVIDIA driver kernel modules...\n"
    cluster.objects["Node", "gpu-0"]["status"]["conditions"][0]["lastTransitionTime"] = ago(minutes=3)
    found, output = outcome(cluster, tmp_path)
    assert not found.startswith("error") and "kernel crashes" not in output, output


def test_a_sharing_plugins_daemon_set_with_no_count_cuts_no_check_short(tmp_path):
    cluster = Saved()
    cluster.add("apps/v1", "DaemonSet", "vgpu-device-plugin", "team", status={"numberReady": None})
    assert "plugin check" not in outcome(cluster, tmp_path)[1]
