"""Adds, resizes, replaces and removes node pools.

`nodePools` is one atomic list, and dropping an entry destroys its nodes. So the whole list is written back with only
our entries edited, in a patch that holds only for the version that was read.
"""

import itertools
from collections.abc import Iterable, Iterator

from ...core import consent, shrinks
from ...core.component import Component
from ...core.marks import taint_id
from ...core.nodes import in_scope
from ...core.proofs.failures import stop_if_failed
from ...core.states import node_state
from ...core.world import World
from ...model.compat import override
from ...model.findings import Finding, error, info, warning
from ...model.kinds import CONFIG_MAP
from ...model.objects import Obj, condition, dig, digest, labels_of, name_of
from ...model.report import NodeStatus
from ...model.steps import EDIT, Need, Patch, Step, Waiting
from ...model.text import counted, some
from ...spec import record
from ...spec.pools import Pool
from . import effects, entries, limits
from .entries import AIR_GAPPED, GDC_CLUSTER, NODE_POOL, Standing, count_of

NAME = "gdc_node_pool"
_COUNTERS = ("readyNodes", "reconcilingNodes", "stalledNodes", "unknownNodes")

_AWAITED = (NodeStatus.NOT_READY, NodeStatus.FAILED)  # a node that failed earlier is tested again


def _complaints(status: Obj) -> str:
    failing = (c for c in status.get("conditions") or () if (c["status"] == "True") == (c["type"] == "Stalled"))
    return "; ".join(f"{c['type']}: {c['message']}" for c in failing if c.get("message"))


class _Edit:
    """One pass's edit of the list, and what it waits for."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.entries = {entry["name"]: entry for entry in entries.entries(world)}
        self.steps: list[Step] = []  # before the write: an error among them stops it
        self.afterwards: list[Step] = []
        self.cordoned: set[str] = set()  # nodes that may still go

    def pool(self, pool: Pool) -> None:
        if pods := shrinks.kept_for(live := self.world.live(pool)):
            self.afterwards.append(shrinks.unfinished(pool, pods))
            self.cordoned.update(map(name_of, live.nodes if pool.parked else ()))
            return
        own = entries.own_entries(self.world, pool)
        names = {entry["name"] for entry in own}
        leaving = [n for n in entries.own_nodes(self.world, pool) if labels_of(n)[NODE_POOL] not in names]
        if leaving:
            self.cordoned.update(map(name_of, leaving))
            self.afterwards.append(Waiting(f"pool {pool.name}", f"{counted(len(leaving), 'node')} still to go"))
        if pool.absent:
            for entry in own:
                self._remove(pool, entry, "Removing it")
        elif pool.instance_type:
            standing = entries.standing(self.world, pool)
            if standing.serving:
                self._update(pool, standing, standing.serving)
            if standing.outdated:
                self._outdated(pool, standing)
            makes_way = self.world.spec.replace == "delete_first" and (standing.outdated or leaving)
            if not standing.serving and (self.world.run.preview or not makes_way):
                self._add(pool, standing.wanted, {*names, *(labels_of(node)[NODE_POOL] for node in leaving)})

    def _add(self, pool: Pool, wanted: Obj, in_use: set[str]) -> None:
        later = (f"{pool.name}-{digest([wanted['machineTypeName'], n], 6)}" for n in itertools.count())
        name = next(each for each in itertools.chain([pool.name], later) if each not in {*self.entries, *in_use})
        self.entries[name] = {**wanted, "name": name}

    def _may_shrink(self, pool: Pool, entry: Obj, change: str) -> bool:
        """Return whether an entry may shrink. GDC chooses which nodes go, so all must be free of GPU pods."""
        nodes = list(map(name_of, entries.nodes_of(self.world, entry)))
        self.cordoned.update(nodes)
        held = consent.vacate(self.world, NAME, nodes, f"pool {pool.name}", change)
        self.steps += held
        return not held or self.world.run.preview

    def _remove(self, pool: Pool, entry: Obj, change: str) -> None:
        if self._may_shrink(pool, entry, change):
            del self.entries[entry["name"]]

    def _resized(self, pool: Pool, entry: Obj) -> Obj:
        change = "Parking it" if pool.parked else "Shrinking it, where GDC picks the nodes that go,"
        if count_of(entry) > pool.least and not self._may_shrink(pool, entry, change):
            return entry
        return entry if count_of(entry) == pool.least else {**entry, "nodeCount": pool.least}

    def _update(self, pool: Pool, standing: Standing, entry: Obj) -> None:
        """Only the count of a node pool can be edited. The component `nodes` puts later labels and taints on nodes."""
        edited = self._resized(pool, entry)
        if entry is standing.current and (later := entries.added_marks(entry, standing.wanted)):
            message = f"GDC cannot add {some(later)} to the node pool {entry['name']}, so only its nodes are changed."
            next_step = "Run site.yml again after GDC replaces a node."
            self.afterwards.append(info("pool-marks-on-nodes", f"pool {pool.name}", message, next_step))
        self.entries[entry["name"]] = edited
        if edited == entry:
            self.afterwards += self._progress(pool, entry)

    def _progress(self, pool: Pool, entry: Obj) -> Iterator[Step]:
        """Yield the wait for an entry's nodes. Its status is trusted only once the counts add up to the wanted size."""
        world, size, subject = self.world, count_of(entry), f"pool {pool.name}"
        status, nodes = entries.status_of(world, entry), entries.nodes_of(world, entry)
        ready, stalled = status.get("readyNodes") or 0, status.get("stalledNodes") or 0
        if len(nodes) > size:
            self.cordoned.update(map(name_of, nodes))
            yield Waiting(subject, f"{counted(len(nodes) - size, 'node')} still to go")
        elif size and not (ready == len(nodes) == size and condition(status, "Ready", at=())):
            said, cluster = _complaints(status), entries.cluster_of(world)
            if stalled and sum(status.get(key) or 0 for key in _COUNTERS) == size and not world.run.preview:
                message = f"GDC's node pool {entry['name']} is stalled, on {stalled} of {counted(size, 'node')}."
                next_step = "Ask for fewer or other machines, or have the zone's operator free some. Then run again."
                yield error("pool-stalled", subject, message, next_step, said, patience="medium")
                return
            if dig(cluster, "status", "clusterState") == "Error":
                said = said or f"the Cluster is in error: {dig(cluster, 'status', 'errorStatus', default='')}"
            yield Waiting(subject, f"GDC has {ready} of {counted(size, 'node')} ready" + (f" ({said})" if said else ""))

    def _outdated(self, pool: Pool, standing: Standing) -> None:
        subject, old = f"pool {pool.name}", standing.outdated
        has = dict.fromkeys(each for entry in old for each in entries.differences(entry, standing.wanted))
        why = f"has {some(has)}, which cannot be edited" if has else "is left from an unfinished replacement"
        message = f"GDC's node pool {some(entry['name'] for entry in old)} {why}."
        if self.world.spec.replace == "never":
            next_step = "Set gpuready_replace to surge: a new node pool is added and proven, and then the old one goes."
            self.afterwards.append(warning("pool-stale", subject, message, next_step))
            if pool.most == 0:
                for entry in old:
                    if entry is not standing.serving:
                        self.entries[entry["name"]] = self._resized(pool, entry)
            return
        self.afterwards.append(info("pool-replaced", subject, f"{message} The run replaces it."))
        if self.world.spec.replace == "delete_first" or pool.most == 0 or self._is_proven(pool, standing):
            for entry in old:
                self._remove(pool, entry, "Replacing it")
        else:
            self._remove_later(subject, old)

    def _remove_later(self, subject: str, old: list[Obj]) -> None:
        """The old entries go once the new one is proven, but a refusal and the plan come before the new machines."""
        nodes = [name_of(node) for entry in old for node in entries.nodes_of(self.world, entry)]
        held = consent.clearance(self.world, nodes, subject, "Replacing it")
        self.steps += (step for step in held if isinstance(step, Finding))
        if self.world.run.preview:
            self.afterwards += (effect for entry in old for effect in effects.of_removing(self.world, entry))
            self.afterwards += consent.evictions(self.world, nodes, "its node pool is replaced")

    def _is_proven(self, pool: Pool, standing: Standing) -> bool:
        world, live = self.world, self.world.live(pool)
        if standing.current is None or len(live.nodes) != pool.least:
            return False
        if live.machine and live.machine.gpu is None:
            return not list(self._progress(pool, standing.current))
        for node in live.nodes:
            stop_if_failed(live, node)
        states = [state for node in live.nodes if (state := node_state(live, node)).status != NodeStatus.PROVEN]
        proving = "verify" in world.run.components and world.spec.verify.nodes != "none" and pool in world.spec.selected
        if states and proving and any(state.status in _AWAITED or not state.detail for state in states):
            self.afterwards.append(Waiting(f"pool {pool.name}", "its old node pool goes once the new one is proven"))
        elif states:
            message = f"The new node pool of pool {pool.name} is not proven, so the old one is kept."
            next_step = "Run site.yml with gpuready_replace while the new nodes have a GPU free."
            self.afterwards.append(warning("pool-stale", f"pool {pool.name}", message, next_step, unproven=True))
        return not states


def _permanent_taints(world: World) -> Iterator[Finding]:
    """Warn of the taints of each node pool that is about to be added."""
    for pool in world.spec.pools:
        if not pool.instance_type or not in_scope(world, pool):
            continue
        standing = entries.standing(world, pool)
        if not standing.serving and (taints := standing.wanted.get("taints")):
            message = (
                f"The node pool gets {some(map(taint_id, taints))}, and GDC can never take a taint off a node pool. "
                "Pods need a toleration to run there, and Google's GPU samples have none."
            )
            next_step = (
                "gpuready_workloads adds the tolerations. For a pool with no taint, set gpu_taint: false and "
                "no taints; once the node pool exists, that takes gpuready_replace."
            )
            yield warning("taint-permanent", f"pool {pool.name}", message, next_step)


class NodePools(Component):
    name = NAME
    roles = ("gdc_node_pool",)
    requires = frozenset({AIR_GAPPED})
    records = ("pools",)
    forecasts = staticmethod(limits.forecasts)

    @override
    def wanted(self, world: World) -> bool:
        return entries.is_configured(world)

    @override
    def needs(self, world: World) -> Iterable[Need]:
        return (Need(GDC_CLUSTER, EDIT, entries.home_of(world)), *consent.NEEDS)

    @override
    def check(self, world: World) -> Iterable[Finding]:
        return *limits.problems(world), *_permanent_taints(world)

    @override
    def steps(self, world: World) -> Iterator[Step]:
        recording = "record" in world.run.components and not world.run.preview
        if recording and not world.cluster.get(CONFIG_MAP, record.NAME, world.platform.home):
            yield Waiting("the node pools", f"the record is not in {world.platform.home} yet")
            return
        cluster, edit = entries.cluster_of(world), _Edit(world)
        for pool in world.spec.all_pools:
            if in_scope(world, pool):
                edit.pool(pool)
        yield from sorted(edit.steps, key=lambda step: not isinstance(step, Finding))
        if (edited := list(edit.entries.values())) != entries.entries(world):
            patch: Obj = {"spec": {"nodePools": edited}}
            if world.run.mode.writes_files:  # so that the file can never drop a pool that is added later
                patch["metadata"] = {"resourceVersion": dig(cluster, "metadata", "resourceVersion", default="1")}
            yield Patch(GDC_CLUSTER, cluster, patch)
            if world.run.preview:
                yield from effects.of_editing(world, edit.entries)
        yield from consent.release(world, NAME, edit.cordoned)
        yield from edit.afterwards
