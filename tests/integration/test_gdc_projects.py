"""Projects on a shared GDC cluster: the one that holds the record, and those of teams."""

from unittest import mock

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health import final

from lab.gdc.roles import grant_everywhere
from lab.objects import new
from tests.gdc_support import HOME, deployment, gdc_section, hold_gpus
from tests.harness import eventually
from tests.integration.gdc_zone import A100, WHOLE, Zone

POOLS = {"a": A100}
RBAC = "rbac.authorization.k8s.io/v1"


def test_a_removed_team_is_unbound_with_consent_and_only_if_we_bound_it(start_cluster):
    zone = Zone(start_cluster, delays={"gdc-project-role": 2}, bound=["research", HOME])
    cluster, theirs = zone.cluster, zone.bound()
    zone.run(POOLS, teams={name: {"quota": {"a": 1}} for name in ("research", "serving")}).verified()
    assert zone.bound() == {**theirs, "gpuready-ml-1-serving": ["serving"]}

    absent = {name: {"state": "absent"} for name in ("research", "serving")}
    hold_gpus(cluster, "busy", "serving", WHOLE, 1, tolerations=[{"operator": "Exists"}])
    zone.refuses(POOLS, "disruption-refused", "serving/busy", teams=absent)

    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    claim = cluster.lab.api.create(new("v1", "PersistentVolumeClaim", "data", "serving", spec=spec))
    kept = zone.run(POOLS, teams=absent, disruption="drain").verified()
    assert "PersistentVolumeClaim serving/data" in kept.finding("project-kept")["message"] and len(zone.bound()) == 3
    cluster.lab.api.patch(claim, {"metadata": {"finalizers": None}})
    cluster.lab.api.delete(claim)

    zone.run(POOLS, teams=absent, disruption="drain").verified()
    assert zone.bound() == theirs
    eventually(lambda: not cluster.get("v1", "Namespace", "serving"))
    assert not zone.run(POOLS, teams=absent).verified().changed


def test_a_project_without_rights_is_named(start_cluster):
    zone = Zone(start_cluster, bound=["research", HOME], admin_of=[HOME])
    zone.refuses(POOLS, "user developer", "resourcequotas in research", teams={"research": {"quota": {"a": 1}}})
    with mock.patch.dict(final.SECONDS, medium=3):
        unbound = zone.run(POOLS, teams={"serving": {"quota": {"a": 1}}})
    assert unbound.failed and "serving" in unbound.finding("forbidden")["object"]


@pytest.mark.slow
def test_the_record_moves_when_a_project_is_named(start_cluster):
    zone = Zone(start_cluster, bound=["serving"])
    cluster, api = zone.cluster, zone.cluster.lab.api
    earlier = {"gdc": gdc_section(cluster), "verify": {}}
    web = {"web": {"definition": deployment(), "namespace": "serving"}}

    def as_admin():
        grant_everywhere(cluster.lab.kube, "cluster-admin")
        return api.get(RBAC, "ClusterRoleBinding", "developer-cluster-admin")

    admin = as_admin()
    superuser = {"KUBECONFIG": str(cluster.lab.plane.kubeconfig("admin"))}  # whose pods may run outside projects
    zone.run(POOLS, gdc=earlier["gdc"], workloads=web, env=superuser).verified()
    assert cluster.get("v1", "Namespace", "gpuready")["metadata"]["labels"]["pod-security.kubernetes.io/enforce"]
    assert not zone.run(POOLS, **earlier).verified().changed

    api.delete(admin)
    zone.refuses(POOLS, "record-unreadable", "as a user who may")
    admin = as_admin()
    moved = zone.run({}).verified()
    assert (moved.finding("pool-kept")["object"], moved.finding("workload-kept")["object"]) == (
        "pool a",
        "workload web",
    )
    assert not [each for each in cluster.items("v1", "ConfigMap", "gpuready") if "gpuready" in each["metadata"]["name"]]
    zone.refuses(POOLS, f"moved to the project {HOME}", **earlier)

    api.delete(admin)
    assert not zone.run({}).verified().changed
    gone = zone.run({}, "teardown", confirm="lab", disruption="drain")
    assert not gone.failed and "Namespace gpuready" in gone.output, gone.output
    assert list(zone.entries()) == ["cpu-pool"] and cluster.items("apps/v1", "Deployment", "serving") == []
