---
- name: Grant and check access to the GDC Sandbox's GPUs
  gpuready.cluster.converge:
    role: gdc_sandbox
  tags: [gdc_sandbox]
