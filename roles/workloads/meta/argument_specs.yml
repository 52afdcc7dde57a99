---
# Written by scripts/generate.py.
argument_specs:
  main:
    short_description: Deploy the listed workloads on their pools
    description:
      - Deploy the listed workloads on their pools.
      - Each variable has the type raw because the collection checks it, and also takes text, as surveys send.
      - docs/variables.md describes the flat forms, such as gpuready_pool_replicas.
      - 'The role also reads gpuready_cluster_policy and gpuready_gdc: see the role preflight.'
    options:
      gpuready_pools:
        type: raw
        description:
          - GPU pools, by name.
          - The role preflight shows its keys.
      gpuready_mig_strategy:
        type: raw
        description:
          - 'The GPU Operator''s MIG strategy: single or mixed. Default: the live value; on a new install mixed,
            or single if a pool uses MPS.'
          - 'Choices: single, mixed.'
          - Read as type str.
      gpuready_unmanaged:
        type: raw
        description:
          - 'Parts (nfd, operator, cluster_policy, kueue, intel) that another tool manages: they are checked, and
            never written.'
          - 'Choices: nfd, operator, cluster_policy, kueue, intel.'
          - Read as type list.
      gpuready_take_ownership:
        type: raw
        description:
          - Parts (nfd, operator, ...) whose fields are overwritten even if another tool, such as Argo CD, owns
            them.
          - 'Choices: nfd, operator, cluster_policy, kueue, intel.'
          - Read as type list.
      gpuready_sandbox:
        type: raw
        description:
          - The GDC Sandbox.
          - The role preflight shows its keys.
      gpuready_gke:
        type: raw
        description:
          - The cluster on Google Kubernetes Engine, and what it needs in Google Cloud.
          - The role preflight shows its keys.
      gpuready_teams:
        type: raw
        description:
          - GPU quotas and queues, by namespace.
        options:
          <name>:
            type: dict
            description: One entry, under a name that you choose.
            options:
              quota:
                type: raw
                description: For each pool a number of GPUs or shares, or a number for each MIG profile, with whole
                  for GPUs that are not partitioned. Everything else is capped at zero. The mapping replaces the
                  last one.
              queue:
                type: bool
                description: 'Give the team a Kueue queue with that quota. Default: false.'
              borrow:
                type: raw
                description: 'With a queue: how much more it may take while other queues leave theirs idle. {} clears
                  it.'
              confine:
                type: bool
                description: 'Admit the team''s GPU pods only if they select one of its pools. Needs Kubernetes
                  1.30 or OpenShift 4.17. Default: false.'
              state:
                type: str
                choices:
                  - present
                  - absent
                description: present (default) or absent, which removes it. Leaving an entry out of the inventory
                  removes nothing.
      gpuready_workloads:
        type: raw
        description:
          - Manifests to run on the pools, by name.
        options:
          <name>:
            type: dict
            description: One entry, under a name that you choose.
            options:
              src:
                type: str
                description: A YAML or JSON file, relative to where ansible-playbook was started.
              definition:
                type: raw
                description: 'In place of a file: an object, a list of them, or YAML text.'
              namespace:
                type: str
                description: 'The namespace to deploy in. Default: the manifest''s own, else default, or the Sandbox''s
                  project.'
              pool:
                type: str
                description: 'The pool to run on. Default: the only GPU pool.'
              gpus:
                type: int
                description: 'The number of GPUs for each GPU container. Default: what the container requests, else
                  1.'
              profile:
                type: str
                description: The MIG profile to request, on a pool that offers several.
              container:
                type: str
                description: The container that gets GPUs, if the pod has several and none requests a GPU.
              state:
                type: str
                choices:
                  - present
                  - absent
                description: present (default) or absent, which removes it. Leaving an entry out of the inventory
                  removes nothing.
      gpuready_connection:
        type: raw
        description:
          - 'kubernetes.core''s options. Default: K8S_AUTH_*, else the kubeconfig.'
          - The role preflight shows its keys.
      gpuready_platform:
        type: raw
        description:
          - 'The kind of cluster: auto (default), openshift, kubernetes, gke, gdc or gdc_sandbox.'
          - 'Choices: auto, openshift, kubernetes, gdc_sandbox, gdc, gke.'
          - Read as type str.
      gpuready_cluster_id:
        type: raw
        description:
          - The infrastructure name or kube-system's UID. Any other cluster is refused.
          - Read as type str.
      gpuready_pool:
        type: raw
        description:
          - The pool that gpuready_pool_<key> sets, and that park, unpark and verify touch.
          - Read as type str.
      gpuready_max_gpus:
        type: raw
        description:
          - Refuse a plan that could exceed this many GPUs.
          - Read as type int.
      gpuready_disruption:
        type: raw
        description:
          - 'What to do when a change would hit running GPU pods: refuse (default), wait or drain.'
          - 'Choices: refuse, wait, drain.'
          - Read as type str.
      gpuready_replace:
        type: raw
        description:
          - 'How to replace machines that no longer match their pool: never (default), surge or delete_first.'
          - 'Choices: never, surge, delete_first.'
          - Read as type str.
      gpuready_fail_on:
        type: raw
        description:
          - 'Also fail the job on these outcomes: drift, unverified.'
          - 'Choices: drift, unverified.'
          - Read as type list.
      gpuready_timeout:
        type: raw
        description:
          - 'Seconds that one step may take, such as a node of a roll. Default: 1800.'
          - Read as type int.
      gpuready_output_dir:
        type: raw
        description:
          - 'The folder for reports, rendered files and snapshots, relative to where ansible-playbook was started.
            Default: out.'
          - Read as type str.
      gpuready_wait:
        type: raw
        description:
          - 'false: a role starts its work and returns, and a later role finishes it. Default: true.'
          - Read as type bool.
