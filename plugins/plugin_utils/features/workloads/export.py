"""Lists the deployed workloads by name, so that `gpuready_prune` keeps them."""

from ...core.recovery.draft import Draft
from ...model.text import some
from . import index


def workloads(draft: Draft) -> None:
    for name, entry in sorted(index.read(draft.given).items() if draft.is_managed else ()):
        draft.settings.setdefault("workloads", {})[name] = {}
        draft.notes["workloads", name] = f"{some(each.ref for each in entry.objects)}."
        draft.gaps.append(
            f"the manifest of workload {name}, which is not recorded. Its name alone keeps it as it is, also under "
            "gpuready_prune. Give its src to have it applied again"
        )
