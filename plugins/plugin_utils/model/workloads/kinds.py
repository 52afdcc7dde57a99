"""Every kind of workload whose pods are known. A new kind is a row here."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from ..objects import Obj, dig, grouped
from . import builtin, kserve, kserve_llm, ray, trainer
from .admission import admitted
from .template import Rules, Template


@dataclass(frozen=True)
class WorkloadKind:
    templates: Callable[[Obj, list[Obj]], Iterator[Template]]  # from an object, and its runtimes or a runtime's users
    group: str = ""  # empty for a built-in kind, which goes by its name alone
    used_by: str = ""  # set for a runtime, which has no pods of its own: the kind that is laid over it
    namespaced: bool = True
    is_lasting: bool = False  # its pods hold their GPUs for good, while jobs can take turns
    pod_labels: tuple[str, ...] = ()  # `key=value` on its pods, with {} for its name, where we cannot annotate them
    lag: Callable[[Obj], str | None] | None = None  # why a live one is not ready
    refusal: Callable[[Obj], str | None] | None = None  # why its controller makes no pods
    previous: Callable[[Obj, list[Obj]], Iterator[Template]] | None = None  # `templates`, by the previous rules
    refers: Callable[[Obj], list[object] | None] | None = None  # the names that its runtimes may have; None for any
    versions: tuple[str, ...] = ("v1alpha1",)  # in which a runtime is looked for in the cluster
    homes: tuple[str, ...] = ()  # the namespaces in which a runtime is looked for after its user's


_KSERVE, _TRAINER, _RAY = "serving.kserve.io", "trainer.kubeflow.org", "ray.io"
PROVIDERS = {_KSERVE: "KServe", _TRAINER: "Kubeflow Trainer", _RAY: "KubeRay"}
KINDS = {
    "Pod": WorkloadKind(builtin.pod),
    **dict.fromkeys(("Deployment", "StatefulSet", "ReplicaSet"), WorkloadKind(builtin.replicated, is_lasting=True)),
    **dict.fromkeys(("ReplicationController", "DeploymentConfig"), WorkloadKind(builtin.replicated)),
    "DaemonSet": WorkloadKind(builtin.daemon_set),
    "Job": WorkloadKind(builtin.job),
    "CronJob": WorkloadKind(builtin.cron_job),
    "JobSet": WorkloadKind(builtin.job_set),
    "LeaderWorkerSet": WorkloadKind(builtin.leader_worker_set, "leaderworkerset.x-k8s.io"),
    "InferenceService": WorkloadKind(
        kserve.service,
        _KSERVE,
        is_lasting=True,
        pod_labels=("serving.kserve.io/inferenceservice={}",),
        lag=kserve.lag,
        refusal=kserve.refusal,
        previous=partial(kserve.service, rules=Rules.PREVIOUS),
        refers=kserve.runtime_names,
    ),
    "ServingRuntime": WorkloadKind(kserve.runtime, _KSERVE, "InferenceService"),
    "ClusterServingRuntime": WorkloadKind(kserve.runtime, _KSERVE, "InferenceService", namespaced=False),
    "LLMInferenceService": WorkloadKind(
        kserve_llm.service,
        _KSERVE,
        is_lasting=True,
        pod_labels=("app.kubernetes.io/name={}", "app.kubernetes.io/part-of=llminferenceservice"),
        lag=kserve.lag,
        previous=partial(kserve_llm.service, rules=Rules.PREVIOUS),
        refers=kserve_llm.config_names,
    ),
    "LLMInferenceServiceConfig": WorkloadKind(
        kserve_llm.config, _KSERVE, "LLMInferenceService", versions=("v1alpha1", "v1alpha2"), homes=kserve_llm.HOMES
    ),
    "TrainJob": WorkloadKind(
        trainer.train_job, _TRAINER, pod_labels=("jobset.sigs.k8s.io/jobset-name={}",), refers=trainer.runtime_names
    ),
    "TrainingRuntime": WorkloadKind(trainer.runtime, _TRAINER, "TrainJob"),
    "ClusterTrainingRuntime": WorkloadKind(trainer.runtime, _TRAINER, "TrainJob", namespaced=False),
    "RayCluster": WorkloadKind(partial(ray.cluster_at, ("spec",)), _RAY, lag=ray.cluster_lag),
    "RayService": WorkloadKind(
        partial(ray.cluster_at, ("spec", "rayClusterConfig")), _RAY, is_lasting=True, lag=ray.service_lag
    ),
    "RayJob": WorkloadKind(partial(ray.cluster_at, ("spec", "rayClusterSpec")), _RAY),
    "RayCronJob": WorkloadKind(partial(ray.cluster_at, ("spec", "jobTemplate", "rayClusterSpec")), _RAY),
}
_NAMESAKES = {("batch.volcano.sh", "Job"): WorkloadKind(builtin.volcano_job, "batch.volcano.sh")}
_BUILT_IN_GROUPS = ("", "v1", "apps", "batch", "extensions", "apps.openshift.io", "jobset.x-k8s.io")


def kind_of(obj: Obj) -> WorkloadKind | None:
    """Return an object's row. Other projects have kinds of the same names, so a custom kind's group must match.

    A namesake of a built-in kind, such as OpenKruise's StatefulSet, has its row if it has its pod template too.
    """
    row = KINDS.get(obj["kind"])
    group = str(obj.get("apiVersion") or "").partition("/")[0]
    if row is None or row.group:
        return row if row and group in ("", row.group) else None
    is_alike = dig(obj, "spec", "template", "spec", "containers") or dig(obj, "spec", "jobTemplate", "spec", "template")
    return row if group in _BUILT_IN_GROUPS or is_alike else _NAMESAKES.get((group, obj["kind"]))


def is_runtime(obj: Obj) -> bool:
    row = kind_of(obj)
    return bool(row and row.used_by)


def known_templates(objects: list[Obj], beside: Iterable[Obj] = (), rules: Rules = Rules.CURRENT) -> list[Template]:
    """Return the templates of the kinds in the table. What they refer to is looked for among them, and in `beside`."""
    everything = [*objects, *beside]
    runtimes: dict[str, list[Obj]] = {}
    users: dict[str, list[Obj]] = {}
    for obj in everything:
        if row := kind_of(obj):
            (runtimes if row.used_by else users).setdefault(row.used_by or obj["kind"], []).append(obj)
    templates: list[Template] = []
    by_name = {kind: grouped(own, lambda each: str(dig(each, "metadata", "name"))) for kind, own in runtimes.items()}
    for obj in objects:
        if row := kind_of(obj):
            related = users.get(row.used_by) if row.used_by else runtimes.get(obj["kind"])
            if related and row.refers and (names := row.refers(obj)) is not None:
                related = [each for name in names for each in by_name[obj["kind"]].get(str(name), ())]
            read = row.previous if row.previous and rules < Rules.CURRENT else row.templates
            templates += read(obj, related or [])
    return admitted(templates, everything)
