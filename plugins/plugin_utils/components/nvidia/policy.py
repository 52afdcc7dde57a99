"""The ClusterPolicy: ours whole, or on an adopted one just the fields that the inventory needs."""

from collections.abc import Iterable, Iterator

from ...health.mig import STATE, with_reboot
from ...health.nfd import shows_nvidia
from ...health.nvidia import active_policy
from ...manifests import cluster_policy
from ...manifests.tolerations import GPU_TOLERATION, tolerating
from ...model.findings import Finding, error, info
from ...model.kinds import CLUSTER_POLICY, DAEMON_SET, DEPLOYMENT, GPU_CLUSTER, IMAGE_STREAM, NODE, NVIDIA_DRIVER, POD
from ...model.labels import is_ours, ours
from ...model.objects import Obj, contains, dig, digest, labels_of, merged, name_of, ref
from ...model.steps import OWN, READ, Apply, Need, Step
from .. import consent
from ..base import Component
from ..nfd import CAUSE_NEEDS
from ..nodes import taints_of
from ..platform import OLM
from ..world import World
from . import drivers, layout, support
from .holding import hold
from .operator import is_wanted
from .readiness import readiness

# A change under any of these gives the driver's DaemonSets a new pod template.
_RESTARTING = (
    *(
        ("driver", key)
        for key in (
            "version",
            "repository",
            "image",
            "imagePullPolicy",
            "imagePullSecrets",
            "args",
            "env",
            "secretEnv",
            "resources",
            "manager",
            "kernelModuleType",
            "kernelModuleConfig",
            "repoConfig",
            "certConfig",
            "licensingConfig",
            "virtualTopology",
            "startupProbe",
            "livenessProbe",
            "readinessProbe",
            "hostNetwork",
            "rdma",
        )
    ),
    ("gds",),
    ("gdrcopy",),
    *(("daemonsets", key) for key in ("tolerations", "labels", "annotations", "priorityClassName")),
)
# A change under any of these deletes driver pods on all nodes at once.
_REPLACING = (("driver", "enabled"), ("driver", "useNvidiaDriverCRD"), ("driver", "usePrecompiled"))
_RENAMING = (("mig", "strategy"),)
_AUTO_UPGRADE = ("driver", "upgradePolicy", "autoUpgrade")  # turning it on restarts every driver that is outdated


def _tolerations(world: World, live: Obj | None) -> list[Obj]:
    """Return the inventory's list, or else the live one, with what the pools need.

    The entries that pools needed earlier stay, since any change to the list restarts every driver.
    """
    have = dig(live, "spec", "daemonsets", "tolerations") or [GPU_TOLERATION]
    given = dig(world.spec.section("cluster_policy"), "daemonsets", "tolerations")
    if not given:
        return tolerating(taints_of(world.pools_of("nvidia")), have)
    earlier = [each for each in have if each.keys() == GPU_TOLERATION.keys() and each["operator"] == "Exists"]
    wanted = tolerating(taints_of(world.pools_of("nvidia")), [*given, *earlier])
    return have if set(map(digest, have)) == set(map(digest, wanted)) else wanted


def required_fields(world: World, live: Obj | None) -> Obj:
    """Return the fields of the ClusterPolicy that follow from the pools and the driver's pin."""
    taints = taints_of(world.pools_of("nvidia"))
    have = dig(live, "spec", "daemonsets", "tolerations") or [GPU_TOLERATION]
    spec = layout.policy_fields(world)
    if (
        live is None
        or is_ours(live)
        or tolerating(taints, [GPU_TOLERATION]) != [GPU_TOLERATION]
        or tolerating(taints, have) != have
    ):
        spec = merged(spec, {"daemonsets": {"tolerations": tolerating(taints, have)}})
    if live is None or is_ours(live) or world.spec.mig_strategy:
        spec = merged(spec, {"mig": {"strategy": layout.mig_strategy(world)}})
    if world.spec.driver:
        spec = merged(spec, {"driver": cluster_policy.pin(world.spec.driver)})
    if drivers.per_pool(world):
        spec = merged(spec, {"driver": {"useNvidiaDriverCRD": True}})
    return spec


def with_overrides(world: World, live: Obj | None, spec: Obj) -> Obj:
    """Return `spec` under gpuready_cluster_policy, whose empty strings unset nothing and whose tolerations add."""
    given = world.spec.section("cluster_policy")
    result = merged(spec, cluster_policy.without_blanks(given, spec))
    listed = dig(given, "daemonsets", "tolerations")
    if isinstance(listed, list) and all(isinstance(each, dict) for each in listed):
        result = merged(result, {"daemonsets": {"tolerations": _tolerations(world, live)}})
    return result


def _changes(world: World, live: Obj, spec: Obj, paths: Iterable[tuple[str, ...]]) -> list[str]:
    dropped: dict[tuple[str, ...], bool] = {  # what an earlier run of ours set, and this one leaves out
        ("driver", "version"): "version" in world.spec.section("driver") or bool(world.record.settings.get("driver")),
        ("driver", "useNvidiaDriverCRD"): bool(drivers.ours(world)),
    }
    found = []
    for path in paths:
        before, after = dig(live, "spec", *path), dig(spec, *path)
        if (before and dropped.get(path)) if after is None else _differs(before, after):
            found.append(f"{'.'.join(path)} from {_shown(before)} to {_shown(after)}")
    return found


def _differs(before: object, after: object) -> bool:
    """Whether writing `after` changes anything. The console writes an empty string or list for what is unset."""
    if isinstance(after, dict):
        return any(_differs(dig(before, key), value) for key, value in after.items())
    return before != after and not (before in (None, "", []) and after in (None, "", []))


def disruption(world: World, live: Obj, spec: Obj) -> list[Step]:
    """Return what must happen before `spec` changes the driver or the resource names. Empty when it may be applied."""
    renames, replaces, restarts = (_changes(world, live, spec, each) for each in (_RENAMING, _REPLACING, _RESTARTING))
    if dig(spec, *_AUTO_UPGRADE):
        restarts += _changes(world, live, spec, [_AUTO_UPGRADE])
    change = f"Changing {'; '.join([*restarts, *replaces, *renames])}"
    nodes = [name for name, node in world.nodes.items() if shows_nvidia(node) and (renames or replaces)]
    if blocked := consent.clearance(world, nodes, ref(live), change) or _reboots(world, live, spec):
        return blocked
    return hold(world, ref(live), change) if restarts or replaces else []


def _reboots(world: World, live: Obj, spec: Obj) -> list[Step]:
    """A manager that has failed tries again as soon as it may reboot."""
    before, after = (with_reboot(dig(each, "migManager", "env", default=())) for each in (live["spec"], spec))
    failed = (name for name, node in world.nodes.items() if labels_of(node).get(STATE) == "failed")
    return consent.clearance(world, failed, ref(live), "Rebooting for MIG") if after and not before else []


def _shown(value: object) -> str:
    return (
        "its default"
        if value in (None, "")
        else f"{len(value)} entries"
        if isinstance(value, list | dict)
        else str(value)
    )


class Policy(Component):
    name = "cluster-policy"
    roles = ("cluster_policy",)
    order = 10
    requires = frozenset({OLM})
    records = ("driver", "mig_strategy", "cluster_policy")

    def wanted(self, world: World) -> bool:
        return is_wanted(world) or bool(drivers.ours(world))

    def needs(self, world: World) -> Iterable[Need]:
        verbs = OWN if world.manages("cluster_policy") else READ
        reads = (Need(kind, READ) for kind in (DEPLOYMENT, DAEMON_SET, GPU_CLUSTER, NODE, POD))
        return (
            Need(CLUSTER_POLICY, verbs),
            Need(NVIDIA_DRIVER, verbs),
            Need(IMAGE_STREAM, READ, "openshift"),
            *reads,
            *CAUSE_NEEDS,
        )

    def check(self, world: World) -> Iterator[Finding]:
        for other in world.cluster.find(GPU_CLUSTER):
            message = "The cluster hands out GPUs through DRA, which cannot run beside a ClusterPolicy."
            yield error("gpu-cluster-present", ref(other), message, "Remove it first, or leave this cluster as it is.")
        yield from support.stray_drivers(world)

    def steps(self, world: World) -> Iterator[Step]:
        live = active_policy(world.cluster)
        if live and not is_ours(live):
            yield info(
                "adopted", ref(live), "It was here already, and keeps every field that the inventory does not set."
            )
        if not world.cluster.serves(CLUSTER_POLICY) and "gpu-operator" not in world.run.components:
            yield error(
                "operator-missing",
                "ClusterPolicy",
                "The GPU Operator is not installed.",
                "Run the gpu_operator role first.",
            )
        elif world.manages("cluster_policy"):
            yield from self._writes(world, live)
        elif live is None:
            message = "It is in gpuready_unmanaged, and no ClusterPolicy exists."
            yield error(
                "unmanaged-missing", "gpuready_cluster_policy", message, "Make one first, or take it off that list."
            )
        elif not contains(
            live["spec"], needed := required_fields(world, {**live, "metadata": {"name": name_of(live)}})
        ):
            lacking = {key: value for key, value in needed.items() if not contains(live["spec"].get(key), value)}
            message = "It is unmanaged, and lacks settings that the pools need."
            yield error("unmanaged-differs", ref(live), message, f"Add this to its spec where it is managed: {lacking}")
        yield from readiness(world, live)

    def _writes(self, world: World, live: Obj | None) -> Iterator[Step]:
        own = live is None or is_ours(live)
        spec = with_overrides(world, live, merged(cluster_policy.DEFAULTS if own else {}, required_fields(world, live)))
        if live and (held := disruption(world, live, spec)):
            yield from held
            return
        unpinned = "version" in world.spec.section("driver") and not dig(spec, "driver", "version")
        if live and unpinned and dig(live, "spec", "driver", "version") and not own:
            spec = merged(spec, {"driver": dict.fromkeys(("version", "repository", "image"), "")})  # another's pin
        yield from drivers.steps(world)
        yield from drivers.leftovers(world)
        if live is None:
            yield Apply(CLUSTER_POLICY, CLUSTER_POLICY.new(cluster_policy.NAME, labels=ours(), spec=spec))
        elif spec or any(entry.get("manager") == "gpuready" for entry in live["metadata"].get("managedFields", ())):
            obj = CLUSTER_POLICY.new(name_of(live), labels=ours() if own else None) | ({"spec": spec} if spec else {})
            yield Apply(CLUSTER_POLICY, obj, force=own or "cluster_policy" in world.spec.take_ownership)


COMPONENTS = (Policy(),)
