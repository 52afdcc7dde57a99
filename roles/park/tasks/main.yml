---
- name: Scale GPU pools to zero, and wait until their nodes are gone
  gpuready.cluster.operate:
    operation: park
  tags: [park]
