---
- name: Install or adopt Intel's device plugins operator, with a plugin for each pool
  gpuready.cluster.converge:
    role: intel_gpu
  tags: [intel_gpu]
