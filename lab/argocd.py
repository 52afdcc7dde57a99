"""One Argo CD Application: its sync, its comparison and its self-heal, after Argo CD 3.5. See docs/lab-gitops.md."""

import contextlib
import itertools
import json
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from lab import kubectl
from lab.api import Api, ApiError, NotFound, Obj
from lab.argocd_health import DEGRADED, HEALTHY, HOOK_FINALIZER, group_kind, health
from lab.argocd_tasks import (
    CRD,
    OPTIONS,
    PREFIX,
    Task,
    delete_policies,
    has_option,
    is_hook,
    listed,
    needs,
    ordered,
    title,
)
from lab.binaries import binary
from lab.core import Lab
from lab.objects import annotations_of, dig, labels_of, name_of
from lab.packages import version_key

MANAGER = "argocd-controller"
TRACKING_ID = f"{PREFIX}/tracking-id"
INSTANCE_LABEL = "app.kubernetes.io/instance"
_WAVE_DELAY, _BACKOFF, _LONGEST_BACKOFF = 2, 5, 180  # real seconds
Source = Path | str | Sequence[Obj]


@dataclass
class Result:
    phase: str = "Running"  # or Succeeded, or Failed; a sync that is still Running has met the timeout
    message: str = ""
    attempts: int = 0
    applied: list[str] = field(default_factory=list)  # by the last attempt, in order, as `Kind/namespace/name`
    pruned: list[str] = field(default_factory=list)
    unknown_options: list[str] = field(default_factory=list)


class _Failed(Exception):
    pass


class _StillRunning(Exception):
    pass


@dataclass
class Application:
    lab: Lab
    source: Source  # a kustomize directory, built anew for each call, or its objects
    name: str = "gpus"
    namespace: str = "default"  # the destination, for objects that name none
    version: str = "3.1"  # decides only the health of a Subscription
    tracking: str = "annotation"  # or label, or annotation+label
    server_side: bool = False
    prune: bool = False
    out_of_sync_only: bool = False  # ApplyOutOfSyncOnly=true
    retries: int = 0
    kubeconfig: Path | None = None  # whose token the sync uses; the lab's own by default
    pace: float = 0.1  # scales the pauses between waves and between attempts
    timeout: float = 120

    def __post_init__(self) -> None:
        if self.tracking not in ("annotation", "label", "annotation+label"):
            raise ValueError(f"unknown tracking method {self.tracking}")
        plane = self.lab.plane
        config = yaml.safe_load(self.kubeconfig.read_text()) if self.kubeconfig else None
        self._api = Api(plane.url, plane.ca, config["users"][0]["user"]["token"] if config else plane.tokens["lab"])
        self._deadline = 0.0

    def sync(self, only: Sequence[str] | None = None) -> Result:
        """Sync everything, or `only` the objects with those titles, which runs no hook."""
        self._deadline = time.monotonic() + self.timeout
        result = Result()
        while True:
            targets = self._targets()
            result = Result(attempts=result.attempts + 1, pruned=result.pruned, unknown_options=_unknown(targets))
            tasks = ordered(targets, self._extras(targets) if self.prune else [])
            try:
                self._attempt([task for task in tasks if only is None or title(task.obj) in only], targets, result)
                result.phase, result.message = "Succeeded", "successfully synced"
            except _Failed as failure:
                result.phase, result.message = "Failed", str(failure)
            except _StillRunning as waiting:
                result.message = str(waiting)
            if result.phase != "Failed" or result.attempts > self.retries:
                return result
            time.sleep(min(_BACKOFF * 2 ** (result.attempts - 1), _LONGEST_BACKOFF) * self.pace)

    def out_of_sync(self) -> list[str]:
        """The titles of objects that are missing, differ from Git or have left Git. A Synced application has none."""
        targets = self._targets()
        differing = [obj for obj in targets if not is_hook(obj) and self._differs(obj)]
        extras = [obj for obj in self._extras(targets) if "IgnoreExtraneous" not in listed(obj, "compare-options")]
        return sorted(map(title, [*differing, *extras]))

    def self_heal(self) -> Result:
        """One round of `selfHeal: true`, which syncs only what is out of sync."""
        return self.sync(self.out_of_sync())

    def _targets(self) -> list[Obj]:
        objects = self.source
        if isinstance(objects, Path | str):
            built = subprocess.run([binary("kustomize"), "build", objects], capture_output=True, text=True, check=False)
            if built.returncode:
                raise ValueError(f"kustomize cannot build {objects}: {built.stderr.strip()}")
            objects = list(filter(None, yaml.load_all(built.stdout, yaml.CSafeLoader)))
        self._api.forget_discovery()
        return [self._tracked(self._placed(obj)) for obj in objects]

    def _placed(self, obj: Obj) -> Obj:
        """The object in the destination namespace if it needs one, and in none if its kind has none."""
        try:
            namespaced = "/namespaces/-/" in self._api.path(obj["apiVersion"], obj["kind"], "-")
        except NotFound:
            return obj
        meta = {key: value for key, value in obj["metadata"].items() if key != "namespace"}
        if namespaced:
            meta["namespace"] = obj["metadata"].get("namespace") or self.namespace
        return {**obj, "metadata": meta}

    def _tracking_id(self, obj: Obj) -> str:
        namespace = obj["metadata"].get("namespace") or self.namespace
        return f"{self.name}:{'/'.join(group_kind(obj))}:{namespace}/{name_of(obj)}"

    def _tracked(self, obj: Obj) -> Obj:
        if group_kind(obj) == CRD:
            return obj
        if "label" in self.tracking:
            obj = {**obj, "metadata": {**obj["metadata"], "labels": labels_of(obj) | {INSTANCE_LABEL: self.name}}}
        return kubectl.annotated(obj, {TRACKING_ID: self._tracking_id(obj)}) if "annotation" in self.tracking else obj

    def _is_tracked(self, live: Obj) -> bool:
        if self.tracking == "label":
            return labels_of(live).get(INSTANCE_LABEL) == self.name
        return annotations_of(live).get(TRACKING_ID) == self._tracking_id(live)

    def _extras(self, targets: list[Obj]) -> list[Obj]:
        """Objects that are tracked, have no owner and are no longer in Git."""
        wanted = {self._tracking_id(obj) for obj in targets}
        return [
            live
            for live in _everything(self.lab.api)
            if self._is_tracked(live) and self._tracking_id(live) not in wanted
            if not is_hook(live) and not live["metadata"].get("ownerReferences")
        ]

    def _differs(self, obj: Obj) -> bool:
        live = kubectl.live_of(self.lab.api, obj)
        if live is None:
            return True
        if not kubectl.is_built_in(obj):
            last = json.loads(annotations_of(live).get(kubectl.LAST_APPLIED, "null")) or obj
            return _changes(_compared(last), _compared(obj), _compared(live))
        try:  # the server fills in the defaults that Argo CD has compiled in
            return _compared(kubectl.patch_to(self.lab.api, live, obj, MANAGER, dry_run=True)) != _compared(live)
        except ApiError as error:
            if error.status != 422:
                raise
            return True

    def _attempt(self, tasks: list[Task], targets: list[Obj], result: Result) -> None:
        self._dry_run(tasks, targets)
        alone = len({(task.phase, task.wave) for task in tasks}) == 1
        if self.out_of_sync_only:
            tasks = [task for task in tasks if task.prunes or is_hook(task.obj) or self._differs(task.obj)]
        steps = [list(step) for _, step in itertools.groupby(tasks, lambda task: (task.phase, task.wave))]
        ordinary = [step for step in steps if step[0].phase != "SyncFail"]
        hooks = [task.obj for task in tasks if is_hook(task.obj) and task.phase != "SyncFail"]
        try:
            for step in ordinary:
                self._step(step, result, last=step is ordinary[-1], alone=alone)
        except _Failed:
            self._delete_hooks(hooks, "HookFailed")
            with contextlib.suppress(_Failed):
                self._step([task for task in tasks if task.phase == "SyncFail"], result, last=True, alone=True)
            raise
        self._delete_hooks(hooks, "HookSucceeded")

    def _dry_run(self, tasks: list[Task], targets: list[Obj]) -> None:
        """The dry run is client-side: it finds unknown kinds and unreadable objects, and meets no webhook."""
        problems = []
        for obj in (task.obj for task in tasks):
            try:
                self._api.path(obj["apiVersion"], obj["kind"])
                kubectl.live_of(self._api, obj)
            except NotFound:
                defined = any(group_kind(other) == CRD and needs(obj, other) for other in targets)
                if not defined and not has_option(obj, "SkipDryRunOnMissingResource=true"):
                    problems.append(f"{title(obj)}: the server could not find {obj['apiVersion']} {obj['kind']}")
            except ApiError as error:
                problems.append(f"{title(obj)}: {error.message}")
        if problems:
            raise _Failed(f"one or more synchronization tasks are not valid: {'; '.join(problems)}")

    def _step(self, tasks: list[Task], result: Result, last: bool, alone: bool) -> None:
        """Run one wave. An object that is refused does not stop the others in it."""
        errors, running = [], []
        for task in sorted(tasks, key=lambda task: not task.prunes):
            try:
                if not task.prunes:
                    running.append(self._apply(task.obj))
                    result.applied.append(title(running[-1]))
                elif has_option(task.obj, "Prune=confirm"):
                    raise _StillRunning(f"waiting for pruning confirmation of {title(task.obj)}")
                elif not has_option(task.obj, "Prune=false"):
                    self._delete(task.obj, wait=not last)
                    result.pruned.append(title(task.obj))
            except ApiError as error:
                errors.append(f"{title(task.obj)}: {error.message}")
        if not last and not errors:
            time.sleep(_WAVE_DELAY * self.pace)
        hooks = list(filter(is_hook, running))
        unhealthy = self._await(hooks if alone else running) if hooks or errors or not last else []
        for hook in hooks:
            self._release(hook)
        if errors:
            raise _Failed(f"one or more objects failed to apply, reason: {'; '.join(errors)}")
        if unhealthy:
            raise _Failed(f"one or more synchronization tasks completed unsuccessfully: {'; '.join(unhealthy)}")

    def _await(self, running: list[Obj]) -> list[str]:
        """Wait until each object has once been healthy or degraded, and return those that were degraded."""
        unhealthy = []

        def look() -> str:
            for obj in list(running):
                live = kubectl.live_of(self._api, obj)
                state = health(live, version_key(self.version)) if live else "missing"
                if state in (HEALTHY, DEGRADED, "missing"):
                    running.remove(obj)
                if state in (DEGRADED, "missing"):
                    unhealthy.append(f"{title(obj)} is {state}")
            return f"healthy state of {', '.join(map(title, running))}" if running else ""

        self._wait(look)
        return unhealthy

    def _wait(self, awaited: Callable[[], str]) -> None:
        while what := awaited():
            if time.monotonic() > self._deadline:
                raise _StillRunning(f"waiting for {what}")
            time.sleep(0.05)

    def _apply(self, obj: Obj) -> Obj:
        api, obj = self._api, self._placed(obj)
        try:
            api.path_of(obj)
        except NotFound as error:
            raise NotFound(404, f"{obj['apiVersion']} {obj['kind']} is not served") from error
        if is_hook(obj):
            self._release(obj)
            if "BeforeHookCreation" in delete_policies(obj):
                self._delete(obj)
            finalizers = [*obj["metadata"].get("finalizers", []), HOOK_FINALIZER]
            obj = {**obj, "metadata": {**obj["metadata"], "finalizers": finalizers}}
        if has_option(obj, "Replace=true"):
            self._replace(obj)
        elif has_option(obj, "ServerSideApply=true") or (
            self.server_side and not has_option(obj, "ServerSideApply=false")
        ):
            api.apply(obj, MANAGER)
        else:
            try:
                kubectl.apply(api, obj, MANAGER)
            except ApiError as error:
                if error.status not in (409, 422) or not has_option(obj, "Force=true"):
                    raise
                self._delete(obj)
                kubectl.apply(api, obj, MANAGER)
        if group_kind(obj) == CRD:
            self._await([obj])
        return obj

    def _replace(self, obj: Obj) -> None:
        if has_option(obj, "Force=true"):
            self._delete(obj)
        if live := kubectl.live_of(self._api, obj):
            meta = {**obj["metadata"], "resourceVersion": live["metadata"]["resourceVersion"]}
            self._api.request("PUT", f"{self._api.path_of(obj)}?fieldManager={MANAGER}", {**obj, "metadata": meta})
        else:
            self._api.create(obj, MANAGER)

    def _delete(self, obj: Obj, wait: bool = True) -> None:
        with contextlib.suppress(NotFound):
            self._api.delete(obj, propagationPolicy="Foreground")
        self._wait(lambda: f"deletion of {title(obj)}" if wait and kubectl.live_of(self._api, obj) else "")

    def _release(self, hook: Obj) -> None:
        held = dig(kubectl.live_of(self._api, hook), "metadata", "finalizers", default=[])
        if HOOK_FINALIZER in held:
            kept = [name for name in held if name != HOOK_FINALIZER]
            self._api.patch(hook, {"metadata": {"finalizers": kept}}, manager=MANAGER)

    def _delete_hooks(self, hooks: list[Obj], policy: str) -> None:
        """The outcome of the whole sync decides, not that of the hook."""
        for hook in hooks:
            if policy in delete_policies(hook):
                self._delete(hook, wait=False)


def sync(lab: Lab, source: Source, **settings: Any) -> Result:
    return Application(lab, source, **settings).sync()


def out_of_sync(lab: Lab, source: Source, **settings: Any) -> list[str]:
    return Application(lab, source, **settings).out_of_sync()


def self_heal(lab: Lab, source: Source, **settings: Any) -> Result:
    return Application(lab, source, **settings).self_heal()


def _unknown(targets: list[Obj]) -> list[str]:
    return [f"{title(obj)}: {word}" for obj in targets for word in listed(obj, "sync-options") if word not in OPTIONS]


def _everything(api: Api) -> list[Obj]:
    found = []
    for version in ("v1", *(g["preferredVersion"]["groupVersion"] for g in api.request("GET", "/apis")["groups"])):
        try:
            resources = api.request("GET", "/api/v1" if version == "v1" else f"/apis/{version}")["resources"]
        except ApiError:
            continue  # an aggregated API that is down
        for resource in resources:
            if {"list", "watch"} <= set(resource["verbs"]) and resource["kind"] not in ("Event", "Endpoints"):
                found += api.items(version, resource["kind"])
    return found


def _compared(obj: Obj) -> Obj:
    annotations = {key: value for key, value in annotations_of(obj).items() if key != kubectl.LAST_APPLIED}
    body = {key: value for key, value in obj.items() if key != "status"}
    return {**body, "metadata": {"labels": labels_of(obj), "annotations": annotations}}


def _trimmed(last: Any, live: Any) -> Any:
    """`live` without the keys that `last` lacks, so that a default inside a list is no difference."""
    if isinstance(last, dict) and isinstance(live, dict):
        return {key: _trimmed(last[key], value) for key, value in live.items() if key in last}
    if isinstance(last, list) and isinstance(live, list):
        return [*map(_trimmed, last, live), *live[len(last) :]]
    return live


def _changes(last: Any, wanted: Any, live: Any) -> bool:
    """Whether a three-way JSON merge would change a custom resource. A field that its CRD drops always would."""
    if not isinstance(wanted, dict) or not isinstance(live, dict):
        return wanted not in (live, _trimmed(last, live))
    last = last if isinstance(last, dict) else {}
    dropped = any(key in live and wanted.get(key) is None for key, value in last.items() if value is not None)
    return dropped or any(
        _changes(last.get(key), value, live.get(key)) for key, value in wanted.items() if value is not None
    )
