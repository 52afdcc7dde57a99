"""The lab's fronts for the API server fail as the real ones do."""

import json
import math

import pytest
import urllib3

from lab.connect_proxy import ConnectProxy
from lab.objects import new
from lab.proxy import Proxy
from tests.integration.lab_by_hand import until


@pytest.fixture
def plane(planes):
    return planes.clean("cluster")


def get(proxy, path, **options):
    headers = {"Authorization": f"Bearer {proxy.plane.tokens['admin']}"}
    url = f"http://127.0.0.1:{proxy.server_port}/api/v1/{path}"
    return urllib3.request("GET", url, headers=headers, retries=False, timeout=60, **options)


def test_a_failing_token_webhook_and_a_logout(plane):
    with Proxy(plane) as proxy:
        proxy.refuse_tokens(math.inf)
        assert get(proxy, "nodes").json()["code"] == 401
        proxy.refuse_tokens(0)
        assert get(proxy, "nodes").status == 200
        proxy.logged_out = True
        refused = get(proxy, "nodes").json()
        assert (refused["code"], 'User "system:anonymous"' in refused["message"]) == (403, True)


@pytest.mark.parametrize("idle", [False, True])
def test_a_dropped_watch_stays_open_and_silent(plane, idle):
    watched = plane.api.create(new("v1", "ConfigMap", "watched", "default"))
    with Proxy(plane) as proxy:
        version = int(watched["metadata"]["resourceVersion"]) - 1
        watch = get(proxy, f"namespaces/default/configmaps?watch=1&resourceVersion={version}", preload_content=False)
        events = watch.read_chunked()
        assert json.loads(next(events))["object"]["metadata"]["name"] == "watched"
        if idle:
            proxy.idle_timeout = 0
        else:
            proxy.drop_watches()
        plane.api.patch(watched, {"data": {"a": "b"}})
        until(lambda: proxy.counts["dropped"])
        watch._fp.fp.raw._sock.settimeout(0.2)
        with pytest.raises(urllib3.exceptions.ReadTimeoutError):
            next(events)


def test_the_connect_proxy_reaches_only_what_it_was_given(plane):
    with ConnectProxy(plane.url) as allowing, ConnectProxy() as refusing:
        client = urllib3.ProxyManager(allowing.url, ca_certs=str(plane.ca), retries=False)
        assert client.request("GET", f"{plane.url}/readyz").data == b"ok"
        with pytest.raises(urllib3.exceptions.ProxyError, match="403"):
            urllib3.ProxyManager(refusing.url, retries=False).request("GET", f"{plane.url}/readyz")
        assert allowing.tunnels == refusing.refused == [plane.url.removeprefix("https://")]
        assert refusing.tunnels == []
