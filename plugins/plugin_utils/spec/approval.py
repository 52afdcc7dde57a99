"""The plan that somebody has approved."""

from . import values
from .fields import Leaf

FROM_RESULT = "result"
_PLAN = values.matching(f"[0-9a-f]{{12}}|{FROM_RESULT}", f"a plan's 12 characters, or {FROM_RESULT}", values.lower)
_DOC = (
    "site, upgrade, park, unpark and teardown refuse any other plan: the id that `--check` printed "
    "(a list, for a fleet), or `result` for the one in `gpuready_result`."
)

VARIABLES = (("approved_plan", Leaf(values.list_of(_PLAN), _DOC, recorded=False)),)
