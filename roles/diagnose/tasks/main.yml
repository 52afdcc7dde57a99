---
- name: Find the first broken link between machines and GPU pods
  gpuready.cluster.operate:
    operation: diagnose
  tags: [diagnose]
