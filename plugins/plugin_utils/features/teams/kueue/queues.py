"""A flavor for each pool, and a ClusterQueue and LocalQueue for each team."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from ....core.component import Component
from ....core.platform import NODES
from ....core.shares import Grant, grants, supplies
from ....core.sweep import deleting, left_in_place
from ....core.world import LivePool, World
from ....model.compat import override
from ....model.findings import Finding, Unknown, error, warning
from ....model.kinds import CRD, NODE, Kind
from ....model.labels import OURS, POOL, is_gpu_resource, is_ours, ours
from ....model.objects import Obj, condition, contains, dig, is_deleting, labels_of, name_of, namespace_of, ref
from ....model.pods import GPU_TOLERATION, quantity, tolerating
from ....model.steps import OWN, READ, Apply, Delete, Need, Step, Waiting
from ....spec.teams import all_teams
from ..quota.manifests import TEAM, team_labels
from ..quota.quotas import NAMESPACE_NEED, namespaces, opt_out, team_namespace, unknown_quotas
from .admission import is_new
from .asked import OpenQueue, api, asked, has_queues
from .manifests import ALWAYS_COVERED, NAME, Allowance, Api, Topology, quotas_of

# Kueue's limits.
_MOST_TOLERATIONS, _MOST_IN_GROUP, _MOST_PAIRS = 8, 64, 512


@dataclass(frozen=True)
class Queue:
    cluster: Obj
    local: Obj

    def is_met_by(self, cluster_queue: Obj) -> bool:
        return contains(cluster_queue["spec"], self.cluster["spec"])


def _topologies(world: World) -> Mapping[str, Topology]:
    """Return each pool's Topology. Before 0.14 Kueue has Topology only as an alpha API that is turned off."""
    kueue, wanted = world.once(api), world.once(asked).topologies
    return {} if wanted and kueue != Api() and not world.cluster.serves(kueue.topologies) else wanted


def _team_topologies(world: World) -> Mapping[str, Topology]:
    """Return the topologies of the pools whose teams' queues can use one.

    Kueue gives a job that asks for no topology a flavor that has one only if all flavors of its queue have one. Teams
    lend to each other flavor by flavor, so all that share a pool must use the same flavor for it.
    """
    pools = set(world.once(_topologies))
    queues = [set(grant.pools) for grant in world.once(grants) if grant.team.queue]
    while mixed := [each for each in queues if each & pools and each - pools]:
        pools.difference_update(*mixed)
    return {pool: topology for pool, topology in world.once(_topologies).items() if pool in pools}


def _flavor(live: LivePool, topology: Topology | None) -> Obj:
    """Return a pool's flavor. It always tolerates the GPU taint, which a selector pool's nodes often came with."""
    usual = [{**GPU_TOLERATION, "key": live.vendor.gpu_taint}] if live.vendor.gpu_taint else []
    tolerations = tolerating(live.marks.taints, usual)
    return live.world.once(api).flavor(live.pool.name, tolerations, topology)


def _flavors_with(world: World, topologies: Mapping[str, Topology]) -> dict[str, Obj]:
    pools = (pool for pool in world.spec.pools if world.once(supplies)[pool.name].has_gpus)
    return {pool.name: _flavor(world.live(pool), topologies.get(pool.name)) for pool in pools}


def flavors(world: World) -> dict[str, Obj]:
    """By pool."""
    return _flavors_with(world, world.once(_topologies))


def _team_flavors(world: World) -> dict[str, Obj]:
    return _flavors_with(world, world.once(_team_topologies))


def cluster_queues(world: World) -> dict[str, Obj]:
    """Return all live ClusterQueues by name, whoever made them."""
    return {name_of(each): each for each in world.cluster.find(world.once(api).cluster_queues)}


def local_queues(world: World) -> dict[tuple[str, str], Obj]:
    return {(namespace_of(each), name_of(each)): each for each in world.cluster.find(world.once(api).local_queues)}


def _other_resources(world: World) -> dict[str, set[str]]:
    """Return each pool's allocatable extended resources, such as huge pages and network devices."""

    def offered(node: Obj) -> Iterator[str]:
        amounts = dig(node, "status", "allocatable", default={})
        return (name for name in amounts if ("/" in name or name.startswith("hugepages-")) and quantity(amounts[name]))

    return {pool.name: {name for node in world.live(pool).nodes for name in offered(node)} for pool in world.spec.pools}


def _ample(world: World, queue: str, pools: Iterable[str]) -> list[str]:
    """Return the resources that a queue covers without limit. None is ever dropped, as a pool at zero shows nothing."""
    names = {name for pool in pools for name in world.once(_other_resources)[pool]}
    names.update(resource for _, resource in quotas_of(world.once(cluster_queues).get(queue, {})))
    return [*ALWAYS_COVERED, *sorted(name for name in names - {*ALWAYS_COVERED} if not is_gpu_resource(name))]


def team_queue(world: World, grant: Grant) -> Queue:
    kueue, team, by_pool = world.once(api), grant.team.name, world.once(_team_flavors)
    allowances = [
        Allowance(name_of(by_pool[pool]), grant.own.get(pool, {}), grant.borrowed.get(pool, {})) for pool in grant.pools
    ]
    if not any(pool in world.once(_team_topologies) for pool in grant.pools):
        allowances.insert(0, Allowance(NAME))
    name = f"{NAME}-{team}"
    queue = kueue.cluster_queue(name, team_labels(team), team, allowances, _ample(world, name, grant.pools))
    return Queue(queue, kueue.local_queue(NAME, team, queue))


def _open_queue(world: World, wanted: OpenQueue) -> Queue:
    """Return a pool's open queue. A parked pool keeps its quota, so that jobs wait instead of being found too large."""
    kueue, flavor = world.once(api), name_of(world.once(flavors)[wanted.pool])
    live = quotas_of(world.once(cluster_queues).get(wanted.name, {}))
    had = {name: int(quantity(each["nominalQuota"])) for (_, name), each in live.items() if is_gpu_resource(name)}
    allowance = Allowance(flavor, world.once(supplies)[wanted.pool].capacity or had)
    ample = _ample(world, wanted.name, [wanted.pool])
    queue = kueue.cluster_queue(wanted.name, ours(wanted.pool), "", [allowance], ample)
    return Queue(queue, kueue.local_queue(wanted.name, wanted.namespace, queue))


def wanted_queues(world: World) -> list[Queue]:
    """Return the queues to apply. A team's is left unchanged while one of its pools has no resource names."""
    live = world.once(cluster_queues)
    queued = (grant for grant in world.once(grants) if grant.team.queue)
    return [
        *(team_queue(world, grant) for grant in queued if not (grant.pending and f"{NAME}-{grant.team.name}" in live)),
        *(_open_queue(world, each) for each in world.once(asked).queues if each.pool in world.once(flavors)),
    ]


def inactivity(queue: Obj | None) -> str:
    """Return why a ClusterQueue or LocalQueue admits nothing; empty if it is active."""
    if queue and is_deleting(queue):  # Kueue stops updating its status
        return "it is being deleted, and goes when its admitted jobs have ended"
    if queue and (active := condition(queue, "Active")):
        behind = active.get("observedGeneration", queue["metadata"]["generation"]) < queue["metadata"]["generation"]
        return "Kueue has not seen its latest change yet" if behind else ""
    return dig(condition(queue or {}, "Active", "False"), "message") or "Kueue has not made it active yet"


def stopped(queue: Obj) -> Finding | None:
    if (policy := dig(queue, "spec", "stopPolicy", default="None")) == "None":
        return None
    message = f"Somebody has stopped {ref(queue)} (stopPolicy: {policy}), so it admits nothing."
    return warning("queue-stopped", ref(queue), message, "Set stopPolicy to None to resume.", unproven=True)


def _readiness(world: World, queue: Queue) -> Iterator[Step]:
    local = world.once(local_queues).get((namespace_of(queue.local), name_of(queue.local)))
    if local is None and not world.manages("kueue"):
        message = f"kueue is in gpuready_unmanaged, but {ref(queue.local)} does not exist."
        yield error("unmanaged-missing", "gpuready_kueue", message, "Make it first, or take kueue off that list.")
        return
    parent = world.once(cluster_queues).get((local or queue.local)["spec"]["clusterQueue"])
    if halts := [found for each in (parent, local) if each and (found := stopped(each))]:
        yield from halts
    elif reason := inactivity(parent) or inactivity(local):
        subject = ref(parent or queue.cluster)
        if parent and condition(parent, "Active", "False") and not (world.run.preview or is_new(parent)):
            next_step = "Create the flavor, topology or admission check that Kueue names."
            yield error("queue-inactive", subject, f"{subject} admits nothing.", next_step, reason, patience="medium")
        else:
            yield Waiting(subject, reason)


def _is_unwanted(world: World, queue: Obj) -> bool:
    """Return whether the inventory says to remove a queue. The queue of a team that it does not list is kept."""
    labels = labels_of(queue)
    if TEAM in labels:
        team = world.spec.section("teams").get(labels[TEAM])
        return is_ours(queue) and team is not None and (team.get("state") == "absent" or not team.get("queue"))
    return is_ours(queue) and POOL in labels and labels[POOL] not in {*world.once(flavors), *world.spec.broken}


def _opted_out(world: World, local: Obj) -> Iterator[Step]:
    """Remove Kueue's label from a LocalQueue's namespace, unless the namespace has another queue."""
    where = namespace_of(local)
    if [key for key in world.once(local_queues) if key[0] == where] == [(where, name_of(local))]:
        yield from opt_out(world, world.once(namespaces).get(where))


def _our_flavors(world: World) -> list[Obj]:
    live = world.cluster.find(world.once(api).flavors)
    return [each for each in live if is_ours(each) and name_of(each).startswith(NAME)]


def _retired(world: World, wanted: list[Obj]) -> Iterator[Step]:
    """Delete unwanted queues and flavors. Kueue keeps a queue until its admitted jobs end, so none is disrupted."""
    kueue, queues = world.once(api), world.once(cluster_queues).values()
    for local in (each for each in world.once(local_queues).values() if _is_unwanted(world, each)):
        yield from _opted_out(world, local)
        yield Delete(kueue.local_queues, local)
    for queue in (each for each in queues if _is_unwanted(world, each)):
        yield Delete(kueue.cluster_queues, queue)
        if is_deleting(queue) and dig(queue, "status", "reservingWorkloads"):  # the count is no longer updated
            yield warning("queue-draining", ref(queue), f"{ref(queue)} goes when its admitted jobs have ended.")
    in_use = {flavor for each in queues if not _is_unwanted(world, each) for flavor, _ in quotas_of(each)}
    for flavor in _our_flavors(world):
        if name_of(flavor) not in {*in_use, *map(name_of, wanted)} and not world.spec.broken:
            yield Delete(kueue.flavors, flavor)


def _too_large(queue: Obj) -> bool:
    (group,) = queue["spec"]["resourceGroups"]
    sizes = len(group["flavors"]), len(group["coveredResources"])
    return max(sizes) > _MOST_IN_GROUP or sizes[0] * sizes[1] > _MOST_PAIRS


class Queues(Component):
    name = "queues"
    roles = ("kueue",)
    requires = frozenset({NODES})
    records = ("teams",)

    @override
    def wanted(self, world: World) -> bool:
        """Return whether there are queues, or flavors left from removed ones. Flavors are deleted last."""
        if has_queues(world) or not (all_teams(world.spec) or world.spec.prunes("teams")):
            return has_queues(world)
        try:
            return bool(_our_flavors(world))
        except Unknown:
            return False

    @override
    def needs(self, world: World) -> Iterable[Need]:
        verbs = OWN if world.manages("kueue") else READ
        return *(Need(kind, verbs) for kind in _kinds(Api())), NAMESPACE_NEED, Need(CRD, READ), Need(NODE, READ)

    @override
    def check(self, world: World) -> Iterator[Finding]:
        yield from unknown_quotas(world)
        for grant in world.once(grants):
            yield from (finding for finding in grant.findings if finding.severity == "error")
        for pool, flavor in world.once(flavors).items():
            if len(dig(flavor, "spec", "tolerations", default=())) > _MOST_TOLERATIONS:
                message = f"A Kueue flavor can tolerate {_MOST_TOLERATIONS} taints, and this pool has more."
                yield error("invalid-input", f"gpuready_pools.{pool}.taints", message, "Use fewer.")
        for queue in (each.cluster for each in wanted_queues(world) if _too_large(each.cluster)):
            message = f"Kueue allows {_MOST_IN_GROUP} flavors, as many resources, and {_MOST_PAIRS} pairs of them."
            yield error("queue-too-large", ref(queue), message, "Give the team shares of fewer pools.")

    @override
    def steps(self, world: World) -> Iterator[Step]:
        queues = wanted_queues(world)
        yield from (finding for grant in world.once(grants) if grant.team.queue for finding in grant.findings)
        if world.manages("kueue"):
            yield from self._writes(world, queues)
        for queue in queues:
            yield from _readiness(world, queue)

    def _writes(self, world: World, queues: list[Queue]) -> Iterator[Step]:
        kueue = world.once(api)
        listed = {flavor for queue in queues for flavor, _ in quotas_of(queue.cluster)}
        for_pools = list(world.once(flavors).values()) if has_queues(world) else []
        others = (each for each in (kueue.plain_flavor(), *world.once(_team_flavors).values()) if each not in for_pools)
        wanted = [*(each for each in others if name_of(each) in listed), *for_pools]
        if wanted:
            for topology in dict.fromkeys(world.once(_topologies).values()):
                live = world.cluster.get(kueue.topologies, topology.name)
                if live is None or is_ours(live):
                    yield Apply(kueue.topologies, kueue.topology(topology))
        yield from (Apply(kueue.flavors, flavor) for flavor in wanted)
        for grant in (grant for grant in world.once(grants) if grant.team.queue):
            yield from team_namespace(world, grant.team)
        for queue in queues:
            yield from (Apply(kueue.cluster_queues, queue.cluster), Apply(kueue.local_queues, queue.local))
        yield from _retired(world, wanted)

    @override
    def removal(self, world: World) -> Iterator[Step]:
        """Delete queues and flavors before Kueue, which alone can clear their finalizers."""
        others = (queue for queue in cluster_queues(world).values() if not is_ours(queue))
        borrowed = {flavor: queue for queue in others for flavor, _ in quotas_of(queue)}
        for kind in _kinds(world.once(api)):
            for each in filter(is_ours, world.cluster.find(kind, labels=OURS)):
                if not world.manages("kueue"):
                    yield left_in_place(each, "kueue is in gpuready_unmanaged")
                elif each["kind"] == "ResourceFlavor" and name_of(each) in borrowed:
                    yield left_in_place(each, f"{ref(borrowed[name_of(each)])} is unmanaged, and needs it")
                elif each["kind"] == "Topology" and borrowed:
                    yield left_in_place(each, "unmanaged queues may need it")
                else:
                    yield from _opted_out(world, each) if kind.namespaced else ()
                    yield from deleting(kind, [each])
                    if kind.name == "ClusterQueue" and dig(each, "status", "reservingWorkloads"):
                        yield Waiting(ref(each), "Kueue keeps it until the jobs that it admitted end or are deleted")


def _kinds(kueue: Api) -> list[Kind]:
    """Return Kueue's kinds in the order in which they can be deleted."""
    return [kueue.local_queues, kueue.cluster_queues, kueue.flavors, kueue.topologies]
