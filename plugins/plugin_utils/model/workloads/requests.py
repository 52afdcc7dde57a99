"""Finds the GPU requests anywhere in an object, so that none is passed over in silence."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ..labels import GPU_SHARE, is_gpu_resource
from ..objects import Obj, dig
from ..pods import containers_of
from ..text import some
from .claims import MANAGED_CLASS, MODEL, REFERENCES, Definitions
from .template import AMOUNTS, Template, title

_HOLDS_AMOUNTS = re.compile(r"requests|limits|\w*[rR]esources\w*")
_OTHER_GPUS = (
    r"v?gpus?",  # as some operators' own kinds have it
    r"[\w.-]+/([vp]?gpu|vcuda)(?!.*monitoring)[\w.-]*",  # amd.com/gpu, aliyun.com/gpu-mem
    r"habana\.ai/gaudi",
    # Renamed, or named after its chip for passthrough. NVIDIA's network devices have the same prefix.
    rf"nvidia\.com/(nvidia[-_])?({MODEL}|(g[a-z]|tu|ad)\d{{3}})[\w.-]*",
)
_OTHER_GPU = re.compile("|".join(_OTHER_GPUS), re.I)
_HOLDS_A_SPEC = re.compile(r"\w*[pP]atch|manifest|values(Content)?")  # as text: Argo's podSpecPatch, Helm's values
_REQUEST_IN_TEXT = re.compile(r"""[\w.-]+/(v?gpu|gpu\.shared|mig-[\w.+-]+|gaudi|i915|xe)["']?\s*:(?!\s*["']?0)""")
_LIMITS_NODES = (("karpenter.sh", "NodePool"), ("karpenter.sh", "Provisioner"))


def _restates_or_limits(obj: Obj) -> bool:
    """Return whether an object's GPU amounts are no request: a gang's sum of its pods', or a ceiling for nodes."""
    group = str(obj.get("apiVersion")).partition("/")[0]
    return (group, obj["kind"]) in _LIMITS_NODES or bool(gang_minimum(obj))


def gang_minimum(obj: Obj) -> list[str]:
    """Return the GPU resources that a PodGroup of Volcano or the coscheduling plugin waits for."""
    amounts = dig(obj, "spec", "minResources") if obj["kind"] == "PodGroup" else None
    if not isinstance(amounts, dict):
        return []
    return [name for name, amount in amounts.items() if is_gpu_resource(str(name)) and str(amount) != "0"]


def _is_request(parent: str, holder: Obj, key: str) -> bool:
    value = holder[key]
    if parent == "annotations":
        return key == MANAGED_CLASS or bool(re.fullmatch(GPU_SHARE, key))
    if key in REFERENCES:
        return True  # for `strays` to judge, which has the other objects
    if key == "deviceName":  # KubeVirt's
        return parent == "gpus" or (parent == "hostDevices" and str(value).startswith("nvidia.com/"))
    if _HOLDS_A_SPEC.fullmatch(key) and parent not in ("data", "stringData"):
        return bool(_REQUEST_IN_TEXT.search(str(value)))
    if key == "quantity":  # Spark's `gpu: {name, quantity}`
        return parent == "gpu" and str(value) != "0"
    is_amount = isinstance(value, str | int | float) and str(value) not in ("", "0", "False")
    return is_amount and bool(_HOLDS_AMOUNTS.fullmatch(parent) and (is_gpu_resource(key) or _OTHER_GPU.fullmatch(key)))


def _requests(value: Any, path: str, parent: str) -> Iterator[tuple[str, Obj, str]]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _requests(item, f"{path}[{index}]", parent)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key == "metadata":
                yield from _requests(dig(item, "annotations"), f"{path}.metadata.annotations", "annotations")
            elif isinstance(item, dict | list):
                if key != "status":
                    yield from _requests(item, f"{path}.{key}", str(key))
            elif isinstance(key, str) and _is_request(parent, value, key):
                yield f"{path}.{key}".lstrip("."), value, key


def strays(
    objects: list[Obj], templates: Iterable[Template], beside: Iterable[Obj] = ()
) -> Iterator[tuple[Obj, list[str]]]:
    """Yield each object that asks for GPUs outside the containers of these templates, with the requests' paths.

    `beside` is the rest of their manifest, where the claims that they name may be.
    """
    defined = Definitions([*objects, *beside])
    amounts, notes = set(), set()
    for template in templates:
        own = (dig(each, "resources", part) for each in containers_of(template.spec) for part in AMOUNTS)
        amounts |= {(id(template.owner), id(each)) for each in own}
        notes |= {(id(template.owner), id(each)) for each in template.notes}
    for obj in (each for each in objects if not _restates_or_limits(each)):
        paths = [
            path
            for path, holder, key in _requests(obj, "", "")
            if (id(obj), id(holder)) not in notes
            and not (is_gpu_resource(key) and (id(obj), id(holder)) in amounts)
            and (key not in REFERENCES or defined.is_gpu(obj, holder, key))
        ]
        if paths:
            yield obj, paths


def refers_to_devices(objects: list[Obj]) -> bool:
    """Return whether any of the objects names a DRA claim, a claim template or a device class."""
    return any(REFERENCES.get(key) for obj in objects for _, _, key in _requests(obj, "", ""))


def unjudged_claims(objects: list[Obj], beside: Iterable[Obj] = ()) -> Iterator[str]:
    """Yield a sentence for each object with DRA claims that nothing at hand shows to be, or not to be, for GPUs."""
    defined = Definitions([*objects, *beside])
    for obj in objects:
        references = (each for each in _requests(obj, "", "") if REFERENCES.get(each[2]))
        if paths := [path for path, holder, key in references if defined.is_gpu(obj, holder, key) is None]:
            yield (
                f"{title(obj)} claims devices at {some(paths)}. Without the claim's definition and its DeviceClass, "
                "they cannot be told from GPUs, and are neither counted nor rewritten."
            )


def path_to(obj: Any, holder: Obj, path: str = "") -> str:
    """Return where a mapping lies in an object, or nothing if it is not there."""
    if obj is holder:
        return path.lstrip(".")
    if isinstance(obj, dict):
        return next(filter(None, (path_to(item, holder, f"{path}.{key}") for key, item in obj.items())), "")
    items = enumerate(obj) if isinstance(obj, list) else ()
    return next(filter(None, (path_to(item, holder, f"{path}[{index}]") for index, item in items)), "")
