"""A Helm release, as an object.

Its spec has `chart`, `repository`, `version` and `values`. A live one has a `status.phase`, which is Helm's status.
"""

from .kinds import Kind
from .objects import Obj, dig, merged

HELM_API = "helm"
RELEASE = Kind("helm.sh/v3", "HelmRelease", "helmreleases", api=HELM_API)
SECRET = Kind("v1", "Secret", "secrets")  # where Helm keeps releases


def is_packaged(chart: str) -> bool:
    """Return whether a chart's reference is to one archive or folder, and so to one version."""
    return chart.startswith(("/", "http://", "https://"))


def same_version(one: str, other: str) -> bool:
    return one.removeprefix("v") == other.removeprefix("v")


def is_current(live: Obj | None, spec: Obj) -> bool:
    """Return whether a release is as `spec` says. Where its chart came from does not matter."""
    return (
        live is not None
        and dig(live, "status", "phase") == "deployed"
        and same_version(live["spec"]["version"], spec["version"])
        and merged({}, live["spec"]["values"]) == merged({}, spec["values"])
    )
