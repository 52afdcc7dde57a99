"""Why Azure refuses a Machine's instance, and what to do about it."""

from .terms import Row

ELSEWHERE = "Choose other zones, add a fallback or another instance_type, turn spot off, or use a reservation."
_IN_BASE = "in the worker MachineSet that was cloned, or in azure.provider_spec."
SOLD_OUT = r"AllocationFailed|Overconstrained\w*AllocationRequest|Capacity Restrictions|not have sufficient capacity"

CAUSES = (
    Row(
        "machine-image",
        r"cannot boot Hypervisor Generation '1'",
        "Azure's size {type} needs a Hyper-V generation 2 image, and the Machine's image is generation 1.",
        "Set image.sku and image.version to a generation 2 image, in the MachineSet or a pool's azure.provider_spec. "
        "`az vm image list --all --publisher azureopenshift --offer aro4 -o table` lists them: their SKUs end in -v2.",
    ),
    Row(
        "machine-image",
        r"cannot boot Hypervisor Generation '2'",
        "Azure's size {type} needs a Hyper-V generation 1 image, and the Machine's image is generation 2.",
        "Choose a newer size, or set image to a generation 1 image in azure.provider_spec.",
    ),
    Row(
        "machine-image",
        r"cannot boot with OS image or disk|disk controller types supported by the OS image|[Dd]iskControllerType",
        "Azure's size {type} and the Machine's image have no disk controller in common. Some sizes boot only by NVMe.",
        "Use an image that supports NVMe, or choose a size that supports SCSI.",
    ),
    Row(
        "machine-quota",
        r"exceeding approved (?P<quota>[\w ]+?) quota.{0,200}Current Limit: 0,",
        "The subscription's {quota} quota in Azure has no room for even one {type}.",
        "Raise that quota for the region, under Quotas in the Azure portal.",
    ),
    Row(
        "machine-quota",
        r"exceeding approved (?P<quota>[\w ]+?) quota",
        "The subscription's {quota} quota in Azure has no room for a {type}.",
        "Raise that quota for the region, under Quotas in the Azure portal, or make the pool smaller.",
    ),
    Row(
        "machine-quota",
        r"QuotaExceeded|LowPriorityCores",
        "A quota of the subscription in Azure has no room for a {type}.",
        "Raise that quota for the region, under Quotas in the Azure portal, or make the pool smaller.",
        broad=True,
    ),
    Row(
        "machine-reservation",
        r"[Cc]apacity ?[Rr]eservation",
        "The capacity reservation group {reservation} cannot be used for a {type} in {zone}.",
        "Check that it has a reservation of that size and zone with room left, and that the cluster may deploy to it.",
        broad=True,
    ),
    Row("machine-no-capacity", SOLD_OUT, "Azure has no capacity for a {type} in {zone} at the moment.", ELSEWHERE),
    Row(
        "machine-type-not-offered",
        r"(?i)size.{0,80}not (available|supported).{0,60}(availability ?set|hardware cluster)",
        "The VM cannot join the MachineSet's availability set, whose hardware does not suit a {type}.",
        "Make a new MachineSet for this size.",
    ),
    Row(
        "machine-type-not-offered",
        r"SkuNotAvailable|NotAvailableForSubscription|"
        r"VM size .* (is )?not (available|supported) in|provided for the VM size is not valid",
        "Azure does not offer {type} to this subscription in {zone}.",
        "`az vm list-skus --all --location REGION --size {type}` shows its zones and restrictions. "
        "Choose other zones or another instance_type; a size that has no zones there needs zones: [regional].",
    ),
    Row(
        "machine-type-not-offered",
        r"InvalidAvailabilityZone|AvailabilityZoneNotSupported|LocationNotSupportAvailabilityZones"
        r"|does not support availability zones",
        "Azure has no {zone} for {type} in this region.",
        "Choose other zones, or zones: [regional] for none.",
    ),
    Row(
        "machine-image",
        r"(?s)\A(?!.*[Ll]egal terms).*(MarketplacePurchaseEligibilityFailed|ResourcePurchaseValidationFailed)",
        "The subscription may not buy the Machine's marketplace image: Marketplace purchases are turned off for it, "
        "or the image's terms were not accepted.",
        "Have the billing administrator enable Marketplace purchases, and run `az vm image terms accept`.",
    ),
    Row(
        "machine-image",
        r"[Ll]egal terms",
        "The subscription may not use the Machine's marketplace image, whose terms it has not accepted.",
        "Accept its terms with `az vm image terms accept`.",
    ),
    Row(
        "machine-image",
        r"Plan information",
        "The Machine's image.type does not say rightly whether its marketplace image has a purchase plan.",
        "Give image.type: MarketplaceWithPlan if it has a plan, and MarketplaceNoPlan if not.",
    ),
    Row(
        "machine-image",
        r"ImageNotFound|[Ii]mage .* (was not found|cannot be found|is not available)",
        "Azure does not have the Machine's image in this region.",
        "Copy image from a worker MachineSet that works, into the MachineSet or azure.provider_spec. Newer "
        "installers keep it in a gallery.",
    ),
    Row(
        "machine-image",
        r"imageReference",
        "Azure does not accept the Machine's image.",
        f"Correct image {_IN_BASE}",
        broad=True,
    ),
    Row(
        "machine-failed",
        r"accelerated networking not supported|NotPermittedToEnableAcceleratedNetworking",
        "Azure's size {type} has no accelerated networking.",
        "Set acceleratedNetworking to false in azure.provider_spec.",
    ),
    Row(
        "machine-network",
        r"SubnetIsFull|does not have enough capacity for \d+ IP",
        "The Machine's subnet has no free address.",
        "Free some addresses, or name another subnet in azure.provider_spec.",
    ),
    Row(
        "machine-network",
        r"(vnet|subnet) is missing|(subnet|load balancer) \S+ not found|InvalidResourceReference"
        r"|Microsoft\.Network/\S+ .*not found",
        "The Machine's virtual network, subnet, security group or load balancer was not found, or is not named.",
        "Copy vnet, subnet, networkResourceGroup and the load balancers from a worker MachineSet.",
        broad=True,
    ),
    Row(
        "machine-failed",
        r"unable to create Public IP",
        "Azure did not give the Machine a public IP address.",
        "Set publicIP to false in azure.provider_spec, or correct what Azure names.",
        broad=True,
    ),
    Row(
        "machine-failed",
        r"[Ee]phemeral OS disk|DiffDisk|smaller than the size of the corresponding disk",
        "Azure does not accept the Machine's OS disk on a {type}.",
        "Change osDisk in the providerSpec (under site.yml, by disk_gb or azure.provider_spec).",
        broad=True,
    ),
    Row(
        "machine-failed",
        r"[Ee]ncryptionAtHost|security profile|TrustedLaunch|ConfidentialVM",
        "Azure does not accept the Machine's securityProfile on a {type}.",
        f"Correct securityProfile {_IN_BASE}",
        broad=True,
    ),
    Row(
        "machine-failed",
        r"(max(imum)? price|SpotMaxPrice).{0,200}lower than",
        "The Machine's highest spot price is below Azure's present one.",
        "Raise spotVMOptions.maxPrice in azure.provider_spec, or remove it.",
    ),
    Row(
        "machine-instance-gone",
        r"[Cc]an't find created instance",
        "The Machine's Azure VM no longer exists. Azure deletes a spot VM that it evicts.",
        "Look in the resource group's Activity log for who deleted it.",
    ),
    Row(
        "machine-failed",
        r"failed to obtain instance type information",
        "The Machine API could not get the region's list of VM sizes from Azure, to look up {type}.",
        "Check that the cluster reaches Azure Resource Manager, and that its identity may read Microsoft.Compute/skus.",
    ),
    Row(
        "machine-failed",
        r"(?i)SupportPremiumStorage|(storage|_LRS).{0,80}not supported for VM size"
        r"|size.{0,80}not support.{0,40}storage",
        "Azure's size {type} does not support the Machine's type of disk.",
        "Change storageAccountType in azure.provider_spec, or choose a size with premium storage.",
    ),
    Row(
        "machine-failed",
        r"(?i)premium storage|Premium(V2)?_LRS|storage ?account ?type|UltraSSD",
        "Azure does not accept the Machine's type of disk.",
        "Change storageAccountType. An Ultra disk must be a data disk, and needs ultraSSDCapability and a zone that "
        "has it.",
        broad=True,
    ),
    Row(
        "machine-failed",
        r"availabilitySets/(?P<set>[\w.-]+)\W.{0,200}(cannot be|not) found",
        "The availability set {set} does not exist in Azure. The Machine API makes none that a providerSpec names.",
        "Correct availabilitySet in the providerSpec: `az vm availability-set list` shows the names. Or remove it.",
    ),
    Row(
        "machine-failed",
        r"(?i)availability ?set|fault domain",
        "Azure does not accept the Machine's availability set.",
        "Correct or remove availabilitySet in the providerSpec. A VM cannot have both a set and a zone.",
        broad=True,
    ),
    Row(
        "machine-failed",
        r"OSProvisioningTimedOut",
        "The VM booted and never reported ready, usually because it cannot fetch its Ignition configuration.",
        "Let its subnet reach the API's port 22623, and read its boot diagnostics.",
    ),
    Row(
        "machine-failed",
        r"(?s)FailedIdentityOperation.{0,900}([Nn]ot ?[Ff]ound|not exist)|userAssignedIdentities/\S+ was not found",
        "The managed identity that the Machine names does not exist. Newer installers make none.",
        "Remove managedIdentity from the providerSpec, or name one that exists.",
    ),
    Row(
        "machine-failed",
        r"KeyVault(AccessForbidden|Key)",
        "The disk encryption set of the Machine's disk cannot use its key.",
        "Let the set's identity use an enabled key in the vault.",
        broad=True,
    ),
    Row(
        "machine-failed",
        r"DiskEncryptionSet|diskEncryptionSets",
        "The disk encryption set of the Machine's disk is missing, or cannot be used.",
        "Correct diskEncryptionSet. The set must be in the cluster's region.",
        broad=True,
    ),
    Row(
        "machine-failed",
        r"(?i)CPU architecture",
        "The Machine's image is not for the CPU architecture of a {type}.",
        "Use an image of that architecture.",
    ),
    Row(
        "machine-failed",
        r"found duplicate tag keys",
        "Two of the Machine's tag keys differ only in case, which Azure does not tell apart.",
        "Rename or remove one in the providerSpec, or in the pool's tags.",
    ),
    Row(
        "machine-failed",
        r"user can define upto",
        "The Machine has over 45 tags, with the cluster's own.",
        "Remove some from the providerSpec, or from the pool's tags.",
    ),
    Row(
        "machine-failed",
        r"Windows computer name cannot be more than 15",
        "The Machine's name becomes its Windows computer name, which Azure limits to 15 characters, with no dot.",
        "Create the MachineSet under a name of at most 9 characters: a Machine's name has 6 more.",
    ),
    Row("machine-failed", r"", "Azure refused to create the VM.", "Correct what Azure names."),
)
