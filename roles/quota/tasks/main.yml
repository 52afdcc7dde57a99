---
- name: Give each team a ResourceQuota on the GPUs
  gpuready.cluster.converge:
    role: quota
  tags: [quota]
