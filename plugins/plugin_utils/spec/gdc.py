"""The variables for Google Distributed Cloud."""

from typing import Any

from . import values
from .connection import connection
from .fields import Leaf, Section

SHARED_CLUSTERS = "platform"  # the namespace of every cluster that is not one project's own
SANDBOX_GPUS = {"A100": "NVIDIA_A100_SXM4_80GB", "H100": "NVIDIA_H100_80GB_HBM3"}


def _sandbox_gpu(value: Any) -> str:
    """Return the Sandbox GPU that a value names: `h100`, `H100-80GB` and the product string all mean H100."""
    named = [gpu for gpu in SANDBOX_GPUS if gpu in values.text(value).upper()]
    return named[0] if len(named) == 1 else values.one_of(*SANDBOX_GPUS)(value)


_GDC = Section(
    {
        "cluster": Leaf(values.dns_name, "The name of the cluster's Cluster resource."),
        "namespace": Leaf(values.dns_label, "That resource's namespace. Default: platform, as for a shared cluster."),
        "project": Leaf(
            values.dns_label,
            "On a shared cluster: the project that holds the record and the proof pods. Without it they are in the "
            "namespace gpuready, which Google's predefined roles cannot create.",
        ),
        "management": connection("How to reach the zone's management API server."),
    },
    "A GDC air-gapped cluster. `gpuready_connection` reaches the cluster itself.",
    recorded=False,
)
_SANDBOX = Section(
    {
        "gpu": Leaf(_sandbox_gpu, "The Sandbox's GPU model: A100 or H100. Needed only where it cannot be discovered."),
        "users": Leaf(
            values.list_of(values.matching(r"\S{1,253}", "a user's name")),
            "The users who get the role sandbox-gpu-admin. Replaces the previous list; `[]` revokes the role from all.",
        ),
    },
    "The GDC Sandbox.",
    recorded=False,
)
VARIABLES = (("gdc", _GDC), ("sandbox", _SANDBOX))
