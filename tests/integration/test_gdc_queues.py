"""A team's queue on a standard GDC cluster, where Kueue's chart comes from a mirror."""

import pytest

from tests.gdc_support import air_gapped, gdc_section
from tests.integration.teams_support import hard


@pytest.mark.slow
def test_a_project_gets_a_queue_of_slices(start_cluster):
    delays = {"gdc-machine": 0, "gdc-gpu": 0}
    cluster = start_cluster("gdc-airgapped", delays=delays, kind="standard", mirrored=["registry.k8s.io"])
    variables = air_gapped(cluster, {"infer": {"instance_type": "a3-highgpu-1g-gdc", "mig": "mixed-3"}}) | {
        "gpuready_gdc": gdc_section(cluster, namespace="research"),
        "gpuready_teams": {"research": {"quota": {"infer": {"1g.12gb": 2}}, "queue": True}},
        "gpuready_chart_repository": cluster.lab.env["HELM_CHART_MIRROR"],
    }
    assert cluster.run(variables).verified().finding("queue-ready")["object"] == "team research"
    assert hard(cluster, "research")["nvidia.com/mig-1g.12gb-NVIDIA_H100_NVL"] == 2
    assert cluster.run(variables).verified().writes == []
