"""A preview names every machine that the run then buys or deletes, and every pod that it evicts."""

import bisect
import random

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core import ceiling
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.objects import ref
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.steps import Apply, Effect
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift import peaks
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.machines import Machines
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.workers import Workers

from tests.unit.machine_api import A, B, infer, world_of
from tests.unit.machine_runs import cloud_with, summary


@pytest.mark.parametrize("how", ["surge", "delete_first"])
def test_a_roll_shows_all_its_steps(how):
    cloud = cloud_with(infer(replicas=3, zones=[A]))
    old = cloud.all("Machine")
    pod = cloud.start_pod(old[0])
    changed = infer(replicas=3, zones=[A, B], instance_type="g5.2xlarge")
    assert cloud.preview(changed, disruption="drain") == []
    assert summary(cloud.preview(changed, replace=how, disruption="drain")) == {
        ("buy", "pool infer", f"g5.2xlarge in {A}"): 2,
        ("buy", "pool infer", f"g5.2xlarge in {B}"): 1,
        **{("delete", ref(machine), ""): 1 for machine in old},
        ("evict", ref(pod), ""): 1,
    }


def test_a_shrink_that_waits_shows_its_write_and_its_machine_and_no_eviction():
    cloud = cloud_with(infer())
    (machine,) = cloud.all("Machine")
    cloud.start_pod(machine)
    write, effect = cloud.preview(infer(replicas=0), Apply, Effect, disruption="wait")
    assert (write.obj["spec"]["replicas"], effect.action, effect.object) == (0, "delete", ref(machine))


def test_a_failed_machine_is_not_replaced_while_its_set_waits_to_shrink():
    cloud = cloud_with(infer(replicas=2))
    busy, failed = cloud.all("Machine")
    cloud.start_pod(busy)
    cloud.fail(failed)
    cloud.run(infer(replicas=0), disruption="wait")
    assert not cloud.happened


def test_min_workers_shows_what_it_buys():
    steps = Workers().steps(world_of([], infer(), preview=True, min_workers=9))
    assert [step for step in steps if isinstance(step, Effect)] == [
        Effect("buy", f"MachineSet openshift-machine-api/prod-x1-worker-{zone}", f"m6i.xlarge in {zone}", count)
        for zone, count in ((A, 2), (B, 1))
    ]


def test_teardown_shows_the_machines_of_a_pool_that_nothing_describes():
    cloud = cloud_with(infer(replicas=2))
    steps = Machines().removal(cloud.world({}, "teardown", preview=True))
    effects = [(step.action, step.object) for step in steps if isinstance(step, Effect)]
    assert effects == [("delete", ref(each)) for each in cloud.all("Machine")]


def _pool(chance):
    size = chance.randrange(5)
    sized = {"autoscale": {"min": size, "max": size + chance.randrange(1, 3)}} if chance.random() < 0.3 else {}
    return {
        "instance_type": chance.choice(["g6e.2xlarge", "g6e.2xlarge", "g6e.12xlarge"]),
        "zones": chance.choice([[A], [B], [A, B], [A, B]]),
        **(sized or {"replicas": size}),
    }


def _disturb(cloud, chance):
    for machine in cloud.all("Machine"):
        luck = chance.random()
        if luck < 0.3:
            cloud.start_pod(machine)
        elif luck < 0.42:
            cloud.fail(machine, instance=luck < 0.34)


def _lowest_ceiling(cloud, pools, **settings):
    def is_accepted(max_gpus):
        world = cloud.world(pools, preview=True, max_gpus=max_gpus, **settings)
        return not [*ceiling.faults(world), *peaks.faults(world)]

    return bisect.bisect_left(range(99), True, key=is_accepted)


@pytest.mark.parametrize("seed", range(60))
def test_any_edit_does_what_its_preview_said_and_stays_under_the_ceiling(seed):
    chance = random.Random(seed)
    before = {name: _pool(chance) for name in ("one", "two")}
    cloud = cloud_with(before)
    _disturb(cloud, chance)
    after = {name: chance.choice([pool, _pool(chance), _pool(chance)]) for name, pool in before.items()}
    if chance.random() < 0.25:
        after |= {"one": {**before["one"], "state": "absent"}, "new": _pool(chance)}
    settings = {"replace": chance.choice(["never", "surge", "delete_first"]), "disruption": "drain"}
    if chance.random() < 0.15:
        settings |= {"operation": "park", "parked": ["two"], "replace": "never"}
    else:
        settings["max_gpus"] = _lowest_ceiling(cloud, after, **settings)
    planned = cloud.preview(after, **settings)
    assert [each for each in cloud.run(after, **settings) if getattr(each, "id", "") != "machines-stale"] == []
    assert cloud.happened == summary(planned)
    assert cloud.most_gpus <= settings.get("max_gpus", 99)
    assert cloud.preview(after, **settings) == []
