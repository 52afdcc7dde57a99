"""Machines: buying them, failing to, and giving them back."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health import final

from tests.harness import eventually
from tests.integration.day2_support import succeeded
from tests.integration.openshift import MACHINE_API, NO_AWS, edit, gpu_machines, gpu_sets, new, policy, pool


def test_a_failed_machine_ends_the_run_and_the_next_replaces_it_once(start_cluster):
    cluster = start_cluster("openshift-aws", faults=["vcpu-limit"])
    run = cluster.run(pool(), env=NO_AWS)
    (failed,) = gpu_machines(cluster)
    cause = run.report["findings"][0]
    assert (run.verdict, cause["id"]) == ("failed", "machine-quota")
    assert failed["metadata"]["name"] in cause["object"]
    assert "vCPU limit" in cause["evidence"] and "Service Quotas" in cause["next_step"]
    assert "timeout" not in run.ids()
    assert (run.report["pools"][0]["expected"], run.report["pools"][0]["allocatable"]) == ({"nvidia.com/gpu": 1}, {})

    cluster.lab.faults.clear()
    cluster.lab.faults.add("type-not-offered")
    again = cluster.run(pool(), env=NO_AWS)
    assert again.ids()[0] == "machine-type-not-offered"
    assert [write for write in again.writes if write.startswith("delete")] == [
        f"delete machines/{failed['metadata']['name']}"
    ]

    cluster.lab.faults.clear()
    cluster.run(pool(), env=NO_AWS).verified()


@pytest.mark.slow
def test_no_capacity_is_named_at_the_deadline_and_leaves_spot_unverified(start_cluster):
    cluster = start_cluster("openshift-aws", faults=["no-capacity"])
    spot = cluster.run(pool(spot=True), env=NO_AWS)
    assert (spot.failed, spot.verdict) == (False, "unverified"), spot.output
    assert "InsufficientInstanceCapacity" in spot.finding("spot-no-capacity")["evidence"]
    assert cluster.run({**pool(), "gpuready_fail_on": "unverified"}, env=NO_AWS).ids() == ["fail-on-unverified"]

    on_demand = cluster.run({**pool(spot=False), "gpuready_timeout": 2}, env=NO_AWS)
    assert on_demand.ids()[0] == "machine-no-capacity"
    assert "other zones" in on_demand.finding("machine-no-capacity")["next_step"]
    laggards = [finding["object"] for finding in on_demand.report["findings"] if finding["id"] == "timeout"]
    assert any(gpu_machines(cluster)[0]["metadata"]["name"] in laggard for laggard in laggards)
    assert "pool infer" in laggards  # no node at all is never ready


@pytest.mark.slow
def test_autoscaling_from_zero(start_cluster):
    cluster = start_cluster("openshift-aws")
    theirs = {"resourceLimits": {"maxNodesTotal": 30, "gpus": [{"type": "theirs", "min": 1, "max": 2}]}}
    cluster.lab.api.create(new("autoscaling.openshift.io/v1", "ClusterAutoscaler", "default", spec=theirs))
    variables = pool(autoscale={"max": 3}, zones=["us-east-2a", "us-east-2b"])

    empty = cluster.run(variables, env=NO_AWS)
    assert (empty.failed, empty.verdict) == (False, "unverified"), empty.output
    assert [each["spec"]["replicas"] for each in gpu_sets(cluster)] == [0, 0]
    scalers = cluster.items("autoscaling.openshift.io/v1beta1", "MachineAutoscaler", MACHINE_API)
    assert [(each["spec"]["minReplicas"], each["spec"]["maxReplicas"]) for each in scalers] == [(0, 2), (0, 1)]
    shared = cluster.get("autoscaling.openshift.io/v1", "ClusterAutoscaler", "default")
    label = gpu_sets(cluster)[0]["spec"]["template"]["spec"]["metadata"]["labels"]["cluster-api/accelerator"]
    theirs["resourceLimits"]["gpus"].append({"type": label, "min": 0, "max": 3})
    assert shared["spec"] == theirs
    assert "labels" not in shared["metadata"]

    edit(cluster, gpu_sets(cluster)[0], {"spec": {"replicas": 2}}, "cluster-autoscaler")
    grown = cluster.run(variables, env=NO_AWS).verified()
    assert grown.report["pools"][0]["nodes"] == 2
    assert "drift" not in grown.ids("warning")

    cluster.run(pool(replicas=1), env=NO_AWS).verified()
    assert cluster.items("autoscaling.openshift.io/v1beta1", "MachineAutoscaler", MACHINE_API) == []
    assert len(cluster.nodes("infer")) == 1


def test_running_gpu_pods_are_safe_from_any_edit(start_cluster):
    cluster = start_cluster("openshift-aws")
    cluster.run(pool(replicas=2), env=NO_AWS).verified()
    busy = cluster.nodes("infer")[0]["metadata"]["name"]
    cluster.start_gpu_pod("train", busy)

    for harmful in (
        pool(replicas=0),
        pool(state="absent"),
        pool(taints=["maintenance:NoExecute"]),
        {**pool(), "gpuready_driver": {"version": "580.105.08"}},
    ):
        cluster.run(harmful, env=NO_AWS).refused("default/train", "gpuready_disruption")

    cluster.run(pool(replicas=1), env=NO_AWS).verified()
    assert [node["metadata"]["name"] for node in cluster.nodes("infer")] == [busy]

    removed = cluster.run({**pool(state="absent"), "gpuready_disruption": "drain"}, env=NO_AWS)
    assert not removed.failed, removed.output
    assert (gpu_sets(cluster), gpu_machines(cluster), cluster.nodes("infer")) == ([], [], [])
    assert "infer" not in cluster.get("v1", "ConfigMap", "gpuready-record", "gpuready")["data"]["settings"]
    assert cluster.run(pool(state="absent"), env=NO_AWS).writes == []


@pytest.mark.slow
def test_every_pools_taints_are_tolerated_beside_the_default(start_cluster):
    cluster = start_cluster("openshift-aws")
    cluster.run(pool(taints=["team=a:NoSchedule", "hard:NoExecute"]), env=NO_AWS).verified()
    tolerations = policy(cluster)["spec"]["daemonsets"]["tolerations"]
    assert [each["key"] for each in tolerations] == ["nvidia.com/gpu", "team", "hard"]

    cluster.run(pool(taints=[]), env=NO_AWS).verified()
    eventually(lambda: [taint["key"] for taint in cluster.nodes("infer")[0]["spec"]["taints"]] == ["nvidia.com/gpu"])
    assert policy(cluster)["spec"]["daemonsets"]["tolerations"] == tolerations  # dropping one restarts every driver


@pytest.mark.slow
def test_dl1_gets_machines_and_no_nvidia_stack(start_cluster):
    cluster = start_cluster("openshift-aws", region="us-east-1")
    run = cluster.run(pool(instance_type="dl1.24xlarge"))
    assert (run.failed, run.verdict) == (False, "unverified"), run.output
    (node,) = cluster.nodes("infer")
    assert not node["spec"].get("taints")
    assert cluster.items("operators.coreos.com/v1alpha1", "Subscription") == []


@pytest.fixture
def impatient(monkeypatch):
    """Let a retried state end a wait after seconds. A fixed cause has as long to clear."""
    for patience in final.SECONDS:
        monkeypatch.setitem(final.SECONDS, patience, 5)


@pytest.mark.parametrize(
    ("fault", "id", "words"),
    [
        ("user-data-missing", "machine-user-data-missing", "worker-user-data"),
        pytest.param("machine-api-aws-auth", "machine-cloud-unreachable", "AuthFailure", marks=pytest.mark.slow),
    ],
)
@pytest.mark.slow
def test_a_launch_that_is_retried_in_vain_ends_the_run_with_its_cause(start_cluster, impatient, fault, id, words):
    cluster = start_cluster("openshift-aws", faults=[fault])
    run = cluster.run(pool(), roles=["machineset"], env=NO_AWS)
    assert run.ids() == [id] and words in run.finding(id)["evidence"], run.output
    (stuck,) = gpu_machines(cluster)

    cluster.lab.faults.clear()
    succeeded(cluster.run(pool(), roles=["machineset"], env=NO_AWS))
    assert [each["metadata"]["uid"] for each in gpu_machines(cluster)] == [stuck["metadata"]["uid"]]


@pytest.mark.slow
def test_park_ends_on_a_blocked_drain_and_on_a_failed_termination(start_cluster, impatient):
    cluster = start_cluster("openshift-aws")
    succeeded(cluster.run(pool(), roles=["machineset"], env=NO_AWS))
    (node,) = cluster.nodes("infer")
    cluster.start_gpu_pod("guarded", node["metadata"]["name"], resource="cpu", labels={"app": "guarded"})
    spec = {"minAvailable": 1, "selector": {"matchLabels": {"app": "guarded"}}}
    budget = cluster.lab.api.create(new("policy/v1", "PodDisruptionBudget", "guarded", "default", spec=spec))

    blocked = cluster.run(pool(), "park", env=NO_AWS)
    assert blocked.ids() == ["machine-drain-blocked"], blocked.output
    assert 'pods/"guarded"' in blocked.finding("machine-drain-blocked")["evidence"]

    cluster.lab.faults.add("terminate-fails")
    cluster.lab.api.delete(budget)
    protected = cluster.run(pool(), "park", env=NO_AWS)
    assert protected.ids() == ["machine-delete-failed"], protected.output
    assert "termination protection" in protected.finding("machine-delete-failed")["next_step"]
    assert "still-billing" in protected.ids("warning")

    cluster.lab.faults.clear()
    succeeded(cluster.run(pool(), "park", env=NO_AWS))
    assert gpu_machines(cluster) == []


@pytest.mark.slow
def test_a_sold_out_pool_comes_up_once_another_zone_is_added(start_cluster):
    cluster = start_cluster("openshift-aws", faults=["no-capacity"])
    sold_out = cluster.run(pool(spot=True), roles=["machineset"], env=NO_AWS)
    assert "Add other zones" in sold_out.finding("spot-no-capacity")["next_step"]

    succeeded(cluster.run(pool(spot=True, zones=["us-east-2a", "us-east-2b"]), roles=["machineset"], env=NO_AWS))
    assert [each["spec"]["replicas"] for each in gpu_sets(cluster)] == [0, 1]


def test_a_key_that_the_webhook_drops_is_named_and_does_not_change_every_run(start_cluster):
    cluster = start_cluster("openshift-aws")
    disk = {"ebs": {"volumeSize": 200, "volumeType": "gp3", "throughput": 500}}
    variables = pool(aws={"provider_spec": {"blockDevices": [disk]}})
    first, second = (succeeded(cluster.run(variables, roles=["machineset"], env=NO_AWS)) for _ in range(2))
    for run in (first, second):
        assert run.ids("warning") == ["provider-spec-ignored"]
        assert "blockDevices.ebs.throughput " in run.finding("provider-spec-ignored")["message"]
    assert second.writes == []


@pytest.mark.slow
def test_a_health_check_that_replaces_failed_machines_does_not_hide_their_cause(start_cluster, impatient):
    cluster = start_cluster("openshift-aws", faults=["vcpu-limit"])
    spec = {
        "selector": {"matchLabels": {"machine.openshift.io/cluster-api-machine-role": "worker"}},
        "unhealthyConditions": [{"type": "Ready", "status": "False", "timeout": "300s"}],
        "nodeStartupTimeout": "5m",
    }
    cluster.lab.api.create(new("machine.openshift.io/v1beta1", "MachineHealthCheck", "all", MACHINE_API, spec=spec))
    run = cluster.run(pool(), roles=["machineset"], env=NO_AWS)
    assert set(run.ids()) == {"machine-quota"}, run.output
    assert "health-check-too-strict" in run.ids("warning")

    cluster.lab.faults.clear()
    succeeded(cluster.run(pool(), roles=["machineset"], env=NO_AWS))


@pytest.mark.slow
def test_a_pool_of_renamed_shares_scales_up_once_it_loses_the_accelerator_label(start_cluster):
    cluster = start_cluster("openshift-aws")
    shares = {"time_slicing": {"replicas": 2, "rename": True}}
    cluster.run(pool(**shares), env=NO_AWS).verified()
    (first,) = cluster.nodes("infer")

    blocked = cluster.run(pool(**shares, autoscale={"min": 1, "max": 2}), check=True, env=NO_AWS)
    assert "accelerator to false" in blocked.finding("autoscale-blocked")["next_step"]
    variables = pool(**shares, autoscale={"min": 1, "max": 2}, accelerator=False)
    assert "autoscale-unlabelled" in cluster.run(variables, env=NO_AWS).verified().ids("warning")
    assert cluster.run(variables, env=NO_AWS).verified().writes == []
    assert [node["metadata"]["uid"] for node in cluster.nodes("infer")] == [first["metadata"]["uid"]]

    container = {"name": "main", "image": "example.com/serve:1", "resources": {"limits": {"nvidia.com/gpu.shared": 1}}}
    spec = {"containers": [container], "tolerations": [{"operator": "Exists"}]}
    for index in range(3):
        cluster.lab.api.create(new("v1", "Pod", f"serve-{index}", "default", spec=spec))
    eventually(lambda: gpu_sets(cluster)[0]["spec"]["replicas"] == 2)
