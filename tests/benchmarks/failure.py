"""From a failure appearing in the API server to the end of `ansible-playbook`."""

import contextlib
import json
import threading
import time
from functools import partial

from lab.api import ApiError
from tests.benchmarks.timing import SITE, median, openshift, timed, verdict
from tests.harness import ROOT, eventually
from tests.integration.openshift import OLM


def _machine_failed(status):
    return status.get("phase") == "Failed"


def _resolution_failed(status):
    return any((c["type"], c["status"]) == ("ResolutionFailed", "True") for c in status.get("conditions", ()))


CASES = (
    ("Machine", "machine.openshift.io/v1beta1", "vcpu-limit", _machine_failed, 1.5, 5),
    ("Subscription", OLM, "resolution-failed", _resolution_failed, 25, 1),  # OLM retries, so this must last 20 s
)


def _watch(api, api_version, kind):
    with contextlib.suppress(ApiError):  # a new kind's storage takes a moment
        return api.open("GET", f"{api.path(api_version, kind)}?watch=1&resourceVersion=0")


def _note_when(events, has_failed, seen):
    for line in events:
        if has_failed(json.loads(line)["object"].get("status", {})):
            seen.append(time.monotonic())
            return


def _lag(kind, api_version, fault, has_failed):
    with openshift(faults=[fault]) as cluster:
        events, seen = eventually(partial(_watch, cluster.lab.api, api_version, kind)), []
        threading.Thread(target=_note_when, args=(events, has_failed, seen), daemon=True).start()
        cost = timed(cluster, "-i", ROOT / "inventories/openshift-aws", SITE, fails=True)
    assert f"ERROR {kind}" in cost.output, cost.output
    return cost.ended - seen[0], cost


def main():
    rows = []
    for kind, api_version, fault, has_failed, target, runs in CASES:
        lag, cost = median((_lag(kind, api_version, fault, has_failed) for _ in range(runs)), lambda each: each[0])
        measured = verdict(lag, target, f"{lag:.1f} s")
        rows.append(
            (f"From a failed {kind} to the end of the run", measured, f"{target} s", f"The whole run took {cost}")
        )
    return rows
