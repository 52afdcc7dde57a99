"""Settings that are passed through, given as the text of a YAML file."""

import pytest
import yaml
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec import cluster_policy, inventory, values

SPEC = {"driver": {"enabled": False}}
POLICY = {"apiVersion": "nvidia.com/v1", "kind": "ClusterPolicy", "metadata": {"name": "p"}, "spec": SPEC}


@pytest.mark.parametrize(
    "documents", [[SPEC], [POLICY], [{"kind": "List", "items": [POLICY]}], [{"kind": "NVIDIADriver"}, POLICY, None]]
)
@pytest.mark.parametrize("start", ["", "\ufeff# saved\n---\n"])
def test_a_cluster_policy_may_be_text(documents, start):
    assert cluster_policy.parse(start + yaml.safe_dump_all(documents).replace("\n", "\r\n")) == SPEC


def test_so_may_chart_values():
    assert values.mapping(yaml.safe_dump(SPEC)) == SPEC


@pytest.mark.parametrize(
    ("text", "words"),
    [("driver: {}\ndriver: {}", "line 2: the key driver is there twice"), ("policy.yaml", "Expected a mapping")],
)
def test_other_text_is_refused(text, words):
    (fault,) = inventory.parse({"gpuready_cluster_policy": text}).faults
    assert words in fault.message
