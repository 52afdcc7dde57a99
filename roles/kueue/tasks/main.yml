---
- name: Install or adopt Kueue, with a queue for each team
  gpuready.cluster.converge:
    role: kueue
  tags: [kueue]
