---
- name: Wait for Node Feature Discovery
  gpuready.cluster.converge:
    role: nfd
    wait_only: true
  tags: [nfd]
