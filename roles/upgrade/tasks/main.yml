---
- name: Move operators to the wanted versions, follow the driver rollout, and prove the GPUs again
  gpuready.cluster.operate:
    operation: upgrade
  tags: [upgrade]
