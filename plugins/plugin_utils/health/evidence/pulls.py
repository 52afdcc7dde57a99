"""What the kubelet and the registries say of an image that cannot be pulled."""

import re

from ...model.findings import Patience
from ...model.objects import Obj, dig
from ...model.pods import container_statuses
from ..view import View

PULL_FAILED = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName")
_NO_SUCH_IMAGE = re.compile(r"manifest unknown|not found|name unknown|InvalidImageName|invalid reference", re.I)
_MISCONFIGURED = re.compile(r"unauthorized|denied|forbidden|no such host|x509:", re.I)
_NEXT_SOURCE = re.compile(r"\]\s*\[|\]\): ")  # CRI-O: "(Mirrors also failed: [one] [another]): the source's answer"
_PULLED = re.compile(r'Failed to pull image "([^"]+)"')


def pull_patience(said: str) -> Patience:
    """Return how long a failed pull must last. One source that was merely unreachable may still have the image."""
    answers = _NEXT_SOURCE.split(said)
    if all(map(_NO_SUCH_IMAGE.search, answers)):
        return "short"
    return "medium" if all(_NO_SUCH_IMAGE.search(each) or _MISCONFIGURED.search(each) for each in answers) else "long"


def pull_failure(pod: Obj) -> str | None:
    """Return the kubelet's message about an image that it cannot pull."""
    for status in container_statuses(pod):
        waiting = dig(status, "state", "waiting", default={})
        if waiting.get("reason") in PULL_FAILED:
            return f"{waiting['reason']}: {waiting.get('message', '')}"
    return None


def missing_images(view: View) -> dict[str, str]:
    """Return the registries' answers that an image does not exist, by image. They hold for every node."""
    told = (event.get("message") or "" for events in view.warnings.values() for event in events)
    return {found[1]: said for said in told if (found := _PULLED.match(said)) and pull_patience(said) == "short"}
