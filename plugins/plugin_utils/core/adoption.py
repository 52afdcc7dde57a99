"""Changes to somebody else's objects. Each write notes what it replaces, so that it can be put back.

A field goes back when the inventory stops setting it, and at teardown. One that somebody has changed since is theirs.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from ..model.earlier import BEFORE, Earlier, Path, difference, leaves, tree
from ..model.findings import Finding, error, info, warning
from ..model.kinds import Kind
from ..model.labels import MANAGER
from ..model.objects import Obj, annotations_of, dig, digest, merged, name_of, namespace_of, ref
from ..model.steps import Apply, Patch, Step
from ..model.text import some

if TYPE_CHECKING:
    from .world import World

UNKNOWN = "earlier-value-unknown"
NOT_RESTORED = "not-restored"
REMOVED = object()  # among the fields given to `apply` or `patch`: one that the object must not have


def as_found(live: Obj) -> Obj:
    """Return an object as it would be without our changes."""
    return Earlier.on(live).as_found()


def is_changed(live: Obj, *path: str) -> bool:
    """Return whether a field of an adopted object has a change of ours."""
    return path in Earlier.on(live).in_force()


def add_labels(world: "World", kind: Kind, live: Obj, labels: dict[str, str]) -> Iterator[Step]:
    """Give an adopted object more labels. Those that we gave it earlier stay until teardown."""
    earlier = Earlier.on(live)
    given = tree({path: earlier.written[path] for path in earlier.in_force()})
    return apply(world, kind, live, merged(given, {"metadata": {"labels": labels}}), force=False)


def unmanaged(world: "World", part: str) -> str:
    """Return why a part may not be written; nothing if it may."""
    return "" if world.manages(part) else f"{part} is in gpuready_unmanaged"


def used_unchanged(live: Obj, next_step: str = "", evidence: str = "") -> Finding:
    return info("adopted", ref(live), f"{ref(live)} already exists, and is used unchanged.", next_step, evidence)


def apply(world: "World", kind: Kind, live: Obj, fields: Obj, force: bool, prune: bool = False) -> Iterator[Step]:
    """Apply `fields` to an adopted object, and put back those that an earlier run set and this one leaves out.

    Without `force`, a field of another manager is a reported conflict. Fields that release 0.1.0 set are dropped once
    they are left out, since their earlier values are unknown; the last of them only with `prune`.
    """
    wanted = _by_path(fields)
    blank = kind.new(name_of(live), namespace_of(live))
    removing = [path for path, value in wanted.items() if value is None and dig(live, *path) is not None]
    if world.run.mode.writes_files:
        if wanted:
            yield Patch(kind, live, tree(wanted)) if removing else Apply(kind, merged(blank, tree(wanted)), force)
        return
    if removing:
        # An apply cannot remove another manager's field, and the other fields must change in the same write.
        yield from _patch(kind, live, wanted) if force else [_not_ours_to_remove(live, removing)]
        return
    earlier = Earlier.on(live, _has_our_manager(live))
    changed, released = _sorted_out(earlier, wanted)
    # A released field stays in the apply until the patch has taken it over, or it would be dropped in between.
    noted = changed | {path: earlier.written[path] for path in released}
    applied = wanted | noted if earlier.incomplete else noted
    if earlier.incomplete:
        yield info(UNKNOWN, ref(live), *_unknown(live))
    if applied or BEFORE in annotations_of(live) or (prune and earlier.incomplete):
        obj = merged(blank, tree(applied))
        if note := earlier.annotation(noted):
            obj = _with_note(obj, note)
        only_note = not earlier.incomplete and all(dig(live, *path) == value for path, value in changed.items())
        yield Apply(kind, obj, force, guarded=True, routine=only_note)
    if released:
        yield Patch(kind, live, difference(live, earlier.without(released)))


def patch(world: "World", kind: Kind, live: Obj, fields: Obj) -> Iterator[Step]:
    """Like `apply`, for fields that are shared with their owner: no other manager's claim stops it."""
    wanted = _by_path(fields)
    if world.run.mode.writes_files:
        yield Patch(kind, live, tree(wanted))
    else:
        yield from _patch(kind, live, wanted)


def _by_path(fields: Obj) -> dict[Path, Any]:
    """Return a caller's fields as this module and the note hold them, where only None means removal.

    Callers say REMOVED, because `merged` drops None as they build their fields. A None of theirs is a field left out.
    """
    return {path: None if value is REMOVED else value for path, value in leaves(fields)}


def _not_ours_to_remove(live: Obj, paths: Iterable[Path]) -> Finding:
    message = f"{ref(live)} has {some('.'.join(path) for path in paths)}, which the inventory removes."
    next_step = "Change it where it is managed, or list the part in gpuready_take_ownership."
    return error("field-conflict", ref(live), message, next_step)


def _patch(kind: Kind, live: Obj, wanted: dict[Path, Any]) -> Iterator[Step]:
    earlier = Earlier.on(live)
    changed, released = _sorted_out(earlier, wanted)
    edits = difference(live, merged(earlier.without(released), tree(changed)))
    note = earlier.annotation(changed)
    if edits or note != annotations_of(live).get(BEFORE):
        yield Patch(kind, live, _with_note(edits, note), routine=not edits)


@dataclass
class _Restoring:
    done: list[str] = field(default_factory=list)  # the objects that this run has put back
    findings: dict[str, dict[str, Obj]] = field(default_factory=dict)  # by source and digest


def restore(
    world: "World",
    kind: Kind,
    live: Obj,
    unless: str = "",
    staying: Mapping[Path, str] | None = None,
    patched: bool = False,
) -> Iterator[Step]:
    """Put back every field that we changed in an adopted object, and report each that is not put back.

    `unless` is a reason to write nothing, and `staying` has reasons to leave single fields. `patched` says that
    release 0.1.0 may have patched the object, which its field managers do not show for certain.
    """
    done = world.run.memo.of(_Restoring).done
    earlier = Earlier.on(live, ref(live) not in done and (patched or _has_our_manager(live)))
    ours = earlier.in_force()
    reasons = dict.fromkeys(earlier.overtaken(), "somebody has changed them since")
    reasons |= {path: reason for path in ours if (reason := unless or (staying or {}).get(path))}
    findings = list(_not_restored(live, reasons))
    if earlier.incomplete:
        findings.append(warning(UNKNOWN, ref(live), *_unknown(live)))
    yield from reported(world, ref(live), findings)
    if BEFORE in annotations_of(live) and not unless:
        if not world.run.preview:
            world.run.memo.of(_Restoring).done = sorted({*done, ref(live)})
        edits = difference(live, earlier.without(path for path in ours if path not in reasons))
        yield Patch(kind, live, _with_note(edits, None), routine=not edits)


def reported(world: "World", source: str, findings: Iterable[Finding]) -> list[Finding]:
    """Return these findings and the source's earlier ones of this run, whose evidence a write has since removed."""
    if world.run.preview:
        return list(findings)
    kept = world.run.memo.of(_Restoring).findings
    if new := {digest(asdict(each)): asdict(each) for each in findings}:
        kept[source] = kept.get(source, {}) | new
    return [Finding.from_json(each) for each in kept.get(source, {}).values()]


def _has_our_manager(live: Obj) -> bool:
    return any(entry.get("manager") == MANAGER for entry in dig(live, "metadata", "managedFields", default=()))


def _sorted_out(earlier: Earlier, wanted: dict[Path, Any]) -> tuple[dict[Path, Any], list[Path]]:
    """Return the wanted fields that differ from what the object had, and the fields to put back."""
    found = earlier.as_found()
    changed = {path: value for path, value in wanted.items() if dig(found, *path) != value}
    return changed, [path for path in earlier.in_force() if path not in changed]


def _with_note(edits: Obj, text: str | None) -> Obj:
    metadata = edits.get("metadata") or {}
    annotations = {**(metadata.get("annotations") or {}), BEFORE: text}
    return {**edits, "metadata": {**metadata, "annotations": annotations}}


def _unknown(live: Obj) -> tuple[str, str]:
    message = (
        f"{ref(live)} may have fields that gpuready changed with no note of their earlier values, as release 0.1.0 "
        "did. Those cannot be put back."
    )
    hint = " A pinned version sets installPlanApproval to Manual." if live["kind"] == "Subscription" else ""
    return message, f"Compare it with your own copy; its managedFields list the fields under {MANAGER}.{hint}"


def _not_restored(live: Obj, reasons: Mapping[Path, str]) -> Iterator[Finding]:
    for reason in dict.fromkeys(reasons.values()):
        fields = some((".".join(path) for path in reasons if reasons[path] == reason), 20)
        message = f"These fields of {ref(live)} do not get their earlier values back, because {reason}: {fields}."
        yield warning(NOT_RESTORED, ref(live), message, "Check them, and set them by hand if need be.")
