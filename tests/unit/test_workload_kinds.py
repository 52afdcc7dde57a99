"""KServe's, Kubeflow Trainer's and KubeRay's kinds in the filters, and GPU requests that nothing accounts for."""

import json
import re

import pytest
import yaml
from ansible.errors import AnsibleFilterError
from ansible.utils.display import Display
from ansible_collections.gpuready.cluster.plugins.filter import mig_layout
from ansible_collections.gpuready.cluster.plugins.filter.gpu_requests import gpu_requests
from ansible_collections.gpuready.cluster.plugins.filter.gpu_workload import gpu_workload
from ansible_collections.gpuready.cluster.plugins.filter.quota_check import quota_check

from tests.harness import ROOT
from tests.workload_objects import GPU, asking, custom, ray, runtime, service, train_job, training_runtime

SHARED = f"{GPU}.shared"
POOLS = {"p": {"instance_type": "p5.48xlarge"}}
RENAMED = {"p": {**POOLS["p"], "time_slicing": {"replicas": 2, "rename": True}}}
PLACED = {
    "nodeSelector": {"gpuready/pool": "p"},
    "tolerations": [{"key": GPU, "operator": "Exists", "effect": "NoSchedule"}],
}
RENAMED_GPUS = ("nvidia.com/A100", "nvidia.com/GA102GL_A10", "nvidia.com/NVIDIA_A10-12Q", "tencent.com/vcuda-core")
CASES = ROOT.parent / "shared" / "cases" / "files"


def claiming(*templates):
    claims = [{"name": name, "resourceClaimTemplateName": name} for name in templates]
    return {"kind": "Pod", "metadata": {"name": "x"}, "spec": {"containers": [{"name": "c"}], "resourceClaims": claims}}


def both(count, name=GPU):
    return {"requests": {name: count}, "limits": {name: count}}


def main(count):
    return {"containers": [{"name": "main", **asking(count)}]}


def llm(**spec):
    return custom("LLMInferenceService", spec)


def multi_node(head, worker, **sizes):
    workers = {"containers": [{"name": "worker-container", "resources": both(worker)}]} if worker else {}
    return service({"resources": both(head)} if head else {}, workerSpec={**workers, **sizes})


CHARGES = [
    (service(asking(2), minReplicas=3, maxReplicas=9), 6),
    (service(asking(2), minReplicas=0), 2),
    (custom("InferenceService", {"predictor": {"pytorch": asking(1)}, "explainer": {"art": asking(2)}}), 3),
    (custom("InferenceService", {"predictor": main(1), "transformer": {**main(1), "minReplicas": 2}}), 3),
    ([runtime(4), service(asking(1))], 1),
    ([runtime(4), service({}, minReplicas=2)], 8),
    ([runtime(4), service({"runtime": None, "modelFormat": {"name": "vLLM"}})], 4),
    (multi_node(0, 0, tensorParallelSize=2, pipelineParallelSize=3), 6),
    (multi_node(4, 4, tensorParallelSize=4, pipelineParallelSize=2), 8),
    (multi_node(2, 0, tensorParallelSize=2, pipelineParallelSize=2), 4),
    (multi_node(8, 8, tensorParallelSize=2), 2),
    (llm(replicas=2, template=main(1), prefill={"replicas": 3, "template": main(2)}), 8),
    (llm(replicas=2, parallelism={"data": 16, "dataLocal": 4}, template=main(4), worker=main(4)), 32),
    (llm(parallelism={"pipeline": 3}, worker=main(2)), 6),
    ([custom("LLMInferenceServiceConfig", {"template": main(2)}), llm(replicas=3, baseRefs=[{"name": "x"}])], 6),
    (train_job(2, numNodes=3), 6),
    (train_job(2, "deepspeed-distributed", numNodes=3), 6),
    ([training_runtime(4, numNodes=2), train_job(0)], 8),
    ([training_runtime(4, numNodes=2), train_job(1, numNodes=5)], 5),
    (ray(2, replicas=3, numOfHosts=2), 12),
    (ray(1, minReplicas=2, maxReplicas=9), 2),
    (custom("RayJob", {"rayClusterSpec": ray(1, replicas=9, maxReplicas=4)["spec"]}), 4),
    (custom("RayService", {"rayClusterConfig": ray(1, replicas=1)["spec"]}), 1),
]


@pytest.mark.parametrize(("manifest", "count"), CHARGES)
def test_the_request_that_counts_is_charged_before_and_after_it_is_rewritten(manifest, count):
    assert gpu_requests(manifest) == {GPU: count}
    assert quota_check(manifest, {GPU: count - 1})["over"] == {GPU: 1}
    assert gpu_requests(gpu_workload(manifest, pools=POOLS)) == {GPU: count}
    placed = gpu_workload(manifest, pools=RENAMED)
    assert gpu_requests(placed) == {SHARED: count}
    assert f'"{GPU}":' not in json.dumps(placed)
    assert gpu_workload(placed, pools=RENAMED) == placed


def test_a_service_that_asks_wins_and_its_runtime_gets_nothing():
    given = [runtime(0, tolerations=[{"key": "own"}]), service(asking(1))]
    kept, placed = gpu_workload(given, gpus=2, pools=POOLS)
    assert kept == given[0]
    assert placed["spec"]["predictor"] == {
        "model": {"runtime": "x", "resources": both(2)},
        "nodeSelector": PLACED["nodeSelector"],
        "tolerations": [{"key": "own"}, *PLACED["tolerations"]],
    }
    assert gpu_workload(given, gpus=2, pools=POOLS, container="kserve-container") == [kept, placed]


def test_a_service_that_asks_for_none_inherits_unless_its_own_tolerations_would_win():
    placed, kept = gpu_workload([runtime(0), service({})], pools=POOLS)
    assert (placed["spec"]["containers"][0]["resources"], kept) == (both(1), service({}))
    _, own = gpu_workload([runtime(1), service({}, tolerations=[])], pools=POOLS)
    assert own["spec"]["predictor"] == {"model": {"runtime": "x"}, **PLACED}


def test_only_the_predictor_gets_a_gpu_unasked():
    containers = {"containers": [{"name": "kserve-container"}]}
    given = custom("InferenceService", {"predictor": {"sklearn": {}}, "transformer": containers})
    assert gpu_workload(given, pools=POOLS)["spec"] == {
        "predictor": {"sklearn": {"resources": both(1)}, **PLACED},
        "transformer": containers,
    }
    chosen = gpu_workload(given, pools=POOLS, container="transformer")["spec"]
    assert (chosen["predictor"], chosen["transformer"]["containers"][0]["resources"]) == ({"sklearn": {}}, both(1))


def test_a_multi_node_service_is_placed_whole_and_told_of_the_resources_name():
    placed = gpu_workload(multi_node(0, 0, pipelineParallelSize=2), pools=RENAMED)
    assert placed["metadata"]["annotations"] == {"serving.kserve.io/gpu-resource-types": f'["{SHARED}"]'}
    assert placed["spec"]["predictor"]["workerSpec"].items() >= PLACED.items()


def test_a_multi_node_service_keeps_the_other_resources_that_it_lists():
    given, key = multi_node(0, 0, pipelineParallelSize=2), "serving.kserve.io/gpu-resource-types"
    given["metadata"]["annotations"] = {key: '["rdma/ib", "nvidia.com/mig-1g.5gb"]'}
    given["spec"]["predictor"]["model"]["resources"] = {"limits": {"rdma/ib": 1}}
    assert gpu_workload(given, pools=RENAMED)["metadata"]["annotations"] == {key: f'["{SHARED}", "rdma/ib"]'}


def test_a_model_server_gets_the_gpus_of_its_parallelism():
    placed = gpu_workload(llm(parallelism={"tensor": 4}), pools=POOLS)
    assert placed["spec"]["template"] == {"containers": [{"name": "main", "resources": both(4)}], **PLACED}


@pytest.mark.parametrize(
    ("field", "entry"),
    [
        ("podTemplateOverrides", {"targetJobs": [{"name": "node"}], "spec": PLACED}),
        ("podSpecOverrides", {"targetJobs": [{"name": "node"}], **PLACED}),
    ],
)
def test_a_train_job_is_placed_in_the_field_that_it_uses(field, entry):
    given = train_job(1)
    given["spec"][field] = []
    placed = gpu_workload(given, gpus=4, pools=POOLS)
    assert placed["spec"] == {**given["spec"], "trainer": {"resourcesPerNode": both(4)}, field: [entry]}
    assert gpu_workload(placed, pools=POOLS) == placed


def test_an_mpi_launcher_that_trains_is_placed_too():
    (patch,) = gpu_workload(train_job(1, "mlx-distributed"), pools=POOLS)["spec"]["runtimePatches"]
    jobs = patch["trainingRuntimeSpec"]["template"]["spec"]["replicatedJobs"]
    assert jobs == [
        {"name": name, "template": {"spec": {"template": {"spec": PLACED}}}} for name in ("launcher", "node")
    ]


@pytest.mark.parametrize(
    ("asked", "told", "arguments", "expected"),
    [
        (1, {"num-gpus": "1"}, {"gpus": 4}, {"num-gpus": "4"}),
        (1, {"num-gpus": "8"}, {}, {"num-gpus": "8"}),
        (1, {"num-gpus": "0"}, {"gpus": 4}, {"num-gpus": "0"}),
        (0, {"num-gpus": "2"}, {}, {"num-gpus": "2"}),
        (1, {}, {"gpus": 4}, {}),
        (1, {}, {"pools": RENAMED}, {"num-gpus": "1"}),
    ],
)
def test_ray_is_told_what_its_pod_holds(asked, told, arguments, expected):
    placed = gpu_workload(ray(asked, replicas=1, rayStartParams=told), **{"pools": POOLS, **arguments})
    assert placed["spec"]["workerGroupSpecs"][0]["rayStartParams"] == expected
    assert sum(gpu_requests(placed).values()) == arguments.get("gpus", asked or 2)
    assert placed["spec"]["headGroupSpec"] == ray(0)["spec"]["headGroupSpec"]


@pytest.mark.parametrize(
    ("stray", "path"),
    [
        ({"kind": "NIMService", "spec": asking(1)}, f"spec.resources.limits.{GPU}"),
        ({"kind": "SparkApplication", "spec": {"executor": {"gpu": {"quantity": 1}}}}, "spec.executor.gpu.quantity"),
        ({"kind": "InferenceService", "apiVersion": "x.dev/v1", "spec": {"resources": {"gpu": 1}}}, "resources.gpu"),
        ({"kind": "ResourceClaim", "spec": {"requests": [{"deviceClassName": "gpu.nvidia.com"}]}}, "requests[0]"),
        (service({"resources": both(1, "amd.com/gpu")}), "spec.predictor.model.resources.requests.amd.com/gpu"),
        (llm(router={"scheduler": {"template": main(1)}}), "spec.router.scheduler.template.containers[0].resources"),
        ({"kind": "ResourceClaim", "spec": {"requests": [{"deviceClassName": "gpu.example.com"}]}}, "requests[0]"),
        (claiming("single-h100"), "spec.resourceClaims[0].resourceClaimTemplateName"),
        ({**claiming("disk"), "metadata": {"annotations": {"gpu-memory": "2000"}}}, "metadata.annotations.gpu-memory"),
        *((service({"resources": both(1, name)}), f"requests.{name}") for name in RENAMED_GPUS),
        ({"kind": "HelmChart", "spec": {"valuesContent": f"limits:\n  {GPU}: 2\n"}}, "spec.valuesContent"),
        ({"kind": "Model", "spec": {"resourceProfile": "nvidia-gpu-l4:2"}}, "spec.resourceProfile"),
    ],
)
def test_a_request_that_nothing_accounts_for_is_refused_with_its_path(stray, path):
    for attempt in (gpu_requests, lambda given: gpu_workload(given, pools=POOLS)):
        with pytest.raises(AnsibleFilterError, match=re.escape(path)):
            attempt([ray(1), stray])


def test_network_devices_beside_a_gpu_are_no_gpu_requests():
    pod = claiming("gpu-imex-channel", "gpu-rdma", "migration")
    names = (GPU, *(f"nvidia.com/{name}" for name in ("rdma_shared_device_a", "mlnxnics", "rail0", "p0", "hostdev")))
    pod["spec"]["containers"][0]["resources"] = {"limits": dict.fromkeys(names, 1)}
    assert gpu_requests(gpu_workload(pod, pools=POOLS)) == {GPU: 1}


def test_quotas_and_selectors_are_no_requests():
    quota = {"kind": "ResourceQuota", "spec": {"hard": {f"requests.{GPU}": 4}}}
    limits = {"kind": "LimitRange", "spec": {"limits": [{"max": {GPU: 1}}]}}
    assert gpu_requests([quota, limits, runtime(0), service({}, nodeSelector={f"{GPU}.present": "true"})]) == {}


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        (runtime(1), "together with the InferenceService that uses it"),
        (ray(0, rayStartParams={"num-gpus": "1"}), r"spec.workerGroupSpecs\[0\].rayStartParams"),
        (custom("InferenceService", {"predictor": ["x"]}), "predictor must be a mapping"),
        (service(asking(1), minReplicas="many"), "minReplicas must be a whole number"),
    ],
)
def test_what_cannot_be_charged_is_refused(manifest, words):
    with pytest.raises(AnsibleFilterError, match=words):
        gpu_requests(manifest)


@pytest.mark.parametrize(
    ("manifest", "gpus", "words"),
    [
        (llm(parallelism={"tensor": 4}), 2, "needs 4 GPUs in each pod"),
        (multi_node(0, 0, tensorParallelSize=2), 4, "KServe gives a pod 2 GPUs"),
        (train_job(9), None, "a node of p has 8"),
    ],
)
def test_a_count_that_cannot_hold_is_refused(manifest, gpus, words):
    with pytest.raises(AnsibleFilterError, match=words):
        gpu_workload(manifest, gpus=gpus, pools=POOLS)


def _damaged(value):
    """Yield copies of a value, each with one part replaced by something of another shape."""
    yield from (None, "x", ["x"], {}, [{}])
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, item in items:
        for other in _damaged(item):
            yield {**value, key: other} if isinstance(value, dict) else [*value[:key], other, *value[key + 1 :]]


@pytest.mark.parametrize("manifest", [CHARGES[index][0] for index in (3, 4, 8, 14, 18, 19)])
def test_a_damaged_manifest_gives_a_result_or_a_message(manifest):
    refused = 0
    for given in _damaged(manifest):
        for attempt in (gpu_requests, lambda each: gpu_workload(each, pools=POOLS)):
            try:
                attempt(given)
            except AnsibleFilterError:
                refused += 1
    assert refused


@pytest.mark.skipif(not CASES.exists(), reason="the shared cases are not beside this checkout")
@pytest.mark.parametrize(
    ("name", "before", "after"),
    [("inferenceservice", 2, 4), ("runtime-and-inferenceservice", 1, 4), ("trainjob", 4, 8), ("raycluster", 1, 4)],
)
def test_the_shared_cases(name, before, after):
    text = (CASES / f"{name}.yaml").read_text()
    placed = gpu_workload(text, gpus=4, pools=POOLS)
    assert (gpu_requests(text), gpu_requests(placed)) == ({GPU: before}, {GPU: after})
    assert yaml.safe_dump(placed).count("limits:") == 1


def holding(*limits, **container):
    containers = [{"name": f"c{n}", "resources": {"limits": each}, **container} for n, each in enumerate(limits)]
    return {"kind": "Pod", "spec": {"containers": containers}}


@pytest.mark.parametrize(
    ("stray", "path"),
    [
        ({"kind": "Workflow", "spec": {"podSpecPatch": json.dumps(main(1))}}, "spec.podSpecPatch"),
        ({"kind": "VirtualMachine", "spec": {"gpus": [{"deviceName": "nvidia.com/A10"}]}}, "gpus[0].deviceName"),
        (holding({"habana.ai/gaudi": 1}), "limits.habana.ai/gaudi"),
        (holding({"aliyun.com/gpu-mem": 1}), "limits.aliyun.com/gpu-mem"),
    ],
)
def test_requests_in_other_forms_are_refused(stray, path):
    test_a_request_that_nothing_accounts_for_is_refused_with_its_path(stray, path)


@pytest.mark.parametrize(
    ("manifest", "gpus", "words"),
    [
        (holding({GPU: 8}, {GPU: 8}), None, "one pod asks for 16"),
        (holding({GPU: 1, f"{GPU}mem": 3000}), None, "only HAMi"),
        (service({**asking(4), "args": ["--tensor-parallel-size", "4"]}), 1, "size in args needs 4"),
        (custom("RayJob", {"entrypointNumGpus": 2, "rayClusterSpec": ray(2)["spec"]}), 1, "entrypointNumGpus needs 2"),
        (custom("RayService", {"serveConfigV2": "num_gpus: 4", "rayClusterConfig": ray(4)["spec"]}), 1, "needs 4"),
        *(
            ({"kind": "Pod", "spec": {**main(1), "nodeSelector": selector}}, None, "no node of the pool")
            for selector in (
                {f"{GPU}.product": "A100"},
                {f"{GPU}.product": "NVIDIA-H100-80GB-HBM3-MIG-1g.10gb"},
                {f"{GPU}.present": "false"},
                {"agentpool": "gpu"},
            )
        ),
    ],
)
def test_a_pod_that_could_not_run_is_refused(manifest, gpus, words):
    test_a_count_that_cannot_hold_is_refused(manifest, gpus, words)


def test_one_process_for_each_gpu_stays_so():
    assert gpu_workload(train_job(2, numProcPerNode=2), gpus=4, pools=POOLS)["spec"]["trainer"]["numProcPerNode"] == 4


def llm_over(config, count=0):
    return custom("LLMInferenceService", {"baseRefs": [{"name": config}], "template": main(count)})


def of_format(name):
    return service({"runtime": None, "modelFormat": {"name": name}})


@pytest.mark.parametrize(
    ("manifest", "path"),
    [
        (train_job(0, "torchtune-llama3.2-1b"), "spec.runtimeRef.name (torchtune-llama3.2-1b)"),
        (service({}), "spec.predictor.model.runtime (x)"),
        (of_format("nim"), "spec.predictor.model.modelFormat.name (nim)"),
        (llm_over("large"), "spec.baseRefs[0].name (large)"),
    ],
)
def test_gpus_that_are_left_to_a_missing_runtime_are_an_error(manifest, path):
    for count in (gpu_requests, lambda given: quota_check(given, {GPU: 8})):
        with pytest.raises(AnsibleFilterError, match=re.escape(path)):
            count(manifest)


@pytest.mark.parametrize(
    ("manifest", "requested"),
    [
        (train_job(0, "torch-distributed"), {}),
        (service({"runtime": "kserve-sklearnserver"}), {}),
        (of_format("sklearn"), {}),
        (service({"resources": {"limits": {GPU: 0}}}), {}),
        ([training_runtime(0), train_job(0)], {}),
        (train_job(2, numNodes=2), {GPU: 4}),
        (llm_over("kserve-config-llm-tracing", 1), {GPU: 1}),
    ],
)
def test_a_runtime_that_cannot_change_the_count_need_not_be_given(manifest, requested):
    verdict = quota_check(manifest, {GPU: 4})
    assert (verdict["fits"], verdict["requested"], "uncounted" in verdict) == (True, requested, False)


@pytest.mark.parametrize(
    ("manifest", "named"),
    [
        (train_job(1), "TrainJob x: spec.runtimeRef.name (x)"),
        (llm_over("wide", 1), "LLMInferenceService x: spec.baseRefs[0].name (wide)"),
    ],
)
def test_nothing_fits_while_a_missing_runtime_may_add_pods(manifest, named):
    verdict = quota_check(manifest, {GPU: 8})
    assert (verdict["fits"], verdict["requested"], verdict["uncounted"]) == (False, {GPU: 1}, [named])


@pytest.mark.parametrize(("leader", "count"), [({}, 12), ({"leaderTemplate": {"spec": main(0)}}, 8)])
def test_a_leader_worker_set_is_charged_for_each_group(leader, count):
    group = {"size": 3, "workerTemplate": {"spec": main(2)}, **leader}
    spec = {"replicas": 2, "leaderWorkerTemplate": group}
    given = {"apiVersion": "leaderworkerset.x-k8s.io/v1", "kind": "LeaderWorkerSet", "spec": spec}
    assert gpu_requests(given) == {GPU: count}
    assert gpu_requests(gpu_workload(given, pools=RENAMED)) == {SHARED: count}


@pytest.mark.parametrize("model", [{"resources": both(0)}, {"runtime": None, "modelFormat": {"name": "sklearn"}}])
def test_an_ordinary_pod_beside_a_service_for_cpus_gets_the_gpu(model):
    placed, kept = gpu_workload([{"kind": "Pod", "spec": main(0)}, service(model)], pools=POOLS)
    assert (gpu_requests(placed), kept) == ({GPU: 1}, service(model))


@pytest.mark.parametrize(
    ("layout", "gpu", "words"),
    [("all-balanced", "NVIDIA-H20-4e", "nearest is H20-3e\\."), ({"kind": "ConfigMap"}, "H20", "Got a ConfigMap")],
)
def test_a_mig_filter_says_what_to_pass(layout, gpu, words):
    with pytest.raises(AnsibleFilterError, match=words):
        mig_layout.FilterModule().filters()["mig_layout"](layout, gpu)


def claim(name, device_class, kind="ResourceClaimTemplate", form="exactly", **more):
    asked = {"deviceClassName": device_class, **more}
    forms = {"exactly": {"exactly": asked}, "firstAvailable": {"firstAvailable": [asked]}, "v1beta1": asked}
    spec = {"devices": {"requests": [forms[form]]}}
    return {"kind": kind, "metadata": {"name": name}, "spec": spec if kind == "ResourceClaim" else {"spec": spec}}


def of_driver(driver):
    return {"selectors": [{"cel": {"expression": f"device.driver == '{driver}'"}}]}


def device_class(name, spec):
    return {"kind": "DeviceClass", "metadata": {"name": name}, "spec": spec}


@pytest.mark.parametrize(
    "defined",
    [
        *([claim("big", "gpu.nvidia.com", form=form)] for form in ("exactly", "firstAvailable", "v1beta1")),
        [claim("big", "fast"), device_class("fast", of_driver("gpu.nvidia.com"))],
        [claim("big", "fast"), device_class("fast", {"extendedResourceName": GPU})],
        [claim("big", "any", **of_driver("gpu.intel.com"))],
    ],
)
def test_a_claim_with_a_neutral_name_is_known_by_its_device_class(defined):
    for attempt in (gpu_requests, lambda given: quota_check(given, {GPU: 1}), lambda g: gpu_workload(g, pools=POOLS)):
        with pytest.raises(AnsibleFilterError, match=re.escape("spec.resourceClaims[0].resourceClaimTemplateName")):
            attempt([claiming("big"), *defined])


@pytest.mark.parametrize(
    ("name", "defined"),
    [
        ("big", []),
        ("big", [claim("big", "compute-domain-default-channel.nvidia.com")]),
        ("big", [{"kind": "ResourceClaimTemplate", "metadata": {"name": "big"}, "spec": {"spec": {"devices": 3}}}]),
        ("h100-link", [claim("h100-link", "dranet")]),
        ("big", [claim("big", "near-gpu"), device_class("near-gpu", of_driver("dra.net"))]),
        ("big", [device_class("big", of_driver("gpu.nvidia.com"))]),
    ],
)
def test_a_claim_that_nothing_shows_to_be_a_gpu_passes(name, defined):
    assert gpu_requests(gpu_workload([claiming(name), *defined], pools=POOLS)) == {GPU: 1}


@pytest.mark.parametrize(
    ("name", "defined", "warned"),
    [
        ("big", [], True),
        ("big", [claim("big", "fast")], True),
        ("big", [claim("big", "fast", **of_driver("dra.cpu"))], False),
        ("big", [claim("big", "fast"), device_class("fast", of_driver("dra.cpu"))], False),
        ("rdma", [], False),
    ],
)
def test_each_filter_warns_of_a_claim_that_it_cannot_judge(monkeypatch, name, defined, warned):
    said = []
    monkeypatch.setattr(Display, "warning", lambda _, message: said.append(message))
    for attempt in (gpu_requests, lambda given: quota_check(given, {GPU: 1}), lambda g: gpu_workload(g, pools=POOLS)):
        attempt([claiming(name), *defined])
    of_the_pod = [each.partition(":")[0] for each in said if "spec.resourceClaims[0].resourceClaimTemplateName" in each]
    assert of_the_pod == (["gpu_requests", "quota_check", "gpu_workload"] if warned else [])


@pytest.mark.parametrize(("kind", "namespace"), [("ResourceClaim", "team"), ("ResourceClaimTemplate", "other")])
def test_a_claim_of_another_kind_or_namespace_does_not_speak_for_a_pods(kind, namespace):
    pod, other = claiming("h100"), claim("h100", "dranet", kind)
    pod["metadata"]["namespace"], other["metadata"]["namespace"] = "team", namespace
    with pytest.raises(AnsibleFilterError, match="resourceClaimTemplateName"):
        gpu_requests([pod, other])
