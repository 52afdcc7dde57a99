---
- name: Write the inventory that describes a cluster
  gpuready.cluster.operate:
    operation: export
  tags: [export]
