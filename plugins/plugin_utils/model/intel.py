"""The kinds, node labels and resource names of Intel's device plugin."""

from .kinds import Kind

PLUGIN = Kind("deviceplugin.intel.com/v1", "GpuDevicePlugin", "gpudeviceplugins", False)
FEATURE_RULE = Kind("nfd.k8s-sigs.io/v1alpha1", "NodeFeatureRule", "nodefeaturerules", False)
OPENSHIFT_FEATURE_RULE = Kind("nfd.openshift.io/v1alpha1", "NodeFeatureRule", "nodefeaturerules")
RULES_NAME = "gpuready-intel-gpu"
RESOURCE_PREFIX = "gpu.intel.com/"
# Node labels. Intel's own say which ids a node has, but count a whole PCI class under its first id.
FOUND = "intel.feature.node.kubernetes.io/gpu"
DEVICE_ID = f"{RESOURCE_PREFIX}device-id."
# This collection's labels come from one object, so they appear together.
_OURS = "gpuready.feature.node.kubernetes.io/"
SCANNED = f"{_OURS}intel-scanned"  # on every node, to tell "no GPU" from "not scanned yet"
DRIVEN = f"{_OURS}intel-driver"
SLOT = f"{_OURS}intel-gpu-"  # and a number: one for each GPU, whose value is its id
