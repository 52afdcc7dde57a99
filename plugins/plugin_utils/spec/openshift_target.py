"""The OpenShift version that a cluster is about to be upgraded to."""

from . import values
from .fields import Leaf

_VERSION = values.matching(
    r"[1-9]\d?\.\d{1,3}(\.\d{1,3}(-(ec|rc)\.\d{1,3})?)?",
    'an OpenShift version, such as "4.21" or "4.21.3"',
    values.version,
)
_DOC = (
    'diagnose also checks whether the GPU stack is ready for an upgrade to this OpenShift version, such as `"4.21"` '
    "or `4.21.3`. Quote it: YAML reads 4.20 as the number 4.2."
)

VARIABLES = (("openshift_target", Leaf(_VERSION, _DOC, recorded=False)),)
