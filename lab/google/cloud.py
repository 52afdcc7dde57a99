"""The project `lab-project`, served on loopback.

`lab.env` holds the endpoints under gcloud's names and in its form, so Compute's ends in `/compute/v1/` and the
others in `/`. GOOGLE_APPLICATION_CREDENTIALS is a key file whose `token_uri` is on loopback too. The token that it
earns, `google.token`, is that of the API server's `developer`. What it may do follows from its roles in the
project's policy.

Links in answers (`selfLink`, `instanceGroupUrls`) name Google's real hosts, as they do behind any endpoint override.
A client must take the path from them and never follow them.

In a test, with `google = lab.standin(Google)`:

    google.requests, google.writes()   every Call so far, with its method id, body and status; those that write
    google.inventory()                 all that the project holds, to compare before and after
    google.call("container", "GET", "v1/projects/...")   a request as someone else: unrecorded, and always permitted
    google.denied, google.failing      what the faults permission-denied and operation-error hit
    google.quotas["NETWORKS"] = 3      a Compute insert past a limit ends DONE with QUOTA_EXCEEDED
    google.expire_token()              401 until the caller fetches a token again
    google.vpc, .capacity, .iam, .gke, .pools, .operations    the state itself; hold `google.lock` to change it

A method that Google has and the lab does not play is answered 501.
"""

import copy
import json
import threading
from functools import partial
from typing import TYPE_CHECKING, ClassVar
from urllib.parse import parse_qsl, unquote, urlsplit

from lab.api import Obj
from lab.google.calls import PROJECT, PROJECT_NUMBER, Call, GoogleError, Handlers, invalid, not_played
from lab.google.capacity import Capacity
from lab.google.cluster_rules import dig
from lab.google.discovery import VERSIONS, document
from lab.google.gke import Gke
from lab.google.iam import Iam
from lab.google.node_pools import NodePools
from lab.google.operations import Operations
from lab.google.permissions import ROLES, needed, roles_of
from lab.google.server import CALLER, Server, grant_error, write_key_file
from lab.google.vpc import Vpc
from lab.standin import StandIn

if TYPE_CHECKING:
    from lab.core import Lab


class Google(StandIn):
    NAME = "google"
    FAULTS: ClassVar = {
        "permission-denied": "403 for the permissions in `denied`: making networks, and making or changing clusters",
        "quota-exhausted": "403 with GKE's quota message when a GPU pool is made or grown",
        "stock-out": "no GPU machine starts: the operation ends DONE with GCE_STOCKOUT, and the pool stays, broken",
        "token-expired": "401 for every call, even with a new token",
        "operation-error": "operations of the types in `failing` end DONE with an error: making clusters and pools",
        "busy-cluster": "GKE starts an operation of its own ahead of each write to the cluster",
        "iam-concurrent-writer": "someone changes the project's policy just ahead of two writes in every three",
        "reservation-full": "every machine of every reservation is in use",
    }
    DELAYS: ClassVar = {
        "compute-operation": 0.2,
        "compute-recreate": 1.0,  # from the flag on a machine until its successor runs
        "compute-wait": 2.0,  # how long `wait` blocks before it answers with an unfinished operation
        "gke-cluster": 1.0,
        "gke-operation": 0.5,
        "gke-own-operation": 0.5,  # one always follows the making of a cluster
        "iam-propagation": 0.5,
    }

    def __init__(self, lab: "Lab") -> None:
        super().__init__(lab)
        self.lock = threading.Condition()
        self.token = lab.plane.tokens["developer"]
        self.tokens_issued = 0
        self.requests: list[Call] = []
        self.denied = {"compute.networks.create", "container.clusters.create", "container.clusters.update"}
        self.failing = {"CREATE_CLUSTER", "CREATE_NODE_POOL"}  # Compute's types are insert, patch and delete
        self.quotas = {"NETWORKS": 15, "SUBNETWORKS": 175, "FIREWALLS": 200, "ROUTERS": 20, "STATIC_ADDRESSES": 21}
        self.operations, self.vpc, self.capacity = Operations(self), Vpc(self), Capacity(self)
        self.iam, self.gke, self.pools = Iam(self), Gke(self), NodePools(self)
        self._handlers: Handlers = {}
        for service in (self.operations, self.vpc, self.capacity, self.iam, self.gke, self.pools):
            self._handlers |= service.handlers
        self._expired = False
        self._servers = {api: Server(partial(self._serve, api)) for api in VERSIONS} | {"oauth": Server(self._grant)}
        for api in VERSIONS:
            url = self._servers[api].url + document(api).service_path
            lab.env[f"CLOUDSDK_API_ENDPOINT_OVERRIDES_{api.upper()}"] = url
        oauth = self._servers["oauth"].url
        lab.env |= {
            "GOOGLE_APPLICATION_CREDENTIALS": str(
                write_key_file(lab.plane.folder / "google-key.json", f"{oauth}token")
            ),
            "CLOUDSDK_CONFIG": str(lab.plane.folder / "gcloud"),  # so that no login of the developer's is found
            "NO_GCE_CHECK": "true",
            **dict.fromkeys(("GCE_METADATA_HOST", "GCE_METADATA_IP"), urlsplit(oauth).netloc),
        }

    def reconcile(self) -> None:
        with self.lock:
            self.capacity.advance()
            self.operations.advance()

    def close(self) -> None:
        for server in self._servers.values():
            server.close()

    def delay(self, name: str) -> float:
        return self.lab.delays.get(name, self.DELAYS[name])

    def roles(self) -> set[str]:
        """The caller's roles on the project, each without its `roles/`."""
        return roles_of(f"serviceAccount:{CALLER}", self.iam.bindings[PROJECT])

    def allows(self, permission: str) -> bool:
        held = any(permission in ROLES.get(role, ()) for role in self.roles())
        return held and not (self.fault("permission-denied") and permission in self.denied)

    def expire_token(self) -> None:
        self._expired = True

    def writes(self) -> list[Call]:
        return [call for call in self.requests if call.writes]

    def inventory(self) -> Obj:
        with self.lock:
            held = {"compute": self.vpc.resources, "accounts": self.iam.accounts, "bindings": self.iam.bindings}
            return copy.deepcopy(held | {"cluster": self.gke.cluster and self.gke.shown()})

    def call(self, api: str, verb: str, path: str, body: Obj | None = None) -> Obj:
        """`path` is relative to the API's endpoint. A refusal is raised as a GoogleError."""
        call = self._parse(api, verb, f"/{document(api).service_path}{path}", json.dumps(body or {}).encode())
        document(api).route(call)
        return self._handle(call)

    def _grant(self, verb: str, path: str, _: str, form: bytes) -> tuple[int, Obj]:
        if (verb, path) != ("POST", "/token"):
            return 404, {"error": "not_found"}
        if error := grant_error(form):
            return 400, error
        self._expired = False
        self.tokens_issued += 1
        return 200, {"access_token": self.token, "expires_in": 3599, "token_type": "Bearer"}

    def _serve(self, api: str, verb: str, target: str, authorization: str, data: bytes) -> tuple[int, Obj]:
        call = Call(api, verb, target, {}, {})
        try:
            call = self._parse(api, verb, target, data)
            document(api).route(call)
            self._authorize(call, authorization)
            call.status, answer = 200, self._handle(call)
        except GoogleError as error:
            call.status, answer = error.code, error.body(api)
        except Exception as error:
            self.lab.crashes.append(error)
            call.status, answer = 500, GoogleError("INTERNAL", f"The lab crashed: {error!r}").body(api)
        self.requests.append(call)
        return call.status, answer

    def _parse(self, api: str, verb: str, target: str, data: bytes) -> Call:
        path, _, query = target.partition("?")
        try:
            return Call(api, verb, unquote(path), dict(parse_qsl(query)), json.loads(data or b"{}"))
        except ValueError as error:
            raise invalid(f"Invalid JSON payload received. {error}") from error

    def _authorize(self, call: Call, authorization: str) -> None:
        expected = "Expected OAuth 2 access token, login cookie or other valid authentication credential."
        if not authorization:
            message = f"Request is missing required authentication credential. {expected}"
            raise GoogleError(
                "UNAUTHENTICATED", message, "required" if call.api == "compute" else "CREDENTIALS_MISSING"
            )
        if authorization != f"Bearer {self.token}" or self._expired or self.fault("token-expired"):
            message = f"Request had invalid authentication credentials. {expected}"
            raise GoogleError(
                "UNAUTHENTICATED", message, "authError" if call.api == "compute" else "ACCESS_TOKEN_EXPIRED"
            )
        if call.method in self._handlers:
            self._check_permissions(call)

    def _check_permissions(self, call: Call) -> None:
        project = next(iter(call.args), PROJECT)
        for permission in needed(call):
            if project in (PROJECT, PROJECT_NUMBER, "-") and self.allows(permission):
                continue
            resource = call.path.partition("/v1/")[2] or f"projects/{project}"
            message = {
                "compute": f"Required '{permission}' permission for '{resource}/{call.body.get('name', '')}".rstrip("/")
                + "'",
                "container": f'Required "{permission}" permission(s) for "projects/{project}".',
                "iam": f"Permission '{permission}' denied on resource (or it may not exist).",
                "cloudresourcemanager": "The caller does not have permission",
            }[call.api]
            raise GoogleError(
                "PERMISSION_DENIED", message, "IAM_PERMISSION_DENIED" if call.api == "iam" else "forbidden"
            )
        if call.api == "container" and call.method.endswith(".create") and not self.allows("iam.serviceAccounts.actAs"):
            pool = call.body.get("nodePool") or (dig(call.body, "cluster.nodePools") or [{}])[0]
            account = dig(pool, "config.serviceAccount") or "default"
            raise invalid(
                f'The user does not have access to service account "{account}". '
                "Ask a project owner to grant you the iam.serviceAccountUser role on the service account."
            )

    def _handle(self, call: Call) -> Obj:
        document(call.api).check_request(call)
        if call.method not in self._handlers:
            raise not_played(call.method)
        with self.lock:
            self.reconcile()
            repeated = [o for o in self.operations.all if o.request_id and o.request_id == call.query.get("requestId")]
            answer = repeated[0].body() if repeated else self._handlers[call.method](copy.deepcopy(call))
            return document(call.api).answer(call, answer)
