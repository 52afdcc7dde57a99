"""The lab's stand-in for Intel's PyTorch image."""

from lab.objects import dig, new
from lab.programs.intel_torch import IMAGE
from tests.integration.lab_by_hand import until
from tests.integration.lab_requests import allocatable

I915 = "gpu.intel.com/i915"
SCRIPT = """import torch
for index in range(torch.xpu.device_count()):
    ones = torch.ones(256, 256, device=f"xpu:{index}")
    print("xpu", index, "sum", int((ones @ ones).sum().item()), flush=True)
print("finished")
"""
NAMES = "from torch import xpu; print(xpu.is_available(), [xpu.get_device_name(i) for i in range(xpu.device_count())])"


def test_a_script_computes_on_the_supported_gpus(start_lab):
    lab = start_lab("intel")

    def start(name, node, **container):
        spec = {"nodeName": node, "restartPolicy": "Never", "containers": [{"name": "main", **container}]}
        return lab.api.path_of(lab.api.create(new("v1", "Pod", name, "default", spec=spec)))

    def run(name, node, count, script=SCRIPT, image=IMAGE):
        path = start(name, node, image=image, command=["python3", "-c", script], resources={"limits": {I915: count}})
        until(lambda: dig(lab.api.request("GET", path), "status", "phase") in ("Succeeded", "Failed"))
        code = lab.api.request("GET", path)["status"]["containerStatuses"][0]["state"]["terminated"]["exitCode"]
        return code, lab.api.open("GET", f"{path}/log").data.decode().splitlines()

    for node in ("arc-0", "mixed-0"):
        start(f"plugin-{node}", node, image="intel/intel-gpu-plugin:0.36.0")
    until(lambda: allocatable(lab, I915) == {"arc-0": 2, "mixed-0": 2})

    assert run("both", "arc-0", 2) == (0, ["xpu 0 sum 16777216", "xpu 1 sum 16777216", "finished"])
    mirrored = IMAGE.replace("docker.io", "mirror.example.com")
    assert run("names", "mixed-0", 2, NAMES, mirrored) == (0, ["True ['Intel(R) Arc(TM) Pro A60M Graphics']"])
    assert run("none", "arc-0", 0, NAMES)[1][-1] == "False []"

    lab.faults.add("intel-compute-fails")
    code, log = run("lost", "arc-0", 2)
    assert (code, log[0]) == (1, "xpu 0 sum 16777216")
    assert log[-1] == "RuntimeError: level_zero backend failed with error: 20 (UR_RESULT_ERROR_DEVICE_LOST)"

    lab.faults.add("intel-wrong-gpu")  # hands out the Iris Xe
    code, log = run("integrated", "mixed-0", 1)
    assert (code, "XPU device count is zero!" in log[0], log[-1]) == (0, True, "finished")
