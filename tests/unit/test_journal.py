"""What one task leaves for the next."""

from dataclasses import dataclass, field

from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine.journal import Journal
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.findings import warning


@dataclass
class Seen:
    names: list[str] = field(default_factory=list)


def handed_on(journal, folder):
    journal.save(folder / "journal")
    return Journal.open(folder / "journal", journal.target, journal.description)


def test_a_memo_outlasts_a_task_that_does_not_read_it(tmp_path):
    journal = Journal("target", "description")
    journal.memo.of(Seen).names.append("gpu-0")
    assert handed_on(handed_on(journal, tmp_path), tmp_path).memo.of(Seen) == Seen(["gpu-0"])


def test_findings_come_back_as_they_were(tmp_path):
    journal, finding = Journal("target", "description"), warning("id", "Node a", "Down.", nodes=("a",), unproven=True)
    journal.note("verify", [finding])
    assert handed_on(journal, tmp_path).all_findings() == [finding]
