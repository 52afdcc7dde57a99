"""For tests on clusters whose operators come from Helm."""

import json
import subprocess

import yaml

from lab.objects import new
from tests.harness import ROOT, eventually, example

EVERY_STATUS = ("--deployed", "--failed", "--pending", "--uninstalling", "--uninstalled")  # Helm 4 has no --all
RBAC = "rbac.authorization.k8s.io"
USER = "developer"  # has no rights of its own


def start_as_documented(start_cluster, name, roles=("gpuready-helm",), **options):
    """Start a cluster on which runs have the role `gpuready` of docs/kubernetes.md, these others, and no more."""
    cluster = start_cluster(name, **options)
    api = cluster.lab.api
    for role in yaml.safe_load_all((ROOT / "rbac/kubernetes.yml").read_text()):
        api.create(role)
    api.create(new("v1", "Namespace", "gpuready"))
    for role in ("gpuready", *roles):
        bind(cluster, role)
    bind(cluster, "gpuready-proof", "gpuready")
    asked = {"user": USER, "resourceAttributes": {"resource": "pods", "verb": "patch", "namespace": "gpuready"}}
    review = {"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "spec": asked}
    eventually(
        lambda: api.request("POST", f"/apis/{review['apiVersion']}/subjectaccessreviews", review)["status"]["allowed"]
    )
    cluster.lab.env["KUBECONFIG"] = str(cluster.lab.plane.kubeconfig(USER))
    return cluster


def bind(cluster, role, namespace=None, subject=None):
    subject = subject or {"apiGroup": RBAC, "kind": "User", "name": USER}
    fields = {
        "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": role},
        "subjects": [subject],
    }
    kind = "RoleBinding" if namespace else "ClusterRoleBinding"
    cluster.lab.api.create(new(f"{RBAC}/v1", kind, f"{subject['name']}-{role}", namespace, **fields))


def forbidden(cluster):
    """The requests that the API server has refused for want of a right."""
    return {
        (entry["verb"], entry["requestURI"].partition("?")[0])
        for entry in cluster.lab.plane.audit()
        if entry.get("annotations", {}).get("authorization.k8s.io/decision") == "forbid"
    }


def mirrored(cluster, variables):
    return {**variables, "gpuready_chart_repository": cluster.lab.env["HELM_CHART_MIRROR"]}


def example_on(cluster, name):
    return mirrored(cluster, example(name))


def helm(cluster, *arguments):
    env = {**cluster.lab.env, "KUBECONFIG": str(cluster.lab.plane.kubeconfig("lab"))}
    return subprocess.run(["helm", *arguments], env=env, capture_output=True, text=True, check=True).stdout


def releases(cluster, *flags):
    """As Helm itself lists them: each release's chart, revision and status."""
    listed = json.loads(helm(cluster, "list", *EVERY_STATUS, "--all-namespaces", "--output=json", *flags))
    return {each["name"]: (each["chart"], int(each["revision"]), each["status"]) for each in listed}


def with_helm(cluster, script):
    """An environment in which `helm` is a shell script of ours."""
    folder = cluster.folder / "bin"
    folder.mkdir(exist_ok=True)
    (folder / "helm").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "helm").chmod(0o755)
    return {"PATH": f"{folder}:{cluster.lab.env['PATH']}"}


def offered(cluster, prefix):
    """Each node's GPU resources."""
    found = {
        node["metadata"]["name"]: {
            name.removeprefix(prefix): int(count)
            for name, count in node["status"]["allocatable"].items()
            if name.startswith(prefix) and count != "0"
        }
        for node in cluster.items("v1", "Node")
    }
    return {name: counts for name, counts in found.items() if counts}
