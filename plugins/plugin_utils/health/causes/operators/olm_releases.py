"""What particular releases of OLM and opm do not manage. The versions are upstream's, and not OpenShift's."""

from ..row import DECISIVE, GENERIC, VAGUE, Cause, printed_by

_OLM = "operator-framework/operator-lifecycle-manager"

ROWS = printed_by(
    _OLM,
    Cause(
        "install-plan-failed",
        r"updated validation is too restrictive.*in body must be of type integer: \W{1,3}number",
        "The existing object is most likely valid: OLM 0.29 and 0.30 take a whole number in it for a fraction, and "
        "so refuse the new CRD.",
        "Upgrade OLM to 0.31, or OpenShift to its latest patch. Or take that field out for the time of the upgrade.",
        'updated validation is too restrictive: spec.seconds in body must be of type integer: "number"',
        DECISIVE,
    ),
    Cause(
        "install-plan-failed",
        r"the InstallPlan contains invalid data",
        "The bundle has a kind of object that this release of OLM does not install. A NetworkPolicy or a "
        "ConsolePlugin needs OLM 0.32.",
        "Choose an earlier version of the operator, or upgrade OLM. The step is UnsupportedResource in status.plan.",
        "the InstallPlan contains invalid data",
    ),
    Cause(
        "install-plan-failed",
        r"service account does not have any API secret sa=(?P<account>[\w./-]+)",
        "The OperatorGroup installs as {account}, which has no token Secret. Kubernetes no longer makes one, and OLM "
        "before 0.29 cannot do without.",
        "Create a Secret of the type kubernetes.io/service-account-token for it, or remove serviceAccountName.",
        "the service account does not have any API secret sa=a/installer",
        DECISIVE,
    ),
    Cause(
        "install-plan-failed",
        r"spec\.clusterIP: Invalid value: \W{2,4}: field is immutable",
        "OLM before 0.18 cannot update a bundle's Service, because it drops the Service's address.",
        "Delete the Service that the evidence names, or upgrade OLM.",
        'Service "a" is invalid: spec.clusterIP: Invalid value: "": field is immutable',
        DECISIVE,
    ),
    Cause(
        "install-plan-failed",
        r"bundle CSV (?P<csv>\S+) missing (?P<field>APIVersion|Kind)",
        "The bundle is malformed: its ClusterServiceVersion {csv} has no {field}.",
        "Choose another version, or build the bundle again and check it with `operator-sdk bundle validate`.",
        "failed to turn bundle into steps: bundle CSV a.v1 missing APIVersion",
    ),
    Cause(
        "olm-stalled",
        r"bundle unpacking failed with an error: jobs\.batch \W{1,2}(?P<job>\w+)\W{1,2} already exists",
        "The unpack Job {job} is left from an earlier OLM, and lacks the label by which OLM 0.26 to 0.28 look for it.",
        "Delete that Job and the ConfigMap of its name, in the catalog's namespace.",
        'bundle unpacking failed with an error: jobs.batch "0a1b" already exists',
    ),
    Cause(
        "olm-stalled",
        r"failed to parse unpack (timeout|retry) annotation\((?P<key>[\w./-]+): (?P<value>[^)\n]{0,40})\)",
        "The OperatorGroup's annotation {key} is no duration ({value}), which stops every install in the namespace.",
        "Give it a unit, as in 10m, or remove it.",
        "failed to parse unpack timeout annotation(operatorframework.io/bundle-unpack-timeout: 600): time: missing",
    ),
    Cause(
        "subscription-unresolved",
        r"lister caches incoherent for CSV",
        "OLM's cache of Subscriptions lags behind the API server. No catalog is at fault.",
        "If that lasts, delete the catalog-operator pod.",
        "lister caches incoherent for CSV a/b.v1 - found owning Subscription a/b",
    ),
    Cause(
        "subscription-unresolved",
        r"csv (?P<csv>\S+) in phase (?P<phase>\w+) instead of Replacing",
        "The OperatorGroup's upgradeStrategy is to fail forward, and OLM cannot do that past {csv}, which is {phase}.",
        "Delete that CSV, or set upgradeStrategy to Default.",
        "csv a/b.v1 in phase Failed instead of Replacing",
    ),
    Cause(
        "subscription-unresolved",
        r"found (?P<count>\d+) operatorgroups in namespace (?P<where>[\w-]+): expected 1"
        r"|expected 1 OperatorGroup in the namespace, found (?P<count2>\d+)",
        "The namespace ({where}) has {count} OperatorGroups, and needs exactly one. No catalog is at fault.",
        "Create one or delete the others.",
        "found 0 operatorgroups in namespace a: expected 1",
    ),
    Cause(
        "catalog-unreachable",
        r"name resolver error: produced zero addresses",
        "OLM finds no address for the catalog's Service. With a hosted control plane that is most likely a defect of "
        "OLM 0.36, which looks the name up in the management cluster.",
        "There, upgrade the control plane to a release with OLM 0.37. Elsewhere, check that Service and DNS.",
        "rpc error: code = Unavailable desc = name resolver error: produced zero addresses",
        VAGUE,
    ),
    Cause(
        "catalog-unreachable",
        r"error ensuring service: .*Invalid value: \W{1,2}[\w-]+\.[\w.-]+\W{1,2}: a DNS-1035 label",
        "The CatalogSource's name has a dot, and OLM before 0.26 gives its Service the same name, which is not valid.",
        "Create the CatalogSource under a name with no dot, and correct the Subscription's spec.source.",
        'error ensuring service: a: metadata.name: Invalid value: "ops-v4.14": a DNS-1035 label must consist of',
    ),
    Cause(
        "catalog-unreachable",
        r"Startup probe (failed|errored): .{0,80}command (\W{1,2}grpc_health_probe.{0,80})?timed out",
        "The catalog's probe, a program that is run in its container, does not finish in time. Most likely an agent "
        "that is injected into every process, such as Dynatrace's OneAgent, delays it, or the node is overloaded.",
        "Exclude the catalog's namespace from the injection, and delete the pod. OLM's probes cannot be set.",
        "Startup probe failed: command timed out",
        GENERIC,
        given={"container": "registry-server"},
    ),
    Cause(
        "catalog-unreachable",
        r"/tmp/opm-serve-cache-\d+: read-only file system",
        "The CatalogSource has extractContent with no cacheDir, and OLM 0.33 and 0.34 give such a pod no folder in "
        "which to build its cache.",
        "Set extractContent.cacheDir to the image's cache, remove extractContent, or upgrade OLM to 0.35.",
        "mkdir /tmp/opm-serve-cache-12: read-only file system",
        DECISIVE,
    ),
    Cause(
        "catalog-unreachable",
        r"failed to copy (?P<folder>\S+) to /extracted-catalog/(?P<what>cache|catalog): .*no such file",
        "The catalog's image has no {folder}, which its grpcPodConfig.extractContent gives as {what}Dir.",
        "Correct that, or remove extractContent. The usual folders are /configs and /tmp/cache.",
        "failed to copy /tmp/cache to /extracted-catalog/cache: lstat /tmp/cache: no such file or directory",
        DECISIVE,
    ),
    Cause(
        "catalog-unreachable",
        r"/utilities/copy-content: .*GLIBC_[\d.]+' not found",
        "With extractContent, OLM runs a program of its own in the catalog's image, whose C library is too old for it.",
        "Use the catalog of this OpenShift release, or remove grpcPodConfig.extractContent.",
        "/utilities/copy-content: /lib64/libc.so.6: version `GLIBC_2.34' not found",
        DECISIVE,
    ),
) + printed_by(
    "operator-framework/operator-registry",
    Cause(
        "catalog-unreachable",
        r"pogreb\.v1\S{0,80}: permission denied",
        "The cache in the catalog's image is not writable for the pod's user, as when an older opm "
        "built it, or a copy lost its group's rights.",
        "Build the image again with a current opm, and leave the cache writable for group 0.",
        "open /tmp/cache/pogreb.v1/db/lock: permission denied",
        DECISIVE,
    ),
    Cause(
        "catalog-unreachable",
        r"duplicate versions found in bundles",
        "Two bundles of one package in the catalog have the same version, which only older releases of opm accept.",
        "Take one out, and build the catalog again. `opm validate` names them.",
        "duplicate versions found in bundles: [{4.1.0: [a, b]}]",
    ),
    Cause(
        "catalog-unreachable",
        r"duplicate (?P<what>package|channel|bundle) \\?\"(?P<name>[\w.-]+)",
        "The catalog declares the {what} {name} twice, as when catalogs are merged or a file is left in its folder.",
        "Take one out, and build the catalog again. `opm validate` checks it.",
        'build package index: duplicate package "nfd"',
    ),
    Cause(
        "bundle-unpack-failed",
        r"error loading manifests from directory: .*/configmaps/.*dial tcp \S+ i/o timeout",
        "The pod cannot reach the API server to store the bundle. Most likely a NetworkPolicy that denies all "
        "egress covers it, as that of OLM's own chart can before 0.46.",
        "Allow the unpack pods egress to the API server, in the catalog's namespace.",
        'error loading manifests from directory: Get "https://a/configmaps/b": dial tcp 10.0.0.1:443: i/o timeout',
        DECISIVE,
    ),
    Cause(
        "bundle-unpack-failed",
        r"(binary)?Data\[(?P<file>[^\]\s]{1,250})\]: Invalid value.*a valid config key",
        "The name of the bundle's file {file} cannot be a ConfigMap's key. Older releases of opm turn a colon in it "
        "into a tilde, which is no better.",
        "Choose another version of the operator, upgrade OLM, or build the bundle with that file renamed.",
        'error loading manifests from directory: binaryData[a~b.yaml]: Invalid value: "a": a valid config key must',
        also="error loading manifests from directory",
    ),
    Cause(
        "bundle-unpack-failed",
        r"cluster config failed: open \S+/serviceaccount/token: no such file",
        "The pod has no token. OLM before 0.39 unpacks as the default service account of the catalog's namespace, "
        "on which automountServiceAccountToken is most likely false.",
        "Set that to true on the service account, or upgrade OLM.",
        "cluster config failed: open /var/run/secrets/kubernetes.io/serviceaccount/token: no such file or directory",
        DECISIVE,
    ),
)
# Why OLM's own pods crash.
CRASHES = printed_by(
    _OLM,
    Cause(
        "operator-crash",
        r"pkg/controller/bundle\.sortUnpackJobs",
        "OLM before 0.42 can panic when one bundle has several unpack Jobs.",
        "Delete the Jobs with the label operatorframework.io/bundle-unpack-ref, in the catalogs' namespaces.",
        "panic: runtime error: invalid memory address\nolm/pkg/controller/bundle.sortUnpackJobs.func1(0x1)",
        DECISIVE,
        also="^panic: |Observed a panic",
    ),
    Cause(
        "operator-crash",
        r"found nonconforming items",
        "OLM restarts itself once it has labelled its objects with olm.managed, and at each start finds some without "
        "that label. Most likely they are CRDs of a removed operator, or something takes the label off again.",
        "Label the objects of the kind that the evidence names with olm.managed=true, or delete those that are unused.",
        "found nonconforming items\ndetected that every object is labelled, exiting to re-start the process...",
        GENERIC,
        also="every object is labelled, exiting",
    ),
)
