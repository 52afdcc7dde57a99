"""Pulls that fail on the way to the registry, in the words of the node's container runtime."""

from collections.abc import Collection

from lab.objects import dig
from lab.programs import Process

FAULTS = {
    "mirror-misses-source-times-out": "a mirror lacks the images of nvcr.io, and nvcr.io itself times out",
    "mirror-and-source-refuse": "neither a mirror nor nvcr.io has the images of nvcr.io",
}
_MIRROR = "mirror.example.com:5000"


def pull_error(process: Process, unreachable: Collection[str]) -> str:
    """Why the container's image cannot be pulled; empty where nothing is in the way."""
    image = process.image
    registry, _, rest = image.partition("/")
    if not rest or not {".", ":"} & set(registry):
        registry, rest = "docker.io", image
    path, reference = rest.partition("@")[0].partition(":")[0], image.partition("@")[2] or process.image_tag or "latest"
    ping = f'pinging container registry {registry}: Get "https://{registry}/v2/": dial tcp'
    if registry in unreachable:
        lookup = f"lookup {registry} on 192.0.2.53:53: no such host"
        if dig(process.node, "status", "nodeInfo", "containerRuntimeVersion", default="").startswith("cri-o"):
            return f"initializing source docker://{image}: {ping}: {lookup}"
        return (
            f'failed to pull and unpack image "{image}": failed to resolve reference "{image}": failed to do request: '
            f'Head "https://{registry}/v2/{path}/manifests/{reference}": dial tcp: {lookup}'
        )
    if registry != "nvcr.io" or process.name == "gpu-operator" or not any(map(process.fault, FAULTS)):
        return ""
    mirror = f"{_MIRROR}/{rest}: reading manifest {reference} in {_MIRROR}/{path}: manifest unknown"
    source = f"{ping} 192.0.2.10:443: i/o timeout"
    if process.fault("mirror-and-source-refuse"):
        source = f"reading manifest {reference} in {registry}/{path}: manifest unknown"
    return f"initializing source docker://{image}: (Mirrors also failed: [{mirror}]): {image}: {source}"
