"""What the mig_* filters do, on plain data. Each raises ValueError, saying what is wrong and what would work."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .hardware import mig, mig_parted, packing
from .hardware.gdc import PRODUCTS
from .hardware.gpus import GPUS, Gpu, find_gpu
from .hardware.layouts import GDC_MODELS, Layout, gdc_scheme, gdc_schemes, nearest_gdc_schemes, nvidia_layouts
from .model import yaml_text
from .model.labels import MIG_DISABLED
from .model.objects import Obj
from .model.pods import total
from .spec import mig as spec
from .spec import mig_parted as parted_spec
from .spec import values
from .vendors.nvidia import entries
from .vendors.nvidia.entries import mig_entry, slice_resource

MOST_SLICES = 1_000_000


def _gpu(model: Any) -> Gpu:
    if not isinstance(model, str):
        raise ValueError(f"Expected a GPU model such as A100-80GB, got {values.shown(model)}.")
    return find_gpu(model)


def _one(given: Any) -> str | Layout:
    return spec.layout(given, MOST_SLICES)


def _read(given: Any) -> Any:
    """Return mig-parted's configuration as data, if it is given as text."""
    if not (isinstance(given, str) and ("mig-enabled" in given or "mig-configs" in given)):
        return given
    documents = [each for each in yaml_text.parse(given) if each is not None]
    if len(documents) != 1 or not parted_spec.is_one(documents[0]):
        raise ValueError("Expected the text to be one YAML document with mig-parted's configs or entries.")
    return documents[0]


def _entries(given: Any, model: Any, name: Any) -> list[mig_parted.Entry]:
    """Return those of mig-parted's entries that apply to a model, once each is known to fit it."""
    gpu = _gpu(model)
    found = mig_parted.for_model(parted_spec.entries(given, name), gpu, model)
    if not found:
        raise ValueError(f"No entry's device-filter matches the {gpu.name}, so mig-parted would not configure it.")
    if not gpu.has_mig and any(each.counts is None for each in found):
        raise ValueError(f"The {gpu.name} has no MIG.")
    return [replace(each, counts=each.counts and mig.checked(each.counts, gpu)) for each in found]


def _node(given: Any, model: Any, count: Any, name: Any) -> Sequence[Layout | None]:
    """Return each GPU's layout, from any form of a pool's `mig`, a plain list of layouts or mig-parted's entries.

    None stands for a GPU that has MIG on and no slices.
    """
    gpu, given = _gpu(model), _read(given)
    gpus = None if count is None else values.integer(1, 64)(count)
    if parted_spec.is_one(given):
        return mig_parted.per_gpu(_entries(given, model, name), gpus)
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


def layout(given: Any, gpu: Any, name: Any = None) -> Layout:
    given = _read(given)
    if not parted_spec.is_one(given):
        return mig.resolve(_one(given), _gpu(gpu))
    found = _entries(given, gpu, name)
    unlisted = 0 if mig_parted.lists_whole_boards(found) else 1  # a GPU that only `all` reaches
    node = mig_parted.per_gpu(found, mig_parted.last_listed(found) + 1 + unlisted)
    first, *others = [each for each in node if each] or [{}]
    if any(each != first for each in others):
        raise ValueError("The entries give the GPUs of a node different layouts. Pass one entry, or use mig_resources.")
    return first


def fits(given: Any, gpu: Any, name: Any = None) -> bool:
    given = _read(given)
    if not parted_spec.is_one(given):
        return _fits(given, gpu)
    found = mig_parted.for_model(parted_spec.entries(given, name), _gpu(gpu), gpu)
    answers = [_gpu(gpu).has_mig if each.counts is None else _fits(each.counts, gpu) for each in found]
    return bool(answers) and all(answers)


def _fits(given: Any, gpu: Any) -> bool:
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


def resources(
    given: Any, gpu: Any, platform: Any = "openshift", strategy: Any = None, count: Any = None, name: Any = None
) -> Layout:
    model = _gpu(gpu)
    node = _node(given, gpu, count, name)
    layouts = [each for each in node if each is not None]
    slices = [pair for each in layouts for pair in (each or {"": 1}).items()]
    platform = values.one_of("openshift", "kubernetes", "gdc", "gke")(platform)
    if strategy and platform in ("gdc", "gke"):
        raise ValueError(f"The strategy cannot be chosen on {platform}. Leave it out.")
    if None in node and (platform in ("gdc", "gke") or strategy == "single"):
        raise ValueError("A GPU has MIG on and no slices, which only the mixed strategy allows. Give it mig-devices.")
    if platform == "gdc":
        product = _gdc_name(layouts, model)
        return total({f"nvidia.com/{f'mig-{name}' if name else 'gpu-pod'}-{product}": n} for name, n in slices)
    strategy = "single" if platform == "gke" else values.one_of("mixed", "single")(strategy or "mixed")
    if strategy == "single" and not mig.is_uniform(layouts):
        who, first = "GKE" if platform == "gke" else "The single strategy", next(name for name, _ in slices if name)
        raise ValueError(f"{who} needs the same slices of one profile on every GPU of a node, such as {first}.")
    return total({slice_resource(name, strategy): n} for name, n in slices)


def parted_config(given: Any, gpu: Any, name: Any = None, count: Any = None) -> Obj:
    layouts = _node(given, gpu, count, name)
    is_on = any(each != {} for each in layouts)
    key = values.label_name(name) if name else mig_entry(layouts).name if is_on else MIG_DISABLED
    if key == MIG_DISABLED and is_on:
        raise ValueError(f"{MIG_DISABLED} is the config that turns MIG off. Choose another name.")
    return {"version": "v1", "mig-configs": {MIG_DISABLED: entries.mig_parted([{}]), key: entries.mig_parted(layouts)}}
