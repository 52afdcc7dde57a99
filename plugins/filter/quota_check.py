"""The `quota_check` filter."""

from collections.abc import Callable, Iterator
from typing import Any

from ansible.errors import AnsibleFilterError

from ..plugin_utils.cautions import warn_of_claims
from ..plugin_utils.model import yaml_text
from ..plugin_utils.model.quota import fit
from ..plugin_utils.plain import plain

DOCUMENTATION = r"""
name: quota_check
short_description: Whether workloads fit a GPU quota, and by how much they miss
description:
  - Charges the workloads as P(gpuready.cluster.gpu_requests#filter) does, and compares that with a quota's GPU limits.
  - CPU, memory and object counts are not checked. Neither is a bare or C(limits.) GPU key in a ResourceQuota, as
    Kubernetes ignores it too. The result names them all.
positional: quota, used
options:
  _input:
    description: A Kubernetes object, a List, a list of them, or YAML text of at most 4 MB.
    type: raw
    required: true
  quota:
    description:
      A ResourceQuota without scopes, its spec or status, or a count for each resource name,
      with or without C(requests.).
    type: dict
    required: true
  used:
    description: What is taken already, as counts. By default the ResourceQuota's C(status.used), or else nothing.
    type: dict
"""

EXAMPLES = r"""
- name: Find that three replicas are one GPU too many
  vars:
    server:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: server}
      spec:
        replicas: 3
        template:
          spec:
            containers:
              - {name: main, resources: {limits: {nvidia.com/gpu: 1}}}
    quota:
      kind: ResourceQuota
      spec: {hard: {requests.nvidia.com/gpu: "4"}}
      status: {used: {requests.nvidia.com/gpu: "2"}}
    result: "{{ server | gpuready.cluster.quota_check(quota) }}"
  ansible.builtin.assert:
    that:
      - "not result.fits"
      - "result.over == {'nvidia.com/gpu': 1}"
      - "(server | gpuready.cluster.quota_check({'nvidia.com/gpu': 3})).fits"
"""

RETURN = r"""
_value:
  description: The verdict.
  type: dict
  contains:
    fits:
      description: Whether admission would accept every pod. False also while anything is C(uncounted).
      type: bool
    requested:
      description: The total of each GPU resource that the workloads ask for.
      type: dict
    over:
      description: For each resource that does not fit, by how many.
      type: dict
    unlimited:
      description: The requested resources that the quota does not limit.
      type: list
      elements: str
    uncounted:
      description: The services and jobs to which a runtime that was not given may add pods, with the path to its name.
      returned: when there are any
      type: list
      elements: str
    ignored:
      description: The quota's keys that were not checked.
      type: list
      elements: str
"""


def quota_check(workloads: Any, quota: Any = None, used: Any = None) -> dict[str, Any]:
    given = plain(list(workloads) if isinstance(workloads, Iterator) else workloads)
    try:
        objects = yaml_text.parse(given) if isinstance(given, str) else given
        verdict = fit(objects, plain(quota), plain(used))
        warn_of_claims("quota_check", objects)
        return verdict
    except ValueError as problem:
        raise AnsibleFilterError(f"quota_check: {problem}") from None


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"quota_check": quota_check}
