"""Whether any node of a pool can meet a pod's own selector and affinity. What cannot be judged is let through."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ...core.platform import NODES, OLM
from ...core.world import LivePool
from ...hardware.gpus import known_gpu
from ...model.kinds import NODE
from ...model.labels import NFD_PREFIX, POOL
from ...model.objects import Obj, dig, labels_of, meets, name_of
from ...model.pods import REQUIRED_AFFINITY
from ...model.text import some
from ...model.workloads.template import Rules
from .absent_labels import is_absent

_OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")
_NAME = "metadata.name"  # the one field that an affinity can match
_TYPES = ("node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type")
_ZONES = ("topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone")
_REGION = "topology.kubernetes.io/region"
_PRODUCT, _PRESENT = "nvidia.com/gpu.product", "nvidia.com/gpu.present"
_LAYOUT = re.compile(r"-(MIG-.*|SHARED)$")  # what GPU feature discovery adds to the driver's name for the product
_BRANDS = ("NVIDIA-", "Tesla-", "Quadro-", "GRID-", "GeForce-")
_MODELS = (_PRODUCT, "cloud.google.com/gke-accelerator")
# Labels of other Kubernetes services, and of Karpenter, whose nodes are never those that a pool buys.
_OF_A_SERVICE = re.compile(
    r"cloud\.google\.com/(gke-|compute-class|machine-family)|(alpha\.eksctl\.io|eks\.amazonaws\.com)/"
    r"|k8s\.amazonaws\.com/accelerator|kubernetes\.azure\.com/(agentpool|accelerator|mode|scalesetpriority)"
)
_OF_KARPENTER = re.compile(r"karpenter\.(sh|k8s\.aws|azure\.com)/|agentpool$")  # the last is AKS's older label
# Labels that discovery or a cloud adds some time after a node has joined. The first also change with its layout.
_CHANGING = re.compile(r"nvidia\.com/(?!gpu\.(family|compute\.))|gpu\.intel\.com/|gpuready/|cluster-api/")
_LATE = re.compile(rf"([\w.-]+\.)?{re.escape(NFD_PREFIX)}|nvidia\.com/|topology\.|failure-domain\.|.*/instance-type$")
# Labels in which a pool's next machine may differ from those that it has.
_PER_MACHINE = re.compile(r"topology\.(?!kubernetes\.io/region)|failure-domain\.|.*(spot|interruptible|lifecycle)")


@dataclass(frozen=True)
class _Requirement:
    key: str
    operator: str
    values: tuple[str, ...]
    text: str

    def admits(self, value: str | None) -> bool:
        """An operator that does not exist is let through, for the API server to name."""
        return self.operator not in _OPERATORS or meets(value, self.operator, self.values)


@dataclass(frozen=True)
class _Candidate:
    """A node of the pool once the run has labelled it, or with no `node`, one that is still to come."""

    live: LivePool
    node: Obj | None
    rules: Rules

    def can_meet(self, requirement: _Requirement) -> bool:
        key = requirement.key
        if self._rules_out(requirement):
            return False
        if self.node and key != POOL and requirement.admits(self._now(key)) and key not in self.live.pool.labels:
            return True
        if (values := self._values(key)) is not None:
            return any(map(requirement.admits, values))
        if key in _ZONES and self.rules is Rules.CURRENT and requirement.operator in ("NotIn", "DoesNotExist"):
            zones = self._zones()  # a zone's bare number is not yet the label's value
            may_differ = requirement.operator == "NotIn" and any(map(str.isdecimal, zones))
            return not zones or may_differ or any(map(requirement.admits, zones))
        return requirement.operator != "In" or any(self._may_be(key, value) for value in requirement.values)

    def _rules_out(self, requirement: _Requirement) -> bool:
        """Return whether the hardware and the layout that the node is to have cannot give a label that meets this."""
        live, key, now = self.live, requirement.key, self._now(requirement.key)
        if key in self._planned() or (self.node and live.is_stale(self.node)) or (now and requirement.admits(now)):
            return False
        if is_absent(live, self.node, key):
            return not requirement.admits(None)
        values = live.vendor.label_values(live, self.node, key, requirement.values)
        return values is not None and not any(map(requirement.admits, values))

    def _now(self, key: str) -> str | None:
        return None if self.node is None else name_of(self.node) if key == _NAME else labels_of(self.node).get(key)

    def _planned(self) -> dict[str, list[str]]:
        """Return the labels whose values follow from the inventory."""
        pool, machine = self.live.pool, self.live.machine
        known = {f"{start}kubernetes.io/os": ["linux"] for start in ("", "beta.")}
        if pool.instance_type and not pool.adopt:
            others = dig(pool.settings, "fallback", "instance_types", default=[])
            known |= {key: [pool.instance_type, *others] for key in _TYPES}
        if machine:
            known |= {f"{start}kubernetes.io/arch": [machine.arch] for start in ("", "beta.")}
        given = {**(pool.node_selector or {}), **pool.labels, POOL: pool.name}
        return known | {key: [value] for key, value in given.items()}

    def _values(self, key: str) -> list[str] | list[None] | None:
        """Return every value that the label can have, with None for its absence; or None if that is not known."""
        world, is_bought = self.live.world, bool(self.live.pool.instance_type)
        if key in (planned := self._planned()):
            return planned[key]
        if _CHANGING.match(key) or key in self.live.marks.labels or key.startswith(world.platform.label_domains):
            return None
        if self.node is None:
            is_openshift = OLM in world.platform.traits and (world.spec.platform != "auto" or bool(world.nodes))
            is_foreign = (is_bought or is_openshift) and _OF_A_SERVICE.match(key)
            return [None] if is_foreign or (is_bought and _OF_KARPENTER.match(key)) else None
        now = self._now(key)
        if (is_bought and _PER_MACHINE.match(key)) or (now is None and _LATE.match(key)):
            return None
        return [None] if now is None else [now]

    def _zones(self) -> list[str]:
        """Return the zones in which the pool may buy machines, or none if it does not say."""
        pool = self.live.pool
        is_stated = pool.instance_type and pool.zones
        return [*pool.zones, *dig(pool.settings, "fallback", "zones", default=())] if is_stated else []

    def _may_be_spelt(self, product: str) -> bool:
        """Return whether the product label could be this very text. Its ending changes with the pool's layout."""
        pool, now = self.live.pool, self._now(_PRODUCT)
        is_adopted = (pool.adopt or self.live.has_adopted) and "mig" not in pool.settings  # its template keeps its MIG
        if "-MIG-" in product and not pool.mig and (now or (pool.instance_type and not is_adopted)):
            return False
        if not now or dig(pool.settings, "fallback", "instance_types"):
            return product.startswith(_BRANDS) or not (pool.instance_type or known_gpu(_LAYOUT.sub("", product)))
        return _LAYOUT.sub("", now) == _LAYOUT.sub("", product) and bool(
            pool.sharing or not product.endswith("-SHARED")
        )

    def _may_be(self, key: str, value: str) -> bool:
        """Return whether a label whose value is not known could have this one."""
        pool = self.live.pool
        if key in _ZONES and pool.instance_type:
            zones = self._zones()
            in_region = value.lower().startswith((self._now(_REGION) or "").lower()) or value.isdecimal()
            return in_region and (not zones or any(value == zone or value.endswith(f"-{zone}") for zone in zones))
        if (key == _PRESENT and value != "true") or (key == _PRODUCT and not self._may_be_spelt(value)):
            return False
        if key in _MODELS and not dig(pool.settings, "fallback", "instance_types"):
            is_scanned = self.node and not pool.instance_type
            own = self.live.vendor.hardware(self.live, self.node) if is_scanned else self.live.hardware
            asked = known_gpu(_LAYOUT.sub("", value))
            return not (asked and own and own.gpu and own.gpu.product) or asked == own.gpu
        return True


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _word(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _expressions(term: Any) -> Iterator[_Requirement]:
    for each in (*_listed(dig(term, "matchExpressions")), *_listed(dig(term, "matchFields"))):
        key, operator = str(dig(each, "key")), str(dig(each, "operator"))
        values = tuple(map(_word, _listed(dig(each, "values"))))
        yield _Requirement(key, operator, values, f"nodeAffinity {key} {operator} {', '.join(values)}".strip())


def _alternatives(spec: Obj, terms: list[list[_Requirement]], pool: str) -> list[list[_Requirement]]:
    """Return the sets of requirements of which a node must meet one, besides being in the pool."""
    selector = {str(key): _word(value) for key, value in (spec.get("nodeSelector") or {}).items()}
    selector = {key: value for key, value in selector.items() if (key, value) != (POOL, pool)}
    always = [_Requirement(key, "In", (value,), f"nodeSelector {key}: {value}") for key, value in selector.items()]
    if name := spec.get("nodeName"):
        always.append(_Requirement(_NAME, "In", (str(name),), f"nodeName {name}"))
    return [[*always, *term] for term in terms] or [always]


def obstacle(live: LivePool, spec: Obj, rules: Rules) -> str | None:
    """Return the requirements that keep a pod off every node of the pool, as a sentence; None if it may fit one."""
    terms = [list(_expressions(term)) for term in _listed(dig(spec, *REQUIRED_AFFINITY, "nodeSelectorTerms"))]
    if terms and rules is Rules.CURRENT and not (terms := list(filter(None, terms))):
        return "its nodeAffinity has only empty nodeSelectorTerms, which match no node. Take that out of the manifest."
    alternatives = _alternatives(spec, terms, live.pool.name)
    if NODES not in live.world.platform.traits or not all(alternatives):
        return None
    nodes = live.nodes if live.world.cluster.knows(NODE) else []
    candidates = [_Candidate(live, node, rules) for node in nodes]
    if all(map(live.is_stale, nodes)):
        candidates.append(_Candidate(live, None, rules))
    unmet: list[_Requirement] = []
    for requirements in alternatives:
        if any(all(map(candidate.can_meet, requirements)) for candidate in candidates):
            return None
        alone = [each for each in requirements if not any(candidate.can_meet(each) for candidate in candidates)]
        unmet += alone or requirements
    names = some(dict.fromkeys(each.text for each in unmet))
    return (
        f"no node of the pool {live.pool.name} can meet its {names}. "
        "Take that out of the manifest, choose another pool, or add the label to the pool's labels."
    )
