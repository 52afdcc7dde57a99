"""mig-parted's own entries in the MIG filters."""

import pytest
import yaml
from ansible_collections.gpuready.cluster.plugins.plugin_utils.mig_filters import fits, layout, parted_config, resources

SLICES = {"1g.5gb": 2, "2g.10gb": 1}
ENTRY = {"devices": "all", "mig-enabled": True, "mig-devices": SLICES}
OFF = {"devices": "all", "mig-enabled": False}
BY_MODEL = [
    {**ENTRY, "device-filter": ["0x20B210DE", "0x233010DE"], "mig-devices": {"1g.10gb": 7}},
    {**ENTRY, "device-filter": 0x20B010DE, "mig-devices": {"1g.10gb": 4}},
]
DOCUMENT = {"version": "v1", "mig-configs": {"a": [ENTRY], "b": BY_MODEL}}


@pytest.mark.parametrize("given", [ENTRY, [ENTRY], [OFF, ENTRY], {"own": [ENTRY]}, parted_config(SLICES, "A100-40GB")])
def test_every_form_gives_the_same(given):
    assert (layout(given, "A100-40GB"), fits(given, "A100-40GB"), fits(given, "A100-80GB")) == (SLICES, True, False)
    assert resources(given, "A100-40GB", count=8) == {"nvidia.com/mig-1g.5gb": 16, "nvidia.com/mig-2g.10gb": 8}
    assert parted_config(given, "A100-40GB") == parted_config(SLICES, "A100-40GB")


def test_a_device_filter_picks_the_models_entry():
    counts = [layout(DOCUMENT, gpu, name="b")["1g.10gb"] for gpu in ("A100-40GB", "A100-80GB", "H100-80GB")]
    assert (counts, fits(BY_MODEL, "H200")) == ([4, 7, 7], False)


def test_unlisted_gpus_stay_whole_and_one_with_no_slices_offers_nothing():
    given = [{**ENTRY, "devices": [0]}, {**ENTRY, "devices": [1], "mig-devices": {}}]
    expected = {"nvidia.com/mig-1g.5gb": 2, "nvidia.com/mig-2g.10gb": 1, "nvidia.com/gpu": 2}
    assert resources(given, "A100-40GB", count=4) == expected
    assert resources(parted_config(given, "A100-40GB", count=4), "A100-40GB") == expected


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (DOCUMENT, "Set name to one of the document's configs: a, b"),
        (BY_MODEL[:1], "No entry's device-filter matches the A100-40GB"),
        ({**ENTRY, "mig-enabled": False}, "mig-enabled is false"),
        ({**ENTRY, "device": 1}, "has devices and mig-enabled"),
        ({**ENTRY, "device-filter": "A100"}, "such as 0x20B010DE"),
        ({**ENTRY, "devices": [4]}, "GPU 4 does not exist"),
        ({**ENTRY, "mig-devices": {"3g.20gb": 3}}, "does not fit"),
    ],
)
def test_what_mig_parted_could_not_apply_is_refused(given, words):
    with pytest.raises(ValueError, match=words):
        resources(given, "A100-40GB", count=4)


@pytest.mark.parametrize(
    ("product", "balanced"),
    [
        ("NVIDIA-GB200", {"1g.23gb": 2, "2g.47gb": 1, "3g.93gb": 1}),
        ("NVIDIA GB300", {"1g.35gb": 2, "2g.70gb": 1, "3g.139gb": 1}),
        ("NVIDIA-H20-3e", {"1g.18gb": 2, "2g.35gb": 1, "3g.71gb": 1}),
        ("NVIDIA-H20", {"1g.12gb": 2, "2g.24gb": 1, "3g.48gb": 1}),
    ],
)
def test_the_newer_models(product, balanced):
    assert layout("all-balanced", product) == layout(balanced, product) == balanced


def test_a_document_may_be_text():
    text = yaml.safe_dump(DOCUMENT)
    assert (layout(text, "A100-40GB", name="a"), fits(text, "H200", name="b")) == (SLICES, False)
    assert resources(text, "H100-80GB", name="b") == {"nvidia.com/mig-1g.10gb": 7}


@pytest.mark.parametrize(("card", "count"), [("NVIDIA-H100-80GB-HBM3", 7), ("NVIDIA H100 PCIe", 2)])
def test_a_product_name_picks_its_cards_entry(card, count):
    cards = (("0x233010DE", 7), ("0x233110DE", 2))
    given = [{**ENTRY, "device-filter": device, "mig-devices": {"1g.10gb": n}} for device, n in cards]
    assert layout(given, card) == {"1g.10gb": count}


@pytest.mark.parametrize(("name", "model"), [("nvidia-tesla-a100", "A100-40GB"), ("HGX-B200", "B200")])
def test_gkes_and_boards_names_are_models(name, model):
    assert layout("all-balanced", name) == layout("all-balanced", model)


def test_an_entry_for_all_gpus_does_not_vanish_behind_its_exceptions():
    given = [ENTRY, {**OFF, "devices": [0]}]
    for function in (resources, parted_config):
        with pytest.raises(ValueError, match=r"after GPU 0\. Set count"):
            function(given, "A100-40GB")
    expected = {"nvidia.com/gpu": 1, "nvidia.com/mig-1g.5gb": 14, "nvidia.com/mig-2g.10gb": 7}
    assert (
        resources(given, "A100-40GB", count=8) == resources([ENTRY, {**OFF, "devices": [7]}], "A100-40GB") == expected
    )
    assert layout(given, "A100-40GB") == SLICES
    assert layout([OFF, {**ENTRY, "devices": [0]}], "A100-40GB") == SLICES
    with pytest.raises(ValueError, match="different layouts"):
        layout([ENTRY, {**ENTRY, "devices": [0], "mig-devices": {"7g.40gb": 1}}], "A100-40GB")


@pytest.mark.parametrize("function", [fits, layout, resources, parted_config])
@pytest.mark.parametrize("given", ["1c.3g.20gb", "all-1c.3g.20gb", {**ENTRY, "mig-devices": {"1c.3g.20gb": 3}}])
def test_a_compute_instance_is_refused_as_one(function, given):
    with pytest.raises(ValueError, match=r"is a compute instance: .* a 3g\.20gb slice, .* not supported"):
        function(given, "A100-40GB")


def test_exceptions_for_a_whole_node_need_no_count():
    whole = {**ENTRY, "mig-devices": {"7g.40gb": 1}}
    given = [ENTRY, {**whole, "devices": [0, 1, 2, 3]}, {**OFF, "devices": [4, 5, 6, 7]}]
    assert resources(given, "A100-40GB") == {"nvidia.com/gpu": 4, "nvidia.com/mig-7g.40gb": 4}
    assert parted_config(given, "A100-40GB") == parted_config(given, "A100-40GB", count=8)
    assert layout(given, "A100-40GB") == {"7g.40gb": 1}
    with pytest.raises(ValueError, match="Set count"):
        resources(given[:2], "A100-40GB")
