"""A pool that the cloud refuses asks elsewhere: in order, one machine for one, and it stays where it lands."""

import copy
import itertools
import re
from collections import Counter
from dataclasses import replace

import pytest
import yaml
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.memo import Memo
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.recovery.draft import Draft
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.states import pool_states
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health import rules
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model import kinds
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.findings import Finding
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.machine_sets import ABANDONED, REFUSED
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.objects import (
    annotations_of,
    is_deleting,
    merged,
    name_of,
    ref,
)
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.snapshot import Objects
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.steps import (
    Apply,
    Delete,
    FailsAtEnd,
    Patch,
    Waiting,
)
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift import recovery
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.machines import Machines
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.machineset import provider_of
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.sizing import DELETE_FIRST

from tests.harness import ROOT
from tests.unit.machine_api import A, B, infer, node_of, world_of
from tests.unit.machine_runs import Cloud
from tests.unit.saved_cluster import conditions
from tests.unit.test_aws_checks import ON_DEMAND_G, SPOT_G, TYPE, account, alarms, checked, instance
from tests.unit.test_machine_plans import SOLD_OUT
from tests.unit.test_machineset import RESERVATION, worker_set

C = "us-east-2c"
SMALL, LARGE = "g6e.2xlarge", "g6e.4xlarge"
QUOTA = "error launching instance: You have requested more vCPU capacity than your current vCPU limit of 0 allows"
UNSUPPORTED = (
    "error launching instance: Your requested instance type is not supported in your requested Availability Zone"
)
EVERYTHING = {"zones": [B], "instance_types": [LARGE], "on_demand": True}


def bought_as(obj):
    """Return a Machine's or a set's zone, type and market, as in `a/2xlarge/spot`."""
    provider = provider_of(obj)
    market = "spot" if "spotMarketOptions" in provider else "demand"
    return f"{provider['placement']['availabilityZone'][-1]}/{provider['instanceType'].partition('.')[2]}/{market}"


class Scarce(Cloud):
    """A cloud that refuses some launches. Each key of `refuses` is some of the words of `bought_as`."""

    def __init__(self, *sold_out, **failing):
        super().__init__()
        self.refuses = dict.fromkeys(sold_out, SOLD_OUT) | failing
        self.asked, self.most_machines, self.writes = [], 0, 0
        self._runs = itertools.count()

    def world(self, pools, run="preview", **settings):
        objects = [*copy.deepcopy(list(self.objects.values())), *map(worker_set, (A, B, C))]
        world = world_of(objects, pools, **settings)
        return replace(world, run=replace(world.run, id=run))

    def run(self, pools, writes=None, **settings):
        """Return what the last pass said. With `writes` the run is killed after so many, and returns None."""
        run, memo, self.writes = f"run-{next(self._runs)}", Memo(), 0
        for _ in range(200):
            before, said = copy.deepcopy(self.objects), []
            for step in list(Machines().steps(self.world(pools, run, memo=memo, **settings))):
                said += [step] if isinstance(step, Finding | Waiting | FailsAtEnd) else []
                self._write(step)
                if self.writes == writes:
                    self.reconcile()
                    return None
            self.reconcile()
            if before == self.objects and not any(map(is_deleting, self.all("Machine"))):
                return said
        raise AssertionError("the run never settled")

    def _write(self, step):
        before = copy.deepcopy(self.objects)
        if isinstance(step, Apply) and ref(step.obj) in before:  # an apply leaves what a patch has set
            patched = annotations_of(before[ref(step.obj)]).items()
            kept = {key: value for key, value in patched if key in (REFUSED, "gpuready/moving")}
            step = replace(step, obj=merged(step.obj, {"metadata": {"annotations": kept}}))
        super()._write(step)
        self.writes += before != self.objects

    def _resize(self, machine_set):
        before = set(self.objects)
        super()._resize(machine_set)
        self.most_machines = max(self.most_machines, len(self.all("Machine")))
        for machine in (each for each in self.all("Machine") if ref(each) not in before):
            self.asked.append(bought_as(machine))
            words = set(bought_as(machine).split("/"))
            if said := next((said for key, said in self.refuses.items() if set(key.split("/")) <= words), None):
                self.fail(machine)
                refused = conditions("MachineCreation", "False", "MachineCreationFailed", said)
                retrying = {"phase": "Provisioning", "providerStatus": refused}
                machine["status"] = retrying if said == SOLD_OUT else {"phase": "Failed", "errorMessage": said}

    def launch(self, machine):
        machine["status"] = {"phase": "Running", "nodeRef": {"name": name_of(machine)}}
        machine["spec"]["providerID"] = "aws:///zone/i-late"
        self.add(node_of(machine))

    def running(self):
        return Counter(bought_as(each) for each in self.all("Machine") if each["status"]["phase"] == "Running")

    def recovered(self):
        draft = Draft(self.world({}))
        recovery.recover(draft)
        return draft


def ids(said):
    return [getattr(each, "finding", each).id for each in said if not isinstance(each, Waiting)]


def test_zones_come_first_then_types_then_on_demand_and_each_is_tried_once():
    cloud, pools = Scarce("spot", "2xlarge", "a"), infer(spot=True, fallback=EVERYTHING)
    (landed,) = cloud.run(pools)
    order = [f"{z}/{size}/{market}" for market in ("spot", "demand") for size in ("2xlarge", "4xlarge") for z in "ab"]
    assert (cloud.asked, cloud.most_machines) == (order, 1)
    assert (landed.id, landed.severity) == ("pool-fell-back", "info")
    assert f"1 {LARGE} on demand in {B}" in landed.message


@pytest.mark.parametrize(
    ("pool", "sold_out", "failing", "landing"),
    [
        ({"zones": [A, B, C], "replicas": 3}, ("a", "b"), {}, {"c/2xlarge/demand": 3}),
        ({"fallback": {"zones": [C, B]}, "replicas": 2}, ("a",), {}, {"c/2xlarge/demand": 2}),
        ({"fallback": EVERYTHING, "spot": True}, ("2xlarge",), {"spot": QUOTA}, {"a/4xlarge/demand": 1}),
        ({"zones": [A, B]}, (), {"a": UNSUPPORTED}, {"b/2xlarge/demand": 1}),
    ],
)
@pytest.mark.parametrize("writes", [None, 1, 2, 3])
def test_a_pool_lands_across_kills_with_no_machine_too_many_and_stays(pool, sold_out, failing, landing, writes):
    cloud, pools = Scarce(*sold_out, **failing), infer(**pool)
    assert any(cloud.run(pools, writes=writes) is not None for _ in range(60))
    assert (cloud.running(), cloud.most_machines) == (landing, pool.get("replicas", 1))
    cloud.refuses.clear()
    assert (ids(cloud.run(pools, replace="surge")), cloud.writes) == (["pool-fell-back"], 0)
    assert cloud.preview(pools, replace="surge") == []
    assert ids(cloud.preview(pools, Finding)) == ["pool-fell-back"]


def test_a_quota_error_skips_all_that_share_the_quota():
    cloud = Scarce(spot=QUOTA)
    cloud.run(infer(spot=True, fallback=EVERYTHING))
    assert cloud.asked == ["a/2xlarge/spot", "a/2xlarge/demand"]


def test_when_all_fail_the_finding_has_each_answer_and_the_next_run_tries_again():
    cloud, pools = Scarce("demand", spot=QUOTA), infer(spot=True, fallback={"zones": [B], "on_demand": True})
    (failed,) = cloud.run(pools)
    (machine,) = cloud.all("Machine")
    assert (failed.finding.id, failed.finding.severity) == ("pool-no-capacity", "error")
    assert re.search(f"billed once they launch: {name_of(machine)} .{SMALL} on demand in {B}", failed.finding.message)
    answers = failed.finding.evidence.splitlines()
    words = ("vCPU limit", "shares the quota", "InsufficientInstanceCapacity", "InsufficientInstanceCapacity")
    assert [word in answer for word, answer in zip(words, answers, strict=True)] == [True] * 4
    del cloud.refuses["spot"]
    assert cloud.run(pools) is not None and cloud.running() == {"a/2xlarge/spot": 1}


def test_a_quota_that_was_raised_since_the_last_run_is_asked_again():
    cloud, pools = Scarce("spot", demand=QUOTA), infer(spot=True, fallback={"on_demand": True})
    (failed,) = cloud.run(pools)
    assert "none of them will launch" in failed.finding.message
    del cloud.refuses["demand"]
    cloud.run(pools)
    assert (cloud.running(), cloud.most_machines) == ({"a/2xlarge/demand": 1}, 1)


def test_without_a_fallback_a_pool_waits_in_its_last_zone_and_spot_only_warns():
    said = Scarce("demand").run(infer(zones=[A, B]))
    assert [type(each) for each in said] == [Waiting, FailsAtEnd]
    spot = Scarce("spot").run(infer(spot=True, fallback={"zones": [B]}))
    assert [(each.id, each.severity) for each in spot] == [
        ("spot-no-capacity", "warning"),
        ("pool-no-capacity", "warning"),
    ]


def test_an_autoscaled_pool_is_left_to_its_autoscaler():
    cloud = Scarce("a")
    cloud.run(infer(zones=[A, B], autoscale={"min": 1, "max": 4}))
    assert cloud.asked == ["a/2xlarge/demand"]


def partly_served(pools, *sold_out):
    """Return a cloud that has given a pool 2 machines, each with a job, and now refuses more."""
    cloud = Scarce()
    cloud.run(merged(pools, {"infer": {"replicas": 2}}))
    for machine in cloud.all("Machine"):
        cloud.start_pod(machine)
    cloud.refuses = dict.fromkeys(sold_out, SOLD_OUT)
    return cloud


def test_a_set_keeps_its_machines_of_the_first_type_beside_those_of_the_next():
    pools = infer(replicas=3, fallback={"instance_types": [LARGE]})
    cloud = partly_served(pools, "2xlarge")
    first = list(map(name_of, cloud.all("Machine")))
    assert ids(cloud.run(pools, replace="delete_first", max_gpus=3)) == ["pool-fell-back"]
    assert (cloud.running(), cloud.most_machines) == ({"a/2xlarge/demand": 2, "a/4xlarge/demand": 1}, 3)
    assert set(first) < set(map(name_of, cloud.all("Machine")))
    world = cloud.world(pools)
    node = kinds.NODE.new("new", labels={"node.kubernetes.io/instance-type": LARGE})
    assert not world.live(world.spec.pools[0]).is_stale(node)


def test_unpark_puts_a_pool_back_where_it_was_and_growth_goes_where_it_landed():
    pools = infer(replicas=3, fallback={"zones": [B]})
    cloud = partly_served(pools, "a")
    cloud.run(pools)
    cloud.refuses.clear()
    for pod in cloud.all("Pod"):
        del cloud.objects[ref(pod)]
    cloud.run(pools, parked=["infer"])
    assert cloud.all("Machine") == []
    cloud.run(pools)
    assert cloud.running() == {"a/2xlarge/demand": 2, "b/2xlarge/demand": 1}
    cloud.run(merged(pools, {"infer": {"replicas": 4}}))
    assert cloud.running() == {"a/2xlarge/demand": 2, "b/2xlarge/demand": 2}


@pytest.mark.parametrize("has", [0, 2])
@pytest.mark.parametrize("writes", [None, 1])
def test_a_pool_that_was_parked_before_it_landed_starts_from_its_first_choice(has, writes):
    pools = infer(replicas=3, spot=True, fallback=EVERYTHING)
    cloud = Scarce()
    cloud.run(merged(pools, {"infer": {"replicas": has}}))
    cloud.refuses = dict.fromkeys(("spot", "demand"), SOLD_OUT)
    assert "pool-no-capacity" in ids(cloud.run(pools))
    assert any(cloud.run(pools, parked=["infer"], writes=writes) is not None for _ in range(20))
    cloud.refuses.clear()
    cloud.run(pools)
    assert cloud.running() == {"a/2xlarge/spot": 3}


def test_a_refused_surge_does_not_make_the_pool_short():
    cloud, pool = Scarce("spot"), {"replicas": 2, "spot": True, "zones": [A, B]}
    cloud.run(infer(**pool, fallback={"on_demand": True}))
    home = infer(**pool, fallback=False)
    (finding,) = (each for each in cloud.run(home, replace="surge") if ids([each]) == ["pool-no-capacity"])
    assert "has all its nodes, but cannot get 1 replacement" in finding.message
    (state,) = pool_states(cloud.world(home, replace="surge"))
    assert (len(state.nodes), state.size) == (2, 2)


def test_the_report_names_the_types_that_the_pool_got():
    pools = infer(replicas=3, fallback={"instance_types": [LARGE]})
    cloud = partly_served(pools, "2xlarge")
    cloud.run(pools)
    for machine in cloud.all("Machine"):
        node = cloud.objects[f"Node {name_of(machine)}"]
        labels = {"node.kubernetes.io/instance-type": provider_of(machine)["instanceType"]}
        cloud.add(merged(node, {"metadata": {"labels": labels}}))
    assert [state.instance_type for state in pool_states(cloud.world(pools))] == [f"{SMALL}, {LARGE}"]


@pytest.mark.parametrize(("how", "most"), [("surge", 3), ("delete_first", 2)])
def test_a_roll_falls_back_too_and_clearing_the_fallback_rolls_the_pool_home(how, most):
    cloud, pool = Scarce(), {"replicas": 2, "fallback": {"zones": [B]}}
    cloud.run(infer(**pool))
    cloud.refuses = {"a": SOLD_OUT}
    assert ids(cloud.run(infer(**pool, disk_gb=200), replace=how)) == ["pool-fell-back"]
    assert (cloud.running(), cloud.most_machines) == ({"b/2xlarge/demand": 2}, most)
    cloud.refuses.clear()
    home = infer(replicas=2, disk_gb=200, fallback=False)
    assert ids(cloud.run(home)) == ["machines-stale"]
    assert cloud.run(home, replace=how) == []
    assert (cloud.running(), len(cloud.all("MachineSet"))) == ({"a/2xlarge/demand": 2}, 1)
    assert REFUSED not in annotations_of(cloud.all("MachineSet")[0])


def marked(cloud, pools):
    """Run until a refused Machine is marked, kill the run there, and return that Machine."""
    for _ in range(10):
        cloud.run(pools, writes=1)
        if found := [each for each in cloud.all("Machine") if ABANDONED in annotations_of(each)]:
            return found[0]
    raise AssertionError("no Machine was marked")


def test_a_machine_that_launches_after_it_was_marked_is_kept_and_loses_the_mark():
    cloud, pools = Scarce("a"), infer(zones=[A, B])
    cloud.launch(marked(cloud, pools))
    assert cloud.run(pools) == []
    (machine,) = cloud.all("Machine")
    assert (cloud.asked, annotations_of(machine)) == (["a/2xlarge/demand"], {})


def test_a_machine_that_joins_before_its_slow_set_deletes_it_is_taken_back():
    cloud, pools = Scarce("a"), infer(zones=[A, B])
    machine = marked(cloud, pools)
    cloud.reconcile = lambda: None
    cloud.run(pools)
    assert [each["spec"]["replicas"] for each in cloud.all("MachineSet")] == [0]
    cloud.launch(cloud.objects[ref(machine)])
    cloud.start_pod(machine)
    cloud.run(pools)
    assert [each["spec"]["replicas"] for each in cloud.all("MachineSet")] == [1, 0]
    assert annotations_of(cloud.objects[ref(machine)]) == {}


def test_nothing_is_abandoned_while_the_set_would_delete_a_busy_machine_instead():
    pools = infer(replicas=3, fallback={"zones": [B]})
    cloud = partly_served(pools, "a")
    busy = cloud.all("Machine")[0]
    busy["metadata"]["annotations"] = {DELETE_FIRST: "true"}
    (waiting,) = cloud.run(pools)
    assert name_of(busy) in waiting.reason and cloud.running() == {"a/2xlarge/demand": 2}


def test_a_preview_shows_the_move_and_no_drift():
    cloud, pools = Scarce("a"), infer(fallback={"zones": [B]})
    cloud.run(pools, writes=1)
    (machine,) = cloud.all("Machine")
    effects = [(each.action, each.object, each.detail) for each in cloud.preview(pools)]
    assert [effect[:2] for effect in effects] == [("buy", "pool infer"), ("delete", ref(machine))]
    assert f"{SMALL} in {B}" in effects[0][2]
    writes = [step for step in cloud.preview(pools, Apply, Patch, Delete) if step.kind == kinds.MACHINE_SET]
    assert [step.routine for step in writes] == [True, True]


def test_a_failed_machine_ends_the_wait_at_once_only_where_the_pool_cannot_move():
    def is_terminal(**pool):
        cloud = Scarce(demand=QUOTA)
        cloud.run(infer(**pool))
        (finding,) = rules.findings(Objects(cloud.objects.values(), complete=True), watched_only=True)
        return finding.terminal

    assert [is_terminal(), is_terminal(zones=[A, B]), is_terminal(fallback={"zones": [B]})] == [True, True, False]


def test_a_lost_record_is_recovered_as_it_was_asked_for_at_any_moment():
    pool = {"instance_type": SMALL, "spot": True, "replicas": 2, "fallback": EVERYTHING, "tags": {"team": "ml"}}
    cloud = Scarce("spot", "2xlarge", "a")
    while cloud.run({"infer": pool}, writes=1) is None:
        draft = cloud.recovered()
        assert (draft.pools, draft.parked, draft.gaps) == ({"infer": pool}, set(), [])
    assert cloud.running() == {"b/4xlarge/demand": 2}


def test_an_adopted_set_falls_back_and_keeps_what_its_maker_set():
    theirs = worker_set(A, "gpu", instanceType=SMALL, keyName="theirs")
    theirs["spec"]["replicas"], theirs["metadata"]["labels"] = 1, {}
    theirs["spec"]["template"]["metadata"]["labels"]["gpuready/pool"] = "infer"
    cloud = Scarce("2xlarge")
    cloud.add(theirs)
    cloud.reconcile()
    pools = infer(adopt=[name_of(theirs)], disk_gb=100, fallback={"instance_types": [LARGE]})
    cloud.run(pools)
    (machine,) = cloud.all("Machine")
    assert (cloud.running(), provider_of(machine)["keyName"]) == ({"a/4xlarge/demand": 1}, "theirs")
    assert (ids(cloud.run(pools, replace="surge")), cloud.writes) == (["pool-fell-back"], 0)


def test_on_demand_drops_a_spot_price_from_provider_spec():
    cloud = Scarce("spot")
    cloud.run(infer(aws={"provider_spec": {"spotMarketOptions": {"maxPrice": "1"}}}, fallback={"on_demand": True}))
    assert cloud.asked == ["a/2xlarge/spot", "a/2xlarge/demand"]


@pytest.mark.parametrize("spoilt", ["", "[1]", '{"refused": 1}', '{"refused": [1, {}], "got": "x"}'])
def test_a_note_that_was_spoilt_by_hand_is_dropped(spoilt):
    cloud, pools = Scarce(), infer(zones=[A, B])
    cloud.run(pools)
    cloud.all("MachineSet")[0]["metadata"]["annotations"][REFUSED] = spoilt
    assert cloud.run(pools) == [] and REFUSED not in annotations_of(cloud.all("MachineSet")[0])


@pytest.mark.parametrize(
    ("pool", "key", "words"),
    [
        ({"fallback": {"instance_types": ["g6.2xlarge"]}}, "fallback.instance_types", "has 1 L4 on amd64"),
        ({"fallback": {"instance_types": ["g6e.12xlarge"]}}, "fallback.instance_types", "has 4 L40S"),
        ({"fallback": {"instance_types": ["g6e.4xlarg"]}}, "fallback.instance_types", "not a known"),
        ({"fallback": {"zones": ["us-east-2f"]}}, "fallback.zones", "no worker MachineSet"),
        ({"fallback": {"zones": [B]}, "aws": {"placement_group": "g"}}, "fallback.zones", "a placement group"),
        ({"fallback": {"zones": [B]}, "reservation": RESERVATION}, "fallback", "has a reservation"),
        ({"fallback": {"zones": [B]}, "autoscale": {"max": 2}}, "fallback", "its autoscaler buys"),
        (
            {"instance_type": "g6e.8xlarge", "aws": {"efa": True}, "fallback": {"instance_types": [SMALL]}},
            "fallback.instance_types",
            "asks for an EFA",
        ),
    ],
)
def test_a_fallback_that_cannot_work_is_refused(pool, key, words):
    world = world_of([], infer(**pool), preview=True)
    (fault,) = (each for each in (*world.spec.contradictions(), *Machines().check(world)) if each.severity == "error")
    assert (fault.id, fault.object) == ("invalid-input", f"gpuready_pools.infer.{key}") and words in fault.message


def test_the_account_refuses_a_pool_only_if_no_choice_could_serve_it():
    no_spot = account(instance(), zone=B, quotas={SPOT_G: 0, ON_DEMAND_G: 8})
    pool = {"zones": [A], "spot": True}
    served = checked(no_spot, **pool, fallback={"zones": [B], "on_demand": True})
    assert set(alarms(served)) == {("type-not-offered", "warning"), ("vcpu-quota", "warning")}
    assert f"can fall back on {SMALL} on demand in {B}" in served[0].message
    assert ("vcpu-quota", "error") in alarms(checked(no_spot, **pool, fallback={"zones": [B]}))


def test_two_quotas_may_each_serve_a_part_of_a_pool():
    offered = kinds.EC2_OFFERING.new(A, "us-east-2", {TYPE: LARGE})
    halves = account(instance(), offered, quotas={SPOT_G: 8, ON_DEMAND_G: 8})
    assert alarms(checked(halves, spot=True, replicas=2, fallback={"on_demand": True})) == []
    assert ("vcpu-quota", "error") in alarms(checked(halves, replicas=2, fallback={"instance_types": [LARGE]}))


def test_the_manuals_example_tries_what_the_manual_says():
    page = (ROOT / "docs/capacity.md").read_text()
    cloud = Scarce("spot", "demand")
    cloud.run(yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.S)[1])["gpuready_pools"])
    rows = re.findall(r"^\| \d+-\d+ \| g6e\.(\w+) \| (?:on )?(\w+) \|", page, re.M)
    assert cloud.asked == [f"{zone}/{size}/{market}" for size, market in rows for zone in "abc"] != []


def test_an_autoscaled_pool_gets_its_minimum_from_a_zone_that_is_put_in_place_of_a_sold_out_one():
    cloud, scale = Scarce("a"), {"min": 1, "max": 4}
    cloud.run(infer(zones=[A], autoscale=scale))
    assert cloud.run(infer(zones=[B], autoscale=scale)) == []
    assert (cloud.running(), len(cloud.all("Machine"))) == ({"b/2xlarge/demand": 1}, 1)
