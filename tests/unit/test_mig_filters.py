"""The mig_* filters, against brute force and against the vendors' published layouts."""

import functools
import itertools
import random
from collections import Counter

import pytest
import yaml
from ansible_collections.gpuready.cluster.plugins.plugin_utils import mig_filters as mig
from ansible_collections.gpuready.cluster.plugins.plugin_utils.hardware.gpus import GPUS, find_gpu
from ansible_collections.gpuready.cluster.plugins.plugin_utils.hardware.layouts import (
    gdc_scheme,
    gdc_schemes,
    nearest_gdc_schemes,
)

from tests.harness import ROOT

# `nvidia-smi mig -lgip` and `-lgipp` on an H200, driver 580.178.04: the most instances, their starts and their size.
H200 = {
    "1g.18gb": (7, [0, 1, 2, 3, 4, 5, 6], 1),
    "1g.18gb+me": (1, [0, 1, 2, 3, 4, 5, 6], 1),
    "1g.35gb": (4, [0, 2, 4, 6], 2),
    "2g.35gb": (3, [0, 2, 4], 2),
    "3g.71gb": (2, [0, 4], 4),
    "4g.71gb": (1, [0], 4),
    "7g.141gb": (1, [0], 8),
}
SHAPES = ("A100-40GB", "A30", "RTX-PRO-6000")
SLICED = [gpu.name for gpu in GPUS if gpu.profiles]


@functools.cache
def every_layout(model):
    """Each way to cover the memory slices from left to right, as counts in the order of the profiles."""
    profiles = mig.profiles(model)
    width = max(each["memory_slices"] for each in profiles.values())

    def cover(at):
        if at >= width:
            yield ()
            return
        yield from cover(at + 1)
        for name, each in profiles.items():
            if at in each["placements"]:
                yield from ((name, *rest) for rest in cover(at + each["memory_slices"]))

    return {
        tuple(names.count(name) for name in profiles)
        for names in cover(0)
        if sum("+me" in name for name in names) <= 1
        and all(names.count(name) <= each["max_count"] for name, each in profiles.items())
    }


@functools.cache
def fullest(model):
    layouts = every_layout(model)
    return [a for a in layouts if not any((*a[:i], a[i] + 1, *a[i + 1 :]) in layouts for i in range(len(a)))]


@functools.cache
def fewest(model, demand):
    """Some GPU holds the last profile that is wanted, so try every such layout."""
    if not any(demand):
        return 0
    last = max(index for index, count in enumerate(demand) if count)
    rests = {tuple(max(0, a - b) for a, b in zip(demand, each, strict=True)) for each in fullest(model) if each[last]}
    return 1 + min(fewest(model, rest) for rest in rests)


def test_the_h200_is_as_a_real_one_lists_itself():
    found = mig.profiles("NVIDIA H200")
    assert {name: (p["max_count"], p["placements"], p["memory_slices"]) for name, p in found.items()} == H200


@pytest.mark.parametrize("model", SLICED)
def test_mig_fits_agrees_with_brute_force(model):
    rng, names = random.Random(model), list(mig.profiles(model))
    legal = sorted(every_layout(model))
    one_more = [(*c[:i], c[i] + 1, *c[i + 1 :]) for c in legal for i in range(len(names))]
    drawn = [tuple(rng.choice((0, 0, 0, 1, 1, 2, 3, 8)) for _ in names) for _ in range(20)]
    for counts in (*legal, *(one_more if model in SHAPES else rng.sample(one_more, 50)), *drawn):
        assert mig.fits(dict(zip(names, counts, strict=True)), model) == (counts in every_layout(model)), counts


@pytest.mark.parametrize("model", SHAPES)
def test_mig_pack_agrees_with_brute_force(model):
    rng, names = random.Random(model), list(mig.profiles(model))
    for _ in range(600):
        chosen = rng.sample(names, rng.randint(1, 5))
        demand = {name: rng.randint(1, 9 if name.endswith("gb") and name[0] == "1" else 4) for name in chosen}
        packed = mig.pack(demand, model)
        assert sum(map(Counter, packed), Counter()) == demand
        assert all(tuple(each.get(name, 0) for name in names) in every_layout(model) for each in packed)
        assert len(packed) == fewest(model, tuple(demand.get(name, 0) for name in names)), demand


@pytest.mark.parametrize("model", SHAPES)
def test_mig_pack_finds_its_way_back_to_any_number_of_full_gpus(model):
    rng, names = random.Random(model), list(mig.profiles(model))
    for _ in range(20):
        used = {each: rng.randint(1, 900) for each in rng.sample(sorted(fullest(model)), 4)}
        demand = {name: sum(each[i] * count for each, count in used.items()) for i, name in enumerate(names)}
        packed = mig.pack(demand, model)
        assert len(packed) <= sum(used.values())
        assert Counter(itertools.chain.from_iterable(Counter(each).elements() for each in packed)) == +Counter(demand)


def test_gdc_schemes_differ_by_model():
    assert mig.layout("mixed-1", "A100-80GB") == {"4g.40gb": 1, "2g.20gb": 1, "1g.10gb": 1}
    assert mig.layout("mixed-1", "NVIDIA_H100_NVL") == {"4g.47gb": 1, "3g.47gb": 1}
    assert mig.layout("Mixed-7", "a100 40gb") == {"2g.10gb": 2, "1g.5gb": 3}
    assert mig.layout("mixed-9", "B300") == {"2g.67gb": 1, "1g.34gb": 5}
    assert mig.layout("1g.24gb", "H100-94GB") == {"1g.24gb": 4}
    published = {gpu.name: gdc_schemes(gpu) for gpu in GPUS if gdc_schemes(gpu)}
    assert {name: len(schemes) for name, schemes in published.items()} == {
        **dict.fromkeys(("A100-40GB", "A100-80GB"), 12),
        **dict.fromkeys(("H100-94GB", "H200", "B300"), 15),
    }
    for model, schemes in published.items():
        for name, counts in schemes.items():
            assert mig.fits(counts, model) and mig.layout(name, model) == counts
            assert gdc_scheme(counts, find_gpu(model)) == name
    assert list(nearest_gdc_schemes({"4g.20gb": 1, "1g.5gb": 2}, find_gpu("A100-40GB"), 1)) == ["mixed-2"]


@pytest.mark.parametrize(
    "path", sorted(ROOT.parent.glob("shared/upstream/data/*mig-parted*.yaml")), ids=lambda p: p.name
)
def test_nvidias_default_names_resolve_to_nvidias_counts(path):
    models = {"20B0": "A100-40GB", "20B2": "A100-80GB", "2330": "H100-80GB", "2321": "H100-94GB", "20B7": "A30"}
    models |= {"2335": "H200", "2342": "GH200-96GB", "2348": "GH200-144GB", "2901": "B200", "3182": "B300"}
    models |= {"2BB5": "RTX-PRO-6000"}
    configs = yaml.safe_load(yaml.safe_load(path.read_text())["data"]["config.yaml"])["mig-configs"]
    compared = 0
    for (name, entries), (device, model) in itertools.product(configs.items(), models.items()):
        for entry in entries:
            counts = entry.get("mig-devices")
            if counts and counts.keys() <= mig.profiles(model).keys():
                applies = f"0x{device}10DE" in entry.get("device-filter", f"0x{device}10DE")
                if applies and (model in SHAPES or "device-filter" in entry or mig.fits(counts, model)):
                    assert mig.layout(name, model) == counts, (name, model)
                    compared += 1
    assert compared > 50


@pytest.mark.parametrize("typed", ["3G.20GB=1, 1g.5gb=4", "{3g.20gb: 1, 1g.5gb: 4}", '{"1g.5gb": 4, "3g.20gb": "1"}'])
def test_counts_may_be_typed_as_text(typed):
    assert mig.layout(typed, "A100-40GB") == {"3g.20gb": 1, "1g.5gb": 4}


def test_resources_on_each_platform():
    by_gpu = [{"devices": "0, 1", "layout": "all-1g.5gb.me"}]
    assert mig.resources(by_gpu, "A100-40GB", count=3) == {"nvidia.com/mig-1g.5gb.me": 2, "nvidia.com/gpu": 1}
    assert mig.resources("1g.10gb", "H100-80GB", "gke", count=8) == {"nvidia.com/gpu": 56}
    assert mig.resources(False, "H200", "gdc", count=8) == {"nvidia.com/gpu-pod-NVIDIA_H200": 8}
    packed = mig.pack({"3g.20gb": 3}, "A100-40GB")
    assert mig.resources(packed, "A100-40GB", count=4) == {"nvidia.com/mig-3g.20gb": 3, "nvidia.com/gpu": 2}
    assert mig.pack({}, "A30") == mig.pack({"1g.6gb": 0}, "A30") == []


def test_a_config_is_named_after_its_content():
    def name(layout):
        return list(mig.parted_config(layout, "A100-40GB")["mig-configs"])[-1]

    assert name("mixed-5") == name({"1g.5gb": 4, "3g.20gb": 1}) != name({"1g.5gb": 3, "3g.20gb": 1})
    assert name("1g.5gb") == "gpuready-7x1g.5gb-c8e2a9dc"  # users' nodes carry this: a new name would drain them


@pytest.mark.parametrize(
    ("function", "arguments", "said"),
    [
        (mig.layout, ({"3g.20gb": 2, "1g.5gb": 1}, "A100-40GB"), "9 memory slices.*nearest that fits is {3g.20gb: 2}"),
        (mig.layout, ({"4g.20gb": 1, "1g.5gb": 4}, "A100-40GB"), "8 compute slices.*{4g.20gb: 1, 1g.5gb: 3}"),
        (mig.layout, ({"1g.10gb": 7}, "A100-40GB"), "at most 4 of 1g.10gb"),
        (mig.layout, ("all-1g.5gb", "A100-80GB"), "The nearest is 1g.10gb"),
        (mig.layout, ("1g.5gb", "L40S"), "no MIG. Share the GPU with time_slicing"),
        (mig.layout, ("mixed-1", "H100-80GB"), "use all-balanced"),
        (mig.layout, ("balanced", "H200"), "The nearest is all-balanced"),
        (mig.layout, (True, "H200"), "Expected a layout's name"),
        (mig.layout, ({"1g.5gb": -1}, "A100-40GB"), "whole number"),
        (mig.layout, ("1g.5gb", "A100"), "A100-40GB or A100-80GB"),
        (mig.fits, ({"1g.5b": 1}, "A100-40GB"), "The nearest is 1g.5gb"),
        (mig.fits, ("1g.16gb", "RTX-PRO-4500"), "not known"),
        (mig.profiles, (None,), "Expected a GPU model"),
        (mig.pack, ({"1g.5gb": 1}, "H200"), "The nearest is 1g.18gb"),
        (mig.pack, ({"1g.5gb": 10**6, "2g.10gb": 1}, "A100-40GB"), "the limit is 1000000"),
        (mig.resources, ("mixed-1", "A100-40GB", "openshift", "single"), "one profile.*4g.20gb"),
        (mig.resources, ({"4g.20gb": 1}, "A100-40GB", "gdc"), "The nearest is mixed-1"),
        (mig.parted_config, ([{"devices": [0], "layout": "1g.5gb"}], "A100-40GB"), "needs count"),
        (mig.parted_config, ("1g.5gb", "A100-40GB", "no spaces"), "at most 63"),
    ],
)
def test_a_refusal_says_why_and_what_would_work(function, arguments, said):
    with pytest.raises(ValueError, match=said):
        function(*arguments)
