from types import SimpleNamespace

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine import progress
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.modes import MODES
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.steps import Waiting


@pytest.mark.parametrize(("operation", "shown_at"), [("converge", 0), ("teardown", 3)])
def test_a_wait_is_shown_once_and_a_teardowns_only_if_it_lasts(monkeypatch, operation, shown_at):
    clock, shown = SimpleNamespace(now=0), []
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    journal = SimpleNamespace(mode=MODES[operation])
    report = progress.Progress(SimpleNamespace(journal=journal, say=lambda *lines: shown.append(clock.now)))
    for clock.now in (0, 1, 3, 10):
        report.show([Waiting("Namespace a", "it is being deleted")], [])
    assert shown == [shown_at]
