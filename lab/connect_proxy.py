"""A loopback HTTP proxy for CONNECT, such as a company puts between its users and a cluster."""

import contextlib
import select
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit


class ConnectProxy(ThreadingHTTPServer):
    """Tunnels to the given loopback URLs, and answers 403 for any other target."""

    request_queue_size = 128

    def __init__(self, *urls: str) -> None:
        targets = [urlsplit(url) for url in urls]
        for target in targets:
            if target.hostname != "127.0.0.1" or not target.port:
                raise ValueError(f"{target.geturl()} is not a port of 127.0.0.1")
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.ports = {f"127.0.0.1:{target.port}": target.port for target in targets}
        self.tunnels: list[str] = []  # host:port of each tunnel that was opened
        self.refused: list[str] = []
        self.authorizations: list[str] = []  # each Proxy-Authorization header
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    server: ConnectProxy
    disable_nagle_algorithm = True

    def do_CONNECT(self) -> None:
        self.server.authorizations += self.headers.get_all("Proxy-Authorization", [])
        if self.path not in self.server.ports:
            self._refuse()
            return
        try:
            upstream = socket.create_connection(("127.0.0.1", self.server.ports[self.path]))
        except OSError:
            self.send_error(503)
            return
        self.server.tunnels.append(self.path)
        with upstream, contextlib.suppress(OSError):
            self.send_response(200, "Connection established")
            self.end_headers()
            _relay(self.connection, upstream)

    def _refuse(self) -> None:
        self.server.refused.append(self.path)
        self.send_error(403)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _refuse

    def log_message(self, format: str, *args: Any) -> None:
        """The server's lists are the log."""


def _relay(one: socket.socket, other: socket.socket) -> None:
    """Copy bytes both ways until either side closes."""
    while True:
        for source in select.select([one, other], [], [])[0]:
            data = source.recv(65536)
            if not data:
                return
            (other if source is one else one).sendall(data)
