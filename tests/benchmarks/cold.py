"""From no GPUs to a proof, against the longest chain of the lab's delays."""

import json

from tests.benchmarks.timing import SITE, openshift, timed, verdict
from tests.harness import ROOT

MACHINES = {"machine-launch": 10, "node-join": 30}
OPERATORS = {"bundle-unpack": 10, "install-plan": 2, "csv-install": 10}  # each operator's, beside the machines
THEN = {"nfd-scan": 5, "driver-build": 45}


def main():
    path = max(sum(MACHINES.values()), sum(OPERATORS.values())) + sum(THEN.values())
    with openshift(delays=MACHINES | OPERATORS | THEN) as cluster:
        cost = timed(cluster, "-i", ROOT / "inventories/openshift-aws", SITE)
        timings = json.loads((cluster.folder / "out/openshift-aws/report.json").read_text())["timings"]
    assert ": verified, " in cost.output, cost.output
    ratio = cost.wall / path
    measured = verdict(ratio, 1.07, f"{ratio:.2f}")
    detail = (
        f"{cost} against {path} s of delays: {cost.wall - sum(timings.values()):.1f} s of start-up and forks, "
        f"{timings['preflight']:.1f} s of preflight, {sum(timings.values()) - timings['preflight']:.1f} s in the roles"
    )
    return [("Cold run, against the critical path", measured, "1.07", detail)]
