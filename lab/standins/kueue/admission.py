"""Kueue's scheduler: which flavors a Workload gets from a ClusterQueue, or why it gets none."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal

from lab.api import Obj
from lab.cache import Cache
from lab.objects import is_true, labels_of, name_of
from lab.standins.kueue.pods import Amounts, accepts, amount, placed, quantity, requests, selects, untolerated
from lab.standins.kueue.rules import cohort_of

Usage = defaultdict[tuple[str, str], Decimal]  # by flavor and resource
_ZERO = Decimal(0)


class Pending(Exception):
    """Why a Workload cannot be admitted now."""


def quotas(queue: Obj) -> dict[tuple[str, str], Obj]:
    return {
        (flavor["name"], quota["name"]): quota
        for group in queue.get("spec", {}).get("resourceGroups", [])
        for flavor in group["flavors"]
        for quota in flavor["resources"]
    }


def admission_of(workload: Obj) -> Obj:
    """What a Workload holds now."""
    return {} if is_true(workload, "Finished") else workload.get("status", {}).get("admission", {})


class Scheduler:
    """One pass over the cluster as it stands."""

    def __init__(self, kube: Cache, version: str, excluded: list[str]) -> None:
        self._kube = kube
        self._excluded = tuple(excluded)
        self.queues, self.flavors, self.topologies, self._cohorts, self._checks = (
            {name_of(obj): obj for obj in kube.items(version, kind)}
            for kind in ("ClusterQueue", "ResourceFlavor", "Topology", "Cohort", "AdmissionCheck")
        )
        self.usage: defaultdict[str, Usage] = defaultdict(lambda: defaultdict(Decimal))
        for workload in kube.items(version, "Workload"):
            self.charge(admission_of(workload))

    def charge(self, admission: Obj) -> None:
        for assignment in admission.get("podSetAssignments", []):
            for resource, flavor in assignment.get("flavors", {}).items():
                self.usage[admission["clusterQueue"]][flavor, resource] += amount(assignment["resourceUsage"][resource])

    def activity(self, queue: Obj) -> tuple[bool, str, str]:
        """A ClusterQueue's `Active` condition."""
        if "deletionTimestamp" in queue["metadata"]:
            return False, "Terminating", "Can't admit new workloads; clusterQueue is terminating"
        faults = dict(self._faults(queue))
        if faults:
            return False, next(iter(faults)), f"Can't admit new workloads: {', '.join(faults.values())}."
        return True, "Ready", "Can admit new workloads"

    def admit(self, workload: Obj, queue: Obj) -> Obj:
        """The Workload's `status.admission`. Raises Pending."""
        namespace = self._kube.get("v1", "Namespace", workload["metadata"]["namespace"]) or {"metadata": {}}
        selector = queue["spec"].get("namespaceSelector")
        if selector is None or not selects(selector, namespace["metadata"].get("labels", {})):
            raise Pending("Workload namespace doesn't match ClusterQueue selector")
        assumed: Usage = defaultdict(Decimal)
        assignments = []
        for pod_set in workload["spec"]["podSets"]:
            try:
                assignments.append(self._assign(pod_set, queue, assumed))
            except Pending as why:
                raise Pending(f"couldn't assign flavors to pod set {pod_set['name']}: {why}") from None
        return {"clusterQueue": name_of(queue), "podSetAssignments": assignments}

    def placement(self, pod_set: Obj, assignment: Obj) -> Obj:
        """The node selector and tolerations that an admitted pod set runs with."""
        spec = pod_set["template"]["spec"]
        for name in assignment.get("flavors", {}).values():
            flavor = self.flavors[name].get("spec", {})
            spec = placed(spec, flavor.get("nodeLabels", {}), flavor.get("tolerations", []))
        return placed(spec, {}, [])

    def _faults(self, queue: Obj) -> Iterator[tuple[str, str]]:
        spec, flavors = queue["spec"], sorted({flavor for flavor, _ in quotas(queue)})
        strategy = spec.get("admissionChecksStrategy", {}).get("admissionChecks", [])
        checks = spec.get("admissionChecks", []) + [check["name"] for check in strategy]
        if spec.get("stopPolicy", "None") != "None":
            yield "Stopped", "is stopped"
        if missing := [name for name in flavors if name not in self.flavors]:
            yield "FlavorNotFound", f"references missing ResourceFlavor(s): {','.join(missing)}"
        if missing := [name for name in checks if name not in self._checks]:
            yield "AdmissionCheckNotFound", f"references missing AdmissionCheck(s): {','.join(missing)}"
        if idle := [name for name in checks if name in self._checks and not is_true(self._checks[name], "Active")]:
            yield "AdmissionCheckInactive", f"references inactive AdmissionCheck(s): {','.join(idle)}"
        for name in flavors:
            if (topology := self._topology_name(name)) and topology not in self.topologies:
                yield "TopologyNotFound", f'there is no Topology "{topology}" for TAS flavor "{name}"'

    def _topology_name(self, flavor: str) -> str:
        return self.flavors.get(flavor, {}).get("spec", {}).get("topologyName", "")

    def _assign(self, pod_set: Obj, queue: Obj, assumed: Usage) -> Obj:
        groups = queue["spec"].get("resourceGroups", [])
        covered = {name for group in groups for name in group["coveredResources"]}
        each = requests(pod_set["template"]["spec"]) | ({"pods": Decimal(1)} if "pods" in covered else {})
        wanted = {k: v * pod_set["count"] for k, v in each.items() if v and not k.startswith(self._excluded)}
        if uncovered := wanted.keys() - covered:
            raise Pending(f"resource {min(uncovered)} unavailable in ClusterQueue")
        chosen: dict[str, str] = {}
        for group in groups:
            if part := {name: value for name, value in wanted.items() if name in group["coveredResources"]}:
                chosen |= dict.fromkeys(part, self._flavor(pod_set, queue, group, part, assumed))
        for resource, flavor in chosen.items():
            assumed[flavor, resource] += wanted[resource]
        assignment = {"name": pod_set["name"], "count": pod_set["count"], "flavors": chosen}
        for flavor in filter(self._topology_name, set(chosen.values())):
            self._fit_topology(pod_set, self._topology_name(flavor), self.placement(pod_set, assignment))
        return {**assignment, "resourceUsage": {name: quantity(value) for name, value in wanted.items()}}

    def _flavor(self, pod_set: Obj, queue: Obj, group: Obj, wanted: Amounts, assumed: Usage) -> str:
        """The first flavor that fits."""
        names = [flavor["name"] for flavor in group["flavors"]]
        keys = {key for name in names for key in self.flavors[name].get("spec", {}).get("nodeLabels", {})}
        reasons = []
        for name in names:
            mismatch = self._mismatch(pod_set, queue, name, keys)
            faults = [mismatch] if mismatch else list(self._shortfalls(queue, name, wanted, assumed))
            if not faults:
                return name
            reasons += faults
        raise Pending(", ".join(sorted(reasons)))

    def _mismatch(self, pod_set: Obj, queue: Obj, name: str, keys: set[str]) -> str:
        spec, flavor = pod_set["template"]["spec"], self.flavors[name].get("spec", {})
        asked, topology = pod_set.get("topologyRequest", {}), self._topology_name(name)
        level = asked.get("required") or asked.get("preferred")
        if asked and not topology:
            return f'Flavor "{name}" does not support TopologyAwareScheduling'
        if level and level not in self._levels(topology):
            return f'Flavor "{name}" does not contain the requested level'
        if topology and not asked and not all(self._topology_name(other) for other, _ in quotas(queue)):
            return f'Flavor "{name}" supports only TopologyAwareScheduling'
        if taint := untolerated(
            flavor.get("nodeTaints", []), spec.get("tolerations", []) + flavor.get("tolerations", [])
        ):
            shown = f"{taint['key']} {taint.get('value', '')} {taint['effect']} <nil>"
            return f"untolerated taint {{{shown}}} in flavor {name}"
        if not accepts(spec, flavor.get("nodeLabels", {}), keys):
            return f"flavor {name} doesn't match node affinity"
        return ""

    def _shortfalls(self, queue: Obj, flavor: str, wanted: Amounts, assumed: Usage) -> Iterator[str]:
        for resource, value in wanted.items():
            key, where = (flavor, resource), f"for {resource} in flavor {flavor}"
            most, free = self._available(queue, key, idle=True), self._available(queue, key, idle=False)
            if assumed[key] + value > most:
                yield (
                    f"insufficient quota {where}, previously considered podsets requests ({quantity(assumed[key])}) + "
                    f"current podset request ({quantity(value)}) > maximum capacity ({quantity(most)})"
                )
            elif assumed[key] + value > free:
                yield f"insufficient unused quota {where}, {quantity(assumed[key] + value - free)} more needed"

    def _available(self, queue: Obj, key: tuple[str, str], idle: bool) -> Decimal:
        """What a queue could take of one flavor's resource: now, or if nothing ran."""

        def shares(member: Obj) -> tuple[Decimal, Decimal]:
            """What is left of the quota that it keeps for itself, and of what it lends (negative if it borrows)."""
            quota = quotas(member).get(key, {})
            nominal = amount(quota.get("nominalQuota", 0))
            lent = amount(quota["lendingLimit"]) if "lendingLimit" in quota else nominal
            used = _ZERO if idle or member["kind"] == "Cohort" else self.usage[name_of(member)][key]
            return max(_ZERO, nominal - lent - used), min(lent, nominal - used)

        cohort = cohort_of(queue)
        members = [other for other in self.queues.values() if cohort_of(other) == cohort] if cohort else [queue]
        members += [self._cohorts[cohort]] if cohort in self._cohorts else []
        kept, lent = shares(queue)
        limit = quotas(queue)[key].get("borrowingLimit")
        pool = sum((shares(member)[1] for member in members), _ZERO)
        return max(_ZERO, kept + (pool if limit is None else min(pool, lent + amount(limit))))

    def _levels(self, topology: str) -> list[str]:
        return [level["nodeLabel"] for level in self.topologies[topology]["spec"]["levels"]]

    def _fit_topology(self, pod_set: Obj, topology: str, placement: Obj) -> None:
        """Only nodes that carry every level's label count, and a required level must hold the whole pod set."""
        levels, spec = self._levels(topology), {**pod_set["template"]["spec"], **placement}
        required = pod_set.get("topologyRequest", {}).get("required")
        room: Counter[str] = Counter()
        nodes = [
            node
            for node in self._kube.items("v1", "Node")
            if is_true(node, "Ready") and not node["spec"].get("unschedulable") and labels_of(node).keys() >= {*levels}
        ]
        if not nodes:
            raise Pending(f"no topology domains at level: {required or levels[-1]}")
        excluded: Counter[str] = Counter()
        for node in nodes:
            fits, why_none = self._room(node, spec)
            room[labels_of(node).get(required, "")] += fits
            if not fits:
                excluded[why_none] += 1
        best, count = max(room.values()), pod_set["count"]
        if best < count:
            verdict = f"allows to fit only {best} out of" if best else "doesn't allow to fit any of"
            reasons = ", ".join(sorted(f"{reason}: {times}" for reason, times in excluded.items()))
            detail = f". Total nodes: {len(nodes)}; excluded: {reasons}" if reasons else ""
            raise Pending(f'topology "{topology}" {verdict} {count} pod(s){detail}')

    def _room(self, node: Obj, spec: Obj) -> tuple[int, str]:
        """How many such pods fit on a node, and what limits that."""
        if taint := untolerated(node["spec"].get("taints", []), spec.get("tolerations", [])):
            name = f"{taint['key']}={taint['value']}" if taint.get("value") else taint["key"]
            return 0, f'taint "{name}:{taint["effect"]}"'
        if not accepts(spec, labels_of(node)):
            return 0, "affinity" if spec.get("nodeSelector", {}).items() <= labels_of(node).items() else "nodeSelector"
        one = {"pods": Decimal(1)}
        taken = [
            requests(pod["spec"]) | one
            for pod in self._kube.items("v1", "Pod")
            if pod["spec"].get("nodeName") == name_of(node) and pod["status"]["phase"] in ("Pending", "Running")
        ]
        each = {name: value for name, value in (requests(spec) | one).items() if value}
        free = {
            name: amount(node["status"].get("allocatable", {}).get(name, 0)) - sum(pod.get(name, 0) for pod in taken)
            for name in each
        }
        return min((max(0, int(free[name] // value)), f'resource "{name}"') for name, value in each.items())
