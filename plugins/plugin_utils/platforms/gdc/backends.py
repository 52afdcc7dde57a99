"""GDC's two API servers, for a user who holds Google's predefined roles and no more."""

from collections.abc import Iterable
from datetime import UTC, datetime

from ...clients.connection import Connection
from ...clients.http import ApiError, path_of
from ...clients.kube import Kube
from ...clients.live import LiveSnapshot
from ...health import final
from ...model.backend import Change, NotYet
from ...model.compat import override
from ...model.findings import Failure, error
from ...model.kinds import NAMESPACE, POD
from ...model.labels import MANAGER, is_ours
from ...model.objects import Obj, contains, is_deleting, name_of, namespace_of, ref
from ...model.snapshot import Listing, Query
from ...model.steps import Apply, Evict, Need, Write
from .projects import BINDING


class Management(Kube):
    """The zone's management API server. Bindings are created by POST, as `user-cluster-admin` may not patch one."""

    @override
    def write(self, write: Write, dry_run: bool) -> Change | None:
        if not (isinstance(write, Apply) and write.kind == BINDING):
            return super().write(write, dry_run)
        if live := self.snapshot.get(BINDING, name_of(write.obj), namespace_of(write.obj)):
            return None if contains(live, write.obj) else super().write(write, dry_run)
        options = {"fieldManager": MANAGER, "fieldValidation": "Strict", "dryRun": "All" if dry_run else ""}
        try:
            self.http.json("POST", path_of(BINDING, namespace_of(write.obj)), write.obj, **options)
        except ApiError as refusal:
            raise self._translated(write, refusal) from refusal
        self.snapshot.forget(BINDING)
        return Change("create", None, write.obj)


class _ProjectSnapshot(LiveSnapshot):
    """Reads a forbidden list as empty while a project's namespace and roles are being set up or removed."""

    @override
    def load(self, query: Query) -> Listing:
        listing = super().load(query)
        return Listing() if listing.gap and self.is_unsettled(query.namespace) else listing

    def namespace(self, name: str) -> Obj | None:
        """Read a namespace afresh: no predefined role may watch them."""
        self.forget(NAMESPACE)
        return self.get(NAMESPACE, name)

    def is_unsettled(self, name: str) -> bool:
        """Return whether a namespace is missing, going, or so new that GDC may still be granting roles in it."""
        if not name:
            return False
        namespace = self.namespace(name)
        if namespace is None or is_deleting(namespace):
            return True
        age = datetime.now(UTC) - datetime.fromisoformat(namespace["metadata"]["creationTimestamp"])
        return not is_ours(namespace) and age.total_seconds() < final.SECONDS["medium"]


class SharedCluster(Kube):
    """A shared cluster, where GDC makes the namespaces and the user administers some of them."""

    snapshot: _ProjectSnapshot

    def __init__(self, connection: Connection, home: str) -> None:
        super().__init__(connection)
        self.snapshot = _ProjectSnapshot(self.http)
        self._home = home

    @override
    def denied(self, needs: Iterable[Need]) -> list[Need]:
        lacking = [need for need in super().denied(needs) if not _is_dispensable(need)]
        missing = {name for name in {need.namespace for need in lacking} if name and not self.snapshot.namespace(name)}
        return [need for need in lacking if need.namespace not in missing]

    @override
    def write(self, write: Write, dry_run: bool) -> Change | None:
        where = namespace_of(write.obj)
        if isinstance(write, Apply) and write.kind == NAMESPACE and name_of(write.obj) == self._home:
            raise NotYet("GDC has not created the project's namespace yet")
        if isinstance(write, Evict) and dry_run and self.denied([Need(POD, ("create",), where, "eviction")]):
            message = f"Draining would evict {ref(write.obj)}, and this user may not evict pods in {where}."
            next_step = f"Set gpuready_disruption to wait, or ask for the role namespace-admin in {where}."
            raise Failure(error("forbidden", f"user {self.user()}", message, next_step))
        try:
            return super().write(write, dry_run)
        except Failure as failure:
            if failure.findings[0].id == "forbidden" and self.snapshot.is_unsettled(where):
                raise NotYet(f"GDC has not given this user the role namespace-admin in {where} yet") from failure
            raise


def _is_dispensable(need: Need) -> bool:
    """Return whether a run can do without a right across the cluster.

    What cannot be watched is polled, GDC makes the namespaces, and the right to evict is checked pod by pod.
    """
    if need.namespace:
        return False
    beyond_listing_namespaces = need.kind == NAMESPACE and need.verbs != ("list",)
    return need.verbs == ("watch",) or need.subresource == "eviction" or beyond_listing_namespaces
