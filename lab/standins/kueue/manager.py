"""Kueue's controller manager: its webhooks, and the loops that keep Workloads and queues up to date."""

import functools
from collections.abc import Sequence
from typing import ClassVar

import yaml

from lab.api import Obj
from lab.crds import CRD
from lab.installed import Installed, conditions
from lab.objects import deleting, is_true, labels_of, owned_by, owner_of, set_finalizer, warn
from lab.standins.kueue import queues, rules
from lab.standins.kueue.admission import Pending, Scheduler, admission_of
from lab.standins.kueue.jobs import KINDS, QUEUE, Job
from lab.standins.kueue.kinds import GROUP, IN_USE
from lab.standins.kueue.pods import selects
from lab.webhook import Hook

_parsed = functools.cache(yaml.safe_load)


class Kueue(Installed):
    NAME = "kueue"
    IMAGES = ("kueue", "kueue-rhel9")
    FAULTS: ClassVar = {"kueue-webhook-down": "Kueue is Available, but its webhooks refuse connections"}
    DELAYS: ClassVar = {"kueue-webhook": 1.0, "kueue-workload": 0.5}

    def hooks(self, deployment: Obj) -> Sequence[Hook]:
        config = self._config(deployment)
        frameworks = config.get("integrations", {}).get("frameworks", [])
        chosen = config.get("managedJobsNamespaceSelector")
        hooks = [
            Hook("mclusterqueue.kb.io", GROUP, "clusterqueues", rules.add_finalizer, True, ["CREATE"]),
            Hook("vclusterqueue.kb.io", GROUP, "clusterqueues", rules.validate_cluster_queue),
            Hook("mresourceflavor.kb.io", GROUP, "resourceflavors", rules.add_finalizer, True, ["CREATE"]),
            Hook("vresourceflavor.kb.io", GROUP, "resourceflavors", rules.validate_flavor),
            Hook("vcohort.kb.io", GROUP, "cohorts"),
            Hook("vworkload.kb.io", GROUP, "workloads"),
        ]
        for framework, group, kind, selector in (
            ("batch/job", "batch", "job", chosen or {}),
            ("jobset.x-k8s.io/jobset", "jobset.x-k8s.io", "jobset", chosen or {}),
            ("pod", "", "pod", self._managed(deployment)),
            ("deployment", "apps", "deployment", self._managed(deployment)),
            ("statefulset", "apps", "statefulset", self._managed(deployment)),
        ):
            if framework in frameworks:
                operations = ["CREATE", "UPDATE"] if group == "apps" else ["CREATE"]
                hooks += [
                    Hook(f"m{kind}.kb.io", group, f"{kind}s", self._default, True, operations, selector),
                    Hook(f"v{kind}.kb.io", group, f"{kind}s", rules.validate_job, namespace_selector=selector),
                ]
        return hooks

    def control(self, deployment: Obj) -> None:
        config, version = self._config(deployment), self._version()
        self.each(self.kube.items(version, "Workload"), self._release)
        self.collect(self.kube.items(version, "Workload"), *KINDS)
        self.each(filter(admission_of, self.kube.items(version, "Workload")), self._drain)
        scheduler = Scheduler(self.kube, version, config.get("resources", {}).get("excludeResourcePrefixes", []))
        self._schedule(scheduler, version)
        managed = {
            namespace["metadata"]["name"]
            for namespace in self.kube.items("v1", "Namespace")
            if selects(self._managed(deployment), namespace["metadata"]["labels"])
        }
        jobs = [
            job
            for kind in KINDS.values()
            if kind.FRAMEWORK in config.get("integrations", {}).get("frameworks", [])
            for job in self.kube.items(kind.VERSION, kind.KIND)
            if QUEUE in labels_of(job) and owner_of(job).get("kind") not in KINDS
            if job["metadata"]["namespace"] in managed and not deleting(job)
        ]
        self.each(jobs, lambda job: self._follow(KINDS[job["kind"]], job, scheduler, version))
        queues.report(self.kube, scheduler, version)

    def _config(self, deployment: Obj) -> Obj:
        name = deployment["metadata"]["name"].removesuffix("controller-manager") + "manager-config"
        found = self.kube.get("v1", "ConfigMap", name, deployment["metadata"]["namespace"])
        return _parsed(found["data"]["controller_manager_config.yaml"]) if found else {}

    def _managed(self, deployment: Obj) -> Obj:
        system = ["kube-system", deployment["metadata"]["namespace"]]
        others = {"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": system}]}
        return self._config(deployment).get("managedJobsNamespaceSelector", others)

    def _version(self) -> str:
        crd = self.kube.get(*CRD, f"clusterqueues.{GROUP}")
        return f"{GROUP}/{max(v['name'] for v in crd['spec']['versions'] if v['served']) if crd else 'v1beta2'}"

    def _default(self, request: Obj) -> None:
        """Give a new job its namespace's default queue, and hold it if it has a queue."""
        job = request["object"]
        if owner_of(job).get("kind") in KINDS:
            return
        if self.kube.get(self._version(), "LocalQueue", "default", request["namespace"]):
            job["metadata"].setdefault("labels", {}).setdefault(QUEUE, "default")
        queue = job["metadata"].get("labels", {}).get(QUEUE)
        if queue and job["kind"] in KINDS:
            KINDS[job["kind"]].suspend(job)
        elif queue:
            job["spec"]["template"]["metadata"].setdefault("labels", {})[QUEUE] = queue

    def _follow(self, kind: Job, job: Obj, scheduler: Scheduler, version: str) -> None:
        """Make a job's Workload, start the job once that is admitted, and release its quota when it ends."""
        meta = job["metadata"]
        name = f"{kind.KIND.lower()}-{meta['name']}-{meta['uid'][:5]}"
        workload = self.kube.get(version, "Workload", name, meta["namespace"])
        outcome = kind.outcome(job)
        if workload and outcome:
            finished = conditions(workload, Finished=(True, outcome, "Job finished"))
            self.kube.set_status(workload, {"conditions": finished})
        elif not workload and not outcome and self.elapsed("kueue-workload", meta["uid"]):
            rank = self.kube.get(version, "WorkloadPriorityClass", meta["labels"].get(f"{GROUP}/priority-class", ""))
            labels = {f"{GROUP}/job-uid": meta["uid"]}
            self.kube.create(
                {
                    "apiVersion": version,
                    "kind": "Workload",
                    "metadata": {
                        "name": name,
                        "namespace": meta["namespace"],
                        "labels": labels,
                        "ownerReferences": owned_by(job),
                        "finalizers": [IN_USE],
                    },
                    "spec": {
                        "queueName": meta["labels"][QUEUE],
                        "podSets": kind.pod_sets(job),
                        "priority": rank["value"] if rank else 0,
                    },
                },
                "kueue",
            )
        elif workload and (admission := admission_of(workload)) and kind.is_suspended(job):
            placements = list(map(scheduler.placement, kind.pod_sets(job), admission["podSetAssignments"]))
            self.kube.patch(job, {"spec": kind.started(job, placements)}, manager="kueue")
        elif workload and is_true(workload, "Evicted") and not kind.is_suspended(job):
            kind.stop(self.kube, job)

    def _release(self, workload: Obj) -> None:
        """Take the finalizer off a Workload that has ended, or whose job is gone or going."""
        owner = owner_of(workload)
        job = owner and self.kube.get(
            owner["apiVersion"], owner["kind"], owner["name"], workload["metadata"]["namespace"]
        )
        if not job or job["metadata"]["uid"] != owner["uid"] or deleting(job) or is_true(workload, "Finished"):
            set_finalizer(self.kube, workload, IN_USE, False)

    def _drain(self, workload: Obj) -> None:
        """Evict an admitted Workload if one of its queues is set to HoldAndDrain."""
        parent = self.kube.get(workload["apiVersion"], "ClusterQueue", admission_of(workload)["clusterQueue"])
        for queue in (queues.local_queue_of(self.kube, workload), parent):
            if queue and queues.stop_policy(queue) == "HoldAndDrain":
                why = f"{queue['kind']}Stopped", f"The {queue['kind']} is stopped"
                evicted = conditions(
                    workload,
                    QuotaReserved=(False, "Pending", why[1]),
                    Evicted=(True, *why),
                    Admitted=(False, "NoReservation", "The workload has no reservation"),
                )
                self.kube.set_status(workload, {"admission": None, "conditions": evicted})
                return

    def _schedule(self, scheduler: Scheduler, version: str) -> None:
        blocked = set()
        for workload in queues.waiting(self.kube, version):
            local = queues.local_queue_of(self.kube, workload)
            name = local["spec"]["clusterQueue"] if local else ""
            queue = scheduler.queues.get(name)
            if not local or queues.stop_policy(local) != "None":
                state = "is inactive" if local else "doesn't exist"
                self._refuse(workload, "Inadmissible", f"LocalQueue {workload['spec'].get('queueName')} {state}")
            elif not queue or not scheduler.activity(queue)[0]:
                state = "is inactive" if queue else "doesn't exist"
                self._refuse(workload, "Inadmissible", f"ClusterQueue {name} {state}")
            elif name not in blocked:
                try:
                    self._reserve(workload, scheduler.admit(workload, queue), scheduler)
                except Pending as why:
                    self._refuse(workload, "Pending", str(why))
                    warn(self.kube, workload, "Pending", str(why), "kueue-admission")
                    if queue["spec"].get("queueingStrategy") == "StrictFIFO":
                        blocked.add(name)

    def _refuse(self, workload: Obj, reason: str, message: str) -> None:
        self.kube.set_status(workload, {"conditions": conditions(workload, QuotaReserved=(False, reason, message))})

    def _reserve(self, workload: Obj, admission: Obj, scheduler: Scheduler) -> None:
        queue = admission["clusterQueue"]
        admitted = conditions(
            workload,
            QuotaReserved=(True, "QuotaReserved", f"Quota reserved in ClusterQueue {queue}"),
            Admitted=(True, "Admitted", "The workload is admitted"),
        )
        if is_true(workload, "Evicted"):
            admitted = conditions({"status": {"conditions": admitted}}, Evicted=(False, "QuotaReserved", "Requeued"))
        self.kube.set_status(workload, {"admission": admission, "conditions": admitted})
        scheduler.charge(admission)
