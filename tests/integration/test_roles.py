"""Tags, and roles in a user's own play, through the real `ansible-playbook`."""

import json
import re
import shlex

import pytest

from tests.harness import ROOT, TIMEOUT
from tests.integration.openshift import NO_AWS, OLM, gpu_machines, pool

PAGE = (ROOT / "docs/playbooks.md").read_text()
COLLECTIONS = {**NO_AWS, "ANSIBLE_COLLECTIONS_PATH": str(ROOT / "collections")}


@pytest.fixture
def cluster(start_cluster):
    cluster = start_cluster("openshift-aws", delays={"node-join": 5})
    host = {**pool(), "gpuready_timeout": TIMEOUT}
    (cluster.folder / "hosts.yml").write_text(json.dumps({"gpu_clusters": {"hosts": {"prod": host}}}))
    return cluster


def site(cluster, *arguments):
    run = cluster.ansible("-i", "hosts.yml", ROOT / "site.yml", *arguments, env=NO_AWS)
    assert not run.failed, run.output
    return run


def own_play(cluster, text):
    (cluster.folder / "play.yml").write_text(text)
    run = cluster.ansible("-i", "hosts.yml", "play.yml", env=COLLECTIONS)
    assert not run.failed, run.output
    return run


def play_of(*roles):
    listed = [{**parameters, "role": f"gpuready.cluster.{role}"} for role, parameters in roles]
    return json.dumps([{"hosts": "gpu_clusters", "connection": "local", "gather_facts": False, "roles": listed}])


def operators(cluster):
    found = (each for each in cluster.items(OLM, "ClusterServiceVersion") if "status" in each)
    return {each["metadata"]["name"].partition(".")[0]: each["status"]["phase"] for each in found}


@pytest.mark.slow
def test_the_manuals_tags_run_only_their_roles_and_wait_for_them(cluster):
    only_nfd, only_machines, no_proof = map(shlex.split, re.findall(r"^ansible-playbook .* site.yml (.*)", PAGE, re.M))
    planned = site(cluster, *only_nfd, "--check")
    assert "would create Subscription openshift-nfd/nfd" in planned.output and planned.report["effects"] == []

    applied = site(cluster, *only_nfd, "-e", f"gpuready_approved_plan={planned.report['plan']}")
    assert (operators(cluster), gpu_machines(cluster)) == ({"nfd": "Succeeded"}, [])
    assert "prod: ran nfd without a proof, " in applied.output and applied.verdict == "unverified"

    site(cluster, *only_machines)
    assert (len(cluster.nodes("infer")), list(operators(cluster))) == (1, ["nfd"])

    assert site(cluster, *no_proof).verdict == "unverified"
    assert [each["status"]["state"] for each in cluster.items("nvidia.com/v1", "ClusterPolicy")] == ["ready"]
    assert "gpuready/proof" not in cluster.nodes("infer")[0]["metadata"]["annotations"]


@pytest.mark.slow
def test_tags_on_an_import_of_site_select_all_of_it_or_none(cluster):
    (cluster.folder / "play.yml").write_text(json.dumps([{"import_playbook": str(ROOT / "site.yml"), "tags": "gpu"}]))
    other = cluster.ansible("-i", "hosts.yml", "play.yml", "--tags", "other", env=COLLECTIONS)
    assert (other.failed, other.report) == (False, {}), other.output
    ours = cluster.ansible("-i", "hosts.yml", "play.yml", "--tags", "gpu", "--check", env=COLLECTIONS)
    assert "would buy 1 machine" in ours.output and "would create ClusterPolicy" in ours.output


def test_a_timeout_on_the_last_role_keeps_the_earlier_roles_work(cluster):
    (example,) = (block for block in re.findall(r"```yaml\n(.*?)```", PAGE, re.S) if "roles:" in block)
    run = own_play(cluster, example).verified()
    assert {"machines", "nfd-operator", "gpu-operator", "cluster-policy"} <= {
        change["component"] for change in run.report["changes"]
    }
    assert f"verified after {len(run.report['changes'])} changes" in run.output


@pytest.mark.slow
def test_a_role_that_did_not_wait_is_finished_with_its_own_variables(cluster):
    run = own_play(
        cluster,
        play_of(
            ("machineset", {"gpuready_wait": False, **pool(replicas=2)}),
            ("gpu_operator", {"gpuready_wait": False, "gpuready_operator": {"version": "26.3.3"}}),
            ("nfd", {}),
        ),
    )
    assert (len(cluster.nodes("infer")), len(gpu_machines(cluster))) == (2, 2)
    assert operators(cluster) == {"nfd": "Succeeded", "gpu-operator-certified": "Succeeded"}
    assert cluster.get(OLM, "ClusterServiceVersion", "gpu-operator-certified.v26.3.3", "nvidia-gpu-operator")
    assert {"machines", "gpu-operator", "nfd-operator"} <= {change["component"] for change in run.report["changes"]}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tag", "edit"), [("gpu_operator", {"gpuready_driver": "580.105.08"}), ("machineset", pool(time_slicing=4))]
)
def test_a_setting_that_a_tagged_run_does_not_apply_is_not_drift(cluster, tag, edit):
    cluster.run(pool(), env=NO_AWS).verified()
    site(cluster, "-e", json.dumps(edit), "--tags", tag)
    checked = cluster.run({**pool(), **edit}, env=NO_AWS, check=True)
    assert "would update ClusterPolicy" in checked.output and "drift" not in checked.ids("warning"), checked.output


@pytest.mark.slow
def test_tags_buy_no_machine_whose_layout_the_operator_lacks(cluster):
    cluster.run(pool(), env=NO_AWS).verified()
    shared = json.dumps(pool(replicas=2, time_slicing=4))
    run = cluster.ansible("-i", "hosts.yml", ROOT / "site.yml", "-e", shared, "--tags", "machineset", env=NO_AWS)
    assert run.refused("cluster_policy").ids() == ["layout-unprepared"]


@pytest.mark.slow
def test_skipping_preflight_still_refuses_before_the_first_write(cluster):
    cluster.run(pool(), env=NO_AWS).verified()
    cluster.start_gpu_pod("job", cluster.nodes("infer")[0]["metadata"]["name"])
    shared = json.dumps(pool(replicas=2, time_slicing=4))
    run = cluster.ansible("-i", "hosts.yml", ROOT / "site.yml", "-e", shared, "--skip-tags", "preflight", env=NO_AWS)
    run.refused("default/job")


@pytest.mark.slow
def test_a_misspelt_tag_is_told_the_tags(cluster):
    assert "The tags select no role of gpuready.cluster. Its tags are: " in site(cluster, "--tags", "nfdd").output
