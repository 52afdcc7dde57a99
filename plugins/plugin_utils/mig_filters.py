"""What the mig_* filters do, on plain data. Each raises ValueError, saying what is wrong and what would work."""

from typing import Any

from .hardware import mig, packing
from .hardware.gdc import PRODUCTS
from .hardware.gpus import GPUS, Gpu, find_gpu
from .hardware.layouts import GDC_MODELS, Layout, gdc_scheme, gdc_schemes, nearest_gdc_schemes, nvidia_layouts
from .model.objects import Obj
from .model.pods import total
from .spec import mig as spec
from .spec import values
from .vendors.nvidia.entries import DISABLED, mig_entry, mig_parted, slice_resource

MOST_SLICES = 1_000_000


def _gpu(model: Any) -> Gpu:
    if not isinstance(model, str):
        raise ValueError(f"Expected a GPU model such as A100-80GB, got {values.shown(model)}.")
    return find_gpu(model)


def _one(given: Any) -> str | Layout:
    return spec.layout(given, MOST_SLICES)


def _node(given: Any, gpu: Gpu, count: Any) -> list[Layout]:
    """Return each GPU's layout, from any form of a pool's `mig` or from a plain list of layouts."""
    gpus = None if count is None else values.integer(1, 64)(count)
    if not isinstance(given, list):
        return spec.per_gpu(_one(given), gpu, gpus or 1)
    if any(isinstance(item, dict) and {"devices", "layout"} & item.keys() for item in given):
        if gpus is None:
            raise ValueError("A list of devices needs count, the number of GPUs in the node: the others stay whole.")
        return spec.per_gpu(spec.groups(given), gpu, gpus)
    if not 0 < len(given) <= (gpus or 64):
        raise ValueError(f"Expected from 1 to {gpus or 64} layouts, one for each GPU of a node, got {len(given)}.")
    return [mig.resolve(_one(item), gpu) for item in given] + [{}] * ((gpus or len(given)) - len(given))


def profiles(model: Any) -> Obj:
    return {
        each.name: {
            "compute_slices": each.compute,
            "memory_slices": each.memory,
            "memory_gb": int(each.name.partition(".")[2].partition("gb")[0]),
            "max_count": each.most,
            "placements": list(each.starts),
        }
        for each in mig.profiles_of(_gpu(model))
    }


def layout(given: Any, gpu: Any) -> Layout:
    return mig.resolve(_one(given), _gpu(gpu))


def fits(given: Any, gpu: Any) -> bool:
    model, wanted = _gpu(gpu), _one(given)
    mig.profiles_of(model)  # raises if the model's profiles are not known
    for name in [wanted] if isinstance(wanted, str) else wanted:
        if not _is_some_gpus(name, isinstance(wanted, str)):
            mig.resolve(name if isinstance(wanted, str) else {name: 1}, model)
    return wanted in _names(model) if isinstance(wanted, str) else mig.fits(wanted, model)


def _names(gpu: Gpu) -> set[str]:
    plain = (f"{start}{profile.name}" for profile in gpu.profiles for start in ("", "all-"))
    return {*plain, *gdc_schemes(gpu), *nvidia_layouts(gpu)}


def _is_some_gpus(name: str, or_layout: bool) -> bool:
    """Return whether any GPU model has this profile or layout. If none does, the name is a typo."""
    return any(gpu.profile(name) or (or_layout and name in _names(gpu)) for gpu in GPUS)


def pack(demand: Any, gpu: Any) -> list[Layout]:
    if not isinstance(demand, dict):
        raise ValueError(f"Expected a count for each profile, got {values.shown(demand)}.")
    wanted = spec.counts(demand, MOST_SLICES)
    if sum(wanted.values()) > MOST_SLICES:
        raise ValueError(f"The demand is {sum(wanted.values())} slices, and the limit is {MOST_SLICES}.")
    return packing.pack(wanted, _gpu(gpu))


def _gdc_name(layouts: list[Layout], gpu: Gpu) -> str:
    if gpu.name not in PRODUCTS:
        raise ValueError(f"GDC has no {gpu.name}. It has {', '.join(GDC_MODELS)}.")
    if any(each != layouts[0] for each in layouts):
        raise ValueError("GDC gives every GPU of a node the same scheme.")
    if layouts[0] and not gdc_scheme(layouts[0], gpu):
        ((name, counts),) = nearest_gdc_schemes(layouts[0], gpu, 1).items()
        asked = mig.describe(layouts[0])
        raise ValueError(f"GDC has no scheme {asked}. The nearest is {name}, which is {mig.describe(counts)}.")
    return PRODUCTS[gpu.name]


def resources(given: Any, gpu: Any, platform: Any = "openshift", strategy: Any = None, count: Any = None) -> Layout:
    model = _gpu(gpu)
    layouts = _node(given, model, count)
    slices = [pair for each in layouts for pair in (each or {"": 1}).items()]
    platform = values.one_of("openshift", "kubernetes", "gdc", "gke")(platform)
    if strategy and platform in ("gdc", "gke"):
        raise ValueError(f"The strategy cannot be chosen on {platform}. Leave it out.")
    if platform == "gdc":
        product = _gdc_name(layouts, model)
        return total({f"nvidia.com/{f'mig-{name}' if name else 'gpu-pod'}-{product}": n} for name, n in slices)
    strategy = "single" if platform == "gke" else values.one_of("mixed", "single")(strategy or "mixed")
    if strategy == "single" and not mig.is_uniform(layouts):
        who, first = "GKE" if platform == "gke" else "The single strategy", next(name for name, _ in slices if name)
        raise ValueError(f"{who} needs the same slices of one profile on every GPU of a node, such as {first}.")
    return total({slice_resource(name, strategy): n} for name, n in slices)


def parted_config(given: Any, gpu: Any, name: Any = None, count: Any = None) -> Obj:
    layouts = _node(given, _gpu(gpu), count)
    key = values.label_name(name) if name else mig_entry(layouts).name if any(layouts) else DISABLED
    if key == DISABLED and any(layouts):
        raise ValueError(f"{DISABLED} is the config that turns MIG off. Choose another name.")
    return {"version": "v1", "mig-configs": {DISABLED: mig_parted([{}]), key: mig_parted(layouts)}}
