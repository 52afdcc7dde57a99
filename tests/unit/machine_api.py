"""An OpenShift cluster on AWS in memory, for planning with no server."""

import copy

from ansible_collections.gpuready.cluster.plugins.plugin_utils.catalog import CLOUDS, VENDORS
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.memo import Memo
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.world import Run, World
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.kinds import (
    CLUSTER_VERSION,
    INFRASTRUCTURE,
    MACHINE,
    MACHINE_API,
    NODE,
)
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.snapshot import Objects
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.steps import Apply
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.machines import Machines
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.platform import OpenShift
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec import inventory
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.model import Spec
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.record import Record

from tests.unit.test_machineset import worker_set

A, B = "us-east-2a", "us-east-2b"


def infer(**settings):
    return {"infer": {"instance_type": "g6e.2xlarge", **settings}}


def world_of(objects, pools, preview=False, aws=None, memo=None, parked=(), cluster="prod-x1", **settings):
    """Return a World of these objects. It has worker sets in two zones unless the objects hold one."""
    status = {"infrastructureName": cluster, "platformStatus": {"type": "AWS"}}
    objects = [
        INFRASTRUCTURE.new("cluster", status=status),
        CLUSTER_VERSION.new("version", status={"desired": {"version": "4.20.1"}}),
        *objects,
    ]
    if not any(each["kind"] == "MachineSet" and "labels" not in each["metadata"] for each in objects):
        objects += [worker_set(A), worker_set(B)]
    given = inventory.parse({f"gpuready_{name}": value for name, value in {"pools": pools, **settings}.items()})
    assert not given.faults
    sources = {"cluster": Objects(objects, complete=True), "aws": aws or Objects()}
    run = Run("this-run", preview=preview, memo=memo or Memo())
    record = Record(parked=frozenset(parked))
    return World(Spec.of(given, record), record, OpenShift(VENDORS, CLOUDS), run, sources.get)


def planned_sets(world):
    return [step.obj for step in Machines().steps(world) if isinstance(step, Apply)]


def machine_of(machine_set, suffix="aaaaa", **status):
    """Return a Machine as its set makes it: with this status, or else Running with a node of its own name."""
    template, name = copy.deepcopy(machine_set["spec"]["template"]), f"{machine_set['metadata']['name']}-{suffix}"
    status = status or {"phase": "Running", "nodeRef": {"name": name}}
    machine = MACHINE.new(name, MACHINE_API, template["metadata"]["labels"], spec=template["spec"], status=status)
    machine["metadata"]["uid"] = name
    if status.get("phase") == "Running":
        machine["spec"]["providerID"] = f"aws:///{A}/i-{suffix}"
    return machine


def node_of(machine):
    status = {"conditions": [{"type": "Ready", "status": "True"}], "allocatable": {"nvidia.com/gpu": "1"}}
    return NODE.new(machine["metadata"]["name"], labels=machine["spec"]["metadata"]["labels"], spec={}, status=status)
