"""Plain Kubernetes: the GPU Operator from Helm, and how releases are kept."""

import base64
import json
import re
import shutil
import socket

import pytest
import yaml
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health import final

from lab.charts import helm_install
from lab.connect_proxy import ConnectProxy
from lab.objects import new
from tests.harness import ROOT, eventually
from tests.integration.helm_support import (
    USER,
    bind,
    example_on,
    forbidden,
    helm,
    mirrored,
    offered,
    releases,
    start_as_documented,
    with_helm,
)
from tests.integration.openshift import NO_AWS, pool

POLICY = ("nvidia.com/v1", "ClusterPolicy", "cluster-policy")
NFD = "node-feature-discovery"
L4 = {"gpuready_pools": {"infer": {"node_selector": {"pool": "l4"}}}}


def policy(cluster):
    return cluster.get(*POLICY)["spec"]


def edit_policy(cluster, spec):
    cluster.lab.api.patch(cluster.lab.api.get(*POLICY), {"spec": spec})


@pytest.mark.slow
def test_the_example_with_mig_sharing_and_quota(start_cluster):
    cluster = start_as_documented(start_cluster, "kubernetes", ("gpuready-helm", "gpuready-teams"))
    variables = example_on(cluster, "kubernetes")

    planned = cluster.run(variables, check=True)
    assert (planned.failed, planned.writes) == (False, []), planned.output
    assert "would create HelmRelease gpu-operator/gpu-operator" in planned.output
    cluster.run(variables).verified()
    assert offered(cluster, "nvidia.com/") == {"a100-0": {"mig-3g.40gb": 8}, "l4-0": {"gpu": 4}, "l4-1": {"gpu": 4}}
    (quota,) = cluster.items("v1", "ResourceQuota", "research")
    assert quota["spec"]["hard"]["requests.nvidia.com/mig-3g.40gb"] == "4"
    rows = re.findall(r"^\| `([a-z-]+)` \| (v?[\d.]+) \|", (ROOT / "docs/kubernetes.md").read_text(), re.M)
    assert {chart for chart, _, _ in releases(cluster).values()} == {"-".join(row) for row in rows[:2]}

    cluster.lab.faults.add("charts-down")
    again = cluster.run(variables, env=with_helm(cluster, "exit 1")).verified()
    assert (again.changed, again.writes) == (False, [])
    cluster.lab.faults.clear()

    assert not cluster.run(variables, "render").failed
    folder = cluster.folder / "out/lab/manifests"
    rendered = yaml.safe_load(next(folder.glob("gpu-operator/helmrelease-*")).read_text())["spec"]
    assert (rendered["version"], rendered["values"]["mig"]) == ("v26.7.0", {"strategy": "mixed"})
    assert "helmrelease" not in (folder / "kustomization.yaml").read_text()
    assert forbidden(cluster) == set()


@pytest.mark.slow
def test_cluster_policy_settings_arrive_and_a_hand_edit_is_put_back(start_cluster):
    cluster = start_as_documented(start_cluster, "kubernetes")
    variables = mirrored(cluster, L4)
    cluster.run(variables).verified()

    # The chart passes the first of these on, and drops the second.
    settings = {"dcgm": {"enabled": True}, "devicePlugin": {"mps": {"root": "/run/mps"}}}
    cluster.run(variables | {"gpuready_cluster_policy": settings}).verified()
    assert (policy(cluster)["dcgm"]["enabled"], policy(cluster)["devicePlugin"]["mps"]["root"]) == (True, "/run/mps")
    edit_policy(cluster, {"dcgm": {"enabled": False}})
    assert cluster.run(variables).verified().finding("drift")["object"] == "ClusterPolicy cluster-policy"
    assert policy(cluster)["dcgm"]["enabled"] is True
    assert forbidden(cluster) == set()


@pytest.mark.slow
def test_a_driver_change_is_refused_while_a_gpu_pod_runs(start_cluster):
    cluster = start_as_documented(start_cluster, "kubernetes")
    variables = mirrored(cluster, L4)
    cluster.run(variables).verified()

    cluster.start_gpu_pod("job", "l4-0")
    cluster.run(variables | {"gpuready_driver": "580.105.08"}).refused("disruption-refused", "default/job")
    values = {"values": {"driver": {"kernelModuleType": "open"}}}
    cluster.run(variables | {"gpuready_operator": values}).refused("driver.kernelModuleType")
    assert forbidden(cluster) == set()


@pytest.mark.slow
def test_preinstalled_drivers(start_cluster):
    cluster = start_as_documented(start_cluster, "kubernetes", preinstalled_drivers=True)
    variables = mirrored(cluster, L4 | {"gpuready_preinstalled": "yes"})
    cluster.run(variables | {"gpuready_driver": "580.105.08"}).refused("The nodes bring their own driver")
    overridden = cluster.run(variables | {"gpuready_cluster_policy": {"toolkit": {"enabled": True}}}, check=True)
    assert "its own toolkit" in overridden.finding("setting-ignored")["message"]
    assert "setting-ignored" not in cluster.run(variables).verified().ids("warning")
    assert (policy(cluster)["driver"]["enabled"], policy(cluster)["toolkit"]["enabled"]) == (False, False)
    assert not [each for each in cluster.items("apps/v1", "DaemonSet") if "driver" in each["metadata"]["name"]]
    assert cluster.run(mirrored(cluster, L4)).verified().writes == []  # leaving it out changes nothing


def as_installer(cluster):
    """A function that runs the nfd role with a service account's token, and that token."""
    api = cluster.lab.api
    api.create(new("v1", "ServiceAccount", "installer", "default"))
    subject = {"kind": "ServiceAccount", "name": "installer", "namespace": "default"}
    for role in ("gpuready", "gpuready-helm"):
        bind(cluster, role, subject=subject)
    request = {"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {}}
    token = api.request("POST", "/api/v1/namespaces/default/serviceaccounts/installer/token", request)["status"][
        "token"
    ]
    connection = {"gpuready_connection": {"host": cluster.lab.plane.url, "api_key": token, "validate_certs": False}}

    def run(env=None, **nfd):
        return cluster.run(mirrored(cluster, {"gpuready_nfd": nfd, **connection}), roles=["nfd"], env=env)

    return run, token


@pytest.mark.filterwarnings("ignore:Unverified HTTPS")
@pytest.mark.slow
def test_a_chart_that_cannot_be_fetched_or_rendered_is_refused(start_cluster):
    cluster = start_as_documented(start_cluster, "kubernetes")
    run, _ = as_installer(cluster)
    run(version="9.9.9").refused("chart-unavailable", "9.9.9")
    run(repository="https://me:hunter22@127.0.0.1:1/charts").refused("helm registry login")
    run(values={"master": "text"}).refused("helm-failed")
    cluster.lab.faults.add("charts-down")
    run().refused("chart-unavailable", "503")


@pytest.mark.filterwarnings("ignore:Unverified HTTPS")
@pytest.mark.slow
def test_helm_goes_where_the_connection_leads_whatever_its_own_variables_say(start_cluster):
    cluster = start_as_documented(start_cluster, "kubernetes")
    run, token = as_installer(cluster)
    real = shutil.which("helm", path=cluster.lab.env["PATH"])
    commands = cluster.folder / "commands"
    env = with_helm(cluster, f'echo "$@" >> {commands}; exec {real} "$@"') | {"HELM_KUBEASUSER": "nobody"}
    audited = len(cluster.lab.plane.audit())
    installed = run(env, version="0.17.3")
    assert not installed.failed, installed.output
    assert "upgrade" in commands.read_text() and token not in commands.read_text() + installed.output
    writers = {
        entry["user"]["username"]
        for entry in cluster.lab.plane.audit()[audited:]
        if entry["verb"] == "create" and entry["objectRef"]["resource"] == "deployments"
    }
    assert writers == {"system:serviceaccount:default:installer"}


@pytest.mark.filterwarnings("ignore:Unverified HTTPS")
@pytest.mark.slow
def test_a_release_keeps_its_version_and_gets_lost_objects_back(start_cluster):
    cluster = start_as_documented(start_cluster, "kubernetes")
    api = cluster.lab.api
    run, _ = as_installer(cluster)
    assert not run(version="0.17.3").failed

    assert run(version="0.18.3", values={"priorityClassName": "system-node-critical"}).ids("warning") == [
        "upgrade-wanted"
    ]
    assert releases(cluster)[NFD] == (f"{NFD}-0.17.3", 2, "deployed")
    archive = f"{cluster.lab.env['HELM_CHART_MIRROR']}/{NFD}-0.18.3.tgz"
    run(chart=archive, values={"gc": {"enable": False}}).refused("Only the upgrade playbook moves")

    for deployment in cluster.items("apps/v1", "Deployment", NFD):
        api.delete(deployment)
    assert not run().failed
    assert len(cluster.items("apps/v1", "Deployment", NFD)) == 2


@pytest.mark.slow
def test_a_release_that_a_killed_run_left_pending(start_cluster):
    cluster = start_as_documented(start_cluster, "kubernetes")
    hook = new("batch/v1", "Job", "slow", spec={"template": {"spec": {"restartPolicy": "Never"}}})
    hook["metadata"]["annotations"] = {"helm.sh/hook": "post-install"}
    hook["spec"]["template"]["spec"]["containers"] = [{"name": "main", "image": "example.com/endless:1"}]
    helm(cluster, "pull", NFD, "--repo", cluster.lab.env["HELM_CHART_MIRROR"], "--untar", "-d", str(cluster.folder))
    (cluster.folder / NFD / "templates/hook.yaml").write_text(yaml.safe_dump(hook))
    real = shutil.which("helm", path=cluster.lab.env["PATH"])
    script = f"""[ "$1" = upgrade ] || exec {real} "$@"
        exec 3<&0; {real} "$@" <&3 &
        until {real} status {NFD} -n {NFD} 2>&1 | grep -q pending; do sleep 0.2; done
        kill -KILL $!; exit 137"""
    variables = {"gpuready_nfd": {"chart": f"./{NFD}"}}
    assert cluster.run(variables, roles=["nfd"], env=with_helm(cluster, script)).failed
    assert releases(cluster)[NFD][1:] == (1, "pending-install")

    recovered = cluster.run(variables, roles=["nfd"])
    assert not recovered.failed, recovered.output
    assert releases(cluster)[NFD][1:] == (2, "deployed")


@pytest.mark.slow
def test_somebody_elses_release_is_adopted(start_cluster):
    cluster = start_as_documented(start_cluster, "kubernetes")
    helm_install(cluster.lab, "gpu-operator", "gpu-operator", "--version", "v25.10.1")
    eventually(lambda: offered(cluster, "nvidia.com/"))
    before = releases(cluster)
    variables = mirrored(cluster, {"gpuready_pools": {"infer": {"node_selector": "pool=l4", "time_slicing": 2}}})
    variables["gpuready_operator_version"] = "26.7.0"

    adopted = cluster.run(variables, env={"PATH": str(cluster.folder)}).verified()  # it needs no helm
    assert "setting-ignored" in adopted.ids("warning")
    assert offered(cluster, "nvidia.com/")["l4-0"] == {"gpu": 2}
    for playbook in ("upgrade", "teardown"):
        done = cluster.run(variables | {"gpuready_confirm": "lab"}, playbook)
        assert not done.failed, done.output
    assert releases(cluster) == before


@pytest.mark.slow
def test_with_no_helm_rights_operators_that_are_installed_are_enough(start_cluster):
    cluster = start_as_documented(start_cluster, "kubernetes", roles=())
    helm_install(cluster.lab, NFD, NFD)
    helm_install(cluster.lab, "gpu-operator", "gpu-operator", "--set", "nfd.enabled=false")
    variables = {"gpuready_pools": {"infer": {"node_selector": "pool=l4", "time_slicing": 2}}}
    cluster.run(variables).refused("lacks permissions", "secrets in gpu-operator")

    cluster.lab.plane.clear_audit()
    variables["gpuready_unmanaged"] = ["nfd", "operator"]
    ignored = cluster.run(variables | {"gpuready_preinstalled": "driver"}).verified().finding("setting-ignored")
    assert ignored["object"] == "gpuready_preinstalled" and policy(cluster)["driver"]["enabled"] is True
    assert offered(cluster, "nvidia.com/")["l4-0"] == {"gpu": 2}
    for playbook in ("diagnose", "snapshot"):
        assert not cluster.run(variables, playbook).failed
    assert forbidden(cluster) == set()
    removed = cluster.run(variables | {"gpuready_confirm": "lab"}, "teardown")
    assert not removed.failed, removed.output
    assert cluster.nodes("infer") == []


def test_preinstalled_under_olm_is_reported_until_its_advice_is_followed(start_cluster):
    cluster = start_cluster("openshift-aws")
    variables = pool() | {"gpuready_preinstalled": True}

    def check(**more):
        return cluster.run(variables | more, roles=["gpu_operator"], check=True, env=NO_AWS)

    advice = check().finding("setting-ignored")["next_step"]
    fields = json.loads(re.match(r"Add (.*) to gpuready_cluster_policy,", advice)[1])
    assert fields == {"driver": {"enabled": False}, "toolkit": {"enabled": False}}
    assert "setting-ignored" not in check(gpuready_cluster_policy=fields).ids("warning")


def test_helm_goes_through_the_proxy_as_the_impersonated_user(start_cluster):
    cluster = start_as_documented(start_cluster, "kubernetes")
    plane = cluster.lab.plane
    kubeconfig = json.loads(plane.kubeconfig().read_text())
    with ConnectProxy(plane.url) as proxy, socket.socket() as closed:
        # This address refuses every connection. Only the proxy knows the way from it to the API server.
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        proxy.ports = {address: next(iter(proxy.ports.values()))}
        kubeconfig["clusters"][0]["cluster"] |= {"server": f"https://{address}", "proxy-url": proxy.url}
        connection = {
            "kubeconfig": kubeconfig,
            "proxy_headers": {"proxy_basic_auth": "bob:p@ss:w/rd%"},
            "impersonate_user": USER,
            "impersonate_groups": ["gpu-admins", "auditors"],
        }
        installed = cluster.run(mirrored(cluster, {"gpuready_connection": connection}), roles=["nfd"])
    assert not installed.failed, installed.output
    assert releases(cluster)[NFD][2] == "deployed"
    assert proxy.authorizations == [f"Basic {base64.b64encode(b'bob:p@ss:w/rd%').decode()}"] * len(proxy.tunnels)
    helms = [entry.get("impersonatedUser", {}) for entry in plane.audit() if entry["userAgent"].startswith("Helm/")]
    assert {(user.get("username"), *user.get("groups", ())) for user in helms} == {
        (USER, "gpu-admins", "auditors", "system:authenticated")
    }


def test_an_operator_whose_pods_are_refused_ends_the_wait_once_that_has_lasted(start_cluster, monkeypatch):
    cluster = start_as_documented(start_cluster, "kubernetes")
    api = cluster.lab.api
    api.create(new("v1", "Namespace", NFD))
    quota = api.create(new("v1", "ResourceQuota", "no-pods", NFD, spec={"hard": {"pods": "0"}}))
    with monkeypatch.context() as patch:
        patch.setitem(final.SECONDS, "long", 1)
        refused = cluster.run(mirrored(cluster, {"gpuready_timeout": 60}), roles=["nfd"])
    assert "no-pods" in refused.finding("chart-pods-refused")["evidence"]
    api.delete(quota)
    again = cluster.run(mirrored(cluster, {}), roles=["nfd"])
    assert not again.failed, again.output


def test_upgrade_a_pools_own_driver_and_teardown(start_cluster):
    cluster = start_as_documented(start_cluster, "kubernetes")
    pools = {"infer": {"node_selector": "pool=l4", "driver": "580.105.08"}, "train": {"node_selector": "pool=a100"}}
    variables = mirrored(cluster, {"gpuready_pools": pools, "gpuready_operator_version": "25.10.1"})
    cluster.run(variables).verified()
    drivers = cluster.items("nvidia.com/v1alpha1", "NVIDIADriver")
    assert [each["metadata"]["name"] for each in drivers] == ["gpuready-infer", "gpuready-train"]

    variables["gpuready_operator_version"] = "default"
    assert cluster.run(variables).verified().report["changes"] == [
        {"action": "update", "object": "ConfigMap gpuready/gpuready-record", "component": "record"}
    ]
    pod = cluster.start_gpu_pod("job", "l4-0")
    cluster.run(variables, "upgrade").refused("Upgrading the operator", "default/job")
    cluster.lab.api.delete(pod)
    eventually(lambda: not cluster.items("v1", "Pod", "default"))
    cluster.run(variables, "upgrade").verified()
    assert releases(cluster)["gpu-operator"][0] == "gpu-operator-v26.7.0"

    cluster.lab.api.create(new("nfd.k8s-sigs.io/v1alpha1", "NodeFeatureRule", "theirs", spec={"rules": []}))
    removed = cluster.run(variables | {"gpuready_confirm": "lab"}, "teardown")
    assert "it is needed by NodeFeatureRule theirs" in removed.output
    assert list(releases(cluster)) == [NFD]
