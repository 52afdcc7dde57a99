"""The objects of one API, wherever they are read from."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from .compat import override
from .findings import Finding, Unknown, info
from .kinds import Kind
from .objects import Obj, grouped, labels_of, name_of, namespace_of

Selector = Mapping[str, str | None]  # None: the label must be absent
API_UNAVAILABLE = "api-unavailable"  # the id of a gap that comes from an aggregated API that is down


@dataclass(frozen=True)
class Query:
    kind: Kind
    namespace: str = ""
    name: str = ""
    labels: tuple[tuple[str, str | None], ...] = ()

    def admits(self, obj: Obj) -> bool:
        labels = labels_of(obj)
        return (
            self.namespace in ("", namespace_of(obj))
            and self.name in ("", name_of(obj))
            and all(labels.get(key) == value for key, value in self.labels)
        )


@dataclass
class Listing:
    objects: dict[tuple[str, str], Obj] = field(default_factory=dict)
    served: bool = True  # false while the kind's CRD is missing
    gap: Finding | None = None  # why nothing is known

    @classmethod
    def of(cls, objects: Iterable[Obj]) -> "Listing":
        return cls({(namespace_of(obj), name_of(obj)): obj for obj in objects})


class Snapshot(ABC):
    """Reads on first use and remembers, so code asks for what it needs and nothing else is fetched.

    Returned objects are shared: never change one in place.
    """

    address = ""  # of a live API server

    def __init__(self) -> None:
        self.listings: dict[Query, Listing] = {}

    @abstractmethod
    def load(self, query: Query) -> Listing: ...

    def find(self, kind: Kind, namespace: str = "", labels: Selector | None = None, name: str = "") -> list[Obj]:
        """Return matching objects, in name order. Raises Unknown if they cannot be read."""
        query = Query(kind, namespace, name, tuple(sorted((labels or {}).items())))
        objects = self._known(query).objects
        return [objects[key] for key in sorted(objects) if query.admits(objects[key])]

    def get(self, kind: Kind, name: str, namespace: str = "") -> Obj | None:
        for query, listing in self.listings.items():
            if query.kind == kind and (namespace, name) in listing.objects:
                return listing.objects[namespace, name]
        return self._known(Query(kind, namespace, name)).objects.get((namespace, name))

    def knows(self, kind: Kind, namespace: str = "", name: str = "") -> bool:
        return self._listing(Query(kind, namespace, name)).gap is None

    def serves(self, kind: Kind, namespace: str = "") -> bool:
        listed = next((listing for query, listing in self.listings.items() if query.kind == kind), None)
        return (listed or self._listing(Query(kind, namespace))).served

    def has_listed(self, kind: Kind) -> bool:
        """Return whether every object of a kind has been read, so that asking for them costs no request."""
        return Query(kind) in self.listings and not self.listings[Query(kind)].gap

    def relist(self, kind: Kind) -> bool:
        """Make the next read of a kind across the cluster come from the source. Return whether that is a change."""
        return False

    def log(self, namespace: str, pod: str, container: str) -> str:
        """Return the end of a container's log; empty where there is none to be had."""
        return ""

    def failed_logs(self) -> dict[str, str]:
        """Return why a log that was asked for could not be had, by pod/container."""
        return {}

    def holds_log(self, pod: str) -> bool:
        """Return whether saved files have a log of a pod with this name."""
        return False

    def previous_log(self, namespace: str, pod: str, container: str) -> str:
        """Return the end of the log from before a container's last restart, where `log` does not hold it."""
        return ""

    def server_version(self) -> str:
        """Return the API server's version; empty where there is none to be had."""
        return ""

    def kind_for(self, api_version: str, kind: str) -> Kind | None:
        """Look up a kind that only the user's manifest names."""
        return None

    def chart_crds(self, release: Obj) -> list[Obj]:
        """Return the CRDs that a Helm release would install; none where its chart is not to be had."""
        return []

    def refusal(self, kind: Kind, obj: Obj) -> str | None:
        """Return why admission would refuse to create an object, from a dry run, or None if it would be accepted."""
        raise Unknown(info("check-skipped", kind.name, "Skipped: a dry run needs a live cluster."))

    def _known(self, query: Query) -> Listing:
        listing = self._listing(query)
        if listing.gap:
            raise Unknown(listing.gap)
        return listing

    def _listing(self, query: Query) -> Listing:
        for wider in (query, Query(query.kind, query.namespace), Query(query.kind)):
            if wider in self.listings and (wider == query or not self.listings[wider].gap):
                return self.listings[wider]
        self.listings[query] = self.load(query)
        return self.listings[query]


class Objects(Snapshot):
    """A Snapshot of objects in memory. Unless it is `complete`, a kind with no object in it is unknown."""

    def __init__(self, objects: Iterable[Obj] = (), complete: bool = False) -> None:
        super().__init__()
        self._complete = complete
        self._by_kind = grouped(objects, lambda obj: (obj["apiVersion"].rpartition("/")[0], obj["kind"]))

    def everything(self) -> list[Obj]:
        return [obj for objects in self._by_kind.values() for obj in objects]

    @override
    def load(self, query: Query) -> Listing:
        objects = self._by_kind.get((query.kind.group, query.kind.name))
        if objects is None and not self._complete:
            return Listing(gap=info("check-skipped", query.kind.name, "Skipped: the snapshot holds none."))
        listing = Listing.of(obj for obj in objects or () if query.admits(obj))
        listing.served = objects is not None
        return listing
