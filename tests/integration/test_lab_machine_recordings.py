"""The Machine API stand-in writes what the real controllers wrote: phases, conditions and Events, in their order."""

import copy
import json
import re

import pytest

from lab.api import ApiError
from lab.objects import dig, is_true, name_of, new
from lab.standins.ec2 import Ec2
from lab.standins.machine_api import MACHINE, MACHINE_SET, NAMESPACE
from tests.integration import lab_by_hand as hand
from tests.integration.lab_by_hand import until
from tests.recordings import needs_recordings, recording

pytestmark = [needs_recordings, pytest.mark.slow]

INSTANT = {"machine-launch": 0, "machine-terminate": 0, "machine-retry": 0.05}  # as the recordings' EC2 was
# What differs from run to run, and the one message that the recordings have from moto and the lab from AWS.
NOISE = r"request id: \S+|ip-10-\S+internal|(Instance profile nope|Value \(nope\) for parameter iamInstanceProfile).*"


def plain(text, name):
    return re.sub(NOISE, "", (text or "").replace(name, "MACHINE"))


def conditions(listed, name):
    return [(c["type"], c["status"], c.get("reason"), c.get("severity"), plain(c.get("message"), name)) for c in listed]


def story(changes, name, creation=False):
    """One Machine's distinct states and its new Events. Only one recording has the condition MachineCreation=True."""
    states, events = [], []
    for change in changes:
        obj = change["object"]
        if obj["kind"] == "Event" and (change["type"], obj["involvedObject"]["name"]) == ("ADDED", name):
            event = obj["type"], obj["reason"], obj["source"]["component"], plain(obj["message"], name)
            if event not in events:
                events.append(event)
        elif obj["kind"] == "Machine" and name_of(obj) == name:
            status = obj.get("status", {})
            made = dig(status, "providerStatus", "conditions", default=[])
            state = {
                "gone": change["type"] == "DELETED",
                "phase": status.get("phase"),
                "conditions": conditions(status.get("conditions", []), name),
                "creation": conditions([c for c in made if creation or c["status"] != "True"], name),
                "node": "nodeRef" in status,
                "error": (status.get("errorReason"), plain(status.get("errorMessage"), name)),
            }
            if state not in states[-1:]:
                states.append(state)
    return states, events


def recorded(file, suffix, **options):
    changes = recording(file)
    machines = [change["object"] for change in changes if change["object"]["kind"] == "Machine"]
    return story(changes, next(name for name in map(name_of, machines) if name.endswith(suffix)), **options)


class Tape:
    """Replays what has happened to Machines and Events since it was made."""

    def __init__(self, lab):
        self.api = lab.api
        self.paths = [lab.api.path(*kind, NAMESPACE) for kind in (MACHINE, ("v1", "Event"))]
        self.start = lab.api.request("GET", self.paths[1])["metadata"]["resourceVersion"]

    def changes(self):
        query = f"?watch=1&timeoutSeconds=1&resourceVersion={self.start}"
        watches = [self.api.open("GET", path + query) for path in self.paths]
        return [json.loads(line) for watch in watches for line in watch]


def reaches(lab, pool, phase):
    return until(lambda: [m for m in hand.machines(lab, pool) if dig(m, "status", "phase") == phase])[0]


def event(lab, obj, words):
    def found():
        about = [each for each in lab.api.items("v1", "Event", NAMESPACE) if name_of(obj) in name_of(each)]
        return [each for each in about if words in f"{each['reason']} {each['message']}"]

    return until(found)[0]


def scale(lab, machine_set, replicas):
    lab.api.patch(machine_set, {"spec": {"replicas": replicas}})


def test_scale_up_and_down(start_lab):
    lab = start_lab("openshift-aws", delays=INSTANT)
    tape = Tape(lab)
    made = hand.machine_set(lab, "gpu", "g6e.2xlarge")
    name = name_of(reaches(lab, "gpu", "Running"))
    changes = tape.changes()
    assert story(changes, name, creation=True) == recorded("mapi-scale-up", "2rc9j", creation=True)
    assert "finalizers" not in changes[0]["object"]["metadata"]

    tape = Tape(lab)
    scale(lab, made, 0)
    until(lambda: not hand.machines(lab, "gpu"))
    assert story(tape.changes(), name) == recorded("mapi-scale-down", "r698n")


def test_a_disruption_budget_holds_a_drain(start_lab):
    lab = start_lab("openshift-aws", delays=INSTANT)
    made = hand.machine_set(lab, "gpu", "g6e.2xlarge")
    machine = reaches(lab, "gpu", "Running")
    labels = {"app": "guarded"}
    spec = {"nodeName": machine["status"]["nodeRef"]["name"], "containers": [{"name": "main", "image": "ubi9"}]}
    lab.api.create(new("v1", "Pod", "guarded", "default", {"labels": labels}, spec=spec))
    until(lambda: is_true(lab.api.get("v1", "Pod", "guarded", "default"), "Ready"))
    held = {"minAvailable": 1, "selector": {"matchLabels": labels}}
    budget = lab.api.create(new("policy/v1", "PodDisruptionBudget", "guarded", "default", spec=held))
    until(lambda: dig(lab.api.get("policy/v1", "PodDisruptionBudget", "guarded", "default"), "status", "expectedPods"))

    tape = Tape(lab)
    scale(lab, made, 0)
    event(lab, machine, "DrainRequeued")
    lab.delays["drain-timeout"] = 600
    lab.api.delete(budget)
    until(lambda: not hand.machines(lab, "gpu"))
    assert story(tape.changes(), name_of(machine)) == recorded("mapi-drain-blocked-by-pdb", "pwrcb")


def test_a_vcpu_limit_and_then_no_capacity(start_lab):
    lab = start_lab("openshift-aws", delays=INSTANT, faults=["vcpu-limit"])
    tape = Tape(lab)
    hand.machine_set(lab, "gpu", "g6e.2xlarge")
    failed = reaches(lab, "gpu", "Failed")
    assert story(tape.changes(), name_of(failed)) == recorded("mapi-vcpu-limit", "lnftj")

    tape = Tape(lab)
    lab.faults = {"no-capacity"}
    lab.api.delete(failed)
    waiting = reaches(lab, "gpu", "Provisioning")
    event(lab, waiting, "combined from similar events")
    changes = tape.changes()
    assert story(changes, name_of(failed)) == recorded("mapi-no-capacity", "lnftj")
    assert story(changes, name_of(waiting)) == recorded("mapi-no-capacity", "b9ltg")


def test_things_that_do_not_exist(start_lab):
    lab = start_lab("openshift-aws", delays=INSTANT)
    lab.standin(Ec2).missing |= {"nope", "ami-0123456789abcdef0"}
    settings = {  # by the recorded Machine's suffix
        "c7h9z": {"ami": {"id": "ami-0123456789abcdef0"}},
        "26dhr": {"iamInstanceProfile": {"id": "nope"}},
        "5292h": {"securityGroups": [{"filters": [{"name": "tag:Name", "values": ["nope"]}]}]},
        "7qt5z": {"userDataSecret": {"name": "nope"}},
        "wrg8f": {"credentialsSecret": {"name": "nope"}},
    }
    file, tape = "mapi-bad-ami-profile-group-secrets", Tape(lab)
    sets = {pool: hand.machine_set(lab, pool, "g6e.2xlarge", **provider) for pool, provider in settings.items()}
    machines = {pool: reaches(lab, pool, recorded(file, pool)[0][-1]["phase"]) for pool in settings}
    event(lab, machines["7qt5z"], "FailedCreate")
    changes = tape.changes()
    for pool, machine in machines.items():
        assert story(changes, name_of(machine)) == recorded(file, pool)
    (real,) = [each["object"] for each in recording(file) if each["object"].get("reason") == "ReconcileError"]
    ours = event(lab, sets["wrg8f"], "ReconcileError")
    assert [ours[key] for key in ("type", "source", "message")] == [real[key] for key in ("type", "source", "message")]


def test_refused_credentials_and_then_a_deletion(start_lab):
    lab = start_lab("openshift-aws", delays=INSTANT)
    made = hand.machine_set(lab, "gpu", "g6e.2xlarge")
    running = reaches(lab, "gpu", "Running")
    tape = Tape(lab)
    lab.faults.add("machine-api-aws-auth")
    lab.delays |= {"machine-resync": 0.1, "machine-retry": 0.5}
    scale(lab, made, 2)
    fresh = reaches(lab, "gpu", "")
    until(lambda: "AuthFailure" in str(reaches(lab, "gpu", "Running")))
    scale(lab, made, 0)
    for machine in (running, fresh):
        event(lab, machine, "FailedDelete")
    changes = tape.changes()
    assert story(changes, name_of(fresh)) == recorded("mapi-auth-failure-then-delete", "bzk72")
    assert story(changes, name_of(running)) == recorded("mapi-auth-failure-then-delete", "bn8nx")

    lab.faults.clear()
    until(lambda: not hand.machines(lab, "gpu") and not hand.nodes(lab, "gpu"))


def test_the_webhook_and_the_defaulted_machine_set(start_lab):
    lab = start_lab("openshift-aws", delays=INSTANT)
    real = recording("mapi-machineset-defaulted")
    given = new(*MACHINE_SET, name_of(real), NAMESPACE, spec=copy.deepcopy(real["spec"]))
    given["metadata"]["annotations"] = {"gpuready/base": real["metadata"]["annotations"]["gpuready/base"]}
    base = given["spec"]["template"]["spec"]["providerSpec"]["value"]
    del base["capacityReservationId"]

    def answer(change):
        asked = copy.deepcopy(given)
        asked["spec"]["template"]["spec"]["providerSpec"]["value"].update(change)
        try:
            made = lab.api.request("POST", f"{lab.api.path(*MACHINE_SET, NAMESPACE)}?dryRun=All", asked)
        except ApiError as error:
            return json.loads(str(error).partition(": ")[2])["message"]
        before, after = base | change, made["spec"]["template"]["spec"]["providerSpec"]["value"]
        return {key: after.get(key) for key in before | after if before.get(key) != after.get(key)}

    until(lambda: answer({}))  # the API server has loaded the webhook
    go_value = r"AWSMachineProviderConfig\{.*\}"
    for case in recording("mapi-webhook-answers"):
        ours = answer(case["change"])
        if "refused" in case["real"]:
            assert re.sub(go_value, "", str(ours)) == re.sub(go_value, "", case["real"]["refused"])
        else:
            assert ours == case["real"]["accepted"], case["case"]

    lab.api.create(given)
    until(lambda: dig(lab.api.get(*MACHINE_SET, name_of(real), NAMESPACE), "status", "readyReplicas") == 2)
    ours = lab.api.get(*MACHINE_SET, name_of(real), NAMESPACE)
    assert ours["spec"]["template"] == real["spec"]["template"]
    assert ours["metadata"]["annotations"] == real["metadata"]["annotations"]
    assert real["status"].items() <= ours["status"].items()
