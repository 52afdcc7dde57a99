"""The Kubernetes backend. The API server works out each difference in a dry run, and only a real one is written."""

import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from ..model.backend import Backend, Change, NotYet, Stale
from ..model.compat import override
from ..model.findings import Failure, error
from ..model.labels import MANAGER, is_ours
from ..model.objects import Obj, dig, is_deleting, merged, name_of, namespace_of, ref
from ..model.steps import Apply, Delete, Evict, Need, Patch, Write
from .connection import Connection
from .http import ApiError, Http, api_service_down, path_of
from .live import LiveSnapshot, trimmed

_APPLY = "application/apply-patch+yaml"
_MERGE = "application/merge-patch+json"
_EDITOR = f"{MANAGER}-patch"  # a second manager, so that a narrow patch never changes what an apply owns
_NOISE = ("managedFields", "resourceVersion", "generation", "creationTimestamp", "uid")


def comparable(obj: Obj) -> Obj:
    """Return an object without what the server keeps for itself."""
    metadata = {key: value for key, value in obj["metadata"].items() if key not in _NOISE}
    return {**{key: value for key, value in obj.items() if key != "status"}, "metadata": metadata}


def _path(write: Write) -> str:
    return path_of(write.kind, namespace_of(write.obj), name_of(write.obj))


def _at_version(body: Obj, live: Obj) -> Obj:
    return {**body, "metadata": {**body.get("metadata", {}), "resourceVersion": live["metadata"]["resourceVersion"]}}


def _is_field_conflict(refusal: ApiError) -> bool:
    return any(c.get("reason") == "FieldManagerConflict" for c in dig(refusal.answer, "details", "causes", default=()))


class Kube(Backend):
    snapshot: LiveSnapshot

    def __init__(self, connection: Connection) -> None:
        self.http = Http(connection)
        self.address = connection.host
        super().__init__(LiveSnapshot(self.http))

    @override
    def write(self, write: Write, dry_run: bool) -> Change | None:
        try:
            match write:
                case Apply():
                    return self._apply(write, dry_run)
                case Patch():
                    return self._patch(write, dry_run)
                case Delete() | Evict():
                    return self._remove(write, dry_run)
        except ApiError as refusal:
            raise self._translated(write, refusal) from refusal

    @override
    def denied(self, needs: Iterable[Need]) -> list[Need]:
        if self._allowed({"group": "*", "resource": "*", "verb": "*"}):
            return []
        asked = dict.fromkeys(Need(n.kind, (verb,), n.namespace, n.subresource) for n in needs for verb in n.verbs)
        attributes = [
            {"group": n.kind.group, "resource": n.kind.plural, "verb": n.verbs[0]}
            | {"subresource": n.subresource, "namespace": n.namespace}
            for n in asked
        ]
        with ThreadPoolExecutor(8) as pool:
            answers = zip(asked, pool.map(self._allowed, attributes), strict=True)
            return [need for need, allowed in answers if not allowed]

    @override
    def user(self) -> str:
        try:
            review = self._review("authentication.k8s.io/v1", "SelfSubjectReview")
        except ApiError:
            return ""  # served from Kubernetes 1.28
        return dig(review, "status", "userInfo", "username", default="")

    @override
    def watch(self, changed: threading.Event) -> None:
        self.snapshot.watch(changed)

    @override
    def refresh(self) -> None:
        self.snapshot.refresh()

    @override
    def close(self) -> None:
        self.snapshot.close()

    def _apply(self, write: Apply, dry_run: bool) -> Change | None:
        live = self.snapshot.get(write.kind, name_of(write.obj), namespace_of(write.obj))
        if live is None:
            self._send(write, write.obj, _APPLY, dry_run)
            return Change("create", None, write.obj)
        if is_deleting(live):
            raise NotYet("it is still being deleted")
        managers = {entry.get("manager") for entry in live["metadata"].get("managedFields", ())}
        if is_ours(write.obj) and not is_ours(live) and MANAGER not in managers:
            message = f"{ref(live)} already exists, and we did not make it."
            raise Failure(error("name-taken", ref(live), message, "Rename or delete it, or choose another name."))
        body = _at_version(write.obj, live) if write.guarded else write.obj
        contested = False
        try:
            after = self._send(write, body, _APPLY, True)
        except ApiError as refusal:
            if not (write.force and _is_field_conflict(refusal)):
                raise
            after, contested = self._send(write, body, _APPLY, True, force=True), True
        if after["metadata"]["resourceVersion"] != live["metadata"]["resourceVersion"]:
            self.snapshot.wrote(write.kind, live := trimmed(self.http.json("GET", _path(write)), write.kind))
            if after["metadata"]["resourceVersion"] != live["metadata"]["resourceVersion"]:
                raise Stale
        if comparable(after) == comparable(live):
            return None
        if not dry_run:
            self._send(write, body, _APPLY, False, force=write.force)
        return Change("update", comparable(live), comparable(after), contested)

    def _patch(self, write: Patch, dry_run: bool) -> Change | None:
        after = merged(write.obj, write.patch)
        if after == write.obj:
            return None
        self._send(write, write.patch if dry_run else _at_version(write.patch, write.obj), _MERGE, dry_run)
        return Change("update", comparable(write.obj), comparable(after))

    def _remove(self, write: Delete | Evict, dry_run: bool) -> Change | None:
        if is_deleting(write.obj):
            return None
        if not dry_run:
            options = {"preconditions": {"uid": write.obj["metadata"]["uid"]}, "propagationPolicy": "Background"}
            self.snapshot.forget(write.kind)
            if isinstance(write, Evict):
                metadata = {"name": name_of(write.obj), "namespace": namespace_of(write.obj)}
                eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata}
                self.http.send("POST", f"{_path(write)}/eviction", {**eviction, "deleteOptions": options})
            else:
                self.http.send("DELETE", _path(write), options)
        return Change("evict" if isinstance(write, Evict) else "delete", comparable(write.obj), None)

    def _send(self, write: Write, body: Obj, media: str, dry_run: bool, force: bool = False) -> Obj:
        answer = self.http.json(
            "PATCH",
            _path(write),
            body,
            media,
            fieldManager=MANAGER if media == _APPLY else _EDITOR,
            fieldValidation="Strict",
            dryRun="All" if dry_run else "",
            force="true" if force else "",
        )
        trimmed(answer, write.kind)
        if not dry_run:
            self.snapshot.wrote(write.kind, answer)
        return answer

    def _translated(self, write: Write, refusal: ApiError) -> Exception:
        said, subject = str(refusal), ref(write.obj)
        if _is_field_conflict(refusal):
            message = "Another manager owns fields that the inventory needs to change."
            fix = "Change them there and list the part in gpuready_unmanaged, or list it in gpuready_take_ownership."
            return Failure(error("field-conflict", subject, message, fix, said))
        if refusal.status == 404 and isinstance(write, Apply):
            return NotYet(said if "namespace" in said else f"the cluster does not serve {write.kind.name} yet")
        if refusal.status in (404, 409):
            self.snapshot.forget(write.kind)
            return Stale()
        if refusal.is_api_service_down:
            return Failure(api_service_down(write.kind, refusal))
        if refusal.status == 429 or is_passing(said):
            return NotYet(said)
        if refusal.status == 403 and " cannot " in said:
            message = f"This user may not write {subject}."
            return Failure(error("forbidden", subject, message, "Grant the permission.", said))
        message = f"The API server refused the write to {subject}."
        fix = "Fix what the evidence names. The usual cause is a setting that is passed through without validation."
        return Failure(error("write-refused", subject, message, fix, said))

    def _allowed(self, attributes: Obj) -> bool:
        spec = {"resourceAttributes": attributes}
        try:
            return self._review("authorization.k8s.io/v1", "SelfSubjectAccessReview", spec=spec)["status"]["allowed"]
        except ApiError as refusal:
            next_step = "Check that the kubeconfig's user has credentials."
            message = "The API server refused an access review."
            raise Failure(error("forbidden", self.address, message, next_step, str(refusal))) from refusal

    def _review(self, api_version: str, kind: str, **body: Obj) -> Obj:
        review = {"apiVersion": api_version, "kind": kind, **body}
        return self.http.json("POST", f"/apis/{api_version}/{kind.lower()}s", review, dryRun="All")


# Refusals that end by themselves: a webhook coming up, a namespace going or being set up, a quota not yet counted.
NOT_YET = (
    "failed calling webhook",
    "is being terminated",
    "error looking up service account",
    "status unknown for quota",
    "no PriorityClass with name gpuready-proof",  # admission has yet to see the one that was just made
    "unable to find annotation openshift.io/sa.scc",
)


def is_passing(refusal: str) -> bool:
    """Whether the API server's refusal ends by itself."""
    return any(sign in refusal for sign in NOT_YET)
