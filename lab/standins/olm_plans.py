"""OLM's InstallPlans. A plan creates its ClusterServiceVersion first, then the CRDs and the rest of the bundle."""

import secrets
from typing import ClassVar

from lab import crds
from lab.api import ApiError, Obj
from lab.cache import Cache
from lab.objects import condition, dig, name_of, new, now, stamped
from lab.packages import Bundle, Package
from lab.standin import Controller
from lab.standins.olm_catalog import GROUP, MANAGED, OLM, contents, weakly_owned_by
from lab.standins.olm_csv import CSV, owner_labels
from lab.standins.olm_resolver import Choice

PLAN = (OLM, "InstallPlan")
_REFUSALS = {
    "install-plan-failed": (
        422,
        "clusterserviceversions.operators.coreos.com \"{csv}\" is forbidden: ValidatingAdmissionPolicy 'allowed-repos' "
        "with binding 'allowed-repos' denied request: image repo not allowed",
    ),
    "install-plan-forbidden": (
        403,
        'admission webhook "validation.gatekeeper.sh" denied the request: [allowed-repos] {csv} has a bad image repo',
    ),
}


def create(kube: Cache, choices: list[Choice], subscriptions: list[Obj]) -> Obj:
    """One plan for the namespace. It is Manual if any Subscription there is, and they all own it."""
    namespace = subscriptions[0]["metadata"]["namespace"]
    manual = any(s["spec"].get("installPlanApproval") == "Manual" for s in subscriptions)
    generations = [dig(s, "status", "installPlanGeneration", default=0) for s in subscriptions]
    generations += [plan["spec"].get("generation", 0) for plan in kube.items(*PLAN, namespace)]
    spec = {
        "approval": "Manual" if manual else "Automatic",
        "approved": not manual,
        "clusterServiceVersionNames": [choice.bundle.csv for choice in choices],
        "generation": 1 + max(generations),
    }
    status = {
        "phase": "RequiresApproval" if manual else "Installing",
        "catalogSources": sorted({name_of(choice.source) for choice in choices}),
        "bundleLookups": [_lookup(choice) for choice in choices],
        "plan": [step for choice in choices for step in _steps(choice)],
    }
    meta = {"ownerReferences": weakly_owned_by(*subscriptions)}
    plan = kube.create(new(*PLAN, f"install-{secrets.token_hex(3)[:5]}", namespace, meta, spec=spec), "catalog")
    return kube.set_status(plan, status, "catalog")


def is_finishing(plan: Obj) -> bool:
    """Whether a plan has made its ClusterServiceVersion, and is not yet Complete."""
    steps = dig(plan, "status", "plan", default=[])
    return dig(plan, "status", "phase") == "Installing" and any(step["status"] != "Unknown" for step in steps)


def _lookup(choice: Choice) -> Obj:
    source = {"name": name_of(choice.source), "namespace": choice.source["metadata"]["namespace"]}
    return {
        "identifier": choice.bundle.csv,
        "path": choice.image,
        "replaces": choice.replaces,
        "catalogSourceRef": source,
    }


def _steps(choice: Choice) -> list[Obj]:
    bundle = choice.bundle
    resources = [(*CSV, bundle.csv), *((*crds.CRD, crd.name) for crd in bundle.crds)]
    resources.append(("v1", "ServiceAccount", choice.package.deployment))
    source = {"sourceName": name_of(choice.source), "sourceNamespace": choice.source["metadata"]["namespace"]}
    steps = []
    for api_version, kind, name in resources:
        group, _, version = api_version.rpartition("/")
        resource = {"group": group, "version": version, "kind": kind, "name": name, **source}
        steps.append({"resolving": bundle.csv, "resource": resource, "status": "Unknown"})
    return steps


class InstallPlans(Controller):
    NAME = "olm-plans"
    FAULTS: ClassVar = {
        "install-plan-failed": "a policy refuses the CSV; the InstallPlan retries, then stays Failed until deleted",
        "install-plan-forbidden": "a webhook refuses the CSV with 403, which an InstallPlan retries for ever",
    }
    DELAYS: ClassVar = {"install-plan": 0.1, "install-plan-retry": 1.5, "install-plan-finish": 2.0}

    def reconcile(self) -> None:
        self.each(self.kube.items(*PLAN), self._plan)

    def _plan(self, plan: Obj) -> None:
        owners = {owner["uid"] for owner in plan["metadata"].get("ownerReferences", [])}
        live = {s["metadata"]["uid"] for s in self.kube.items(OLM, "Subscription", plan["metadata"]["namespace"])}
        phase = dig(plan, "status", "bundleLookups") and plan["status"]["phase"]
        if owners and not owners & live:
            self.kube.delete(plan)
        elif phase == "RequiresApproval" and plan["spec"]["approved"]:
            self.kube.set_status(plan, {"phase": "Installing"}, "catalog")
        elif phase == "Installing" and self.elapsed("install-plan", plan["metadata"]["uid"]):
            started = {"startTime": plan["status"].get("startTime") or now()}
            self.kube.set_status(plan, started | self._attempt(plan), "catalog")

    def _attempt(self, plan: Obj) -> Obj:
        try:
            return self._execute(plan)
        except ApiError as error:
            if error.status not in (400, 403, 422):
                raise
            message = f"error creating csv {plan['spec']['clusterServiceVersionNames'][0]}: {error.message}"
            if error.status == 403 or not self.elapsed("install-plan-retry", plan["metadata"]["uid"]):
                self.wake_in(0.5)
                return {"message": f"retrying execution due to error: {message}"}
        failed = condition("Installed", False, "InstallComponentFailed", message)
        return {"phase": "Failed", "message": message, "conditions": stamped([], [failed])}

    def _execute(self, plan: Obj) -> Obj:
        """Take the plan's next stage, and return what changes in its status.

        A real plan is slower than its CSV, which misses its requirements at first and may succeed before the plan is
        Complete. So each stage waits for the CSV to get that far, for at most the delay `install-plan-finish`.
        """
        uid, namespace, steps = plan["metadata"]["uid"], plan["metadata"]["namespace"], plan["status"]["plan"]
        lookups = plan["status"]["bundleLookups"]
        if not is_finishing(plan):
            for lookup in lookups:
                self._create_csv(lookup, namespace)
            return {"plan": [{**s, "status": "Created"} if s["resource"]["kind"] == CSV[1] else s for s in steps]}
        csvs = [self.kube.get(*CSV, lookup["identifier"], namespace) for lookup in lookups]
        if any(step["status"] == "Unknown" for step in steps):
            checked = all(dig(csv, "status", "reason") not in (None, "RequirementsUnknown") for csv in csvs)
            if not checked and not self.elapsed("install-plan-finish", uid, "components"):
                return {}
            for lookup, csv in zip(lookups, csvs, strict=True):
                if csv:
                    self._create_components(csv, *self._bundle(lookup))
            return {"plan": [{**step, "status": "Created"} for step in steps]}
        if all(dig(csv, "status", "phase") == "Succeeded" for csv in csvs) or self.elapsed("install-plan-finish", uid):
            return {"phase": "Complete", "message": None, "conditions": stamped([], [condition("Installed", True)])}
        return {}

    def _bundle(self, lookup: Obj) -> tuple[Package, Bundle]:
        source = self.kube.get(OLM, "CatalogSource", **lookup["catalogSourceRef"])
        for package in contents(source).values() if source else ():
            if bundle := package.bundle(lookup["identifier"]):
                return package, bundle
        raise ApiError(400, f"error retrieving unpacked bundle configmap for {lookup['path']}: not found")

    def _create_csv(self, lookup: Obj, namespace: str) -> None:
        package, bundle = self._bundle(lookup)
        for fault, (status, message) in _REFUSALS.items():
            if self.fault(fault):
                raise ApiError(status, message.format(csv=bundle.csv))
        spec = package.csv_spec(bundle) | ({"replaces": lookup["replaces"]} if lookup["replaces"] else {})
        labels = {**MANAGED, f"{GROUP}/{package.name}.{namespace}"[: len(GROUP) + 64].rstrip("-."): ""}
        meta = {"annotations": dict(bundle.annotations), "labels": labels}
        self.kube.ensure(new(*CSV, bundle.csv, namespace, meta, spec=spec), "catalog")

    def _create_components(self, csv: Obj, package: Package, bundle: Bundle) -> None:
        namespace = csv["metadata"]["namespace"]
        crds.install(self.kube.api, bundle.crds)
        for manifest in bundle.manifests:  # nothing owns these, so they outlive the operator
            cluster_wide = manifest["kind"].startswith("Cluster")
            meta = (
                {"labels": MANAGED | {"olm.owner": bundle.csv}}
                if cluster_wide
                else {"labels": MANAGED, "namespace": namespace}
            )
            self.kube.apply({**manifest, "metadata": manifest["metadata"] | meta}, "catalog")
        meta = {"labels": owner_labels(csv), "ownerReferences": weakly_owned_by(csv)}
        account = self.kube.ensure(new("v1", "ServiceAccount", package.deployment, namespace, meta), "catalog")
        others = [owner for owner in account["metadata"].get("ownerReferences", []) if owner["name"] != bundle.csv]
        self.kube.patch(
            account, {"metadata": {**meta, "ownerReferences": others + weakly_owned_by(csv)}}, manager="catalog"
        )
