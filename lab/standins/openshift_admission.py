"""Two of OpenShift's admission plugins: the project node selector and ClusterResourceQuota.

Both are webhooks here, so a refusal has the webhook's name in front of OpenShift's words.
"""

from typing import TYPE_CHECKING

from lab.api import Obj
from lab.objects import annotations_of, dig, labels_of, name_of, owner_of, selects
from lab.standin import Controller
from lab.standins.kueue.pods import selects as selector_matches
from lab.standins.openshift import CLUSTER_QUOTA, NODE_SELECTOR, SCHEDULER
from lab.webhook import Denied, Hook, Webhook

if TYPE_CHECKING:
    from lab.core import Lab

# OpenShift applies no ClusterResourceQuota in these, nor in a namespace that has a run level.
_RUN_LEVELS = ("default", "kube-system", "kube-public", "openshift", "openshift-infra", "openshift-node")
_COMPUTE = ("cpu", "limits.cpu", "limits.memory", "memory", "requests.cpu", "requests.memory")
_COUNTS = ("desiredNumberScheduled", "currentNumberScheduled", "updatedNumberScheduled", "numberUnavailable")


def parse_selector(text: str) -> dict[str, str]:
    pairs = [term.partition("=") for term in text.split(",") if term]
    return {key.strip(): value.strip() for key, _, value in pairs}


def _target(pod: Obj) -> str:
    """The node that a DaemonSet's pod was made for."""
    required = pod["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
    return required["nodeSelectorTerms"][0]["matchFields"][0]["values"][0]


def _is_unplaced(pod: Obj) -> bool:
    return owner_of(pod).get("kind") == "DaemonSet" and not pod["spec"].get("nodeName")


class ProjectNodeSelector(Controller):
    """Adds the namespace's node selector, or else the cluster's default, to every new pod.

    OpenShift's DaemonSet controller makes no pod for a node outside that selector. The lab's is upstream's, so there
    the pod is made and stays Pending, and this stand-in takes it out of the DaemonSet's counts.
    """

    NAME = "project-node-selector"

    def __init__(self, lab: "Lab") -> None:
        super().__init__(lab)
        hooks = [
            Hook("podnodeenvironment.scheduling.openshift.io", "", "pods", self._admit, True, ["CREATE"]),
            Hook("daemonsets.scheduling.openshift.io", "apps", "daemonsets/status", self._recount, True, ["UPDATE"]),
        ]
        self._webhook = Webhook(self.kube, self.NAME, hooks)
        self._known: dict[str, dict[str, str]] = {}  # each namespace's selector, as of the last pass

    def close(self) -> None:
        self._webhook.close()

    def reconcile(self) -> None:
        scheduler = self.kube.get(*SCHEDULER, "cluster")
        selectors = {name_of(each): _selector(each, scheduler) for each in self.kube.items("v1", "Namespace")}
        self._webhook.sync(registered=any(selectors.values()), listening=True)
        for namespace, selector in selectors.items():
            if self._known.get(namespace, selector) != selector:
                self.each(filter(_is_unplaced, self.kube.items("v1", "Pod", namespace)), self.kube.delete)
        self._known = selectors

    def _selector_of(self, namespace: str) -> dict[str, str]:
        api = self.kube.api
        return _selector(api.get("v1", "Namespace", namespace), api.get(*SCHEDULER, "cluster"))

    def _admit(self, request: Obj) -> None:
        spec, selector = request["object"]["spec"], self._selector_of(request["namespace"])
        own = spec.get("nodeSelector", {})
        if any(own.get(key, value) != value for key, value in selector.items()):
            raise Denied("pod node label selector conflicts with its project node label selector")
        if selector:
            spec["nodeSelector"] = own | selector

    def _recount(self, request: Obj) -> None:
        daemon_set, selector = request["object"], self._selector_of(request["namespace"])
        if not selector:
            return
        outside = {name_of(node) for node in self.kube.api.items("v1", "Node") if not selects(selector, node)}
        left_out = sum(
            owner_of(pod)["uid"] == daemon_set["metadata"]["uid"] and _target(pod) in outside
            for pod in filter(_is_unplaced, self.kube.api.items("v1", "Pod", request["namespace"]))
        )
        for count in _COUNTS:
            daemon_set["status"][count] = max(daemon_set["status"].get(count, 0) - left_out, 0)


def _selector(namespace: Obj | None, scheduler: Obj | None) -> dict[str, str]:
    default = dig(scheduler, "spec", "defaultNodeSelector", default="")
    return parse_selector(dig(namespace, "metadata", "annotations", NODE_SELECTOR, default=default))


class ClusterQuotas(Controller):
    """Refuses a pod that leaves out a request or limit on which its namespace has a quota. Totals are not counted."""

    NAME = "cluster-quotas"

    def __init__(self, lab: "Lab") -> None:
        super().__init__(lab)
        hook = Hook("clusterresourcequota.quota.openshift.io", "", "pods", self._admit, operations=["CREATE"])
        self._webhook = Webhook(self.kube, self.NAME, [hook])

    def close(self) -> None:
        self._webhook.close()

    def reconcile(self) -> None:
        quotas = self.kube.items(*CLUSTER_QUOTA)
        self._webhook.sync(registered=bool(quotas), listening=True)
        self.each(quotas, self._report)

    def _report(self, quota: Obj) -> None:
        hard = dig(quota, "spec", "quota", "hard", default={})
        covered = [name_of(each) for each in self.kube.items("v1", "Namespace") if _covers(quota, each)]
        namespaces = [{"namespace": name, "status": {"hard": hard}} for name in covered]
        self.kube.set_status(quota, {"total": {"hard": hard}, "namespaces": namespaces}, "cluster-policy-controller")

    def _admit(self, request: Obj) -> None:
        namespace = self.kube.api.get("v1", "Namespace", request["namespace"])
        if not namespace or name_of(namespace) in _RUN_LEVELS or labels_of(namespace).get("openshift.io/run-level"):
            return
        for quota in self.kube.api.items(*CLUSTER_QUOTA):
            if _covers(quota, namespace) and (missing := _missing(quota, request["object"]["spec"])):
                raise Denied(f"failed quota: {name_of(quota)}: must specify {'; '.join(missing)}")


def _covers(quota: Obj, namespace: Obj) -> bool:
    selector = quota["spec"]["selector"]
    annotated = (selector.get("annotations") or {}).items() <= annotations_of(namespace).items()
    return annotated and selector_matches(selector.get("labels") or {}, labels_of(namespace))


def _missing(quota: Obj, pod: Obj) -> list[str]:
    missing = []
    containers = [*pod["containers"], *pod.get("initContainers", [])]
    for key in _COMPUTE:
        section, _, resource = key.rpartition(".")
        lacking = [c["name"] for c in containers if not dig(c, "resources", section or "requests", resource)]
        if lacking and key in dig(quota, "spec", "quota", "hard", default={}):
            missing.append(f"{key} for: {','.join(sorted(lacking))}")
    return missing
