"""A pool gets its GPUs although EC2 refuses its first choice, and never has a Machine too many."""

import itertools

import pytest

from lab.standins.ec2 import Ec2
from lab.witness import Witness
from tests.integration.openshift import NO_AWS, gpu_machines, pool
from tests.integration.test_adopt import adopting, first_node, machine_set, provider

A, B, C = (f"us-east-2{letter}" for letter in "abc")
POOL = {"gpuready/pool": "infer"}


def launched(cluster):
    return [each[1:4] for each in cluster.lab.standin(Ec2).launches if not each.refusal]


def refused(cluster):
    """Return each choice that EC2 refused, once for each Machine that asked for it."""
    return [each[1:4] for each in dict.fromkeys(cluster.lab.standin(Ec2).launches) if each.refusal]


def test_with_two_of_three_zones_sold_out_the_pool_is_verified_in_the_third(start_cluster):
    cluster = start_cluster("openshift-aws", sold_out=[A, B])
    witness, variables = Witness(cluster.lab), pool(zones=[A, B, C], replicas=2, tags={"cost-center": "ml"})
    plan = cluster.run(variables, check=True).report["plan"]
    run = cluster.run({**variables, "gpuready_approved_plan": plan}).verified()
    assert f"2 g6e.2xlarge on demand in {C}" in run.finding("pool-fell-back")["message"]
    assert (launched(cluster), witness.most_machines(POOL)) == ([(C, "g6e.2xlarge", "on-demand")] * 2, 2)
    instances = cluster.lab.standin(Ec2).instances
    assert [instances[each["metadata"]["uid"]].tags["cost-center"] for each in gpu_machines(cluster)] == ["ml"] * 2

    cluster.lab.standin(Ec2).sell_out([])
    again = cluster.run({**variables, "gpuready_replace": "surge"}).verified()
    assert (again.writes, again.changed, again.ids("warning")) == ([], False, [])

    machines = [each["metadata"]["uid"] for each in gpu_machines(cluster)]
    cluster.run({**pool(tags={"cost-center": "ops"}), "gpuready_replace": "surge"}, roles=["machineset"])
    assert [each["metadata"]["uid"] for each in gpu_machines(cluster)] == machines
    for machine in gpu_machines(cluster):
        assert {"name": "cost-center", "value": "ops"} in machine["spec"]["providerSpec"]["value"]["tags"]


@pytest.mark.slow
def test_a_run_that_is_killed_at_each_write_still_buys_each_machine_once(start_cluster):
    cluster = start_cluster("openshift-aws", sold_out=[A, B])
    witness, variables = Witness(cluster.lab), pool(zones=[A], fallback={"zones": [B, C]}, replicas=2)
    for count in itertools.count():
        start = len(cluster.lab.plane.audit())
        run = cluster.run(
            variables, roles=["machineset"], env=NO_AWS, abandoned=lambda start=start: bool(cluster.writes(start))
        )
        assert "drift" not in run.ids("warning"), run.output
        if not run.failed:
            break
        assert run.ids()[0] == "abandoned" and count < 40, run.output
    assert count >= 9
    cluster.run(variables, env=NO_AWS).verified()
    assert (launched(cluster), witness.most_machines(POOL)) == ([(C, "g6e.2xlarge", "on-demand")] * 2, 2)
    assert cluster.run(variables, env=NO_AWS).verified().writes == []


@pytest.mark.slow
def test_a_pool_fails_with_every_answer_then_lands_and_comes_back_there_after_parking(start_cluster):
    cluster = start_cluster("openshift-aws", sold_out=["on-demand"], quotas={"L-3819A6DF": 0})
    witness = Witness(cluster.lab)
    variables = pool(spot=True, fallback={"instance_types": ["g6e.4xlarge"], "on_demand": True})
    failed = cluster.run(variables)
    finding = failed.finding("pool-no-capacity")
    assert failed.failed and "timeout" not in failed.ids(), failed.output
    assert gpu_machines(cluster)[0]["metadata"]["name"] in finding["message"]
    assert "Max spot instance count" in finding["evidence"] and "sufficient g6e.4xlarge" in finding["evidence"]
    tried = [(A, "g6e.2xlarge", "spot"), (A, "g6e.2xlarge", "on-demand"), (A, "g6e.4xlarge", "on-demand")]
    assert refused(cluster) == tried

    cluster.lab.standin(Ec2).sell_out(["g6e.2xlarge"])
    landed = cluster.run(variables).verified()
    assert not {"drift", "machines-stale"} & set(landed.ids("warning"))
    before = refused(cluster)
    assert not cluster.run(variables, "park").failed and gpu_machines(cluster) == []
    cluster.run(variables, "unpark").verified()
    assert (launched(cluster), refused(cluster), witness.most_machines(POOL)) == ([tried[-1]] * 2, before, 1)


@pytest.mark.slow
def test_an_adopted_set_falls_back_beside_a_job_and_outlives_its_record(start_cluster):
    cluster = start_cluster("hand-made", instance_type="g6e.2xlarge", stray_driver=False)
    cluster.lab.api.patch(machine_set(cluster), {"spec": {"deletePolicy": "Oldest"}})
    pod = cluster.start_gpu_pod("train", first_node(cluster))
    cluster.lab.standin(Ec2).sell_out(["g6e.2xlarge"])
    witness = Witness(cluster.lab)
    variables = adopting(replicas=2, fallback={"instance_types": ["g6e.4xlarge"]}, tags={"team": "ml"})
    cluster.run(variables).verified()
    assert sorted(provider(each)["instanceType"] for each in gpu_machines(cluster)) == ["g6e.2xlarge", "g6e.4xlarge"]
    assert witness.most_machines({"gpuready/pool": "old"}) == 2

    cluster.lab.api.delete(cluster.get("v1", "ConfigMap", "gpuready-record", "gpuready"))
    again = cluster.run({**adopting(), "gpuready_replace": "delete_first"}).verified()
    assert [write for write in again.writes if "machine" in write] == []
    assert cluster.get("v1", "Pod", "train", "default")["metadata"]["uid"] == pod["metadata"]["uid"]
