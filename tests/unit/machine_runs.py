"""Runs the machine components to the end against objects in memory, with machines that take a while to terminate."""

import copy
import itertools
from collections import Counter
from dataclasses import replace

from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.memo import Memo
from ansible_collections.gpuready.cluster.plugins.plugin_utils.hardware.aws import INSTANCE_TYPES
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.findings import Finding
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.kinds import POD
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.objects import (
    annotations_of,
    dig,
    is_deleting,
    merged,
    name_of,
    ref,
)
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.steps import (
    Apply,
    Delete,
    Effect,
    Evict,
    Patch,
    Waiting,
)
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.autoscaler import Autoscalers
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.machines import Machines
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.machineset import provider_of

from tests.unit.machine_api import machine_of, node_of, world_of

COMPONENTS = (Machines(), Autoscalers())
TERMINATING_PASSES = 2


def summary(effects):
    """Return effects in the form of `Cloud.happened`."""
    counts = Counter()
    for each in effects:
        counts[each.action, each.object, each.detail if each.action == "buy" else ""] += each.count
    return counts


class Cloud:
    def __init__(self):
        self.objects = {}
        self.happened = Counter()
        self.most_gpus = 0  # just after any purchase of the last run
        self._serial = itertools.count()
        self._terminating = Counter()
        self._before_run = set()

    def all(self, kind, pool=None):
        found = (each for _, each in sorted(self.objects.items()) if each["kind"] == kind)
        return [each for each in found if pool in (None, dig(each, "metadata", "labels", "gpuready/pool"))]

    def add(self, obj):
        self.objects[ref(obj)] = obj
        return obj

    def start_pod(self, machine):
        container = {"name": "main", "resources": {"limits": {"nvidia.com/gpu": 1}}}
        spec = {"nodeName": name_of(machine), "containers": [container]}
        return self.add(POD.new(f"job-{next(self._serial)}", "default", spec=spec, status={"phase": "Running"}))

    def fail(self, machine, instance=False):
        machine["status"] = {"phase": "Failed", "errorMessage": "it broke"}
        self.objects.pop(f"Node {name_of(machine)}")
        if not instance:
            del machine["spec"]["providerID"]

    def gpus(self):
        launched = (each for each in self.all("Machine") if "providerID" in each["spec"])
        return sum(INSTANCE_TYPES[provider_of(each)["instanceType"]].count for each in launched)

    def world(self, pools, operation="converge", parked=(), **settings):
        world = world_of(copy.deepcopy(list(self.objects.values())), pools, parked=parked, **settings)
        return replace(world, run=replace(world.run, operation=operation))

    def preview(self, pools, *types, **settings):
        steps = Machines().steps(self.world(pools, preview=True, **settings))
        return [step for step in steps if isinstance(step, types or Effect)]

    def run(self, pools, passes=200, **settings):
        """Return the findings and waits of the last pass: the first that has an error or leaves nothing to do."""
        self.happened, self.most_gpus, memo = Counter(), 0, Memo()
        self._before_run = set(self.objects)
        for _ in range(passes):
            before, said = copy.deepcopy(self.objects), []
            for component in COMPONENTS:
                for step in list(component.steps(self.world(pools, memo=memo, **settings))):
                    if isinstance(step, Finding | Waiting):
                        said.append(step)
                    if isinstance(step, Finding) and step.severity == "error":
                        return said
                    self._write(step)
            self.reconcile()
            if before == self.objects and not any(map(is_deleting, self.all("Machine"))):
                return said
        raise AssertionError("the run never settled")

    def _write(self, step):
        if isinstance(step, Apply):
            self.add(copy.deepcopy(step.obj))
        elif isinstance(step, Patch):
            self.add(merged(self.objects[ref(step.obj)], step.patch))
        elif isinstance(step, Evict):
            self.happened["evict", ref(self.objects.pop(ref(step.obj))), ""] += 1
        elif isinstance(step, Delete) and step.obj["kind"] == "Machine":
            self._terminate(self.objects[ref(step.obj)])
        elif isinstance(step, Delete):
            del self.objects[ref(step.obj)]

    def _terminate(self, machine):
        if not is_deleting(machine):
            machine["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z"
            is_new = ref(machine) not in self._before_run
            pool = machine["metadata"]["labels"]["gpuready/pool"]
            self.happened["delete", f"pool {pool}" if is_new else ref(machine), ""] += 1

    def reconcile(self):
        for machine in filter(is_deleting, self.all("Machine")):
            self._terminating[ref(machine)] += 1
            if self._terminating[ref(machine)] > TERMINATING_PASSES:
                del self.objects[ref(machine)]
                self.objects.pop(f"Node {name_of(machine)}", None)
        for machine_set in self.all("MachineSet"):
            self._resize(machine_set)

    def _resize(self, machine_set):
        def stays(machine):
            marked = annotations_of(machine).get("machine.openshift.io/delete-machine")
            return not (marked or "errorMessage" in machine["status"])

        owners = [{"kind": "MachineSet", "name": name_of(machine_set)}]
        own = [m for m in self.all("Machine") if m["metadata"]["ownerReferences"] == owners and not is_deleting(m)]
        more = machine_set["spec"]["replicas"] - len(own)
        for machine in sorted(own, key=stays)[: max(0, -more)]:
            self._terminate(machine)
        for _ in range(more):
            serial = next(self._serial)
            machine = self.add(machine_of(machine_set, f"{serial * 7919 % 100000:05}"))  # names in no order
            machine["metadata"] |= {"ownerReferences": owners, "creationTimestamp": f"2026-{serial:05}"}
            self.add(node_of(machine))
            self.most_gpus = max(self.most_gpus, self.gpus())
            pool = machine["metadata"]["labels"]["gpuready/pool"]
            provider = provider_of(machine)
            bought = f"{provider['instanceType']} in {provider['placement']['availabilityZone']}"
            self.happened["buy", f"pool {pool}", bought] += 1


def cloud_with(pools, **settings):
    cloud = Cloud()
    assert cloud.run(pools, **settings) == []
    return cloud
