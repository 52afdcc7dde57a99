"""OLM v0's Subscriptions: their conditions, and the resolution of a namespace into an InstallPlan."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from lab.api import Obj
from lab.cache import Cache
from lab.objects import annotations_of, condition, dig, labels_of, name_of, new, now, stamped
from lab.standin import Controller
from lab.standins import olm_catalog, olm_plans
from lab.standins.olm_catalog import MARKETPLACE, OLM, Catalogs, is_up, source_of, sources_for
from lab.standins.olm_copies import Copies
from lab.standins.olm_csv import CSV, OPERATOR_GROUP, Installer
from lab.standins.olm_packages import PackageServer
from lab.standins.olm_plans import PLAN, InstallPlans
from lab.standins.olm_resolver import Choice, Resolver, Unresolved
from lab.standins.olm_unpack import Unpacker, outcome, unpack_job

if TYPE_CHECKING:
    from lab.core import Lab

_OF_RESOLUTION = ("BundleUnpacking", "BundleUnpackFailed", "ResolutionFailed")
_OF_PLAN = ("InstallPlanPending", "InstallPlanFailed", "InstallPlanMissing")


def add_olm(lab: "Lab", openshift: str = "4.20", mirrors: Mapping[str, str] | None = None, leaps: bool = True) -> None:
    """Give a cluster OLM and its catalogs. Without `leaps`, an upgrade visits every version in the channel."""
    olm_catalog.install(lab.kube, openshift, mirrors)
    lab.add(Catalogs(lab)).reconcile()
    if (server := lab.add(PackageServer(lab))) in lab.standins:
        server.register()
    lab.add(Unpacker(lab))
    lab.add(Olm(lab, leaps))
    lab.add(InstallPlans(lab))
    lab.add(Installer(lab))
    lab.add(Copies(lab))


def subscribe(kube: Cache, package: str, namespace: str, source: str, name: str = "", **spec: Any) -> Obj:
    """Install an operator as someone at the console would."""
    kube.ensure(new("v1", "Namespace", namespace))
    kube.ensure(new(*OPERATOR_GROUP, f"{namespace}-x7k2p", namespace, spec={"targetNamespaces": [namespace]}))
    spec = {"name": package, "source": source, "sourceNamespace": MARKETPLACE, **spec}
    return kube.create(new(OLM, "Subscription", name or package, namespace, spec=spec), "Mozilla")


def _conditions(subscription: Obj, *wanted: Obj, without: tuple[str, ...] = ()) -> list[Obj]:
    """A Subscription's conditions with these set, and with no other of the types in `without`."""
    old = dig(subscription, "status", "conditions", default=[])
    merged = {c["type"]: c for c in [*old, *wanted]}
    return [c for c in merged.values() if c in wanted or c["type"] not in without]


class Olm(Controller):
    """A namespace is looked at again only after one of the events in `_triggers`, so its conditions go stale."""

    NAME = "olm"
    FAULTS: ClassVar = {
        "resolution-failed": "the resolver finds no bundle that satisfies a new Subscription",
        "ensure-install-plan-failed": "OLM cannot create an InstallPlan, and keeps trying",
        "upgrade-leaves-condition": "an upgrade's ResolutionFailed outlives the old ClusterServiceVersion",
    }
    DELAYS: ClassVar = {"olm-resync": 900.0}

    def __init__(self, lab: "Lab", leaps: bool) -> None:
        super().__init__(lab)
        self._leaps = leaps
        self._seen: dict[str, object] = {}  # by namespace: its triggers when it last came to rest
        self._rests: Counter[str] = Counter()

    def reconcile(self) -> None:
        subscriptions = defaultdict(list)
        for subscription in self.kube.items(OLM, "Subscription"):
            subscriptions[subscription["metadata"]["namespace"]].append(subscription)
        self.each(
            [found[0] for found in subscriptions.values()],
            lambda s: self._namespace(s["metadata"]["namespace"], subscriptions[s["metadata"]["namespace"]]),
        )

    def _namespace(self, namespace: str, subscriptions: list[Obj]) -> None:
        triggers = self._triggers(namespace, subscriptions)
        if triggers == self._seen.get(namespace) and not self.elapsed("olm-resync", namespace, self._rests[namespace]):
            return
        self._seen.pop(namespace, None)
        for follow in (self._follow_plan, self._follow_csv):
            if sum(self._write(subscription, follow(subscription)) for subscription in subscriptions):
                return
        if self._resolve(namespace, subscriptions):
            self._seen[namespace] = triggers
            self._rests[namespace] += 1

    def _triggers(self, namespace: str, subscriptions: list[Obj]) -> object:
        """What starts a resolution. OLM watches neither Jobs nor ClusterServiceVersions for this.

        The end of a replaced CSV counts all the same: real controllers are then still writing to the Subscription.
        """
        watched = [*self.kube.items(*OPERATOR_GROUP, namespace), *self.kube.items(*PLAN, namespace)]
        replaced = [
            name_of(csv)
            for csv in self.kube.items(*CSV, namespace)
            if dig(csv, "status", "phase") in ("Replacing", "Deleting") and not self.fault("upgrade-leaves-condition")
        ]
        return (
            [(s["metadata"]["uid"], s["spec"], labels_of(s), annotations_of(s)) for s in subscriptions],
            [is_up(source_of(self.kube, s)) for s in subscriptions],
            [source["metadata"]["uid"] for source in sources_for(self.kube, namespace)],
            [obj["metadata"]["resourceVersion"] for obj in watched],
            replaced,
        )

    def _write(self, subscription: Obj, status: Obj) -> bool:
        """Whether this changed the status."""
        if all(dig(subscription, "status", key) == value for key, value in status.items()):
            return False
        self.kube.set_status(subscription, {**status, "lastUpdated": now()}, "catalog")
        return True

    def _follow_plan(self, subscription: Obj) -> Obj:
        old = subscription.get("status", {})
        wanted, status = [self._catalog_health(subscription)], {}
        if "installPlanRef" in old:
            plan = self.kube.get(*PLAN, old["installPlanRef"]["name"], subscription["metadata"]["namespace"])
            if plan or old["state"] != "UpgradePending":
                wanted += _plan_conditions(plan)
            elif any(c["type"] in _OF_PLAN[:2] for c in old["conditions"]):  # OLM saves this only with a condition
                status = dict.fromkeys(("installPlanRef", "installplan", "currentCSV", "state"))
        conditions = _conditions(subscription, *stamped(old.get("conditions"), wanted), without=_OF_PLAN)
        return {**status, "conditions": conditions}

    def _follow_csv(self, subscription: Obj) -> Obj:
        current = dig(subscription, "status", "currentCSV")
        if not current:
            return {}
        if self.kube.get(*CSV, current, subscription["metadata"]["namespace"]):
            return {"installedCSV": current, "state": "AtLatestKnown"}
        return {"state": "UpgradePending"}

    def _catalog_health(self, subscription: Obj) -> Obj:
        spec, source = subscription["spec"], source_of(self.kube, subscription)
        if is_up(source):
            return condition(
                "CatalogSourcesUnhealthy", False, "AllCatalogSourcesHealthy", "all available catalogsources are healthy"
            )
        message = (
            f"targeted catalogsource {spec['sourceNamespace']}/{spec['source']} {'unhealthy' if source else 'missing'}"
        )
        return condition("CatalogSourcesUnhealthy", True, "UnhealthyCatalogSourceFound", message)

    def _resolve(self, namespace: str, subscriptions: list[Obj]) -> bool:
        """Resolve a whole namespace, where one bad Subscription marks them all. Returns whether it is now at rest."""
        groups = self.kube.items(*OPERATOR_GROUP, namespace)
        if len(groups) != 1 or all(dig(s, "status", "state") == "UpgradePending" for s in subscriptions):
            return True
        try:
            choices = Resolver(self.kube, self._leaps, self.fault("resolution-failed")).choose(subscriptions)
        except Unresolved as error:
            self._mark(subscriptions, error.condition)
            return True
        plans = self.kube.items(*PLAN, namespace)
        if any(olm_plans.is_finishing(plan) for plan in plans):
            return True
        if choices:
            return self._install(choices, subscriptions, groups[0])
        self._mark(subscriptions, without=_OF_RESOLUTION)
        return True

    def _install(self, choices: list[Choice], subscriptions: list[Obj], group: Obj) -> bool:
        outcomes = [outcome(unpack_job(self.kube, choice, group)) for choice in choices]
        if failed := next((each for each in outcomes if each.get("type") == "Failed"), None):
            message = f"bundle unpacking failed. Reason: {failed['reason']}, and Message: {failed['message']}"
            self._mark(subscriptions, condition("BundleUnpackFailed", True, "BundleUnpackFailed", message))
            return True
        if not all(outcomes):
            self._mark(subscriptions, condition("BundleUnpacking", True, "UnpackingInProgress"))
        elif self.fault("ensure-install-plan-failed"):
            message = "error ensuring InstallPlan: etcdserver: request timed out"
            self._mark(subscriptions, condition("BundleUnpackFailed", True, "EnsureInstallPlanFailed", message))
        else:
            reference = _reference(olm_plans.create(self.kube, choices, subscriptions))
            for choice in choices:  # the conditions of unpacking stay on these
                conditions = _conditions(choice.subscription, without=("ResolutionFailed",))
                status = {"currentCSV": choice.bundle.csv, "state": "UpgradePending", "conditions": conditions}
                self._write(choice.subscription, status | reference)
        return False

    def _mark(self, subscriptions: list[Obj], *wanted: Obj, without: tuple[str, ...] = ()) -> None:
        """Set or remove conditions of resolution. As in OLM, these have no lastTransitionTime."""
        for subscription in subscriptions:
            self._write(subscription, {"conditions": _conditions(subscription, *wanted, without=without)})


def _reference(plan: Obj) -> Obj:
    meta = plan["metadata"]
    named = {"apiVersion": OLM, "kind": "InstallPlan", "name": meta["name"]}
    return {
        "installPlanRef": {**named, "namespace": meta["namespace"], "uid": meta["uid"]},
        "installplan": {**named, "uuid": meta["uid"]},
        "installPlanGeneration": plan["spec"]["generation"],
    }


def _plan_conditions(plan: Obj | None) -> list[Obj]:
    if plan is None:
        return [condition("InstallPlanMissing", True, "ReferencedInstallPlanNotFound")]
    phase = dig(plan, "status", "phase", default="InstallPlanNotYetReconciled")
    if phase == "Failed":
        return [condition("InstallPlanFailed", True, "InstallComponentFailed", plan["status"].get("message", ""))]
    return [] if phase == "Complete" else [condition("InstallPlanPending", True, phase)]
