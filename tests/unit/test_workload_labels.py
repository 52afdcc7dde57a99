"""Selectors on the labels that follow from a pool's hardware and layout."""

import pytest
from ansible.errors import AnsibleFilterError
from ansible_collections.gpuready.cluster.plugins.filter.gpu_workload import gpu_workload
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.workloads import plan

from tests.gdc_support import pod
from tests.unit.nvidia_support import pooled, world_of
from tests.unit.saved_cluster import NFD
from tests.unit.test_workload_plans import requiring

L4, H100 = {"instance_type": "g6.2xlarge"}, {"instance_type": "p5.48xlarge"}
SELECTED = {"node_selector": "gpuready/pool=p"}
SLICED = H100 | {"mig": "1g.10gb"}
PRODUCT = "NVIDIA-H100-80GB-HBM3"
DISCOVERED = {"product": "NVIDIA-L4", "count": "1", "memory": "23034", "present": "true"}


def is_met(cluster, pool, requirement, **variables):
    key, *rest = requirement.split()
    definition = pod(**requiring([(key if "/" in key else f"nvidia.com/{key}", *rest)]))
    faults = plan.plan(world_of(cluster, {"p": pool}, workloads={"w": {"definition": definition}}, **variables)).faults
    assert all(key in each.message and "no node of the pool" in each.message for each in faults)
    return not faults


@pytest.mark.parametrize(
    ("pool", "strategy", "met", "unmet"),
    [
        (L4, "mixed", "gpu.present Exists", "gpu.present DoesNotExist"),
        (L4, "mixed", "gpu.product NotIn Tesla-T4", "gpu.product NotIn NVIDIA-L4"),
        (L4, "mixed", "gpu.memory In 23034", "gpu.memory In 81920"),
        (L4, "mixed", "gpu.memory Gt 20000", "gpu.memory Gt 40000"),
        (L4, "mixed", "mig.capable In false", "mig.capable In true"),
        (L4, "mixed", "mig.config DoesNotExist", "mig.config In all-1g.10gb"),
        (L4, "mixed", f"{NFD}pci-1002.present DoesNotExist", f"{NFD}pci-1002.present In true"),
        (L4, "mixed", f"{NFD}pci-8086.present In true", f"intel.{NFD}gpu In true"),
        (L4 | {"time_slicing": 4}, "mixed", "gpu.product In NVIDIA-L4-SHARED", "gpu.product In NVIDIA-L4"),
        (L4 | {"time_slicing": 4}, "mixed", "gpu.replicas In 4", "gpu.sharing-strategy In mps"),
        ({"instance_type": "p3dn.24xlarge"}, "mixed", "gpu.memory In 32768", "gpu.compute.major Gt 7"),
        (H100, "mixed", "gpu.family In hopper", "gpu.family In turing"),
        (H100, "mixed", "gpu.count Gt 4", "gpu.count Lt 8"),
        (H100, "mixed", f"gpu.product In {PRODUCT}", f"gpu.product In {PRODUCT}-SHARED"),
        (H100, "mixed", "beta.kubernetes.io/arch In amd64", "beta.kubernetes.io/arch In arm64"),
        (H100, "mixed", "mig.strategy In mixed", "mig-1g.10gb.count Exists"),
        (SLICED, "mixed", "mig-1g.10gb.count Exists", f"gpu.product In {PRODUCT}-MIG-1g.10gb"),
        (SLICED, "single", f"gpu.product In {PRODUCT}-MIG-1g.10gb", f"gpu.product In {PRODUCT}"),
        (SLICED, "single", "gpu.count In 56", "gpu.count In 8"),
        (SLICED, "single", "gpu.memory In 9856", "gpu.memory Gt 40000"),
    ],
)
def test_a_pool_with_no_nodes_is_judged_by_its_description(pool, strategy, met, unmet):
    cluster = pooled(members=())
    assert [is_met(cluster, pool, each, mig_strategy=strategy) for each in (met, unmet)] == [True, False]


@pytest.mark.parametrize(
    ("pool", "requirement"),
    [
        (L4 | {"fallback": {"instance_types": ["g6e.2xlarge"]}}, "gpu.memory Gt 40000"),
        ({"instance_type": "g6f.large"}, "gpu.memory Lt 4000"),
        (SELECTED | {"gpu": {"model": "H100-80GB", "count": 8}}, "mig.config In all-1g.10gb"),
        ({"instance_type": "p6-b200.48xlarge"}, "gpu.family In undefined"),
        (SELECTED | {"gpu": {"model": "NVIDIA-PG506-232", "count": 4}}, "gpu.family In ampere"),
        (H100 | {"adopt": "gpus"}, f"gpu.product In {PRODUCT}-MIG-1g.10gb"),
        (SELECTED, "amd.com/gpu.family Exists"),
    ],
)
def test_what_a_later_node_could_meet_passes(pool, requirement):
    assert is_met(pooled(members=()), pool, requirement)


@pytest.mark.parametrize(
    ("settings", "met", "unmet"),
    [
        ({}, "gpu.memory In 23034", "gpu.memory In 23028"),
        ({}, "gpu.count In 1", "gpu.count In 8"),
        ({}, "gpu.product Exists", "gpu.product NotIn NVIDIA-L4"),
        ({}, "gpu.present Exists", "gpu.present DoesNotExist"),
        ({}, f"{NFD}rdma.available In true", f"{NFD}pci-1002.present In true"),
        ({}, f"{NFD}cpu-cpuid.AVX2 In true", f"{NFD}cpu-cpuid.AVX512F In true"),
        ({"time_slicing": 4}, "gpu.product In NVIDIA-L4-SHARED", "gpu.replicas In 8"),
    ],
)
def test_a_live_node_is_judged_by_what_it_has_and_is_to_have(settings, met, unmet):
    cluster = pooled()
    labels = {f"nvidia.com/gpu.{key}": value for key, value in DISCOVERED.items()}
    cluster.edit("Node", "gpu-0", labels | {f"{NFD}cpu-cpuid.AVX2": "true"})
    assert [is_met(cluster, SELECTED | settings, each) for each in (met, unmet)] == [True, False]


def test_the_strategy_none_has_no_label():
    cluster, policy = pooled(members=()), {"mig": {"strategy": "none"}}
    met = [is_met(cluster, L4, f"mig.strategy {each}", cluster_policy=policy) for each in ("DoesNotExist", "In none")]
    assert met == [True, False]


def test_a_node_that_discovery_has_not_seen_may_have_slices():
    cluster, pool = pooled(), SELECTED | {"gpu": {"model": "H100-80GB", "count": 8}}
    cluster.edit("Node", "gpu-0", {"nvidia.com/gpu.product": None})
    assert is_met(cluster, pool, "mig-1g.10gb.count Exists")
    cluster.edit("Node", "gpu-0", {"nvidia.com/gpu.product": PRODUCT})
    assert not is_met(cluster, pool, "mig-1g.10gb.count Exists")


@pytest.mark.parametrize(
    ("instance_type", "labels"),
    [
        ("g4dn.xlarge", "product=Tesla-T4 memory=15360"),
        ("g5.xlarge", "product=NVIDIA-A10G memory=23028"),
        ("g6e.xlarge", "product=NVIDIA-L40S memory=46068"),
        ("p4de.24xlarge", "product=NVIDIA-A100-SXM4-80GB memory=81920"),
        ("p5.48xlarge", f"product={PRODUCT} memory=81559 compute.major=9 compute.minor=0"),
        ("p5en.48xlarge", "product=NVIDIA-H200 memory=143771"),
    ],
)
def test_what_nvidia_smi_reports_on_real_gpus_passes(instance_type, labels):
    for label in labels.split():
        assert is_met(pooled(members=()), {"instance_type": instance_type}, f"gpu.{label.replace('=', ' In ')}")


ZONE = "topology.kubernetes.io/zone"
ON_ARM = {"matchExpressions": [{"key": "kubernetes.io/arch", "operator": "In", "values": ["arm64"]}]}
IN_A_ZONE, IN_NO_ZONE = ({"matchExpressions": [{"key": ZONE, "operator": each}]} for each in ("Exists", "DoesNotExist"))


@pytest.mark.parametrize(
    ("terms", "named"),
    [
        ([{}], "only empty nodeSelectorTerms"),
        ([{"matchExpressions": []}, ON_ARM], "kubernetes.io/arch In arm64"),
        ([IN_NO_ZONE], f"{ZONE} DoesNotExist"),
    ],
)
def test_terms_that_match_no_node_are_refused_unless_another_matches(terms, named):
    def placed(terms):
        affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}
        pod = {"kind": "Pod", "metadata": {"name": "x"}, "spec": {"containers": [{"name": "c"}], "affinity": affinity}}
        return gpu_workload(pod, pools={"p": L4 | {"zones": ["us-east-2a"]}})

    with pytest.raises(AnsibleFilterError, match=named):
        placed(terms)
    assert placed([*terms, IN_A_ZONE])["spec"]["nodeSelector"] == {"gpuready/pool": "p"}
