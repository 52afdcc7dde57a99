"""Why NCCL's, NVSHMEM's or UCX's way between GPUs fails in a pod."""

from ..row import DECISIVE, GENERIC, VAGUE, Cause, printed_by

ROWS = printed_by(
    "NCCL, NVSHMEM, UCX and libfabric",
    Cause(
        "pod-shared-memory",
        r"Insufficient space in /dev/shm( for [^:\n]{1,80})?\W+(?P<needs>\d+ \w+) required, (?P<free>\d+ \w+) free",
        "The program needs {needs} in /dev/shm, where {free} is free.",
        "Mount an emptyDir with medium: Memory at /dev/shm, or raise its sizeLimit. Files of an earlier crash stay "
        "there until the pod is deleted.",
        "RuntimeError: Insufficient space in /dev/shm for shared-memory allocation: 160 MiB required, 64 MiB free.",
        DECISIVE,
    ),
    Cause(
        "pod-shared-memory",
        r"Error while creating shared memory segment|insufficient shared memory \(shm\)|killed by signal: Bus error"
        r"|/dev/shm\S* .*No space left",
        "The pod's memory-backed emptyDir, most likely its /dev/shm, is full at its sizeLimit of {shm_limit}. It "
        "outlives the container's restarts, and so keeps the files of every earlier crash.",
        "Delete the pod, which empties it. If the new pod works, have its command clear /dev/shm before the program "
        "starts. Otherwise raise that sizeLimit, and the memory limit with it.",
        "NCCL WARN Error while creating shared memory segment /dev/shm/nccl-x",
        DECISIVE,
        given={"shm_limit": "^[1-9]"},
    ),
    Cause(
        "nccl-error",
        r"transport/shm\.cc:\d+ NCCL WARN Cuda failure(?!.*out of memory)|in ncclCuMemHostEnable"
        r"|attaching to shared memory segment.*\(size 0\)",
        "NCCL's host memory through cuMem does not work here, as in a container or virtual machine without full NUMA "
        "support.",
        "Set NCCL_CUMEM_HOST_ENABLE=0 with a large /dev/shm, or upgrade NCCL and the driver.",
        "transport/shm.cc:590 NCCL WARN Cuda failure 217 'peer access is not supported between these two devices'",
        DECISIVE,
        also=r"NCCL",
    ),
    Cause(
        "nccl-error",
        r"read failed in ncclIbRoceGetVersionNum",
        "NCCL reads a RoCE GID that belongs to another pod's macvlan interface, and this release does not skip it.",
        "Upgrade NCCL, or set NCCL_IB_GID_INDEX in each pod from show_gids.",
        "NCCL WARN NET/IB: read failed in ncclIbRoceGetVersionNum: Invalid argument",
        DECISIVE,
    ),
    Cause(
        "nccl-error",
        r"ibv_modify_qp failed with (error |\d+ )?(No such device|No data available|Network is unreachable)",
        "NCCL's RoCE GID has no address or route in the pod's network namespace. Its index differs from pod to pod.",
        "Give the pod an interface on that adapter, with Multus or hostNetwork, and unset NCCL_IB_GID_INDEX so that "
        "NCCL chooses.",
        "NCCL WARN Call to ibv_modify_qp failed with error No such device",
        DECISIVE,
    ),
    Cause(
        "nccl-error",
        r"cuMemImportFromShareableHandle.*(invalid resource handle|not permitted)",
        "A GPU cannot import another's memory. Across nodes that needs IMEX, which is not working or does not span "
        "these pods.",
        "Claim one ComputeDomain's channel in all the job's pods, and check `nvidia-imex-ctl -N` in its daemons. "
        "Reboot a node where that hangs.",
        "CUDA error in cuMemImportFromShareableHandle: invalid resource handle",
        GENERIC,
    ),
    Cause(
        "nccl-error",
        r"neither nv_peer_mem, or nvidia_peermem detected",
        "NVSHMEM cannot use RDMA, because nvidia-peermem is not loaded on the node.",
        "Load it. With the GPU Operator, set driver.rdma.enabled.",
        "neither nv_peer_mem, or nvidia_peermem detected. Skipping transport.\nbuilding transport map failed",
        also=r"transport map failed|Unable to initialize any transports",
    ),
    Cause(
        "nccl-error",
        r"cannot allocate mlx5dv_devx_uar|init failed for transport: IBGDA",
        "NVSHMEM cannot start IBGDA, which needs a Mellanox adapter that the pod may program, and the driver's "
        "PeerMappingOverride or GDRCopy.",
        "Give the pod the RDMA devices and IPC_LOCK, or run it privileged, and set PeerMappingOverride=1 in the "
        "driver's NVreg_RegistryDwords.",
        "nvshmemi_transport_init:275: init failed for transport: IBGDA",
        GENERIC,
    ),
    Cause(
        "nccl-error",
        r"nixlBackendError: NIXL_ERR_BACKEND",
        "NIXL's UCX backend fails, most often because UCX takes adapters that are not on the GPUs' fabric, or has no "
        "CUDA support.",
        "List only the GPUs' adapters in UCX_NET_DEVICES, and keep cuda_copy and cuda_ipc in UCX_TLS. "
        "UCX_LOG_LEVEL=info shows more.",
        "nixl._bindings.nixlBackendError: NIXL_ERR_BACKEND",
        GENERIC,
    ),
    Cause(
        "nccl-error",
        r"Libfabric error: \(-12\)|NET/OFI.*RC: -12\b|UCX +ERROR.*(ibv_reg_mr|max locked memory)",
        "The network library cannot pin its buffers: the container may lock too little memory, or lacks huge pages.",
        "Add the capability IPC_LOCK or set LimitMEMLOCK=infinity for the container runtime, and ask for "
        "hugepages-2Mi.",
        "Libfabric error: (-12) Cannot allocate memory",
    ),
    Cause(
        "nccl-error",
        r"NET/OFI.*Invalid receiver queue pair number",
        "The rank at the other end has died, as at its pod's memory limit.",
        "Find the pod that ended first, and raise its limit if it was OOMKilled.",
        "NCCL WARN NET/OFI Request completed with error. Error: Invalid receiver queue pair number (QPN)",
        VAGUE,
    ),
    Cause(
        "nccl-error",
        r"tuner\w*\.cc:\d+ -> [1-9]|NCCL WARN.*\btuner plugin",
        "NCCL has loaded a tuner plugin, from the image or the node, and that plugin fails.",
        "Set NCCL_TUNER_PLUGIN=none, so that NCCL tunes itself, or give the plugin the settings that it asks for.",
        "NCCL INFO plugin/tuner/tuner_v2.cc:50 -> 3\nRuntimeError: NCCL error: internal error",
        also=r"NCCL error|nccl(Internal|System)Error",
    ),
    severity="warning",
)
