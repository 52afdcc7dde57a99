"""Why Node Feature Discovery gives a node no label: it lacks a part, is set amiss, or cannot see the GPU."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...model.findings import Finding, Reason, info
from ...model.kinds import DAEMON_SET, DEPLOYMENT, NFD, POD
from ...model.labels import NFD_PREFIX
from ...model.objects import Obj, condition, dig, grouped, labels_of, name_of, namespace_of, ref
from ...model.pods import is_ready
from ...model.text import some
from ..causes import quote
from ..parts import part_of, pci_label, stack_pods
from ..rules import Rule
from ..view import SETTLING, View
from .feature_rules import published
from .idle import idle_instance, idle_master
from .nfd import is_scanned

_CLASS_ALONE = re.compile(rf"{re.escape(NFD_PREFIX)}pci-030[02]\.present")
_MOST_ASKED = 5  # nodes whose NodeFeature is read
_INSTALL = (
    "On OpenShift, install NFD's operator and create a NodeFeatureDiscovery. Elsewhere install NFD from its own chart, "
    "or with nfd.enabled in NVIDIA's."
)
_DEGRADED = "Look at that workload's pods and events. If it does not exist, read the NFD operator's log."


def _by_part(view: View) -> dict[str, list[Obj]]:
    pairs = grouped(view.once(stack_pods), lambda pair: pair[0].name)
    return {name: [pod for _, pod in each] for name, each in pairs.items()}


def _degraded(view: View) -> Iterator[tuple[Obj, str]]:
    """Yield each NodeFeatureDiscovery that has had its time and is Degraded or Progressing, with a sentence."""
    for instance in view.seen(NFD):
        degraded, progress = condition(instance, "Degraded"), condition(instance, "Progressing")
        stuck = None if view.is_within(SETTLING, dig(progress, "lastTransitionTime")) else progress
        if (state := degraded or stuck) and not view.is_new(instance):
            how = "Degraded" if degraded else "stuck in Progressing, since pods of one of its workloads are not ready"
            said = ": ".join(filter(None, (state.get("reason"), state.get("message"))))
            yield instance, f"The {ref(instance)} is {how} ({quote(said) or 'no reason given'})."


def lack(view: View) -> Reason | None:
    """Return the part of NFD that the cluster does not have. Of partial files, that is only a likelihood."""
    pods = view.once(_by_part)
    if "NFD worker" in pods:
        masters = (each for each in view.seen(DEPLOYMENT) if (part := part_of(each)) and part.name == "NFD master")
        stopped = any(dig(each, "spec", "replicas") == 0 for each in masters)
        if "NFD master" in pods or not (stopped or view.whole(POD)):
            return idle_master(pods.get("NFD master", ()), pods["NFD worker"])
        return (
            "NFD's workers run, and its master, which sets the labels, has no pod.",
            "Get the master's Deployment running.",
        )
    if "NFD operator" in pods and (idle := idle_instance(view, view.seen(NFD), pods["NFD operator"])):
        return idle
    if degraded := next(_degraded(view), None):
        return degraded[1], _DEGRADED
    if any((part := part_of(each)) and part.name == "NFD worker" for each in view.seen(DAEMON_SET)):
        return None
    if "NFD master" in pods or view.seen(NFD):
        return None
    nodes = view.nodes.values()
    unlabelled = not all(map(view.is_new, nodes)) and not any(map(is_scanned, nodes))
    if "NFD operator" in pods:
        step = f"Create a NodeFeatureDiscovery in {namespace_of(pods['NFD operator'][0])}."
        if view.whole(NFD) or view.whole(POD):
            return "The NFD operator is installed, and has no NodeFeatureDiscovery, so it runs no worker.", step
        return ("Most likely the NFD operator has no NodeFeatureDiscovery.", step) if unlabelled else None
    if view.whole(POD):
        return "Node Feature Discovery is not installed: the cluster has none of its pods.", _INSTALL
    return ("Most likely NFD is not installed: no node has any label of it.", _INSTALL) if unlabelled else None


def _unapplied(view: View, node: Obj) -> Reason | None:
    """Return that the master is at fault, if it runs and the node's worker has done its part."""
    masters = view.once(_by_part).get("NFD master", ())
    if view.is_new(node) or not any(map(is_ready, masters)):
        return None
    if not view.may_spend(_unapplied, name_of(node), _MOST_ASKED) or not published(view, node):
        return None
    return (
        "The worker has published the node's NodeFeature, so NFD's master has not applied it or has removed the "
        "labels, as it can after a restart while its cache is incomplete.",
        "Delete the node's NodeFeature and its worker pod, so that the master sees it anew. If it recurs, upgrade.",
    )


def with_lack(view: View, finding: Finding, node: Obj | None = None) -> Finding:
    """Return a finding about unscanned nodes, with the part of NFD that is missing or idle, if one is."""
    why = view.once(lack) or (_unapplied(view, node) if node else None)
    return replace(finding, message=f"{finding.message} {why[0]}", next_step=why[1]) if why else finding


def class_alone(nodes: Sequence[Obj]) -> Reason | None:
    """Return that NFD leaves the vendor out of its PCI labels, if the nodes show so."""
    found = (label for node in nodes for label in labels_of(node) if _CLASS_ALONE.fullmatch(label))
    if not (label := max(found, default="")):
        return None
    return (
        f"NFD labels PCI devices by class alone ({label.removeprefix(NFD_PREFIX)}), without the vendor 10de.",
        "Set NFD's sources.pci.deviceLabelFields to [vendor], and delete its worker pods.",
    )


def why_no_pci_label(nodes: Sequence[Obj]) -> Reason | None:
    """Return why none of the nodes has the label for NVIDIA's PCI vendor that is looked for."""
    if shaped := next(filter(None, map(pci_label, nodes)), ""):
        step = "Set NFD's sources.pci.deviceLabelFields to [vendor], or select the label that it gives."
        return f"NFD labels the GPU {shaped}, from other PCI fields.", step
    if any("WSL2" in dig(node, "status", "nodeInfo", "kernelVersion", default="") for node in nodes):
        return "Under WSL 2 the GPU is no PCI device of NVIDIA's, so NFD never sets that label.", "Set it by hand."
    return class_alone(nodes)


def degraded_instances(view: View) -> Iterator[Finding]:
    """Note what the NFD operator says of its instance. Nodes keep their labels, and the status can be stale."""
    for instance, message in _degraded(view):
        yield info("nfd-degraded", ref(instance), message, _DEGRADED)


def rival_masters(view: View) -> Iterator[Finding]:
    """Note several installations. They agree while their releases and settings do, so this is no fault in itself."""
    unnamed = (pod for pod in view.once(_by_part).get("NFD master", ()) if "-instance" not in str(pod.get("spec")))
    installs = grouped(unnamed, namespace_of)
    if len(installs) > 1:
        message = (
            f"NFD is installed more than once (in {some(installs)}). Where their settings differ, each removes the "
            "other's labels, and the GPU Operator's pods restart whenever those go."
        )
        next_step = "Keep one. The GPU Operator's chart leaves its own out with nfd.enabled=false."
        yield info("nfd-overlap", ref(next(iter(installs.values()))[0]), message, next_step)


RULES = (Rule("nfd", rival_masters), Rule("nfd", degraded_instances, symptom=True))
