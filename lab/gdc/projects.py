"""Projects on a shared cluster: a ProjectBinding gives one a namespace there, and pods run in no other.

The namespace comes first, and the project's roles in it a moment later. Two things are the lab's guess: that a
project which is no longer bound loses its namespace, with all that is in it, and that a webhook refuses other pods.
"""

from collections.abc import Collection
from typing import ClassVar

from lab.api import Obj
from lab.cache import Cache
from lab.core import Lab
from lab.gdc import roles
from lab.gdc.management import BINDING, PROJECT
from lab.objects import deleting, dig, name_of, new, selects
from lab.standin import Controller
from lab.webhook import Denied, Hook, Webhook

PLATFORM = "platform"


def _selected(binding: Obj, project: Obj) -> bool:
    """An empty selector matches every project."""
    names = dig(binding, "spec", "selector", "nameSelector", "matchNames")
    labels = dig(binding, "spec", "selector", "labelSelector", "matchLabels", default={})
    return selects(labels, project) and (not names or name_of(project) in names)


class GdcProjects(Controller):
    """`admin_of` holds the projects in which the user is `namespace-admin`."""

    NAME = "gdc-projects"
    DELAYS: ClassVar = {"gdc-project": 0.2, "gdc-project-role": 0.3}

    def __init__(self, lab: Lab, management: Cache, cluster: str, admin_of: Collection[str]) -> None:
        super().__init__(lab)
        self.management = management
        self.admin_of = set(admin_of)
        self._cluster = cluster
        self._attached: set[str] = set()
        hook = Hook("project-namespace.gdc.lab", "", "pods", self._admit, operations=["CREATE"])
        self._webhook = Webhook(self.kube, "gdc-projects", [hook])

    def reconcile(self) -> None:
        self.wake_in(0.1)  # nothing else wakes it for a change on the management API server
        self._webhook.sync(registered=True, listening=True)
        bound = self._bound()
        for project in self._attached - bound.keys():
            if namespace := self.kube.get("v1", "Namespace", project):
                self.kube.delete(namespace)
            self._attached.remove(project)
        for project, binding in bound.items():
            if project in self._attached or self.elapsed("gdc-project", binding):
                self.attach(project, at_once=False)

    def attach(self, project: str, at_once: bool = True) -> None:
        """Give a bound project its namespace, and the user's role in it."""
        self._attached.add(project)
        namespace = self.kube.ensure(new("v1", "Namespace", project), "project-controller")
        if project not in self.admin_of or deleting(namespace):
            return
        if at_once or self.elapsed("gdc-project-role", namespace["metadata"]["uid"]):
            roles.grant_in_project(self.kube, "namespace-admin", project)

    def close(self) -> None:
        self._webhook.close()

    def _bound(self) -> dict[str, str]:
        """Each project that is bound to the cluster, with the UID of a binding that selects it."""
        return {
            name_of(project): binding["metadata"]["uid"]
            for binding in self.management.items(*BINDING, PLATFORM)
            if dig(binding, "spec", "clusterRef", "name") == self._cluster
            for project in self.management.items(*PROJECT, PLATFORM)
            if _selected(binding, project)
        }

    def _admit(self, request: Obj) -> None:
        if request["namespace"] not in self._attached and "system:masters" not in request["userInfo"]["groups"]:
            raise Denied(f'namespace "{request["namespace"]}" does not belong to a project of this shared cluster')
