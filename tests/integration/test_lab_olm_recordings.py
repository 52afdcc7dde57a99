"""The OLM stand-in goes through the same phases and conditions as the real OLM did, and needs the same remedies."""

import contextlib
import json
import threading
from itertools import groupby

import pytest
import urllib3

from lab.api import ApiError
from lab.objects import dig, is_true, labels_of, name_of, new, now
from lab.standins.olm import subscribe
from lab.standins.olm_catalog import MANIFEST, MARKETPLACE, OLM
from lab.standins.olm_csv import CSV, OPERATOR_GROUP
from lab.standins.olm_plans import PLAN
from lab.standins.olm_unpack import JOB
from tests.integration.lab_by_hand import OPERATOR, until
from tests.recordings import needs_recordings, recording

pytestmark = [needs_recordings, pytest.mark.slow]
PACKAGE = "gpu-operator-certified"
OLD, NEW = f"{PACKAGE}.v26.3.3", f"{PACKAGE}.v26.7.0"
SUBSCRIPTION = (OLM, "Subscription")


def phases(events, kind, name=None):
    """Each phase and reason that an object had, in order."""
    statuses = [
        event["object"].get("status", {})
        for event in events
        if event["object"]["kind"] == kind and name in (None, name_of(event["object"]))
    ]
    return [key for key, _ in groupby((status.get("phase"), status.get("reason")) for status in statuses)]


def facts(subscription):
    conditions = dig(subscription, "status", "conditions", default=[])
    true = [(each["type"], each["reason"]) for each in conditions if each["status"] == "True"]
    return [dig(subscription, "status", "state"), *true]


def story(events):
    """A Subscription's states and true conditions as they first appeared, and those that it ended with.

    Two real controllers write its status and undo each other's changes, so later appearances are left out.
    """
    seen = [facts(event["object"]) for event in events if event["object"]["kind"] == "Subscription"]
    return list(dict.fromkeys(fact for each in seen for fact in each)), seen[-1]


class Terminal:
    """Installs the GPU Operator by hand, and records the watch events of OLM's kinds."""

    def __init__(self, lab):
        self.lab, self.api, self.events = lab, lab.api, []
        for kind in (SUBSCRIPTION, PLAN, CSV):
            threading.Thread(
                target=self._record, args=(until(lambda kind=kind: self._watch(kind)),), daemon=True
            ).start()

    def _watch(self, kind):
        with contextlib.suppress(ApiError):  # a new kind's storage takes a moment
            return self.api.open("GET", f"{self.api.path(*kind, OPERATOR)}?watch=1&resourceVersion=0")

    def _record(self, watch):
        with contextlib.suppress(urllib3.exceptions.HTTPError):
            for line in watch:
                self.events.append(json.loads(line))

    def last(self, kind, name=PACKAGE):
        found = [e for e in self.events if (e["object"]["kind"], name_of(e["object"])) == (kind, name)]
        return found[-1]["object"] if found and found[-1]["type"] != "DELETED" else None

    def subscribe(self, csv=NEW):
        spec = {"channel": "stable", "startingCSV": csv, "installPlanApproval": "Manual"}
        return subscribe(self.lab.kube, PACKAGE, OPERATOR, "certified-operators", **spec)

    def shows(self, *wanted):
        until(lambda: set(wanted) <= set(facts(self.last("Subscription"))))

    def plan(self):
        return self.api.get(*PLAN, self.last("Subscription")["status"]["installPlanRef"]["name"], OPERATOR)

    def approve(self, csv=NEW):
        until(lambda: dig(self.last("Subscription"), "status", "currentCSV") == csv)
        self.shows(("InstallPlanPending", "RequiresApproval"))
        self.api.patch(self.plan(), {"spec": {"approved": True}})

    def reaches(self, phase, reason, times=1):
        until(lambda: phases(self.events, CSV[1], NEW).count((phase, reason)) >= times)

    def installed(self):
        until(lambda: dig(self.last(CSV[1], NEW), "status", "phase") == "Succeeded")
        until(lambda: facts(self.last("Subscription")) == ["AtLatestKnown"])
        until(lambda: phases(self.events, PLAN[1])[-1] == ("Complete", None))

    def annotate(self):
        self.api.patch(self.last("Subscription"), {"metadata": {"annotations": {"example.com/touched": "1"}}})

    def stays(self):
        """The Subscription is as it was after OLM has installed an operator elsewhere, or has failed to."""
        before = self.api.get(*SUBSCRIPTION, PACKAGE, OPERATOR)
        other = subscribe(self.lab.kube, "nfd", "openshift-nfd", "redhat-operators")
        until(lambda: dig(self.api.get(*SUBSCRIPTION, name_of(other), "openshift-nfd"), "status", "installedCSV"))
        assert self.api.get(*SUBSCRIPTION, PACKAGE, OPERATOR) == before


@pytest.fixture
def start(start_lab):
    return lambda *faults, **delays: Terminal(
        start_lab("openshift-aws", faults=faults, delays={name.replace("_", "-"): s for name, s in delays.items()})
    )


def test_an_install_and_a_deleted_csv(start):
    real, user = recording("olm-install"), start(install_plan_finish=100, csv_timeout=100)
    user.subscribe()
    user.approve()
    user.installed()
    assert story(user.events) == story(real)
    assert phases(user.events, CSV[1]) == phases(real, CSV[1])
    assert phases(user.events, PLAN[1]) == phases(real, PLAN[1])
    succeeded, complete = (int(o["metadata"]["resourceVersion"]) for o in (user.last(CSV[1], NEW), user.plan()))
    assert succeeded < complete

    assert user.api.delete(user.last(CSV[1], NEW))["metadata"]["finalizers"] == ["operators.coreos.com/csv-cleanup"]
    until(lambda: not user.api.items("apps/v1", "Deployment", OPERATOR))
    user.annotate()
    user.shows("UpgradePending")
    user.stays()
    assert user.api.items(*CSV, OPERATOR) == []


def test_a_new_subscription_and_then_an_upgrade_in_place(start):
    user = start(install_plan_finish=100, csv_timeout=100)
    first = user.subscribe(f"{PACKAGE}.v25.10.1")
    user.approve(f"{PACKAGE}.v25.10.1")
    until(lambda: dig(user.last("Subscription"), "status", "currentCSV") == NEW)
    user.api.delete(first)
    user.api.delete(*user.api.items(*CSV, OPERATOR))
    until(lambda: not user.last("Subscription") and not user.api.items(*CSV, OPERATOR))
    user.events.clear()
    user.subscribe(OLD)
    user.approve(OLD)
    until(lambda: dig(user.last("Subscription"), "status", "currentCSV") == NEW)
    user.shows(("InstallPlanPending", "RequiresApproval"))
    real = [event for event in recording("olm-resubscribe") if event["t"] >= 3.6]
    assert story(user.events) == story(real)
    assert phases(user.events, CSV[1], OLD) == phases(real, CSV[1], OLD)

    plan = user.plan()
    user.events.clear()
    user.api.patch(plan, {"spec": {"approved": True}})
    until(lambda: any(event["type"] == "DELETED" and name_of(event["object"]) == OLD for event in user.events))
    user.installed()
    real = recording("olm-upgrade-in-place")
    assert story(user.events) == story(real)
    for kind, name in ((CSV[1], OLD), (CSV[1], NEW), (PLAN[1], None)):
        assert phases(user.events, kind, name) == phases(real, kind, name)
    lab_words, real_words = (
        {
            c["message"]
            for e in events
            for c in dig(e, "object", "status", "conditions", default=[])
            if c.get("type") == "ResolutionFailed"
        }
        for events in (user.events, real)
    )
    assert lab_words <= real_words


@pytest.mark.parametrize(
    ("name", "fault", "timeouts"),
    [("olm-install-timeout-then-recovers", "operator-slow", 1), ("olm-operator-crashing", "operator-crash", 0)],
)
def test_an_operator_that_is_slow_or_crashes(start, name, fault, timeouts):
    user = start(fault, csv_timeout=100, csv_retry=100)
    user.subscribe()
    user.approve()
    until(lambda: "minimum availability" in dig(user.last(CSV[1], NEW), "status", "message", default=""))
    if timeouts:
        user.lab.delays["csv-timeout"] = 0
        user.reaches("Failed", "InstallCheckFailed")
        user.lab.delays.update({"csv-timeout": 100, "csv-retry": 0})
        user.reaches("Installing", "InstallWaiting", times=2)
    user.lab.faults.clear()
    user.installed()
    assert phases(user.events, CSV[1]) == phases(recording(name), CSV[1])


def test_a_plan_retries_and_fails_and_is_made_again_once_deleted(start):
    real, user = recording("olm-installplan-failed"), start("install-plan-failed")
    user.subscribe()
    user.approve()
    user.shows(("InstallPlanFailed", "InstallComponentFailed"))
    until(lambda: phases(user.events, PLAN[1]) == phases(real, PLAN[1]))
    unpacking = ("BundleUnpacking", "UnpackingInProgress")  # the recording's bundle was unpacked already
    assert tuple([fact for fact in part if fact != unpacking] for part in story(user.events)) == story(real)
    assert "retrying execution due to error: error creating csv" in str(user.events)
    user.lab.faults.clear()
    user.stays()
    user.api.delete(user.plan())
    user.approve()
    user.installed()


def test_a_dead_catalog_stops_a_subscription_to_another(start):
    user = start("other-catalog-dead")
    user.subscribe()
    user.shows(("ResolutionFailed", "ErrorPreventedResolution"))
    assert story(user.events) == story(recording("olm-other-catalog-dead"))
    assert "catalogsource openshift-marketplace/community-operators: failed to list bundles" in str(user.events)
    user.lab.faults.clear()
    until(lambda: "TRANSIENT_FAILURE" not in str(user.api.items(OLM, "CatalogSource")))
    user.stays()
    user.annotate()
    user.shows("UpgradePending")


def test_a_failed_unpack_needs_its_job_deleted_and_a_new_resolution(start):
    real, user = recording("olm-unpack-failed-then-mended"), start("bundle-unpack-failed", install_plan_finish=100)
    user.subscribe()
    user.shows(("BundleUnpackFailed", "BundleUnpackFailed"))
    user.lab.faults.clear()
    (job,) = user.api.items(*JOB, MARKETPLACE)
    assert is_true(job, "Failed")
    user.api.delete(job)
    user.stays()
    user.annotate()
    user.approve()
    user.shows("AtLatestKnown")
    user.installed()
    assert story(user.events) == story(real)
    stale = {("BundleUnpackFailed", "BundleUnpackFailed"), ("InstallPlanPending", "Installing")}
    assert any(
        stale <= set(facts(event["object"])) for event in user.events if event["object"]["kind"] == "Subscription"
    )


def test_which_failures_of_a_csv_are_retried(start):
    user = start("csv-component-failed")
    user.subscribe()
    user.approve()
    user.reaches("Failed", "InstallComponentFailed", times=2)
    user.lab.faults.add("csv-failed")
    user.lab.faults.remove("csv-component-failed")
    until(lambda: "exceeded its progress deadline" in user.last(CSV[1], NEW)["status"]["message"])
    user.lab.faults.clear()
    user.installed()
    user.lab.faults.add("csv-no-retry")
    user.api.delete(user.api.get("apps/v1", "Deployment", "gpu-operator", OPERATOR))
    user.reaches("Failed", "InstallComponentFailedNoRetry")
    user.lab.faults.clear()
    user.stays()
    assert user.api.get(*CSV, NEW, OPERATOR)["status"]["reason"] == "InstallComponentFailedNoRetry"


def test_what_nfd_leaves_behind(start_lab):
    lab = start_lab("openshift-aws")
    subscription = subscribe(lab.kube, "nfd", "openshift-nfd", "redhat-operators")
    until(lambda: lab.api.items("apps/v1", "Deployment", "openshift-nfd"))
    lab.api.delete(subscription)
    lab.api.delete(*lab.api.items(*CSV, "openshift-nfd"))
    until(lambda: not lab.api.get("v1", "ServiceAccount", "nfd-controller-manager", "openshift-nfd"))
    left = lab.api.items("v1", "ServiceAccount", "openshift-nfd")
    for kind in ("Role", "RoleBinding", "ClusterRoleBinding"):
        left += [o for o in lab.api.items("rbac.authorization.k8s.io/v1", kind, "openshift-nfd") if "nfd" in name_of(o)]

    def summary(obj):
        return (
            obj["kind"],
            name_of(obj),
            sorted(labels_of(obj)),
            obj["metadata"].get("ownerReferences"),
            obj.get("subjects"),
        )

    assert list(map(summary, left)) == list(map(summary, recording("olm-left-after-teardown")))


def test_package_manifests_show_in_every_namespace_and_once_in_a_full_list(start_lab):
    api = start_lab("openshift-aws").api
    for real in recording("olm-packagemanifests"):
        (own,) = [each for each in api.items(*MANIFEST) if name_of(each) == name_of(real)]
        assert own["metadata"]["namespace"] == real["metadata"]["namespace"]
        assert labels_of(own)["catalog"] == labels_of(real)["catalog"]
        assert own["status"].keys() <= real["status"].keys()
        assert api.get(*MANIFEST, name_of(real), "default")["metadata"]["namespace"] == "default"
    with pytest.raises(ApiError, match="405"):
        api.open("GET", f"{api.path(*MANIFEST)}?watch=1")
    api.delete(api.create(new("v1", "Namespace", "leaving")))
    until(lambda: not api.get("v1", "Namespace", "leaving"))


def test_what_olm_retries_on_the_way_to_a_csv(start):
    user = start("bundle-unpack-failed", "ensure-install-plan-failed", "install-plan-forbidden", install_plan_retry=0)
    user.subscribe()
    user.shows(("BundleUnpackFailed", "BundleUnpackFailed"))
    user.lab.faults.remove("bundle-unpack-failed")
    (job,) = user.api.items(*JOB, MARKETPLACE)
    (group,) = user.api.items(*OPERATOR_GROUP, OPERATOR)

    def tries_again():
        retry = {"operatorframework.io/bundle-unpack-min-retry-interval": "1s", "touched": now()}
        user.api.patch(group, {"metadata": {"annotations": retry}})
        return ("BundleUnpackFailed", "EnsureInstallPlanFailed") in facts(user.last("Subscription"))

    until(tries_again)
    assert user.api.get(*JOB, name_of(job), MARKETPLACE)["metadata"]["uid"] != job["metadata"]["uid"]
    user.lab.faults.remove("ensure-install-plan-failed")
    user.approve()
    until(lambda: "denied the request" in user.plan()["status"].get("message", ""))
    user.lab.faults.clear()
    user.installed()


def test_an_upgrades_condition_can_outlive_the_old_csv(start):
    user = start("upgrade-leaves-condition")
    user.subscribe(OLD)
    user.approve(OLD)
    user.approve()
    user.shows("AtLatestKnown", ("ResolutionFailed", "ConstraintsNotSatisfiable"))
    until(lambda: not user.api.get(*CSV, OLD, OPERATOR))
    user.stays()
    assert is_true(user.last("Subscription"), "ResolutionFailed")
    user.annotate()
    user.installed()
