"""What is planned for stuck Machines, for a roll, and beside other people's sets and health checks."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils import catalog
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.memo import Memo
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine.passes import Made
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health import rules
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.backend import Change
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.findings import Finding
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.kinds import EVENT, MACHINE_API, Kind
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.objects import dig, name_of
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.snapshot import Objects
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.steps import Apply, Delete, Patch, Waiting
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.machines import Machines
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.machineset import (
    ROLE_LABEL,
    provider_of,
)
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.progress import AtStart
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.workers import Workers

from tests.unit.machine_api import A, B, infer, machine_of, node_of, planned_sets, world_of
from tests.unit.saved_cluster import conditions
from tests.unit.test_machineset import worker_set

INFRA = "node-role.kubernetes.io/infra"
SOLD_OUT = "error creating EC2 instance: InsufficientInstanceCapacity: none\n\tstatus code: 500, request id: 1"
NO_USER_DATA = 'reconciler failed to Create machine: failed to get user data: Secret "gone" not found'


def our_set(**settings):
    return planned_sets(world_of([], infer(**settings)))[0]


def event(name, reason, message, type="Warning", kind="Machine"):
    about = {"kind": kind, "name": name}
    return EVENT.new(f"{name}.{reason}", MACHINE_API, involvedObject=about, reason=reason, message=message, type=type)


def sold_out(machine_set):
    refused = conditions("MachineCreation", "False", "MachineCreationFailed", SOLD_OUT)
    return machine_of(machine_set, phase="Provisioning", providerStatus=refused)


def found(*objects):
    return rules.findings(Objects(objects, complete=True), watched_only=True)


def steps(world, *types):
    return [step for step in Machines().steps(world) if isinstance(step, types)]


def sizes(world):
    """Return the size that each zone's set is given, by the zone's letter."""
    writes = [step for step in steps(world, Apply, Patch) if step.kind.name == "MachineSet"]
    return {name_of(each.obj)[-1]: getattr(each, "patch", each.obj)["spec"]["replicas"] for each in writes}


def test_an_instance_that_ec2_does_not_list_yet_is_no_fault():
    unknown = conditions("InstanceExists", "Unknown", "", "Failed to check if machine exists: requeue in: 20s")
    machine = machine_of(our_set(), phase="Provisioning", **unknown)
    assert found(machine, event(name_of(machine), "FailedCreate", "Possible eventual-consistency discrepancy")) == []


def test_an_old_event_is_no_fault_once_the_instance_is_launched():
    machine = machine_of(our_set(), phase="Provisioning")
    refusal = event(name_of(machine), "FailedCreate", NO_USER_DATA)
    assert [(each.id, each.patience) for each in found(machine, refusal)] == [("machine-user-data-missing", "short")]
    machine["status"]["providerStatus"] = {"instanceId": "i-1"}
    assert found(machine, refusal) == []


def test_a_throttled_lookup_is_not_a_quota():
    said = "error getting subnet IDs: error describing subnets: RequestLimitExceeded: Request limit exceeded."
    (finding,) = found(machine_of(our_set(), phase="Failed", errorMessage=said))
    assert (finding.id, "throttled" in finding.message) == ("machine-failed", True)


def test_a_pod_that_uses_its_grace_period_does_not_block_a_drain():
    machine = machine_of(our_set())
    machine["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z"
    said = 'Node drain requeued: error when waiting for pod "slow" in namespace "a" to terminate: global timeout'
    world = world_of([machine, event(name_of(machine), "DrainRequeued", said, "Normal")], infer(state="absent"))
    (waiting,) = steps(world, Waiting, Finding)
    assert 'pod "slow"' in waiting.reason


def test_a_set_that_cannot_make_machines_is_waited_for_with_its_error():
    ours = our_set()
    refusal = event(name_of(ours), "ReconcileError", "admission webhook denied the request", kind="MachineSet")
    (waiting,) = steps(world_of([ours, refusal], infer()), Waiting)
    assert (
        waiting.reason
        == "it has 0 Machines and should have 1; its last error was: admission webhook denied the request"
    )


def test_a_machine_that_was_stuck_before_the_run_is_tried_again_at_once():
    ours = our_set()
    machine = machine_of(ours, phase="Provisioning")
    objects = [ours, machine, event(name_of(machine), "FailedCreate", NO_USER_DATA)]

    def annotated(**how):
        return [step for step in steps(world_of(objects, infer(), **how), Patch) if "metadata" in step.patch]

    assert [(step.obj, step.routine) for step in annotated()] == [(machine, True)]
    began_sound = Memo()
    began_sound.of(AtStart).stuck = []
    assert annotated(memo=began_sound) == annotated(preview=True) == []


@pytest.mark.parametrize("advice", [{"instance_type": "g6e.4xlarge"}, {"spot": False}])
def test_a_sold_out_machine_is_replaced_once_its_set_asks_for_another(advice):
    before = our_set(spot=True)
    machine, changed = sold_out(before), {"spot": True, **advice}
    assert steps(world_of([before, machine], infer(spot=True)), Delete) == []
    assert [step.obj for step in steps(world_of([our_set(**changed), machine], infer(**changed)), Delete)] == [machine]


def test_machines_that_never_launched_follow_the_zones_and_running_ones_stay():
    ours = our_set(replicas=2)
    running = machine_of(ours, "bbbbb")
    failed = machine_of(ours, phase="Failed", errorMessage="not supported in your requested Availability Zone")
    stuck = [ours, running, sold_out(ours)]
    assert sizes(world_of(stuck, infer(replicas=2, zones=[A, B]), preview=True)) == {"a": 1, "b": 1}
    assert sizes(world_of(stuck, infer(autoscale={"max": 4}, zones=[A, B]))) == {"a": 1, "b": 1}
    assert sizes(world_of([ours, running, failed], infer(replicas=2, zones=[B]))) == {"a": 1, "b": 1}
    assert sizes(world_of([ours, running, machine_of(ours)], infer(replicas=2, zones=[B]))) == {"a": 2, "b": 0}


@pytest.mark.parametrize("how", ["surge", "delete_first"])
def test_each_step_of_a_roll_is_a_new_change_and_so_restarts_the_timeout(how):
    ours = our_set(replicas=4)
    machines = [machine_of(ours, f"old-{index}") for index in range(4)]
    made = []
    for turn in range(30):
        objects = [ours, *machines, *map(node_of, machines)]
        world = world_of(objects, infer(replicas=4, disk_gb=300), replace=how)
        (write,) = steps(world, Apply)
        if write.obj["spec"] != ours["spec"]:
            made.append(Made("machines", write, Change("update", ours, write.obj)))
        ours = write.obj
        machines += (machine_of(ours, f"new-{turn}") for _ in range(ours["spec"]["replicas"] - len(machines)))
        machines = machines[len(machines) - ours["spec"]["replicas"] :]
    assert [name_of(each) for each in machines if "-old-" in name_of(each)] == []
    assert [each.write.routine for each in made] == [False] * 8
    assert len({each.fingerprint for each in made}) == 8
    assert list(ours["metadata"]["annotations"]) == ["gpuready/base"]


def with_role(role, zone=A, taints=(), **more):
    machine_set = worker_set(zone, f"a-{role}", **more)
    machine_set["spec"]["template"]["metadata"]["labels"][ROLE_LABEL] = role
    machine_set["spec"]["template"]["spec"]["taints"] = list(taints)
    return machine_set


def test_a_set_of_another_role_is_cloned_where_no_worker_set_is():
    (clone,) = planned_sets(world_of([with_role("compute")], infer()))
    assert clone["spec"]["template"]["metadata"]["labels"][ROLE_LABEL] == "worker"
    for zones in ({}, {"zones": [B]}):
        (clone,) = planned_sets(
            world_of([with_role("compute"), with_role("compute", B), worker_set(B)], infer(**zones))
        )
        assert provider_of(clone)["subnet"]["id"] == f"subnet-worker-{B}"


@pytest.mark.parametrize("role", ["edge", "infra"])
def test_the_role_is_given_as_the_reason_where_a_zone_has_no_base(role):
    world = world_of([worker_set(A), with_role(role, B)], infer(zones=[B]), preview=True)
    (fault,) = Machines().check(world)
    assert f"prod-x1-a-{role}-{B} has the role {role}" in fault.message


def test_an_infra_set_is_the_last_choice_and_passes_on_nothing_of_its_purpose():
    taint = {"key": INFRA, "effect": "NoSchedule"}
    infra = with_role("worker", taints=[taint], node_labels={INFRA: ""}, loadBalancers=[{"name": "router"}])
    (clone,) = planned_sets(world_of([infra], infer()))
    assert INFRA not in str(clone) and "loadBalancers" not in provider_of(clone)
    (clone,) = planned_sets(world_of([infra, worker_set(B)], infer()))
    assert provider_of(clone)["subnet"]["id"] == f"subnet-worker-{B}"


def test_min_workers_grows_a_compute_set_and_no_infra_or_storage_set():
    infra = with_role("worker", node_labels={INFRA: ""})
    storage = with_role("storage", taints=[{"key": "storage", "effect": "NoSchedule"}])
    world = world_of([infra, storage, with_role("compute")], {}, min_workers=8)
    patches = {name_of(s.obj): s.patch["spec"]["replicas"] for s in Workers().steps(world) if isinstance(s, Patch)}
    assert patches == {f"prod-x1-a-compute-{A}": 5, name_of(infra): 3}


def test_the_cause_is_found_when_a_health_check_deletes_each_failed_machine():
    ours = our_set()
    gone = f"{name_of(ours)}-zzzzz"
    deleted = event(gone, "MachineDeleted", f"Machine {MACHINE_API}/all/{gone}/ has been remediated by", "Normal")
    refusal = event(gone, "FailedCreate", "failed to launch instance: error launching instance: vCPU limit of 0")
    (finding,) = found(ours, machine_of(ours, phase=""), deleted, refusal)
    assert (finding.id, finding.terminal, finding.patience) == ("machine-quota", False, "short")
    assert "MachineHealthCheck all" in finding.message

    booting = found(ours, machine_of(ours, phase="Provisioned"), deleted, refusal)
    assert [(each.id, each.can_end_wait) for each in booting] == [("machine-remediated", False)]
    assert found(ours, machine_of(ours), deleted, refusal) == []


def test_a_machine_that_fails_with_settings_since_corrected_must_last():
    failed = machine_of(our_set(), phase="Failed", errorMessage="vCPU limit")
    ends = [found(failed, our_set(**settings))[0] for settings in ({}, {"instance_type": "g5.xlarge"})]
    assert [(each.terminal, each.patience) for each in ends] == [(True, None), (False, "short")]


WORKERS = {"matchLabels": {ROLE_LABEL: "worker"}}
NOT_OURS = {"matchExpressions": [{"key": "gpuready/pool", "operator": "NotIn", "values": ["infer"]}]}
SLICED = {"instance_type": "p4d.24xlarge", "mig": "1g.5gb"}


@pytest.mark.parametrize(
    ("pool", "spec", "words"),
    [
        ({}, {"selector": WORKERS}, []),
        ({}, {"selector": WORKERS, "nodeStartupTimeout": "4m30s"}, ["no node after 4m30s"]),
        ({}, {"selector": {}, "nodeStartupTimeout": "0"}, []),
        ({}, {"selector": NOT_OURS, "nodeStartupTimeout": "1m"}, []),
        ({"instance_type": "g4dn.metal"}, {"selector": {}}, ["no node after 10m"]),
        ({"instance_type": "g4dn.metal"}, {"selector": {}, "nodeStartupTimeout": "1h"}, []),
        (SLICED, {"selector": WORKERS}, ["not Ready for 300s"]),
        ({**SLICED, "mig_reboot": False}, {"selector": WORKERS}, []),
    ],
)
def test_a_health_check_that_would_delete_a_booting_machine_is_named(pool, spec, words):
    spec = {"unhealthyConditions": [{"type": "Ready", "status": "Unknown", "timeout": "300s"}], **spec}
    check = Kind("machine.openshift.io/v1beta1", "MachineHealthCheck", "").new("all", MACHINE_API, spec=spec)
    (component,) = (each for each in catalog.COMPONENTS if each.name == "machine-health-checks")
    findings = list(component.check(world_of([check], infer(**pool), preview=True)))
    assert len(findings) == len(words) and all(word in each.message for word, each in zip(words, findings, strict=True))


def test_a_machine_with_the_older_delete_annotation_is_counted_as_leaving_first():
    ours = our_set(replicas=2)
    first, marked = machine_of(ours), machine_of(ours, "bbbbb")
    marked["metadata"]["annotations"] = {"machine.openshift.io/cluster-api-delete-machine": "yes"}
    patches = steps(world_of([ours, first, marked], infer(replicas=1)), Patch)
    assert [step.obj for step in patches if dig(step.patch, "metadata", "annotations")] == [marked]
