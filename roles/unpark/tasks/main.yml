---
- name: Bring parked pools back, and prove their GPUs
  gpuready.cluster.operate:
    operation: unpark
  tags: [unpark]
