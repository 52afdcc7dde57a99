"""OLM's resolver: which bundle each Subscription of a namespace should install next."""

from dataclasses import dataclass
from typing import NamedTuple

from lab.api import Obj
from lab.cache import Cache
from lab.objects import condition, dig, digest, labels_of, name_of
from lab.packages import Bundle, Package, version_key
from lab.standins.olm_catalog import contents, is_up, source_of, sources_for
from lab.standins.olm_csv import COPIED, CSV

_REFUSED = (
    "failed to list bundles: rpc error: code = Unavailable desc = connection error: desc = "
    '"transport: Error while dialing: dial tcp 172.30.41.7:50051: connect: connection refused"'
)


class Unresolved(Exception):
    def __init__(self, message: str, reason: str = "ConstraintsNotSatisfiable") -> None:
        prefix = "constraints not satisfiable: " if reason == "ConstraintsNotSatisfiable" else ""
        self.condition = condition("ResolutionFailed", True, reason, prefix + message)


class Choice(NamedTuple):
    subscription: Obj
    source: Obj
    package: Package
    bundle: Bundle
    replaces: str

    @property
    def image(self) -> str:
        """The bundle's own image, which lies beside the operator's."""
        return f"{self.bundle.image.rpartition('/')[0]}/{self.package.name}-bundle@sha256:{digest(self.bundle.csv)}"


@dataclass
class Resolver:
    kube: Cache
    leaps: bool  # whether `olm.skipRange` is followed
    finds_nothing: bool  # for a new Subscription

    def choose(self, subscriptions: list[Obj]) -> list[Choice]:
        """The bundles that are not yet any Subscription's `currentCSV`. Every catalog in sight has to answer."""
        for source in sources_for(self.kube, subscriptions[0]["metadata"]["namespace"]):
            if "status" in source and not is_up(source):
                named = f"{source['metadata']['namespace']}/{name_of(source)}"
                raise Unresolved(f"error using catalogsource {named}: {_REFUSED}", "ErrorPreventedResolution")
        choices = filter(None, map(self._choose, subscriptions))
        return [each for each in choices if each.bundle.csv != dig(each.subscription, "status", "currentCSV")]

    def _choose(self, subscription: Obj) -> Choice | None:
        spec, name = subscription["spec"], name_of(subscription)
        source, package = self._package(subscription)
        csvs = [c for c in self.kube.items(*CSV, subscription["metadata"]["namespace"]) if COPIED not in labels_of(c)]
        installed = next((csv for csv in csvs if name_of(csv) == dig(subscription, "status", "installedCSV")), None)
        channel = spec.get("channel") or package.default_channel
        where = f"in channel {channel} of package {package.name} in the catalog referenced by subscription {name}"
        bundles = list(package.channels.get(channel, ()))
        if not bundles or (self.finds_nothing and not installed):
            raise Unresolved(f"no operators found {where}, subscription {name} exists")
        if installed:
            _check_alone(subscription, package, csvs, f"@existing/{_path(installed)}")
            upgrade = self._upgrade(bundles, installed)
            return Choice(subscription, source, package, upgrade, name_of(installed)) if upgrade else None
        wanted = next((b for b in reversed(bundles) if spec.get("startingCSV") in (None, "", b.csv)), None)
        if wanted is None:
            raise Unresolved(f"no operators found with name {spec['startingCSV']} {where}, subscription {name} exists")
        _check_alone(subscription, package, csvs, f"{spec['source']}/{spec['sourceNamespace']}/{channel}/{wanted.csv}")
        return Choice(subscription, source, package, wanted, "")

    def _upgrade(self, bundles: list[Bundle], installed: Obj) -> Bundle | None:
        newer = [b for b in bundles if version_key(b.version) > version_key(installed["spec"]["version"])]
        leaps = [b for b in newer if self.leaps and "olm.skipRange" in b.annotations]
        return (leaps or newer[:1])[-1] if newer else None

    def _package(self, subscription: Obj) -> tuple[Obj, Package]:
        spec, source = subscription["spec"], source_of(self.kube, subscription)
        referenced = f"referenced by subscription {name_of(subscription)}, subscription {name_of(subscription)} exists"
        if source is None:
            raise Unresolved(
                f"no operators found from catalog {spec['source']} in namespace {spec['sourceNamespace']} {referenced}"
            )
        if spec["name"] not in contents(source):
            raise Unresolved(f"no operators found in package {spec['name']} in the catalog {referenced}")
        return source, contents(source)[spec["name"]]


def _path(csv: Obj) -> str:
    return f"{csv['metadata']['namespace']}//{name_of(csv)}"


def _check_alone(subscription: Obj, package: Package, csvs: list[Obj], required: str) -> None:
    """Fail beside a CSV of the package that the Subscription does not name: an orphan, or one being replaced."""
    name = name_of(subscription)
    for csv in csvs:
        bundle = package.bundle(name_of(csv))
        if bundle and bundle.csv != dig(subscription, "status", "installedCSV"):
            clash = f"originate from package {package.name}"
            if bundle.crds and required.startswith("@existing"):
                crd = bundle.crds[-1]
                clash = f"provide {crd.kind} ({crd.group}/{crd.versions[0]})"
            raise Unresolved(
                f"@existing/{_path(csv)} and {required} {clash}, "
                f"clusterserviceversion {bundle.csv} exists and is not referenced by a subscription, "
                f"subscription {name} exists, subscription {name} requires {required}"
            )
