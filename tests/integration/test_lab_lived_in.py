"""The lived-in cluster is as awkward as it says, and the next cluster on its control plane is not."""

import pytest

from lab.api import ApiError
from lab.clusters import lived_in
from lab.objects import dig, is_true, labels_of, name_of, new, workload
from lab.standins.machine_api import MACHINE_SET
from lab.standins.olm_catalog import OLM
from lab.standins.olm_csv import CSV
from lab.standins.openshift import NODE_SELECTOR
from tests.integration.lab_by_hand import until

pytestmark = pytest.mark.slow
APP = {"node-role.kubernetes.io/app": ""}
BARE = {"name": "main", "image": "example.com/app:1"}
SIZED = {**BARE, "resources": {"requests": {"cpu": "10m", "memory": "16Mi"}}}


def test_a_lived_in_cluster(start_lab):
    lab = start_lab("lived-in")
    api = lab.api
    down = api.get("v1", "Node", lived_in.down_node(lab))
    assert not is_true(down, "Ready") and api.get("v1", "Node", lived_in.cordoned_node(lab))["spec"]["unschedulable"]
    states = sorted(subscription["status"]["state"] for subscription in api.items(OLM, "Subscription"))
    assert states == ["AtLatestKnown", "AtLatestKnown", "UpgradePending"]
    with pytest.raises(ApiError, match="503"):
        api.open("GET", "/apis/external.metrics.k8s.io/v1beta1")

    namespace = api.create(new("v1", "Namespace", "new"))
    until(lambda: api.get("v1", "ServiceAccount", "default", "new"))
    copy = until(lambda: api.get(*CSV, "kueue-operator.v1.3.0", "new"))
    assert (labels_of(copy)["olm.copiedFrom"], copy["status"]["reason"]) == ("openshift-kueue-operator", "Copied")
    with pytest.raises(ApiError, match=r"failed quota: tenants: must specify requests\.cpu for: main; requests\.mem"):
        api.create(new("v1", "Pod", "bare", "new", spec={"containers": [BARE]}))
    assert api.create(new("v1", "Pod", "sized", "new", spec={"containers": [SIZED]}))["spec"]["nodeSelector"] == APP

    def counts():
        status = api.get("apps/v1", "DaemonSet", "agent", "new")["status"]
        return status["desiredNumberScheduled"], status["numberReady"]

    api.create(workload("DaemonSet", "agent", "new", {"containers": [SIZED], "tolerations": [{"operator": "Exists"}]}))
    until(lambda: counts() == (4, 3))
    api.patch(namespace, {"metadata": {"annotations": {NODE_SELECTOR: ""}}})
    until(lambda: counts() == (9, 8))

    api.delete(api.create(new("v1", "Namespace", "leaving")))
    until(lambda: is_true(api.get("v1", "Namespace", "leaving"), "NamespaceDeletionDiscoveryFailure"))
    lab.stop()

    lab = start_lab("openshift-aws", kind="rosa", worker_role="compute", edge=True)
    assert api.get(*lived_in.DEAD_API) is None
    templates = [dig(each, "spec", "template") for each in api.items(*MACHINE_SET)]
    roles = [labels_of(template)["machine.openshift.io/cluster-api-machine-role"] for template in templates]
    assert roles == ["compute", "compute", "compute", "edge"]
    namespace = api.create(new("v1", "Namespace", "customer"))
    until(
        lambda: "admin-dedicated-admins" in map(name_of, lab.kube.items("rbac.authorization.k8s.io/v1", "RoleBinding"))
    )
    api.delete(namespace)
    until(lambda: not api.get("v1", "Namespace", "customer"))
