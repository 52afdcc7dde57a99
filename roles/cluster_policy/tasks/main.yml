---
- name: Configure drivers, MIG and sharing through the ClusterPolicy
  gpuready.cluster.converge:
    role: cluster_policy
  tags: [cluster_policy]
