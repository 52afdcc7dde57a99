---
# Whole A100s and partitioned H100s on the shared cluster ml-1, with a quota for two projects.
# KUBECONFIG reaches that cluster, and GDC_MANAGEMENT_KUBECONFIG the zone's management API server.
# GDC_REGISTRY is the Harbor project that holds a copy of NVIDIA's cuda-sample image.
gpu_clusters:
  hosts:
    gdc-airgapped:
      gpuready_gdc:
        cluster: ml-1
        project: gpu-ops
        management:
          kubeconfig: "{{ lookup('env', 'GDC_MANAGEMENT_KUBECONFIG') }}"
      gpuready_verify:
        image: "{{ lookup('env', 'GDC_REGISTRY') }}/cuda-sample:vectoradd-cuda12.5.0"
      gpuready_pools:
        train:
          instance_type: a2-ultragpu-2g-gdc
        infer:
          instance_type: a3-highgpu-1g-gdc
          replicas: 2
          mig: mixed-3
      gpuready_teams:
        research:
          quota: {train: 2, infer: {4g.47gb: 2}}
        serving:
          quota: {infer: {1g.12gb: 6}}
      gpuready_max_gpus: 4
