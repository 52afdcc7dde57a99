"""Reading a cluster's MachineSets and Machines."""

import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, cast

from ...core.world import World
from ...hardware.gpus import Hardware, gpu_named
from ...model.kinds import INFRASTRUCTURE, MACHINE, MACHINE_API, MACHINE_AUTOSCALER, MACHINE_SET
from ...model.labels import BASE, HARDWARE, POOL, is_ours
from ...model.machine_sets import (
    FIRST_CHOICE,
    TAGGED,
    is_name_in_region,
    names_our_set,
    our_sets,
    pool_of,
    set_of,
)
from ...model.names import is_adopted
from ...model.objects import Obj, annotations_of, dig, grouped, is_deleting, merged, name_of, note_on
from ...spec.pools import Pool
from .cloud import Cloud
from .machineset import arch_of, is_infra, node_labels_of, provider_of, replicas_of, role_of

if TYPE_CHECKING:
    from .platform import OpenShift

MACHINE_SETS = "machine-sets"  # the trait


_OTHER_ROLES = ("master", "control-plane", "edge", "infra")


def clouds(world: World) -> Sequence[Cloud]:
    return cast("OpenShift", world.platform).clouds


def why_not_workers(cloud: Cloud, machine_set: Obj, any_role: bool = False) -> str:
    """Return why a set is not one of ordinary Linux workers; empty if it is. Its role need not be `worker`."""
    if role_of(machine_set) in _OTHER_ROLES and not any_role:
        return f"has the role {role_of(machine_set)}"
    if "node-role.kubernetes.io/edge" in node_labels_of(machine_set) and not any_role:
        return "has the role edge"
    if dig(machine_set, "spec", "template", "metadata", "labels", "machine.openshift.io/os-id") == "Windows":
        return "runs Windows"
    if provider_of(machine_set).get("kind") != cloud.provider_kind:
        return f"has no {cloud.provider_kind}"
    if dig(machine_set, "status", "authoritativeAPI", default="MachineAPI") != "MachineAPI":
        return "is managed by Cluster API"
    return ""


def is_tainted(machine_set: Obj) -> bool:
    return bool(dig(machine_set, "spec", "template", "spec", "taints"))


def _is_special(machine_set: Obj) -> bool:
    return is_infra(machine_set) or role_of(machine_set) != "worker"


def target_of(autoscaler: Obj) -> str:
    """Return the name of the set that a MachineAutoscaler scales."""
    return dig(autoscaler, "spec", "scaleTargetRef", "name", default="")


def node_of(machine: Obj) -> str:
    return dig(machine, "status", "nodeRef", "name", default="")


class Sets:
    def __init__(self, world: World) -> None:
        self.world = world
        self.by_set = grouped(world.cluster.find(MACHINE, MACHINE_API), set_of)  # every Machine, by the name of its set
        self.all = world.cluster.find(MACHINE_SET, MACHINE_API)

    @cached_property
    def cloud(self) -> Cloud:
        """Return the cloud whose providerSpecs the sets have, or else the first in the catalog."""
        kinds, known = [provider_of(each).get("kind") for each in self.all], clouds(self.world)
        return next((cloud for cloud in known if cloud.provider_kind in kinds), known[0])

    def zone_of(self, obj: Obj) -> str:
        """Return the zone of a MachineSet or a Machine."""
        return self.cloud.zone(provider_of(obj))

    def type_of(self, obj: Obj) -> str | None:
        """Return the instance type of a MachineSet or a Machine."""
        return provider_of(obj).get(self.cloud.type_key)

    def has_gpus(self, machine_set: Obj) -> bool:
        counted = annotations_of(machine_set).get("machine.openshift.io/GPU", "0") != "0"
        return counted or self.type_of(machine_set) in self.cloud.instance_types

    @cached_property
    def _cluster(self) -> str:
        return dig(self.world.cluster.get(INFRASTRUCTURE, "cluster"), "status", "infrastructureName", default="")

    @cached_property
    def labelled(self) -> list[Obj]:
        """Return the sets that are ours by label and name."""
        return our_sets(self.all, self._cluster, self.zone_of)

    @cached_property
    def adopting(self) -> dict[str, str]:
        """Return the pool of each set that `adopt` names and that is not labelled yet, by the set's name.

        A pool that is absent adopts nothing, so teardown never deletes a set that no run has taken.
        """
        free = set(map(name_of, self.all)) - set(map(name_of, self.labelled))
        return {name: pool.name for pool in self.world.spec.pools for name in pool.adopt if name in free}

    @cached_property
    def own(self) -> list[Obj]:
        """Return the pools' sets, with those that this run adopts."""
        return sorted([*self.labelled, *(each for each in self.all if name_of(each) in self.adopting)], key=name_of)

    def pool_of(self, machine_set: Obj) -> str:
        return self.adopting.get(name_of(machine_set)) or pool_of(machine_set)

    def is_adopted(self, machine_set: Obj | None) -> bool:
        """Return whether one of the pools' sets was made by somebody else."""
        return machine_set is not None and (is_adopted(machine_set) or name_of(machine_set) in self.adopting)

    @cached_property
    def autoscalers(self) -> dict[str, list[Obj]]:
        """Return every MachineAutoscaler, by the name of the set that it scales."""
        return grouped(self.world.cluster.find(MACHINE_AUTOSCALER, MACHINE_API), target_of)

    def range_of(self, machine_set: Obj) -> tuple[int, int]:
        """Return the fewest and most machines that a set may have now.

        One that is being adopted may be outside its autoscaler's range. That is widened, so no machine comes or goes.
        """
        size, name = replicas_of(machine_set), name_of(machine_set)
        spec = dig(self.autoscalers, name, 0, "spec", default={"minReplicas": size, "maxReplicas": size})
        least, most = spec.get("minReplicas", 0), spec.get("maxReplicas", 0)
        return (min(least, size), max(most, size)) if name in self.adopting else (least, most)

    @cached_property
    def copies(self) -> list[Obj]:
        """Return other people's sets that have our label."""
        names = set(map(name_of, self.own))
        return [each for each in self.all if is_ours(each) and name_of(each) not in names]

    @cached_property
    def without_a_set(self) -> list[Obj]:
        """Return the managed Machines whose set is gone."""
        names = set(map(name_of, self.all))
        left = (machine for name, group in self.by_set.items() if name not in names for machine in group)
        return [machine for machine in left if is_ours(machine) and names_our_set(machine)]

    @cached_property
    def own_machines(self) -> list[Obj]:
        in_sets = [machine for each in self.own for machine in self.by_set.get(name_of(each), ())]
        return sorted([*in_sets, *self.without_a_set], key=name_of)

    @cached_property
    def other_machines(self) -> list[Obj]:
        """Return other people's Machines. Those from a copied set have our label."""
        names = set(map(name_of, self.own_machines))
        return [m for group in self.by_set.values() for m in group if name_of(m) not in names]

    @cached_property
    def foreign_nodes(self) -> frozenset[str]:
        """Return the nodes that have a pool's label from a Machine that is not ours."""
        labelled = (m for m in self.other_machines if dig(m, "spec", "metadata", "labels", POOL))
        return frozenset(filter(None, map(node_of, labelled)))

    def is_own_autoscaler(self, autoscaler: Obj) -> bool:
        """Return whether a MachineAutoscaler has our label, and the name of a set of ours, present or gone.

        That of an adopted set is adopted with it, under any name.
        """
        name = name_of(autoscaler)
        if target_of(autoscaler) in self.adopting or (is_ours(autoscaler) and is_adopted(autoscaler)):
            return True
        if not is_ours(autoscaler) or name in map(name_of, self.copies):
            return False
        zones = set(map(self.zone_of, self.all))
        return any(is_name_in_region(name, self._cluster, pool_of(autoscaler), zone) for zone in zones)

    @property
    def workers(self) -> list[Obj]:
        """Return the worker sets, with the best base for a clone first."""
        others = (each for each in self.all if not (is_ours(each) or each in self.own))
        found = (each for each in others if not why_not_workers(self.cloud, each))
        return sorted(found, key=lambda s: (is_infra(s), _is_special(s), self.has_gpus(s), is_tainted(s)))

    @property
    def region(self) -> str:
        return next(filter(None, (self.cloud.region(provider_of(each)) for each in self.all)), "")

    def of(self, pool: Pool) -> dict[str, Obj]:
        """Return the pool's own sets, by zone."""
        return {self.zone_of(each): each for each in self.own if self.pool_of(each) == pool.name}

    def in_set(self, machine_set: Obj | None) -> list[Obj]:
        """Return a set's Machines, except those being deleted."""
        return [m for m in self.by_set.get(name_of(machine_set), ()) if not is_deleting(m)] if machine_set else []

    def machines(self, pool: Pool) -> list[Obj]:
        """Return all the pool's Machines, including those being deleted."""
        names = set(map(name_of, self.of(pool).values()))
        elsewhere = self.adopting.keys() - names  # a copy's Machines have the label of the pool that it was copied from
        labelled = (m for m in self.own_machines if set_of(m) in names or pool_of(m) == pool.name)
        return [m for m in labelled if set_of(m) not in elsewhere]

    def base(self, pool: Pool, zone: str, arch: str) -> Obj | None:
        """Return the set to clone: the one used before, else the best in the zone, else our own if all have gone.

        An adopted set is its own base.
        """
        own = self.of(pool).get(zone)
        if self.is_adopted(own):
            return own
        used = annotations_of(own).get(BASE) if own else None
        usable = [each for each in self.workers if self.zone_of(each) == zone and arch_of(each) == arch]
        fallback = own if own and arch_of(own) == arch else None
        return min(usable, key=lambda each: name_of(each) != used, default=fallback)

    def _untagged_provider(self, pool: Pool, base: Obj) -> Obj:
        """A set that is its own base first gives back the tags that its pool gave it."""
        if base in self.own and (replaced := note_on(base, TAGGED)):
            for value in (None, self.cloud.with_tags(provider_of(base), replaced)):
                base = merged(base, {"spec": {"template": {"spec": {"providerSpec": {"value": value}}}}})
        if self.is_adopted(base):
            return self.cloud.edited_provider_spec(pool, base)
        return self.cloud.provider_spec(pool, base)

    def provider_for(self, pool: Pool, base: Obj) -> Obj:
        """Return the providerSpec of the machines that a pool buys, given the `base` of their zone."""
        provider = self._untagged_provider(pool, base)
        return self.cloud.with_tags(provider, pool.tags) if pool.tags else provider

    def tag_note(self, pool: Pool, base: Obj) -> dict[str, str]:
        """Return the annotation that tells a pool's tags from the inherited ones."""
        if not pool.tags:
            return {}
        inherited = self.cloud.tags(self._untagged_provider(pool, base))
        return {TAGGED: json.dumps({name: inherited.get(name) for name in sorted(pool.tags)})}

    def zones(self, pool: Pool, arch: str) -> list[str]:
        """Return the zones that the pool names, else those it is in, else one that has workers and offers the type.

        A zone that it is in only by its fallback is not one of its own.
        """
        own = self.of(pool)
        home = [zone for zone, each in own.items() if not note_on(each, FIRST_CHOICE).get("spare")]
        if chosen := pool.zones or sorted(home or own):
            return list(chosen)
        usable = [each for each in self.workers if arch_of(each) == arch]
        ordinary = {self.zone_of(each) for each in usable if not _is_special(each)}
        candidates = sorted(set(map(self.zone_of, usable)), key=lambda zone: (zone not in ordinary, zone))
        return self.cloud.default_zones(self.world, pool, candidates)

    def looked_up(self, instance_type: str, machine_sets: Iterable[Obj]) -> Hardware | None:
        """Return what an earlier run noted of a type on one of these sets, or else what the cloud says."""
        for own in machine_sets:
            described = note_on(own, FIRST_CHOICE).get("instance_type") or self.type_of(own)
            if described == instance_type and HARDWARE in annotations_of(own):
                learned = json.loads(annotations_of(own)[HARDWARE])
                return Hardware(gpu_named(learned.pop("model"), learned.pop("vendor")), **learned)
        return self.cloud.look_up(self.world, instance_type)


def sets(world: World) -> Sets:
    return world.once(Sets)
