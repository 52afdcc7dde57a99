"""Requests for the Lease that lets one run at a time write to a cluster."""

import copy
import json
from datetime import UTC, datetime

from ..model.kinds import LEASE
from ..model.labels import ours
from ..model.objects import Obj, dig
from .http import ApiError, Body, Http, path_of

NAME = "gpuready"
USUAL_NAMESPACE = "default"  # exists before the first run, and cannot be deleted
VERBS = ("create", "delete", "get", "patch")
DURATION_SECONDS = 30
_JSON = "application/json"
_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"


def holder_of(lease: Obj | None) -> str:
    return dig(lease, "spec", "holderIdentity", default="")


def _now() -> str:
    """Return the time for people to read. No run compares it with its own clock."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


class LeaseClient:
    """Each write is conditional, so the API server decides every race. Other refusals raise ApiError.

    A client that is not `patient` makes one short try where a patient one rides out an API server's restart.
    """

    def __init__(self, http: Http, namespace: str, patient: bool = True) -> None:
        self._http = copy.copy(http)
        self._http.before_write = lambda: None
        self._request = self._http.send if patient else self._http.send_once
        self._path = path_of(LEASE, namespace, NAME)
        self.namespace = namespace
        self.subject = f"Lease {namespace}/{NAME}"

    def denied_verbs(self) -> list[str]:
        return [verb for verb in VERBS if not self._allows(verb)]

    def read(self) -> Obj | None:
        return self._send("GET", self._path, unless=(404,))

    def create(self, holder: str) -> bool:
        """Return whether the Lease was made. False means that one exists."""
        times = dict.fromkeys(("acquireTime", "renewTime"), _now())
        spec = {"holderIdentity": holder, "leaseDurationSeconds": DURATION_SECONDS, **times}
        lease = LEASE.new(NAME, self.namespace, ours(), spec=spec)
        return self._send("POST", path_of(LEASE, self.namespace), lease, unless=(409,)) is not None

    def renew(self, holder: str) -> bool:
        """Renew the Lease if `holder` still has it, and return whether it does."""
        patch = [
            {"op": "test", "path": "/spec/holderIdentity", "value": holder},
            {"op": "add", "path": "/spec/renewTime", "value": _now()},
        ]
        return self._send("PATCH", self._path, patch, "application/json-patch+json", unless=(404, 422)) is not None

    def delete(self, lease: Obj) -> None:
        """Delete the Lease, unless it has changed since it was read."""
        preconditions = {key: lease["metadata"][key] for key in ("uid", "resourceVersion")}
        self._send("DELETE", self._path, {"preconditions": preconditions}, unless=(404, 409))

    def release(self, holder: str) -> None:
        """Delete the Lease if `holder` still has it."""
        if (lease := self.read()) and holder_of(lease) == holder:
            self.delete(lease)

    def _allows(self, verb: str) -> bool:
        attributes = {"group": LEASE.group, "resource": LEASE.plural, "namespace": self.namespace, "verb": verb}
        if verb != "create":  # RBAC knows no name for an object that is still to be made
            attributes["name"] = NAME
        review = {"spec": {"resourceAttributes": attributes}}
        return json.loads(self._request("POST", _REVIEWS, review, dryRun="All"))["status"]["allowed"]

    def _send(
        self, method: str, path: str, body: Body = None, media: str = _JSON, *, unless: tuple[int, ...]
    ) -> Obj | None:
        """Return the answer, or None if its status is one of `unless`."""
        try:
            return json.loads(self._request(method, path, body, media))
        except ApiError as refusal:
            if refusal.status in unless:
                return None
            raise
