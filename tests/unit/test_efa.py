"""`aws.efa`: a type without an EFA is refused, and a pool with one is told what else pods need."""

import re

import pytest
import yaml
from ansible_collections.gpuready.cluster.plugins.plugin_utils.hardware.aws import EFA_CARDS, INSTANCE_TYPES
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model import kinds
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.snapshot import Objects
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.clouds.aws import efa
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.machines import Machines

from tests.harness import ROOT
from tests.unit.machine_api import A, B, infer, machine_of, node_of, planned_sets, world_of

EFA = {"aws": {"efa": True}}
NEW_TYPE = {"instance_type": "g9.xlarge", "gpu": {"model": "L4", "count": 1}}


def about_efa(*objects, ec2=None, **settings):
    found = Machines().check(world_of(objects, infer(**settings), preview=True, aws=ec2))
    return [each for each in found if "efa" in f"{each.id} {each.object}".lower()]


def test_the_table_agrees_with_ec2s_descriptions():
    described = pytest.importorskip("moto.ec2.models.instance_types").INSTANCE_TYPES
    cards = {
        name: described[name]["NetworkInfo"].get("EfaInfo", {}).get("MaximumEfaInterfaces", 0)
        for name in INSTANCE_TYPES
        if name in described
    }
    assert len(cards) > 50 and cards == {name: EFA_CARDS.get(name, 0) for name in cards}
    assert set(EFA_CARDS) <= set(INSTANCE_TYPES)


@pytest.mark.parametrize(
    ("aws", "setting"),
    [({"efa": True}, "aws.efa"), ({"provider_spec": {"networkInterfaceType": "EFA"}}, "aws.provider_spec")],
)
def test_a_small_type_is_refused_without_asking_aws(aws, setting):
    (refusal,) = about_efa(aws=aws)
    assert (refusal.id, refusal.severity) == ("efa-unsupported", "error")
    assert refusal.object == f"gpuready_pools.infer.{setting}" and "such as g6e.8xlarge" in refusal.next_step


@pytest.mark.parametrize(
    ("network", "ids"),
    [
        ({"EfaSupported": False}, ["efa-unsupported"]),
        ({"EfaSupported": True}, ["efa-setup"]),
        ({}, ["check-skipped", "efa-setup"]),
        (None, ["check-skipped", "efa-setup"]),
    ],
)
def test_ec2_is_asked_about_a_new_type(network, ids):
    answers = [] if network is None else [kinds.EC2_TYPE.new("g9.xlarge", "us-east-2", spec={"NetworkInfo": network})]
    assert [each.id for each in about_efa(ec2=Objects(answers), **NEW_TYPE, **EFA)] == ids


def test_ec2_is_asked_about_a_new_fallback_type():
    without = kinds.EC2_TYPE.new("g9.xlarge", "us-east-2", spec={"NetworkInfo": {"EfaSupported": False}})
    pools = infer(instance_type="g6e.8xlarge", fallback={"instance_types": ["g9.xlarge"]}, **EFA)
    world = world_of([], pools, preview=True, aws=Objects([without]))
    refusal = list(efa.findings(world.live(world.spec.pools[0])))[-1]
    assert refusal.severity == "error" and "there is none in g9.xlarge" in refusal.message


def test_a_machine_that_runs_with_an_efa_outweighs_the_table():
    (ours,) = planned_sets(world_of([], infer(**EFA)))
    assert [each.id for each in about_efa(ours, machine_of(ours), **EFA)] == ["efa-setup"]
    assert [each.id for each in about_efa(ours, machine_of(ours, phase="Failed"), **EFA)] == ["efa-unsupported"]


def test_what_pods_need_is_listed_until_the_nodes_have_it():
    needs = ["security group", "vpc.amazonaws.com/efa", "huge pages", "single zone", "placement group", "1 of the 32"]
    (note,) = about_efa(instance_type="p5.48xlarge", zones=[A, B], **EFA)
    assert [need for need in needs if need in note.message] == needs

    pool = {"instance_type": "g6e.8xlarge", "aws": {"efa": True, "placement_group": "training"}}
    (ours,) = planned_sets(world_of([], infer(**pool)))
    node = node_of(machine_of(ours))
    node["status"]["allocatable"] |= {"vpc.amazonaws.com/efa": "1", "hugepages-2Mi": "5Gi"}
    (note,) = about_efa(ours, machine_of(ours), node, **pool)
    assert [need for need in needs if need in note.message] == ["security group"]


def test_a_pool_without_efa_hears_nothing_of_it():
    assert about_efa(instance_type="p5.48xlarge") == []


def test_a_pool_that_can_buy_nothing_is_only_warned():
    assert [(each.id, each.severity) for each in about_efa(replicas=0, **EFA)] == [("efa-unsupported", "warning")]


def test_the_manuals_example_buys_machines_with_an_efa_and_its_security_group():
    example = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/efa.md").read_text(), re.S)[1]
    world = world_of([], yaml.safe_load(example)["gpuready_pools"], preview=True)
    assert [each.id for each in Machines().check(world) if each.id != "check-skipped"] == ["efa-setup"]
    (made,) = planned_sets(world)
    provider = made["spec"]["template"]["spec"]["providerSpec"]["value"]
    assert (provider["networkInterfaceType"], provider["securityGroups"][1]) == ("EFA", {"id": "sg-0123456789abcdef0"})
