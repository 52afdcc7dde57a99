"""What a proof pod needs on an air-gapped cluster: an image within reach, and a namespace that admits it."""

from collections.abc import Iterator

from ...core.component import Component
from ...core.proof import SAMPLE_IMAGE
from ...core.world import World
from ...model.compat import override
from ...model.findings import Finding, error
from ...model.kinds import NAMESPACE, NODE
from ...model.labels import PROOF, is_ours
from ...model.objects import annotations_of, dig
from ...model.steps import EDIT, READ, Need, Patch, Step
from . import entries
from .entries import AIR_GAPPED

# Pod Security's `baseline` forbids the SELinux type that a proof pod needs.
_PRIVILEGED = {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "privileged"}}}
_REGISTRY = SAMPLE_IMAGE.partition("/")[0]


def _may_reach_default_image(world: World) -> bool:
    """Return whether a node has passed a proof before, or the Cluster lists NVIDIA's registry among its own."""
    cluster = entries.cluster_of(world) if entries.is_configured(world) else {}
    containerd = dig(cluster, "spec", "nodePoolDefaults", "nodeConfigDefaults", "containerdConfig")
    listed = any(each.get("host") == _REGISTRY for each in dig(containerd, "privateRegistries", default=()))
    return listed or any(PROOF in annotations_of(node) for node in world.nodes.values())


def _has_gpus_to_prove(world: World) -> bool:
    return any(live.size and live.vendor.name == "nvidia" for live in map(world.live, world.spec.selected))


class ProofNamespace(Component):
    name = "gdc_proof_namespace"
    roles = ("verify",)
    requires = frozenset({AIR_GAPPED})
    permissions = (Need(NAMESPACE, EDIT), Need(NODE, READ))

    @override
    def check(self, world: World) -> Iterator[Finding]:
        verify = world.spec.verify
        if verify.image or verify.nodes == "none" or not _has_gpus_to_prove(world) or _may_reach_default_image(world):
            return
        message = f"The proof's default image is on {_REGISTRY}, which air-gapped nodes cannot reach."
        next_step = (
            f"Copy {SAMPLE_IMAGE} to the zone's Harbor, and name the copy here, with pull_secrets if it needs them. "
            f"If {_REGISTRY} is mirrored, name the original."
        )
        yield error("proof-image-needed", "gpuready_verify.image", message, next_step)

    @override
    def steps(self, world: World) -> Iterator[Step]:
        if (home := world.cluster.get(NAMESPACE, world.platform.home)) and is_ours(home):
            yield Patch(NAMESPACE, home, _PRIVILEGED, routine=True)
