"""How many physical GPUs a report's pools have, how many of them pods hold, and what they cost."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from ..model.pods import total
from ..model.report import LayoutEntry, NodeEntry, PoolEntry, Report, Summary
from ..model.usage import Usage
from .gpus import inferred


@dataclass(frozen=True)
class Device:
    """A whole GPU or a MIG slice."""

    profile: str
    resource: str
    shares: int  # more than one under time-slicing and MPS
    taken: int  # the shares that pods hold
    offered: bool
    from_last: int  # how many of the node's devices of this resource follow it


def devices(node: NodeEntry, layouts: Iterable[LayoutEntry]) -> Iterator[list[Device]]:
    """Yield each GPU's devices. Kubernetes does not say which are in use, so pods are put on the first ones."""
    layouts, used = list(layouts), node.get("used") or {}
    counts = total({d["resource"]: d["count"] * group["count"]} for group in layouts for d in group["devices"])
    seen: Counter[str] = Counter()
    for layout in (group["devices"] for group in layouts for _ in range(group["count"])):
        gpu = []
        for device in (each for each in layout for _ in range(each["count"])):
            resource = device["resource"]
            shares = max(1, node["expected"].get(resource, 0) // counts[resource])
            before = seen[resource] * shares
            seen[resource] += 1
            taken = min(shares, max(0, used.get(resource, 0) - before))
            offered = before < node["allocatable"].get(resource, 0)
            gpu.append(Device(device["profile"], resource, shares, taken, offered, counts[resource] - seen[resource]))
        yield gpu


def _most_in_use(gpus: list[list[Device]], used: Mapping[str, int]) -> int:
    """Return an upper bound on the GPUs in use: each unit that a pod holds may be on a GPU of its own."""
    resources = [{device.resource for device in gpu if used.get(device.resource)} for gpu in gpus]
    by_resource = sum(min(units, sum(name in each for each in resources)) for name, units in used.items())
    return min(by_resource, sum(map(bool, resources)))


def _of_node(node: NodeEntry) -> Usage:
    gpus = list(devices(node, node.get("gpus") or inferred({"metadata": {}}, node["expected"])))
    used = node.get("used")
    resources = {device.resource for gpu in gpus for device in gpu}
    found = combined(())
    found["gpus"], found["uncounted_nodes"] = len(gpus), int(not gpus)
    if used is None or any(units and name not in resources for name, units in used.items()):
        found["unknown"] = len(gpus)
        return found
    idle = [gpu for gpu in gpus if not any(device.taken for device in gpu)]
    found["idle"], found["in_use"] = len(idle), len(gpus) - len(idle)
    found["most_in_use"] = _most_in_use(gpus, used)
    found["not_offered"] = sum(not any(device.offered for device in gpu) for gpu in idle)
    return found


def _of_nodes(nodes: Iterable[NodeEntry]) -> Iterator[Usage]:
    known: dict[str, Usage] = {}  # most of a large pool's nodes are alike
    for node in nodes:
        alike = repr([node.get(key) for key in ("gpus", "used", "expected", "allocatable")])
        if alike not in known:
            known[alike] = _of_node(node)
        yield known[alike]


def is_estimate(result: Report | Summary) -> bool:
    return "prices" in result and result["prices"]["estimate"]


def of_pool(pool: PoolEntry, report: Report) -> Usage:
    """Return a pool's usage. Its cost is shared out evenly over its GPUs."""
    found = combined(_of_nodes(pool.get("node_states", ())))
    cost = found["cost"] = pool.get("cost")
    if cost is None:
        found["unpriced"] = [pool["name"]]
    found["estimate"] = is_estimate(report)
    if cost is not None and not found["unknown"]:
        found["idle_cost"] = cost * found["idle"] / found["gpus"] if found["gpus"] else cost
    return found


def _known_sum(amounts: Iterable[float | None]) -> float | None:
    known = [amount for amount in amounts if amount is not None]
    return round(sum(known), 4) if known else None


def combined(parts: Iterable[Usage]) -> Usage:
    parts = list(parts)
    return {
        "gpus": sum(part["gpus"] for part in parts),
        "in_use": sum(part["in_use"] for part in parts),
        "idle": sum(part["idle"] for part in parts),
        "unknown": sum(part["unknown"] for part in parts),
        "most_in_use": sum(part["most_in_use"] for part in parts),
        "not_offered": sum(part["not_offered"] for part in parts),
        "uncounted_nodes": sum(part["uncounted_nodes"] for part in parts),
        "cost": _known_sum(part["cost"] for part in parts),
        "idle_cost": _known_sum(part["idle_cost"] for part in parts),
        "unpriced": [name for part in parts for name in part["unpriced"]],
        "estimate": any(part["estimate"] for part in parts),
    }


def of_report(report: Report) -> Usage | None:
    """Return None if the run has not looked at any pool, which is not the same as having no GPUs."""
    return combined(of_pool(pool, report) for pool in report["pools"]) if report["pools"] else None
