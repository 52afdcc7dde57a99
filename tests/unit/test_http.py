"""Which answers of an API server are retried, and what each one is reported as."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.clients import http, live
from ansible_collections.gpuready.cluster.plugins.plugin_utils.clients.connection import Connection
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.findings import Failure, Unknown
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.kinds import POD, Kind
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.secrets import Secrets

from tests.harness import eventually

MANIFEST = Kind("packages.operators.coreos.com/v1", "PackageManifest", "packagemanifests")
DEAD_KUBELET = (500, {"message": 'Get "https://10.0.1.7:10250/containerLogs/a/b/c": dial tcp: no route to host'})


def listed(*items):
    return 200, {"metadata": {"resourceVersion": "7"}, "items": items}


def pod(name, node="gpu-0", phase="Running"):
    return {"metadata": {"name": name, "namespace": "a"}, "spec": {"nodeName": node}, "status": {"phase": phase}}


@pytest.fixture
def server(monkeypatch):
    """Gives `answers` in turn, and repeats the last one."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.asked.append(self.path)
            status, body = served.answers.pop(0) if served.answers[1:] else served.answers[0]
            self.send_response(status)
            self.end_headers()
            self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

        def log_message(self, *_):
            pass

    monkeypatch.setattr(http, "PATIENCE", 3)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.asked, served.answers = [], []
        connection = Connection({"host": f"http://127.0.0.1:{served.server_port}", "api_key": "a-token"}, Secrets())
        served.http = http.Http(connection)
        served.snapshot = live.LiveSnapshot(served.http)
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        served.shutdown()


@pytest.mark.parametrize("body", ["service unavailable\n", {"message": "error trying to reach service: EOF"}])
def test_an_aggregated_api_that_is_down_is_a_gap_after_one_try(server, body):
    server.answers = [(503, body)]
    with pytest.raises(Unknown) as gap:
        server.snapshot.find(MANIFEST)
    (finding,) = gap.value.findings
    assert (finding.id, finding.object) == ("api-unavailable", "APIService v1.packages.operators.coreos.com")
    assert len(server.asked) == 1
    with pytest.raises(Unknown):
        server.snapshot.kind_for(MANIFEST.api_version, MANIFEST.name)

    server.answers = [listed()]
    eventually(lambda: server.snapshot.refresh() or server.snapshot.knows(MANIFEST), 20)


def test_a_503_of_the_api_server_itself_is_retried(server):
    server.answers = [(503, "<html><body><h1>503 Service Unavailable</h1>"), listed(pod("one"))]
    assert len(server.snapshot.find(POD)) == 1


def test_a_node_that_serves_no_log_is_asked_once(server):
    server.answers = [listed(pod("one"), pod("two"), pod("three", "gpu-1")), DEAD_KUBELET, (200, "a line")]
    server.snapshot.find(POD)
    assert [server.snapshot.log("a", name, "main") for name in ("one", "two", "three")] == ["", "", "a line"]
    assert len(server.asked) == 3


@pytest.mark.parametrize(("status", "named"), [(403, True), (500, True), (400, False), (404, False)])
def test_a_refused_log_is_named_unless_there_is_none_to_read(server, status, named):
    server.answers = [listed(pod("one")), (status, {"message": "no log for you"})]
    server.snapshot.find(POD)
    assert server.snapshot.log("a", "one", "main") == ""
    assert server.snapshot.failed_logs() == ({"one/main": f"the server answered {status}"} if named else {})


def test_the_log_of_a_pod_that_has_passed_is_retried(server):
    server.answers = [listed(pod("proof", phase="Succeeded")), DEAD_KUBELET, (200, "Test PASSED")]
    server.snapshot.find(POD)
    assert server.snapshot.log("a", "proof", "main") == "Test PASSED"


def test_a_401_that_passes_is_ridden_out(server):
    server.answers = [*[(401, {"message": "Unauthorized"})] * 3, listed(pod("one"))]
    assert len(server.snapshot.find(POD)) == 1


@pytest.mark.parametrize(
    ("status", "said", "id", "advice"),
    [
        (401, "Unauthorized", "unauthorized", "Log in"),
        (403, 'pods is forbidden: User "system:anonymous" cannot list resource "pods"', "unauthorized", "Log in"),
        (403, 'users "ann" is forbidden: User "bob" cannot impersonate resource "users"', "forbidden", "impersonate"),
    ],
)
def test_a_refusal_of_the_user_ends_the_run_and_is_no_gap(server, monkeypatch, status, said, id, advice):
    monkeypatch.setattr(http, "UNPROVEN_PATIENCE", 0.2, raising=False)
    server.answers = [(status, {"message": said})]
    with pytest.raises(Failure) as failure:
        server.snapshot.knows(POD)
    assert failure.value.findings[0].id == id and advice in failure.value.findings[0].next_step


def test_connections_are_kept_alive(server):
    assert (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1) in server.http.connection.pool.connection_pool_kw.get(
        "socket_options", ()
    )


def test_a_watch_resumes_from_its_bookmark_and_a_bookmark_wakes_nobody(server, monkeypatch):
    monkeypatch.setattr(live, "WATCH_SECONDS", 0, raising=False)
    bookmark = {"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "42"}}}
    server.answers = [listed(pod("one")), (200, bookmark), (200, {"type": "ERROR", "object": {"code": 410}})]
    server.snapshot.find(POD)
    server.snapshot.watch(changed := threading.Event())
    eventually(lambda: len(server.asked) == 3, 10)
    assert "allowWatchBookmarks=true" in server.asked[1] and "resourceVersion=42" in server.asked[2]
    assert not changed.is_set()


def test_relist_asks_again_only_once_the_listing_has_aged(server, monkeypatch):
    monkeypatch.setattr(live, "_FRESH_SECONDS", 3600)
    server.answers = [listed(), listed(pod("new"))]
    server.snapshot.find(POD)
    assert (server.snapshot.relist(POD), server.snapshot.find(POD)) == (False, [])
    monkeypatch.setattr(live, "_FRESH_SECONDS", 0)
    assert (server.snapshot.relist(POD), len(server.snapshot.find(POD))) == (True, 1)
    assert len(server.asked) == 2
