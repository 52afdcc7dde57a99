"""Which MIG layouts fit a GPU."""

import functools
import itertools
import re
from collections.abc import Mapping, Sequence

from ..model.text import nearest
from .gpus import Gpu, HardwareError, Profile
from .layouts import GDC_MODELS, Layout, gdc_schemes, nvidia_layouts

_SHARE_INSTEAD = "Share the GPU with time_slicing or mps instead."
_COMPUTE_INSTANCE = re.compile(r"(?:all-)?\d+c\.(\d+g\..+)")


@functools.cache
def _placeable(instances: tuple[Profile, ...], taken: int = 0) -> bool:
    """Return whether each instance can have one of its placements. `taken` has a bit for each memory slice in use."""
    if not instances:
        return True
    spans = (((1 << instances[0].memory) - 1) << start for start in instances[0].starts)
    return any(not span & taken and _placeable(instances[1:], taken | span) for span in spans)


def misfit(layout: Mapping[str, int], gpu: Gpu) -> str | None:
    """Return why a layout of the GPU's own profiles is impossible, or None if it fits."""
    counts = {profile: layout[profile.name] for profile in gpu.profiles if layout.get(profile.name)}
    whole = max(gpu.profiles, key=lambda profile: profile.compute)
    for profile, count in counts.items():
        if count > profile.most:
            return f"it holds at most {profile.most} of {profile.name}"
    for what in ("compute", "memory"):
        needed = sum(getattr(profile, what) * count for profile, count in counts.items())
        if needed > getattr(whole, what):
            return f"that takes {needed} {what} slices, and it has {getattr(whole, what)}"
    if sum(count for profile, count in counts.items() if "+me" in profile.name) > 1:
        return "only one instance can hold the media engines"
    instances = [profile for profile, count in counts.items() for _ in range(count)]
    if not _placeable(tuple(sorted(instances, key=lambda profile: -profile.memory))):
        return "the slices add up, but the instances cannot be placed side by side"
    return None


def profiles_of(gpu: Gpu) -> tuple[Profile, ...]:
    if gpu.has_mig and not gpu.profiles:
        raise HardwareError(f"The {gpu.name} has MIG, but its profiles are not known here. {_SHARE_INSTEAD}")
    return gpu.profiles


def is_uniform(layouts: Sequence[Layout]) -> bool:
    """Return whether a node's GPUs can all go under one resource name."""
    return all(len(layout) <= 1 and layout == layouts[0] for layout in layouts)


def profile_named(name: str, gpu: Gpu) -> Profile:
    if not profiles_of(gpu):
        reason = "has no MIG" if gpu.product else "is not a model whose MIG profiles are known"
        raise HardwareError(f"The {gpu.name} {reason}. {_SHARE_INSTEAD}")
    if profile := gpu.profile(name):
        return profile
    if found := _COMPUTE_INSTANCE.fullmatch(name):
        raise HardwareError(
            f"{name} is a compute instance: a part of the compute of a {found[1]} slice, whose memory it shares with "
            "the other parts. Compute instances are not supported. Use whole slices, and time_slicing to share one."
        )
    plain = [profile.name for profile in gpu.profiles if profile.name.endswith("gb")]
    alike = [other for other in plain if other.partition(".")[0] == name.partition(".")[0]]
    closest = alike[0] if alike else nearest(name, plain)
    raise HardwareError(f"The {gpu.name} has no profile {name}. The nearest is {closest}; it has {', '.join(plain)}.")


def describe(layout: Mapping[str, int]) -> str:
    return "{" + ", ".join(f"{name}: {count}" for name, count in layout.items()) + "}"


def fits(layout: Mapping[str, int], gpu: Gpu) -> bool:
    return all(map(gpu.profile, layout)) and not (layout and misfit(layout, gpu))


def checked(layout: Mapping[str, int], gpu: Gpu) -> Layout:
    """Return the layout, largest profile first. An impossible one is an error that names the nearest that fits."""
    profiles = sorted((profile_named(name, gpu) for name in layout), key=lambda p: (-p.compute, -p.memory, p.name))
    ordered = {profile.name: layout[profile.name] for profile in profiles if layout[profile.name]}
    if reason := misfit(ordered, gpu):
        ranges = (range(min(layout[profile.name], profile.most) + 1) for profile in profiles)
        smaller = (
            {p.name: n for p, n in zip(profiles, counts, strict=True) if n} for counts in itertools.product(*ranges)
        )
        best = max(
            (candidate for candidate in smaller if not misfit(candidate, gpu)),
            key=lambda candidate: sum(p.compute * candidate.get(p.name, 0) for p in profiles),
        )
        asked, fitting = describe(ordered), describe(best)
        raise HardwareError(f"{asked} does not fit one {gpu.name}: {reason}. The nearest that fits is {fitting}.")
    return ordered


def resolve(layout: str | Mapping[str, int], gpu: Gpu) -> Layout:
    """Return counts for one GPU, from counts, a named layout, or a profile's name, which means as many as fit."""
    if not isinstance(layout, str):
        return checked(layout, gpu)
    schemes = gdc_schemes(gpu)
    named = {**schemes, **nvidia_layouts(gpu)}
    if layout in named:
        return named[layout]
    if gpu.profiles and not re.match(r"(all-)?(\d+c\.)?\d+g", layout):
        if layout.startswith("mixed") and not schemes:
            raise HardwareError(
                f"{layout} is one of GDC's schemes, which exist for {', '.join(GDC_MODELS)} only. For the {gpu.name}, "
                f"use all-balanced, which is {describe(named['all-balanced'])}, or give counts."
            )
        closest = nearest(layout, named)
        slices = describe(named[closest])
        raise HardwareError(f"The {gpu.name} has no layout {layout}. The nearest is {closest}, which is {slices}.")
    profile = profile_named(layout.removeprefix("all-"), gpu)
    return {profile.name: profile.most}
