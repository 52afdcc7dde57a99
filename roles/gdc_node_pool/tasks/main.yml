---
- name: Add, resize and remove node pools on GDC air-gapped
  gpuready.cluster.converge:
    role: gdc_node_pool
  tags: [gdc_node_pool]
