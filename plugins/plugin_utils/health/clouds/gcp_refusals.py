"""Why Google Cloud refuses a Machine's instance, and what to do about it."""

from .gcp_access import ACCESS
from .terms import Row

ELSEWHERE = "Choose other zones, add a fallback or another instance_type, or turn spot off."
_IN_BASE = "in the worker MachineSet that was cloned, or in gcp.provider_spec."
SOLD_OUT = r"ZONE_RESOURCE_POOL_EXHAUSTED|does not have enough resources available|STOCKOUT"
_RAISE = (
    "Raise that quota under IAM & Admin, Quotas in the Google Cloud console. If it is not 0, a smaller pool may do."
)

CAUSES = (
    Row(
        "machine-quota",
        r"Quota (exceeded\. Metric: |')(?P<quota>[A-Z][A-Z0-9_]+)",
        "The Google Cloud project's quota {quota} has no room for a {type}.",
        _RAISE,
    ),
    Row("machine-no-capacity", SOLD_OUT, "Google Cloud has no capacity for a {type} in {zone}.", ELSEWHERE),
    Row(
        "machine-type-not-offered",
        # The provider says "not available in the zone" for any failed look-up. Only a 404 after the colon means that.
        r"[Aa]cceleratorType(s/| )(?P<gpu>[^\s']+)"
        r"(' was not found| not available in the zone (\S+ : (googleapi: Error )?404|[\w-]+\n))",
        "Google Cloud does not offer the GPU {gpu} in {zone}.",
        "Check that name, or choose other zones: `gcloud compute accelerator-types list --filter name={gpu}` "
        "lists them.",
    ),
    Row(
        "machine-type-not-offered",
        r"Zone does not exist|Unknown zone",
        "Google Cloud does not know {zone} as a zone.",
        "Correct the zone: `gcloud compute zones list` lists them.",
    ),
    Row(
        "machine-type-not-offered",
        r"MachineType \S+ is not available in the zone|Machine type with name .* does not exist|"
        r"/machineTypes/\S+ was not found",
        "Google Cloud does not offer {type} in {zone}.",
        "Choose other zones: `gcloud compute machine-types list --filter name={type}` lists them.",
    ),
    *ACCESS,  # after the rows above, which tell a sold-out zone from a server's error, and a 404 from a failed look-up
    Row(
        "machine-failed",
        r"pre-attached guest accelerators|does not support accelerators|More than one type of accelerator|"
        r"machine type family.* (does not|support)",
        "Google Cloud attaches GPUs only to N1 types, one model at a time. Other GPU types bring their own.",
        "Take gpus out of the providerSpec, or choose an N1 type.",
    ),
    Row(
        "machine-failed",
        r"(?i)not support.{0,40}maintenance\W{0,3}terminate",
        "A {type} cannot have the onHostMaintenance Terminate, unless it is a spot instance.",
        "Set onHostMaintenance to Migrate, or choose a type with GPUs.",
    ),
    Row(
        "machine-failed",
        r"(?i)onHostMaintenance|live migration",
        "Google Cloud cannot live-migrate an instance that has GPUs, or is spot or confidential.",
        "Set onHostMaintenance to Terminate in the providerSpec.",
    ),
    Row(
        "machine-failed",
        r"unrecognized restart policy|[Uu]nsupported provisioning model",
        "The Machine's restartPolicy or provisioningModel has a value that the Machine API does not know.",
        "restartPolicy is Always or Never. provisioningModel is Spot, or left out.",
    ),
    Row(
        "machine-failed",
        r"restart policy|automatically restarted|[Pp]rovisioning ?[Mm]odel",
        "The Machine's restartPolicy, preemptible and provisioningModel do not go together, or not with a {type}.",
        "For spot, set one of preemptible and provisioningModel, and no restartPolicy of Always.",
    ),
    Row(
        "machine-failed",
        r"(?s)disk type cannot be used|(pd|hyperdisk)-\w+.{0,400} not compatible",
        "A {type} cannot use the Machine's type of disk.",
        "Give disks another type, such as pd-ssd or hyperdisk-balanced, in gcp.provider_spec.",
    ),
    Row(
        "machine-image",
        r"no boot disk found|boot disk must specify an image",
        "The Machine has no disk with boot: true and an image.",
        "Copy disks from a worker MachineSet.",
    ),
    Row(
        "machine-image",
        r"(global/images/|sourceImage|unable to retrieve image).{0,400}(not found|cannot be found|notFound)",
        "Google Cloud does not have the Machine's boot image.",
        f"Correct the image of disks {_IN_BASE}",
    ),
    Row(
        "machine-network",
        r"IP_SPACE_EXHAUSTED|IP space of .* is exhausted",
        "The Machine's subnetwork has no free address.",
        "Expand its range, or name another in gcp.provider_spec.",
    ),
    Row(
        "machine-failed",
        r"(?i)\bgVNIC|nic.?type",
        "A {type} needs the gVNIC network interface, which the Machine's image or settings lack.",
        "Use a current boot image.",
    ),
    Row(
        "machine-network",
        r"(networkInterfaces|subnetworks/|global/networks/).{0,400}(not found|cannot be found|not exist)",
        "The Machine's network or subnetwork was not found.",
        "Copy networkInterfaces from a worker MachineSet. In a shared VPC they need the host's projectID.",
    ),
    Row(
        "machine-network",
        r"networkInterfaces|subnetworks/|global/networks/",
        "Google Cloud does not accept the Machine's network interfaces.",
        "Correct networkInterfaces: each needs a network of its own, and a subnetwork in the Machine's region.",
        broad=True,
    ),
    Row(
        "machine-user-data-missing",
        r"user data secret|does not have \"userData\" field",
        "The Machine's user-data Secret cannot be read, so nothing is launched.",
        "Restore that Secret, or name another as userDataSecret in gcp.provider_spec.",
    ),
    Row(
        "machine-failed",
        r"resource\.labels|user-defined (labels|tags)",
        "Google Cloud does not accept the Machine's labels or Resource Manager tags.",
        f"Correct the pool's tags, or labels and resourceManagerTags {_IN_BASE}",
        broad=True,
    ),
    Row(
        "machine-instance-gone",
        r"[Cc]an't find created instance",
        "The Machine's Compute Engine instance no longer exists.",
        "Look in Cloud Audit Logs for who deleted it.",
    ),
    Row(
        "machine-failed",
        r"(?i)reservation",
        "Google Cloud finds no reservation that this {type} in {zone} can use.",
        "Check the reservation's zone, type and free count. The Machine API can use only one that is consumed "
        "automatically.",
        broad=True,
    ),
    Row(
        "machine-failed",
        r"(?i)shielded|UEFI|confidential",
        "The Machine's Shielded VM or confidential computing settings do not suit its image or a {type}.",
        f"Correct shieldedInstanceConfig or confidentialCompute {_IN_BASE}",
        broad=True,
    ),
    Row(
        "machine-failed",
        r"(?i)cloudkms|kms key",
        "Compute Engine cannot use the disk's KMS key.",
        "Check that the key exists, is enabled and is in the disk's region, and grant Compute Engine's service agent"
        " cryptoKeyEncrypterDecrypter on it.",
        broad=True,
    ),
    Row(
        "machine-failed",
        r"(?i)diskTypes/local-ssd|local.ssd.{0,80}(persistent|scratch)|(persistent|scratch).{0,80}local.ssd",
        "The Machine API makes every disk persistent, so it cannot attach a local SSD.",
        "Take that disk out of the providerSpec, or give it a persistent type.",
    ),
    Row(
        "machine-failed",
        r"(?i)number of accelerator|accelerator ?count|at most \d+ vCPUs|invalid accelerator specs",
        "A {type} cannot have that number of GPUs: each model has its counts, and each count a most of vCPUs.",
        "Change the count in gpus, or the machine type.",
    ),
    Row(
        "machine-failed",
        r"(?i)service ?account.*(not found|does not exist|deleted|disabled)",
        "The service account that the Machine runs as does not exist or is disabled.",
        "Copy serviceAccounts from a worker MachineSet.",
    ),
    Row(
        "machine-failed",
        r"(?i)disk size cannot be smaller|smaller than the image size",
        "The Machine's disk is smaller than its boot image.",
        "Raise the disk's sizeGb in the providerSpec (under site.yml, raise disk_gb).",
    ),
    Row(
        "machine-failed",
        r"'resource\.name'",
        "The Machine's name is not a valid instance name.",
        "Give the MachineSet a name that starts with a letter, and has only lower-case letters, digits and hyphens.",
    ),
    Row(
        "machine-image",
        r"global/images/|sourceImage|error fetching disk information",
        "Google Cloud or the Machine API does not accept the Machine's boot image.",
        f"Correct the image of disks {_IN_BASE}",
        broad=True,
    ),
    Row("machine-failed", r"", "Google Cloud refused to create the instance.", "Correct what Google Cloud names."),
)
