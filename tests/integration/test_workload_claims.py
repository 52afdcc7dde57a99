"""DRA claims that a workload names and the cluster defines."""

import pytest

from tests.gdc_support import container, pod

DRA = "resource.k8s.io/v1"


@pytest.mark.slow
def test_a_claim_with_a_neutral_name_is_judged_by_what_the_cluster_defines(start_cluster):
    cluster = start_cluster("kubernetes")
    api = cluster.lab.api
    claiming = pod(container(), resourceClaims=[{"name": "big", "resourceClaimTemplateName": "big"}])
    variables = {
        "gpuready_pools": {"l4": {"node_selector": "pool=l4"}},
        "gpuready_workloads": {"job": {"definition": claiming}},
    }

    def checked():
        return cluster.run(variables, roles=["workloads"], check=True)

    undefined = checked()
    assert not undefined.failed and "cannot be told from GPUs" in undefined.output, undefined.output

    devices = {"requests": [{"name": "one", "exactly": {"deviceClassName": "fast"}}]}
    named = {"apiVersion": DRA, "metadata": {"name": "big", "namespace": "default"}}
    api.create({**named, "kind": "ResourceClaimTemplate", "spec": {"spec": {"devices": devices}}})

    def selecting(driver):
        return {"spec": {"selectors": [{"cel": {"expression": f"device.driver == '{driver}'"}}]}}

    fast = api.create({"apiVersion": DRA, "kind": "DeviceClass", "metadata": {"name": "fast"}, **selecting("dra.cpu")})
    of_cpus = checked()
    assert not of_cpus.failed and "cannot be told from GPUs" not in of_cpus.output, of_cpus.output

    api.patch(fast, selecting("gpu.nvidia.com"))
    checked().refused("spec.resourceClaims[0].resourceClaimTemplateName")
