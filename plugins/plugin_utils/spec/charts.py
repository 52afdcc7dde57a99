"""Settings for clusters whose operators come from Helm charts."""

from typing import Any

from . import values
from .fields import Leaf

_PARTS = ("driver", "toolkit")


def _preinstalled(value: Any) -> list[str]:
    try:
        return list(_PARTS) if values.boolean(value) else []
    except ValueError:
        return sorted(values.list_of(values.one_of(*_PARTS))(value))


_PREINSTALLED = Leaf(
    _preinstalled,
    "Which of NVIDIA's `driver` and `toolkit` are already on the nodes; `true` means both. Applied to a Helm release "
    "that this collection installed; otherwise a mismatch is a warning.",
)
_REPOSITORY = Leaf(
    values.matching(r"(https?|oci)://\S+", "an http://, https:// or oci:// URL"),
    "With Helm: a mirror that holds every chart. An operator's own `repository` or `chart` takes precedence.",
    recorded=False,
)
VARIABLES = [("chart_repository", _REPOSITORY), ("preinstalled", _PREINSTALLED)]
