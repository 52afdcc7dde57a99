"""A no-change run at 500 GPU nodes, against 50.

One node comes up the ordinary way. The stand-ins and controllers then stop, and it is copied with its Machine and pods.
"""

import json
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks.timing import median, openshift, rest, unchanged, verdict
from tests.integration.openshift import NO_AWS, edit, gpu_machines, gpu_sets, pool

_SERVERS_OWN = ("uid", "resourceVersion", "creationTimestamp", "managedFields", "generateName")


def _copy(api, originals, number):
    """The node comes first, then its Machine, then its pods."""
    text = json.dumps(originals).replace("kube-api-access-", f"kube-api-access-{number}")  # each pod's is its own
    for original in originals[:2]:
        name = original["metadata"]["name"]
        text = text.replace(name, f"n{number}-{name}")
    for obj in json.loads(text):
        obj["metadata"] = {key: value for key, value in obj["metadata"].items() if key not in _SERVERS_OWN}
        if obj["kind"] == "Pod":
            obj["metadata"]["name"] += f"-{number}"
        api.create(obj)


def _grow(cluster, size):
    """Return the number of pods on each node."""
    cluster.run(pool(), env=NO_AWS).verified()
    rest(cluster.lab)
    for controller in ("kube-controller-manager", "kube-scheduler"):
        cluster.lab.plane._kill(controller)
    (node,), (machine,) = cluster.nodes("infer"), gpu_machines(cluster)
    pods = cluster.items("v1", "Pod", field_selector=f"spec.nodeName={node['metadata']['name']}")
    with ThreadPoolExecutor(4) as workers:
        list(workers.map(lambda number: _copy(cluster.lab.api, [node, machine, *pods], number), range(1, size)))
    edit(cluster, gpu_sets(cluster)[0], {"spec": {"replicas": size}})
    cluster.run(pool(replicas=size), env=NO_AWS).verified()  # records the new size
    return len(pods)


def main():
    with openshift() as few, openshift() as many:
        sizes = {few: 50, many: 500}
        pods = max(_grow(cluster, size) for cluster, size in sizes.items())
        # In turns, so that a change in the machine's speed meets both alike.
        pairs = [[unchanged(each, {"a": pool(replicas=size)}) for each, size in sizes.items()] for _ in range(5)]
    small, large = median(pairs, lambda pair: pair[1].wall / pair[0].wall)
    ratio, more = large.wall / small.wall, large.requests - small.requests
    return [
        (
            "No change at 500 GPU nodes, against 50",
            verdict(ratio, 2.5, f"{ratio:.1f}"),
            "2.5",
            f"{large} against {small}, with {pods} pods a node",
        ),
        (
            "Further requests for the 450 further nodes",
            verdict(more, 45, str(more)),
            "None for each node",
            f"{large.requests} against {small.requests}; lists come in pages of 500",
        ),
        (
            "Largest process at 500 GPU nodes",
            verdict(large.megabytes, 200, f"{large.megabytes:.0f} MB"),
            "200 MB",
            f"{small.megabytes:.0f} MB at 50",
        ),
    ]
