---
- name: Make the networks, service accounts, cluster and node pools on Google Cloud
  gpuready.cluster.converge:
    role: gke_cluster
  tags: [gke_cluster]
