"""The worker machine types of GDC air-gapped, from Google's page "Cluster node machine types"."""

from .gpus import Hardware, find_gpu

# The suffix of a resource name, for each model.
PRODUCTS = {
    "A100-40GB": "NVIDIA_A100_PCIE_40GB",
    "A100-80GB": "NVIDIA_A100_80GB_PCIE",
    "H100-94GB": "NVIDIA_H100_NVL",
    "H200": "NVIDIA_H200",
    "B300": "NVIDIA_B300_SXM6_AC",
}
_WITH_GPUS = (  # family, model, vCPUs for each GPU, sizes in GPUs
    ("a2-highgpu", "A100-40GB", 12, (1,)),
    ("a2-ultragpu", "A100-80GB", 12, (1, 2)),
    ("a3-highgpu", "H100-94GB", 28, (1, 2, 4)),
    ("a3-ultragpu", "H200", 28, (8,)),
    ("a4-ultragpu", "B300", 28, (8,)),
)
_CPU_ONLY = {  # family: sizes in vCPUs
    "n2-standard": (4, 8, 16, 32),
    "n2-highmem": (4, 8, 16, 32),
    "n2-highcpu": (8,),
    "n3-standard": (4, 8, 16, 32, 64, 80),
    "n4-highmem": (4, 8, 16, 32, 48, 64, 80),
    "n4-megamem": (64,),
}
MACHINE_TYPES = {
    **{
        f"{family}-{count}g-gdc": Hardware(find_gpu(model), count, vcpus * count)
        for family, model, vcpus, sizes in _WITH_GPUS
        for count in sizes
    },
    **{f"{family}-{vcpus}-gdc": Hardware(None, 0, vcpus) for family, sizes in _CPU_ONLY.items() for vcpus in sizes},
}
