"""What Azure refuses because of how particular releases of the Machine API ask."""

from .terms import Row

DEFECTS = (
    Row(
        "machine-failed",
        r"Changing property \W{1,2}platformFaultDomainCount",
        "The MachineSet's availability set dates from an earlier release, and this one tries to change its number of "
        "fault domains, which Azure forbids. That is a defect of the release.",
        "Make a MachineSet of another name, or upgrade OpenShift: 4.20 and later patches of 4.15 to 4.19 have the fix.",
    ),
    Row(
        "machine-failed",
        r"(?i)update ?domain ?count.{0,60}\b1\b|fault ?domain ?count\D{1,8}1\b.{0,80}update ?domain",
        "The region has one fault domain, and this release of the Machine API asks for an availability set with five "
        "update domains, which needs more.",
        "Upgrade OpenShift: 4.21 and later patches of 4.16 to 4.20 have the fix.",
    ),
    Row(
        "machine-failed",
        r"fault domain count 2 must fall in the range",
        "The region has one fault domain, and this release of the Machine API always asks for two.",
        "Upgrade OpenShift to the latest patch of 4.16 or later.",
    ),
    Row(
        "machine-failed",
        r"(?i)spot.{0,80}not supported.{0,40}availability ?set",
        "Where a size has no zones, this release of the Machine API puts each VM in an availability set, which a "
        "spot VM cannot join.",
        "Turn spot off, or upgrade OpenShift: 4.16 and later patches of 4.12 to 4.15 have the fix.",
    ),
    Row(
        "machine-failed",
        r"userAssignedIdentities//subscriptions/",
        "The Machine's managedIdentity is a whole resource id, and before OpenShift 4.19 it must be a name.",
        "Name an identity in the cluster's resource group, or upgrade OpenShift.",
    ),
    Row(
        "machine-reservation",
        r"perform action\W{1,8}(?:s\W+)?Microsoft\.Compute/capacityReservationGroups/deploy",
        "The cluster's identity in Azure may not deploy to the capacity reservation group {reservation}. OpenShift "
        "asks for that right from 4.17, and a role that was made by hand does not gain it.",
        "Give that identity a role with that action on the group.",
    ),
)
