"""Node Feature Discovery settings that hide GPUs."""

import contextlib
import re
from collections.abc import Iterable, Iterator

from ...model.findings import Finding, error, warning
from ...model.kinds import CLUSTER_VERSION, NFD
from ...model.labels import NFD_GPU, NFD_PREFIX
from ...model.objects import Obj, dig, labels_of, ref
from ...model.snapshot import Snapshot
from ...model.text import version_key
from ...model.yaml_text import config_file
from ..rules import Rule
from ..view import View

_PCI_FIELDS = {"class", "vendor", "device", "subsystem_vendor", "subsystem_device"}


def is_scanned(node: Obj) -> bool:
    return any(label.startswith(NFD_PREFIX) for label in labels_of(node))


def shows_nvidia(node: Obj) -> bool:
    return any(labels_of(node).get(label) == "true" for label in NFD_GPU)


def openshift_version(snapshot: Snapshot) -> str:
    return dig(snapshot.get(CLUSTER_VERSION, "version"), "status", "desired", "version", default="")


def worker_config(instance: Obj) -> Obj:
    config = config_file(dig(instance, "spec", "workerConfig", "configData", default=""))
    return config if isinstance(config, dict) else {}  # the worker falls back to its defaults too


def _unpublished(instance: Obj) -> str:
    """Return the setting that stops NFD from publishing PCI labels; empty if there is none."""
    core = dig(worker_config(instance), "core", default={})
    if dig(core, "noPublish"):
        return "core.noPublish: true"
    key = "sources" if dig(core, "sources") is not None else "labelSources"  # the deprecated one wins
    sources = dig(core, key, default=["all"])
    switches = [each for each in sources if each in ("all", "pci", "-pci")] if isinstance(sources, list) else ["all"]
    if not switches or switches[-1] == "-pci":
        return f"core.{key}: {sources}"
    names = [label.removeprefix(NFD_PREFIX) for label in NFD_GPU]
    for pattern in (dig(core, "labelWhiteList"), dig(instance, "spec", "labelWhiteList")):
        with contextlib.suppress(re.error):  # Go's syntax is not quite Python's
            if isinstance(pattern, str) and not any(re.search(pattern.strip(), name) for name in names):
                return f"labelWhiteList: {pattern}"
    return ""


def hides_gpus(instance: Obj, nodes: Iterable[Obj] = ()) -> Finding | None:
    """Return why the GPU Operator would see no GPU. A node that has the label shows that a rule supplies it."""
    pci = dig(worker_config(instance), "sources", "pci", default={})
    given = dig(pci, "deviceLabelFields", default=())
    fields = set(map(str, given)) & _PCI_FIELDS or {"class", "vendor"}  # NFD ignores other names
    classes = dig(pci, "deviceClassWhitelist", default=["03"])
    if fields not in ({"vendor"}, {"class", "vendor"}):
        message, said = "NFD's PCI labels have a shape that the GPU Operator ignores.", f"deviceLabelFields: {given}"
        next_step = "Set deviceLabelFields to [vendor], once nothing else selects on the current labels."
    elif not any(display.startswith(str(start)) for start in classes for display in ("0300", "0302")):
        message, said = "NFD does not label GPUs' PCI class.", f"deviceClassWhitelist: {classes}"
        next_step = 'Add "03" to deviceClassWhitelist.'
    elif (said := _unpublished(instance)) and not any(map(shows_nvidia, nodes)):
        message = "NFD is set not to publish the PCI label that the GPU Operator looks for."
        next_step = "Change that setting, so that pci-10de.present is published."
    else:
        return None
    next_step += " A worker reads its settings only at start, so delete the nfd-worker pods (under site.yml, rerun)."
    return error("nfd-label-shape", ref(instance), message, next_step, said)


def stale_image(snapshot: Snapshot, instance: Obj) -> Finding | None:
    image = dig(instance, "spec", "operand", "image", default="")
    tag = image.rpartition("/")[2].partition("@")[0].partition(":")[2].removeprefix("v")
    running = openshift_version(snapshot) if tag.startswith("4.") else ""
    if not running or version_key(tag)[:2] == version_key(running)[:2]:
        return None
    message = (
        f"The NodeFeatureDiscovery pins an operand image for another release than OpenShift {running}, which can "
        "crash NFD's pods."
    )
    return warning("nfd-stale-image", ref(instance), message, "Remove spec.operand.image.", image)


def bad_settings(snapshot: View) -> Iterator[Finding]:
    for instance in snapshot.find(NFD):
        yield from filter(None, [hides_gpus(instance, snapshot.nodes.values())])
        yield from filter(None, [stale_image(snapshot, instance)])


RULES = (Rule("nfd", bad_settings),)
