"""`gpuready_monitoring`."""

from dataclasses import dataclass, field

from . import values
from .fields import Field, Leaf, Section

_FIELDS: dict[str, Field] = {
    "enabled": Leaf(
        values.boolean,
        "Install the GPU dashboard and alerts. Default: true once any key is given. `false` removes them.",
    ),
    "hot_celsius": Leaf(values.integer(40, 120), "The GPU temperature above which GPUHot fires. Default: 85."),
    "idle_hours": Leaf(values.integer(1, 720), "How long a GPU is unused before GPUIdle fires. Default: 6."),
    "labels": Leaf(values.labels, "Labels for the PrometheusRule, where your Prometheus selects rules by label."),
}
VARIABLES = (
    ("monitoring", Section(_FIELDS, "`true` adds the GPU dashboard and alerts. Default: off.", shorthand="enabled")),
)


@dataclass(frozen=True)
class Monitoring:
    enabled: bool = True
    hot_celsius: int = 85
    idle_hours: int = 6
    labels: dict[str, str] = field(default_factory=dict)
