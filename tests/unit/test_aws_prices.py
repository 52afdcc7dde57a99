"""The price lookup ends at its deadline, wherever boto3 hangs."""

import socket
import threading

import boto3
import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.clients import aws_prices


@pytest.mark.parametrize("where", [(socket, "getaddrinfo"), (boto3.Session, "get_credentials")], ids=["dns", "login"])
def test_a_hang_that_no_timeout_of_boto3_covers_ends_at_the_deadline(monkeypatch, where):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "test")
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:9")
    released, before = threading.Event(), set(threading.enumerate())

    def hang(*_arguments, **_more):
        released.wait()
        raise OSError("released")

    monkeypatch.setattr(*where, hang)
    monkeypatch.setattr(aws_prices, "SECONDS", 1)
    try:
        found = aws_prices.look_up("us-east-2", ["g5.xlarge", "g6.xlarge"], ["g5.xlarge"])
        assert all(thread.daemon for thread in set(threading.enumerate()) - before)
    finally:
        released.set()
        while left := set(threading.enumerate()) - before:
            left.pop().join()
    assert found == {"usd": {}, "gaps": dict.fromkeys(("on-demand", "spot"), "AWS did not answer within 1 seconds")}
