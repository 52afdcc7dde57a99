"""GPUs enabled by hand on `openshift-aws`, with the settings of rh-aiservices-bu/ocp-gpu-setup and NVIDIA's manual.

Each function works in a cluster's `build` and while the lab runs. See docs/lab-gitops.md.
"""

import copy
import time
from collections.abc import Callable, Mapping
from typing import Any

import yaml

from lab import kubectl
from lab.api import Obj
from lab.core import Lab
from lab.hardware import hardware_of
from lab.objects import annotations_of, deleting, dig, labels_of, name_of, new, owner_of, set_labels
from lab.packages import nfd, nvidia
from lab.standins.autoscaler_groups import MAX_SIZE
from lab.standins.autoscaler_scale_up import ACCELERATOR
from lab.standins.autoscaler_scale_up import API as AUTOSCALING
from lab.standins.machine_api import GROUP, MACHINE, MACHINE_SET, NAMESPACE
from lab.standins.nfd import INSTANCE
from lab.standins.nvidia import DRIVER, POLICY
from lab.standins.olm_catalog import MARKETPLACE, OLM
from lab.standins.olm_csv import CSV, OPERATOR_GROUP

OPERATOR = "nvidia-gpu-operator"
NFD = "openshift-nfd"
POLICY_NAME = "gpu-cluster-policy"
SHARING_LABEL = "nvidia.com/device-plugin.config"
MIG_LABEL = "nvidia.com/mig.config"
_GPU = "nvidia.com/gpu"
_STRAY = "gpu-driver"
_STRAY_DIGEST = "sha256:b93f1aab82ceb081919f58e13a66142c5857a0a5e68e13661a3e74696434c1d1"
# The script calls a g6's L4 an L40.
_ACCELERATORS = {
    "g4dn": "Tesla-T4",
    "g5": "NVIDIA-A10G",
    "g6": "NVIDIA-L40",
    "g6e": "NVIDIA-L40S",
    "p4d": "NVIDIA-A100",
    "p5": "NVIDIA-H100",
}


def set_up_by_hand(
    lab: Lab,
    instance_type: str = "g6e.2xlarge",
    replicas: int = 1,
    spot: bool = False,
    *,
    stray_driver: bool = True,
    subscription: Obj | None = None,
    policy: Obj | None = None,
    **machine_set: Any,
) -> str:
    """Take all four steps, and return the MachineSet's name once its GPUs are allocatable.

    `subscription` and `policy` replace top-level keys of those specs. Other keywords go to `add_machine_set`.
    """
    name = add_machine_set(lab, instance_type, replicas, spot, wait=False, **machine_set)
    _install_operators(lab, subscription or {})
    kubectl.apply(lab.api, new(*POLICY, POLICY_NAME, spec=_policy() | (policy or {})))
    kubectl.apply(lab.api, new(*INSTANCE, "nfd-instance", NFD, spec=_discovery()))
    _wait_for_gpus(lab, name)
    _wait_for_policy(lab)
    if stray_driver:  # on a real cluster its pods race the policy's; here they come second
        kubectl.apply(lab.api, new(*DRIVER, _STRAY, spec=_stray_driver()))
        _wait(lab, "the NVIDIADriver's status", lambda: dig(lab.kube.get(*DRIVER, _STRAY), "status", "state"))
    return name


def add_machine_set(
    lab: Lab,
    instance_type: str = "g6e.2xlarge",
    replicas: int = 1,
    spot: bool = False,
    *,
    zone: str = "",
    name: str = "",
    private: bool = False,
    disk: int = 120,
    provider: Obj | None = None,
    labels: Mapping[str, str] | None = None,
    manager: str = kubectl.CREATE,
    wait: bool = True,
) -> str:
    """Clone a worker MachineSet, and return the clone's name.

    The script clones the first set whatever zone it is told, and puts that zone only in the name. Pass `name` for
    that mistake; `zone` clones the set that is really there. `wait` waits for nodes, and under a policy for GPUs.
    """
    source = _source(lab, zone)
    spec = copy.deepcopy(source["spec"])
    machine = spec["template"]["spec"]
    value = machine["providerSpec"]["value"]
    parts = [instance_type, "private" if private else "", _zone(source), "spot" if spot else ""]
    name = name or "-".join(["worker-gpu", *filter(None, parts)])
    for selector in (spec["selector"]["matchLabels"], spec["template"]["metadata"]["labels"]):
        selector[f"{GROUP}/cluster-api-machineset"] = name
    value.pop("spotMarketOptions", None)
    # The new disk loses the workers' encryption and KMS key.
    value |= {"instanceType": instance_type, "blockDevices": [{"ebs": {"volumeSize": disk, "volumeType": "gp3"}}]}
    value |= ({"spotMarketOptions": {}} if spot else {}) | (provider or {})
    model = _ACCELERATORS.get(instance_type.partition(".")[0])
    accelerator = f"{model}-{'PRIVATE' if private else 'SHARED'}" if model else ""
    node_labels = {**dig(machine, "metadata", "labels", default={}), ACCELERATOR: accelerator, **(labels or {})}
    machine["metadata"] = {**dig(machine, "metadata", default={}), "labels": node_labels}
    machine["taints"] = [{"key": _GPU, "value": accelerator, "effect": "NoSchedule"}]
    meta = {"labels": labels_of(source), "annotations": annotations_of(source)}
    clone = new(*MACHINE_SET, name, NAMESPACE, meta, spec={**spec, "replicas": replicas})
    if manager == kubectl.APPLY:
        kubectl.apply(lab.api, clone)
    else:
        lab.kube.create(clone, manager)
    if wait and lab.kube.items(*POLICY):
        _wait_for_gpus(lab, name)
    elif wait:
        _wait(lab, f"the nodes of {name}", lambda: len(nodes_of(lab, name)) == replicas)
    return name


def add_time_slicing(
    lab: Lab,
    replicas: int = 4,
    *,
    machine_set: str = "",
    by: str = "template",
    entry: str = "",
    config_map: str = "time-slicing-config",
    rename: bool = False,
) -> str:
    """Share every GPU of the cluster, or with `machine_set` those of one set. Return the ConfigMap's entry.

    `by="template"` labels the set's template and its nodes. `by="product"` names the entry after the GPU, and
    labels the present nodes that have that GPU, so that a later node is not shared.
    """
    if by not in ("template", "product"):
        raise ValueError(f"by is {by}; it takes template or product")
    nodes = nodes_of(lab, machine_set) if machine_set else _gpu_nodes(lab)
    if machine_set and by == "product":
        product = _product(nodes[0])
        entry, nodes = entry or product, [node for node in _gpu_nodes(lab) if _product(node) == product]
    entry = entry or (f"shared-{replicas}" if machine_set else "any")
    slicing = {"renameByDefault": rename, "resources": [{"name": _GPU, "replicas": replicas}]}
    text = yaml.safe_dump({"version": "v1", "sharing": {"timeSlicing": slicing}}, sort_keys=False)
    _put_entry(lab, config_map, entry, text)
    config = {"name": config_map} if machine_set else {"name": config_map, "default": entry}
    _patch_policy(lab, {"devicePlugin": {"config": config}})
    if machine_set:
        _label(lab, nodes, {SHARING_LABEL: entry}, machine_set if by == "template" else "")
    else:
        nodes = [node for node in nodes if SHARING_LABEL not in labels_of(node)]
    resource = f"{_GPU}.shared" if rename else _GPU
    for node in nodes:
        if not any(hardware_of(node).mig):
            _wait_for_offer(lab, node, {resource: replicas * len(hardware_of(node).gpus)})
    _wait_for_policy(lab)
    return entry


def add_mig(
    lab: Lab,
    machine_set: str,
    entry: str = "all-1g.5gb",
    *,
    devices: Mapping[str, int] | list[Obj] | None = None,
    strategy: str = "",
    config_map: str = "custom-mig-config",
    template: bool = True,
) -> None:
    """Slice a set's GPUs by a stock entry, or by a custom one if `devices` is given.

    `devices` is each GPU's count of each profile, or mig-parted's own list. The strategy defaults to `mixed`, except
    for a stock entry of one profile. With `template=False` only the present nodes are labelled.
    """
    strategy = strategy or ("mixed" if devices or entry == "all-balanced" else "")
    spec: Obj = {"mig": {"strategy": strategy}} if strategy else {}
    if devices:
        held = dig(lab.api.get("v1", "ConfigMap", config_map, OPERATOR), "data", "config.yaml", default="")
        disabled = {"all-disabled": [{"devices": "all", "mig-enabled": False}]}
        configs = dig(yaml.safe_load(held), "mig-configs", default=disabled)
        every = {"devices": "all", "mig-enabled": True}
        configs[entry] = devices if isinstance(devices, list) else [{**every, "mig-devices": dict(devices)}]
        text = yaml.safe_dump({"version": "v1", "mig-configs": configs}, sort_keys=False)
        _put_entry(lab, config_map, "config.yaml", text)
        spec["migManager"] = {"config": {"name": config_map}}
    if spec:
        _patch_policy(lab, spec)
    earlier = {name_of(node): hardware_of(node).mig for node in nodes_of(lab, machine_set)}
    _label(lab, nodes_of(lab, machine_set), {MIG_LABEL: entry}, machine_set if template else "")

    def sliced(node: Obj) -> bool:
        hardware = hardware_of(node)
        count = sum(1 if layout is None else sum(layout.values()) for _, layout in hardware.layouts())
        # The state and the counts of an earlier layout stand for a while.
        changed = any(hardware.mig) and hardware.mig != earlier.get(name_of(node))
        offered = sum(gpus_of(node).values())
        done = changed and labels_of(node).get(f"{MIG_LABEL}.state") == "success"
        return done and offered >= count and offered % count == 0

    _wait(lab, f"the MIG devices of {machine_set}", lambda: all(map(sliced, nodes_of(lab, machine_set))))
    _wait_for_policy(lab)


def add_autoscaler(lab: Lab, machine_set: str, least: int, most: int, name: str = "gpu-workers") -> str:
    """Add a MachineAutoscaler, and the ClusterAutoscaler if there is none. Return the MachineAutoscaler's name."""
    scale_down = {"enabled": True, "delayAfterAdd": "20m", "unneededTime": "15m"}
    spec: Obj = {"podPriorityThreshold": -10, "resourceLimits": {"maxNodesTotal": 24}, "scaleDown": scale_down}
    lab.kube.ensure(new(f"{AUTOSCALING}/v1", "ClusterAutoscaler", "default", spec=spec), kubectl.CREATE)
    target = {"apiVersion": MACHINE_SET[0], "kind": MACHINE_SET[1], "name": machine_set}
    spec = {"minReplicas": least, "maxReplicas": most, "scaleTargetRef": target}
    lab.kube.create(new(f"{AUTOSCALING}/v1beta1", "MachineAutoscaler", name, NAMESPACE, spec=spec), kubectl.CREATE)
    _wait(lab, f"the bounds of {machine_set}", lambda: MAX_SIZE in annotations_of(_set(lab, machine_set)))
    return name


def add_gpu_quota(
    lab: Lab, namespace: str, gpus: int = 2, *, name: str = "gpu-quota", resource: str = _GPU, hard: Obj | None = None
) -> str:
    """Add a ResourceQuota, and its namespace if there is none. `hard` adds other limits. Return the quota's name."""
    lab.kube.ensure(new("v1", "Namespace", namespace), kubectl.CREATE)
    spec = {"hard": {f"requests.{resource}": str(gpus), **(hard or {})}}
    quota = lab.kube.create(new("v1", "ResourceQuota", name, namespace, spec=spec), kubectl.CREATE)
    _wait(lab, f"the usage of {name}", lambda: dig(kubectl.live_of(lab.api, quota), "status", "used"))
    return name


def nodes_of(lab: Lab, machine_set: str) -> list[Obj]:
    machines = [m for m in lab.kube.items(*MACHINE) if owner_of(m).get("name") == machine_set and not deleting(m)]
    names = {dig(machine, "status", "nodeRef", "name") for machine in machines}
    return [node for node in lab.kube.items("v1", "Node") if name_of(node) in names]


def gpus_of(node: Obj) -> dict[str, int]:
    """A node's allocatable NVIDIA resources."""
    allocatable = dig(node, "status", "allocatable", default={})
    return {key: int(count) for key, count in allocatable.items() if key.startswith("nvidia.com/") and count != "0"}


def _install_operators(lab: Lab, subscription: Obj) -> None:
    """NFD's `startingCSV` is the lab catalog's build, not the repository's."""
    version = dig(lab.kube.get("config.openshift.io/v1", "ClusterVersion", "version"), "status", "desired", "version")
    build = nfd.package(version.rpartition(".")[0]).channels["stable"][0].csv
    common = {"installPlanApproval": "Automatic", "sourceNamespace": MARKETPLACE}
    discovery = {"name": "nfd", "source": "redhat-operators", "channel": "stable", "startingCSV": build}
    package = "gpu-operator-certified"
    gpu = {"name": package, "source": "certified-operators", "channel": "v25.3", "startingCSV": f"{package}.v25.3.0"}
    for obj in (
        new("v1", "Namespace", NFD, meta={"labels": {"name": NFD, "openshift.io/cluster-monitoring": "true"}}),
        new(*OPERATOR_GROUP, NFD, NFD, {"generateName": f"{NFD}-"}, spec={"targetNamespaces": [NFD]}),
        new(OLM, "Subscription", "nfd", NFD, spec=common | discovery),
        new("v1", "Namespace", OPERATOR),
        new(*OPERATOR_GROUP, f"{OPERATOR}-group", OPERATOR, spec={"targetNamespaces": [OPERATOR]}),
        new(OLM, "Subscription", package, OPERATOR, spec=common | gpu | subscription),
    ):
        kubectl.apply(lab.api, obj)

    def installed(name: str, namespace: str, wanted: str) -> bool:
        csvs = [csv for csv in lab.kube.items(*CSV, namespace) if name_of(csv).startswith(f"{name}.")]
        return [(name_of(csv), dig(csv, "status", "phase")) for csv in csvs] == [(wanted, "Succeeded")]

    head = nvidia.package(version).channels[(gpu | subscription)["channel"]][-1].csv
    _wait(lab, "the operators", lambda: installed("nfd", NFD, build) and installed(package, OPERATOR, head))


def _policy() -> Obj:
    """The console's form for 25.3, which writes an empty string for what is unset."""
    on = ("dcgm", "gfd", "migManager", "nodeStatusExporter", "sandboxDevicePlugin", "toolkit", "vfioManager")
    spec: Obj = {key: {"enabled": True} for key in (*on, "vgpuDeviceManager")}
    spec |= {key: {"enabled": False} for key in ("gdrcopy", "gds", "vgpuManager")}
    gentle = {"deleteEmptyDir": False, "force": False, "timeoutSeconds": 300}
    upgrades = {"autoUpgrade": True, "maxParallelUpgrades": 1, "maxUnavailable": "25%", "podDeletion": gentle}
    upgrades |= {"drain": {"enable": False, **gentle}, "waitForCompletion": {"timeoutSeconds": 0}}
    upgrades["kernelModuleType"] = "auto"  # misplaced: NVIDIA's CRD drops it, and the lab's minimal one does not
    driver = {"enabled": True, "useNvidiaDriverCRD": False, "upgradePolicy": upgrades}
    driver |= {"certConfig": {"name": ""}, "kernelModuleConfig": {"name": ""}, "repoConfig": {"configMapName": ""}}
    driver |= {"licensingConfig": {"configMapName": "", "nlsEnabled": True}, "virtualTopology": {"config": ""}}
    return spec | {
        "daemonsets": {"rollingUpdate": {"maxUnavailable": "1"}, "updateStrategy": "RollingUpdate"},
        "dcgmExporter": {"enabled": True, "config": {"name": ""}, "serviceMonitor": {"enabled": True}},
        "devicePlugin": {"enabled": True, "config": {"default": "", "name": ""}, "mps": {"root": "/run/nvidia/mps"}},
        "driver": driver,
        "mig": {"strategy": "single"},
        "operator": {"defaultRuntime": "crio", "initContainer": {}, "use_ocp_driver_toolkit": True},
        "sandboxWorkloads": {"defaultWorkload": "container", "enabled": False},
        "validator": {"plugin": {"env": [{"name": "WITH_WORKLOAD", "value": "false"}]}},
    }


def _stray_driver() -> Obj:
    unset = ("certConfig", "kernelModuleConfig", "repoConfig", "virtualTopologyConfig")
    spec: Obj = {"driverType": "gpu", "repository": "nvcr.io/nvidia", "image": "driver", "version": _STRAY_DIGEST}
    spec |= {"licensingConfig": {"name": "", "nlsEnabled": True}, "manager": {}, "nodeSelector": {}}
    return spec | {key: {"name": ""} for key in unset}


def _discovery() -> Obj:
    """Both texts of the original are mostly comments, and the second is nothing else."""
    pci = {"deviceClassWhitelist": ["0200", "03", "12"], "deviceLabelFields": ["vendor"]}
    worker = yaml.safe_dump({"core": {"sleepInterval": "60s"}, "sources": {"pci": pci}})
    return {
        "customConfig": {"configData": "# no custom rules\n"},
        "operand": {"imagePullPolicy": "IfNotPresent", "servicePort": 12000},
        "workerConfig": {"configData": f"# other settings have their defaults\n{worker}"},
    }


def _set(lab: Lab, name: str) -> Obj:
    found = lab.api.get(*MACHINE_SET, name, NAMESPACE)
    if found is None:
        raise ValueError(f"there is no MachineSet {name}")
    return found


def _zone(machine_set: Obj) -> str:
    return dig(machine_set, "spec", "template", "spec", "providerSpec", "value", "placement", "availabilityZone")


def _source(lab: Lab, zone: str) -> Obj:
    for found in lab.api.items(*MACHINE_SET, NAMESPACE):
        if "ocs" not in name_of(found) and zone in ("", _zone(found)):
            return found
    raise ValueError(f"there is no MachineSet to clone in {zone or 'this cluster'}")


def _gpu_nodes(lab: Lab) -> list[Obj]:
    return [node for node in lab.kube.items("v1", "Node") if hardware_of(node).layouts()]


def _product(node: Obj) -> str:
    return hardware_of(node).gpus[0].product.replace(" ", "-")


def _put_entry(lab: Lab, name: str, key: str, text: str) -> None:
    held = dig(lab.api.get("v1", "ConfigMap", name, OPERATOR), "data", default={})
    kubectl.apply(lab.api, new("v1", "ConfigMap", name, OPERATOR, data={**held, key: text}))


def _patch_policy(lab: Lab, spec: Obj) -> None:
    """Patch the ClusterPolicy, and wait for the pods that this restarts."""

    def generations() -> list[int]:
        return [d["metadata"]["generation"] for d in lab.kube.items("apps/v1", "DaemonSet", OPERATOR)]

    policy, before = lab.kube.items(*POLICY)[0], generations()
    if lab.kube.patch(policy, {"spec": spec}, manager=kubectl.PATCH)["spec"] != policy["spec"]:
        _wait(lab, "the GPU Operator to see its policy", lambda: generations() != before)
        _wait_for_policy(lab)


def _label(lab: Lab, nodes: list[Obj], labels: dict[str, str], machine_set: str) -> None:
    """A template's labels reach only later machines, so the present nodes are labelled too."""
    if machine_set:
        patch = {"spec": {"template": {"spec": {"metadata": {"labels": labels}}}}}
        lab.kube.patch(_set(lab, machine_set), patch, manager=kubectl.PATCH)
    for node in nodes:
        set_labels(lab.kube, node, labels, "kubectl-label")


def _stray_pods(lab: Lab, nodes: list[Obj]) -> list[Obj]:
    """The stray NVIDIADriver's pods that reached these nodes first, and so keep the policy's driver out."""
    daemon_sets = lab.kube.items("apps/v1", "DaemonSet", OPERATOR)
    strays = {name_of(found) for found in daemon_sets if owner_of(found).get("name") == _STRAY}
    names = set(map(name_of, nodes))
    pods = lab.kube.items("v1", "Pod", OPERATOR)
    return [pod for pod in pods if owner_of(pod).get("name") in strays and pod["spec"].get("nodeName") in names]


def _wait_for_gpus(lab: Lab, name: str) -> None:
    replicas = _set(lab, name)["spec"]["replicas"]

    def ready() -> bool:
        nodes = nodes_of(lab, name)
        strays = _stray_pods(lab, nodes)
        for pod in strays:
            lab.kube.delete(pod)
        return not strays and sum(bool(gpus_of(node)) or not hardware_of(node).layouts() for node in nodes) == replicas

    _wait(lab, f"the GPUs of {name}", ready)
    _wait_for_policy(lab)


def _wait_for_offer(lab: Lab, node: Obj, offer: dict[str, int]) -> None:
    name = name_of(node)
    _wait(lab, f"{offer} on {name}", lambda: gpus_of(lab.kube.get("v1", "Node", name) or {}) == offer)


def _wait_for_policy(lab: Lab) -> None:
    """Wait until the policy is ready and its DaemonSets have rolled, which before 26.7 `ready` does not imply."""

    def rolled(daemon_set: Obj) -> bool:
        status = daemon_set["status"]
        counts = {status.get(key, 0) for key in ("desiredNumberScheduled", "updatedNumberScheduled", "numberReady")}
        return status.get("observedGeneration") == daemon_set["metadata"]["generation"] and len(counts) == 1

    def ready() -> bool:
        own = [d for d in lab.kube.items("apps/v1", "DaemonSet", OPERATOR) if owner_of(d).get("kind") == POLICY[1]]
        return dig(lab.kube.get(*POLICY, POLICY_NAME), "status", "state") == "ready" and all(map(rolled, own))

    _wait(lab, "the ClusterPolicy", ready)


def _wait(lab: Lab, what: str, done: Callable[[], object]) -> None:
    if not lab.known_faults:  # still in `build`, where nothing else runs the stand-ins
        lab.settle(done)
        return
    deadline = time.monotonic() + 180
    while not done():
        if lab.crashes or time.monotonic() > deadline:
            raise RuntimeError(f"gave up waiting for {what}: {lab.crashes or 'timed out'}")
        time.sleep(0.1)
