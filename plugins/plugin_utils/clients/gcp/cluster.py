"""The API server of a GKE cluster that may not exist yet, or may have been deleted."""

import threading
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ...model.backend import Backend, Change, NotYet
from ...model.compat import override
from ...model.findings import Failure
from ...model.google import GKE_CLUSTER, is_going, state_of
from ...model.objects import Obj, dig
from ...model.secrets import Secrets
from ...model.snapshot import Objects
from ...model.steps import Need, Write
from ..connection import Connection
from ..http import Http
from ..kube import Kube
from .backend import Google

_SERVING = ("RUNNING", "RECONCILING", "DEGRADED")


class _Connection(Connection):
    """A connection that renews Google's token, which lasts an hour, while a run can last longer."""

    def __init__(self, google: Google, cluster: Obj, options: Obj, secrets: Secrets) -> None:
        self._google = google
        endpoint, ca = cluster["spec"]["endpoint"], cluster["status"]["ca"]
        server = {"server": f"https://{endpoint}", "certificate-authority-data": ca}
        kubeconfig = {
            "clusters": [{"name": "gke", "cluster": server}],
            "contexts": [{"name": "gke", "context": {"cluster": "gke"}}],
            "current-context": "gke",
        }
        super().__init__({**options, "kubeconfig": kubeconfig}, secrets, "gpuready_gke")

    @override
    def reload(self) -> None:
        self._google.api.token(self._google.place.cluster, renew=bool(self.host))
        super().reload()

    @override
    def headers(self) -> Any:
        headers = super().headers()
        headers["Authorization"] = f"Bearer {self._google.api.token(self._google.place.cluster)}"
        return headers


class AwaitedCluster(Backend):
    """A backend that reads as empty, and raises NotYet on writes, until GKE serves the cluster."""

    def __init__(self, google: Google, options: Obj, secrets: Secrets) -> None:
        super().__init__(Objects(complete=True))
        self._google, self._options, self._secrets = google, options, secrets
        self._kube: Kube | None = None
        self._follow_google()

    @property
    def http(self) -> Http | None:
        return self._kube.http if self._kube else None

    @override
    def write(self, write: Write, dry_run: bool) -> Change | None:
        if self._kube is None:
            raise NotYet("the cluster is not there yet")
        return self._kube.write(write, dry_run)

    @override
    def denied(self, needs: Iterable[Need]) -> list[Need]:
        return self._kube.denied(needs) if self._kube else []

    @override
    def user(self) -> str:
        return self._google.user()

    @override
    def watch(self, changed: threading.Event) -> None:
        if self._kube:
            self._kube.watch(changed)

    @override
    def refresh(self) -> None:
        self._follow_google()
        if self._kube:
            self._kube.refresh()

    @override
    def close(self) -> None:
        if self._kube:
            self._kube.close()

    def _follow_google(self) -> None:
        cluster = self._google.snapshot.get(GKE_CLUSTER, self._google.place.name)
        if cluster is None or state_of(cluster) not in _SERVING or is_going(cluster):
            self.close()
            self._kube, self.address, self.snapshot = None, "", Objects(complete=True)
        elif self._kube is None:
            self._kube = Kube(_Connection(self._google, cluster, self._options, self._secrets))
            self.address, self.snapshot = self._kube.address, self._kube.snapshot
            self._reach(self._kube, cluster)

    def _reach(self, kube: Kube, cluster: Obj) -> None:
        """Check that the API server answers, and explain authorized networks if it does not.

        A run that is locked out cannot authorize itself, because it needs the record, which is in the cluster.
        """
        try:
            kube.user()
        except Failure as failure:
            place, guard = self._google.place, dig(cluster, "spec", "masterAuthorizedNetworksConfig", default={})
            if failure.findings[0].id != "unreachable" or not guard.get("enabled"):
                raise
            admitted = ",".join(block["cidrBlock"] for block in guard.get("cidrBlocks", ()))
            next_step = (
                "If this machine's address is not authorized, add it to gpuready_gke.authorized_cidrs and run `gcloud "
                f"container clusters update {place.name} --location {place.location} --project {place.project} "
                f"--enable-master-authorized-networks --master-authorized-networks {admitted},ADDRESS/32`."
            )
            raise Failure(replace(failure.findings[0], next_step=next_step)) from failure
