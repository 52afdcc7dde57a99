"""The guide docs/gitops.md: its commands, its Application and its rights, against the lab's stand-in for Argo CD."""

import json
import re
import shlex
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import yaml

from lab import argocd, kubectl
from lab.objects import new
from tests.harness import ROOT, eventually, example
from tests.integration.openshift import MACHINE_API, NO_AWS, OLM, edit, gpu_machines, gpu_sets, policy, pool
from tests.integration.test_render import built

GUIDE = (ROOT / "docs/gitops.md").read_text()
RIGHTS, (APPLICATION,), (AUTOMATIC,) = (
    list(yaml.safe_load_all(block)) for block in re.findall(r"```yaml\n(.*?)```", GUIDE, re.S)
)
SITE, CHECK, RENDER, VERIFY = map(shlex.split, re.findall(r"^ansible-playbook (.*)$", GUIDE, re.M))
(APPROVE,) = re.findall(r"```sh\n(oc .*?)```", GUIDE, re.S)
BEFORE_THE_OPERANDS = ("Namespace", "OperatorGroup", "Subscription")
CLIENT = shutil.which("oc") or shutil.which("kubectl")


def commit(cluster, variables):
    (cluster.folder / "hosts.yml").write_text(yaml.safe_dump({"gpu_clusters": {"hosts": {"lab": variables}}}))


def command(cluster, arguments):
    playbook, *options = arguments
    return cluster.ansible(ROOT / f"playbooks/{playbook.removeprefix('gpuready.cluster.')}.yml", *options, env=NO_AWS)


def application(cluster, workload_rules=(), **settings):
    """The guide's Application, synced by an account that has the guide's rights and no more."""
    api, (subject,) = cluster.lab.api, RIGHTS[1]["subjects"]
    account = new("v1", "ServiceAccount", subject["name"], subject["namespace"])
    role = {**RIGHTS[0], "rules": [*RIGHTS[0]["rules"], *workload_rules]}
    for obj in (role, RIGHTS[1], new("v1", "Namespace", subject["namespace"]), account):
        api.create(obj)
    config = json.loads(cluster.lab.plane.kubeconfig().read_text())
    token = api.request("POST", f"{api.path_of(account)}/token", {"spec": {}})["status"]["token"]
    config["users"][0]["user"]["token"] = token
    (kubeconfig := cluster.folder / "argocd.kubeconfig").write_text(json.dumps(config))
    wanted = APPLICATION["spec"]["syncPolicy"]
    settings = {"prune": wanted["automated"]["prune"], "retries": wanted["retry"]["limit"], **settings}
    settings["out_of_sync_only"] = "ApplyOutOfSyncOnly=true" in wanted["syncOptions"]
    return argocd.Application(cluster.lab, cluster.folder / "out/lab/manifests", kubeconfig=kubeconfig, **settings)


def shell(cluster, script):
    """Run the user's `oc` command as the lab's administrator."""
    env = cluster.environment({"KUBECONFIG": str(cluster.lab.plane.kubeconfig("lab")), "HOME": str(cluster.folder)})
    subprocess.run(["bash", "-eo", "pipefail", "-c", f'oc() {{ "{CLIENT}" "$@"; }}\n{script}'], env=env, check=True)


def approve(cluster):
    """Run the guide's command, or do what it does on a machine with no client."""
    if CLIENT:
        shell(cluster, APPROVE)
        return
    for subscription in cluster.items(OLM, "Subscription"):
        status = subscription.get("status", {})
        if (plan := status.get("installPlanRef")) and not status.get("installedCSV"):
            edit(cluster, new(OLM, "InstallPlan", plan["name"], plan["namespace"]), {"spec": {"approved": True}})


def synced(app, meanwhile=lambda: None):
    with ThreadPoolExecutor(1) as threads:
        running = threads.submit(app.sync)
        while not running.done():
            meanwhile()
            time.sleep(0.5)
    result = running.result()
    assert (result.phase, result.unknown_options) == ("Succeeded", []), result.message
    return result


def render(cluster, variables):
    run = cluster.run(variables, "render", env=NO_AWS)
    assert not run.failed, run.output
    return run


def assert_settled(cluster, app, variables):
    """Argo CD, `render` and `site` agree about the cluster, and the diagnosis is clean."""
    assert app.out_of_sync() == []
    before = built(cluster)
    render(cluster, variables)
    assert built(cluster) == before
    checked = cluster.run({**variables, "gpuready_fail_on": ["drift", "kept"]}, check=True, env=NO_AWS)
    assert (checked.failed, checked.diffs) == (False, []), checked.output
    diagnosed = cluster.run({}, "diagnose")
    assert diagnosed.ids() + diagnosed.ids("warning") == [], diagnosed.output


def test_the_example_syncs_in_one_go_and_buys_nothing_before_approval(start_cluster):
    cluster, variables = start_cluster("openshift-aws"), example("openshift-aws")
    commit(cluster, variables)
    rendered = command(cluster, RENDER)
    assert not rendered.failed and {"render-approval", "render-not-synced"} <= set(rendered.ids("info")), (
        rendered.output
    )
    app = application(cluster, retries=0)

    def approve_once_it_waits():
        plans = cluster.items(OLM, "InstallPlan")
        if len(plans) == 2 and not any(plan["spec"]["approved"] for plan in plans):
            assert gpu_sets(cluster) == []
        if len(plans) == 2:
            approve(cluster)

    synced(app, approve_once_it_waits)
    command(cluster, VERIFY).verified()
    assert len(cluster.nodes("infer")) == 2 and app.out_of_sync() == []

    site = cluster.run(variables, env=NO_AWS).verified()
    assert [write for write in site.writes if "machinesets/" in write] == [
        f"patch machinesets/{path.stem.removeprefix(f'machineset-{MACHINE_API}-')}"
        for path in sorted((app.source / "patches").iterdir())
    ]
    assert_settled(cluster, app, variables)


@pytest.mark.slow
def test_mig_teams_syncs_and_an_emptied_repository_costs_no_job(start_cluster):
    cluster = start_cluster("mig-teams")
    variables = {**example("mig-teams"), "gpuready_monitoring": True}
    variables["gpuready_teams"]["serving"]["confine"] = True
    container = {"name": "main", "image": "example.com/serve:1"}
    template = {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [container]}}
    web = new("apps/v1", "Deployment", "web", spec={"selector": {"matchLabels": {"app": "web"}}, "template": template})
    web["metadata"]["annotations"] = {"argocd.argoproj.io/sync-options": "PruneLast=true"}
    variables["gpuready_workloads"] = {"web": {"definition": web, "namespace": "notebooks", "pool": "infer"}}
    deploying = {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["*"]}
    role = cluster.get(RIGHTS[0]["apiVersion"], "ClusterRole", "gpuready-openshift")
    edit(cluster, role, {"rules": [*role["rules"], deploying]})
    render(cluster, variables)
    app = application(cluster, [deploying], tracking="label")
    synced(app, lambda: approve(cluster))
    cluster.run({}, "verify").verified()
    assert_settled(cluster, app, variables)
    assert cluster.run(variables, env=NO_AWS).verified().diffs == []
    assert app.out_of_sync() == []

    cluster.start_gpu_pod("train", cluster.nodes("infer")[0]["metadata"]["name"])
    app.source = [obj for obj in built(cluster) if obj["metadata"]["name"] == "gpuready"][:1]
    pruned = {title.partition("/")[0] for title in synced(app).pruned}
    assert pruned == {
        "Deployment",
        "ResourceQuota",
        "PrometheusRule",
        "ValidatingAdmissionPolicy",
        "ValidatingAdmissionPolicyBinding",
    }
    assert len(gpu_machines(cluster)) == 3 and cluster.get("v1", "Pod", "train", "default")


def test_a_sync_leaves_an_autoscaled_set_at_its_size(start_cluster):
    cluster = start_cluster("openshift-aws")
    variables = {**pool(autoscale={"min": 2, "max": 3}, zones=["us-east-2a"]), **AUTOMATIC}
    first = render(cluster, variables)
    assert "--replicas 2" in first.finding("render-first-size")["next_step"] and "render-approval" not in first.output
    app = application(cluster)
    synced(app)
    (machine_set,) = gpu_sets(cluster)
    assert machine_set["spec"]["replicas"] == 1

    cluster.run(variables, env=NO_AWS).verified()
    assert len(cluster.nodes("infer")) == 2
    edit(cluster, machine_set, {"spec": {"replicas": 3}}, "cluster-autoscaler")
    synced(app)
    assert gpu_sets(cluster)[0]["spec"]["replicas"] == 3
    cluster.run({}, "verify").verified()
    assert_settled(cluster, app, variables)


@pytest.mark.slow
@pytest.mark.parametrize("server_side", [False, True])
def test_a_set_that_was_applied_with_replicas_does_not_shrink_when_it_is_autoscaled(start_cluster, server_side):
    cluster = start_cluster("openshift-aws")
    render(cluster, {**pool(replicas=2, zones=["us-east-2a"]), **AUTOMATIC})
    app = application(cluster, server_side=server_side)
    synced(app)
    variables = {**pool(autoscale={"min": 1, "max": 3}, zones=["us-east-2a"]), **AUTOMATIC}
    render(cluster, variables).finding("render-replicas-kept")
    synced(app)
    advice = render(cluster, variables).finding("render-replicas-kept")["next_step"]
    assert gpu_sets(cluster)[0]["spec"]["replicas"] == 2

    edit(cluster, gpu_sets(cluster)[0], json.loads(shlex.split(advice)[-1]), kubectl.PATCH)
    for _ in range(2):
        assert "render-replicas-kept" not in render(cluster, variables).output
        synced(app)
        assert gpu_sets(cluster)[0]["spec"]["replicas"] == 2
    assert ["replicas" in obj["spec"] for obj in built(cluster) if obj["kind"] == "MachineSet"] == [False]


@pytest.mark.slow
def test_a_pinned_operator_stays_at_its_version_and_holds_up_no_later_sync(start_cluster):
    cluster = start_cluster("openshift-aws", version="4.18")
    render(cluster, {**pool(), "gpuready_operator_version": "25.3.0"})
    app = application(cluster, version="3.1")

    def status():
        return (cluster.get(OLM, "Subscription", "gpu-operator-certified", "nvidia-gpu-operator") or {}).get(
            "status", {}
        )

    terminated = replace(app, source=[obj for obj in built(cluster) if obj["kind"] in BEFORE_THE_OPERANDS])
    synced(terminated)
    eventually(lambda: approve(cluster) or status().get("installedCSV", "") not in ("", status().get("currentCSV")))
    synced(app, lambda: approve(cluster))
    assert (status()["installedCSV"], status()["state"]) == ("gpu-operator-certified.v25.3.0", "UpgradePending")
    assert len(gpu_sets(cluster)) > 0


@pytest.mark.slow
def test_a_scheduled_site_follows_a_revert_and_its_check_finds_drift(start_cluster):
    cluster = start_cluster("openshift-aws")
    cluster.run({"gpuready_pools": pool()["gpuready_pools"] | pool("trial")["gpuready_pools"]}, env=NO_AWS).verified()
    commit(cluster, pool())
    edit(cluster, policy(cluster), {"spec": {"gfd": {"enabled": False}}})
    command(cluster, CHECK).refused("[pool-kept]", "[drift]")
    command(cluster, SITE).verified()
    eventually(lambda: not cluster.nodes("trial"))
    assert len(gpu_machines(cluster)) == 1
    checked = command(cluster, CHECK)
    assert (checked.failed, checked.writes) == (False, []), checked.output
