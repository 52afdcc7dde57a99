"""A secret that only the cluster still holds reaches no output."""

import pytest

from tests.harness import ROOT
from tests.integration.day2_support import openshift, succeeded

KEY = "nvapi-Zq7planted9X"


@pytest.mark.slow
def test_a_teardown_diff_hides_a_key_that_the_inventory_no_longer_has(start_cluster):
    cluster = openshift(start_cluster)
    given = {"gpuready_cluster_policy": {"driver": {"env": [{"name": "NGC_API_KEY", "value": KEY}]}}}
    succeeded(cluster.run(given, roles=["nfd", "gpu_operator", "cluster_policy"]))
    assert KEY in str(cluster.get("v1", "ConfigMap", "gpuready-record", "gpuready")["data"])

    planned = succeeded(cluster.ansible(ROOT / "playbooks/teardown.yml", "--check", "--diff", "-vvv"))
    for subject in ("ConfigMap gpuready/gpuready-record", "ClusterPolicy gpu-cluster-policy"):
        assert f"--- before: {subject}" in planned.output
    files = [path.read_text() for path in cluster.folder.glob("out/*/report.*")]
    assert "NGC_API_KEY" in planned.output and files
    assert "planted" not in planned.output + "".join(files)
