"""Causes that take more than one line to see: in users' pods, Kueue, OLM and Machines."""

import base64

import pytest

from tests.unit.saved_cluster import GPU, KUEUE, MACHINE_API, MACHINES, NS, OLM, Saved, conditions, diagnosed


def said(cluster, tmp_path, id):
    found = diagnosed(cluster.save(tmp_path / "saved", whole=True)).finding(id)
    return f"{found['message']} {found['next_step']}"


def main(cluster):
    return cluster.objects["Pod", "train"]["spec"]["containers"][0]


def test_a_programs_last_words_count_only_once_it_has_crashed(tmp_path):
    cluster, log = Saved(), "ModuleNotFoundError: No module named 'flash_attn'"
    cluster.state("train", "main", {"running": {}}, log)
    assert "flash_attn" not in diagnosed(cluster.save(tmp_path / "starting")).output
    cluster.crash("train", "main", log)
    assert "lacks the Python module flash_attn" in said(cluster, tmp_path, "pod-failing")


def test_nccls_system_error_is_blamed_on_shm_only_where_none_is_mounted(tmp_path):
    cluster = Saved()
    cluster.crash("train", "main", "ncclSystemError: System call failed")
    assert "mounts nothing there" in said(cluster, tmp_path, "pod-shared-memory")
    cluster.edit("Pod", "train", spec={"volumes": [{"name": "cache", "emptyDir": {"medium": "Memory"}}]})
    assert diagnosed(cluster.save(tmp_path / "mounted")).ids("warning") == ["pod-failing"]


def test_a_gpu_on_the_wrong_container_is_named(tmp_path):
    cluster = Saved()
    sidecar = {"name": "proxy", "image": "proxy", "resources": main(cluster).pop("resources")}
    cluster.objects["Pod", "train"]["spec"]["containers"].append(sidecar)
    cluster.crash("train", "main", "RuntimeError: No CUDA GPUs are available")
    assert "its container proxy, and not to main" in said(cluster, tmp_path, "cuda-no-device")


def test_a_job_that_was_placed_in_part_is_named(tmp_path):
    cluster, job = Saved(), {"training.kubeflow.org/job-name": "tune"}
    cluster.gpu_pod("worker-0", "gpu-0", count=8)
    cluster.pending(f"2 Insufficient {GPU}", count=8)
    for name in ("worker-0", "waiting"):
        cluster.edit("Pod", name, job)
    assert "placed only in part: 1 pod" in said(cluster, tmp_path, "pod-gpus-busy")


def test_a_pod_that_its_scheduler_ignores_is_reported(tmp_path):
    cluster = Saved()
    cluster.gpu_pod("waiting", None)["status"] = {"phase": "Pending"}
    cluster.edit("Pod", "waiting", spec={"schedulerName": "volcano"})
    assert "the scheduler volcano" in said(cluster, tmp_path, "pod-unschedulable")


def test_a_pending_pod_with_only_a_claim_is_reported(tmp_path):
    cluster = Saved()
    claims = [{"name": "gpu", "resourceClaimTemplateName": "one"}]
    cluster.pending("request gpu: device class gpu.nvidia.com does not exist", "cpu", resourceClaims=claims)
    assert "DeviceClass gpu.nvidia.com" in said(cluster, tmp_path, "pod-unschedulable")


def test_a_label_that_only_running_nodes_have_keeps_the_autoscaler_idle(tmp_path):
    cluster, why = Saved(), "3 node(s) didn't match Pod's node affinity/selector"
    cluster.pending(why, nodeSelector={f"{GPU}.product": "NVIDIA-L4"})
    cluster.event("Pod", "waiting", "team", "NotTriggerScaleUp", f"pod didn't trigger scale-up: {why}")
    assert f"{GPU}.product, which is set only once" in said(cluster, tmp_path, "pod-selector-mismatch")


def test_a_full_queue_names_its_holders_and_its_lack_of_preemption(tmp_path):
    cluster = Saved()
    cluster.add(KUEUE, "LocalQueue", "jobs", "team", spec={"clusterQueue": "gpus"})
    admitted = {"admission": {"clusterQueue": "gpus"}, **conditions("Admitted", "True")}
    cluster.add(KUEUE, "Workload", "low", "team", spec={"queueName": "jobs"}, status=admitted)
    full = conditions("QuotaReserved", "False", message=f"insufficient unused quota for {GPU} in flavor a, 1 more")
    cluster.add(KUEUE, "Workload", "high", "team", spec={"queueName": "jobs", "priority": 9}, status=full)
    assert "team/low. It outranks some" in said(cluster, tmp_path, "queue-full")


def test_a_rejected_admission_check_is_explained(tmp_path):
    cluster = Saved()
    checks = [{"name": "dws", "state": "Rejected", "message": "Quota 'NVIDIA_A100_GPUS' exceeded"}]
    cluster.add(KUEUE, "Workload", "job", "team", spec={"active": False}, status={"admissionChecks": checks})
    assert "fails on the cloud's quota" in said(cluster, tmp_path, "admission-check-pending")


def unresolved(cluster, message):
    cluster.edit("Subscription", "gpu", status=conditions("ResolutionFailed", "True", message=message))


def test_a_blocked_upgrade_is_a_note_that_names_the_other_subscription(tmp_path):
    cluster = Saved()
    unresolved(cluster, "no operators found in package old in the catalog referenced by subscription old")
    run = diagnosed(cluster.save(tmp_path / "saved"))
    assert run.ids() == run.ids("warning") == []
    assert "the Subscription old there is at fault" in run.finding("subscription-unresolved")["message"]


@pytest.mark.parametrize(("home", "words"), [("olm", "That catalog is in olm"), ("mine", "sees only the catalogs")])
def test_a_catalog_in_the_wrong_namespace_is_found(tmp_path, home, words):
    cluster = Saved()
    cluster.drop("ClusterServiceVersion")
    cluster.edit("Subscription", "gpu", status={"installedCSV": None})
    cluster.add(OLM, "CatalogSource", "certified", home, spec={})
    unresolved(cluster, "no operators found from catalog certified in namespace mine referenced by subscription gpu")
    assert words in said(cluster, tmp_path, "subscription-unresolved")


def test_a_subscription_to_an_absent_catalog_is_reported(tmp_path):
    cluster = Saved()
    cluster.drop("ClusterServiceVersion")
    unhealthy = conditions("CatalogSourcesUnhealthy", "True", message=f"targeted catalogsource {NS}/mirror missing")
    source = {"source": "mirror", "sourceNamespace": NS}
    cluster.edit("Subscription", "gpu", spec=source, status={"installedCSV": None, **unhealthy})
    assert f"{NS}/mirror, which does not exist" in said(cluster, tmp_path, "subscription-unresolved")


def machine(cluster, status, **provider):
    spec = {"providerSpec": {"value": {"instanceType": "p4d.24xlarge", **provider}}}
    cluster.add(MACHINES, "Machine", "new", MACHINE_API, spec=spec, status=status)


def test_a_kubelet_with_another_name_than_its_machine_is_not_approved(tmp_path):
    cluster, name = Saved(), b"system:node:ip-10-0-0-9.corp.example"
    machine(cluster, {"phase": "Provisioned", "addresses": [{"type": "InternalDNS", "address": "ip-10-0-0-9.ec2"}]})
    der = b"\x06\x03\x55\x04\x03\x13" + bytes([len(name)]) + name + b"0Y0"
    pem = b"-----BEGIN CERTIFICATE REQUEST-----\n" + base64.encodebytes(der) + b"-----END CERTIFICATE REQUEST-----\n"
    spec = {"username": "system:serviceaccount:mco:node-bootstrapper", "request": base64.b64encode(pem).decode()}
    cluster.add("certificates.k8s.io/v1", "CertificateSigningRequest", "csr-1", spec=spec)
    assert "calls itself ip-10-0-0-9.corp.example, and" in said(cluster, tmp_path, "machine-no-node")


def test_a_machine_that_does_not_join_is_compared_with_those_that_have(tmp_path):
    cluster = Saved()
    joined = {"providerSpec": {"value": {"userDataSecret": {"name": "worker-user-data"}}}}
    cluster.edit("Machine", "gpu-0", spec=joined, status={"nodeRef": {"name": "gpu-0"}})
    machine(cluster, {"phase": "Provisioned"}, userDataSecret={"name": "old"})
    assert "the same userDataSecret" in said(cluster, tmp_path, "machine-no-node")


def test_a_launch_error_names_the_quota(tmp_path):
    cluster = Saved()
    answer = "error launching instance: You have requested more vCPU capacity than your current vCPU limit of 0 allows"
    machine(cluster, {"phase": "Failed", "errorMessage": answer})
    assert "Running On-Demand P instances. The vCPU limit is 0." in said(cluster, tmp_path, "machine-quota")


@pytest.mark.parametrize(
    ("ended", "severity", "words"),
    [
        ({"reason": "OOMKilled"}, "warning", "exceeding its memory limit"),
        ({"reason": "Error"}, "info", "lacks the Python module flash_attn"),
        ({"reason": "Unknown"}, None, ""),
        ({"reason": "OOMKilled", "finishedAt": "2020-01-01T00:00:00Z"}, None, ""),
    ],
)
def test_a_pod_that_is_ready_between_crashes_is_explained(tmp_path, ended, severity, words):
    cluster = Saved()
    cluster.log("train", "main", "ModuleNotFoundError: No module named 'flash_attn'")
    status = cluster.objects["Pod", "train"]["status"]["containerStatuses"][0]
    status.update(restartCount=9, lastState={"terminated": {"exitCode": 1, **ended}})
    found = diagnosed(cluster.save(tmp_path / "saved", whole=True)).report["findings"]
    assert [each["severity"] for each in found if words in each["message"]] == ([severity] if severity else [])


@pytest.mark.parametrize(("holder", "id"), [("00001", "rollout-deadlock"), ("00002", "pod-gpus-busy")])
def test_a_knative_revision_waits_for_the_earlier_ones_gpus(tmp_path, holder, id):
    cluster = Saved()
    cluster.gpu_pod("serving", "gpu-0", count=8)
    cluster.pending(f"3 Insufficient {GPU}", count=8)
    for name, revision in (("serving", holder), ("waiting", "00002")):
        labels = {"serving.knative.dev/service": "llm", "serving.knative.dev/revision": f"llm-{revision}"}
        cluster.edit("Pod", name, labels)
    assert diagnosed(cluster.save(tmp_path / "saved", whole=True)).ids("warning") == [id]


@pytest.mark.parametrize(
    ("log", "id"),
    [
        ("RuntimeError: No accelerator (CUDA, XPU) is available.", "cuda-no-device"),
        ("CudaSupportError: Error at driver init:\nCUDA driver library cannot be found.", "cuda-no-driver"),
        ("cupy.cuda.memory.OutOfMemoryError: Out of memory allocating 1,000 bytes", "cuda-out-of-memory"),
        ("INFO no GPU found for the preview\nValueError: the width is odd", "pod-failing"),
    ],
)
def test_a_programs_own_words_for_a_common_fault_are_understood(tmp_path, log, id):
    cluster = Saved()
    cluster.crash("train", "main", log)
    assert [each["id"] for each in diagnosed(cluster.save(tmp_path / "saved", whole=True)).report["findings"]] == [id]


@pytest.mark.parametrize(("log", "named"), [("libcuda.so.1: cannot open shared object", True), ("KeyError: 1", False)])
def test_a_pod_that_selects_gpu_nodes_and_asks_for_no_gpu_is_read(tmp_path, log, named):
    cluster = Saved()
    spec = cluster.pod("app", "team", "gpu-0", ["main"])["spec"]
    spec |= {"nodeSelector": {f"{GPU}.present": "true"}, "containers": [{"name": "main", "image": "example.com/app"}]}
    cluster.crash("app", "main", log)
    assert ("asks for no GPU" in diagnosed(cluster.save(tmp_path / "saved", whole=True)).output) == named


@pytest.mark.parametrize(("operator", "named"), [("Exists", True), ("DoesNotExist", False)])
def test_a_pod_whose_affinity_asks_for_gpu_nodes_is_read(tmp_path, operator, named):
    cluster = Saved()
    terms = {"nodeSelectorTerms": [{"matchExpressions": [{"key": f"{GPU}.present", "operator": operator}]}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}
    spec = cluster.pod("app", "team", "gpu-0", ["main"])["spec"]
    spec |= {"affinity": affinity, "containers": [{"name": "main", "image": "example.com/app"}]}
    cluster.crash("app", "main", "libcuda.so.1: cannot open shared object")
    assert ("asks for no GPU" in diagnosed(cluster.save(tmp_path / "saved", whole=True)).output) == named
