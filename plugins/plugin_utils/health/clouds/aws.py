"""What AWS says when a Machine does not launch, and what to do about it."""

import re

from .aws_access import ACCESS
from .aws_refusals import CAUSES
from .terms import NO_RIGHTS, NO_ROUTE, Terms, credentials_step

_VCPUS = r"(?s)vCPU (?:capacity|limit).*\n"
_PARTICULARS = (
    (rf"{_VCPUS}g\w", "The quota is Running On-Demand G and VT instances."),
    (rf"{_VCPUS}p\d", "The quota is Running On-Demand P instances."),
    (r"current vCPU limit of (\d+)", "The vCPU limit is {}."),
    (r"not supported in your requested.* choosing ([\w, -]+)", "AWS offers it in {}."),
    (r"not authorized to perform: (\w+:\w+)", "The action is {}."),
    (r"explicit deny in an? ([\w -]+? policy)", "The account's {} denies it."),
    (r"Value \(([\w+=,.@/:-]+)\) for parameter iamInstanceProfile", "No profile {} exists."),
    (r"\b((?:subnet|sg|ami)-[0-9a-f]{8,17})\b", "AWS names {}."),
    (r"\b(arn:aws[\w-]*:kms:[\w:/-]+)", "The key is {}."),
)

TERMS = Terms(
    particulars=_PARTICULARS,
    section="aws",
    causes=(*ACCESS, *CAUSES),
    credentials_step=credentials_step("aws-cloud-credentials", "EC2"),
    no_capacity_step=(
        "Add other zones or a fallback to a pool with replicas; in an autoscaled pool, put another zone in place of "
        "this one. Or choose another instance_type, turn spot off, or use a reservation."
    ),
    traces=re.compile(r"aws:|AWS|EC2|vCPU|AMI|error launching instance: (?!googleapi)|error getting (subnet|security)"),
    never_retried=re.compile(r"error (launching instance|getting (AMI|security groups|subnet|blockDeviceMappings))"),
    sold_out=re.compile(
        r"Insufficient\w*Capacity|UnfulfillableCapacity|not have sufficient \S+ capacity|no Spot capac"
    ),
    # The provider's way to look again while EC2 does not list a new instance yet.
    looking_again=re.compile(r"requeue in: |eventual-consistency"),
    short_lived=(
        (
            r"arn:aws[\w-]*:kms:",
            "The instance never joined, and EC2 ends one at once if it may not use the KMS key of its disk.",
            "Let the Machine API's identity use the key and create grants, in the key's policy.",
        ),
    ),
    join_settings=(
        ("securityGroups", NO_ROUTE),
        ("iamInstanceProfile", f"{NO_RIGHTS} (only a profile's id counts, and not an arn or filters)"),
        ("ami", "its boot image may not be RHCOS, or too old for this release"),
    ),
    launch_settings=("instanceType", "spotMarketOptions", "ami", "iamInstanceProfile", "securityGroups", "subnet"),
    ending=("shutting-down", "terminated"),
    protected=re.compile(r"OperationNotPermitted"),
    protected_step="Turn off the instance's termination protection in EC2.",
)
