"""Why OLM cannot resolve or install an operator. The finding keeps its id."""

from ..row import GENERIC, Cause, printed_by

ROWS = printed_by(
    "operator-framework/operator-lifecycle-manager",
    Cause(
        "subscription-unresolved",
        r"no operators found in channel (?P<channel>\S+) of package (?P<package>\S+)",
        "The catalog has no channel {channel} of {package}.",
        "Set spec.channel to one that `oc get packagemanifest {package}` lists, or mirror that channel.",
        "no operators found in channel v1 of package nfd in the catalog referenced by subscription nfd",
    ),
    Cause(
        "subscription-unresolved",
        r"no operators found in package (?P<package>\S+)",
        "The catalog that the Subscription names has no package {package}.",
        "Correct spec.name or spec.source. A catalog may lack the package for this OpenShift release, or a mirror may "
        "have left it out.",
        "no operators found in package gpu in the catalog referenced by subscription gpu",
    ),
    Cause(
        "subscription-unresolved",
        r"no operators found with name (?P<csv>\S+) in channel (?P<channel>\S+)",
        "The startingCSV {csv} is not in the channel {channel}.",
        "Remove startingCSV, or choose the channel that has it.",
        "no operators found with name gpu.v1 in channel stable of package gpu",
    ),
    Cause(
        "subscription-unresolved",
        r"no operators found from catalog (?P<catalog>\S+) in namespace (?P<where>\S+)",
        "There is no working CatalogSource {catalog} in {where}.",
        "Correct spec.source and spec.sourceNamespace. In a disconnected cluster, name the mirror's catalog.",
        "no operators found from catalog certified in namespace olm referenced by subscription gpu",
    ),
    Cause(
        "subscription-unresolved",
        r"originate from package (?P<package>[\w.-]+)|provide (?P<package2>\w+) \(\S+\)"
        r"|only one (operator from package|provider of) (?P<package3>[\w.-]+)",
        "Two Subscriptions or installed versions in the namespace both claim {package}.",
        "Delete the duplicate Subscription, or the leftover ClusterServiceVersion.",
        "a.v1 and a.v2 originate from package nfd",
        GENERIC,
    ),
    Cause(
        "subscription-unresolved",
        r"bundle (?P<bundle>\S+) requires an operator (?P<needs>[^,\n]+(, version: \w+, kind: \w+)?)",
        "The bundle {bundle} requires an operator {needs}, which no catalog offers.",
        "Add or mirror the catalog that has it.",
        "bundle gpu.v1 requires an operator with package: nfd",
        GENERIC,
    ),
    Cause(
        "subscription-unresolved",
        r"a unique replacement chain within a channel is required|multiple channel heads",
        "The catalog's channel has no single upgrade chain: a mirror has left versions out, or a bundle was published "
        "that replaces none.",
        "Mirror or build the catalog again, with the whole range. If the original has the gap too, tell its publisher.",
        "a unique replacement chain within a channel is required to determine the relative order",
    ),
    Cause(
        "subscription-unresolved",
        r"(no channel heads|a cycle exists in the chain of replacement|found no replacement chains)"
        r"(.* in channel \W{1,2}(?P<channel>[\w.-]+)\W{1,2} of package \W{1,2}(?P<package>[\w.-]+))?",
        "The catalog's upgrade graph (channel {channel} of {package}) is broken: its bundles replace or skip one "
        "another in a circle, so none is the newest. They were published that way, and the Subscription is right.",
        "The publisher has to correct the bundles' replaces, skips or olm.skipRange. Until then, use another channel "
        "or an earlier image of the catalog.",
        'no channel heads (entries not replaced by another entry) found in channel "stable" of package "nfd"',
    ),
    Cause(
        "subscription-unresolved",
        r"(parse|convert) olm\.constraint|failed to translate legacy dependencies",
        "A bundle in the catalog declares a dependency that this release of OLM cannot read.",
        "Use the catalog that was built for this release, or have the bundle's publisher correct it.",
        "parse olm.constraint: json: unknown field",
    ),
    Cause(
        "subscription-unresolved",
        r"failed to retrieve properties of csv \W{1,2}(?P<csv>[\w.-]+)",
        "OLM cannot read the annotation operatorframework.io/properties of the installed CSV {csv}.",
        "Correct that annotation, or remove it.",
        'failed to retrieve properties of csv "a.v1": failed to unmarshal properties annotation',
    ),
    Cause(
        "subscription-unresolved",
        r"multiple name matches for status\.installedCSV",
        "The catalog has the installed version under one name more than once.",
        "Build the catalog again without the duplicate.",
        "multiple name matches for status.installedCSV of subscription a/b",
    ),
    Cause(
        "bundle-unpack-failed",
        r"DeadlineExceeded.*Job was active longer|Job was active longer than specified deadline",
        "The unpack Job ran out of time, usually because the bundle's image could not be pulled. OLM does not try "
        "again while that Job exists, and only OLM 0.43 and later remove it by themselves.",
        "Check the catalog's pull secrets and any mirror, since the bundle has an image of its own. Then delete the "
        "Job and the ConfigMap of its name, in the catalog's namespace.",
        "Job was active longer than specified deadline",
        GENERIC,
    ),
    Cause(
        "install-plan-failed",
        r"error updating CRD.*the object has been modified",
        "Something else changed the CRD while OLM was updating it.",
        "Check that no second install owns the CRD.",
        "error updating CRD: a.b.io: Operation cannot be fulfilled: the object has been modified",
    ),
    Cause(
        "install-plan-failed",
        r"\Athe server could not find the requested resource$",
        "The bundle most likely has an object of a kind that this cluster does not serve, such as a ServiceMonitor.",
        "Find the first step in the InstallPlan's status.plan that was not created, and install its CRD.",
        "the server could not find the requested resource",
        GENERIC,
    ),
    Cause(
        "install-plan-failed",
        r"api-server resource not found installing (?P<kind>\w+) .*GroupVersionKind (?P<version>[\w./]+)",
        "The bundle has a {kind} of {version}, which this cluster does not serve.",
        "Choose an operator version that supports this Kubernetes release, or install that API.",
        "api-server resource not found installing CustomResourceDefinition x: GroupVersionKind "
        "apiextensions.k8s.io/v1beta1, Kind=X not found",
    ),
    Cause(
        "install-plan-failed",
        r"Too long: (must have at most|may not be more than) \d{6,} bytes|request is too large"
        r"|Request entity too large",
        "An object of the bundle is larger than the API server stores.",
        "Use a later OLM, which compresses bundles, or a smaller release of the operator.",
        "ConfigMap is invalid: []: Too long: must have at most 1048576 bytes",
    ),
    Cause(
        "install-plan-failed",
        r"please make sure the service account exists\. sa=(?P<account>[\w.-]+)"
        r"|attenuated service account query failed(?!.*operator group).*(service ?account|secret)",
        "The OperatorGroup installs as a service account ({account}) that does not exist or has no token.",
        "Create it, or remove serviceAccountName from the OperatorGroup.",
        "please make sure the service account exists. sa=installer operatorgroup=a/b",
    ),
    Cause(
        "install-plan-failed",
        r"no operator group found that is managing this namespace|more than one operator group\(s\) are managing",
        "The namespace must have exactly one OperatorGroup.",
        "Create one or delete the others.",
        "attenuated service account query failed - no operator group found that is managing this namespace",
    ),
    Cause(
        "operator-group-unsuitable",
        r"(?P<mode>\w{1,20}) InstallModeType not supported",
        "The OperatorGroup asks for the install mode {mode}, which this operator does not have.",
        "Change its targetNamespaces: the GPU Operator needs its own namespace there, and an operator for all "
        "namespaces needs none.",
        "AllNamespaces InstallModeType not supported, cannot configure to watch all namespaces",
    ),
    Cause(
        "operator-group-unsuitable",
        r"no targetNamespaces are matched",
        "The OperatorGroup's selector matches no namespace.",
        "Label the namespace, or list it in targetNamespaces.",
        "no targetNamespaces are matched operatorgroups namespace selection",
    ),
    Cause(
        "operator-group-unsuitable",
        r"static provided api operatorgroup cannot be modified",
        "The OperatorGroup has staticProvidedAPIs, and its list lacks this operator's APIs.",
        "Install the operator in a namespace of its own, or add them to the annotation olm.providedAPIs.",
        "static provided api operatorgroup cannot be modified by these apis",
    ),
    Cause(
        "csv-failed",
        r"operator is not upgradeable: (?:the operator is not upgradeable: )?(?P<why>[^\n]+)",
        "The running operator forbids its own upgrade: {why}.",
        "Resolve that, or override Upgradeable in its OperatorCondition.",
        "operator is not upgradeable: a migration is under way",
    ),
    Cause(
        "csv-failed",
        r"field is immutable",
        "An object that an earlier version left has a selector or field that cannot be changed.",
        "Delete that object, usually the operator's Deployment, so that OLM makes it again.",
        "spec.selector: Invalid value: field is immutable",
    ),
    Cause(
        "csv-failed",
        r"intersecting operatorgroups provide the same apis|InterOperatorGroupOwnerConflict|conflicting CRD owner"
        r"|OwnerConflict",
        "The operator is installed twice, and both installs own the same APIs.",
        "Remove the other Subscription and its ClusterServiceVersion.",
        "InterOperatorGroupOwnerConflict: intersecting operatorgroups provide the same apis",
    ),
    Cause(
        "install-plan-failed",
        r"User \W{1,3}system:serviceaccount:(?!openshift-operator-lifecycle-manager:|olm:)(?P<account>[\w:.-]+)\W{1,3} "
        r"cannot (create|update|get) resource",
        "The service account {account} lacks a right that the install needs. OLM installs as the account that the "
        "OperatorGroup's serviceAccountName names, if it names one.",
        "Grant it what the evidence names, or remove serviceAccountName.",
        'error creating csv a: forbidden: User "system:serviceaccount:a:installer" cannot create resource',
        also=r"error (creating|updating|getting)",
    ),
)
