"""Why the node's container runtime has no nvidia handler."""

from ..row import DECISIVE, GENERIC, Cause, printed_by

NO_HANDLER = (
    r"no runtime for \W*(?P<handler>nvidia[\w-]*)|failed to find runtime handler (?P<handler2>nvidia[\w-]*)"
    r"|Unknown runtime specified (?P<handler4>nvidia)|RuntimeHandler \W*(?P<handler3>nvidia[\w-]*)\W* not supported"
)
OWN_PATHS = "In toolkit.env, set CONTAINERD_CONFIG to {containerd_config} and CONTAINERD_SOCKET to {containerd_socket}."
_NO_HANDLER_SAMPLE = 'no runtime for "nvidia" is configured'

ROWS = printed_by(
    "containerd and CRI-O",
    Cause(
        "runtime-not-configured",
        NO_HANDLER,
        "The pod names the {handler} runtime and was put on a node with no GPU, which has no such runtime.",
        "Request a GPU or select the GPU nodes, in the pod or the RuntimeClass's scheduling. If it needs no GPU, "
        "remove runtimeClassName.",
        _NO_HANDLER_SAMPLE,
        DECISIVE,
        given={"node_gpus": "none", "gpus": "^none$"},
    ),
    Cause(
        "runtime-not-configured",
        r"(no runtime for|failed to find runtime handler) \W*(?P<handler>nvidia-(container-)?runtime)\b",
        "The pod's RuntimeClass has the handler {handler}, and the node has no runtime of that name. The toolkit "
        "calls its own nvidia.",
        "Create the RuntimeClass again with handler: nvidia, or with the name in the runtime's configuration.",
        'no runtime for "nvidia-container-runtime" is configured',
        DECISIVE,
    ),
    Cause(
        "runtime-not-configured",
        NO_HANDLER,
        "The node's container runtime has no handler called {handler}: the configuration file that it really loads "
        "has no such runtime.",
        "Read the container toolkit's log, and check that it edits the configuration file that the runtime uses. "
        "Without the operator, run `nvidia-ctk runtime configure` on the node, and restart the runtime.",
        'failed to get sandbox runtime: no runtime for "nvidia" is configured',
        GENERIC,
    ),
    Cause(
        "runtime-not-configured",
        NO_HANDLER,
        "{distribution} runs a containerd of its own, with its configuration and socket at other paths than the "
        "container toolkit's defaults, so that containerd has no {handler} runtime.",
        f"{OWN_PATHS} With a toolkit on the host, restart {{distribution}} so that it finds it.",
        'no runtime for "nvidia" is configured',
        given={"containerd_config": "/"},
    ),
    Cause(
        "runtime-not-configured",
        NO_HANDLER,
        "The ClusterPolicy has toolkit.enabled false, and the host's container runtime was never given the {handler} "
        "runtime.",
        "Set toolkit.enabled to true, or install the toolkit on the host, run `nvidia-ctk runtime configure` and "
        "restart the runtime.",
        'no runtime for "nvidia" is configured',
        given={"operator_toolkit": "off"},
    ),
    Cause(
        "runtime-not-configured",
        NO_HANDLER,
        "Talos has no {handler} runtime until its NVIDIA system extensions are installed, and the container toolkit "
        "cannot add one to its read-only system.",
        "Install an image with the nvidia-container-toolkit and kernel module extensions, of one driver version, and "
        "set toolkit.enabled and driver.enabled to false.",
        _NO_HANDLER_SAMPLE,
        DECISIVE,
        given={"os": "Talos"},
    ),
    Cause(
        "runtime-not-configured",
        NO_HANDLER,
        "The node is a kind container, whose own containerd has no {handler} runtime: the host's toolkit does not "
        "reach into it.",
        "Install the container toolkit in the node, and run `nvidia-ctk runtime configure --runtime=containerd` "
        "there, as nvkind does.",
        _NO_HANDLER_SAMPLE,
        given={"nested": "yes"},
    ),
    Cause(
        "runtime-not-configured",
        r"RuntimeHandler \W*nvidia[\w-]*\W* not supported",
        "The node runs Docker through dockershim or a release of cri-dockerd that does not pass a RuntimeClass on.",
        "Make nvidia the default-runtime in /etc/docker/daemon.json and leave runtimeClassName out, or move to "
        "containerd. cri-dockerd 0.4.0 passes the class on, but 0.3 and 0.4.3 do not.",
        'RuntimeHandler "nvidia" not supported',
        given={"runtime": "docker"},
    ),
    Cause(
        "runtime-not-configured",
        r"(no runtime for|Unknown runtime specified) \W*(?P<handler>nvidia[\w-]*)",
        "The node's Docker has no runtime called {handler}.",
        "Install the container toolkit, run `nvidia-ctk runtime configure --runtime=docker`, and restart Docker.",
        "Unknown runtime specified nvidia",
        given={"runtime": "docker"},
    ),
    Cause(
        "runtime-not-configured",
        NO_HANDLER,
        "This installation most likely never makes the {handler} runtime: on CRI-O the toolkit gives containers their "
        "GPUs by an OCI hook or CDI, and the GPU stack's own pods run here without a RuntimeClass.",
        "Remove runtimeClassName from the pod or its chart's values: it needs none to get GPUs here.",
        _NO_HANDLER_SAMPLE,
        given={"runtime": "cri-o", "toolkit_pod": "ready", "stack_class": "^$", "part": "^$"},
    ),
    Cause(
        "runtime-not-configured",
        NO_HANDLER,
        "The {part} has a RuntimeClass, and this installation most likely never makes the {handler} runtime: on CRI-O "
        "with CDI off, the toolkit installs only an OCI hook, and no pod needs a class.",
        "Use a release of the GPU Operator that sets no runtimeClassName on its operands there, or take it out of the "
        "part's own chart. Or have the toolkit make the runtime, with CRIO_CONFIG_MODE=config in toolkit.env.",
        "failed to find runtime handler nvidia from runtime list",
        given={"runtime": "cri-o", "toolkit_pod": "ready", "cdi": "^(off|)$", "part": "."},
    ),
    Cause(
        "runtime-not-configured",
        NO_HANDLER,
        "GKE's own GPU stack never makes the {handler} runtime: its device plugin mounts the driver into containers.",
        "Remove runtimeClassName from the pod or its chart's values: asking for the GPU resource is enough.",
        _NO_HANDLER_SAMPLE,
        given={"distribution": "GKE", "toolkit_pod": "^$", "operator_toolkit": "^$", "stack_class": "^$"},
    ),
    Cause(
        "runtime-not-configured",
        r"(no runtime for|failed to find runtime handler) \W*(?P<handler>nvidia-(?!container-runtime|runtime)[\w-]+)",
        "The toolkit has set this node up, and the GPU stack runs with the RuntimeClass {stack_class}. This "
        "installation does not make {handler}, which is most likely of another release or CDI setting.",
        "Set the pod's runtimeClassName to {stack_class}.",
        'no runtime for "nvidia-experimental" is configured',
        DECISIVE,
        given={"stack_class": "^nvidia$", "toolkit_pod": "ready", "part": "^$"},
    ),
    Cause(
        "runtime-not-configured",
        NO_HANDLER,
        "The toolkit's NRI plugin is on, and in that mode the toolkit adds no {handler} runtime to the node.",
        "Remove runtimeClassName from the pod, or turn cdi.nriPluginEnabled off.",
        _NO_HANDLER_SAMPLE,
        DECISIVE,
        given={"nri": "on"},
    ),
    Cause(
        "runtime-not-configured",
        NO_HANDLER,
        "{distribution} adds the {handler} runtime only if it finds nvidia-container-runtime on its PATH when it "
        "starts, and it has not: the toolkit was installed later or elsewhere, or a config.toml.tmpl replaces that "
        "part.",
        "Install the container toolkit on the host, or put /usr/local/nvidia/toolkit on the service's PATH, and "
        "restart {distribution}. Begin any template with the base template.",
        _NO_HANDLER_SAMPLE,
        given={"distribution": "k3s|RKE2", "operator_toolkit": "^(off|)$"},
    ),
    Cause(
        "runtime-not-configured",
        NO_HANDLER,
        "The toolkit (version {toolkit_version}) has written the {handler} runtime to a drop-in file in "
        "/etc/containerd/conf.d, and the running containerd does not import it, as when {distribution} generates its "
        "configuration again.",
        "Set RUNTIME_DROP_IN_CONFIG in toolkit.env to a file in a folder that it imports, and RUNTIME_CONFIG_SOURCE "
        "to file={containerd_config}. Or turn cdi.nriPluginEnabled on, which needs no configuration.",
        _NO_HANDLER_SAMPLE,
        given={"toolkit_version": r"^1\.18|^1\.19|^1\.[2-9]\d", "toolkit_pod": "ready", "socket_fit": "right"},
    ),
    Cause(
        "runtime-not-configured",
        NO_HANDLER,
        "The container toolkit runs, and containerd ({runtime}) has no {handler} runtime: it does not import "
        "the toolkit's drop-in, /etc/containerd/conf.d/99-nvidia.toml, or another file overrides it.",
        "Check `containerd config dump`. Add conf.d/*.toml to imports in the main configuration, keep tools from "
        "rewriting that, and restart containerd.",
        _NO_HANDLER_SAMPLE,
        GENERIC,
        given={"toolkit_version": r"^1\.18|^1\.19|^1\.[2-9]\d", "toolkit_pod": "ready", "runtime": "containerd"},
    ),
    Cause(
        "runtime-not-configured",
        NO_HANDLER,
        "toolkit.env has {distribution}'s paths, and its containerd still has no {handler} runtime. Toolkit 1.17 and "
        "later (this is {toolkit_version}) build the file from `containerd config dump`, which runs another "
        "containerd than {distribution}'s, or none.",
        "Set RUNTIME_CONFIG_SOURCE to file in toolkit.env. Then restart {distribution}.",
        _NO_HANDLER_SAMPLE,
        DECISIVE,
        given={
            "socket_fit": "right",
            "toolkit_config": "/",
            "toolkit_version": "^1\\.17|^1\\.1[89]|^1\\.[2-9]\\d",
            "toolkit_pod": "ready",
        },
        against={"config_source": "^file"},
    ),
    Cause(
        "runtime-not-configured",
        NO_HANDLER,
        "toolkit.env has {distribution}'s socket, and its containerd still has no {handler} runtime: it has not been "
        "restarted, or does not load the file that the toolkit writes ({toolkit_config}).",
        "Restart {distribution}. If the runtime stays away, set CONTAINERD_CONFIG to {containerd_config}.",
        _NO_HANDLER_SAMPLE,
        given={"socket_fit": "right", "containerd_config": "/", "toolkit_pod": "ready"},
    ),
)
