"""The stand-in for Argo CD syncs, waits and compares as Argo CD does."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from lab import argocd, kubectl
from lab.argocd_health import health
from lab.argocd_tasks import ordered, title
from lab.objects import annotations_of, condition, labels_of, new, workload
from lab.standins.machine_api import MACHINE_SET, NAMESPACE
from lab.standins.nfd import INSTANCE
from lab.standins.olm_catalog import MARKETPLACE, OLM
from lab.standins.olm_csv import OPERATOR_GROUP
from tests.integration.lab_by_hand import until

NFD = "openshift-nfd"
SKIP = "SkipDryRunOnMissingResource=true"


def marked(obj, **marks):
    return kubectl.annotated(obj, {f"argocd.argoproj.io/{k.replace('_', '-')}": str(v) for k, v in marks.items()})


def config_map(name, namespace="default", **data):
    return new("v1", "ConfigMap", name, namespace, data=data)


def job(name, command):
    container = {"name": "main", "image": "registry.example.com/tools:1", "command": [command]}
    spec = {"backoffLimit": 0, "template": {"spec": {"restartPolicy": "Never", "containers": [container]}}}
    return new("batch/v1", "Job", name, "default", spec=spec)


def nfd(approval, **marks):
    spec = {"name": "nfd", "source": "redhat-operators", "sourceNamespace": MARKETPLACE}
    return [
        marked(new(*INSTANCE, "nfd-instance", NFD, spec={}), **marks),
        marked(new(OLM, "Subscription", "nfd", NFD, spec={**spec, "installPlanApproval": approval}), sync_wave=-1),
        marked(new(*OPERATOR_GROUP, NFD, NFD, spec={"targetNamespaces": [NFD]}), sync_wave=-2),
        new("v1", "Namespace", NFD),
    ]


def test_tasks_go_by_phase_wave_kind_and_name():
    objects = [
        marked(config_map("after"), hook="PostSync", sync_wave=-9),
        marked(config_map("never"), hook="Skip"),
        new(*OPERATOR_GROUP, "b", "x"),
        new(OLM, "Subscription", "a", "x"),
        marked(job("z", "true"), sync_wave="soon"),
        marked(config_map("early", "x"), sync_wave=-1),
        marked(new("v1", "Namespace", "x"), sync_wave=5),
    ]
    assert [(title(task.obj), task.wave) for task in ordered(objects, [])] == [
        ("Namespace/x", -1),
        ("ConfigMap/x/early", -1),
        ("Job/default/z", 0),
        ("Subscription/x/a", 0),
        ("OperatorGroup/x/b", 0),
        ("ConfigMap/default/after", -9),
    ]


HELD = {"state": "UpgradePending", "conditions": [condition("InstallPlanPending", True, "RequiresApproval")]}


@pytest.mark.parametrize(
    ("status", "states"),
    [
        ({}, "Progressing Progressing Progressing"),
        ({"conditions": [condition("CatalogSourcesUnhealthy", False)]}, "Healthy Progressing Progressing"),
        (HELD, "Progressing Progressing Progressing"),
        ({**HELD, "installedCSV": "nfd.1"}, "Progressing Progressing Healthy"),
        ({"conditions": [condition("ResolutionFailed", True)]}, "Degraded Degraded Degraded"),
    ],
)
def test_a_subscriptions_health_depends_on_the_release(status, states):
    subscription = new(OLM, "Subscription", "nfd", spec={"installPlanApproval": "Manual"}, status=status)
    assert [health(subscription, version) for version in ((2, 14), (3, 4), (3, 5))] == states.split()


def test_a_kind_must_be_served_by_the_time_of_its_wave(start_lab):
    lab = start_lab("openshift-aws")
    refused = argocd.sync(lab, nfd("Manual", sync_options=SKIP.lower()))
    assert (refused.phase, refused.applied) == ("Failed", [])
    assert refused.unknown_options == [f"NodeFeatureDiscovery/{NFD}/nfd-instance: {SKIP.lower()}"]

    early = argocd.sync(lab, nfd("Manual", sync_options=SKIP, sync_wave=-2), retries=1, pace=0.01)
    assert (early.phase, early.attempts) == ("Failed", 2)
    assert "failed to apply" in early.message

    objects = nfd("Manual", sync_options=SKIP)
    held = argocd.sync(lab, objects, timeout=2)
    assert (held.phase, held.message) == ("Running", f"waiting for healthy state of Subscription/{NFD}/nfd")
    unheld = argocd.sync(lab, objects, out_of_sync_only=True)
    assert (unheld.phase, unheld.applied) == ("Failed", [])
    assert "NodeFeatureDiscovery is not served" in unheld.message
    with ThreadPoolExecutor() as pool:
        result = pool.submit(argocd.sync, lab, objects)
        lab.api.patch(until(lambda: lab.api.items(OLM, "InstallPlan", NFD))[0], {"spec": {"approved": True}})
    assert result.result().phase == "Succeeded"
    assert argocd.out_of_sync(lab, objects) == []


def test_drift_is_healed_and_what_left_git_is_pruned(start_lab, tmp_path):
    lab = start_lab("openshift-aws")
    name = "lab-x7k2p-worker-us-east-2a"
    spec = lab.api.get(*MACHINE_SET, name, NAMESPACE)["spec"]
    container = {"name": "web", "image": "registry.example.com/web:1", "env": [{"name": "A"}, {"name": "B"}]}
    objects = [
        new(*MACHINE_SET, name, NAMESPACE, spec=spec),
        marked(workload("Deployment", "web", "default", {"containers": [container]}), sync_wave=-1),
        marked(config_map("kept"), sync_options="Prune=false"),
        config_map("gone"),
    ]

    def commit():
        (tmp_path / "all.yaml").write_text("\n---\n".join(map(json.dumps, objects)))

    commit()
    (tmp_path / "kustomization.yaml").write_text(yaml.safe_dump({"resources": ["all.yaml"]}))
    app = argocd.Application(lab, tmp_path, prune=True)
    assert (app.sync().phase, app.out_of_sync()) == ("Succeeded", [])
    assert kubectl.live_of(lab.api, objects[1])["status"]["availableReplicas"] == 1
    live = lab.api.patch(objects[0], {"spec": {"replicas": 2}})
    assert annotations_of(live)[argocd.TRACKING_ID] == f"gpus:machine.openshift.io/MachineSet:{NAMESPACE}/{name}"
    assert ("argocd-controller", "Update") in {
        (m["manager"], m["operation"]) for m in live["metadata"]["managedFields"]
    }
    assert app.self_heal().applied == [title(objects[0])]
    assert kubectl.live_of(lab.api, live)["spec"]["replicas"] == 1

    del objects[2:], spec["replicas"], container["env"][0]
    commit()
    assert len(app.out_of_sync()) == 4
    assert app.sync().pruned == ["ConfigMap/default/gone"]
    pod = kubectl.live_of(lab.api, objects[1])["spec"]["template"]["spec"]
    assert pod["containers"][0]["env"] == [{"name": "B"}]
    lab.api.patch(live, {"spec": {"replicas": 2}})
    until(lambda: app.out_of_sync() == ["ConfigMap/default/kept"], 20)


def test_hooks_run_in_their_phases_with_the_given_rights(start_lab):
    lab = start_lab("openshift-aws")
    objects = [
        marked(job("before", "true"), hook="PreSync", hook_delete_policy="HookSucceeded"),
        config_map("main"),
        marked(config_map("alarm"), hook="SyncFail"),
    ]
    good = argocd.sync(lab, objects, tracking="label", server_side=True)
    assert (good.phase, good.applied) == ("Succeeded", ["Job/default/before", "ConfigMap/default/main"])
    assert labels_of(kubectl.live_of(lab.api, objects[1])) == {"app.kubernetes.io/instance": "gpus"}
    until(lambda: not kubectl.live_of(lab.api, objects[0]))
    assert argocd.out_of_sync(lab, objects, tracking="label") == []

    objects[0] = marked(job("before", "false"), hook="PreSync")
    bad = argocd.sync(lab, objects)
    assert (bad.phase, bad.applied) == ("Failed", ["Job/default/before", "ConfigMap/default/alarm"])
    objects[0] = marked(job("before", "true"), hook="PreSync")
    assert argocd.sync(lab, objects).phase == "Succeeded"

    account = lab.api.create(new("v1", "ServiceAccount", "argocd", "default"))
    token = lab.api.request("POST", f"{lab.api.path_of(account)}/token", {"spec": {}})["status"]["token"]
    kubeconfig = lab.plane.folder / "argocd.kubeconfig"
    kubeconfig.write_text(json.dumps({"users": [{"user": {"token": token}}]}))
    refused = argocd.sync(lab, objects, kubeconfig=kubeconfig)
    assert (refused.phase, refused.applied) == ("Failed", [])
    assert "forbidden" in refused.message
