"""Causes in the driver container and the kernel modules."""

from . import (
    driver_build,
    driver_container,
    driver_headers,
    driver_host,
    driver_load,
    driver_manager,
    driver_stalls,
    driver_surroundings,
    driver_toolchain,
    gpudirect,
    image_releases,
    kernel_module,
    mirrors,
    modprobe,
    ofed,
    packages,
    repositories,
    vgpu_guest,
)

CONTAINER = (
    *driver_build.ROWS,
    *driver_headers.ROWS,
    *driver_host.ROWS,
    *driver_container.ROWS,
    *driver_stalls.ROWS,
    *driver_surroundings.ROWS,
    *driver_toolchain.ROWS,
    *mirrors.ROWS,
    *packages.ROWS,
    *repositories.ROWS,
    *kernel_module.ROWS,
    *gpudirect.ROWS,
    *image_releases.ROWS,
)
LOADING = (*driver_load.ROWS, *vgpu_guest.ROWS, *modprobe.ROWS, *driver_manager.ROWS, *ofed.ROWS)
