"""A no-change run on 20 clusters, against one.

Twenty control planes would measure the lab. So one real API server stands behind a TLS front, which shows each token a
cluster with an identity of its own and passes on every request. The run on one cluster goes through it too.
"""

import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import urllib3

from tests.benchmarks.timing import median, openshift, rest, unchanged, verdict
from tests.harness import example
from tests.integration.openshift import NO_AWS


def _front(plane, uid):
    upstream = urllib3.PoolManager(ca_certs=str(plane.ca), maxsize=32)

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {"Authorization": f"Bearer {plane.tokens['admin']}", "Content-Type": self.headers["Content-Type"]}
            answer = upstream.request(self.command, plane.url + self.path, body=body or None, headers=headers)
            data = answer.data.replace(uid.encode(), self.headers["Authorization"].split()[1].encode())
            self.send_response(answer.status)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_POST = do_PATCH = forward

        def log_message(self, *_):
            pass

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(plane.ca, plane.ca.with_suffix(".key"))
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def main():
    with openshift() as cluster:
        variables, plane = example("openshift-aws"), cluster.lab.plane
        cluster.run(variables, env=NO_AWS).verified()
        rest(cluster.lab)
        front = _front(plane, cluster.get("v1", "Namespace", "kube-system")["metadata"]["uid"])
        common = {"host": f"https://127.0.0.1:{front.server_port}", "ca_cert": str(plane.ca)}
        hosts = {f"c{n}": {**variables, "gpuready_connection": {**common, "api_key": f"token-{n}"}} for n in range(20)}
        one = median((unchanged(cluster, {"c0": hosts["c0"]}) for _ in range(3)), lambda cost: cost.wall)
        twenty = unchanged(cluster, hosts)
        front.shutdown()
    ratio = twenty.wall / one.wall
    return [("No change on 20 clusters, against 1", verdict(ratio, 9, f"{ratio:.1f}"), "9", f"{twenty} against {one}")]
