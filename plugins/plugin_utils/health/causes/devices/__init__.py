"""Causes in the programs that offer, divide and label GPUs."""

from . import (
    config_manager,
    gpu_labels,
    mig,
    mig_manager,
    mig_owners,
    mig_releases,
    mps,
    mps_daemon,
    plugin,
    plugin_config,
    plugin_devices,
    plugin_options,
    plugin_platforms,
    plugin_releases,
    plugin_socket,
    releases,
)

PLUGINS = (
    *releases.ROWS,
    *plugin_releases.ROWS,
    *mig_owners.ROWS,
    *plugin_socket.ROWS,
    *plugin.ROWS,
    *plugin_devices.ROWS,
    *config_manager.ROWS,
    *plugin_config.ROWS,
    *plugin_options.ROWS,
    *plugin_platforms.ROWS,
    *mps.ROWS,
    *mps_daemon.ROWS,
    *gpu_labels.ROWS,
)
MIG = (*mig_releases.ROWS, *mig_manager.ROWS, *mig.ROWS)
