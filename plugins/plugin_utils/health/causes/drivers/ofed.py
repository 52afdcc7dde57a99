"""The Network Operator's OFED driver cannot replace the RDMA modules that are loaded."""

from ..row import DECISIVE, GENERIC, Cause, printed_by

_IN_USE = r"Module (?P<module>(ib|mlx\d?|rdma)_\w+) is in use by: "
_SAMPLE = "rmmod: ERROR: Module ib_uverbs is in use by: "
_OFED = {"container": "mofed"}

ROWS = printed_by(
    "rmmod, in the OFED driver's container",
    Cause(
        "driver-dependency",
        rf"{_IN_USE}.*nvidia_peermem",
        "The OFED driver cannot replace {module}, because the GPU driver's nvidia_peermem is still loaded on top of "
        "it. The GPU driver's pod is not ready either, so most likely the two are in a deadlock: k8s-driver-manager "
        "0.6.4 and 0.6.5 wait for MOFED before they unload that module.",
        "Run `rmmod nvidia_peermem` on the node, or reboot it. So that it does not recur, set driver.manager.version "
        "to v0.6.6 or later, or upgrade the GPU Operator.",
        f"{_SAMPLE}nvidia_peermem",
        DECISIVE,
        given=_OFED,
        against={"driver_ready": "yes", "installer": "none"},
    ),
    Cause(
        "driver-dependency",
        rf"{_IN_USE}.*(?P<user>nvidia_peermem|nv_peer_mem)",
        "The OFED driver cannot replace {module}, because {user}, the GPU driver's module for GPUDirect RDMA, is "
        "loaded on top of it.",
        "Stop the node's GPU pods and run `rmmod {user}` there. Once OFED is up, have the GPU driver built again.",
        f"{_SAMPLE}nv_peer_mem",
        given=_OFED,
    ),
    Cause(
        "driver-dependency",
        rf"{_IN_USE}.*\b(?P<user>\w*rpcrdma|nvmet?_rdma|ib_isert?|ib_srpt?|ko2iblnd)\b",
        "The OFED driver cannot replace {module}, because the storage module {user} is loaded on top of it.",
        "Unmount what uses that module and unload it, or blacklist it on the host if nothing does.",
        f"{_SAMPLE}rpcrdma",
        GENERIC,
        given=_OFED,
    ),
)
