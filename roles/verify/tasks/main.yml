---
- name: Wait for exact GPU counts, and prove them with a workload
  gpuready.cluster.converge:
    role: verify
  tags: [verify]
