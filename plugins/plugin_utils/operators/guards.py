"""Guards for the operators other than NVIDIA's: their Subscriptions, Helm releases and custom resources."""

from ..core.disruption.proposal import Guard, Proposal, all_but
from ..model.kinds import INSTALL_PLAN, NFD, SUBSCRIPTION
from ..model.objects import Obj, dig, name_of
from ..model.releases import RELEASE
from ..model.steps import Step

# operator-lifecycle-manager, pkg/controller/operators/catalog/operator.go: a Manual plan waits for `spec.approved`.
_UNDER_MANUAL = dict.fromkeys(
    ("channel", "source", "sourceNamespace", "startingCSV", "installPlanApproval"),
    "OLM installs nothing until the InstallPlan is approved.",
)
# node-feature-discovery, pkg/nfd-worker/nfd-worker.go: the worker's DaemonSet also owns its NodeFeature.
_WORKER_RESTART = "A node keeps its labels while its NFD worker restarts."
_CONTROLLER_RESTART = "The controller restarts with the same settings, and leaves admitted jobs alone."
_UPGRADE = "Only the upgrade playbook moves it, and no driver restarts."
_POD_SETTINGS = ("tolerations", "resources", "nodeSelector", "affinity")

# The harmless fields of each Helm release, by its name.
_RELEASES = {
    "node-feature-discovery": {
        "version": _UPGRADE,
        **{f"values.worker.{key}": _WORKER_RESTART for key in ("tolerations", "resources")},
        **{f"values.{part}.{key}": _WORKER_RESTART for part in ("master", "gc") for key in _POD_SETTINGS},
    },
    "kueue": {"version": _UPGRADE, "values.controllerManager": _CONTROLLER_RESTART},
    "jobset": {"version": _UPGRADE, "values.controller": _CONTROLLER_RESTART},
    "cert-manager": dict.fromkeys(("version", "values"), "The chart issues certificates, and touches no node or pod."),
    "intel-device-plugins-operator": dict.fromkeys(
        ("version", "values"), "Running pods keep their devices while Intel's plugin restarts."
    ),
}
_KUEUE = {
    "config.integrations": "A job without a queue label is left alone, whatever its kind.",
    **dict.fromkeys(("logLevel", "operatorLogLevel"), _CONTROLLER_RESTART),
}


def is_manual(subscription: Obj | None) -> bool:
    return bool(dig(subscription, "spec", "installPlanApproval") == "Manual")


def moves_operator(proposal: Proposal) -> bool:
    """Whether a write to a Subscription can make OLM change a running operator. Deleting one leaves it running."""
    harmless = _UNDER_MANUAL if is_manual(proposal.change.after) else {}
    return proposal.change.verb == "update" and any(not each.row_in(harmless) for each in proposal.differences)


def _subscription(proposal: Proposal) -> list[Step]:
    return all_but({})(proposal) if moves_operator(proposal) else []


def _release(proposal: Proposal) -> list[Step]:
    return all_but(_RELEASES.get(name_of(proposal.obj), {}))(proposal)


def _install_plan(proposal: Proposal) -> list[Step]:
    """Deleting a plan undoes nothing, and an approval is a first install or the upgrade that the user asked for."""
    return [] if proposal.change.verb == "delete" else all_but({"approved": _UPGRADE})(proposal)


GUARDS = (
    Guard(SUBSCRIPTION.name, _subscription),
    Guard(INSTALL_PLAN.name, _install_plan),
    Guard(RELEASE.name, _release),
    Guard(NFD.name, all_but({"operand.workerTolerations": _WORKER_RESTART})),
    Guard("Kueue", all_but(_KUEUE)),
)
