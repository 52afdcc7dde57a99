"""The NodeFeatureDiscovery. It names no operand image, as a pinned one goes stale when OpenShift is upgraded."""

import yaml

from ...model.objects import Obj, merged

NAME = "nfd-instance"
# Labels by vendor alone give pci-10de.present, one of the three shapes that the GPU Operator knows.
_WORKER = {
    "core": {"sleepInterval": "60s"},
    "sources": {"pci": {"deviceClassWhitelist": ["0200", "03", "12"], "deviceLabelFields": ["vendor"]}},
}


def spec(settings: Obj, tolerations: list[Obj], adopted_config: Obj | None = None) -> Obj:
    """Return the whole spec, or given an adopted instance's worker config, only what the inventory sets."""
    given = {"image": settings.get("image"), "workerTolerations": tolerations}
    operand = {key: value for key, value in given.items() if value}
    result: Obj = {"operand": operand} if operand else {}
    if adopted_config is None or settings.get("config"):
        config = merged(_WORKER if adopted_config is None else adopted_config, settings.get("config") or {})
        result["workerConfig"] = {"configData": yaml.safe_dump(config)}
    return result
