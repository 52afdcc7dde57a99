"""Describes GPU nodes that are in no pool as pools with a `node_selector`."""

import itertools
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from ...health.parts import INSTANCE_TYPE
from ...model.labels import ACCELERATOR, GPU, POOL
from ...model.node_pools import POOL_LABELS, node_pool_of
from ...model.objects import Obj, grouped, is_deleting, labels_of, matches, name_of
from ...model.text import counted, some
from ...spec.pools import MOST_POOLS
from ..marks import NodeMarks
from ..nodes import LAYOUT_LABELS, lasting_taints
from .draft import Draft

_HOSTNAME = "kubernetes.io/hostname"
_SET_BY_SOFTWARE = re.compile(
    r"[^/]*(kubernetes\.io|k8s\.io|openshift\.io|nvidia\.com|intel\.com|google\.com|gke\.io|aws\.com|amazonaws\.com"
    r"|azure\.com|karpenter\.sh|k8s\.aws|gpuready)/"
)
_ROLE = "node-role.kubernetes.io/"
_ABOUT_GPUS = re.compile("pool|gpu|accel", re.I)
_FOLLOW_LAYOUT = (f"{GPU}.product", f"{GPU}.count", *LAYOUT_LABELS)


def unpooled(draft: Draft, has_gpus: Callable[[Obj], bool]) -> list[Obj]:
    """Return the nodes with such GPUs that no pool of the draft has."""
    world = draft.world()
    pooled = {name_of(node) for pool in world.spec.pools for node in world.live(pool).nodes}
    adopted = {name for pool in world.spec.pools for name in pool.adopt}  # a machine that is going is in no pool
    left = [node for name, node in world.nodes.items() if name not in pooled and not is_deleting(node)]
    left = [node for node in left if has_gpus(node) and node_pool_of(node) not in adopted]
    if labelled := [name_of(node) for node in left if POOL in labels_of(node)]:
        draft.gaps.append(f"the nodes {some(labelled)}, which have the label {POOL} and are in no pool on record")
    return [node for node in left if POOL not in labels_of(node)]


def add_pools(
    draft: Draft, nodes: Sequence[Obj], setup_of: Callable[[Obj], Hashable], describe: Callable[[Obj], tuple[str, Obj]]
) -> None:
    """Add a pool for each group of like nodes.

    `setup_of` gives what must be the same within a pool, or None for a node that does not show it yet.
    `describe` gives the GPU's name and the pool's settings, from one of its nodes.
    """
    everyone = list(draft.given.nodes.values())
    for group in _groups(nodes, setup_of):
        selector = _selector(group, everyone)
        parts = [(group, selector)] if selector else [([node], _selector([node], everyone)) for node in group]
        if not all(each for _, each in parts) or len(draft.pools) + len(parts) > MOST_POOLS:
            names = some(map(name_of, group))
            draft.gaps.append(f"the nodes {names}, which no label tells from the others. Label them, and export again")
            continue
        for members, each in parts:
            _add(draft, members, each, *describe(members[0]))


def _groups(nodes: Iterable[Obj], setup_of: Callable[[Obj], Hashable]) -> Iterator[list[Obj]]:
    """Yield the nodes in groups. One that does not show its setup joins the largest group of its machine type."""

    def origin(node: Obj) -> tuple[str | None, ...]:
        return tuple(map(labels_of(node).get, (*POOL_LABELS, INSTANCE_TYPE, ACCELERATOR)))

    for alike in grouped(nodes, origin).values():
        by_setup = grouped(alike, setup_of)
        unknown = by_setup.pop(None, [])
        largest, *others = sorted(by_setup.values(), key=len, reverse=True) or [[]]
        yield from (largest + unknown, *others)


def _preference(key: str) -> int | None:
    """Return how good a label is to select by, from 0 for the best; None if it must not be used.

    The best are those that new nodes of the same kind get too, and that no change of MIG or sharing rewrites.
    """
    is_users = key.startswith(_ROLE) or not _SET_BY_SOFTWARE.match(key)
    ranks = (
        key in POOL_LABELS,
        key == ACCELERATOR,
        is_users and bool(_ABOUT_GPUS.search(key)),
        key == INSTANCE_TYPE,
        is_users and not key.startswith(_ROLE),
        key in _FOLLOW_LAYOUT,
        key == _HOSTNAME,
    )
    return ranks.index(True) if any(ranks) else None


def _selector(group: Sequence[Obj], everyone: Sequence[Obj]) -> dict[str, str]:
    """Return few labels that these nodes have, and no other node has all of; none if there are no such labels."""
    members = set(map(name_of, group))
    others = [labels_of(node) for node in everyone if name_of(node) not in members]
    ranked = ((_preference(key), key, value) for key, value in labels_of(group[0]).items())
    usable = [(key, value) for _, key, value in sorted(each for each in ranked if each[0] is not None)]
    shared = {key: value for key, value in usable if all(labels_of(node).get(key) == value for node in group)}

    def is_exact(selector: dict[str, str]) -> bool:
        return bool(selector) and not any(matches(labels, selector) for labels in others)

    if not is_exact(shared):
        return {}
    for key in reversed(list(shared)):
        if is_exact(fewer := {each: value for each, value in shared.items() if each != key}):
            shared = fewer
    return shared


def _new_name(draft: Draft, selector: dict[str, str], gpu: str) -> str:
    named = (value for key, value in selector.items() if key in POOL_LABELS or "pool" in key.lower())
    stem = re.sub("[^a-z0-9]+", "-", (next(named, "") or gpu).lower()).strip("-")
    stem = (stem if stem[:1].isalpha() else f"gpu-{stem}")[:36].strip("-")
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in draft.pools)


def _add(draft: Draft, nodes: Sequence[Obj], selector: dict[str, str], gpu: str, settings: Obj) -> None:
    """The pool names the taints that all its nodes have, so that its workloads tolerate them."""
    name = _new_name(draft, selector, gpu)
    draft.add_pool(name, settings, NodeMarks())
    draft.pools[name]["node_selector"] = selector  # a label's value may be empty
    taints = [taint for taint in lasting_taints(nodes[0]) if all(taint in lasting_taints(node) for node in nodes)]
    accelerator = labels_of(nodes[0]).get(ACCELERATOR) or draft.live(name).accelerator
    draft.marks[name] = NodeMarks({ACCELERATOR: accelerator}, taints)
    note = f"{counted(len(nodes), 'node')} now: {some(map(name_of, nodes), 3)}."
    if _HOSTNAME in selector:
        note += " No other label selects it, so no new node joins this pool."
    elif selector.keys() & _FOLLOW_LAYOUT:
        note += " Select by a label of your own before you change its MIG layout or sharing, which rewrites these."
    draft.notes["pools", name] = note
