---
# Written by scripts/generate.py.
argument_specs:
  main:
    short_description: Find the first broken link between machines and GPU pods
    description:
      - Find the first broken link between machines and GPU pods.
      - docs/variables.md describes every key.
    options:
      gpuready_pools:
        type: raw
        description:
          - GPU pools, by name.
          - 'Keys: instance_type, node_selector, zones, replicas, autoscale, spot, access, accelerator, disk_gb,
            labels, gpu_taint, taints, time_slicing, mps, mig, mig_reboot, reservation, aws, driver, gpu, vendor,
            intel, gke, state.'
      gpuready_min_workers:
        type: raw
        description:
          - The minimum number of ordinary workers. Their MachineSets are scaled up to this total, and never down.
      gpuready_operator:
        type: raw
        description:
          - The NVIDIA GPU Operator.
          - 'Keys: channel, version, source, source_namespace, namespace, approval, chart, repository, values.'
      gpuready_nfd:
        type: raw
        description:
          - Node Feature Discovery.
          - 'Keys: channel, version, source, source_namespace, namespace, approval, chart, repository, values, config,
            image.'
      gpuready_driver:
        type: raw
        description:
          - The NVIDIA driver for the whole cluster.
          - 'Keys: version, repository, image.'
      gpuready_mig_strategy:
        type: raw
        description:
          - 'The GPU Operator''s MIG strategy: single or mixed. Default: the live value; on a new install mixed,
            or single if a pool uses MPS.'
      gpuready_cluster_policy:
        type: raw
        description:
          - Merged over the generated ClusterPolicy spec.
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
      gpuready_approved_plan:
        type: raw
        description:
          - 'site, upgrade, park, unpark and teardown refuse any other plan: the id that --check printed (a list,
            for a fleet), or result for the one in gpuready_result.'
      gpuready_chart_repository:
        type: raw
        description:
          - 'With Helm: a mirror that holds every chart. An operator''s own repository or chart takes precedence.'
      gpuready_preinstalled:
        type: raw
        description:
          - Which of NVIDIA's driver and toolkit are already on the nodes; true means both. Applied to a Helm release
            that this collection installed; otherwise a mismatch is a warning.
      gpuready_gdc:
        type: raw
        description:
          - A GDC air-gapped cluster. gpuready_connection reaches the cluster itself.
          - 'Keys: cluster, namespace, project, management.'
      gpuready_sandbox:
        type: raw
        description:
          - The GDC Sandbox.
          - 'Keys: gpu, users.'
      gpuready_gke:
        type: raw
        description:
          - The cluster on Google Kubernetes Engine, and what it needs in Google Cloud.
          - 'Keys: project, name, region, zone, authorized_cidrs, authorized_name, google_cloud_access, private_endpoint,
            control_plane_cidr, release_channel, version_prefix, maintenance, network, gpu_networks, system_pool,
            node_account, workload_account, namespace, tcpx, queue, min_bus_bandwidth.'
      gpuready_intel:
        type: raw
        description:
          - Intel's device plugins operator.
          - 'Keys: channel, version, source, source_namespace, namespace, approval, chart, repository, values.'
      gpuready_monitoring:
        type: raw
        description:
          - 'true adds the GPU dashboard and alerts. Default: off.'
          - 'Keys: enabled, hot_celsius, idle_hours, labels.'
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
      gpuready_workloads:
        type: raw
        description:
          - Manifests to run on the pools, by name.
          - 'Keys: src, definition, namespace, pool, gpus, profile, container, state.'
      gpuready_connection:
        type: raw
        description:
          - 'kubernetes.core''s options. Default: K8S_AUTH_*, else the kubeconfig.'
          - 'Keys: kubeconfig, context, host, api_key, username, password, validate_certs, ca_cert, client_cert,
            client_key, proxy, no_proxy, persist_config, impersonate_user, impersonate_groups, proxy_headers.'
      gpuready_verify:
        type: raw
        description:
          - The proof workload.
          - 'Keys: nodes, image, pull_secrets.'
      gpuready_platform:
        type: raw
        description:
          - 'The kind of cluster: auto (default), openshift, kubernetes, gke, gdc or gdc_sandbox.'
      gpuready_cluster_id:
        type: raw
        description:
          - The infrastructure name or kube-system's UID. Any other cluster is refused.
      gpuready_pool:
        type: raw
        description:
          - The pool that gpuready_pool_<key> sets, and that park, unpark and verify touch.
      gpuready_max_gpus:
        type: raw
        description:
          - Refuse a plan that could exceed this many GPUs.
      gpuready_disruption:
        type: raw
        description:
          - 'What to do when a change would hit running GPU pods: refuse (default), wait or drain.'
      gpuready_replace:
        type: raw
        description:
          - 'How to replace machines that no longer match their pool: never (default), surge or delete_first.'
      gpuready_fail_on:
        type: raw
        description:
          - 'Also fail the job on these outcomes: drift, unverified.'
      gpuready_confirm:
        type: raw
        description:
          - Confirms a teardown. Must be the host's name.
      gpuready_timeout:
        type: raw
        description:
          - 'Seconds that one step may take, such as a node of a roll. Default: 1800.'
      gpuready_output_dir:
        type: raw
        description:
          - 'The folder for reports, rendered files and snapshots, relative to where ansible-playbook was started.
            Default: out.'
      gpuready_snapshot:
        type: raw
        description:
          - 'render and diagnose: work from this folder of saved objects, with no cluster.'
      gpuready_wait:
        type: raw
        description:
          - 'false: a role starts its work and returns, and a later role finishes it. Default: true.'
