"""What the real OLM wrote, replayed event by event: a healthy sequence gives no error, a broken one its cause."""

from datetime import UTC, datetime

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.world import Run, World
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health import rules
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health.final import Stopwatch
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.labels import ours
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.objects import merged
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.snapshot import Objects
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.steps import Delete
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operators.olm import manifests as olm
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operators.olm import offers as catalog
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operators.olm.removal import removal
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.inventory import parse
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.model import Spec
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.operators import Operator

from lab.objects import new
from tests.recordings import needs_recordings, recording, states
from tests.unit.saved_cluster import NS, OLM, Saved

pytestmark = needs_recordings

PACKAGE = olm.GPU_OPERATOR
GROUP = olm.operator_group(PACKAGE, NS)


def installed(version, package=PACKAGE, namespace=NS):
    name = f"{package.name}.v{version}"
    subscription = {**olm.subscription(package, namespace, {}), "status": {"installedCSV": name, "currentCSV": name}}
    return [subscription, new(OLM, "ClusterServiceVersion", name, namespace, status={"phase": "Succeeded"})]


def replay(name, given=(), watching=True):
    """Yield each event's time and the findings after it. The recordings lack creation times: all is new."""
    fresh = {"metadata": {"creationTimestamp": datetime.now(UTC).isoformat()}}
    for time, objects in states(name, [GROUP, *given]):
        snapshot = Objects([merged(obj, fresh) for obj in objects], complete=True)
        found = rules.findings(snapshot, watched_only=watching)
        yield time, [each for each in found if each.id != "cluster-policy-missing"]


def errors(found):
    return [each.id for each in found if each.severity == "error"]


def ending(name, given=(), until=400):
    """When a wait that looks once a second ends, and why. The last recorded state lasts."""
    seen, stopwatch = list(replay(name, given)), Stopwatch()
    for second in range(int(seen[0][0]) + 1, until):
        found = [found for time, found in seen if time <= second][-1]
        if final := stopwatch.failed_for_good(found, second):
            return second, final[0]
    return None


HEALTHY = {
    "olm-install": [],
    "olm-upgrade-in-place": installed("26.3.3"),
    "olm-resubscribe": installed("25.10.1"),
    "olm-install-timeout-then-recovers": installed("26.7.0")[:1],
}


@pytest.mark.parametrize("watching", [True, False], ids=["wait", "diagnose"])
@pytest.mark.parametrize("name", HEALTHY)
def test_no_state_of_a_healthy_sequence_is_an_error(name, watching):
    seen = list(replay(name, HEALTHY[name], watching))
    assert len(seen) > 10
    assert [(time, errors(found)) for time, found in seen if errors(found)] == []


def test_a_failed_plan_is_named_while_it_is_retried_and_ends_the_wait_when_it_fails():
    named = [(time, found[0]) for time, found in replay("olm-installplan-failed") if errors(found)]
    assert (named[0][0], named[0][1].id, named[0][1].terminal) == (5.6, "install-plan-failed", False)
    second, finding = ending("olm-installplan-failed")
    assert (second, finding.terminal, "image repo not allowed" in finding.evidence) == (64, True, True)


def test_a_dead_catalog_of_somebody_else_is_named():
    _, finding = ending("olm-other-catalog-dead")
    assert finding.id == "catalog-unreachable" and "community-operators" in finding.message
    dead = recording("olm-other-catalog-dead")[-1]["object"]
    (early,) = catalog.dead_catalogs(Objects([dead], complete=True), NS)
    assert early.object == "CatalogSource openshift-marketplace/community-operators"


def test_a_failed_unpack_is_an_error_only_until_there_is_a_plan():
    seen = list(replay("olm-unpack-failed-then-mended"))
    assert [(time, errors(found)) for time, found in seen if errors(found)] == [
        (time, ["bundle-unpack-failed"]) for time in (17.3, 71.4, 71.4)
    ]
    assert ending("olm-unpack-failed-then-mended")[0] == 38


def test_a_stale_unpack_failure_ends_no_wait_while_a_new_job_runs():
    labels = {"labels": {"operatorframework.io/bundle-unpack-ref": "abc"}}
    job = new("batch/v1", "Job", "abc", olm.MARKETPLACE, labels, status={"active": 1})
    assert ending("olm-unpack-failed-then-mended", [job]) is None


def test_a_crashing_operator_is_judged_by_its_pod():
    """The recording holds the CSV alone, which stays at Installing."""
    saved, name = Saved(nodes=0), "gpu-operator-7d9f-x2x"
    saved.crash(name, "gpu-operator")
    given = [installed("26.7.0")[0], saved.objects["Pod", name]]
    assert [errors(found) for time, found in replay("olm-operator-crashing", given) if time == 6.9] == [
        ["operator-crash"]
    ]
    assert ending("olm-operator-crashing", given) is None  # it recovers after 45 s


def test_the_package_servers_list_gives_each_version():
    manifests = Objects(recording("olm-packagemanifests"), complete=True)
    assert catalog.offer(manifests, PACKAGE, Operator()).csv == "gpu-operator-certified.v26.7.0"
    assert catalog.offer(manifests, PACKAGE, Operator(version="25.10.1")).csv == "gpu-operator-certified.v25.10.1"
    assert catalog.offer(manifests, olm.NFD, Operator()).csv == "nfd.v4.20.0"


@pytest.mark.parametrize("is_installed", [True, False], ids=["with the operator", "after an earlier teardown"])
def test_teardown_deletes_what_the_bundle_left(is_installed):
    left = [
        {"apiVersion": "v1" if obj["kind"] == "ServiceAccount" else "rbac.authorization.k8s.io/v1", **obj}
        for obj in recording("olm-left-after-teardown")
    ]
    theirs = merged(left[-1], {"metadata": {"name": "theirs", "labels": {"olm.owner": "nfd-viewer.v1"}}})
    operator = installed("4.20.0", olm.NFD, "openshift-nfd") if is_installed else []
    snapshot = Objects(
        [*left, theirs, *operator, new("v1", "Namespace", "openshift-nfd", None, {"labels": ours()})], complete=True
    )
    world = World(Spec.of(parse({})), None, None, Run("", preview=True), lambda api: snapshot)
    deleted = [
        step.obj
        for step in removal(world, olm.NFD, "openshift-nfd", next(iter(operator), None), lambda world: [])
        if isinstance(step, Delete)
    ]
    assert [obj["metadata"]["name"] for obj in (*left, theirs) if obj not in deleted] == ["default", "theirs"]
