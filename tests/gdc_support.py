"""Manifests and inventories that the tests of GDC and of workloads share."""

from lab.clusters.gdc_airgapped import REGISTRY
from tests.harness import eventually

HOME = "gpu-ops"
IMAGE = f"{REGISTRY}/cuda-sample:vectoradd-cuda12.5.0"
H100 = "NVIDIA_H100_NVL"
SANDBOX_H100 = "nvidia.com/gpu-pod-NVIDIA_H100_80GB_HBM3"
SANDBOX_A100 = "nvidia.com/gpu-pod-NVIDIA_A100_SXM4_80GB"
UNCONFINED = {"seLinuxOptions": {"type": "unconfined_t"}}

# With the slip of Google's published sample: three keys stand one level too high.
MISINDENTED = f"""\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pasted
spec:
  selector:
    matchLabels: {{app: pasted}}
  template:
    metadata:
      labels: {{app: pasted}}
    spec:
      containers:
      - name: nginx
        image: nginx:latest
        resources:
        requests:
          {SANDBOX_A100}: 1
        limits:
          {SANDBOX_A100}: 1
        securityContext:
        seLinuxOptions:
          type: unconfined_t
"""


def container(name="main", image="nginx:latest", **limits):
    return {"name": name, "image": image, **({"resources": {"limits": limits}} if limits else {})}


def pod(*containers, **spec):
    spec = {"containers": list(containers) or [container()], **spec}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "one"}, "spec": spec}


def deployment(name="web", replicas=1, image="nginx:latest", **spec):
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container(image=image)]}}
    spec = {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template, **spec}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


def gdc_section(cluster, **more):
    return {"cluster": "ml-1", "management": {"kubeconfig": cluster.lab.env["GDC_MANAGEMENT_KUBECONFIG"]}, **more}


def air_gapped(cluster, pools, **more):
    variables = {"gdc": gdc_section(cluster, project=HOME), "verify": {"image": IMAGE}, "pools": pools, **more}
    return {f"gpuready_{name}": value for name, value in variables.items()}


def hold_gpus(cluster, name, namespace, resource, count, **spec):
    """Somebody else's running pod."""
    held = pod(container(**{resource: count}) | {"securityContext": UNCONFINED}, **spec)
    made = cluster.lab.api.create({**held, "metadata": {"name": name, "namespace": namespace}})
    eventually(lambda: cluster.lab.api.get("v1", "Pod", name, namespace)["status"]["phase"] == "Running")
    return made
