"""GDC's machine types and schemes, and the Sandbox's arithmetic."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.hardware.gdc import MACHINE_TYPES, PRODUCTS
from ansible_collections.gpuready.cluster.plugins.plugin_utils.hardware.gpus import HardwareError
from ansible_collections.gpuready.cluster.plugins.plugin_utils.hardware.layouts import gdc_schemes
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.gdc.gpus import machine_of, scheme_of
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.gdc_sandbox.budget import surge
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.pools import Pool

from lab.gdc import machines
from tests.gdc_support import container, deployment


def pool(machine_type, mig=None, **more):
    return Pool.of("p", {"instance_type": machine_type, "mig": mig, **more})


def test_every_type_and_scheme_agrees_with_the_labs_own_tables():
    assert len(MACHINE_TYPES) == 31
    for name, ours in MACHINE_TYPES.items():
        theirs = machines.hardware(name)
        assert (ours.count, ours.vcpus) == (len(theirs.gpus), theirs.cpus)
        if ours.gpu:
            assert machines.resources(theirs) == {f"nvidia.com/gpu-pod-{PRODUCTS[ours.gpu.name]}": ours.count}
            assert gdc_schemes(ours.gpu).keys() == machines.schemes(theirs).keys()
            for scheme, counts in machines.schemes(theirs).items():
                assert scheme_of(pool(name, counts)) == scheme_of(pool(name, scheme)) == scheme


def test_other_spellings_become_a_scheme():
    assert scheme_of(pool("a2-highgpu-1g-gdc", "all-balanced")) == "mixed-4"
    assert scheme_of(pool("a2-ultragpu-2g-gdc", [{"devices": [0, 1], "layout": "all-3g.40gb"}])) == "3g.40gb"
    assert scheme_of(pool("a2-highgpu-1g-gdc", "all-disabled")) == ""
    assert scheme_of(pool("a9-new-2g-gdc", "mixed-12")) == "mixed-12"


@pytest.mark.parametrize(
    ("machine_type", "mig", "words"),
    [
        ("a2-highgpu-1g-gdc", "mixed-9", r"no layout mixed-9.*schemes for this GPU are 1g.5gb.*mixed-8\."),
        ("a2-highgpu-1g-gdc", "4g.20gb", "no scheme for {4g.20gb: 1}.*nearest schemes are mixed-"),
        ("a3-highgpu-1g-gdc", {"4g.47gb": 1, "1g.12gb": 2}, "nearest schemes are mixed-3 {4g.47gb: 1, 1g.12gb: 3}"),
        ("a3-highgpu-1g-gdc", {"4g.47gb": 2}, "does not fit.*nearest schemes are"),
        ("a3-highgpu-2g-gdc", [{"devices": [0], "layout": "1g.12gb"}], "one scheme applies to every GPU"),
        ("a9-new-2g-gdc", {"1g.5gb": 7}, "Give the scheme's name"),
    ],
)
def test_a_layout_without_a_scheme_is_refused(machine_type, mig, words):
    with pytest.raises(HardwareError, match=words):
        scheme_of(pool(machine_type, mig))


def test_an_unlisted_type_is_judged_by_its_name_or_description():
    assert machine_of(pool("n2-standard-2-gdc")).gpu is None
    assert machine_of(pool("a9-new-4g-gdc")).count == 4
    described = machine_of(pool("x1-gdc", gpu={"model": "H200", "count": 2}))
    assert (described.gpu.name, described.count) == ("H200", 2)


@pytest.mark.parametrize(
    ("replicas", "each", "old", "strategy", "more"),
    [
        (1, 4, [4], {}, 4),
        (3, 1, [1, 1, 1], {}, 1),
        (2, 1, [1, 1], {"rollingUpdate": {"maxSurge": "100%"}}, 2),
        (2, 1, [1, 1], {"rollingUpdate": {"maxSurge": 9}}, 2),
        (2, 1, [2, 2], {}, 3),
        (2, 2, [1, 1], {}, 1),
        (2, 2, [], {}, 0),
        (4, 1, [1] * 4, {"rollingUpdate": {"maxSurge": 0}}, 0),
        (1, 4, [4], {"type": "Recreate"}, 0),
    ],
)
def test_the_surge_of_an_update(replicas, each, old, strategy, more):
    updated = deployment(replicas=replicas, strategy=strategy)
    updated["spec"]["template"]["spec"]["containers"] = [container(**{"nvidia.com/gpu": each})]
    assert surge(updated, old) == more
