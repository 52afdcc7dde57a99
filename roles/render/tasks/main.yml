---
- name: Write the objects that site.yml would apply as files
  gpuready.cluster.operate:
    operation: render
  tags: [render]
