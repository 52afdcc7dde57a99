"""cert-manager. It runs while a Deployment of its controller's image is available.

Self-signed and CA Issuers turn Ready, and each Certificate of a ready Issuer gets its Secret.
"""

from collections.abc import Sequence
from typing import ClassVar

from lab.api import Obj
from lab.crds import Crd
from lab.installed import Installed, conditions
from lab.objects import is_true, new, running_deployment, workload
from lab.standin import Controller
from lab.tls import self_signed
from lab.webhook import Hook

VERSION = "cert-manager.io/v1"
CRDS = [
    Crd("cert-manager.io", "Certificate", "certificates", spec={"required": ["issuerRef", "secretName"]}),
    Crd("cert-manager.io", "Issuer", "issuers"),
    Crd("cert-manager.io", "ClusterIssuer", "clusterissuers", "Cluster"),
]
OPERATOR = "cert-manager-operator-controller-manager"


class CertManager(Installed):
    NAME = "cert-manager"
    IMAGES = ("cert-manager-controller", "jetstack-cert-manager-rhel9")
    FAULTS: ClassVar = {"cert-manager-webhook-down": "cert-manager is Available, but its webhook refuses connections"}
    DELAYS: ClassVar = {"cert-manager-webhook": 0.0}

    def hooks(self, deployment: Obj) -> Sequence[Hook]:
        return [Hook("webhook.cert-manager.io", "cert-manager.io", "*")]

    def control(self, deployment: Obj) -> None:
        for issuer in self.kube.items(VERSION, "Issuer") + self.kube.items(VERSION, "ClusterIssuer"):
            if issuer["spec"].keys() & {"selfSigned", "ca"}:
                self.kube.set_status(issuer, {"conditions": conditions(issuer, Ready=(True, "IsReady", ""))})
        for certificate in self.kube.items(VERSION, "Certificate"):
            self.kube.set_status(certificate, {"conditions": conditions(certificate, Ready=self._issue(certificate))})

    def _issue(self, certificate: Obj) -> tuple[bool, str, str]:
        namespace, spec = certificate["metadata"]["namespace"], certificate["spec"]
        kind = spec["issuerRef"].get("kind", "Issuer")
        issuer = self.kube.get(VERSION, kind, spec["issuerRef"]["name"], namespace if kind == "Issuer" else "")
        if not issuer or not is_true(issuer, "Ready"):
            return False, "DoesNotExist", "Issuing certificate as Secret does not exist"
        if not self.kube.get("v1", "Secret", spec["secretName"], namespace):
            public, private = (pem.decode() for pem in self_signed())
            data = {"tls.crt": public, "ca.crt": public, "tls.key": private}
            self.kube.create(
                new("v1", "Secret", spec["secretName"], namespace, type="kubernetes.io/tls", stringData=data)
            )
        return True, "Ready", "Certificate is up to date and has not expired"


class CertManagerOperator(Controller):
    """Red Hat's operator deploys cert-manager unasked, and leaves it behind when it is removed."""

    NAME = "cert-manager-operator"

    def reconcile(self) -> None:
        if running_deployment(self.kube, OPERATOR):
            self.kube.ensure(new("v1", "Namespace", "cert-manager"))
            image = "registry.redhat.io/cert-manager/jetstack-cert-manager-rhel9:v1.18.2"
            for name in ("cert-manager", "cert-manager-cainjector", "cert-manager-webhook"):
                pod = {"containers": [{"name": name, "image": image}]}
                labels = {"app.kubernetes.io/name": name.removeprefix("cert-manager-")}
                self.kube.ensure(workload("Deployment", name, "cert-manager", pod, labels))
