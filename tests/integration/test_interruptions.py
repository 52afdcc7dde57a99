"""Every playbook that writes converges after kills and API faults, and harms nothing on the way."""

import contextlib
import json
import os
import random
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from lab.clusters import lived_in
from lab.proxy import Proxy
from lab.standins.kubelet_node import start_node
from tests.harness import BIN, ROOT, eventually
from tests.integration.day2_support import OLM, everything, is_running, machines, names, openshift, pools, succeeded

pytestmark = pytest.mark.slow
SEED = int(os.environ.get("TEST_SEED", "5"))


def life_of_a_cluster(cluster, finish):
    """`finish(variables, playbook)` disturbs a playbook, and returns its run that ended by itself."""
    api = cluster.lab.api
    # Either would make teardown keep the namespaces.
    api.delete(api.get(*lived_in.DEAD_API))
    down = lived_in.down_node(cluster.lab)
    start_node(cluster.lab.kube, down)
    eventually(lambda: not api.get("v1", "Node", down)["spec"].get("taints"))
    foreign = everything(cluster)

    def step(variables, playbook):
        run = succeeded(finish(variables, playbook))
        now = everything(cluster)
        assert {key: now.get(key) for key in foreign} == foreign
        return run

    inventory = {**pools(keep={}, infer={"autoscale": {"min": 1, "max": 2}}), "gpuready_monitoring": True}
    step({**inventory, "gpuready_operator": {"version": "25.10.1", "channel": "stable"}}, "site").verified()
    step({**inventory, "gpuready_operator_version": "26.3.3"}, "upgrade").verified()
    installed = names(api.items(OLM, "ClusterServiceVersion", "nvidia-gpu-operator"))  # with copies of others' CSVs
    assert [name for name in installed if name.startswith("gpu-")] == ["gpu-operator-certified.v26.3.3"]

    pod = cluster.start_gpu_pod("train", names(cluster.nodes("keep"))[0])
    step({**pools(infer={"zones": ["us-east-2b"]}), "gpuready_replace": "surge"}, "site").verified()
    (moved,) = machines(cluster, "infer")
    assert "us-east-2b" in moved["metadata"]["name"]
    step({"gpuready_pool": "infer"}, "park")
    assert (machines(cluster, "infer"), cluster.nodes("infer")) == ([], [])
    step({}, "unpark").verified()
    assert cluster.run({}).verified().writes == []

    assert is_running(cluster, pod)
    api.delete(pod)
    eventually(lambda: api.get("v1", "Pod", "train", "default") is None)
    step({"gpuready_confirm": "lab"}, "teardown")
    assert everything(cluster) == foreign
    assert not [entry for entry in cluster.lab.plane.audit() if "/eviction" in entry["requestURI"]]


def test_killed_every_few_writes(start_cluster):
    cluster, chance = openshift(start_cluster), random.Random(SEED)
    with Proxy(cluster.lab.plane) as proxy:
        env = {"KUBECONFIG": str(proxy.kubeconfig())}

        def finish(variables, playbook):
            for kills in range(40):
                last = proxy.counts["write"] + (chance.randint(1, 4 + kills) if kills else 1)  # a proof takes several
                run = cluster.run(variables, playbook, env=env, abandoned=lambda n=last: proxy.counts["write"] >= n)
                if "abandoned" not in run.ids():
                    assert kills, run.output
                    return run
            pytest.fail(f"{playbook} never ran out of things to write:\n{run.output}")

        life_of_a_cluster(cluster, finish)


def test_with_the_api_server_restarted_throttling_and_expiring_watches(start_cluster):
    cluster = openshift(start_cluster)
    with Proxy(cluster.lab.plane, SEED, throttle=0.05, expire=0.2) as proxy, ThreadPoolExecutor(1) as terminal:
        env = {"KUBECONFIG": str(proxy.kubeconfig())}

        def finish(variables, playbook):
            written = proxy.counts["write"]
            running = terminal.submit(cluster.run, {**variables, "gpuready_timeout": 400}, playbook, env=env)
            eventually(lambda: proxy.counts["write"] >= written + 2 or running.done())
            assert not running.done(), running.result().output
            cluster.lab.plane.restart_api_server()
            return running.result()  # it rides the faults out, so no second run is needed

        life_of_a_cluster(cluster, finish)
        assert min(proxy.counts["throttle"], proxy.counts["expire"]) > 10


def test_sigkill_leaves_no_worker_writing_and_the_next_run_finishes(start_cluster):
    cluster = openshift(start_cluster, delays={"node-join": 600})
    inventory = pools(infer={})
    command = [BIN / "ansible-playbook", "-e", json.dumps(inventory), ROOT / "playbooks/site.yml"]
    log = cluster.folder / "killed.log"
    with log.open("w") as output:
        quiet = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        playbook = subprocess.Popen(command, cwd=cluster.folder, env=cluster.environment(), **quiet)
    try:
        eventually(lambda: "waiting for" in log.read_text() or playbook.poll() is not None, 300)
        assert playbook.poll() is None, log.read_text()
        children = Path(f"/proc/{playbook.pid}/task/{playbook.pid}/children").read_text().split()
    finally:
        playbook.send_signal(signal.SIGKILL)
        playbook.wait()

    def alive(pid):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"

    assert children
    eventually(lambda: not any(map(alive, children)))
    cluster.lab.delays.clear()
    cluster.run(inventory).verified()
    assert len(machines(cluster, "infer")) == 1
