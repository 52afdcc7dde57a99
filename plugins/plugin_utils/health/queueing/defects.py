"""Naming the defect of Kueue's release that a finding shows."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from ...model.findings import Finding
from ...model.objects import Obj, dig, labels_of
from ...model.text import some
from ..causes import Facts
from ..causes.matching import holds
from ..causes.suspects import kueue_admission, kueue_pods
from ..causes.suspects.defect import Defect
from ..context.releases import Release, release_in
from ..view import View
from .controller import controllers, from_controller, stopped_controller

DEFECTS = (*kueue_admission.DEFECTS, *kueue_pods.DEFECTS)  # the first that fits is named
_TAG = re.compile(r"/kueue:v(0\.\d+\.\d+)(@|$)")  # a vendor's build has its own numbers
_TOPOLOGY = re.compile(r"kueue\.x-k8s\.io/podset-([a-z-]+)-topology")
_GROUPS = {
    "leaderworkerset.sigs.k8s.io/name": "LeaderWorkerSet",
    "statefulset.kubernetes.io/pod-name": "StatefulSet",
}


def running_release(view: View) -> str:
    """Return the release that all of the controller's pods run, if their images tell."""
    containers = (each for pod in view.once(controllers) for each in dig(pod, "spec", "containers", default=()))
    tags = {found[1] for each in containers if (found := _TAG.search(each.get("image", "")))}
    return tags.pop() if len(tags) == 1 else ""


def _has(release: Release, firsts: str) -> bool:
    """Return whether a release has a change, given the first release with it in each minor release that got it."""
    got = [release_in(each) for each in firsts.split()]
    return not got or any(each[:2] == release[:2] and each <= release for each in got) or release > max(got)


def _set_twice(containers: Iterable[Obj]) -> str:
    counts = (Counter(each.get("name", "") for each in container.get("env") or ()) for container in containers)
    names = [name for each in counts for name, count in each.items() if count > 1]
    return some(names) if names else ""


def own_facts(held: Obj) -> dict[str, str]:
    """Return what a job or a pod shows by itself."""
    spec = dig(held, "spec", "template", "spec") or held.get("spec") or {}
    labels, annotations = labels_of(held), dig(held, "metadata", "annotations", default={})
    topologies = [found[1] for key in annotations if (found := _TOPOLOGY.fullmatch(key))]
    return {
        "twice": _set_twice(spec.get("containers") or ()),
        "init_twice": _set_twice(spec.get("initContainers") or ()),
        "elastic": "yes" if annotations.get("kueue.x-k8s.io/elastic-job") == "true" else "",
        "slices_only": "yes" if topologies == ["slice-required"] else "",
        "group": next((kind for label, kind in _GROUPS.items() if label in labels), ""),
        "queue_label": "yes" if "kueue.x-k8s.io/queue-name" in labels else "no",
    }


def _told(defect: Defect, release: str, finding: Finding, facts: Facts) -> Finding:
    fixes = [each for each in defect.fixed.split() if release_in(each) > release_in(release)]
    who = f"Kueue {release}" if release else f"Kueue before {fixes[-1]}"
    why = f"{'' if defect.sure else 'One suspect: '}{who} {defect.does.format_map(facts)}."
    step = f"Upgrade Kueue: the fix is in {' and '.join(fixes)}. Until then, {defect.meanwhile}"
    step += "" if defect.sure and release else f" Otherwise: {finding.next_step}"
    return replace(finding, message=f"{(release and defect.instead) or finding.message} {why}", next_step=step)


def with_defect(view: View, finding: Finding, facts: Facts, sure_only: bool = False) -> Finding:
    """Return the finding with the defect that it shows, if the running release has it or may have it."""
    if view.outlook.watching or view.once(stopped_controller):
        return finding
    release, shown = view.once(running_release), f"{finding.id} {finding.message} {finding.evidence}"
    numbers = release_in(release)
    for defect in (each for each in DEFECTS if each.sure or (release and not sure_only)):
        affected = not release or (_has(numbers, defect.since) and not _has(numbers, defect.fixed))
        if affected and holds(defect.given, facts) and re.search(defect.symptom, shown):
            return _told(defect, release, finding, facts)
    return finding


def by_controller(view: View, held: Obj, finding: Finding, facts: Facts | None = None) -> Finding:
    """Return a held job's or pod's finding with the controller's part in it. What that logs outranks a suspect."""
    found = from_controller(view, held, finding)
    return with_defect(view, found, {**own_facts(held), **(facts or {})}, sure_only=found is not finding)
