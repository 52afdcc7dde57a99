"""What AWS says when a Machine does not launch, and what to do about it. The rules are in machines.py."""

import re

from ..model.kinds import MACHINE_API

# AWS's message reaches the Machine without its error code, so causes are told apart by their wording.
CAUSES = (
    (
        "machine-quota",
        r"vCPU (capacity|limit)|Max spot instance count|(Vcpu|Instance)LimitExceeded",
        "The account's EC2 quota has no room for this instance.",
        "Raise the vCPU quota in Service Quotas, or make the pool smaller.",
    ),
    (
        "machine-type-not-offered",
        r"not supported in your requested Availability Zone|configuration is currently not supported",
        "The zone does not offer this instance type.",
        "Choose other zones or another instance_type.",
    ),
    (
        "machine-reservation",
        r"[Cc]apacity ?[Rr]eservation|requested reservation",
        "The capacity reservation cannot be used.",
        "Check its id, type, zone, dates and free count.",
    ),
    (
        "machine-failed",
        r"RequestLimitExceeded|Request limit exceeded",
        "AWS throttled the controller's request.",
        "Wait until the account makes fewer EC2 calls.",
    ),
    (
        "machine-network",
        r"no subnet|error getting (subnet|security group)|(subnet ID|security group) '.*' does not exist",
        "The Machine's subnet or security group was not found.",
        "Copy both from a worker MachineSet in the same zone.",
    ),
    (
        "machine-instance-gone",
        r"[Cc]an't find created instance|Instance i-\w+ is in a terminated state",
        "The Machine's EC2 instance no longer exists.",
        "Look in CloudTrail for who ended it.",
    ),
    (
        "machine-failed",
        r"[Ii]nstance ?[Pp]rofile",
        "AWS does not accept the Machine's IAM instance profile.",
        "Correct iamInstanceProfile in the worker MachineSet that was cloned, or in aws.provider_spec.",
    ),
    (
        "machine-failed",
        r"error (getting|describing) AMI|no image for given|InvalidAMIID",
        "The Machine's AMI was not found.",
        "Correct ami in the worker MachineSet that was cloned, or in aws.provider_spec.",
    ),
    ("machine-failed", r"", "AWS refused to launch the instance.", "Correct what AWS names."),
)
# After these the AWS provider sets the phase to Failed. It retries every other launch error.
NEVER_RETRIED = re.compile(r"error (launching instance|getting (AMI|security groups|subnet|blockDeviceMappings))")
SOLD_OUT = re.compile(r"Insufficient\w*Capacity|UnfulfillableCapacity|not have sufficient \S+ capacity|no Spot capac")
# The provider's way to look again while EC2 does not list a new instance yet. Healthy Machines show these.
LOOKING_AGAIN = re.compile(r"requeue in: |eventual-consistency")
# The providerSpec keys in which a correction can make a failed launch succeed.
LAUNCH_SETTINGS = ("instanceType", "spotMarketOptions", "ami", "iamInstanceProfile", "securityGroups", "subnet")

CREDENTIALS_STEP = (
    f"Check the Secret that credentialsSecret names in {MACHINE_API} (by default aws-cloud-credentials), "
    "and the cluster's route to EC2. `oc get clusteroperator cloud-credential machine-api` may say more."
)
USER_DATA_STEP = f"Restore that Secret in {MACHINE_API}, or name another as userDataSecret in aws.provider_spec."
