"""What the GPU Operator says, in its log or a condition, when it cannot reconcile."""

from ..row import GENERIC, Cause, printed_by

ROWS = printed_by(
    "NVIDIA/gpu-operator",
    Cause(
        "reconcile-failed",
        r"empty image path provided.*?(?P<variable>[A-Z_]+_IMAGE)|invalid image specification: repository"
        r"|Invalid values for building container image path",
        "An operand (that of {variable}) has no complete image, in the ClusterPolicy or in the operator's environment.",
        "Set its repository, image and version together. After an upgrade, apply the new CRD and the new release's "
        "defaults.",
        "empty image path provided through both CR and ENV GDS_IMAGE",
    ),
    Cause(
        "reconcile-failed",
        r"could not get (?P<kind>ConfigMap|Secret) (?P<name>[\w.-]+) from client(?!.*(forbidden|deadline|dial tcp))",
        "The ClusterPolicy names the {kind} {name}, which is not in the operator's namespace.",
        "Create it there, or take the name out of the ClusterPolicy.",
        "ERROR: could not get ConfigMap repo-config from client",
    ),
    Cause(
        "reconcile-failed",
        r"(?P<feature>GPUDirect Storage|GDRCopy).* not supported along with pre-compiled",
        "{feature} cannot be used with a precompiled driver.",
        "Turn off either that or driver.usePrecompiled.",
        "GDRCopy is not supported along with pre-compiled NVIDIA drivers",
    ),
    Cause(
        "reconcile-failed",
        r"(repository configuration|certificate configuration) not supported for distribution"
        r"|distribution \S* ?not supported|subscription paths not found",
        "The operator does not know where this distribution keeps repositories or certificates, so it cannot use "
        "repoConfig or certConfig.",
        "Remove that setting, or upgrade the operator.",
        "distribution rocky not supported",
    ),
    Cause(
        "reconcile-failed",
        r"unable to retrieve OS (name|version) from label|GPU node OS info is empty",
        "A GPU node lacks NFD's labels for its OS and kernel, from which the operator picks the driver's image.",
        "Run NFD's worker on every GPU node, with the system and kernel label sources on.",
        "unable to retrieve OS name from label feature.node.kubernetes.io/system-os_release.ID",
    ),
    Cause(
        "reconcile-failed",
        r"failed to find Completed Cluster Version",
        "The ClusterVersion has no completed update, so the operator cannot tell OpenShift's version.",
        "Let the cluster's install or upgrade finish, and repair any ClusterOperator that holds it up.",
        "failed to find Completed Cluster Version",
    ),
    Cause(
        "reconcile-failed",
        r"NRI Plugin cannot be enabled when (?P<what>CDI|the Container Toolkit) is disabled",
        "The NRI plugin is on, and {what}, which it needs, is off.",
        "Turn both on, or cdi.nriPluginEnabled off.",
        "the NRI Plugin cannot be enabled when CDI is disabled",
    ),
    Cause(
        "reconcile-failed",
        r"runtime not recognized: (?!cri-o)(?P<name>[\w:/.-]+)",
        "The operator does not support the container runtime {name}.",
        "Use containerd or CRI-O on the GPU nodes.",
        "runtime not recognized: podman://5.0",
    ),
    Cause(
        "reconcile-failed",
        r"runtime not recognized: cri-o",
        "The operator does not recognise CRI-O, which is a fault of release 1.9.0, and sets its operands up for "
        "containerd.",
        "Upgrade the operator to 1.9.1 or later.",
        "runtime not recognized: cri-o://1.21.4",
    ),
    Cause(
        "reconcile-failed",
        r"(?P<kind>DaemonSet|Deployment|RuntimeClass"
        r"|Service)[\w.]* \W{1,3}(?P<name>[\w.-]+)\W{1,3} is invalid: .*field is immutable",
        "The {kind} {name} exists with a selector or field that cannot be changed, as when an earlier release made it.",
        "Delete that {kind}, so that it is made again.",
        'DaemonSet.apps "nvidia-dcgm" is invalid: spec.selector: Invalid value: field is immutable',
    ),
    Cause(
        "reconcile-failed",
        r"nvidia-(gpu-)?driver(?!-daemonset\W+ )[\w.-]*\W+ is invalid: "
        r"\[?(metadata\.(name|labels)|spec\.selector\S*): Invalid value",
        "The operator builds the driver DaemonSet's name and labels from the node's kernel or OS version (the kernel "
        "is {kernel}), and this one makes them invalid or too long.",
        "Upgrade the GPU Operator, whose later releases sanitise the name, or turn driver.usePrecompiled off.",
        'DaemonSet.apps "nvidia-driver-daemonset-5.14..64k" is invalid: metadata.name: Invalid value',
    ),
    Cause(
        "reconcile-failed",
        r"multiple default NVIDIADrivers",
        "Several NVIDIADrivers have spec.default set.",
        "Keep it on one.",
        "multiple default NVIDIADrivers found",
    ),
    Cause(
        "reconcile-failed",
        r"Couldn't find ServiceMonitor",
        "The exporter's ServiceMonitor is on, and the cluster has no such CRD, so the operator stops before its later "
        "operands.",
        "Install the Prometheus operator, or turn dcgmExporter.serviceMonitor off.",
        "error: Couldn't find ServiceMonitor CRD",
        GENERIC,
        also="error",
    ),
    Cause(
        "reconcile-failed",
        r"different OS versions found for the same kernel",
        "GPU nodes with one kernel have different OS versions, which precompiled drivers cannot serve.",
        "Bring them to one version.",
        "different OS versions found for the same kernel version 5.15, unsupported configuration",
    ),
    Cause(
        "operator-crash",
        r"nil pointer dereference.*?(?:\n.*?){0,12}?gpu-operator/[\w/]+\.(?:\(\S+\)\.)?(?i:transform"
        r"|apply)?(?P<setting>[A-Z]\w+)",
        "The operator panics in its code for {setting}. Most likely that part of the ClusterPolicy is on, and lacks "
        "fields that this release needs, as when a chart has dropped its defaults or the CRD is older.",
        "Turn that part off or fill it in, and apply this release's CRD.",
        "panic: invalid memory address or nil pointer dereference\n"
        "github.com/NVIDIA/gpu-operator/controllers.TransformDriver(0x0)",
    ),
    Cause(
        "reconcile-failed",
        r"(?P<kind>DaemonSet|Deployment|Pod)[\w.]* \W{1,3}(?P<name>[\w.-]+)\W{1,3} is invalid: "
        r"\[?(?P<why>[\w.\[\]-]+: [^:\n]+(: [^\s:]+(: [^,\n\]]+)?)?)",
        "The API server refuses the {kind} {name} that is built from the settings: {why}.",
        "Correct the setting that ends up in that field.",
        'DaemonSet.apps "nvidia-dcgm" is invalid: spec.template.spec.tolerations[0].operator: Invalid value',
        GENERIC,
    ),
    Cause(
        "reconcile-failed",
        r"imagestreams\S* \W{1,3}driver-toolkit\W{1,3} not found",
        "The ImageStream openshift/driver-toolkit is missing, so the operator has no image to build the driver in.",
        "Check the cluster version operator, which creates it from the release payload, or use a precompiled driver.",
        'imagestreams.image.openshift.io "driver-toolkit" not found',
        against={"part": "Operator"},
    ),
    Cause(
        "reconcile-failed",
        r"\.env: duplicate entries for key \[name=\W{1,3}(?P<name>\w+)",
        "The variable {name} is set twice in an operand's environment.",
        "Keep one entry of it in that operand's env.",
        'containers[name="a"].env: duplicate entries for key [name="HTTP_PROXY"]',
    ),
    Cause(
        "gpu-cluster-conflict",
        r"conflicting GPUCluster resource \W{1,3}(?P<name>[\w.-]+)",
        "A ClusterPolicy cannot exist beside the GPUCluster {name}.",
        "Delete one of the two.",
        'conflicting GPUCluster resource "gpus" detected',
    ),
)
