"""Teardown leaves the operators that other people's objects need, and removes them once those have gone."""

from lab.objects import new
from tests.harness import eventually
from tests.integration.day2_support import NO_AWS, OLM, succeeded
from tests.integration.helm_support import forbidden, mirrored, releases, start_as_documented
from tests.integration.teams_support import KUEUE, names

CONFIRMED = {"gpuready_confirm": "lab"}
QUEUED = {"gpuready_teams": {"red": {"queue": True}}}


def test_red_hats_kueue_and_cert_manager_stay_while_they_are_needed(start_cluster):
    cluster = start_cluster("openshift-aws")  # on lived-in, both are somebody else's already
    cluster.lab.env.update(NO_AWS)
    api = cluster.lab.api
    succeeded(cluster.run(QUEUED, roles=["kueue"]))
    queue = api.create(new(KUEUE, "ClusterQueue", "theirs", spec={"namespaceSelector": {}}))
    spec = {"secretName": "shop", "issuerRef": {"name": "ca"}}
    certificate = api.create(new("cert-manager.io/v1", "Certificate", "shop", "default", spec=spec))

    def after_teardown():
        run = succeeded(cluster.run(CONFIRMED, "teardown"))
        packages = sorted(each["spec"]["name"] for each in api.items(OLM, "Subscription"))
        return packages, run.output

    packages, said = after_teardown()
    assert packages == ["kueue-operator", "openshift-cert-manager-operator"]
    assert "ClusterQueue theirs" in said and "Certificate default/shop" in said
    assert names(cluster, "ClusterQueue") == ["theirs"]
    assert names(cluster, "Kueue", "kueue.openshift.io/v1") == ["cluster"]
    assert api.get("apps/v1", "Deployment", "kueue-controller-manager", "openshift-kueue-operator")

    api.delete(queue)
    eventually(lambda: not names(cluster, "ClusterQueue"))
    assert after_teardown()[0] == ["openshift-cert-manager-operator"]
    api.delete(certificate)
    assert after_teardown()[0] == []


def test_kueues_chart_stays_because_uninstalling_it_would_delete_their_objects(start_cluster):
    cluster = start_as_documented(start_cluster, "kubernetes", ("gpuready-helm", "gpuready-teams"))
    variables = mirrored(cluster, QUEUED)
    succeeded(cluster.run(variables, roles=["kueue"]))
    urgent = cluster.lab.api.create(new(KUEUE, "WorkloadPriorityClass", "urgent", value=1000))

    kept = succeeded(cluster.run(variables | CONFIRMED, "teardown"))
    assert (list(releases(cluster)), names(cluster, "WorkloadPriorityClass")) == (["kueue"], ["urgent"])
    assert "WorkloadPriorityClass urgent" in kept.output

    cluster.lab.api.delete(urgent)
    succeeded(cluster.run(variables | CONFIRMED, "teardown"))
    assert (releases(cluster), forbidden(cluster)) == ({}, set())
