"""Settings that the GPU Operator refuses or that do not fit the cluster, and installations in which it cannot run."""

from ..row import DECISIVE, GENERIC, VAGUE, Cause, printed_by
from ..runtimes.runtime_handler import NO_HANDLER, OWN_PATHS

_NO_SOCKET = rf"{NO_HANDLER}|unable to dial: dial unix \S*containerd\.sock"
_NO_HANDLER_SAMPLE = 'no runtime for "nvidia" is configured'

ROWS = printed_by(
    "NVIDIA/gpu-operator",
    Cause(
        "reconcile-failed",
        r"failed to parse driver image path",
        "A repository, image and version, with the node's OS added, do not make a valid image name: one of them most "
        "likely has a space, a capital letter, a URL's scheme or a tag of its own.",
        "Give the three apart, as in nvcr.io/nvidia, driver and 580.82.07. Those of gds and gdrcopy count too.",
        "failed to get driver image path: failed to parse driver image path: invalid reference",
    ),
    Cause(
        "reconcile-failed",
        r"no ClusterPolicy object found in the cluster",
        "The operator has found no ClusterPolicy, and an NVIDIADriver does nothing without one.",
        "Create a ClusterPolicy with driver.useNvidiaDriverCRD set to true.",
        "no ClusterPolicy object found in the cluster",
    ),
    Cause(
        "reconcile-failed",
        r"image digest is not supported when precompiled|unable to resolve driver image path for pre-compiled",
        "A precompiled driver's tag is built from its branch and each node's kernel, so a digest or the default "
        "image will not do.",
        "Set the driver's repository and image, and its version to a branch such as 580.",
        "specifying image digest is not supported when precompiled is enabled",
    ),
    Cause(
        "reconcile-failed",
        r"default NVIDIADriver \S+ cannot use nodeSelector|nodeSelector cannot use reserved label",
        "The NVIDIADriver's nodeSelector is not allowed: the default one may have none, and no other may select the "
        "operator's own owner label.",
        "Remove spec.default or the selector, or select a label of your own.",
        'default NVIDIADriver "default" cannot use nodeSelector',
    ),
    Cause(
        "reconcile-failed",
        r"DeviceClass API is not served by the cluster",
        "A GPUCluster needs Dynamic Resource Allocation, which this cluster does not serve.",
        "Turn DRA on in the API server and the kubelets, or use a ClusterPolicy.",
        "the resource.k8s.io DeviceClass API is not served by the cluster",
    ),
    Cause(
        "reconcile-failed",
        r"(?P<kind>ClusterPolicy|NVIDIADriver)\.nvidia\.com \S+ is invalid: \[?(?P<field>spec[\w.\[\]]*): "
        r"(?P<why>Required value|Unsupported value|Invalid value)",
        "The {kind} does not fit the installed CRD at {field} ({why}), so the operator cannot write to it. `helm "
        "upgrade` leaves the earlier release's CRDs in place.",
        "Apply the running release's CRDs, or upgrade with operator.upgradeCRD=true. Then correct that field.",
        'ClusterPolicy.nvidia.com "cluster-policy" is invalid: spec.validator: Required value',
    ),
    Cause(
        "operator-crash",
        r"OPERATOR_NAMESPACE environment variable not set",
        "The operator's Deployment lacks OPERATOR_NAMESPACE, so its manifest is not of its image's release.",
        "Upgrade the whole chart or bundle, and not the image alone.",
        "OPERATOR_NAMESPACE environment variable not set, cannot proceed",
    ),
    Cause(
        "host-path-unusable",
        r"/host-etc/os-release\W+ ?(no such file|permission denied|is a directory)",
        "The operator reads /etc/os-release of its own node, which that node lacks or does not let it read.",
        "Run the operator on a node with the GPU nodes' OS, or upgrade to a release that reads NFD's labels instead.",
        "open /host-etc/os-release: permission denied",
        DECISIVE,
    ),
    Cause(
        "operator-crash",
        r"failed to wait for [\w-]+ caches to sync.*?(?:for Kind \*?(?:\w+\.)?(?P<kind>\w+)|$)",
        "The controller exits because it cannot list a kind that it watches ({kind}). Most likely the CRD or the right "
        "to list it is missing, as after an upgrade of the image alone.",
        "Apply this release's CRDs and RBAC: `helm upgrade` updates no CRD. If they are current, check that the API "
        "server answers it in time.",
        "failed to wait for nvidia-driver-controller caches to sync: timed out for Kind *v1alpha1.NVIDIADriver",
        VAGUE,
        given={"part": "GPU Operator"},
    ),
    Cause(
        "crd-missing",
        r"no matches for kind \W{1,3}(?P<kind>ServiceMonitor|PrometheusRule|PodMonitor)",
        "The controller creates a {kind}, and the Prometheus operator's CRDs are not installed.",
        "Install those CRDs, or turn the ServiceMonitor off.",
        'no matches for kind "ServiceMonitor" in version "monitoring.coreos.com/v1"',
        DECISIVE,
        given={"part": "Operator|controller"},
    ),
    Cause(
        "runtime-not-configured",
        _NO_SOCKET,
        "toolkit.env names {toolkit_config}, which is another distribution's file. This node is not of that "
        "distribution (its kubelet is {kubelet}), so its containerd never gets NVIDIA's runtime.",
        "Remove CONTAINERD_CONFIG and CONTAINERD_SOCKET from toolkit.env, or set them to this node's paths.",
        _NO_HANDLER_SAMPLE,
        DECISIVE,
        given={"toolkit_config": "/rancher/|/microk8s/|/k0s/", "kubelet": "v1", "distribution": "^$"},
    ),
    Cause(
        "runtime-not-configured",
        NO_HANDLER,
        "toolkit.env names k3s's file, {toolkit_config}, and the node runs RKE2, which shares only k3s's socket.",
        OWN_PATHS,
        _NO_HANDLER_SAMPLE,
        DECISIVE,
        given={"toolkit_config": "/rancher/k3s/", "distribution": "RKE2", "operator_toolkit": "on"},
    ),
    Cause(
        "runtime-not-configured",
        _NO_SOCKET,
        "The node runs {runtime}, and other GPU nodes run containerd. The operator sets the toolkit up for one "
        "runtime, which is containerd if any node has it.",
        "Run one runtime on all GPU nodes. Or install the toolkit on this host, and label it "
        "nvidia.com/gpu.deploy.container-toolkit=false.",
        _NO_HANDLER_SAMPLE,
        DECISIVE,
        given={"runtime": "cri-o|docker", "any_containerd": "yes", "operator_toolkit": "on"},
    ),
    Cause(
        "api-server-unreachable",
        r":6?443\b.*(connection refused|connection reset|i/o timeout|EOF)|connection to the server \S+ was refused",
        "The init container {container} needs the API server, and the pod's traffic goes to the injected "
        "{late_proxy}, which starts only after the init containers.",
        "Turn the mesh's injection off for the namespace {namespace}, and delete its pods.",
        'Get "https://10.96.0.1:443/api": dial tcp 10.96.0.1:443: connect: connection refused',
        given={"late_proxy": "proxy", "container": "validation|k8s-driver-manager|-init$"},
    ),
    Cause(
        "driver-host-missing",
        r"failed to validate the driver|failed to run command 'nvidia-smi'",
        "Bottlerocket's NVIDIA variant brings its own driver, toolkit and device plugin, and keeps the driver where "
        "the validator does not look.",
        "Label these nodes nvidia.com/gpu.deploy.operands=false and use the built-in plugin, or use another OS.",
        "failed to validate the driver",
        given={"os": "Bottlerocket.*nvidia", "operator_driver": "off", "settled": "yes"},
    ),
    Cause(
        "driver-host-missing",
        r"failed to validate the driver|failed to run command 'nvidia-smi'",
        "The ClusterPolicy has driver.enabled false, and the node runs Red Hat's CoreOS, which has no NVIDIA driver "
        "unless a layered image or the Kernel Module Management operator adds one.",
        "Set driver.enabled to true, or repair what was meant to install the driver.",
        "failed to validate the driver",
        GENERIC,
        given={"os": "CoreOS", "operator_driver": "off", "settled": "yes"},
    ),
    Cause(
        "driver-toolkit-missing",
        r"Unable to find a match: kernel-|Could not resolve Linux kernel version",
        "The ClusterPolicy has operator.use_ocp_driver_toolkit false, so the driver is built from Red Hat's "
        "repositories, which need an entitlement.",
        "Set it to true.",
        "Error: Unable to find a match: kernel-headers-5.14.0",
        DECISIVE,
        given={"driver_toolkit": "off", "distribution": "OpenShift"},
    ),
    Cause(
        "cuda-out-of-memory",
        r"Failed to allocate device vector \w \(error code out of memory",
        "The validator's test needs only a little GPU memory, and finds none: it runs on the first GPU whoever holds "
        "it, and most likely a workload has filled that one.",
        "Set WITH_WORKLOAD to false in validator.cuda.env, or stop that workload until the test has passed.",
        "Failed to allocate device vector A (error code out of memory)!",
        given={"part": "validator"},
    ),
    Cause(
        "vm-gpu-unavailable",
        r"vfio-manage\S*: line \d+: echo: write error: Invalid argument",
        "The kernel refuses to bind the GPU to vfio-pci, most likely because the IOMMU is off.",
        "Turn VT-d or AMD-Vi on in the firmware, and boot with intel_iommu=on or amd_iommu=on.",
        "/bin/vfio-manage.sh: line 101: echo: write error: Invalid argument",
    ),
    Cause(
        "vm-gpu-unavailable",
        r"device not bound to 'vfio-pci'",
        "The ClusterPolicy has vfioManager.enabled false, and nothing on the host has bound the GPU to vfio-pci.",
        "Turn it on, or bind the GPUs at boot with vfio-pci.ids.",
        "device not bound to 'vfio-pci'; device: 0000:3b:00.0 driver: ''",
        DECISIVE,
        given={"vfio_manager": "off"},
    ),
    Cause(
        "image-incompatible",
        r"/opt/gpu-operator/(?P<file>[\w.-]+\.yaml)\W+ ?(does not exist|no such file)"
        r"|(?P<file2>manage-crds)\W+ ?(stat \S+ )?no such file",
        "The chart's hook needs {file}, which the operator's image lacks ({image}), so the image is of another "
        "release than the chart.",
        "Remove operator.version from the values, where `helm upgrade --reuse-values` keeps it, and upgrade again.",
        'error: the path "/opt/gpu-operator/nvidia.com_nvidiadrivers.yaml" does not exist',
        DECISIVE,
    ),
    Cause(
        "driver-selector-conflict",
        r"multiple NVIDIADrivers match the same node (?P<node>[\w.-]+): \[(?P<names>[\w. -]+)\]",
        "Several NVIDIADrivers select the node {node} ({names}), so the operator gives it to none.",
        "Make their nodeSelectors disjoint.",
        "multiple NVIDIADrivers match the same node gpu-0: [gold silver]",
    ),
    Cause(
        "reconcile-failed",
        r"is already owned by another (?P<kind>ClusterPolicy|NVIDIADriver) controller (?P<name>[\w.-]+)",
        "An operand's object still belongs to the {kind} {name}, as after an earlier installation.",
        "Delete that {kind}, or the object if it has gone, so that the operator makes it again.",
        "Object gpu-operator/nvidia-driver is already owned by another ClusterPolicy controller old",
    ),
    Cause(
        "driver-toolkit-missing",
        r"driver-toolkit imagestream is broken|DriverToolkit image tag missing",
        "The ImageStream openshift/driver-toolkit has no tag for the node's RHCOS build, so the operator falls back "
        "to a build that needs an entitlement.",
        "Let a cluster upgrade finish, or repair the ImageStream's import; it comes from the release payload.",
        "WARNING: DriverToolkit image tag missing. Version-specific fallback mode enabled.",
        GENERIC,
    ),
    Cause(
        "vm-gpu-unavailable",
        r"error validating vGPU devices: no vGPU devices found",
        "The node is set to vm-vgpu, and no vGPU has been created: the vGPU Device Manager is off, or has not applied "
        "a layout that fits this GPU.",
        "Turn vgpuDeviceManager on, and label the node nvidia.com/vgpu.config with one of its GPU's types.",
        "error validating vGPU devices: no vGPU devices found",
        GENERIC,
    ),
    Cause(
        "operand-paused",
        r"GPU resources are not (yet )?discovered by the node",
        "The validator waits for the node to offer GPUs, and the device plugin is kept off it by the label "
        "nvidia.com/gpu.deploy.device-plugin, which is at {plugin_label}.",
        "Unless that change is still under way, set the label back to true.",
        "GPU resources are not discovered by the node",
        given={"plugin_label": "paused", "settled": "yes"},
        against={"changing": "yes"},
    ),
)
