"""Checking what a failing container says against the cluster's objects, which may show a cause or rule one out."""

import re
from dataclasses import replace

from ...model.findings import Finding
from ...model.kinds import POD
from ...model.objects import Obj, dig, grouped, namespace_of, ref
from ...model.pods import containers_of, is_finished, is_ready, unshown
from .. import causes
from ..context.facts import facts_of
from ..known_parts import MPS_DAEMON
from ..operands.switches import AWAITED, why_off
from ..parts import node_of, operands, part_of
from ..view import View
from .containers import Trouble, log_of
from .exits import container_named
from .mutations import mutated

_TAKEN = re.compile(r"(?::|port |', )(\d{2,5})\b.{0,40}address already in use", re.I)
_UNREADABLE = re.compile(r"cannot unmarshal|unknown field|not found in type|unknown version")
_FIELD = re.compile(r"struct field \w+\.([\w.]{1,100}) of type ([\w.\[\]]{1,40})")
_ONE_FILE = ("device plugin", "GPU feature discovery", MPS_DAEMON)  # these share a configuration
_KERNEL = re.compile(r"(?:kernel version:? |/lib/modules/|/usr/src/kernels/)(\d+\.\d+\.\d+-[\w.+-]{0,60}\w)", re.I)
_DRIVER = re.compile(r"(?:\.so\.|(?:driver|library) version:? )(\d{3}\.\d{2,3}(?:\.\d\d)?)\b", re.I)
_RUNTIME = re.compile(r"Starting 'setup' for (docker|containerd|crio)")


def _said(finding: Finding, message: str, next_step: str) -> Finding:
    return replace(finding, message=message, next_step=next_step)


def _on_host_network(view: View) -> dict[str, list[Obj]]:
    return grouped((pod for pod in view.seen(POD) if dig(pod, "spec", "hostNetwork") and not is_finished(pod)), node_of)


def _declares(container: Obj, port: str) -> bool:
    probes = (dig(container, "livenessProbe", kind, "port") for kind in ("httpGet", "tcpSocket", "grpc"))
    return port in map(str, (*(each.get("containerPort") for each in container.get("ports") or ()), *probes))


def _installation(pod: Obj) -> tuple[str, str]:
    return namespace_of(pod), dig(pod, "metadata", "ownerReferences", 0, "name", default="")


def _port_holder(view: View, finding: Finding, pod: Obj, found: Trouble) -> Finding | None:
    """Name who holds a taken port: a container of the pod or, on the host's network, another pod of the node."""
    if not (taken := _TAKEN.search(found.said)):
        return None
    port, part = taken[1], part_of(pod)
    for each in containers_of(pod["spec"]):
        if each["name"] != found.container and _declares(each, port):
            message = f"Port {port} is taken by the container {each['name']} of the same pod."
            return _said(finding, message, "Give one of the two another port.")
    if not dig(pod, "spec", "hostNetwork"):
        return None
    others = [each for each in view.once(_on_host_network).get(node_of(pod), ()) if each is not pod and is_ready(each)]
    twins = [each for each in others if part and part_of(each) == part]
    holders = [each for each in others if any(_declares(one, port) for one in containers_of(each["spec"]))] or twins
    if not holders:
        return None
    holder = holders[0]
    message = f"Port {port} is taken on the host's network, most likely by "
    if part and holder in twins and _installation(holder) != _installation(pod):
        message += f"the {part.name} of a second installation, in the namespace {namespace_of(holder)}."
        bundled = " The GPU Operator's chart brings its own NFD, unless nfd.enabled is false." * (part.link == "nfd")
        return _said(finding, message, f"Keep one of the two installations: the other's pod is {ref(holder)}.{bundled}")
    message += f"another pod of the node, in the namespace {namespace_of(holder)}."
    return _said(finding, message, f"Give this pod or {ref(holder)} another port, or turn hostNetwork off for one.")


def _config_maps(pod: Obj) -> set[str]:
    return {name for each in pod["spec"].get("volumes") or () if (name := dig(each, "configMap", "name"))}


def _shared_file(view: View, finding: Finding, pod: Obj, found: Trouble) -> Finding | None:
    """Name a part of another release that accepts the configuration which this one cannot read."""
    part, image = part_of(pod), container_named(pod, found.container).get("image", "")
    if not part or part.name not in _ONE_FILE or not _UNREADABLE.search(found.said):
        return None
    for other, each in view.once(operands).get(node_of(pod), ()):
        theirs, maps = dig(each, "spec", "containers", 0, "image", default=""), (_config_maps(pod), _config_maps(each))
        shares = other.name in _ONE_FILE and namespace_of(each) == namespace_of(pod)
        shares = shares and bool(maps[0] & maps[1] or not any(maps))
        if shares and other != part and is_ready(each) and theirs.rpartition(":")[2] != image.rpartition(":")[2]:
            field = _FIELD.search(found.said)
            message = (
                f"The {part.name} ({image}) cannot read the configuration that it shares with the {other.name} "
                f"({theirs}), which runs. Most likely the two releases disagree on its format"
                f"{f': this one wants {field[1]} as a {field[2]}' if field else ''}."
            )
            next_step = "Run releases that read one format. Until then, leave that key out, or give each its own file."
            return _said(finding, message, next_step)
    return None


def _switched_off(view: View, finding: Finding, pod: Obj, found: Trouble) -> Finding | None:
    """Name a part that a validation step waits for, and that is turned off."""
    node, running = view.nodes.get(node_of(pod)), {part.name for part, _ in view.once(operands).get(node_of(pod), ())}
    for part in AWAITED.get(found.container, ()) if node and part_of(pod) else ():
        if node and part not in running and (why := why_off(view, part, [node])):
            if found.cause or (found.reading and found.reading.line):  # the host may rightly provide it
                return _said(finding, f"{finding.message} {why[0]}", f"{why[1]} Otherwise: {finding.next_step}")
            return _said(finding, f"The step {found.container} waits in vain for the {part}. {why[0]}", why[1])
    return None


def _other_system(view: View, finding: Finding, pod: Obj, found: Trouble) -> Finding | None:
    """Name a kernel, runtime or driver that a log works with, and that is not the node's."""
    facts, log = facts_of(view, pod, found.container), log_of(view, pod, found.container)
    kernel, driver, runtime = (facts.get(key, "") for key in ("kernel", "driver", "runtime"))
    kernels, runtimes, drivers = _KERNEL.findall(log), _RUNTIME.findall(log), _DRIVER.findall(found.said)
    if facts["part"] == "driver" and kernel and kernels and not f"{kernel}.".startswith(f"{kernels[-1]}."):
        said = f"The container prepares the driver for the kernel {kernels[-1]}, and the node runs {kernel}."
        step = "Use a driver image that resolves this kernel: a newer one, or one precompiled for it."
        if kernel.startswith(kernels[-1]):
            step = f"The script drops {kernel.removeprefix(kernels[-1])} from the kernel's flavor. {step}"
    elif runtime and runtimes and not runtime.replace("-", "").startswith(runtimes[-1]):
        said = f"The toolkit sets up {runtimes[-1]}, and the node runs {runtime}."
        step = "Run one runtime on all GPU nodes, and remove any RUNTIME in toolkit.env that names another."
    elif "." in driver and drivers and facts["part"] != "driver" and not any(map(driver.startswith, drivers)):
        said = f"The error names the driver {drivers[-1]}, and the node's label says {driver}."
        step = "Remove that version's files from the image or the host, and generate any CDI specification again."
    else:
        return None
    return _said(finding, f"{finding.message} {said}", step)


def cross_checked(view: View, finding: Finding, pod: Obj, found: Trouble) -> Finding:
    """Return a finding with what the cluster's objects add to it, or say in its place. A wait does not check."""
    if view.outlook.watching or found.kind not in ("crash", "start"):
        return finding
    named = bool(found.cause and found.cause.cause.rank > causes.VAGUE) or found.is_understood
    own = finding.evidence == found.said  # or else another pod's log has explained it
    checks = [_shared_file, *(() if "hostNetwork" in unshown(pod) else (_port_holder,))] if own else []
    checks += (_switched_off, _other_system) if own and found.kind == "crash" and not named else ()
    better = next(filter(None, (check(view, finding, pod, found) for check in checks)), None)
    return better or mutated(view, finding, pod, found.container, named or not own) or finding
