"""GDC air-gapped: the cluster `ml-1`, with one control-plane node and someone else's CPU pool.

KUBECONFIG reaches that cluster and GDC_MANAGEMENT_KUBECONFIG the management API server, both as `developer`, who holds
Google's predefined roles and no more. Both need `gdcloud-k8s-auth-plugin`, which is first on the lab's PATH. In a test,
`lab.standin(GdcManagement).kube` is the management API server, and `lab.kube` the other.

docs/lab-google.md lists the options.
"""

from collections.abc import Sequence

from lab import crds
from lab.cache import Cache
from lab.charts import ChartRepository
from lab.core import Lab
from lab.gdc import access
from lab.gdc.management import BINDING, CLUSTER, CRDS, PROJECT, GdcManagement
from lab.gdc.pools import CONTROL_PLANE, POOL_LABEL, GdcPools
from lab.gdc.projects import PLATFORM, GdcProjects
from lab.gdc.roles import SHARED, USER, ZONAL, grant_everywhere, grant_in_project
from lab.hardware import add_node
from lab.objects import new
from lab.standins import queueing
from lab.standins.kubelet import Kubelet

NAME = "ml-1"
NAMESPACES = {"shared": PLATFORM, "standard": "research"}  # where each kind of cluster has its Cluster
REGISTRY = "harbor-1.org-1.zone1.google.gdc.test/library"
_PUBLIC_REGISTRIES = {"docker.io", "gcr.io", "ghcr.io", "nvcr.io", "quay.io", "registry.k8s.io", "us-docker.pkg.dev"}
# The fields named `future…` stand for those of a newer release, which a client must keep without knowing them.
CPU_POOL = {
    "name": "cpu-pool",
    "machineTypeName": "n2-standard-8-gdc",
    "nodeCount": 3,
    "labels": {"team": "platform"},
    "futureOptions": {"surge": 1, "zones": []},
}


def build(
    lab: Lab,
    kind: str = "shared",
    pod_cidr_size: int = 21,
    projects: Sequence[str] = ("research", "serving", "gpu-ops"),
    bound: Sequence[str] = (),
    admin_of: Sequence[str] | None = None,
    roles: Sequence[str] = (*ZONAL, *SHARED),
    mirrored: Sequence[str] = (),
) -> None:
    if kind not in NAMESPACES or not set(roles) <= {*ZONAL, *SHARED} or not set(bound) <= set(projects):
        known = ", ".join([*ZONAL, *SHARED])
        raise ValueError(f"kind must be shared or standard, bound must be among projects, and roles among {known}")
    namespace = NAMESPACES[kind]
    plane, management = lab.add_plane(f"{lab.plane.folder.name}-management")
    crds.install(plane.api, CRDS)
    for name in {PLATFORM, namespace}:
        management.create(new("v1", "Namespace", name))
    for project in projects:
        management.create(new(*PROJECT, project, PLATFORM))
    if kind == "shared":
        for role in roles:
            grant_everywhere(management if role in ZONAL else lab.kube, role, (ZONAL | SHARED)[role])
        _bind(lab, management, bound, projects if admin_of is None else admin_of)
    else:
        grant_in_project(management, "standard-cluster-admin", namespace)
        grant_everywhere(lab.kube, "cluster-admin")
    lab.add(GdcManagement(lab, management)).reconcile()
    spec = {
        "clusterNetwork": {"podCIDRSize": pod_cidr_size, "serviceCIDRSize": 23},
        "initialVersion": {"kubernetesVersion": "1.34.3-gke.400"},
        "loadBalancer": {"ingressServiceIPSize": 20},
        "releaseChannel": {"channel": "UNSPECIFIED"},
        "nodePools": [CPU_POOL],
        "futureSetting": "kept",
    }
    management.create(new(*CLUSTER, NAME, namespace, spec=spec), "gdcloud")
    labels = {CONTROL_PLANE: "", POOL_LABEL: "control-plane-node-pool"}
    add_node(lab.kube, "vm-control-plane", labels=labels, taints=[{"key": CONTROL_PLANE, "effect": "NoSchedule"}])
    pools = lab.add(GdcPools(lab, management, NAME, namespace))
    pools.boot(CPU_POOL)
    pools.reconcile()
    lab.add(Kubelet(lab, unreachable=_PUBLIC_REGISTRIES - set(mirrored)))
    lab.env["KUBECONFIG"] = access.kubeconfig(lab, lab.plane, NAME, lab.plane.tokens[USER])
    lab.env["GDC_MANAGEMENT_KUBECONFIG"] = access.kubeconfig(lab, plane, "management-api", plane.tokens[USER])
    lab.env["GDC_REGISTRY"] = REGISTRY
    lab.add(ChartRepository(lab))
    queueing.add(lab)


def _bind(lab: Lab, management: Cache, bound: Sequence[str], admin_of: Sequence[str]) -> None:
    """Start the projects' controller, with the bindings that someone has made in the console."""
    controller = lab.add(GdcProjects(lab, management, NAME, admin_of))
    for project in bound:
        spec = {"clusterRef": {"name": NAME}, "selector": {"nameSelector": {"matchNames": [project]}}}
        management.create(new(*BINDING, f"console-{project}", PLATFORM, spec=spec), "console")
        controller.attach(project)
    controller.reconcile()
