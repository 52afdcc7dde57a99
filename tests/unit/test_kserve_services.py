"""What KServe adds to a service or decides for it, and the services that the previous release deployed."""

import json
from dataclasses import asdict

import pytest
from ansible.errors import AnsibleFilterError
from ansible.utils.display import Display
from ansible_collections.gpuready.cluster.plugins.filter.gpu_requests import gpu_requests
from ansible_collections.gpuready.cluster.plugins.filter.gpu_workload import gpu_workload
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.workloads import index, plan
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.workloads.deploy import Workloads
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.findings import skipped
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.snapshot import Listing
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.workloads import all_workloads

from tests.unit.nvidia_support import found, pooled, world_of
from tests.unit.test_kserve_canaries import with_canary
from tests.unit.test_workload_recipients import having, profile, profiled, refusal
from tests.workload_objects import GPU, asking, custom, runtime, service

SHARE = f"{GPU}.shared"
WHOLE = {"p": {"instance_type": "p5.48xlarge"}}
SHARED = {"p": WHOLE["p"] | {"time_slicing": {"replicas": 2, "rename": True}}}
SLICED = {"p": WHOLE["p"] | {"mig": "1g.10gb"}}
L4 = {"nodeSelector": {f"{GPU}.product": "NVIDIA-L4"}}
DRA, PRESET = "serving.kserve.io/exp-dra-device-class", "kserve-config-llm-template"
ZERO = {"resources": {"limits": {GPU: 0}, "requests": {GPU: 0}}}
BY_DATA = {"parallelism": {"data": 8, "dataLocal": 4}}


@pytest.fixture
def warnings(monkeypatch):
    said = []
    monkeypatch.setattr(Display(), "warning", said.append)
    return said


def main(count=0, **spec):
    return {"containers": [{"name": "main", **asking(count)}], **spec}


def llm(*bases, **spec):
    references = {"baseRefs": [{"name": name} for name in bases]} if bases else {}
    return having(custom("LLMInferenceService", spec | references), namespace="default")


def config(name, namespace, **spec):
    return having(custom("LLMInferenceServiceConfig", spec), name=name, namespace=namespace)


def model(name, **keys):
    return service({"runtime": None, "modelFormat": {"name": name}, **asking(1), **keys})


def world_with(definition, existing=(), pools=WHOLE, cluster=None, **keys):
    cluster = cluster or pooled()
    for obj in existing:
        cluster.objects[obj["kind"], str(obj["metadata"])] = obj
    return world_of(cluster, pools, workloads={"w": {"definition": definition, **keys}})


@pytest.mark.parametrize(
    "annotations",
    [{DRA: "gpu.nvidia.com"}, {DRA: "any", "serving.kserve.io/exp-dra-cel-selector": "device.driver == 'gpu.x.io'"}],
)
@pytest.mark.parametrize("function", [gpu_requests, lambda given: gpu_workload(given, pools=WHOLE)])
def test_a_managed_claim_for_gpus_is_refused_with_its_path(annotations, function):
    with pytest.raises(AnsibleFilterError, match=f"asks for GPUs at metadata.annotations.{DRA}"):
        function(having(llm(), annotations=annotations))


def test_another_managed_claim_is_let_through(warnings):
    assert gpu_requests(having(llm(), annotations={DRA: "rdma.example.com"})) == {}
    assert gpu_requests(having(service(asking(1)), annotations={DRA: "gpu.nvidia.com"})) == {GPU: 1}
    assert not warnings
    assert gpu_requests(having(llm(), annotations={DRA: "fast"})) == {}
    assert DRA in warnings[0]


def typed(server, image):
    given = runtime(0, containers=[{"name": "kserve-container", "image": image}])
    return [having(given, annotations={"serving.kserve.io/server-type": server}), service(asking(1))]


@pytest.mark.parametrize(
    ("manifest", "pools", "server"),
    [
        (model("huggingface"), SHARED, "huggingfaceserver"),
        (model("other", runtime="kserve-vllmserver"), SHARED, "vllmserver"),
        (custom("InferenceService", {"predictor": {"pytorch": asking(1)}}), SHARED, "torchserve"),
        (typed("vllmserver", "vllm:1-gpu"), SHARED, "vllmserver"),
        (typed("huggingfaceserver", "hf:1-gpu"), SHARED, None),
        (typed("vllmserver", "vllm@sha256:0"), SHARED, None),
        (typed("tritonserver", "triton:1"), SHARED, None),
        ([runtime(1), model("vLLM")], SHARED, None),
        (model("huggingface", runtimeVersion="1-gpu"), SHARED, None),
        (model("huggingface"), SLICED, None),
        (model("huggingface"), WHOLE, None),
    ],
)
def test_a_resource_that_kserve_does_not_know_may_get_the_cpu_build(manifest, pools, server, warnings):
    gpu_workload(manifest, pools=pools)
    assert [f"CPU build of {server}" in each for each in warnings] == ([True] if server else [])


def test_a_run_tells_of_the_cpu_build():
    findings = found(Workloads().check(world_with(model("huggingface"), pools=SHARED)))
    assert "runtimeVersion" in findings["check-skipped"].message


def multi_node():
    both = {"resources": {"limits": {GPU: 2}, "requests": {GPU: 2}}}
    workers = {"containers": [{"name": "worker-container", **both}], "tensorParallelSize": 4}
    return [
        runtime(0, containers=[{"name": "kserve-container", **both}], workerSpec=workers),
        service({}, workerSpec={}),
    ]


@pytest.mark.parametrize(("pools", "listed"), [(WHOLE, None), (SHARED, f'["{SHARE}"]')])
def test_a_multi_node_runtime_lists_its_renamed_resource(pools, listed, warnings):
    annotations = gpu_workload(multi_node(), pools=pools)[0]["spec"].get("annotations", {})
    assert annotations.get("serving.kserve.io/gpu-resource-types") == listed
    assert ["a pod for each GPU" in each for each in warnings] == ([True] if listed else [])


@pytest.mark.parametrize(
    ("manifest", "count"),
    [
        ([config("c", "kserve", template=main(2)), llm("c", replicas=2)], 4),
        ([config("c", "kserve", template=main(2)), config("c", "default", template=main(1)), llm("c")], 1),
        ([config(PRESET, "default", template=main(2)), llm(replicas=2)], 4),
        ([config(PRESET, "opendatahub", template=main(2)), config("c", "default", template=main(4)), llm("c")], 4),
        ([config("kserve-config-llm-prefill-template", "kserve", prefill={"template": main(2)}), llm(prefill={})], 2),
    ],
)
def test_presets_and_configs_in_kserves_namespace_apply(manifest, count):
    assert gpu_requests(manifest) == gpu_requests(gpu_workload(manifest, pools=WHOLE)) == {GPU: count}


def test_a_preset_for_another_shape_or_namespace_does_not_apply():
    assert gpu_requests([config(PRESET, "kserve", template=main(2)), llm(prefill={})]) == {}
    assert gpu_requests([config(PRESET, "other", template=main(2)), llm()]) == {}


@pytest.mark.parametrize(("name", "given"), [("c", llm("c")), (PRESET, llm())])
def test_a_run_reads_kserves_namespace(name, given):
    (planned,) = plan.plan(world_with(given, [config(name, "kserve", template=main(4))])).present
    assert (planned.objects[0][1]["spec"]["template"]["containers"][0]["resources"]["limits"]) == {GPU: 4}
    (fault,) = plan.plan(world_with(given, [config(name, "kserve", template=main(4, **L4))])).faults
    assert "NVIDIA-L4" in fault.message


def test_an_unedited_preset_changes_nothing():
    given = [config("c", "default", template=main(2)), llm("c")]
    plans = [plan.plan(world_with(given, each)) for each in ([], [config(PRESET, "kserve", template=main())])]
    assert plans[0].present[0].objects == plans[1].present[0].objects


def test_configs_are_read_in_the_served_version_and_unread_ones_are_named(monkeypatch):
    world = world_with(llm("c", "lost"), [config("c", "default", template=main(4))])
    load = world.cluster.load

    def limited(query):
        if query.kind.api_version == "serving.kserve.io/v1alpha1":
            return Listing(served=False)
        return Listing(gap=skipped("configs", "forbidden")) if query.namespace == "kserve" else load(query)

    monkeypatch.setattr(world.cluster, "load", limited)
    (planned,) = plan.plan(world).present
    assert planned.objects[0][1]["spec"]["template"]["containers"][0]["resources"]["limits"] == {GPU: 4}
    closed, lost = planned.unjudged
    assert "in kserve could not be listed" in closed and "spec.baseRefs[1].name (lost)" in lost


@pytest.mark.parametrize("pools", [WHOLE, SHARED, SLICED])
@pytest.mark.parametrize(
    "manifest",
    [
        [runtime(1), service({}), having(service(ZERO), name="y")],
        [runtime(0), service({}), having(service(ZERO), name="y")],
        [
            config("c", "default", template=main(1)),
            llm("c"),
            llm("c", template={"containers": [{"name": "main"} | ZERO]}),
        ],
    ],
)
def test_a_service_that_states_zero_gains_none(manifest, pools):
    assert sum(gpu_requests(gpu_workload(manifest, pools=pools)).values()) == 1


@pytest.mark.parametrize(
    "manifest", [[llm(worker=main(4), **BY_DATA)], [config("c", "default", worker=main(4), **BY_DATA), llm("c")]]
)
def test_the_leader_that_a_preset_adds_gets_the_workers_gpus(manifest):
    placed = gpu_workload(manifest, pools=WHOLE)
    assert (gpu_requests(manifest), gpu_requests(placed)) == ({GPU: 4}, {GPU: 8})
    assert placed[-1]["spec"]["template"]["nodeSelector"] == {"gpuready/pool": "p"}


@pytest.mark.parametrize(
    ("given", "stage"),
    [
        (llm(template=main(2), prefill={}), "prefill"),
        (llm(prefill={"template": main(2)}), "decode"),
        (llm(template=main(2), prefill={"template": {"containers": [{"name": "main"} | ZERO]}}), None),
        (llm(prefill={}), None),
    ],
)
def test_a_stage_that_is_left_without_gpus_is_named(given, stage, warnings):
    gpu_workload(given, pools=WHOLE)
    assert [f"no GPUs for {stage}" in each for each in warnings] == ([True] if stage else [])


def test_a_service_may_override_its_runtimes_selector():
    own = service({}, nodeSelector={f"{GPU}.product": "NVIDIA-H100-80GB-HBM3"})
    assert gpu_requests(gpu_workload([runtime(1, **L4), own], pools=WHOLE)) == {GPU: 1}
    assert "InferenceService y: no node" in refusal([runtime(1, **L4), own, having(service({}), name="y")])


def test_a_services_args_follow_its_runtimes():
    def pair(theirs, own):
        return [
            runtime(0, containers=[{"name": "kserve-container", "args": theirs, **asking(4)}]),
            service({"args": own}),
        ]

    assert gpu_requests(gpu_workload(pair(["-tp", "4"], ["--tensor-parallel-size=2"]), gpus=2, pools=WHOLE)) == {GPU: 2}
    assert "needs 4 GPUs" in refusal(pair(["-tp", "4"], ["--seed=1"]), gpus=2)
    assert "needs 4 GPUs" in refusal(pair(["-tp=1", "-pp=2"], ["-tp=2"]), gpus=2)


def test_a_limit_that_differs_from_the_request_that_a_profile_adds(warnings):
    given = [profile(), profiled(service(asking(4)))]
    with pytest.raises(AnsibleFilterError, match=r"limit of 4 .* adds a request of 2"):
        gpu_requests(given)
    assert gpu_requests(gpu_workload(given, pools=WHOLE)) == {GPU: 4}
    assert gpu_requests([profile(), profiled(service(asking(2)))]) == {GPU: 2}
    assert not warnings


# Each digest is the one that the previous release recorded for the workload.
DEPLOYED = [
    ([having(llm(), annotations={DRA: "gpu.nvidia.com"})], [], WHOLE, "2bf9a97dfba611f0"),
    ([llm("c")], [config("c", "kserve", template=main(4))], WHOLE, "b85037326ec77331"),
    ([llm()], [config(PRESET, "default", template=main(4, **L4))], WHOLE, "81bcdc5250bf7081"),
    ([llm(worker=main(4), **BY_DATA)], [], WHOLE, "aca34cf3d542bd5b"),
    ([runtime(1), service({}), having(service(ZERO), name="y")], [], SHARED, "3867a18d4df112e9"),
    (multi_node(), [], SHARED, "5732df75be4dd9df"),
    ([with_canary(0)], [], WHOLE, "9a69859d7c0be810"),
]


@pytest.mark.parametrize(("given", "existing", "pools", "digest"), DEPLOYED)
def test_what_the_previous_release_deployed_stays_until_it_is_edited(given, existing, pools, digest):
    world = world_with(given, existing, pools)
    earlier = plan._Rewriter(world, all_workloads(world.spec)[0], plan.Rules.PREVIOUS).planned(given)
    entry, cluster = index.Entry.of(earlier, []), pooled()
    assert entry.digest == digest
    cluster.add("v1", "ConfigMap", index.NAME, "gpuready", data={"w": json.dumps(asdict(entry))})
    existing = [*existing, *(obj for _, obj in earlier.objects)]

    def planned(manifest):
        return plan.plan(world_with(manifest, existing, pools, cluster)).present

    assert planned(given)[0].objects == earlier.objects
    specs = [obj["spec"] for _, obj in earlier.objects]
    edited = planned([having(obj, labels={"edited": "yes"}) for obj in given])
    assert specs not in [[obj["spec"] for _, obj in each.objects] for each in edited]


def test_a_deployed_service_that_is_now_counted_higher_is_refused_only_after_an_edit():
    given, cluster = service(asking(4), minReplicas=2), pooled(members=())
    given["spec"]["canary"] = [{"trafficPercent": 50, "predictor": {"name": "c", "model": {"storageUri": "s3://b"}}}]

    def severity(manifest):
        return found(Workloads().check(world_with(manifest, cluster=cluster)))["workloads-too-large"].severity

    assert severity(given) == "error"
    (planned,) = plan.plan(world_with(given, cluster=cluster)).present
    cluster.add("v1", "ConfigMap", index.NAME, "gpuready", data={"w": json.dumps(asdict(index.Entry.of(planned, [])))})
    assert (severity(given), severity(having(given, labels={"edited": "yes"}))) == ("warning", "error")


def test_the_previous_rules_list_only_the_gpu_resource():
    key, resources = "serving.kserve.io/gpu-resource-types", {"resources": {"limits": {GPU: 1, "rdma/ib": 1}}}
    given = service(resources, workerSpec={"tensorParallelSize": 1, "pipelineParallelSize": 2})
    given = [having(given, annotations={key: '["rdma/ib"]'})]
    world = world_with(given, pools=SHARED)
    for rules, listed in ((plan.Rules.PREVIOUS, [SHARE]), (plan.Rules.CURRENT, [SHARE, "rdma/ib"])):
        ((_, placed),) = plan._Rewriter(world, all_workloads(world.spec)[0], rules).planned(given).objects
        assert json.loads(placed["metadata"]["annotations"][key]) == listed
    assert "annotations must be a mapping" in refusal([having(given[0], annotations=[])], pools=SHARED)
