"""Long-running operations. Compute and GKE word them differently; in both, `DONE` does not mean success."""

import re
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from lab.api import Obj
from lab.google.calls import (
    COMPUTE_URL,
    PROJECT,
    PROJECT_NUMBER,
    STATUSES,
    Call,
    GoogleError,
    Handlers,
    digest,
    now,
)
from lab.google.filters import listing

if TYPE_CHECKING:
    from lab.google.cloud import Google

GKE_URL = f"https://container.googleapis.com/v1/projects/{PROJECT_NUMBER}/"


def gke_place(location: str) -> str:
    """GKE's links name the project by its number, and a zone under `zones`."""
    return f"{GKE_URL}{'zones' if location.count('-') == 2 else 'locations'}/{location}"


@dataclass
class Operation:
    api: str
    scope: str  # Compute: `global`, `regions/<name>` or `zones/<name>`. GKE: the location
    kind: str
    target: str  # a link
    delay: str
    finish: Callable[[], None]  # may raise the operation's error
    fail: Callable[[GoogleError], None] = lambda _: None
    request_id: str = ""
    name: str = field(default_factory=lambda: f"operation-{time.time_ns() // 10**6}-{uuid.uuid4()}")
    began: float = field(default_factory=time.monotonic)
    start_time: str = field(default_factory=now)
    end_time: str = ""
    error: GoogleError | None = None

    def body(self) -> Obj:
        body: Obj = {
            "name": self.name,
            "operationType": self.kind,
            "targetLink": self.target,
            "status": "DONE" if self.end_time else "RUNNING",
            "startTime": self.start_time,
            "endTime": self.end_time or None,
        }
        return body | (self._compute() if self.api == "compute" else self._gke())

    def _compute(self) -> Obj:
        home = f"{COMPUTE_URL}projects/{PROJECT}/{self.scope}"
        body: Obj = {
            "kind": "compute#operation",
            "id": str(int(digest(self.name)[:15], 16)),
            "selfLink": f"{home}/operations/{self.name}",
            "region": home if self.scope.startswith("regions/") else None,
            "zone": home if self.scope.startswith("zones/") else None,
            "clientOperationId": self.request_id or None,
            "insertTime": self.start_time,
            "progress": 100 if self.end_time else 0,
        }
        if self.error:
            code = re.sub("(?=[A-Z])", "_", self.error.reason or "internalError").upper()
            body["error"] = {"errors": [{"code": code, "message": self.error.message}]}
            body["httpErrorStatusCode"] = self.error.code
        return body

    def _gke(self) -> Obj:
        body: Obj = {"zone": self.scope, "selfLink": f"{gke_place(self.scope)}/operations/{self.name}"}
        if self.error:
            body["error"] = {"code": STATUSES[self.error.status][1], "message": self.error.message}
            body["statusMessage"] = self.error.message
        return body


class Operations:
    def __init__(self, cloud: "Google") -> None:
        self.cloud = cloud
        self.all: list[Operation] = []
        self.handlers: Handlers = {
            "container.projects.locations.operations.get": lambda call: self._find(call).body(),
            "container.projects.locations.operations.list": lambda call: {
                "operations": [operation.body() for operation in self._in_scope(call)]
            },
        }
        for scope in ("global", "region", "zone"):
            self.handlers |= {
                f"compute.{scope}Operations.get": lambda call: self._find(call).body(),
                f"compute.{scope}Operations.wait": self._wait,
                f"compute.{scope}Operations.list": lambda call: listing(call, [o.body() for o in self._in_scope(call)]),
            }

    def start(self, operation: Operation) -> Obj:
        self.all.append(operation)
        return operation.body()

    def running(self) -> list[Operation]:
        return [operation for operation in self.all if not operation.end_time]

    def advance(self, at_once: bool = False) -> None:
        for operation in self.running():
            if not at_once and time.monotonic() - operation.began < self.cloud.delay(operation.delay):
                continue
            operation.end_time = now()
            try:
                if not at_once and self.cloud.fault("operation-error") and operation.kind in self.cloud.failing:
                    raise GoogleError("INTERNAL", "Internal error. Please try again or contact Google Support.")
                operation.finish()
            except GoogleError as error:
                operation.error = error
                operation.fail(error)

    def _in_scope(self, call: Call) -> list[Operation]:
        place = "global" if ".global" in call.method else call.args[1]
        return [o for o in self.all if o.api == call.api and place in ("-", o.scope.rpartition("/")[2])]

    def _find(self, call: Call) -> Operation:
        for operation in self._in_scope(call):
            if operation.name == call.args[-1]:
                return operation
        raise GoogleError("NOT_FOUND", f"The resource '{call.path}' was not found", "notFound")

    def _wait(self, call: Call) -> Obj:
        operation = self._find(call)
        deadline = time.monotonic() + self.cloud.delay("compute-wait")
        while not operation.end_time and time.monotonic() < deadline:
            self.cloud.lock.wait(0.05)
            self.advance()
        return operation.body()
