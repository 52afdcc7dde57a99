"""A Google Cloud project with no cluster yet. The one that a run makes is served by the lab's API server.

The project is `lab-project`. In `us-central1-c` it has `a3-reservation`, eight a3-highgpu-8g in the blocks
`a3-reservation-block-0001` and `-0002`, and `l4-reservation`, two g2-standard-8. `lab/google/cloud.py` says how to
reach and steer it. Kueue and JobSet run once they are installed from `lab.charts`.

Options: `existing=NAME` starts with someone else's cluster of that name in `us-central1`, and
`multi_networking=false` makes that one without multi-networking. `roles` are the caller's on the project.
"""

from collections.abc import Sequence

from lab.charts import ChartRepository
from lab.core import Lab
from lab.google import permissions
from lab.google.addons import GkeAddons
from lab.google.calls import PROJECT
from lab.google.cloud import Google
from lab.google.device_plugin import GkeDevicePlugin
from lab.google.networks import GkeNetworks
from lab.google.nodes import GkeNodes
from lab.google.seed import seed_cluster, seed_project
from lab.standins import queueing
from lab.standins.kubelet import Kubelet

ROLES = (
    "compute.networkAdmin",
    "compute.securityAdmin",
    "compute.viewer",
    "container.admin",
    "iam.serviceAccountAdmin",
    "iam.serviceAccountUser",
    "resourcemanager.projectIamAdmin",
)


def build(lab: Lab, existing: str = "", multi_networking: bool = True, roles: Sequence[str] = ROLES) -> None:
    if not set(roles) <= permissions.ROLES.keys():
        raise ValueError(f"roles must be among {', '.join(permissions.ROLES)}")
    google = lab.add(Google(lab))
    seed_project(google, roles)
    lab.env |= {"GCP_PROJECT": PROJECT, "GKE_RESERVATION": "a3-reservation", "AUTHORIZED_CIDR": "127.0.0.1/32"}
    addons = lab.add(GkeAddons(lab))
    if existing:
        seed_cluster(google, existing, multi_networking)
    addons.reconcile()
    for standin in (GkeNodes, GkeNetworks, GkeDevicePlugin, Kubelet, ChartRepository):
        lab.add(standin(lab))
    queueing.add(lab)
