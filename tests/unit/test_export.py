"""What `export` writes for saved objects, and how a run reads its masks."""

import inspect
import json
import re

import pytest
from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.findings import Failure
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operations.export import export
from ansible_collections.gpuready.cluster.plugins.plugin_utils.plain import plain
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.inventory import parse
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.masked import masked, unmasked
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.record import Record

from tests.integration.export_support import gaps, load
from tests.unit.saved_cluster import GPU, MACHINES, Saved, operated

TYPE = "node.kubernetes.io/instance-type"
HOSTNAME = "kubernetes.io/hostname"
L4 = {TYPE: "g6.2xlarge", f"{GPU}.product": "NVIDIA-L4", f"{GPU}.count": "1"}
NONE = [
    ("v1", "ConfigMap"),
    (MACHINES, "MachineSet"),
    ("autoscaling.openshift.io/v1beta1", "MachineAutoscaler"),
    ("nvidia.com/v1alpha1", "NVIDIADriver"),
]


@pytest.fixture
def cluster():
    saved = Saved()
    saved.empty += NONE
    return saved


@pytest.fixture
def exported(cluster, tmp_path):
    """Exports the cluster as it is by then, and gives the run, with its file's `text` and `variables`."""

    def run(**variables):
        folder = cluster.save(tmp_path / f"saved-{len(list(tmp_path.iterdir()))}", whole=True)
        done = operated(export, folder, gpuready_output_dir=str(tmp_path / "out"), **variables)
        if not done.failed:
            done.text = (tmp_path / "out/prod/inventory.yml").read_text()
            done.variables = load(done.text)
            assert parse(done.variables).faults == ()
        return done

    return run


def selectors(run):
    return {name: pool["node_selector"] for name, pool in run.variables["gpuready_pools"].items()}


def record(cluster, parked=(), **settings):
    data = Record(settings, frozenset(parked)).config_map("gpuready")["data"]
    cluster.add("v1", "ConfigMap", "gpuready-record", "gpuready", data=data)


def test_nodes_with_no_machine_set_are_selected_and_keep_their_taint(exported):
    run = exported()
    assert run.variables["gpuready_pools"] == {
        "a100-40gb": {"node_selector": {TYPE: "p4d.24xlarge"}, "gpu_taint": True}
    }
    assert run.variables["gpuready_cluster_id"] == "prod-x7k2p" and "2 nodes now: gpu-0, gpu-1" in run.text


def test_the_inventory_that_is_given_changes_nothing(exported):
    given = {"gpuready_pools": {"x": {"instance_type": "g6.xlarge", "bad": 1}}, "gpuready_prune": True}
    assert exported(**given, gpuready_unmanaged="operator").text == exported().text


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ({"hypershift.openshift.io/nodePool": "Team_A", "gpu": "l4"}, {"hypershift.openshift.io/nodePool": "Team_A"}),
        ({"node-role.kubernetes.io/gpu": "", "rack": "a"}, {"node-role.kubernetes.io/gpu": ""}),
        ({"rack": "a"}, {TYPE: "g6.2xlarge"}),
        ({TYPE: "p4d.24xlarge"}, {f"{GPU}.count": "1"}),
    ],
)
def test_a_selector_takes_the_most_lasting_label_that_tells_nodes_apart(cluster, exported, labels, expected):
    cluster.gpu_node("small", {GPU: 1}, L4 | labels)
    assert expected in selectors(exported()).values()


def test_nodes_that_only_their_names_tell_apart_get_a_pool_each(cluster, exported):
    cluster.gpu_node("shared", labels={"nvidia.com/device-plugin.config": "four"})
    assert "the nodes gpu-0, gpu-1, which no label tells" in gaps(exported())
    for name in ("gpu-0", "gpu-1"):
        cluster.edit("Node", name, {HOSTNAME: name})
    assert [each.get(HOSTNAME) for each in selectors(exported()).values()] == ["gpu-0", "gpu-1", None]


def test_a_broken_node_stays_with_its_kind(cluster, exported):
    cluster.bare("gpu-0")
    assert list(selectors(exported()).values()) == [{TYPE: "p4d.24xlarge"}]


def test_gpus_that_work_without_the_operator_are_only_offered(cluster, exported):
    cluster.drop("ClusterPolicy")
    run = exported()
    assert not run.variables["gpuready_pools"] and "  # a100-40gb:\n" in run.text
    assert "work without a ClusterPolicy" in gaps(run) and "no-pools" in run.ids("warning")


@pytest.mark.parametrize(("approval", "version"), [("Manual", "25.3.0"), ("Automatic", None)])
def test_only_a_manual_subscription_is_pinned(cluster, exported, approval, version):
    cluster.edit("Subscription", "gpu", spec={"installPlanApproval": approval, "channel": "4.20"})
    operator = exported().variables["gpuready_operator"]
    assert (operator.get("version"), operator["channel"], operator["source"]) == (version, "4.20", "certified")


def test_a_driver_pin_is_exported_only_as_it_stands(cluster, exported):
    cluster.edit("ClusterPolicy", "policy", spec={"driver": {"version": "580.82"}})
    assert exported().variables["gpuready_cluster_policy"] == {"driver": {"version": "580.82"}}
    cluster.edit("ClusterPolicy", "policy", spec={"driver": {"repository": "mirror.example/nv", "image": "driver"}})
    variables = exported().variables
    assert variables["gpuready_driver"] == {"version": "580.82", "repository": "mirror.example/nv"}
    assert "gpuready_cluster_policy" not in variables


def test_text_stays_text_for_ansible(cluster, exported):
    texts = ["{{ 6 * 7 }}", "{% if x %}", "{# c #}", "4.20", "010", "1e3", "no", "~"]
    texts += ["a\n\n b\n", "x\u2028y", "#: [\x1b"]
    annotations = {f"key-{index}": text for index, text in enumerate(texts)}
    cluster.edit("ClusterPolicy", "policy", spec={"daemonsets": {"annotations": annotations}})
    owner = {"argocd.argoproj.io/tracking-id": "a\ngpuready_prune: true\r\x85gpuready_confirm: prod\uffff"}
    cluster.edit("Subscription", "gpu", metadata={"annotations": owner})
    run = exported()
    loader = DataLoader()
    path = run.report["next_steps"][0].split()[1].removesuffix(".")
    tracks_trust = "trusted_as_template" in inspect.signature(loader.load_from_file).parameters  # ansible-core 2.19
    options = {"trusted_as_template": True} if tracks_trust else {}
    variables = plain(Templar(loader).template(loader.load_from_file(path, **options)))
    assert variables["gpuready_cluster_policy"] == {"daemonsets": {"annotations": annotations}}
    assert variables["gpuready_unmanaged"] == ["operator"] and "gpuready_prune: true" in run.text
    assert not {"gpuready_prune", "gpuready_confirm"} & set(variables)


@pytest.mark.parametrize(
    ("spec", "why"),
    [
        ({"hard": {f"requests.{GPU}": None, f"limits.{GPU}": "2"}}, f"cap {GPU} at zero"),
        ({"scopes": ["Terminating"]}, f"cap {GPU} at zero"),
        ({"hard": {f"requests.{GPU}": None, "requests.nvidia.com/mig-1g.5gb": "2"}}, f"cap {GPU} at zero"),
    ],
)
def test_a_quota_that_a_team_would_tighten_stays_a_comment(cluster, exported, spec, why):
    assert exported().variables["gpuready_teams"] == {"team": {"quota": {"a100-40gb": 8}}}
    cluster.edit("ResourceQuota", "gpus", spec=spec)
    run = exported()
    assert not run.variables["gpuready_teams"] and why in gaps(run) and "  # team:\n" in run.text


def test_the_lowest_of_several_quotas_counts(cluster, exported):
    cluster.add("v1", "ResourceQuota", "fewer", "team", spec={"hard": {f"requests.{GPU}": "3"}})
    assert exported().variables["gpuready_teams"]["team"]["quota"] == {"a100-40gb": 3}


def test_a_managed_cluster_gives_its_record_and_offers_the_rest(cluster, exported):
    cluster.gpu_node("small", {GPU: 1}, L4 | {"gpuready/pool": "own", "rack": "a"})
    own = {"node_selector": {"rack": "a"}, "labels": {"api-token": "yes"}}
    values = {"licensing": {"password": "hunter2hunter2"}}
    record(cluster, pools={"own": own, "gone": {"instance_type": "g6.xlarge"}}, operator={"values": values})
    page = {"web": json.dumps({"objects": [], "digest": ""})}
    cluster.add("v1", "ConfigMap", "gpuready-record-workloads", "gpuready", data=page)
    run = exported()
    assert {name: value for name, value in run.variables.items() if value} == {
        "gpuready_cluster_id": "prod-x7k2p",
        "gpuready_pools": {"own": own},
        "gpuready_operator": {"values": {"licensing": {"password": "********"}}},
        "gpuready_workloads": {"web": {}},
    }
    assert "hunter2" not in run.text + run.output
    for words in ("pool gone", "pool a100-40gb", "ResourceQuota team/gpus", "workload web", "licensing.password"):
        assert words in gaps(run)
    uncommented = load(re.sub(r"(?m)^  # (?=  |[\w-]+:$)", "  ", run.text))
    assert uncommented["gpuready_pools"].keys() == {"own", "gone", "a100-40gb"} and not parse(uncommented).faults


def test_what_cannot_be_read_is_listed_or_refused(cluster, exported):
    cluster.drop("ResourceQuota")
    assert "the teams (ResourceQuota cannot be read)" in gaps(exported())
    cluster.drop("Node")
    exported().refused("hold no nodes")


def test_a_file_of_the_users_is_not_replaced(exported, tmp_path):
    (path := tmp_path / "out/prod/inventory.yml").parent.mkdir(parents=True)
    path.write_text("gpuready_pools: {}\n")
    exported().refused("was not written by the export playbook")
    assert path.read_text() == "gpuready_pools: {}\n"


def env(*pairs):
    return {"cluster_policy": {"driver": {"env": [{"name": name, "value": value} for name, value in pairs]}}}


def read(settings, recorded):
    return unmasked(parse({f"gpuready_{name}": value for name, value in settings.items()}), Record(recorded)).settings


def test_a_mask_stands_for_the_recorded_value_of_its_name():
    recorded = env(("A", "first"), ("B", "second")) | {"operator": {"chart": "https://x.example/c.tgz?token=abcdef"}}
    assert "abcdef" not in str(masked(recorded)) and read(masked(recorded), recorded) == recorded
    edited = env(("C", "*" * 20), ("B", "********"))
    assert read(edited, recorded) == env(("C", "*" * 20), ("B", "second"))


@pytest.mark.parametrize("recorded", [{}, env(("OTHER", "value"))])
def test_a_mask_with_nothing_on_record_is_refused(recorded):
    with pytest.raises(Failure, match=r"gpuready_cluster_policy\.driver\.env\.A\.value"):
        read(env(("A", "********")), recorded)


def test_a_file_with_no_cluster_id_says_so(cluster, exported):
    assert "gpuready_cluster_id" not in gaps(exported())
    cluster.drop("Namespace")
    cluster.drop("Infrastructure")
    run = exported()
    assert "gpuready_cluster_id" not in run.variables and "gpuready_cluster_id, since" in gaps(run)


def test_a_taint_that_would_restart_the_drivers_is_listed(cluster, exported):
    taint = {"key": "dedicated", "effect": "NoSchedule"}
    assert "toleration" not in gaps(exported())
    for name in ("gpu-0", "gpu-1"):
        cluster.edit("Node", name, spec={"taints": [taint]})
    assert "a toleration for dedicated:NoSchedule of pool a100-40gb" in gaps(exported())
    cluster.edit("ClusterPolicy", "policy", spec={"daemonsets": {"tolerations": [{"operator": "Exists"}]}})
    assert "toleration" not in gaps(exported())


def test_the_infrastructure_alone_names_the_cluster(cluster, exported):
    cluster.drop("Namespace")
    assert exported().variables["gpuready_cluster_id"] == "prod-x7k2p"
