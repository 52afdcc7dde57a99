"""Faults between a run and a real API server: logins, aggregated APIs and dropped watches."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.clients import live
from ansible_collections.gpuready.cluster.plugins.plugin_utils.clients.connection import Connection
from ansible_collections.gpuready.cluster.plugins.plugin_utils.clients.kube import Kube
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.findings import Unknown
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.kinds import CONFIG_MAP, Kind
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.secrets import Secrets

from lab.objects import new
from lab.proxy import Proxy
from tests.harness import eventually
from tests.integration.helm_support import mirrored

L4 = {"gpuready_pools": {"infer": {"node_selector": "pool=l4"}}}


def client(kubeconfig):
    return Kube(Connection({"kubeconfig": str(kubeconfig)}, Secrets()))


def test_a_failing_token_webhook_is_ridden_out_and_a_logout_is_named(start_cluster):
    cluster = start_cluster("kubernetes")
    with Proxy(cluster.lab.plane) as proxy, ThreadPoolExecutor(1) as terminal:
        env = {"KUBECONFIG": str(proxy.kubeconfig())}
        proxy.refuse_tokens(600)
        running = terminal.submit(cluster.run, L4, "diagnose", env=env)
        eventually(lambda: proxy.counts["unauthorized"] > 3 or running.done())
        proxy.refuse_tokens(0)
        assert running.result().report["user"] == "admin", running.result().output

        proxy.logged_out = True
        assert cluster.run(L4, env=env).refused("not logged in", "Log in").ids() == ["unauthorized"]


def test_an_aggregated_api_that_is_down_is_named(start_cluster):
    cluster = start_cluster("kubernetes")
    api, group = cluster.lab.api, "kueue.x-k8s.io"
    spec = {"group": group, "groupPriorityMinimum": 100, "versionPriority": 100, "insecureSkipTLSVerify": True}
    spec |= {"version": "v1beta2", "service": {"name": "gone", "namespace": "default"}}
    service = api.create(new("apiregistration.k8s.io/v1", "APIService", f"v1beta2.{group}", spec=spec))
    try:
        kind = Kind(f"{group}/v1beta2", "Workload", "workloads")
        eventually(lambda: not client(cluster.lab.plane.kubeconfig()).snapshot.knows(kind))
        with pytest.raises(Unknown, match=f"APIService v1beta2.{group}"):
            client(cluster.lab.plane.kubeconfig()).snapshot.find(kind)
        diagnosed = cluster.run({}, "diagnose")
        assert diagnosed.finding("api-unavailable")["object"] == f"APIService v1beta2.{group}"
        assert "may not list" not in diagnosed.output
    finally:
        api.delete(service)


def test_a_watch_that_was_dropped_silently_is_listed_again(start_cluster, monkeypatch):
    monkeypatch.setattr(live, "SILENCE_SECONDS", 1, raising=False)
    cluster = start_cluster("kubernetes")
    with Proxy(cluster.lab.plane) as proxy:
        kube = client(proxy.kubeconfig())
        assert kube.snapshot.get(CONFIG_MAP, "late", "default") is None
        kube.watch(threading.Event())
        eventually(lambda: [entry for entry in cluster.lab.plane.audit() if entry["verb"] == "watch"])
        proxy.drop_watches()
        cluster.lab.api.create(new("v1", "ConfigMap", "late", "default"))
        eventually(lambda: kube.refresh() or kube.snapshot.get(CONFIG_MAP, "late", "default"), 30)
        kube.close()


def test_a_pod_that_a_dropped_watch_hides_still_holds_back_a_disruptive_change(start_cluster, monkeypatch):
    monkeypatch.setattr(live, "_FRESH_SECONDS", 0, raising=False)
    cluster = start_cluster("kubernetes")
    variables = mirrored(cluster, L4)
    cluster.run(variables).verified()
    first = cluster.start_gpu_pod("first", "l4-0")
    deliver = live.LiveSnapshot._put

    def without_second(self, listing, obj, keep):
        if obj["metadata"]["name"] != "second":
            deliver(self, listing, obj, keep)

    monkeypatch.setattr(live.LiveSnapshot, "_put", without_second)
    change = {"gpuready_mig_strategy": "single", "gpuready_disruption": "wait"}
    since = len(cluster.lab.plane.audit())

    def pod_watches():
        entries = cluster.lab.plane.audit()[since:]
        return len({e["auditID"] for e in entries if e["requestURI"].startswith("/api/v1/pods?watch")})

    def strategy():
        return cluster.get("nvidia.com/v1", "ClusterPolicy", "cluster-policy")["spec"]["mig"]["strategy"]

    with ThreadPoolExecutor(1) as terminal:
        running = terminal.submit(cluster.run, variables | change)
        watches = eventually(lambda: pod_watches() or running.done())
        second = cluster.start_gpu_pod("second", "l4-1")
        cluster.lab.api.delete(first)
        eventually(lambda: pod_watches() > watches or running.done())  # it has listed again, and waits again
        held = strategy()
        monkeypatch.setattr(live.LiveSnapshot, "_put", deliver)
        cluster.lab.api.delete(second)
        running.result().verified()
    assert (held, strategy()) == ("mixed", "single")
