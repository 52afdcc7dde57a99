"""What NFD makes of our rules for Intel's GPUs."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.intel import SCANNED
from ansible_collections.gpuready.cluster.plugins.plugin_utils.vendors.intel.rules import FeatureRules

from lab.standins import nfd_rules
from tests.unit.waits import world_with, written


@pytest.mark.parametrize("platform", ["openshift", "kubernetes"])
def test_a_node_counts_as_scanned_only_once_its_worker_has_reported(platform):
    world = world_with([], platform, pools={"p": {"node_selector": "a=b", "intel": {}}})
    (applied,) = written(FeatureRules().steps(world))
    rules = applied["spec"]["rules"]
    assert nfd_rules.labels(rules, {}) == {}
    no_gpu = {"kernel.version": {"major": "6", "minor": "8"}, "pci.device": []}
    assert nfd_rules.labels(rules, no_gpu) == {SCANNED: "true"}
