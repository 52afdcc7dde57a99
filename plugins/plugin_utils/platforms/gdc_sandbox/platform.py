"""The GDC Sandbox: four GPUs, one namespace, and no rights outside it."""

from collections.abc import Callable, Iterator

from ...core.platform import Platform
from ...core.recovery.draft import Draft
from ...core.vendor import Vendor
from ...core.world import LivePool, World
from ...model.backend import Backend
from ...model.compat import override
from ...model.findings import Failure, Finding, Unknown, error
from ...model.kinds import CONFIG_MAP, NAMESPACE, NODE, POD
from ...model.objects import Obj
from ...model.secrets import Secrets
from ...model.snapshot import Snapshot
from ...spec.model import Spec
from ...spec.pools import Pool
from ...vendors.nvidia.base import Nvidia
from ..gdc.gpus import unconfined
from ..gdc.platform import ignored
from . import project
from .project import POOL_NAME, PROJECT, ROLE, SANDBOX

THE_POOL = Pool.of(POOL_NAME, {})


class SandboxNvidia(Nvidia):
    @override
    def resource_name(self, live: LivePool, profile: str = "") -> str:
        if profile:
            raise ValueError(f"The Sandbox has whole GPUs only, so it has no {profile}.")
        return project.resource(live.world)


class Sandbox(Platform):
    name = "gdc_sandbox"
    traits = frozenset({SANDBOX})
    home = PROJECT
    pod_extras = staticmethod(unconfined)

    @override
    def claims(self, spec: Spec) -> bool:
        return "sandbox" in spec.settings

    @override
    def detects(self, cluster: Snapshot) -> bool:
        if cluster.knows(NAMESPACE, name=PROJECT):
            return cluster.get(NAMESPACE, PROJECT) is not None
        confined = bool(cluster.address) and not cluster.knows(NODE)
        return cluster.knows(POD, PROJECT) and (confined or bool(cluster.find(POD, PROJECT)))

    @override
    def export(self, draft: Draft) -> None:
        draft.add_place("sandbox", "gpu")

    @override
    def connect(self, api: str, spec: Spec, secrets: Secrets, other: Callable[[str], Backend]) -> Backend:
        backend = super().connect(api, spec, secrets, other)
        try:
            backend.snapshot.find(POD, PROJECT)
            backend.snapshot.find(CONFIG_MAP, PROJECT)
        except Unknown as gap:
            message = f"This user may not list pods and ConfigMaps in {PROJECT}, which takes the role {ROLE}."
            next_step = (
                "Use the kubeconfig of org-1-infra, and have the platform admin list you in gpuready_sandbox.users."
            )
            said = gap.findings[0].evidence
            raise Failure(error("forbidden", f"user {backend.user()}", message, next_step, said)) from gap
        return backend

    @override
    def identity(self, world: World) -> tuple[str, ...]:
        """Return the API host with its port, without it, and as the kubeconfig's URL."""
        url = world.cluster.address
        host = url.partition("://")[2] or PROJECT
        return host, host.rpartition(":")[0] or host, url

    @override
    def check(self, world: World) -> Iterator[Finding]:
        yield from ignored(world)
        for pool in world.spec.all_pools:
            yield pool.fault("", "The Sandbox has its four GPUs already, and no pools.", "Remove it for this host.")
        cluster = world.cluster
        if cluster.address and cluster.knows(NAMESPACE, name=PROJECT) and not cluster.get(NAMESPACE, PROJECT):
            message = f"This cluster has no {PROJECT}, so it is not a Sandbox with GPUs."
            yield error("wrong-platform", "gpuready_platform", message, "Use the kubeconfig of org-1-infra.")

    @override
    def vendor(self, name: str) -> Vendor:
        return SandboxNvidia()

    @override
    def nodes(self, world: World, pool: Pool) -> list[Obj]:
        return []

    @override
    def exists(self, world: World, pool: Pool) -> bool:
        return False

    @override
    def workload_pools(self, world: World) -> tuple[Pool, ...]:
        return (THE_POOL,)

    @override
    def workload_template(self, live: LivePool, template: Obj) -> Obj:
        return {**template, "spec": self.pod_extras(template["spec"])}
