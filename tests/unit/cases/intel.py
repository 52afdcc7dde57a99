"""Intel."""

from tests.unit.cases.steps import case


def intel(*devices, offered=2, plugins=1):
    def step(c, _):
        labels = {f"gpu.intel.com/device-id.0300-{device}.present": "true" for device in devices}
        labels |= {
            "kubernetes.io/arch": "amd64",
            **({"intel.feature.node.kubernetes.io/gpu": "true"} if offered else {}),
        }
        c.node("arc", labels, {I915: offered} if offered else {})
        for index in range(plugins):
            c.add("deviceplugin.intel.com/v1", "GpuDevicePlugin", f"plugin-{index}", spec={})

    return step


def transcoding(c, said):
    c.gpu_pod("ffmpeg", "arc", I915)
    c.crash("ffmpeg", "main", said)


I915 = "gpu.intel.com/i915"
case("intel-driver-missing", "56b2", intel("56b2", offered=0))
case("intel-plugins-overlap", "plugin-1", intel("56b2", plugins=2))
case("intel-mixed-node", "a7a0", intel("56b2", "a7a0"))
case("intel-capacity", "2 in total, 1 requested, 1 free", intel("56b2"), lambda c, _: c.gpu_pod("one", "arc", I915))
case("intel-render-node", "No VA display found for device /dev/dri/renderD128.", intel(), transcoding)
