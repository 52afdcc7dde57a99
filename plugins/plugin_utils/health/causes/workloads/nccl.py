"""What NCCL says when the ranks of a job cannot work together."""

from ..row import DECISIVE, GENERIC, VAGUE, Cause, printed_by

ROWS = (
    *printed_by(
        "NVIDIA/nccl",
        Cause(
            "pod-shared-memory",
            r"Error while (creating|attaching to) shared memory segment|insufficient shared memory \(shm\)"
            r"|killed by signal: Bus error|/dev/shm\S* .*No space left|unable to (write to file"
            r"|allocate shared memory)\W.*(torch_|shm)|posix_fallocate failed"
            r"|(?<![\w-])(?<!PCIe )Bus error|Signal 7 \(SIGBUS\)",
            "The pod's /dev/shm is too small: a container gets 64 MB, and NCCL and data loaders need far more.",
            "Mount an emptyDir with medium: Memory at /dev/shm.",
            "NCCL WARN Error while creating shared memory segment /dev/shm/nccl-x",
            DECISIVE,
            against={"shm": "own"},
        ),
        Cause(
            "pod-shared-memory",
            r"Error while (creating|attaching to) shared memory segment|insufficient shared memory \(shm\)"
            r"|/dev/shm\S* .*No space left|unable to (write to file|allocate shared memory)\W.*(torch_|shm)",
            "The program cannot get shared memory, though the pod has a volume or hostIPC for it. Most likely "
            "/dev/shm is full, or that volume is not mounted there in this container.",
            "Run `df /dev/shm` in the container. If it shows 64 MB, mount the volume there. If earlier crashes have "
            "left files in it, remove them before the program starts. Otherwise raise its sizeLimit and the memory "
            "limit.",
            "RuntimeError: unable to write to file </torch_18_1>",
            given={"shm": "own"},
        ),
        Cause(
            "pod-shared-memory",
            r"(?<![\w-])(?<!PCIe )Bus error|Signal 7 \(SIGBUS\)",
            "A process ended with a bus error, though the pod has a volume or hostIPC for /dev/shm. Either that is "
            "full or not mounted there, or a mapped file was cut short, as on a network volume.",
            "Run `df /dev/shm` in the container. If it has room, copy the model or data to a local volume.",
            "Bus error (core dumped)",
            given={"shm": "own"},
        ),
        Cause(
            "nccl-error",
            r"ibv_reg_mr\w* failed with error Bad address",
            "The RDMA adapter cannot register NCCL's buffer. Most likely that is GPU memory, and GPUDirect RDMA does "
            "not work on the node.",
            "Load nvidia-peermem for the running RDMA driver, or use the open kernel modules for DMA-BUF. "
            "NCCL_NET_GDR_LEVEL=LOC avoids it meanwhile.",
            "NCCL WARN Call to ibv_reg_mr_iova2 failed with error Bad address",
        ),
        Cause(
            "nccl-error",
            r"(ibv_reg_mr|ibv_create_(cq|qp))\w* failed|RLIMIT_MEMLOCK",
            "NCCL cannot register memory for RDMA, most often because the container may lock too little memory.",
            "Add the capability IPC_LOCK, or set LimitMEMLOCK=infinity for the container runtime. For GPU memory, "
            "load nvidia-peermem.",
            "NCCL WARN Call to ibv_reg_mr failed with error Cannot allocate memory",
        ),
        Cause(
            "nccl-error",
            r"NCCL WARN.*(socketStartConnect|socketPollConnect|Connect to \S+ failed"
            r"|No route to host|No usable listening interface|No IP interface found)",
            "NCCL's ranks cannot reach each other over the network interface that it chose. Most likely that is the "
            "wrong interface or is blocked. Otherwise another rank has already failed.",
            "Set NCCL_SOCKET_IFNAME to the pod's interface, usually eth0, and allow all ports between the job's pods. "
            "If the connection was refused, first read the log of the rank that ended first.",
            "NCCL WARN socketStartConnect: Connect to 10.0.0.2<40001> failed",
        ),
        Cause(
            "nccl-error",
            r"NCCL WARN.*no socket interface found",
            "NCCL finds no network interface to use. Most likely NCCL_SOCKET_IFNAME matches none that the pod has.",
            "Unset NCCL_SOCKET_IFNAME, or set it to an interface in the pod's /sys/class/net, usually eth0. A value "
            "that starts with = must match the whole name.",
            "NCCL WARN Bootstrap : no socket interface found",
        ),
        Cause(
            "nccl-error",
            r"NET/IB ?: Got (completion|CQE) .*(error|status)|ibv_modify_qp failed",
            "NCCL's RDMA connections fail between nodes, as with a wrong adapter or RoCE GID.",
            "Set NCCL_IB_HCA and NCCL_IB_GID_INDEX for the fabric. NCCL_IB_DISABLE=1 shows whether RDMA is the cause. "
            "If the job had been running, first look for a rank that ended or a link that went down.",
            "NCCL WARN NET/IB : Got completion from peer with error 12",
        ),
        Cause(
            "nccl-error",
            r"peer access is not supported between|NCCL WARN(?!.*out of memory).*(P2P|nvls).*(fail|error)"
            r"|transport/(nvls|p2p)\.cc:\d+ NCCL WARN(?!.*out of memory)",
            "The GPUs cannot reach each other directly, by P2P or NVLink SHARP.",
            "Set NCCL_P2P_DISABLE=1 or NCCL_NVLS_ENABLE=0. For a lasting fix, turn PCIe ACS off or restart the "
            "fabric manager.",
            "transport/nvls.cc:158 NCCL WARN Cuda failure 1 'invalid argument'",
        ),
        Cause(
            "nccl-error",
            r"Watchdog caught collective operation timeout",
            "A collective operation timed out: another rank has died or hangs, or P2P traffic between the GPUs is "
            "blocked.",
            "Read the log of the rank that stopped first. If none did, try NCCL_P2P_DISABLE=1.",
            "Watchdog caught collective operation timeout: WorkNCCL(SeqNum=1)",
            VAGUE,
        ),
        Cause(
            "pod-shared-memory",
            r"ncclSystemError|NCCL error.*unhandled system error",
            "NCCL fails in a system call, most likely because /dev/shm is full: the pod mounts nothing there, so it "
            "has 64 MB.",
            "Mount an emptyDir with medium: Memory at /dev/shm. NCCL_DEBUG=INFO shows the call.",
            "ncclSystemError: System call (e.g. socket, malloc) or external library call failed",
            GENERIC,
            given={"shm": "none"},
        ),
        Cause(
            "nccl-error",
            r"Duplicate GPU detected|Multiple Ranks are using the same GPU",
            "The pod's GPUs ({gpus}) are shares or MIG slices of one physical GPU, and NCCL needs a GPU for each rank.",
            "Give the job whole GPUs, or run one rank.",
            "Duplicate GPU detected : rank 0 and rank 1 both on CUDA device 1000",
            DECISIVE,
            given={"fraction": "yes"},
        ),
        Cause(
            "nccl-error",
            r"Multiple Ranks are using the same GPU",
            "Two ranks use one GPU: there are more processes than GPUs (the container asks for {gpus}), or each "
            "takes GPU 0.",
            "Start one process for each GPU, and set its device from LOCAL_RANK.",
            "NCCL WARN Multiple Ranks are using the same GPU/Partition.",
        ),
        Cause(
            "nccl-error",
            r"MNNVL \(cliqueSize \d+\) is available but not (working|supported)",
            "The nodes share a multi-node NVLink domain, and the pod has no working IMEX channel to use it.",
            "Create a ComputeDomain with NVIDIA's DRA driver and claim its channel in each pod, or set "
            "NCCL_MNNVL_ENABLE=0.",
            "NCCL WARN MNNVL (cliqueSize 8) is available but not working on this system.",
            DECISIVE,
        ),
        Cause(
            "nccl-error",
            r"Failed to bind NVLink SHARP",
            "NCCL cannot set up NVLink SHARP, because the fabric manager or the NVSwitches are in a bad state, as "
            "after a restart of the fabric manager with no GPU reset.",
            "Drain the node, reset its GPUs and restart the fabric manager, or reboot. NCCL_NVLS_ENABLE=0 avoids it "
            "meanwhile.",
            "NCCL WARN Failed to bind NVLink SHARP (NVLS) Multicast memory of size 2097152",
            DECISIVE,
        ),
        Cause(
            "nccl-error",
            r"P2P is disabled between NVLINK connected GPUs (?P<pair>\d+ and \d+)",
            "The GPUs {pair} are joined by NVLink and cannot reach each other, which points to a faulty link or "
            "fabric manager.",
            "Check `nvidia-smi nvlink -s` and the fabric manager, then reset the GPUs or replace the machine.",
            "NCCL WARN P2P is disabled between NVLINK connected GPUs 1 and 0.",
            DECISIVE,
        ),
        Cause(
            "nccl-error",
            r"Mismatched NCCL version detected",
            "The job's pods have different NCCL versions.",
            "Run one image, pinned by digest, in all of them.",
            "NCCL WARN Mismatched NCCL version detected : rank 0 version 22105 rank 8 version 22703",
            DECISIVE,
        ),
        Cause(
            "nccl-error",
            r"WARN Detected mixed local Net device counts",
            "The job's pods see different numbers of network adapters: one has lost a link, or was given fewer.",
            "Compare `ibv_devinfo` in the pods, and repair that node or set the same NCCL_IB_HCA in all.",
            "NCCL WARN Detected mixed local Net device counts across ranks (min 7, max 8).",
            DECISIVE,
        ),
        Cause(
            "nccl-error",
            r"NET/IB : (Attempted to (connect|merge) incompatible devices|Remote \w+ device is incompatible)",
            "NCCL mixes InfiniBand and RoCE adapters, which cannot talk to each other.",
            "List only the compute fabric's adapters in NCCL_IB_HCA.",
            "NCCL WARN NET/IB : Attempted to connect incompatible devices: [0]mlx5_0:1/IB and [1]mlx5_1:1/RoCE",
            DECISIVE,
        ),
        Cause(
            "nccl-error",
            r"NET/IB : Unable to open device (?P<device>\w+)",
            "The pod sees the RDMA adapter {device} in /sys, and was not given its device file.",
            "Ask for the RDMA device plugin's resource, or leave that adapter out of NCCL_IB_HCA.",
            "NCCL WARN NET/IB : Unable to open device mlx5_0",
        ),
        Cause(
            "nccl-error",
            r"Failed to initialize any NET plugin|WARN Error: network \S+ not found",
            "NCCL_NET names a network whose plugin or devices the pod does not have.",
            "Mount the plugin, put it on LD_LIBRARY_PATH and ask for its network devices, or unset NCCL_NET.",
            "NCCL WARN Failed to initialize any NET plugin",
            GENERIC,
        ),
        Cause(
            "nccl-error",
            r"Bootstrap Root : (rank \d+ of \d+ ranks has already checked in|mismatch in (rank count"
            r"|info from procs))",
            "The job's processes disagree on their ranks or their number.",
            "Give each pod its own node rank, and all the same world size.",
            "NCCL WARN Bootstrap Root : rank 0 of 2 ranks has already checked in",
        ),
        Cause(
            "nccl-error",
            r"NCCL WARN Could not find real path of (?P<path>/sys/\S+)",
            "NCCL cannot read the PCI topology at {path}: the sandbox or virtual machine hides it.",
            "Run the pod under a runtime that shows the host's /sys, or upgrade NCCL.",
            "NCCL WARN Could not find real path of /sys/class/pci_bus/0000:00",
        ),
        severity="warning",
    ),
    *printed_by(
        "NCCL's network plugins",
        Cause(
            "nccl-error",
            r"NET/OFI.*(No eligible providers|Unable to find a protocol|(?<!CUDA )initialization failed)",
            "NCCL's libfabric plugin cannot start, most likely because it finds no EFA device in the pod.",
            "Ask for the EFA resource and hugepages, on nodes with an EFA and its device plugin.",
            "NCCL WARN NET/OFI Unable to find a protocol that worked. Failing initialization.",
            GENERIC,
            unless=r"Using network IB",
        ),
        Cause(
            "nccl-error",
            r"NCCL WARN.*(GPUDirectTCPX|FasTrak|rxdm)|NCCL/NET \(shim\).*mismatch",
            "NCCL's GPUDirect plugin fails: its sidecar is not running, or the plugin, the sidecar and the NCCL "
            "settings are of different releases.",
            "Use matching installer and sidecar images, and source the plugin's own NCCL environment.",
            "NCCL WARN NET/GPUDirectTCPX failed to connect socket",
        ),
        severity="warning",
    ),
)
