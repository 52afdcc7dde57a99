"""Grants the Sandbox's role to the listed users."""

from collections.abc import Iterator

from ...core.component import Component
from ...core.world import World
from ...model.compat import override
from ...model.findings import warning
from ...model.kinds import Kind
from ...model.labels import is_ours, ours
from ...model.objects import Obj
from ...model.steps import Apply, Delete, Step
from .project import PROJECT, ROLE, SANDBOX

_RBAC = "rbac.authorization.k8s.io"
ROLE_BINDING = Kind(f"{_RBAC}/v1", "RoleBinding", "rolebindings")
NAME = f"gpuready-{ROLE}"


def _binding(name: str, users: list[str]) -> Obj:
    subjects = [{"apiGroup": _RBAC, "kind": "User", "name": user} for user in sorted(users)]
    role = {"apiGroup": _RBAC, "kind": "Role", "name": ROLE}
    return ROLE_BINDING.new(name, PROJECT, ours(), roleRef=role, subjects=subjects)


def _may_grant(world: World) -> bool:
    if not world.cluster.knows(ROLE_BINDING, PROJECT):
        return False
    return not (world.cluster.address and world.cluster.refusal(ROLE_BINDING, _binding(f"{NAME}-probe", ["probe"])))


class Access(Component):
    """Grants the role. Declares no RBAC rules, so that the admin and the listed users can share one inventory."""

    name = "sandbox_access"
    roles = ("gdc_sandbox",)
    requires = frozenset({SANDBOX})

    @override
    def wanted(self, world: World) -> bool:
        return "users" in world.spec.section("sandbox") or world.run.mode.removes_all

    @override
    def steps(self, world: World) -> Iterator[Step]:
        users = world.spec.section("sandbox").get("users")
        if not users:
            yield from self.removal(world) if users is not None else ()
        elif world.run.mode.writes_files or _may_grant(world):
            yield Apply(ROLE_BINDING, _binding(NAME, users))
        else:
            message = f"This user may not grant {ROLE}, so the list was left alone."
            yield warning("users-not-granted", "gpuready_sandbox.users", message, "Run once as the platform admin.")

    @override
    def removal(self, world: World) -> Iterator[Step]:
        if _may_grant(world) and (live := world.cluster.get(ROLE_BINDING, NAME, PROJECT)) and is_ours(live):
            yield Delete(ROLE_BINDING, live)
