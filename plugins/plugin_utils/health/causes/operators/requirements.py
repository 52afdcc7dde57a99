"""Which of its requirements keeps a ClusterServiceVersion Pending. The finding keeps its id."""

from ..row import DECISIVE, GENERIC, Cause, printed_by

ROWS = printed_by(
    "operator-framework/operator-lifecycle-manager",
    Cause(
        "csv-requirements",
        r"CustomResourceDefinition (?P<crd>[\w.-]+): CRD (is not present|version not served|is present but)",
        "The CRD {crd} is missing, is being deleted, or does not serve the version that the operator needs.",
        "Let any deletion of it finish, then delete the CSV and the Subscription and subscribe again, which "
        "installs it.",
        "CustomResourceDefinition clusterpolicies.nvidia.com: CRD is not present",
    ),
    Cause(
        "csv-requirements",
        r"ServiceAccount (?P<account>[\w.-]+): (Policy rule not satisfied|Service account does not exist)",
        "The operator's service account {account}, or a role of it, was deleted or never made. OLM creates "
        "them only while it installs.",
        "Delete the CSV and the Subscription, and subscribe again.",
        "ServiceAccount gpu-operator: Policy rule not satisfied for service account",
        GENERIC,
    ),
    Cause(
        "csv-requirements",
        r"Native API does not exist",
        "The operator needs a built-in API that this Kubernetes release does not serve.",
        "Choose an operator version that supports this release.",
        "Native API does not exist",
    ),
    Cause(
        "csv-requirements",
        r"minKubeVersion \((?P<version>[^)]+)\)(?! less than)",
        "The operator needs Kubernetes {version} or later.",
        "Upgrade the cluster, or choose an earlier operator.",
        "CSV version requirement not met: minKubeVersion (1.30.0) > server version (1.27.0)",
        DECISIVE,
        also="not met",
    ),
    Cause(
        "csv-requirements",
        r"CSV version parsing error",
        "The bundle is malformed: its minKubeVersion is not a version of three numbers.",
        "Choose another version of the operator, or correct spec.minKubeVersion in the CSV.",
        "ClusterServiceVersion a.v1: CSV version parsing error",
    ),
    Cause(
        "csv-requirements",
        r"CRD installed alongside other CSV\(s\): (?P<other>[\w.-]*\w)",
        "The operator's CRD is still the one that was installed with {other}, so the InstallPlan has not updated it.",
        "See why the InstallPlan has not completed. If {other} is a second install, remove one of the two.",
        "CustomResourceDefinition a.b.io: CRD installed alongside other CSV(s): a.v1",
        GENERIC,
    ),
    Cause(
        "csv-requirements",
        r"Service account is (owned by another ClusterServiceVersion|stale)",
        "The operator's service account is left over from another ClusterServiceVersion.",
        "Delete the service account, the CSV and the Subscription, and subscribe again.",
        "Service account is owned by another ClusterServiceVersion",
    ),
    Cause(
        "csv-requirements",
        r"ServiceAccount (?P<account>[\w.-]+): Service account is not owned by this ClusterServiceVersion",
        "This release of OLM demands that the new CSV own the service account {account}, even if no CSV made it, as "
        "with a namespace's default one. That is a defect, which OLM 0.18 does not have.",
        "Upgrade OLM, or OpenShift to its latest patch. Or use a bundle with a service account of its own.",
        "ServiceAccount default: Service account is not owned by this ClusterServiceVersion",
    ),
)
