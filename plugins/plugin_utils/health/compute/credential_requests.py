"""Why the Cloud Credential Operator has not made the Machine API's Secret, as its CredentialsRequest says."""

import re
from dataclasses import replace

from ...model.findings import Finding
from ...model.kinds import MACHINE_API, Kind
from ...model.objects import Obj, condition, dig, name_of
from .. import causes
from ..clouds.access import lacks_secret
from ..view import View
from .launches import after_repair, failure

CREDENTIALS_REQUEST = Kind("cloudcredential.openshift.io/v1", "CredentialsRequest", "credentialsrequests")
_HOME = "openshift-cloud-credential-operator"
_FAILURES = ("InsufficientCloudCreds", "CredentialsProvisionFailure")
# A pattern, the reason and the next step. The first that matches wins, and the last matches anything.
_REASONS = (
    (
        r"not all required service APIs are enabled",
        "An API that the requested roles refer to is disabled in the project. A role can gain such an API at any time.",
        f"Enable the APIs that the operator's log in {_HOME} lists after 'Detected required APIs that are disabled'. "
        "Or upgrade to a release whose request sets skipServiceCheck.",
    ),
    (
        r"Key creation is not allowed|disableServiceAccountKeyCreation",
        "An organization policy forbids service account keys.",
        "Exempt the project from iam.disableServiceAccountKeyCreation, or use Manual mode with short-lived tokens.",
    ),
    (
        r"unable to fetch root cloud cred secret|no root \w+ client available",
        "The operator cannot read the cluster's root credentials.",
        "Restore their Secret in kube-system.",
    ),
    (
        r"cloud cred secret annotation|annotation on admin credentials Secret",
        "The operator has not established what the cluster's root credentials may do.",
        f"Check their Secret in kube-system. The operator's log in {_HOME} says why it cannot test them.",
    ),
    (
        r"InvalidClientTokenId|SignatureDoesNotMatch|invalid_grant|AADSTS7000(215|222)",
        "The cloud does not accept the cluster's root credentials.",
        "Put valid ones in their Secret in kube-system.",
    ),
    (
        r"creds are (insufficient|not sufficient)|not have enough permissions|AccessDenied|PermissionDenied",
        "The cluster's root credentials lack permissions for that.",
        "Grant them to the identity whose Secret is in kube-system.",
    ),
    (
        r"LimitExceeded: Cannot exceed quota|ResourceExhausted",
        "A quota of the cloud's identity service is used up.",
        "Delete identities or keys that are unused, or have the quota raised.",
    ),
    (r"", "The evidence has its reason.", "Correct what the evidence names."),
)


def with_refusal(view: View, machine: Obj, finding: Finding) -> Finding:
    """Return a finding about a missing credentials Secret with why it was not made. A wait does not look."""
    if view.outlook.watching or view.outlook.overdue or "not found" not in finding.evidence:
        return finding
    for request in view.seen(CREDENTIALS_REQUEST, _HOME):
        secret = dig(request, "spec", "secretRef", default={})
        failed = next(filter(None, (condition(request, kind) for kind in _FAILURES)), None)
        if failed and secret.get("namespace") == MACHINE_API and lacks_secret(finding.evidence, secret.get("name", "")):
            said = failed.get("message") or failed["type"]
            why, step = next((why, step) for pattern, why, step in _REASONS if re.search(pattern, said))
            message = (
                f"The Machine API cannot launch or delete the Machine. The Secret {secret['name']} does not exist in "
                f"{MACHINE_API}: the Cloud Credential Operator cannot grant the request {name_of(request)}. {why}"
            )
            step = f"{step} {after_repair(machine)}" if failure(machine) else step
            return replace(finding, message=message, next_step=step, evidence=causes.quote(said))
    return finding
