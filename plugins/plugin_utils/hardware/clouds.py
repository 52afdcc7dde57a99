"""Machine types by their name alone, on whichever cloud has them."""

import re
from collections import ChainMap
from collections.abc import Mapping

from . import aws, azure, gcp
from .gpus import Hardware

KNOWN_TYPES: Mapping[str, Hardware] = ChainMap(aws.INSTANCE_TYPES, azure.VM_SIZES, gcp.MACHINE_TYPES)
KNOWN_MEMORY_GIB: Mapping[str, int] = aws.MEMORY_GIB  # by type. No other cloud's is listed.
TYPE_NAME = rf"[a-z0-9][-a-z0-9.]{{0,62}}|{azure.SIZE}"
_NVIDIA = re.compile("|".join((aws.NVIDIA_TYPE, azure.NVIDIA_SIZE, gcp.NVIDIA_TYPE)))


def spelt(machine_type: str) -> str:
    """Return the one spelling of a type whose cloud ignores letter case, and any other as it is."""
    return azure.spelt(machine_type) if re.fullmatch(azure.SIZE, machine_type) else machine_type


def is_nvidia_type(machine_type: str) -> bool:
    """Return whether a type is of a family with NVIDIA's GPUs. It need not be in a table."""
    return bool(_NVIDIA.fullmatch(machine_type))
