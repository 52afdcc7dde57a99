"""When a Lease counts as lapsed, and when its keeper renews and deletes it."""

import threading
import time

from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine import lease_keeper
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine.background import Background
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine.lease_keeper import Claim
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine.lease_wait import Observer

from tests.harness import eventually


def first_lapse(looks):
    """The time of the first look, each a time and a resourceVersion, at which the Lease has lapsed."""
    observer, spec = Observer(), {"holderIdentity": "ana", "leaseDurationSeconds": 30}
    for now, version in looks:
        if observer.has_lapsed({"metadata": {"resourceVersion": str(version)}, "spec": spec}, now):
            return now
    return None


def test_a_lease_lapses_only_after_standing_unchanged_for_its_duration():
    assert first_lapse((now, 1) for now in range(1000, 1100)) == 1030
    assert first_lapse((now, now // 29) for now in range(1000)) is None


def test_time_in_which_the_api_server_did_not_answer_does_not_count():
    assert first_lapse((now, 1) for now in (*range(10), *range(90, 200))) == 120


class Client:
    def __init__(self):
        self.calls = []

    def read(self):
        return None

    def renew(self, holder):
        self.calls.append("renew")
        raise OSError("a renewal that fails is tried again")

    def release(self, holder):
        self.calls.append("release")


class Killable(Background):
    def __init__(self):
        self.killed, self.seen = False, threading.Event()

    def has_ended(self):
        if self.killed:
            self.seen.set()
        return self.seen.is_set()


def test_a_task_that_outlives_its_playbook_gets_no_renewal_and_keeps_the_lease_until_it_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(lease_keeper, "RENEW_SECONDS", 0)
    client, playbook, claim = Client(), Killable(), Claim.of(tmp_path, "prod", "https://api", "default")
    claim.save("ana")
    with claim.writing():
        playbook.start(lambda: lease_keeper.keep(client, claim, "ana", playbook))
        eventually(lambda: len(client.calls) > 1)
        playbook.killed = True
        assert playbook.seen.wait(60)
        client.calls.clear()
        time.sleep(0.3)
        assert client.calls == []
    eventually(lambda: not claim.holder())
    assert client.calls == ["release"]
