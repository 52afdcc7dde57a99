"""A small JSON client for the lab's API server."""

import json
from pathlib import Path
from typing import Any

import urllib3

Obj = dict[str, Any]


class ApiError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{status}: {message}")
        self.status = status
        self._text = message

    @property
    def message(self) -> str:
        """The server's words, without the Status around them."""
        return json.loads(self._text).get("message", "") if self._text.startswith("{") else self._text


class NotFound(ApiError):
    pass


class Api:
    """Kinds are named by `apiVersion` and `kind`, and resolved through discovery."""

    def __init__(self, url: str, ca: Path, token: str) -> None:
        self.url = url
        self._headers = {"Authorization": f"Bearer {token}", "User-Agent": "lab"}
        self._http = urllib3.PoolManager(ca_certs=str(ca), maxsize=64, retries=False)
        self._resources: dict[tuple[str, str], Obj] = {}

    def open(self, method: str, path: str, body: Any = None, media: str = "application/json") -> Any:
        """Send a request and return the unread response."""
        response = self._http.request(
            method,
            self.url + path,
            body=None if body is None else json.dumps(body),
            headers={**self._headers, "Content-Type": media},
            preload_content=False,
            timeout=urllib3.Timeout(connect=5, read=120),
        )
        if response.status >= 400:
            raise (NotFound if response.status == 404 else ApiError)(response.status, response.data.decode())
        return response

    def request(self, method: str, path: str, body: Any = None, media: str = "application/json") -> Obj:
        return json.loads(self.open(method, path, body, media).data)

    def path(self, api_version: str, kind: str, namespace: str | None = None, name: str | None = None) -> str:
        root = "/api/v1" if api_version == "v1" else f"/apis/{api_version}"
        if (api_version, kind) not in self._resources:
            for resource in self.request("GET", root)["resources"]:
                if "/" not in resource["name"]:
                    self._resources[api_version, resource["kind"]] = resource
        resource = self._resources.get((api_version, kind))
        if resource is None:
            raise NotFound(404, f"{api_version} {kind} is not served")
        scope = f"/namespaces/{namespace}" if namespace and resource["namespaced"] else ""
        return f"{root}{scope}/{resource['name']}" + (f"/{name}" if name else "")

    def path_of(self, obj: Obj) -> str:
        return self.path(obj["apiVersion"], obj["kind"], obj["metadata"].get("namespace"), obj["metadata"]["name"])

    def forget_discovery(self) -> None:
        self._resources.clear()

    def items(self, api_version: str, kind: str, namespace: str | None = None) -> list[Obj]:
        listed = self.request("GET", self.path(api_version, kind, namespace))["items"]
        return [{"apiVersion": api_version, "kind": kind, **item} for item in listed]

    def get(self, api_version: str, kind: str, name: str, namespace: str | None = None) -> Obj | None:
        try:
            return self.request("GET", self.path(api_version, kind, namespace, name))
        except NotFound:
            return None

    def create(self, obj: Obj, manager: str = "lab") -> Obj:
        """Create an object, and give it its `status` too where it has one."""
        path = self.path(obj["apiVersion"], obj["kind"], obj["metadata"].get("namespace"))
        made = self.request("POST", f"{path}?fieldManager={manager}", obj)
        if obj.get("status") and made.get("status") != obj["status"]:
            return self.patch(made, {"status": obj["status"]}, "status", manager)
        return made

    def apply(self, obj: Obj, manager: str = "lab") -> Obj:
        path = f"{self.path_of(obj)}?fieldManager={manager}&force=true"
        return self.request("PATCH", path, obj, "application/apply-patch+yaml")

    def patch(self, obj: Obj, patch: Obj, subresource: str = "", manager: str = "lab") -> Obj:
        path = self.path_of(obj) + (f"/{subresource}" if subresource else "")
        return self.request("PATCH", f"{path}?fieldManager={manager}", patch, "application/merge-patch+json")

    def delete(self, obj: Obj, **options: Any) -> Obj:
        return self.request("DELETE", self.path_of(obj), {"propagationPolicy": "Background", **options})
