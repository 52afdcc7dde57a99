---
# Written by scripts/generate.py.
argument_specs:
  main:
    short_description: Install or adopt Kueue, with a queue for each team
    description:
      - Install or adopt Kueue, with a queue for each team.
      - docs/variables.md describes every key.
    options:
      gpuready_pools:
        type: raw
        description:
          - GPU pools, by name.
          - 'Keys: instance_type, node_selector, zones, replicas, autoscale, spot, access, accelerator, disk_gb,
            labels, gpu_taint, taints, time_slicing, mps, mig, mig_reboot, reservation, aws, driver, gpu, vendor,
            intel, gke, state.'
      gpuready_unmanaged:
        type: raw
        description:
          - 'Parts (nfd, operator, cluster_policy, kueue, intel) that another tool manages: they are checked, and
            never written.'
      gpuready_take_ownership:
        type: raw
        description:
          - Parts (nfd, operator, ...) whose fields are overwritten even if another tool, such as Argo CD, owns
            them.
      gpuready_chart_repository:
        type: raw
        description:
          - 'With Helm: a mirror that holds every chart. An operator''s own repository or chart takes precedence.'
      gpuready_teams:
        type: raw
        description:
          - GPU quotas and queues, by namespace.
          - 'Keys: quota, queue, borrow, confine, state.'
      gpuready_kueue:
        type: raw
        description:
          - Kueue, for teams with a queue.
          - 'Keys: channel, version, source, source_namespace, namespace, approval, chart, repository, values, config.'
      gpuready_jobset:
        type: raw
        description:
          - JobSet, from Helm. It is installed where this is given, and where TCPX needs it.
          - 'Keys: channel, version, source, source_namespace, namespace, approval, chart, repository, values.'
      gpuready_connection:
        type: raw
        description:
          - 'kubernetes.core''s options. Default: K8S_AUTH_*, else the kubeconfig.'
          - 'Keys: kubeconfig, context, host, api_key, username, password, validate_certs, ca_cert, client_cert,
            client_key, proxy, no_proxy, persist_config, impersonate_user, impersonate_groups, proxy_headers.'
      gpuready_platform:
        type: raw
        description:
          - 'The kind of cluster: auto (default), openshift, kubernetes, gke, gdc or gdc_sandbox.'
      gpuready_cluster_id:
        type: raw
        description:
          - The infrastructure name or kube-system's UID. Any other cluster is refused.
      gpuready_disruption:
        type: raw
        description:
          - 'What to do when a change would hit running GPU pods: refuse (default), wait or drain.'
      gpuready_timeout:
        type: raw
        description:
          - 'Seconds that one step may take, such as a node of a roll. Default: 1800.'
      gpuready_output_dir:
        type: raw
        description:
          - 'The folder for reports, rendered files and snapshots, relative to where ansible-playbook was started.
            Default: out.'
      gpuready_wait:
        type: raw
        description:
          - 'false: a role starts its work and returns, and a later role finishes it. Default: true.'
