"""The lab's Intel stack and NVIDIA chart, installed by the real Helm."""

import pytest

from lab import crds
from lab.charts import helm_install
from lab.objects import dig, is_true, labels_of, new
from lab.programs.intel_plugin import Offer
from lab.standins import cert_manager
from lab.standins.nfd import INSTANCE
from lab.standins.olm import subscribe
from tests.integration.lab_by_hand import until
from tests.integration.lab_requests import allocatable, live, refusal

I915 = "gpu.intel.com/i915"
FOUND = "intel.feature.node.kubernetes.io/gpu"
PROBE = 'for n in /dev/dri/renderD*; do echo "$n $(cat /sys/class/drm/${n##*/}/device/device)"; done'
INTEL_GPUS = {"feature": "pci.device", "matchExpressions": {"vendor": {"op": "In", "value": ["8086"]}}}
RULES = [
    {
        "name": "gpu",
        "labels": {FOUND: "true"},
        "matchFeatures": [INTEL_GPUS],
        "matchAny": [
            {"matchFeatures": [{"feature": "kernel.loadedmodule", "matchExpressions": {driver: {"op": "Exists"}}}]}
            for driver in ("i915", "xe")
        ],
    },
    {
        "name": "ids",
        "labelsTemplate": "{{ range .pci.device }}gpu.intel.com/{{ .class }}-{{ .device }}.present=true\n{{ end }}",
        "matchFeatures": [INTEL_GPUS],
    },
    {
        "name": "count",
        "labelsTemplate": "gpu.intel.com/{{ (index .pci.device 0).device }}.count={{ len .pci.device }}",
        "matchFeatures": [INTEL_GPUS],
    },
]

pytestmark = pytest.mark.slow


def plugin(name, **spec):
    return new("deviceplugin.intel.com/v1", "GpuDevicePlugin", name, spec=spec)


def test_intel_stack(start_lab):
    lab = start_lab("intel")

    def run(name, node, script, image="busybox", phases=("Succeeded", "Failed")):
        container = {
            "name": "main",
            "image": image,
            "command": ["sh", "-c", script],
            "resources": {"limits": {I915: 1}},
        }
        spec = {"nodeName": node, "restartPolicy": "Never", "containers": [container]}
        path = lab.api.path_of(lab.api.create(new("v1", "Pod", name, "default", spec=spec)))
        until(lambda: dig(lab.api.request("GET", path), "status", "phase") in phases)
        return lab.api.request("GET", path)["status"]["phase"], lab.api.open("GET", f"{path}/log").data.decode().strip()

    with pytest.raises(RuntimeError, match='no matches for kind "Certificate"'):
        helm_install(lab, "intel-device-plugins-operator", "intel")
    helm_install(lab, "cert-manager", "cert-manager", "--set", "crds.enabled=true")
    helm_install(lab, "node-feature-discovery", "nfd")
    until(lambda: is_true(lab.api.get("apps/v1", "Deployment", "cert-manager", "cert-manager"), "Available"))
    helm_install(lab, "intel-device-plugins-operator", "intel")
    lab.api.create(new("nfd.k8s-sigs.io/v1alpha1", "NodeFeatureRule", "intel", spec={"rules": RULES}))
    wanted = {"gpu.intel.com/0300-56b2.present": "true", FOUND: "true", "gpu.intel.com/a7a0.count": "2"}
    until(lambda: wanted.items() <= labels_of(lab.api.get("v1", "Node", "mixed-0")).items())
    assert FOUND not in labels_of(lab.api.get("v1", "Node", "cpu-0"))

    until(lambda: not refusal(lab, plugin("mixed", nodeSelector={"pool": "mixed"}, denyIDs="0xa7a0")))
    assert "Invalid PCI Device ID: 56B2" in refusal(lab, plugin("bad", allowIDs="56B2"))
    assert "only when setting sharedDevNum" in refusal(lab, plugin("bad", preferredAllocationPolicy="packed"))
    lab.api.create(plugin("arc", nodeSelector={"pool": "arc"}, sharedDevNum=2, preferredAllocationPolicy="balanced"))
    until(lambda: allocatable(lab, I915) == {"mixed-0": 1, "arc-0": 4, "arc-1": 12})

    assert run("probe", "mixed-0", PROBE) == ("Succeeded", "/dev/dri/renderD129 0x56b2")
    assert run("assumes", "mixed-0", "ffmpeg -hwaccel vaapi", "linuxserver/ffmpeg")[0] == "Failed"
    assert run("looks", "mixed-0", "ffmpeg -vaapi_device /dev/dri/renderD*", "linuxserver/ffmpeg")[0] == "Succeeded"
    held = [run(f"holds-{n}", "arc-0", f"{PROBE}; sleep 600; echo late", phases=["Running"])[1] for n in range(2)]
    assert held == ["/dev/dri/renderD128 0x56a0", "/dev/dri/renderD129 0x56a0"]

    lab.api.create(plugin("overlap", nodeSelector={"pool": "mixed"}))
    until(lambda: "CrashLoopBackOff" in str(lab.api.items("v1", "Pod", "intel")))


def test_old_intel_operator_drops_a_deny_list(start_lab):
    lab = start_lab("intel")
    crds.install(lab.api, cert_manager.CRDS)
    helm_install(lab, "intel-device-plugins-operator", "intel", "--version", "0.32.1")
    until(lambda: not refusal(lab, plugin("mixed", nodeSelector={"pool": "mixed"}, denyIDs="0xa7a0")))
    until(lambda: allocatable(lab, I915) == {"mixed-0": 2})


@pytest.mark.parametrize(
    ("policy", "cards"),
    [("packed", ["card0", "card0"]), ("balanced", ["card1", "card0"]), ("none", ["card0", "card1"])],
)
def test_allocation_policies(policy, cards):
    chosen = Offer({}, policy, "single").choose(["card0-1", "card0-2", "card1-0", "card1-1", "card1-2"], 2)
    assert [device.partition("-")[0] for device in (sorted(chosen) if policy == "none" else chosen)] == cards


@pytest.mark.parametrize(
    ("preinstalled", "version"), [(False, "v25.3.0"), pytest.param(True, "v26.7.0", marks=pytest.mark.slow)]
)
def test_gpu_operator_chart(start_lab, preinstalled, version):
    lab = start_lab("kubernetes", preinstalled_drivers=preinstalled)
    values = "driver.enabled=false,toolkit.enabled=false" if preinstalled else "mig.strategy=mixed"
    helm_install(lab, "gpu-operator", "gpu-operator", "--version", version, "--set", values)
    until(lambda: allocatable(lab, "nvidia.com/gpu") == {"a100-0": 4, "l4-0": 1, "l4-1": 1})


def test_intel_on_openshift_rewrites_the_image(start_lab):
    lab = start_lab("intel", openshift=True, battlemage=True)
    subscribe(lab.kube, "nfd", "openshift-nfd", "redhat-operators")
    spec = {"name": "intel-device-plugins-operator", "source": "certified-operators"}
    spec["sourceNamespace"] = "openshift-marketplace"
    lab.api.create(new("operators.coreos.com/v1alpha1", "Subscription", "intel", "openshift-operators", spec=spec))
    until(lambda: not refusal(lab, new(*INSTANCE, "nfd", "openshift-nfd", spec={})))
    lab.api.create(new("nfd.openshift.io/v1alpha1", "NodeFeatureRule", "intel", "openshift-nfd", spec={"rules": RULES}))
    everywhere = plugin(
        "all", nodeSelector={FOUND: "true"}, enableMonitoring=True, image="intel/intel-gpu-plugin:0.36.0"
    )
    until(lambda: not refusal(lab, everywhere))
    until(lambda: allocatable(lab, "gpu.intel.com/xe") == {"bmg-0": 2})
    assert allocatable(lab, "gpu.intel.com/monitoring")["bmg-0"] == 1
    assert "@sha256:" in live(lab, everywhere)["spec"]["image"]
