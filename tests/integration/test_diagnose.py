"""diagnose and snapshot on live clusters."""

import json
import re

import pytest

from tests.harness import ROOT, eventually, example
from tests.integration.openshift import NO_AWS, edit, new, policy, pool
from tests.unit.saved_cluster import GPU


def alarms(run):
    return run.ids("error") + run.ids("warning")


def asking(name, count=1, **spec):
    container = {"name": "main", "image": "example.com/train:1", "resources": {"limits": {GPU: count}}}
    container |= {"env": [{"name": "DB", "value": "users-own-secret"}], "args": ["--key=users-own-secret"]}
    return new("v1", "Pod", name, "default", spec={"containers": [container], **spec})


def broken_and_holding_secrets(start_cluster):
    """A cluster whose drivers do not load, and its diagnosis."""
    cluster = start_cluster("openshift-aws")
    cluster.run(pool(replicas=2), env=NO_AWS).verified()
    cluster.lab.api.create(asking("careless"))
    cluster.lab.api.create(new("v1", "Secret", "pull", "nvidia-gpu-operator", stringData={"a": "kept-in-a-secret"}))
    proxies = {"HTTPS_PROXY": "http://bob:pr0xy-pass@proxy:3128", "http_proxy": "bob:pr0xy-pass@proxy:3128"}
    env = [{"name": name, "value": value} for name, value in {**proxies, "NGC_API_KEY": "nvapi-12345"}.items()]
    applied = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(env)}
    edit(cluster, policy(cluster), {"metadata": {"annotations": applied}, "spec": {"dcgmExporter": {"env": env}}})
    cluster.lab.faults.add("secure-boot")

    def settled():
        run = cluster.run({}, "diagnose")
        return run.ids()[:1] == ["driver-secure-boot"] and len(run.report["findings"][0]["nodes"]) == 2 and run

    return cluster, eventually(settled)


@pytest.mark.slow
def test_a_healthy_cluster_raises_no_alarm_until_a_pod_cannot_be_placed(start_cluster):
    cluster = start_cluster("openshift-aws")
    site = cluster.run(pool(replicas=2), env=NO_AWS).verified()
    assert (site.report["pools"][0]["used"], site.report["pools"][0]["free"]) == ({}, {GPU: 2})
    assert (cluster.folder / "out/lab/report.html").read_text().count('class="gpu"') == 2
    healthy = cluster.run({}, "diagnose")
    assert (healthy.failed, healthy.changed, healthy.writes) == (False, False, [])
    assert alarms(healthy) == [], healthy.output
    assert [(each["name"], each["nodes"]) for each in healthy.report["pools"]] == [("infer", 2)]

    cluster.lab.api.create(asking("careless"))
    run = eventually(lambda: (run := cluster.run({}, "diagnose")).failed and run)
    assert run.ids() == ["pod-taint-not-tolerated"]
    assert (
        "Pod default/careless: The pod is Pending because it does not tolerate nvidia.com/gpu=NVIDIA-L40S" in run.output
    )


@pytest.mark.slow
def test_a_snapshot_replaces_the_last_one_and_holds_no_secret(start_cluster):
    cluster, _ = broken_and_holding_secrets(start_cluster)
    folder = cluster.folder / "out/lab/snapshot"
    assert cluster.run({}, "snapshot", check=True).changed and not folder.exists()
    assert cluster.run({}, "snapshot").writes == []
    (folder / "stale.json").write_text("{}")
    assert not cluster.run({}, "snapshot").failed and not (folder / "stale.json").exists()
    everything = "".join(path.read_text() for path in folder.rglob("*") if path.is_file())
    assert "HTTPS_PROXY" in everything
    for secret in ("pr0xy-pass", "nvapi-12345", "users-own-secret", "kept-in-a-secret", '"kind": "Secret"'):
        assert secret not in everything


@pytest.mark.slow
def test_a_live_cluster_and_its_snapshot_tell_the_same(start_cluster):
    cluster, live = broken_and_holding_secrets(start_cluster)
    folder = cluster.folder / "out/lab/snapshot"
    assert not cluster.run({}, "snapshot").failed

    offline = {"KUBECONFIG": "/nonexistent", **NO_AWS}
    saved = cluster.run({"gpuready_snapshot": str(folder)}, "diagnose", env=offline)
    assert saved.report["findings"][0] == live.report["findings"][0]
    assert (saved.report["platform"], saved.report["cluster"]) == ("openshift", "lab-x7k2p")
    rendered = cluster.run({"gpuready_snapshot": str(folder), **pool("more")}, "render", env=offline)
    assert not rendered.failed and list(cluster.folder.glob("out/lab/manifests/*/machineset-*more*")), rendered.output

    real = cluster.ansible(
        ROOT / "playbooks/diagnose.yml", "-e", "gpuready_snapshot=out/lab/snapshot", env=offline, host="localhost"
    )
    assert (real.failed, real.changed, real.ids()[0]) == (True, False, "driver-secure-boot"), real.output
    assert "Key was rejected by service" in real.output


def test_a_user_of_one_namespace(start_cluster):
    cluster = start_cluster("gdc-sandbox")
    cluster.run(example("gdc-sandbox")).verified()
    run = cluster.run({}, "diagnose")
    assert (run.failed, alarms(run), run.writes) == (False, [], []), run.output
    assert "access-partial" in run.ids("info") and "1 GPU pod" in run.output
    assert "No broken link" not in run.output and "Not examined: nodes, pods" in run.output, run.output
    assert not cluster.run({}, "snapshot").failed
    saved = cluster.run({"gpuready_snapshot": "out/lab/snapshot"}, "diagnose")
    assert (saved.failed, alarms(saved)) == (False, []), saved.output


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mig-teams", "kubernetes", "intel", "gdc-airgapped", "gke-a3-high"])
def test_no_false_alarm_on_any_platform(start_cluster, name):
    cluster = start_cluster(name)
    lookups = re.compile(r"{{ lookup\('env', '(\w+)'\)[^}]*}}")
    variables = json.loads(lookups.sub(lambda found: cluster.lab.env.get(found[1], ""), json.dumps(example(name))))
    cluster.run(variables).verified()
    assert not cluster.run(variables, "snapshot").failed
    live, saved = cluster.run(variables, "diagnose"), cluster.run({"gpuready_snapshot": "out/lab/snapshot"}, "diagnose")
    for run in (live, saved):
        assert (run.report["operation"], run.failed, alarms(run)) == ("diagnose", False, []), run.output
        limited = name == "gdc-airgapped" and run is live  # its user may not list the GPU Operator's kinds
        assert run.report["coverage"]["conclusion"].startswith("Inconclusive" if limited else "No broken"), run.output
        assert run.report["pools"] and all(each["allocatable"] == each["expected"] for each in run.report["pools"])
    assert (saved.report["pools"], saved.report["teams"]) == (live.report["pools"], live.report["teams"])


@pytest.mark.slow
def test_a_bare_replica_set_whose_pods_are_refused(start_cluster):
    cluster = start_cluster("openshift-aws")
    cluster.run(pool(replicas=1), env=NO_AWS).verified()
    assert "No broken link" in cluster.run({}, "diagnose").output
    template = {"metadata": {"labels": {"a": "b"}}, "spec": asking("", runtimeClassName="nope")["spec"]}
    spec = {"selector": {"matchLabels": {"a": "b"}}, "template": template}
    cluster.lab.api.create(new("apps/v1", "ReplicaSet", "bare", "default", spec=spec))
    live = eventually(lambda: alarms(run := cluster.run({}, "diagnose")) and run)
    assert "ReplicaSet default/bare" in live.output
    cluster.run({}, "snapshot")
    folder = cluster.folder / "out/lab/snapshot"
    assert "users-own-secret" not in (folder / "replicasets.apps.json").read_text()
    assert alarms(cluster.run({"gpuready_snapshot": str(folder)}, "diagnose")) == alarms(live)
