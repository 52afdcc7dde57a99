"""ROSA's RBAC permissions operator, which binds the dedicated admins in every customer namespace."""

import re

from lab.api import Obj
from lab.objects import deleting, name_of, new
from lab.standin import Controller

_RBAC = "rbac.authorization.k8s.io"
_PLATFORM = re.compile(r"(kube|openshift|redhat)-.*|openshift|default")
_ROBOTS = "system:serviceaccounts:dedicated-admin"
# ClusterRole, and the group that gets it
_BINDINGS = (
    ("admin", "dedicated-admins"),
    ("admin", _ROBOTS),
    ("alert-routing-edit", "dedicated-admins"),
    ("dedicated-admins-project", "dedicated-admins"),
    ("dedicated-admins-project", _ROBOTS),
)


class DedicatedAdmins(Controller):
    """The bindings have no owner and no label."""

    NAME = "dedicated-admins"

    def reconcile(self) -> None:
        namespaces = self.kube.items("v1", "Namespace")
        self.each(
            [each for each in namespaces if not deleting(each) and not _PLATFORM.fullmatch(name_of(each))], self._bind
        )

    def _bind(self, namespace: Obj) -> None:
        for role, group in _BINDINGS:
            binding = new(f"{_RBAC}/v1", "RoleBinding", f"{role}-{group}", name_of(namespace))
            binding["roleRef"] = {"apiGroup": _RBAC, "kind": "ClusterRole", "name": role}
            binding["subjects"] = [{"apiGroup": _RBAC, "kind": "Group", "name": group}]
            self.kube.ensure(binding, "rbac-permissions-operator")
