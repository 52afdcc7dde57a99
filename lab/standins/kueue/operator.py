"""Red Hat's Kueue operator: given cert-manager and a `Kueue` named `cluster`, it installs Kueue's CRDs and controller.

That Kueue manages only namespaces labelled `kueue.openshift.io/managed=true`.
"""

import json
from typing import ClassVar

from lab import crds
from lab.api import Obj
from lab.installed import conditions, image_of
from lab.objects import deleting, dig, new, running_deployment, set_finalizer, workload
from lab.standin import Controller
from lab.standins.kueue.kinds import OLD, kueue_crds

OPERATOR = "openshift-kueue-operator"
_MANAGER = "kueue-controller-manager"
_FINALIZER = "kueue.openshift.io/finalizer"
_FRAMEWORKS = {"BatchJob": "batch/job", "JobSet": "jobset.x-k8s.io/jobset"}


class KueueOperator(Controller):
    NAME = "kueue-operator"
    FAULTS: ClassVar = {OLD: "Kueue is installed with v1beta1 alone, as by Red Hat's operator 1.0"}

    def reconcile(self) -> None:
        operator = running_deployment(self.kube, OPERATOR)
        kueue = operator and self.kube.get("kueue.openshift.io/v1", "Kueue", "cluster")
        if not operator or not kueue:
            return
        if not self.kube.get(*crds.CRD, "issuers.cert-manager.io"):
            waiting = conditions(
                kueue,
                Degraded=(True, "MissingDependency", "please make sure that cert-manager is installed on your cluster"),
                Available=(False, "MissingDependency", "cert-manager is required but not installed"),
                Progressing=(False, "MissingDependency", "waiting for cert-manager to be installed"),
            )
            self.kube.set_status(kueue, {"conditions": waiting})
        elif deleting(kueue):
            for made in (("apps/v1", "Deployment", _MANAGER), ("v1", "ConfigMap", "kueue-manager-config")):
                if found := self.kube.get(*made, operator["metadata"]["namespace"]):
                    self.kube.delete(found)
            set_finalizer(self.kube, kueue, _FINALIZER, False)
        else:
            self._deploy(set_finalizer(self.kube, kueue, _FINALIZER, True), operator)

    def _deploy(self, kueue: Obj, operator: Obj) -> None:
        namespace, version = operator["metadata"]["namespace"], image_of(operator)[1]
        frameworks = dig(kueue, "spec", "config", "integrations", "frameworks", default=[])
        if not self.kube.get("apps/v1", "Deployment", _MANAGER, namespace):
            crds.install(self.kube.api, kueue_crds(old=self.fault(OLD) or version.startswith("v1.0.")))
        config = {
            "integrations": {"frameworks": [_FRAMEWORKS.get(name, name.lower()) for name in frameworks]},
            "managedJobsNamespaceSelector": {"matchLabels": {"kueue.openshift.io/managed": "true"}},
        }
        data = {"controller_manager_config.yaml": json.dumps(config)}
        self.kube.patch(self.kube.ensure(new("v1", "ConfigMap", "kueue-manager-config", namespace)), {"data": data})
        pod = {"containers": [{"name": "manager", "image": f"registry.redhat.io/kueue/kueue-rhel9:{version}"}]}
        labels = {"app.kubernetes.io/name": "kueue", "control-plane": "controller-manager"}
        manager = self.kube.ensure(workload("Deployment", _MANAGER, namespace, pod, labels))
        ready = dig(manager, "status", "readyReplicas", default=0)
        states = {
            "Available": (False, "NotEnoughReplicas", "0/1 replicas are ready"),
            "Progressing": (True, "Reconciling", "Deployment is reconciling"),
            "Degraded": (True, "UnavailableReplicas", "1 replicas unavailable"),
            "CertManagerAvailable": (True, "CertManagerInstalled", "cert-manager is installed"),
        }
        if ready:
            states["Available"] = (True, "AllReplicasReady", f"All {ready} replicas are ready")
            states["Progressing"] = (False, "AsExpected", "Deployment is up to date")
            states["Degraded"] = (False, "AsExpected", "")
        if "JobSet" in frameworks and not self.kube.get(*crds.CRD, "jobsets.jobset.x-k8s.io"):
            states["Degraded"] = (True, "MissingDependencies", "Please install the following on your cluster: JobSet")
        self.kube.set_status(kueue, {"conditions": conditions(kueue, **states), "readyReplicas": ready})
