"""Intel's device plugins operator, at the version of its image: webhooks, and a DaemonSet for each GpuDevicePlugin.

The plugin itself is `lab.programs.intel_plugin`.
"""

import re
from collections.abc import Iterator, Sequence
from typing import ClassVar

from lab.api import Obj
from lab.crds import Crd
from lab.installed import Installed, image_of
from lab.objects import converge, deleting, dig, env_of, name_of, owned_by, owner_of, workload
from lab.packages import version_key
from lab.webhook import Denied, Hook

GROUP = "deviceplugin.intel.com"
_PLUGIN = "intel-gpu-plugin"
_SEMANTIC = r"v?\d+\.\d+\.\d+([-+].*)?"
_TEXT = {"type": "string"}
# field: the release that brought it, its schema, and the plugin's flag
_FIELDS: dict[str, tuple[str, Obj, str]] = {
    "image": ("0.0", _TEXT, ""),
    "initImage": ("0.0", _TEXT, ""),
    "nodeSelector": ("0.0", {"type": "object", "additionalProperties": _TEXT}, ""),
    "tolerations": (
        "0.30",
        {"type": "array", "items": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
        "",
    ),
    "logLevel": ("0.0", {"type": "integer", "minimum": 0}, "-v"),
    "enableMonitoring": ("0.0", {"type": "boolean"}, "-enable-monitoring"),
    "monitoringMode": ("0.36", {**_TEXT, "enum": ["single", "split"]}, "-monitoring-mode"),
    "sharedDevNum": ("0.0", {"type": "integer", "minimum": 1}, "-shared-dev-num"),
    "preferredAllocationPolicy": ("0.0", {**_TEXT, "enum": ["balanced", "packed", "none"]}, "-allocation-policy"),
    "allowIDs": ("0.34", _TEXT, "-allow-ids"),
    "denyIDs": ("0.34", _TEXT, "-deny-ids"),
    "bypathMode": ("0.34.1", {**_TEXT, "enum": ["none", "single", "all"]}, "-bypath"),
}


def intel_crds(version: str) -> list[Crd]:
    """The CRD of a release, which prunes the fields of later ones."""
    fields = {
        name: schema for name, (since, schema, _) in _FIELDS.items() if version_key(version) >= version_key(since)
    }
    if version_key(version) < (0, 34):
        fields["resourceManager"] = {"type": "boolean"}
    spec = {"properties": fields, "x-kubernetes-preserve-unknown-fields": None}
    upstream = "intel" if version == "0.36.0" else version
    return [Crd(GROUP, "GpuDevicePlugin", "gpudeviceplugins", "Cluster", spec=spec, folder=upstream)]


def _faults(spec: Obj, version: str) -> Iterator[str]:
    policy, shared = spec.get("preferredAllocationPolicy"), spec.get("sharedDevNum", 0)
    if version_key(version) <= (0, 34, 0) and shared == 1 and policy != "none":
        yield "PreferredAllocationPolicy is valid only when setting sharedDevNum > 1"
    if shared <= 1 and policy in ("packed", "balanced"):
        yield f"'{policy}' PreferredAllocationPolicy is valid only when setting sharedDevNum > 1"
    for field, shown in (("allowIDs", "AllowIDs"), ("denyIDs", "DenyIDs")):
        for device in spec[field].split(",") if spec.get(field) else []:
            if not re.fullmatch("0x[0-9a-f]{4}", device):
                yield f"Invalid PCI Device ID: {device}" if device else f"Empty PCI Device ID in {shown}"
    if spec.get("allowIDs") and spec.get("denyIDs"):
        yield "AllowIDs and DenyIDs cannot be used together"
    if re.search(_PLUGIN + "@sha256:[0-9a-f]{64}$", spec["image"]):
        return
    name, _, tag = spec["image"].rpartition("/")[2].partition(":")
    if not tag:
        yield f'incorrect image field "{spec["image"]}"'
    elif name.removesuffix("@sha256") != _PLUGIN:
        yield f"incorrect image name \"{name}\". Make sure you use '<vendor>/{_PLUGIN}'"
    elif not re.fullmatch(_SEMANTIC, tag):
        yield f'could not parse "{tag}" as version: Make sure it\'s either valid SHA digest or semver tag'
    elif version_key(tag) < version_key(version):
        yield f'version "{tag}" is too low. Should be at least "{version}"'


class IntelOperator(Installed):
    NAME = "intel-operator"
    IMAGES = ("intel-deviceplugin-operator",)
    FAULTS: ClassVar = {"intel-operator-webhook-down": "the operator is Available, but its webhooks refuse connections"}
    DELAYS: ClassVar = {"intel-operator-webhook": 0.5, "intel-operator-reconcile": 0.0}
    _version = ""

    def hooks(self, deployment: Obj) -> Sequence[Hook]:
        self._version = image_of(deployment)[1]
        return [
            Hook("mgpudeviceplugin.kb.io", GROUP, "gpudeviceplugins", self._default, mutating=True),
            Hook("vgpudeviceplugin.kb.io", GROUP, "gpudeviceplugins", self._validate),
        ]

    def control(self, deployment: Obj) -> None:
        args = deployment["spec"]["template"]["spec"]["containers"][0].get("args", [])
        devices = [arg for arg in args if arg.startswith("--devices=")]
        if not devices or "--devices=gpu" in devices:
            plugins = [one for one in self.kube.items(f"{GROUP}/v1", "GpuDevicePlugin") if not deleting(one)]
            self.each(plugins, lambda plugin: self._deploy(self._upgraded(plugin, deployment), deployment))
        self.collect(self.kube.items("apps/v1", "DaemonSet"), "GpuDevicePlugin")

    def _default(self, request: Obj) -> None:
        spec = request["object"].setdefault("spec", {})
        spec["image"] = spec.get("image") or f"intel/{_PLUGIN}:{self._version}"

    def _validate(self, request: Obj) -> None:
        if fault := next(_faults(request["object"]["spec"], self._version), None):
            raise Denied(f"invalid resource: {fault}")

    def _upgraded(self, plugin: Obj, deployment: Obj) -> Obj:
        image = dig(plugin, "spec", "image", default=f"intel/{_PLUGIN}:0.0.0")
        name, _, tag = image.partition(":")
        if re.fullmatch(_SEMANTIC, tag) and version_key(tag) < version_key(self._version):
            image = f"{name}:{self._version}"
        image = env_of(deployment["spec"]["template"]["spec"]["containers"][0]).get("INTEL_GPU_PLUGIN_SHA", image)
        return self.kube.patch(plugin, {"spec": {"image": image}}, manager="intel_deviceplugin_operator")

    def _deploy(self, plugin: Obj, deployment: Obj) -> None:
        if not self.elapsed("intel-operator-reconcile", plugin["metadata"]["uid"], plugin["metadata"]["generation"]):
            return
        spec, namespace = plugin["spec"], deployment["metadata"]["namespace"]
        given = {"sharedDevNum": 1, "preferredAllocationPolicy": "none", **spec}
        args = [
            f"{flag}={str(given[field]).lower()}" for field, (*_, flag) in _FIELDS.items() if flag and given.get(field)
        ]
        pod = {
            "containers": [{"name": _PLUGIN, "image": spec["image"], "args": args}],
            "nodeSelector": spec.get("nodeSelector") or {"kubernetes.io/arch": "amd64"},
            "tolerations": spec.get("tolerations", []),
        }
        meta = {"ownerReferences": owned_by(plugin)}
        wanted = workload("DaemonSet", f"{_PLUGIN}-{name_of(plugin)}", namespace, pod, {"app": _PLUGIN}, meta)
        live = converge(self.kube, wanted, "intel_deviceplugin_operator")
        pods = [p for p in self.kube.items("v1", "Pod", namespace) if owner_of(p).get("uid") == live["metadata"]["uid"]]
        reference = {key: live["metadata"][key] for key in ("name", "namespace", "uid")}
        status = {
            "controlledDaemonSet": {"apiVersion": "apps/v1", "kind": "DaemonSet", **reference},
            "desiredNumberScheduled": dig(live, "status", "desiredNumberScheduled", default=0),
            "numberReady": dig(live, "status", "numberReady", default=0),
            "nodeNames": sorted(filter(None, (pod["spec"].get("nodeName") for pod in pods))) or None,
        }
        self.kube.set_status(plugin, status, "intel_deviceplugin_operator")
