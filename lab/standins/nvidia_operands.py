"""The DaemonSets that NVIDIA's GPU Operator makes of a ClusterPolicy or an NVIDIADriver."""

from dataclasses import dataclass
from typing import NamedTuple

from lab.api import Obj
from lab.objects import dig, digest, env_list, env_of, owned_by, workload

DEPLOY = "nvidia.com/gpu.deploy."
DRIVER_POD = {"app.kubernetes.io/component": "nvidia-driver"}
OSTREE = "feature.node.kubernetes.io/system-os_release.OSTREE_VERSION"
OWNER = "nvidia.com/gpu-operator.driver.owner"
CONFIG_DIGEST = "DRIVER_CONFIG_DIGEST"
TEMPLATE = "lab.invalid/template"
DEFAULT_MIG_CONFIG = "default-mig-parted-config"
_TOLERATION = {"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}
# Settings that reach a pod's template upstream, and that the lab's smaller pods carry only as a digest.
# These decide how the driver is installed (internal/config/driver_config_digest.go).
_INSTALLED = (
    "args",
    "certConfig",
    "kernelModuleConfig",
    "kernelModuleType",
    "licensingConfig",
    "rdma",
    "repoConfig",
    "secretEnv",
    "usePrecompiled",
    "virtualTopology",
    "virtualTopologyConfig",
)
# The others change only the pod (controllers/object_controls.go, manifests/state-driver).
_OF_CONTAINER = ("hostNetwork", "imagePullPolicy", "imagePullSecrets", "resources")
_PROBES = ("livenessProbe", "readinessProbe", "startupProbe")
_OF_POD = ("annotations", "labels", "podSecurityContext", "priorityClassName")
_DEFAULTS = {
    "driverInstallDir": "/run/nvidia/driver",
    "imagePullPolicy": "IfNotPresent",
    "priorityClassName": "system-node-critical",
    "root": "/run/nvidia/mps",
    "rootFS": "/",
}
_ANTI_AFFINITY = {
    "podAntiAffinity": {
        "requiredDuringSchedulingIgnoredDuringExecution": [
            {"labelSelector": {"matchLabels": DRIVER_POD}, "topologyKey": "kubernetes.io/hostname"}
        ]
    }
}


class Operand(NamedTuple):
    state: str
    name: str
    container: str
    key: str  # in the ClusterPolicy's spec
    variable: str  # in the operator's environment, for its default image
    label: str  # after `nvidia.com/gpu.deploy.`
    waits: tuple[str, ...] = ("toolkit",)


_CHECKS = ("driver", "toolkit", "cuda", "plugin")
_PLUGIN = ("devicePlugin", "DEVICE_PLUGIN_IMAGE", "device-plugin")
OPERANDS = [
    Operand(
        "state-container-toolkit",
        "nvidia-container-toolkit-daemonset",
        "nvidia-container-toolkit-ctr",
        "toolkit",
        "CONTAINER_TOOLKIT_IMAGE",
        "container-toolkit",
        ("driver",),
    ),
    Operand(
        "state-operator-validation",
        "nvidia-operator-validator",
        "nvidia-operator-validator",
        "validator",
        "VALIDATOR_IMAGE",
        "operator-validator",
        _CHECKS,
    ),
    Operand("state-device-plugin", "nvidia-device-plugin-daemonset", "nvidia-device-plugin", *_PLUGIN),
    Operand("state-mps-control-daemon", "nvidia-device-plugin-mps-control-daemon", "mps-control-daemon-ctr", *_PLUGIN),
    Operand("state-dcgm", "nvidia-dcgm", "nvidia-dcgm-ctr", "dcgm", "DCGM_IMAGE", "dcgm"),
    Operand(
        "state-dcgm-exporter",
        "nvidia-dcgm-exporter",
        "nvidia-dcgm-exporter",
        "dcgmExporter",
        "DCGM_EXPORTER_IMAGE",
        "dcgm-exporter",
    ),
    Operand(
        "gpu-feature-discovery",
        "gpu-feature-discovery",
        "gpu-feature-discovery",
        "gfd",
        "GFD_IMAGE",
        "gpu-feature-discovery",
    ),
    Operand(
        "state-mig-manager",
        "nvidia-mig-manager",
        "nvidia-mig-manager",
        "migManager",
        "MIG_MANAGER_IMAGE",
        "mig-manager",
    ),
    Operand(
        "state-node-status-exporter",
        "nvidia-node-status-exporter",
        "nvidia-node-status-exporter",
        "nodeStatusExporter",
        "VALIDATOR_IMAGE",
        "node-status-exporter",
        (),
    ),
]


class BadSpec(Exception):
    pass


def enabled(policy: Obj, key: str) -> bool:
    return dig(policy, "spec", key, "enabled", default=key != "nodeStatusExporter")


@dataclass(frozen=True)
class Operator:
    """One running operator, with the policy that it follows."""

    namespace: str
    version: tuple[int, ...]
    env: dict[str, str]
    policy: Obj
    toolkits: dict[str, str] | None  # on OpenShift, the Driver Toolkit's image for each RHCOS version

    @property
    def uses_pools(self) -> bool:
        return bool(dig(self.policy, "spec", "driver", "useNvidiaDriverCRD"))

    @property
    def pools_upgrade_apart(self) -> bool:
        return self.uses_pools and self.version >= (26, 7)

    def image(self, spec: Obj, variable: str) -> str:
        repository, image, version = (spec.get(key) or "" for key in ("repository", "image", "version"))
        if not repository and not version:
            if found := image or self.env.get(variable):
                return found
            raise BadSpec(f"empty image path provided through both CR and ENV {variable}")
        if self.version >= (26, 7) and not (repository and image and version):
            raise BadSpec(
                "invalid image specification: repository, image and version must all be set "
                f"(repository={repository}, image={image}, version={version})"
            )
        return f"{repository}/{image}{'@' if version.startswith('sha256:') else ':'}{version}"

    def operand(self, operand: Operand) -> Obj:
        spec = self.policy["spec"]
        own = spec.get(operand.key, {})
        image = self.image(own, operand.variable)
        validator = self.image(spec.get("validator", {}), "VALIDATOR_IMAGE")
        env = {}
        pod: Obj = {
            "nodeSelector": {DEPLOY + operand.label: "true"},
            "initContainers": [
                _container(f"{check}-validation", validator, env_of(dig(own, check, default={})))
                for check in operand.waits
            ],
            "containers": [],
        }
        settings, own_env = _given(own, *_OF_CONTAINER, "args"), env_of(own)
        if operand.container == "mps-control-daemon-ctr":  # it gets neither the plugin's `env` nor its `args`
            pod["nodeSelector"]["nvidia.com/mps.capable"] = "true"
            settings, own_env = _given(own, *_OF_CONTAINER) | _given(own.get("mps"), "root"), {}
        if operand.key in ("devicePlugin", "gfd"):
            env["MIG_STRATEGY"] = dig(spec, "mig", "strategy", default="")
            if name := dig(spec, "devicePlugin", "config", "name"):
                manager = {
                    "env": env_list({"DEFAULT_CONFIG": dig(spec, "devicePlugin", "config", "default", default="")}),
                    "volumeMounts": [{"name": name, "mountPath": "/available-configs"}],
                }
                pod["initContainers"].append(_container("config-manager-init", image) | manager)
                pod["containers"].append(_container("config-manager", image) | manager)
                pod["volumes"] = [{"name": name, "configMap": {"name": name}}]
        if operand.key == "migManager":
            pod["volumes"] = [
                {"name": "mig-parted-config", "configMap": {"name": dig(own, "config", "name") or DEFAULT_MIG_CONFIG}}
            ]
        pod["containers"].insert(0, _container(operand.container, image, env | own_env))
        daemon_set = self._daemon_set(operand.name, pod, {}, self.policy)
        revision = digest([settings, _given(spec.get("daemonsets"), *_OF_POD)])
        daemon_set["spec"]["template"]["metadata"]["annotations"] = {TEMPLATE: revision[:16]}
        rolling = {"maxUnavailable": _int_or_percent(dig(spec, "daemonsets", "rollingUpdate", "maxUnavailable") or "1")}
        on_delete = dig(spec, "daemonsets", "updateStrategy") == "OnDelete"
        daemon_set["spec"]["updateStrategy"] = (
            {"type": "OnDelete"} if on_delete else {"type": "RollingUpdate", "rollingUpdate": rolling}
        )
        return daemon_set

    def driver(self, owner: Obj, os_tag: str, rhcos: str) -> Obj:
        """The driver for nodes of one operating system. `owner` is the ClusterPolicy or an NVIDIADriver."""
        pooled = owner["kind"] == "NVIDIADriver"
        spec = owner["spec"] if pooled else owner["spec"]["driver"]
        image = self.image(spec, "" if pooled else "DRIVER_IMAGE")
        image += "" if "sha256:" in image else f"-{os_tag}"
        manager = spec.get("manager", {})
        name, labels, env = "nvidia-driver-daemonset", dict(DRIVER_POD), env_of(spec)
        pod: Obj = {
            "nodeSelector": {f"{DEPLOY}driver": "true", **(selector_of(owner) if pooled else {})},
            "affinity": _ANTI_AFFINITY,
            "initContainers": [
                _container("k8s-driver-manager", self.image(manager, "DRIVER_MANAGER_IMAGE"), env_of(manager))
            ],
            "containers": [],
        }
        if self.toolkits is not None:
            name += f"-{rhcos}"
            pod["nodeSelector"][OSTREE] = rhcos
            labels["openshift.driver-toolkit"] = "true"
            if rhcos not in self.toolkits:
                labels["openshift.driver-toolkit.rhcos-image-missing"] = "true"
                env |= {"RHCOS_IMAGE_MISSING": "true", "RHCOS_VERSION": rhcos}
            toolkit = self.toolkits.get(rhcos, image)
            pod["containers"].append(_container("openshift-driver-toolkit-ctr", toolkit, {"RHCOS_VERSION": rhcos}))
        pod["containers"].insert(0, _container("nvidia-driver-ctr", image, env))
        installed = self._installed(owner["spec"], spec)
        if self.version >= (26, 3):  # of all that decides how the driver is installed; tolerations do not
            containers = [*pod["initContainers"], *pod["containers"]]
            mark = env_list({CONFIG_DIGEST: digest([containers, installed])[:16]})
            for container in containers:
                container["env"] += mark
        if pooled:
            name = f"nvidia-gpu-driver-{os_tag}-{digest([owner['metadata']['uid'], rhcos])[:10]}"
            pod["tolerations"] = [_TOLERATION, *spec.get("tolerations", [])]
        daemon_set = self._daemon_set(name, pod, labels, owner)
        daemon_set["spec"]["updateStrategy"] = {"type": "OnDelete"}
        settings = [
            _given(spec, *_OF_CONTAINER, *_PROBES),
            _given(manager, "imagePullPolicy", "imagePullSecrets"),
            _given(spec if pooled else owner["spec"].get("daemonsets"), *_OF_POD),
        ]
        revision = digest([daemon_set["spec"], installed, settings])
        daemon_set["spec"]["template"]["metadata"]["annotations"] = {TEMPLATE: revision[:16]}
        return daemon_set

    def _installed(self, whole: Obj, driver: Obj) -> Obj:
        """What decides how the driver is installed, besides its containers' images and environment."""
        sidecars = {key: whole[key] for key in ("gds", "gdrcopy") if dig(whole, key, "enabled")}
        paths = _given(self.policy["spec"].get("hostPaths"), "rootFS", "driverInstallDir")
        return _given(driver, *_INSTALLED) | sidecars | paths

    def _daemon_set(self, name: str, pod: Obj, labels: Obj, owner: Obj) -> Obj:
        # The policy's tolerations replace the default one.
        tolerations = dig(self.policy, "spec", "daemonsets", "tolerations") or [_TOLERATION]
        pod = {"tolerations": tolerations, "priorityClassName": "system-node-critical", **pod}
        labels = {"app.kubernetes.io/managed-by": "gpu-operator", **labels}
        return workload("DaemonSet", name, self.namespace, pod, labels, {"ownerReferences": owned_by(owner)})


def selector_of(driver: Obj) -> dict[str, str]:
    return dig(driver, "spec", "nodeSelector", default={"nvidia.com/gpu.present": "true"})


def _given(spec: Obj | None, *keys: str) -> Obj:
    """Those of the keys that are set, and not to what the operator's manifests have anyway."""
    return {key: spec[key] for key in keys if spec and spec.get(key) and spec[key] != _DEFAULTS.get(key)}


def _container(name: str, image: str, env: dict[str, str] | None = None) -> Obj:
    return {"name": name, "image": image, "env": env_list(env or {})}


def _int_or_percent(text: str) -> int | str:
    return int(text) if text.isdigit() else text
