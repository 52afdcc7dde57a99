"""What the benchmarks of whole playbooks share: a lab, and the cost of one `ansible-playbook`."""

import contextlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from lab.core import Lab, Planes
from tests.harness import BIN, ROOT, TIMEOUT, Cluster
from tests.integration.openshift import NO_AWS

SITE = ROOT / "site.yml"
# A child starts with its parent's peak memory, so a small process stands between the lab and the playbook.
_METER = """
import json, resource, subprocess, sys, time
began = time.monotonic()
code = subprocess.call(sys.argv[1:], stdout=sys.stderr)
ended, used = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps([ended - began, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6, ended, code]))
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float  # of the largest process
    ended: float
    requests: int
    output: str

    def __str__(self):
        return f"{self.wall:.1f} s (CPU {self.cpu:.1f} s)"


@contextlib.contextmanager
def openshift(**settings):
    with tempfile.TemporaryDirectory(prefix="bench-") as folder, contextlib.ExitStack() as stack:
        planes = Planes(Path(folder))
        stack.callback(planes.stop)
        lab = Lab(planes, **settings)
        stack.callback(lab.stop)
        lab.start("openshift-aws")
        yield Cluster(lab, Path(folder))


def rest(lab):
    """Stop the stand-ins' work, so that it is not measured. Their admission webhooks go on answering."""
    lab._left_out += lab.standins
    lab.standins.clear()


def inventory(cluster, hosts):
    path = cluster.folder / f"hosts-{len(hosts)}.json"
    path.write_text(json.dumps({"gpu_clusters": {"hosts": hosts}}))
    return path


def timed(cluster, *arguments, fails=False):
    before = len(cluster.lab.plane.audit())
    done = subprocess.run(
        [sys.executable, "-c", _METER, BIN / "ansible-playbook", "-e", f"gpuready_timeout={TIMEOUT}", *arguments],
        cwd=cluster.folder,
        env=cluster.environment(NO_AWS),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=True,
    )
    *figures, code = json.loads(done.stdout)
    assert bool(code) == fails, done.stderr
    return Cost(*figures, len(cluster.lab.plane.audit()) - before, done.stderr)


def unchanged(cluster, hosts):
    """A `site.yml` that must find every cluster verified, and write nothing."""
    before = len(cluster.lab.plane.audit())
    cost = timed(cluster, "-i", inventory(cluster, hosts), SITE)
    assert cost.output.count(": verified, 0 changes") == len(hosts) and not cluster.writes(before), cost.output
    return cost


def median(results, key):
    ordered = sorted(results, key=key)
    return ordered[len(ordered) // 2]


def verdict(value, most, shown):
    return shown if value <= most else f"{shown} (missed)"
