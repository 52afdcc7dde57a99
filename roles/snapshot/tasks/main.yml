---
- name: Save what diagnose and render read, without secrets
  gpuready.cluster.operate:
    operation: snapshot
  tags: [snapshot]
