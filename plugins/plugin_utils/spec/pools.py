"""A pool: the one description from which machines, taints, resource names and the proof all follow."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from ..model.findings import Finding
from ..model.labels import ACCELERATOR, GPU, MIG_CONFIG, PLUGIN_CONFIG
from ..model.objects import Obj, dig
from . import gke, intel, mig, operators, values
from .fields import STATE, Leaf, Named, Section, Through, fault
from .operators import Driver

MOST_POOLS = 100
MOST_NODES = 5000
_count = values.integer(0, MOST_NODES)
pool_name = values.matching(r"[a-z]([-a-z0-9]{0,38}[a-z0-9])?", "at most 40 lower-case letters, digits and '-'")
_machine_type = values.matching(r"[a-z0-9][-a-z0-9.]{0,62}", "a machine type", values.lower)
_zones = values.list_of(values.matching(r"[-a-z0-9]{1,63}", "a zone's name", values.lower))


def _sharing(doc: str) -> Section:
    fields = {
        "replicas": Leaf(values.integer(2, 1000), "How many pods share each GPU or slice."),
        "rename": Leaf(values.boolean, "Advertise the shares as `<resource>.shared`."),
    }
    return Section(fields, doc, shorthand="replicas", clearable=True)


def _selector(value: Any) -> dict[str, str]:
    if not (selector := values.labels(value)):
        raise ValueError("An empty selector would match every node. Give at least one label.")
    return selector


def _tag_text(value: Any) -> str:
    if not (text := values.text(value)).isprintable():
        raise ValueError(f"A tag cannot hold line breaks or control characters, as {values.shown(value)} does.")
    return text


def _tags(value: Any) -> dict[str, str]:
    """Parse tags from a mapping, or from `key=value` items. Each cloud has further rules of its own."""
    value = values.decoded(value)
    if not isinstance(value, dict):
        value = dict(item.partition("=")[::2] for item in values.list_of(values.text)(value))
    tags = {_tag_text(key): "" if item is None else _tag_text(item) for key, item in value.items()}
    if "" in tags:
        raise ValueError("A tag needs a key.")
    return tags


POOL = Section(
    {
        "instance_type": Leaf(_machine_type, "The platform's machine type."),
        "node_selector": Leaf(_selector, "In place of a machine type: the labels of nodes that exist already."),
        "adopt": Leaf(
            values.list_of(values.dns_name),
            "MachineSets that exist, at most one in each zone. From then on they are this pool's own. What the pool "
            "leaves out, such as its type or size, is read from them.",
        ),
        "zones": Leaf(
            _zones, "The zones for the pool's machines. Default: one zone that has workers and offers the type."
        ),
        "fallback": Section(
            {
                "zones": Leaf(_zones, "Zones to try after the pool's own, in this order."),
                "instance_types": Leaf(
                    values.list_of(_machine_type),
                    "Types to try next, in this order. Each must have the same GPU model and count.",
                ),
                "on_demand": Leaf(values.boolean, "Last, buy on demand in place of spot. Default: false."),
            },
            "What to try when the cloud has no capacity for a machine. `false` clears it.",
            clearable=True,
        ),
        "replicas": Leaf(
            _count, "Nodes in total, spread over the zones. Default: 1. With a selector: how many it must match."
        ),
        "autoscale": Section(
            {
                "min": Leaf(_count, "The fewest nodes. Default: 0."),
                "max": Leaf(values.integer(1, MOST_NODES), "The most nodes. Required."),
            },
            "In place of `replicas`: the autoscaler's range, in total.",
            clearable=True,
        ),
        "price": Leaf(
            lambda value: False if value is False or value == "false" else values.dollars(value),
            "USD for one node and hour, in place of the list price. `false` clears it.",
        ),
        "spot": Leaf(values.boolean, "Use spot instances. Default: false."),
        "access": Leaf(
            values.one_of("shared", "private"),
            "`shared` or `private`: the suffix of the accelerator name, as in NVIDIA-L40S-SHARED. Default: shared.",
        ),
        "accelerator": Leaf(
            values.or_off(values.label_name),
            "Replaces the generated accelerator name. `false` resets it, and removes the label from a pool where it "
            "would block autoscaling.",
        ),
        "disk_gb": Leaf(
            values.integer(20, 65536),
            "The root disk's size, in GB. Default on AWS: 120, or the workers' size if larger.",
        ),
        "labels": Leaf(values.labels, "Node labels. The mapping replaces the last one; `{}` clears it."),
        "tags": Leaf(
            _tags, "Cloud tags, added to those of the workers. The mapping replaces the last one; `{}` clears it."
        ),
        "gpu_taint": Leaf(
            values.boolean,
            "Taint nodes `nvidia.com/gpu=<accelerator>:NoSchedule`. Default: true, but false with a selector.",
        ),
        "taints": Leaf(
            values.list_of(values.taint), "More taints, as `key=value:effect` or mappings. `[]` clears them."
        ),
        "time_slicing": _sharing("Share each GPU or slice by time-slicing."),
        "mps": _sharing("Share each GPU through MPS."),
        "mig": Leaf(
            mig.parse,
            "The MIG layout for each GPU: counts, a name, or a list of `{devices, layout}`. `false` clears it.",
        ),
        "mig_reboot": Leaf(values.boolean, "Let the MIG manager reboot a node where a mode change needs it."),
        "reservation": Leaf(values.or_off(values.text), "A capacity reservation. `false` clears it."),
        "aws": Section(
            {
                "capacity_block": Leaf(values.boolean, "The reservation is a Capacity Block."),
                "placement_group": Leaf(values.or_off(values.text), "The name of an existing placement group."),
                "efa": Leaf(values.boolean, "Make the network interface an EFA."),
                "provider_spec": Through(doc="Merged over the generated providerSpec."),
            },
            "Pool settings that apply only on AWS.",
        ),
        "driver": operators.driver("This pool's own driver, through an NVIDIADriver."),
        "gpu": Section(
            {
                "model": Leaf(values.text, "The GPU model, such as A100-80GB."),
                "count": Leaf(values.integer(1, 64), "GPUs in each node."),
            },
            "The GPUs in each node. Optional with a selector; needed for a machine type that this collection does "
            "not know.",
            clearable=True,
        ),
        "vendor": Leaf(values.one_of("nvidia", "intel"), "The GPUs' vendor: nvidia (default) or intel."),
        "intel": intel.POOL_SECTION,
        "gke": gke.POOL_SECTION,
        "state": STATE,
    },
    "One pool.",
    rivals=(("replicas", "autoscale"), ("time_slicing", "mps"), ("instance_type", "node_selector")),
    fresh=("state",),
)
POOLS = Named(POOL, "GPU pools, by name.", MOST_POOLS, pool_name)


@dataclass(frozen=True)
class Sharing:
    mode: Literal["time_slicing", "mps"]
    replicas: int
    rename: bool = False


@dataclass(frozen=True)
class Aws:
    capacity_block: bool = False
    placement_group: str = ""
    efa: bool = False
    provider_spec: Obj = field(default_factory=dict)


@dataclass(frozen=True)
class Fallback:
    zones: tuple[str, ...] = ()
    instance_types: tuple[str, ...] = ()
    on_demand: bool = False

    @classmethod
    def of(cls, given: Obj) -> "Fallback":
        return cls(tuple(given.get("zones", ())), tuple(given.get("instance_types", ())), given.get("on_demand", False))

    def __bool__(self) -> bool:
        return bool(self.zones or self.instance_types or self.on_demand)


@dataclass(frozen=True)
class Pool:
    name: str
    settings: Obj  # the normal form, with only what was given or recorded
    declared: bool  # false: known only from the record
    parked: bool
    absent: bool
    instance_type: str
    node_selector: dict[str, str]
    adopt: tuple[str, ...]
    zones: tuple[str, ...]
    fallback: Fallback
    least: int  # nodes; both are 0 while the pool is parked or absent
    most: int
    autoscaled: bool
    price: float | None
    spot: bool
    access: str
    accelerator: str
    disk_gb: int | None
    labels: dict[str, str]
    tags: dict[str, str]
    gpu_taint: bool
    taints: tuple[Obj, ...]
    sharing: Sharing | None
    mig: mig.Mig | None
    mig_reboot: bool
    reservation: str
    aws: Aws
    driver: Driver | None
    gpu_model: str
    gpu_count: int
    vendor: str

    @property
    def instance_types(self) -> tuple[str, ...]:
        """Return every type that the pool may have. They all have the same GPUs."""
        return self.instance_type, *self.fallback.instance_types

    def fault(self, key: str, message: str, next_step: str = "") -> Finding:
        return fault(("pools", self.name, key) if key else ("pools", self.name), message, next_step)

    @classmethod
    def of(
        cls, name: str, given: Obj, declared: bool = True, parked: bool = False, driver: Obj | None = None
    ) -> "Pool":
        absent = given.get("state") == "absent"
        scale = given.get("autoscale") or {"min": given.get("replicas", 1), "max": given.get("replicas", 1)}
        idle = absent or parked
        mode: Literal["time_slicing", "mps"] = "mps" if given.get("mps") else "time_slicing"
        gpu = given.get("gpu") or {}
        return cls(
            name=name,
            settings=given,
            declared=declared,
            parked=parked,
            absent=absent,
            instance_type=given.get("instance_type", ""),
            node_selector=given.get("node_selector", {}),
            adopt=tuple(given.get("adopt", ())),
            zones=tuple(sorted(given.get("zones", ()))),
            fallback=Fallback.of(given.get("fallback") or {}),
            least=0 if idle else scale.get("min", 0),
            most=0 if idle else scale.get("max", 0),
            autoscaled=bool(given.get("autoscale")) and not idle,
            price=None if given.get("price") is False else given.get("price"),
            spot=given.get("spot", False),
            access=given.get("access", "shared"),
            accelerator=given.get("accelerator") or "",
            disk_gb=given.get("disk_gb"),
            labels=given.get("labels", {}),
            tags=given.get("tags", {}),
            gpu_taint=given.get("gpu_taint", "node_selector" not in given),
            taints=tuple(given.get("taints", ())),
            sharing=Sharing(mode, **given[mode]) if "replicas" in (given.get(mode) or {}) else None,
            mig=given.get("mig") or None,
            mig_reboot=given.get("mig_reboot", False),
            reservation=given.get("reservation") or "",
            aws=Aws(**{key: value for key, value in given.get("aws", {}).items() if value}),
            driver=Driver.of(given.get("driver"), driver),
            gpu_model=gpu.get("model", ""),
            gpu_count=gpu.get("count", 0),
            vendor=given.get("vendor", "intel" if given.get("intel") else "nvidia"),
        )


def _what_is_priced(given: Obj) -> tuple[object, ...]:
    """Return the type, market and selector that a pool's `price` is for."""
    pool = Pool.of("", given)
    provider = pool.aws.provider_spec
    market_type = provider.get("marketType", "CapacityBlock" if pool.aws.capacity_block else None)
    has_spot_options = provider.get("spotMarketOptions", {} if pool.spot else None) is not None
    return (
        provider.get("instanceType") or pool.instance_type,
        "Spot" if has_spot_options else market_type or "OnDemand",
        provider.get("capacityReservationId", pool.reservation) or "",
        dig(provider, "placement", "tenancy") or "default",
        pool.node_selector,
    )


def price_lapses(recorded: Obj, given: Obj) -> bool:
    """Return whether `given` changes what a pool's recorded `price` was for, and gives no price itself."""
    if recorded.get("price", False) is False or "price" in given:
        return False
    return _what_is_priced(recorded) != _what_is_priced(POOL.overlay(recorded, given))


def laid_over(recorded: Obj, given: Obj) -> Obj:
    """Return a pool's settings over its recorded ones, without a price that has lapsed."""
    settings = POOL.overlay(recorded, given)
    if price_lapses(recorded, given):
        del settings["price"]
    return settings


_MACHINES_ONLY = ("adopt", "zones", "fallback", "autoscale", "spot", "disk_gb", "tags", "reservation", "aws", "gke")
_DERIVED_LABELS = {ACCELERATOR: "accelerator", MIG_CONFIG: "mig", PLUGIN_CONFIG: "time_slicing or mps"}


def contradictions(pool: Pool) -> Iterator[Finding]:
    """Yield an error for each contradiction between one pool's keys, on any platform."""
    given = pool.settings
    for first, second in POOL.rivals:
        if given.get(first, False) is not False and given.get(second, False) is not False:
            message = f"Pool {pool.name} sets both {first} and {second}, which cannot be used together."
            yield pool.fault(second, message, "Keep one of the two.")
    if not (pool.instance_type or pool.node_selector or pool.adopt):
        message = f"Pool {pool.name} sets neither instance_type nor node_selector."
        yield pool.fault("", message, "Give instance_type, or node_selector for nodes that exist already.")
    if pool.node_selector and not pool.instance_type:
        for key in filter(given.get, _MACHINES_ONLY):
            yield pool.fault(
                key, f"{key} applies only to machines that a pool creates, and pool {pool.name} selects existing nodes."
            )
    if (scale := given.get("autoscale")) and scale.get("min", 0) > scale.get("max", -1):
        yield pool.fault("autoscale", f"The autoscale of pool {pool.name} needs a max, no smaller than min.")
    for key, part in (("time_slicing", "replicas"), ("mps", "replicas"), ("driver", "version"), ("gpu", "count")):
        if given.get(key) and part not in given[key]:
            yield pool.fault(key, f"The {key} of pool {pool.name} needs {part}.")
    if pool.spot and pool.reservation:
        yield pool.fault("spot", "Spot instances cannot use a reservation.", "Set spot or reservation to false.")
    if pool.fallback and given.get("autoscale"):
        message = f"Pool {pool.name} cannot fall back, since its autoscaler buys machines when no run is there."
        next_step = "Set fallback to false and list several zones, among which the autoscaler chooses; or set replicas."
        yield pool.fault("fallback", message, next_step)
    for key in pool.labels:
        if key in _DERIVED_LABELS or key.startswith("gpuready/"):
            message = f"{key} follows from {_DERIVED_LABELS.get(key, 'the pool')}."
            yield pool.fault("labels", message, "Remove the label.")
    keys = [(taint["key"], taint["effect"]) for taint in pool.taints]
    if pool.gpu_taint:
        keys.append((GPU, "NoSchedule"))
    for key, effect in sorted({pair for pair in keys if keys.count(pair) > 1}):
        message = f"{key}:{effect} is there twice."
        yield pool.fault("taints", message, "Remove one; gpu_taint: false drops the GPU taint.")
