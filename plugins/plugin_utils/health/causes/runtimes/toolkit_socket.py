"""The container toolkit cannot reach the container runtime, to make it reload."""

from ..row import DECISIVE, Cause, printed_by
from .runtime_handler import OWN_PATHS

NO_SOCKET = (
    r"unable to dial:? .*\.sock|unable to (signal|restart) (containerd|docker|crio)|Error signaling (containerd|docker)"
)

ROWS = printed_by(
    "NVIDIA/nvidia-container-toolkit",
    Cause(
        "toolkit-crash",
        NO_SOCKET,
        "The container toolkit cannot reach the container runtime ({runtime}): most likely its socket is not where "
        "the toolkit looks.",
        "Set CONTAINERD_SOCKET and CONTAINERD_CONFIG in toolkit.env to the runtime's real paths, as k3s, RKE2, "
        "MicroK8s and k0s need.",
        "error: unable to dial /runtime/sock-dir/containerd.sock",
        unless="Successfully signaled",
    ),
    Cause(
        "toolkit-crash",
        r"unable to dial:.*\.sock: connect: permission denied",
        "The container runtime's socket is there, and the toolkit (which runs as user {run_as}) may not use it.",
        "Let the toolkit's pod run privileged and as root. If it does, look for an SELinux or AppArmor denial in the "
        "node's audit log.",
        "unable to dial: dial unix /runtime/sock-dir/containerd.sock: connect: permission denied",
        DECISIVE,
        unless="Successfully signaled",
    ),
    Cause(
        "toolkit-crash",
        NO_SOCKET,
        "{distribution} keeps containerd's socket and configuration at other paths than the container toolkit uses.",
        OWN_PATHS,
        "unable to signal containerd: unable to dial: no such file",
        unless="Successfully signaled",
        given={"containerd_config": "/"},
    ),
    Cause(
        "toolkit-crash",
        r"(signal\w*|restart|setup' for) containerd",
        "The toolkit is set up for containerd, and this node runs {runtime}. The operator chooses one runtime for the "
        "whole cluster, and falls back to containerd if it recognises none.",
        "If all GPU nodes run the same runtime, upgrade the operator, and remove any RUNTIME from toolkit.env. "
        "Otherwise move them to one runtime, or label this node nvidia.com/gpu.deploy.container-toolkit=false and "
        "configure its runtime yourself.",
        "Error signaling containerd, attempt 5/6",
        DECISIVE,
        also="unable to|error",
        given={"runtime": "cri-o|docker", "exit": "[1-9]"},
    ),
    Cause(
        "toolkit-crash",
        r"(signal\w*|restart|setup' for) containerd",
        "GPU Operator 1.9.0 does not recognise the node's runtime, {runtime}, and falls back to containerd, so the "
        "toolkit is set up for a containerd that the node does not have.",
        "Upgrade the operator to 1.9.1 or later.",
        "Error signaling containerd, attempt 5/6",
        DECISIVE,
        also="unable to|error",
        given={"runtime": "cri-o", "exit": "[1-9]", "release": r"^1\.9\.0"},
    ),
    Cause(
        "toolkit-crash",
        r"(signal\w*|restart|setup' for) (docker|crio)",
        "The toolkit is set up for another container runtime than the node's, which is {runtime}.",
        "Give all GPU nodes the same runtime. In older operators, set operator.defaultRuntime.",
        "Error signaling docker, attempt 5/6",
        DECISIVE,
        also="unable to|error",
        given={"runtime": "containerd", "exit": "[1-9]"},
    ),
    Cause(
        "toolkit-crash",
        NO_SOCKET,
        "toolkit.env names the socket {toolkit_socket}, and {distribution}'s containerd listens on "
        "{containerd_socket}.",
        "Set CONTAINERD_SOCKET to {containerd_socket}, and CONTAINERD_CONFIG to {containerd_config}.",
        "unable to dial: dial unix /runtime/sock-dir/containerd.sock: no such file",
        unless="Successfully signaled",
        given={"socket_fit": "wrong", "containerd_config": "/"},
    ),
    Cause(
        "toolkit-crash",
        NO_SOCKET,
        "toolkit.env names {distribution}'s real socket, and the toolkit still cannot reach it: the operator has not "
        "mounted it, or containerd dies of the new configuration.",
        "Upgrade the GPU Operator, and set RUNTIME_CONFIG_SOURCE to file. containerd's log says whether it rejects "
        "the configuration.",
        "unable to dial: dial unix /runtime/sock-dir/containerd.sock: no such file",
        unless="Successfully signaled",
        given={"socket_fit": "right", "containerd_config": "/"},
    ),
    Cause(
        "toolkit-crash",
        r"unable to dial:.*\.sock: connect: connection refused",
        "containerd's socket is there and nothing listens: containerd did not come back with the configuration that "
        "the toolkit wrote, or the socket is left from another containerd than the kubelet's.",
        "Read `journalctl -u containerd`, and restore its configuration. Use a toolkit that knows this containerd "
        "({runtime}), and check CONTAINERD_SOCKET.",
        "unable to dial: dial unix /runtime/sock-dir/containerd.sock: connect: connection refused",
        unless="Successfully signaled",
        given={"containerd_config": "^$", "runtime": "containerd"},
    ),
    Cause(
        "toolkit-crash",
        NO_SOCKET,
        "The operator ignores the socket in toolkit.env, {toolkit_socket}: the toolkit's pod mounts {socket_mount} "
        "in its place, which is a fault of this release.",
        "Use another release of the operator, or set RUNTIME_SOCKET to the same path too.",
        "unable to dial: dial unix /runtime/sock-dir/containerd.sock: no such file",
        DECISIVE,
        unless=r"Successfully signaled",
        given={"socket_mount": "/"},
    ),
    Cause(
        "toolkit-crash",
        NO_SOCKET,
        "toolkit.env names the socket {toolkit_socket}, and the toolkit cannot reach it: the node's runtime listens "
        "elsewhere, or this release of the operator ignores that setting.",
        "Check that path on the node, and the containerd-socket volume of the toolkit's pod.",
        "unable to dial: dial unix /runtime/sock-dir/containerd.sock: no such file",
        unless=r"Successfully signaled",
        given={"toolkit_socket": "/"},
    ),
)
