"""The version of an operator, before and after a plan."""

import re
from dataclasses import dataclass

from .objects import Obj, dig


@dataclass(frozen=True)
class Version:
    name: str  # of the component
    now: str | None  # None if it is not installed, and empty if its version is not known
    then: str  # empty if it is not known

    @property
    def is_kept(self) -> bool:
        return self.now == self.then


def deployed_version(deployment: Obj | None) -> str:
    """Return an operator's version from its Deployment, as OLM's label or the image's tag has it; or nothing."""
    image = dig(deployment, "spec", "template", "spec", "containers", 0, "image", default="")
    said = f"{dig(deployment, 'metadata', 'labels', 'olm.owner', default='')} {image}"
    found = re.search(r"(?:\.v|:v?)(\d+\.\d+\.\d+)", said)
    return found[1] if found else ""
