---
- name: Deploy the listed workloads on their pools
  gpuready.cluster.converge:
    role: workloads
  tags: [workloads]
