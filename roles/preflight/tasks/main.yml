---
- name: Check the inventory, the cluster and the plan before any write
  gpuready.cluster.operate:
    operation: preflight
  tags: [preflight]
