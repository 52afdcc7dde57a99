"""Google Cloud's GPU machine types, what GKE can do with their GPUs, and what GPUDirect-TCPX needs."""

from dataclasses import dataclass

from ..model.text import version_key


@dataclass(frozen=True)
class Shape:
    gpu: str
    count: int
    accelerator: str
    local_ssds: int = 0  # that come with the machine
    transport: str = ""  # how its GPUs reach those of other nodes


TCPX = "TCPX"
TCPX_NICS = 4
# By GPU model: Google's name for it, and the MIG partition sizes that GKE offers.
ACCELERATORS = {
    "T4": ("nvidia-tesla-t4", ""),
    "V100": ("nvidia-tesla-v100", ""),
    "L4": ("nvidia-l4", ""),
    "A100-40GB": ("nvidia-tesla-a100", "1g.5gb 2g.10gb 3g.20gb 7g.40gb"),
    "A100-80GB": ("nvidia-a100-80gb", "1g.10gb 2g.20gb 3g.40gb 7g.80gb"),
    "H100-80GB": ("nvidia-h100-80gb", "1g.10gb 1g.20gb 2g.20gb 3g.40gb 7g.80gb"),
    "H200": ("nvidia-h200-141gb", "1g.18gb 1g.35gb 2g.35gb 3g.71gb 4g.71gb 7g.141gb"),
    "B200": ("nvidia-b200", "1g.23gb 1g.45gb 2g.45gb 3g.90gb 4g.90gb 7g.180gb"),
    "RTX-PRO-6000": ("nvidia-rtx-pro-6000", ""),
}
MOST_CLIENTS = 48  # of one shared GPU


def shape(gpu: str, count: int, local_ssds: int = 0, transport: str = "") -> Shape:
    return Shape(gpu, count, ACCELERATORS[gpu][0], local_ssds, transport)


SHAPES = {
    **{f"g2-standard-{cpus}": shape("L4", 1) for cpus in (4, 8, 12, 16, 32)},
    **{f"g2-standard-{cpus}": shape("L4", cpus // 12) for cpus in (24, 48, 96)},
    **{f"a2-highgpu-{n}g": shape("A100-40GB", n) for n in (1, 2, 4, 8)},
    "a2-megagpu-16g": shape("A100-40GB", 16),
    **{f"a2-ultragpu-{n}g": shape("A100-80GB", n, n) for n in (1, 2, 4, 8)},
    **{f"a3-highgpu-{n}g": shape("H100-80GB", n, 2 * n) for n in (1, 2, 4)},
    "a3-highgpu-8g": shape("H100-80GB", 8, 16, TCPX),
    "a3-megagpu-8g": Shape("H100-80GB", 8, "nvidia-h100-mega-80gb", 16, "TCPXO"),
    "a3-ultragpu-8g": shape("H200", 8, 32, "RDMA"),
    "a4-highgpu-8g": shape("B200", 8, 32, "RDMA"),
}
# The types that Google does not sell on demand, and the pool settings that can provision each. Flex-start can too.
NOT_ON_DEMAND = {
    **{f"a3-highgpu-{n}g": ("spot",) for n in (1, 2, 4)},
    **dict.fromkeys(("a3-ultragpu-8g", "a4-highgpu-8g"), ("reservation", "spot")),
}

# By installer: the sidecar that Google releases with it, and the NCCL algorithms that it supports.
TCPX_RELEASES = {"v3.1.9": ("v2.0.12", "Ring"), "v3.1.12": ("v2.0.15", "Ring,Tree")}
_OLDEST_MINOR = "1.30"
_OLDEST_PATCHES = {(1, 34): "1.34.5-gke.1153000", (1, 35): "1.35.2-gke.1485000"}


def needed_for_tcpx(version: str) -> str:
    """Return the GKE version that TCPX needs if this one is too old, or else an empty string."""
    oldest = _OLDEST_PATCHES.get(version_key(version)[:2], _OLDEST_MINOR)  # type: ignore[arg-type]
    return oldest if version_key(version) < version_key(oldest) else ""
