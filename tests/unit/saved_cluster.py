"""A healthy OpenShift GPU cluster as saved objects, and short ways to break it.

Messages and log lines are model-written, after the wording of the sources that docs/findings.md lists.
"""

import json
from pathlib import Path

from ansible_collections.gpuready.cluster.plugins.plugin_utils.clients.files import to_yaml
from ansible_collections.gpuready.cluster.plugins.plugin_utils.clients.saved import MARK
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine import task as engine
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine.session import Task
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.objects import merged
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operations.diagnose import diagnose

from tests.harness import Run

NS = "nvidia-gpu-operator"
GPU = "nvidia.com/gpu"
NFD = "feature.node.kubernetes.io/"
OLM = "operators.coreos.com/v1alpha1"
KUEUE = "kueue.x-k8s.io/v1beta2"
MACHINES = "machine.openshift.io/v1beta1"
MACHINE_API = "openshift-machine-api"
CSV = "gpu-operator-certified.v25.3.0"
# Pod name: its init containers, and its containers.
OPERANDS = {
    "nvidia-driver-daemonset": (["k8s-driver-manager"], ["nvidia-driver-ctr", "openshift-driver-toolkit-ctr"]),
    "nvidia-container-toolkit-daemonset": (["driver-validation"], ["nvidia-container-toolkit-ctr"]),
    "nvidia-device-plugin-daemonset": (["toolkit-validation"], ["nvidia-device-plugin"]),
    "gpu-feature-discovery": (["toolkit-validation"], ["gpu-feature-discovery"]),
    "nvidia-mig-manager": (["toolkit-validation"], ["nvidia-mig-manager"]),
    "nvidia-dcgm-exporter": (["toolkit-validation"], ["nvidia-dcgm-exporter"]),
    "nvidia-operator-validator": (["driver-validation", "cuda-validation"], ["nvidia-operator-validator"]),
}
DRIVER, TOOLKIT, PLUGIN, DISCOVERY, MIG_MANAGER, EXPORTER, VALIDATOR = (f"{name}-gpu-0" for name in OPERANDS)
TAINT = {"key": GPU, "value": "NVIDIA-A100-SHARED", "effect": "NoSchedule"}


def conditions(kind, status, reason="", message=""):
    return {"conditions": [{"type": kind, "status": status, "reason": reason, "message": message}]}


def running(name):
    return {"name": name, "ready": True, "restartCount": 0, "state": {"running": {}}}


class Saved:
    def __init__(self, nodes=2):
        self.objects, self.logs = {}, {}
        # The kinds that a whole snapshot lists even where there is none.
        self.empty = [("nvidia.com/v1", "ClusterPolicy"), ("operators.coreos.com/v1", "OperatorGroup"), ("v1", "Event")]
        self.add("config.openshift.io/v1", "Infrastructure", "cluster", status={"infrastructureName": "prod-x7k2p"})
        self.add("config.openshift.io/v1", "ClusterVersion", "version", status={"desired": {"version": "4.20.1"}})
        self.add("v1", "Namespace", "kube-system")
        self.add("operators.coreos.com/v1", "OperatorGroup", "gpu", NS)
        spec = {"name": "gpu-operator-certified", "source": "certified", "sourceNamespace": "openshift-marketplace"}
        self.add(OLM, "Subscription", "gpu", NS, spec=spec, status={"installedCSV": CSV})
        self.add(OLM, "ClusterServiceVersion", CSV, NS, status={"phase": "Succeeded"})
        self.add("nfd.openshift.io/v1", "NodeFeatureDiscovery", "nfd", "openshift-nfd", spec={})
        status = {"state": "ready", "namespace": NS, **conditions("Ready", "True", "Reconciled")}
        self.add("nvidia.com/v1", "ClusterPolicy", "policy", spec={"driver": {"enabled": True}}, status=status)
        labels = {"app.kubernetes.io/component": "gpu-operator"}
        self.add("apps/v1", "Deployment", "gpu-operator", NS, labels, spec={"replicas": 1}, status={"replicas": 1})
        self.add("v1", "ResourceQuota", "gpus", "team", spec={"hard": {f"requests.{GPU}": "8"}})
        groups = [{"coveredResources": ["cpu", "memory", GPU]}]
        self.add(KUEUE, "ClusterQueue", "gpus", spec={"resourceGroups": groups}, status=conditions("Active", "True"))
        self.node("cpu-0", {f"{NFD}cpu-model.vendor_id": "Intel"}, {})
        self.pod("gpu-operator-7d9f-x2x", NS, "cpu-0", ["gpu-operator"])
        for index in range(nodes):
            self.gpu_node(f"gpu-{index}")
        self.gpu_pod("train", "gpu-1")

    def add(self, api_version, kind, name, namespace=None, labels=None, **body):
        metadata = {"name": name, "creationTimestamp": "2025-01-01T00:00:00Z", "labels": labels or {}}
        metadata |= {"namespace": namespace} if namespace else {}
        self.objects[kind, name] = {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}
        return self.objects[kind, name]

    def edit(self, kind, name, labels=None, **patch):
        self.objects[kind, name] = merged(self.objects[kind, name], patch)
        if labels:
            self.objects[kind, name] = merged(self.objects[kind, name], {"metadata": {"labels": labels}})

    def drop(self, kind, suffix=""):
        self.objects = {key: obj for key, obj in self.objects.items() if key[0] != kind or not key[1].endswith(suffix)}

    def node(self, name, labels, offered, taints=()):
        counts = {"cpu": "96", **{resource: str(count) for resource, count in offered.items()}}
        status = {"capacity": counts, "allocatable": dict(counts), **conditions("Ready", "True", "KubeletReady")}
        return self.add("v1", "Node", name, None, labels, spec={"taints": list(taints)}, status=status)

    def gpu_node(self, name, offered=None, labels=None):
        labels = {
            "node.kubernetes.io/instance-type": "p4d.24xlarge",
            f"{NFD}kernel-version.major": "5",
            f"{NFD}pci-10de.present": "true",
            f"{NFD}system-os_release.OSTREE_VERSION": "9.6.20251021-0",
            **{f"{GPU}.{key}": value for key, value in (("present", "true"), ("count", "8"), ("replicas", "1"))},
            f"{GPU}.product": "NVIDIA-A100-SXM4-40GB",
            f"{GPU}-driver-upgrade-state": "upgrade-done",
            **(labels or {}),
        }
        self.node(name, labels, offered or {GPU: 8}, [TAINT])
        spec = {"providerSpec": {"value": {"instanceType": "p4d.24xlarge"}}}
        self.add(MACHINES, "Machine", name, MACHINE_API, spec=spec, status={"phase": "Running"})
        self.pod(f"nfd-worker-{name}", "openshift-nfd", name, ["nfd-worker"])
        for operand, (inits, containers) in OPERANDS.items():
            own = {"app.kubernetes.io/component": "nvidia-driver"} if "driver" in operand else {}
            self.pod(f"{operand}-{name}", NS, name, containers, inits, {"app": operand, **own})

    def pod(self, name, namespace, node, containers, inits=(), labels=None):
        def listed(names):
            return [{"name": each, "image": f"nvcr.io/nvidia/{each}:1"} for each in names]

        done = [{"name": each, "ready": True, "state": {"terminated": {"exitCode": 0}}} for each in inits]
        status = {
            "phase": "Running",
            "initContainerStatuses": done,
            "containerStatuses": list(map(running, containers)),
        }
        spec = {"nodeName": node, "initContainers": listed(inits), "containers": listed(containers)}
        return self.add("v1", "Pod", name, namespace, labels, spec=spec, status=status | conditions("Ready", "True"))

    def gpu_pod(self, name, node, resource=GPU, count=1):
        pod = self.pod(name, "team", node, ["main"])
        pod["spec"]["containers"][0]["resources"] = {"limits": {resource: str(count)}}
        pod["spec"]["tolerations"] = [{"key": GPU, "operator": "Exists"}]
        return pod

    def pending(self, said, resource=GPU, count=1, name="waiting", **spec):
        self.gpu_pod(name, None, resource, count)
        nodes = sum(kind == "Node" for kind, _ in self.objects) if len(self.objects) < 1000 else 1
        said = f"0/{nodes} nodes are available: {said}. preemption: not helpful."
        status = {"phase": "Pending", "containerStatuses": None, **conditions("PodScheduled", "False", message=said)}
        self.edit("Pod", name, spec={"nodeName": None, **spec}, status=status)

    def state(self, pod, container, state, log="", **more):
        """Make a container not ready."""
        found = self.objects["Pod", pod]
        found["status"] |= conditions("Ready", "False")
        for status in found["status"]["initContainerStatuses"] + found["status"]["containerStatuses"]:
            if status["name"] == container:
                status.update(ready=False, state=state, **more)
        self.log(pod, container, log)

    def log(self, pod, container, text):
        self.logs[self.objects["Pod", pod]["metadata"]["namespace"], pod, container] = f"Starting\n{text}\nBye\n"

    def crash(self, pod, container, log="", **ended):
        last = {"terminated": {"exitCode": 1, "reason": "Error", **ended}}
        self.state(pod, container, {"waiting": {"reason": "CrashLoopBackOff"}}, log, lastState=last, restartCount=6)

    def wait(self, pod, container, reason, message=""):
        self.state(pod, container, {"waiting": {"reason": reason, "message": message}})

    def event(self, kind, name, namespace, reason, message):
        about = {"kind": kind, "name": name, "namespace": namespace}
        self.add("v1", "Event", f"{name}.1", namespace, type="Warning", reason=reason, message=message)
        self.edit("Event", f"{name}.1", involvedObject=about)

    def offer(self, offered, node="gpu-0"):
        counts = {GPU: None, **{resource: str(count) for resource, count in offered.items()}}
        self.edit("Node", node, status={"capacity": counts, "allocatable": counts})

    def downstream(self, node="gpu-0"):
        """What any fault before the device plugin brings with it."""
        self.offer({}, node)
        self.crash(f"nvidia-operator-validator-{node}", "cuda-validation", "Error: error validating cuda workload")
        self.edit(
            "ClusterPolicy", "policy", status={"state": "notReady", **conditions("Error", "True", "OperandNotReady")}
        )

    def bare(self, node="gpu-0"):
        """A node that the operator has not touched."""
        self.offer({}, node)
        self.drop("Pod", f"-{node}")
        labels = self.objects["Node", node]["metadata"]["labels"]
        self.edit("Node", node, {key: None for key in labels if key.startswith("nvidia.com/")})

    def by_kind(self):
        lists = {}
        for obj in self.objects.values():
            lists.setdefault((obj["apiVersion"], obj["kind"]), []).append(obj)
        return lists

    def save(self, folder, whole=False, form="yaml"):
        """As `oc get -o yaml` would; or with `whole`, as the snapshot playbook does."""
        folder.mkdir(parents=True)
        lists = self.by_kind()
        if whole:
            (folder / MARK).touch()
            for empty in self.empty:
                lists.setdefault(empty, [])
        for (api_version, kind), items in lists.items():
            document = {"apiVersion": api_version if whole else "v1", "items": items, "kind": kind * whole + "List"}
            text = json.dumps(document, indent=4) if form == "json" else to_yaml(document)
            (folder / f"{kind.lower()}s.{form}").write_text(text)
        for (namespace, pod, container), text in self.logs.items():
            (folder / "logs" / namespace / pod).mkdir(parents=True, exist_ok=True)
            (folder / "logs" / namespace / pod / f"{container}.log").write_text(text)
        return folder


def diagnosed(folder, **variables):
    return operated(diagnose, folder, **variables)


def operated(operation, folder, **variables):
    """An operation's role, on saved files."""
    lines = []
    given = {"gpuready_snapshot": str(folder), "gpuready_output_dir": f"{folder}-out", **variables}
    task = Task("prod", given, folder.parent, folder.parent, say=lines.append)
    result = engine.run(task, operation.__name__, operation)
    assert "exception" not in result, result["exception"]
    report = json.loads(Path(result["report"]).read_text())
    return Run(bool(result.get("failed")), result["changed"], "\n".join(lines), report, [], [])
