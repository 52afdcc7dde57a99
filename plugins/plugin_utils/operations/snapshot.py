"""`snapshot`: save what `diagnose` and `render` read, in a form that can be handed to somebody else."""

import json
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from ..clients.files import write_file
from ..clients.saved import MARK, STAMP, STAMP_FORMAT
from ..engine.session import Session
from ..health.compute.credential_requests import CREDENTIALS_REQUEST
from ..health.compute.node_claims import NOMINATED, claim_warnings
from ..health.context.operand_facts import is_installer
from ..health.devices.sharing import plugin_config, unnamed_sharing
from ..health.edge.rare_controllers import RARE_CONTROLLERS, refused_controllers
from ..health.edge.signs import dependency_of
from ..health.edge.workloads import resource_events
from ..health.evidence.containers import RESTART_EVENTS
from ..health.evidence.controller_logs import quoted_pods
from ..health.installs.catalogs import is_olms, unpack_events
from ..health.installs.network_policies import NETWORK_POLICY, is_catalog_end
from ..health.installs.olm import GPU_PACKAGES
from ..health.labelling.feature_rules import NODE_FEATURE
from ..health.operands.creation import CONTROLLERS, asks_for_gpus
from ..health.parts import any_part, part_named, part_of, policy_of, stack_pods, supporter_of
from ..health.queueing.admissions import CLUSTER_QUEUE, FLAVOR, LOCAL_QUEUE, WORKLOAD, kueue_config, kueue_objects
from ..health.queueing.queues import LIMIT_RANGE, uncovered_token
from ..health.view import View
from ..health.workloads.pending import SCALING_EVENTS, launch_failures
from ..health.workloads.unstarted import refusal_events
from ..model import kinds
from ..model.budgets import DISRUPTION_BUDGET
from ..model.findings import Failure, error, info
from ..model.kinds import CLUSTER, CONFIG_MAP, EVENT, POD, Kind
from ..model.labels import OURS
from ..model.objects import Obj, dig, name_of, namespace_of, ref
from ..model.pods import gpu_requests, is_ready
from ..model.scrubbing import for_sharing
from ..model.text import counted, some
from ..spec.fields import fault
from .base import Operation
from .diagnose import examine, forbidden_kinds, unavailable_apis

_WHOLE = (
    *(kinds.NODE, kinds.NAMESPACE, kinds.RESOURCE_QUOTA, kinds.INFRASTRUCTURE, kinds.CLUSTER_VERSION),
    *(kinds.MACHINE_SET, kinds.MACHINE, kinds.MACHINE_AUTOSCALER, kinds.CLUSTER_AUTOSCALER),
    *(kinds.CATALOG_SOURCE, kinds.OPERATOR_GROUP, kinds.SUBSCRIPTION),
    *(kinds.NFD, kinds.CLUSTER_POLICY, kinds.NVIDIA_DRIVER, kinds.GPU_CLUSTER),
)
# Of these kinds, only the objects that were read to explain a finding are saved.
_AS_READ = (NODE_FEATURE, LIMIT_RANGE, CREDENTIALS_REQUEST, NETWORK_POLICY)


def _is_users(obj: Obj) -> bool:
    controllers = (*RARE_CONTROLLERS, *(kind.name for kind in CONTROLLERS.values()))
    return obj["kind"] in ("Pod", "Workload", *controllers) and not part_of(obj)


def _is_failing_add_on(pod: Obj) -> bool:
    return not is_ready(pod) and bool(dependency_of(pod))


def _config_maps(view: View) -> Iterator[Obj | None]:
    policy = view.once(policy_of)
    yield from (*view.seen(CONFIG_MAP, labels=OURS), view.once(plugin_config), view.once(kueue_config))
    yield from unnamed_sharing(view)
    if name := dig(policy, "spec", "migManager", "config", "name"):
        yield view.one(CONFIG_MAP, name, dig(policy, "status", "namespace", default="-"))


def _as_read(view: View, kind: Kind) -> list[Obj]:
    return [obj for (listed, *_), found in view.found.items() if listed == kind for obj in found]


def _chosen(view: View) -> dict[Kind, list[Obj]]:
    """Return the objects to save, by kind. Users' own objects are included only if they request GPUs."""
    chosen = {kind: view.seen(kind) for kind in (*_WHOLE, *view.kinds) if kind not in _AS_READ}
    chosen |= {kind: _as_read(view, kind) for kind in _AS_READ}
    chosen |= {kind: kueue_objects(view, kind) for kind in (CLUSTER_QUEUE, FLAVOR, LOCAL_QUEUE, WORKLOAD)}
    chosen[WORKLOAD] = [
        each
        for each in chosen[WORKLOAD]
        if any(gpu_requests(dig(s, "template", "spec", default={})) for s in dig(each, "spec", "podSets", default=()))
        or uncovered_token(each)
    ]
    of_stack = (any_part, is_olms, is_catalog_end, is_installer, _is_failing_add_on)
    chosen[POD] = [pod for pod in view.seen(POD) if gpu_requests(pod["spec"]) or any(test(pod) for test in of_stack)]
    quoted = quoted_pods(view) - {(namespace_of(pod), name_of(pod)) for pod in chosen[POD]}  # for their logs
    chosen[POD] += (pod for pod in view.seen(POD) if (namespace_of(pod), name_of(pod)) in quoted)
    for kind in CONTROLLERS.values():
        chosen[kind] = [
            each for each in view.seen(kind) if any_part(each) or dependency_of(each) or asks_for_gpus(each)
        ]
    for obj, _ in view.once(refused_controllers):
        chosen.setdefault(RARE_CONTROLLERS[obj["kind"]], []).append(obj)
    names = {(namespace_of(obj), name_of(obj)) for objects in chosen.values() for obj in objects}
    chosen[EVENT] = [
        event
        for (kind, namespace, name), events in view.warnings.items()
        if (namespace, name.rpartition("-")[0] if kind == "ReplicaSet" else name) in names
        or ("", name) in names
        or part_named(name)
        for event in events
    ]
    for read in (unpack_events, launch_failures, claim_warnings, refusal_events, resource_events):
        chosen[EVENT] += read(view)
    unready = (pod for _, pod in view.once(stack_pods) if not is_ready(pod))
    chosen[EVENT] += (
        each for pod in unready for each in view.events(pod, *RESTART_EVENTS) if each.get("type") == "Normal"
    )
    waiting = (pod for pod in chosen[POD] if not dig(pod, "spec", "nodeName"))
    chosen[EVENT] += (
        each for pod in waiting for each in view.events(pod, *SCALING_EVENTS, NOMINATED) if each.get("type") == "Normal"
    )
    chosen[EVENT] = list({ref(each): each for each in chosen[EVENT]}.values())
    wanted = {*GPU_PACKAGES, "openshift-cert-manager-operator"}
    chosen[kinds.PACKAGE_MANIFEST] = [each for each in view.seen(kinds.PACKAGE_MANIFEST) if name_of(each) in wanted]
    chosen[kinds.CSV] = view.seen(kinds.CSV, labels={"olm.copiedFrom": None})
    chosen[kinds.INSTALL_PLAN] = view.seen(kinds.INSTALL_PLAN)
    chosen[kinds.IMAGE_STREAM] = list(filter(None, [view.one(kinds.IMAGE_STREAM, "driver-toolkit", "openshift")]))
    with_gpu_pods = {namespace_of(pod) for pod, _ in view.gpu_pods}
    chosen[DISRUPTION_BUDGET] = [each for each in view.seen(DISRUPTION_BUDGET) if namespace_of(each) in with_gpu_pods]
    chosen[CONFIG_MAP] = list(filter(None, _config_maps(view)))
    return {kind: objects for kind, objects in chosen.items() if not kind.api_version.endswith("k8s.io/v1beta1")}


def _list_file(kind: Kind, objects: list[Obj], whole: bool) -> str:
    """Return a list as JSON, with one object a line for grep. JSON parses quickly, and truncation is detectable."""
    head = {"apiVersion": kind.api_version if whole else "v1", "kind": f"{kind.name}List" if whole else "List"}
    return json.dumps(head)[:-1] + ', "items": [\n' + ",\n".join(map(json.dumps, objects)) + "\n]}\n"


def _files(session: Session, views: dict[str, View]) -> dict[Path, str]:
    view, secrets = views[CLUSTER], session.secrets
    chosen = _chosen(view)
    for other in (each for each in views.values() if each is not view):
        for kind in other.kinds:
            chosen[kind] = _as_read(other, kind)
    scrubbed = {kind: [for_sharing(obj, _is_users(obj)) for obj in objects] for kind, objects in chosen.items()}
    secrets.collect_pods(chosen[POD])  # logs and messages may quote their settings, and the record's
    secrets.collect(scrubbed[CONFIG_MAP])
    secrets.collect_credentials(list(scrubbed.values()))
    files = {}
    for kind, objects in scrubbed.items():
        source = views[kind.api]
        partial = (
            kind in (CONFIG_MAP, kinds.IMAGE_STREAM, *_AS_READ, *RARE_CONTROLLERS.values())
            if source is view
            else (kind, "", ("",)) not in source.found
        )
        whole = not partial and kind not in source.gaps
        if objects or (whole and (source.serves(kind) or kind == kinds.CLUSTER_POLICY)):
            name = ".".join(filter(None, (kind.plural, kind.group, "json")))
            files[Path(name)] = _list_file(kind, secrets.hide(objects), whole)
    stack = {(namespace_of(pod), name_of(pod)) for _, pod in view.once(stack_pods)} | quoted_pods(view)
    logged = (pod for pod in chosen[POD] if is_olms(pod) or supporter_of(pod) or _is_failing_add_on(pod))
    stack |= {(namespace_of(pod), name_of(pod)) for pod in logged}
    for (namespace, pod, container), log in view.logs.items():
        if log and (namespace, pod) in stack:
            files[Path("logs", namespace, pod, f"{container}.log")] = secrets.hide(log)
    files[Path(STAMP)] = datetime.now(UTC).strftime(f"{STAMP_FORMAT} UTC\n")
    return {**files, Path(MARK): "Saved by gpuready.cluster's snapshot playbook, which replaces this folder.\n"}


def _replace(folder: Path, files: dict[Path, str]) -> None:
    """Write the new folder in full, then swap it in, so that two snapshots are never mixed."""
    new, old = (folder.with_name(f".{folder.name}.{which}") for which in ("new", "old"))
    for leftover in (new, old):
        shutil.rmtree(leftover, ignore_errors=True)
    for path, content in files.items():
        write_file(new / path, content)
    if folder.exists():
        folder.rename(old)
    new.rename(folder)
    shutil.rmtree(old, ignore_errors=True)


def snapshot(session: Session) -> None:
    session.restart("snapshot")
    folder = session.output_dir / "snapshot"
    if session.spec.snapshot:
        next_step = "Leave it unset: a snapshot is saved under gpuready_output_dir."
        raise Failure(fault(("snapshot",), "Only render, diagnose and export take saved files.", next_step))
    if folder.exists() and not (folder / MARK).exists():
        message = f"{folder} exists, and was not written by the snapshot playbook."
        raise Failure(error("output-unwritable", str(folder), message, "Move it, or set gpuready_output_dir."))
    views = examine(session).views
    files = _files(session, views)
    if down := unavailable_apis(views[CLUSTER]):
        session.journal.note("snapshot apis", down)
        session.summarise = True
    if gaps := forbidden_kinds(views[CLUSTER]):
        message = f"This user may not list {some(gaps, 20)} across the cluster, so the snapshot is partial."
        session.journal.note("snapshot", [info("access-partial", f"user {session.journal.user}", message)])
        session.summarise = True
    if not session.task.check:
        _replace(folder, files)
    session.changed = True
    session.say(f"{'would write' if session.task.check else 'wrote'} {counted(len(files), 'file')} in {folder}")


OPERATIONS = (Operation("snapshot", snapshot),)
