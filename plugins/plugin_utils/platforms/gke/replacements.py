"""`gpuready_unhealthy: replace` on GKE: a quarantined node's instance group deletes its machine, and makes another.

The new one has the same name. GKE may make a new Node for it, or keep the old one.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ...core import consent
from ...core.component import Component
from ...core.proofs import replacing
from ...core.proofs.failures import PoolFailures
from ...core.proofs.standing import Standing
from ...core.states import gpu_pools
from ...core.world import LivePool, World
from ...model.compat import override
from ...model.google import INSTANCE, NODE_POOL_LABEL, is_going, operation_on
from ...model.kinds import NODE
from ...model.labels import PROOF, QUARANTINE
from ...model.objects import Obj, annotations_of, dig, labels_of, name_of, ref
from ...model.roles import Stage
from ...model.steps import Delete, Effect, Patch, Step, Waiting
from .site import GKE, site


@dataclass
class _Recreated:
    old: dict[str, Obj] = field(default_factory=dict)  # by node: the old machine's `boot`, and its stored `proof`


def _boot(node: Obj) -> str:
    return f"{node['metadata']['uid']} {dig(node, 'status', 'nodeInfo', 'bootID')}"


def _instance(live: LivePool, node: Obj) -> Obj | None:
    """Return a node's machine with its group, if that is of a managed node pool on which no operation runs."""
    zone, _, name = "/".join(dig(node, "spec", "providerID", default="").split("/")[-2:]).partition("/")
    for each in site(live.world).node_pools(live.pool):
        if name_of(each) == labels_of(node).get(NODE_POOL_LABEL) and not (is_going(each) or operation_on(each)):
            for group in (path for path in each["spec"].get("instanceGroupUrls", ()) if f"/zones/{zone}/" in path):
                return INSTANCE.new(name, spec={"group": group, "instance": f"zones/{zone}/instances/{name}"})
    return None


def _replace(node: Standing, instance: Obj) -> Iterator[Step]:
    world, name, subject = node.world, name_of(node.node), f"pool {node.live.pool.name}"
    if world.run.preview:
        yield Effect("delete", ref(node.node), replacing.PLANNED)
        yield Effect("buy", subject, f"{node.live.pool.instance_type} in place of {name}")
        yield from consent.evictions(world, [name], f"its node {name} is deleted")
        yield Delete(INSTANCE, instance)
        return
    if node.is_quarantined:
        recreated = world.run.memo.of(_Recreated).old
        blocked = consent.vacate(world, QUARANTINE, [name], subject, replacing.CHANGE)
        if not blocked and name not in recreated:
            recreated[name] = {"boot": _boot(node.node), "proof": annotations_of(node.node).get(PROOF)}
            replacing.remember(node, f"instance {name_of(instance)}")
        yield from blocked or [Delete(INSTANCE, instance)]
    yield Waiting(ref(node.node), "it is unhealthy, and its machine is being replaced", Stage.MACHINES)


def _pool(live: LivePool) -> Iterator[Step]:
    recreated = live.world.run.memo.of(_Recreated).old
    new = {name_of(n): n for n in live.nodes if name_of(n) in recreated and _boot(n) != recreated[name_of(n)]["boot"]}
    for name, kept in new.items():
        if annotations_of(kept).get(PROOF) == recreated[name]["proof"]:
            yield Patch(NODE, kept, {"metadata": {"annotations": {PROOF: None}}}, routine=True)
    for node in PoolFailures.of(live).unhealthy:
        instance = _instance(live, node.node)
        if name_of(node.node) in new:
            yield replacing.not_replaced(node, replacing.ONCE)
        elif obstacle := replacing.obstacle(node):
            yield replacing.not_replaced(node, obstacle)
        elif instance is None:
            yield replacing.not_replaced(node, ("its node pool is being changed, or has gone", "Run site.yml first."))
        else:
            yield from _replace(node, instance)


class Recreations(Component):
    name = "gke-replacements"
    roles = ("verify",)
    requires = frozenset({GKE})
    permissions = consent.NEEDS
    wanted = staticmethod(replacing.is_wanted)

    @override
    def steps(self, world: World) -> Iterator[Step]:
        for live in gpu_pools(world):
            yield from _pool(live)
        yield from replacing.remembered(world)
