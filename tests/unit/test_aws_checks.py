"""Preflight against AWS: the right account, the reservation's state, the right quota, and calls that fail."""

import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.clients.aws import TYPE, AwsSnapshot
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model import kinds
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.findings import Unknown
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.snapshot import Objects
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.openshift.machines import Machines

from tests.unit.machine_api import A, B, infer, machine_of, planned_sets, world_of
from tests.unit.test_machineset import RESERVATION, worker_set

REGION = "us-east-2"
WORKER = machine_of(worker_set(A), "11111")
ON_DEMAND_G, ON_DEMAND_P, SPOT_G, SPOT_P, SPOT_P5 = "L-DB2E81BA", "L-417A185B", "L-3819A6DF", "L-7212CCBC", "L-C4BD4855"


def instance(id="i-11111", type="m6i.xlarge", vcpus=4, capacity_block=False):
    spec = {"type": type, "spot": False, "vcpus": vcpus, "capacity_block": capacity_block}
    return kinds.EC2_INSTANCE.new(id, REGION, spec=spec)


def account(*objects, type="g6e.2xlarge", zone=A, quotas=None):
    limits = (kinds.EC2_QUOTA.new(code, REGION, spec={"vcpus": vcpus}) for code, vcpus in (quotas or {}).items())
    return Objects([*objects, *limits, kinds.EC2_OFFERING.new(zone, REGION, {TYPE: type})])


def checked(aws, /, *objects, **settings):
    return list(Machines().check(world_of([WORKER, *objects], infer(**settings), preview=True, aws=aws)))


def alarms(findings):
    return [(each.id, each.severity) for each in findings if each.severity != "info"]


def test_another_accounts_answers_refuse_nothing_and_choose_no_zone():
    ours, theirs = (account(instance(id), zone=B, quotas={ON_DEMAND_G: 0}) for id in ("i-11111", "i-other"))
    assert alarms(checked(ours, zones=[A])) == [("type-not-offered", "error"), ("vcpu-quota", "error")]
    found = checked(theirs, zones=[A])
    assert [(each.id, "another account" in each.message) for each in found] == [("check-skipped", True)] * 2
    zones = [planned_sets(world_of([WORKER], infer(), aws=aws))[0]["metadata"]["name"][-10:] for aws in (ours, theirs)]
    assert zones == [B, A]


def reserved(**given):
    spec = {"type": "g6e.2xlarge", "zone": A, "state": "active", "free": 2, "capacity_block": False, "start": "May 1"}
    return account(instance(), kinds.EC2_RESERVATION.new(RESERVATION, REGION, spec=spec | given))


@pytest.mark.parametrize(
    ("given", "pool", "severity", "words"),
    [
        ({"state": "expired"}, {}, "error", "is expired"),
        ({"state": "scheduled"}, {}, "error", "starts at May 1"),
        ({"free": 1}, {"replicas": 2}, "error", "room for 1 more instance; pool infer needs 2 more"),
        ({}, {"autoscale": {"min": 1, "max": 3}}, "warning", "could need 3 more"),
        ({"capacity_block": True}, {}, "error", "is a Capacity Block"),
    ],
)
def test_a_reservation_that_cannot_hold_the_pool_is_named(given, pool, severity, words):
    (finding,) = (
        each for each in checked(reserved(**given), reservation=RESERVATION, **pool) if each.severity != "info"
    )
    assert (finding.severity, RESERVATION in finding.message, words in finding.message) == (severity, True, True)


def test_a_reservation_that_the_pool_fills_is_refused_only_when_the_pool_grows():
    (ours,) = planned_sets(world_of([], infer(reservation=RESERVATION)))
    full = reserved(free=0), ours, machine_of(ours)
    assert alarms(checked(*full, reservation=RESERVATION)) == []
    assert alarms(checked(*full, reservation=RESERVATION, replicas=2)) == [("reservation-unusable", "error")]


@pytest.mark.parametrize(
    ("pool", "refusing"),
    [
        ({"instance_type": "p5.4xlarge", "spot": True}, [SPOT_P5]),
        ({"instance_type": "p4d.24xlarge", "spot": True}, [SPOT_P]),
        ({"instance_type": "p6-b200.48xlarge", "spot": True}, []),
        ({"instance_type": "g6e.2xlarge", "aws": {"provider_spec": {"marketType": "Spot"}}}, [SPOT_G]),
    ],
)
def test_a_pool_is_refused_only_on_its_own_quota(pool, refusing):
    codes = ON_DEMAND_G, ON_DEMAND_P, SPOT_G, SPOT_P, SPOT_P5

    def refuses(code):
        aws = account(instance(), type=pool["instance_type"], quotas=dict.fromkeys(codes, 999) | {code: 0})
        return alarms(checked(aws, **pool))

    assert list(filter(refuses, codes)) == refusing


@pytest.mark.parametrize("capacity_block", [True, False])
def test_a_capacity_block_uses_no_on_demand_quota(capacity_block):
    running = instance("i-big", "p5.48xlarge", 192, capacity_block)
    aws = account(instance(), running, type="p5.4xlarge", quotas={ON_DEMAND_P: 192})
    assert alarms(checked(aws, instance_type="p5.4xlarge")) == ([] if capacity_block else [("vcpu-quota", "error")])


@pytest.fixture
def answering(monkeypatch):
    """Point boto3 at a server on the loopback that gives one answer to every call."""
    answer = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(answer[0])
            self.send_header("Content-Length", str(len(answer[1])))
            self.end_headers()
            self.wfile.write(answer[1].encode())

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")
        yield answer.extend
        server.shutdown()


def skip_reasons():
    aws, reasons = AwsSnapshot(), []
    for kind, name in ((kinds.EC2_TYPE, "g9.large"), (kinds.EC2_RESERVATION, RESERVATION), (kinds.EC2_QUOTA, SPOT_G)):
        with pytest.raises(Unknown) as gap:
            aws.get(kind, name, REGION)
        reasons += [each.message for each in gap.value.findings if each.id == "check-skipped"]
    return reasons


@pytest.mark.parametrize(
    "answer",
    [(403, "<html><body>private<br></body>"), (200, "<html><body>private</body></html>"), (200, "private"), (200, "")],
)
def test_a_page_that_is_not_from_aws_skips_the_check_and_is_not_quoted(answering, answer):
    answering(answer)
    reasons = skip_reasons()
    assert len(reasons) == 3 and "private" not in str(reasons)


@pytest.mark.parametrize(
    "setting", [("AWS_ENDPOINT_URL", "not a url"), ("AWS_PROFILE", "missing"), ("AWS_SESSION_TOKEN", "private\nx")]
)
def test_a_bad_setting_skips_the_check(answering, monkeypatch, setting):
    answering((200, ""))
    monkeypatch.setenv(*setting)
    reasons = skip_reasons()
    assert len(reasons) == 3 and "private" not in str(reasons)


def test_a_credential_helper_that_prints_no_json_skips_the_check(answering, monkeypatch, tmp_path):
    (tmp_path / "config").write_text(f"[default]\ncredential_process = {sys.executable} -c pass\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    assert ["JSONDecodeError" in reason for reason in skip_reasons()] == [True] * 3
