"""Placing a workload with no cluster, from the description of the pools alone."""

from collections.abc import Iterable
from typing import Any

from ..catalog import PLATFORMS
from ..core.world import Run, World
from ..features.workloads import train_jobs
from ..features.workloads.placement import placed, pool_of
from ..model import yaml_text
from ..model.charges import objects_in
from ..model.findings import Failure, Finding
from ..model.objects import Obj
from ..model.snapshot import Objects
from ..spec import inventory
from ..spec.model import Spec
from ..spec.record import Record
from ..spec.workloads import WORKLOAD, Workload

_DEFAULT_PLATFORM = "openshift"


def _refuse(findings: Iterable[Finding]) -> None:
    if errors := [finding for finding in findings if finding.severity == "error"]:
        raise Failure(*errors)


def _world(variables: Obj) -> World:
    parsed = inventory.parse(variables)
    _refuse(parsed.faults)
    spec, known = Spec.of(parsed), PLATFORMS
    _refuse(spec.contradictions())
    claimed = next((each.name for each in known if each.claims(spec)), _DEFAULT_PLATFORM)
    name = claimed if spec.platform == "auto" else spec.platform
    empty = Objects(complete=True)
    platform = next(each for each in known if each.name == name)
    return World(spec, Record(), platform, Run("", operation="render", preview=True), lambda api: empty)


def place(given: Any, wishes: Obj, variables: Obj) -> Any:
    """Return the manifests rewritten for a pool. Raises Failure or ValueError.

    `wishes` are a workload's keys, and `variables` an inventory.
    """
    faults: list[Finding] = []
    workload = Workload("", **WORKLOAD.parse(wishes, ("workload",), faults))
    _refuse(faults)
    live = pool_of(_world(variables), workload)
    if live.pool.instance_type and live.machine is None:
        raise ValueError(
            f"{live.pool.instance_type} is not a known machine type on {live.world.platform.name}. "
            "Pass the platform, or describe the pool's GPUs with gpu: {model, count}."
        )
    _refuse(live.vendor.check(live))
    given = objects_in(yaml_text.parse(given)) if isinstance(given, str) else given
    result = placed(live, workload, given)
    train_jobs.complete(live.world, objects_in(result), objects_in(given))
    return result
