"""EC2's GPU instance types and the quotas that they count against."""

import re

from .gpus import Hardware, find_gpu

NVIDIA_TYPE = r"(?!g4ad)(g[3-9]|gr[6-9]|p[2-9])[\w-]*\.\w+"
_G = "xlarge:4/1 2xlarge:8/1 4xlarge:16/1 8xlarge:32/1 16xlarge:64/1 12xlarge:48/4"
_G7 = "2xlarge:8/1 4xlarge:16/1 8xlarge:32/1 12xlarge:48/2 24xlarge:96/4 48xlarge:192/8"
_FAMILIES = {  # family: GPU model, and each size's vCPUs/GPUs
    "g4dn": ("T4", f"{_G} metal:96/8"),
    "g5": ("A10G", f"{_G} 24xlarge:96/4 48xlarge:192/8"),
    "g5g": ("T4G", "xlarge:4/1 2xlarge:8/1 4xlarge:16/1 8xlarge:32/1 16xlarge:64/2 metal:64/2"),
    "g6": ("L4", f"{_G} 24xlarge:96/4 48xlarge:192/8"),
    "g6e": ("L40S", f"{_G} 24xlarge:96/4 48xlarge:192/8"),
    "g6f": ("L4", "large:2/1 xlarge:4/1 2xlarge:8/1 4xlarge:16/1"),
    "gr6": ("L4", "4xlarge:16/1 8xlarge:32/1"),
    "gr6f": ("L4", "4xlarge:16/1"),
    "g7": ("RTX-PRO-4500", f"{_G7} metal:192/8"),
    "g7e": ("RTX-PRO-6000", _G7),
    "p3": ("V100", "2xlarge:8/1 8xlarge:32/4 16xlarge:64/8"),
    "p3dn": ("V100", "24xlarge:96/8"),
    "p4d": ("A100-40GB", "24xlarge:96/8"),
    "p4de": ("A100-80GB", "24xlarge:96/8"),
    "p5": ("H100-80GB", "4xlarge:16/1 48xlarge:192/8"),
    "p5e": ("H200", "48xlarge:192/8"),
    "p5en": ("H200", "48xlarge:192/8"),
    "p6-b200": ("B200", "48xlarge:192/8"),
    "p6-b300": ("B300", "48xlarge:192/8"),
    "dl1": ("Gaudi-HL-205", "24xlarge:96/8"),
}
INSTANCE_TYPES = {
    f"{family}.{size}": Hardware(
        find_gpu(model), int(gpus), int(vcpus), "arm64" if family == "g5g" else "amd64", family.endswith("f")
    )
    for family, (model, sizes) in _FAMILIES.items()
    for size, vcpus, gpus in re.findall(r"(\w+):(\d+)/(\d+)", sizes)
}
_GIB_PER_VCPU = {  # only the families whose sizes all have the same
    "g5g": 2,
    **dict.fromkeys(("g4dn", "g5", "g6", "g6f", "g7"), 4),
    **dict.fromkeys(("g6e", "gr6", "gr6f", "p3dn"), 8),
    **dict.fromkeys(("p4d", "p4de"), 12),
}
MEMORY_GIB = {
    name: per_vcpu * machine.vcpus
    for name, machine in INSTANCE_TYPES.items()
    if (per_vcpu := _GIB_PER_VCPU.get(name.partition(".")[0]))
}

_G_WITH_EFA = "8xlarge:1 12xlarge:1 16xlarge:1"
_EFA = {  # family: each size that has an EFA, and how many it can have
    "g4dn": f"{_G_WITH_EFA} metal:1",
    "g5": f"{_G_WITH_EFA} 24xlarge:1 48xlarge:1",
    "g6": f"{_G_WITH_EFA} 24xlarge:1 48xlarge:1",
    "g6e": f"{_G_WITH_EFA} 24xlarge:2 48xlarge:4",
    "gr6": "8xlarge:1",
    "g7": "8xlarge:1 12xlarge:1 24xlarge:1 48xlarge:2 metal:2",
    "g7e": "8xlarge:1 12xlarge:1 24xlarge:2 48xlarge:4",
    "p3dn": "24xlarge:1",
    "p4d": "24xlarge:4",
    "p4de": "24xlarge:4",
    "p5": "4xlarge:1 48xlarge:32",
    "p5e": "48xlarge:32",
    "p5en": "48xlarge:16",
    "p6-b200": "48xlarge:8",
    "p6-b300": "48xlarge:16",
    "dl1": "24xlarge:4",
}
EFA_CARDS = {  # a type of INSTANCE_TYPES that is missing here has none
    f"{family}.{size}": int(cards)
    for family, sizes in _EFA.items()
    for size, cards in re.findall(r"(\w+):(\d+)", sizes)
}

_QUOTAS = (  # the families as a pattern, whether as spot, and the Service Quotas code. Each counts vCPUs in a region.
    (r"g|vt", False, "L-DB2E81BA"),
    (r"g|vt", True, "L-3819A6DF"),
    (r"p\d", False, "L-417A185B"),
    (r"p[234]", True, "L-7212CCBC"),
    (r"p5\.", True, "L-C4BD4855"),  # not every account lists it
    (r"dl", False, "L-6E869C2A"),
)


def quota_code(instance_type: str, spot: bool) -> str | None:
    """Return the quota that a type counts against, or None where that is not known for sure."""
    codes = (code for families, is_spot, code in _QUOTAS if is_spot == spot and re.match(families, instance_type))
    return next(codes, None)
