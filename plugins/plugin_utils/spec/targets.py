"""Whether a shipped playbook that found no host in its groups may fall back to `localhost`."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..model.findings import Finding, error
from ..model.objects import Obj
from ..model.text import counted, some
from .fields import is_unset

GROUP = "gpu_clusters"  # every shipped playbook runs on it
# The variables that say which cluster is meant, with their flat forms. One template can give each host another value.
NAMING_A_CLUSTER = ("gpuready_connection", "gpuready_cluster_id", "gpuready_gke", "gpuready_gdc")
_MOST_NAMED = 5


@dataclass(frozen=True)
class Host:
    name: str
    groups: Sequence[str]
    variables: Obj  # its `gpuready_*` variables


def overlooked(hosts: Sequence[Host], localhost: Mapping[str, object]) -> Iterator[Finding]:
    """Yield an error for each host with settings that a run on `localhost` would ignore. No value is quoted."""
    differing = [(host, names) for host in hosts if (names := _own_variables(host, localhost))]
    for host, names in differing[:_MOST_NAMED]:
        groups = [group for group in host.groups if group not in ("all", "ungrouped")]
        where = f"in the group {some(groups)}, not in {GROUP}" if groups else "in no group"
        message = (
            f"Host {host.name} is {where}, so the playbook would run on localhost, "
            f"without the host's own {some(names)}, and could reach another cluster."
        )
        yield error("host-not-in-group", f"host {host.name}", message, f"Put the host in the group {GROUP}.")
    if rest := [host.name for host, _ in differing[_MOST_NAMED:]]:
        message = f"The inventory has {counted(len(rest), 'more host')} with gpuready variables outside {GROUP}."
        yield error("host-not-in-group", f"hosts {some(rest)}", message, f"Put them in the group {GROUP}.")


def why_idle(is_localhost: bool, known: Collection[str], groups: Collection[str]) -> str:
    """Return why a host that is in none of the `known` groups is skipped; empty for the fallback to `localhost`."""
    if empty := [group for group in known if group in groups]:
        return f"The group {some(empty)} has no hosts, so there is no cluster to work on."
    return "" if is_localhost else f"This host is not in the group {GROUP}."


def _own_variables(host: Host, localhost: Mapping[str, object]) -> list[str]:
    given = {name: value for name, value in host.variables.items() if not is_unset(value)}
    return sorted(name for name, value in given.items() if localhost.get(name) != value)
