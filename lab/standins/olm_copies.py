"""The copies of a ClusterServiceVersion that OLM puts in every other namespace that its operator watches."""

from lab.api import Obj
from lab.objects import annotations_of, deleting, dig, labels_of, name_of, new
from lab.standin import Controller
from lab.standins.olm_catalog import MANAGED
from lab.standins.olm_csv import COPIED, CSV


def _key(csv: Obj) -> tuple[str, str, str]:
    return csv["metadata"]["namespace"], name_of(csv), labels_of(csv)[COPIED]


class Copies(Controller):
    """A copy is made once the original has succeeded, and does not follow its later phases."""

    NAME = "olm-copies"

    def reconcile(self) -> None:
        csvs = self.kube.items(*CSV)
        copies = {_key(csv): csv for csv in csvs if COPIED in labels_of(csv)}
        wanted = {
            (namespace, name_of(csv), csv["metadata"]["namespace"]): csv
            for csv in csvs
            if COPIED not in labels_of(csv)
            for namespace in self._watched(csv)
        }
        self.each([copy for key, copy in copies.items() if key not in wanted], self.kube.delete)
        missing = [
            _copy(csv, key[0])
            for key, csv in wanted.items()
            if dig(csv, "status", "phase") == "Succeeded" and not self.kube.get(*CSV, key[1], key[0])
        ]
        self.each(missing, lambda copy: self.kube.create(copy, "olm"))

    def _watched(self, csv: Obj) -> list[str]:
        own, targets = csv["metadata"]["namespace"], annotations_of(csv).get("olm.targetNamespaces")
        if targets in (None, own):
            return []
        names = [name_of(each) for each in self.kube.items("v1", "Namespace") if not deleting(each)]
        return [name for name in names if name != own and (not targets or name in targets.split(","))]


def _copy(csv: Obj, namespace: str) -> Obj:
    origin = csv["metadata"]["namespace"]
    annotations = {key: value for key, value in annotations_of(csv).items() if key != "olm.targetNamespaces"}
    message = f"The operator is running in {origin} but is managing this namespace"
    status = {"phase": "Succeeded", "reason": "Copied", "message": message}
    meta = {"labels": {**MANAGED, COPIED: origin}, "annotations": annotations}
    return new(*CSV, name_of(csv), namespace, meta, spec=csv["spec"], status=status)
