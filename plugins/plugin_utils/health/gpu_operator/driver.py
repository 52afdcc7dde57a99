"""Drivers that cannot start, and upgrades that stall."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ...model.earlier import leaves
from ...model.findings import Finding, Reason, error, info, warning
from ...model.kinds import IMAGE_STREAM, POD
from ...model.labels import GPU, NFD_PREFIX
from ...model.objects import Obj, dig, labels_of, name_of, namespace_of
from ...model.pods import is_ready
from ...model.text import some
from ..context.operand_facts import DEPLOY
from ..operands.stack import failure, is_readable
from ..parts import expects_gpus, gpu_nodes, node_of, part_of, policy_of, stack_pods
from ..rules import Rule
from ..view import View
from . import upgrade_blockers
from .nvidia import DONE, FAILED, REQUIRED, UPGRADE_STATE, Stack, driver_image, is_skipped

_NO_TOOLKIT = "openshift.driver-toolkit.rhcos-image-missing"
_GPU_CLIENTS = ("device plugin", "GPU feature discovery", "metrics exporter", "DRA driver")
_ADDED = {"gdrcopy": "gdrdrv", "gds": "nvidia_fs"}


def _is_current(view: View, pod: Obj) -> bool:
    """Return whether a pod runs the wanted driver. Any other is about to be replaced, so its failure ends no wait."""
    stack, node = view.once(Stack.if_known), view.nodes.get(node_of(pod))
    return bool(stack and node and driver_image(pod).startswith(stack.wanted_driver(node)))


def _own_module(view: View) -> str:
    """Return a module that the ClusterPolicy has loaded on top of the driver's."""
    spec = dig(view.once(policy_of), "spec", default={})
    return next((module for key, module in _ADDED.items() if dig(spec, key, "enabled")), "")


def unstartable_drivers(view: View) -> Iterator[Finding]:
    blocked, watching = [], view.outlook.watching
    for part, pod in view.once(stack_pods):
        if part.link != "driver" or is_ready(pod) or (watching and not is_readable(view, pod)):
            continue
        finding = _toolkit_missing(view, pod) if labels_of(pod).get(_NO_TOOLKIT) == "true" else failure(view, part, pod)
        if finding and finding.id == "driver-in-use" and not watching:
            blocked.append(finding)
        elif finding and (not watching or _is_current(view, pod)):
            yield finding
    if blocked:
        nodes = tuple(node for each in blocked for node in each.nodes)
        found = blocked[0]
        # A drain that failed, or a module that the log names, is the cause already.
        unloading = re.search(r"unload|is in use|is disabled", found.evidence, re.I) and "holds it" not in found.message
        if unloading and (holder := _unseen_holder(view, nodes)):
            message = f"The old driver cannot be unloaded, though no pod was seen to ask for a GPU there. {holder[0]}"
            yield replace(found, nodes=nodes, message=message, next_step=holder[1])
        else:
            yield replace(found, nodes=nodes, message=f"{found.message} {_obstacles(view, nodes)}")


def _is_unused(node: Obj | None) -> bool:
    """Return whether a node shows no trace of an earlier driver of the operator's. The kubelet keeps old resources."""
    if not node or not (capacity := dig(node, "status", "capacity")):
        return False
    return {GPU, f"{GPU}.product", UPGRADE_STATE}.isdisjoint((*labels_of(node), *capacity))


def _unseen_holder(view: View, nodes: Sequence[str]) -> Reason | None:
    """Return what most likely holds the driver on nodes that have no GPU pod."""
    unused = all(_is_unused(view.nodes.get(node)) for node in nodes)
    if not (view.sees_pods or unused) or any(node in view.holders for node in nodes):
        return None
    if not unused and (module := _own_module(view)):
        return (
            f"The holder is most likely {module}, which the driver's own sidecar loads.",
            f"Run `rmmod {module}` on the node or reboot it, and use a driver image that unloads it first.",
        )
    if others := _uncounted(view, nodes):
        return (
            "The holder is most likely a pod that uses GPUs without asking for one, which the driver manager does not "
            f"evict: {some(others, 4)}.",
            "Keep those pods off the node until the driver has loaded. From GPU Operator 26.7.0, a DaemonSet that "
            f"selects {DEPLOY}client=true is taken off for each upgrade.",
        )
    if unused:
        return (
            "The node shows no sign of having offered a GPU, so the loaded module is most likely the host's own: its "
            "node image has a driver, or loaded one at boot and then removed only its files.",
            "Remove the host's driver and reboot, or use a node image that loads none. If the host's driver works, "
            "set driver.enabled to false to use it.",
        )
    return (
        "The holder is most likely on the host: a driver that is installed there, with its services.",
        "Remove the host's driver packages and reboot, or set driver.enabled to false to use them. Else look for a "
        "pod that uses GPUs without asking.",
    )


def _uncounted(view: View, nodes: Iterable[str]) -> list[str]:
    """Return the running pods on these nodes that reach the GPUs, ask for none, and are not the operator's own."""
    on, home = set(nodes), dig(view.once(policy_of), "status", "namespace")
    running = (pod for pod in view.seen(POD) if node_of(pod) in on and namespace_of(pod) != home and is_ready(pod))
    return [
        f"{namespace_of(pod)}/{name_of(pod)}"
        for pod in running
        if home and (expects_gpus(pod["spec"]) or ((part := part_of(pod)) and part.name in _GPU_CLIENTS))
    ]


def _toolkit_missing(view: View, pod: Obj) -> Finding:
    node, env = view.nodes.get(node_of(pod)), dig(pod, "spec", "containers", 0, "env", default=())
    from_pod = next((each.get("value") for each in env if each["name"] == "RHCOS_VERSION"), "for this RHCOS build")
    build = dig(node, "metadata", "labels", f"{NFD_PREFIX}system-os_release.OSTREE_VERSION") or from_pod
    message = f"The ImageStream has no tag {build}, so the driver cannot be built."
    if stream := view.one(IMAGE_STREAM, "driver-toolkit", "openshift"):
        message += f" Its tags are: {some(tag['name'] for tag in dig(stream, 'spec', 'tags', default=()))}."
    next_step = "Let a cluster upgrade finish, or repair the ImageStream's import; it comes from the release payload."
    subject, nodes = "ImageStream openshift/driver-toolkit", tuple(filter(None, [node_of(pod)]))
    said = f"{_NO_TOOLKIT}=true"
    return error("driver-toolkit-missing", subject, message, next_step, said, nodes=nodes, patience="long")


def _obstacles(view: View, nodes: Sequence[str]) -> str:
    pods = [f"{namespace_of(pod)}/{name_of(pod)}" for node in nodes for pod in view.holders.get(node, ())]
    first = next(iter(nodes), "")
    policy, where = upgrade_blockers.policy_for(view, first), upgrade_blockers.whose_policy(view, first)
    none = "No GPU pod was seen there." if view.sees_pods else "The pods that were read leave out any GPU workloads."
    seen = f"GPU pods seen there: {some(pods)}." if pods else none
    settings = ", ".join(f"{'.'.join(path)}={json.dumps(value)}" for path, value in leaves(policy or {}, nulls=True))
    return f"{seen} The upgrade policy has {settings}.{where}" if settings else seen


def _out_of_service(view: View, unmoved: bool) -> str:
    """Return a sentence on the nodes that use up an upgrade's maxUnavailable, if there are any."""
    nodes = view.once(gpu_nodes).items() if unmoved else ()
    away = [name for name, node in nodes if dig(node, "spec", "unschedulable") or not is_ready(node)]
    return f" Nodes that are cordoned or not Ready count against maxUnavailable: {some(away)}." if away else ""


def upgrades(view: View) -> Iterator[Finding]:
    by_state: dict[str, list[str]] = {}
    for name, node in view.once(gpu_nodes).items():
        state = labels_of(node).get(UPGRADE_STATE) or DONE
        if state != DONE and not is_skipped(node):
            by_state.setdefault(state, []).append(name)
    for state, names in by_state.items():
        subject, said, nodes = f"Node {names[0]}", f"{UPGRADE_STATE}={state}", tuple(names)
        unmoved = set(by_state) == {REQUIRED}
        held = state in upgrade_blockers.CLEARING and any(name in view.holders for name in names)
        if state == FAILED:
            message = f"The driver upgrade has failed, and the node stays cordoned. {_obstacles(view, names)}"
            next_step = (
                f"Stop the node's GPU pods, and label it {UPGRADE_STATE}={REQUIRED} (under site.yml, run the upgrade "
                "playbook in place of that, with gpuready_disruption=drain to have it stop them)."
            )
            if not any(view.holders.get(name) for name in names):
                next_step = (
                    f"Label the node {UPGRADE_STATE}={REQUIRED} (under site.yml, run the upgrade playbook in place of "
                    "that). If the node stays so, its new driver does not start: read the log of its driver pod."
                )
            finding = error("driver-upgrade-failed", subject, message, next_step, said, nodes=nodes)
            yield upgrade_blockers.explained(view, finding, state)
        elif unmoved or held or upgrade_blockers.lacks_validator(view, state, names):
            message = f"The driver upgrade is held at {state}. {_obstacles(view, names)}"
            next_step = "Let the pods finish, or allow their eviction in the upgrade policy; check maxUnavailable."
            finding = warning(
                "driver-upgrade-stalled",
                subject,
                message + _out_of_service(view, unmoved),
                next_step,
                said,
                nodes=nodes,
            )
            yield upgrade_blockers.explained(view, finding, state)
        else:
            message = "A driver upgrade is under way, whatever the ClusterPolicy's state says."
            finding = info("driver-upgrade-running", subject, message, "Wait for upgrade-done.", said, nodes=nodes)
            yield upgrade_blockers.under_way(view, finding, state)


RULES = (Rule("driver", unstartable_drivers, watched=True), Rule("driver", upgrades))
