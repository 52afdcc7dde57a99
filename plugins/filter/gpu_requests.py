"""The `gpu_requests` filter."""

from collections.abc import Callable, Iterator
from typing import Any

from ansible.errors import AnsibleFilterError

from ..plugin_utils.cautions import warn_of_claims
from ..plugin_utils.model import yaml_text
from ..plugin_utils.model.charges import charged
from ..plugin_utils.plain import plain

DOCUMENTATION = r"""
name: gpu_requests
short_description: The GPUs that quota admission charges for workloads
description:
  - Totals NVIDIA's and Intel's GPU resources over Pods, Deployments, StatefulSets, ReplicaSets, Jobs, CronJobs,
    JobSets, LeaderWorkerSets, KServe's InferenceServices and LLMInferenceServices, Kubeflow's TrainJobs and KubeRay's
    kinds. Objects that hold no GPU, such as a Service, count for nothing.
  - A service or a TrainJob is laid over its runtime, if that is among the objects. One that autoscales counts its
    minimum, and at least one replica. A Ray group counts its replicas.
  - A pod is charged its containers and sidecars, or its largest init container with the sidecars before it if that is
    more, and its overhead. A limit alone stands for an equal request.
  - A Job counts its parallelism, or its completions if they are fewer, even while it is suspended. A CronJob counts one
    Job. A Deployment counts its replicas, without the surge of a rollout. A finished Pod counts for nothing.
  - A request that Kubernetes would refuse is an error. So is a request that cannot be counted, as in a DaemonSet,
    in another kind, or in a runtime with nothing that uses it. The error gives its path.
  - So is a service or job that leaves its GPUs to a runtime that is not given, unless that is one of KServe's or
    Trainer's own that ask for none.
options:
  _input:
    description: A Kubernetes object, a List, a list of up to 100,000 objects, or YAML text of at most 4 MB.
    type: raw
    required: true
"""

EXAMPLES = r"""
- name: Count the slices that a Job holds at once
  vars:
    job:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: train}
      spec:
        parallelism: 3
        template:
          spec:
            initContainers:
              - {name: warm, resources: {limits: {nvidia.com/mig-1g.5gb: 4}}}
            containers:
              - {name: main, resources: {limits: {nvidia.com/mig-1g.5gb: 2}}}
  ansible.builtin.assert:
    that:
      - "job | gpuready.cluster.gpu_requests == {'nvidia.com/mig-1g.5gb': 12}"
      - "[job, job] | gpuready.cluster.gpu_requests == {'nvidia.com/mig-1g.5gb': 24}"
"""

RETURN = r"""
_value:
  description: The total of each GPU resource that is asked for.
  type: dict
"""


def gpu_requests(workloads: Any) -> dict[str, int]:
    given = plain(list(workloads) if isinstance(workloads, Iterator) else workloads)
    try:
        objects = yaml_text.parse(given) if isinstance(given, str) else given
        counted = charged(objects)
        warn_of_claims("gpu_requests", objects)
        return counted
    except ValueError as problem:
        raise AnsibleFilterError(f"gpu_requests: {problem}") from None


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"gpu_requests": gpu_requests}
