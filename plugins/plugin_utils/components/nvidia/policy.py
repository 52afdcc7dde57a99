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
from ...model.objects import Obj, condition, contains, dig, labels_of, merged, name_of, ref
from ...model.pods import is_ready
from ...model.steps import OWN, READ, Apply, Need, Step, Waiting
from .. import consent
from ..base import Component
from ..nodes import taints_of
from ..platform import OLM
from ..world import World
from . import drivers, layout
from .operator import is_wanted
from .vendor import stack

# A change under any of these restarts the driver on every node, or renames every GPU resource.
_DISRUPTIVE = (
    ("driver", "version"),
    ("driver", "repository"),
    ("driver", "image"),
    ("driver", "enabled"),
    ("driver", "env"),
    ("driver", "kernelModuleType"),
    ("driver", "kernelModuleConfig"),
    ("driver", "useNvidiaDriverCRD"),
    ("driver", "usePrecompiled"),
    ("driver", "rdma"),
    ("daemonsets", "tolerations"),
    ("daemonsets", "labels"),
    ("daemonsets", "annotations"),
    ("daemonsets", "priorityClassName"),
    ("mig", "strategy"),
)


def required_fields(world: World, live: Obj | None) -> Obj:
    """What follows from the inventory. Tolerations only ever grow, since losing one restarts every driver."""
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


def disruption(world: World, live: Obj, spec: Obj) -> list[Step]:
    """Consent for whatever `spec` changes in the driver or the resource names. Empty when it may be applied."""
    was = world.record.settings
    dropped = {  # what an earlier run of ours set, and this one leaves out
        ("driver", "version"): "version" in (world.spec.section("driver")) or bool(was.get("driver")),
        ("driver", "useNvidiaDriverCRD"): bool(drivers.ours(world)),
    }
    changes = [
        f"{'.'.join(path)} from {_shown(dig(live, 'spec', *path))} to {_shown(dig(spec, *path))}"
        for path in _DISRUPTIVE
        if (dig(spec, *path) is not None and not contains(dig(live, "spec", *path), dig(spec, *path)))
        or (dig(spec, *path) is None and dropped.get(path) and dig(live, "spec", *path))
    ]
    if not changes:
        return _reboots(world, live, spec)
    nodes = (name for name, node in world.nodes.items() if shows_nvidia(node))
    return consent.clearance(world, nodes, ref(live), f"Changing {'; '.join(changes)}")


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


def _awaited_nodes(world: World) -> dict[str, Obj]:
    """Return the pools' Ready nodes; in a run with no pools, every Ready GPU node."""
    pooled = [node for pool in world.pools_of("nvidia") for node in pool.nodes]
    nodes = pooled if world.spec.all_pools else filter(shows_nvidia, world.nodes.values())
    return {name_of(node): node for node in nodes if is_ready(node)}


def readiness(world: World, live: Obj | None) -> Iterator[Step]:
    """Wait for the ClusterPolicy; or for the pools' own nodes, where another GPU node may hold it at notReady."""
    if dig(live, "status", "state") == "ready":
        return
    own = _awaited_nodes(world)
    others = any(shows_nvidia(node) and name not in own for name, node in world.nodes.items())
    if live is None or not others or dig(condition(live, "Error"), "reason") != "OperandNotReady":
        reason = dig(condition(live or {}, "Error"), "message") or "the GPU Operator has not reported on it yet"
        yield Waiting(ref(live) if live else "ClusterPolicy", reason)
    elif "verify" not in world.run.components:
        yield from (Waiting(ref(node), lag) for node in own.values() if (lag := world.once(stack).lag(node)))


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
        return Need(CLUSTER_POLICY, verbs), Need(NVIDIA_DRIVER, verbs), Need(IMAGE_STREAM, READ, "openshift"), *reads

    def check(self, world: World) -> Iterator[Finding]:
        for other in world.cluster.find(GPU_CLUSTER):
            message = "The cluster hands out GPUs through DRA, which cannot run beside a ClusterPolicy."
            yield error("gpu-cluster-present", ref(other), message, "Remove it first, or leave this cluster as it is.")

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
        spec = merged(
            merged(cluster_policy.DEFAULTS if own else {}, required_fields(world, live)),
            world.spec.section("cluster_policy"),
        )
        if live and (held := disruption(world, live, spec)):
            yield from held
            return
        if (
            live
            and not own
            and not world.spec.driver
            and "version" in world.spec.section("driver")
            and dig(live, "spec", "driver", "version")
        ):
            spec = merged(spec, {"driver": dict.fromkeys(("version", "repository", "image"), "")})  # another's pin
        yield from drivers.steps(world)
        yield from drivers.leftovers(world)
        if live is None:
            yield Apply(CLUSTER_POLICY, CLUSTER_POLICY.new(cluster_policy.NAME, labels=ours(), spec=spec))
        elif spec or any(entry.get("manager") == "gpuready" for entry in live["metadata"].get("managedFields", ())):
            obj = CLUSTER_POLICY.new(name_of(live), labels=ours() if own else None, **({"spec": spec} if spec else {}))
            yield Apply(CLUSTER_POLICY, obj, force=own or "cluster_policy" in world.spec.take_ownership)


COMPONENTS = (Policy(),)
