---
- name: Buy the pools' machines through MachineSets
  gpuready.cluster.converge:
    role: machineset
  tags: [machineset]
