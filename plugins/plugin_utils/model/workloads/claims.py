"""Whether a name that a manifest refers to, such as a DRA claim's or a device class's, stands for a GPU."""

import re
from collections.abc import Iterable
from typing import Any

from ..labels import is_gpu_resource
from ..objects import Obj, dig, grouped

MODEL = r"(?:g?[bh][1-3]00|h20|[ahv][18]00|a[134]0g?|l[24]0s?|[lt]4|(?:rtx|gtx|tesla|grid|geforce)\w*)(?![a-z\d])"
# KServe makes an LLMInferenceService a claim template from these annotations.
MANAGED_CLASS, _MANAGED_SELECTOR = (f"serving.kserve.io/exp-dra-{key}" for key in ("device-class", "cel-selector"))
# The fields that name something defined elsewhere, and its kind.
REFERENCES = {
    "deviceClassName": "DeviceClass",
    MANAGED_CLASS: "DeviceClass",
    "resourceClaimName": "ResourceClaim",
    "resourceClaimTemplateName": "ResourceClaimTemplate",
    "resourceProfile": "",
}
_GPU_WORD = re.compile(rf"(?<![a-z\d])((v?gpus?|mig)(?![a-z])|{MODEL})", re.I)
_FABRIC_WORD = re.compile(r"(?<![a-z])(nics?|net|network|rdma|roce|imex|channel|domain)(?![a-z])", re.I)
_DRIVER = re.compile(r"""device\.driver\s*==\s*["']([\w.-]+)""")


def _by_name(name: Any) -> bool | None:
    """Return True for a GPU's name, False for a network's, and None for any other."""
    if _FABRIC_WORD.search(str(name)):
        return False
    return True if _GPU_WORD.search(str(name)) else None


def _listed(value: Any, *path: str) -> list[Obj]:
    found = dig(value, *path)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def _drivers(holder: Any) -> list[str]:
    """Return the DRA drivers that the selectors of a request or a device class ask for."""
    return _DRIVER.findall(" ".join(str(dig(each, "cel", "expression")) for each in _listed(holder, "selectors")))


def _device_requests(claim: Obj) -> list[Obj]:
    """Return the requests of a claim or a template that name a class, in any version of the API."""
    requests = _listed(dig(claim, "spec", "spec") or claim.get("spec"), "devices", "requests")
    forms = (form for each in requests for form in (each, each.get("exactly"), *_listed(each, "firstAvailable")))
    return [form for form in forms if form and dig(form, "deviceClassName")]


class Definitions:
    """The claims, claim templates and device classes among some manifests."""

    def __init__(self, objects: Iterable[Obj]) -> None:
        defined = (obj for obj in objects if obj["kind"] in REFERENCES.values())
        self._named = grouped(defined, lambda obj: (obj["kind"], str(dig(obj, "metadata", "name"))))

    def is_gpu(self, owner: Obj, holder: Obj, key: str) -> bool | None:
        """Return whether one of an object's REFERENCES is to a GPU.

        With no definition at hand its name decides, and a name that says nothing gives None.
        """
        if key == MANAGED_CLASS:
            if owner["kind"] != "LLMInferenceService" and holder is dig(owner, "metadata", "annotations"):
                return False
            selectors = [{"cel": {"expression": holder.get(_MANAGED_SELECTOR)}}]
            return self.is_gpu(owner, {"deviceClassName": holder[key], "selectors": selectors}, "deviceClassName")
        found = self._named.get((REFERENCES[key], str(holder[key])), [])
        if key == "deviceClassName":
            return self._is_gpu_class(holder, found[0].get("spec") if found else None)
        home = dig(owner, "metadata", "namespace")
        claims = (each for each in found if not home or dig(each, "metadata", "namespace", default=home) == home)
        if not (requests := [request for claim in claims for request in _device_requests(claim)]):
            return _by_name(holder[key])
        verdicts = [self.is_gpu(owner, request, "deviceClassName") for request in requests]
        return any(verdicts) or (None if None in verdicts else False)

    @staticmethod
    def _is_gpu_class(request: Obj, spec: Any) -> bool | None:
        if is_gpu_resource(str(dig(spec, "extendedResourceName"))) or any(map(_by_name, _drivers(request))):
            return True
        if drivers := _drivers(spec):
            return any(map(_by_name, drivers))
        verdict = _by_name(request["deviceClassName"])
        return bool(verdict) if _drivers(request) else verdict
