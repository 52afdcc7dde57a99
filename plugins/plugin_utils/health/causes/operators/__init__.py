"""Causes in the GPU Operator, its validator, Node Feature Discovery and OLM."""

from . import (
    bundles,
    catalogs,
    image_tags,
    managers,
    namespace_labels,
    nfd,
    nfd_start,
    nfd_topology,
    nvidia_smi,
    olm,
    olm_releases,
    operand_images,
    operand_releases,
    operator,
    operator_releases,
    operator_settings,
    passthrough,
    probes,
    unheeded,
    validation_pods,
    validator,
    virtual_machines,
)

ROWS = (
    *nfd_start.ROWS,
    *nfd.ROWS,
    *nfd_topology.ROWS,
    *operator.ROWS,
    *operator_settings.ROWS,
    *namespace_labels.ROWS,
    *operator_releases.ROWS,
    *operand_releases.ROWS,
    *unheeded.ROWS,
    *probes.ROWS,
    *managers.ROWS,
    *validator.ROWS,
    *validation_pods.ROWS,
    *nvidia_smi.ROWS,
    *virtual_machines.ROWS,
    *passthrough.OPERANDS,
    *olm_releases.CRASHES,
)
PULL = (*validator.PULL, *operand_images.PULL, *image_tags.PULL, *passthrough.PULL)
OLM = (*catalogs.ROWS, *bundles.ROWS, *olm.ROWS, *olm_releases.ROWS)
