---
# One L40S node and one time-sliced L4 node, on a cluster that already has other people's operators, quotas and queues.
gpu_clusters:
  hosts:
    lived-in:
      gpuready_pools:
        train:
          instance_type: g6e.2xlarge
        infer:
          instance_type: g6.2xlarge
          time_slicing: 4
      gpuready_teams:
        research:
          quota: {train: 1}
          queue: true
        serving:
          quota: {infer: 4}
      gpuready_max_gpus: 2
