"""Alerts and a console dashboard, from the metrics that NVIDIA's DCGM exporter has on by default."""

import json

from ...hardware import xids
from ...model.kinds import CONFIG_MAP, Kind
from ...model.labels import ours
from ...model.objects import Obj
from ...spec.monitoring import Monitoring

PROMETHEUS_RULE = Kind("monitoring.coreos.com/v1", "PrometheusRule", "prometheusrules")
CONSOLE = "openshift-config-managed"
DASHBOARD = "gpuready-dashboard"
_WHERE = "GPU {{ $labels.gpu }} of {{ $labels.Hostname }}"


def _series(metric: str) -> str:
    """Return a metric with its node in the label Hostname, which newer exporters spell hostname."""
    return f'label_replace(DCGM_FI_{metric}, "Hostname", "$1", "hostname", "(.+)")'


def _gpu(metric: str, how: str = "max") -> str:
    """Return a query with one series for each GPU, whatever its pods and MIG slices."""
    return f"{how} by (Hostname, gpu, UUID) ({_series(metric)})"


_XID = _gpu("DEV_XID_ERRORS")
# A GPU in MIG mode reports no utilisation, only its slices' engine activity.
_BUSY = f"({_gpu('DEV_GPU_UTIL')} or 100 * {_gpu('PROF_GR_ENGINE_ACTIVE', 'avg')})"


def _alert(name: str, expr: str, lasting: str, severity: str, summary: str, description: str) -> Obj:
    annotations = {"summary": summary, "description": f"{_WHERE} {description}"}
    return {"alert": name, "expr": expr, "for": lasting, "labels": {"severity": severity}, "annotations": annotations}


def _alerts(settings: Monitoring) -> list[Obj]:
    """Return the alert rules. The XID metric keeps its last code, so an ordinary code alerts only while it is new."""
    fatal = " or ".join(f"{_XID} == {code}" for code in sorted(xids.FATAL))
    return [
        _alert(
            "GPUXidFatal",
            fatal,
            "1m",
            "critical",
            "A GPU has had a hardware error",
            "reported XID {{ $value }}. Drain the node, then reset the GPU or replace the machine.",
        ),
        _alert(
            "GPUXidError",
            f"{_XID} > 0 unless {_XID} == {_gpu('DEV_XID_ERRORS offset 30m')} unless ({fatal})",
            "1m",
            "warning",
            "A GPU has reported a new XID error",
            "reported XID {{ $value }}. Look the code up: the application is a common cause.",
        ),
        _alert(
            "GPUHot",
            f"{_gpu('DEV_GPU_TEMP')} > {settings.hot_celsius}",
            "10m",
            "warning",
            "A GPU is running hot",
            "is at {{ $value }} degrees Celsius. Check its cooling, or replace the machine.",
        ),
        _alert(
            "GPURowRemapFailed",
            f"{_gpu('DEV_ROW_REMAP_FAILURE')} > 0",
            "1m",
            "critical",
            "A GPU could not retire faulty memory",
            "failed to remap a memory row. Drain the node and replace the GPU or the machine.",
        ),
        _alert(
            "GPUIdle",
            f"{_BUSY} < 1",
            f"{settings.idle_hours}h",
            "info",
            "A GPU is idle",
            f"has done no work for {settings.idle_hours} h. Shrink or park its pool.",
        ),
    ]


def rules(settings: Monitoring, namespace: str) -> Obj:
    spec = {"groups": [{"name": "gpuready", "rules": _alerts(settings)}]}
    return PROMETHEUS_RULE.new("gpuready-alerts", namespace, {**settings.labels, **ours()}, spec=spec)


def _panel(kind: str, title: str, expr: str, unit: str = "short", legend: str = "{{Hostname}} GPU {{gpu}}") -> Obj:
    """Return a dashboard panel, in one of Grafana's older types, which are all that the console draws."""
    panel = {"type": kind, "title": title, "targets": [{"expr": expr, "legendFormat": legend, "refId": "A"}]}
    if kind == "singlestat":
        return {**panel, "span": 3, "format": unit, "decimals": 0}
    return {**panel, "span": 6, "legend": {"show": True}, "yaxes": [{"format": unit, "min": 0}, {"show": False}]}


def dashboard() -> Obj:
    memory = f"1048576 * sum by (Hostname, gpu) (max by (Hostname, gpu, GPU_I_ID) ({_series('DEV_FB_{}')}))"
    held = 'count by (exported_namespace) (DCGM_FI_DEV_FB_USED{exported_namespace!=""})'
    rows = {
        "Overview": [
            _panel("singlestat", "GPUs", f"count({_gpu('DEV_GPU_TEMP')})"),
            _panel("singlestat", "Idle now", f"count({_BUSY} < 1) or vector(0)"),
            _panel("singlestat", "Mean utilisation (%)", f"avg({_BUSY})"),
            _panel("singlestat", "Hottest (Celsius)", "max(DCGM_FI_DEV_GPU_TEMP)"),
        ],
        "Use": [
            _panel("graph", "Utilisation (%)", _BUSY),
            _panel("graph", "GPUs and slices held, by namespace", held, legend="{{exported_namespace}}"),
            _panel("graph", "Memory used", memory.format("USED"), "bytes"),
            _panel("graph", "Memory free", memory.format("FREE"), "bytes"),
        ],
        "Health": [
            _panel("graph", "Temperature (Celsius)", _gpu("DEV_GPU_TEMP")),
            _panel("graph", "Power (W)", _gpu("DEV_POWER_USAGE")),
            _panel("graph", "Last XID code", _XID),
            _panel("graph", "Rows remapped after uncorrectable errors", _gpu("DEV_UNCORRECTABLE_REMAPPED_ROWS")),
        ],
    }
    ids = iter(range(1, 100))
    board = {
        "title": "GPUs",
        "uid": "gpuready",
        "tags": ["gpu"],
        "schemaVersion": 14,
        "templating": {"list": []},
        "rows": [
            {"title": title, "showTitle": True, "panels": [{**panel, "id": next(ids)} for panel in panels]}
            for title, panels in rows.items()
        ],
    }
    labels = {"console.openshift.io/dashboard": "true", **ours()}
    return CONFIG_MAP.new(DASHBOARD, CONSOLE, labels, data={"gpus.json": json.dumps(board, indent=1)})
