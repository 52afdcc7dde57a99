---
- name: Install or adopt the NVIDIA GPU Operator
  gpuready.cluster.converge:
    role: gpu_operator
  tags: [gpu_operator]
