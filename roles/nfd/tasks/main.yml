---
- name: Install or adopt Node Feature Discovery
  gpuready.cluster.converge:
    role: nfd
  tags: [nfd]
