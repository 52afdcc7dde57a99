"""Which cluster a playbook works on, and which pool flat variables mean."""

import json

import pytest
import yaml

from tests.harness import ROOT
from tests.integration.day2_support import machines, openshift, pools, succeeded

PARK, SITE = ROOT / "playbooks/park.yml", ROOT / "playbooks/site.yml"
OWN = {"gpuready_connection": {"context": "prod"}, "gpuready_cluster_id": "prod-x1"}
STRAY = {"gpu-clusters": {"hosts": {"prod": OWN}}}
TEMPLATE = {"gpuready_connection": {"context": "{{ context | default(omit) }}"}}
BLANK = ("-e", json.dumps({"gpuready_cluster_id": ""}))
SHARED = {"gpuready_output_dir": "out", "gpuready_timeout": "{{ 100 + inventory_hostname | length }}"}


def play(cluster, inventory, *arguments):
    """Return the run, and the requests that it sent to the kubeconfig's current cluster."""
    (cluster.folder / "hosts.yml").write_text(yaml.safe_dump(inventory))
    before = len(cluster.lab.plane.audit())
    run = cluster.ansible("-i", "hosts.yml", *arguments)
    return run, [each for each in cluster.lab.plane.audit()[before:] if "platform-engineer" in each["user"]["username"]]


def refused_unsent(cluster, inventory, arguments, *words):
    run, sent = play(cluster, inventory, *arguments)
    run.refused("host-not-in-group", "Host prod", "Put the host in the group gpu_clusters", *words)
    assert sent == []


def test_a_host_in_a_misspelt_group_is_refused_before_any_request(start_cluster):
    cluster = openshift(start_cluster)
    refused_unsent(cluster, STRAY, [PARK], "group gpu-clusters", "gpuready_cluster_id, gpuready_connection")
    run, sent = play(cluster, {"all": {"vars": SHARED}, "web": {"hosts": {"web-1": None}}}, PARK)
    assert run.ids() == ["nothing-to-park"] and sent, run.output


@pytest.mark.slow
def test_other_inventories_that_would_reach_the_wrong_cluster(start_cluster):
    cluster = openshift(start_cluster)
    elsewhere = {"all": {"vars": {"gpuready_connection": {"context": "staging"}}}}
    for inventory, arguments, words in (
        ({**STRAY, "gpu_clusters": {"hosts": {}}}, [SITE], "group gpu-clusters"),
        (STRAY, [PARK, "--limit", "prod"], "group gpu-clusters"),
        ({"gpu_canaries": {"hosts": {"prod": OWN}}}, [PARK], "group gpu_canaries"),
        ({"all": {"hosts": {"prod": {"gpuready_cluster_id": "prod-x1"}}}}, [PARK, *BLANK], "in no group"),
        ({**elsewhere, **STRAY}, [PARK], "gpuready_connection"),
        ({"all": {"vars": TEMPLATE, "hosts": {"prod": {"context": "prod"}}}}, [PARK], "gpuready_connection"),
    ):
        refused_unsent(cluster, inventory, arguments, words)


@pytest.mark.slow
def test_inventories_and_playbooks_that_name_their_target_are_left_alone(start_cluster):
    cluster = openshift(start_cluster)
    for inventory, arguments in (({"gpu_clusters": {"hosts": {}}}, []), ({"web": {"hosts": {"a": None}}}, ["-l", "a"])):
        run, sent = play(cluster, inventory, PARK, *arguments)
        assert (run.failed, sent) == (False, []), run.output

    mine = {"mine": {"hosts": {"lab": {"gpuready_timeout": 100}}}}
    for target in ("mine", "localhost"):
        own = [{"hosts": target, "gather_facts": False, "roles": ["gpuready.cluster.park"]}]
        (cluster.folder / f"{target}.yml").write_text(yaml.safe_dump(own))
    found = {"ANSIBLE_COLLECTIONS_PATH": str(ROOT / "collections")}
    cluster.lab.env.update(found)
    for inventory, arguments in (
        (mine, ["mine.yml"]),
        (mine, ["localhost.yml"]),
        (mine, [PARK, "-e", "gpuready_timeout=90"]),
        ({"mine": {"hosts": {"localhost": {"gpuready_timeout": 100}}}}, [PARK]),
        ({**STRAY, "gpu_clusters": {"hosts": {"lab": None}}}, [PARK]),
    ):
        run, _ = play(cluster, inventory, *arguments)
        assert run.ids() == ["nothing-to-park"], run.output


@pytest.mark.slow
def test_a_blank_pool_means_the_only_pool_on_record(start_cluster):
    cluster = openshift(start_cluster)
    survey = {"gpuready_pool": "", "gpuready_pool_instance_type": "g6e.2xlarge", "gpuready_pool_replicas": 2}
    succeeded(cluster.run(pools(infer={}), roles=["machineset"]))

    succeeded(cluster.run(survey, roles=["machineset"]))
    assert (len(machines(cluster, "infer")), machines(cluster, "gpu")) == (2, [])
    cluster.run({"gpuready_pool_state": "absent"}, roles=["machineset"]).refused("set gpuready_pool to infer")

    succeeded(cluster.run(pools(train={"replicas": 0}), roles=["machineset"]))
    cluster.run(survey).refused("gpuready_pool", "the pools infer, train")
    succeeded(cluster.run(survey, "park", check=True))

    succeeded(cluster.run(pools(gpu={"replicas": 0}), roles=["machineset"]))
    succeeded(cluster.run({"gpuready_pool_replicas": 1}, roles=["machineset"]))
    assert [len(machines(cluster, name)) for name in ("gpu", "infer", "train")] == [1, 2, 0]
