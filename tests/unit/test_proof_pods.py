"""The pods that the collection starts itself."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core import proof
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.teams.quota import manifests as quota
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.gke import nccl, tcpx

STACK = tcpx.Tcpx("v3.1.9", "v2.0.12", "example.com/tcpx", "injector", "pause", ("vpc1", "vpc2", "vpc3", "vpc4"))
SPECS = {
    "node": proof.pod("p", "home", "pool", "run", "node", "nvidia.com/gpu", proof.Workload("image", units=8))["spec"],
    "quota": quota.trial_pod("trial", {"metadata": {"name": "team"}}, {"nvidia.com/gpu": 8})["spec"],
    "nccl": nccl.with_cpu_and_memory(tcpx.equipped(STACK, nccl.rank_template(STACK, "nccl", "pool")))["spec"],
}


@pytest.mark.parametrize("name", SPECS)
def test_every_container_states_cpu_and_memory_beside_its_gpus(name):
    spec = SPECS[name]
    for container in (*spec.get("initContainers", ()), *spec["containers"]):
        assert set(container["resources"]["requests"]) == {"cpu", "memory"}
        assert set(container["resources"]["limits"]) - {"nvidia.com/gpu"} == {"cpu", "memory"}
    assert spec["containers"][0]["resources"]["limits"]["nvidia.com/gpu"] == "8"
