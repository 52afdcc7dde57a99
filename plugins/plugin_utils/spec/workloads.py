"""A workload: an ordinary manifest, and the pool and GPUs that it should have."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..model.findings import Finding
from . import values
from .fields import STATE, Leaf, Named, Section, fault
from .pools import pool_name

if TYPE_CHECKING:
    from .model import Spec

MOST_WORKLOADS = 200


def _definition(value: Any) -> Any:
    if not isinstance(value, dict | list | str):
        raise ValueError("Expected a Kubernetes object, a list of them, or YAML text.")
    return value


WORKLOAD = Section(
    {
        "src": Leaf(values.text, "A YAML or JSON file, relative to where ansible-playbook was started."),
        "definition": Leaf(_definition, "In place of a file: an object, a list of them, or YAML text."),
        "namespace": Leaf(
            values.dns_label,
            "The namespace to deploy in. Default: the manifest's own, else `default`, or the Sandbox's project.",
        ),
        "pool": Leaf(pool_name, "The pool to run on. Default: the only GPU pool."),
        "gpus": Leaf(
            values.integer(1, 1000),
            "The number of GPUs for each GPU container. Default: what the container requests, else 1.",
        ),
        "profile": Leaf(values.lower, "The MIG profile to request, on a pool that offers several."),
        "container": Leaf(
            values.dns_label, "The container that gets GPUs, if the pod has several and none requests a GPU."
        ),
        "state": STATE,
    },
    "One workload.",
    shorthand="src",
)
_DOC = "Manifests to run on the pools, by name. A name alone, with `{}`, leaves a deployed workload as it is."
VARIABLES = (("workloads", Named(WORKLOAD, _DOC, MOST_WORKLOADS, recorded=False)),)


@dataclass(frozen=True)
class Workload:
    name: str
    src: str = ""
    definition: Any = None
    namespace: str = ""
    pool: str = ""
    gpus: int | None = None
    profile: str = ""
    container: str = ""
    state: str = "present"

    @property
    def absent(self) -> bool:
        return self.state == "absent"

    def fault(self, message: str, next_step: str = "") -> Finding:
        return fault(("workloads", self.name), message, next_step)


def all_workloads(spec: "Spec") -> list[Workload]:
    """Return every listed workload, including absent ones."""
    return [Workload(name, **given) for name, given in sorted(spec.section("workloads").items())]
