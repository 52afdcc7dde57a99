---
- name: Add the GPU dashboard and alerts
  gpuready.cluster.converge:
    role: monitoring
  tags: [monitoring]
