---
- name: Wait for the NVIDIA GPU Operator
  gpuready.cluster.converge:
    role: gpu_operator
    wait_only: true
  tags: [gpu_operator]
