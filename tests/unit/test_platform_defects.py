"""Defects and limits of OLM, the Machine API's providers and the machine approver. The lines are model-written."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health import causes
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health.compute.launches import cause_of

from tests.unit.saved_cluster import MACHINE_API, MACHINES, Saved, conditions, diagnosed
from tests.unit.test_cloud_failures import ON_AWS, ON_AZURE, ON_GCP, machine
from tests.unit.test_stalled_platforms import says, told

LINKED = "It has permission to perform action 'Microsoft.Compute/a/write', but no permission to perform action(s) "
LATE = "CSR creation time 2025-01-01 03:00:00 +0000 UTC not in range (2024-12-31 23:59:50 +0000 UTC, {} +0000 UTC)"
FLOOD = "Pending CSRs: 240. Ignoring all CSRs as too many recent pending CSRs seen"


@pytest.mark.parametrize(
    ("provider", "said", "words"),
    [
        (ON_AZURE, "Changing property 'platformFaultDomainCount' is not allowed.", "defect of the release"),
        (ON_AZURE, "The update domain count 5 must be 1 when fault domain count is 1.", "five update domains"),
        (ON_AZURE, "The specified fault domain count 2 must fall in the range 1 to 1.", "always asks for two"),
        (ON_AZURE, "Azure Spot Virtual Machine is not supported in Availability Set.", "spot VM cannot join"),
        (ON_AZURE, 'Message="No \\" or comma is allowed." Target="a"', "or comma is allowed."),
        (ON_AZURE, "exceeding approved NC Family Cores quota. Current Limit: 0, Current Usage: 0", "even one"),
        (ON_AWS, "more vCPU capacity than your current vCPU limit of 16 allows", "no room for this instance"),
        (ON_AZURE, "The size is not available in the availability set.", "whose hardware"),
        (ON_AZURE, "id 'a/userAssignedIdentities//subscriptions/b' is invalid", "must be a name"),
        (ON_AZURE, f"{LINKED}'Microsoft.Compute/capacityReservationGroups/deploy/action'", "may not deploy"),
        (
            ON_AZURE,
            f"LinkedAuthorizationFailed: {LINKED}'Microsoft.Compute/images/read'",
            "is Microsoft.Compute/images",
        ),
        (ON_GCP, "'resource.disks[1].initializeParams.sourceImage': 'projects/p/global/images/'.", "blank one"),
        (ON_GCP, "'resource.disks[0].initializeParams.sourceImage': 'projects/p/global/images/a'.", "boot image"),
        (ON_GCP, "Shielded VM Config can only be set when using a UEFI-compatible disk.", "too old for UEFI"),
        (ON_GCP, "Unsupported accelerator type nvidia-l4", "comes with the G2"),
        (ON_AWS, 'failed to create aws client: region "a" not resolved: region a is not opted in', "placement.region"),
        (ON_AWS, "failed to create aws client: invalid secret for aws credentials", "no usable AWS credentials"),
    ],
)
def test_a_releases_defect_is_told_from_the_users_mistake(provider, said, words):
    assert words in cause_of(machine(provider), said)[1]


@pytest.mark.parametrize(
    ("name", "log", "words"),
    [
        ("a.corp.", "failed to find machine for node a.corp, cannot approve", "last dot"),
        ("a.corp.", "", "ends in a dot"),
        ("a.my_corp", "", "contains '_'"),
        ("a.corp,lab", "", "contains ','"),
        ("a.Corp", "", ""),
        ("gpu-EastUS", "failed to find machine for node gpu-eastus, cannot approve", "capitals"),
        ("a.internal", "failed to find machine for node a.corp, cannot approve", "calls itself a.corp"),
        ("cpu-0", "node cpu-0 already exists, cannot approve", "exists already"),
        ("gone", "node gone already exists, cannot approve", ""),
        ("a", "node cpu-0 already exists, cannot approve", ""),
        ("a", LATE.format("2025-01-01 02:00:00"), "two hours"),
        ("a", LATE.format("2025-01-01 02:10:00"), ""),
        ("a", FLOOD, "approves nothing"),
        ("a", f"{FLOOD}\nCSR csr-b approved", ""),
    ],
)
def test_the_approver_says_why_it_keeps_a_machine_out(tmp_path, name, log, words):
    cluster = Saved()
    spec = {"providerID": "aws:///a/i-1", "providerSpec": {"value": {"instanceType": "g5.xlarge"}}}
    status = {"phase": "Provisioned", "addresses": [{"type": "InternalDNS", "address": name}]}
    cluster.add(MACHINES, "Machine", "new", MACHINE_API, spec=spec, status=status)
    cluster.pod("machine-approver-x", "openshift-cluster-machine-approver", "cpu-0", ["machine-approver-controller"])
    cluster.log("machine-approver-x", "machine-approver-controller", log)
    _, found, why = told(cluster, tmp_path, "machine-no-node").partition("as a Node.")
    assert found and says(why, words)


def test_a_domain_from_which_others_have_joined_is_not_blamed(tmp_path):
    cluster = Saved()
    spec = {"providerID": "aws:///a/i-1", "providerSpec": {"value": {"instanceType": "g5.xlarge"}}}
    for name, status in (
        ("new", {"phase": "Provisioned"}),
        ("old", {"phase": "Running", "nodeRef": {"name": "gpu-0"}}),
    ):
        addresses = [{"type": "InternalDNS", "address": f"{name}.corp."}]
        cluster.add(MACHINES, "Machine", name, MACHINE_API, spec=spec, status={**status, "addresses": addresses})
    said = told(cluster, tmp_path, "machine-no-node")
    assert "has not joined" in said and "ends in a dot" not in said


def uninstalled(kind, reason, said):
    cluster = Saved()
    cluster.drop("ClusterServiceVersion")
    cluster.edit("Subscription", "gpu", status={"installedCSV": None, **conditions(kind, "True", reason, said)})
    return cluster


@pytest.mark.parametrize(
    ("source", "id"),
    [
        ("@existing", "subscription-unresolved"),
        ("operatorgroup-unavailable", "subscription-unresolved"),
        ("certified", "catalog-unreachable"),
    ],
)
def test_only_a_catalog_is_called_a_dead_catalog(tmp_path, source, id):
    said = f"failed to populate resolver cache from source {source}/a: no"
    cluster = uninstalled("ResolutionFailed", "ErrorPreventedResolution", said)
    assert diagnosed(cluster.save(tmp_path / "saved")).ids() == [id]


@pytest.mark.parametrize(
    ("said", "words"),
    [
        ('a cycle exists in the chain of replacement beginning with "a" in channel "b" of package "c"', "b of c"),
        ("a unique replacement chain within a channel is required", "no single upgrade chain"),
        ("convert olm.constraint to resolver predicate: constraint is empty", "declares a dependency"),
        ("expected 1 OperatorGroup in the namespace, found 0", "The namespace has 0"),
        ('failed to list catalogsources for namespace "a": timeout', "cannot resolve"),
    ],
)
def test_an_error_of_the_resolver_is_no_dead_catalog(tmp_path, said, words):
    cluster = uninstalled("ResolutionFailed", "ErrorPreventedResolution", said)
    assert words in told(cluster, tmp_path, "subscription-unresolved")


@pytest.mark.parametrize(
    ("catalog", "namespace", "blamed"),
    [("certified-operators", "olm", True), ("certified", "olm", False), ("certified-operators", "team", False)],
)
def test_only_the_pod_of_the_unread_catalog_is_blamed(tmp_path, catalog, namespace, blamed):
    said = "error using catalogsource olm/certified-operators: failed to list bundles"
    cluster = uninstalled("ResolutionFailed", "ErrorPreventedResolution", said)
    cluster.pod("index-x", namespace, "cpu-0", ["registry-server"], labels={"olm.catalogSource": catalog})
    cluster.wait("index-x", "registry-server", "ImagePullBackOff")
    assert ("index-x" in told(cluster, tmp_path, "catalog-unreachable")) == blamed


@pytest.mark.parametrize(
    ("refusal", "words"),
    [
        ("[].status: Required value", "defect of the new version"),
        ('[].status.state: Unsupported value: "ok"', "requires status.state"),
        ("status.replicas in body is required", "requires status.replicas"),
        ("[].spec.probe.status: Required value", "lacks spec.probe.status"),
        ('[].spec.mode: Unsupported value: "a"', "Correct or remove"),
        ('[].status.n: Invalid value: "number": status.n in body must be of type integer: "number"', "OLM 0.29"),
    ],
)
def test_a_status_that_a_new_crd_refuses_is_not_the_users_mistake(refusal, words):
    said = f"error validating existing CRs against new CRD's schema: updated validation is too restrictive: {refusal}"
    found = causes.recognised(said, causes.OLM)
    assert words in f"{found.message} {found.next_step}"


@pytest.mark.parametrize("pulled", [True, False])
def test_a_bundle_that_was_pulled_is_not_to_be_made_pullable(tmp_path, pulled):
    cluster = uninstalled("BundleUnpackFailed", "BundleUnpackFailed", "BackoffLimitExceeded")
    cluster.pod("abc-x", "openshift-marketplace", "cpu-0", ["extract"], ["pull"])
    if pulled:
        cluster.crash("abc-x", "extract", "Error: no")
    else:
        cluster.wait("abc-x", "pull", "ImagePullBackOff")
    found = diagnosed(cluster.save(tmp_path / "saved")).finding("bundle-unpack-failed")
    assert ("cannot pull" in found["message"]) != pulled
    assert not (pulled and "pull" in found["next_step"])


@pytest.mark.parametrize("crashing", [True, False])
def test_olm_may_restart_once_to_label_its_objects(tmp_path, crashing):
    cluster, log = Saved(), "found nonconforming items\ndetected that every object is labelled, exiting to re-start"
    cluster.pod("olm-operator-5b-x", "openshift-operator-lifecycle-manager", "cpu-0", ["olm-operator"])
    cluster.log("olm-operator-5b-x", "olm-operator", log)
    if crashing:
        cluster.crash("olm-operator-5b-x", "olm-operator", log, exitCode=0, reason="Completed")
    assert says(told(cluster, tmp_path, "operator-crash"), "olm.managed" if crashing else "")
