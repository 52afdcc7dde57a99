"""OpenShift on AWS after a year of use. It takes the options of `openshift-aws`.

Of four workers, one is down and one is cordoned. There are infra nodes, a default node selector, a quota on requests,
other people's operators and queues, and an aggregated API that answers 503. While that API is down, the real
namespace controller empties a deleted namespace but leaves it Terminating; `dead_api=False` leaves the API out.
"""

from typing import Any

from lab.api import Obj
from lab.clusters import openshift_aws
from lab.core import Lab, check_options
from lab.hardware import hardware_of
from lab.objects import dig, is_true, labels_of, name_of, new, set_labels, workload
from lab.packages import pipelines
from lab.standins.kubelet_node import stop_node
from lab.standins.kueue import kinds
from lab.standins.kueue.operator import OPERATOR as KUEUE_OPERATOR
from lab.standins.olm import subscribe
from lab.standins.olm_catalog import MARKETPLACE, OLM
from lab.standins.olm_csv import OPERATOR_GROUP
from lab.standins.openshift import CLUSTER_QUOTA, platform_namespace
from lab.standins.openshift_admission import parse_selector

DEAD_API = ("apiregistration.k8s.io/v1", "APIService", "v1beta1.external.metrics.k8s.io")
_ROLE = "node-role.kubernetes.io"
_TENANT = "analytics"
# Operators' pods have no requests, so the administrator keeps their usual namespaces out of the quota.
_UNMETERED = (
    "cert-manager",
    "cert-manager-operator",
    "nvidia-gpu-operator",
    "openshift-keda",
    KUEUE_OPERATOR,
    "openshift-nfd",
)
_FOR_OPERATORS = {"catalogs", "olm", "olm-unpacker", "olm-plans", "olm-installer", "kueue", "kueue-operator"}


def build(lab: Lab, dead_api: bool = True, **options: Any) -> None:
    check_options("lived-in", openshift_aws.build, options)
    options = {"infra": True, "node_selector": f"{_ROLE}/app=", "workers": 4, **options}
    if options.get("kind", "ipi") not in ("ipi", "rosa"):
        options["nodes"] = [*({"name": f"app-{number}"} for number in range(3)), *options.get("nodes", ())]
    openshift_aws.build(lab, **options)
    _add_quota(lab)
    _wear_nodes(lab, parse_selector(options["node_selector"]))
    if not lab.without & _FOR_OPERATORS:
        _add_operators(lab, (options.get("mirrors") or {}).get("redhat-operators", "redhat-operators"))
        _add_queues(lab)
    if dead_api:
        _add_dead_api(lab)


def down_node(lab: Lab) -> str:
    return name_of(_workers(lab)[0])


def cordoned_node(lab: Lab) -> str:
    return name_of(_workers(lab)[1])


def _workers(lab: Lab) -> list[Obj]:
    """The ordinary workers, oldest first."""
    found = [
        node
        for node in lab.kube.items("v1", "Node")
        if not labels_of(node).keys() & {f"{_ROLE}/master", f"{_ROLE}/infra"} and not hardware_of(node).gpus
    ]
    return sorted(found, key=lambda node: node["metadata"]["creationTimestamp"])


def _add_quota(lab: Lab) -> None:
    exempt = sorted({*_UNMETERED, *map(name_of, lab.kube.items("v1", "Namespace"))})
    ordinary = {"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": exempt}]}
    spec = {"selector": {"labels": ordinary}, "quota": {"hard": {"requests.cpu": "2k", "requests.memory": "16Ti"}}}
    lab.kube.create(new(*CLUSTER_QUOTA, "tenants", spec=spec), "kubectl-create")


def _wear_nodes(lab: Lab, labels: dict[str, str]) -> None:
    """Run a pod on every node, then stop one worker and cordon another."""
    for node in _workers(lab):
        set_labels(lab.kube, node, labels, "kubectl-label")
    container = {"name": "node-exporter", "image": "quay.io/prometheus/node-exporter:v1.9.1"}
    pod = {"containers": [container], "tolerations": [{"operator": "Exists"}]}
    lab.kube.create(workload("DaemonSet", "node-exporter", "openshift-monitoring", pod), "operator")
    if "kubelet" not in lab.without:
        nodes = len(lab.kube.items("v1", "Node"))
        lab.settle(
            lambda: sum(is_true(p, "Ready") for p in lab.kube.items("v1", "Pod", "openshift-monitoring")) >= nodes
        )
    down, cordoned = _workers(lab)[:2]
    stop_node(lab.kube, name_of(down))
    lab.kube.patch(cordoned, {"spec": {"unschedulable": True}}, manager="oc")


def _add_operators(lab: Lab, catalog: str) -> None:
    kube = lab.kube
    subscribe(kube, "openshift-cert-manager-operator", "cert-manager-operator", catalog, channel="stable-v1")
    kube.create(new("v1", "Namespace", KUEUE_OPERATOR), "Mozilla")
    kube.create(new(*OPERATOR_GROUP, f"{KUEUE_OPERATOR}-x7k2p", KUEUE_OPERATOR, spec={}), "Mozilla")
    subscribe(kube, "kueue-operator", KUEUE_OPERATOR, catalog, channel="stable-v1.3")
    spec = {"name": pipelines.NAME, "source": catalog, "sourceNamespace": MARKETPLACE, "channel": "latest"}
    spec |= {"installPlanApproval": "Manual", "startingCSV": f"{pipelines.NAME}.v1.19.3"}
    kube.create(new(OLM, "Subscription", pipelines.NAME, "openshift-operators", spec=spec), "Mozilla")

    def plans() -> list[Obj]:
        return kube.items(OLM, "InstallPlan", "openshift-operators")

    lab.settle(plans)
    kube.patch(plans()[0], {"spec": {"approved": True}}, manager="Mozilla")
    lab.settle(lambda: len(plans()) == 2 and kube.items("apps/v1", "Deployment", "cert-manager"))


def _add_queues(lab: Lab) -> None:
    kube = lab.kube
    config = {"managementState": "Managed", "config": {"integrations": {"frameworks": ["BatchJob"]}}}
    kueue = new("kueue.openshift.io/v1", "Kueue", "cluster", spec=config)
    version = f"{kinds.GROUP}/{'v1beta1' if kinds.OLD in lab.faults else 'v1beta2'}"
    quotas = [{"name": "cpu", "nominalQuota": "8"}, {"name": "memory", "nominalQuota": "32Gi"}]
    flavor = {"name": "default-flavor", "resources": quotas}
    spec = {"namespaceSelector": {}, "resourceGroups": [{"coveredResources": ["cpu", "memory"], "flavors": [flavor]}]}
    objects = [
        kueue,
        new("v1", "Namespace", _TENANT, meta={"labels": {"kueue.openshift.io/managed": "true"}}),
        new(version, "ResourceFlavor", "default-flavor", spec={}),
        new(version, "ClusterQueue", _TENANT, spec=spec),
        new(version, "LocalQueue", "batch", _TENANT, spec={"clusterQueue": _TENANT}),
    ]

    def active() -> bool:
        return is_true([kube.ensure(obj, "kubectl-create") for obj in objects][-1], "Active")

    lab.settle(active, keep=[kinds.OLD])


def _add_dead_api(lab: Lab) -> None:
    """What is left of a metrics adapter whose pods were removed."""
    service = {"namespace": "openshift-keda", "name": "keda-metrics-apiserver", "port": 443}
    lab.kube.create(platform_namespace("openshift-keda"))
    ports = {"ports": [{"name": "https", "port": 443}], "selector": {"app": service["name"]}}
    lab.kube.create(new("v1", "Service", "keda-metrics-apiserver", "openshift-keda", spec=ports))
    spec: Obj = {"group": "external.metrics.k8s.io", "version": "v1beta1", "service": service}
    spec |= {"groupPriorityMinimum": 100, "versionPriority": 100, "insecureSkipTLSVerify": True}
    lab.kube.create(new(*DEAD_API, spec=spec))
    lab.settle(lambda: dig(lab.kube.get(*DEAD_API), "status", "conditions"))
