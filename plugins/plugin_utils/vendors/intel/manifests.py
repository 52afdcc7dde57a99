"""Intel's GpuDevicePlugin, the feature rules that find its GPUs, and the proof's script."""

from collections.abc import Iterable

from ...hardware import intel
from ...model.intel import DEVICE_ID, DRIVEN, FOUND, PLUGIN, RESOURCE_PREFIX, SCANNED, SLOT
from ...model.labels import POOL, ours
from ...model.objects import Obj
from ...spec.intel import Intel

DRIVERS = ("i915", "xe")


# The release of the operator that brought each optional field.
SINCE = {"tolerations": "0.30.0", "allowIDs": "0.34.0", "denyIDs": "0.34.0", "bypathMode": "0.34.1"}
SINCE["monitoringMode"] = "0.36.0"

PROOF_IMAGE = "registry.access.redhat.com/ubi9/ubi-micro:9.6"
# Shell built-ins alone. Sysfs shows every GPU of the node, so the search starts from /dev/dri.
PROOF_SCRIPT = """\
for path in /dev/dri/renderD*; do
  [ -c "$path" ] || { echo "error: the container has no render node"; exit 1; }
  true <>"$path" || { echo "error: $path cannot be opened"; exit 1; }
  read -r vendor <"/sys/class/drm/${path##*/}/device/vendor" || exit 1
  read -r device <"/sys/class/drm/${path##*/}/device/device" || exit 1
  echo "got ${vendor#0x}:${device#0x} as ${path##*/}"
done
"""


def _gpus(**more: list[str]) -> Obj:
    wanted = {"vendor": [intel.VENDOR], "class": ["0300", "0380"], **more}
    return {"feature": "pci.device", "matchExpressions": {key: {"op": "In", "value": v} for key, v in wanted.items()}}


def _driven(name: str, label: str) -> Obj:
    modules = [
        {"matchFeatures": [{"feature": f"kernel.{how}", "matchExpressions": {driver: {"op": "Exists"}}}]}
        for driver in DRIVERS
        for how in ("loadedmodule", "enabledmodule")
    ]
    return {"name": name, "labels": {label: "true"}, "matchFeatures": [_gpus()], "matchAny": modules}


def _templated(name: str, loop: str, label: str) -> Obj:
    """Return a rule with a label template. It must not use matchAny, whose alternatives would run it with no device."""
    return {"name": name, "labelsTemplate": f"{{{{ range {loop} }}}}{label}\n{{{{ end }}}}", "matchFeatures": [_gpus()]}


def own_rules() -> list[Obj]:
    # NFD applies a rule with no matcher to every node, also one whose worker has not reported.
    reported = {"feature": "kernel.version", "matchExpressions": {"major": {"op": "Exists"}}}
    return [
        {"name": "gpuready.intel.scanned", "labels": {SCANNED: "true"}, "matchFeatures": [reported]},
        _driven("gpuready.intel.driver", DRIVEN),
        _templated("gpuready.intel.gpus", "$i, $gpu := .pci.device", SLOT + "{{ $i }}={{ .device }}"),
    ]


def intel_rules() -> list[Obj]:
    """Return the rules for the labels that Intel documents, which users' own selectors expect."""
    families = {"A_Series": intel.ARC_A, "Flex_Series": intel.FLEX, "Max_Series": intel.MAX}
    return [
        _driven("intel.gpu", FOUND),
        _templated("intel.gpu.generic.deviceid", ".pci.device", DEVICE_ID + "{{ .class }}-{{ .device }}.present=true"),
        *(
            {
                "name": f"intel.gpu.family.{name}",
                "labels": {f"{RESOURCE_PREFIX}family": name},
                "matchFeatures": [_gpus(device=family.ids)],
            }
            for name, family in families.items()
        ),
    ]


def plugin_spec(settings: Intel, present: Iterable[str]) -> Obj:
    """Return a GpuDevicePlugin spec, without default values, whose fields an older operator may lack.

    `discrete` and `integrated` become an allow list, so that an unknown GPU is never advertised. `present` are the ids
    on the nodes. The operator sets the image.
    """
    allow = set(settings.allow)
    if settings.form != "all":
        allow = {*intel.ids_of(settings.form), *filter(settings.offers, present)}
    optional = {
        "allowIDs": ",".join(f"0x{device}" for device in sorted(allow)),
        "denyIDs": ",".join(f"0x{device}" for device in settings.deny),
        "bypathMode": settings.by_path != "single" and settings.by_path,
        "enableMonitoring": bool(settings.monitoring),
        "monitoringMode": settings.monitoring == "split" and "split",
    }
    always = {"sharedDevNum": settings.shared, "preferredAllocationPolicy": settings.policy}
    return always | {key: value for key, value in optional.items() if value}


def plugin(pool: str, spec: Obj, tolerations: list[Obj]) -> Obj:
    """Return a pool's GpuDevicePlugin. It selects by the pool's label, so that no node can run two."""
    placement = {"nodeSelector": {POOL: pool}, **({"tolerations": tolerations} if tolerations else {})}
    return PLUGIN.new(f"gpuready-{pool}", labels=ours(pool), spec={**placement, **spec})
