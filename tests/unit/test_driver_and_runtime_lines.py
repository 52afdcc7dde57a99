"""A line of the driver or a container runtime gets its own cause, and not that of a line that looks like it."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health import causes

INSERT = "modprobe: ERROR: could not insert "
CLI = "nvidia-container-cli: "
NO_LIBRARY = f"{CLI}initialization error: load library failed: libnvidia-ml.so.1: cannot open shared object file: "
MOUNT = "failed to fulfil mount request: open {}: no such file or directory"
UNSUPPORTED = (
    "NVRM: The NVIDIA GPU 0000:05:00.0 (PCI ID: 10de:2901)\nNVRM: installed in this system is not supported by the"
)
RIVAL = "NVRM: The NVIDIA probe routine was not called for 1 device(s).\nNVRM: This can occur when "
K3S = {"distribution": "k3s", "containerd_config": "/config.toml", "socket_fit": "right", "toolkit_config": "/a.toml"}


@pytest.mark.parametrize(
    "line, facts, words",
    [
        ("nv.c:9:1: fatal error: error writing to /tmp/cc.s: No space left on device", {}, "is full"),
        ("Error: Unable to find a match: elfutils-libelf-devel", {"repo_config": "mirror"}, "do not have elfutils"),
        (f"{INSERT}'nvidia': Key was rejected by service", {"precompiled": "on"}, "does not trust the signature"),
        (f"{INSERT}'nvidia': Operation not permitted", {"run_as": "1000"}, "runs as user 1000"),
        (f"{INSERT}'nvidia_uvm': Invalid argument", {}, "of another build"),
        ("nvidia_uvm: disagrees about version of symbol nvUvmInterfaceSessionCreate", {}, "of another build"),
        ("nvidia_peermem: disagrees about version of symbol ib_register_peer_memory_client", {}, "Mellanox OFED"),
        ("could not insert module nvidia-fs.ko: Unknown symbol in module", {"open_modules": "on"}, "another driver"),
        (
            "NVRM: The NVIDIA probe routine was not called for 1 device(s). This can occur when a driver such as "
            "nouveau, rivafb, nvidiafb or rivatv was loaded and obtained ownership of the NVIDIA device(s).",
            {},
            "vfio-pci",
        ),
        (f"{RIVAL}a driver such as: \nNVRM: nouveau, rivafb, nvidiafb or rivatv \nNVRM: was loaded", {}, "vfio-pci"),
        (f"{RIVAL}another driver was loaded and \nNVRM: obtained ownership of the NVIDIA device(s).", {}, "vfio-pci"),
        (UNSUPPORTED, {"virtual": "yes", "generation": "Blackwell or Grace Hopper"}, "does not support the node's GPU"),
        ("No devices were found", {"product": "NVIDIA-B200", "open_modules": "on"}, "cannot initialise"),
        ("No devices were found", {"product": "Tesla-T4", "module_type": "proprietary"}, "cannot initialise"),
        (
            "Failed to unload kernel module nvidia: operation not permitted\n"
            "Could not unload NVIDIA driver kernel modules, driver is in use",
            {},
            "may not unload",
        ),
        (MOUNT.format("/data/models"), {}, "this node does not have"),
        (MOUNT.format("/run/nvidia/driver/usr/bin/nvidia-smi"), {"operator_driver": "off"}, "leaves the driver to"),
        ('failed to stat CDI host device "/dev/dri/renderD129": no such file or directory', {}, "numbered"),
        ("unresolvable CDI devices amd.com/gpu=0", {"operator_toolkit": "off"}, "of the kind amd.com/gpu"),
        (f"{NO_LIBRARY}permission denied", {}, "may not read them"),
        (f"{NO_LIBRARY}no such file", {"operator_driver": "on", "driver_ready": "yes"}, "pod is Ready"),
        (f"{CLI}requirement error: unsatisfied condition: arch>=7.5", {}, "compute capability >=7.5"),
        (f"{CLI}mount error: open failed: /sys/fs/cgroup/devices/a/devices.allow: permission denied", {}, "is denied"),
        (f"{CLI}initialization error: change root failed: operation not permitted", {}, "is denied"),
        (f"{CLI}mount error: file creation failed: /a/nvidia-smi: permission denied", {}, "may not make"),
        ("failed to initialize NVML: ERROR_TIMEOUT", {"runtime_class": "none"}, "runtime is not at fault"),
        ('failed to resolve runtime path: runtime "io.containerd.runsc.v1" binary not installed', {}, "runsc shim"),
        ('failed to get sandbox image "registry.k8s.io/pause:3.9": write /a: no space left on device', {}, "is full"),
        (
            'no runtime for "nvidia" is configured',
            {**K3S, "toolkit_pod": "ready", "toolkit_version": "1.17.8", "config_source": "file"},
            "has not been restarted",
        ),
        ("unable to dial: dial unix /a/containerd.sock: connect: permission denied", K3S, "may not use it"),
    ],
)
def test_a_line_gets_its_own_cause(line, facts, words):
    assert words in causes.recognised(line, causes.DRIVER, facts).message


@pytest.mark.parametrize(
    "line, words",
    [
        ("failed to unmount /tmp/containerd-mount1: device or resource busy", "last driver pod"),
        ("cp: cannot stat '/usr/local/nvidia/bin/tool': No such file or directory", "CDI"),
        ("No help topic for 'serve'", "CDI"),
        ('json: unknown field "features"', "CDI"),
        ("webhook: flag provided but not defined: -port", "toolkit"),
        ("webhook: failed to load config: no such key", "NVIDIA's hook"),
        ("cuInit failed: CUDA_ERROR_OPERATING_SYSTEM", "no-cgroups"),
        ("error running createContainer hook #0: fork/exec /usr/bin/oci-other: permission denied", "NVIDIA's hook"),
    ],
)
def test_another_programs_line_is_not_blamed_on_the_gpu_stack(line, words):
    found = causes.recognised(line, causes.DRIVER)
    assert not found or words not in found.message
