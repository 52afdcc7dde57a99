"""The GDC Sandbox, as a user who holds its one role."""

import base64

import pytest
import yaml
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health import final

from lab.clusters.gdc_sandbox import PROJECT
from tests.gdc_support import SANDBOX_A100, SANDBOX_H100, UNCONFINED, deployment, hold_gpus, pod
from tests.harness import eventually, example

BINDING = ("rbac.authorization.k8s.io/v1", "RoleBinding", "gpuready-sandbox-gpu-admin", PROJECT)


@pytest.fixture(autouse=True)
def _little_patience(monkeypatch):
    monkeypatch.setitem(final.SECONDS, "short", 3)


def web(definition, gpus=1, **more):
    return {"gpuready_workloads": {"web": {"definition": definition, "gpus": gpus}}, **more}


def containers(cluster):
    return [each["spec"]["containers"][0] for each in cluster.items("v1", "Pod", PROJECT)]


def test_check_mode_and_render_show_the_example_and_write_nothing(start_cluster):
    cluster, given = start_cluster("gdc-sandbox"), example("gdc-sandbox")
    planned = cluster.run(given, check=True)
    assert (planned.failed, planned.verdict, planned.writes) == (False, "unverified", []), planned.output
    assert any(SANDBOX_H100 in diff["after"] for diff in planned.diffs)
    assert not cluster.run(given, "render").failed
    rendered = cluster.folder / f"out/lab/manifests/workloads/deployment-{PROJECT}-nginx-deployment.yaml"
    assert "unconfined_t" in rendered.read_text()


def test_the_example_runs_and_teardown_spares_other_peoples_pods(start_cluster):
    cluster, given = start_cluster("gdc-sandbox"), example("gdc-sandbox")
    first = cluster.run(given).verified()
    host = cluster.lab.plane.url.removeprefix("https://")
    assert (first.report["cluster"], first.report["user"]) == (host, "developer")
    assert first.report["pools"][0]["allocatable"] == {SANDBOX_H100: 4}
    (nginx,) = containers(cluster)
    assert nginx["resources"] == {"limits": {SANDBOX_H100: "1"}, "requests": {SANDBOX_H100: "1"}}
    assert nginx["securityContext"] == UNCONFINED
    assert cluster.get("v1", "ConfigMap", "gpuready-proof", PROJECT)

    for variables, playbook in ((given | {"gpuready_cluster_id": host}, "site"), ({}, "site")):
        again = cluster.run(variables, playbook).verified()
        assert (again.changed, again.writes, again.report["platform"]) == (False, [], "gdc_sandbox")
    (project,) = cluster.run({}, "verify").verified().report["pools"][0]["node_states"]
    assert (len(project["proof"]["gpus"]), project["proof"]["untested"]) == (1, 3)
    cluster.run(given | {"gpuready_cluster_id": "other.example.com"}).refused("wrong-cluster")
    healthy = cluster.run({}, "diagnose")
    assert not healthy.failed and healthy.ids() == healthy.ids("warning") == [], healthy.output

    hold_gpus(cluster, "theirs", PROJECT, SANDBOX_H100, 1)
    gone = cluster.run({"gpuready_confirm": "lab"}, "teardown")
    assert not gone.failed, gone.output
    assert [each["metadata"]["name"] for each in cluster.items("v1", "Pod", PROJECT)] == ["theirs"]
    assert cluster.items("v1", "ConfigMap", PROJECT) == cluster.items("apps/v1", "Deployment", PROJECT) == []


@pytest.mark.slow
def test_a_broken_gpu_fails_the_proof_and_holds_the_workload_back(start_cluster):
    cluster, given = start_cluster("gdc-sandbox"), example("gdc-sandbox")
    cluster.lab.faults.add("broken-gpu")
    assert "ECC error" in cluster.run(given).finding("proof-failed")["evidence"]
    assert cluster.items("apps/v1", "Deployment", PROJECT) == []
    cluster.lab.faults.clear()
    cluster.run(given).verified()

    cluster.lab.faults.add("broken-gpu")
    assert cluster.run({}, "verify").ids() == ["proof-failed"]
    assert cluster.run({"gpuready_verify": "none"}, "verify").verdict == "unverified"


@pytest.mark.slow
def test_another_gpu_pools_and_parking_are_refused(start_cluster):
    cluster, given = start_cluster("gdc-sandbox"), example("gdc-sandbox")
    cluster.run(given).verified()
    cluster.run(given | {"gpuready_sandbox_gpu": "A100"}).refused("according to its quota")
    cluster.run(given | {"gpuready_pools": {"a": {"instance_type": "a2-highgpu-1g-gdc"}}}).refused("and no pools")
    for playbook in ("park", "unpark"):
        cluster.run(given, playbook).refused("nothing-to-park")


@pytest.mark.slow
def test_the_fifth_gpu(start_cluster):
    cluster = start_cluster("gdc-sandbox", gpu="A100", quota="absent")
    cluster.run(web(deployment())).refused("Set gpuready_sandbox.gpu to A100 or H100")
    assert cluster.run(web(deployment(), gpuready_sandbox_gpu="H100")).ids() == ["sandbox-gpu-wrong"]
    assert containers(cluster) == []
    cluster.run(web(deployment(replicas=5), gpuready_sandbox_gpu="A100")).refused("would take it to 5")

    hold_gpus(cluster, "notebook", PROJECT, SANDBOX_A100, 2)
    cluster.run(web(pod(), 3)).refused("would take it to 5", "need 3 (Pod one 3)", "Others hold 2 (Pod notebook 2)")
    full = cluster.run(web(deployment(replicas=2))).verified()
    assert full.ids("warning") == ["sandbox-no-surge", "lease-unavailable"]
    assert not cluster.run(web(deployment(replicas=2))).verified().changed

    cluster.run(web(deployment(replicas=2, image="nginx:2"))).refused("surge needs 1 more", "Recreate")
    other = {"api": {"definition": deployment("api")}}
    cluster.run({"gpuready_workloads": other}).refused("Pod notebook 2", "Deployment web 2")
    for tag, strategy in enumerate(({"type": "Recreate"}, {"rollingUpdate": {"maxSurge": 0}})):
        gentle = web(deployment(replicas=2, image=f"nginx:{tag}", strategy=strategy))
        assert cluster.run(gentle).verified().ids("warning") == ["lease-unavailable"]
        assert cluster.run(gentle).verified().writes == []
    cluster.run({"gpuready_workloads": {**other, "web": {"state": "absent"}}}).verified()
    assert [each["metadata"]["name"] for each in cluster.items("apps/v1", "Deployment", PROJECT)] == ["api"]


def test_the_admin_grants_the_role(start_cluster):
    cluster = start_cluster("gdc-sandbox", granted=False, quota="forbidden")
    admin = {"KUBECONFIG": cluster.lab.env["GDC_ADMIN_KUBECONFIG"]}
    given = {"gpuready_sandbox": {"gpu": "h100", "users": "developer, fop-ana@example.com"}}
    cluster.run(given).refused("user developer", "takes the role sandbox-gpu-admin")
    cluster.run(given, env=admin).verified()
    assert [each["name"] for each in cluster.get(*BINDING)["subjects"]] == ["developer", "fop-ana@example.com"]
    shared = cluster.run(given).verified()
    assert (shared.writes, shared.ids("warning")) == ([], ["users-not-granted"])
    assert cluster.run({}, env=admin).verified().writes == []
    cluster.run({"gpuready_sandbox_users": []}, env=admin).verified()
    assert cluster.get(*BINDING) is None
    cluster.run(given, env=admin).verified()
    assert not cluster.run({"gpuready_confirm": "lab"}, "teardown", env=admin).failed
    assert cluster.get(*BINDING) is None


FROM_FILE = {"gpuready_workloads": {"web": {"src": "web.yaml"}}}


def save(cluster, *objects):
    (cluster.folder / "web.yaml").write_text(yaml.safe_dump_all(objects), encoding="utf-8-sig", newline="\r\n")


def secret(value):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"dsn": value}}


def test_a_manifest_that_the_server_would_not_take_is_refused_before_any_write(start_cluster):
    cluster = start_cluster("gdc-sandbox")
    for given, words in (
        (deployment() | {"apiVersion": "apps/v2"}, "serves no Deployment in apps/v2"),
        (deployment() | {"metadata": {"name": "web", "namespace": "x"}}, f"only in the namespace {PROJECT}"),
        (deployment(replicaz=1), "replicaz"),
    ):
        save(cluster, given)
        cluster.run(FROM_FILE).refused(words)


def test_a_manifests_secret_is_applied_and_shown_nowhere(start_cluster):
    cluster = start_cluster("gdc-sandbox")
    path = cluster.folder / "web.yaml"
    save(cluster, deployment(), secret("open-sesame"))
    runs = [cluster.run(FROM_FILE, check=True), cluster.run(FROM_FILE, "render"), cluster.run(FROM_FILE).verified()]
    assert f"would create Secret {PROJECT}/db" in runs[0].output
    encoded = base64.b64encode(b"open-sesame").decode()
    assert cluster.get("v1", "Secret", "db", PROJECT)["data"] == {"dsn": encoded}
    files = [each.read_text() for each in cluster.folder.rglob("*") if each.is_file() and each != path]
    shown = str([runs, files, cluster.items("v1", "ConfigMap", PROJECT)])
    assert "open-sesame" not in shown and encoded not in shown


@pytest.mark.slow
def test_edits_to_a_manifest_are_applied_and_only_absent_removes_anything(start_cluster):
    cluster = start_cluster("gdc-sandbox")
    save(cluster, deployment(), secret("open-sesame"))
    cluster.run(FROM_FILE).verified()

    live = cluster.lab.api.get("apps/v1", "Deployment", "web", PROJECT)
    cluster.lab.api.patch(live, {"spec": {"replicas": 2}})
    assert cluster.run(FROM_FILE).verified().ids("warning") == ["drift", "lease-unavailable"]

    save(cluster, deployment(image="nvcr.io/nvidia/k8s/cuda-sample:none"))
    assert cluster.run(FROM_FILE).ids() == ["workload-image-pull"]
    save(cluster, deployment(image="nginx:2"))
    edited = cluster.run(FROM_FILE).verified()
    assert edited.ids("warning") == ["lease-unavailable"]
    assert f"Secret {PROJECT}/db" in edited.finding("workload-kept")["message"]
    assert [each["image"] for each in containers(cluster)] == ["nginx:2"]

    assert cluster.run({}).verified().finding("workload-kept")["object"] == "workload web"
    cluster.run({"gpuready_workloads": {"web": {"state": "absent"}}}).verified()
    assert containers(cluster) == cluster.items("v1", "Secret", PROJECT) == []
    assert not cluster.get("v1", "ConfigMap", "gpuready-record-workloads", PROJECT)


def test_a_full_project_cannot_be_proven_and_refused_pods_end_the_wait(start_cluster):
    cluster = start_cluster("gdc-sandbox")
    eventually(lambda: cluster.get("v1", "ServiceAccount", "default", PROJECT))
    held = hold_gpus(cluster, "all", PROJECT, SANDBOX_H100, 4)
    busy = cluster.run({})
    assert (busy.failed, busy.verdict, busy.ids("info")) == (False, "unverified", ["node-in-use"])
    cluster.lab.api.delete(held, gracePeriodSeconds=0)
    cluster.run({}).verified()
    level = {"pod-security.kubernetes.io/enforce": "baseline"}
    cluster.lab.api.patch(cluster.lab.api.get("v1", "Namespace", PROJECT), {"metadata": {"labels": level}})
    assert "unconfined_t" in cluster.run(web(deployment())).finding("workload-refused")["evidence"]
