"""The commands of docs/openshift-upgrade.md, on a cluster that `site` has set up."""

import re
import shlex

from lab.objects import new
from tests.harness import ROOT, eventually, example
from tests.integration.openshift import NO_AWS


def test_the_checks_give_the_same_findings_live_and_from_a_snapshot(start_cluster):
    cluster = start_cluster("openshift-aws")
    cluster.run({**example("openshift-aws"), "gpuready_driver_version": "580.82.07"}, env=NO_AWS).verified()
    ready = cluster.run({"gpuready_openshift_target": "4.20.99"}, "diagnose")
    assert not ready.failed and "NFD's workers, the nodes' driver upgrades, disruption budgets" in ready.output

    cluster.start_gpu_pod("train", cluster.nodes("infer")[0]["metadata"]["name"], labels={"app": "train"})
    spec = {"minAvailable": 1, "selector": {"matchLabels": {"app": "train"}}}
    cluster.lab.api.create(new("policy/v1", "PodDisruptionBudget", "train", "default", spec=spec))
    eventually(lambda: cluster.get("policy/v1", "PodDisruptionBudget", "train", "default")["status"]["expectedPods"])

    (command,) = re.findall(r"^ansible-playbook (.*)$", (ROOT / "docs/openshift-upgrade.md").read_text(), re.M)
    playbook, *arguments = shlex.split(command)
    live = cluster.ansible(ROOT / playbook, *arguments).refused("default/train", "580.82.07-rhel9")
    assert {"budget-holds-gpu-pod", "subscription-stays-behind"} <= {*live.ids(), *live.ids("warning")}

    assert not cluster.run({}, "snapshot").failed
    variables = {"gpuready_openshift_target": "4.22", "gpuready_snapshot": "out/lab/snapshot"}
    assert cluster.run(variables, "diagnose").report["findings"] == live.report["findings"]
