"""When GKE's waits end early: for TCPX's DaemonSets, the NCCL test, node pools and GPU networks."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.world import Run
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.google import NETWORK, SUBNET
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.kinds import NODE
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.objects import merged
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.gke import tcpx
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.gke.foundation import Attachments
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.gke.pools import FailedAtStart, NodePools
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.gke.proof import NcclProof
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.gke.site import site
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.gke.tcpx_nodes import TcpxNodes

from tests.unit.nvidia_support import found
from tests.unit.saved_cluster import conditions
from tests.unit.waits import (
    BACKING_OFF,
    CREATING,
    JUST_CRASHED,
    LOADING,
    LONG_AGO,
    NO_WEBHOOK,
    PULLS,
    READY,
    errors,
    patiences,
    pod_in,
    reasons,
    stored,
    world_with,
    written,
)

STATUS = {"allocatable": {"nvidia.com/gpu": "8"}, **conditions("Ready", "True")}
NODES = [NODE.new(f"n{n}", "", {"gpuready/pool": "a3", **tcpx.NODE_LABEL}, spec={}, status=STATUS) for n in range(2)]


def gke(objects=(), spot=False, **more):
    pools = {"a3": {"instance_type": "a3-highgpu-8g", "replicas": 2, "spot": spot}}
    return world_with([*NODES, *objects], "gke", pools=pools, gke={"project": "my-project", "name": "prod"}, **more)


def installing(*states, **metadata):
    """Return the steps while the injector is ready, and the installer's init container is in these states."""
    injector, installer = written(TcpxNodes().steps(gke()), "DaemonSet")
    status = {"observedGeneration": 1, "updatedNumberScheduled": 2, "numberReady": 2}
    metadata |= installer["spec"]["template"]["metadata"]
    pods = [pod_in(state, f"installer-{n}", tcpx.NAMESPACE, True, **metadata) for n, state in enumerate(states)]
    daemons = stored(injector, status=status), stored(installer, status=status | {"numberReady": states.count(READY)})
    return list(TcpxNodes().steps(gke([*daemons, *pods])))


@pytest.mark.parametrize("state", [BACKING_OFF, JUST_CRASHED])
def test_a_crashing_installer_ends_the_wait_once_that_has_lasted(state):
    (crash,) = errors(installing(LOADING, state))
    assert (crash.id, crash.patience) == ("tcpx-crashing", "long")
    assert tcpx.INSTALLER in crash.object and "installer-1" in crash.next_step


@pytest.mark.parametrize(("state", "patience"), PULLS)
def test_an_installer_that_cannot_be_pulled_has_the_patience_of_the_cause(state, patience):
    assert patiences(installing(LOADING, state)) == {"tcpx-image-pull": patience}


def test_a_slow_or_departing_installer_is_waited_for():
    for steps in (installing(READY, CREATING), installing(READY, BACKING_OFF, deletionTimestamp=LONG_AGO)):
        assert not errors(steps) and "ready on 1 of 2 nodes" in reasons(steps)
    done = installing(READY, READY)
    assert not errors(done) and not reasons(done)


OVER_QUOTA = 'pods "gpuready-probe" is forbidden: exceeded quota: gpus'


def all_reduce(refusal, ranks=0, others=(), suspend=False):
    """Return the steps once the JobSet is there, with so many of its pods."""
    (job_set,) = written(NcclProof().steps(gke()), "JobSet")
    labels = {"jobset.sigs.k8s.io/jobset-name": job_set["metadata"]["name"]}
    pods = [pod_in(LOADING, f"rank-{n}", "default", labels=labels) for n in range(ranks)]
    return list(NcclProof().steps(gke([stored(job_set, spec={"suspend": suspend}), *pods, *others], refusal=refusal)))


@pytest.mark.parametrize("ranks", [0, 1])
def test_a_rank_that_admission_refuses_ends_the_wait(ranks):
    (refused,) = errors(all_reduce(lambda pod: OVER_QUOTA, ranks))
    assert (refused.id, refused.patience, refused.evidence) == ("nccl-refused", "short", OVER_QUOTA)


def test_admission_is_asked_about_the_pod_with_its_labels_and_annotations():
    def refusal(pod):
        annotations = pod["metadata"].get("annotations", {})
        return "extra NICs are not allowed" if "networking.gke.io/interfaces" in annotations else None

    assert patiences(all_reduce(refusal)) == {"nccl-refused": "short"}


@pytest.mark.parametrize(
    "said", [None, NO_WEBHOOK.format("policy.example.com"), 'User "me" cannot create resource "pods"']
)
def test_a_dry_run_that_shows_no_lasting_refusal_is_no_error(said):
    steps = all_reduce(lambda pod: said)
    assert not errors(steps) and "has not made its pods yet" in reasons(steps)


def test_quota_that_the_ranks_or_departing_pods_hold_is_no_refusal():
    leaving = pod_in(LOADING, "last-runs-rank", "default", deletionTimestamp=LONG_AGO)
    for steps in (all_reduce(lambda pod: OVER_QUOTA, 2), all_reduce(lambda pod: OVER_QUOTA, others=[leaving])):
        assert not errors(steps) and reasons(steps)


def test_a_test_that_kueue_ignores_ends_the_wait():
    assert patiences(all_reduce(lambda pod: None, suspend=True)) == {"queue-job-ignored": "long"}


SOLD_OUT = "ZONE_RESOURCE_POOL_EXHAUSTED: the zone does not have enough resources"


def pool_steps(running, said="", spot=False, **status):
    (pool,) = written(NodePools().steps(gke(spot=spot)))
    zones = {"us-central1-c": {"target": 2, "running": running, "error": said}}
    cloud = [stored(pool, status={"state": "RUNNING", "zones": zones, **status})]
    began_sound = Run("run")
    began_sound.memo.of(FailedAtStart).names = []
    return list(NodePools().steps(gke(spot=spot, cloud=cloud, run=began_sound)))


@pytest.mark.parametrize(("said", "id"), [(SOLD_OUT, "cloud-stock-out"), ("Quota 'GPUS' exceeded", "cloud-quota")])
def test_a_pool_whose_groups_keep_trying_gets_time_and_one_in_error_gets_none(said, id):
    assert patiences(pool_steps(1, said)) == {id: "long"}
    assert patiences(pool_steps(1, said, state="ERROR")) == {id: None}


def test_a_pool_that_is_slow_or_has_recovered_is_no_error():
    assert not errors(pool_steps(1))
    assert not errors(pool_steps(1, SOLD_OUT, operation="SET_NODE_POOL_SIZE"))
    assert not errors(pool_steps(2, SOLD_OUT))


def test_sold_out_spot_machines_are_a_warning():
    steps = pool_steps(1, SOLD_OUT, spot=True)
    assert not errors(steps) and found(steps)["spot-no-capacity"].unproven


def network_steps(reason, preview=False, **patch):
    """Return the steps while the first network's parameters are held up for this reason, and the rest are Ready."""
    cloud = [SUBNET.new(f"{vpc}-subnet", status={}) for vpc in site(gke()).gpu_networks]
    made = written(Attachments().steps(gke(cloud=cloud)), "GKENetworkParamSet", NETWORK.name)
    params, network, *rest = (stored(each, status=conditions("Ready", "True")) for each in made)
    if reason:
        params = merged(params, {"status": conditions("Ready", "False", reason, "no"), **patch})
        network = merged(network, {"status": conditions("ParamsReady", "False", "GNPParamsNotReady")})
    return list(Attachments().steps(gke([params, network, *rest], cloud=cloud, run=Run("run", preview=preview))))


@pytest.mark.parametrize(
    ("reason", "patience"),
    [("DeviceModeVPCAlreadyInUse", "short"), ("VPCNotFound", "long"), ("SubnetNotFound", "long"), ("Other", "long")],
)
def test_a_network_that_is_not_ready_has_the_patience_of_its_reason(reason, patience):
    (fault,) = errors(network_steps(reason))
    assert (fault.id, fault.object, fault.patience) == ("gke-network-not-ready", "GKENetworkParamSet vpc1", patience)
    assert not errors(network_steps(reason, preview=True))


def test_somebody_elses_network_is_only_waited_for_and_a_ready_one_is_done():
    theirs = network_steps("VPCNotFound", metadata={"labels": None})
    assert not errors(theirs) and "VPCNotFound" in reasons(theirs)
    ready = network_steps("")
    assert not errors(ready) and not reasons(ready)
