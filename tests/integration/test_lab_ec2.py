"""The lab's AWS account and its faults, as boto3 and a Machine meet them."""

import boto3
import pytest
from botocore.exceptions import ClientError
from botocore.parsers import ResponseParserError

from lab.objects import deleting, dig, is_true, name_of
from lab.standins.ec2 import P5_SPOT, Ec2, Ec2Error
from lab.standins.machine_api import MACHINE, NAMESPACE
from tests.integration import lab_by_hand as hand
from tests.integration.lab_by_hand import until

RESERVATION, ZONE = "cr-0123456789abcdef0", "us-east-2a"

pytestmark = pytest.mark.slow


def client(lab, service):
    keys = {"aws_access_key_id": "lab", "aws_secret_access_key": "lab"}
    return boto3.client(service, "us-east-2", endpoint_url=lab.env["AWS_ENDPOINT_URL"], **keys)


def launch(lab, name, instance_type, **provider):
    value = {"instanceType": instance_type, "placement": {"availabilityZone": ZONE}, **provider}
    machine = {"metadata": {"name": name, "uid": name}, "spec": {"providerSpec": {"value": value}}}
    return lab.standin(Ec2).launch(machine)


def test_reservations_and_quotas(start_lab):
    lab = start_lab("openshift-aws", quotas={"L-417A185B": 0, P5_SPOT: 0})
    ec2, block = client(lab, "ec2"), {"capacityReservationId": RESERVATION, "marketType": "CapacityBlock"}

    def described():
        (found,) = ec2.describe_capacity_reservations(CapacityReservationIds=[RESERVATION])["CapacityReservations"]
        return found["State"], found["AvailableInstanceCount"]

    with pytest.raises(ClientError, match=r"InvalidCapacityReservationId\.NotFound"):
        described()
    lab.standin(Ec2).reserve(RESERVATION, "p5.48xlarge", ZONE, block=True)
    for fault, state, words in (
        ("reservation-expired", "expired", "not active"),
        ("reservation-scheduled", "scheduled", "not active"),
        ("reservation-full", "active", "sufficient compatible"),
    ):
        lab.faults = {fault}
        assert described() == (state, 0)
        with pytest.raises(Ec2Error, match=words):
            launch(lab, "refused", "p5.48xlarge", **block)
    lab.faults.clear()
    assert described() == ("active", 1)
    instance = launch(lab, "block", "p5.48xlarge", **block)  # though the on-demand quota is 0
    assert described() == ("active", 0)
    (listed,) = ec2.describe_instances(InstanceIds=[instance.id])["Reservations"]
    assert listed["Instances"][0]["InstanceLifecycle"] == "capacity-block"

    quotas = client(lab, "service-quotas")
    assert quotas.get_service_quota(ServiceCode="ec2", QuotaCode=P5_SPOT)["Quota"]["Value"] == 0
    assert launch(lab, "p4", "p4d.24xlarge", spotMarketOptions={}).spot
    with pytest.raises(Ec2Error, match="Max spot"):
        launch(lab, "p5", "p5.48xlarge", spotMarketOptions={})
    lab.faults.add("p5-spot-quota-unlisted")
    with pytest.raises(ClientError, match="NoSuchResource"):
        quotas.get_service_quota(ServiceCode="ec2", QuotaCode=P5_SPOT)
    assert launch(lab, "p5", "p5.48xlarge", spotMarketOptions={}).spot


def test_another_account_and_a_proxy(start_lab):
    lab = start_lab("openshift-aws")
    ec2, worker = client(lab, "ec2"), hand.machines(lab, "lab-x7k2p")[0]["status"]["providerStatus"]["instanceId"]
    by_id = {"Filters": [{"Name": "instance-id", "Values": [worker]}]}
    assert len(ec2.describe_instances(**by_id)["Reservations"]) == 1

    lab.faults = {"aws-other-account"}
    assert ec2.describe_instances(**by_id)["Reservations"] == []
    with pytest.raises(ClientError, match=r"InvalidInstanceID\.NotFound"):
        ec2.describe_instances(InstanceIds=[worker])
    quota = client(lab, "service-quotas").get_service_quota(ServiceCode="ec2", QuotaCode="L-DB2E81BA")
    assert quota["Quota"]["Value"] == 0
    retired = [{"Name": "instance-type", "Values": ["p3.2xlarge"]}]  # the cluster's account has it in zones a and b
    offered = ec2.describe_instance_type_offerings(LocationType="availability-zone", Filters=retired)
    assert [each["Location"] for each in offered["InstanceTypeOfferings"]] == ["us-east-2b", "us-east-2c"]

    for fault in ("aws-proxy-page", "aws-proxy-login"):
        lab.faults = {fault}
        with pytest.raises(ResponseParserError):
            ec2.describe_instances()


def test_faults_that_show_late_or_only_as_events(start_lab):
    lab = start_lab("openshift-aws", faults=["user-data-missing"], delays={"machine-resync": 600})

    def said(words):
        return any(words in f"{each['reason']} {each['message']}" for each in lab.kube.items("v1", "Event", NAMESPACE))

    def running():
        return [m for m in hand.machines(lab, "gpu") if dig(m, "status", "phase") == "Running" and not deleting(m)]

    hand.machine_set(lab, "gpu", "g6e.2xlarge")
    until(lambda: said('failed to get user data: Secret "worker-user-data" not found'))
    lab.faults = {"terminate-fails"}
    (first,) = until(running)
    lab.api.delete(first)
    until(lambda: said(f"FailedDelete {name_of(first)}") and said("OperationNotPermitted"))
    (second,) = until(running)
    lab.faults = {"instance-vanished"}
    until(lambda: not hand.nodes(lab, "gpu") and len(hand.machines(lab, "gpu")) == 1)
    assert running() == [second]

    lab.api.patch(second, {"metadata": {"annotations": {"touched": "yes"}}})
    until(lambda: dig(hand.machines(lab, "gpu")[0], "status", "errorMessage") == "can't find created instance")


def test_each_launch_fault_leaves_its_cause_on_the_machine(start_lab):
    lab = start_lab("openshift-aws")
    for fault, phase, words in (
        ("ami-missing", "Failed", "error describing AMI: InvalidAMIID.NotFound"),
        ("instance-profile-missing", "Failed", "error launching instance: Value (lab-x7k2p-worker-profile)"),
        ("security-group-missing", "Failed", "no security group found"),
        ("machine-api-aws-unreachable", "", "i/o timeout"),
        ("credentials-secret-missing", "", 'Secret "aws-cloud-credentials" not found'),
    ):
        lab.faults = {fault}
        hand.machine_set(lab, fault, "g6e.2xlarge")
        wanted = {phase}
        until(lambda pool=fault, wanted=wanted: {dig(m, "status", "phase") for m in hand.machines(lab, pool)} == wanted)
        assert words in str(hand.machines(lab, fault)[0]["status"])
    lab.faults.clear()
    until(lambda: hand.nodes(lab, "machine-api-aws-unreachable") and hand.nodes(lab, "credentials-secret-missing"))
    assert not hand.nodes(lab, "ami-missing")


def test_lifecycle_hooks_hold_a_deletion(start_lab):
    lab = start_lab("openshift-aws")
    hand.machine_set(lab, "gpu", "g6e.2xlarge")
    (machine,) = until(lambda: [m for m in hand.machines(lab, "gpu") if dig(m, "status", "phase") == "Running"])
    hooks = [{"name": "backup", "owner": "storage"}]

    def live():
        return lab.kube.get(*MACHINE, name_of(machine), NAMESPACE)

    lab.api.patch(machine, {"spec": {"lifecycleHooks": {"preDrain": hooks, "preTerminate": hooks}}})
    lab.api.delete(machine)
    until(lambda: any(each["reason"] == "DrainBlocked" for each in lab.kube.items("v1", "Event", NAMESPACE)))
    assert not any(is_true(live(), kind) for kind in ("Drainable", "Drained", "Terminable"))
    lab.api.patch(machine, {"spec": {"lifecycleHooks": {"preDrain": None}}})
    until(lambda: is_true(live(), "Drained") and is_true(live(), "Drainable"))
    assert lab.standin(Ec2).instances[machine["metadata"]["uid"]].state == "running"
    lab.api.patch(machine, {"spec": {"lifecycleHooks": {"preTerminate": None}}})
    until(lambda: live() is None)
