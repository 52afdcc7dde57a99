"""IAM policies. A write replaces every binding, so each edit is a read, a narrow change and a write with the etag."""

import random
import time
from collections.abc import Callable

from ...model.objects import Obj
from .api import IAM, PROJECTS, Api, Refusal

_VERSION = 3  # with any other version, Google omits conditions
_ATTEMPTS = 10


def _service(resource: str) -> str:
    return IAM if "/serviceAccounts/" in resource else PROJECTS


def policy(api: Api, resource: str) -> Obj:
    path = f"{resource}:getIamPolicy"
    if _service(resource) == PROJECTS:
        return api.call(PROJECTS, "POST", path, {"options": {"requestedPolicyVersion": _VERSION}})
    try:
        return api.call(IAM, "POST", path, None, **{"options.requestedPolicyVersion": str(_VERSION)})
    except Refusal as refusal:
        if refusal.status == 404:  # a list of accounts can be ahead of this, or behind it
            return {}
        raise


def plain_binding(current: Obj, role: str) -> Obj | None:
    return next((b for b in current.get("bindings", ()) if b["role"] == role and "condition" not in b), None)


def granted(current: Obj, grant: Obj) -> list[Obj]:
    bindings = list(current.get("bindings", ()))
    for role in grant["roles"]:
        before = plain_binding(current, role)
        members = list(dict.fromkeys([*(before or {}).get("members", ()), *grant["members"]]))
        bindings = [*(binding for binding in bindings if binding is not before), {"role": role, "members": members}]
    return bindings


def revoked(current: Obj, grant: Obj) -> list[Obj]:
    """Return the bindings without the grant's members. All their roles go, or they would stay as `deleted:` entries."""
    kept = (
        {**binding, "members": [member for member in binding.get("members", ()) if member not in grant["members"]]}
        for binding in current.get("bindings", ())
    )
    return [binding for binding in kept if binding["members"]]


def edit(api: Api, grant: Obj, change: Callable[[Obj, Obj], list[Obj]]) -> None:
    resource = grant["resource"]
    for attempt in range(1, _ATTEMPTS + 1):
        current = policy(api, resource)
        if "etag" not in current:
            raise Refusal(404, f"Service account {resource} does not exist.")
        changed = {"version": _VERSION, "etag": current["etag"], "bindings": change(current, grant)}
        try:
            api.call(_service(resource), "POST", f"{resource}:setIamPolicy", {"policy": changed})
            return
        except Refusal as refusal:
            if refusal.status != 409 or attempt == _ATTEMPTS:
                raise
        time.sleep(random.uniform(0.5, 1) * min(0.1 * 2**attempt, 8))
