"""Runs each part of the recovery, and words the warning."""

from collections.abc import Callable, Iterable

from ..catalog import RECOVERIES
from ..core.platform import NODES
from ..core.recovery.draft import Draft
from ..core.world import World
from ..features.workloads import index
from ..model.findings import Finding, Unknown, warning
from ..model.kinds import CONFIG_MAP
from ..model.objects import ref
from ..model.text import some
from ..spec import record
from ..spec.record import Record
from ..spec.schema import schema

_NEVER_RECOVERED = (
    "operators' version pins, approval and chart sources, the settings of Kueue, JobSet and Intel's operator, and "
    "gpuready_unmanaged, gpuready_take_ownership, gpuready_min_workers, gpuready_monitoring and gpuready_workloads"
)


def fill(draft: Draft, parts: Iterable[tuple[str, Callable[[Draft], None]]]) -> None:
    """Add each part to a draft. One that cannot be read is noted as a gap."""
    for subject, add in parts:
        try:
            add(draft)
        except Unknown as gap:
            draft.gaps.append(f"{subject} ({gap.findings[0].object} cannot be read)")


def rebuilt(given: World) -> Record:
    """Return a record of what the cluster holds of ours, with a warning; an empty one if it holds nothing."""
    if NODES not in given.platform.traits:
        return Record()
    draft = Draft(given)
    fill(draft, RECOVERIES)
    if not draft.settings:
        return Record()
    faults: list[Finding] = []
    settings = schema().parse(draft.settings, (), faults)
    draft.gaps += (f"{fault.object} (the live value is not valid in an inventory)" for fault in faults)
    declared = given.spec.declared.get("pools", {})
    if unsized := sorted(name for name in draft.parked if not {"replicas", "autoscale"} & set(declared.get(name, ()))):
        draft.gaps.append(f"the size that {some(unsized)} had before it was parked")
    if given.platform.stored(given.cluster, index.NAME) is None:
        draft.gaps.append("the list of workloads, if there were any (teardown leaves those that no run lists again)")
    return Record(settings, frozenset(draft.parked), _warning(draft))


def _warning(draft: Draft) -> Finding:
    subject = ref(CONFIG_MAP.new(record.NAME, draft.given.platform.home))
    found = [f"pool {name}" for name in sorted(draft.pools)]
    found += (f"gpuready_{name}" for name in sorted(draft.settings) if name != "pools" and draft.settings[name])
    message = f"The record {subject} is missing, so it is rebuilt from the cluster: {some(found)}. "
    if draft.parked:
        message += f"An empty pool counts as parked, unless its replicas are 0: {some(sorted(draft.parked))}. "
    message += f"Not recovered: {'; '.join([*draft.gaps, _NEVER_RECOVERED])}."
    next_step = "Run site.yml with the full inventory, first with --check. What that inventory sets is recorded again."
    return warning("record-lost", subject, message, next_step)
