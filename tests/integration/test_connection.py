"""Only the cluster that was meant, and as the user who was meant."""

import base64
import contextlib
import json
import select
import socket
import sys
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import kubernetes
import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.clients import connection, http
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.secrets import Secrets

from tests.harness import ROOT
from tests.integration.openshift import NO_AWS, pool
from tests.rights import USER

PROXY_LOGIN = "bob:hunter2-proxy"


def look(cluster, env=None, **variables):
    return cluster.run({**pool(), **variables}, roles=["preflight"], env={**NO_AWS, **(env or {})})


def injected(cluster, user):
    plane = cluster.lab.plane
    return {"K8S_AUTH_HOST": plane.url, "K8S_AUTH_API_KEY": plane.tokens[user], "K8S_AUTH_SSL_CA_CERT": str(plane.ca)}


@pytest.mark.slow
def test_identity(start_cluster, monkeypatch):
    monkeypatch.setattr(http, "UNPROVEN_PATIENCE", 0.2)
    cluster = start_cluster("openshift-aws")
    uid = cluster.get("v1", "Namespace", "kube-system")["metadata"]["uid"]
    cluster.run({**pool(), "gpuready_cluster_id": "prod-east"}).refused("prod-east", "lab-x7k2p")
    assert not look(cluster, gpuready_cluster_id="lab-x7k2p").failed
    assert not look(cluster, gpuready_cluster_id=uid).failed

    assert look(cluster, injected(cluster, "lab")).report["user"] == "lab"
    elsewhere = {**injected(cluster, "lab"), "K8S_AUTH_HOST": "https://127.0.0.1:1", "K8S_AUTH_IMPERSONATE_USER": "x"}
    explicit = look(cluster, elsewhere, gpuready_connection={"context": "lab"})
    assert (explicit.failed, explicit.report["user"], explicit.report["api"]) == (False, USER, cluster.lab.plane.url)

    look(cluster, elsewhere).refused("https://127.0.0.1:1", "cannot be reached")
    look(cluster, gpuready_connection={"context": "prod"}).refused("prod")
    look(cluster, gpuready_connection={"contxt": "prod"}).refused("Did you mean context?")
    look(cluster, {**injected(cluster, "lab"), "K8S_AUTH_API_KEY": "an-expired-token"}).refused("expired")

    damaged = cluster.folder / "damaged"
    damaged.write_text("users: [{user: {token: sha256~topsecret}\n")
    assert "topsecret" not in look(cluster, {"KUBECONFIG": str(damaged)}).refused("cannot be read").output


def test_two_hosts_on_one_cluster_are_both_refused(start_cluster):
    cluster = start_cluster("openshift-aws")
    inventory = cluster.folder / "hosts.json"
    inventory.write_text(json.dumps({"gpu_clusters": {"hosts": {"east": pool(), "west": pool("other")}}}))
    run = cluster.ansible("-i", inventory, ROOT / "site.yml", env=NO_AWS)
    run.refused("host east: Host east reaches the same cluster", "host west: Host west reaches the same cluster")


@pytest.fixture
def proxy():
    class Handler(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            if self.headers["Proxy-Authorization"] != f"Basic {base64.b64encode(PROXY_LOGIN.encode()).decode()}":
                self.send_error(407)
                return
            server.tunnels += 1
            with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as upstream:
                self.send_response(200)
                self.end_headers()
                other = {self.connection: upstream, upstream: self.connection}
                with contextlib.suppress(OSError):
                    while (ready := select.select(list(other), [], [], 30)[0]) and (data := ready[0].recv(65536)):
                        other[ready[0]].sendall(data)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.tunnels = 0
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()


@pytest.mark.slow
def test_proxy_no_proxy_and_proxy_login_all_reach_the_client(start_cluster, proxy):
    cluster = start_cluster("openshift-aws")
    through = {"proxy": f"http://127.0.0.1:{proxy.server_port}"}
    look(cluster, gpuready_connection=through).refused("407", "proxy_headers")
    assert not look(cluster, gpuready_connection={**through, "no_proxy": "127.0.0.1"}).failed
    assert proxy.tunnels == 0

    run = look(cluster, gpuready_connection={**through, "proxy_headers": {"proxy_basic_auth": PROXY_LOGIN}})
    assert not run.failed and proxy.tunnels > 0
    assert "hunter2" not in run.output + json.dumps(run.report)


def exec_kubeconfig(cluster, script):
    config = json.loads(cluster.lab.plane.kubeconfig().read_text())
    plugin = {"apiVersion": "client.authentication.k8s.io/v1", "command": sys.executable, "args": ["-c", script]}
    config["users"][0]["user"] = {"exec": plugin}
    return config


@pytest.mark.slow
def test_an_exec_plugin_whose_tokens_are_short_lived_does_not_run_for_each_request(start_cluster, monkeypatch):
    cluster = start_cluster("openshift-aws")
    runs = cluster.folder / "runs"
    expiry = (datetime.now(UTC) + timedelta(minutes=4)).strftime("%Y-%m-%dT%H:%M:%SZ")
    status = {"token": cluster.lab.plane.tokens["admin"], "expirationTimestamp": expiry}
    answer = json.dumps({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status})
    options = {"kubeconfig": exec_kubeconfig(cluster, f"open({str(runs)!r}, 'a').write('.'); print({answer!r})")}

    client = http.Http(connection.Connection(options, Secrets()))
    for _ in range(5):
        client.json("GET", "/api/v1/nodes")
    assert runs.read_text() == "."

    monkeypatch.setattr(connection, "RENEW_SECONDS", 0)
    client.connection.headers()
    assert runs.read_text() == ".."


@pytest.mark.slow
def test_a_login_in_the_proxy_variable_is_used_and_never_shown(start_cluster, proxy):
    cluster = start_cluster("openshift-aws")
    run = look(cluster, {"HTTPS_PROXY": f"http://{PROXY_LOGIN}@127.0.0.1:{proxy.server_port}"})
    assert not run.failed and proxy.tunnels > 0, run.output
    assert "hunter2" not in run.output + json.dumps(run.report)


@pytest.mark.slow
def test_with_an_old_client_a_failed_connection_says_so(start_cluster, monkeypatch):
    cluster = start_cluster("openshift-aws")
    no_ca = {"host": cluster.lab.plane.url, "api_key": "a-token"}
    assert "Python package" not in look(cluster, gpuready_connection=no_ca).refused("cannot be reached").output
    monkeypatch.setattr(kubernetes, "__version__", "35.0.0")
    assert "from 35.0.0 to 37" in look(cluster, gpuready_connection=no_ca).finding("unreachable")["next_step"]


def test_credentials_are_reloaded_once_on_401(start_cluster):
    cluster = start_cluster("openshift-aws")
    tokens = cluster.folder / "tokens"
    tokens.write_text(f"expired-by-now {cluster.lab.plane.tokens['admin']}")
    plugin = (
        f"import json, pathlib; path = pathlib.Path({str(tokens)!r}); first, *rest = path.read_text().split(); "
        "path.write_text(' '.join(rest or [first])); "
        "print(json.dumps({'apiVersion': 'client.authentication.k8s.io/v1', "
        "'kind': 'ExecCredential', 'status': {'token': first}}))"
    )
    run = look(cluster, gpuready_connection={"kubeconfig": exec_kubeconfig(cluster, plugin)})
    assert (run.failed, run.report["user"]) == (False, "admin"), run.output
    assert "expired" not in tokens.read_text()
