"""A Snapshot of a live API server, which watches what it has read once a wait begins."""

import contextlib
import json
import queue
import threading
import time
from contextlib import suppress

from ..model.compat import override
from ..model.findings import Failure, Unknown, error
from ..model.kinds import POD, Kind
from ..model.labels import PROOF
from ..model.objects import Obj, dig, labels_of, name_of, namespace_of
from ..model.pods import container_statuses, is_finished
from ..model.snapshot import API_UNAVAILABLE, Listing, Query, Snapshot
from .http import ApiError, Http, api_service_down, path_of
from .sharing import sharing

PAGE = 500
LOG_LINES = 200
_PROOF_LOG_LINES = 100_000  # nvidia-smi prints up to 1,200 lines for each GPU
WATCH_SECONDS = 300
SILENCE_SECONDS = 150  # a watch gets a bookmark about once a minute, so one that is silent for this long was dropped
_DEAD_NODE_SECONDS = 60  # for which a node that served no log is not asked again
_FRESH_SECONDS = 1  # a listing this new is as good as another
_RELIST_SECONDS = {False: 0.5, True: 2}  # for a kind that is not served yet, and for one that cannot be watched


def _selectors(query: Query) -> dict[str, str]:
    return {
        "labelSelector": ",".join(f"!{key}" if value is None else f"{key}={value}" for key, value in query.labels),
        "fieldSelector": f"metadata.name={query.name}" if query.name else "",
    }


def trimmed(obj: Obj, kind: Kind) -> Obj:
    """Drop the bulk that nothing reads."""
    obj["apiVersion"], obj["kind"] = kind.api_version, kind.name
    for entry in obj["metadata"].get("managedFields", ()):
        if (kind.name, entry.get("manager")) != ("ClusterPolicy", "gpuready"):  # a lost record is rebuilt from these
            entry.pop("fieldsV1", None)
    if kind.name == "Node":
        obj.get("status", {}).pop("images", None)
    return obj


def _version(obj: Obj | None) -> int:
    return int(dig(obj, "metadata", "resourceVersion", default=0))


class LiveSnapshot(Snapshot):
    def __init__(self, http: Http) -> None:
        super().__init__()
        self._http = http
        self.address = http.connection.host
        self._listed: dict[Query, tuple[str, float]] = {}  # resourceVersion and time
        self._watches: dict[Query, Listing] = {}
        self._events: queue.SimpleQueue[tuple[Query, Listing, Obj | None]] = queue.SimpleQueue()
        self._logs: dict[tuple[str, str, str], str] = {}
        self._failed_logs: dict[str, str] = {}
        self._dead_nodes: dict[str, float] = {}  # until when
        self._closed = False

    @override
    def load(self, query: Query) -> Listing:
        objects: list[Obj] = []
        paging = {"limit": PAGE, "continue": ""}
        self._listed[query] = "", time.monotonic()
        while True:
            try:
                page = self._http.json("GET", path_of(query.kind, query.namespace), **_selectors(query), **paging)  # type: ignore[arg-type]
            except ApiError as refusal:
                if refusal.status == 410:  # the pages expired under us
                    return self.load(query)
                return self._unlisted(query, refusal)
            for item in page.pop("items", None) or ():
                objects.append(sharing(trimmed(item, query.kind), objects[-1] if objects else None))
            paging["continue"] = page["metadata"].get("continue")
            if not paging["continue"]:
                self._listed[query] = page["metadata"].get("resourceVersion", ""), time.monotonic()
                return Listing.of(objects)

    def _unlisted(self, query: Query, refusal: ApiError) -> Listing:
        if refusal.status == 404:
            return Listing(served=False)
        if refusal.is_api_service_down:
            return Listing(gap=api_service_down(query.kind, refusal))
        where = f"{query.kind.plural} in {query.namespace}" if query.namespace else query.kind.plural
        if refusal.status == 403:
            next_step = "Grant list and watch on them, or connect as another user."
            return Listing(gap=error("forbidden", where, f"This user may not read {where}.", next_step, str(refusal)))
        message = f"Listing {where} failed with {refusal.status}."
        raise Failure(error("api-error", where, message, evidence=str(refusal)))

    @override
    def server_version(self) -> str:
        try:
            return str(self._http.json("GET", "/version").get("gitVersion", "")).removeprefix("v")
        except ApiError:
            return ""

    @override
    def log(self, namespace: str, pod: str, container: str) -> str:
        if (namespace, pod, container) not in self._logs:
            self._logs[namespace, pod, container] = self._read_log(namespace, pod, container).decode(errors="replace")
        return self._logs[namespace, pod, container]

    @override
    def previous_log(self, namespace: str, pod: str, container: str) -> str:
        """Read it only for a container that is running again: while one waits, its log is that of its last run."""
        found = self.get(POD, pod, namespace) or {}
        status = next((each for each in container_statuses(found) if each["name"] == container), {})
        restarted = dig(status, "lastState", "terminated") and "running" in (status.get("state") or ())
        if restarted and not status.get("ready") and self.log(namespace, pod, container):
            with suppress(ApiError):
                path = f"{path_of(POD, namespace, pod)}/log"
                return self._http.try_once(path, container=container, tailLines=LOG_LINES, previous="true").decode(
                    errors="replace"
                )
        return ""

    @override
    def failed_logs(self) -> dict[str, str]:
        return self._failed_logs

    def _read_log(self, namespace: str, name: str, container: str) -> bytes:
        """Read a log. Retries only for a succeeded pod or a finished proof; any other's node may be down."""
        pod, path = self.get(POD, name, namespace), f"{path_of(POD, namespace, name)}/log"
        node = dig(pod, "spec", "nodeName", default="")
        try:
            if pod and PROOF in labels_of(pod) and is_finished(pod):
                return self._http.send("GET", path, container=container, tailLines=_PROOF_LOG_LINES)
            if dig(pod, "status", "phase") == "Succeeded":
                return self._http.send("GET", path, container=container, tailLines=LOG_LINES)
            if time.monotonic() >= self._dead_nodes.get(node, 0):
                return self._http.try_once(path, container=container, tailLines=LOG_LINES)
        except ApiError as refusal:
            if refusal.status not in (400, 404):  # a container that has not started, or a pod that has gone
                self._failed_logs[f"{name}/{container}"] = f"the server answered {refusal.status}"
            if refusal.status >= 500:
                self._dead_nodes[node] = time.monotonic() + _DEAD_NODE_SECONDS
        return b""

    @override
    def kind_for(self, api_version: str, kind: str) -> Kind | None:
        try:
            resources = self._http.json("GET", path_of(Kind(api_version, kind, "")).rstrip("/"))["resources"]
        except ApiError as refusal:
            if refusal.is_api_service_down:
                raise Unknown(api_service_down(Kind(api_version, kind, ""), refusal)) from refusal
            return None
        found = (r for r in resources if r["kind"] == kind and "/" not in r["name"])
        return next((Kind(api_version, kind, r["name"], r["namespaced"]) for r in found), None)

    @override
    def refusal(self, kind: Kind, obj: Obj) -> str | None:
        try:
            self._http.send("POST", path_of(kind, namespace_of(obj)), obj, dryRun="All", fieldValidation="Strict")
        except ApiError as refusal:
            return str(refusal)
        return None

    def wrote(self, kind: Kind, obj: Obj) -> None:
        """Make our own write visible at once, ahead of its watch event."""
        for query, listing in list(self.listings.items()):
            if query.kind == kind and listing.served:
                self._put(listing, obj, keep=query.admits(obj))
            elif query.kind == kind:  # its CRD has come since it was listed
                del self.listings[query]

    def forget(self, kind: Kind) -> None:
        """List a kind again when it is next read."""
        for query in [query for query in self.listings if query.kind == kind]:
            del self.listings[query]

    @override
    def relist(self, kind: Kind) -> bool:
        query = Query(kind)
        if query in self.listings and time.monotonic() - self._listed[query][1] < _FRESH_SECONDS:
            return False
        self.listings.pop(query, None)
        return True

    def watch(self, changed: threading.Event) -> None:
        for query, listing in self.listings.items():
            if self._listed[query][0] and self._watches.get(query) is not listing:
                self._watches[query] = listing
                arguments = (query, listing, self._listed[query][0], changed)
                threading.Thread(target=self._follow, args=arguments, daemon=True).start()

    def refresh(self) -> None:
        self._logs.clear()
        while not self._events.empty():
            query, listing, event = self._events.get()
            if event is not None:
                self._put(listing, trimmed(event["object"], query.kind), keep=event["type"] != "DELETED")
            elif self.listings.get(query) is listing:
                self._listed[query] = "", self._listed[query][1]
        for query, listing in list(self.listings.items()):
            version, when = self._listed[query]
            lasting_gap = listing.gap and listing.gap.id != API_UNAVAILABLE
            if not version and not lasting_gap and time.monotonic() - when >= _RELIST_SECONDS[listing.served]:
                del self.listings[query]

    def close(self) -> None:
        self._closed = True  # each thread ends with its next event: closing a response under it would block

    def _put(self, listing: Listing, obj: Obj, keep: bool) -> None:
        key = namespace_of(obj), name_of(obj)
        if _version(obj) < _version(listing.objects.get(key)):
            return
        if keep:
            listing.objects[key] = obj
        else:
            listing.objects.pop(key, None)

    def _follow(self, query: Query, listing: Listing, version: str, changed: threading.Event) -> None:
        """Pass on a listing's events. If a watch breaks, the main thread lists again and reports what is wrong."""
        with contextlib.suppress(Exception):
            while version:
                version = self._one_watch(query, listing, version, changed)
        self._events.put((query, listing, None))

    def _one_watch(self, query: Query, listing: Listing, version: str, changed: threading.Event) -> str:
        """Return the version to resume from if the watch ran its full time, and else nothing."""
        began = time.monotonic()
        options = {"watch": 1, "allowWatchBookmarks": "true", "resourceVersion": version, **_selectors(query)}
        response = self._http.stream(path_of(query.kind, query.namespace), WATCH_SECONDS, SILENCE_SECONDS, **options)
        with contextlib.closing(response):
            if response.status == 200:
                for line in response:
                    event = json.loads(line)
                    if event["type"] == "ERROR" or self._is_unwanted(query, listing):
                        return ""
                    version = event["object"]["metadata"]["resourceVersion"]
                    if event["type"] != "BOOKMARK":
                        self._events.put((query, listing, event))
                        changed.set()
        return "" if time.monotonic() - began < WATCH_SECONDS or self._is_unwanted(query, listing) else version

    def _is_unwanted(self, query: Query, listing: Listing) -> bool:
        return self._closed or self._watches[query] is not listing
