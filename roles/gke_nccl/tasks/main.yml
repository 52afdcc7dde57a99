---
- name: Install the NCCL plugin and device injector for GPUDirect on GKE
  gpuready.cluster.converge:
    role: gke_nccl
  tags: [gke_nccl]
