"""Workloads beyond GDC, and the filter through the real Ansible."""

import json
import re
import subprocess

import pytest
import yaml
from ansible_collections.gpuready.cluster.plugins.filter import gpu_workload

from tests.gdc_support import H100, deployment
from tests.harness import BIN, ROOT

NO_AWS = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}


@pytest.mark.slow
def test_the_filters_documentation_and_examples(tmp_path, monkeypatch):
    monkeypatch.setenv("ANSIBLE_HOME", str(tmp_path))
    monkeypatch.setenv("ANSIBLE_COLLECTIONS_PATH", str(ROOT / "collections"))

    def run(program, *arguments):
        done = subprocess.run([BIN / program, *arguments], stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    (shown,) = json.loads(run("ansible-doc", "-t", "filter", "--json", "gpuready.cluster.gpu_workload")).values()
    assert {"pool", "gpus", "pools", "profile", "container"} <= shown["doc"]["options"].keys()

    (documented,) = re.findall(r"```yaml\n(- name.*?)```", (ROOT / "docs/workloads.md").read_text(), re.S)
    limits = "placed[0].spec.template.spec.containers[0].resources.limits"
    checked = {"ansible.builtin.assert": {"that": f"{limits} == {{'nvidia.com/mig-1g.12gb-{H100}': 2}}"}}
    tasks = [*yaml.safe_load(gpu_workload.EXAMPLES), *yaml.safe_load(documented), checked]
    (tmp_path / "nginx.yaml").write_text(yaml.safe_dump(deployment()))
    (tmp_path / "play.yml").write_text(yaml.safe_dump([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    assert "ok=3" in run("ansible-playbook", tmp_path / "play.yml")


@pytest.mark.slow
def test_on_openshift_they_follow_the_proof_onto_their_pools(start_cluster):
    cluster = start_cluster("openshift-aws")
    role = cluster.lab.api.get("rbac.authorization.k8s.io/v1", "ClusterRole", "gpuready-openshift")
    own_kinds = {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["get", "create", "patch", "delete"]}
    cluster.lab.api.patch(role, {"rules": [*role["rules"], own_kinds]})
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "batch"}}
    job["spec"] = {"template": {"spec": {**deployment()["spec"]["template"]["spec"], "restartPolicy": "Never"}}}
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "own"}}
    variables = {
        "gpuready_pools": {"infer": {"instance_type": "g6e.2xlarge", "time_slicing": {"replicas": 2, "rename": True}}},
        "gpuready_teams": {"serving": {"quota": {"infer": 1}}},
        "gpuready_workloads": {
            "web": {"definition": yaml.safe_dump(deployment()), "namespace": "serving"},
            "batch": {"definition": [job, namespace], "namespace": "own"},
        },
    }
    first = cluster.run(variables, env=NO_AWS).verified()
    (node,), (pod,) = cluster.nodes("infer"), cluster.items("v1", "Pod", "serving")
    assert (pod["spec"]["nodeName"], pod["status"]["phase"]) == (node["metadata"]["name"], "Running")
    assert pod["spec"]["containers"][0]["resources"]["limits"] == {"nvidia.com/gpu.shared": "1"}
    assert "securityContext" not in pod["spec"]["containers"][0]
    assert first.writes.index("patch deployments/web") > max(i for i, w in enumerate(first.writes) if "pods/proof" in w)
    assert cluster.run(variables, env=NO_AWS).verified().writes == []

    live = cluster.lab.api.get("apps/v1", "Deployment", "web", "serving")
    cluster.run({"gpuready_workloads": {"batch": {"state": "absent"}}}, roles=["workloads"], env=NO_AWS)
    assert cluster.items("batch/v1", "Job", "own") == [] and cluster.get("v1", "Namespace", "own")
    assert cluster.get("apps/v1", "Deployment", "web", "serving")["spec"] == live["spec"]

    cluster.lab.api.create(deployment("theirs", replicas=0) | {"metadata": {"name": "theirs", "namespace": "own"}})
    taken = {"gpuready_workloads": {"mine": {"definition": deployment("theirs"), "namespace": "own"}}}
    cluster.run(taken, env=NO_AWS).refused("we did not make it")
