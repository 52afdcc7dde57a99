"""Facts from the environment of the metrics exporter, and of a program that uses a GPU."""

import re

from ...model.masking import MASK
from ...model.objects import Obj, dig
from ...model.pods import containers_of

_POD_METADATA = ("DCGM_EXPORTER_KUBERNETES_ENABLE_POD_LABELS", "DCGM_EXPORTER_KUBERNETES_ENABLE_POD_UID")
# An address that the probes do not reach. Messages quote it, so nothing else may pass.
_UNPROBED = re.compile(r"(?!(0\.0\.0\.0|\[::\])?:9400$)(localhost|[\d.]{7,15}|\[[\da-f:]{2,39}\])?:\d{1,5}")
# A variable, and its values that choose one device other than the first.
_MASKS = {"ZE_AFFINITY_MASK": r"[1-9]\d*", "ONEAPI_DEVICE_SELECTOR": r"\w+:[1-9]\d*"}


def side_facts(pod: Obj, name: str) -> dict[str, str]:
    """Return the exporter's use of pods' labels and any unusual address, and what chooses a pod's GPUs."""
    own = next((each for each in containers_of(dig(pod, "spec", default={})) if each["name"] == name), {})
    env = {each.get("name"): str(each.get("value")) for each in own.get("env") or ()}
    return {
        "pod_metadata": "yes" if any(env.get(key, "").lower() == "true" for key in _POD_METADATA) else "",
        "exporter_listen": listen if _UNPROBED.fullmatch(listen := env.get("DCGM_EXPORTER_LISTEN", "")) else "",
        "intel_mask": next((key for key, value in _MASKS.items() if re.fullmatch(value, env.get(key, ""))), ""),
        "scheduler": str(dig(pod, "spec", "schedulerName", default="")),
        "names_gpus": "" if env.get("NVIDIA_VISIBLE_DEVICES", "void") in ("void", "none", MASK) else "yes",
    }
