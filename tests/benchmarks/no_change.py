"""A `site.yml` that changes nothing, against 12 `k8s` tasks that change nothing."""

import json

from tests.benchmarks.timing import median, openshift, rest, timed, unchanged, verdict
from tests.harness import example
from tests.integration.openshift import NO_AWS, new


def _playbook(cluster, name, tasks):
    play = {"hosts": "localhost", "gather_facts": False, "tasks": tasks}
    play["vars"] = {"ansible_python_interpreter": "{{ ansible_playbook_python }}"}
    (cluster.folder / name).write_text(json.dumps([play]))
    return name


def main():
    with openshift() as cluster:
        variables = example("openshift-aws")
        cluster.run(variables, env=NO_AWS).verified()
        rest(cluster.lab)
        objects = [new("v1", "ConfigMap", f"plain-{n}", "default", data={"a": "b"}) for n in range(12)]
        for obj in objects:
            cluster.lab.api.create(obj)
        plain = _playbook(cluster, "plain.yml", [{"kubernetes.core.k8s": {"definition": obj}} for obj in objects])
        empty = _playbook(cluster, "empty.yml", [])
        # In turns, so that a change in the machine's speed meets both alike.
        pairs = [(unchanged(cluster, {"a": variables}), timed(cluster, plain)) for _ in range(5)]
        ours, theirs = median(pairs, lambda pair: pair[0].wall / pair[1].wall)
        floor = timed(cluster, empty)
    ratio = ours.wall / theirs.wall
    detail = f"{ours} against {theirs}; an empty playbook is {floor.wall / theirs.wall:.2f}"
    return [("No change, against 12 `k8s` tasks", verdict(ratio, 0.22, f"{ratio:.2f}"), "0.22", detail)]
