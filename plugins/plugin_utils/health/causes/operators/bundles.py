"""Why an operator's bundle, or an object of it, is refused. The finding keeps its id."""

from ..row import DECISIVE, Cause, printed_by

ROWS = printed_by(
    "operator-framework/operator-lifecycle-manager",
    Cause(
        "install-plan-failed",
        r"bigger than total allowed limit|File with size \d+ exceeded \d+ limit",
        "The bundle's manifests exceed the 1 MiB of the ConfigMap that OLM unpacks them into, and this old OLM does "
        "not compress them.",
        "Upgrade OLM, or on OpenShift the cluster. Or install a release of the operator with a smaller bundle.",
        "error loading manifests from directory: file a.yaml bigger than total allowed limit",
    ),
    Cause(
        "install-plan-failed",
        r"bundle files exceeded \d+ bytes limit",
        "The bundle's manifests exceed the 1 MiB of the ConfigMap that OLM unpacks them into.",
        "Install a release of the operator with a smaller bundle. In one of your own, trim the CRDs' descriptions.",
        "error loading manifests from directory: bundle files exceeded 1048576 bytes limit",
    ),
    Cause(
        "install-plan-failed",
        r"unable to create new content in namespace (?P<where>[\w-]+) because it is being terminated",
        "The namespace {where} is still being deleted.",
        "Let that finish, and install again. Its status.conditions name what holds it.",
        "unable to create new content in namespace gpu because it is being terminated",
        DECISIVE,
    ),
    Cause(
        "install-plan-failed",
        r"not allowed while custom resource definition is terminating",
        "A CRD of an earlier install is still being deleted, most likely because an object of it has a finalizer.",
        "Remove that object or its finalizer.",
        "create not allowed while custom resource definition is terminating",
    ),
    Cause(
        "install-plan-failed",
        r"cannot change roleRef",
        "A binding of that name is left from another version or a Helm install, and points at another role.",
        "Delete the binding that the evidence names.",
        'RoleBinding "a" is invalid: roleRef: Invalid value: cannot change roleRef',
    ),
    Cause(
        "csv-failed",
        r"Deployment\.apps \S+ is invalid: spec\.template\.spec\.(containers\[\d+\]\.)?"
        r"(?P<field>resources|tolerations|nodeSelector|affinity|volumeMounts|volumes|env)\b",
        "The operator's Deployment has an invalid {field}, most likely from the Subscription's spec.config, which OLM "
        "merges into it.",
        "Correct spec.config.{field} in the Subscription.",
        'Deployment.apps "a" is invalid: spec.template.spec.tolerations[0].operator: Invalid value',
    ),
    Cause(
        "csv-failed",
        r"CSVs with conversion webhooks must support only AllNamespaces",
        "The bundle has a conversion webhook, which OLM manages only for an operator with no install mode but "
        "AllNamespaces.",
        "Choose another version of the bundle, or correct its installModes.",
        "unable to manage conversion webhook: CSVs with conversion webhooks must support only AllNamespaces",
    ),
    Cause(
        "subscription-unresolved",
        r"bundle (?P<bundle>\S+) is deprecated",
        "The catalog marks the bundle {bundle} as deprecated, so OLM does not install it.",
        "Choose a current channel, and remove startingCSV.",
        "constraints not satisfiable: bundle nfd.4.8 is deprecated",
    ),
)
