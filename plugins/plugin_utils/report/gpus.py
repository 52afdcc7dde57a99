"""A node's physical GPUs and their slices, for the report's picture."""

import functools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping

from ..hardware.gpus import Gpu, known_gpu
from ..hardware.mig import misfit
from ..model.labels import GPU
from ..model.objects import Obj, labels_of
from ..model.report import LayoutEntry

_PROFILE = re.compile(r"(?i:mig-)(\d+g\.\d+gb)((?:\.me(?:\.all)?|\.gfx|-me)?)")
_MOST_DEVICES = 512  # of one resource on one node, shares aside. No machine has nearly so many.
Device = tuple[str, str]  # its MIG profile, or nothing for a whole GPU, and the resource that offers it


def described(gpus: Iterable[Mapping[Device, int]]) -> list[LayoutEntry]:
    """Return each distinct layout and the number of GPUs that have it, as report.json lists them."""
    alike = Counter(tuple(gpu.items()) for gpu in gpus)
    return [
        {"count": count, "devices": [{"profile": p, "resource": r, "count": n} for (p, r), n in devices]}
        for devices, count in alike.items()
    ]


def declared(layouts: Iterable[Mapping[str, int] | None], resource_name: Callable[[str], str]) -> list[LayoutEntry]:
    return described({(p, resource_name(p)): n for p, n in (layout or {"": 1}).items()} for layout in layouts)


def product_of(node: Obj) -> str:
    labels = labels_of(node)
    named = (value for key, value in labels.items() if key.startswith("nvidia.com/") and key.endswith(".product"))
    product = next(named, "") or labels.get("cloud.google.com/gke-accelerator") or labels.get("gpu.intel.com/product")
    return re.sub(r"-(SHARED|MIG-.*)$", "", product or "")


def _fits(layout: Mapping[Device, int], model: Gpu | None) -> bool:
    counts = {profile: count for (profile, _), count in layout.items()}
    if model and all(map(model.profile, counts)):
        return not misfit(counts, model)
    return sum(int(profile.partition("g")[0]) * count for profile, count in counts.items()) <= 7


@functools.lru_cache(maxsize=256)
def _packed(slices: tuple[tuple[Device, int], ...], model: Gpu | None, hint: int) -> list[dict[Device, int]]:
    """Return a guess at each GPU's slices.

    The API gives only a node's totals, so GPUs that are all alike are preferred.
    """
    for gpus in (hint, *range(1, 17)):
        even = gpus > 0 and all(count % gpus == 0 for _, count in slices)
        if even and _fits(layout := {device: count // gpus for device, count in slices}, model):
            return [layout] * gpus
    packed: list[dict[Device, int]] = []
    for device in (device for device, count in slices for _ in range(count)):
        roomy = next((gpu for gpu in packed if _fits({**gpu, device: gpu.get(device, 0) + 1}, model)), None)
        if roomy is None:
            packed.append(roomy := {})
        roomy[device] = roomy.get(device, 0) + 1
    return packed


def inferred(node: Obj, resources: Mapping[str, int]) -> list[LayoutEntry]:
    """Return a node's GPUs, inferred from its resource names and GPU feature discovery's labels."""
    labels = labels_of(node)

    def number(*keys: str) -> int:
        return next((int(labels[key]) for key in keys if labels.get(key, "").isdecimal()), 0)

    whole: list[dict[Device, int]] = []
    slices: dict[Device, int] = {}
    for resource, units in resources.items():
        name = resource.removesuffix(".shared")
        shares = number(f"{name}.replicas", "cloud.google.com/gke-max-shared-clients-per-gpu") or 1
        count = min(_MOST_DEVICES, -(-units // shares))
        gke = f"mig-{labels.get('cloud.google.com/gke-gpu-partition-size')}"
        if found := _PROFILE.search(f"{name} {labels.get(f'{name}.product')} {gke}"):
            slices[found[1] + re.sub(r"^\.", "+", found[2]), resource] = count
        else:
            whole += [{("", resource): 1}] * count
    single = any(resource.removesuffix(".shared") == GPU for _, resource in slices)  # the label then counts slices
    hint = 0 if single else number(f"{GPU}.count") - len(whole)
    packed = _packed(tuple(sorted(slices.items(), reverse=True)), known_gpu(product_of(node)), hint) if slices else []
    return described([*packed, *whole])
