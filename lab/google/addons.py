"""What makes the lab's API server a GKE cluster's: its CRDs, its admission rules, and being empty once deleted.

A pod in a system-critical PriorityClass is admitted only where a ResourceQuota has that scope, which `kube-system`
does. A pod that asks for GPUs is given the toleration for them. GKE asks IAM as well as RBAC whether a request is
allowed: a ClusterRoleBinding stands for what `container.admin` gives, which is every verb on every kind.
"""

from lab import crds
from lab.api import Obj
from lab.core import Lab
from lab.google.cloud import Google
from lab.google.networks import CRDS, GkeNetworks
from lab.objects import dig, new
from lab.programs import devices_of
from lab.standin import StandIn
from lab.webhook import Denied, Hook, Webhook

_RBAC = "rbac.authorization.k8s.io"
_CRITICAL = ["system-node-critical", "system-cluster-critical"]


def _tolerate_devices(request: Obj) -> None:
    spec = request["object"]["spec"]
    for name in sorted({name for container in spec["containers"] for name in devices_of(container)}):
        toleration = {"key": name, "operator": "Exists", "effect": "NoSchedule"}
        if toleration not in spec.setdefault("tolerations", []):
            spec["tolerations"].append(toleration)


class GkeAddons(StandIn):
    NAME = "gke-addons"

    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self._cluster_id = ""
        hooks = [
            Hook("extendedresourcetoleration.gke.lab", "", "pods", _tolerate_devices, True, ["CREATE"]),
            Hook("resourcequota.gke.lab", "", "pods", self._limit_critical_pods, False, ["CREATE"]),
        ]
        self._webhook = Webhook(self.kube, "gke", hooks)

    def reconcile(self) -> None:
        cluster = self.lab.standin(Google).gke.cluster
        if self._cluster_id and self._cluster_id != cluster.get("id"):
            audit = self.lab.plane.folder / "audit.log"
            history = audit.read_bytes()
            self.lab.plane.reset()
            audit.write_bytes(history)
            self._cluster_id = ""
        elif cluster:
            self._webhook.sync(registered=True, listening=True)
            if not self._cluster_id:
                self._install(cluster)
                self._cluster_id = cluster["id"]
        self._authorize()

    def close(self) -> None:
        self._webhook.close()

    def _authorize(self) -> None:
        subjects = [{"apiGroup": _RBAC, "kind": "User", "name": "developer"}]
        reference = {"apiGroup": _RBAC, "kind": "ClusterRole", "name": "cluster-admin"}
        binding = (f"{_RBAC}/v1", "ClusterRoleBinding", "iam-container-admin")
        if "container.admin" in self.lab.standin(Google).roles():
            self.kube.ensure(new(*binding, roleRef=reference, subjects=subjects))
        elif granted := self.kube.get(*binding):
            self.kube.delete(granted)

    def _install(self, cluster: Obj) -> None:
        crds.install(self.lab.api, CRDS)
        scope = {"matchExpressions": [{"scopeName": "PriorityClass", "operator": "In", "values": _CRITICAL}]}
        spec = {"hard": {"pods": "1G"}, "scopeSelector": scope}
        self.kube.apply(new("v1", "ResourceQuota", "gcp-critical-pods", "kube-system", spec=spec), "kube-addon-manager")
        if cluster["networkConfig"].get("enableMultiNetworking"):
            GkeNetworks(self.lab).seed(cluster)

    def _limit_critical_pods(self, request: Obj) -> None:
        priority = request["object"]["spec"].get("priorityClassName")
        if priority in _CRITICAL and not any(
            priority in expression.get("values", [])
            for quota in self.lab.api.items("v1", "ResourceQuota", request["namespace"])
            for expression in dig(quota, "spec", "scopeSelector", "matchExpressions", default=[])
        ):
            raise Denied(f"insufficient quota to match these scopes: [{{PriorityClass In [{' '.join(_CRITICAL)}]}}]")
