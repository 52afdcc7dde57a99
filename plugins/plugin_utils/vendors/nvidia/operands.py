"""The GPU Operator's pods and policy, as they are now."""

from ...core.world import World
from ...health.nvidia import Stack


def stack(world: World) -> Stack:
    """Return them. Call this through `World.once`, so that a pass reads them once."""
    return Stack.read(world.cluster)
