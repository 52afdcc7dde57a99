"""The monitoring role, and its rules under the real promtool."""

import json
import shutil
import subprocess

import pytest
import yaml
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.monitoring import manifests as monitoring
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.monitoring import Monitoring

from tests.integration.day2_support import openshift, succeeded

RULE = "monitoring.coreos.com/v1", "PrometheusRule"
needs_promtool = pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is in Debian's prometheus package")
# name: (a sample each minute for each series, the alert that fires at each of some minutes)
CASES = {
    "healthy": ({"DEV_XID_ERRORS": "0x500", "DEV_GPU_TEMP": "85x500", "DEV_GPU_UTIL": "70x500"}, {480: None}),
    "an application's XID": ({"DEV_XID_ERRORS": "0x59 31x100"}, {50: None, 65: "GPUXidError", 100: None}),
    "fallen off the bus": ({"DEV_XID_ERRORS": "0x59 79x100"}, {50: None, 65: "GPUXidFatal", 150: "GPUXidFatal"}),
    "hot": ({"DEV_GPU_TEMP": "60x9 90x30"}, {15: None, 25: "GPUHot"}),
    "a hot moment": ({"DEV_GPU_TEMP": "60x9 90x4 60x30"}, {14: None, 25: None}),
    "remap failure": ({"DEV_ROW_REMAP_FAILURE": "0x9 1x9"}, {5: None, 15: "GPURowRemapFailed"}),
    "idle": ({"DEV_GPU_UTIL": "0x400 50x9"}, {350: None, 370: "GPUIdle", 405: None}),
    "idle in MIG mode": ({"PROF_GR_ENGINE_ACTIVE": "0x400"}, {370: "GPUIdle"}),
    "busy in MIG mode": ({"PROF_GR_ENGINE_ACTIVE": "0.5x400"}, {370: None}),
}


def promtool(folder, command, document):
    (folder / "given.yml").write_text(yaml.safe_dump(document))
    done = subprocess.run(["promtool", command, "rules", "given.yml"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@needs_promtool
@pytest.mark.parametrize("host", ["Hostname", "hostname"])
def test_each_alert_fires_when_it_should_and_only_then(tmp_path, host):
    gpu = f'{host}="n1", gpu="0", UUID="GPU-1"'
    rules = monitoring.rules(Monitoring(), "gpu")["spec"]
    promtool(tmp_path, "check", rules)
    (tmp_path / "rules.yml").write_text(yaml.safe_dump(rules))
    firing = 'count by (alertname, Hostname) (ALERTS{alertstate="firing"})'
    tests = [
        {
            "name": name,
            "interval": "1m",
            "input_series": [{"series": f"DCGM_FI_{key}{{{gpu}}}", "values": each} for key, each in series.items()],
            "promql_expr_test": [
                {
                    "expr": firing,
                    "eval_time": f"{minute}m",
                    "exp_samples": [{"labels": f'{{alertname="{alert}", Hostname="n1"}}', "value": 1}] * bool(alert),
                }
                for minute, alert in expected.items()
            ],
        }
        for name, (series, expected) in CASES.items()
    ]
    promtool(tmp_path, "test", {"rule_files": ["rules.yml"], "evaluation_interval": "1m", "tests": tests})
    tested = {alert for _, expected in CASES.values() for alert in expected.values() if alert}
    assert tested == {rule["alert"] for rule in rules["groups"][0]["rules"]}


@needs_promtool
def test_every_query_of_the_dashboard_parses(tmp_path):
    (text,) = monitoring.dashboard()["data"].values()
    queries = [panel["targets"][0]["expr"] for row in json.loads(text)["rows"] for panel in row["panels"]]
    rules = [{"record": f"panel:{index}", "expr": query} for index, query in enumerate(queries)]
    assert rules
    promtool(tmp_path, "check", {"groups": [{"name": "dashboard", "rules": rules}]})


@pytest.mark.slow
def test_it_is_off_until_asked_for_and_stays_until_turned_off(start_cluster):
    cluster = openshift(start_cluster, kind="rosa")
    roles = ["gpu_operator", "monitoring"]

    def board():
        return cluster.get("v1", "ConfigMap", "gpuready-dashboard", "openshift-config-managed")

    assert succeeded(cluster.run({}, roles=["monitoring"])).writes == []
    cluster.run({"gpuready_monitoring": True}, roles=["monitoring"]).refused("gpu_operator role")
    succeeded(cluster.run({"gpuready_monitoring": {"hot_celsius": 90, "labels": {"team": "ml"}}}, roles=roles))
    (rule,) = cluster.items(*RULE, "nvidia-gpu-operator")
    assert "> 90" in json.dumps(rule["spec"]) and rule["metadata"]["labels"]["team"] == "ml"
    assert board()["metadata"]["labels"]["console.openshift.io/dashboard"] == "true"
    assert succeeded(cluster.run({}, roles=roles)).writes == []
    succeeded(cluster.run({"gpuready_monitoring": "false"}, roles=roles))
    assert (cluster.items(*RULE), board()) == ([], None)

    succeeded(cluster.run({"gpuready_monitoring": True}, roles=roles))
    succeeded(cluster.run({"gpuready_confirm": "lab"}, "teardown"))
    assert (cluster.items(*RULE), board()) == ([], None)
    # The tenants' quota would cover this new namespace, and refuse the operator's pod.
    cluster.lab.api.delete(*cluster.items("quota.openshift.io/v1", "ClusterResourceQuota"))
    theirs = {"gpuready_monitoring": True, "gpuready_operator_namespace": "openshift-gpu"}
    assert "alerts-refused" in succeeded(cluster.run(theirs, roles=roles)).ids("warning")
    assert (cluster.items(*RULE), bool(board())) == ([], True)
