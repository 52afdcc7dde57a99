"""The `gpu_workload` filter."""

from collections.abc import Callable, Iterator
from typing import Any

from ansible.errors import AnsibleFilterError

from ..plugin_utils.cautions import warn_of_claims, warn_of_services
from ..plugin_utils.engine.offline import place
from ..plugin_utils.model.findings import Failure
from ..plugin_utils.plain import plain
from ..plugin_utils.spec.inventory import PREFIX

DOCUMENTATION = r"""
name: gpu_workload
short_description: Rewrite an ordinary manifest to run on a GPU pool
description:
  - Puts the pool's resource name into requests and limits, and adds its tolerations, its node selector and whatever
    else the platform needs, such as the SELinux type on Google Distributed Cloud.
  - A container that asks for V(nvidia.com/gpu), or any other GPU resource, is translated. Pod templates without a GPU
    container, and other objects, are left as they are.
  - Besides pod templates, it knows KServe's services and runtimes, Kubeflow's TrainJob and Ray's C(num-gpus). A GPU
    request anywhere else is an error that gives its path.
  - A node selector or required affinity that no node of the pool can meet is an error that names it.
  - Keys that are indented wrongly, such as C(limits) beside C(resources), are an error that names each one.
  - The filter reads no cluster. Any further keyword is an inventory variable without its C(gpuready_) prefix, such as
    C(mig_strategy), C(sandbox) or C(gke).
positional: pool, gpus
options:
  _input:
    description: A Kubernetes object, a list of them, or YAML text of at most 4 MB.
    type: raw
    required: true
  pool:
    description: The pool's name. By default, the only GPU pool.
    type: str
  gpus:
    description: GPUs or slices for each GPU container. By default what it asks for, or else 1.
    type: int
  pools:
    description: The pools, as in C(gpuready_pools). The GDC Sandbox needs none.
    type: dict
  platform:
    description: As in C(gpuready_platform). By default the one that the other keywords imply, or else V(openshift).
    type: str
  profile:
    description: The MIG slice, on a pool that offers several.
    type: str
  container:
    description:
      - The container that gets GPUs, where there are several and none asks for any.
      - For KServe, also a part such as V(transformer) or V(prefill).
    type: str
"""

EXAMPLES = r"""
- name: Run one pod on three kinds of GPU
  vars:
    pod:
      apiVersion: v1
      kind: Pod
      metadata: {name: train}
      spec:
        containers: [{name: main, image: example.com/train:1}]
    aws: {infer: {instance_type: g6e.12xlarge}}
    air_gapped: {small: {instance_type: a3-highgpu-1g-gdc, mig: mixed-3}}
    whole: "{{ pod | gpuready.cluster.gpu_workload('infer', 2, pools=aws) }}"
    sliced: "{{ pod | gpuready.cluster.gpu_workload(pools=air_gapped, platform='gdc', profile='1g.12gb') }}"
    sandbox: "{{ pod | gpuready.cluster.gpu_workload(sandbox={'gpu': 'A100'}) }}"
  ansible.builtin.assert:
    that:
      - "whole.spec.containers[0].resources.limits == {'nvidia.com/gpu': 2}"
      - "whole.spec.nodeSelector == {'gpuready/pool': 'infer'}"
      - "sliced.spec.containers[0].resources.limits == {'nvidia.com/mig-1g.12gb-NVIDIA_H100_NVL': 1}"
      - "sandbox.spec.containers[0].resources.requests == {'nvidia.com/gpu-pod-NVIDIA_A100_SXM4_80GB': 1}"
      - "sandbox.spec.containers[0].securityContext.seLinuxOptions.type == 'unconfined_t'"
"""

RETURN = r"""
_value:
  description: The rewritten manifest, in the shape of the input. Text gives a list of objects.
  type: raw
"""


def gpu_workload(
    manifest: Any, pool: Any = None, gpus: Any = None, *, profile: Any = None, container: Any = None, **variables: Any
) -> Any:
    given = plain(list(manifest) if isinstance(manifest, Iterator) else manifest)
    wishes = plain({"pool": pool, "gpus": gpus, "profile": profile, "container": container})
    try:
        placed = place(given, wishes, {PREFIX + name: plain(value) for name, value in variables.items()})
        warn_of_claims("gpu_workload", placed)
        warn_of_services("gpu_workload", placed)
        return placed
    except Failure as failure:
        said = (f"{f.object.removeprefix(PREFIX)}: {f.message} {f.next_step}".strip() for f in failure.findings)
        raise AnsibleFilterError(f"gpu_workload: {' '.join(said)}") from None
    except ValueError as problem:
        raise AnsibleFilterError(f"gpu_workload: {problem}") from None


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"gpu_workload": gpu_workload}
