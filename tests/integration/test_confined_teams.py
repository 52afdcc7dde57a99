"""`confine: true`, against real admission."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.shares import is_placed
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.teams.quota import confinement

from lab.api import ApiError
from lab.objects import dig, new
from tests.harness import eventually
from tests.integration.day2_support import is_running, names, openshift, succeeded
from tests.integration.helm_support import forbidden, mirrored, start_as_documented
from tests.integration.teams_support import GPU, pod_spec

POOL = "gpuready/pool"
ADMISSION = "admissionregistration.k8s.io/v1"
POLICY, BINDING = (ADMISSION, "ValidatingAdmissionPolicy"), (ADMISSION, "ValidatingAdmissionPolicyBinding")
GATED = {"schedulingGates": [{"name": "kueue.x-k8s.io/admission"}]}
SMALL = {"cpu": "100m", "memory": "64Mi"}


def on(pool):
    return {"nodeSelector": {POOL: pool}}


def asking(limits, **spec):
    return {**pod_spec({**SMALL, **limits}), **spec}


def affinity(*terms):
    listed = [{"matchExpressions": [{"key": key, "operator": how, "values": values}]} for key, how, values in terms]
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": listed}}
    return {"affinity": {"nodeAffinity": required}}


def answer(api, team, spec):
    """What admission says of a pod; empty if it would let it in."""
    try:
        api.request("POST", f"/api/v1/namespaces/{team}/pods?dryRun=All", new("v1", "Pod", "trial", team, spec=spec))
    except ApiError as refused:
        return str(refused)
    return ""


@pytest.mark.slow
def test_a_team_with_shares_of_an_l4_gets_no_h100(start_cluster):
    cluster = openshift(start_cluster)
    api = cluster.lab.api
    pools = {"infer": {"instance_type": "g6.2xlarge", "time_slicing": 8}, "train": {"instance_type": "p5.48xlarge"}}

    def inventory(**team):
        return {"gpuready_pools": pools, "gpuready_teams": {"interns": {"quota": {"infer": 8}, "queue": True, **team}}}

    planned = succeeded(cluster.run(inventory(), check=True))
    assert "`confine: true`" in planned.finding("quota-shared-name")["next_step"]

    done = cluster.run(inventory(confine=True)).verified()
    assert "quota-shared-name" not in done.ids("warning")
    assert "must select one of its pools (infer)" in answer(api, "interns", asking({GPU: 8}, **on("train")))
    assert answer(api, "interns", asking({GPU: 8}, **on("infer"))) == ""
    assert cluster.run(inventory(confine=True)).verified().writes == []

    api.patch(api.get(*BINDING, "gpuready-interns"), {"spec": {"validationActions": ["Warn"]}})
    eventually(lambda: answer(api, "interns", asking({GPU: 8}, **on("train"))) == "")
    cluster.run(inventory(), "verify").refused("confine-not-enforced", "did not refuse a GPU pod")

    succeeded(cluster.run(inventory(confine=False), roles=["quota"]))
    assert api.items(*POLICY) == api.items(*BINDING) == []


def test_the_policy_closes_every_way_round_it_and_spares_other_pods(start_cluster):
    cluster = start_cluster("kubernetes", without=["kubelet"])
    api, own = cluster.lab.api, ["a", "b"]
    for team in ("red", "blue", "none"):
        api.create(new("v1", "Namespace", team))
        eventually(lambda team=team: not answer(api, team, asking({})))
    earlier = api.create(new("v1", "Pod", "earlier", "red", spec=asking({GPU: 1}, nodeName="a100-0")))
    for team, pools, queue in (("red", own, True), ("blue", own, False), ("none", [], True)):
        api.create(confinement.policy(team, pools, queue))
        api.create(confinement.binding(team))
    eventually(lambda: all(answer(api, team, asking({GPU: 1})) for team in ("red", "blue", "none")))

    placements = [
        (True, on("b")),
        (True, affinity((POOL, "In", own), (POOL, "In", ["a"]))),
        (True, on("a") | affinity(("zone", "In", ["x"]))),
        (False, {}),
        (False, on("c")),
        (False, on("")),
        (False, {"nodeSelector": {"pool": "a"}}),
        (False, {"affinity": {"nodeAffinity": {}}}),
        (False, affinity((POOL, "In", ["a", "c"]))),
        (False, affinity((POOL, "NotIn", own))),
        (False, affinity((POOL, "In", own), ("zone", "In", ["x"]))),
        (False, {"nodeName": "a100-0"}),
        (False, {"nodeName": "a100-0"} | on("a")),
        (False, {"schedulingGates": [{"name": "example.com/mine"}]}),
        (False, GATED | on("c")),
    ]
    for admitted, spec in placements:
        said = answer(api, "red", asking({GPU: 1}, **spec))
        assert "team red" in said if not admitted else said == "", (spec, said)
        assert is_placed(spec, own) == admitted, spec

    init = [{**pod_spec({GPU: 1})["containers"][0], "name": "init"}]
    with_gpus = [asking({name: 1}) for name in (f"{GPU}.shared", "nvidia.com/mig-1g.5gb", "gpu.intel.com/xe")]
    with_gpus += [asking({}, initContainers=init), asking({}, resourceClaims=[{"name": "a", "resourceClaimName": "a"}])]
    for spec in with_gpus:
        assert ("team red" in answer(api, "red", spec), answer(api, "red", spec | on("a"))) == (True, ""), spec
    bare = {"containers": [{"name": "main", "image": "example.com/web:1"}], "nodeName": "a100-0"}
    for spec in (
        bare,
        asking({GPU: 0}),
        asking({"nvidia.com/hostdev": 1}),
        asking({"gpu.intel.com/i915_monitoring": 1}),
    ):
        assert answer(api, "red", spec) == answer(api, "none", spec) == "", spec
    assert answer(api, "default", asking({GPU: 1})) == ""
    assert "team blue" in answer(api, "blue", asking({GPU: 1}, **GATED))
    assert "team none" in answer(api, "none", asking({GPU: 1}, **GATED))

    gated = api.create(new("v1", "Pod", "gated", "red", spec=asking({GPU: 1}, **GATED)))
    for pod in (earlier, gated):
        api.patch(pod, {"metadata": {"labels": {"a": "b"}, "finalizers": ["example.com/hold"]}})
        api.patch(pod, {"metadata": {"finalizers": None}})
    for selector in ({}, on("c")):
        with pytest.raises(ApiError, match="team red"):
            api.patch(gated, {"spec": {"schedulingGates": None, **selector}})
    api.patch(gated, {"spec": {"schedulingGates": None, **on("a")}})


@pytest.mark.slow
def test_queued_pods_and_workloads_run_and_the_policy_goes_with_its_team(start_cluster):
    cluster = start_as_documented(start_cluster, "kubernetes", ("gpuready-helm", "gpuready-teams"))
    api = cluster.lab.api
    pools = {name: {"node_selector": {"pool": name}} for name in ("a100", "l4")}
    teams = {"red": {"quota": {"l4": 2}, "queue": True}, "blue": {"quota": {"a100": 1}}, "idle": {}}
    variables = mirrored(cluster, {"gpuready_pools": pools, "gpuready_teams": teams})
    cluster.run(variables).verified()
    earlier = cluster.start_gpu_pod("earlier", "l4-0", namespace="blue")

    variables["gpuready_teams"] = {name: {**team, "confine": True} for name, team in teams.items()}
    serve = {"definition": new("v1", "Pod", "serve", "red", spec=asking({GPU: 1}))}
    cluster.run({**variables, "gpuready_workloads": {"serve": {**serve, "pool": "a100"}}}).refused("confined to: l4")
    cluster.run(variables, "verify").refused("confine-missing")
    confined = cluster.run({**variables, "gpuready_workloads": {"serve": {**serve, "pool": "l4"}}}).verified()
    assert "earlier" in confined.finding("pods-outside-pools")["message"] and is_running(cluster, earlier)
    api.delete(earlier)

    labels = {"labels": {"kueue.x-k8s.io/queue-name": "gpuready"}}
    queued = api.create(new("v1", "Pod", "queued", "red", labels, spec=asking({GPU: 1})))
    assert queued["spec"]["schedulingGates"] == GATED["schedulingGates"]
    assert eventually(lambda: dig(api.get("v1", "Pod", "queued", "red"), "spec", "nodeName")) == "l4-0"
    api.delete(queued)

    succeeded(cluster.run({**variables, "gpuready_teams": {"blue": {"state": "absent"}}}, roles=["quota"]))
    assert names(api.items(*POLICY)) == names(api.items(*BINDING)) == ["gpuready-idle", "gpuready-red"]
    succeeded(cluster.run({"gpuready_confirm": "lab", "gpuready_disruption": "drain"}, "teardown"))
    assert (api.items(*POLICY), api.items(*BINDING), forbidden(cluster)) == ([], [], set())
