"""Why AWS refuses a Machine's instance, and what to do about it."""

from .terms import Row

# A refused launch reaches the Machine without its error code, so causes are told apart by their wording.
CAUSES = (
    Row(
        "machine-quota",
        r"Max ?[sS]pot ?[iI]nstance ?[cC]ount",
        "The account's EC2 quota for spot instances has no room for a {type}. That is separate from the on-demand "
        "quota.",
        "Raise the family's Spot Instance Requests vCPU quota in Service Quotas, turn spot off, or make the pool "
        "smaller.",
    ),
    Row(
        "machine-quota",
        r"current vCPU limit of [01]\b",
        "The account's EC2 quota is too small for even one {type}, as in a new account.",
        "Raise the vCPU quota in Service Quotas.",
    ),
    Row(
        "machine-quota",
        r"vCPU (capacity|limit)|your current instance limit|(Vcpu|Instance)LimitExceeded",
        "The account's EC2 quota has no room for this instance.",
        "Raise the vCPU quota in Service Quotas, or make the pool smaller.",
    ),
    Row(
        "machine-type-not-offered",
        r"not supported in your requested Availability Zone",
        "The zone does not offer this instance type.",
        "Choose other zones or another instance_type.",
    ),
    Row(
        "machine-type-not-offered",
        r"configuration is currently not supported",
        "AWS does not support this combination of settings. Most likely the region or zone does not offer this "
        "instance type; otherwise the type does not suit the AMI or the tenancy.",
        "Choose other zones or another instance_type: `aws ec2 describe-instance-type-offerings` lists them.",
    ),
    Row(
        "machine-reservation",
        r"ReservationCapacityExceeded|reservation does not have sufficient",
        "The capacity reservation {reservation} is used up, or is not for a {type} in {zone}.",
        "Enlarge the reservation, stop what else uses it, or make the pool smaller.",
    ),
    Row(
        "machine-failed",
        r"invalid MarketType",
        "The Machine's marketType is not one that the Machine API knows.",
        "Set it to OnDemand, Spot or CapacityBlock.",
    ),
    Row(
        "machine-failed",
        r"(?i)market ?type|purchasing\) option|spot capacity-blocks|is required when CapacityBlock",
        "The Machine's market type does not suit its reservation: a Capacity Block needs marketType CapacityBlock and "
        "the block's id, and no reservation goes with spot.",
        "Set aws.capacity_block only for a Capacity Block, or correct marketType. With a reservation, turn spot off.",
    ),
    Row(
        "machine-reservation",
        r"[Cc]apacity ?[Rr]eservation|requested reservation",
        "The capacity reservation {reservation} cannot be used.",
        "Check its id, type, zone, dates and free count.",
        broad=True,
    ),
    Row(
        "machine-network",
        r"error describing availability zones",
        "AWS could not look up {zone}. Most likely the cluster's region has no zone of that name.",
        "Correct the pool's zones, or placement.availabilityZone.",
    ),
    Row(
        "machine-network",
        r"no subnet|error getting subnet|subnet ID '.*' does not exist",
        "The Machine's subnet{subnet} was not found. A filter by name misses the subnets of a VPC that existed before "
        "the cluster, and the installer's own names changed in 4.16.",
        "Copy subnet from a worker MachineSet in the same zone, or give the subnet's id.",
    ),
    Row(
        "machine-network",
        r"No default (subnet|VPC)|No subnets found for the default VPC",
        "The Machine gives EC2 no subnet, and the account has no default one there.",
        "Copy subnet from a worker MachineSet in the same zone. A subnet's arn is ignored: give its id.",
    ),
    Row(
        "machine-network",
        r"error getting security group|security group '.*' does not exist",
        "The Machine's security group was not found{groups}. Clusters installed with 4.16 or later have groups "
        "that end in -node and -lb, and none in -worker-sg.",
        "Copy securityGroups from a worker MachineSet of this cluster.",
    ),
    Row(
        "machine-instance-gone",
        r"[Cc]an't find created instance|Instance i-\w+ is in a terminated state",
        "The Machine's EC2 instance no longer exists.",
        "Look in CloudTrail for who ended it.",
    ),
    Row(
        "machine-failed",
        r"[Ii]nstance ?[Pp]rofile",
        "AWS does not accept the Machine's IAM instance profile.",
        "Correct iamInstanceProfile in the worker MachineSet that was cloned, or in aws.provider_spec.",
    ),
    Row(
        "machine-failed",
        r"AMI ID or AMI filters need",
        "The Machine names no AMI by id or by filters. An arn is ignored.",
        "Copy ami from a worker MachineSet of this cluster.",
    ),
    Row(
        "machine-failed",
        r"error (getting|describing) AMI|no image for given|InvalidAMIID|expecting \Wami-|Not authorized for images"
        r"|image id '.*' does not exist",
        "The Machine's AMI was not found: its id or filter is wrong, or it is not in this region or not shared with "
        "this account.",
        "Copy ami from a worker MachineSet that works, into the MachineSet or aws.provider_spec.",
    ),
    Row(
        "machine-network",
        r"InsufficientFreeAddressesInSubnet|not enough free addresses in subnet",
        "The Machine's subnet has no free address.",
        "Free some addresses, choose other zones, or name another subnet in aws.provider_spec.",
    ),
    Row(
        "machine-failed",
        r"[Pp]lacement [Gg]roup",
        "AWS does not accept the Machine's placement group.",
        "Check that the group exists, that a {type} can join its kind, and that its other instances are in {zone}.",
        broad=True,
    ),
    Row(
        "machine-failed",
        r"does not match the architecture",
        "The Machine's AMI is not for the architecture of a {type}.",
        "Clone a worker MachineSet of that architecture, or correct ami in aws.provider_spec.",
    ),
    Row(
        "machine-failed",
        r"exceeded your maximum (?P<volume>\w+) (storage|IOPS) limit",
        "The account's EBS quota for {volume} volumes in this region has no room for the Machine's disk.",
        "Raise that quota under Amazon EBS in Service Quotas, delete unused volumes, or use smaller "
        "disks (under site.yml, lower disk_gb).",
    ),
    Row(
        "machine-failed",
        r"smaller than snapshot",
        "AWS does not accept the Machine's disks: one is smaller than the AMI's snapshot.",
        "Raise volumeSize in blockDevices (under site.yml, raise disk_gb).",
    ),
    Row(
        "machine-failed",
        r"error getting blockDeviceMappings: (?P<why>[^\n]{1,300})",
        "The Machine API does not accept the Machine's disks: {why}",
        "Correct blockDevices. Only the root disk may lack a deviceName.",
    ),
    Row(
        "machine-failed",
        r"SpotMaxPriceTooLow|lower than the minimum required Spot",
        "The Machine's highest spot price is below the present one.",
        "Raise spotMarketOptions.maxPrice, or remove it.",
    ),
    Row(
        "machine-failed",
        r"invalid value for networkInterfaceType",
        "The Machine's networkInterfaceType is not one that the Machine API knows.",
        "Set it to ENA or EFA, in capitals.",
    ),
    Row(
        "machine-failed",
        r"\bEFA\b|(?i:elastic fabric adapter|interface ?type)",
        "AWS does not accept the Machine's network interface type on a {type}.",
        "Set aws.efa to false, or choose a type that has an EFA.",
        broad=True,
    ),
    Row(
        "machine-failed",
        r"(?i)\bKMS",
        "EC2 cannot use the KMS key of the Machine's disk.",
        "Check that the key is in this region and enabled, and that its policy lets the Machine API's identity use it.",
        broad=True,
    ),
    Row(
        "machine-failed",
        r"accept terms and subscribe",
        "The account has not subscribed to the Machine's Marketplace AMI.",
        "Accept its terms in AWS Marketplace.",
    ),
    Row(
        "machine-failed",
        r"resources in this region is being validated|not eligible for Free Tier|account is currently blocked",
        "AWS has not cleared the account for this instance type or region.",
        "Ask AWS support to verify the account, or upgrade its plan.",
    ),
    Row(
        "machine-failed",
        r"(?i)boot mode|UEFI|\bENA\b",
        "The Machine's AMI lacks the boot mode or ENA support that a {type} needs.",
        "Use a current boot image as ami.",
    ),
    Row(
        "machine-failed",
        r"(?i)invalid value '\S+' for InstanceType|instance types? .*do(es)? not exist",
        "The region has no instance type {type}.",
        "Correct the name, or choose a type that the region has.",
    ),
    Row(
        "machine-network",
        r"belong to different networks|availability zone.*subnet|subnet.*availability zone",
        "The Machine's subnet is not in its zone, or not in the VPC of its security groups.",
        "Copy subnet and placement from one worker MachineSet. A subnet's arn is ignored: give its id.",
    ),
    Row(
        "machine-failed",
        r"(?i)dedicated host|tenancy|host affinity",
        "The Machine's tenancy or dedicated host is not valid, or cannot be had for a {type} in {zone}.",
        "Correct placement in aws.provider_spec.",
        broad=True,
    ),
    Row(
        "machine-failed",
        r"(?i)key pair .{0,300}does not exist",
        "The Machine's key pair does not exist in this region.",
        "Remove keyName from the providerSpec.",
    ),
    Row(
        "machine-failed",
        r"(?i)duplicate tag key\W{0,3}(?P<key>[\w./:-]*)",
        "EC2 gets the tag key {key} twice. The controller adds Name and the cluster's own tag to those of the "
        "providerSpec.",
        "Take that tag out of the providerSpec's tags.",
    ),
    Row(
        "machine-failed",
        r"(?i)TagPolicyViolation|tag policy",
        "The Machine's tags break the organization's tag policy in AWS.",
        "Give the pool tags with the keys and values that the policy allows.",
        broad=True,
    ),
    Row(
        "machine-failed",
        r"(?i)TagLimitExceeded|number of tags|\btag (key|value)s?\b",
        "AWS does not accept the Machine's tags.",
        "Give at most 50 with the cluster's own, and no key that starts with aws:.",
        broad=True,
    ),
    Row(
        "machine-failed",
        r"(?i)volume type|\biops\b|throughput",
        "The type, IOPS or throughput of the Machine's disk is not valid in {zone}.",
        "Correct blockDevices in aws.provider_spec. A Local Zone may have only gp2.",
        broad=True,
    ),
    Row("machine-failed", r"", "AWS refused to launch the instance.", "Correct what AWS names."),
)
