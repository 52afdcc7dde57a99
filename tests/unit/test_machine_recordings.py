"""What OpenShift's real Machine API wrote, replayed event by event through the health rules and the component."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health import rules
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.findings import Finding
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.objects import dig, merged, name_of, ref
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.snapshot import Objects
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.steps import Apply, Waiting
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.machines import Machines
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.machineset import provider_of

from tests.recordings import FOLDER, needs_recordings, recording, states
from tests.unit.machine_api import infer, machine_of, world_of
from tests.unit.test_machineset import worker_set

pytestmark = needs_recordings

# For each sequence, the cause of each broken Machine by the end of its name: the finding's id, and words of it.
CAUSES = {
    "mapi-scale-up": {},
    "mapi-scale-down": {},
    "mapi-vcpu-limit": {name: [("machine-quota", "vCPU limit")] for name in ("lnftj", "vqsqz")},
    "mapi-drain-blocked-by-pdb": {"pwrcb": [("machine-drain-blocked", 'pods/"guarded"')]},
    "mapi-auth-failure-then-delete": {
        name: [("machine-cloud-unreachable", "AuthFailure"), ("machine-delete-failed", "AuthFailure")]
        for name in ("bzk72", "bn8nx")
    },
    "mapi-bad-ami-profile-group-secrets": {
        "c7h9z": [("machine-failed", "Machine's AMI was not found")],
        "wrg8f": [("machine-cloud-unreachable", 'Secret "nope" not found')],
        "26dhr": [("machine-failed", "Machine's IAM instance profile")],
        "5292h": [("machine-network", "no security group found")],
        "7qt5z": [("machine-user-data-missing", 'Secret "nope" not found')],
    },
}
RECORDED = "lab-x7k2p"  # the infrastructure name in the recordings
SEQUENCES = [*CAUSES, "mapi-no-capacity"]


def replay(name, **settings):
    """Yield the Machines, the health findings and the component's steps after each event."""
    for _, objects in states(name):
        for obj in objects:
            obj["metadata"].setdefault("uid", name_of(obj))
        objects = [obj for obj in objects if obj["kind"] != "MachineSet"]  # recorded without their providerSpec
        machines = [obj for obj in objects if obj["kind"] == "Machine"]
        pools = {dig(each, "metadata", "labels", "gpuready/pool") for each in machines}
        world = world_of(objects, {pool: {"instance_type": "g6e.2xlarge", **settings} for pool in pools})
        cluster = Objects(objects, complete=True)
        found = rules.findings(cluster, watched_only=True)
        found += (each for each in rules.findings(cluster) if each.id != "machine-no-node")  # a matter of age
        yield machines, found, list(Machines().steps(world))


def causes(name):
    """Return the findings of each Machine, one for each id, in the order in which they first showed."""
    seen = {}
    for machines, found, _ in replay(name):
        for finding in found:
            for machine in (each for each in machines if name_of(each) in finding.object):
                seen.setdefault(name_of(machine)[-5:], {}).setdefault(finding.id, finding)
    return {machine: list(by_id.values()) for machine, by_id in seen.items()}


def test_every_recording_of_the_machine_api_is_used():
    used = {*SEQUENCES, "mapi-machineset-defaulted", "mapi-webhook-answers"}
    assert {path.stem for path in FOLDER.glob("mapi-*")} == used


@pytest.mark.parametrize("name", CAUSES)
def test_each_broken_machine_gets_its_cause_and_nothing_else_is_found(name):
    found = causes(name)
    assert {machine: [each.id for each in listed] for machine, listed in found.items()} == {
        machine: [id for id, _ in listed] for machine, listed in CAUSES[name].items()
    }
    for machine, listed in CAUSES[name].items():
        for finding, (_, words) in zip(found[machine], listed, strict=True):
            assert words in f"{finding.message} {finding.evidence}" and finding.next_step


def test_a_sold_out_zone_is_named_and_never_ends_the_wait():
    new = [listed for machine, listed in causes("mapi-no-capacity").items() if machine not in ("lnftj", "vqsqz")]
    assert new
    for listed in new:
        assert [(each.id, each.can_end_wait) for each in listed] == [("machine-no-capacity", False)]


@pytest.mark.parametrize("name", SEQUENCES)
def test_only_a_machine_that_ends_up_failed_ends_a_wait_at_once(name):
    failed = {name_of(e["object"]) for e in recording(name) if dig(e, "object", "status", "phase") == "Failed"}
    terminal = {each.object for _, found, _ in replay(name) for each in found if each.terminal}
    assert {each.rpartition("/")[2] for each in terminal} <= failed
    assert bool(terminal) == bool(failed)


@pytest.mark.parametrize("name", SEQUENCES)
def test_every_machine_that_is_coming_or_going_is_waited_for_with_a_reason(name):
    for machines, _, steps in replay(name):
        reasons = {step.object: step.reason for step in steps if isinstance(step, Waiting)}
        reasons |= {step.object: step.message for step in steps if isinstance(step, Finding) and step.patience}
        for machine in machines:
            if dig(machine, "status", "phase") != "Running" or "deletionTimestamp" in machine["metadata"]:
                assert len(reasons[ref(machine)].split()) >= 4, reasons


@pytest.mark.parametrize(
    ("name", "id"),
    [
        ("mapi-drain-blocked-by-pdb", "machine-drain-blocked"),
        ("mapi-auth-failure-then-delete", "machine-delete-failed"),
    ],
)
def test_a_deletion_that_fails_can_end_a_wait_that_watches_no_health_rule(name, id):
    yielded = [step for _, _, steps in replay(name, state="absent") for step in steps if isinstance(step, Finding)]
    assert {(each.id, each.terminal, bool(each.patience)) for each in yielded} == {(id, False, True)}


def test_a_blocked_drain_is_no_fault_once_it_has_gone_through():
    *_, (machines, found, _), _ = replay("mapi-drain-blocked-by-pdb")
    assert machines and found == []


def test_a_vcpu_limit_is_never_taken_for_a_lack_of_spot_capacity():
    def ids(name):
        return {step.id for _, _, steps in replay(name, spot=True) for step in steps if isinstance(step, Finding)}

    assert "spot-no-capacity" in ids("mapi-no-capacity") - ids("mapi-vcpu-limit")


def defaulted():
    """Return the recorded MachineSet, the worker set that it was cloned from, and one of its Machines."""
    ours = recording("mapi-machineset-defaulted")
    base = worker_set("us-east-2a")
    base["metadata"]["name"] = ours["metadata"]["annotations"]["gpuready/base"]
    base["spec"]["template"]["metadata"]["labels"]["machine.openshift.io/cluster-api-cluster"] = RECORDED
    sent = {key: value for key, value in provider_of(ours).items() if key != "capacityReservationId"}
    base["spec"]["template"]["spec"]["providerSpec"]["value"] = {**sent, "instanceType": "m6i.xlarge"}
    return ours, base, machine_of(ours)


def test_the_webhooks_defaults_make_no_machine_stale():
    steps = list(Machines().steps(world_of(defaulted(), infer(replicas=2), cluster=RECORDED)))
    assert [step for step in steps if isinstance(step, Finding)] == []
    steps = list(Machines().steps(world_of(defaulted(), infer(replicas=2, disk_gb=200), cluster=RECORDED)))
    assert [step.id for step in steps if isinstance(step, Finding)] == ["machines-stale"]


def accepted(case):
    (answer,) = (each for each in recording("mapi-webhook-answers") if each["case"] == case)
    return answer["change"], merged(answer["change"], answer["real"]["accepted"])


def test_the_webhooks_defaults_do_not_turn_a_step_of_a_roll_into_drift():
    ours, base, old = defaulted()
    sent, stored = accepted("no blockDevices.kmsKey")
    provider_of(base).update(sent)
    ours["spec"]["template"]["spec"]["providerSpec"]["value"] = {**provider_of(ours), **stored}
    world = world_of([ours, base, old], infer(replicas=2), preview=True, cluster=RECORDED, replace="surge")
    assert [step.routine for step in Machines().steps(world) if isinstance(step, Apply)] == [True]


@pytest.mark.parametrize(
    ("case", "dropped"),
    [
        ("throughputMib 5000", "blockDevices.ebs.throughputMib"),
        ("unknown key", "cpuOptions"),
        ("capacity block + efa + group", None),
        ("no blockDevices.kmsKey", None),
    ],
)
def test_a_key_that_the_webhook_drops_is_named_in_preflight(case, dropped):
    world = world_of([], infer(aws={"provider_spec": accepted(case)[0]}), preview=True)
    messages = [each.message for each in Machines().check(world) if each.id == "provider-spec-ignored"]
    assert [f"have {dropped} in" in message for message in messages] == ([True] if dropped else [])
