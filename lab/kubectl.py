"""`kubectl create` and client-side `kubectl apply`, with the field managers and the annotation that they leave."""

import json

from lab.api import Api, Obj
from lab.objects import annotations_of, name_of

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
CREATE = "kubectl-create"
APPLY = "kubectl-client-side-apply"
PATCH = "kubectl-patch"


def live_of(api: Api, obj: Obj) -> Obj | None:
    return api.get(obj["apiVersion"], obj["kind"], name_of(obj), obj["metadata"].get("namespace"))


def annotated(obj: Obj, annotations: dict[str, str]) -> Obj:
    return {**obj, "metadata": {**obj["metadata"], "annotations": annotations_of(obj) | annotations}}


def _recorded(obj: Obj) -> Obj:
    text = json.dumps(annotated(obj, {}), sort_keys=True, separators=(",", ":"))
    return annotated(obj, {LAST_APPLIED: text + "\n"})


def _with_removals(last: Obj, wanted: Obj) -> Obj:
    """`wanted`, with a null for each key that was applied last time and is now left out."""
    patch = dict.fromkeys(last) | wanted
    for key, value in wanted.items():
        if isinstance(value, dict) and isinstance(last.get(key), dict):
            patch[key] = _with_removals(last[key], value)
    return patch


def patch_to(api: Api, live: Obj, obj: Obj, manager: str = APPLY, dry_run: bool = False) -> Obj:
    """Send the three-way patch from `live` to `obj`. Only built-in kinds merge their lists by key."""
    patch = _with_removals(json.loads(annotations_of(live).get(LAST_APPLIED, "{}")), _recorded(obj))
    group = obj["apiVersion"].rpartition("/")[0]
    built_in = "." not in group or group.endswith(".k8s.io")
    media = "application/strategic-merge-patch+json" if built_in else "application/merge-patch+json"
    query = f"fieldManager={manager}" + ("&dryRun=All" if dry_run else "")
    return api.request("PATCH", f"{api.path_of(live)}?{query}", patch, media)


def apply(api: Api, obj: Obj, manager: str = APPLY) -> Obj:
    """An unknown field is dropped, as `oc` leaves validation off."""
    live = live_of(api, obj)
    return patch_to(api, live, obj, manager) if live else api.create(_recorded(obj), manager)
