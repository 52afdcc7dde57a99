"""Why a registry has no image of that name, above all for a driver. The finding keeps its id."""

from ..phrases import NO_SUCH_IMAGE
from ..row import GENERIC, Cause, printed_by

ROWS = printed_by(
    "containerd, CRI-O and registries",
    Cause(
        "image-pull",
        NO_SUCH_IMAGE,
        "The registry has no such tag.",
        "Correct the name or tag, or copy the image to the mirror. If the release is only hours old, its image may not "
        "be published yet.",
        "reading manifest v9 in nvcr.io/nvidia/toolkit: manifest unknown",
        GENERIC,
    ),
    Cause(
        "image-pull",
        NO_SUCH_IMAGE,
        "The operator adds the node's OS to the driver's tag, and no image of this driver version is published for "
        "that OS (the node runs {os}).",
        "If the registry is a mirror, copy that tag to it. Otherwise choose a driver version that has a tag for this "
        "OS, or build the image. On an OS that NVIDIA does not support, install the driver on the host and set "
        "driver.enabled to false.",
        "nvcr.io/nvidia/driver:550.54.15-debian12: not found",
        GENERIC,
        given={"part": "driver", "image": r":\d[\d.]*-[a-z]+"},
    ),
    Cause(
        "image-pull",
        NO_SUCH_IMAGE,
        "The tag names the OS twice: the operator adds the node's OS, and the version that it is given has one.",
        "Give the version alone, such as 580.82.07, or a digest.",
        "nvcr.io/nvidia/driver:550.54.15-ubuntu22.04-ubuntu22.04: not found",
        given={"part": "driver", "image": r"-ubuntu-ubuntu|-(ubuntu|rhel|rhcos)[\d.]+-(ubuntu|rhel|rhcos)"},
    ),
    Cause(
        "image-pull",
        NO_SUCH_IMAGE,
        "The image is that of a sidecar, for GPUDirect Storage or GDRCopy. Those are published for fewer systems than "
        "the driver, and this version is not for the node's (it runs {os}).",
        "Set gds.version or gdrcopy.version to one with a tag for this OS, build the image, or turn the feature off.",
        "nvcr.io/nvidia/cloud-native/nvidia-fs:2.26.6-rocky9: not found",
        given={"part": "driver", "image": r"/nvidia-fs:|/gdrdrv:"},
    ),
    Cause(
        "image-pull",
        NO_SUCH_IMAGE,
        "The operator adds the node's OS to the driver's tag, and NVIDIA publishes no driver image for OKD's CentOS "
        "Stream CoreOS.",
        "Build the image, or pin that of the matching RHEL release by its digest in driver.version.",
        "nvcr.io/nvidia/driver:580.82.07-scos4.19: not found",
        given={"part": "driver", "image": r"-scos|-centos\d", "distribution": "OpenShift"},
    ),
    Cause(
        "image-pull",
        NO_SUCH_IMAGE,
        "The operator adds the node's OS to the driver's tag, and NVIDIA publishes no driver image for Fedora.",
        "Build the image and set driver.repository to your registry, or move to a supported OS. Or install the driver "
        "on the host, and set driver.enabled to false.",
        "nvcr.io/nvidia/driver:580.126.20-fedora43: not found",
        given={"part": "driver", "image": r"nvcr.io/nvidia/driver:580-fedora|^nvcr\.io/nvidia/driver:.*-fedora"},
    ),
    Cause(
        "image-pull",
        NO_SUCH_IMAGE,
        "NVIDIA's registry has no driver image for SUSE's systems. SUSE publishes its own.",
        "Set driver.repository to registry.suse.com/third-party/nvidia, with driver.usePrecompiled and a branch as "
        "the version. Or install the driver on the host, and set driver.enabled to false.",
        "nvcr.io/nvidia/driver:580.82.07-sles15.6: not found",
        given={"part": "driver", "image": r"nvcr.io/nvidia/driver:", "os": "SUSE|sles|sl-micro"},
    ),
    Cause(
        "image-pull",
        NO_SUCH_IMAGE,
        "The driver is precompiled, and no image of this branch is published for the node's kernel ({kernel}).",
        "Boot a kernel that has one, build the image yourself, or turn driver.usePrecompiled off. driver.version must "
        "be the branch alone, such as 580.",
        "nvcr.io/nvidia/driver:535-5.15.0-1-generic-ubuntu22.04: not found",
        given={"part": "driver", "image": r":[\d.]+-\d+\.\d+\.\d+"},
    ),
    Cause(
        "image-pull",
        NO_SUCH_IMAGE,
        "The tag has only the driver's branch, which names an image only among the precompiled ones.",
        "Give a full version, such as 580.82.07, or set driver.usePrecompiled.",
        "nvcr.io/nvidia/driver:550-ubuntu22.04: not found",
        given={"part": "driver", "image": r":550-ubuntu|/driver:\d{3}-[a-z]"},
    ),
    Cause(
        "image-pull",
        NO_SUCH_IMAGE,
        "The driver's version starts with a v, and its tags have none.",
        "Leave it out, as in 580.82.07.",
        "nvcr.io/nvidia/driver:v550.90.07-ubuntu22.04: not found",
        given={"part": "driver", "image": r":v550|/driver:v\d{3}\."},
    ),
    Cause(
        "image-pull",
        NO_SUCH_IMAGE,
        "The tag ends where the node's OS should follow, so the operator did not learn the OS from NFD's labels.",
        "Get NFD to label the node with system-os_release.ID and VERSION_ID, or pin the image by its digest.",
        "nvcr.io/nvidia/driver:550.90.07-: not found",
        given={"part": "driver", "image": r":550-$|:[\d.]+-$"},
    ),
)
