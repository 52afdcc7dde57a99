"""A canary's predictor, which KServe merges into a copy of the stable one."""

import pytest
from ansible_collections.gpuready.cluster.plugins.filter.gpu_requests import gpu_requests
from ansible_collections.gpuready.cluster.plugins.filter.gpu_workload import gpu_workload

GPU, SLICE = "nvidia.com/gpu", "nvidia.com/mig-1g.5gb"
POOLS = {"p": {"instance_type": "p4d.24xlarge", "mig": "all-balanced"}}


def model(gpus=0):
    resources = {"resources": {"limits": {GPU: gpus}}} if gpus else {}
    return {"modelFormat": {"name": "huggingface"}, **resources}


def with_canary(stable_gpus, percent=30, **canary):
    spec = {
        "predictor": {"minReplicas": 4, "model": model(stable_gpus)},
        "canary": [{"trafficPercent": percent, "predictor": {"name": "next", "model": model(), **canary}}],
    }
    kind = {"apiVersion": "serving.kserve.io/v1beta1", "kind": "InferenceService"}
    return {**kind, "metadata": {"name": "chat"}, "spec": spec}


@pytest.mark.parametrize(
    ("service", "gpus"),
    [
        (with_canary(1), 4 + 2),
        (with_canary(2, percent=0), 8),
        (with_canary(2, minReplicas=1), 8 + 2),
        (with_canary(1, model=model(4)), 4 + 8),
    ],
)
def test_a_canary_has_the_stable_predictors_gpus_and_its_share_of_the_replicas(service, gpus):
    assert gpu_requests(service) == {GPU: gpus}


@pytest.mark.parametrize("service", [with_canary(0), with_canary(1), with_canary(1, model=model(1))])
def test_a_canary_ends_with_the_pools_resource_alone(service):
    assert gpu_requests(gpu_workload(service, pools=POOLS, profile="1g.5gb")) == {SLICE: 6}


def test_a_canary_with_its_own_tolerations_gets_the_pools_too():
    placed = gpu_workload(with_canary(1, tolerations=[{"key": "spot"}]), pools=POOLS, profile="1g.5gb")
    assert {each["key"] for each in placed["spec"]["canary"][0]["predictor"]["tolerations"]} == {"spot", GPU}
