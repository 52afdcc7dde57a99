"""Why a Machine's instance, which runs, does not become a Node."""

import base64
import re
from contextlib import suppress
from datetime import datetime, timedelta

from ...model.findings import Reason, Unknown
from ...model.kinds import MACHINE, MACHINE_API, POD, Kind
from ...model.machine_sets import ROLE_LABEL, provider_of
from ...model.objects import Obj, dig, labels_of, name_of, namespace_of
from ...model.text import some
from ..clouds import terms_of
from ..view import View

_REQUEST = Kind("certificates.k8s.io/v1", "CertificateSigningRequest", "certificatesigningrequests", False)
_APPROVER = "openshift-cluster-machine-approver"
_UNINITIALIZED = "node.cloudprovider.kubernetes.io/uninitialized"
_APPROVE = "Approve its request with `oc adm certificate approve`."
_PATIENCE = timedelta(hours=2)  # after a Machine's creation, for which the approver accepts its first request
_USER_DATA = ("userDataSecret", "its Ignition configuration may be stale, or another cluster's")


def _short(name: str) -> str:
    return name.partition(".")[0].lower()


def _names(machine: Obj) -> list[str]:
    addresses = dig(machine, "status", "addresses", default=())
    return [each.get("address", "") for each in addresses if each.get("type") == "InternalDNS"]


def _unlinked(view: View) -> dict[str, Obj]:
    return {_short(name): node for name, node in view.nodes.items() if not dig(node, "spec", "providerID")}


def _asking(view: View) -> dict[str, str]:
    """Return the full names of the nodes whose first certificate is not approved, by their short names."""
    names: list[str] = []
    with suppress(Unknown):  # not through the view: a diagnosis is whole without these
        for each in view.source.find(_REQUEST):
            if not dig(each, "status", "conditions") and "bootstrap" in dig(each, "spec", "username", default=""):
                with suppress(ValueError):
                    pem = base64.b64decode(dig(each, "spec", "request", default=""))
                    der = base64.b64decode(re.sub(rb"-----[A-Z ]+-----", b"", pem))
                    found = re.search(rb"\x55\x04\x03.(.)system:node:", der, re.S)  # the common name, with its length
                    names += [der[found.end() : found.end(1) + found[1][0]].decode()] if found else []
    return {_short(name): name for name in names}


def _log(view: View) -> str:
    pods = (pod for pod in view.seen(POD) if namespace_of(pod) == _APPROVER)
    return "\n".join(view.source.log(_APPROVER, name_of(pod), "machine-approver-controller") for pod in pods)


def _taken(view: View) -> set[str]:
    """Return the names that the machine approver refuses because a Node has them, while it still does."""
    return set(re.findall(r"node ([\w.-]+) already exists, cannot approve", view.once(_log))).intersection(view.nodes)


def _missed(view: View) -> set[datetime]:
    """Return when the Machines were created whose requests came too late. The log gives only their deadlines."""
    ends = re.findall(r"CSR creation time [^(\n]{1,60}\([^,\n]{1,60}, ([\d-]{10} [\d:]{8} \+0000)", view.once(_log))
    return {datetime.strptime(end, "%Y-%m-%d %H:%M:%S %z") - _PATIENCE for end in ends}


def _is_flooded(view: View) -> bool:
    """Return whether the machine approver has given up on all requests, and approved none since."""
    _, flood, since = view.once(_log).rpartition("Ignoring all CSRs")
    return bool(flood) and not re.search(r"CSR \S+ approved", since)


def _refused(view: View) -> dict[str, str]:
    """Return the names for which the machine approver finds no Machine, by their short names."""
    log = view.once(_log)
    names = re.findall(r"failed to find machine (?:for node|with InternalDNS matching) ([\w.-]*\w)", log)
    return {_short(name): name for name in names}


def _needed(machine: Obj) -> list[tuple[str, str]]:
    return [_USER_DATA, *terms_of(machine).join_settings]


def _working(view: View) -> dict[str, set[str]]:
    """Return the values with which other Machines have joined, by providerSpec key."""
    values: dict[str, set[str]] = {}
    for each in view.seen(MACHINE, MACHINE_API):
        if dig(each, "status", "nodeRef") and labels_of(each).get(ROLE_LABEL) != "master":
            for key, _ in _needed(each):
                if value := provider_of(each).get(key):
                    values.setdefault(key, set()).add(str(value))
    return values


def _by_approver(view: View, machine: Obj, known: list[str]) -> Reason | None:
    """Return which of the machine approver's own limits keeps a Machine out."""
    if taken := view.once(_taken).intersection(known):
        return (
            f"A Node {some(taken)} exists already, most likely from an earlier instance with the same address, so the "
            "machine approver does not approve the new kubelet's certificate.",
            f"Delete that Node if its instance is gone. {_APPROVE}",
        )
    born = dig(machine, "metadata", "creationTimestamp")
    if born and datetime.fromisoformat(born) in view.once(_missed):
        return (
            "The kubelet asked for its certificate over two hours after the Machine was created, as after a long wait "
            "for capacity, and the machine approver accepts no request that late.",
            f"{_APPROVE} Or delete the Machine.",
        )
    if view.once(_is_flooded):
        return (
            "The machine approver approves nothing, because over 100 more requests are pending than there are "
            "Machines. Older releases count those of Multus and other signers too.",
            f"{_APPROVE} Then delete the stale CertificateSigningRequests, and stop what makes them.",
        )
    return None


def _by_name(view: View, machine: Obj) -> Reason | None:
    known = _names(machine)
    if limited := _by_approver(view, machine, known):
        return limited
    for short in map(_short, known or [name_of(machine)]):
        node = view.once(_unlinked).get(short)
        if any(taint.get("key") == _UNINITIALIZED for taint in dig(node, "spec", "taints", default=())):
            return (
                "The Node has registered, and the cloud controller manager has not given it a providerID.",
                "Check that controller's pods and cloud credentials, in openshift-cloud-controller-manager.",
            )
        name = view.once(_refused).get(short) or view.once(_asking).get(short)
        if name and name not in known and name in (each.lower().removesuffix(".") for each in known):
            return (
                f"The Machine's internal name differs from the kubelet's, {name}, only in capitals or a last dot, "
                "which older releases of the machine approver take for another name.",
                f"{_APPROVE} For later Machines, upgrade to the latest patch of OpenShift 4.14 or later, or keep "
                "capitals out of the MachineSet's name and the last dot out of the DHCP domain name.",
            )
        if name and known and name not in known:
            return (
                f"The kubelet calls itself {name}, and the Machine's internal names are {some(known)}, so the machine "
                "approver does not approve its certificate.",
                f"{_APPROVE} For later Machines, make the network's DHCP domain name agree with those names.",
            )
        if name:
            return (
                "The kubelet has asked for a certificate, which nothing has approved.",
                f"{_APPROVE} Then check the machine approver's pod, in {_APPROVER}.",
            )
    return None


def _joined_domains(view: View) -> set[str]:
    joined = (each for each in view.seen(MACHINE, MACHINE_API) if dig(each, "status", "nodeRef"))
    return {name.partition(".")[2] for each in joined for name in _names(each)}


def _misnamed(view: View, machine: Obj) -> Reason | None:
    """Return which internal name of a Machine no Node can have, unless others have joined from that domain."""
    for name in _names(machine):
        flaw = re.search(r"[_, ]|\.$", name)
        if flaw and name.partition(".")[2] not in view.once(_joined_domains):
            how = "ends in a dot" if flaw[0] == "." else f"contains '{flaw[0]}'"
            return (
                f"The internal name '{name}' {how}, which a Node's name may not. Most likely that is its host name "
                "too, so the kubelet cannot register.",
                "Correct the domain name in the network's DHCP options, and delete the Machine.",
            )
    return None


def why_not_joined(view: View, machine: Obj) -> Reason | None:
    """Return what shows why a Machine has no Node. After a wait, nothing is read that a run may not read."""
    if view.is_new(machine):
        return None
    if not view.outlook.overdue and (found := _by_name(view, machine)):
        return found
    for key, effect in _needed(machine):
        working = view.once(_working).get(key)
        if working and provider_of(machine) and str(provider_of(machine).get(key)) not in working:
            return (
                f"No Machine that has joined has the same {key}, so {effect}.",
                f"Copy {key} from a worker MachineSet and delete the Machine. The instance's console log confirms it.",
            )
    return _misnamed(view, machine)
