"""What mypy cannot see about the catalog's classes."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils import catalog

from tests.unit.nvidia_support import pooled, world_of


@pytest.mark.parametrize("part", [*catalog.COMPONENTS, *catalog.PLATFORMS], ids=lambda part: type(part).__name__)
def test_a_function_that_stands_in_for_a_method_overrides_one(part):
    """`wanted = staticmethod(is_wanted)` can carry no @override."""
    own = {name for name, value in vars(type(part)).items() if isinstance(value, staticmethod)}
    assert {name for name in own if not any(hasattr(base, name) for base in type(part).__bases__)} == set()


def test_an_override_of_needs_keeps_the_components_fixed_permissions():
    world = world_of(pooled())
    fixed = [each for each in catalog.COMPONENTS if each.permissions]
    assert fixed and [each.name for each in fixed if not set(each.permissions) <= set(each.needs(world))] == []
