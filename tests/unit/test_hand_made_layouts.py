"""Somebody else's MIG and sharing entries: which settings they come to, and that a pool which agrees keeps them."""

import pytest
import yaml
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.recovery.draft import Draft
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.labels import GPU, MIG_CONFIG, PLUGIN_CONFIG
from ansible_collections.gpuready.cluster.plugins.plugin_utils.vendors.nvidia import layout, layout_recovery

from tests.unit.nvidia_support import SELECTED, pooled, world_of
from tests.unit.saved_cluster import NS

HALVES = {"devices": "all", "mig-enabled": True, "mig-devices": {"3g.20gb": 2}}
FOUR = {"name": GPU, "replicas": 4}


def with_entries(mig=None, sharing=None, label="theirs", default=""):
    cluster = pooled(members=("gpu-0", "gpu-1"))
    spec, labels = {"mig": {"strategy": "mixed"}}, {}
    if mig:
        labels[MIG_CONFIG] = mig if isinstance(mig, str) else "theirs"
    if isinstance(mig, list):
        text = yaml.safe_dump({"version": "v1", "mig-configs": {"theirs": mig}})
        cluster.add("v1", "ConfigMap", "slices", NS, data={"config.yaml": text})
        spec["migManager"] = {"config": {"name": "slices"}}
    if sharing is not None:
        cluster.add("v1", "ConfigMap", "shares", NS, data={"theirs": yaml.safe_dump({"sharing": sharing})})
        spec["devicePlugin"] = {"config": {"name": "shares", "default": default}}
        labels[PLUGIN_CONFIG] = label
    cluster.edit("ClusterPolicy", "policy", spec=spec)
    for node in ("gpu-0", "gpu-1"):
        cluster.edit("Node", node, labels)
    return cluster


def exported(cluster):
    draft = Draft(world_of(cluster, {}), {"pools": {"p": dict(SELECTED["p"])}})
    layout_recovery.export(draft)
    return {key: value for key, value in draft.pools["p"].items() if key != "node_selector"}, draft.gaps


def changes(cluster, settings):
    """The labels that a run would change on the pool's nodes, and the ConfigMaps that it would write."""
    world = world_of(cluster, {"p": SELECTED["p"] | settings})
    (live,) = world.pools_of("nvidia")
    labels = {key for node in live.nodes for key in layout.differing(node, layout.target(live, node))}
    return labels, {layout.mig_map(world), layout.plugin_map(world)} - {""}


@pytest.mark.parametrize(
    ("made", "settings"),
    [
        ({"mig": "all-1g.5gb"}, {"mig": {"1g.5gb": 7}}),
        ({"mig": "all-balanced"}, {"mig": {"3g.20gb": 1, "2g.10gb": 1, "1g.5gb": 2}}),
        ({"mig": [HALVES]}, {"mig": {"3g.20gb": 2}}),
        (
            {"mig": [HALVES | {"devices": [0, 1]}, {"devices": [2, 3, 4, 5, 6, 7], "mig-enabled": False}]},
            {"mig": [{"devices": [0, 1], "layout": {"3g.20gb": 2}}]},
        ),
        (
            {"mig": [HALVES | {"device-filter": "0x20B010DE"}, HALVES | {"mig-devices": {"3g.40gb": 2}}]},
            {"mig": {"3g.20gb": 2}},
        ),
        ({"sharing": {"timeSlicing": {"resources": [FOUR]}}}, {"time_slicing": {"replicas": 4}}),
        (
            {"sharing": {"timeSlicing": {"resources": [FOUR]}}, "label": None, "default": "theirs"},
            {"time_slicing": {"replicas": 4}},
        ),
        (
            {"sharing": {"mps": {"renameByDefault": True, "resources": [{"name": "gpu", "replicas": 2}]}}},
            {"mps": {"replicas": 2, "rename": True}},
        ),
        (
            {"mig": [HALVES], "sharing": {"timeSlicing": {"resources": [FOUR | {"name": "nvidia.com/mig-3g.20gb"}]}}},
            {"mig": {"3g.20gb": 2}, "time_slicing": {"replicas": 4}},
        ),
        ({"mig": [HALVES], "sharing": {}}, {"mig": {"3g.20gb": 2}, "time_slicing": False}),
    ],
)
def test_exported_settings_leave_the_entries_in_place(made, settings):
    cluster = with_entries(**made)
    assert exported(cluster) == (settings, [])
    assert changes(cluster, settings) == (set(), set())


@pytest.mark.parametrize(
    "made",
    [
        {"mig": "no-such-entry"},
        {"mig": [HALVES | {"devices": [0]}]},
        {"mig": [HALVES | {"mig-devices": {}}]},
        {"mig": ["nonsense"]},
        {"sharing": {"timeSlicing": {"resources": [FOUR | {"devices": ["0"]}]}}},
        {"sharing": {"timeSlicing": {"resources": "nonsense"}}},
        {"sharing": {}, "label": "no-such-entry"},
    ],
)
def test_an_entry_that_no_setting_says_is_listed_and_kept(made):
    cluster = with_entries(**made)
    settings, (gap,) = exported(cluster)
    assert (settings, "pool p" in gap, changes(cluster, settings)) == ({}, True, (set(), set()))


def test_nodes_that_differ_are_listed():
    cluster = with_entries("all-1g.5gb")
    cluster.edit("Node", "gpu-1", {MIG_CONFIG: "all-3g.20gb"})
    settings, (gap,) = exported(cluster)
    assert (settings, "all-1g.5gb, all-3g.20gb" in gap) == ({}, True)


def test_a_pool_that_asks_for_something_else_gets_entries_of_its_own():
    cluster = with_entries([HALVES], {"timeSlicing": {"resources": [FOUR]}})
    assert changes(cluster, {"mig": {"1g.5gb": 7}, "time_slicing": 4}) == (
        {MIG_CONFIG, PLUGIN_CONFIG},
        {"gpuready-mig-parted-config", "shares"},
    )
