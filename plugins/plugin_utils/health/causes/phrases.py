"""Patterns, facts and advice that the rows of several files share."""

BUILDING = r"Compiling NVIDIA|Proceeding with Linux kernel"
ON_HOST = "install the driver on the host, and set driver.enabled to false."
FEWER_JOBS = (
    'Or bound the build with driver.args ["init", "--max-threads", "2"], unless OpenShift\'s Driver Toolkit builds it.'
)
KILLED_AT_START = {"probe": "startup", "exit": "137|143"}
NO_SUCH_IMAGE = r"manifest unknown|not found|name unknown"
IN_EXPORTER = {"part": "metrics exporter"}
# The operator's entrypoint for the MIG manager exports this variable, whatever the pod's own value is.
SPARE_HOST = (
    "set WITH_SHUTDOWN_HOST_GPU_CLIENTS to false on the MIG manager. GPU Operator 26.7.0 and earlier overwrite it in "
    "migManager.env, so with those turn migManager.enabled off and run mig-parted's own DaemonSet."
)
