"""Faults that any call to any cloud can have. Their lines name the call's object, so these rows come before its."""

import re

from ...model.kinds import MACHINE_API
from .terms import Row

_UNMADE = "the Cloud Credential Operator has not made it, or in Manual mode nobody has."
_READ_THE_REQUEST = (
    "Correct the failure that `oc describe credentialsrequest -n openshift-cloud-credential-operator` shows "
    "for the Machine API's request. In Manual mode, create the Secret with ccoctl."
)
_ABSENT = r"[Ss]ecrets? \W{{1,2}}(?P<secret>{})\W{{1,2}} not found"
_OUTSIDE = r"(?s)\A(?!.*(webhook|/apis?/)).*?"  # calls to the cluster's own API fail in the same words


def lacks_secret(said: str, name: str) -> bool:
    """Return whether an error says that this Secret does not exist."""
    return bool(re.search(_ABSENT.format(re.escape(name)), said))


def missing_secret(default: str, why_unmade: str = "") -> tuple[Row, ...]:
    """Return the rows for a credentials Secret that does not exist, under its usual name or another."""
    unmade = f"The Secret {{secret}} does not exist in {MACHINE_API}: {_UNMADE} {why_unmade}"
    return (
        Row(
            "machine-failed",
            _ABSENT.format(re.escape(default)),
            unmade,
            _READ_THE_REQUEST,
        ),
        Row(
            "machine-failed",
            r"(credentials secret|failed to update cluster).{0,300}?" + _ABSENT.format(r"[\w.-]+"),
            f"The Machine's credentialsSecret names the Secret {{secret}}, which does not exist in {MACHINE_API}.",
            f"Create it, or name {default} there.",
        ),
    )


def unreachable(service: str) -> tuple[Row, ...]:
    """Return the rows for a call that got no answer from the cloud."""
    return (
        Row(
            "machine-failed",
            f"{_OUTSIDE}x509: certificate signed by unknown authority",
            f"The Machine API does not trust the certificate that it gets for {service}. Most likely a proxy signs it.",
            "Add the signer to the ConfigMap that the cluster's Proxy names in trustedCA.",
        ),
        Row(
            "machine-failed",
            f"{_OUTSIDE}(send request failed|dial tcp|proxyconnect|TLS handshake timeout|context deadline exceeded)",
            f"The Machine API's request did not reach {service} or its sign-in service, or got no answer.",
            "Check the cluster's proxy, DNS and route to the address in the evidence.",
        ),
    )
