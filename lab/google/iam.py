"""Service accounts, and the IAM policies of the project and of each account."""

import re
import time
from typing import TYPE_CHECKING

from lab.api import Obj
from lab.google.calls import PROJECT, PROJECT_NUMBER, Call, GoogleError, Handlers, digest, fingerprint, invalid, page

if TYPE_CHECKING:
    from lab.google.cloud import Google

DOMAIN = f"{PROJECT}.iam.gserviceaccount.com"
_MEMBER = r"(deleted:)?(user|group|domain|serviceAccount|principal|principalSet):.+|allUsers|allAuthenticatedUsers"
_ROLE = r"roles/(owner|editor|viewer|browser|\w+(\.\w+)+)|(projects|organizations)/[^/]+/roles/[\w.]+"
_CONFLICT = (
    "There were concurrent policy changes. Please retry the whole read-modify-write with exponential backoff. "
    "The request's ETag did not match the current policy's ETag."
)


class Iam:
    """`accounts` is keyed by email. `bindings` is keyed by email too, or by the project's id."""

    def __init__(self, cloud: "Google") -> None:
        self.cloud = cloud
        self.accounts: dict[str, Obj] = {}
        self.bindings: dict[str, list[Obj]] = {PROJECT: []}
        self.audit_configs: list[Obj] = []
        self.intruders: list[str] = []  # members that the other writer has added to roles/viewer
        self._born: dict[str, float] = {}
        self._project_writes = 0
        accounts, projects = "iam.projects.serviceAccounts", "cloudresourcemanager.projects"
        self.handlers: Handlers = {
            f"{accounts}.create": self._create,
            f"{accounts}.get": self._account,
            f"{accounts}.list": lambda call: page(
                call, [self.accounts[email] for email in sorted(self.accounts) if self.visible(email)], "accounts"
            ),
            f"{accounts}.patch": self._patch,
            f"{accounts}.delete": self._delete,
            f"{accounts}.getIamPolicy": lambda call: self._policy(
                self._account(call)["email"], int(call.query.get("options.requestedPolicyVersion", 1))
            ),
            f"{accounts}.setIamPolicy": lambda call: self._set(self._account(call)["email"], call.body),
            f"{accounts}.testIamPermissions": self._held,
            f"{projects}.get": lambda _: {
                "name": f"projects/{PROJECT_NUMBER}",
                "projectId": PROJECT,
                "state": "ACTIVE",
            },
            f"{projects}.getIamPolicy": lambda call: self._policy(
                PROJECT, call.body.get("options", {}).get("requestedPolicyVersion", 1)
            ),
            f"{projects}.setIamPolicy": self._set_on_project,
            f"{projects}.testIamPermissions": self._held,
        }

    def add(self, email: str, **fields: str) -> Obj:
        """Make an account that is usable at once."""
        unique = str(10**20 + int(digest([email, time.time()])[:15], 16))
        own = {"name": f"projects/{PROJECT}/serviceAccounts/{email}", "projectId": PROJECT, "email": email}
        self.accounts[email] = {**fields, **own, "uniqueId": unique, "oauth2ClientId": unique, "etag": "MDEwMjE5MjA="}
        self.bindings[email] = []
        return self.accounts[email]

    def visible(self, email: str) -> bool:
        """A new account takes a while to be known to reads and to other services."""
        born = self._born.get(email)
        return email in self.accounts and (not born or time.monotonic() - born >= self.cloud.delay("iam-propagation"))

    def _account(self, call: Call) -> Obj:
        for email, account in self.accounts.items():
            if call.args[1] in (email, account["uniqueId"]) and self.visible(email):
                return account
        raise GoogleError("NOT_FOUND", "Unknown service account")

    def _create(self, call: Call) -> Obj:
        name, given = call.body.get("accountId", ""), call.body.get("serviceAccount", {})
        if not re.fullmatch("[a-z][-a-z0-9]{4,28}[a-z0-9]", name):
            raise invalid(f'The account ID "{name}" must be 6 to 30 lowercase letters, digits or hyphens.')
        for field, most in (("displayName", 100), ("description", 256)):
            if len(given.get(field, "").encode()) > most:
                raise invalid(f"The {field} is longer than {most} bytes.")
        email = f"{name}@{DOMAIN}"
        if email in self.accounts:
            message = f"Service account {name} already exists within project projects/{PROJECT}."
            raise GoogleError("ALREADY_EXISTS", message)
        self._born[email] = time.monotonic()
        return self.add(email, **{field: given[field] for field in ("displayName", "description") if field in given})

    def _patch(self, call: Call) -> Obj:
        account, fields = self._account(call), call.body.get("updateMask", "").replace("y_n", "yN").split(",")
        if not set(fields) <= {"displayName", "description"}:
            raise invalid("The update mask must name displayName, description or both.")
        account.update({field: call.body.get("serviceAccount", {}).get(field, "") for field in fields})
        return account

    def _delete(self, call: Call) -> Obj:
        """Bindings outlive their account, under another name."""
        account = self.accounts.pop(self._account(call)["email"])
        member = f"serviceAccount:{account['email']}"
        del self.bindings[account["email"]]
        for binding in (binding for bindings in self.bindings.values() for binding in bindings):
            binding["members"] = [
                f"deleted:{member}?uid={account['uniqueId']}" if held == member else held for held in binding["members"]
            ]
        return {}

    def _held(self, call: Call) -> Obj:
        asked = call.body.get("permissions", []) if call.args[0] in (PROJECT, PROJECT_NUMBER, "-") else []
        return {"permissions": [name for name in asked if self.cloud.allows(name)]}

    def _policy(self, resource: str, version: int) -> Obj:
        """Below version 3, a conditional binding is shown without its condition, under a made-up role."""
        bindings = self.bindings[resource]
        policy: Obj = {"etag": fingerprint(bindings) if bindings else "ACAB", "version": 1 if bindings else 0}
        if resource == PROJECT:
            policy["auditConfigs"] = self.audit_configs
        if version == 3 and any("condition" in binding for binding in bindings):
            return policy | {"version": 3, "bindings": bindings}
        shown = [
            {"role": f"{b['role']}_withcond_{digest(b['condition'])[:20]}", "members": b["members"]}
            if "condition" in b
            else b
            for b in bindings
        ]
        return policy | {"bindings": shown}

    def _set_on_project(self, call: Call) -> Obj:
        self._project_writes += 1
        if self.cloud.fault("iam-concurrent-writer") and self._project_writes % 3:
            self.intruders.append(f"user:newcomer-{len(self.intruders) + 1}@example.com")
            self.store(PROJECT, [*self.bindings[PROJECT], {"role": "roles/viewer", "members": self.intruders[-1:]}])
        self._set(PROJECT, call.body)
        if "audit" in call.body.get("updateMask", ""):
            self.audit_configs = call.body["policy"].get("auditConfigs", [])
        return self._policy(PROJECT, 3)

    def _set(self, resource: str, body: Obj) -> Obj:
        """The write replaces every binding. Without an etag nothing protects those that it leaves out."""
        if "policy" not in body:
            raise invalid("Request contains an invalid argument.")
        policy, live = body["policy"], self._policy(resource, 3)
        bindings, version = policy.get("bindings", []), policy.get("version") or 1
        if policy.get("etag") and policy["etag"] != live["etag"]:
            raise GoogleError("ABORTED", _CONFLICT)
        if version < 3 and any(binding.get("condition") for binding in bindings):
            raise invalid(f"Specified policy version ({version}) must be at least 3 based on the policy's contents.")
        if policy.get("etag") and version < live["version"]:
            raise invalid(f"Specified policy version ({version}) cannot be less than the existing policy version (3).")
        for binding in bindings:
            role = binding.get("role", "")
            if "_withcond_" in role or not re.fullmatch(_ROLE, role):
                raise invalid(f"Role {role} is not supported for this resource.")
            for member in binding.get("members", []):
                self._check_member(member)
        self.store(resource, bindings)
        return self._policy(resource, 3)

    def _check_member(self, member: str) -> None:
        if not re.fullmatch(_MEMBER, member):
            raise invalid(f"The member {member} is of an unknown type. Please set a valid type prefix for the member.")
        kind, _, name = member.partition(":")
        if kind == "serviceAccount" and name.endswith(f"@{DOMAIN}") and not self.visible(name):
            raise invalid(f"Service account {name} does not exist.")
        pool = name.partition("[")[0]
        if kind == "serviceAccount" and pool.endswith(".svc.id.goog") and pool not in self.cloud.gke.identity_pools:
            raise invalid(f"Identity Pool does not exist ({pool}). Please check that you specified a valid name.")

    def store(self, resource: str, bindings: list[Obj]) -> None:
        """Bindings with one role and condition are merged, empty ones dropped, and all sorted."""
        merged: dict[tuple[str, str], Obj] = {}
        for binding in bindings:
            key = binding["role"], digest(binding.get("condition"))
            members = {*merged.get(key, {}).get("members", []), *binding.get("members", [])}
            merged[key] = {k: v for k, v in binding.items() if v} | {"members": sorted(members)}
        self.bindings[resource] = [merged[key] for key in sorted(merged) if merged[key]["members"]]
