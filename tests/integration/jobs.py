"""A user's GPU jobs, which the real scheduler places and a witness watches."""

import itertools
import time

from lab.objects import labels_of, new
from lab.witness import Witness
from tests.harness import eventually

NAMESPACE = "training"
GPU = "nvidia.com/gpu"
_REQUESTS = {"cpu": "10m", "memory": "16Mi"}


def activity(lab):
    """A number that grows whenever an object changes that the lab's controllers read."""
    return sum(count for (_, kind), count in list(lab.kube.revisions.items()) if kind not in ("Event", "Lease"))


def come_to_rest(lab, quiet=1.0):
    """Wait until the controllers have done all that follows from the writes so far."""
    deadline, seen, still = time.monotonic() + 60, None, 0
    while still < quiet * 10 and time.monotonic() < deadline:
        time.sleep(0.1)
        now = activity(lab)
        seen, still = now, still + 1 if now == seen else 0


class Jobs:
    def __init__(self, lab):
        self.lab = lab
        self._numbers = itertools.count()
        lab.api.create(new("v1", "Namespace", NAMESPACE, meta={"annotations": {"openshift.io/node-selector": ""}}))
        self.witness = Witness(lab, NAMESPACE)

    def start(self, node, resource=GPU, seconds=90):
        """Run a Job on a node, and return its pod. It tolerates the node's own taints, and no cordon."""
        found = self.lab.api.get("v1", "Node", node)
        taints = [each for each in found["spec"].get("taints", []) if not each["key"].startswith("node.kubernetes.io/")]
        resources = {"requests": _REQUESTS, "limits": {resource: 1}}
        spec = {
            "nodeSelector": {"kubernetes.io/hostname": labels_of(found)["kubernetes.io/hostname"]},
            "tolerations": [{"key": each["key"], "operator": "Exists", "effect": each["effect"]} for each in taints],
            "containers": [{"name": "main", "image": "example.com/train:1", "resources": resources}],
        }
        return self._run(spec, seconds)

    def start_with_claim(self, node):
        """Run a Job whose GPU comes from NVIDIA's DRA driver. The lab has no such driver, so the claim comes filled."""
        name = f"gpu-{next(self._numbers)}"
        request = {"name": "gpu", "exactly": {"deviceClassName": "gpu.nvidia.com"}}
        result = {"request": "gpu", "driver": "gpu.nvidia.com", "pool": node, "device": "gpu-0"}
        body = {
            "spec": {"devices": {"requests": [request]}},
            "status": {"allocation": {"devices": {"results": [result]}}},
        }
        self.lab.api.create(new("resource.k8s.io/v1", "ResourceClaim", name, NAMESPACE, **body))
        resources = {"requests": _REQUESTS, "claims": [{"name": "gpu"}]}
        spec = {
            "nodeName": node,
            "resourceClaims": [{"name": "gpu", "resourceClaimName": name}],
            "containers": [{"name": "main", "image": "example.com/train:1", "resources": resources}],
        }
        return self._run(spec, 90)

    def harms(self):
        come_to_rest(self.lab)
        return self.witness.harms()

    def pods(self):
        return self.lab.api.items("v1", "Pod", NAMESPACE)

    def end(self, *pods):
        """End these pods, or all of them. Their Jobs start no others."""
        for pod in pods or self.pods():
            self.witness.end(pod)
            eventually(lambda pod=pod: not self.lab.api.get("v1", "Pod", pod["metadata"]["name"], NAMESPACE))

    def _run(self, spec, seconds):
        name = f"train-{next(self._numbers)}"
        job = {"backoffLimit": 0, "template": {"spec": {**spec, "restartPolicy": "Never"}}}
        self.lab.api.create(new("batch/v1", "Job", name, NAMESPACE, spec=job))

        def running():
            return [p for p in self.pods() if labels_of(p)["job-name"] == name and p["status"]["phase"] == "Running"]

        return eventually(running, seconds)[0]
