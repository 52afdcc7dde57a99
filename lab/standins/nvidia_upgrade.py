"""The GPU Operator's upgrade controller: when it runs, which nodes it sees, and how many it lets start."""

import math
import time
from collections import Counter, defaultdict
from typing import ClassVar

from lab.api import Obj
from lab.objects import deleting, dig, is_true, labels_of, name_of, owner_of, pods_by_node, selects, set_labels
from lab.standin import Controller
from lab.standins.nvidia_operands import DRIVER_POD, OWNER, Operator
from lab.standins.nvidia_upgrade_node import DONE, MANAGER, REQUIRED, SKIP, STATE, NodeUpgrade

ENABLED = "nvidia.com/gpu-driver-upgrade-enabled"


def policy_of(operator: Operator, drivers: list[Obj], node: Obj) -> Obj:
    """The upgrade policy for a node. From 26.7 an NVIDIADriver has its own, which is automatic by default."""
    if not operator.pools_upgrade_apart:
        return dig(operator.policy, "spec", "driver", "upgradePolicy", default={})
    for driver in drivers:
        if name_of(driver) == labels_of(node).get(OWNER):
            return {"autoUpgrade": True, "podDeletion": {}, **dig(driver, "spec", "upgradePolicy", default={})}
    return {}


def incomplete(nodes: list[Obj]) -> bool:
    """Whether a node of an NVIDIADriver waits for its upgrade, is in it or has failed it."""
    owned = [labels for labels in map(labels_of, nodes) if OWNER in labels and labels.get(SKIP) != "true"]
    return any(labels.get(STATE, DONE) != DONE for labels in owned)


def free_slots(nodes: list[Obj], policy: Obj) -> int:
    """How many more of these nodes may start. Any that is cordoned or not ready counts against `maxUnavailable`."""
    states = Counter(labels_of(node).get(STATE) for node in nodes)
    limit = str(policy.get("maxUnavailable", "25%"))
    most = math.ceil(len(nodes) * int(limit[:-1]) / 100) if limit.endswith("%") else int(limit)
    under_way = len(nodes) - states[None] - states[DONE] - states[REQUIRED]
    parallel = policy.get("maxParallelUpgrades", 1)
    slots = min(parallel - under_way if parallel else states[REQUIRED], most)
    unavailable = states["cordon-required"] + sum(
        node["spec"].get("unschedulable", False) or not is_true(node, "Ready") for node in nodes
    )
    if unavailable >= most:
        return 0
    return min(slots, most - unavailable) if most < len(nodes) else slots


class Upgrades:
    DELAYS: ClassVar[dict[str, float]] = {
        "upgrade-step": 0.05,
        "upgrade-requeue": 0.3,
        "upgrade-eviction-timeout": 5.0,
        "upgrade-validation-timeout": 600.0,
    }

    def __init__(self, controller: Controller) -> None:
        self._controller, self._kube = controller, controller.kube
        self._watched: object = None  # as of the last pass; None where that pass must be repeated
        self._last = 0.0

    def advance(self, operator: Operator, drivers: list[Obj]) -> None:
        """Make one pass, if something that the controller watches has changed or its requeue is due."""
        pods, nodes = pods_by_node(self._kube), self._kube.items("v1", "Node")
        daemon_sets = [d for d in self._kube.items("apps/v1", "DaemonSet", operator.namespace) if _sees(operator, d)]
        keys = (STATE, SKIP) if operator.version >= (26, 7) else (STATE,)
        watched = (
            operator.version,
            [(o["metadata"]["uid"], o["metadata"]["generation"]) for o in (operator.policy, *drivers, *daemon_sets)],
            [(name_of(node), *map(labels_of(node).get, keys)) for node in nodes],
        )
        requeue = self._controller.lab.delays.get("upgrade-requeue", self.DELAYS["upgrade-requeue"])
        if watched == self._watched and (left := self._last + requeue - time.monotonic()) > 0:
            self._controller.wake_in(left)
            return
        self._watched, self._last, waits = None, time.monotonic(), self._controller.waits
        manual = [node for node in nodes if not policy_of(operator, drivers, node).get("autoUpgrade")]
        self._controller.each(manual, lambda node: set_labels(self._kube, node, {STATE: None}, MANAGER))
        groups = self._groups(operator, daemon_sets, pods)
        for group in groups or []:
            self._apply(operator, policy_of(operator, drivers, group[0].node), group)
        if groups is not None and waits == self._controller.waits:
            self._watched = watched

    def _groups(
        self, operator: Operator, daemon_sets: list[Obj], pods: dict[str, list[Obj]]
    ) -> list[list[NodeUpgrade]] | None:
        """The nodes with a driver pod, grouped by the policy that they share.

        None while a DaemonSet has more or fewer pods than it wants, as when a node is down: then no node moves.
        """
        drivers = [pod for pod in self._kube.items("v1", "Pod", operator.namespace) if _sees(operator, pod)]
        owners = {daemon_set["metadata"]["uid"]: daemon_set for daemon_set in daemon_sets}
        counts = Counter(owner_of(pod).get("uid") for pod in drivers)
        if any(counts[uid] != dig(d, "status", "desiredNumberScheduled", default=0) for uid, d in owners.items()):
            return None
        groups = defaultdict(list)
        for pod in drivers:
            node = self._kube.get("v1", "Node", pod["spec"].get("nodeName", ""))
            daemon_set = owners.get(owner_of(pod).get("uid"))
            if node and (daemon_set or not owner_of(pod)):
                key = labels_of(node).get(OWNER) if operator.pools_upgrade_apart else None
                groups[key].append(NodeUpgrade(self._controller, operator, node, pod, daemon_set, pods[name_of(node)]))
        return list(groups.values())

    def _apply(self, operator: Operator, policy: Obj, group: list[NodeUpgrade]) -> None:
        # Before 26.7 a policy with no `drain` makes every pass panic.
        if not policy.get("autoUpgrade") or (operator.version < (26, 7) and "drain" not in policy):
            return
        slots = free_slots([upgrade.node for upgrade in group], policy)
        moving = {}
        for upgrade in sorted(group, key=lambda upgrade: name_of(upgrade.node)):
            if upgrade.state == REQUIRED:
                cordoned = upgrade.node["spec"].get("unschedulable")
                if labels_of(upgrade.node).get(SKIP) == "true" or (slots <= 0 and not cordoned):
                    continue
                slots -= 1
            moving[name_of(upgrade.node)] = upgrade
        self._controller.each([u.node for u in moving.values()], lambda node: moving[name_of(node)].step(policy))

    def adopt_orphans(self, operator: Operator) -> None:
        """Ask for an upgrade of each NVIDIADriver's node that still runs the ClusterPolicy's driver pod."""
        for pod in self._kube.items("v1", "Pod", operator.namespace):
            if selects(DRIVER_POD, pod) and not owner_of(pod) and not deleting(pod):
                node = self._kube.get("v1", "Node", pod["spec"].get("nodeName", ""))
                running = pod["status"].get("phase") == "Running"
                if node and running and OWNER in labels_of(node) and labels_of(node).get(STATE, DONE) == DONE:
                    set_labels(self._kube, node, {STATE: REQUIRED}, MANAGER)


def _sees(operator: Operator, obj: Obj) -> bool:
    """Whether a pod or DaemonSet has the label by which the controller finds drivers."""
    if operator.uses_pools:
        return selects(DRIVER_POD, obj)
    plain = operator.toolkits is None
    return selects({"app": "nvidia-driver-daemonset"} if plain else {"openshift.driver-toolkit": "true"}, obj)
