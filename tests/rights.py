"""A user of an OpenShift lab who has the ClusterRoles of rbac/openshift.yml, and no more."""

import json
import time
from contextlib import contextmanager
from pathlib import Path

import yaml

from lab.objects import new

ROLES = Path(__file__).resolve().parent.parent / "rbac" / "openshift.yml"
RBAC = "rbac.authorization.k8s.io"
ACCOUNT = "platform-engineer", "kube-system"
USER = "system:serviceaccount:kube-system:platform-engineer"


class OpenShiftUser:
    @staticmethod
    def suits(lab):
        return lab.api.get("apiextensions.k8s.io/v1", "CustomResourceDefinition", "clusterversions.config.openshift.io")

    def __init__(self, lab, folder):
        self._api, self._plane = lab.api, lab.plane
        for obj in (*yaml.safe_load_all(ROLES.read_text()), new("v1", "ServiceAccount", *ACCOUNT)):
            lab.api.create(obj)
        self._bind("gpuready-openshift")
        self._until_allowed("nodes", True)
        path = lab.api.path("v1", "ServiceAccount", *reversed(ACCOUNT))
        config = json.loads(lab.plane.kubeconfig().read_text())
        config["users"][0]["user"]["token"] = lab.api.request("POST", f"{path}/token", {"spec": {}})["status"]["token"]
        self.kubeconfig = folder / "engineer.kubeconfig"
        self.kubeconfig.write_text(json.dumps(config))

    @contextmanager
    def for_teardown(self):
        binding = self._bind("gpuready-openshift-teardown")
        self._until_allowed("secrets", True)
        yield
        self._api.delete(binding)
        self._until_allowed("secrets", False)

    def refusals(self):
        """The requests that RBAC refused. The product copes with some of those, so a run would not show them."""
        return sorted(
            {
                f"{entry['verb']} {entry['requestURI'].partition('?')[0]}"
                for entry in self._plane.audit()
                if entry["user"].get("username") == USER
                and entry.get("annotations", {}).get("authorization.k8s.io/decision") == "forbid"
            }
        )

    def _bind(self, role):
        subject = {"kind": "ServiceAccount", "name": ACCOUNT[0], "namespace": ACCOUNT[1]}
        reference = {"apiGroup": RBAC, "kind": "ClusterRole", "name": role}
        return self._api.create(new(f"{RBAC}/v1", "ClusterRoleBinding", role, subjects=[subject], roleRef=reference))

    def _until_allowed(self, resource, wanted):
        """The authorizer reads bindings from a cache."""
        review = {"spec": {"user": USER, "resourceAttributes": {"verb": "list", "resource": resource}}}
        for _ in range(1000):
            answer = self._api.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", review)
            if answer["status"]["allowed"] == wanted:
                return
            time.sleep(0.02)
        raise AssertionError(f"the right to list {resource} did not become {wanted}")
