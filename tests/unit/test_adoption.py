"""What is noted on an adopted object, and what it gets back."""

import json

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core import adoption
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.world import Run
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.kinds import CLUSTER_POLICY
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.objects import merged
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.secrets import Secrets
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.steps import Apply, Patch

from tests.unit.nvidia_support import found, pooled, world_of

A, B, C = ({"key": key} for key in "abc")
THEIRS = {"driver": {"version": "1", "env": [{"name": "KEY", "value": "their-s3cret"}]}, "gfd": {}, "list": [A]}


def policy(**metadata):
    return merged(CLUSTER_POLICY.new("theirs", spec=THEIRS), {"metadata": metadata})


def patched(live, spec):
    for step in adoption.patch(world_of(pooled()), CLUSTER_POLICY, live, {"spec": spec}):
        live = merged(live, step.patch)
    return live


def restored(live, **options):
    """Return the object after two passes of a teardown, and the findings of the second."""
    world = world_of(pooled())
    for _ in range(2):
        steps = list(adoption.restore(world, CLUSTER_POLICY, live, **options))
        for step in (step for step in steps if isinstance(step, Patch)):
            live = merged(live, step.patch)
    return live, found(steps)


CHANGES = [
    {"driver": {"version": "2"}},
    {"driver": {"version": "", "env": []}},
    {"mig": {"strategy": "mixed"}, "gfd": {"enabled": False}},
    {"migManager": {"config": {"name": "ours", "default": ""}}},
    {"list": [A, B]},
    {"list": [B]},
]


@pytest.mark.parametrize("first", CHANGES)
@pytest.mark.parametrize("second", [{}, THEIRS, *CHANGES])
def test_fields_go_back_when_they_are_left_out_and_at_teardown(first, second):
    live = patched(patched(policy(), first), second)
    assert live["spec"] == merged(THEIRS, second)
    assert list(adoption.patch(world_of(pooled()), CLUSTER_POLICY, live, {"spec": second})) == []
    live, findings = restored(live)
    assert (live["spec"], live["metadata"].get("annotations") or {}, findings) == (THEIRS, {}, {})


def test_what_somebody_changed_since_is_kept_and_reported():
    live = patched(policy(), {"driver": {"version": "2"}, "list": [A, B], "mig": {"strategy": "mixed"}})
    edits = {"driver": {"version": "3"}, "list": [A, B, C], "mig": {"more": True}}
    live, findings = restored(merged(live, {"spec": edits}))
    assert live["spec"] == merged(THEIRS, {**edits, "list": [A, C]})
    assert findings["not-restored"].message.endswith("changed them since: spec.driver.version.")


def test_a_part_that_may_not_be_written_is_reported():
    live = patched(policy(), {"driver": {"version": "2"}})
    after, findings = restored(live, unless="it is unmanaged")
    assert (after, "it is unmanaged: spec.driver.version" in findings["not-restored"].message) == (live, True)


@pytest.mark.parametrize(
    "metadata",
    [{"managedFields": [{"manager": "gpuready"}]}, {"annotations": {"gpuready/before": "[1"}}],
    ids=["first release", "damaged note"],
)
def test_without_a_note_every_field_is_still_applied_and_teardown_says_so(metadata):
    live = policy(**metadata)
    steps = list(adoption.apply(world_of(pooled()), CLUSTER_POLICY, live, {"spec": {"list": [A]}}, force=False))
    assert [step.obj["spec"] for step in steps if isinstance(step, Apply)] == [{"list": [A]}]
    after, findings = restored(live)
    assert (after["spec"], findings["earlier-value-unknown"].severity) == (THEIRS, "warning")


def test_an_object_that_has_the_wanted_values_is_not_written():
    assert list(adoption.apply(world_of(pooled()), CLUSTER_POLICY, policy(), {"spec": THEIRS}, force=False)) == []


def test_rendered_files_have_every_field_and_no_note():
    world = world_of(pooled(), run=Run("run", operation="render", preview=True))
    spec = {"list": [A], "mig": {"strategy": "mixed"}}
    (step,) = adoption.apply(world, CLUSTER_POLICY, policy(), {"spec": spec}, force=False)
    assert step.obj == CLUSTER_POLICY.new("theirs", spec=spec)


def test_secrets_in_the_note_are_masked():
    live = patched(policy(), {"driver": {"env": [{"name": "KEY", "value": "our-s3cret"}]}})
    assert json.dumps(live["metadata"]).count("s3cret") == 2
    assert "s3cret" not in json.dumps(Secrets().hide(live))


def test_a_field_is_removed_only_with_ownership_in_one_write_and_comes_back():
    fields, world = {"spec": {"driver": {"version": adoption.REMOVED, "image": "new"}}}, world_of(pooled())
    (refusal,) = adoption.apply(world, CLUSTER_POLICY, policy(), fields, force=False)
    assert refusal.id == "field-conflict"
    (write,) = adoption.apply(world, CLUSTER_POLICY, policy(), fields, force=True)
    live = merged(policy(), write.patch)
    assert live["spec"]["driver"].keys() == {"env", "image"}
    assert restored(live)[0]["spec"] == THEIRS


def test_a_patch_reads_removed_and_none_as_an_apply_does():
    spec = {"driver": {"version": adoption.REMOVED, "env": None}}
    live = patched(policy(), spec)
    assert live["spec"]["driver"].keys() == {"env"}
    assert restored(live)[0]["spec"] == THEIRS
    rendering = world_of(pooled(), run=Run("run", operation="render", preview=True))
    (step,) = adoption.patch(rendering, CLUSTER_POLICY, policy(), {"spec": spec})
    assert step.patch == {"spec": {"driver": {"version": None}}}
