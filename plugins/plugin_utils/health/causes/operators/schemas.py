"""Why OLM does not update a CRD that has objects. The finding keeps its id."""

from ..row import DECISIVE, Cause, printed_by

_REFUSED = r"error validating existing CRs against new CRD's schema(?: for \W*(?P<crd>[\w.-]+))?"
_ROOT = r"(?:\[\]\.|[ \[])"  # what precedes a field's whole path
_MISFIT = "An existing object (of {crd}) does not fit the new version's schema."
_SAMPLE = 'error validating existing CRs against new CRD\'s schema for "clusterpolicies.nvidia.com"'

ROWS = printed_by(
    "operator-framework/operator-lifecycle-manager",
    Cause(
        "install-plan-failed",
        r"risk of data loss updating \W*(?P<crd>[\w.-]+)",
        "The new version drops a version of the CRD {crd} that its status still lists as stored.",
        "Migrate the objects and remove that version from status.storedVersions, or delete the old CRD.",
        'risk of data loss updating "clusterpolicies.nvidia.com": new CRD removes version v1alpha1',
    ),
    Cause(
        "install-plan-failed",
        r"error validating existing CRs.*conversion webhook for (?P<kind>[\w./-]+, Kind=\w+) failed",
        "OLM cannot read the existing objects of {kind}, because their conversion webhook does not answer. The "
        "operator that serves it may be down or removed.",
        "Get that operator running, or delete the CRD that an earlier install left, with its objects.",
        "error validating existing CRs against new CRD's schema: conversion webhook for a-b.io/v1, Kind=B failed",
        DECISIVE,
    ),
    Cause(
        "install-plan-failed",
        r"error validating existing CRs.*request to convert CR (from|to) an invalid group/version: (?P<old>[\w./-]*\w)",
        "OLM cannot read the existing objects, because some are stored as {old}, a version that their CRD no longer "
        "has. The new schema is not at fault.",
        "Add that version to the CRD again, and migrate or delete those objects.",
        "error validating existing CRs: request to convert CR from an invalid group/version: a.io/v1alpha1",
    ),
    Cause(
        "install-plan-failed",
        rf"{_ROOT}(?P<field>status[\w.\[\]]{{0,200}})(: (Required|Invalid|Unsupported) value| in body )",
        f"{_MISFIT} The new CRD requires {{field}}, or another value in it, which the running operator does not "
        "write. That is a defect of the new version.",
        "Wait for a version whose CRD makes that field optional and accepts the old status. Or set the field with "
        "`oc patch --subresource=status`, if the present CRD has it.",
        f"{_SAMPLE}: updated validation is too restrictive: [].status.selector: Required value",
        also=_REFUSED,
    ),
    Cause(
        "install-plan-failed",
        rf"{_ROOT}(?P<field>spec[\w.\[\]]{{0,200}})(: Required value| in body is required)",
        f"{_MISFIT} It lacks {{field}}, which the new CRD requires.",
        "Add each field that the evidence names to that object. If the present CRD does not have them, save the "
        "object, delete it for the upgrade, and create it again with them.",
        f"{_SAMPLE}: updated validation is too restrictive: [].spec.dcgm: Required value",
        also=_REFUSED,
    ),
    Cause(
        "install-plan-failed",
        _REFUSED,
        _MISFIT,
        "Correct or remove the field that the evidence names in that object.",
        _SAMPLE,
    ),
)
