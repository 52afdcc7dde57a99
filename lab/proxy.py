"""A loopback front for the API server, with the faults of a busy server, its token webhook and its load balancer."""

import contextlib
import json
import math
import random
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import urllib3

from lab.control_plane import ControlPlane


def _status(code: int, reason: str, message: str) -> dict[str, Any]:
    return {
        "kind": "Status",
        "apiVersion": "v1",
        "status": "Failure",
        "code": code,
        "reason": reason,
        "message": message,
    }


class Proxy(ThreadingHTTPServer):
    """`throttle` is the share of requests that get a 429, and `expire` the share of watch events that become a 410.

    A watch that carries nothing for `idle_timeout` seconds goes silent and stays open, as behind a load balancer.
    While `logged_out`, requests lose their token, as after `oc logout`, and the API server sees `system:anonymous`.
    """

    request_queue_size = 128

    def __init__(
        self, plane: ControlPlane, seed: int = 0, throttle: float = 0, expire: float = 0, idle_timeout: float = math.inf
    ) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.plane = plane
        self.counts: Counter[str] = Counter()  # of `write`, `throttle`, `expire`, `unauthorized` and `dropped`
        self.idle_timeout = idle_timeout
        self.logged_out = False
        self.refusing_until = 0.0
        self.dropped_at = 0.0
        self.upstream = urllib3.PoolManager(ca_certs=str(plane.ca), maxsize=64, retries=False)
        self._shares = {"throttle": throttle, "expire": expire}
        self._random = random.Random(seed)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def strikes(self, fault: str) -> bool:
        struck = self._random.random() < self._shares[fault]
        self.counts[fault] += struck
        return struck

    def refuse_tokens(self, seconds: float) -> None:
        """Answer 401 for this long, as the API server does while its token webhook fails."""
        self.refusing_until = time.monotonic() + seconds

    def drop_watches(self) -> None:
        """Silence every watch that is open now."""
        self.dropped_at = time.monotonic()

    def kubeconfig(self) -> Path:
        config = json.loads(self.plane.kubeconfig().read_text())
        config["clusters"][0]["cluster"] = {"server": f"http://127.0.0.1:{self.server_port}"}
        path = self.plane.folder / "proxy.kubeconfig"
        path.write_text(json.dumps(config))
        return path

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    """One request for each connection. While the API server is down, the connection closes with no answer."""

    server: Proxy

    def _forward(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with contextlib.suppress(OSError, urllib3.exceptions.HTTPError):
            if refusal := self._refusal():
                self._begin(refusal["code"])
                self.wfile.write(json.dumps(refusal).encode())
                return
            passed = ("Content-Type",) if self.server.logged_out else ("Authorization", "Content-Type")
            headers = {key: self.headers[key] for key in passed if key in self.headers}
            url = self.server.plane.url + self.path
            answer = self.server.upstream.request(
                self.command, url, body=body or None, headers=headers, preload_content=False
            )
            if "watch=" in self.path and answer.status == 200:
                with answer:
                    self._watch(answer)
                return
            data = answer.data
            self.server.counts["write"] += self.command != "GET" and "dryRun" not in self.path and answer.status < 300
            self._begin(answer.status, len(data))
            self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _forward

    def _refusal(self) -> dict[str, Any] | None:
        if time.monotonic() < self.server.refusing_until:
            self.server.counts["unauthorized"] += 1
            return _status(401, "Unauthorized", "Unauthorized")
        return _status(429, "TooManyRequests", "Please try again later.") if self.server.strikes("throttle") else None

    def _watch(self, events: Any) -> None:
        self._opened = self._last_sent = time.monotonic()
        self.protocol_version = "HTTP/1.1"  # for chunks, which let the client see each event as it comes
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.send_header("Connection", "close")
        self.end_headers()
        for event in events:
            if self._is_dropped():
                break
            if self.server.strikes("expire"):
                gone = {"type": "ERROR", "object": _status(410, "Expired", "too old resource version")}
                self._chunk(json.dumps(gone).encode() + b"\n")
                break
            self._chunk(event)
            self._last_sent = time.monotonic()
        if self._is_dropped():
            self.server.counts["dropped"] += 1
            self.rfile.read()  # hold the connection open until the client gives up
        else:
            self._chunk(b"")

    def _is_dropped(self) -> bool:
        idle = time.monotonic() - self._last_sent
        return self._opened < self.server.dropped_at or idle > self.server.idle_timeout

    def _chunk(self, data: bytes) -> None:
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def _begin(self, status: int, length: int | None = None) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        if length is not None:
            self.send_header("Content-Length", str(length))
        self.end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass
