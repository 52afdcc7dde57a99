"""The labels that GPU feature discovery gives a pool's nodes (k8s-device-plugin, internal/lm), once they converge."""

import re
from collections.abc import Sequence

from ...core.platform import OPERATORS
from ...core.world import LivePool
from ...hardware.gpus import Gpu, Hardware
from ...hardware.layouts import Layout
from ...health.devices.mig import PRODUCT
from ...health.gpu_operator.nvidia import active_policy
from ...model.kinds import CLUSTER_POLICY
from ...model.labels import GPU, MIG_CONFIG, MIG_DISABLED
from ...model.objects import Obj, dig, labels_of
from . import layout

# The family and the compute capability, by how a model's name starts. By pci.ids, the T4G, A10G and H20 have the chips
# of the T4, A10 and H100. The figure for the B300 and GB300 is from vLLM's source.
_CHIPS = {
    "V100": ("volta", 7, 0),
    "T4G?": ("turing", 7, 5),
    "A100|A30": ("ampere", 8, 0),
    "A10G?|A40": ("ampere", 8, 6),
    "L4|L40S?": ("ada-lovelace", 8, 9),
    "PG506": ("ampere", 8, 0),
    "H100|H20|G?H200": ("hopper", 9, 0),
    "G?B200": ("blackwell", 10, 0),
    "G?B300": ("blackwell", 10, 3),
    "RTX-PRO": ("blackwell", 12, 0),
}
# What releases that predate a family call it: Ada up to 0.17.0, and Blackwell up to 0.17.1 (GPU Operator 25.3.0).
_EARLIER_NAMES = {"ada-lovelace": ["ampere"], "blackwell": ["undefined"]}
_ONE_PRODUCT = ("T4", "T4G", "A10G", "L4", "L40S")  # the product label of these is their accelerator label
_LARGER_CARD_GB = {"V100": 32}
# What the driver reports, as a share of the memory in a name. ECC and firmware take some: an L4 has 23034 MiB.
_LEAST, _MOST = 0.8, 1.03
_ENDING = re.compile(r"-(MIG-.*|SHARED)$")
_OF_A_SLICE = re.compile(r"nvidia\.com/mig-(\d+g\.\d+gb)")


def _memories(least_gb: int, most_gb: int, asked: Sequence[str]) -> list[str]:
    """Return the ends of the range in which a memory label lies, and those of the asked values that are in it."""
    low, high = int(least_gb * 1024 * _LEAST), int(most_gb * 1024 * _MOST)
    return [str(low), str(high), *(each for each in asked if re.fullmatch(r"\d{1,9}", each) and low < int(each) < high)]


def _of_the_chip(gpu: Gpu, product: str) -> dict[str, list[str]]:
    name = "PG506" if "PG506" in product.upper() else gpu.name  # it shares the H20's row for its MIG profiles alone
    found = {"nvidia.com/mig.capable": [str(gpu.has_mig).lower()]}
    for names, (family, major, minor) in _CHIPS.items():
        if re.match(f"({names})(-|$)", name):
            found |= {f"{GPU}.compute.major": [str(major)], f"{GPU}.compute.minor": [str(minor)]}
            found[f"{GPU}.family"] = [family, *_EARLIER_NAMES.get(family, ())]
    return found


def _strategies(live: LivePool) -> list[str]:
    """Return the MIG strategies that the cluster may have. With no cluster and no setting, it may have either."""
    world = live.world
    is_set = world.spec.mig_strategy or dig(world.spec.section("cluster_policy"), "mig", "strategy")
    return [world.once(layout.mig_strategy)] if is_set or active_policy(world.cluster) else ["single", "mixed"]


def _products(live: LivePool, gpu: Gpu, now: str, asked: Sequence[str]) -> list[str]:
    """Return the product labels that there may be, without their endings."""
    if now:
        return [_ENDING.sub("", now)]
    if live.pool.instance_type and gpu.name in _ONE_PRODUCT:
        return [gpu.accelerator]
    return [f"{gpu.accelerator}-other", *(_ENDING.sub("", each) for each in asked)]


def _of_the_layout(
    live: LivePool, gpu: Gpu, layouts: list[Layout], have: dict[str, str], asked: Sequence[str]
) -> dict[str, list[str]]:
    """Under the single strategy the `gpu` labels describe slices. Otherwise they call no GPU with MIG on shared."""
    sharing, strategies = live.pool.sharing, _strategies(live)
    profiles = {name for each in layouts for name in each}
    ending = "-SHARED" if sharing and not sharing.rename else ""
    counts, memories, endings = [], [], []
    if not profiles or strategies != ["single"]:
        counts.append(str(len(layouts)))
        is_measured = f"{GPU}.memory" in have and "-MIG-" not in have.get(PRODUCT, "")
        estimate = _memories(gpu.memory_gb, _LARGER_CARD_GB.get(gpu.name, gpu.memory_gb), asked)
        memories += [have[f"{GPU}.memory"]] if is_measured else estimate
        endings.append("" if all(layouts) else ending)
    for profile in profiles if "single" in strategies else ():
        size = int(profile.partition(".")[2].partition("gb")[0])
        counts.append(str(sum(sum(each.values()) for each in layouts)))
        memories += _memories(size, size, asked)
        endings += (f"-MIG-{profile.replace('+', mark)}{ending}" for mark in ("", "."))
    mode = sharing.mode.replace("_", "-") if sharing else "none"
    return {
        f"{GPU}.count": counts,
        f"{GPU}.memory": memories,
        PRODUCT: [start + end for start in _products(live, gpu, have.get(PRODUCT, ""), asked) for end in endings],
        f"{GPU}.replicas": [str(sharing.replicas if sharing else 1), *(["0"] if profiles else [])],
        f"{GPU}.sharing-strategy": [mode, *(["none"] if profiles else [])],
        "nvidia.com/mps.capable": [str(mode == "mps").lower()],
    }


def _known_layouts(live: LivePool, node: Obj | None) -> list[Layout] | None:
    """Return each GPU's layout, if the inventory alone decides the node's MIG and sharing."""
    is_taken_over = live.pool.node_selector or live.pool.adopt or live.has_adopted
    if node is None:
        return None if is_taken_over else layout.layouts(live) or None
    hardware = layout.hardware_of(live, node)
    may_be_sliced = hardware and hardware.gpu and hardware.gpu.has_mig and "mig" not in live.pool.settings
    if is_taken_over and may_be_sliced and PRODUCT not in labels_of(node):
        return None  # slices that were made by hand show only once discovery has run
    return None if layout.kept(live, node) else layout.layouts(live, node) or None


def _discovered(
    live: LivePool, node: Obj | None, hardware: Hardware | None, key: str, asked: Sequence[str]
) -> list[str] | None:
    if key == "nvidia.com/mig.strategy":
        strategies = _strategies(live)
        return [each for each in strategies if each != "none"] if len(strategies) == 1 else None
    if not (hardware and hardware.gpu and hardware.gpu.product) or hardware.fractional:
        return None
    product = (labels_of(node).get(PRODUCT) if node else "") or live.pool.gpu_model
    if key in (of_the_chip := _of_the_chip(hardware.gpu, product)):
        return of_the_chip[key]
    if (layouts := _known_layouts(live, node)) is None:
        return None
    if sliced := _OF_A_SLICE.match(key):
        return None if any(name.startswith(sliced[1]) for each in layouts for name in each) else []
    return _of_the_layout(live, hardware.gpu, layouts, labels_of(node) if node else {}, asked).get(key)


def label_values(live: LivePool, node: Obj | None, key: str, asked: Sequence[str]) -> Sequence[str | None] | None:
    """Return the values that a label may settle at, with None for its absence; or None if that is not known."""
    world = live.world
    if not (key.startswith("nvidia.com/") and OPERATORS in world.platform.traits):
        return None
    if key == f"{GPU}.present":
        return ["true"]
    if not world.cluster.knows(CLUSTER_POLICY) or dig(live.pool.settings, "fallback", "instance_types"):
        return None
    if key == MIG_CONFIG:
        if (layouts := _known_layouts(live, node)) is None:
            return None
        name = ((layout.target(live, node) or {}) if node else layout.labels(live)).get(MIG_CONFIG)
        return [name] if any(layouts) else [name, MIG_DISABLED, None]
    values = _discovered(live, node, layout.hardware_of(live, node), key, asked)
    is_off = dig(world.once(layout.policy_as_found), "gfd", "enabled") is False
    may_lack = is_off or not values or (node is not None and key not in labels_of(node) and PRODUCT in labels_of(node))
    return None if values is None else [*values, *([None] if may_lack else [])]
