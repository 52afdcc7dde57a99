"""Known causes: rows that are matched against the text of a log, an event or a condition.

Each file has the rows of one subject, and each folder's __init__.py joins its files. The tables here say which apply
where. Order matters, since the first of two equal rows wins.
"""

from . import devices, drivers, general, metrics, operators, runtimes, scheduling, workloads
from .devices import dra, gke, intel, mig_manager, mps, mps_daemon, plugin_devices
from .drivers import fabric_manager
from .general import (
    absent_images,
    circumstances,
    images,
    kubelet,
    last_words,
    memory_limits,
    node_circumstances,
    pod_setup,
    rejections,
)
from .lines import decisive_line, lines_of, quote
from .matching import Facts, Sighting, Table, explained, recognised, refined, strongest
from .operators import controller_logs, controllers, passthrough, upgrades
from .row import DECISIVE, GENERIC, SPECIFIC, VAGUE, Cause
from .runtimes import distributions, runtime, runtime_config
from .scheduling import claims, hami, kueue_controller, provisioning, scheduler, volume_placement, worker_clusters
from .suspects import gpus, platforms, settings
from .weighing import last_word, sharpened, weighed
from .workloads import cuda_in_pod, distributed, gke_pods, intel_access, intel_runtime

__all__ = [
    "DECISIVE",
    "GENERIC",
    "SPECIFIC",
    "VAGUE",
    "Cause",
    "Facts",
    "Sighting",
    "Table",
    "decisive_line",
    "explained",
    "last_word",
    "lines_of",
    "quote",
    "recognised",
    "refined",
    "sharpened",
    "strongest",
    "weighed",
]

ANY_PROGRAM = general.ANY_PROGRAM  # these have nothing to do with GPUs
SETUP = (*runtimes.SETUP, *pod_setup.ROWS)  # nor have these, which keep pods from starting
# Why any container that is given a GPU does not start.
RUNTIME = (*runtimes.ROWS, *kubelet.ROWS, *SETUP, *rejections.ROWS, *plugin_devices.ALLOCATION, *gke_pods.ROWS)
STACK = (
    *RUNTIME,
    *runtimes.TOOLKIT,
    *mig_manager.HOST,
    *fabric_manager.ROWS,
    *devices.PLUGINS,
    *metrics.ROWS,
    *operators.ROWS,
    *dra.PLUGIN,
    *gke.ROWS,
    *intel.ROWS,
    *intel_runtime.ROWS,
    *drivers.LOADING,
    *workloads.CUDA,
    *kueue_controller.ROWS,
    *ANY_PROGRAM,
)
DRIVER = (*drivers.CONTAINER, *STACK)
WORKLOAD = (
    *RUNTIME,
    *distributions.WORKLOAD,
    *workloads.CUDA,
    *cuda_in_pod.ROWS,
    *mps.CLIENTS,
    *workloads.PROGRAMS,
    *dra.WORKLOAD,
    *workloads.MEDIA,
    *intel.ROWS,
    *intel_runtime.ROWS,
    *ANY_PROGRAM,
)
ENDINGS = workloads.ENDINGS  # why a user's program has crashed, where its GPU is not at fault
REMOVALS = last_words.REMOVALS  # why Kubernetes has ended a pod
LASTING = tuple(row for row in WORKLOAD if row.lasting)
# What a program that runs on may have got over.
PASSING = tuple(row for row in WORKLOAD if row not in (*ANY_PROGRAM, *SETUP, *kubelet.ROWS, *rejections.ROWS))
UNEXPLAINED = controllers.ROWS
UNGRANTED = intel_access.UNGRANTED  # a pod that asks for no GPU cannot open one
RAY = distributed.RAY
MEMORY = memory_limits.ROWS  # why a part of the stack outgrows its limit
CIRCUMSTANCES = circumstances.ROWS
# What is unusual about an installation, and breaks the failing part.
SUSPECTS = (*gpus.ROWS, *platforms.ROWS, *settings.ROWS)
DOWN = (*node_circumstances.DOWN, *runtime_config.DOWN)
KILLING = runtime_config.KILLING  # why the runtime cannot stop a container
GAPS = node_circumstances.GAPS
PROVISIONING = provisioning.ROWS
KUEUE_EVENTS = provisioning.EVENTS
MIG_MANAGER = (*STACK, *devices.MIG)
INACTIVE = kueue_controller.INACTIVE
WORKLOAD_CIRCUMSTANCES = circumstances.WORKLOAD
PULL = (*operators.PULL, *gke_pods.PULL, *absent_images.ROWS, *images.ROWS)
UPGRADE = upgrades.ROWS  # why the GPU Operator does not get a node through a driver upgrade
CREATION = (*mps_daemon.REFUSED, *general.CREATION)  # why a controller cannot create its pods
MIG = (*devices.MIG, *ANY_PROGRAM)
OLM = (*operators.OLM, *ANY_PROGRAM)
QUEUE = scheduling.QUEUE  # why Kueue does not admit a workload
ALLOCATION = scheduling.ALLOCATION  # why a pod with a ResourceClaim is Pending
PREPARATION = claims.PREPARATION
GUEST = passthrough.MACHINES  # why a virtual machine does not start with its GPU
SCALING = scheduling.SCALING  # why an autoscaler adds no node for a pod
NODE_CLAIM = scheduling.NODE_CLAIM
# What a running controller logs about an object that waits for it.
AUTOSCALER_LOG = (*controller_logs.AUTOSCALERS, *SCALING)
MACHINE_LOG = controller_logs.MACHINES
OLM_LOG = (*OLM, *controller_logs.OLM)
NFD_LOG = controller_logs.NFD
HAMI_LOG = controller_logs.HAMI
HAMI_SCHEDULER = hami.ROWS
WORKER = worker_clusters.ROWS
SCHEDULER = scheduler.ROWS
UNPLACED_VOLUMES = volume_placement.ROWS
NODE = (*kubelet.NODE, *runtime_config.NODE, *runtime.NETWORK, *ANY_PROGRAM)  # why a node is not Ready
