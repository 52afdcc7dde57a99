"""`kubectl create` and client-side `kubectl apply`, with the field managers and the annotation that they leave."""

import json

from lab.api import Api, Obj
from lab.objects import annotations_of, name_of

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
CREATE = "kubectl-create"
APPLY = "kubectl-client-side-apply"
PATCH = "kubectl-patch"
_BY_NAME = ("containers", "env", "imagePullSecrets", "initContainers", "volumes")


def live_of(api: Api, obj: Obj) -> Obj | None:
    return api.get(obj["apiVersion"], obj["kind"], name_of(obj), obj["metadata"].get("namespace"))


def annotated(obj: Obj, annotations: dict[str, str]) -> Obj:
    return {**obj, "metadata": {**obj["metadata"], "annotations": annotations_of(obj) | annotations}}


def _recorded(obj: Obj) -> Obj:
    text = json.dumps(annotated(obj, {}), sort_keys=True, separators=(",", ":"))
    return annotated(obj, {LAST_APPLIED: text + "\n"})


def is_built_in(obj: Obj) -> bool:
    group = obj["apiVersion"].rpartition("/")[0]
    return "." not in group or group.endswith(".k8s.io")


def _with_removals(last: Obj, wanted: Obj, built_in: bool) -> Obj:
    """`wanted` as a patch, which also removes what was applied last time and is now left out."""
    patch: Obj = {key: None for key, value in last.items() if value is not None}
    for key, value in wanted.items():
        if isinstance(value, dict):
            patch[key] = _with_removals(last[key] if isinstance(last.get(key), dict) else {}, value, built_in)
        elif built_in and key in _BY_NAME and isinstance(value, list):
            before = {item["name"]: item for item in last.get(key) or []}
            patch[key] = [_with_removals(before.pop(item["name"], {}), item, built_in) for item in value]
            patch[key] += [{"name": name, "$patch": "delete"} for name in before]
        elif value is not None:
            patch[key] = value
    return patch


def patch_to(api: Api, live: Obj, obj: Obj, manager: str = APPLY, dry_run: bool = False) -> Obj:
    """Send the three-way patch from `live` to `obj`. Only built-in kinds merge their lists by key."""
    built_in = is_built_in(obj)
    patch = _with_removals(json.loads(annotations_of(live).get(LAST_APPLIED, "{}")), _recorded(obj), built_in)
    media = "application/strategic-merge-patch+json" if built_in else "application/merge-patch+json"
    query = f"fieldManager={manager}" + ("&dryRun=All" if dry_run else "")
    return api.request("PATCH", f"{api.path_of(live)}?{query}", patch, media)


def apply(api: Api, obj: Obj, manager: str = APPLY) -> Obj:
    """An unknown field is dropped, as `oc` leaves validation off."""
    live = live_of(api, obj)
    return patch_to(api, live, obj, manager) if live else api.create(_recorded(obj), manager)
