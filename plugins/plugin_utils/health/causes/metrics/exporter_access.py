"""What the metrics exporter needs of the API server, the kubelet and its own container's rights."""

from ..phrases import IN_EXPORTER
from ..row import DECISIVE, GENERIC, VAGUE, Cause, printed_by

_KILLED = {**IN_EXPORTER, "exit": "^(137|143|0|2)$"}
_PROBED = {**IN_EXPORTER, "exit": "^(137|143|0|2|)$"}  # killed, or only kept from being ready
_NO_PODS = r"cannot (list|watch|get) resource \W{1,3}pods\W"
_GRANT = (
    "Bind its service account to a ClusterRole that may get, list and watch pods. With the GPU Operator, use "
    "dcgmExporter.enablePodLabels or enablePodUID where the release has them, since a variable alone grants nothing."
)

ROWS = printed_by(
    "NVIDIA/dcgm-exporter",
    Cause(
        "exporter-incompatible",
        r"Error getting device cpu affinity: open /sys/bus/pci/devices/\S+ no such file",
        "The exporter reads a remote host engine, and looks that engine's GPUs up in its own node's /sys, which does "
        "not have them.",
        "Run the exporter on the machine that has the GPUs, and scrape it there.",
        "connect to remote hostengine at gpu-host:5555\n"
        "Error getting device cpu affinity: open /sys/bus/pci/devices/0000:8b:00.0/local_cpulist: no such file",
        also=r"connect to remote hostengine at (?!localhost|127\.)",
    ),
    Cause(
        "rbac-denied",
        _NO_PODS,
        "RBAC does not let the exporter watch pods, so its metrics cannot have pods' labels or UIDs.",
        f"That is harmless unless you want those. {_GRANT}",
        'pods is forbidden: User "system:serviceaccount:a:b" cannot list resource "pods" in API group ""',
        given=IN_EXPORTER,
    ),
    Cause(
        "rbac-denied",
        _NO_PODS,
        "The exporter is set to add pods' labels or UIDs to its metrics, and RBAC does not let it watch pods.",
        _GRANT,
        'pods is forbidden: User "system:serviceaccount:a:b" cannot list resource "pods" in API group ""',
        given={**IN_EXPORTER, "pod_metadata": "yes"},
        lasting=True,
    ),
    Cause(
        "rbac-denied",
        r"Failed to get in-cluster config, pod labels will not be available",
        "The exporter is set to add pods' labels or UIDs to its metrics, and has no service account token to read "
        "them with.",
        f"Set automountServiceAccountToken to true. {_GRANT}",
        "Failed to get in-cluster config, pod labels will not be available",
        DECISIVE,
        given={**IN_EXPORTER, "pod_metadata": "yes"},
        lasting=True,
    ),
    Cause(
        "rbac-denied",
        r"cannot (list|watch) resource \W{1,3}resourceslices\W",
        "RBAC does not let the exporter watch ResourceSlices, which it needs to tell which pod holds a GPU by a claim.",
        "Let its service account get, list and watch resourceslices in resource.k8s.io, and pods.",
        'resourceslices.resource.k8s.io is forbidden: User "a" cannot list resource "resourceslices" in API group',
        given=IN_EXPORTER,
        lasting=True,
    ),
    Cause(
        "rbac-denied",
        r"cannot get resource \W{1,3}configmaps\W",
        "The exporter is told to read its metrics from a ConfigMap through the API, and RBAC does not let it get "
        "configmaps: its role lacks that rule, or is not bound to it.",
        "Give its service account such a Role in the ConfigMap's namespace. The GPU Operator does so in its own "
        "namespace from 24.3: upgrade an older one, or mount the metrics through dcgmExporter.config.name.",
        'configmaps "metrics" is forbidden: User "a" cannot get resource "configmaps" in API group ""',
        given=IN_EXPORTER,
    ),
    Cause(
        "host-path-unusable",
        r"pod-resources/kubelet\.sock.*permission denied",
        "The exporter may not open the kubelet's pod-resources socket, which is root's, so metrics lack their pods.",
        "Run it as root, and under SELinux as a privileged container.",
        "dial unix /var/lib/kubelet/pod-resources/kubelet.sock: connect: permission denied",
        DECISIVE,
        given=IN_EXPORTER,
        lasting=True,
    ),
    Cause(
        "gpu-access-denied",
        r"/usr/bin/dcgm-exporter\W{1,3}operation not permitted",
        "Most likely the exporter's program is marked as needing the capability SYS_ADMIN, and the kernel refuses to "
        "start it in a container that lacks it.",
        "Add SYS_ADMIN to the container's capabilities.",
        "exec /usr/bin/dcgm-exporter: operation not permitted",
        given=IN_EXPORTER,
    ),
    Cause(
        "probe-failing",
        r"(Liveness|Readiness) probe failed: HTTP probe failed with statuscode: 401",
        "The exporter fails its probes, because its web configuration asks for a password that they do not give.",
        "Use tcpSocket probes, as the exporter's chart does when basicAuth.users is set.",
        "Liveness probe failed: HTTP probe failed with statuscode: 401",
        GENERIC,
        given=_PROBED,
    ),
    Cause(
        "probe-failing",
        r"(Liveness|Readiness) probe failed: HTTP probe failed with statuscode: 400",
        "The exporter fails its probes, most likely because it serves TLS and they speak plain HTTP.",
        "Set the probes' scheme to HTTPS, as the exporter's chart does when tlsServerConfig.enabled is set.",
        "Liveness probe failed: HTTP probe failed with statuscode: 400",
        GENERIC,
        given=_PROBED,
    ),
    Cause(
        "probe-failing",
        r"Liveness probe failed: .*:(?P<port>\d+)/health.*connection refused",
        "The kubelet kills the exporter, which does not listen on port {port} in time. It listens only once DCGM has "
        "started, which is slow with many GPUs or a low CPU limit.",
        "Raise the probe's initialDelaySeconds and the CPU limit. If DCGM_EXPORTER_LISTEN has another port or a "
        "loopback address, correct that.",
        'Liveness probe failed: Get "http://10.0.0.1:9400/health": dial tcp 10.0.0.1:9400: connect: connection refused',
        VAGUE,
        given=_KILLED,
    ),
    Cause(
        "exporter-config-invalid",
        r"crypto/bcrypt: ",
        "A password under basic_auth_users in the exporter's web configuration is no bcrypt hash.",
        "Put the hash there in place of the password, as `htpasswd -nB` prints it.",
        "crypto/bcrypt: hashedSecret too short to be a bcrypted password",
        given=IN_EXPORTER,
    ),
    Cause(
        "exporter-config-invalid",
        r"No valid regex patterns for pod label filtering",
        "No pattern of the exporter's allowlist for pod labels compiles, so every label of every pod goes into its "
        "metrics.",
        "Correct the patterns. They are Go's regular expressions, so a wildcard is .* and not *.",
        "No valid regex patterns for pod label filtering, all labels will be included",
        GENERIC,
        given=IN_EXPORTER,
    ),
    Cause(
        "exporter-config-invalid",
        r"invalid dcgm-log-level parameter value",
        "The exporter does not know the level for DCGM's log.",
        "Give it in capitals, such as DEBUG, INFO or ERROR.",
        "invalid dcgm-log-level parameter value: debug",
        given=IN_EXPORTER,
    ),
    Cause(
        "probe-failing",
        r"Readiness probe failed: HTTP probe failed with statuscode: 503",
        "The exporter's /health answers 503, as it does before 4.0 while it has no metrics: DCGM gives none of the "
        "fields in its metrics file for this GPU (a {product}), or does not answer.",
        "List fields that `dcgmi dmon` shows on the node, and check that nvidia-smi works in the container.",
        "Readiness probe failed: HTTP probe failed with statuscode: 503",
        VAGUE,
        given={**IN_EXPORTER, "exit": "^$"},
    ),
    Cause(
        "exporter-config-invalid",
        r"(DCGM|ExporterCounter) field\W{1,3}(\ufeff|ufeff)",
        "The exporter's metrics file starts with a byte order mark, which becomes part of its first field's name.",
        "Save the file as UTF-8 without that mark.",
        "unknown ExporterCounter field '\\ufeffDCGM_FI_DEV_SM_CLOCK'",
        DECISIVE,
        given=IN_EXPORTER,
    ),
    Cause(
        "host-path-unusable",
        r"Unable to access HPC job mapping file directory",
        "The exporter's folder of HPC job mappings is not in its container, so metrics lack their jobs.",
        "Mount the folder that DCGM_HPC_JOB_MAPPING_DIR names, or unset that variable.",
        "Unable to access HPC job mapping file directory '/a' - directory not found. Ignoring.",
        GENERIC,
        given=IN_EXPORTER,
    ),
)
