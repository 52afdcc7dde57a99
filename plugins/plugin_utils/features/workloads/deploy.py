"""Deploys the listed workloads, once the GPUs are proven."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...core import consent, omitted
from ...core.component import Component
from ...core.world import World
from ...model.compat import override
from ...model.findings import Finding, error, info, skipped, warning
from ...model.kinds import CONFIG_MAP, CRD, DEPLOYMENT, NAMESPACE, POD
from ...model.labels import WORKLOAD
from ...model.objects import Obj, dig, labels_of, name_of, namespace_of, ref
from ...model.pods import is_finished, uses_gpus
from ...model.releases import SECRET
from ...model.steps import OWN, Apply, Delete, Need, Patch, Step, Waiting
from ...model.text import some
from ...spec.teams import teams
from . import index, rollout, train_jobs
from .fit import misfits
from .index import Address, Entry
from .plan import Planned, plan

_HOLDING_DATA = ("PersistentVolumeClaim", "PersistentVolume", CRD.name)  # deleted only by `state: absent`


def _removing(world: World, name: str, addresses: Iterable[Address]) -> Iterator[Step]:
    for address in addresses:
        if live := address.live(world, name):
            yield Delete(address.kind, live, routine=address.kind == SECRET)
            yield Waiting(address.ref, "it is being deleted")
        elif address.namespace and not world.cluster.get(address.kind, address.name, address.namespace):
            pods = rollout.pods_of(world, address.namespace, address.ref)
            yield from (Waiting(address.ref, "its pods are stopping") for pod in pods if not is_finished(pod))


def _dropped(world: World, planned: Planned, entry: Entry) -> list[Address]:
    """Return the objects that an earlier manifest of the workload created and this one leaves out."""
    listed = {Address.of(kind, obj).ref for kind, obj in planned.objects}
    return [each for each in entry.objects if each.ref not in listed and each.live(world, planned.workload.name)]


def _left_out(world: World) -> dict[str, list[Address]]:
    """Return the live objects that no manifest lists any more, by workload. Those of an absent one are not here."""
    wanted, known = world.once(plan), world.once(index.read)
    listed = {Address.of(kind, obj).ref for each in wanted.present for kind, obj in each.objects}
    names = (known.keys() - world.spec.section("workloads").keys()) | {each.workload.name for each in wanted.present}
    return {
        name: [each for each in known[name].objects if each.ref not in listed and each.live(world, name)]
        for name in sorted(names & known.keys())
    }


def _pruning(world: World, name: str, addresses: list[Address]) -> Iterator[Step]:
    """Delete objects that are left out. Nobody asked for that by name, so the disruption policy covers their pods."""
    subject, change = f"workload {name}", f"Pruning the workload {name}"
    owners = [each for each in addresses if each.namespace and each.live(world, name)]
    placed = (pod for each in owners for pod in rollout.pods_of(world, each.namespace, each.ref))
    pods = [pod for pod in placed if pod["spec"].get("nodeName") and uses_gpus(pod["spec"]) and not is_finished(pod)]
    if not pods or world.spec.disruption == "drain" or world.run.mode.writes_files:
        yield from (consent.eviction(pod, f"{subject} is pruned") for pod in pods if world.run.preview)
        yield from _removing(world, name, addresses)
    elif world.spec.disruption == "wait":
        yield Waiting(subject, f"pruning it waits for {consent.named(pods)} to end")
        yield from _removing(world, name, addresses) if world.run.preview else ()
    else:
        next_step = "Stop them first, or set gpuready_disruption to wait or drain."
        yield error("disruption-refused", subject, f"{change} would hit {consent.named(pods)}.", next_step)


def _about_left_out(world: World) -> Iterator[Finding]:
    listed, prunes = world.spec.section("workloads"), world.spec.prunes("workloads")
    for name in sorted(world.once(index.read).keys() - listed.keys()) if not prunes else ():
        message = f"The workload {name} is not in the inventory, and is left unchanged."
        yield info("workload-kept", f"workload {name}", message, "To remove it, give it state: absent.")
    for name, addresses in _left_out(world).items() if prunes else ():
        subject = f"workload {name}"
        if going := [each.ref for each in addresses if each.kind_name not in _HOLDING_DATA]:
            dropped = warning(omitted.PRUNED, subject, f"No longer in its manifest, and deleted: {some(going)}.")
            yield dropped if name in listed else omitted.removed(subject)
        if data := [each.ref for each in addresses if each.kind_name in _HOLDING_DATA]:
            message = f"Not in the inventory, and not pruned, because data would be lost: {some(data)}."
            yield info("workload-kept", subject, message, "Delete them, or give the workload state: absent.")


def is_as_applied(world: World, obj: Obj, whatever_the_manifest: bool) -> bool:
    """Return whether an earlier run applied a workload's object, from the manifest of today unless that is waived."""
    name = labels_of(obj).get(WORKLOAD, "")
    entry = world.once(index.read).get(name, Entry())
    if ref(obj) not in (each.ref for each in entry.objects):
        return False
    now = (Entry.of(each, []) for each in world.once(plan).present if each.workload.name == name)
    return whatever_the_manifest or any(each.digest == entry.digest for each in now)


def _strategy_switch(world: World, deployment: Obj) -> Patch | None:
    """Return a patch that switches a Deployment's strategy, if it differs.

    An apply cannot drop the defaulted `rollingUpdate`, which the API server refuses together with Recreate.
    """
    live = world.cluster.get(DEPLOYMENT, name_of(deployment), namespace_of(deployment))
    wanted = dig(deployment, "spec", "strategy", "type", default="RollingUpdate")
    if not live or WORKLOAD not in labels_of(live) or dig(live, "spec", "strategy", "type") == wanted:
        return None
    return Patch(DEPLOYMENT, live, {"spec": {"strategy": {"type": wanted, "rollingUpdate": None}}})


def _applying(world: World, planned: Planned) -> Iterator[Step]:
    for kind, obj in planned.objects:
        if kind == DEPLOYMENT and not world.run.mode.writes_files and (switch := _strategy_switch(world, obj)):
            yield switch
            continue  # the next pass applies the rest
        # A routine write appears in no diff and no rendered file, which keeps Secrets out of both.
        sent = train_jobs.as_admitted(world, obj)
        yield Apply(kind, sent, force=WORKLOAD in labels_of(obj), guarded=sent is not obj, routine=kind == SECRET)
        if kind == SECRET and world.run.mode.writes_files:
            yield info("secret-not-rendered", Address.of(kind, obj).ref, "Secrets are not written to files.")


def _watching(world: World, planned: Planned) -> Iterator[Step]:
    pool = planned.live.pool
    if (pool.instance_type and pool.most == 0) or (pool.node_selector and not planned.live.nodes):
        message = f"The pool {pool.name} has no nodes for this workload."
        yield info("workload-idle", f"workload {planned.workload.name}", message)
    elif not world.run.preview:
        for kind, obj in planned.objects:
            live = world.cluster.get(kind, name_of(obj), namespace_of(obj))
            if live and rollout.template_digest(live) == rollout.template_digest(obj):
                yield from rollout.progress(world, live)


class Workloads(Component):
    name = "workloads"
    roles = ("workloads",)
    records = ("workloads",)

    @override
    def wanted(self, world: World) -> bool:
        return bool(world.spec.section("workloads") or world.once(index.read))

    @override
    def needs(self, world: World) -> Iterable[Need]:
        wanted = world.once(plan)
        listed = [Address.of(kind, obj) for each in wanted.present for kind, obj in each.objects]
        known = world.once(index.read)
        going = known if world.run.mode.removes_all else wanted.absent
        removed = [address for name in going for address in known.get(name, Entry()).objects]
        if world.spec.prunes("workloads"):
            unlisted = (each for entry in known.values() for each in entry.objects if each not in listed)
            removed += (each for each in unlisted if each.kind_name not in _HOLDING_DATA)
        return [
            Need(CONFIG_MAP, OWN, world.platform.home),
            *(Need(each.kind, ("list", "create", "patch"), each.namespace) for each in listed),
            *(Need(each.kind, ("list", "delete"), each.namespace) for each in removed),
            *(Need(POD, ("list",), each.namespace) for each in (*listed, *removed) if each.namespace),
        ]

    @override
    def check(self, world: World) -> Iterator[Finding]:
        wanted, known = world.once(plan), world.once(index.read)
        yield from wanted.faults
        yield from misfits(world, wanted.present)
        made = {name_of(obj) for each in wanted.present for kind, obj in each.objects if kind == NAMESPACE}
        made |= {"", "default", world.platform.home, *(team.name for team in teams(world.spec))}
        for planned in wanted.present:
            name = planned.workload.name
            for namespace in sorted({namespace_of(obj) for _, obj in planned.objects} - made):
                if world.cluster.address and not world.cluster.get(NAMESPACE, namespace):
                    next_step = "Create the namespace, list it in gpuready_teams, or add it to the manifest."
                    yield planned.workload.fault(f"There is no namespace {namespace}.", next_step)
            for subject in planned.outdated:
                message = f"{subject} lacks settings that new GPU pods get here, as adding them would restart its pods."
                yield info("workload-outdated", subject, message, "Edit its pod template, or delete it and run again.")
            yield from (skipped(f"workload {name}", sentence) for sentence in planned.unjudged)
            dropped = _dropped(world, planned, known.get(name, Entry()))
            if dropped and not world.spec.prunes("workloads"):
                message = f"No longer in its manifest, and kept: {some(each.ref for each in dropped)}."
                yield info("workload-kept", f"workload {name}", message, "Delete them, or the whole workload.")
        yield from _about_left_out(world)

    @override
    def steps(self, world: World) -> Iterator[Step]:
        wanted, entries = world.once(plan), dict(world.once(index.read))
        if wanted.faults:
            yield from wanted.faults
            return
        listed = {Address.of(kind, obj).ref for each in wanted.present for kind, obj in each.objects}
        removing: list[Step] = []
        for name in wanted.absent:
            own = (each for each in entries.get(name, Entry()).objects if each.ref not in listed)
            removing += (steps := list(_removing(world, name, own)))
            if not steps or world.run.preview:
                entries.pop(name, None)
        for name, addresses in _left_out(world).items() if world.spec.prunes("workloads") else ():
            unlisted = (each for each in entries[name].objects if each.ref not in listed)
            steps = list(_pruning(world, name, [each for each in unlisted if each.kind_name not in _HOLDING_DATA]))
            removing += steps
            if not steps or world.run.preview:
                entries[name] = replace(entries[name], objects=[a for a in addresses if a.kind_name in _HOLDING_DATA])
                if not entries[name].objects:
                    del entries[name]
        for planned in wanted.present:
            name = planned.workload.name
            entries[name] = Entry.of(planned, _dropped(world, planned, entries.get(name, Entry())))
        yield from index.write(world, entries)
        yield from removing
        if not removing or world.run.preview:  # new workloads may need the GPUs of removed ones
            for step in (_applying, _watching):
                for planned in wanted.present:
                    yield from step(world, planned)

    @override
    def removal(self, world: World) -> Iterator[Step]:
        for name, entry in world.once(index.read).items():
            yield from _removing(world, name, entry.objects)
