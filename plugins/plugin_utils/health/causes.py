"""Known causes, matched against the text of a log, an event or a condition. The first row that matches wins."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..model.findings import Finding, Patience, Severity
from ..model.text import uncoloured

_LONGEST_QUOTE = 400
_STAMP = re.compile(r"^(\[pod/\S+\] )?(\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-][\d:]+) )?")
_ALARMS = (r"\b(fatal|panic)\b", r"\berr(or)?\b|^E\d{4} ", r"fail|cannot|could not|unable|denied|refused")
_RETRY = "Then delete the pod, so that it tries again at once."


@dataclass(frozen=True)
class Cause:
    id: str
    pattern: str
    message: str
    next_step: str
    patience: Patience = "long"  # how long a pod must keep failing this way to end a wait
    severity: Severity = "error"

    def finding(self, subject: str, said: str, **more: Any) -> Finding:
        return Finding(self.id, self.severity, subject, self.message, self.next_step, said, **more)


DRIVER = (
    Cause(
        "driver-secure-boot",
        r"Key was rejected by service|not signed by a key that is trusted|unsigned module is rejected",
        "Secure Boot rejects the driver's unsigned kernel module.",
        f"Turn Secure Boot off, or use a signed, precompiled driver. {_RETRY}",
        patience="short",
    ),
    Cause(
        "driver-nouveau",
        r"nouveau.*(was loaded|obtained ownership|currently in use)|(failed to|could not) unload nouveau",
        "The nouveau driver holds the GPU, so NVIDIA's cannot load.",
        "Blacklist nouveau (on OpenShift, with a MachineConfig) and reboot the node.",
        patience="short",
    ),
    Cause(
        "driver-in-use",
        r"(could not|unable to|failed to) unload (the )?(NVIDIA )?driver|Module nvidia\w* is in use",
        "The old driver cannot be unloaded, because something still uses it.",
        "Stop the GPU pods there (or set gpuready_disruption: drain) and any GPU process on the host, or reboot the "
        "node.",
    ),
    Cause(
        "driver-kernel-headers",
        r"Could not resolve Linux kernel version",
        "The package repositories have no headers for the node's kernel.",
        "Update the node's kernel, or give the driver a repository that has them in driver.repoConfig.",
        patience="medium",
    ),
    Cause(
        "driver-entitlement",
        r"entitlement may be improperly deployed",
        "The driver is being built from RHEL's repositories, to which the node is not entitled.",
        "Build with the Driver Toolkit: check the ImageStream openshift/driver-toolkit.",
        patience="medium",
    ),
    Cause(
        "driver-no-network",
        r"Temporary failure (resolving|in name resolution)|Could not resolve host|Failed to (fetch|download metadata)",
        "The driver container cannot reach its package repositories.",
        "Check DNS, egress and the proxy, or point driver.repoConfig at a mirror.",
    ),
    Cause(
        "driver-build-failed",
        r"\.[ch]:\d+:\d+: (fatal )?error:|^make(\[\d+\])?: \*\*\* .*Error \d",
        "The driver does not compile against the node's kernel.",
        "Set gpuready_driver.version to a release that supports this kernel.",
        patience="short",
    ),
    Cause(
        "driver-load-failed",
        r"Unable to load the kernel module|could not insert 'nvidia",
        "The kernel refuses the driver's module.",
        "Look for NVRM in the node's dmesg: it says whether the GPU, the module's type or another driver is at fault. "
        "A V100 or older GPU needs GPU Operator 26.3.3 or earlier, and driver 580 or earlier.",
        patience="medium",
    ),
)
# In any container of the GPU stack, or one that was given a GPU.
RUNTIME = (
    Cause(
        "gpu-xid",
        r"XidCriticalError: Xid=\d+.*unhealthy|GPU has fallen off the bus",
        "A GPU has failed with an Xid error, and is no longer allocatable.",
        "Look the number up in NVIDIA's Xid catalogue. Drain and reboot the node; if the error returns, replace it.",
    ),
    Cause(
        "gpu-inforom-corrupt",
        r"infoROM is corrupted",
        "A GPU's infoROM is corrupt, so nvidia-smi fails the driver's validation.",
        "Replace the GPU, or in a cloud the machine.",
        patience="medium",
    ),
    Cause(
        "fabric-manager-down",
        r"system not yet initialized",
        "CUDA cannot start, because the NVSwitch fabric is not up.",
        "Read /var/log/fabricmanager.log in the driver container. With a host driver, install nvidia-fabricmanager.",
    ),
    Cause(
        "runtime-not-configured",
        r'no runtime for \\?"nvidia|failed to find runtime handler nvidia',
        "The container runtime has no handler called nvidia.",
        "Read the container toolkit's log, and check that it edits the configuration file that the runtime uses.",
    ),
    Cause(
        "runtime-hook-failed",
        r"error executing hook \S*nvidia-container-runtime-hook\S* \(exit code: \d+\)\W*$",
        "NVIDIA's container hook fails without a reason, as it does with the crun of OpenShift 4.18.22 and 4.18.23.",
        "On those versions, update to 4.18.24 or later. On others, read the container toolkit's log.",
    ),
    Cause(
        "driver-unresponsive",
        r"driver rpc error: timed out",
        "The driver does not answer when a container starts.",
        "Look for Xid in the node's dmesg, and reboot the node.",
    ),
    Cause(
        "cdi-unresolvable",
        r"unresolvable CDI devices",
        "The container runtime has no CDI specification for the GPUs.",
        "Check that the toolkit pod has written one to /var/run/cdi, and that the runtime has CDI enabled.",
    ),
    Cause(
        "dev-char-symlinks",
        r"error creating symlink creator|Failed to create symlinks under /dev/char",
        "The validator cannot make the links under /dev/char.",
        "Check that the nvidia module is loaded; or set DISABLE_DEV_CHAR_SYMLINK_CREATION in validator.driver.env.",
    ),
    Cause(
        "gpu-access-lost",
        r"Failed to initialize NVML: Unknown Error",
        "The container lost its GPUs when systemd reloaded its cgroups.",
        "Delete the pod. Enable CDI in the ClusterPolicy so that it does not happen again.",
    ),
    Cause(
        "nvml-unavailable",
        r"failed to initialize NVML|could not load NVML|Incompatible (strategy|platform) detected",
        "The container cannot load NVIDIA's management library.",
        f"Check that the driver is up and that the pod runs under the nvidia runtime. {_RETRY}",
    ),
)
STACK = (
    Cause(
        "mig-strategy-mismatch",
        r"same migEnabled value|more than one MIG device type",
        "The MIG strategy is single, and the node's GPUs do not all have the same MIG profile.",
        "Give every GPU of the node one and the same profile, or set gpuready_mig_strategy to mixed.",
        patience="medium",
    ),
    Cause(
        "mps-with-mig",
        r"mixed is not supported with MPS|MPS is not supported for MIG",
        "MPS cannot be used on MIG devices, or under the mixed strategy.",
        "Share these GPUs by time-slicing, or turn MIG off and use the single strategy.",
        patience="medium",
    ),
    Cause(
        "mps-too-many-replicas",
        r"maximum allowed replicas exceeded",
        "The sharing configuration asks for more MPS clients than the GPU allows.",
        "Use at most 48 replicas, or 16 before Volta.",
        patience="medium",
    ),
    Cause(
        "sharing-config-missing",
        r"specified config \S+ does not exist",
        "The node asks for a device plugin configuration that the ConfigMap does not have.",
        "Correct the node's nvidia.com/device-plugin.config label, or add that key to the ConfigMap.",
    ),
    Cause(
        "sharing-config-invalid",
        r"unable to parse config file",
        "The device plugin cannot read its configuration.",
        f"Fix the ConfigMap as the evidence says. {_RETRY}",
        patience="medium",
    ),
    Cause(
        "plugin-socket-in-use",
        r"Socket \S+ is already in use",
        "Two device plugins on one node contend for the same resource.",
        "Make the node selectors of the GpuDevicePlugins disjoint, or remove the second plugin.",
    ),
    Cause(
        "dcgm-unreachable",
        r"(error|unable|failed).{0,20}connect\w* to (nv-|remote )hostengine|Host engine connection invalid",
        "The metrics exporter cannot reach DCGM. GPUs work, and their metrics are missing.",
        "Allow port 5555 to the nvidia-dcgm pods in NetworkPolicies and firewalls.",
    ),
    Cause(
        "nfd-image-mismatch",
        r"flag provided but not defined",
        "The container's image is of another release than the operator that starts it.",
        "Remove the pinned image, which for NFD is spec.operand.image.",
        patience="medium",
    ),
)
WORKLOAD = (
    Cause(
        "pod-shared-request",
        r"maximum request size for shared resources",
        "The pod asks for more than one share of a GPU, which the sharing configuration forbids.",
        "Request 1: more shares do not give more compute.",
    ),
)
# Why a controller cannot create its pods.
CREATION = (
    Cause(
        "priority-quota-missing",
        r"insufficient quota to match these scopes",
        "The namespace has no ResourceQuota for the system-critical priority classes, so no pod is admitted.",
        "Create a ResourceQuota there whose scopeSelector has system-node-critical and system-cluster-critical.",
    ),
    Cause(
        "quota-exceeded",
        r"exceeded quota",
        "The namespace's quota has no room for the controller's pods, so they are never created.",
        "Wait for the team's other pods, ask for less, or raise the quota.",
        severity="warning",
    ),
    Cause(
        "pod-security-refused",
        r"violates PodSecurity|unable to validate against any security context constraint",
        "The namespace's security policy refuses the controller's pods.",
        "For the GPU stack, label the namespace pod-security.kubernetes.io/enforce=privileged, or restore its SCC.",
    ),
    Cause(
        "webhook-unreachable",
        r"failed calling webhook",
        "An admission webhook does not answer, so the controller's pods are never created.",
        "Get the webhook's own pod running; if its owner was uninstalled, delete the webhook configuration.",
    ),
    Cause(
        "pods-not-created",
        r"",
        "The API server refuses the controller's pods.",
        "Fix the cause that the API server gives.",
    ),
)


def lines_of(text: str) -> list[str]:
    """Return the lines of a log, without the colours, timestamps and prefixes that log collectors add."""
    return [line for each in uncoloured(text).splitlines() if (line := _STAMP.sub("", each).strip())]


def quote(line: str, at: int = 0) -> str:
    """Return the line, shortened to the part around `at` if it is long."""
    start = max(0, min(at - _LONGEST_QUOTE // 4, len(line) - _LONGEST_QUOTE))
    end = start + _LONGEST_QUOTE
    return ("…" if start > 0 else "") + line[start:end] + ("…" if len(line) > end else "")


def recognised(text: str, causes: Iterable[Cause]) -> tuple[Cause, str] | None:
    """Return the first cause that matches the text, and the matching line."""
    lines = lines_of(text) or [""]
    for cause in causes:
        search = re.compile(cause.pattern, re.I).search
        for line in lines:
            if found := search(line):
                return cause, quote(line, found.start())
    return None


def explained(subject: str, said: str, causes: Sequence[Cause]) -> Finding:
    """Return the finding of the first cause that matches, or else of the last."""
    cause, line = recognised(said, causes) or (causes[-1], said)
    return cause.finding(subject, line)


def decisive_line(text: str) -> str:
    """Return the line to quote from a log with no known cause: the last of the most severe, or else the last."""
    lines = lines_of(text)[::-1]
    for alarm in _ALARMS:
        search = re.compile(alarm, re.I).search
        for line in lines:
            if found := search(line):
                return quote(line, found.start())
    return quote(lines[0]) if lines else ""
