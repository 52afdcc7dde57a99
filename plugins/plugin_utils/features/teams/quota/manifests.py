"""A team's ResourceQuota, and the pod that tests admission."""

from collections.abc import Mapping

from ....core.proof import SAMPLE_IMAGE, Workload, resources
from ....core.proof import pod as proof_pod
from ....model import quota
from ....model.kinds import POD, RESOURCE_QUOTA
from ....model.labels import POOL, ours
from ....model.objects import Obj, annotations_of, labels_of, name_of

NAME = "gpuready"
TEAM = "gpuready/team"
_NOBODY = 65534


def team_labels(team: str) -> dict[str, str]:
    return {**ours(), TEAM: team}


def resource_quota(team: str, limits: Mapping[str, int]) -> Obj:
    return RESOURCE_QUOTA.new(NAME, team, team_labels(team), spec={"hard": quota.hard(limits)})


def in_namespace(spec: Obj, namespace: Obj, gpus: Mapping[str, int]) -> Obj:
    """A proof pod's spec that holds these GPUs, and that a team's namespace has no other reason to refuse."""
    container = {**spec["containers"][0], "resources": resources(gpus)}
    security = dict(spec["securityContext"])
    if labels_of(namespace).get("pod-security.kubernetes.io/enforce") == "restricted":
        security["runAsNonRoot"] = True
        if "openshift.io/sa.scc.uid-range" not in annotations_of(namespace):  # which assigns a user
            security["runAsUser"] = _NOBODY
    return {**spec, "containers": [container], "securityContext": security}


def trial_pod(name: str, namespace: Obj, gpus: Mapping[str, int], image: str = "", pool: str = "") -> Obj:
    """Return a pod that is only ever sent as a dry run."""
    where = name_of(namespace)
    spec = proof_pod(name, where, "", "", "", "", Workload(image or SAMPLE_IMAGE))["spec"]
    if pool:
        spec["nodeSelector"] = {POOL: pool}
    return POD.new(name, where, ours(), spec=in_namespace(spec, namespace, gpus))
