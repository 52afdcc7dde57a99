"""OLM's package server: an aggregated API that gets and lists PackageManifests, and has no watch.

A request for any namespace also gets the global catalogs' packages, with that namespace written into them.
"""

import contextlib
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs, urlsplit

from lab.api import ApiError, Obj
from lab.objects import labels_of, name_of, new
from lab.packages import Package
from lab.standin import StandIn
from lab.standins.olm_catalog import MANIFEST, MARKETPLACE, OLM, contents, is_up
from lab.standins.openshift import platform_namespace
from lab.tls import self_signed, server_context

if TYPE_CHECKING:
    from lab.core import Lab

_GROUP = MANIFEST[0].partition("/")[0]
_NAMESPACE = "openshift-operator-lifecycle-manager"
_PATH = re.compile(rf"/apis/{MANIFEST[0]}(?:/namespaces/([^/]+))?/packagemanifests(?:/([^/]+))?")
_RESOURCE = {
    "name": "packagemanifests",
    "singularName": "packagemanifest",
    "namespaced": True,
    "kind": MANIFEST[1],
    "verbs": ["get", "list"],
}


class PackageServer(StandIn):
    NAME = "package-server"

    def __init__(self, lab: "Lab") -> None:
        super().__init__(lab)
        self._server = _Server(self)
        threading.Thread(target=self._server.serve_forever, args=(0.1,), daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def register(self) -> None:
        """Put this server behind the API server, and return once requests get through."""
        service = {"namespace": _NAMESPACE, "name": "packageserver-service", "port": self._server.server_port}
        self.kube.ensure(platform_namespace(_NAMESPACE))
        loopback = {"type": "ExternalName", "externalName": "127.0.0.1"}
        self.kube.create(new("v1", "Service", "packageserver-service", _NAMESPACE, spec=loopback), "olm")
        spec = {"group": _GROUP, "version": "v1", "service": service, "insecureSkipTLSVerify": True}
        priority = {"groupPriorityMinimum": 2000, "versionPriority": 15}
        self.kube.create(new("apiregistration.k8s.io/v1", "APIService", f"v1.{_GROUP}", spec=spec | priority), "olm")
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            with contextlib.suppress(ApiError):
                self.kube.api.request("GET", f"/apis/{MANIFEST[0]}")
                return
            time.sleep(0.05)
        raise RuntimeError("the API server cannot reach the package server")

    def answer(self, path: str, query: dict[str, list[str]]) -> tuple[int, Obj]:
        if path == f"/apis/{MANIFEST[0]}":
            listing = {"groupVersion": MANIFEST[0], "resources": [_RESOURCE]}
            return 200, {"apiVersion": "v1", "kind": "APIResourceList", **listing}
        found = _PATH.fullmatch(path)
        if not found:
            return _failure(404, "NotFound", "the server could not find the requested resource")
        if query.get("watch", ["false"])[0].lower() not in ("0", "false"):
            message = f'watch is not supported on resources of kind "packagemanifests.{_GROUP}"'
            return _failure(405, "MethodNotAllowed", message)
        namespace, name = found.groups()
        items = [each for each in self._manifests(namespace) if _selected(each, query)]
        if not name:
            return 200, {"apiVersion": MANIFEST[0], "kind": "PackageManifestList", "metadata": {}, "items": items}
        missing = _failure(404, "NotFound", f'packagemanifests.{_GROUP} "{name}" not found')
        return next(((200, each) for each in items if name_of(each) == name), missing)

    def _manifests(self, namespace: str | None) -> list[Obj]:
        return [
            _manifest(source, package, namespace or source["metadata"]["namespace"])
            for source in self.kube.api.items(OLM, "CatalogSource")
            if is_up(source) and (not namespace or source["metadata"]["namespace"] in (namespace, MARKETPLACE))
            for package in contents(source).values()
        ]


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, packages: PackageServer) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.packages = packages
        self.socket = server_context(*self_signed()).wrap_socket(self.socket, True, do_handshake_on_connect=False)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """The API server reports what fails."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        status, answer = self.server.packages.answer(url.path.rstrip("/"), parse_qs(url.query))
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """The API server keeps the audit log."""


def _failure(code: int, reason: str, message: str) -> tuple[int, Obj]:
    status = {"status": "Failure", "code": code, "reason": reason, "message": message}
    return code, {"apiVersion": "v1", "kind": "Status", **status}


def _selected(manifest: Obj, query: dict[str, list[str]]) -> bool:
    """Whether the selectors' terms, each `key` or `key=value`, hold."""
    for parameter, held in (
        ("labelSelector", labels_of(manifest)),
        ("fieldSelector", {"metadata.name": name_of(manifest)}),
    ):
        for term in filter(None, query.get(parameter, [""])[0].split(",")):
            key, equals, value = term.partition("=")
            if key not in held or (equals and held[key] != value.lstrip("=")):
                return False
    return True


def _manifest(source: Obj, package: Package, namespace: str) -> Obj:
    origin = source["metadata"]["namespace"]
    channels = [
        {
            "name": name,
            "currentCSV": bundles[-1].csv,
            "currentCSVDesc": {
                **package.description(bundles[-1]),
                "annotations": dict(bundles[-1].annotations),
                "relatedImages": list(bundles[-1].related_images.values()),
            },
            "entries": [{"name": bundle.csv, "version": bundle.version} for bundle in reversed(bundles)],
        }
        for name, bundles in package.channels.items()
    ]
    status = {
        "catalogSource": name_of(source),
        "catalogSourceNamespace": origin,
        "packageName": package.name,
        "provider": {"name": package.provider},
        "defaultChannel": package.default_channel,
        "channels": channels,
    }
    meta = {"labels": {"catalog": name_of(source), "catalog-namespace": origin, "provider": package.provider}}
    return new(*MANIFEST, package.name, namespace, meta, spec={}, status=status)
