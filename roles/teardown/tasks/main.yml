---
- name: Remove all that this collection made
  gpuready.cluster.operate:
    operation: teardown
  tags: [teardown]
