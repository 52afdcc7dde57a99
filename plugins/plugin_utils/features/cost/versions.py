"""The versions of the cluster, the operators and the drivers: as they run, and as a plan leaves them."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from ...core.component import Component
from ...core.platform import NODES, OPERATORS
from ...core.world import LivePool, World
from ...model.findings import Failure
from ...model.report import Versions
from ...model.versions import Version

_NOT_YET = "not known until the operator is installed"


def _if_readable(read: Callable[[], str]) -> str | None:
    try:
        return read() or None
    except Failure:
        return None


def running(world: World) -> Versions:
    """Return what runs now. Where nodes differ, as during an upgrade, each version is named."""
    vendors = list(world.platform.vendors) or [world.platform.vendor("nvidia")]

    def drivers() -> str:
        nodes = list(world.nodes.values()) if NODES in world.platform.traits else []
        return ", ".join(version for vendor in vendors for version in vendor.running_drivers(nodes))

    def operator() -> str:
        return next(filter(None, (vendor.running_operator(world) for vendor in vendors)), "")

    return {
        "cluster": _if_readable(lambda: world.platform.version(world)),
        "operator": _if_readable(operator),
        "driver": _if_readable(drivers),
    }


def operators(world: World, components: Iterable[Component]) -> list[Version]:
    """Return the operators that the components install or keep, after any vendor's that the plan does not touch."""
    found: dict[str, Version] = {}
    for component in components:
        try:
            found |= {each.name: each for each in component.versions(world)}
        except Failure:
            continue  # its own steps report that
    for vendor in dict.fromkeys(world.live(pool).vendor for pool in world.spec.pools):
        if vendor.operator and vendor.operator not in found:
            version = _if_readable(partial(vendor.running_operator, world))
            found |= {vendor.operator: Version(vendor.operator, version, version)} if version else {}
    first = {vendor.operator for vendor in world.platform.vendors}
    return sorted(found.values(), key=lambda each: each.name not in first)


def _driver(live: LivePool, planned: Sequence[Version], is_applied: bool) -> tuple[str | None, str]:
    """Return a pool's driver after the plan, and that in words."""
    now = ", ".join(live.vendor.running_drivers(live.nodes))
    operator = next((each for each in planned if each.name == live.vendor.operator), None)
    if OPERATORS not in live.world.platform.traits:
        return now or None, f"keep {now}" if now else "the platform chooses and installs it"
    then = live.vendor.planned_driver(live, operator) if operator and is_applied else now or None
    if then is None:
        return None, ""
    if not then[:1].isdigit() and not then.startswith("sha256:"):
        is_there = operator and operator.is_kept
        return None, then or ("the operator's default, whose version is not known here" if is_there else _NOT_YET)
    if then.startswith("sha256:"):  # nodes show a version, and not the digest that it came from
        return now or None, f"the image {then[:19]}"
    if not now and then in live.vendor.running_drivers(live.world.nodes.values()):
        now = then
    return then, f"keep {then}" if then == now else f"change from {now} to {then}" if now else f"install {then}"


def drivers(
    world: World, planned: Sequence[Version], is_applied: bool = True
) -> tuple[list[str], dict[str, list[str]]]:
    """Return the drivers' versions after the plan, and the pools by what happens to their driver.

    `is_applied` is false in a run that leaves out the roles which set the driver.
    """
    versions: dict[str, None] = {}
    pools: dict[str, list[str]] = {}
    for live in map(world.live, world.spec.pools):
        try:
            version, words = _driver(live, planned, is_applied)
        except Failure:
            version, words = None, "not known, as the operator's settings cannot be read"
        versions |= {version: None} if version else {}
        if words:
            pools.setdefault(words, []).append(live.pool.name)
    return list(versions), pools
