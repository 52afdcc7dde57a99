import json
import subprocess

import yaml

from lab.binaries import binary
from tests.harness import example
from tests.integration.openshift import NO_AWS


def built(cluster):
    text = subprocess.run(
        [binary("kustomize"), "build", cluster.folder / "out/lab/manifests"], capture_output=True, check=True
    ).stdout
    return list(yaml.safe_load_all(text))


def without_argocd(obj):
    own = {key: value for key, value in obj["metadata"].pop("annotations").items() if not key.startswith("argocd.")}
    return {**obj, "metadata": obj["metadata"] | ({"annotations": own} if own else {})}


def test_render_gives_the_objects_that_a_run_applies(start_cluster):
    cluster = start_cluster("openshift-aws")
    variables = example("openshift-aws")
    live = cluster.run(variables, "render", env=NO_AWS)
    assert (live.failed, live.changed, live.writes) == (False, True, []), live.output
    objects = list(map(without_argocd, built(cluster)))
    assert len(list((cluster.folder / "out/lab/manifests/patches").iterdir())) == 3  # the workers' replicas

    saved = cluster.folder / "saved"
    saved.mkdir()
    for api_version, kind in (
        ("config.openshift.io/v1", "Infrastructure"),
        ("config.openshift.io/v1", "ClusterVersion"),
        ("machine.openshift.io/v1beta1", "MachineSet"),
        ("packages.operators.coreos.com/v1", "PackageManifest"),
    ):
        (saved / kind).write_text(json.dumps({"kind": "List", "items": cluster.lab.api.items(api_version, kind)}))
    offline = cluster.run({**variables, "gpuready_snapshot": "saved"}, "render", env={"KUBECONFIG": "/nowhere"})
    assert (offline.failed, offline.changed) == (False, False), offline.output

    planned = cluster.run(variables, check=True, env=NO_AWS)
    created = [yaml.safe_load(diff["after"]) for diff in planned.diffs if not diff["before"]]
    assert len(created) == len(objects) and all(obj in objects for obj in created)
